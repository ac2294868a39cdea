//! `statecheck show`.

use serde_json::json;

use crate::support::*;

#[test]
fn it_gives_the_verdict_the_states_and_the_other_paths_without_their_values() {
    let world = World::new();
    let answer = json!({
        "provisioningState": "Succeeded",
        "routingState": "Provisioning",
        "sharedKey": "correct-horse",
        "lastStatus": "Server=db;Password=correct-horse",
        "virtualRouterIps": ["10.0.0.4"],
    });
    world.serve(HUB, [properties(answer)]);
    insta::assert_snapshot!(transcript(&world.run(&["show", HUB]).hides("correct-horse")));
    let shown = world.run(&["show", HUB, "-o", "json"]).exits(0).hides("correct-horse").json();
    assert_eq!((&shown["verdict"], &shown["states"]["routingState"]), (&json!("pending"), &json!(["Provisioning"])));
    assert_eq!(world.requests(HUB).len(), 2);
}

#[test]
fn show_exits_0_for_a_failed_resource_and_3_for_an_unreadable_one() {
    let world = World::new();
    world.serve(HUB, [hub("Failed")]).run(&["show", HUB]).exits(0).says("is failed");
    for status in [403, 404, 500] {
        world.serve(HUB, [Reply::error(status, "No")]).run(&["show", HUB]).exits(3).says("could not be read");
    }
}

#[test]
fn show_reads_the_related_resources_and_agrees_with_a_single_poll() {
    let (world, app) = (World::new(), id("Microsoft.App/containerApps/api"));
    let answer = json!({
        "provisioningState": "Succeeded",
        "runningStatus": "Running",
        "latestRevisionName": "r",
        "latestReadyRevisionName": "r",
    });
    world.serve(&app, [properties(answer)]);
    let revision = |running: &str| {
        properties(json!({"provisioningState": "Provisioned", "runningState": running, "healthState": "Healthy"}))
    };
    for (reply, verdict, code) in [
        (revision("Running"), "ready", 0),
        (revision("Activating"), "pending", 124),
        (revision("ActivationFailed"), "failed", 1),
        (Reply::error(404, "ResourceNotFound"), "pending", 124),
    ] {
        world.serve(&format!("{app}/revisions/r"), [reply]);
        let waited = world.run(&[&app, "--once", "-o", "json"]).exits(code).json();
        let shown = world.run(&["show", &app, "-o", "json"]).exits(0).json();
        assert_eq!(shown["verdict"], verdict);
        for key in ["reason", "related", "unchecked"] {
            assert_eq!(shown[key], waited["checks"][0][key]);
        }
        assert_eq!(shown["states"]["runningStatus"], json!(["Running"]));
        world.run(&["show", &app]).exits(0).says("also read: its revision r");
    }
}

#[test]
fn show_takes_the_flags_that_say_what_to_read_and_refuses_those_of_a_wait() {
    let world = World::new();
    world.serve(HUB, [hub("Provisioned")]);
    world.run(&["show", HUB, "--api-version", "2031-01-01", "-v"]).exits(0).says("GET http");
    assert_eq!(world.requests(HUB)[0].query["api-version"], "2031-01-01");
    for flag in ["--until", "--interval", "--trace"] {
        world.run(&["show", HUB, flag, "1"]).exits(2).says(&format!("unexpected argument '{flag}'"));
    }
    assert_eq!(world.requests(HUB).len(), 1);
}
