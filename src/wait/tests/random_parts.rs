//! Runs random graphs of checks whose parts appear, disappear, change state and are refused, and checks each result
//! against the responses that the simulator really sent.

use fastrand::Rng;
use tokio::time::Instant;

use super::*;
use crate::model::not_seen::WhyNotSeen;
use crate::model::outcome::{CheckOutcome, Status};

const ROUNDING: f64 = 1e-6;

#[derive(Clone, Debug, PartialEq)]
enum Sent {
    /// Holds the paths that the answer leads to.
    Ready(Vec<String>),
    Pending,
    Failed,
    Missing,
    Refused,
    NotOffered,
    Fault,
}

#[derive(Debug)]
struct Exchange {
    path: String,
    sent: Sent,
    asked: f64,
    /// None if the caller did not wait for the answer.
    answered: Option<f64>,
}

/// A simulated Azure whose answers are drawn from a seed.
struct RandomAzure {
    /// Each deployment's id, and the ids that it lists.
    deployments: Vec<(String, Vec<String>)>,
    timeout: f64,
    stable_for: f64,
    is_strict: bool,
    /// From this time on, every answer is ready and no part changes.
    healthy_at: f64,
    /// The share of answers that are ready before `healthy_at`.
    ready_rate: f64,
    refuses_parts: bool,
    has_failures: bool,
    start: Instant,
    random: AtomicRefCell<Rng>,
    log: AtomicRefCell<Vec<Exchange>>,
}

fn is_part(path: &str) -> bool {
    path.contains("/revisions/") || path.ends_with("/privateDnsZoneGroups") || path.contains("/virtualHubs/")
}

impl RandomAzure {
    fn now(&self) -> f64 {
        self.start.elapsed().as_secs_f64()
    }

    fn answer(&self, path: &str, state: &str, variety: u8) -> (Value, Vec<String>) {
        let mut parts = Vec::new();
        let mut reply = if let Some((_, listed)) = self.deployments.iter().find(|(id, _)| id == path) {
            parts.clone_from(listed);
            deployed(&listed.iter().map(String::as_str).collect::<Vec<_>>())
        } else if path.contains("/revisions/") {
            return (revision(if state == "Succeeded" { "Running" } else { state }), parts);
        } else if path.contains("/containerApps/") {
            parts.push(format!("{path}/revisions/r{variety}"));
            app(&format!("r{variety}"))
        } else if path.ends_with("/privateDnsZoneGroups") {
            return (json!({"body": {"value": [{"properties": {"provisioningState": state}}]}}), parts);
        } else if path.contains("/privateEndpoints/") {
            parts.push(format!("{path}/privateDnsZoneGroups"));
            let connection = json!({"properties": {"privateLinkServiceConnectionState": {"status": "Approved"}}});
            properties(json!({"privateLinkServiceConnections": [connection]}))
        } else if path == HUBS {
            parts.extend((0..=variety).map(|number| format!("{HUB}{number}")));
            let element = |id| json!({"id": id, "properties": {"provisioningState": state}});
            return (json!({"body": {"value": parts.iter().map(element).collect::<Vec<_>>()}}), parts);
        } else {
            hub("Provisioned")
        };
        reply["body"]["properties"]["provisioningState"] = state.into();
        (reply, parts)
    }

    fn draw(&self, path: &str) -> (Sent, Value) {
        let random = &mut *self.random.borrow_mut();
        let is_healthy = self.now() >= self.healthy_at;
        let variety = if is_healthy || random.bool() { 0 } else { random.u8(..3) };
        if path.ends_with("/replicas") || path.ends_with("/operations") {
            let replies = [json!({"fault": "hang"}), error(500, "Down"), json!({"body": {"value": []}})];
            return (Sent::Fault, replies[random.usize(..3)].clone());
        }
        if self.refuses_parts && is_part(path) && !is_healthy && random.u8(..8) > 0 {
            return (Sent::NotOffered, error(405, "MethodNotAllowed"));
        }
        if is_healthy || random.f64() < self.ready_rate {
            let (reply, parts) = self.answer(path, "Succeeded", variety);
            return (Sent::Ready(parts), reply);
        }
        match random.u8(..8) {
            0 if self.has_failures => (Sent::Failed, self.answer(path, "Failed", variety).0),
            1 if path.ends_with("Groups") => (Sent::NotOffered, error(404, "ResourceNotFound")),
            1 if is_part(path) => (Sent::Missing, error(404, "ResourceNotFound")),
            2 => (Sent::Refused, error(403, "AuthorizationFailed")),
            3 => (Sent::Fault, error(503, "Busy")),
            4 => (Sent::Fault, json!({"fault": if random.bool() { "hang" } else { "reset" }})),
            _ => (Sent::Pending, self.answer(path, "Updating", variety).0),
        }
    }
}

#[async_trait]
impl Transport for RandomAzure {
    async fn send(&self, request: http::Request) -> Result<Response, observation::Fault> {
        let path = request.url.expose().path().to_owned();
        let (sent, reply) = self.draw(&path);
        let latency = Duration::from_secs_f64(0.4 * self.random.borrow_mut().f64());
        let index = self.log.borrow().len();
        self.log.borrow_mut().push(Exchange { path, sent, asked: self.now(), answered: None });
        let result = deliver(serde_json::from_value(reply).unwrap(), latency).await;
        self.log.borrow_mut()[index].answered = Some(self.now());
        result
    }
}

fn simulation(seed: u64) -> (RandomAzure, Value) {
    let mut random = Rng::with_seed(seed);
    let [first, second, nested] =
        ["first", "second", "nested"].map(|name| id(&format!("Resources/deployments/{name}")));
    let resources = [id("App/containerApps/api"), id("App/containerApps/web"), id("Network/privateEndpoints/data")];
    let mut some = |more: &[&String]| -> Vec<String> {
        resources.iter().chain(more.iter().copied()).filter(|_| random.bool()).cloned().collect()
    };
    let deployments =
        vec![(first.clone(), some(&[&nested])), (second.clone(), some(&[&nested])), (nested.clone(), some(&[&first]))];
    let timeout = f64::from(random.u16(1..400));
    let (stable_for, is_strict) = (if random.bool() { 0.0 } else { f64::from(random.u8(1..30)) }, random.u8(..6) == 0);
    let spec = json!({
        "deployment": [first, second], "resourceId": random.bool().then_some([HUBS]), "timeout": timeout,
        "stableFor": stable_for, "strict": is_strict, "recheckAfter": random.u8(..60), "requestTimeout": 10,
        "interval": random.bool().then(|| random.u8(2..20)), "keepGoing": random.bool(),
    });
    let simulation = RandomAzure {
        deployments,
        timeout,
        stable_for,
        is_strict,
        healthy_at: 1.4 * timeout * random.f64(),
        ready_rate: [0.3, 0.6, 0.9][random.usize(..3)],
        refuses_parts: random.u8(..4) == 0,
        has_failures: random.u8(..4) == 0,
        start: Instant::now(),
        random: AtomicRefCell::new(random),
        log: AtomicRefCell::default(),
    };
    (simulation, spec)
}

/// One poll of a check, as the log shows it.
struct Poll<'a> {
    own: &'a Exchange,
    /// Whether every read was ready or validly skipped. None if a read got no usable response.
    is_ready: Option<bool>,
    answered: f64,
}

fn polls<'a>(check: &CheckOutcome, simulation: &RandomAzure, log: &'a [Exchange]) -> Vec<Poll<'a>> {
    let target = check.check.read.target();
    let starts: Vec<usize> = (0..log.len()).filter(|index| log[*index].path == target).collect();
    let poll = |(nth, &start): (usize, &usize)| {
        let (own, end) = (&log[start], starts.get(nth + 1).copied().unwrap_or(log.len()));
        let mut reads = vec![Some(own)];
        if let (Sent::Ready(parts), false) = (&own.sent, check.check.is_gate()) {
            // Without `--stable-for`, a list's ready element is remembered from an earlier poll.
            let since = if target == HUBS && simulation.stable_for == 0.0 { 0 } else { start };
            reads.extend(parts.iter().map(|part| log[since..end].iter().rfind(|exchange| exchange.path == *part)));
        }
        let is_ready = |read: &Option<&Exchange>| {
            let read = read.filter(|read| read.answered.is_some())?;
            match read.sent {
                Sent::Ready(_) => Some(true),
                Sent::NotOffered if was_seen(read, log) => Some(false),
                Sent::NotOffered => (may_be_skipped(read, log) && !simulation.is_strict).then_some(true),
                Sent::Pending | Sent::Failed | Sent::Missing => Some(false),
                Sent::Refused | Sent::Fault => None,
            }
        };
        let each: Vec<Option<bool>> = reads.iter().map(is_ready).collect();
        let is_ready = if each.contains(&Some(false)) { Some(false) } else { each.into_iter().min().flatten() };
        Poll { own, is_ready, answered: reads.iter().flatten().filter_map(|read| read.answered).fold(0.0, f64::max) }
    };
    starts.iter().enumerate().map(poll).collect()
}

/// Returns the exchanges for the same path, up to and including `read`, whose answers the run waited for.
fn exchanges_up_to<'a>(read: &'a Exchange, log: &'a [Exchange]) -> impl DoubleEndedIterator<Item = &'a Exchange> {
    log.iter().filter(|each| each.path == read.path && each.asked <= read.asked && each.answered.is_some())
}

fn was_seen(read: &Exchange, log: &[Exchange]) -> bool {
    exchanges_up_to(read, log).any(|each| matches!(each.sent, Sent::Ready(_) | Sent::Pending | Sent::Failed))
}

/// Whether a part that was never seen has now been "not offered" three consecutive times.
fn may_be_skipped(read: &Exchange, log: &[Exchange]) -> bool {
    !was_seen(read, log)
        && exchanges_up_to(read, log).rev().take_while(|each| each.sent == Sent::NotOffered).count() >= 3
}

fn check_ready(
    check: &CheckOutcome,
    is_run_ready: bool,
    simulation: &RandomAzure,
    log: &[Exchange],
) -> Result<(), &'static str> {
    let polls = polls(check, simulation, log);
    let last =
        polls.iter().rfind(|poll| poll.is_ready == Some(true)).ok_or("reported ready, though no poll was ready")?;
    if is_run_ready && polls.iter().any(|poll| poll.is_ready == Some(false) && poll.own.asked > last.own.asked) {
        return Err("reported ready, though a later poll was not ready");
    }
    let stable_for = if check.check.is_gate() { 0.0 } else { simulation.stable_for };
    let is_stable = |streak: &[Poll<'_>]| {
        let first_answered = streak.iter().map(|poll| poll.answered).fold(f64::MAX, f64::min);
        let has_lasted =
            |poll: &Poll<'_>| stable_for == 0.0 || poll.own.asked - first_answered + ROUNDING >= stable_for;
        streak[0].is_ready == Some(true) && streak.iter().any(has_lasted)
    };
    let parts = |poll: &Poll<'_>| if let Sent::Ready(parts) = &poll.own.sent { parts.clone() } else { Vec::new() };
    let continues_streak = |one: &Poll<'_>, next: &Poll<'_>| {
        one.is_ready == next.is_ready && parts(next).iter().all(|part| parts(one).contains(part))
    };
    if !polls.chunk_by(continues_streak).any(is_stable) {
        return Err("reported ready, though the same parts were not ready for all of --stable-for");
    }
    for unchecked in check.seen.unchecked.iter().filter(|each| !matches!(each.why, WhyNotSeen::NotRechecked(_))) {
        if !log.iter().any(|read| read.path == unchecked.what.target && may_be_skipped(read, log)) {
            return Err("a part is reported as unchecked, though Azure offers its read");
        }
    }
    Ok(())
}

/// Checks that every resource that the user's deployments list has a check, which was read after they succeeded.
fn check_members(outcome: &Outcome, simulation: &RandomAzure, log: &[Exchange]) -> Result<(), &'static str> {
    for (parent, listed) in &simulation.deployments[..2] {
        let succeeded = log.iter().find(|exchange| exchange.path == *parent && matches!(exchange.sent, Sent::Ready(_)));
        let succeeded_at = succeeded.and_then(|exchange| exchange.answered).ok_or("a deployment was never seen")?;
        for member in listed {
            let check = outcome.checks.iter().find(|check| check.check.read.target() == *member);
            let polls = polls(check.ok_or("a listed resource has no check")?, simulation, log);
            if !polls.iter().any(|poll| poll.is_ready == Some(true) && poll.own.asked + ROUNDING >= succeeded_at) {
                return Err("a resource was judged before the last deployment that lists it");
            }
        }
    }
    Ok(())
}

fn check_run(outcome: &Outcome, simulation: &RandomAzure, log: &[Exchange]) -> Result<(), &'static str> {
    let status = outcome.status();
    if outcome.elapsed.as_secs_f64() > simulation.timeout + 5.0 {
        return Err("the run did not end within 5 s of the deadline");
    }
    if status == Status::Failed && !log.iter().any(|exchange| exchange.sent == Sent::Failed) {
        return Err("the run failed, though no failure was sent");
    }
    // Allow for three levels of deployments, each with a hang and a pause, and then for `--stable-for`.
    let had_time = simulation.healthy_at + 100.0 + 2.0 * simulation.stable_for < simulation.timeout;
    if had_time
        && !simulation.has_failures
        && !simulation.refuses_parts
        && !simulation.is_strict
        && status != Status::Ready
    {
        return Err("every resource became ready in time, but the run did not pass");
    }
    if status == Status::Ready {
        check_members(outcome, simulation, log)?;
    }
    outcome
        .with_status(Status::Ready)
        .try_for_each(|check| check_ready(check, status == Status::Ready, simulation, log))
}

#[tokio::test(start_paused = true)]
async fn random_graphs_satisfy_every_invariant() {
    let (mut endings, mut unchecked) = (std::collections::BTreeSet::new(), 0);
    for seed in seeds() {
        let (simulation, spec) = simulation(seed);
        let simulation = Arc::new(simulation);
        let outcome = run(&spec, simulation.clone(), Simulated::new(json!({})), seed).await;
        let log = simulation.log.borrow();
        if let Err(violation) = check_run(&outcome, &simulation, &log) {
            let log: Vec<String> = log.iter().map(|exchange| format!("{exchange:?}")).collect();
            panic!("seed {seed}: {violation}\n{spec}\n{}\n{}", rendered(&outcome), log.join("\n"));
        }
        endings.insert(outcome.status());
        unchecked += outcome.checks.iter().filter(|check| !check.seen.unchecked.is_empty()).count();
    }
    assert!(endings.len() == 4 && unchecked > 0, "the runs are too alike: {endings:?}");
}
