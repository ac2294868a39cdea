//! Sends a read's first request, with an api-version that its type accepts.

use std::collections::HashMap;
use std::rc::Rc;

use super::{Arm, Attempt, Reply, api_version};
use crate::model::observation::{Content, Fault, OfferedVersions};
use crate::model::read::{ArmRead, Method, Version};
use crate::model::resource_id::lineage;

const MAX_VERSION_SWITCHES: usize = 3;
/// After this many faults, the provider is no longer asked for its api-versions. The version is then learnt from the
/// error that the resource's own read returns.
const MAX_DISCOVERY_FAULTS: u32 = 3;

/// The newest version of each of a provider's types.
pub type Versions = Rc<HashMap<String, String>>;

/// A resource provider's api-versions, as reported for one subscription.
#[derive(Default)]
pub struct Provider {
    versions: Option<Versions>,
    faults: u32,
}

/// The result of asking a provider for its api-versions.
enum Discovery {
    /// The newest version for the type, if the provider lists one.
    Version(Option<String>),
    /// The request for the versions was refused, and that response is reported as the response for the resource.
    Refused(Reply),
}

impl Arm {
    pub(super) async fn first_page(&self, resource: &ArmRead, attempt: &Attempt) -> Result<Reply, Fault> {
        let kind = resource.id.resource_type().to_ascii_lowercase();
        let learned = self.learned.borrow().get(&kind).cloned();
        let mut version = match (&resource.version, learned) {
            (Version::Given(given), _) => given.clone(),
            (_, Some(learned)) => learned,
            (Version::Likely(likely), None) => likely.clone(),
            (Version::Unknown { parent_version }, None) => {
                match Box::pin(self.discover(&kind, resource, attempt)).await? {
                    Discovery::Version(listed) => {
                        listed.or(parent_version.clone()).unwrap_or(api_version::FIRST_GUESS.to_owned())
                    }
                    Discovery::Refused(reply) => return Ok(reply),
                }
            }
        };
        let mut refused = Vec::new();
        loop {
            let mut reply = self.send(resource.method, self.address(resource, &version), resource, attempt).await?;
            let Content::Status(answer) = &mut reply.answer.content else {
                return Ok(reply);
            };
            let listed = api_version::listed_in(&answer.error, &version);
            let untried = listed.iter().copied().filter(|listed| !refused.iter().any(|tried| tried == listed));
            let Some(better) = api_version::newest(untried).filter(|_| matches!(answer.status, 400 | 404)) else {
                return Ok(reply);
            };
            if matches!(resource.version, Version::Given(_)) || refused.len() == MAX_VERSION_SWITCHES {
                let all = listed.iter().rev().map(|version| (*version).to_owned()).collect();
                answer.versions = Some(OfferedVersions { best: better.to_owned(), all });
                return Ok(reply);
            }
            tracing::info!("{kind} refuses api-version {version}; switching to {better}");
            refused.push(std::mem::replace(&mut version, better.to_owned()));
            self.learned.borrow_mut().insert(kind.clone(), version.clone());
        }
    }

    async fn discover(&self, kind: &str, resource: &ArmRead, attempt: &Attempt) -> Result<Discovery, Fault> {
        let written = resource.id.resource_type();
        let (namespace, _) = written.split_once('/').unwrap_or_default();
        let key = format!("{}/{namespace}", resource.id.subscription().unwrap_or_default()).to_ascii_lowercase();
        let provider = Rc::clone(self.providers.borrow_mut().entry(key).or_default());
        let mut provider = provider.lock().await;
        if let Some(known) = self.versions.borrow().get(&namespace.to_ascii_lowercase()) {
            provider.versions = Some(Rc::clone(known));
        }
        // Groups, subscriptions and their lists belong to no provider.
        if provider.versions.is_none() && resource.id.segments().any(|segment| segment.eq_ignore_ascii_case(namespace))
        {
            let scope = resource.id.subscription().into_iter().flat_map(|subscription| ["subscriptions", subscription]);
            let url =
                self.url(scope.chain(["providers", namespace]), &format!("api-version={}", api_version::FIRST_GUESS));
            let reply = self.send(Method::Get, url, resource, attempt).await;
            provider.learn_from(&reply);
            let Some(versions) = &provider.versions else {
                return reply.map(Discovery::Refused);
            };
            if !versions.is_empty() {
                self.versions.borrow_mut().insert(namespace.to_ascii_lowercase(), Rc::clone(versions));
            }
        }
        let (_, type_path) = kind.split_once('/').unwrap_or_default();
        let listed = lineage(type_path).find_map(|kind| provider.versions.as_ref()?.get(kind));
        Ok(Discovery::Version(listed.cloned()))
    }
}

impl Provider {
    /// Records the result of asking for the versions. They stay unknown while another attempt is worthwhile. Otherwise
    /// the list becomes empty, so that the resource is read anyway and its own response shows what is wrong.
    fn learn_from(&mut self, reply: &Result<Reply, Fault>) {
        let retry_after = match reply {
            Ok(Reply { answer, .. }) => match &answer.content {
                Content::Document(provider, _) => {
                    self.versions = Some(api_version::by_type(provider).into());
                    return;
                }
                Content::Status(answer) if answer.error.has_code("InvalidResourceNamespace") => return,
                Content::Status(answer) if !matches!(answer.status, 401 | 408 | 429 | 500..) => {
                    self.versions = Some(Versions::default());
                    return;
                }
                _ => answer.retry_after,
            },
            Err(fault) if fault.is_transient => fault.retry_after,
            Err(_) => return,
        };
        self.faults += 1;
        if self.faults > MAX_DISCOVERY_FAULTS && retry_after.is_none() {
            self.versions = Some(Versions::default());
        }
    }
}
