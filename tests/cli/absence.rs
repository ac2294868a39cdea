//! Gone is gone, however a provider says it. A wrong subscription or endpoint is not.

use serde_json::json;

use crate::support::*;

fn not_found(code: &str, message: &str) -> Reply {
    Reply::json(404, &json!({"error": {"code": code, "message": message}}))
}

#[test]
fn a_topics_subscription_is_told_from_an_azure_subscription() {
    let (world, target) = (World::new(), id("Microsoft.ServiceBus/namespaces/bus/topics/orders/subscriptions/audit"));
    world.serve(&target, [not_found("SubscriptionNotFound", "Subscription does not exist")]);
    world.wait(&[&target, "--deleted"]).exits(0);
    world.run(&[&target, "--once"]).exits(124).says("not found").hides("Reader");
    world.serve(&target, [not_found("SubscriptionNotFound", "The subscription 's' could not be found.")]);
    world.wait(&[&target, "--deleted", "--access-grace", "0"]).exits(3).says("check the subscription id");
}

#[test]
fn a_404_without_a_code_needs_a_proper_answer_above_it_unless_it_is_empty_and_the_resource_was_seen() {
    let page = || text(404, "<html>The proxy knows no such host</html>");
    for (replies, for_all_else, code) in [
        (vec![hub("Provisioned"), text(404, "")], page(), 0),
        (vec![text(404, "")], text(404, ""), 124),
        (vec![text(404, "")], properties(json!({})), 0),
        (vec![hub("Provisioned"), page()], page(), 124),
    ] {
        let world = World::new();
        world.serve("/subscriptions/*", [for_all_else]).serve(HUB, replies);
        world.wait(&[HUB, "--deleted", "--max-iterations", "3"]).exits(code);
    }
}
