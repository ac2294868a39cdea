//! A deployment stack's what-if result. The fixture is az's serialisation of a result with each kind of change.

use serde_json::{Value, json};

use crate::support::*;

const RESULT: &str = include_str!("../fixtures/listings/az-stack-what-if.json");

fn wan(name: &str) -> String {
    id(&format!("Microsoft.Network/virtualWans/{name}"))
}

#[test]
fn the_wait_covers_what_is_created_changed_or_deleted() {
    let flags = ["--what-if", "-", "--ignore", "tags", "--dry-run"];
    let spec = World::new().pipe(RESULT.as_bytes(), &flags).exits(0).json();
    assert_eq!(column(&spec, "resourceId"), json!([HUB, wan("changed"), wan("deleted")]));
    assert_eq!(column(&spec, "deleted"), json!([null, null, true]));
    assert_eq!(spec["skipped"], json!([wan("perhaps")]));
}

#[test]
fn the_changes_command_also_lists_the_stacks_manage_and_detach_actions() {
    let run = World::new().pipe(RESULT.as_bytes(), &["changes", "-", "--ignore", "tags", "--exit-code"]).exits(1);
    let lines = [
        format!("Create {HUB}"),
        format!("Modify {}", wan("changed")),
        "  ~ properties.type".to_owned(),
        format!("Manage {}", wan("adopted")),
        format!("Detach {}", wan("detached")),
        format!("Delete {}", wan("deleted")),
        format!("Delete (potential) {}", wan("perhaps")),
        format!("Manage {}", id("Microsoft.Resources/deploymentStacks/main")),
        "7 resources would change".to_owned(),
    ];
    assert_eq!(run.stdout.lines().collect::<Vec<_>>(), lines);
}

#[test]
fn a_result_that_failed_is_unfinished_or_is_incomplete_is_an_error() {
    for (key, value, words) in [
        ("provisioningState", json!("running"), r#"status is "running""#),
        ("error", json!({"code": "InvalidTemplate", "message": "No."}), "InvalidTemplate"),
        ("diagnostics", json!([{"level": "warning", "code": "NestedDeploymentShortCircuited"}]), "incomplete"),
    ] {
        let mut result: Value = serde_json::from_str(RESULT).unwrap();
        result["properties"][key] = value;
        World::new().pipe(result.to_string().as_bytes(), &["--what-if", "-"]).exits(3).says(words);
    }
}
