//! These tests run the real loop, observer and judge on a paused clock, with the simulator in place of the network.

mod faults;
mod grace_periods;
mod lags;
mod probes;
mod random_gates;
mod random_parts;
mod random_probes;
mod related_reads;
mod roles;
mod scale;
mod scopes;
mod services;
mod sign_in;
mod teardown;
mod timing;

use std::sync::Arc;
use std::time::Duration;

use async_trait::async_trait;
use atomic_refcell::AtomicRefCell;
use serde_json::{Value, json};
use tempfile::TempDir;

use super::wait;
use crate::auth::{Credential, Grant, Tokens};
use crate::catalogue::Catalogue;
use crate::http::{self, Response, Transport};
use crate::model::environment::Environment;
use crate::model::observation;
use crate::model::outcome::{CheckOutcome, Outcome, Signal, Status};
use crate::model::trouble::Trouble;
use crate::observe::Observer;
use crate::report::Reporters;
use crate::run::Run;
use crate::sim::scenario::{Fault, Received, Reply, Scenario};
use crate::trace::{Recorder, Replay};

const GROUP: &str = "/subscriptions/s/resourceGroups/g";
const HUBS: &str = "/subscriptions/s/resourceGroups/g/providers/Microsoft.Network/virtualHubs";
const HUB: &str = "/subscriptions/s/resourceGroups/g/providers/Microsoft.Network/virtualHubs/hub";

/// Azure's time at the first request of a run.
const START: Duration = Duration::from_secs(1_900_000_000);

/// The time this long before a run's start, in Azure's format.
fn seconds_ago(seconds: u64) -> String {
    jiff::Timestamp::from_second((START.as_secs() - seconds) as i64).unwrap().to_string()
}

fn hub(state: &str) -> Value {
    json!({"body": {"properties": {"provisioningState": "Succeeded", "routingState": state}}})
}

fn error(status: u16, code: &str) -> Value {
    json!({"status": status, "body": {"error": {"code": code}}})
}

fn id(type_and_name: &str) -> String {
    format!("/subscriptions/s/resourceGroups/g/providers/Microsoft.{type_and_name}")
}

fn properties(properties: Value) -> Value {
    json!({"body": {"properties": properties}})
}

fn app(revision: &str) -> Value {
    properties(
        json!({"provisioningState": "Succeeded", "latestRevisionName": revision, "latestReadyRevisionName": revision}),
    )
}

fn revision(running: &str) -> Value {
    let health = if running == "Running" { "Healthy" } else { "None" };
    properties(json!({"provisioningState": "Provisioned", "runningState": running, "healthState": health}))
}

fn deployed(ids: &[&str]) -> Value {
    let resources: Vec<Value> = ids.iter().map(|id| json!({"id": id})).collect();
    properties(json!({"provisioningState": "Succeeded", "outputResources": resources}))
}

fn what_if_file(folder: &TempDir, change: &str, ids: &[&str]) -> String {
    let changes: Vec<Value> = ids.iter().map(|id| json!({"changeType": change, "resourceId": id})).collect();
    saved(folder, "what-if.json", &json!({"changes": changes}))
}

fn state_file(folder: &TempDir, ids: &[&str]) -> String {
    let resource = |id| json!({"mode": "managed", "type": "azurerm_thing", "values": {"id": id}});
    let module = json!({"resources": ids.iter().map(resource).collect::<Vec<_>>()});
    saved(folder, "state.json", &json!({"format_version": "1.0", "values": {"root_module": module}}))
}

fn saved(folder: &TempDir, name: &str, content: &Value) -> String {
    let path = folder.path().join(name);
    std::fs::write(&path, content.to_string()).unwrap();
    path.to_str().unwrap().to_owned()
}

/// Returns the seeds for the random tests. Set `SEEDS=FIRST..END` to run another range.
fn seeds() -> impl Iterator<Item = u64> {
    // Each of these seeds causes a rare event: a 501 from a resource that was seen, or an answer to a discarded poll.
    const RARE: [u64; 3] = [1264, 9732, 14372];
    let range = std::env::var("SEEDS").unwrap_or("0..1000".to_owned());
    let (first, end) = range.split_once("..").unwrap();
    (first.parse().unwrap()..end.parse().unwrap()).chain(RARE)
}

fn routes(routes: Value) -> Simulated {
    Simulated::new(json!({"routes": routes}))
}

fn rendered(outcome: &Outcome) -> String {
    crate::report::result::render(outcome, Default::default())
}

/// Returns the run's status, and how many seconds it took.
fn ending(outcome: &Outcome) -> (Status, u64) {
    (outcome.status(), outcome.elapsed.as_secs())
}

/// Makes the reply repeat until this many seconds after the first request.
fn until(seconds: f64, mut reply: Value) -> Value {
    reply["until"] = seconds.into();
    reply
}

#[derive(Clone)]
struct Simulated(Arc<AtomicRefCell<Scenario>>);

impl Simulated {
    fn new(scenario: Value) -> Self {
        Self(Arc::new(AtomicRefCell::new(serde_json::from_value(scenario).unwrap())))
    }

    /// When paths with this prefix were requested, in seconds from the very first request.
    fn times(&self, prefix: &str) -> Vec<f64> {
        let log = &self.0.borrow().log;
        log.iter()
            .filter(|request| request.path.starts_with(prefix))
            .map(|request| (request.at - log[0].at).as_secs_f64())
            .collect()
    }

    fn count(&self, status: u16) -> usize {
        self.0.borrow().log.iter().filter(|request| request.status == status).count()
    }

    fn answer(&self, request: &http::Request) -> Reply {
        let headers =
            request.headers.iter().map(|(name, value)| (name.to_string(), value.to_str().unwrap().to_owned()));
        let mut scenario = self.0.borrow_mut();
        let mut reply = scenario.answer(Received::new(
            request.method.name(),
            &request.url.expose()[url::Position::BeforePath..],
            headers.collect(),
            String::from_utf8_lossy(&request.body).into_owned(),
        ));
        let now = jiff::Timestamp::UNIX_EPOCH + START + scenario.log[0].at.elapsed();
        reply.headers.entry("date".to_owned()).or_insert(now.strftime("%a, %d %b %Y %T GMT").to_string());
        reply
    }

    async fn run(&self, spec: Value) -> Outcome {
        run(&spec, Arc::new(self.clone()), self.clone(), 1).await
    }
}

fn connection_reset() -> observation::Fault {
    observation::Fault::transient(Trouble::ConnectionBroke { host: "azure".to_owned(), cause: "reset".to_owned() })
}

async fn deliver(reply: Reply, latency: Duration) -> Result<Response, observation::Fault> {
    if !latency.is_zero() {
        tokio::time::sleep(latency).await;
    }
    match reply.fault {
        Some(Fault::Hang) => std::future::pending().await,
        Some(Fault::Reset | Fault::Cut) => Err(connection_reset()),
        None => Ok(Response {
            status: reply.status.unwrap_or(200),
            headers: (&reply.headers).try_into().unwrap(),
            body: reply.body,
        }),
    }
}

#[async_trait]
impl Transport for Simulated {
    async fn send(&self, request: http::Request) -> Result<Response, observation::Fault> {
        let latency = Duration::from_millis(self.0.borrow().latency_ms);
        deliver(self.answer(&request), latency).await
    }
}

#[async_trait(?Send)]
impl Credential for Simulated {
    async fn fetch(&self, _: &str, _: Option<&str>) -> Result<Grant, observation::Fault> {
        let reply = self.0.borrow_mut().answer(Received::new("GET", "/token", [].into(), String::new()));
        let response = deliver(reply, Duration::ZERO).await.ok().filter(|response| response.status == 200);
        let body: Value = serde_json::from_slice(&response.ok_or(connection_reset())?.body).unwrap();
        Ok(Grant {
            secret: body["access_token"].as_str().unwrap().to_owned(),
            lifetime: Duration::from_secs(body["expires_in"].as_u64().unwrap()),
            with: "a simulated identity",
            way: None,
        })
    }
}

async fn run(spec: &Value, transport: Arc<dyn Transport>, tokens: Simulated, seed: u64) -> Outcome {
    run_until(spec, transport, tokens, seed, std::future::pending()).await
}

async fn run_until(
    spec: &Value,
    transport: Arc<dyn Transport>,
    tokens: Simulated,
    seed: u64,
    signal: impl Future<Output = Signal>,
) -> Outcome {
    let variables = [
        ("STATECHECK_SPEC", spec.to_string()),
        ("STATECHECK_ENDPOINT", "http://127.0.0.1:1".to_owned()),
        ("STATECHECK_GRAPH_ENDPOINT", "http://127.0.0.1:1".to_owned()),
        ("AZ_SCRIPTS_USER_ASSIGNED_IDENTITY", HUB.to_owned()),
    ];
    let environment: Environment = variables.into_iter().collect();
    let catalogue = Catalogue::built_in();
    let request = crate::input::job::Job::of(&environment, &catalogue);
    let observer = Observer::new(&request.cloud, transport, Tokens::new(Box::new(tokens), "simulated", Vec::new()));
    // `REPLAY=all` replays every run, and not only one in ten.
    let is_replayed = seed % 10 == 1 || std::env::var("REPLAY").is_ok_and(|which| which == "all");
    let trace = is_replayed.then(|| tempfile::NamedTempFile::new().unwrap());
    let mut recorder = trace.as_ref().map(|file| Recorder::begin(file.path(), &request.plan, &request.own_rules, seed));
    let run = Run::new(request.plan, request.catalogue, seed).unwrap();
    let start = tokio::time::Instant::now();
    let outcome = wait(run, start, &observer, &mut Reporters::default(), recorder.as_mut(), signal).await;
    if let Some((file, recorder)) = trace.zip(recorder) {
        recorder.finish(&outcome).unwrap();
        let text = std::fs::read_to_string(file.path()).unwrap();
        let replayed = Replay::new(&text, &[], &catalogue).unwrap().play(|_, _| {});
        assert_eq!(
            replay_summary(&replayed),
            replay_summary(&outcome),
            "seed {seed} replays as {}",
            rendered(&replayed)
        );
    }
    outcome
}

/// The parts of an outcome that must be the same in a run and in its replay.
fn replay_summary(outcome: &Outcome) -> impl PartialEq + std::fmt::Debug {
    let check_summary =
        |state: &CheckOutcome| (state.status, state.proof(), state.polls, state.elapsed, state.seen.unchecked.len());
    (
        outcome.exit_code(),
        outcome.elapsed,
        outcome.skipped.len(),
        outcome.checks.iter().map(check_summary).collect::<Vec<_>>(),
    )
}
