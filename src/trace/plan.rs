//! The stored form of a run's plan. It has everything except query strings, headers, bodies and captures.

use std::collections::HashMap;
use std::rc::Rc;
use std::sync::Arc;

use hickory_resolver::proto::rr::Name;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::fields::user_conditions;
use super::format::{REMOVED, Seconds, StoredTime};
use super::stand_ins::{StandIns, may_answer_with_secrets};
use crate::catalogue::Catalogue;
use crate::condition::Condition;
use crate::input::stored_policy;
use crate::model::check::{Check, FoundBy, Naming, Origin, Role};
use crate::model::cloud::{CLOUDS, Realm};
use crate::model::finder::Finder;
use crate::model::listing::{Entry, Listing};
use crate::model::not_seen::{NotSeen, WhyNotSeen};
use crate::model::plan::{Plan, Settings};
use crate::model::policy::{Goal, Policy, Since};
use crate::model::read::{ArmRead, DnsProbe, Method, Read, Record, Saved, TcpProbe, UrlProbe};
use crate::model::resource_id::ResourceId;
use crate::model::scope::Scope;
use crate::text::{Pattern, Problem, SafeUrl, printable};

/// The reasons why the input may skip an entry, each with its name in a trace.
const SKIP_REASONS: [(&str, WhyNotSeen); 10] = [
    ("noId", WhyNotSeen::NoId),
    ("leftOut", WhyNotSeen::LeftOut),
    ("excluded", WhyNotSeen::Excluded),
    ("doubtfulDeletion", WhyNotSeen::DoubtfulDeletion),
    ("expression", WhyNotSeen::Expression),
    ("notEvaluated", WhyNotSeen::NotEvaluated),
    ("mayNotChange", WhyNotSeen::MayNotChange),
    ("onlyInState", WhyNotSeen::OnlyInState),
    ("notDeployed", WhyNotSeen::NotDeployed),
    ("partInATeardown", WhyNotSeen::PartInATeardown),
];

#[derive(Deserialize, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct StoredPlan {
    started_at: StoredTime,
    timeout: Seconds,
    access_grace: Seconds,
    keep_going: bool,
    retries_with_once: usize,
    is_inside_a_deployment: bool,
    cloud: String,
    is_loopback: bool,
    /// The error that kept the input from saying what to wait for.
    error: Option<String>,
    /// The user's own rules.
    pub rules: Vec<Value>,
    /// Checks and listings refer to these policies by index.
    policies: Vec<StoredPolicy>,
    checks: Vec<StoredCheck>,
    listings: Vec<(usize, Vec<StoredEntry>)>,
    skipped: Vec<StoredEntry>,
}

#[derive(Deserialize, Serialize)]
#[serde(rename_all = "camelCase")]
struct StoredPolicy {
    options: Value,
    since: Option<(StoredTime, Option<Seconds>)>,
    fail_if_vanished: bool,
}

#[derive(Deserialize, Serialize)]
#[serde(rename_all = "camelCase")]
struct StoredCheck {
    name: String,
    naming: Naming,
    #[serde(flatten)]
    read: StoredRead,
    policy: usize,
    #[serde(skip_serializing_if = "Option::is_none")]
    found_by: Option<FoundBy>,
    #[serde(skip_serializing_if = "Option::is_none")]
    role: Option<StoredRole>,
}

#[derive(Deserialize, Serialize)]
#[serde(rename_all = "camelCase", rename_all_fields = "camelCase")]
enum StoredRead {
    Get(String),
    Post(String),
    Scope { id: String, tags: Vec<(String, Option<String>)>, types: Vec<String>, at_least: usize, is_a_gate: bool },
    Url { url: String, is_a_post: bool, audience: Option<String> },
    Dns { name: String, record: String },
    Tcp { host: String, port: u16 },
    File { path: String, id: Option<String>, resource_type: Option<String>, may_be_list: bool },
}

#[derive(Deserialize, Serialize)]
#[serde(rename_all = "camelCase")]
enum StoredRole {
    Gate { policy: usize },
    FindsSubscription { name: String, then: Box<StoredCheck> },
    FindsResource { name: String, policy: usize },
}

#[derive(Deserialize, Serialize)]
#[serde(rename_all = "camelCase")]
enum StoredEntry {
    Deployed { id: String, by: FoundBy, address: Option<String> },
    Deleted { id: String },
    Skipped { id: String, why: String, address: Option<String> },
}

impl StoredPlan {
    pub fn new(plan: &Plan, own_rules: &[Value], stand_ins: &mut StandIns) -> Self {
        for check in &plan.checks {
            let conditions = user_conditions(&check.policy).chain(user_conditions(check.requested_policy()));
            conditions.for_each(|condition| stand_ins.note_secrets_in(condition, may_answer_with_secrets(check)));
        }
        for condition in plan.listings.iter().flat_map(|listing| user_conditions(&listing.policy)) {
            stand_ins.note_secrets_in(condition, false);
        }
        let mut writer = Writer { stand_ins, policies: Vec::new(), policy_indexes: HashMap::new() };
        let checks = plan.checks.iter().map(|check| writer.check(check)).collect();
        let listing = |Listing { entries, policy }: &Listing| {
            (writer.policy(policy), entries.iter().map(|entry| writer.entry(entry)).collect())
        };
        let listings = plan.listings.iter().map(listing).collect();
        let settings = plan.settings;
        Self {
            started_at: StoredTime(settings.started_at),
            timeout: Seconds(settings.timeout),
            access_grace: Seconds(settings.access_grace),
            keep_going: settings.keep_going,
            retries_with_once: settings.retries_with_once,
            is_inside_a_deployment: settings.is_inside_a_deployment,
            cloud: settings.realm.cloud.to_owned(),
            is_loopback: settings.realm.is_loopback,
            error: plan.error.as_ref().map(|problem| stand_ins.text(&problem.reason.with_flags())),
            rules: own_rules.iter().map(|rule| without_requests(rule, "", stand_ins)).collect(),
            skipped: plan.skipped.iter().map(|skipped| writer.skipped(skipped)).collect(),
            policies: writer.policies,
            checks,
            listings,
        }
    }

    /// The checks get their rules from this catalogue, which may differ from that of the run.
    pub fn into_plan(self, catalogue: &Catalogue) -> Result<Plan, Problem> {
        let cloud = CLOUDS.iter().find(|cloud| cloud.name == self.cloud).ok_or_else(|| unknown("cloud"))?;
        let realm = Realm { cloud: cloud.name, is_loopback: self.is_loopback };
        let policies = self.policies.iter().map(|policy| policy.read(realm).map(Rc::new)).collect::<Result<_, _>>()?;
        let reader = Reader { policies, catalogue };
        let settings = Settings {
            started_at: self.started_at.0,
            timeout: self.timeout.0,
            keep_going: self.keep_going,
            realm,
            access_grace: self.access_grace.0,
            retries_with_once: self.retries_with_once,
            is_dry_run: false,
            is_inside_a_deployment: self.is_inside_a_deployment,
        };
        let mut plan =
            Plan { settings, error: self.error.map(|text| Problem::new(printable(&text))), ..Plan::default() };
        for check in self.checks {
            plan.names.reserve(&check.name);
            plan.checks.push(reader.check(check)?);
        }
        for (policy, entries) in self.listings {
            let entries = entries.into_iter().map(StoredEntry::read).collect::<Result<_, _>>()?;
            plan.listings.push(Listing { entries, policy: reader.policy(policy)? });
        }
        for entry in self.skipped {
            if let Entry::Skipped(skipped) = entry.read()? {
                plan.skipped.push(skipped);
            }
        }
        Ok(plan)
    }
}

fn unknown(what: &str) -> Problem {
    Problem::new(format!("it names a {what} that is not known"))
}

/// Returns a user's rule without the headers, bodies and query strings of its probes. `key` is the name of the member
/// that holds `value`.
fn without_requests(value: &Value, key: &str, stand_ins: &StandIns) -> Value {
    match (key, value) {
        ("headers", _) => Value::Object(serde_json::Map::new()),
        ("body", _) => REMOVED.into(),
        ("probe", Value::String(url)) => {
            // A JSONPath filter in a placeholder has a question mark too, but there it follows a `[`.
            let query = url.match_indices('?').find(|(at, _)| !url[..*at].ends_with('['));
            stand_ins.text(&url[..query.map_or(url.len(), |(at, _)| at)]).into()
        }
        (_, Value::String(text)) => stand_ins.text(text).into(),
        (_, Value::Array(items)) => items.iter().map(|item| without_requests(item, key, stand_ins)).collect(),
        (_, Value::Object(members)) => {
            members.iter().map(|(key, member)| (key.clone(), without_requests(member, key, stand_ins))).collect()
        }
        _ => value.clone(),
    }
}

struct Writer<'a> {
    stand_ins: &'a StandIns,
    policies: Vec<StoredPolicy>,
    /// The index of each policy, keyed by its JSON. Thousands of checks may have equal policies, which are stored once.
    policy_indexes: HashMap<String, usize>,
}

impl Writer<'_> {
    fn check(&mut self, check: &Check) -> StoredCheck {
        let stand_ins = self.stand_ins;
        let clean = |text: &str| stand_ins.replace_guids(text);
        let target = clean(&check.read.target());
        let read = match &*check.read {
            Read::Arm(read) if read.method == Method::Post => StoredRead::Post(target),
            Read::Arm(_) => StoredRead::Get(target),
            Read::Scope(scope) => StoredRead::Scope {
                id: target,
                // The recorded answers are already filtered by tag, so a replay does not need a tag's value.
                tags: scope.tags.iter().map(|(name, _)| (clean(name), None)).collect(),
                types: scope.types.iter().map(ToString::to_string).collect(),
                at_least: scope.at_least,
                is_a_gate: scope.is_a_gate,
            },
            Read::Url(probe) => StoredRead::Url {
                url: target,
                is_a_post: probe.method == Method::Post,
                audience: probe.audience.as_deref().map(clean),
            },
            Read::Dns(probe) => StoredRead::Dns { name: target, record: format!("{:?}", probe.record).to_uppercase() },
            Read::Tcp(probe) => StoredRead::Tcp { host: clean(&probe.host.to_string()), port: probe.port },
            Read::Saved(saved) => StoredRead::File {
                path: clean(&saved.path),
                id: saved.id.as_ref().map(|id| clean(id.path())),
                resource_type: saved.resource_type.clone(),
                may_be_list: saved.may_be_list,
            },
        };
        let role = match &check.role {
            Role::Resource => None,
            Role::Gate(policy) => Some(StoredRole::Gate { policy: self.policy(policy) }),
            Role::LookUp(finder) => Some(match &**finder {
                Finder::Subscription { name, then } => {
                    StoredRole::FindsSubscription { name: clean(name), then: Box::new(self.check(then)) }
                }
                Finder::Resource { name, policy, .. } => {
                    StoredRole::FindsResource { name: clean(name), policy: self.policy(policy) }
                }
            }),
        };
        let found_by = if let Origin::Found(by) = check.origin { Some(by) } else { None };
        StoredCheck {
            name: clean(&check.name),
            naming: check.naming,
            read,
            policy: self.policy(&check.policy),
            found_by,
            role,
        }
    }

    fn policy(&mut self, policy: &Policy) -> usize {
        let clean_all = |conditions: &[Rc<Condition>]| -> Vec<Rc<Condition>> {
            conditions.iter().flat_map(|each| Condition::parse(&self.stand_ins.condition(each))).map(Rc::new).collect()
        };
        let goal = match &policy.goal {
            Goal::Until { conditions, desired } => Goal::Until {
                conditions: clean_all(conditions),
                desired: desired.as_deref().map(|text| self.stand_ins.text(text)),
            },
            other => other.clone(),
        };
        let exclude =
            policy.exclude.iter().flat_map(|each| Pattern::parse(&self.stand_ins.replace_guids(&each.to_string())));
        let (also, fail_on) = (clean_all(&policy.also), clean_all(&policy.fail_on));
        let stored = StoredPolicy {
            options: stored_policy::write(&Policy {
                goal,
                also,
                fail_on,
                exclude: exclude.collect(),
                ..policy.clone()
            }),
            since: policy.since.map(|since| match since {
                Since::At(time) => (StoredTime(time), None),
                Since::Ago(ago, time) => (StoredTime(time), Some(Seconds(ago))),
            }),
            fail_if_vanished: policy.timing.fail_if_vanished,
        };
        *self.policy_indexes.entry(serde_json::to_string(&stored).unwrap_or_default()).or_insert_with(|| {
            self.policies.push(stored);
            self.policies.len() - 1
        })
    }

    fn entry(&self, entry: &Entry) -> StoredEntry {
        let id = self.without_query(entry.id());
        match entry {
            Entry::Deployed { by, .. } => StoredEntry::Deployed {
                id,
                by: *by,
                address: entry.address().map(|text| self.stand_ins.replace_guids(text)),
            },
            Entry::Deleted { .. } => StoredEntry::Deleted { id },
            Entry::Skipped(skipped) => self.skipped(skipped),
        }
    }

    fn skipped(&self, skipped: &NotSeen) -> StoredEntry {
        let why = SKIP_REASONS.iter().find(|(_, why)| *why == skipped.why).map_or(SKIP_REASONS[0].0, |(name, _)| name);
        let address = skipped.what.name.as_deref().map(|text| self.stand_ins.replace_guids(text));
        StoredEntry::Skipped { id: self.without_query(skipped.target()), why: why.to_owned(), address }
    }

    fn without_query(&self, id: &str) -> String {
        self.stand_ins.text(id.split('?').next().unwrap_or_default())
    }
}

impl StoredPolicy {
    fn read(&self, realm: Realm) -> Result<Policy, Problem> {
        let mut policy = stored_policy::read(&self.options, realm)?;
        policy.since = self.since.map(|(time, ago)| ago.map_or(Since::At(time.0), |ago| Since::Ago(ago.0, time.0)));
        policy.timing.fail_if_vanished = self.fail_if_vanished;
        Ok(policy)
    }
}

impl StoredEntry {
    fn read(self) -> Result<Entry, Problem> {
        Ok(match self {
            Self::Deployed { id, by, address } => Entry::deployed(id, by).at(address),
            Self::Deleted { id } => Entry::Deleted { id, api_version: None },
            Self::Skipped { id, why, address } => {
                let (_, why) =
                    SKIP_REASONS.into_iter().find(|(name, _)| *name == why).ok_or_else(|| unknown("reason to skip"))?;
                Entry::Skipped(NotSeen::resource(&id, why).at(address))
            }
        })
    }
}

struct Reader<'a> {
    policies: Vec<Rc<Policy>>,
    catalogue: &'a Catalogue,
}

impl Reader<'_> {
    fn policy(&self, index: usize) -> Result<Rc<Policy>, Problem> {
        self.policies.get(index).cloned().ok_or_else(|| unknown("policy"))
    }

    fn check(&self, stored: StoredCheck) -> Result<Check, Problem> {
        let role = match stored.role {
            None => Role::Resource,
            Some(StoredRole::Gate { policy }) => Role::Gate(self.policy(policy)?),
            Some(StoredRole::FindsSubscription { name, then }) => {
                Role::LookUp(Rc::new(Finder::Subscription { name, then: self.check(*then)? }))
            }
            Some(StoredRole::FindsResource { name, policy }) => {
                Role::LookUp(Rc::new(Finder::Resource { name, policy: self.policy(policy)?, version: None }))
            }
        };
        let read = self.read(stored.read)?;
        let kind = read.resource_type().filter(|_| !matches!(role, Role::LookUp(_)));
        let type_rule = kind.and_then(|kind| self.catalogue.rule_for(&kind));
        Ok(Check {
            name: stored.name,
            naming: stored.naming,
            read: Rc::new(read),
            rule: type_rule.as_ref().map(|found| Arc::clone(&found.rule)),
            type_rule,
            policy: self.policy(stored.policy)?,
            role,
            origin: stored.found_by.map_or(Origin::Named, Origin::Found),
            deployments: Vec::new(),
        })
    }

    fn read(&self, stored: StoredRead) -> Result<Read, Problem> {
        let on_resource_manager = |path: &str, method| {
            Ok::<_, Problem>(Read::Arm(ArmRead { method, ..ArmRead::new(ResourceId::parse(path)?, self.catalogue) }))
        };
        Ok(match stored {
            StoredRead::Get(path) => on_resource_manager(&path, Method::Get)?,
            StoredRead::Post(path) => on_resource_manager(&path, Method::Post)?,
            StoredRead::Scope { id, tags, types, at_least, is_a_gate } => {
                let types = types.iter().map(|text| Pattern::parse(text)).collect::<Result<_, _>>()?;
                Read::Scope(Scope { id: ResourceId::parse(&id)?, tags, types, at_least, is_a_gate }.into())
            }
            StoredRead::Url { url, is_a_post, audience } => Read::Url(Box::new(UrlProbe {
                url: SafeUrl::parse(&url)?,
                headers: Default::default(),
                audience,
                keeps_token_after_401: false,
                subscription: None,
                method: if is_a_post { Method::Post } else { Method::Get },
                body: None,
                url_as_given: url,
                headers_as_given: Vec::new(),
            })),
            StoredRead::Dns { name, record } => Read::Dns(Box::new(DnsProbe {
                name: Name::from_ascii(name).map_err(|_| unknown("DNS name"))?,
                record: <Record as clap::ValueEnum>::from_str(&record, true).map_err(|_| unknown("record type"))?,
                resolver: None,
            })),
            StoredRead::Tcp { host, port } => {
                Read::Tcp(TcpProbe { host: url::Host::parse(&host).map_err(|_| unknown("host"))?, port })
            }
            StoredRead::File { path, id, resource_type, may_be_list } => {
                let id = id.as_deref().map(ResourceId::parse).transpose()?;
                Read::Saved(Saved { path, id, resource_type, document: Rc::new(Value::Null), may_be_list }.into())
            }
        })
    }
}
