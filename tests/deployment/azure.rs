//! Deploys a compiled template. Resource Manager's own engine evaluates it, and this file simulates the resource
//! providers.

use std::io::{BufRead, BufReader, Write};

use serde_json::{Value, json};

use crate::bicep::TEMPLATES;
use crate::registry::Registry;
use crate::support::*;
use crate::{runners, task_engine, tool};

pub const SUBSCRIPTION: &str = "00000000-0000-0000-0000-000000000000";
pub const REGISTRY_ID: &str = "/subscriptions/00000000-0000-0000-0000-000000000000/resourceGroups/tools/providers/Microsoft.ContainerRegistry/registries/simulated";
pub const IMAGE: &str =
    "simulated.azurecr.io/statecheck@sha256:0123456789abcdef0123456789abcdef0123456789abcdef0123456789abcdef";
/// Every simulated identity has this principal id, and the client id below.
pub const PRINCIPAL: &str = "11111111-1111-1111-1111-111111111111";
pub const CLIENT: &str = "22222222-2222-2222-2222-222222222222";

/// The management group that a template of that scope is deployed to.
pub const MANAGEMENT_GROUP: &str = "/providers/Microsoft.Management/managementGroups/parent";

pub const SCRIPT: &str = "/deploymentScripts/";
pub const TASK_RUN: &str = "/taskRuns/";

/// How deployment scripts and task runs are simulated.
#[derive(Clone, Copy)]
pub enum Waits<'a> {
    /// Nothing is run. A script succeeds, and a task run ends with the given status.
    EndAs(&'a str),
    /// The waits run against the world's simulator. Without a registry, a task's image is the static binary.
    Run(Option<&'a Registry>),
}

pub struct Azure<'a> {
    pub world: &'a World,
    pub waits: Waits<'a>,
    pub registry_mode: &'a str,
    /// How long after a task's run begins its identity's new role takes effect.
    pub seconds_until_the_pull_role: u64,
}

pub struct Deployed {
    /// The resources, in the order in which they were deployed.
    pub resources: Vec<Resource>,
    /// The outputs, or why the deployment failed.
    pub ending: Result<Value, String>,
    /// What each wait printed, if it was run.
    pub logs: Vec<Run>,
}

#[derive(Debug)]
pub struct Resource {
    pub id: String,
    pub body: Value,
    /// The ids of everything that the template guarantees is done before this resource begins.
    after: Vec<String>,
    /// The scopes of the nested deployments that lead to this resource, outermost first. The tenant's scope is empty.
    pub through: Vec<String>,
}

/// Deploys a file of `bicep/` with a private image as its source, and runs no wait.
pub fn evaluate(file: &str, parameters: Value) -> Deployed {
    Azure::new(&World::new(), Waits::EndAs("Succeeded")).deploy_file(file, parameters)
}

impl<'a> Azure<'a> {
    pub fn new(world: &'a World, waits: Waits<'a>) -> Self {
        Self { world, waits, registry_mode: "LegacyRegistryPermissions", seconds_until_the_pull_role: 0 }
    }

    pub fn deploy_file(&self, file: &str, mut parameters: Value) -> Deployed {
        if parameters.get("source").is_none() {
            parameters["source"] = json!({"kind": "image", "reference": IMAGE, "registryId": REGISTRY_ID});
        }
        self.deploy(&TEMPLATES[file], parameters)
    }

    /// The messages are described in `engine/Program.cs`.
    pub fn deploy(&self, template: &Value, parameters: Value) -> Deployed {
        let program = std::env::var("TEMPLATE_ENGINE").expect("run these tests through scripts/check.sh");
        let mut engine = tool(self.world, program).spawn().unwrap();
        let (mut input, output) = (engine.stdin.take().unwrap(), BufReader::new(engine.stdout.take().unwrap()));
        let (management_group, subscription, group) = match template["$schema"].as_str().unwrap() {
            schema if schema.contains("managementGroupDeploymentTemplate") => (Some("parent"), None, None),
            schema if schema.contains("subscriptionDeploymentTemplate") => (None, Some(SUBSCRIPTION), None),
            _ => (None, Some("s"), Some("g")),
        };
        let environment =
            json!({"resourceManager": format!("{}/", self.world.url), "suffixes": {"storage": "core.test"}});
        let request = json!({
            "template": template,
            "parameters": parameters,
            "managementGroup": management_group,
            "subscription": subscription,
            "group": group,
            "environment": environment,
        });
        writeln!(input, "{request}").unwrap();

        let mut deployed = Deployed { resources: vec![], ending: Err("the engine crashed".into()), logs: vec![] };
        for line in output.lines() {
            let message: Value = serde_json::from_str(&line.unwrap()).unwrap();
            if let Some(body) = message.get("put") {
                writeln!(input, "{}", self.put(body, &mut deployed.logs)).unwrap();
                let after = serde_json::from_value(message["after"].clone()).unwrap();
                deployed.resources.push(Resource {
                    id: body["id"].as_str().unwrap().into(),
                    body: body.clone(),
                    after,
                    through: serde_json::from_value(message["through"].clone()).unwrap(),
                });
            } else if let Some(id) = message["get"].as_str() {
                writeln!(input, "{}", self.get(id, &deployed.resources)).unwrap();
            } else if let Some(error) = message["error"].as_str() {
                deployed.ending = Err(error.into());
            } else {
                let outputs = message["outputs"].as_object().unwrap();
                deployed.ending = Ok(outputs.iter().map(|(name, output)| (name, output["value"].clone())).collect());
            }
        }
        Run::from(engine.wait_with_output().unwrap()).exits(0);
        deployed
    }

    fn put(&self, body: &Value, logs: &mut Vec<Run>) -> Value {
        let id = body["id"].as_str().unwrap();
        match self.waits {
            Waits::EndAs(_) if id.contains(SCRIPT) => {
                let outputs = json!({"azResourcePropertyState": "Ready", "values": {"addresses": []}, "checks": []});
                json!({"properties": {"outputs": outputs}})
            }
            Waits::EndAs(status) if id.contains(TASK_RUN) => task_result(status),
            Waits::Run(_) if id.contains(SCRIPT) => {
                let run = runners::run_script(self.world, body);
                let answer = match run.code {
                    Some(0) => json!({"properties": {"outputs": self.world.outputs()}}),
                    _ => json!({"error": run.stderr}),
                };
                logs.push(run);
                answer
            }
            Waits::Run(registry) if id.contains(TASK_RUN) => {
                let run = task_engine::run_task(self, body, registry);
                // Simulate the worst case, in which the task run resource deploys without an error even if its run
                // failed.
                let answer = task_result(if run.code == Some(0) { "Succeeded" } else { "Failed" });
                logs.push(run);
                answer
            }
            _ => self.answer(),
        }
    }

    /// Only registries and the user's own identity exist before the deployment.
    fn get(&self, id: &str, deployed: &[Resource]) -> Value {
        let is_there = id.contains("/registries/") || id == IDENTITY || deployed.iter().any(|made| made.id == id);
        if is_there { self.answer() } else { json!({"error": format!("ResourceNotFound: {id}")}) }
    }

    /// One answer for any type, with every field that the templates read.
    fn answer(&self) -> Value {
        let properties = json!({
            "principalId": PRINCIPAL,
            "clientId": CLIENT,
            "roleAssignmentMode": self.registry_mode,
            "defaultHostName": "site.test",
        });
        json!({"location": "northeurope", "properties": properties, "keys": [{"value": "key"}]})
    }
}

fn task_result(status: &str) -> Value {
    json!({"properties": {"runResult": {"properties": {"status": status, "runId": "ca7"}}}})
}

impl Deployed {
    #[track_caller]
    pub fn outputs(&self) -> &Value {
        self.ending.as_ref().unwrap_or_else(|error| panic!("{error}\n{:?}", self.logs))
    }

    #[track_caller]
    pub fn fails_with(&self, words: &str) -> &Self {
        assert!(
            self.ending.as_ref().is_err_and(|error| error.contains(words)),
            "{words:?} is not in {:?}",
            self.ending
        );
        self
    }

    /// The resources whose ids contain this text.
    pub fn all(&self, part: &str) -> Vec<&Resource> {
        self.resources.iter().filter(|resource| resource.id.contains(part)).collect()
    }

    #[track_caller]
    pub fn one(&self, part: &str) -> &Resource {
        let found = self.all(part);
        assert_eq!(found.len(), 1, "{part} in {:#?}, which ended as {:?}", self.ids(), self.ending);
        found[0]
    }

    pub fn ids(&self) -> Vec<&str> {
        self.resources.iter().map(|resource| resource.id.as_str()).collect()
    }
}

impl Resource {
    pub fn is_after(&self, other: &Self) -> bool {
        self.after.contains(&other.id)
    }

    pub fn properties(&self) -> &Value {
        &self.body["properties"]
    }

    /// The spec that this script or task run is given.
    pub fn spec(&self) -> Value {
        let text = match self.id.contains(SCRIPT) {
            true => runners::variables_of(&self.body)["STATECHECK_SPEC"].clone(),
            false => {
                let task = task_engine::task_of(&self.body);
                runners::decode(task.split_once("STATECHECK_SPEC_BASE64=").unwrap().1.lines().next().unwrap())
            }
        };
        serde_json::from_str(&text).unwrap()
    }
}
