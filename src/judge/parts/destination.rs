//! Builds the reads that one link of a rule leads to, from the values in one answer.

use std::sync::Arc;

use serde_json::Value;

use super::address::{self, UnsafeValue};
use crate::catalogue::{Address, BodyTemplate, Link, Probe, Rule, Template};
use crate::condition::TooCostly;
use crate::judge::subject::Subject;
use crate::model::check::{Need, Relation};
use crate::model::cloud::Realm;
use crate::model::not_seen::WhyNotSeen;
use crate::model::read::{ArmRead, Body, BodySource, DnsProbe, Method, Read, Record, UrlProbe};
use crate::model::resource_id::ResourceId;
use crate::text::SafeUrl;

pub struct Destination {
    pub read: Read,
    pub relation: Relation,
    /// If set, this replaces the rule for the resource's type.
    pub rule: Option<Arc<Rule>>,
}

/// The read that a link leads to, or the reason why there is no such read.
pub type Next = Result<Destination, WhyNotSeen>;
type Found<T> = Result<Result<T, WhyNotSeen>, TooCostly>;

impl From<UnsafeValue> for WhyNotSeen {
    fn from(UnsafeValue(value): UnsafeValue) -> Self {
        Self::UnsafeAddress(value)
    }
}

pub fn destinations<'a>(subject: &Subject<'a>, link: &'a Link, relation: &Relation) -> Result<Vec<Next>, TooCostly> {
    let reads = match &link.address {
        // A role's probe takes several reads, which the `role` module builds.
        Address::Roles(_) => Vec::new(),
        Address::Get(path) | Address::List(path) | Address::SoftDeleted(path) => {
            vec![arm_read(subject, path, link)?.map(Read::Arm)]
        }
        Address::NameExists(path) => {
            let read = arm_read(subject, path, link)?;
            vec![read.map(|read| Read::Arm(ArmRead { method: Method::Head, ..read }))]
        }
        Address::Post(path, body) => {
            let (read, body) = (arm_read(subject, path, link)?, fill_body(subject, body.as_ref())?);
            vec![read.and_then(|read| Ok(Read::Arm(ArmRead { method: Method::Post, body: body?, ..read })))]
        }
        Address::Probe(url, probe_spec) => {
            // An optional link has the same limits as a probe on which hosts it may contact.
            let need = if link.is_optional { Need::Probe } else { relation.need };
            vec![probe(subject, url, probe_spec, link.rule.as_deref(), need)?]
        }
        Address::Unchecked(words) => vec![Err(WhyNotSeen::Said(subject.fill(words)?))],
        Address::Resolve { names, .. } => {
            let look_up = |name: &String| {
                let probe =
                    DnsProbe { name: address::dns_name(name)?, record: Record::A, resolver: subject.policy.resolver };
                Ok(Read::Dns(Box::new(probe)))
            };
            match subject.texts(names)? {
                names if names.is_empty() => vec![Err(WhyNotSeen::NoAddress)],
                names => names.iter().map(look_up).collect(),
            }
        }
    };
    let destination = |read| Destination { read, relation: relation.clone(), rule: link.rule.clone() };
    Ok(reads.into_iter().map(|read| read.map(destination)).collect())
}

fn arm_read<'a>(subject: &Subject<'a>, path: &'a Template, link: &Link) -> Found<ArmRead> {
    // A list's element may have no id to build the path from, and waiting will not give it an id.
    let reason = if subject.id.is_some() { WhyNotSeen::NoAddress } else { WhyNotSeen::ParentWithoutId };
    let id = subject.fill(path)?.ok_or(reason).and_then(|path| Ok(address::resource_id(&path)?));
    Ok(id.map(|id| ArmRead::new(id, subject.catalogue).or_version(link.api_version.as_deref())))
}

/// Builds a probe's request, which carries the rule's headers and none of the user's.
pub fn probe<'a>(
    subject: &Subject<'a>,
    url: &'a Template,
    probe_spec: &'a Probe,
    rule: Option<&Rule>,
    need: Need,
) -> Found<Read> {
    let (url, body) = (subject.fill(url)?, fill_body(subject, probe_spec.body.as_ref())?);
    Ok(url.ok_or(WhyNotSeen::NoAddress).and_then(|url| {
        let url = address::url(&url)?;
        Ok(Read::Url(Box::new(UrlProbe {
            audience: admit(&url, probe_spec, need, subject.policy.realm)?,
            subscription: subject.id.and_then(ResourceId::subscription).map(str::to_owned),
            headers: probe_spec.headers.clone(),
            method: if probe_spec.body.is_some() { Method::Post } else { Method::Get },
            body: body?,
            keeps_token_after_401: rule
                .is_some_and(|rule| rule.lines.with_its_base().any(|lines| !lines.not_yet.is_empty())),
            url_as_given: url.to_string(),
            headers_as_given: Vec::new(),
            url,
        })))
    }))
}

/// Checks that the URL may be contacted, and returns the token's audience, if any. A request for a service goes only to
/// that service's own domains in this cloud, whatever address an answer gives.
fn admit(url: &SafeUrl, probe_spec: &Probe, need: Need, realm: Realm) -> Result<Option<String>, WhyNotSeen> {
    let unexpected_host = || WhyNotSeen::StrangeHost(url.expose().origin().ascii_serialization());
    // A test against an emulator must not contact a real service unless the user asked for that.
    if need == Need::Probe && realm.is_loopback && !url.is_loopback() {
        return Err(unexpected_host());
    }
    let Some(service) = &probe_spec.service else {
        return Ok(None);
    };
    let plane = service.in_cloud(realm.cloud).ok_or_else(unexpected_host)?;
    let is_simulated = realm.is_loopback && url.is_loopback();
    if url.require_https_or_loopback().is_err() || !(is_simulated || plane.owns(url.host())) {
        return Err(unexpected_host());
    }
    Ok(plane.audience.clone().filter(|_| probe_spec.has_token))
}

fn fill_body<'a>(subject: &Subject<'a>, body: Option<&'a BodyTemplate>) -> Found<Option<Body>> {
    let Some(body) = body else {
        return Ok(Ok(None));
    };
    let json = as_json(subject, body)?.ok_or(WhyNotSeen::NoAddress);
    Ok(json.map(|json| Some(Body { text: json.to_string().into(), source: BodySource::Rule })))
}

/// Returns None if a placeholder has no value.
fn as_json<'a>(subject: &Subject<'a>, body: &'a BodyTemplate) -> Result<Option<Value>, TooCostly> {
    match body {
        BodyTemplate::Fixed(value) => Ok(Some(value.clone())),
        BodyTemplate::Text(template) => Ok(subject.fill(template)?.map(|phrase| phrase.text().into())),
        BodyTemplate::List(items) => items.iter().map(|item| as_json(subject, item)).collect(),
        BodyTemplate::Object(members) => {
            members.iter().map(|(key, value)| Ok(as_json(subject, value)?.map(|value| (key.clone(), value)))).collect()
        }
    }
}
