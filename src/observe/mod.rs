//! Turns a read into an observation. Nothing here judges.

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

/// What an attempt is waiting for, so that an attempt that is cut off can say so.
#[derive(Clone, Copy)]
enum Stage {
    SigningIn,
    Queued,
    Asking,
}

/// What every step of one read needs to know.
struct Attempt {
    limits: Limits,
    stage: Cell<Stage>,
    /// Once Azure has accepted a long action: when to poll it next.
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

    /// Gives up at `cutoff`, whatever hangs.
    pub async fn observe(&self, read: &Read, limits: Limits, cutoff: Instant) -> Observation {
        let attempt = Attempt { limits, stage: Cell::new(Stage::Asking), action_resumes_at: Cell::new(None) };
        // The future is boxed, so that 10,000 waiting resource checks do not each carry room for a probe.
        let observation = async {
            match read {
                Read::Arm(resource) => {
                    let service = if resource.id.is_in_entra() { self.graph.as_ref() } else { Some(&self.arm) };
                    service.ok_or(Fault::lasting(Trouble::NoGraph))?.read(resource, &attempt).await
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
        return Err(Fault { retry_after, ..Fault::passing(Trouble::ActionUnfinished) });
    }
    match attempt.stage.get() {
        Stage::SigningIn => Err(Fault::passing(Trouble::SignInSilence(None))),
        Stage::Queued => Err(Fault::passing(Trouble::StillQueued)),
        Stage::Asking if read.is_endpoint() => Ok(Content::Unreachable(Trouble::CutOff).into()),
        Stage::Asking => Err(Fault::passing(Trouble::CutOff)),
    }
}
