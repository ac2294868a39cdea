//! Snapshots of the complete output of commands. `INSTA_UPDATE=always cargo test` rewrites them.

use serde_json::json;

use crate::support::*;

#[test]
fn each_outcome_says_what_was_watched_what_was_seen_and_what_to_do() {
    let failed = properties(
        json!({"provisioningState": "Failed", "error": {"code": "Conflict", "message": "Busy.", "details": [{"code": "InUse"}]}}),
    );
    for (name, replies, flags) in [
        (
            "ready",
            vec![
                Reply::error(404, "ResourceNotFound"),
                hub("Provisioning"),
                Reply::error(503, "Busy"),
                hub("Provisioned"),
            ],
            &["--output", "json"][..],
        ),
        ("timed_out", vec![hub("Provisioning")], &["--max-iterations", "2"]),
        ("mistyped", vec![hub("Provisioning")], &["--until", "routingStatus == Provisioned", "--max-iterations", "2"]),
        ("not_held", vec![hub("Provisioned")], &["--stable-for", "30s", "--max-iterations", "2"]),
        ("failed", vec![failed], &[]),
        ("denied", vec![Reply::error(403, "AuthorizationFailed")], &["--access-grace", "1s"]),
        ("missing", vec![Reply::error(404, "ResourceGroupNotFound")], &["--on-missing", "fail"]),
        ("bad_input", vec![], &["--until", "state = Running", "--stable-for", "soon", "--resource-id", "hub"]),
    ] {
        insta::assert_snapshot!(
            name,
            transcript(&World::new().serve(HUB, replies).wait(&[&["--resource-id", HUB], flags].concat()))
        );
    }
}

#[test]
fn many_checks_end_with_a_table_that_has_the_failures_first() {
    let (mut world, site) = (World::new(), id("Microsoft.Web/sites/site"));
    let spec = json!({"skipped": [id("A.B/c/other")], "resourceId": [HUB, site, format!("{HUB}-west")], "keepGoing": true, "once": true});
    world
        .set("STATECHECK_SPEC", &spec.to_string())
        .serve(HUB, [hub("Provisioned")])
        .serve(&format!("{HUB}-west"), [hub("Failed")]);
    let text = transcript(&world.serve(&site, [properties(json!({"state": "Stopped"}))]).run(&[]));
    // The progress lines come in the order of the answers.
    insta::assert_snapshot!(text.lines().filter(|line| !line.starts_with("[T]")).collect::<Vec<_>>().join("\n"));
}

#[test]
fn the_demos_ignore_the_users_own_sign_in() {
    let mut world = World::new();
    world.set("STATECHECK_ACCESS_TOKEN", "wrong").set("MSI_ENDPOINT", "http://127.0.0.1:9");
    insta::assert_snapshot!(transcript(&world.run(&["demo"])));
    world.run(&["demo", "role"]).exits(0).says("does not honour the role yet").says("(10 consecutive polls)");
    world
        .run(&["demo", "deployment"])
        .exits(0)
        .says("simulated")
        .says("└ revision api--2")
        .says("12 checked (12 ready), 0 skipped");
    assert_eq!(world.request_count(), 0);
}

#[test]
fn completions_know_the_flags() {
    for shell in ["bash", "zsh", "fish", "PowerShell"] {
        World::new().run(&["completions", shell]).exits(0).says("stable-for").says("changes");
    }
}
