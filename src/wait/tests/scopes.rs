//! Tests how a scope is listed again while the run waits, and how a group's deployments affect the wait.

use super::*;
use crate::model::outcome::Status;

const LIST: &str = "/subscriptions/s/resourceGroups/g/resources";

fn listing(ids: impl IntoIterator<Item = String>) -> Value {
    json!({"body": {"value": ids.into_iter().map(|id| json!({"id": id})).collect::<Vec<_>>()}})
}

#[tokio::test(start_paused = true)]
async fn a_resource_that_appears_during_the_wait_is_waited_for_too() {
    let late = format!("{HUB}-late");
    let routes = json!({
        LIST: [until(100.0, listing([HUB.to_owned()])), listing([HUB.to_owned(), late.clone()])],
        HUB: [until(300.0, hub("Provisioning")), hub("Provisioned")],
        &late: [until(600.0, hub("Provisioning")), hub("Provisioned")],
    });
    let azure = Simulated::new(json!({"routes": routes}));
    let outcome = azure.run(json!({"scope": GROUP})).await;
    assert_eq!((outcome.status(), outcome.checks.len(), outcome.elapsed.as_secs() / 10), (Status::Ready, 3, 60));
    let listings = azure.times(LIST);
    assert!((20..=22).contains(&listings.len()), "{listings:?}");
}

#[tokio::test(start_paused = true)]
async fn a_listing_that_fails_during_the_wait_removes_no_check() {
    let routes = json!({
        LIST: [listing([HUB.to_owned()]), until(200.0, error(500, "Busy")), listing([HUB.to_owned()])],
        HUB: [until(300.0, hub("Provisioning")), hub("Failed")],
    });
    let outcome = Simulated::new(json!({"routes": routes})).run(json!({"scope": GROUP})).await;
    assert_eq!(outcome.status(), Status::Failed);
}

#[tokio::test(start_paused = true)]
async fn a_scope_of_ten_thousand_stays_inside_the_read_limit() {
    let mut routes = json!({format!("{HUB}-*"): [hub("Provisioned")]});
    for page in 0..10 {
        let mut reply = listing((0..1000).map(|number| format!("{HUB}-{page}-{number}")));
        if page < 9 {
            reply["body"]["nextLink"] = format!("http://127.0.0.1:1{LIST}/{}", page + 1).into();
        }
        routes[if page == 0 { LIST.to_owned() } else { format!("{LIST}/{page}") }] = json!([reply]);
    }
    let azure = Simulated::new(json!({"readLimit": true, "latencyMs": 100, "routes": routes}));
    let outcome = azure.run(json!({"scope": GROUP})).await;
    assert_eq!((outcome.status(), azure.count(429), azure.times(HUB).len()), (Status::Ready, 0, 10_000));
    assert!(outcome.elapsed.as_secs() < 429, "{:?} is over 1.1 times the read limit's minimum", outcome.elapsed);
}

#[tokio::test(start_paused = true)]
async fn a_listed_resource_that_is_absent_takes_longer_to_skip_if_it_was_seen() {
    let (other, gone) = (format!("{HUB}-other"), error(404, "ResourceNotFound"));
    let both = listing([HUB.to_owned(), other.clone()]);
    for (lists, replies, seconds) in [
        (json!([both]), json!([gone]), 3),
        (json!([both]), json!([hub("Provisioning"), gone]), 125),
        (json!([until(20.0, both.clone()), listing([other.clone()])]), json!([hub("Provisioning"), gone]), 30),
    ] {
        let azure = routes(json!({LIST: lists, HUB: replies, &other: [hub("Provisioned")]}));
        let outcome = azure.run(json!({"scope": GROUP, "interval": 5})).await;
        assert_eq!((ending(&outcome), outcome.skipped.len()), ((Status::Ready, seconds), 1), "{lists}");
    }
}

#[tokio::test(start_paused = true)]
async fn a_resource_skipped_as_absent_is_read_again_after_a_long_wait() {
    let slow = format!("{HUB}-slow");
    let azure = routes(json!({
        LIST: [listing([HUB.to_owned(), slow.clone()])],
        HUB: [until(10.0, error(404, "ResourceNotFound")), hub("Failed")],
        &slow: [until(300.0, hub("Provisioning")), hub("Provisioned")],
    }));
    assert_eq!(azure.run(json!({"scope": GROUP})).await.status(), Status::Failed);
}

#[tokio::test(start_paused = true)]
async fn a_group_is_not_ready_while_it_is_being_deleted_or_its_deployments_cannot_be_read() {
    let deployments = id("Resources/deployments");
    for (path, reply, expected) in [
        (GROUP, properties(json!({"provisioningState": "Deleting"})), (Status::TimedOut, 3600)),
        (&deployments, error(403, "AuthorizationFailed"), (Status::Error, 900)),
    ] {
        let azure = routes(json!({LIST: [listing([HUB.to_owned()])], HUB: [hub("Provisioned")], path: [reply]}));
        assert_eq!(ending(&azure.run(json!({"scope": GROUP})).await), expected);
    }
}

/// Simulates a group with a hub, and a deployment of this name that goes through `states`. Each state lasts until the
/// time given with it.
fn with_a_deployment(name: &str, states: &[(f64, Value)], mut more: Value) -> Simulated {
    let path = id(&format!("Resources/deployments/{name}"));
    let in_the_list = |own: &Value| json!({"body": {"value": [{"id": path, "properties": own}]}});
    more[id("Resources/deployments")] = states.iter().map(|(end, own)| until(*end, in_the_list(own))).collect();
    more[&path] = states.iter().map(|(end, own)| until(*end, properties(own.clone()))).collect();
    more[LIST] = json!([listing([HUB.to_owned()])]);
    more[HUB] = json!([hub("Provisioned")]);
    routes(more)
}

/// A deployment's properties, with its last change this long before the run.
fn deployment(state: &str, age: u64, ids: &[&str]) -> Value {
    let resources: Vec<Value> = ids.iter().map(|id| json!({"id": id})).collect();
    json!({"provisioningState": state, "timestamp": seconds_ago(age), "outputResources": resources})
}

const FOR_EVER: f64 = 1e6;

#[tokio::test(start_paused = true)]
async fn a_group_waits_for_the_deployment_that_it_first_saw_running() {
    let late = format!("{HUB}-late");
    for (name, end, options, expected) in [
        ("main", "Succeeded", json!({}), (Status::Ready, 200)),
        ("main", "Failed", json!({}), (Status::Failed, 100)),
        ("main", "Canceled", json!({}), (Status::Failed, 100)),
        ("main", "Running", json!({}), (Status::TimedOut, 3600)),
        ("main", "Running", json!({"exclude": "main"}), (Status::Ready, 0)),
        ("main", "Running", json!({"resourceType": "*"}), (Status::Ready, 0)),
        ("PolicyDeployment_1", "Failed", json!({}), (Status::Ready, 100)),
    ] {
        let made = if end == "Succeeded" { vec![late.as_str()] } else { Vec::new() };
        // The deployment has run for longer than a list can lag.
        let states = [(99.0, deployment("Running", 7200, &[])), (FOR_EVER, deployment(end, 0, &made))];
        let azure =
            with_a_deployment(name, &states, json!({&late: [until(199.0, hub("Provisioning")), hub("Provisioned")]}));
        let mut spec = options.clone();
        (spec["scope"], spec["interval"]) = (GROUP.into(), 5.into());
        assert_eq!(ending(&azure.run(spec).await), expected, "{name} {end} {options}");
    }
}

#[tokio::test(start_paused = true)]
async fn a_deployment_that_starts_after_the_first_list_does_not_delay_the_group() {
    let slow = format!("{HUB}-slow");
    for state in ["Running", "Failed"] {
        let states = [(10.0, deployment("Succeeded", 600, &[&slow])), (FOR_EVER, deployment(state, 0, &[]))];
        let azure =
            with_a_deployment("main", &states, json!({&slow: [until(99.0, hub("Provisioning")), hub("Provisioned")]}));
        assert_eq!(ending(&azure.run(json!({"scope": GROUP, "interval": 5})).await), (Status::Ready, 100), "{state}");
    }
}

#[tokio::test(start_paused = true)]
async fn only_a_deployment_that_has_just_ended_can_fail_the_group() {
    let gone = format!("{HUB}-gone");
    for (name, state, age, expected) in [
        ("main", "Failed", 110, (Status::Failed, 0)),
        ("main", "Failed", 130, (Status::Ready, 0)),
        ("Failure-Anomalies-Alert-Rule-Deployment-1", "Failed", 10, (Status::Ready, 0)),
        ("main", "Succeeded", 110, (Status::Failed, 120)),
        ("main", "Succeeded", 130, (Status::Ready, 3)),
        ("PolicyDeployment_1", "Succeeded", 10, (Status::Ready, 3)),
    ] {
        let made = if state == "Succeeded" { vec![gone.as_str()] } else { Vec::new() };
        let states = [(FOR_EVER, deployment(state, age, &made))];
        let azure = with_a_deployment(name, &states, json!({&gone: [error(404, "ResourceNotFound")]}));
        assert_eq!(ending(&azure.run(json!({"scope": GROUP, "interval": 5})).await), expected, "{name} {state} {age}");
    }
}

#[tokio::test(start_paused = true)]
async fn a_resource_that_a_groups_deployment_lists_is_new_from_the_deployments_end() {
    let lock = id("Authorization/locks/keep");
    for (age, is_new) in [(500, true), (700, false)] {
        let states = [(FOR_EVER, deployment("Succeeded", age, &[&lock]))];
        let azure = with_a_deployment("main", &states, json!({&lock: [properties(json!({"level": "CanNotDelete"}))]}));
        assert_eq!(azure.run(json!({"scope": GROUP})).await.status(), Status::Ready);
        assert_eq!(azure.times(&lock).len() > 1, is_new, "only a new resource needs consecutive polls");
    }
}
