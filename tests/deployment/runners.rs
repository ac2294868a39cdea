//! Runs an evaluated deployment script, as Azure's documentation describes.

use std::collections::BTreeMap;

use serde_json::Value;

use crate::bootstrap::bootstrap;
use crate::support::*;

pub fn decode(base64: &str) -> String {
    String::from_utf8(azure_core::base64::decode(base64).unwrap()).unwrap()
}

pub fn variables_of(script: &Value) -> BTreeMap<String, String> {
    let text = |value: &Value| value.as_str().unwrap().to_owned();
    let variables = script["properties"]["environmentVariables"].as_array().unwrap();
    variables.iter().map(|it| (text(&it["name"]), text(it.get("value").unwrap_or(&it["secureValue"])))).collect()
}

pub fn run_script(world: &World, script: &Value) -> Run {
    let identity = script["identity"]["userAssignedIdentities"].as_object().unwrap().keys().next().unwrap();
    let mut command =
        bootstrap(world, &world.file("userscript.sh", script["properties"]["scriptContent"].as_str().unwrap()));
    command.envs(variables_of(script));
    command
        .env("AZ_SCRIPTS_USER_ASSIGNED_IDENTITY", identity)
        .env("AZ_SCRIPTS_OUTPUT_PATH", world.path("outputs.json"));
    Run::of(&mut command)
}
