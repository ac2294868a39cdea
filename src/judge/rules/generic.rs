//! Judges a resource whose type has no rule.
//!
//! `provisioningState` decides the verdict. Other state fields are ambiguous: Running means unfinished for a job, but
//! healthy for a virtual machine. So they only cause a warning, unless a gate found the resource, it has just one state
//! field, and that field's value is unambiguous.

use serde_json::Value;

use super::lines::explained;
use super::provisioning::{self, Write};
use crate::catalogue::Proof;
use crate::judge::subject::{Judged, Subject};
use crate::model::finding::{Fact, StateField};
use crate::model::not_seen::{NotSeen, WhyNotSeen};
use crate::model::related::PartName;
use crate::model::states;
use crate::model::verdict::{State, Verdict};
use crate::text::cut;

/// These words are searched for anywhere in a state's value, ignoring case.
const FAILURE_WORDS: &str = "fail error fault cancel reject denied revoked expired unhealthy degraded disconnected \
    offline unavailable inaccessible deleted";
const IN_PROGRESS_WORDS: &str = "pending inprogress queued waiting notready creating updating deleting provisioning \
    deploying starting stopping activating upgrading scaling initializing installing migrating restoring resuming \
    pausing";
const STOPPED_WORDS: &str = "stopped paused suspended deallocated poweredoff disabled";
/// A state's value must end in one of these to be a failure. Offline and the like may be how a resource is deployed.
const PLAIN_FAILURES: [&str; 6] = ["failed", "failure", "error", "faulted", "canceled", "cancelled"];
const MAX_DEPTH: usize = 4;
const MAX_FIELDS: usize = 50;

pub fn judge(subject: &Subject<'_>) -> Judged {
    let fields = state_fields(subject.document);
    let is_a_resource = subject.id.is_some_and(|id| !id.ends_in_a_type());
    let mut verdict = match provisioning::last_write(subject)? {
        Some(Write::Failed) => {
            let failure = Fact::Failure(provisioning::reading(subject)?);
            return explained(subject, Verdict::new(State::Failed, failure));
        }
        Some(Write::UnderWay) => {
            return Ok(Verdict::new(State::Pending, Fact::Unmet(vec![provisioning::reading(subject)?])));
        }
        Some(Write::Succeeded) => {
            Verdict::ready(Fact::OnlyProvisioned(provisioning::reading(subject)?), Proof::Provisioned)
        }
        None if subject.is_found
            && let Some((state, field)) = judge_single_state(&fields) =>
        {
            return explained(subject, Verdict::new(state, Fact::OnlyState(field.clone())));
        }
        // The user can be asked to define ready for a resource that they named, but not for everything that a gate
        // finds.
        None if subject.is_found || (is_a_resource && fields.is_empty()) => Verdict::ready(Fact::Exists, Proof::Exists),
        None => return Ok(Verdict::new(State::Error, Fact::NoState(fields.into_iter().next()))),
    };
    if let Some(field) = fields.into_iter().find(|field| field.word.as_deref().is_some_and(suggests_a_problem)) {
        verdict.seen.unchecked.push(NotSeen::part(PartName::unread(&field.path), WhyNotSeen::NoRule(field)));
    }
    Ok(verdict)
}

/// Returns failed or pending if the resource has exactly one top-level state, and its value clearly says so.
fn judge_single_state(fields: &[StateField]) -> Option<(State, &StateField)> {
    let mut own = fields.iter().filter(|field| field.path.split(['.', '[']).next().is_some_and(states::is_state_name));
    let (Some(only), None) = (own.next(), own.next()) else {
        return None;
    };
    let word = normalise(only.word.as_deref()?);
    // Only the end of the value counts, so `ProvisioningSucceeded` is not pending. `NoError` is not a failure.
    let ends_in = |ending: &str| word.strip_suffix(ending).is_some_and(|start| !matches!(start, "no" | "not"));
    if PLAIN_FAILURES.into_iter().any(ends_in) {
        Some((State::Failed, only))
    } else {
        IN_PROGRESS_WORDS.split(' ').any(ends_in).then_some((State::Pending, only))
    }
}

fn normalise(value: &str) -> String {
    value.to_lowercase().replace([' ', '_'], "")
}

fn suggests_a_problem(word: &str) -> bool {
    let word = normalise(word);
    // `Default` would otherwise match "fault".
    let word = word.replace("default", "");
    [FAILURE_WORDS, IN_PROGRESS_WORDS, STOPPED_WORDS]
        .iter()
        .flat_map(|stems| stems.split(' '))
        .any(|stem| word.contains(stem))
}

/// Returns the resource's top-level states, and any nested states whose value suggests a problem.
fn state_fields(document: &Value) -> Vec<StateField> {
    let mut fields = Vec::new();
    collect(document, &mut Vec::new(), &mut fields);
    fields
}

fn collect<'a>(value: &'a Value, keys: &mut Vec<&'a str>, fields: &mut Vec<StateField>) {
    match value {
        _ if fields.len() >= MAX_FIELDS || keys.len() > MAX_DEPTH => {}
        Value::Object(members) => {
            // The state of another party's connection request says nothing about the resource itself.
            for (key, member) in members.iter().filter(|(key, _)| *key != "privateEndpointConnections") {
                let is_the_wrapper = keys.is_empty() && key.eq_ignore_ascii_case("properties");
                let depth = keys.len();
                keys.extend((!is_the_wrapper).then_some(key.as_str()));
                collect(member, keys, fields);
                keys.truncate(depth);
            }
        }
        Value::Array(elements) => {
            keys.push("[*]");
            elements.iter().for_each(|element| collect(element, keys, fields));
            keys.pop();
        }
        Value::String(text) if !text.is_empty() => fields.extend(field(keys, text)),
        _ => {}
    }
}

fn field(keys: &[&str], text: &str) -> Option<StateField> {
    let names: Vec<&str> = keys.iter().copied().filter(|key| *key != "[*]").collect();
    let is_top_level = states::is_state_name(names.first()?);
    let is_main_state = matches!(names[..], ["state" | "status"]);
    // Many on/off settings are named like states, such as `firewallState`.
    let is_a_setting = !is_main_state && ["Enabled", "Disabled"].iter().any(|word| text.eq_ignore_ascii_case(word));
    let word = states::is_plain_words(text).then(|| text.to_owned());
    let counts =
        states::is_state_path(&names) && !is_a_setting && (is_top_level || suggests_a_problem(word.as_deref()?));
    let is_provisioning_state = matches!(names[..], [only] if only.eq_ignore_ascii_case(provisioning::NAME));
    let path = || keys.iter().map(|key| cut(key, 80)).collect::<Vec<_>>().join(".").replace(".[*]", "[*]");
    (counts && !is_provisioning_state).then(|| StateField { path: path(), word })
}
