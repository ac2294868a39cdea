//! `--deleted`, `--purged` and `--deletable` over time.

use super::*;

fn gone() -> Value {
    error(404, "ResourceNotFound")
}

fn list(elements: Value) -> Value {
    json!({"body": {"value": elements}})
}

#[tokio::test(start_paused = true)]
async fn a_deletion_fails_only_where_this_run_saw_it_turn() {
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
async fn a_lock_is_gone_after_twelve_looks_in_a_row() {
    let lock = id("Authorization/locks/keep");
    let azure = routes(json!({&lock: [gone(), properties(json!({"level": "CanNotDelete"})), gone()]}));
    let outcome = azure.run(json!({"resourceId": lock, "deleted": true})).await;
    assert_eq!((outcome.status(), azure.times(&lock).len()), (Status::Ready, 14));
}

#[tokio::test(start_paused = true)]
async fn purged_waits_for_the_twin_and_then_for_the_name() {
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
async fn a_list_of_twins_that_cannot_be_read_stops_purged_and_not_deleted() {
    for (goal, status) in [("purged", Status::Error), ("deleted", Status::Ready)] {
        let twins = "/subscriptions/s/providers/Microsoft.CognitiveServices/deletedAccounts";
        let azure = routes(json!({twins: [error(403, "AuthorizationFailed")]}));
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
