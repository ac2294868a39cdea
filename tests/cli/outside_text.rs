//! Text from Azure or from the user never exposes a secret, and cannot inject a pipeline command.

use serde_json::json;

use crate::support::*;

const SECRET: &str = "s3cr3t";

#[test]
fn secrets_in_azures_messages_are_hidden_in_every_report() {
    let (mut world, deployment) = (World::new(), id("Microsoft.Resources/deployments/main"));
    let (summary, junit) = (world.path("summary.md"), world.path("junit.xml"));
    world.set("GITHUB_ACTIONS", "true").set("GITHUB_STEP_SUMMARY", &summary).set("TF_BUILD", "True");
    let folder = world.path("");
    world.set("AGENT_TEMPDIRECTORY", &folder);
    for message in [
        format!("Cannot download 'https://st.test/a.json?sv=1&sig={SECRET}'."),
        format!("Bad setting: DefaultEndpointsProtocol=https;AccountKey={SECRET};EndpointSuffix=x"),
        format!("Cannot reach postgres://app:{SECRET}@db/shop"),
        format!("Bad body: {}", json!({"adminPassword": SECRET})),
    ] {
        let error = json!({"code": "Refused", "message": message});
        let failed = properties(json!({"provisioningState": "Failed", "error": error}));
        for (reply, code) in [(failed, 1), (Reply::json(400, &json!({"error": error})), 3)] {
            world.serve(&deployment, [reply]);
            let run = world.wait(&["--deployment", &deployment, "--output", "json", "--verbose", "--junit", &junit]);
            run.exits(code).says("[hidden]").hides(SECRET);
            assert!(!(world.read("summary.md") + &world.read("junit.xml")).contains(SECRET));
        }
    }
}

#[test]
fn a_refused_argument_is_quoted_without_its_secret() {
    let world = World::new();
    let values = [
        format!("postgres://app:{SECRET}@127.0.0.1:5432/db"),
        format!("http://me:{SECRET}#1@127.0.0.1/"),
        format!("http://127.0.0.1:1#{SECRET}@127.0.0.1/"),
        format!("htp://127.0.0.1/spec.json?sig={SECRET}"),
        format!("Server=db;Password={SECRET};"),
    ];
    for value in &values {
        for flag in ["--url", "--tcp", "--spec", "--what-if", "--resource-id", "--endpoint", "--timeout", "--depth"] {
            world.run(&[HUB, flag, value, "--once"]).exits(2).hides(SECRET);
        }
    }
}

#[test]
fn a_captured_secret_is_output_unchanged_but_a_watched_secret_is_not_shown() {
    let (world, address) = (World::new(), format!("https://st.test/a?sig={SECRET}"));
    world.serve(HUB, [properties(json!({"link": address}))]);
    world.run(&[HUB, "--until", "link == other", "--once", "--output", "json"]).exits(124).hides(SECRET);
    world.run(&[HUB, "--exists", "--capture", "link=link"]).exits(0).says(&address);
}

#[test]
fn no_line_starts_a_workflow_command() {
    let world = World::new();
    world.serve(HUB, [properties(json!({"provisioningState": "Succeeded", "::error::state": "x"}))]);
    let waited = world.run(&[HUB, "--exists", "--capture", "::error::=provisioningState", "--name", "::error::"]);
    let what_if = json!({"changes": [{"resourceId": "a\n::error::b", "changeType": "Create"}]}).to_string();
    for run in [waited, world.run(&["show", HUB]), world.pipe(what_if.as_bytes(), &["changes", "-"])] {
        let run = run.exits(0).says("::error::");
        assert!(
            run.stdout.lines().chain(run.stderr.lines()).all(|line| !line.trim_start().starts_with("::")),
            "{run:?}"
        );
    }
}
