//! A file of the wrong kind is refused. The error says what the file looks like, and quotes none of its values.

use serde_json::json;

use crate::support::*;

const SECRET: &str = "correct-horse";

#[test]
fn each_flag_says_what_another_flags_file_looks_like() {
    let state =
        json!({"format_version": "1.0", "values": {"outputs": {"hub": {"value": HUB}, "key": {"value": SECRET}}}});
    // Each row has the file, the flag that accepts it, and how the other flags' errors describe it.
    let files = [
        (state.to_string(), "--terraform-state", "a Terraform state"),
        (
            json!({"changes": [{"resourceId": HUB, "changeType": "Create"}]}).to_string(),
            "--what-if",
            "a what-if result",
        ),
        (include_str!("../fixtures/listings/az-stack-what-if.json").to_owned(), "--what-if", "a deployment stack's"),
        (include_str!("../fixtures/listings/tofu-output.json").to_owned(), "--ids", "the outputs of Terraform"),
        (json!({"version": 3, "deployment": {"resources": []}}).to_string(), "--ids", "a Pulumi stack"),
        (json!({"status": SECRET, "hub": HUB}).to_string(), "--ids", "a JSON object of another kind"),
        (format!("KEY=\"{SECRET}\"\nHUB=\"{HUB}\"\n"), "--ids", "a list of outputs or variables"),
        (format!("{HUB}\n"), "--ids", "a list of ids"),
        (json!({"error": {"code": "Gone", "target": HUB}}).to_string(), "--what-if", "an error from Azure"),
        (json!({"$schema": "s", "contentVersion": "1", "parameters": {"a": HUB}}).to_string(), "", "an ARM template"),
        (json!({"checks": [{"resourceId": HUB}]}).to_string(), "", "a spec"),
        (format!("# a.b:\nresource \"a\" \"b\" {{\n    id = \"{HUB}\"\n}}\n"), "", "Terraform's text"),
        (format!("Name    Key\n------  -----\nhub     {SECRET}\n"), "", "a table"),
        (format!("- id: {HUB}\n  key: {SECRET}\n"), "", "YAML"),
        (format!("<html>{SECRET}</html>"), "", "HTML"),
        (format!("{SECRET}\n"), "", "plain text"),
    ];
    let world = World::new();
    for (file, its_flag, looks_like) in files {
        for flag in ["--ids", "--terraform-state", "--what-if"].into_iter().filter(|flag| *flag != its_flag) {
            world
                .pipe(file.as_bytes(), &[flag, "-"])
                .exits(2)
                .says(&format!("it looks like {looks_like}"))
                .hides(SECRET);
        }
    }
    assert_eq!(world.request_count(), 0);
}
