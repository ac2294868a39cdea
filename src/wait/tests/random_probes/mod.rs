//! Runs random checks on probed resources and Entra objects of every age, and checks each result against the responses
//! that the simulator really sent.
//!
//! `scenario` draws a run, `azure` answers its requests and logs them, `table` computes which results those answers
//! allow, and `oracle` checks the actual result against that. These modules know only the spec, the log and the
//! result's JSON.

mod azure;
mod oracle;
mod replies;
mod scenario;
mod table;

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use serde_json::{Value, json};
use tempfile::TempDir;

use super::{Simulated, rendered, run, seeds};
use azure::{Azure, Exchange};
use scenario::{CALLER, Kind, Scenario};

/// One seed in this many has a rule with `faults` and `usually`.
const SEEDS_PER_TIMED_RULE: u64 = 5;

fn describe(seed: u64, scenario: &Scenario, spec: &Value, result: &Value, log: &[Exchange]) -> String {
    let log: Vec<String> = log.iter().map(Exchange::to_string).collect();
    format!("seed {seed}\n{spec}\n{scenario:?}\n{result:#}\n{}", log.join("\n"))
}

/// Runs every seed, so that a failure shows how common each violation is. Returns the ways in which resources ended.
async fn simulate(seeds: impl Iterator<Item = u64>, first_kind: Option<Kind>) -> BTreeSet<String> {
    let folder = TempDir::new().unwrap();
    let mut endings = BTreeSet::new();
    let mut seeds_by_violation: BTreeMap<String, Vec<u64>> = BTreeMap::new();
    let mut first_failure = None;
    for seed in seeds {
        let scenario = Scenario::draw(seed, first_kind);
        let spec = scenario.spec(&folder);
        let azure = Arc::new(Azure::new(scenario, seed));
        let tokens = Simulated::new(json!({"claims": {"oid": CALLER}}));
        let outcome = run(&spec, azure.clone(), tokens, seed).await;
        let result: Value = serde_json::from_str(&rendered(&outcome)).unwrap();
        let log = azure.log.borrow();
        match oracle::check_run(&azure.scenario, &log, &result) {
            Ok(seen) => endings.extend(seen),
            Err(violation) => {
                seeds_by_violation.entry(violation.what.clone()).or_default().push(seed);
                first_failure.get_or_insert_with(|| {
                    format!("{}\n{violation:?}", describe(seed, &azure.scenario, &spec, &result, &log))
                });
            }
        }
    }
    if let Some(first_failure) = first_failure {
        let line = |(what, seeds): (&String, &Vec<u64>)| {
            format!("{} seeds, such as {:?}: {what}\n", seeds.len(), &seeds[..seeds.len().min(5)])
        };
        panic!("{first_failure}\n\n{}", seeds_by_violation.iter().map(line).collect::<String>());
    }
    endings
}

fn assert_all_occur(wanted: &[&str], endings: &BTreeSet<String>) {
    assert!(wanted.iter().all(|ending| endings.contains(*ending)), "the runs are too alike: {endings:?}");
}

#[tokio::test(start_paused = true)]
async fn random_probes_and_entra_objects_pass_neither_early_nor_late() {
    let endings = simulate(seeds().filter(|seed| seed % SEEDS_PER_TIMED_RULE != 0), None).await;
    assert_all_occur(&["serving", "aged", "unchecked", "exists", "skipped", "failed", "error", "timedOut"], &endings);
}

#[tokio::test(start_paused = true)]
async fn random_probes_respect_the_faults_and_the_usual_time_of_a_users_rule() {
    let endings = simulate(seeds().filter(|seed| seed % SEEDS_PER_TIMED_RULE == 0), Some(Kind::TimedUserRule)).await;
    assert_all_occur(&["serving", "unchecked", "timedOut"], &endings);
}
