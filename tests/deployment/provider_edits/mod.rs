//! Seeded random edits of a configuration with a wait, each applied by OpenTofu against the simulator.

mod apply;
mod configuration;
mod oracle;
mod steps;

use crate::tofu::with_the_provider;
use oracle::Oracle;

/// Together, these seeds cover every kind of edit and failure. With seed 76, an apply dies between creating a new
/// target and starting its wait.
const USUAL_SEEDS: [u64; 7] = [14, 19, 49, 56, 67, 76, 158];

/// Set `SEEDS=FIRST..END` to run other seeds.
fn seeds() -> Vec<u64> {
    let Ok(range) = std::env::var("SEEDS") else { return USUAL_SEEDS.to_vec() };
    let (first, end) = range.split_once("..").expect("SEEDS must be FIRST..END");
    (first.parse().unwrap()..end.parse().unwrap()).collect()
}

/// Prints each step as it goes, so that a panic shows the steps so far too.
fn keeps_every_promise(seed: u64) -> bool {
    let steps = steps::sequence(seed);
    println!("\nseed {seed}: {}", steps[0].configuration);
    let world = with_the_provider();
    let mut oracle = Oracle::default();
    let mut is_kept = true;
    for (number, step) in (1..).zip(&steps) {
        println!("seed {seed}, step {number}: {step}");
        let applied = apply::run(&world, step);
        println!("  {}: {}", if applied.succeeded { "succeeded" } else { "failed" }, applied.summary());
        for problem in oracle.judge(step, &applied) {
            println!("  PROBLEM: {problem}");
            is_kept = false;
        }
    }
    is_kept
}

#[test]
fn random_edits_keep_the_providers_promises() {
    let failed: Vec<u64> = seeds().into_iter().filter(|seed| !keeps_every_promise(*seed)).collect();
    assert!(failed.is_empty(), "the seeds {failed:?} failed; search the output for PROBLEM");
}

/// Changing how steps are generated changes what each seed covers, so the coverage is checked here.
#[test]
fn the_usual_seeds_have_every_kind_of_step() {
    let mut descriptions = String::new();
    for steps in USUAL_SEEDS.map(steps::sequence) {
        descriptions += &steps[0].configuration.to_string();
        descriptions.extend(steps.iter().map(ToString::to_string));
    }
    let mut kinds = vec![
        "no wait yet",
        "through ResourceId",
        "through Checks",
        "through Triggers",
        "create_before_destroy on Wait",
        "UpdateTarget",
        "ChangeTargetId",
        "NameTargetThrough",
        "Change(Also)",
        "Change(Triggers)",
        "Change(Timeout)",
        "Change(DestroyChecks)",
        "OtherType",
        "Sensitive",
        "Computed",
        "DestroyAll",
        "WaitFails",
        "BetweenFails",
        "SignalDuringWait(Interrupt)",
        "SignalDuringWait(Terminate)",
        "SignalDuringBetween",
        "-refresh=false",
        "saved plan",
    ]
    .into_iter()
    .map(String::from)
    .collect::<Vec<_>>();
    for edit in ["Add", "Remove", "Rename", "RenameWithMoved", "Taint", "Replace"] {
        kinds.extend([format!("{edit}(Target)"), format!("{edit}(Wait)")]);
    }
    kinds.retain(|kind| !descriptions.contains(kind));
    assert!(kinds.is_empty(), "no usual seed has {kinds:?}");
}
