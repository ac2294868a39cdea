//! Other tools' outputs, piped to `--ids -`. The fixtures are what OpenTofu printed.

use serde_json::{Value, json};

use crate::support::*;

const SECRET: &str = "correct-horse";

fn pipe(input: &[u8]) -> Run {
    World::new().pipe(input, &["--ids", "-", "--dry-run", "--verbose"]).hides(SECRET)
}

fn ids_in(input: &str) -> Value {
    let spec = pipe(input.as_bytes()).exits(0).hides("warning").hides("\"found\"").json();
    column(&spec, "resourceId")
}

fn wan(name: &str) -> String {
    id(&format!("Microsoft.Network/virtualWans/{name}"))
}

#[test]
fn opentofus_outputs_give_each_id_at_any_depth() {
    let as_json = include_str!("../fixtures/listings/tofu-output.json");
    let all = json!([wan("west"), wan("hidden"), HUB, wan("a"), wan("b")]);
    assert_eq!(ids_in(as_json), all);
    assert_eq!(ids_in(&format!("{as_json}{{}}\n{as_json}")), all);
    // OpenTofu's text format hides sensitive outputs.
    let as_text = include_str!("../fixtures/listings/tofu-output.txt");
    assert_eq!(ids_in(as_text), json!([wan("west"), HUB, wan("a"), wan("b")]));
}

#[test]
fn pulumis_and_azds_outputs_are_read_in_each_of_their_forms() {
    let wan = wan("a");
    for printed in [
        json!({"hub": HUB, "key": SECRET, "wans": [wan]}).to_string(),
        json!({"id": HUB, "name": "hub", "resourceIds": [wan, SECRET]}).to_string(),
        json!({"data": [{"id": HUB}], "wan": wan}).to_string(),
        json!({"KEY": SECRET, "IDS": json!([HUB, wan]).to_string()}).to_string(),
        format!("KEY=\"{SECRET}\\\"\"\nPORT=80\nIDS=\"[\\\"{HUB}\\\",\\\"{wan}\\\"]\"\n"),
        format!("# dev\nexport IDS={HUB},{wan} # both\nKEY='{SECRET}'\n# OLD={GROUP}\n"),
        format!("hub={HUB}\nkey={SECRET}\nwans=\\[\\\"{wan}\\\"]\n"),
        format!("$hub = '{HUB}'\n$key = '{SECRET}'\n$wans = '[\"{wan}\"]'\n"),
        format!(
            "Current stack outputs (3):\n    OUTPUT  VALUE\n    hub     {HUB}\n    key     {SECRET}\n    wans    [\"{wan}\"]\n"
        ),
    ] {
        assert_eq!(ids_in(&printed), json!([HUB, wan]), "{printed}");
    }
}

#[test]
fn values_that_powershell_saved_give_the_same_ids() {
    let text = format!("\u{feff}KEY=\"{SECRET}\"\r\nHUB=\"{HUB}\"\r\n");
    let in_utf16: Vec<u8> = text.encode_utf16().flat_map(u16::to_le_bytes).collect();
    for saved in [text.as_bytes(), &in_utf16] {
        assert_eq!(column(&pipe(saved).exits(0).json(), "resourceId"), json!([HUB]));
    }
}

#[test]
fn a_value_that_merely_contains_an_id_is_never_printed() {
    for value in [
        format!("https://example.test{HUB}/{SECRET}/a"),
        format!("subscriptions/{SECRET}"),
        format!("/groups/{SECRET}"),
    ] {
        assert_eq!(ids_in(&json!({"hub": HUB, "other": value}).to_string()), json!([HUB]));
    }
    for rest in ["?sig=", ";key=", "|", "/", "\n", ",", "#", " ", ":"] {
        let outputs = json!({"hub": HUB, "other": format!("{HUB}{rest}{SECRET}")}).to_string();
        pipe(outputs.as_bytes()).exits(0).says(r#"warning: skipped "output other": it has no resource id"#);
    }
}

#[test]
fn outputs_without_an_id_or_cut_short_are_refused() {
    for (input, words) in [
        (
            json!({"key": {"sensitive": true, "type": "string", "value": SECRET}}).to_string(),
            "no value is a resource id",
        ),
        (json!({"id": SECRET, "port": 80}).to_string(), "no value is a resource id"),
        (format!("KEY=\"{SECRET}\"\n"), "no value is a resource id"),
        (format!("KEY=\"{SECRET}\"\nHUB=\"{GROUP}"), "line 2 starts like a resource id, but its quote is not closed"),
        (format!("{{\"hub\": \"{HUB}\", \"key\": {SECRET}}}"), "line 1"),
    ] {
        pipe(input.as_bytes()).exits(2).says(words);
    }
}
