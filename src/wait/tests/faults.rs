//! Runs random checks that get every kind of answer, and checks each result against the responses that the simulator
//! really sent. Rechecks are off here, since `random_parts` covers them.

use fastrand::Rng;
use tokio::time::Instant;

use super::*;
use crate::model::outcome::{CheckOutcome, Status};

const RUNS: u64 = 10_000;
const LONGEST_LATENCY: f64 = 0.4;
const REQUEST_TIMEOUT: f64 = 20.0;

#[derive(Clone, Copy, Debug, PartialEq)]
enum Sent {
    Ready,
    Pending,
    Failed,
    Missing,
    Denied,
    Fault,
    PermanentError,
}

#[derive(Debug)]
struct Exchange {
    id: String,
    sent: Sent,
    asked: f64,
    /// None if the caller did not wait for the answer.
    answered: Option<f64>,
    retry_after: f64,
    pauses_all: bool,
}

struct Setting {
    timeout: f64,
    stable_for: f64,
    grace: f64,
    interval: Option<f64>,
    iterations: Option<u32>,
    /// From this time on, every answer is ready and the token service works.
    healthy_at: f64,
    /// The chance that one kind of answer repeats, since independent draws would seldom give long streaks.
    stickiness: f64,
    has_fatal_answers: bool,
}

/// A simulated Azure whose answers are drawn from a seed.
struct RandomAzure {
    azure: Simulated,
    setting: Setting,
    start: Instant,
    random: AtomicRefCell<(Rng, usize)>,
    log: AtomicRefCell<Vec<Exchange>>,
}

/// The possible answers, of which the last four can end a run. Some have a body that looks ready but must not count.
fn answers() -> Vec<(Sent, Value)> {
    let with = |mut reply: Value, key: &str, value: Value| {
        reply[key] = value;
        reply
    };
    let with_ready_body = |status: u16| with(hub("Provisioned"), "status", status.into());
    vec![
        (Sent::Ready, hub("Provisioned")),
        (Sent::Ready, hub("PROVISIONED")),
        (Sent::Pending, hub("Provisioning")),
        (Sent::Pending, hub("NotProvisioned")),
        (Sent::Pending, json!({"body": {}})),
        (Sent::Pending, with_ready_body(202)),
        (Sent::Pending, json!({"status": 204})),
        (Sent::Missing, error(404, "ResourceNotFound")),
        (Sent::Denied, error(404, "SubscriptionNotFound")),
        (Sent::Denied, error(401, "ExpiredAuthenticationToken")),
        (Sent::Denied, error(403, "AuthorizationFailed")),
        (Sent::Fault, error(408, "RequestTimeout")),
        (Sent::Fault, error(429, "TooManyRequests")),
        (Sent::Fault, error(429, "SubscriptionRequestsThrottled")),
        (Sent::Fault, with_ready_body(500)),
        (Sent::Fault, error(503, "ServiceUnavailable")),
        (Sent::Fault, json!({"body": r#"{"properties": {"routingState": "Provisioned""#})),
        (Sent::Fault, json!({"fault": "reset"})),
        (Sent::Fault, json!({"fault": "hang"})),
        (Sent::Failed, hub("Failed")),
        (Sent::PermanentError, error(400, "InvalidResourceType")),
        (Sent::PermanentError, error(401, "InvalidAuthenticationTokenTenant")),
        (Sent::PermanentError, with_ready_body(307)),
    ]
}

thread_local! {
    static ANSWERS: Vec<(Sent, Reply)> = answers().into_iter().map(|(sent, reply)| (sent, serde_json::from_value(reply).unwrap())).collect();
}

impl RandomAzure {
    fn now(&self) -> f64 {
        self.start.elapsed().as_secs_f64()
    }

    fn draw(&self) -> (Sent, Reply, f64, f64) {
        let (random, last) = &mut *self.random.borrow_mut();
        let latency = LONGEST_LATENCY * random.f64();
        ANSWERS.with(|answers| {
            if self.now() >= self.setting.healthy_at {
                *last = 0;
            } else if random.f64() >= self.setting.stickiness {
                *last = random.usize(..answers.len() - if self.setting.has_fatal_answers { 0 } else { 4 });
            }
            let (sent, reply) = answers[*last].clone();
            let asks_to_wait = matches!(reply.status, Some(202 | 429 | 503)) && random.bool();
            let wait = if asks_to_wait { f64::from(random.u8(1..40)) } else { 0.0 };
            (sent, if asks_to_wait { reply.header("Retry-After", &wait.to_string()) } else { reply }, latency, wait)
        })
    }
}

#[async_trait]
impl Transport for RandomAzure {
    async fn send(&self, request: http::Request) -> Result<Response, observation::Fault> {
        let (mut sent, drawn, latency, mut retry_after) = self.draw();
        let id = request.url.expose().path().to_owned();
        self.azure.0.borrow_mut().routes.insert(id.to_lowercase(), [drawn.clone()].into());
        let reply = self.azure.answer(&request);
        if reply.status != drawn.status {
            // The simulator found the token expired.
            (sent, retry_after) = (Sent::Denied, 0.0);
        }
        let pauses_all = String::from_utf8_lossy(&reply.body).contains("SubscriptionRequestsThrottled");
        let index = self.log.borrow().len();
        self.log.borrow_mut().push(Exchange { id, sent, asked: self.now(), answered: None, retry_after, pauses_all });
        let result = deliver(reply, Duration::from_secs_f64(latency)).await;
        self.log.borrow_mut()[index].answered = Some(self.now());
        result
    }
}

fn simulation(seed: u64) -> (RandomAzure, Value) {
    let mut random = Rng::with_seed(seed);
    let timeout = f64::from(random.u16(1..400));
    let setting = Setting {
        timeout,
        stable_for: if random.bool() { 0.0 } else { f64::from(random.u8(1..40)) },
        grace: f64::from(random.u16(5..200)),
        interval: random.bool().then(|| f64::from(random.u8(2..45))),
        iterations: (random.u8(..5) == 0).then(|| random.u32(1..12)),
        healthy_at: 1.4 * timeout * random.f64(),
        stickiness: [0.0, 0.6, 0.95][random.usize(..3)],
        has_fatal_answers: random.u8(..4) == 0,
    };
    let outage = [json!({"status": 500}), json!({"fault": "hang"})][random.usize(..2)].clone();
    let outage_from = setting.healthy_at * random.f64();
    let tokens = if random.u8(..3) == 0 {
        json!([until(outage_from, json!({})), until(setting.healthy_at, outage), {}])
    } else {
        json!([{}])
    };
    let azure = Simulated::new(json!({"tokenSeconds": random.u64(4..600), "routes": {"/token": tokens}}));
    let ids: Vec<String> = (0..random.u8(1..4)).map(|number| format!("{HUB}{number}")).collect();
    let spec = json!({
        "resourceId": ids, "timeout": timeout, "stableFor": setting.stable_for, "accessGrace": setting.grace,
        "interval": setting.interval, "maxIterations": setting.iterations, "requestTimeout": REQUEST_TIMEOUT,
        "keepGoing": random.bool(), "recheckAfter": "off",
    });
    let first = random.usize(2..8);
    (
        RandomAzure {
            azure,
            setting,
            start: Instant::now(),
            random: AtomicRefCell::new((random, first)),
            log: AtomicRefCell::default(),
        },
        spec,
    )
}

/// Returns for how long the latest answers were all of this kind, counted from the arrival of the first of them.
fn final_streak(own: &[&Exchange], kind: Sent, end: impl Fn(&Exchange) -> f64) -> Option<f64> {
    let streak: Vec<_> =
        own.iter().rev().take_while(|exchange| exchange.sent == kind && exchange.answered.is_some()).collect();
    Some((end(streak.first()?) - streak.last()?.answered?).max(0.0))
}

fn check_ending(check: &CheckOutcome, setting: &Setting, log: &[Exchange]) -> Result<(), &'static str> {
    const ROUNDING: f64 = 1e-6;
    let own: Vec<&Exchange> = log.iter().filter(|exchange| exchange.id == check.check.read.target()).collect();
    let lasted = |kind, limit: f64| {
        final_streak(&own, kind, |exchange| exchange.answered.unwrap_or_default())
            .is_some_and(|time| time + ROUNDING >= limit)
    };
    let is_stable = final_streak(&own, Sent::Ready, |exchange| exchange.asked)
        .is_some_and(|time| time + ROUNDING >= setting.stable_for);
    let is_cause_seen = match check.status {
        Status::Ready => {
            return if is_stable {
                Ok(())
            } else {
                Err("reported ready, though the answers were not ready for all of --stable-for")
            };
        }
        Status::Failed => lasted(Sent::Failed, 0.0) || lasted(Sent::Missing, 120.0),
        Status::Error => lasted(Sent::PermanentError, 0.0) || lasted(Sent::Denied, setting.grace),
        _ => false,
    };
    if is_cause_seen || check.status == Status::Pending {
        return Ok(());
    }
    if check.status == Status::Failed || (check.status == Status::Error) != (check.polls == 0) {
        return Err("no response accounts for the check's final status");
    }
    // Without `--stable-for`, the last poll alone must notice that the resource is ready. With that option, allow for a
    // hung request and the pauses too.
    let needed = if setting.stable_for == 0.0 {
        0.0
    } else {
        REQUEST_TIMEOUT + 40.0 + 45.0 + setting.stable_for + 3.0 * LONGEST_LATENCY
    };
    let pauses_past_deadline = |exchange: &Exchange| {
        exchange.answered.is_some_and(|at| {
            at + exchange.retry_after.max(2.0 * f64::from(u8::from(exchange.pauses_all))) > setting.timeout
        })
    };
    let may_time_out = setting.healthy_at + needed + 2.0 > setting.timeout
        || setting.iterations.is_some_and(|most| check.polls == most)
        || log
            .iter()
            .any(|exchange| (exchange.retry_after > 0.0 || exchange.pauses_all) && pauses_past_deadline(exchange));
    if may_time_out {
        Ok(())
    } else {
        Err("the resource became ready in time and could be read, but was not reported ready")
    }
}

fn check_run(outcome: &Outcome, setting: &Setting, log: &[Exchange]) -> Result<(), &'static str> {
    if outcome.elapsed.as_secs_f64() > setting.timeout + 5.0 {
        return Err("the run did not end within 5 s of the deadline");
    }
    for (pause, at) in
        log.iter().filter(|pause| pause.retry_after > 0.0).filter_map(|pause| Some((pause, pause.answered?)))
    {
        let is_early = |next: &Exchange| {
            (pause.pauses_all || next.id == pause.id) && next.asked > at && next.asked + 1e-6 < at + pause.retry_after
        };
        if log.iter().any(is_early) {
            return Err("a request was sent before Retry-After had passed");
        }
    }
    let document: Value = serde_json::from_str(&rendered(outcome)).map_err(|_| "the result is not JSON")?;
    let has = |status: &str| {
        document["checks"].as_array().is_some_and(|checks| checks.iter().any(|check| check["status"] == status))
    };
    let endings = [("failed", 1), ("error", 3), ("timedOut", 124), ("pending", 255), ("ready", 0)];
    if endings.into_iter().find(|(status, _)| has(status))
        != document["status"].as_str().map(|status| (status, outcome.exit_code()))
    {
        return Err("the result and the exit code disagree");
    }
    outcome.checks.iter().try_for_each(|check| check_ending(check, setting, log))
}

#[tokio::test(start_paused = true)]
async fn ten_thousand_random_runs_satisfy_every_invariant() {
    let mut endings = std::collections::BTreeMap::new();
    for seed in 0..RUNS {
        let (simulation, spec) = simulation(seed);
        let simulation = Arc::new(simulation);
        let outcome = run(&spec, simulation.clone(), simulation.azure.clone(), seed).await;
        let log = simulation.log.borrow();
        if let Err(violation) = check_run(&outcome, &simulation.setting, &log) {
            panic!(
                "seed {seed}: {violation}\n{spec}, healthy from {}\n{}\n{log:#?}",
                simulation.setting.healthy_at,
                rendered(&outcome)
            );
        }
        *endings.entry(outcome.status()).or_insert(0) += 1;
    }
    println!("{endings:?}");
    assert!(
        endings.len() == 4 && endings.values().all(|count| *count > RUNS / 100),
        "the runs are too alike: {endings:?}"
    );
}
