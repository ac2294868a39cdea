//! What `--deleted`, `--purged` and `--deletable` send, and what they say.

use serde_json::json;

use crate::support::*;

fn gone() -> Reply {
    Reply::error(404, "ResourceNotFound")
}

fn in_the_subscription(path: &str) -> String {
    format!("{}/providers/Microsoft.{path}", id("Microsoft.Web/sites/x").split("/resourceGroups").next().unwrap())
}

#[test]
fn cosmos_db_is_asked_for_its_name_with_a_head() {
    let (world, name) = (World::new(), "/providers/Microsoft.DocumentDB/databaseAccountNames/orders");
    world.serve(name, [text(200, ""), text(404, "")]);
    let run = world.wait(&[&id("Microsoft.DocumentDB/databaseAccounts/orders"), "--purged"]).exits(0);
    run.says("name: it is still taken").says("name: it is free").says("its provider calls the name free");
    assert_eq!(world.requests(name).iter().map(|request| &*request.method).collect::<Vec<_>>(), ["HEAD", "HEAD"]);
}

#[test]
fn redis_reports_a_free_name_with_an_empty_response() {
    let (world, check) = (World::new(), in_the_subscription("Cache/checkNameAvailability"));
    world.serve(&check, [Reply::error(409, "NameNotAvailable"), text(200, "")]);
    world.wait(&[&id("Microsoft.Cache/redis/sessions"), "--purged"]).exits(0).says("name: it is still taken");
    assert_eq!(world.requests(&check).len(), 2);
}

#[test]
fn a_denied_name_check_is_a_warning_where_it_is_optional_and_its_hint_works() {
    let (world, bus) = (World::new(), id("Microsoft.ServiceBus/namespaces/orders"));
    world.serve(&in_the_subscription("ServiceBus/checkNameAvailability"), [Reply::error(403, "AuthorizationFailed")]);
    world.wait(&[&bus, "--purged"]).exits(0).says("warning").says("whether its name is free could not be read");
    let strict = world.wait(&[&bus, "--purged", "--strict"]).exits(3);
    strict.says("Microsoft.ServiceBus/checkNameAvailability/*").says("use --deleted").hides("--depth");
    world.wait(&[&bus, "--deleted", "--strict"]).exits(0);
}

#[test]
fn a_read_that_is_not_offered_leads_to_a_hint_that_works() {
    let (world, account) = (World::new(), id("Microsoft.Storage/storageAccounts/files"));
    world.run(&[&account, "--purged", "--strict", "--once"]).exits(3).says("use --deleted").hides("--depth");
    world.serve(&account, [properties(json!({"provisioningState": "Succeeded"}))]);
    world.run(&[&account, "--deletable", "--strict", "--once"]).exits(3).says("use --idle").hides("--depth");
    world.run(&[&account, "--idle", "--strict", "--once"]).exits(0);
}

#[test]
fn purged_says_when_it_was_the_same_as_deleted() {
    World::new()
        .wait(&[&id("Microsoft.Network/virtualHubs/hub"), "--purged"])
        .exits(0)
        .says("--purged was the same as --deleted");
}

#[test]
fn purged_is_an_error_if_the_soft_deleted_resource_cannot_be_read() {
    let (world, workspace) = (World::new(), id("Microsoft.MachineLearningServices/workspaces/ml"));
    world.wait(&[&workspace, "--purged"]).exits(3).says("keeps its name for 14 days").says("use --deleted");
    world.wait(&[&workspace, "--deleted"]).exits(0);
}

#[test]
fn a_delay_after_deletion_is_mentioned_only_if_the_deletion_was_observed() {
    for (kind, words) in [
        ("Microsoft.Storage/storageAccounts/files/blobServices/default/containers/in", "at least 30 seconds"),
        ("Microsoft.Network/networkInterfaces/web", "180 seconds"),
    ] {
        let world = World::new();
        world.serve(&id(kind), [properties(json!({})), gone()]);
        world.wait(&[&id(kind), "--deleted"]).exits(0).says(words);
        world.wait(&[&id(kind), "--deleted"]).exits(0).hides(words);
    }
}
