//! Every built-in rule against its fixtures.

use std::collections::BTreeMap;

use serde::Deserialize;
use serde_json::{Value, json};

use crate::support::*;

/// A ready answer, the place of its deciding field, and what that field holds when pending and when failed.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Fixture {
    ready: Value,
    deciding: String,
    pending: Value,
    failed: Option<Value>,
    /// Where the failure shows in another field: the properties to put in.
    #[serde(rename = "failedWith")]
    failed_with: Option<Value>,
}

impl Fixture {
    fn with(&self, pointer: &str, value: Option<Value>) -> Option<Value> {
        let (mut answer, (parent, key)) = (self.ready.clone(), pointer.rsplit_once('/')?);
        let members = answer.pointer_mut(parent)?.as_object_mut()?;
        members.remove(key)?;
        members.extend(value.map(|value| (key.to_owned(), value)));
        Some(answer)
    }

    fn cases(&self) -> Vec<(&'static str, Value, &'static str)> {
        let deciding = |value| self.with(&self.deciding, value).unwrap();
        let mut cases = vec![
            ("ready", self.ready.clone(), "ready"),
            ("pending", deciding(Some(self.pending.clone())), "timedOut"),
            ("without its deciding field", deciding(None), "timedOut"),
            ("with a null there", deciding(Some(Value::Null)), "timedOut"),
            ("empty", json!({}), "timedOut"),
        ];
        cases.extend(self.failed.clone().map(|failed| ("failed", deciding(Some(failed)), "failed")));
        cases
            .extend(self.failed_with.clone().map(|properties| ("failed", json!({"properties": properties}), "failed")));
        cases.extend(
            self.with("/properties/provisioningState", Some("SomethingNew".into()))
                .map(|answer| ("still provisioning", answer, "timedOut")),
        );
        cases
    }
}

fn fixtures() -> BTreeMap<String, Fixture> {
    serde_json::from_str(include_str!("../fixtures/rules.json")).unwrap()
}

fn id_of(kind: &str, name: usize) -> String {
    let (namespace, types) = kind.split_once('/').unwrap();
    match kind {
        "Microsoft.Resources/providers" => format!("/subscriptions/s{name}/providers/Microsoft.App"),
        _ => {
            let path: String = types
                .split('/')
                .map(|each| if each == "instanceView" { format!("/{each}") } else { format!("/{each}/n") })
                .collect();
            format!("/subscriptions/s{name}/resourceGroups/g/providers/{namespace}{path}")
        }
    }
}

#[test]
fn every_rule_holds_to_its_fixtures() {
    let (world, mut checks, mut expected) = (World::new(), Vec::new(), Vec::new());
    for (kind, fixture) in fixtures() {
        for (case, answer, status) in fixture.cases() {
            let id = id_of(&kind, checks.len());
            world.serve(&id, [Reply::json(200, &answer)]);
            checks.push(json!({"resourceId": id}));
            expected.push((kind.clone(), case, status));
        }
    }
    let spec = world.file("spec.json", json!({"checks": checks}).to_string());
    let result = world.run(&["--spec", &spec, "--once", "--keep-going", "--output", "json"]).exits(1).json();
    for ((kind, case, status), check) in expected.iter().zip(result["checks"].as_array().unwrap()) {
        assert_eq!((&check["rule"], &check["status"]), (&json!(kind), &json!(status)), "{case}: {check}");
    }
}

#[test]
fn every_rule_has_fixtures_and_forty_say_more_than_the_generic_one() {
    let (world, fixtures) = (World::new(), fixtures());
    let listing = world.run(&["rules"]).exits(0).stdout;
    let mut listed: Vec<&str> = listing.lines().filter_map(|line| line.split(' ').next()).collect();
    listed.sort_unstable();
    assert_eq!(listed, fixtures.keys().collect::<Vec<_>>());
    assert!(fixtures.values().filter(|fixture| fixture.deciding != "/properties/provisioningState").count() >= 40);
    for rule in world.run(&["rules", "--markdown"]).stdout.split("\n## ").skip(1) {
        let fixture = &fixtures[rule.lines().next().unwrap()];
        assert_eq!(rule.contains("\n- failed: "), fixture.failed.is_some() || fixture.failed_with.is_some(), "{rule}");
    }
}

#[test]
fn traps_that_one_field_cannot_show() {
    let world = World::new();
    for (kind, answer, code, words) in [
        (
            "Microsoft.Network/privateEndpoints/p",
            json!({"provisioningState": "Succeeded", "privateLinkServiceConnections": [], "manualPrivateLinkServiceConnections": []}),
            124,
            "no elements",
        ),
        (
            "Microsoft.App/containerApps/a",
            json!({"provisioningState": "Succeeded", "latestRevisionName": "", "latestReadyRevisionName": ""}),
            124,
            "is empty",
        ),
        (
            "Microsoft.ApiManagement/service/a",
            json!({"provisioningState": "Succeeded", "targetProvisioningState": "Updating"}),
            124,
            "long operation",
        ),
        (
            "Microsoft.Compute/virtualMachines/v/runCommands/r",
            json!({"instanceView": {"executionState": "Succeeded", "exitCode": 2}}),
            1,
            "is 2",
        ),
        (
            "Microsoft.App/containerApps/a/revisions/r",
            json!({"provisioningState": "Failed", "provisioningError": "No such image"}),
            1,
            "No such image",
        ),
        ("Microsoft.ContainerService/managedClusters/k", json!({"provisioningState": "Failed"}), 124, "may heal"),
    ] {
        world
            .serve(&id(kind), [properties(answer)])
            .run(&["--resource-id", &id(kind), "--once"])
            .exits(code)
            .says(words);
    }
}

#[test]
fn a_rule_is_found_by_type_part_or_id() {
    let world = World::new();
    for wanted in ["microsoft.network/virtualhubs@2023-01-01", HUB] {
        world.run(&["rules", wanted]).exits(0).says("routingState == Failed");
    }
    assert_eq!(world.run(&["rules", "redis"]).exits(0).stdout.lines().count(), 3);
    world.run(&["rules", "Microsoft.Network/virtualHups"]).exits(2).says("closest is Microsoft.Network/virtualHubs");
}
