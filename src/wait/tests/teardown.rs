//! Tests how `--deleted`, `--purged` and `--deletable` behave over time.

use super::*;

fn gone() -> Value {
    error(404, "ResourceNotFound")
}

fn list(elements: Value) -> Value {
    json!({"body": {"value": elements}})
}

#[tokio::test(start_paused = true)]
async fn a_deletion_fails_only_if_this_run_saw_deleting_change_to_failed() {
    let state = |state| properties(json!({"provisioningState": state}));
    for (replies, status) in [
        (json!([state("Deleting"), state("Failed")]), Status::Failed),
        (json!([state("Failed"), state("Deleting"), gone()]), Status::Ready),
        (json!([state("Failed")]), Status::TimedOut),
    ] {
        assert_eq!(
            routes(json!({HUB: replies})).run(json!({"resourceId": HUB, "deleted": true})).await.status(),
            status
        );
    }
}

#[tokio::test(start_paused = true)]
async fn a_lock_is_gone_after_twelve_consecutive_polls() {
    let lock = id("Authorization/locks/keep");
    let azure = routes(json!({&lock: [gone(), properties(json!({"level": "CanNotDelete"})), gone()]}));
    let outcome = azure.run(json!({"resourceId": lock, "deleted": true})).await;
    assert_eq!((outcome.status(), azure.times(&lock).len()), (Status::Ready, 14));
}

#[tokio::test(start_paused = true)]
async fn purged_waits_for_the_purge_and_then_for_the_name() {
    let provider = "/subscriptions/s/providers/Microsoft.KeyVault";
    let name = |is_free| json!({"body": {"nameAvailable": is_free}});
    let azure = routes(json!({
        format!("{provider}/deletedVaults"): [until(60.0, list(json!([{"name": "KEYS"}]))), list(json!([{"name": "other"}]))],
        format!("{provider}/checkNameAvailability"): [until(120.0, name(false)), name(true)],
    }));
    let outcome = azure.run(json!({"resourceId": id("KeyVault/vaults/keys"), "purged": true, "interval": 30})).await;
    assert_eq!(ending(&outcome), (Status::Ready, 120));
}

#[tokio::test(start_paused = true)]
async fn a_list_of_soft_deleted_resources_that_cannot_be_read_stops_purged_and_not_deleted() {
    for (goal, status) in [("purged", Status::Error), ("deleted", Status::Ready)] {
        let deleted = "/subscriptions/s/providers/Microsoft.CognitiveServices/deletedAccounts";
        let azure = routes(json!({deleted: [error(403, "AuthorizationFailed")]}));
        let outcome = azure.run(json!({"resourceId": id("CognitiveServices/accounts/ai"), goal: true})).await;
        assert_eq!(outcome.status(), status);
    }
}

#[tokio::test(start_paused = true)]
async fn deletable_waits_for_a_lock_above_it_and_not_for_a_neighbours() {
    let (disk, locks) = (id("Compute/disks/d"), "providers/Microsoft.Authorization/locks");
    let lock_on = |scope: &str| list(json!([{"id": format!("{scope}/{locks}/keep"), "name": "keep"}]));
    for (locked, seconds) in [(GROUP.to_owned(), 210), (id("Compute/disks/d2"), 0)] {
        let azure = routes(json!({
            &disk: [properties(json!({"provisioningState": "Succeeded", "diskState": "Unattached"}))],
            format!("{disk}/{locks}"): [list(json!([]))],
            format!("{GROUP}/{locks}"): [until(100.0, lock_on(&locked)), list(json!([]))],
        }));
        let outcome = azure.run(json!({"resourceId": disk, "deletable": true, "interval": 10})).await;
        assert_eq!(ending(&outcome), (Status::Ready, seconds));
    }
}

#[tokio::test(start_paused = true)]
async fn an_unrecognised_404_counts_once_an_ancestor_gets_a_recognisable_answer() {
    let (service, api) = (id("ApiCenter/services/center"), id("ApiCenter/services/center/workspaces/default"));
    let unrecognised = || error(404, "404");
    for (service_reply, group_reply, status) in [
        (properties(json!({})), unrecognised(), Status::Ready),
        (gone(), unrecognised(), Status::Ready),
        (error(403, "AuthorizationFailed"), unrecognised(), Status::Ready),
        (unrecognised(), properties(json!({})), Status::Ready),
        (unrecognised(), unrecognised(), Status::TimedOut),
        (error(404, "InvalidResourceType"), unrecognised(), Status::TimedOut),
    ] {
        let azure = routes(json!({
            &api: [unrecognised()], &service: [service_reply],
            GROUP: [group_reply], "/subscriptions/s": [unrecognised()],
        }));
        let outcome = azure.run(json!({"resourceId": api, "deleted": true, "apiVersion": "2024-03-01"})).await;
        assert_eq!(outcome.status(), status, "{}", rendered(&outcome));
    }
}

#[tokio::test(start_paused = true)]
async fn a_404_about_the_subscription_type_or_operation_is_not_a_deletion() {
    for code in ["InvalidResourceType", "SubscriptionNotFound", "ApiVersionNotFound", "OperationNotSupported"] {
        let azure = routes(json!({HUB: [hub("Provisioned"), error(404, code)], GROUP: [properties(json!({}))]}));
        assert_ne!(azure.run(json!({"resourceId": HUB, "deleted": true})).await.status(), Status::Ready, "{code}");
    }
}

#[tokio::test(start_paused = true)]
async fn a_secret_that_has_only_just_gone_may_yet_be_soft_deleted() {
    let (vault, secret) = (id("KeyVault/vaults/keys"), id("KeyVault/vaults/keys/secrets/s"));
    let (absent, kept) = (error(404, "SecretNotFound"), json!({"body": {"recoveryId": "r"}}));
    let going = json!([until(5.0, properties(json!({}))), gone()]);
    for (own, in_the_vault, seconds) in [
        (json!([gone()]), json!([absent]), 0),
        (going.clone(), json!([absent]), 130),
        (going.clone(), json!([until(100.0, absent.clone()), until(300.0, kept.clone()), absent]), 300),
        (going, json!([until(20.0, absent.clone()), until(40.0, kept), absent]), 40),
    ] {
        let azure = routes(json!({
            &secret: own,
            &vault: [properties(json!({"vaultUri": "https://127.0.0.1:1/"}))],
            "/deletedsecrets/s": in_the_vault,
        }));
        let outcome = azure.run(json!({"resourceId": secret, "purged": true, "interval": 10})).await;
        assert_eq!(ending(&outcome), (Status::Ready, seconds), "{}", rendered(&outcome));
    }
}

#[tokio::test(start_paused = true)]
async fn purge_protection_fails_the_wait_only_if_it_outlasts_the_deadline() {
    let provider = "/subscriptions/s/providers/Microsoft.KeyVault";
    let end = jiff::Timestamp::UNIX_EPOCH + START + Duration::from_secs(1800);
    let kept = json!([{"name": "keys", "properties": {"purgeProtectionEnabled": true, "scheduledPurgeDate": end.to_string()}}]);
    for (timeout, expected) in [("20m", (Status::Failed, 0)), ("40m", (Status::Ready, 1800))] {
        let azure = routes(json!({
            format!("{provider}/deletedVaults"): [until(1800.0, list(kept.clone())), list(json!([]))],
            format!("{provider}/checkNameAvailability"): [{"body": {"nameAvailable": true}}],
        }));
        let spec =
            json!({"resourceId": id("KeyVault/vaults/keys"), "purged": true, "interval": 60, "timeout": timeout});
        assert_eq!(ending(&azure.run(spec).await), expected);
    }
}

#[tokio::test(start_paused = true)]
async fn a_fault_in_a_list_of_soft_deleted_resources_does_not_make_a_group_count_as_purged() {
    let vaults = "/subscriptions/s/providers/Microsoft.KeyVault/deletedVaults";
    let left = json!([{"name": "keys", "properties": {"vaultId": id("KeyVault/vaults/keys").to_uppercase()}}]);
    for (replies, status) in [
        (json!([until(100.0, error(503, "Busy")), list(left)]), Status::TimedOut),
        (json!([error(409, "MissingSubscriptionRegistration")]), Status::Ready),
    ] {
        let azure = routes(json!({vaults: replies}));
        let outcome = azure.run(json!({"resourceId": GROUP, "purged": true, "timeout": 300})).await;
        assert_eq!(outcome.status(), status, "{}", rendered(&outcome));
    }
}

#[tokio::test(start_paused = true)]
async fn a_deny_assignment_blocks_deletable_only_if_it_certainly_forbids_the_deletion() {
    let disk = id("Compute/disks/d");
    for (change, status) in [
        (json!({}), Status::TimedOut),
        (json!({"scope": GROUP}), Status::TimedOut),
        (json!({"permissions": [{"actions": ["*"], "notActions": ["*/read"]}]}), Status::TimedOut),
        (json!({"scope": GROUP, "doNotApplyToChildScopes": true}), Status::Ready),
        (json!({"scope": id("Compute/disks/d2")}), Status::Ready),
        (json!({"permissions": [{"actions": ["*/write"]}]}), Status::Ready),
        (json!({"permissions": [{"actions": ["*"], "notActions": ["Microsoft.Compute/disks/delete"]}]}), Status::Ready),
        (json!({"principals": [{"id": "someone-else", "type": "User"}]}), Status::Ready),
        (json!({"excludePrincipals": [{"id": "operators", "type": "Group"}]}), Status::Ready),
        (json!({"denyAssignmentEffect": "audit"}), Status::Ready),
    ] {
        let mut denial = json!({
            "denyAssignmentName": "of the stack",
            "scope": disk,
            "permissions": [{"actions": ["*/delete"]}],
            "principals": [{"id": "00000000-0000-0000-0000-000000000000", "type": "SystemDefined"}],
        });
        denial.as_object_mut().unwrap().extend(change.as_object().unwrap().clone());
        let azure = routes(json!({
            &disk: [properties(json!({"provisioningState": "Succeeded", "diskState": "Unattached"}))],
            format!("{disk}/providers/Microsoft.Authorization/locks"): [list(json!([]))],
            format!("{disk}/providers/Microsoft.Authorization/denyAssignments"): [list(json!([{"properties": denial}]))],
        }));
        let outcome = azure.run(json!({"resourceId": disk, "deletable": true, "timeout": 60})).await;
        assert_eq!(outcome.status(), status, "{change}");
    }
}
