//! Uses the host's managed identity, and falls back to the pipeline job's own sign-in if the host gives no token.
//!
//! A pipeline's agent on Container Apps has a token service, though often only for the identity that pulls its image.

use std::cell::Cell;

use async_trait::async_trait;

use super::{Credential, Grant};
use crate::model::observation::Fault;
use crate::model::trouble::{SignInRefusal, Trouble};
use crate::text::message;

pub struct HostOrJob {
    host: Box<dyn Credential>,
    /// The name of the job's sign-in method, as `--auth` takes it.
    way: &'static str,
    job: Box<dyn Credential>,
    /// Once the host or the job has given a token, the run keeps that identity.
    chosen: Cell<Option<Chosen>>,
}

#[derive(Clone, Copy, PartialEq)]
enum Chosen {
    Host,
    Job,
}

impl HostOrJob {
    pub fn new(host: Box<dyn Credential>, way: &'static str, job: Box<dyn Credential>) -> Self {
        Self { host, way, job, chosen: Cell::new(None) }
    }

    async fn fetch_as_job(&self, audience: &str, subscription: Option<&str>) -> Result<Grant, Fault> {
        let grant = self.job.fetch(audience, subscription).await?;
        self.chosen.set(Some(Chosen::Job));
        Ok(Grant { way: grant.way.or(Some(self.way)), ..grant })
    }
}

#[async_trait(?Send)]
impl Credential for HostOrJob {
    async fn fetch(&self, audience: &str, subscription: Option<&str>) -> Result<Grant, Fault> {
        if self.chosen.get() == Some(Chosen::Job) {
            return self.fetch_as_job(audience, subscription).await;
        }
        let mut refusal = match self.host.fetch(audience, None).await {
            Ok(grant) => {
                self.chosen.set(Some(Chosen::Host));
                return Ok(grant);
            }
            // A transient failure is no reason to switch to another identity.
            Err(fault) if fault.is_transient || self.chosen.get().is_some() => return Err(fault),
            Err(refusal) => refusal,
        };
        let job_fault = match self.fetch_as_job(audience, subscription).await {
            Err(fault) if !fault.is_transient => fault,
            other => return other,
        };
        if let (Trouble::SignInRefused(SignInRefusal { problem, .. }), Trouble::SignInRefused(next)) =
            (&mut refusal.trouble, job_fault.trouble)
        {
            problem.details.push(message!("after that, {}", next.problem.on_one_line()));
            *problem = std::mem::take(problem).add_to_hint(next.problem.hint.map(|hint| message!("or {}", hint)));
        }
        Err(refusal)
    }

    fn falls_back(&self) -> bool {
        true
    }

    /// A managed identity uses the same token for every subscription, so only the job's sign-in can depend on one.
    fn depends_on_subscription(&self) -> bool {
        self.chosen.get() == Some(Chosen::Job) && self.job.depends_on_subscription()
    }
}
