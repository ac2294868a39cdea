//! Tests probes that delay a resource only while it is new, and related reads that find a resource's real state
//! elsewhere.

use super::*;
use crate::catalogue::Proof;

const ALIAS: &str = "/providers/Microsoft.Subscription/aliases/a";
const CALLER: &str = "11111111-1111-1111-1111-111111111111";
const ENDPOINT: &str = "https://127.0.0.1:1/";
const DAY: u64 = 86_400;

/// Returns, for each unchecked part, whether it is a warning.
fn warnings(outcome: &Outcome) -> Vec<bool> {
    outcome.checks[0].seen.unchecked.iter().map(|part| part.is_a_warning).collect()
}

fn alias(created: Value, subscription: &[Value]) -> Simulated {
    let alias = properties(json!({"provisioningState": "Succeeded", "subscriptionId": "new", "createdTime": created}));
    routes(json!({ALIAS: [alias], "/subscriptions/new": subscription}))
}

fn storage_account(age: u64, access: &str, service: &[Value]) -> (Simulated, Value) {
    let id = id("Storage/storageAccounts/files");
    let account = properties(json!({
        "provisioningState": "Succeeded", "creationTime": seconds_ago(age), "publicNetworkAccess": access,
        "primaryEndpoints": {"blob": ENDPOINT},
    }));
    (routes(json!({&id: [account], "/statecheck-probe": service})), json!({"resourceId": id}))
}

#[tokio::test(start_paused = true)]
async fn a_new_alias_passes_once_its_subscription_answers() {
    let enabled = json!({"body": {"state": "Enabled"}});
    let azure = alias(seconds_ago(5).into(), &[until(200.0, error(403, "AuthorizationFailed")), enabled]);
    let outcome = azure.run(json!({"resourceId": ALIAS})).await;
    assert!(matches!(ending(&outcome), (Status::Ready, 200..300)), "{:?}", ending(&outcome));
    assert_eq!((outcome.checks[0].proof(), warnings(&outcome)), (Some(Proof::Serving), vec![]));
}

#[tokio::test(start_paused = true)]
async fn a_refused_subscription_delays_its_alias_only_while_the_alias_may_be_new() {
    for (created, seconds, warned) in [
        (seconds_ago(400).into(), 200, vec![true]),
        (Value::Null, 600, vec![true]),
        (seconds_ago(DAY).into(), 0, vec![]),
    ] {
        let outcome = alias(created, &[error(403, "AuthorizationFailed")]).run(json!({"resourceId": ALIAS})).await;
        assert_eq!((ending(&outcome), warnings(&outcome)), ((Status::Ready, seconds), warned));
    }
}

#[tokio::test(start_paused = true)]
async fn an_account_unknown_to_its_service_waits_while_new_or_until_the_deadline_when_deep() {
    let unknown = [error(404, "ResourceNotFound")];
    let (azure, spec) = storage_account(100, "Enabled", &unknown);
    let outcome = azure.run(spec).await;
    assert_eq!((ending(&outcome), warnings(&outcome)), ((Status::Ready, 500), vec![true]));

    let (azure, mut spec) = storage_account(100, "Enabled", &unknown);
    spec["depth"] = "deep".into();
    assert_eq!(azure.run(spec).await.status(), Status::TimedOut);
}

#[tokio::test(start_paused = true)]
async fn a_new_accounts_firewall_is_a_warning_only_after_its_service_did_not_know_it() {
    let blocked = || error(403, "AuthorizationFailure");
    let unknown_at_first = vec![until(30.0, error(404, "ResourceNotFound")), blocked()];
    for (service, seconds, is_a_warning) in [(vec![blocked()], 0, false), (unknown_at_first, 500, true)] {
        let (azure, spec) = storage_account(100, "Enabled", &service);
        let outcome = azure.run(spec).await;
        assert_eq!((ending(&outcome), warnings(&outcome)), ((Status::Ready, seconds), vec![is_a_warning]));
    }
}

#[tokio::test(start_paused = true)]
async fn only_a_new_resource_with_a_link_left_unfollowed_has_deeper_checks() {
    for (age, access, is_probed, has_deeper_checks) in
        [(5, "Enabled", true, false), (5, "Disabled", false, true), (DAY, "Enabled", false, false)]
    {
        let (azure, spec) = storage_account(age, access, &[error(403, "AuthorizationPermissionMismatch")]);
        let outcome = azure.run(spec).await;
        assert_eq!(outcome.status(), Status::Ready);
        assert_eq!(!azure.times("/statecheck-probe").is_empty(), is_probed, "{age} {access}");
        assert_eq!(outcome.checks[0].seen.has_deeper_checks, has_deeper_checks, "{age} {access}");
    }
}

#[tokio::test(start_paused = true)]
async fn a_new_linux_site_waits_for_its_container_and_gives_no_warning_without_a_status() {
    let site = id("Web/sites/shop");
    let running = json!({"state": "Running", "lastModifiedTimeUtc": seconds_ago(5)});
    let instance = |state| json!({"body": {"properties": [{"state": state}]}});
    for (status, seconds, warned) in [
        (vec![until(90.0, instance("Starting")), instance("Started")], 90..130, vec![]),
        (vec![instance("Starting")], 595..596, vec![true]),
        (vec![error(400, "BadRequest")], 0..1, vec![false]),
    ] {
        let answer = json!({"body": {"kind": "app,linux", "properties": running}});
        let azure = routes(json!({&site: [answer], format!("{site}/siteStatus"): status}));
        let outcome = azure.run(json!({"resourceId": site})).await;
        assert_eq!((outcome.status(), warnings(&outcome)), (Status::Ready, warned));
        assert!(seconds.contains(&outcome.elapsed.as_secs()), "{:?}", outcome.elapsed);
    }
}

#[tokio::test(start_paused = true)]
async fn a_setting_waits_for_as_long_as_its_server_is_busy() {
    let server = id("DBforPostgreSQL/flexibleServers/orders");
    let setting = format!("{server}/configurations/work_mem");
    let state = |state| properties(json!({"state": state}));
    let azure = routes(json!({
        &server: [until(900.0, state("Updating")), state("Ready")], &setting: [properties(json!({"value": "8192"}))],
    }));
    let outcome = azure.run(json!({"resourceId": setting})).await;
    assert!(matches!(ending(&outcome), (Status::Ready, 900..970)), "{:?}", ending(&outcome));
}

#[tokio::test(start_paused = true)]
async fn the_callers_cosmos_db_role_is_probed_with_the_services_own_form_of_token() {
    let account = id("DocumentDB/databaseAccounts/c");
    let role = format!("{account}/sqlRoleAssignments/r");
    let refused = json!({"status": 403, "headers": {"x-ms-substatus": "5301"}});
    let routes = json!({
        &account: [properties(json!({"documentEndpoint": ENDPOINT}))],
        &role: [properties(json!({"principalId": CALLER}))],
        "/dbs": [until(60.0, refused), json!({"body": {"id": "c"}})],
    });
    let azure = Simulated::new(json!({"routes": routes, "claims": {"oid": CALLER}}));
    let outcome = azure.run(json!({"resourceId": role})).await;
    assert!(matches!(ending(&outcome), (Status::Ready, 60..130)), "{:?}", ending(&outcome));
    assert_eq!(outcome.checks[0].proof(), Some(Proof::Serving));
    let scenario = azure.0.borrow();
    let probe = scenario.log.iter().find(|request| request.path == "/dbs").unwrap();
    assert!(probe.headers["authorization"].starts_with("type%3Daad%26ver%3D1.0%26sig%3D"));
}
