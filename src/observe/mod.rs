//! Performs a read, and returns what came back as an observation. Deciding what that means is the job of `judge`.

mod arm;
mod probe;
mod saved;

use std::cell::Cell;
use std::rc::Rc;
use std::sync::Arc;

use tokio::time::{Instant, timeout_at};
use url::Url;

use crate::auth::{Token, Tokens};
use crate::http::Transport;
use crate::model::cloud::Cloud;
use crate::model::observation::{Content, Fault, Observation};
use crate::model::read::{Limits, Read};
use crate::model::trouble::Trouble;

/// What an attempt is waiting for. If the deadline cuts the attempt off, the error reports this stage.
#[derive(Clone, Copy)]
enum Stage {
    SigningIn,
    Queued,
    Requesting,
}

/// The limits and the progress of one attempt at a read, which all of its steps share.
struct Attempt {
    limits: Limits,
    stage: Cell<Stage>,
    /// Set once Azure has accepted an asynchronous action. Holds the time at which to poll the action next.
    action_resumes_at: Cell<Option<Instant>>,
}

impl Attempt {
    async fn token(&self, tokens: &Tokens, audience: &str, subscription: Option<&str>) -> Result<Rc<Token>, Fault> {
        self.stage.set(Stage::SigningIn);
        tokens.get(audience, subscription, self.limits.sign_in).await
    }
}

pub struct Observer {
    arm: arm::Arm,
    graph: Option<arm::Arm>,
    probes: probe::Probes,
}

impl Observer {
    pub fn new(cloud: &Cloud, transport: Arc<dyn Transport>, tokens: Tokens) -> Self {
        let tokens = Rc::new(tokens);
        let service = |endpoint: &Url| arm::Arm::new(endpoint.clone(), transport.clone(), tokens.clone());
        Self {
            arm: service(&cloud.endpoint),
            graph: cloud.graph.as_ref().map(service),
            probes: probe::Probes::new(transport, tokens),
        }
    }

    /// Performs the read. It gives up at `cutoff`, whichever step is still waiting.
    pub async fn observe(&self, read: &Read, limits: Limits, cutoff: Instant) -> Observation {
        let attempt = Attempt { limits, stage: Cell::new(Stage::Requesting), action_resumes_at: Cell::new(None) };
        // The larger futures are boxed, so that 10,000 waiting resource checks do not each reserve the memory that a
        // probe needs.
        let observation = async {
            match read {
                Read::Arm(resource) => {
                    let service = if resource.id.is_in_entra() { self.graph.as_ref() } else { Some(&self.arm) };
                    service.ok_or(Fault::permanent(Trouble::NoGraph))?.read(resource, &attempt).await
                }
                Read::Saved(saved) => saved::observe(saved),
                Read::Scope(scope) => Box::pin(self.arm.read_scope(scope, &attempt)).await,
                Read::Url(probe) => Box::pin(self.probes.fetch(probe, &attempt)).await,
                Read::Dns(probe) => Box::pin(self.probes.resolve(probe, &attempt)).await,
                Read::Tcp(probe) => Box::pin(self.probes.connect(probe, &attempt)).await,
            }
        };
        timeout_at(cutoff, observation).await.unwrap_or_else(|_| cut_off(&attempt, read))
    }
}

fn cut_off(attempt: &Attempt, read: &Read) -> Observation {
    if let Some(resumes_at) = attempt.action_resumes_at.get() {
        let retry_after = Some(resumes_at.saturating_duration_since(Instant::now()));
        return Err(Fault { retry_after, ..Fault::transient(Trouble::ActionUnfinished) });
    }
    match attempt.stage.get() {
        Stage::SigningIn => Err(Fault::transient(Trouble::SignInSilence(None))),
        Stage::Queued => Err(Fault::transient(Trouble::StillQueued)),
        Stage::Requesting if read.is_endpoint() => Ok(Content::Unreachable(Trouble::CutOff).into()),
        Stage::Requesting => Err(Fault::transient(Trouble::CutOff)),
    }
}
