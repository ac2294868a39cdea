//! The simulated transport. It answers as the scenario says, and logs what each answer meant.

use std::fmt;
use std::time::Duration;

use async_trait::async_trait;
use atomic_refcell::AtomicRefCell;
use fastrand::Rng;
use jiff::Timestamp;
use serde_json::{Value, json};
use tokio::time::Instant;
use url::Url;

use super::replies::{self, FIRST_PROBE_PORT, HOME_PAGE_PORT};
use super::scenario::{
    Answer, FIRST_STEP_TROUBLES, Kind, Resource, Scenario, Source, Written, deployment_id, object_id, one_of,
};
use crate::http::{Request, Response, Transport};
use crate::model::observation::Fault;
use crate::sim::scenario::Reply;
use crate::wait::tests::{GROUP, deliver};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Step {
    /// The resource itself.
    Own,
    /// The account or the vault that names the endpoint to probe.
    First,
    Probe,
}

#[derive(Clone, Copy, Debug)]
pub struct Exchange {
    /// The resource's number.
    pub resource: usize,
    pub step: Step,
    pub answer: Answer,
    pub status: Option<u16>,
    pub retry_after: Option<u32>,
    pub asked: f64,
    /// When the answer came, or the run stopped waiting for it.
    pub ended: f64,
    /// False if the run stopped waiting for an answer that was on its way.
    pub was_received: bool,
}

impl fmt::Display for Exchange {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { resource, step, answer, asked, ended, .. } = self;
        write!(out, "{asked:.1} to {ended:.1}: resource {resource}, {step:?}: {answer:?}")?;
        self.status.iter().try_for_each(|status| write!(out, " {status}"))?;
        self.retry_after.iter().try_for_each(|seconds| write!(out, ", Retry-After {seconds}"))
    }
}

pub struct Azure {
    pub scenario: Scenario,
    pub log: AtomicRefCell<Vec<Exchange>>,
    start: Instant,
    random: AtomicRefCell<Rng>,
}

/// Logs its exchange when it is dropped, since the drop is the only sign that the run has given up on a silent service.
struct UnderWay<'a> {
    azure: &'a Azure,
    exchange: Exchange,
}

impl Drop for UnderWay<'_> {
    fn drop(&mut self) {
        self.azure.log.borrow_mut().push(Exchange { ended: self.azure.now(), ..self.exchange });
    }
}

impl Azure {
    pub fn new(scenario: Scenario, seed: u64) -> Self {
        let random = AtomicRefCell::new(Rng::with_seed(!seed));
        Self { scenario, log: AtomicRefCell::default(), start: Instant::now(), random }
    }

    fn now(&self) -> f64 {
        self.start.elapsed().as_secs_f64()
    }

    fn timestamp(&self, time: f64) -> Timestamp {
        Timestamp::from_second(self.scenario.azure_start + time.floor() as i64).unwrap()
    }

    fn step_for(resource: &Resource, url: &Url) -> Option<Step> {
        let path = url.path();
        let own_path = if resource.kind.is_in_entra() { path.strip_prefix("/v1.0")? } else { path };
        let is_its_probe = match resource.kind {
            Kind::ApiManagement => path.strip_suffix("/apis") == Some(&resource.id),
            Kind::Identity => path.ends_with(&object_id(resource.number)),
            _ => url.port() == Some(FIRST_PROBE_PORT + resource.number as u16),
        };
        if is_its_probe {
            Some(Step::Probe)
        } else if own_path == resource.id {
            Some(Step::Own)
        } else {
            (replies::first_step_id(resource)? == path).then_some(Step::First)
        }
    }

    fn draw_answer(&self, resource: &Resource, step: Step, random: &mut Rng) -> Answer {
        let is_in_entra = resource.kind.is_in_entra();
        // Resource Manager has fewer glitches, or else few polls would get as far as the probe.
        let share = if step == Step::Probe || is_in_entra {
            self.scenario.glitch_rate
        } else {
            self.scenario.glitch_rate / 4.0
        };
        match (step, random.f64() < share) {
            (Step::Own, false) => resource.own.at(self.now()),
            (Step::First, false) => resource.first_step.at(self.now()),
            (Step::Probe, false) => resource.probe.at(self.now()),
            (Step::Own, true) if !is_in_entra => one_of(&[Answer::ServerError, Answer::CallerRefused], random),
            (Step::First, true) => one_of(&FIRST_STEP_TROUBLES, random),
            (_, true) if random.u8(..4) == 0 => Answer::Good,
            (_, true) => one_of(&resource.kind.troubles(), random),
        }
    }

    fn draw_retry_after(&self, step: Step, reply: &Reply, random: &mut Rng) -> Option<u32> {
        let choices: &[u32] = match (reply.status?, step) {
            (429 | 503, Step::First | Step::Probe) => &[0, 1, 8, 60, 86_400],
            // A long `Retry-After` from Graph would keep an identity's probe from being sent, which the log cannot
            // show.
            (429, Step::Own) if self.scenario.has(Kind::Identity) => &[1, 3],
            (429, Step::Own) => &[1, 8, 100],
            _ => return None,
        };
        (random.u8(..4) > 0).then(|| one_of(choices, random))
    }

    fn answer(&self, resource: &Resource, step: Step) -> (Reply, Exchange) {
        let random = &mut *self.random.borrow_mut();
        let answer = self.draw_answer(resource, step, random);
        let written = match resource.written {
            Written::Unknown => None,
            Written::At(time) => Some(self.timestamp(time).to_string()),
            Written::Constantly => Some(self.timestamp(self.now()).to_string()),
        };
        let mut reply = match (step, answer) {
            (Step::Own, Answer::Good | Answer::NotYet) => {
                replies::own_document(resource, answer == Answer::Good, written)
            }
            (Step::First, Answer::Good) => replies::first_step_document(resource),
            (Step::Own | Step::First, _) => replies::generic_reply(answer, random),
            (Step::Probe, _) => replies::probe_reply(resource.kind, answer, random),
        };
        let retry_after = self.draw_retry_after(step, &reply, random);
        if let Some(seconds) = retry_after {
            reply = reply.header("retry-after", &seconds.to_string());
        }
        let exchange = Exchange {
            resource: resource.number,
            step,
            answer,
            status: reply.status,
            retry_after,
            asked: self.now(),
            ended: self.now(),
            was_received: answer == Answer::Silence,
        };
        (reply, exchange)
    }

    fn deployment(&self) -> Value {
        let Scenario { deployment_started, deployment_ended, .. } = self.scenario;
        if self.now() < deployment_ended {
            return json!({"properties": {"provisioningState": "Running"}});
        }
        let listed = self.scenario.given_by(Source::Deployment).map(|resource| json!({"id": resource.id}));
        json!({"properties": {
            "provisioningState": "Succeeded", "outputResources": listed.collect::<Vec<_>>(),
            "timestamp": self.timestamp(deployment_ended).to_string(),
            "duration": format!("PT{}M", (deployment_ended - deployment_started) / 60.0),
        }})
    }

    fn resources_of_the_group(&self) -> Reply {
        let entry = |resource: &Resource| {
            Some(json!({"id": resource.id, "createdTime": self.timestamp(resource.created?).to_string()}))
        };
        let entries: Vec<Value> = self.scenario.resources.iter().filter_map(entry).collect();
        if entries.is_empty() { Reply::error(404, "NotFound") } else { Reply::json(200, &json!({"value": entries})) }
    }

    /// Answers any request that is not one of a resource's steps. No fault is injected into these, and they are not
    /// logged.
    fn answer_other_request(&self, url: &Url) -> Reply {
        let path = url.path();
        let is_for_a_site = url.port() == Some(HOME_PAGE_PORT) || path.contains("/config/");
        if path == deployment_id() {
            Reply::json(200, &self.deployment())
        } else if path.strip_suffix("/resources") == Some(GROUP) {
            self.resources_of_the_group()
        } else if path.ends_with("/config/web") {
            Reply::json(200, &json!({"properties": {}}))
        } else if is_for_a_site || path.ends_with("/operations") {
            Reply::json(200, &json!({"value": []}))
        } else {
            Reply::error(404, "ResourceNotFound")
        }
    }

    fn dated(&self, reply: Reply) -> Reply {
        reply.header("date", &self.timestamp(self.now()).strftime("%a, %d %b %Y %T GMT").to_string())
    }
}

#[async_trait]
impl Transport for Azure {
    async fn send(&self, request: Request) -> Result<Response, Fault> {
        let url = request.url.expose();
        let latency = Duration::from_secs_f64(self.scenario.latency);
        let mut resources = self.scenario.resources.iter();
        let Some((resource, step)) = resources.find_map(|resource| Some((resource, Self::step_for(resource, url)?)))
        else {
            return deliver(self.dated(self.answer_other_request(url)), latency).await;
        };
        let (reply, exchange) = self.answer(resource, step);
        let mut under_way = UnderWay { azure: self, exchange };
        let response = deliver(self.dated(reply), latency).await;
        under_way.exchange.was_received = true;
        response
    }
}
