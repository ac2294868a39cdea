//! A document that is being judged, together with its context, and the methods that query it.

use std::rc::Rc;
use std::sync::LazyLock;
use std::time::Duration;

use jiff::Timestamp;
use serde_json::Value;

use super::age::{Age, signed};
use crate::catalogue::{Catalogue, Circumstance, Filter, Piece, Placeholder, Rule, Template, TypeRule};
use crate::condition::evidence::Evidence;
use crate::condition::{
    Budget, Condition, Evaluation, Path, Quantifier, TooCostly, flatten_arrays, member, scalar_text, text_member,
};
use crate::model::check::{Check, Relation};
use crate::model::finding::{Fragment, Phrase};
use crate::model::plan::Settings;
use crate::model::policy::Policy;
use crate::model::read::Body;
use crate::model::resource_id::ResourceId;
use crate::model::service_error::ServiceError;
use crate::model::verdict::{PointInTime, Verdict};
use crate::text::{cut, time};

/// Longer values are truncated. No name, id or address is this long, and a message needs no more.
const MAX_VALUE_LENGTH: usize = 4096;
const MAX_VALUES: usize = 1000;

static SYSTEM_DATA: LazyLock<Vec<Path>> = LazyLock::new(|| {
    ["$.systemData.lastModifiedAt", "$.systemData.createdAt"].into_iter().flat_map(Path::parse).collect()
});

pub type Judged = Result<Verdict, TooCostly>;

/// The information about the run that the judge needs.
pub struct Context<'a> {
    /// The current time, as an offset from the run's start.
    pub now: Duration,
    pub settings: &'a Settings,
    pub catalogue: &'a Catalogue,
}

#[derive(Clone, Copy)]
pub struct Subject<'a> {
    pub document: &'a Value,
    pub id: Option<&'a ResourceId>,
    pub rule: Option<&'a Rule>,
    /// None if the rule comes from a link, and not from the resource's type.
    pub type_rule: Option<&'a TypeRule>,
    /// A top-level member that may be tested, but never shown.
    pub private: Option<&'static str>,
    /// The body of the request that the document answers.
    pub sent: Option<&'a Body>,
    /// How a rule's link led to this document. None if the document is not a part of another check.
    pub relation: Option<&'a Relation>,
    /// Whether a gate found this check, or the check that this document is a part of.
    pub is_found: bool,
    /// The principal that read the document.
    pub caller: Option<&'a str>,
    /// When the answer came. `now` is an offset from the run's start, and `time` is by Azure's clock.
    pub now: Duration,
    pub time: Timestamp,
    /// The run's deadline, as an offset from its start.
    pub deadline: Duration,
    pub age: Age,
    /// The resource was new at an earlier poll of this run.
    pub was_new: bool,
    pub is_in_a_named_list: bool,
    pub policy: &'a Policy,
    pub budget: &'a Budget,
    pub catalogue: &'a Catalogue,
}

impl<'a> Subject<'a> {
    /// Creates a subject with no caller, time or age, since only an answer has those.
    pub fn new(
        check: &'a Check,
        document: &'a Value,
        id: Option<&'a ResourceId>,
        budget: &'a Budget,
        context: &Context<'a>,
    ) -> Self {
        Self {
            document,
            id,
            rule: check.rule.as_deref(),
            type_rule: check.type_rule.as_deref(),
            private: check.read.is_endpoint().then_some("body"),
            sent: check.read.body(),
            relation: check.relation(),
            is_found: check.is_found(),
            caller: None,
            now: context.now,
            time: Timestamp::UNIX_EPOCH,
            deadline: context.settings.timeout,
            age: Age::default(),
            was_new: false,
            is_in_a_named_list: check.relation().is_some_and(|relation| relation.is_in_a_named_list),
            policy: &check.policy,
            budget,
            catalogue: context.catalogue,
        }
    }

    /// Whether the rule comes from a link, and not from the resource's type.
    pub fn has_rule_from_link(&self) -> bool {
        self.rule.is_some() && self.type_rule.is_none()
    }

    /// Returns the id in the document's own `id` member.
    pub fn id_in(document: &Value) -> Option<ResourceId> {
        ResourceId::parse(text_member(document, "id")?).ok()
    }

    /// Returns the elements, if the document is a page of one of Resource Manager's lists.
    pub fn page(&self) -> Option<&'a [Value]> {
        page_elements(self.document)
    }

    pub fn property(&self, name: &str) -> Option<&'a Value> {
        member(member(self.document, "properties")?, name)
    }

    /// Whether the resource blocks public access, so that this machine may be unable to reach it.
    pub fn is_closed(&self) -> bool {
        let is = |value: &Value, word: &str| value.as_str().is_some_and(|text| text.eq_ignore_ascii_case(word));
        let denies =
            |(key, value): (&String, &Value)| key.to_lowercase().ends_with("defaultaction") && is(value, "Deny");
        let settings = member(self.document, "properties").and_then(Value::as_object).into_iter().flatten();
        self.property("publicNetworkAccess")
            .is_some_and(|access| is(access, "Disabled") || is(access, "SecuredByPerimeter"))
            || settings.filter_map(|(_, group)| group.as_object()).flatten().any(denies)
    }

    /// Whether the subject is in all of these circumstances.
    pub fn is_in_circumstances(&self, circumstances: &[Circumstance]) -> bool {
        // A resource that was new earlier in the run still counts as new, so that its probes continue and the result
        // reports their latest answers.
        let is_new = self.was_new || self.age.is_new();
        circumstances.iter().all(|circumstance| match circumstance {
            Circumstance::New => is_new,
            Circumstance::NotKnownToBeOld => is_new || !self.age.has_a_timestamp(),
            Circumstance::Open => !self.is_closed(),
            Circumstance::InANamedList => self.is_in_a_named_list,
        })
    }

    /// Returns when the resource was last written, according to its own timestamps.
    pub fn written(&self) -> Result<Option<PointInTime>, TooCostly> {
        let Some(rule) = self.rule else {
            return Ok(None);
        };
        let time = match self.latest_time(&rule.settling.written_at)? {
            None => self.latest_time(&SYSTEM_DATA)?,
            time => time,
        };
        Ok(time.map(|time| self.point_in_time(time)))
    }

    pub fn latest_time(&self, paths: &'a [Path]) -> Result<Option<Timestamp>, TooCostly> {
        let mut times = Vec::new();
        for path in paths {
            times.extend(self.texts(path)?.iter().filter_map(|text| time::instant(text)));
        }
        // Some providers write the year 1 for a time that they do not have.
        Ok(times.into_iter().max().filter(|time| *time > Timestamp::UNIX_EPOCH))
    }

    /// Converts Azure's time to an offset in the run. A time in the future counts as now.
    pub fn point_in_time(&self, at: Timestamp) -> PointInTime {
        PointInTime { at, run_offset: signed(self.now) - self.time.duration_since(at.min(self.time)) }
    }

    pub fn evaluate(&self, condition: &'a Condition, default: Quantifier) -> Result<Evaluation<'a>, TooCostly> {
        condition.evaluate(self.document, default, self.budget)
    }

    pub fn evaluate_each(
        &self,
        conditions: &'a [Rc<Condition>],
        default: Quantifier,
    ) -> Result<Vec<Evaluation<'a>>, TooCostly> {
        conditions.iter().map(|condition| self.evaluate(condition, default)).collect()
    }

    /// Whether all the conditions of a `when` hold.
    pub fn meets(&self, when: &'a [Condition]) -> Result<bool, TooCostly> {
        for condition in when {
            if !self.evaluate(condition, Quantifier::Any)?.holds {
                return Ok(false);
            }
        }
        Ok(true)
    }

    /// Whether at least one of the conditions holds. An empty list counts as met.
    pub fn meets_any(&self, conditions: &'a [Condition]) -> Result<bool, TooCostly> {
        for condition in conditions {
            if self.evaluate(condition, Quantifier::Any)?.holds {
                return Ok(true);
            }
        }
        Ok(conditions.is_empty())
    }

    pub fn evidence(&self, evaluation: &Evaluation<'_>) -> Evidence {
        evaluation.evidence(self.private)
    }

    /// Reads an error in the document, and removes anything that may repeat the user's request body.
    pub fn error(&self, value: &Value) -> ServiceError {
        let mut error = ServiceError::from_json(value);
        error.hide_body(self.sent);
        error
    }

    /// Returns the values at the path, with each array flattened by one level.
    pub fn elements(&self, path: &'a Path) -> Result<impl Iterator<Item = &'a Value> + use<'a>, TooCostly> {
        Ok(flatten_arrays(path.values(self.document, self.budget)?))
    }

    /// Returns one subject for each value at the path, or just this subject if there is no path.
    pub fn each(&self, path: Option<&'a Path>) -> Result<Vec<Self>, TooCostly> {
        let Some(path) = path else {
            return Ok(vec![*self]);
        };
        let mut subjects = Vec::new();
        for document in self.elements(path)?.filter(|value| !value.is_null()) {
            self.budget.spend_on_element()?;
            subjects.push(Self { document, ..*self });
        }
        Ok(subjects)
    }

    /// Fills in a template. Returns None if a placeholder has no value.
    pub fn fill(&self, template: &'a Template) -> Result<Option<Phrase>, TooCostly> {
        let mut fragments = Vec::new();
        for piece in &template.pieces {
            let (placeholder, filter) = match piece {
                Piece::It => {
                    fragments.push(Fragment::It);
                    continue;
                }
                Piece::Text(text) => {
                    fragments.push(Fragment::Text(text.clone()));
                    continue;
                }
                Piece::Value(placeholder, filter) => (placeholder, *filter),
            };
            match filtered(self.values_of(placeholder)?, filter) {
                Some(fragment) => fragments.push(fragment),
                None => return Ok(None),
            }
        }
        Ok(Some(Phrase(fragments)))
    }

    /// Returns the non-empty values at the path, as text.
    pub fn texts(&self, path: &'a Path) -> Result<Vec<String>, TooCostly> {
        let texts = self.elements(path)?.filter_map(scalar_text).filter(|text| !text.is_empty());
        Ok(texts.take(MAX_VALUES).map(|text| cut(&text, MAX_VALUE_LENGTH)).collect())
    }

    fn values_of(&self, placeholder: &'a Placeholder) -> Result<Vec<String>, TooCostly> {
        let parent = || self.id.and_then(ResourceId::parent);
        let own = match placeholder {
            Placeholder::Id => self.id.map(|id| id.path().to_owned()),
            Placeholder::Name => self.id.map(|id| id.name().to_owned()),
            Placeholder::ParentId => parent().map(|parent| parent.path().to_owned()),
            Placeholder::ParentName => parent().map(|parent| parent.name().to_owned()),
            Placeholder::ResourceGroup => self.id.and_then(ResourceId::resource_group).map(str::to_owned),
            Placeholder::Subscription => self.id.and_then(ResourceId::subscription).map(str::to_owned),
            Placeholder::Given(name) => self.relation.and_then(|relation| relation.given.get(name).cloned()),
            Placeholder::Path(path) => return self.texts(path),
        };
        Ok(Vec::from_iter(own))
    }
}

/// Applies a placeholder's filter. Returns None if no value is left.
fn filtered(values: Vec<String>, filter: Option<Filter>) -> Option<Fragment> {
    let ids = values.iter().filter_map(|value| ResourceId::parse(value).ok());
    let values: Vec<String> = match filter {
        None => values,
        Some(Filter::Top) => ids.filter_map(|id| Some(id.top_resource()?.path().to_owned())).collect(),
        Some(Filter::Name) => ids.map(|id| id.name().to_owned()).collect(),
        Some(Filter::WithoutGuid) => values.iter().map(|name| without_guid(name).to_owned()).collect(),
        // The slash ends the host, so that nothing after it can change where the request goes.
        Some(Filter::Path) => return Some(Fragment::Path(format!("/{}", values.first()?.trim_start_matches('/')))),
    };
    (!values.is_empty()).then_some(Fragment::Values(values))
}

fn without_guid(name: &str) -> &str {
    const GUID_LENGTH: usize = 36;
    let is_a_guid = |text: &str| {
        text.split('-').map(str::len).eq([8, 4, 4, 4, 12]) && text.chars().all(|c| c == '-' || c.is_ascii_hexdigit())
    };
    match name.split_at_checked(name.len().saturating_sub(GUID_LENGTH)) {
        Some((start, end)) if is_a_guid(end) => start.strip_suffix('-').unwrap_or(name),
        _ => name,
    }
}

pub fn page_elements(page: &Value) -> Option<&[Value]> {
    member(page, "value")?.as_array().map(Vec::as_slice)
}

/// Returns an empty text if the object has no such member.
pub fn text_in<'a>(object: &'a Value, name: &str) -> &'a str {
    text_member(object, name).unwrap_or_default()
}
