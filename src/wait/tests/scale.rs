//! Tests fairness and throttling with many checks.

use tokio::time::Instant;

use super::*;
use crate::model::outcome::Status;

fn ids(prefix: &str, count: usize) -> Vec<String> {
    (0..count).map(|number| format!("{prefix}-{number}")).collect()
}

fn throttled(reply: &[Value]) -> Simulated {
    Simulated::new(json!({"readLimit": true, "latencyMs": 100, "routes": {"/subscriptions/*": reply}}))
}

#[tokio::test(start_paused = true)]
async fn ten_thousand_checks_take_turns_and_are_never_throttled() {
    let azure = throttled(&[until(420.0, hub("Provisioning")), hub("Provisioned")]);
    let outcome = azure.run(json!({"resourceId": ids(HUB, 10_000)})).await;
    assert_eq!((outcome.status(), azure.count(429), azure.times("/token").len()), (Status::Ready, 0, 1));
    let log = &azure.0.borrow().log;
    let first_round: std::collections::HashSet<&str> =
        log[1..=10_000].iter().map(|request| request.path.as_str()).collect();
    assert_eq!(first_round.len(), 10_000, "a check was read twice before another was read once");
    assert!(outcome.checks.iter().all(|check| (2..=3).contains(&check.polls)));
    assert_eq!(outcome.checks.iter().map(|check| check.polls as usize).sum::<usize>(), log.len() - 1);
}

#[tokio::test(start_paused = true)]
async fn a_thousand_resources_take_at_most_a_tenth_longer_than_the_read_limit_requires() {
    let azure = throttled(&[hub("Provisioned")]);
    let outcome = azure.run(json!({"resourceId": ids(HUB, 1000)})).await;
    assert_eq!((outcome.status(), azure.count(429), azure.times(HUB).len()), (Status::Ready, 0, 1000));
    assert!(outcome.elapsed <= Duration::from_secs(33), "{:?}", outcome.elapsed);
}

#[tokio::test(start_paused = true)]
async fn a_read_quota_that_another_job_has_drained_is_respected() {
    let azure = throttled(&[hub("Provisioned")]);
    azure.0.borrow_mut().buckets.insert("s".to_owned(), (70.0, Instant::now()));
    let outcome = azure.run(json!({"resourceId": ids(HUB, 500)})).await;
    assert_eq!((outcome.status(), azure.count(429)), (Status::Ready, 0));
}

#[tokio::test(start_paused = true)]
async fn a_subscriptions_429_pauses_all_its_reads_and_no_other_subscription() {
    let elsewhere = HUB.replace("/s/", "/other/");
    for (code, pauses_all) in [("SubscriptionRequestsThrottled", true), ("RetryableErrorDueToAnotherOperation", false)]
    {
        let mut refusal = error(429, code);
        refusal["headers"] = json!({"Retry-After": "60"});
        let slow = [until(10.0, hub("Provisioning")), hub("Provisioned")];
        let routes = json!({HUB: [refusal, hub("Provisioned")], format!("{HUB}-0"): slow, &elsewhere: slow});
        let azure = Simulated::new(json!({"latencyMs": 100, "routes": routes}));
        let outcome = azure.run(json!({"interval": 1, "resourceId": [HUB, format!("{HUB}-0"), elsewhere]})).await;
        let was_delayed: Vec<bool> = outcome.checks.iter().map(|check| check.elapsed.as_secs() >= 60).collect();
        assert_eq!((outcome.status(), was_delayed), (Status::Ready, vec![true, pauses_all, false]), "{code}");
    }
}

#[tokio::test(start_paused = true)]
async fn a_hung_check_holds_up_no_other() {
    let azure = Simulated::new(
        json!({"latencyMs": 100, "routes": {format!("{HUB}-0"): [{"fault": "hang"}], "/subscriptions/*": [hub("Provisioned")]}}),
    );
    let outcome = azure.run(json!({"timeout": 60, "resourceId": ids(HUB, 200)})).await;
    assert_eq!(outcome.checks[0].status, Status::Error);
    assert!(outcome.checks[1..].iter().all(|check| check.status == Status::Ready && check.elapsed.as_millis() <= 400));
}

#[tokio::test(start_paused = true)]
async fn the_deadline_holds_with_thousands_still_queued() {
    let outcome = throttled(&[hub("Provisioned")]).run(json!({"timeout": 10, "resourceId": ids(HUB, 10_000)})).await;
    assert_eq!(outcome.status(), Status::Error);
    assert!(
        outcome.elapsed.as_secs() < 15
            && outcome.checks.iter().all(|check| (check.status == Status::Ready) == (check.polls == 1))
    );
}

#[tokio::test(start_paused = true)]
async fn a_failing_token_service_is_not_flooded_with_requests() {
    let azure = Simulated::new(
        json!({"routes": {"/token": [until(20.0, json!({"status": 500})), {}], "/subscriptions/*": [hub("Provisioned")]}}),
    );
    assert_eq!(azure.run(json!({"resourceId": ids(HUB, 1000)})).await.status(), Status::Ready);
    assert!(azure.times("/token").len() <= 21);
}

#[tokio::test(start_paused = true)]
async fn lists_whose_pages_do_not_fit_in_memory_together_take_turns() {
    let (first, last) = (id("Example.Things/things"), id("Example.Things/last"));
    let page = json!({"value": ["x".repeat(13 << 20)], "nextLink": format!("http://127.0.0.1:1{last}")});
    let routes = json!({format!("{first}*"): [{"body": page}], last: [{"body": {"value": ["y"]}}]});
    let azure = Simulated::new(json!({"latencyMs": 100, "routes": routes}));
    let lists: Vec<String> = (0..4).map(|number| format!("{first}{number}")).collect();
    let spec = json!({"resourceId": lists, "apiVersion": "2020-01-01", "until": "count(value) == 2", "once": true});
    assert_eq!(azure.run(spec).await.status(), Status::Ready);
    assert_eq!(
        azure.times(&first).len(),
        5,
        "three lists fit in memory, and the fourth starts again when there is room"
    );
}

#[tokio::test(start_paused = true)]
async fn subscriptions_that_hang_do_not_slow_another() {
    let silent = (0..5).flat_map(|number| ids(&HUB.replace("/s/", &format!("/silent-{number}/")), 60));
    let all: Vec<String> = silent.chain(ids(HUB, 1000)).collect();
    let routes = json!({"/subscriptions/silent-*": [{"fault": "hang"}], "/subscriptions/s/*": [hub("Provisioned")]});
    let azure = Simulated::new(json!({"readLimit": true, "latencyMs": 100, "routes": routes}));
    let outcome = azure.run(json!({"timeout": 120, "resourceId": all})).await;
    assert!(outcome.checks[300..].iter().all(|check| check.status == Status::Ready && check.elapsed.as_secs() <= 34));
}

#[tokio::test(start_paused = true)]
async fn a_throttled_subscription_does_not_delay_a_provider_lookup_in_another() {
    let mut refusal = error(429, "SubscriptionRequestsThrottled");
    refusal["headers"] = json!({"Retry-After": "600"});
    let thing = id("Example/things/a");
    let all: Vec<String> = ids(&thing.replace("/s/", "/busy/"), 2).into_iter().chain([thing.clone()]).collect();
    let azure = routes(json!({"/subscriptions/busy/*": [refusal], thing: [hub("")]}));
    let outcome = azure.run(json!({"timeout": 60, "resourceId": all})).await;
    assert_eq!((outcome.checks[2].status, outcome.checks[2].elapsed), (Status::Ready, Duration::ZERO));
}

#[tokio::test(start_paused = true)]
async fn each_resource_is_rechecked_only_once_even_if_some_are_briefly_not_ready() {
    let slow = |answers: usize| [vec![hub("Provisioning"); answers], vec![hub("Provisioned")]].concat();
    let blipping = [slow(0), slow(30), slow(30), slow(30)].concat();
    let azure = routes(
        json!({HUB: slow(0), format!("{HUBS}/blips"): blipping, format!("{HUBS}/slow"): vec![slow(30); 4].concat()}),
    );
    let outcome = azure.run(json!({"resourceId": [HUB, format!("{HUBS}/blips"), format!("{HUBS}/slow")]})).await;
    let polls: Vec<u32> = outcome.checks.iter().map(|check| check.polls).collect();
    assert_eq!((outcome.status(), polls), (Status::Ready, vec![2, 32, 62]));
}
