//! The stored form of an observation, and the key by which a replay finds its request.

use std::collections::BTreeSet;
use std::rc::Rc;

use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::format::{Exchange, REMOVED, Request, short_digest};
use super::pruning::{first_missing_field, prune, prune_error};
use super::stand_ins::StandIns;
use crate::catalogue::Catalogue;
use crate::model::caller::Caller;
use crate::model::check::Check;
use crate::model::observation::{Answer, Content, Fault, Observation, OfferedVersions, ProbeDetail, StatusAnswer};
use crate::model::read::Read;
use crate::model::service_error::ServiceError;
use crate::model::trouble::Trouble;
use crate::run::Order;

#[derive(Deserialize, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct StoredAnswer {
    #[serde(flatten)]
    content: StoredContent,
    /// The principal that sent the request.
    #[serde(skip_serializing_if = "Option::is_none")]
    caller: Option<String>,
    /// The ids of the queries that read something removed, but gave the same result on the whole and the pruned answer.
    #[serde(default, skip_serializing_if = "BTreeSet::is_empty")]
    vouched_for: BTreeSet<String>,
}

#[derive(Deserialize, Serialize)]
#[serde(rename_all = "camelCase", rename_all_fields = "camelCase")]
enum StoredContent {
    Document {
        kept: Value,
        #[serde(skip_serializing_if = "Option::is_none")]
        detail: Option<ProbeDetail>,
    },
    Status {
        status: u16,
        error: ServiceError,
        has_no_body: bool,
        principal: Option<String>,
        tenant: Option<String>,
        signed_in_with: String,
        other_ways: Vec<String>,
        versions: Option<OfferedVersions>,
    },
    Unreachable(Trouble),
    Fault {
        trouble: Trouble,
        #[serde(rename = "mayPass")]
        is_transient: bool,
    },
}

/// Builds the key that identifies a read in a trace. `clean` replaces GUIDs. In a replay they have been replaced
/// already.
pub fn request(order: &Order, clean: impl Fn(&str) -> String) -> Request {
    let check = &order.check;
    let (verb, query) = match &*check.read {
        Read::Arm(read) => {
            // The user's own query string is not in the trace, but a rule's query is part of the key, since it can
            // change what the answer holds.
            let link_parameters = read.id.parameters().filter(|_| check.relation().is_some());
            (read.method.name(), link_parameters.chain(read.query.as_deref()).collect::<Vec<_>>().join("&"))
        }
        Read::Url(probe) => (probe.method.name(), String::new()),
        Read::Scope(_) => ("LIST", String::new()),
        Read::Saved(_) => ("FILE", String::new()),
        Read::Dns(_) => ("DNS", String::new()),
        Read::Tcp(_) => ("TCP", String::new()),
    };
    let query = if query.is_empty() { query } else { format!("?{}", short_digest(&clean(&query), 4)) };
    Request { check: clean(&order.whole.name), read: format!("{verb} {}{query}", clean(&check.read.target())) }
}

impl StoredAnswer {
    pub fn new(check: &Check, observation: &Observation, catalogue: &Catalogue, stand_ins: &StandIns) -> Self {
        let clean = |text: &str| stand_ins.text(text);
        let mut vouched_for = BTreeSet::new();
        let content = match observation.as_ref().map(|answer| &answer.content) {
            Ok(Content::Document(document, detail)) => {
                let kept;
                (kept, vouched_for) = prune(check, document, catalogue, stand_ins);
                StoredContent::Document { kept, detail: detail.clone().map(|detail| clean_detail(detail, stand_ins)) }
            }
            Ok(Content::Status(answer)) => {
                let mut pieces = answer.error.significant_phrases();
                for gone_text in gone_error_texts(check, answer.status) {
                    pieces.extend(answer.error.message.contains(gone_text).then(|| gone_text.clone()));
                    vouched_for.insert(short_digest(gone_text, 4));
                }
                StoredContent::Status {
                    status: answer.status,
                    error: prune_error(&answer.error, &pieces, stand_ins),
                    has_no_body: answer.has_no_body,
                    principal: answer.caller.principal.as_deref().map(clean),
                    tenant: answer.caller.tenant.as_deref().map(clean),
                    signed_in_with: answer.caller.signed_in_with.clone(),
                    other_ways: answer.caller.other_ways.clone(),
                    versions: answer.versions.clone(),
                }
            }
            Ok(Content::Unreachable(trouble)) => StoredContent::Unreachable(clean_trouble(trouble.clone(), stand_ins)),
            Err(fault) => StoredContent::Fault {
                trouble: clean_trouble(fault.trouble.clone(), stand_ins),
                is_transient: fault.is_transient,
            },
        };
        let caller = observation.as_ref().ok().and_then(|answer| answer.caller.as_deref()).map(clean);
        Self { content, caller, vouched_for }
    }

    /// Returns the path of a field that the check would read in this answer, but that the trace did not keep.
    pub fn missing_field(&self, check: &Check, catalogue: &Catalogue) -> Option<String> {
        match &self.content {
            StoredContent::Document { kept, .. } => first_missing_field(check, kept, &self.vouched_for, catalogue),
            StoredContent::Status { status, error, .. } if !error.message.is_empty() => {
                let is_untested = |gone_text: &&String| {
                    !self.vouched_for.contains(&short_digest(gone_text, 4)) && !error.has_code(gone_text)
                };
                gone_error_texts(check, *status).find(is_untested).map(|_| "error.message".to_owned())
            }
            _ => None,
        }
    }

    pub fn observation(&self, exchange: &Exchange) -> Observation {
        let retry_after = exchange.retry_after.map(|pause| pause.0);
        let content = match &self.content {
            StoredContent::Document { kept, detail } => Content::Document(Rc::new(kept.clone()), detail.clone()),
            StoredContent::Status {
                status,
                error,
                has_no_body,
                principal,
                tenant,
                signed_in_with,
                other_ways,
                versions,
            } => {
                let caller = Caller {
                    principal: principal.clone(),
                    tenant: tenant.clone(),
                    name: None,
                    signed_in_with: signed_in_with.clone(),
                    other_ways: other_ways.clone(),
                };
                Content::Status(Box::new(StatusAnswer {
                    status: *status,
                    error: error.clone(),
                    has_no_body: *has_no_body,
                    caller: Rc::new(caller),
                    versions: versions.clone(),
                }))
            }
            StoredContent::Unreachable(trouble) => Content::Unreachable(trouble.clone()),
            StoredContent::Fault { trouble, is_transient } => {
                return Err(Fault { trouble: trouble.clone(), is_transient: *is_transient, retry_after });
            }
        };
        let time = exchange.time.map(|time| time.0).unwrap_or_default();
        Ok(Answer { content, retry_after, request_id: None, caller: self.caller.as_deref().map(Rc::from), time })
    }

    /// Summarises the answer in one line, for `--verbose`.
    pub fn summary(&self) -> String {
        match &self.content {
            StoredContent::Document { kept, .. } => without_digests(kept).to_string(),
            StoredContent::Status { status, error, .. } => format!("HTTP {status} {error}"),
            StoredContent::Unreachable(trouble) | StoredContent::Fault { trouble, .. } => {
                format!("no answer: {}", serde_json::to_string(trouble).unwrap_or_default())
            }
        }
    }
}

fn without_digests(value: &Value) -> Value {
    match value {
        Value::Object(members) => {
            let kept = members.iter().filter(|(key, _)| *key != REMOVED);
            kept.map(|(key, member)| (key.clone(), without_digests(member))).collect()
        }
        Value::Array(elements) => elements.iter().map(without_digests).collect(),
        _ => value.clone(),
    }
}

/// Returns the texts that the check's rule looks for in an error of this status, as signs that the resource is gone.
fn gone_error_texts(check: &Check, status: u16) -> impl Iterator<Item = &String> {
    let applies = check.policy.goal.is_a_teardown() && matches!(status, 400 | 409);
    check.type_rule.iter().filter(move |_| applies).flat_map(|rule| &rule.gone_errors)
}

fn clean_detail(detail: ProbeDetail, stand_ins: &StandIns) -> ProbeDetail {
    let clean = |texts: Vec<String>| texts.iter().map(|text| stand_ins.text(text)).collect();
    match detail {
        ProbeDetail::ErrorCodes(codes) => ProbeDetail::ErrorCodes(clean(codes)),
        ProbeDetail::Addresses(addresses) => ProbeDetail::Addresses(clean(addresses)),
        ProbeDetail::UnreadBody(trouble) => ProbeDetail::UnreadBody(Box::new(clean_trouble(*trouble, stand_ins))),
        other => other,
    }
}

fn clean_trouble(mut trouble: Trouble, stand_ins: &StandIns) -> Trouble {
    let clean = |text: &mut String| *text = stand_ins.text(text);
    match &mut trouble {
        Trouble::NameNotFound { host, cause }
        | Trouble::CannotConnect { host, cause }
        | Trouble::ConnectionBroke { host, cause } => {
            [host, cause].into_iter().for_each(clean);
        }
        Trouble::Certificate { host: text, .. }
        | Trouble::DnsSettings(text)
        | Trouble::DnsLookUp(text)
        | Trouble::NoTokenFor(text) => {
            clean(text);
        }
        // The encoding is the value of a header, so it is not kept.
        Trouble::Undecodable(encoding) => REMOVED.clone_into(encoding),
        Trouble::SavedError(error) => **error = prune_error(error, &[], stand_ins),
        Trouble::SignInBlocked { cause, .. } => **cause = clean_trouble(Trouble::clone(cause), stand_ins),
        Trouble::SignInRefused(refusal) => refusal.codes.iter_mut().for_each(clean),
        _ => {}
    }
    trouble
}
