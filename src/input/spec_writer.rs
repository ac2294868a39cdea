//! Writes a dry run's checks as a spec with the same meaning.

use std::rc::Rc;

use serde_json::{Map, Value};

use super::body::NOT_SHOWN;
use super::options::Options;
use super::placement::{Kind, applies, applies_to_whole_run};
use super::spec::VERSION;
use crate::catalogue::Depth;
use crate::condition::Condition;
use crate::model::check::{FoundBy, Origin};
use crate::model::outcome::{CheckOutcome, Outcome, Status};
use crate::model::policy::{Goal, Policy, Since, Timing};
use crate::model::read::{Body, BodySource, Method, Read, Record, Version};
use crate::text::duration;

/// Holds the options that apply to the whole run, as they were given.
pub struct SpecWriter(Map<String, Value>);

impl SpecWriter {
    pub(super) fn new(mut shared: Options, rules: Vec<Value>) -> Self {
        shared.rules = non_empty(rules.into_iter());
        // How this run printed its output is not part of what it waits for.
        let kept = Options {
            dry_run: None,
            output: None,
            verbose: None,
            quiet: None,
            version: Some(VERSION),
            schema: None,
            ..shared
        };
        let mut keys = kept.to_json();
        keys.retain(|key, _| applies_to_whole_run(key));
        Self(keys)
    }

    pub fn write(self, outcome: &Outcome) -> Value {
        let mut spec = self.0;
        // A scope that has been listed is written as its resources.
        let is_listed_scope = |state: &&CheckOutcome| state.check.is_scope() && state.status == Status::Ready;
        let checks: Vec<Value> = outcome.checks.iter().filter(|state| !is_listed_scope(state)).map(check).collect();
        if !outcome.skipped.is_empty() || checks.is_empty() {
            spec.insert("skipped".to_owned(), outcome.skipped.iter().map(|skipped| skipped.target()).collect());
        }
        spec.insert("checks".to_owned(), checks.into());
        Value::Object(spec)
    }
}

fn check(state: &CheckOutcome) -> Value {
    let check = &state.check;
    // Under the key `deployment`, the options apply only to the deployment's resources. Under `resourceId` they apply
    // to the deployment too, so that key is used if the deployment's own policy has such options.
    let is_by_id = check.is_resource() || check.is_found() || *check.policy != check.policy.for_a_gate();
    let mut options =
        policy_options(if is_by_id && !check.is_found() { &check.policy } else { check.requested_policy() });
    options.name = Some(check.name.clone());
    options.capture =
        non_empty(check.policy.captures.iter().map(|(name, path)| (name.clone(), path.text().to_owned())));
    options.since = check.policy.since.map(|(Since::At(since) | Since::Ago(_, since))| since.to_string());
    if let Origin::Found(by) = check.origin {
        (options.found, options.found_by) = (Some(true), Some(by).filter(|by| *by != FoundBy::Deployment));
    }
    let (key, kind, target) = match &*check.read {
        Read::Arm(read) => {
            options.method = Some(read.method).filter(|method| *method != Method::default());
            options.body = body(read.body.as_ref());
            options.api_version = match &read.version {
                Version::Given(version) => Some(version.clone()),
                Version::Likely(_) | Version::Unknown { .. } => None,
            };
            let (key, kind) = if is_by_id { ("resourceId", Kind::Resource) } else { ("deployment", Kind::Deployment) };
            (key, kind, read.id.to_string())
        }
        Read::Saved(saved) => {
            options.resource_id = non_empty(saved.id.iter().map(|id| id.path().to_owned()));
            ("fromFile", Kind::FromFile, saved.path.clone())
        }
        Read::Scope(scope) => {
            let tag = |(name, value): &(String, Option<String>)| {
                value.as_ref().map_or(name.clone(), |value| format!("{name}={value}"))
            };
            options.tag = non_empty(scope.tags.iter().map(tag));
            options.resource_type = non_empty(scope.types.iter().map(ToString::to_string));
            options.at_least = u32::try_from(scope.at_least).ok();
            ("scope", Kind::Scope, scope.id.to_string())
        }
        Read::Url(probe) => {
            options.method = Some(probe.method).filter(|method| *method != Method::default());
            options.body = body(probe.body.as_ref());
            options.headers = non_empty(probe.headers_as_given.iter().cloned());
            options.audience.clone_from(&probe.audience);
            ("url", Kind::Url, probe.url_as_given.clone())
        }
        Read::Dns(probe) => {
            options.record = Some(probe.record).filter(|record| *record != Record::default());
            ("dns", Kind::Dns, check.read.target())
        }
        Read::Tcp(_) => ("tcp", Kind::Tcp, check.read.target()),
    };
    let mut written = options.to_json();
    let is_deep = check.policy.depth == Depth::Deep && !check.read.is_endpoint();
    let is_a_deployment = matches!(&*check.read, Read::Arm(read) if read.id.is_deployment());
    written.retain(|option, _| {
        applies(option, kind)
            || (is_deep && applies(option, Kind::Deep))
            || (is_a_deployment && applies(option, Kind::Deployment))
    });
    written.insert(key.to_owned(), target.into());
    Value::Object(written)
}

/// A body is never printed. For a body given as text, the spec names a file that does not exist, so that the spec
/// cannot be run until the user supplies the body.
fn body(body: Option<&Body>) -> Option<String> {
    match &body?.source {
        BodySource::File(path) => Some(format!("@{path}")),
        BodySource::Text => Some(NOT_SHOWN.to_owned()),
        BodySource::Rule | BodySource::Secrets => None,
    }
}

/// Converts a policy back into options, and leaves out the default values.
pub(super) fn policy_options(policy: &Policy) -> Options {
    let Policy {
        goal,
        also,
        fail_on,
        tolerate_failure,
        retry_on,
        captures: _,
        timing,
        depth,
        is_strict,
        on_stopped,
        exclude,
        since: _,
        resolver,
        realm: _,
    } = policy;
    let Timing {
        interval,
        max_polls,
        once,
        stable_for,
        settle,
        is_settle_given,
        request_timeout,
        access_grace,
        recheck_after,
        on_missing,
        fail_if_vanished: _,
    } = *timing;
    Options {
        also: texts(also),
        fail_on: texts(fail_on),
        tolerate_failure: tolerate_failure.then_some(true),
        depth: Some(*depth).filter(|depth| *depth != Depth::default()),
        strict: is_strict.then_some(true),
        on_stopped: *on_stopped,
        resolver: resolver.map(|resolver| resolver.to_string()),
        exclude: non_empty(exclude.iter().map(ToString::to_string)),
        retry_on: non_empty(retry_on.iter().cloned()),
        interval: interval.map(duration::exact),
        max_iterations: max_polls,
        once: once.then_some(true),
        stable_for: stable_for.map(duration::exact),
        settle: is_settle_given.then(|| settle.map_or("off".to_owned(), duration::exact)),
        request_timeout: (request_timeout != Timing::DEFAULT_REQUEST_TIMEOUT).then(|| duration::exact(request_timeout)),
        access_grace: access_grace.map(duration::exact),
        recheck_after: (recheck_after != Timing::DEFAULT_RECHECK_AFTER)
            .then(|| recheck_after.map_or("off".to_owned(), duration::exact)),
        on_missing,
        ..goal_options(goal)
    }
}

fn goal_options(goal: &Goal) -> Options {
    let mut options = Options::default();
    match goal {
        Goal::BuiltIn => {}
        Goal::Exists => options.exists = Some(true),
        Goal::Idle => options.idle = Some(true),
        Goal::Deleted => options.deleted = Some(true),
        Goal::Purged => options.purged = Some(true),
        Goal::Deletable => options.deletable = Some(true),
        Goal::Until { conditions, desired } => match (desired, conditions.split_first()) {
            (Some(desired), Some((equality, others))) => {
                options.property = Some(equality.path().text().to_owned());
                options.desired = Some(desired.clone());
                options.until = texts(others);
            }
            _ => options.until = texts(conditions),
        },
    }
    options
}

fn texts(conditions: &[Rc<Condition>]) -> Option<Vec<String>> {
    non_empty(conditions.iter().map(ToString::to_string))
}

/// Collects the items. Returns None if there are none.
fn non_empty<T>(items: impl Iterator<Item = T>) -> Option<Vec<T>> {
    Some(items.collect::<Vec<T>>()).filter(|items| !items.is_empty())
}
