//! Waits for everything in an application's deployment with one command.

use serde_json::json;

use crate::support::application::{DEPLOYMENT, endpoint, resources, revision, serve};
use crate::support::*;

#[test]
fn every_resource_of_a_healthy_application_is_read() {
    let world = World::new();
    serve(&world);
    let run = world.wait(&["--deployment", &id(DEPLOYMENT), "--strict", "-o", "json"]).exits(0);
    run.says("30 checked (30 ready), 0 skipped").says("1 assumed ready by time alone, and not seen").hides("warning");
    for (id, _) in resources() {
        assert!(!world.requests(&id).is_empty(), "{id} was not read");
    }
}

#[test]
fn each_of_five_failures_is_named_with_its_cause() {
    let world = World::new();
    serve(&world);
    let mut crashed = revision("ActivationFailed", "None");
    crashed["runningStateDetails"] = "The port 3100 is closed.".into();
    let unvalidated = json!({"provisioningState": "Succeeded", "domainValidationState": "TimedOut"});
    let failures = [
        ("App/containerApps/api/revisions/api--7", crashed),
        ("Network/privateEndpoints/to-db", endpoint("Rejected")),
        ("Sql/servers/db/databases/orders", json!({"status": "Suspect"})),
        ("Cdn/profiles/door/customDomains/shop", unvalidated),
        ("ContainerRegistry/registries/images", json!({"provisioningState": "Failed"})),
    ];
    for (path, answer) in failures {
        world.serve(&id(&format!("Microsoft.{path}")), [properties(answer)]);
    }
    let run = world.wait(&["--deployment", &id(DEPLOYMENT), "--keep-going", "-o", "json"]).exits(1);
    let run = run.says("30 checked (5 failed, 25 ready), 0 skipped");
    let result = run.json();
    for (name, cause) in [
        ("api", "The port 3100 is closed."),
        ("to-db", "its connection was rejected"),
        ("orders", "status is Suspect"),
        ("shop", "domainValidationState is TimedOut"),
        ("images", "provisioningState is Failed"),
    ] {
        let is_this_failure = |check: &&serde_json::Value| {
            check["status"] == "failed" && check["target"].as_str().unwrap().ends_with(&format!("/{name}"))
        };
        let check = result["checks"].as_array().unwrap().iter().find(is_this_failure).unwrap();
        assert!(check["reason"].as_str().unwrap().contains(cause), "{check}");
        let final_report = run.stderr.split_once("\n  failed ").unwrap().1;
        assert!(final_report.contains(cause), "{cause} is not in {final_report}");
    }
}
