//! Checks that the manual, the schema and the binary agree.

use std::collections::BTreeSet;

use regex_lite::Regex;
use serde_json::{Value, json};

use crate::support::*;

pub fn page(path: &str) -> String {
    std::fs::read_to_string(in_project(path)).unwrap()
}

fn pages() -> Vec<(String, String)> {
    let in_folder = |folder: &'static str| {
        let entries = std::fs::read_dir(in_project(folder)).unwrap();
        entries.map(move |entry| format!("{folder}/{}", entry.unwrap().file_name().display()))
    };
    let docs = in_folder("docs").chain(in_folder("docs/maintainers")).filter(|path| path.ends_with(".md"));
    docs.chain(["README.md", "CHANGELOG.md"].map(str::to_owned)).map(|path| (path.clone(), page(&path))).collect()
}

fn matches(pattern: &str, text: &str) -> BTreeSet<String> {
    Regex::new(pattern).unwrap().captures_iter(text).map(|found| found[1].to_owned()).collect()
}

fn help() -> String {
    let world = World::new();
    [&[][..], &["changes"], &["rules"], &["show"], &["terraform", "install"]]
        .map(|command| world.run(&[command, &["--help"]].concat()).exits(0).stdout)
        .concat()
}

/// Runs a line of the manual in a shell, with its placeholders set and `extra` added to each check's command.
pub fn run_line(world: &World, line: &str, extra: &str) -> Run {
    let wrapper = format!(
        r#"statecheck() {{ case $1 in --*|-g|/*) "$BINARY" "$@" {extra};; *) "$BINARY" "$@";; esac; }}; {line}"#
    );
    let values = [
        ("BINARY", BINARY),
        ("ID", HUB),
        ("HUB", HUB),
        ("APP", &id("Microsoft.App/containerApps/api")),
        ("GATEWAY", &id("Microsoft.Network/applicationGateways/front")),
        ("ASSIGNMENT", &id("Microsoft.Authorization/roleAssignments/a")),
        ("POLICY", "/subscriptions/s/providers/Microsoft.Authorization/policyDefinitions/p"),
        ("OBJECT", "33333333-3333-3333-3333-333333333333"),
        ("VAULT", &id("Microsoft.KeyVault/vaults/keys")),
        ("SUBNET", &id("Microsoft.Network/virtualNetworks/net/subnets/apps")),
        ("SITE", &id("Microsoft.Web/sites/site")),
        ("ENDPOINT", &id("Microsoft.Network/privateEndpoints/files")),
        ("ALIAS", "shop"),
        ("GROUP", "g"),
        ("DEPLOYMENT", &id("Microsoft.Resources/deployments/main")),
        ("SUBSCRIPTION", "s"),
        ("AZURE_SUBSCRIPTION_ID", "s"),
        ("AZURE_RESOURCE_GROUP", "g"),
        ("KEY", "k"),
    ];
    Run::of(world.command("/bin/sh").envs(values).args(["-c", &wrapper]))
}

#[test]
fn the_catalogue_page_is_generated_from_the_rules() {
    assert!(
        World::new().run(&["rules", "--markdown"]).stdout == page("docs/catalogue.md"),
        "run: cargo run -q -- rules --markdown > docs/catalogue.md"
    );
}

#[test]
fn the_reference_has_every_flag_and_variable_and_the_manual_invents_none() {
    let (help, reference) = (
        help(),
        ["reference", "signing-in", "pipelines", "terraform"].map(|name| page(&format!("docs/{name}.md"))).concat(),
    );
    let flags = matches(r"(--[a-z-]+)", &help);
    let variables = matches(r"\b([A-Z]+(?:_[A-Z]+)+)\b", &help);
    assert!(flags.len() > 40 && variables.len() > 20);
    for name in flags.iter().chain(&variables) {
        assert!(reference.contains(&format!("`{name}")), "the reference pages lack {name}");
    }
    let script_flags = matches(r"(--[a-z-]+)", &(page("scripts/publish.sh") + &page("scripts/install.sh")));
    for (path, text) in pages() {
        for flag in matches(r"`(--[a-z-]+)", &text) {
            assert!(flags.contains(&flag) || script_flags.contains(&flag), "{path} names {flag}");
        }
    }
}

#[test]
fn each_default_in_the_help_is_accepted_as_a_value() {
    let (world, help) = (World::new(), World::new().run(&["--help"]).stdout);
    let mut typed = 0;
    for entry in Regex::new(r"(?m)^ +(?:-\w, )?--").unwrap().split(&help).skip(1) {
        let (flag, words) =
            (format!("--{}", entry.split(' ').next().unwrap()), entry.split_whitespace().collect::<Vec<_>>());
        for default in matches(r"\[default: ([^]]*)]", &words.join(" ")) {
            let targets = ["--resource-id", HUB, "--scope", GROUP, "--dns", "a.test", "--desired", "a", "--dry-run"];
            world
                .serve(&format!("{GROUP}/resources"), [listing(&[HUB])])
                .run(&[&targets[..], &[&flag, &default]].concat())
                .hides("is not")
                .hides("invalid");
            typed += 1;
        }
    }
    assert!(typed > 10, "{typed}");
}

#[test]
fn every_command_and_spec_in_the_manual_is_accepted() {
    let world = World::new();
    world.serve(HUB, [hub("Provisioned")]);
    world
        .serve(&format!("{GROUP}/resources"), [listing(&[HUB])])
        .serve("/subscriptions/s/resources", [listing(&[HUB])]);
    world.file("what-if.json", r#"{"changes": []}"#);
    world.file("hub.json", "{}");
    world.file("widget.json", "{}");
    world.file("rules.json", matches(r"(?s)```json\n(\[.*?)```", &page("docs/your-own-rules.md")).first().unwrap());
    world.file("checks.json", json!({"resourceId": HUB}).to_string());
    world.file("run.jsonl", page("tests/traces/hub.ready.jsonl"));
    world.file(
        "patch.json",
        matches(r"(?s)```json\n(.*?)```", &page("docs/when-the-verdict-is-wrong.md")).first().unwrap(),
    );
    let (mut commands, mut specs) = (0, 0);
    for (path, text) in pages() {
        for line in matches(r"(?m)^(?: *(?:run: |if )?)(statecheck [^=;\n][^;\n]*)", &text.replace("\\\n", ""))
            .iter()
            .filter(|line| line.contains(" -") || line.len() < 50)
        {
            // The demos have a test of their own, and take seconds.
            if !line.starts_with("statecheck demo") {
                // A dry run refuses --trace, as it has no wait to record.
                let extra = if line.contains("--trace") { "--once" } else { "--dry-run" };
                assert_eq!(run_line(&world, line, extra).code, Some(0), "{path}: {line}");
                commands += 1;
            }
        }
        for spec in matches(r"(?s)```jsonc\n(.*?)```", &text) {
            world.pipe(spec.as_bytes(), &["--spec", "-", "--dry-run"]).exits(0);
            specs += 1;
        }
    }
    assert!(commands > 20 && specs > 0, "{commands} commands, {specs} specs");
}

#[test]
fn every_recipe_gives_the_outcomes_that_it_shows() {
    let (text, pattern) =
        (page("docs/your-own-conditions.md"), Regex::new(r"(?s)```sh\n([^`]*)```\s*```text\n(.*?)```").unwrap());
    assert!(pattern.captures_iter(&text).count() >= 8);
    for recipe in pattern.captures_iter(&text) {
        for (ending, answer) in recipe[2].lines().map(|line| line.split_once(' ').unwrap()) {
            let (world, answer) = (World::new(), answer.trim());
            let reply = answer.parse().map_or_else(
                |_| properties(serde_json::from_str(answer).unwrap()),
                |status| Reply::error(status, "NotFound"),
            );
            let code = [("ready", 0), ("pending", 124), ("failed", 1)]
                .into_iter()
                .find(|(word, _)| *word == ending)
                .unwrap()
                .1;
            run_line(world.serve(&id("*"), [reply]), &recipe[1], "--once").exits(code);
        }
    }
}

#[test]
fn the_readme_shows_what_the_demo_prints_and_names_this_version() {
    let (readme, printed) = (page("README.md"), without_times(World::new().run(&["demo"]).exits(0).stderr));
    let shown = without_times(matches(r"(?s)```text\n(.*?)```", &readme).pop_first().unwrap());
    assert!(shown.lines().all(|line| printed.lines().any(|real| real == line)), "{printed}");
    assert!(readme.contains(&format!("/statecheck/main:{}'", env!("CARGO_PKG_VERSION"))));
}

#[test]
fn links_between_pages_are_not_broken() {
    let anchors_in = |text: &str| -> BTreeSet<String> {
        let anchor =
            |title: &String| title.to_lowercase().replace(' ', "-").replace(['.', '/', '*', ',', '`', '\''], "");
        matches(r"(?m)^#+ (.*)", text).iter().map(anchor).collect()
    };
    for (path, text) in pages() {
        let own_anchors = anchors_in(&text);
        for link in matches(r"\]\(([^):]+)\)", &text) {
            let (file, anchor) = link.split_once('#').unwrap_or((&link, ""));
            let target = in_project(&path).with_file_name(file);
            let is_there = match (file, anchor) {
                ("", _) => own_anchors.contains(anchor),
                (_, "") => target.exists(),
                _ => anchors_in(&std::fs::read_to_string(&target).unwrap()).contains(anchor),
            };
            assert!(is_there, "{path}: {link}");
        }
    }
}

/// A spec refuses an unknown key by name, and takes null for any key that it knows.
#[test]
fn the_schema_has_the_keys_that_a_spec_takes() {
    let world = World::new();
    let schema = world.run(&["schema"]).exits(0).json();
    let keys = |object: &Value| object["properties"].as_object().unwrap().keys().cloned().collect::<BTreeSet<_>>();
    let (run_keys, check_keys) = (keys(&schema), keys(&schema["definitions"]["check"]));
    let mut spec: Value = run_keys.iter().map(|key| (key.as_str(), Value::Null)).collect();
    spec["checks"] = json!([check_keys
        .iter()
        .map(|key| (key.as_str(), if key == "resourceId" { HUB.into() } else { Value::Null }))
        .collect::<Value>()]);
    world.pipe(spec.to_string().as_bytes(), &["--spec", "-", "--dry-run"]).exits(0);
    let as_flag = |key: &String| {
        format!(
            "--{}",
            Regex::new("([A-Z])").unwrap().replace_all(&key.replace("headers", "header"), "-$1").to_lowercase()
        )
    };
    let without_a_key: BTreeSet<String> = &matches(r"(?m)^ +(?:-\w, )?(--[a-z-]+)", &world.run(&["--help"]).stdout)
        - &run_keys.iter().map(as_flag).collect();
    assert_eq!(without_a_key, ["--help", "--spec"].map(str::to_owned).into());
    assert!(check_keys.contains("until") && !check_keys.contains("timeout"));
}
