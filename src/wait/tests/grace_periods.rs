//! Tests how long each answer from a found resource or a related read is tolerated, and what the result is after that.

use tempfile::TempDir;

use super::*;
use crate::model::outcome::{Signal, Status};
use crate::report::words;

fn main_deployment() -> String {
    id("Resources/deployments/main")
}

fn gone() -> Value {
    error(404, "ResourceNotFound")
}

/// Waits for a deployment of one resource. Returns the status, the seconds taken, and how many were skipped.
async fn gate(resource: &str, replies: Value, mut spec: Value) -> (Status, u64, usize) {
    let azure = routes(json!({main_deployment(): [deployed(&[resource])], resource: replies}));
    spec["deployment"] = main_deployment().into();
    let outcome = azure.run(spec).await;
    (outcome.status(), outcome.elapsed.as_secs(), outcome.skipped.len())
}

#[tokio::test(start_paused = true)]
async fn each_persistent_answer_from_a_deployed_resource_has_its_result_and_time() {
    for (reply, ending) in [
        (gone(), (Status::Failed, 120, 0)),
        (json!({"status": 404}), (Status::Failed, 120, 0)),
        (json!({"status": 204}), (Status::Error, 120, 0)),
        (error(400, "OperationNotAllowed"), (Status::Error, 120, 0)),
        (error(409, "AnotherOperationInProgress"), (Status::Error, 120, 0)),
        (error(401, "InvalidAuthenticationToken"), (Status::Error, 900, 0)),
        (error(403, "AuthorizationFailed"), (Status::Error, 900, 0)),
        (error(404, "SubscriptionNotFound"), (Status::Error, 900, 0)),
        (error(401, "InvalidAuthenticationTokenTenant"), (Status::Error, 0, 0)),
        (error(307, "Moved"), (Status::Error, 0, 0)),
        (error(500, "Down"), (Status::Error, 3600, 0)),
        (json!({"status": 202}), (Status::TimedOut, 3600, 0)),
        (error(405, "MethodNotAllowed"), (Status::Ready, 3, 1)),
        (error(501, "NotImplemented"), (Status::Ready, 3, 1)),
        (error(404, "InvalidResourceType"), (Status::Ready, 3, 1)),
        (error(400, "UnsupportedResourceOperation"), (Status::Ready, 3, 1)),
    ] {
        assert_eq!(gate(HUB, json!([reply]), json!({})).await, ending, "{reply}");
    }
}

#[tokio::test(start_paused = true)]
async fn an_error_that_ends_within_its_grace_period_does_not_hide_the_real_state() {
    for first in [gone(), json!({"status": 204}), error(400, "Early"), error(409, "Busy"), error(403, "No")] {
        for (then, status) in [("Provisioned", Status::Ready), ("Failed", Status::Failed)] {
            let replies = json!([until(119.0, first.clone()), hub(then)]);
            assert_eq!(gate(HUB, replies, json!({})).await.0, status, "{first}");
        }
    }
}

#[tokio::test(start_paused = true)]
async fn a_resource_that_was_seen_is_not_skipped_because_of_a_later_answer() {
    for (later, status) in [(error(405, "No"), Status::Error), (gone(), Status::Failed)] {
        assert_eq!(gate(HUB, json!([hub("Provisioning"), later]), json!({"interval": 10})).await, (status, 130, 0));
    }
    let script = id("Resources/deploymentScripts/s");
    assert_eq!(gate(&script, json!([gone()]), json!({})).await, (Status::Ready, 0, 1));
    let runs = properties(json!({"provisioningState": "Running"}));
    assert_eq!(gate(&script, json!([runs, gone()]), json!({"interval": 10})).await, (Status::Failed, 130, 0));
}

#[tokio::test(start_paused = true)]
async fn how_long_a_missing_resource_is_waited_for_depends_on_what_listed_it() {
    let folder = TempDir::new().unwrap();
    assert_eq!(gate(HUB, json!([gone()]), json!({"onMissing": "wait"})).await, (Status::TimedOut, 3600, 0));
    assert_eq!(gate(HUB, json!([gone()]), json!({"onMissing": "fail"})).await, (Status::Failed, 0, 0));
    for (change, expected) in [("Create", (Status::TimedOut, 3600)), ("Modify", (Status::Failed, 120))] {
        let outcome = routes(json!({})).run(json!({"whatIf": what_if_file(&folder, change, &[HUB])})).await;
        assert_eq!(ending(&outcome), expected);
    }
    let outcome = routes(json!({})).run(json!({"terraformState": state_file(&folder, &[HUB])})).await;
    assert_eq!(ending(&outcome), (Status::Failed, 120));
    assert_eq!(gate(&id("Resources/deployments/nested"), json!([gone()]), json!({})).await, (Status::Failed, 120, 0));
}

#[tokio::test(start_paused = true)]
async fn a_stopped_resources_result_depends_on_its_kind_and_on_whether_a_gate_found_it() {
    let waited_for = (Status::TimedOut, 3600);
    for (kind, state, named, found) in [
        ("Web/sites/a", json!({"state": "Stopped", "enabled": true}), waited_for, (Status::Failed, 120)),
        ("DBforPostgreSQL/flexibleServers/a", json!({"state": "Stopped"}), (Status::Failed, 0), (Status::Failed, 0)),
        (
            "Network/virtualNetworks/a/virtualNetworkPeerings/b",
            json!({"peeringState": "Initiated"}),
            waited_for,
            waited_for,
        ),
        ("Web/sites/a", json!({"state": "Stopped", "enabled": false}), waited_for, (Status::Ready, 0)),
    ] {
        let (resource, replies) = (id(kind), json!([properties(state)]));
        assert_eq!(
            ending(&routes(json!({&resource: replies})).run(json!({"resourceId": resource})).await),
            named,
            "{kind}"
        );
        let (status, seconds, _) = gate(&resource, replies.clone(), json!({})).await;
        assert_eq!((status, seconds), found, "{kind}");
        assert_eq!(gate(&resource, replies.clone(), json!({"onStopped": "wait"})).await, (Status::TimedOut, 3600, 0));
        assert_eq!(gate(&resource, replies, json!({"onStopped": "accept"})).await, (Status::Ready, 0, 1));
    }
}

#[tokio::test(start_paused = true)]
async fn each_persistent_answer_to_a_related_read_has_its_result_and_time() {
    let (api, part) = (id("App/containerApps/api"), id("App/containerApps/api/revisions/r1"));
    let (denied, no_read) = (error(403, "AuthorizationFailed"), error(405, "No"));
    for (replies, expected, unchecked) in [
        (json!([denied]), (Status::Error, 900), 0),
        (json!([error(409, "Busy")]), (Status::Error, 120), 0),
        (json!([gone()]), (Status::TimedOut, 3600), 0),
        (json!([no_read]), (Status::Ready, 3), 1),
        (json!([no_read, no_read, error(500, "Down"), no_read, no_read, revision("Failed")]), (Status::Failed, 30), 0),
        (json!([revision("Activating"), no_read]), (Status::Error, 130), 0),
    ] {
        let outcome =
            routes(json!({&api: [app("r1")], &part: replies})).run(json!({"resourceId": api, "interval": 10})).await;
        let (status, seconds) = ending(&outcome);
        // The pauses after a fault have jitter.
        assert!(
            status == expected.0 && (expected.1..expected.1 + 3).contains(&seconds),
            "{replies}: {status:?} at {seconds}"
        );
        assert_eq!(outcome.checks[0].seen.unchecked.len(), unchecked, "{replies}");
    }
}

#[tokio::test(start_paused = true)]
async fn a_part_still_counts_as_seen_after_its_parent_briefly_names_another() {
    let (api, first) = (id("App/containerApps/api"), id("App/containerApps/api/revisions/r1"));
    let azure = routes(json!({
        &api: [app("r1"), app("r2"), app("r1")],
        &first: [revision("Activating"), error(405, "No")],
        format!("{api}/revisions/r2"): [revision("Activating")],
    }));
    assert_eq!(ending(&azure.run(json!({"resourceId": api, "interval": 10})).await), (Status::Error, 140));
}

#[tokio::test(start_paused = true)]
async fn under_also_a_failure_counts_at_once_only_when_the_conditions_hold() {
    let api = id("App/containerApps/api");
    let (dead, up) = (format!("{api}/revisions/dead"), format!("{api}/revisions/up"));
    for (apps, wanted, expected) in [
        (json!([app("dead")]), "dead", (Status::Failed, 0)),
        (json!([app("dead")]), "up", (Status::Failed, 120)),
        (json!([until(110.0, app("dead")), app("up")]), "up", (Status::Ready, 110)),
        (json!([app("up")]), "other", (Status::TimedOut, 3600)),
    ] {
        let azure = routes(json!({&api: apps, &dead: [revision("ActivationFailed")], &up: [revision("Running")]}));
        let spec = json!({"resourceId": api, "interval": 10, "also": format!("latestRevisionName == {wanted}")});
        assert_eq!(ending(&azure.run(spec).await), expected, "{apps}");
    }
}

#[tokio::test(start_paused = true)]
async fn a_resource_that_two_gates_find_gets_the_stricter_value_of_each_option() {
    let (first, second) = (main_deployment(), id("Resources/deployments/second"));
    let disk = properties(json!({"provisioningState": "Succeeded", "diskState": "ReadyToUpload"}));
    let (api, dead) = (id("App/containerApps/api"), json!([revision("ActivationFailed")]));
    for (resource, reply, lenient, strict, expected) in [
        (HUB.to_owned(), hub("Provisioned"), json!({}), json!({"stableFor": 50}), (Status::Ready, 50)),
        (HUB.to_owned(), hub("Failed"), json!({"tolerateFailure": true}), json!({}), (Status::Failed, 0)),
        (HUB.to_owned(), hub("None"), json!({"idle": true}), json!({}), (Status::TimedOut, 3600)),
        (HUB.to_owned(), gone(), json!({"onMissing": "wait"}), json!({}), (Status::Failed, 120)),
        (HUB.to_owned(), error(409, "Busy"), json!({"retryOn": 409}), json!({}), (Status::Error, 120)),
        (HUB.to_owned(), hub("Failed"), json!({"exclude": "hub"}), json!({}), (Status::Failed, 0)),
        (
            id("Compute/disks/d"),
            disk,
            json!({"onStopped": "accept"}),
            json!({"onStopped": "fail"}),
            (Status::Failed, 0),
        ),
        (api.clone(), app("r1"), json!({"depth": "shallow"}), json!({}), (Status::Failed, 0)),
    ] {
        for mut checks in [json!([lenient, strict]), json!([strict, lenient])] {
            (checks[0]["deployment"], checks[1]["deployment"]) = (first.clone().into(), second.clone().into());
            let listed = [deployed(&[&resource])];
            let azure = routes(
                json!({&first: listed, &second: listed, &resource: [reply], format!("{api}/revisions/r1"): dead}),
            );
            let outcome = azure.run(json!({"checks": checks})).await;
            assert_eq!((ending(&outcome), outcome.skipped.len()), (expected, 0), "{checks}");
        }
    }
}

/// One hub is ready at once, and its recheck after five minutes hangs.
fn with_a_hanging_recheck() -> (Simulated, Value) {
    let slow = id("Network/virtualHubs/slow");
    let replies = json!({HUB: [hub("Provisioned"), {"fault": "hang"}], &slow: [until(300.0, hub("Provisioning")), hub("Provisioned")]});
    let checks = json!([{"resourceId": HUB, "capture": {"state": "routingState"}}, {"resourceId": slow}]);
    (routes(replies), json!({"interval": 30, "checks": checks}))
}

#[tokio::test(start_paused = true)]
async fn an_unanswered_recheck_is_reported_in_the_result_and_is_an_error_under_strict() {
    for (is_strict, status, values) in [(false, "ready", json!({"state": "Provisioned"})), (true, "error", json!({}))] {
        let (azure, mut spec) = with_a_hanging_recheck();
        spec["strict"] = is_strict.into();
        let result: Value = serde_json::from_str(&rendered(&azure.run(spec).await)).unwrap();
        assert_eq!((&result["status"], &result["checks"][0]["status"]), (&json!(status), &json!(status)));
        assert_eq!((&result["values"], result["azResourcePropertyState"] == "Ready"), (&values, !is_strict));
        assert!(result["checks"][0]["unchecked"][0]["reason"].as_str().unwrap().contains("the recheck got no answer"));
    }
}

#[tokio::test(start_paused = true)]
async fn a_signal_during_the_recheck_leaves_that_check_pending() {
    let (azure, spec) = with_a_hanging_recheck();
    let signal = async {
        tokio::time::sleep(Duration::from_secs(310)).await;
        Signal::Terminate
    };
    let outcome = run_until(&spec, Arc::new(azure.clone()), azure, 1, signal).await;
    let result: Value = serde_json::from_str(&rendered(&outcome)).unwrap();
    assert_eq!((outcome.exit_code(), outcome.checks[0].status, &result["values"]), (143, Status::Pending, &json!({})));
    assert_eq!(result["azResourcePropertyState"], words::reason(&outcome.checks[0]).with_flags());
    assert!(words::reason(&outcome.checks[0]).with_flags().starts_with("its recheck had not ended"));
}

#[tokio::test(start_paused = true)]
async fn a_check_that_fails_when_a_gate_lists_it_again_keeps_no_capture() {
    let running = until(60.0, properties(json!({"provisioningState": "Running"})));
    let azure =
        routes(json!({main_deployment(): [running, deployed(&[HUB])], HUB: [hub("Provisioned"), hub("Failed")]}));
    let checks = json!([{"resourceId": HUB, "capture": {"state": "routingState"}}, {"deployment": main_deployment()}]);
    let outcome = azure.run(json!({"checks": checks})).await;
    assert_eq!((outcome.status(), outcome.checks[0].seen.captured.len()), (Status::Failed, 0));
}
