//! Tests exactly when one check polls, and when it gives up.

use super::*;
use crate::model::outcome::Status;
use crate::report::words;

fn serving(replies: &[Value]) -> Simulated {
    Simulated::new(json!({"routes": {HUB: replies}}))
}

fn gaps(times: &[f64]) -> Vec<f64> {
    times.windows(2).map(|pair| pair[1] - pair[0]).collect()
}

/// Jitter adds up to a tenth, and the clock rounds up to a millisecond.
#[track_caller]
fn assert_jittered(gaps: &[f64], bases: &[f64]) {
    assert!(gaps.len() >= bases.len(), "{gaps:?}");
    assert!(gaps.iter().zip(bases).all(|(gap, base)| (base - 1e-9..=base * 1.1 + 0.002).contains(gap)), "{gaps:?}");
}

#[tokio::test(start_paused = true)]
async fn a_hub_that_takes_fifteen_minutes_is_polled_at_the_fixed_interval() {
    let azure = serving(&[until(900.0, hub("Provisioning")), hub("Provisioned")]);
    let outcome = azure.run(json!({"resourceId": HUB, "interval": 30})).await;
    assert_eq!(azure.times(HUB), (0..=30).map(|poll| f64::from(poll) * 30.0).collect::<Vec<_>>());
    assert_eq!((outcome.status(), outcome.checks[0].polls, outcome.elapsed.as_secs()), (Status::Ready, 31, 900));
}

#[tokio::test(start_paused = true)]
async fn the_default_pause_grows_from_one_second_to_five() {
    let azure = serving(&[until(900.0, hub("Provisioning")), hub("Provisioned")]);
    assert_eq!(azure.run(json!({"resourceId": HUB})).await.status(), Status::Ready);
    let gaps = gaps(&azure.times(HUB));
    assert_jittered(&gaps, &[1.0, 1.5, 2.25, 3.375]);
    assert_jittered(&gaps[4..], &vec![5.0; gaps.len() - 4]);
    assert!(gaps[4..].windows(2).any(|pair| (pair[0] - pair[1]).abs() > 0.1), "no jitter");
}

#[tokio::test(start_paused = true)]
async fn mean_delay_in_noticing_readiness() {
    let mut random = fastrand::Rng::with_seed(7);
    let mut total = 0.0;
    for seed in 0..200 {
        let ready_at = 900.0 * random.f64();
        let azure = serving(&[until(ready_at, hub("Provisioning")), hub("Provisioned")]);
        total += run(&json!({"resourceId": HUB}), Arc::new(azure.clone()), azure, seed).await.elapsed.as_secs_f64()
            - ready_at;
    }
    // scripts/bench.sh reports this line.
    println!("mean delay: {:.2} s", total / 200.0);
    assert!((0.0..=3.0).contains(&(total / 200.0)));
}

#[tokio::test(start_paused = true)]
async fn the_last_poll_is_at_the_deadline() {
    for (ready_at, status) in [(99.0, Status::Ready), (101.0, Status::TimedOut)] {
        let azure = serving(&[until(ready_at, hub("Provisioning")), hub("Provisioned")]);
        let outcome = azure.run(json!({"resourceId": HUB, "interval": 45, "timeout": 100})).await;
        assert_eq!((outcome.status(), azure.times(HUB)), (status, vec![0.0, 45.0, 90.0, 100.0]));
    }
}

#[tokio::test(start_paused = true)]
async fn a_request_that_hangs_over_the_deadline_makes_way_for_the_last_poll() {
    let azure = serving(&[json!({"fault": "hang"}), hub("Provisioned")]);
    let outcome = azure.run(json!({"resourceId": HUB, "timeout": 10})).await;
    assert_eq!((outcome.status(), azure.times(HUB)), (Status::Ready, vec![0.0, 10.5]));
}

#[tokio::test(start_paused = true)]
async fn faults_back_off_and_use_up_no_iteration() {
    let mut replies = vec![error(503, "Busy"); 7];
    replies.push(hub("Provisioning"));
    let azure = serving(&replies);
    let outcome = azure.run(json!({"resourceId": HUB, "interval": 30, "maxIterations": 2})).await;
    let times = azure.times(HUB);
    assert_jittered(&gaps(&times), &[1.0, 2.0, 4.0, 8.0, 15.0, 15.0, 15.0, 30.0]);
    assert_eq!((outcome.status(), times.len(), outcome.elapsed.as_secs_f64()), (Status::TimedOut, 9, times[8]));
}

#[tokio::test(start_paused = true)]
async fn retry_after_is_respected_even_at_the_cost_of_the_last_poll() {
    let throttled = json!({"status": 429, "headers": {"Retry-After": "40"}});
    let azure = serving(&[hub("Provisioning"), throttled]);
    let outcome = azure.run(json!({"resourceId": HUB, "interval": 5, "timeout": 60})).await;
    assert_eq!((outcome.status(), azure.times(HUB)), (Status::TimedOut, vec![0.0, 5.0, 45.0]));
    let reason = words::reason(&outcome.checks[0]).with_flags();
    assert!(reason.contains("Provisioning") && reason.contains("Retry-After is 40s"), "{reason}");
}

#[tokio::test(start_paused = true)]
async fn a_denial_gets_its_grace_period_and_a_new_token_every_few_minutes() {
    let azure = serving(&[error(403, "AuthorizationFailed")]);
    let outcome = azure.run(json!({"resourceId": HUB})).await;
    assert_eq!((outcome.status(), outcome.elapsed.as_secs()), (Status::Error, 900));
    let renewals = gaps(&azure.times("/token"));
    assert!(renewals.len() >= 4 && renewals.iter().all(|gap| (180.0..200.0).contains(gap)), "{renewals:?}");
}

#[tokio::test(start_paused = true)]
async fn a_later_fault_does_not_hide_a_denial() {
    let azure = serving(&[error(403, "AuthorizationFailed"), json!({"fault": "hang"})]);
    let finding = words::explain_check(&azure.run(json!({"resourceId": HUB, "timeout": 10})).await.checks[0]);
    assert_eq!(
        finding.reason.with_flags(),
        "HTTP 403 AuthorizationFailed (a new role may not work yet; waiting up to 15m); after that, no answer came before the deadline"
    );
    assert!(finding.hint.as_ref().is_some_and(|hint| hint.contains("az role assignment create")));
}

#[tokio::test(start_paused = true)]
async fn a_long_wait_outlives_its_tokens_without_a_401() {
    let azure = serving(&[until(9000.0, hub("Provisioning")), hub("Provisioned")]);
    let outcome = azure.run(json!({"resourceId": HUB, "interval": 60, "timeout": "3h"})).await;
    assert_eq!(
        (outcome.status(), azure.times("/token"), azure.count(401)),
        (Status::Ready, vec![0.0, 3300.0, 6600.0], 0)
    );
}

#[tokio::test(start_paused = true)]
async fn a_valid_token_outlives_a_failed_refresh() {
    let routes =
        json!({HUB: [until(3500.0, hub("Provisioning")), hub("Provisioned")], "/token": [{}, {"status": 500}]});
    let azure = Simulated::new(json!({"routes": routes}));
    let outcome = azure.run(json!({"resourceId": HUB, "interval": 10})).await;
    assert_eq!((outcome.status(), outcome.checks[0].polls), (Status::Ready, 351));
    assert_eq!(azure.times("/token"), [0.0, 3300.0, 3330.0, 3360.0, 3390.0, 3420.0, 3450.0, 3480.0]);
}

#[tokio::test(start_paused = true)]
async fn stable_for_restarts_after_a_404_and_ends_on_time() {
    let azure = serving(&[hub("Provisioned"), hub("Provisioned"), error(404, "ResourceNotFound"), hub("Provisioned")]);
    let outcome = azure.run(json!({"resourceId": HUB, "interval": 10, "stableFor": 25})).await;
    assert_eq!((outcome.status(), azure.times(HUB)), (Status::Ready, vec![0.0, 10.0, 20.0, 30.0, 40.0, 50.0, 55.0]));
}

#[tokio::test(start_paused = true)]
async fn a_resource_that_was_seen_fails_after_it_is_missing_for_two_minutes() {
    let azure = serving(&[hub("Provisioning"), error(404, "ResourceNotFound")]);
    let outcome = azure.run(json!({"resourceId": HUB, "interval": 50})).await;
    assert_eq!((outcome.status(), azure.times(HUB)), (Status::Failed, vec![0.0, 50.0, 100.0, 150.0, 170.0]));
}

#[tokio::test(start_paused = true)]
async fn a_failure_that_may_recover_is_tolerated_for_ten_minutes() {
    let account = HUB.replace("Network/virtualHubs", "CognitiveServices/accounts");
    let state = |state| json!({"body": {"properties": {"provisioningState": state}}});
    for (heals_at, status, seconds) in [(300.0, Status::Ready, 300), (700.0, Status::Failed, 600)] {
        let azure =
            Simulated::new(json!({"routes": {&account: [until(heals_at, state("Failed")), state("Succeeded")]}}));
        let outcome = azure.run(json!({"resourceId": account, "interval": 60, "stableFor": 0})).await;
        assert_eq!((outcome.status(), outcome.elapsed.as_secs()), (status, seconds));
    }
}

#[tokio::test(start_paused = true)]
async fn iterations_set_the_default_deadline() {
    let azure = serving(&[error(500, "Down")]);
    let outcome = azure.run(json!({"resourceId": HUB, "interval": 10, "maxIterations": 3})).await;
    assert_eq!((outcome.status(), outcome.elapsed.as_secs()), (Status::Error, 3 * (10 + 30) + 900));
}

#[tokio::test(start_paused = true)]
async fn an_endless_list_is_refused_at_its_thousandth_page() {
    let pages: Vec<Value> = (0..1100)
        .map(|page| json!({"body": {"value": [], "nextLink": format!("http://127.0.0.1:1{HUBS}?page={page}")}}))
        .collect();
    let azure = Simulated::new(json!({"routes": {HUBS: pages}}));
    let outcome = azure.run(json!({"resourceId": HUBS})).await;
    assert_eq!((outcome.status(), azure.times(HUBS).len()), (Status::Error, 1000));
}
