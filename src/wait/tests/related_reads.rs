//! Tests the exact timing of related reads, reads that explain a failure, long-running actions and rechecks.

use super::*;
use crate::model::outcome::{RunError, Status};
use crate::report::words;

fn api() -> (String, String) {
    (id("App/containerApps/api"), id("App/containerApps/api/revisions/r1"))
}

#[tokio::test(start_paused = true)]
async fn stable_for_restarts_when_a_part_is_briefly_not_ready_or_is_replaced() {
    let (api, first) = api();
    let degrades = [until(15.0, revision("Running")), until(25.0, revision("Degraded")), revision("Running")];
    let faults = [until(15.0, revision("Running")), error(503, "Busy"), revision("Running")];
    for (apps, revisions, ready_at) in [
        (json!([app("r1")]), json!([revision("Running")]), 30),
        (json!([app("r1")]), json!(degrades), 60),
        (json!([app("r1")]), json!(faults), 51),
        (json!([until(15.0, app("r1")), app("r2")]), json!([revision("Running")]), 50),
    ] {
        let azure =
            routes(json!({&api: apps, &first: revisions, format!("{api}/revisions/r2"): [revision("Running")]}));
        let outcome = azure.run(json!({"resourceId": api, "interval": 10, "stableFor": 30})).await;
        assert_eq!(ending(&outcome), (Status::Ready, ready_at));
    }
}

#[tokio::test(start_paused = true)]
async fn a_ready_element_is_not_read_at_every_poll() {
    let (list, done) = (id("Network/virtualHubs"), id("Network/virtualHubs/done"));
    let elements = json!({"body": {"value": [{"id": done}, {"id": HUB}]}});
    let slow = [until(25.0, hub("Provisioning")), hub("Provisioned")];
    let azure = routes(json!({&list: [elements], &done: [hub("Provisioned")], HUB: slow}));
    let outcome = azure.run(json!({"resourceId": list, "interval": 10})).await;
    assert_eq!((ending(&outcome), azure.times(&done), azure.times(HUB).len()), ((Status::Ready, 30), vec![0.0], 4));
    assert_eq!(words::reason(&outcome.checks[0]).with_flags(), "2 of 2 elements ready");
}

#[tokio::test(start_paused = true)]
async fn explaining_a_failure_takes_at_most_ten_seconds_and_never_passes_the_deadline() {
    let main = id("Resources/deployments/main");
    let failed = properties(json!({"provisioningState": "Failed", "error": {"code": "Own"}}));
    for (timeout, over_at) in [(60, 10), (4, 4), (0, 0)] {
        let azure = routes(json!({&main: [failed], format!("{main}/operations"): [{"fault": "hang"}]}));
        let outcome = azure.run(json!({"deployment": main, "timeout": timeout})).await;
        assert_eq!(ending(&outcome), (Status::Failed, over_at));
        assert_eq!(outcome.checks[0].causes[0].error.code.as_deref(), Some("Own"));
    }
}

#[tokio::test(start_paused = true)]
async fn replicas_that_never_answer_hold_up_no_poll() {
    let (api, part) = api();
    let starts = [until(5.0, revision("Activating")), revision("Running")];
    let azure = routes(json!({&api: [app("r1")], &part: starts, format!("{part}/replicas"): [{"fault": "hang"}]}));
    let outcome = azure.run(json!({"resourceId": api, "interval": 1})).await;
    assert_eq!((ending(&outcome), azure.times(&format!("{part}/replicas"))), ((Status::Ready, 5), vec![0.0]));
}

#[tokio::test(start_paused = true)]
async fn an_endless_chain_of_nested_deployments_is_followed_for_32_steps() {
    let deployment = |level: usize| id(&format!("Resources/deployments/d{level}"));
    let mut answers = json!({deployment(0): [properties(json!({"provisioningState": "Failed"}))]});
    for level in 0..100 {
        let failed = json!({"provisioningState": "Failed", "targetResource": {"id": deployment(level + 1)}});
        answers[format!("{}/operations", deployment(level))] = json!([{"body": {"value": [{"properties": failed}]}}]);
    }
    let outcome = routes(answers).run(json!({"deployment": deployment(0)})).await;
    let targets: Vec<&str> = outcome.checks[0].causes.iter().map(|cause| cause.target.as_str()).collect();
    assert_eq!((outcome.status(), targets), (Status::Failed, vec![deployment(32).as_str()]));
}

#[tokio::test(start_paused = true)]
async fn parts_count_toward_the_limit_on_checks() {
    let hubs: Vec<String> = (0..10_001).map(|number| format!("{HUB}{number}")).collect();
    let elements: Vec<Value> = hubs.iter().map(|id| json!({"id": id})).collect();
    let outcome = routes(json!({HUBS: [{"body": {"value": elements}}]})).run(json!({"resourceId": HUBS})).await;
    assert!(outcome.status() == Status::Error && words::reason(&outcome.checks[0]).contains("limit of 10,000"));
    let main = id("Resources/deployments/main");
    let listing = deployed(&hubs.iter().map(String::as_str).collect::<Vec<_>>());
    let outcome = routes(json!({&main: [listing]})).run(json!({"deployment": main})).await;
    assert!(matches!(outcome.error, Some(RunError::TooManyChecks)));
}

#[tokio::test(start_paused = true)]
async fn a_long_running_action_respects_retry_after_and_survives_faults() {
    let (action, result) = (format!("{HUB}/health"), "/subscriptions/s/operationResults/1");
    let accepted = |wait: &str| json!({"status": 202, "headers": {"Location": result, "Retry-After": wait}});
    let spec = json!({"resourceId": action, "apiVersion": "1", "method": "POST", "until": "routingState == Provisioned", "timeout": 100});
    let azure =
        routes(json!({&action: [accepted("10")], result: [accepted("20"), error(503, "Busy"), hub("Provisioned")]}));
    let outcome = azure.run(spec.clone()).await;
    assert_eq!((azure.times(&action), azure.times(result)), (vec![0.0], vec![10.0, 30.0, 32.0]));
    assert_eq!((outcome.status(), outcome.checks[0].polls), (Status::Ready, 1));
    let azure = routes(json!({&action: [accepted("60")], result: [accepted("60")]}));
    assert_eq!((ending(&azure.run(spec).await), azure.times(&action)), ((Status::TimedOut, 100), vec![0.0]));
}

/// One hub is ready at once and then answers `later`, while another takes five minutes.
async fn recheck(later: &[Value], mut spec: Value) -> (Outcome, Vec<f64>) {
    let slow = id("Network/virtualHubs/slow");
    let replies = [&[hub("Provisioned")], later].concat();
    let azure = routes(json!({HUB: replies, &slow: [until(300.0, hub("Provisioning")), hub("Provisioned")]}));
    spec["resourceId"] = HUB.into();
    let timeout = spec.as_object_mut().unwrap().remove("timeout");
    let outcome = azure.run(json!({"interval": 30, "timeout": timeout, "checks": [spec, {"resourceId": slow}]})).await;
    (outcome, azure.times(HUB))
}

#[tokio::test(start_paused = true)]
async fn a_resource_that_was_ready_long_ago_is_read_once_more() {
    let (outcome, times) = recheck(&[hub("Failed")], json!({})).await;
    assert_eq!((ending(&outcome), times), ((Status::Failed, 300), vec![0.0, 300.0]));
    let (outcome, times) = recheck(&[hub("Provisioning"), hub("Provisioned")], json!({})).await;
    assert_eq!((ending(&outcome), times), ((Status::Ready, 330), vec![0.0, 300.0, 330.0]));
}

#[tokio::test(start_paused = true)]
async fn a_recheck_renews_the_captures_and_does_not_repeat_stable_for() {
    let spec = json!({"stableFor": 20, "capture": {"state": "routingState"}});
    let (outcome, times) = recheck(&[hub("Provisioned"), hub("PROVISIONED")], spec).await;
    assert_eq!((ending(&outcome), times), ((Status::Ready, 300), vec![0.0, 20.0, 300.0]));
    assert_eq!(outcome.checks[0].seen.captured[0].1, "PROVISIONED");
}

#[tokio::test(start_paused = true)]
async fn some_options_turn_the_recheck_off() {
    for spec in [
        json!({"recheckAfter": "off"}),
        json!({"recheckAfter": "6m"}),
        json!({"until": "routingState == Provisioned"}),
        json!({"maxIterations": 1}),
        json!({"once": true}),
    ] {
        let (outcome, times) = recheck(&[hub("Failed")], spec.clone()).await;
        assert_eq!((outcome.status(), times), (Status::Ready, vec![0.0]), "{spec}");
    }
}

#[tokio::test(start_paused = true)]
async fn an_unanswered_recheck_keeps_the_earlier_pass() {
    let (outcome, _) = recheck(&[json!({"fault": "hang"})], json!({"timeout": 310})).await;
    assert_eq!(ending(&outcome), (Status::Ready, 310));
    let (outcome, times) = recheck(&[error(403, "AuthorizationFailed")], json!({})).await;
    assert!(outcome.status() == Status::Ready && (400.0..=420.0).contains(times.last().unwrap()), "{times:?}");
}

#[tokio::test(start_paused = true)]
async fn a_failure_waits_for_a_deployment_that_may_fix_it() {
    let (first, second) = (id("Resources/deployments/first"), id("Resources/deployments/second"));
    let running = until(60.0, properties(json!({"provisioningState": "Running"})));
    for (listed, status) in [(vec![HUB], Status::Ready), (vec![], Status::Failed)] {
        let fixed = [until(50.0, hub("Failed")), hub("Provisioned")];
        let azure = routes(json!({&first: [deployed(&[HUB])], &second: [running, deployed(&listed)], HUB: fixed}));
        assert_eq!(ending(&azure.run(json!({"deployment": [first, second], "interval": 30})).await), (status, 60));
    }
}
