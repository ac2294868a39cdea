//! `--ids -`, with what other tools print.

use serde_json::{Value, json};

use crate::support::*;

fn checks_for(input: &Value) -> Run {
    World::new().pipe(serde_json::to_string_pretty(input).unwrap().as_bytes(), &["--ids", "-", "--dry-run"])
}

#[test]
fn each_resources_own_id_is_taken_and_none_that_it_refers_to() {
    let wan = id("Microsoft.Network/virtualWans/wan");
    let hub = json!({"id": HUB, "managedBy": wan, "virtualWan": {"id": wan}, "resources": [{"id": wan}]});
    let in_pulumi = json!([
        {"urn": "stack", "type": "pulumi:pulumi:Stack"},
        {"urn": "password", "type": "random:index:RandomPassword", "id": "correct-horse"},
        {"urn": "hub", "type": "azure-native:network:VirtualHub", "id": HUB, "inputs": {"id": wan}},
        {"urn": "read", "type": "azure-native:network:VirtualWan", "id": wan, "external": true},
        {"urn": "old", "type": "azure-native:network:VirtualWan", "id": wan, "delete": true},
    ]);
    for printed in [
        json!([HUB]),
        json!([hub]),
        json!({"newHub": hub}),
        json!({"value": [hub], "nextLink": null}),
        json!({"value": [hub], "nextLink": ""}),
        json!({"count": 1, "data": [hub], "skip_token": null, "total_records": 1}),
        json!([{"ResourceId": HUB, "ManagedBy": wan}]),
        json!({"outputs": {"WAN": {"value": wan}}, "resources": [{"id": HUB}]}),
        json!({"name": "app", "services": {"api": {"target": {"resourceIds": [HUB]}}}}),
        json!({"version": 3, "deployment": {"resources": in_pulumi}}),
        hub.clone(),
    ] {
        let spec = checks_for(&printed).exits(0).hides("correct-horse").hides("warning").json();
        assert_eq!(column(&spec, "resourceId"), json!([HUB]), "{printed}");
    }
}

#[test]
fn a_pulumi_azure_resource_without_an_id_is_skipped_with_a_warning() {
    let secret =
        json!({"urn": "urn::secret", "type": "azure:keyvault/secret:Secret", "id": "https://v.test/secrets/a"});
    let stack = json!({"version": 3, "deployment": {"resources": [secret, {"type": "azure:network:Hub", "id": HUB}]}});
    checks_for(&stack).exits(0).says("warning: skipped urn::secret: it has no resource id");
}

#[test]
fn an_invalid_id_is_reported_by_position_and_never_quoted() {
    for (input, said) in [
        (format!("{HUB}\r\n\r\ncorrect-horse\r\n"), "line 3 is not a resource id"),
        (json!([HUB, "correct-horse"]).to_string(), "entry 2 is not a resource id"),
        (json!([{"id": HUB}, {"password": "correct-horse"}]).to_string(), "entry 2 has no `id`"),
        (json!({"value": [{"id": HUB}], "nextLink": "correct-horse"}).to_string(), "one page of a longer list"),
        ("[correct-horse".to_owned(), "line 1"),
        ("[]".to_owned(), "holds no id"),
    ] {
        World::new().pipe(input.as_bytes(), &["--ids", "-"]).exits(2).says(said).hides("correct-horse");
    }
}

#[test]
fn one_page_of_a_longer_list_is_refused_in_every_paging_format() {
    for (list, key, value) in [
        ("value", "@odata.nextLink", json!("https://example.test/next")),
        ("data", "skip_token", json!("next")),
        ("data", "$skipToken", json!("next")),
        ("data", "total_records", json!(250)),
        ("data", "resultTruncated", json!("true")),
    ] {
        for elements in [json!([{"id": HUB}]), json!([HUB]), json!([])] {
            checks_for(&json!({list: elements, key: value})).exits(2).says("one page of a longer list");
        }
    }
}
