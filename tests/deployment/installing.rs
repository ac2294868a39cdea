//! `scripts/install.sh` and the GitHub Action, against a release on loopback.

use std::collections::BTreeSet;

use regex_lite::Regex;
use serde_json::json;

use crate::support::*;
use crate::{static_binary, tool};

const ASSET: &str = "statecheck-linux-x86_64";
const RELEASE: &str = "/owner/name/releases/download/v9.9.9";

/// As on GitHub, the binary is behind a redirect.
fn serve_release(world: &World, path: &str) {
    let sum = Run::of(tool(world, "sha256sum").arg(static_binary())).stdout[..64].to_owned();
    let sums = format!("{}  {ASSET}.other\n{sum}  {ASSET}\n", "0".repeat(64));
    world.serve(&format!("{path}/SHA256SUMS"), [text(200, sums)]);
    world.serve(&format!("{path}/{ASSET}"), [text(302, "").header("Location", "/stored")]);
    world.serve("/stored", [text(200, std::fs::read(static_binary()).unwrap())]);
}

fn on_github() -> World {
    let mut world = World::new();
    world.set("GITHUB_SERVER_URL", &world.url.clone()).set("NO_PROXY", "127.0.0.1");
    serve_release(&world, RELEASE);
    world
}

fn install(world: &World, arguments: &[&str]) -> Run {
    let path = format!("{}:{}", world.path(""), std::env::var("PATH").unwrap());
    Run::of(tool(world, in_project("scripts/install.sh")).env("PATH", path).args(arguments))
}

fn action_file() -> String {
    std::fs::read_to_string(in_project("action.yml")).unwrap()
}

/// The runner uses the default for an input that is left out, and not for one that is given empty.
fn default_of<'a>(action: &'a str, input: &str) -> &'a str {
    let declared = format!(r"\n  {}:\n    description: .*\n    default: (.*)", input.trim_start_matches("inputs."));
    Regex::new(&declared).unwrap().captures(action).map_or("", |found| found.get(1).unwrap().as_str())
}

/// Runs the action's one step as the runner would: its `run` line, with its `env` filled in.
fn use_action(world: &World, reference: &str, inputs: &[(&str, &str)]) -> Run {
    let (action, mut command) = (action_file(), tool(world, "bash"));
    for found in Regex::new(r"(\w+): \$\{\{ ((?:inputs|github)\.[\w-]+)").unwrap().captures_iter(&action) {
        let input = inputs.iter().find(|(name, _)| found[2] == format!("inputs.{name}"));
        let value = match &found[2] {
            "github.action_repository" => "owner/name",
            "github.action_ref" => reference,
            _ => input.map_or(default_of(&action, &found[2]), |(_, value)| value),
        };
        command.env(&found[1], value);
    }
    command.env("GITHUB_ACTION_PATH", in_project("")).env("RUNNER_TEMP", world.path("a temp"));
    command.envs([("GITHUB_ACTIONS", "true"), ("GITHUB_PATH", "path"), ("GITHUB_OUTPUT", "output")]);
    let line = action.lines().find_map(|line| line.trim().strip_prefix("run: ")).unwrap();
    assert!(!line.contains("${{"), "an expression in a script is read by the shell");
    Run::of(command.args(["-c", line]))
}

#[test]
fn a_release_is_installed_by_its_tag_or_as_the_latest() {
    let world = on_github();
    let run = install(&world, &["owner/name", "--version", "9.9.9", "--to", "my bin"]).exits(0);
    assert_eq!(run.stdout.trim(), world.path("my bin/statecheck"));
    Run::of(world.command(run.stdout.trim()).arg("--version")).exits(0).says("statecheck");
    serve_release(&world, "/owner/name/releases/latest/download");
    install(&world, &[&format!("{}/owner/name.git", world.url)]).exits(0).says(".local/bin/statecheck");
}

#[test]
fn a_wrong_or_missing_checksum_leaves_the_older_binary_alone() {
    let world = on_github();
    std::fs::create_dir(world.path("bin")).unwrap();
    world.file("bin/statecheck", "older");
    let arguments = ["owner/name", "--version", "v9.9.9", "--to", "bin"];
    install(world.serve("/stored", [text(200, "tampered")]), &arguments).exits(1).says("but the release lists");
    use_action(&world, "v9.9.9", &[("ids", HUB)]).exits(1).says("but the release lists");
    world.serve(&format!("{RELEASE}/SHA256SUMS"), [text(200, "<html>")]);
    install(&world, &arguments).exits(1).says("has no line for");
    install(&world, &["owner/name", "--to", "bin"]).exits(1).says("release latest cannot be downloaded");
    assert_eq!(
        (world.read("bin/statecheck"), std::fs::read_dir(world.path("bin")).unwrap().count()),
        ("older".into(), 1)
    );
}

#[test]
fn bad_arguments_and_unsupported_platforms_get_a_next_step() {
    let world = on_github();
    for arguments in [&[][..], &["name"], &["http://a.example/o/n"], &["o/n", "--version", "../x"], &["o/n", "--to"]] {
        install(&world, arguments).exits(2);
    }
    world.script("uname", "echo Darwin x86_64");
    install(&world, &["owner/name"]).exits(1).says("cargo install --locked --git");
    assert_eq!(world.request_count(), 0);
}

#[test]
fn a_private_release_is_downloaded_with_gh() {
    let world = on_github();
    let download = format!(r#"curl -sfL -o "$9/$7" {}/owner/name/releases/download/$3/$7"#, world.url);
    world.script("gh", &format!(r#"[ "$1 $2 $4 $6 $8" = "release download --repo --pattern --dir" ] && {download}"#));
    install(&world, &["owner/name", "--version", "v9.9.9", "--private"]).exits(0);
    world.script("gh", "exit 1");
    install(&world, &["owner/name", "--version", "v9.9.9", "--private"]).exits(1);
}

#[test]
fn the_script_asks_for_the_names_that_the_workflow_releases() {
    let names = |path: &str| -> BTreeSet<String> {
        let text = std::fs::read_to_string(in_project(path)).unwrap();
        let pattern = Regex::new(r"(?:name: |asset=)(statecheck-[\w.-]+)").unwrap();
        pattern.captures_iter(&text).map(|found| found[1].to_owned()).collect()
    };
    assert_eq!(names("scripts/install.sh").len(), 4);
    assert_eq!(names("scripts/install.sh"), names(".github/workflows/ci.yml"));
}

#[test]
fn the_action_is_a_gate_whose_inputs_stay_text() {
    let world = on_github();
    let awkward = r#"it's "$(touch pwned)" * \n"#;
    world.serve(HUB, [hub(awkward)]);
    let arguments =
        format!("--property=routingState\r\n  --desired\r\n{awkward}\r\n\r\n--capture=state=routingState\n--once");
    use_action(&world, "v9.9.9", &[("ids", HUB), ("arguments", &arguments)]).exits(0);
    assert_eq!(
        world.read("output"),
        format!("statecheck-status=ready\nstatecheck-values={}\n", json!({"state": awkward}))
    );
    assert_eq!(world.read("path").trim(), world.path("a temp/statecheck"));
    assert!(!std::fs::exists(world.path("pwned")).unwrap());

    world.serve(&id("Microsoft.Resources/deployments/main"), [deployed(&[HUB])]).serve(HUB, [hub("Failed")]);
    let inputs = [("deployment", "main"), ("resource-group", "g"), ("subscription", "s"), ("timeout", "1m")];
    use_action(&world, "v9.9.9", &inputs).exits(1).says("::error title=");
    use_action(&world, "v9.9.9", &[&inputs[..], &[("exclude", "other\nhub")]].concat()).exits(0);
}

#[test]
fn the_action_waits_for_another_goal_and_refuses_an_unknown_one() {
    let world = on_github();
    use_action(&world, "v9.9.9", &[("ids", HUB), ("goal", "purged"), ("settle", "off")]).exits(0).says("not there");
    use_action(&world, "v9.9.9", &[("ids", HUB), ("goal", "once")]).exits(2).says("goal must be");
}

#[test]
fn the_action_leaves_a_trace_that_replays_its_failure() {
    let world = on_github();
    world.serve(HUB, [hub("Failed")]);
    use_action(&world, "v9.9.9", &[("ids", HUB), ("trace", "-a $trace.jsonl")]).exits(1);
    world.run(&["replay", &world.path("-a $trace.jsonl")]).exits(1).says("routingState is Failed");
}

#[test]
fn with_no_target_the_action_fails_unless_it_is_only_to_install() {
    let world = on_github();
    use_action(&world, "v9.9.9", &[]).exits(2).says("nothing to wait for");
    serve_release(&world, &format!("/owner/name/releases/download/v{}", env!("CARGO_PKG_VERSION")));
    world.serve(&format!("{RELEASE}/SHA256SUMS"), [text(404, "")]);
    use_action(&world, "0123abcd", &[("install-only", "true")]).exits(0);
}

#[test]
fn a_client_id_signs_in_with_the_jobs_oidc() {
    let mut world = on_github();
    let (authority, issuer) =
        (format!("https://{}", world.serve_trusted_tls("127.0.0.1")), format!("{}/issuer", world.url));
    world.set("AZURE_AUTHORITY_HOST", &authority);
    world.set("ACTIONS_ID_TOKEN_REQUEST_URL", &issuer).set("ACTIONS_ID_TOKEN_REQUEST_TOKEN", "job");
    world.serve("/issuer", [Reply::json(200, &json!({"value": "a"}))]).serve(HUB, [hub("Provisioned")]);
    use_action(&world, "v9.9.9", &[("ids", HUB), ("client-id", "client"), ("tenant-id", "tenant")]).exits(0);
    assert!(world.requests("/tenant/oauth2/v2.0/token")[0].body.contains("client_id=client"));
}

#[test]
fn every_input_reaches_the_script_and_the_manuals_workflows_pass_the_linter() {
    let (world, action) = (World::new(), action_file());
    let script = std::fs::read_to_string(in_project("scripts/action.sh")).unwrap();
    let declared = action.split_once("inputs:\n").unwrap().1.split_once("outputs:").unwrap().0;
    for name in declared.lines().filter_map(|line| line.strip_prefix("  ")?.strip_suffix(':')) {
        let variable = format!("INPUT_{}", name.to_uppercase().replace('-', "_"));
        assert!(
            action.contains(&format!("{variable}: ${{{{ inputs.{name} }}}}")) && script.contains(&variable),
            "{name}"
        );
    }
    std::fs::create_dir_all(world.path(".github/workflows")).unwrap();
    std::fs::create_dir(world.path(".git")).unwrap();
    world.file("action.yml", action);
    let manual = std::fs::read_to_string(in_project("docs/pipelines.md")).unwrap();
    let pattern = Regex::new(r"(?s)```yaml\n(on: .*?)```").unwrap();
    assert_eq!(pattern.captures_iter(&manual).count(), 2);
    for workflow in pattern.captures_iter(&manual) {
        world.file(".github/workflows/deploy.yml", workflow[1].replace("OWNER/statecheck@v0.4.0", "./"));
        Run::of(&mut tool(&world, "actionlint")).exits(0);
    }
}

#[test]
fn an_empty_target_does_not_become_a_gate_on_the_group() {
    let world = on_github();
    world.serve(&format!("{GROUP}/resources"), [listing(&[HUB])]).serve(HUB, [hub("Provisioned")]);
    let group = [("resource-group", "g"), ("subscription", "s")];
    use_action(&world, "v9.9.9", &group).exits(0);
    for target in ["deployment", "ids", "spec"] {
        use_action(&world, "v9.9.9", &[&group[..], &[(target, " \n")]].concat()).exits(2);
        assert!(world.read("output").ends_with("statecheck-status=badInput\nstatecheck-values={}\n"), "{target}");
    }
    use_action(&world, "v9.9.9", &[("ids", &format!("{HUB};{HUB}")), ("arguments", "--deleted")]).exits(2);
}
