//! Judges a resource whose type has no rule.
//!
//! Only `provisioningState` decides. The words of any other state can point at a field, but mean too many things to
//! decide: Running is work for a job, and health for a machine.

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

/// Found anywhere in a state's value, without case.
const OF_FAILURE: &str = "fail error fault cancel reject denied revoked expired unhealthy degraded disconnected offline \
    unavailable inaccessible deleted";
const OF_WORK: &str = "pending inprogress queued waiting notready creating updating deleting provisioning deploying \
    starting stopping activating upgrading scaling initializing installing migrating restoring resuming pausing";
const OF_REST: &str = "stopped paused suspended deallocated poweredoff disabled";
const DEEPEST: usize = 4;
const MOST_FIELDS: usize = 50;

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
        // The user can be asked what ready means for a resource of their own choice, but not for all that a gate finds.
        None if subject.is_found || (is_a_resource && fields.is_empty()) => Verdict::ready(Fact::Exists, Proof::Exists),
        None => return Ok(Verdict::new(State::Error, Fact::NoState(fields.into_iter().next()))),
    };
    if let Some(field) = fields.into_iter().find(|field| field.word.as_deref().is_some_and(is_troubling)) {
        verdict.seen.unchecked.push(NotSeen::part(PartName::unread(&field.path), WhyNotSeen::NoRule(field)));
    }
    Ok(verdict)
}

fn is_troubling(word: &str) -> bool {
    let word = word.to_lowercase().replace([' ', '_'], "");
    // `Default` has a fault in it.
    let word = word.replace("default", "");
    [OF_FAILURE, OF_WORK, OF_REST].iter().flat_map(|stems| stems.split(' ')).any(|stem| word.contains(stem))
}

/// The resource's own states, and of those that lie deeper the ones with a troubling word.
fn state_fields(document: &Value) -> Vec<StateField> {
    let mut fields = Vec::new();
    collect(document, &mut Vec::new(), &mut fields);
    fields
}

fn collect<'a>(value: &'a Value, keys: &mut Vec<&'a str>, fields: &mut Vec<StateField>) {
    match value {
        _ if fields.len() >= MOST_FIELDS || keys.len() > DEEPEST => {}
        Value::Object(members) => {
            // Another party's request to connect says nothing of the resource.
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
    let is_its_own = states::is_a_name(names.first()?);
    let is_the_main_one = matches!(names[..], ["state" | "status"]);
    // Many a switch is called a state, as `firewallState` is.
    let is_a_setting = !is_the_main_one && ["Enabled", "Disabled"].iter().any(|word| text.eq_ignore_ascii_case(word));
    let word = states::is_plain_words(text).then(|| text.to_owned());
    let counts = states::lead_to_one(&names) && !is_a_setting && (is_its_own || is_troubling(word.as_deref()?));
    let is_the_last_write = matches!(names[..], [only] if only.eq_ignore_ascii_case(provisioning::NAME));
    let path = || keys.iter().map(|key| cut(key, 80)).collect::<Vec<_>>().join(".").replace(".[*]", "[*]");
    (counts && !is_the_last_write).then(|| StateField { path: path(), word })
}
