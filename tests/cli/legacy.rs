//! The PowerShell script's parameters and results.

use serde_json::json;

use crate::support::*;

const NAMED: [&str; 8] =
    ["-azResourceResourceId", HUB, "-azResourcePropertyToCheck", "routingState", "-w", "0", "-maxIterations", "2"];

#[test]
fn the_last_pause_is_followed_by_a_poll() {
    let mut world = World::new();
    world.in_a_deployment_script().serve(
        HUB,
        [Reply::error(403, "AuthorizationFailed"), hub("Failed"), Reply::error(404, "NotFound"), hub("provisioned")],
    );
    world.run(&NAMED).exits(0);
    assert_eq!(
        (&world.outputs()["azResourcePropertyState"], &world.requests(HUB)[0].query["api-version"]),
        (&json!("Provisioned"), &"2022-05-01".to_owned())
    );
}

#[test]
fn every_failure_exits_one() {
    let mut world = World::new();
    world.in_a_deployment_script().run(&NAMED).exits(1);
    assert_eq!((&world.outputs()["azResourcePropertyState"], world.requests(HUB).len()), (&json!("Not Found"), 1));
    for reply in [
        hub("Provisioning"),
        Reply::error(400, "Bad"),
        properties(json!({"routingState": true})),
        properties(json!({"routingState": []})),
    ] {
        world.serve(HUB, [reply]).run(&[&["legacy"], &NAMED[..]].concat()).exits(1).fails_in_one_line("hub");
    }
    world.run(&["legacy"]).exits(1).fails_in_one_line("-azResourceResourceId");
    world.run(&["legacy", "--help"]).exits(0).says("-maxIterations");
}
