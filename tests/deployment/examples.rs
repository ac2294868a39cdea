//! The examples' order of work, and their checks against the simulator.

use serde_json::{Value, json};

use crate::bicep::*;
use crate::support::*;

fn module(example: &str, name: &str) -> &'static Value {
    &TEMPLATES[&format!("examples/{example}.bicep")]["resources"][name]
}

#[track_caller]
fn assert_after(example: &str, name: &str, earlier: &[&str]) {
    assert_eq!(module(example, name)["dependsOn"], json!(earlier), "{name}");
}

/// The spec of one wait, with stand-ins for what only Azure can evaluate and with its holds shortened.
fn spec_of(example: &str, name: &str, stand_ins: &Value) -> String {
    let given = module(example, name)["properties"]["parameters"].as_object().unwrap();
    let mut parameters: Value =
        given.iter().map(|(name, parameter)| (name.as_str(), parameter["value"].clone())).collect();
    let stand_in = |object: &mut Value| {
        for (key, value) in object.as_object_mut().unwrap() {
            let expression = value.as_str().filter(|text| text.starts_with('['));
            if let (Some(expression), Some(stand_in)) = (expression, stand_ins[key].as_str()) {
                let suffix = expression
                    .strip_prefix("[format('{0}")
                    .and_then(|rest| rest.split('\'').next())
                    .filter(|suffix| !suffix.contains('{'));
                *value = format!("{stand_in}{}", suffix.unwrap_or_default()).into();
            } else if key == "stableFor" {
                *value = "30ms".into();
            }
        }
    };
    stand_in(&mut parameters);
    parameters.get_mut("checks").and_then(Value::as_array_mut).into_iter().flatten().for_each(stand_in);
    evaluate(&spec_expression(&parameters)).to_string()
}

fn looks(world: &mut World, spec: &str, flags: &[&str]) -> Vec<u64> {
    let result = world.set("STATECHECK_SPEC", spec).wait(&[flags, &["--output", "json"]].concat()).exits(0).json();
    serde_json::from_value(column(&result, "looks")).unwrap()
}

#[test]
fn the_wan_connects_its_spokes_one_by_one_after_the_router_is_up() {
    let example = "vwan/orchestration";
    assert_after(example, "wan", &["group"]);
    assert_after(example, "networks", &["group"]);
    assert_after(example, "hub", &["group", "wan"]);
    assert_after(example, "routerReady", &["group", "hub"]);
    assert!(
        ["networks", "routerReady"]
            .iter()
            .all(|name| module(example, "connections")["dependsOn"].as_array().unwrap().contains(&json!(name)))
    );
    let copy = &resources(&TEMPLATES["examples/vwan/connections.bicep"])[0]["copy"];
    assert_eq!((&copy["mode"], &copy["batchSize"]), (&json!("serial"), &json!(1)));
    let (mut world, spec) = (World::new(), spec_of(example, "routerReady", &json!({"resourceId": HUB})));
    world.serve(HUB, [hub("Provisioning"), hub("Provisioned")]);
    assert!(spec.contains(r#""timeout":"45m""#) && looks(&mut world, &spec, &[]) == [2]);
}

#[test]
fn the_firewall_closes_after_the_host_runs_and_never_reopens() {
    let (example, site) = ("function-app-firewall/main", id("Microsoft.Web/sites/f"));
    assert_after(example, "app", &["network", "storageOpen"]);
    assert_after(example, "hostStarted", &["app"]);
    assert_after(example, "storageClosed", &["hostStarted", "network"]);
    assert_after(example, "hostStillRuns", &["app", "storageClosed"]);
    let template = &TEMPLATES["examples/function-app-firewall/main.bicep"];
    assert_eq!(
        (&module(example, "storageOpen")["condition"], &template["parameters"]["firstDeployment"]["defaultValue"]),
        (&json!("[parameters('firstDeployment')]"), &json!(false))
    );
    assert_eq!(
        ["storageOpen", "storageClosed"]
            .map(|name| module(example, name)["properties"]["parameters"]["firewall"]["value"].clone()),
        [false, true]
    );
    for (wait, least) in [("hostStarted", 3), ("hostStillRuns", 4)] {
        let mut world = World::new();
        let replies = [
            Reply::error(400, "BadRequest"),
            properties(json!({"state": "Initialized"})),
            properties(json!({"state": "Running"})),
        ];
        world.serve(&format!("{site}/host/default/properties/status"), replies);
        assert!(looks(&mut world, &spec_of(example, wait, &json!({"resourceId": site})), &[])[0] >= least);
    }
}

#[test]
fn the_vault_is_probed_as_the_grantee() {
    let (mut world, example) = (World::new(), "key-vault-role/main");
    assert_after(example, "roleAccepted", &["pull", "secretsUser", "vault", "workload"]);
    assert!(
        module(example, "roleAccepted")["properties"]["parameters"]["identityId"].to_string().contains("'workload'")
    );
    let spec = spec_of(example, "roleAccepted", &json!({"url": format!("{}/", world.url), "audience": "api://vault"}));
    world.serve(
        "/secrets",
        [Reply::error(403, "Forbidden"), text(200, "{}"), Reply::error(403, "Forbidden"), text(200, "{}")],
    );
    assert!(looks(&mut world, &spec, &[])[0] >= 5 && world.requests(METADATA)[0].query["resource"] == "api://vault");
}

#[test]
fn the_endpoint_is_probed_from_inside_the_network() {
    let (mut world, example, endpoint) =
        (World::new(), "private-endpoint-dns/main", id("Microsoft.Network/privateEndpoints/p"));
    assert!(
        module(example, "reachable")["properties"]["parameters"]["network"]["value"]["subnetIds"]
            .to_string()
            .contains("scriptSubnetId")
    );
    let link = |status| {
        properties(
            json!({"provisioningState": "Succeeded", "privateLinkServiceConnections": [{"properties": {"privateLinkServiceConnectionState": {"status": status}}}]}),
        )
    };
    let resolver = world
        .serve(&endpoint, [link("Pending"), link("Approved")])
        .serve_dns(&[&["st.test. 20.60.1.1"], &["st.test. 10.20.0.4"]]);
    assert_eq!(
        looks(
            &mut world,
            &spec_of(example, "reachable", &json!({"resourceId": endpoint, "dns": "st.test"})),
            &["--resolver", &resolver]
        ),
        [2, 2]
    );
}

#[test]
fn the_minimal_and_app_service_examples_wait() {
    let (mut world, account, site) =
        (World::new(), id("Microsoft.Storage/storageAccounts/a"), id("Microsoft.Web/sites/s"));
    world.serve(&account, ["ResolvingDNS", "Succeeded"].map(|state| properties(json!({"provisioningState": state}))));
    assert_eq!(looks(&mut world, &spec_of("minimal/main", "accountReady", &json!({"resourceId": account})), &[]), [2]);
    world.serve(&site, [properties(json!({"state": "Running"}))]).serve("/", [text(503, ""), text(200, "")]);
    let spec = spec_of("app-service/main", "siteAnswers", &json!({"resourceId": site, "url": world.url}));
    assert!(looks(&mut world, &spec, &[])[1] >= 3);
}
