//! A resource counts as deleted however its provider words the 404. A wrong subscription or endpoint does not count.

use serde_json::json;

use crate::support::*;

fn not_found(code: &str, message: &str) -> Reply {
    Reply::json(404, &json!({"error": {"code": code, "message": message}}))
}

#[test]
fn a_missing_topic_subscription_is_distinguished_from_a_missing_azure_subscription() {
    let (world, target) = (World::new(), id("Microsoft.ServiceBus/namespaces/bus/topics/orders/subscriptions/audit"));
    world.serve(&target, [not_found("SubscriptionNotFound", "Subscription does not exist")]);
    world.wait(&[&target, "--deleted"]).exits(0);
    world.run(&[&target, "--once"]).exits(124).says("not found").hides("Reader");
    world.serve(&target, [not_found("SubscriptionNotFound", "The subscription 's' could not be found.")]);
    world.wait(&[&target, "--deleted", "--access-grace", "0"]).exits(3).says("check the subscription id");
}

#[test]
fn a_404_without_a_code_needs_a_valid_parent_response_unless_it_is_empty_and_the_resource_was_seen() {
    let page = || text(404, "<html>The proxy knows no such host</html>");
    for (replies, fallback, code) in [
        (vec![hub("Provisioned"), text(404, "")], page(), 0),
        (vec![text(404, "")], text(404, ""), 124),
        (vec![text(404, "")], properties(json!({})), 0),
        (vec![hub("Provisioned"), page()], page(), 124),
    ] {
        let world = World::new();
        world.serve("/subscriptions/*", [fallback]).serve(HUB, replies);
        world.wait(&[HUB, "--deleted", "--max-iterations", "3"]).exits(code);
    }
}
