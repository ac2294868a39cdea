//! Lists what the judge may read of an answer: every line of its rule, the user's conditions, and what code looks for.
//!
//! Lines that this answer never reaches are listed too, since a patched rule may reach them. The rules' cases are all
//! replayed from traces, which shows if the code reads a field that is missing here.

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

/// What is done with the values that a path selects.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Use {
    /// It only matters that they are there.
    Presence,
    /// A verdict or a further read depends on them.
    Value,
    /// They only go into a message.
    Shown,
    /// Each is an error, of which only the codes are kept.
    Error,
}

/// Paths that code reads, with spaces between them. One that ends in `?` only has to be there.
struct Paths(LazyLock<Vec<(Path, Use)>>);

macro_rules! paths {
    ($texts:expr) => {
        Paths(LazyLock::new(|| parse_all($texts)))
    };
}

static OF_A_RESOURCE: Paths = paths!(
    "provisioningState state? status? $.value? $.systemData.lastModifiedAt $.systemData.createdAt \
     $.properties.publicNetworkAccess"
);
static OF_AN_ELEMENT: Paths = paths!("$.id $.name $.type");
static OF_A_DEPLOYMENT: Paths = paths!(
    "timestamp duration outputResources[*].id outputResources[*].symbolicName outputResources[*].resourceType \
     outputResources[*].type resources[*].id resources[*].symbolicName resources[*].resourceType resources[*].type"
);
static OF_AN_ASSIGNMENT: Paths = paths!("principalId principalType roleDefinitionId scope condition?");
static OF_A_DEFINITION: Paths = paths!(
    "roleName $.properties.type permissions[*].actions permissions[*].notActions permissions[*].dataActions \
     permissions[*].notDataActions permissions[*].condition?"
);
static OF_A_PERMISSION: Paths = paths!("$.actions $.notActions $.dataActions $.notDataActions");
static OF_AN_ACCESS_CHECK: Paths =
    paths!("$[*].actionId $[*].accessDecision $[*].denyAssignment.name $[*].denyAssignment.id");
static OF_A_REGISTRY: Paths = paths!("roleAssignmentMode");
static OF_A_DENIAL: Paths = paths!(
    "denyAssignmentName denyAssignmentEffect scope doNotApplyToChildScopes condition? permissions[*].actions \
     permissions[*].notActions permissions[*].condition? principals[*].id excludePrincipals[*].id excludePrincipals[*].type"
);
static OF_A_CREATION: Paths = paths!("$.createdTime");
static OF_A_DELETED_RESOURCE: Paths = paths!("$.properties[?search(@,'(?i)^/subscriptions/')]");
static OF_A_SUBSCRIPTION: Paths = paths!("$.subscriptionId $.displayName");
/// A scope's document is made by the observer, and holds nothing but ids, states and times.
static OF_A_SCOPE: Paths = paths!("$..*");
static OF_AN_ENDPOINT: Paths = paths!("$.status $.connected $.records?");
static OF_A_LINKED_NAME: Paths = paths!("$.records");
static USUAL_ERROR: LazyLock<Path> = LazyLock::new(|| Path::named("error"));

fn parse_all(texts: &str) -> Vec<(Path, Use)> {
    let parse = |text: &str| {
        let (text, usage) = text.strip_suffix('?').map_or((text, Use::Value), |text| (text, Use::Presence));
        (Path::parse(text).expect("the tests parse each of these paths"), usage)
    };
    texts.split(' ').map(parse).collect()
}

pub fn readings<'a>(check: &'a Check, document: &'a Value, catalogue: &'a Catalogue) -> Vec<Reading<'a>> {
    let mut found = Collector { readings: Vec::new(), policy: &check.policy, budget: Budget::for_one_answer() };
    found.conditions(document, own_conditions(&check.policy));
    match &*check.read {
        Read::Scope(_) => found.paths(document, &OF_A_SCOPE),
        Read::Url(_) | Read::Dns(_) | Read::Tcp(_) => {
            found.paths(document, &OF_AN_ENDPOINT);
            if check.relation().is_some() {
                found.paths(document, &OF_A_LINKED_NAME);
            }
            check.rule.iter().for_each(|rule| found.rule(document, rule));
        }
        Read::Arm(_) | Read::Saved(_) => found.resource_or_list(check, document, catalogue),
    }
    found.readings
}

pub fn own_conditions(policy: &Policy) -> impl Iterator<Item = &Condition> {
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
            self.paths(document, &OF_AN_ELEMENT);
        }
        if matches!(check.role, Role::Gate(_)) || check.read.id().is_some_and(|id| id.is_deployment()) {
            self.paths(document, &OF_A_DEPLOYMENT);
        }
        match check.question() {
            Some(Question::Role(RoleStep::Endpoint(row) | RoleStep::Item(row))) => self.role_row(document, &row.0),
            Some(Question::Role(RoleStep::Definition(_)) | Question::RoleWait(RoleWaitStep::Definition(_))) => {
                self.paths(document, &OF_A_DEFINITION);
            }
            Some(Question::RoleWait(RoleWaitStep::AccessCheck(_))) => self.paths(document, &OF_AN_ACCESS_CHECK),
            Some(Question::RoleWait(RoleWaitStep::Registry)) => self.paths(document, &OF_A_REGISTRY),
            _ => {}
        }
        // Only a path that ends in a type is judged as a list. Any other `value` may be a list of secrets.
        if check.read.id().is_none_or(|id| id.ends_in_a_type()) {
            let elements = member(document, "value").and_then(Value::as_array).into_iter().flatten();
            elements.for_each(|element| self.element(check, element, catalogue));
        }
    }

    fn element(&mut self, list: &'a Check, element: &'a Value, catalogue: &'a Catalogue) {
        self.paths(element, &OF_AN_ELEMENT);
        let has_own_rule = list.rule.is_some() && list.type_rule.is_none();
        match list.question() {
            Some(Question::Created(_)) => self.paths(element, &OF_A_CREATION),
            Some(Question::DenyAssignments(_)) => self.paths(element, &OF_A_DENIAL),
            Some(Question::Role(RoleStep::Permissions(_))) => self.paths(element, &OF_A_PERMISSION),
            Some(Question::Role(RoleStep::Choose(row))) => {
                self.resource(element, None);
                self.role_row(element, &row.0);
            }
            Some(Question::SoftDeleted(_)) => {
                self.paths(element, &OF_A_DELETED_RESOURCE);
                self.resource(element, list.rule.as_deref());
            }
            Some(_) => {}
            None if matches!(list.finder(), Some(Finder::Subscription { .. })) => {
                self.paths(element, &OF_A_SUBSCRIPTION)
            }
            None => {
                let kind = text_member(element, "type").filter(|_| !has_own_rule);
                let of_its_type = kind.and_then(|kind| catalogue.find(kind)).map(|rule| &*rule.rule);
                self.resource(element, of_its_type.or(list.rule.as_deref()));
            }
        }
    }

    fn resource(&mut self, on: &'a Value, rule: Option<&'a Rule>) {
        self.paths(on, &OF_A_RESOURCE);
        self.path(on, &USUAL_ERROR, Use::Error);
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
        // Naming every field makes the compiler ask about a new one.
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
            shut_out,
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
        let lists = [ready, failed, heals, stopped, pending, busy, held, gone, soft_deleted, not_yet, shut_out, faults];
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
        // A replay has the depth of its run, so such a link only tells whether there was more to check.
        let is_out_of_reach = link.depth > self.policy.depth && link.deep_unless.is_empty();
        for on in self.each(on, link.each.as_ref()) {
            self.conditions(on, &link.when);
            if is_out_of_reach {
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
                Address::Roles(_) => self.paths(on, &OF_AN_ASSIGNMENT),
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

    /// A replay sends nothing, so it only matters that a body can be filled.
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

    /// Returns the values that an `each` goes through, or without one the value itself.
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
