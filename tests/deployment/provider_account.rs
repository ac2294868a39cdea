//! Which of az's accounts the Terraform provider asks for a token.

use serde_json::json;

use crate::support::*;
use crate::tofu::{configure, with_the_provider};
use crate::tool;

const MANAGEMENT_GROUP: &str = "/providers/Microsoft.Management/managementGroups/corp";
const SUBSCRIPTION: &str = "11111111-1111-1111-1111-111111111111";
const TENANT: &str = "22222222-2222-2222-2222-222222222222";

/// A world whose az logs its arguments in az.log, and runs `first` before it answers.
fn with_az(first: &str) -> World {
    let mut world = with_the_provider();
    world.unset("ARM_USE_MSI").serve(HUB, [hub("Provisioned")]).serve(MANAGEMENT_GROUP, [properties(json!({}))]);
    let answer = json!({"accessToken": TOKEN_PREFIX, "expires_on": 4_000_000_000_u64, "tokenType": "Bearer"});
    world.script("az", &format!("echo \"$@\" >> \"$HOME/az.log\"\n{first}\necho '{answer}'"));
    world.script("azd", "echo \"$@\" >> \"$HOME/azd.log\"; exit 1");
    world
}

fn plan(world: &World, settings: &str, target: &str) -> Run {
    world.file("az.log", "");
    configure(
        world,
        &format!("provider \"statecheck\" {{\n{settings}\n}}\ndata \"statecheck_ready\" \"it\" {{\n{target}\n}}"),
    );
    let path = format!("{}:{}", world.path(""), std::env::var("PATH").unwrap());
    Run::of(tool(world, "tofu").env("PATH", path).args(["plan", "-no-color"]))
}

/// Returns the arguments that follow the scope in each of az's token requests.
fn accounts_asked_for(world: &World) -> Vec<String> {
    let log = world.read("az.log");
    log.lines().filter_map(|line| Some(line.split_once("/.default")?.1.trim().to_owned())).collect()
}

#[test]
fn az_gets_the_targets_subscription_or_else_the_providers_subscription_or_tenant() {
    let world = with_az("");
    world.serve("/v1.0/*", [Reply::json(200, &json!({"id": TENANT}))]).serve("/health", [text(200, "ok")]);
    let tenant = format!("tenant_id = \"{TENANT}\"");
    let both = format!("{tenant}\nsubscription_id = \"{SUBSCRIPTION}\"");
    let group = format!("resource_id = \"{MANAGEMENT_GROUP}\"");
    let application = format!("resource_id = \"/applications/{TENANT}\"");
    let url = r#"checks = [{ url = "SIMULATOR/health", audience = "api://orders" }]"#;
    for (settings, target, expected) in [
        (&*both, "resource_id = \"HUB\"", "--subscription s".to_owned()),
        (&both, &group, format!("--subscription {SUBSCRIPTION}")),
        (&both, &application, format!("--subscription {SUBSCRIPTION}")),
        (&tenant, &group, format!("--tenant {TENANT}")),
        (&tenant, url, format!("--tenant {TENANT}")),
        ("", &group, String::new()),
    ] {
        plan(&world, settings, target).exits(0);
        assert_eq!(accounts_asked_for(&world), [expected], "{settings} {target}");
    }
}

#[test]
fn an_invalid_tenant_or_subscription_id_is_refused_and_reaches_no_shell() {
    let world = with_az("");
    for (argument, value) in [("tenant_id", "a;b"), ("subscription_id", "My Subscription"), ("tenant_id", "--debug")] {
        let run = plan(&world, &format!("{argument} = \"{value}\""), &format!("resource_id = \"{MANAGEMENT_GROUP}\""));
        run.exits(1).says(&format!("`{argument}`"));
        assert_eq!(world.read("az.log"), "");
    }
}

#[test]
fn az_is_retried_without_the_tenant_only_if_it_rejects_that_option() {
    let world = with_az(r#"case "$*" in *--tenant*) cat "$HOME/refusal" >&2; exit 1;; esac"#);
    let (settings, target) = (format!("tenant_id = \"{TENANT}\""), format!("resource_id = \"{MANAGEMENT_GROUP}\""));
    world.file("refusal", "ERROR: Tenant shouldn't be specified for managed identity account");
    plan(&world, &settings, &target).exits(0);
    assert_eq!(accounts_asked_for(&world), [format!("--tenant {TENANT}"), String::new()]);

    world.file("refusal", "ERROR: AADSTS50020");
    plan(&world, &settings, &target).exits(1).says("AADSTS50020");
    assert_eq!(accounts_asked_for(&world), [format!("--tenant {TENANT}")]);
    assert!(world.read("azd.log").contains(&format!("--tenant-id {TENANT}")));
}
