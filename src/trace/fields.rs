//! Lists the fields of an answer that the judge may read: those in any line of the rule, those in the user's
//! conditions, and those that the judge's code reads directly.
//!
//! Lines of the rule that this answer never reaches are listed too, since a patched rule may reach them. The rules'
//! test cases are all replayed from traces, which reveals any field that the code reads and that is missing here.

use std::sync::LazyLock;

use serde_json::Value;

use crate::catalogue::{
    Address, BodyTemplate, Catalogue, Line, Lines, Link, Piece, Placeholder, Probe, RoleRow, Rule, Template,
};
use crate::condition::{Budget, Condition, Path, flatten_arrays, member, text_member};
use crate::model::check::{Check, Role};
use crate::model::finder::Finder;
use crate::model::policy::Policy;
use crate::model::question::{Question, RoleStep, RoleWaitStep};
use crate::model::read::Read;

/// A condition or a path, and the part of the answer that it is applied to.
#[derive(Clone, Copy)]
pub struct Reading<'a> {
    pub on: &'a Value,
    pub query: Query<'a>,
}

#[derive(Clone, Copy)]
pub enum Query<'a> {
    Condition(&'a Condition),
    Path(&'a Path, Use),
}

/// How the judge uses the values that a path selects.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Use {
    /// Only the presence of the values matters.
    Presence,
    /// A verdict or a further read depends on the values.
    Value,
    /// The values only appear in a message.
    Shown,
    /// Each value is an error, of which only the codes are kept.
    Error,
}

/// Paths that the judge's code reads directly, separated by spaces. A trailing `?` means that only the presence of the
/// value matters.
struct Paths(LazyLock<Vec<(Path, Use)>>);

macro_rules! paths {
    ($texts:expr) => {
        Paths(LazyLock::new(|| parse_all($texts)))
    };
}

static RESOURCE_PATHS: Paths = paths!(
    "provisioningState state? status? $.value? $.systemData.lastModifiedAt $.systemData.createdAt \
     $.properties.publicNetworkAccess"
);
static ELEMENT_PATHS: Paths = paths!("$.id $.name $.type");
static DEPLOYMENT_PATHS: Paths = paths!(
    "timestamp duration outputResources[*].id outputResources[*].symbolicName outputResources[*].resourceType \
     outputResources[*].type resources[*].id resources[*].symbolicName resources[*].resourceType resources[*].type"
);
static ROLE_ASSIGNMENT_PATHS: Paths = paths!("principalId principalType roleDefinitionId scope condition?");
static ROLE_DEFINITION_PATHS: Paths = paths!(
    "roleName $.properties.type permissions[*].actions permissions[*].notActions permissions[*].dataActions \
     permissions[*].notDataActions permissions[*].condition?"
);
static PERMISSION_PATHS: Paths = paths!("$.actions $.notActions $.dataActions $.notDataActions");
static ACCESS_CHECK_PATHS: Paths =
    paths!("$[*].actionId $[*].accessDecision $[*].denyAssignment.name $[*].denyAssignment.id");
static REGISTRY_PATHS: Paths = paths!("roleAssignmentMode");
static DENY_ASSIGNMENT_PATHS: Paths = paths!(
    "denyAssignmentName denyAssignmentEffect scope doNotApplyToChildScopes condition? permissions[*].actions \
     permissions[*].notActions permissions[*].condition? principals[*].id excludePrincipals[*].id excludePrincipals[*].type"
);
static CREATION_TIME_PATHS: Paths = paths!("$.createdTime");
static SOFT_DELETED_PATHS: Paths = paths!("$.properties[?search(@,'(?i)^/subscriptions/')]");
static SUBSCRIPTION_PATHS: Paths = paths!("$.subscriptionId $.displayName");
/// A scope's document is made by the observer, and holds nothing but ids, states and times.
static SCOPE_PATHS: Paths = paths!("$..*");
static ENDPOINT_PATHS: Paths = paths!("$.status $.connected $.records?");
static LINKED_DNS_PATHS: Paths = paths!("$.records");
static DEFAULT_ERROR_PATH: LazyLock<Path> = LazyLock::new(|| Path::named("error"));

fn parse_all(texts: &str) -> Vec<(Path, Use)> {
    let parse = |text: &str| {
        let (text, usage) = text.strip_suffix('?').map_or((text, Use::Value), |text| (text, Use::Presence));
        (Path::parse(text).expect("the tests parse each of these paths"), usage)
    };
    texts.split(' ').map(parse).collect()
}

pub fn readings<'a>(check: &'a Check, document: &'a Value, catalogue: &'a Catalogue) -> Vec<Reading<'a>> {
    let mut found = Collector { readings: Vec::new(), policy: &check.policy, budget: Budget::for_one_answer() };
    found.conditions(document, user_conditions(&check.policy));
    match &*check.read {
        Read::Scope(_) => found.paths(document, &SCOPE_PATHS),
        Read::Url(_) | Read::Dns(_) | Read::Tcp(_) => {
            found.paths(document, &ENDPOINT_PATHS);
            if check.relation().is_some() {
                found.paths(document, &LINKED_DNS_PATHS);
            }
            check.rule.iter().for_each(|rule| found.rule(document, rule));
        }
        Read::Arm(_) | Read::Saved(_) => found.resource_or_list(check, document, catalogue),
    }
    found.readings
}

pub fn user_conditions(policy: &Policy) -> impl Iterator<Item = &Condition> {
    policy.goal.conditions().iter().chain(&policy.also).chain(&policy.fail_on).map(|condition| &**condition)
}

struct Collector<'a> {
    readings: Vec<Reading<'a>>,
    policy: &'a Policy,
    budget: Budget,
}

impl<'a> Collector<'a> {
    fn resource_or_list(&mut self, check: &'a Check, document: &'a Value, catalogue: &'a Catalogue) {
        self.resource(document, check.rule.as_deref());
        if matches!(*check.read, Read::Saved(_)) {
            self.paths(document, &ELEMENT_PATHS);
        }
        if matches!(check.role, Role::Gate(_)) || check.read.id().is_some_and(|id| id.is_deployment()) {
            self.paths(document, &DEPLOYMENT_PATHS);
        }
        match check.question() {
            Some(Question::Role(RoleStep::Endpoint(row) | RoleStep::Item(row))) => self.role_row(document, &row.0),
            Some(Question::Role(RoleStep::Definition(_)) | Question::RoleWait(RoleWaitStep::Definition(_))) => {
                self.paths(document, &ROLE_DEFINITION_PATHS);
            }
            Some(Question::RoleWait(RoleWaitStep::AccessCheck(_))) => self.paths(document, &ACCESS_CHECK_PATHS),
            Some(Question::RoleWait(RoleWaitStep::Registry)) => self.paths(document, &REGISTRY_PATHS),
            _ => {}
        }
        // Only an id that ends in a resource type is judged as a list. In any other answer, `value` may be a list of
        // secrets.
        if check.read.id().is_none_or(|id| id.ends_in_a_type()) {
            let elements = member(document, "value").and_then(Value::as_array).into_iter().flatten();
            elements.for_each(|element| self.element(check, element, catalogue));
        }
    }

    fn element(&mut self, list: &'a Check, element: &'a Value, catalogue: &'a Catalogue) {
        self.paths(element, &ELEMENT_PATHS);
        let has_rule_from_link = list.rule.is_some() && list.type_rule.is_none();
        match list.question() {
            Some(Question::Created(_)) => self.paths(element, &CREATION_TIME_PATHS),
            Some(Question::DenyAssignments(_)) => self.paths(element, &DENY_ASSIGNMENT_PATHS),
            Some(Question::Role(RoleStep::Permissions(_))) => self.paths(element, &PERMISSION_PATHS),
            Some(Question::Role(RoleStep::Choose(row))) => {
                self.resource(element, None);
                self.role_row(element, &row.0);
            }
            Some(Question::SoftDeleted(_)) => {
                self.paths(element, &SOFT_DELETED_PATHS);
                self.resource(element, list.rule.as_deref());
            }
            Some(_) => {}
            None if matches!(list.finder(), Some(Finder::Subscription { .. })) => {
                self.paths(element, &SUBSCRIPTION_PATHS)
            }
            None => {
                let kind = text_member(element, "type").filter(|_| !has_rule_from_link);
                let rule_for_type = kind.and_then(|kind| catalogue.find(kind)).map(|rule| &*rule.rule);
                self.resource(element, rule_for_type.or(list.rule.as_deref()));
            }
        }
    }

    fn resource(&mut self, on: &'a Value, rule: Option<&'a Rule>) {
        self.paths(on, &RESOURCE_PATHS);
        self.path(on, &DEFAULT_ERROR_PATH, Use::Error);
        rule.into_iter().for_each(|rule| self.rule(on, rule));
    }

    fn rule(&mut self, on: &'a Value, rule: &'a Rule) {
        rule.settling.written_at.iter().for_each(|path| self.path(on, path, Use::Value));
        rule.select
            .iter()
            .flat_map(|select| &select.whose)
            .for_each(|template| self.template(on, template, Use::Value));
        self.lines(on, &rule.lines);
    }

    fn lines(&mut self, on: &'a Value, rule: &'a Lines) {
        // The pattern names every field, so that a new field of `Lines` causes a compile error here.
        let Lines {
            base,
            ready,
            failed,
            heals,
            stopped,
            pending,
            busy,
            held,
            gone,
            soft_deleted,
            protected_until,
            not_yet,
            blocked,
            faults,
            expires_at,
            variants,
            links,
            causes,
            reason,
            hints,
            proof: _,
            fails_on_failed_write: _,
        } = rule;
        let lists = [ready, failed, heals, stopped, pending, busy, held, gone, soft_deleted, not_yet, blocked, faults];
        lists.into_iter().flatten().for_each(|line| self.line(on, line));
        expires_at.iter().chain(protected_until).for_each(|path| self.path(on, path, Use::Value));
        reason.iter().for_each(|path| self.path(on, path, Use::Error));
        base.iter().for_each(|base| self.lines(on, base.0));
        links.iter().for_each(|link| self.link(on, link));
        for variant in variants {
            self.conditions(on, variant.when.iter().chain(&variant.when_any));
            self.lines(on, &variant.lines);
        }
        for source in causes {
            for each in self.each(on, source.each.as_ref()) {
                source.target.iter().for_each(|path| self.path(each, path, Use::Shown));
                self.path(each, &source.error, Use::Error);
            }
        }
        for hint in hints {
            self.conditions(on, &hint.when);
            self.template(on, &hint.then, Use::Shown);
        }
    }

    fn line(&mut self, on: &'a Value, line: &'a Line) {
        self.conditions(on, [&line.when]);
        line.says.iter().chain(&line.otherwise).for_each(|words| self.template(on, words, Use::Shown));
    }

    fn link(&mut self, on: &'a Value, link: &'a Link) {
        // A replay uses the same `--depth` as its run, so it never follows a deeper link. Only the link's conditions
        // are needed, to report whether there was more to check.
        let is_too_deep = link.depth > self.policy.depth && link.deep_unless.is_empty();
        for on in self.each(on, link.each.as_ref()) {
            self.conditions(on, &link.when);
            if is_too_deep {
                continue;
            }
            link.only_as.iter().chain(&link.tenant).for_each(|path| self.path(on, path, Use::Value));
            link.with.values().for_each(|template| self.template(on, template, Use::Value));
            match &link.address {
                Address::Get(path) | Address::List(path) | Address::SoftDeleted(path) | Address::NameExists(path) => {
                    self.template(on, path, Use::Value);
                }
                Address::Post(path, body) => {
                    self.template(on, path, Use::Value);
                    body.iter().for_each(|body| self.body(on, body));
                }
                Address::Probe(url, probe) => self.probe(on, url, probe),
                Address::Resolve { names, to } => {
                    [names, to].into_iter().for_each(|path| self.path(on, path, Use::Value))
                }
                Address::Roles(_) => self.paths(on, &ROLE_ASSIGNMENT_PATHS),
                Address::Unchecked(words) => self.template(on, words, Use::Shown),
            }
        }
    }

    fn role_row(&mut self, on: &'a Value, row: &'a RoleRow) {
        row.needs.iter().for_each(|line| self.line(on, line));
        self.path(on, &row.endpoint, Use::Value);
        self.probe(on, &row.probe, &row.request);
        row.item.iter().for_each(|item| self.template(on, &item.probe, Use::Value));
    }

    fn probe(&mut self, on: &'a Value, url: &'a Template, probe: &'a Probe) {
        self.template(on, url, Use::Value);
        probe.body.iter().for_each(|body| self.body(on, body));
    }

    /// A replay sends no requests, so it only matters that the body's placeholders have values.
    fn body(&mut self, on: &'a Value, body: &'a BodyTemplate) {
        match body {
            BodyTemplate::Text(template) => self.template(on, template, Use::Presence),
            BodyTemplate::List(items) => items.iter().for_each(|item| self.body(on, item)),
            BodyTemplate::Object(members) => members.values().for_each(|item| self.body(on, item)),
            BodyTemplate::Fixed(_) => {}
        }
    }

    fn template(&mut self, on: &'a Value, template: &'a Template, usage: Use) {
        for piece in &template.pieces {
            if let Piece::Value(Placeholder::Path(path), _) = piece {
                self.path(on, path, usage);
            }
        }
    }

    /// Returns the values that an `each` path iterates over, or just `on` if there is no path.
    fn each(&mut self, on: &'a Value, path: Option<&'a Path>) -> Vec<&'a Value> {
        let Some(path) = path else {
            return vec![on];
        };
        self.path(on, path, Use::Presence);
        flatten_arrays(path.values(on, &self.budget).unwrap_or_default()).filter(|value| !value.is_null()).collect()
    }

    fn conditions(&mut self, on: &'a Value, conditions: impl IntoIterator<Item = &'a Condition>) {
        self.readings
            .extend(conditions.into_iter().map(|condition| Reading { on, query: Query::Condition(condition) }));
    }

    fn paths(&mut self, on: &'a Value, paths: &'static Paths) {
        paths.0.iter().for_each(|(path, usage)| self.path(on, path, *usage));
    }

    fn path(&mut self, on: &'a Value, path: &'a Path, usage: Use) {
        self.readings.push(Reading { on, query: Query::Path(path, usage) });
    }
}
