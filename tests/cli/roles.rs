//! The messages that are printed while roles are waited for by time alone.

use serde_json::json;

use crate::support::*;

const PRINCIPAL: &str = "33333333-3333-3333-3333-333333333333";
const DEFINITION: &str = "/providers/Microsoft.Authorization/roleDefinitions/4633458b-17de-408a-b874-0445c86b69e6";

/// Serves `count` role assignments that were just created for another identity, and returns their ids.
fn new_roles(world: &World, count: usize) -> Vec<String> {
    let vault = id("Microsoft.KeyVault/vaults/keys");
    let assignments = format!("{vault}/providers/Microsoft.Authorization/roleAssignments/");
    let created = jiff::Timestamp::now().to_string();
    let role = json!({"principalId": PRINCIPAL, "roleDefinitionId": DEFINITION, "scope": vault, "createdOn": created});
    let permissions = json!([{"dataActions": ["Microsoft.KeyVault/vaults/secrets/getSecret/action"]}]);
    world.serve(&format!("{assignments}*"), [properties(role)]);
    world.serve(DEFINITION, [properties(json!({"roleName": "Key Vault Secrets User", "permissions": permissions}))]);
    (0..count).map(|number| format!("{assignments}22222222-2222-2222-2222-2222222222{number:02}")).collect()
}

fn lines_about_waiting_by_time(run: &Run) -> Vec<&str> {
    run.stderr.lines().filter(|line| line.starts_with('[') && line.contains("by time alone")).collect()
}

#[test]
fn a_role_is_described_by_its_name_principal_scope_and_the_end_of_its_wait() {
    let world = World::new();
    let run = world.run(&[&new_roles(&world, 1)[0], "--once"]).exits(124);
    let label = format!(r#"role "Key Vault Secrets User" of {PRINCIPAL} on key vault "keys""#);
    run.says(&format!("error: {label} is not ready")).says("until it is 2m old");
}

#[test]
fn forty_roles_are_one_line() {
    let (world, main) = (World::new(), id("Microsoft.Resources/deployments/main"));
    let roles = new_roles(&world, 40);
    world.serve(&main, [deployed(&roles.iter().map(String::as_str).collect::<Vec<_>>())]);
    // The hub's failure ends the run, long after each role has had its first poll.
    world.serve(HUB, vec![hub("Provisioning"); 50].into_iter().chain([hub("Failed")]));
    let run = world.wait(&[&main, HUB]).exits(1);
    let lines = lines_about_waiting_by_time(&run);
    assert!(
        matches!(lines[..], [line] if line.contains("39 more like it") && line.contains("UTC; --settle")),
        "{lines:#?}"
    );
    assert_eq!(world.requests(DEFINITION).len(), 1);
}
