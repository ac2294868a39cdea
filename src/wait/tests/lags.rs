//! Compares a wait with a fixed sleep, for resources that become usable at a random time. `scripts/bench.sh` prints the
//! table.
//!
//! Each resource is served by three replicas, and each request goes to a random one. The first replica learns of the
//! resource at a random time within 9 minutes, and the others within a minute of that. The resource is usable when all
//! three know of it.

use super::probes::{POLICY, not_honoured, registry, vault_role, written};
use super::roles::{GET_A_SECRET, Role};
use super::*;

const RUNS: u64 = 200;

/// Answers from `early` if the replica that gets the request does not know of the resource yet, and otherwise from
/// `late`.
struct Replicas {
    early: Simulated,
    late: Simulated,
    learn_at: [f64; 3],
    start: tokio::time::Instant,
    random: AtomicRefCell<fastrand::Rng>,
}

#[async_trait]
impl Transport for Replicas {
    async fn send(&self, request: http::Request) -> Result<Response, observation::Fault> {
        let replica = self.random.borrow_mut().usize(..self.learn_at.len());
        let knows = self.start.elapsed().as_secs_f64() >= self.learn_at[replica];
        // Both simulators get the request, so that their clocks agree.
        let (early, late) = (self.early.answer(&request), self.late.answer(&request));
        deliver(if knows { late } else { early }, Duration::ZERO).await
    }
}

/// Returns the id to wait for, and simulators of Azure before and after the resource is usable.
fn lagging_resource(name: &str) -> (String, Simulated, Simulated) {
    let (probed, early) = match name {
        "Your own role" => (vault_role(0), not_honoured()),
        "A registry" => (registry(0), json!({"fault": "reset"})),
        _ => {
            let serving = |reply| routes(json!({POLICY: [reply]}));
            return (
                POLICY.to_owned(),
                serving(error(404, "PolicyDefinitionNotFound")),
                serving(written(0, json!({}))),
            );
        }
    };
    (probed.id.clone(), probed.answering(&[early]), probed.answering(std::slice::from_ref(&probed.good)))
}

/// Scores runs, each given as the time when its wait ended and the time when the resource became usable. Returns the
/// percentage of waits that ended too early, and the mean time that the others lost.
fn score(runs: impl Iterator<Item = (f64, f64)>) -> (f64, f64) {
    let losses: Vec<f64> = runs.map(|(ended, usable)| ended - usable).filter(|loss| *loss >= 0.0).collect();
    let in_time = losses.len() as f64;
    (100.0 - 100.0 * in_time / RUNS as f64, losses.iter().sum::<f64>() / in_time)
}

#[tokio::test(start_paused = true)]
async fn a_wait_goes_on_too_early_less_often_than_a_short_sleep_and_loses_less_than_a_long_one() {
    for name in ["Your own role", "A policy definition", "A registry"] {
        let mut runs = Vec::new();
        for seed in 0..RUNS {
            let mut random = fastrand::Rng::with_seed(seed);
            let first = 540.0 * random.f64();
            let learn_at = [first, first + 60.0 * random.f64(), first + 60.0 * random.f64()];
            let (id, early, late) = lagging_resource(name);
            let (tokens, start) = (late.clone(), tokio::time::Instant::now());
            let replicas = Replicas { early, late, learn_at, start, random: AtomicRefCell::new(random) };
            let outcome = run(&json!({"resourceId": id}), Arc::new(replicas), tokens, seed).await;
            assert_eq!(outcome.status(), Status::Ready);
            runs.push((outcome.elapsed.as_secs_f64(), learn_at.into_iter().fold(0.0, f64::max)));
        }
        let sleeping = |seconds| score(runs.iter().map(|(_, usable)| (seconds, *usable)));
        let (waiting, short, long) = (score(runs.iter().copied()), sleeping(60.0), sleeping(600.0));
        let cells = [waiting, short, long].map(|(early, lost)| format!("{early:.0}% too early, {lost:.0} s lost"));
        println!("| {name} | {} |", cells.join(" | "));
        assert!(waiting.0 < short.0 / 10.0 && waiting.1 < long.1 / 5.0, "{name}: {cells:?}");
    }
}

/// Draws a role's action, and the time at which its service honours the role. The ranges are the published measurements
/// in `role_facts.json`. How often a vault or a storage account is slower than measured is a guess, based on reports of
/// such delays.
fn role_with_its_lag(random: &mut fastrand::Rng) -> (&'static str, f64) {
    const READ_A_BLOB: &str = "Microsoft.Storage/storageAccounts/blobServices/containers/blobs/read";
    let (action, least, most) = match (random.usize(..4), random.f64()) {
        (0, ..0.2) => (GET_A_SECRET, 60.0, 150.0),
        (0, _) => (GET_A_SECRET, 10.0, 13.0),
        (1, ..0.05) => (READ_A_BLOB, 105.0, 480.0),
        (1, _) => (READ_A_BLOB, 32.0, 105.0),
        (2, _) => ("Microsoft.ContainerRegistry/registries/repositories/content/read", 60.0, 120.0),
        _ => ("Microsoft.ServiceBus/namespaces/messages/send/action", 273.0, 302.0),
    };
    (action, least + (most - least) * random.f64())
}

#[tokio::test(start_paused = true)]
async fn another_identitys_role_goes_on_too_early_less_often_than_two_minutes_and_loses_less_than_ten() {
    let mut runs = Vec::new();
    for mut random in (0..RUNS).map(fastrand::Rng::with_seed) {
        let (action, usable) = role_with_its_lag(&mut random);
        let role = Role::giving(action);
        // No measurement compares the access check with a service, so here the access check starts to allow the action
        // at a random time before the service does.
        let checks = [until(usable * random.f64(), role.decision("NotAllowed")), role.decision("Allowed")];
        let outcome = role.azure(&checks).run(json!({"resourceId": role.path()})).await;
        assert_eq!(outcome.status(), Status::Ready);
        runs.push((outcome.elapsed.as_secs_f64(), usable));
    }
    let waiting = score(runs.iter().copied());
    let sleeps = [30.0, 120.0, 600.0].map(|seconds| score(runs.iter().map(|(_, usable)| (seconds, *usable))));
    let cells =
        [waiting].into_iter().chain(sleeps).map(|(early, lost)| format!("{early:.0}% too early, {lost:.0} s lost"));
    println!("| Another identity's role | {} |", cells.collect::<Vec<_>>().join(" | "));
    assert!(waiting.0 < sleeps[1].0 / 3.0 && waiting.1 < sleeps[2].1 / 5.0, "{waiting:?}, {sleeps:?}");
}
