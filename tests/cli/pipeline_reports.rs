//! The exact reports for GitHub, Azure Pipelines and JUnit.

use insta::assert_snapshot;
use serde_json::json;

use crate::support::*;

const FORGED: &str = "x%0A\n::warning::a ##vso[task.complete] ##[error] <b>|[a](https://a.example)]]>\u{ffff}\u{1}";

/// One hub is ready, one has failed, and one is pending with a state that tries to inject pipeline commands. A fourth
/// resource is skipped.
fn mixed_run(world: &World, more: &[&str]) -> Run {
    let (failed, slow) = (format!("{HUB}-failed"), format!("{HUB}-slow"));
    world.serve(
        HUB,
        [properties(json!({"provisioningState": "Succeeded", "routingState": "Provisioned", "a": FORGED}))],
    );
    world.serve(&failed, [hub("Failed").header("x-ms-request-id", "request-1")]).serve(&slow, [hub(FORGED)]);
    let checks = json!([{"resourceId": HUB, "capture": {"a": "a"}}, {"resourceId": slow, "name": "a,b::<c>"}, {"resourceId": failed}]);
    let spec = json!({"checks": checks, "skipped": [id("A.B/c/d")], "once": true, "keepGoing": true, "quiet": true});
    world.run(&[&["--spec", &world.file("spec.json", spec.to_string())], more].concat())
}

fn on_github() -> World {
    let mut world = World::new();
    world.set("GITHUB_ACTIONS", "true").set("GITHUB_STEP_SUMMARY", "summary.md").set("GITHUB_OUTPUT", "output");
    world
}

fn in_azure_pipelines() -> World {
    let mut world = World::new();
    world.set("AGENT_TEMPDIRECTORY", &world.path("")).set("TF_BUILD", "True");
    world
}

fn lines_with(run: &Run, mark: &str) -> Vec<String> {
    run.stderr
        .lines()
        .filter(|line| line.trim_start().starts_with(mark))
        .map(|line| without_times(line.into()))
        .collect()
}

#[test]
fn github_gets_annotations_a_summary_and_outputs() {
    let world = on_github();
    world.file("output", "earlier=1");
    let run = mixed_run(&world, &[]).exits(1).hides("##[");
    assert_snapshot!("github_annotations", lines_with(&run, "::").join("\n"));
    assert_snapshot!("summary", without_times(world.read("summary.md")));
    let output = world.read("output");
    let values = output.strip_prefix("earlier=1\nstatecheck-status=failed\nstatecheck-values=").unwrap();
    assert_eq!((values.lines().count(), serde_json::from_str(values).ok()), (1, Some(json!({"a": FORGED}))));
}

#[test]
fn azure_pipelines_gets_issues_and_the_same_summary() {
    let world = in_azure_pipelines();
    let run = mixed_run(&world, &[]).exits(1);
    let mut commands = lines_with(&run, "##vso[");
    assert_eq!(run.stderr.matches("##vso[").count(), commands.len());
    let upload = commands.pop().unwrap();
    assert_snapshot!("azure_pipelines_issues", commands.join("\n"));
    let github = on_github();
    mixed_run(&github, &[]);
    let summary = std::fs::read_to_string(upload.strip_prefix("##vso[task.uploadsummary]").unwrap()).unwrap();
    assert_eq!(without_times(summary), without_times(github.read("summary.md")));
}

#[test]
fn junit_has_a_case_for_each_check() {
    let world = World::new();
    mixed_run(&world, &["--junit", "report.xml"]).exits(1);
    assert_snapshot!("junit", without_times(world.read("report.xml")));
}

#[test]
fn many_failures_stay_within_the_limits_and_the_worst_comes_first() {
    let world = on_github();
    let causes: Vec<_> =
        (0..20).map(|number| json!({"code": format!("C{number}"), "message": "<".repeat(5000)})).collect();
    let failed = properties(json!({"provisioningState": "Failed", "error": {"code": "Wrapper", "details": causes}}));
    let deployment = id("Microsoft.Resources/deployments/main");
    // Each hub has a different state, because hubs with the same problem would be reported together.
    world.serve(&format!("{HUB}*"), (0..400).map(|number| hub(&format!("Step{number}")))).serve(&deployment, [failed]);
    let ids: String = (0..400).map(|number| format!("{HUB}{number}\n")).collect();
    let run = world.pipe((ids + &deployment).as_bytes(), &["-", "--once", "--keep-going", "-q"]).exits(1);
    let annotations = lines_with(&run, "::error");
    assert!(annotations.len() == 10 && annotations[9].contains("and 391 more checks not ready"), "{annotations:?}");
    assert!(annotations[0].contains("deployment") && annotations[0].contains("hint: "), "{}", annotations[0]);
    assert!((3000..4096).contains(&annotations[0].replace("%0A", "\n").chars().count()), "{}", annotations[0]);
    let summary = world.read("summary.md");
    assert!(summary.len() < 1 << 20 && summary.contains("And 101 more."), "{summary}");
}

#[test]
fn similar_problems_are_one_annotation() {
    let world = on_github();
    let ids: String = (0..40).map(|number| format!("{HUB}{number}\n")).collect();
    let run =
        world.serve(&format!("{HUB}*"), [hub("Provisioning")]).pipe(ids.as_bytes(), &["-", "--once", "-q"]).exits(124);
    assert!(
        matches!(&lines_with(&run, "::error")[..], [only] if only.contains("40 resources in 1 group are not ready"))
    );
}

#[test]
fn a_quiet_run_that_is_ready_and_ci_none_add_nothing_to_stderr() {
    for world in [on_github(), in_azure_pipelines()] {
        let run = mixed_run(&world, &["--ci", "none"]).exits(1).hides("::error").hides("##vso[");
        assert_eq!(run.stdout, mixed_run(&World::new(), &[]).stdout);
        assert!(!std::fs::exists(world.path("output")).unwrap());
        assert_eq!(world.run(&[HUB, "--quiet"]).exits(0).stderr, "");
    }
}

#[test]
fn an_unwritable_report_fails_the_run_only_if_it_was_requested() {
    let mut world = on_github();
    world.serve(HUB, [hub("Provisioned")]);
    world.set("GITHUB_OUTPUT", "absent/output").set("TF_BUILD", "True").set("AGENT_TEMPDIRECTORY", "absent");
    world.run(&[HUB]).exits(0).says("warning: GITHUB_OUTPUT cannot be").says("warning: the summary cannot be");
    world.run(&[HUB, "--junit", "new/folder/report.xml"]).exits(0);
    let (blocked, reads) = (world.file("a-file", "") + "/report.xml", world.requests(HUB).len());
    world.in_a_deployment_script().run(&[HUB, "--junit", &blocked]).exits(3).says("JUnit report cannot");
    assert_eq!(world.requests(HUB).len(), reads, "it is found out before the wait");
    assert_eq!(world.outputs()["status"], "error");
    world.run(&[HUB, "--junit", ""]).exits(2);
}

#[test]
fn bad_input_leaves_no_earlier_green_report() {
    let mut world = on_github();
    world.in_a_deployment_script().serve(HUB, [hub("Provisioned")]);
    let spec = world.file("spec.json", r#"{"junit": "report.xml", "chekcs": []}"#);
    for bad in [
        &["--terraform-state", "-", "--junit", "report.xml"][..],
        &[HUB, "--no-such-flag", "--junit=report.xml"],
        &["hub", "--junit", "report.xml"],
        &["--spec", &spec],
    ] {
        world.run(&[HUB, "--junit", "report.xml"]).exits(0);
        world.run(bad).exits(2);
        assert!(world.read("report.xml").contains(r#"tests="1" failures="0" errors="1""#), "{bad:?}");
        assert!(world.read("output").ends_with("statecheck-status=badInput\nstatecheck-values={}\n"), "{bad:?}");
        assert_eq!(world.outputs()["status"], "badInput");
        assert_ne!(world.outputs()["azResourcePropertyState"], "Ready");
    }
    world.run(&[HUB, "--junit", "report.xml"]).exits(0);
    world.run(&["hub", "--junit", "report.xml", "--dry-run"]).exits(2);
    assert_eq!(world.outputs()["status"], "ready", "a dry run writes no report");
}

#[test]
fn a_skipped_resource_is_a_warning_in_every_report_unless_the_skip_leaves_no_doubt() {
    let (mut world, main, disk) =
        (on_github(), id("Microsoft.Resources/deployments/main"), id("Microsoft.Compute/disks/d"));
    world.set("TF_BUILD", "True").set("AGENT_TEMPDIRECTORY", ".");
    world.serve(&main, [deployed(&[&disk])]).serve(&disk, [Reply::error(405, "No")]);
    let run = world.wait(&[&main, "--quiet"]).exits(0).says("warning: skipped disk \"d\": Azure has no API to read it");
    run.says("::warning title=statecheck::skipped disk").says("##vso[task.logissue type=warning]skipped disk");
    assert_eq!(world.run(&[&main, "--quiet", "--exclude", "d"]).exits(0).stderr, "");
    world.serve(&disk, [properties(json!({"provisioningState": "Succeeded", "diskState": "ReadyToUpload"}))]);
    assert_eq!(world.run(&[&main, "--quiet"]).exits(0).stderr, "");
}

#[test]
fn a_resource_that_awaits_someone_else_is_annotated_once_while_the_wait_continues() {
    let (mut world, main, tunnel) =
        (on_github(), id("Microsoft.Resources/deployments/main"), id("Microsoft.Network/connections/branch"));
    world.set("TF_BUILD", "True").set("AGENT_TEMPDIRECTORY", ".");
    let status = |word| properties(json!({"provisioningState": "Succeeded", "connectionStatus": word}));
    world.serve(&main, [deployed(&[&tunnel])]).serve(&tunnel, ["Unknown", "Connecting", "Connected"].map(status));
    let run = world.wait(&[&main]).exits(0);
    for command in ["::warning title=statecheck::", "##vso[task.logissue type=warning]"] {
        let lines: Vec<&str> = run.stderr.lines().filter(|line| line.starts_with(command)).collect();
        assert_eq!(lines.len(), 1, "{}", run.stderr);
        assert!(lines[0].contains("far device's owner") && lines[0].ends_with(&format!("--exclude {tunnel}")));
    }
}

#[test]
fn a_failed_gate_shows_in_the_deployment_scripts_state_output_too() {
    let (mut world, main) = (World::new(), id("Microsoft.Resources/deployments/main"));
    world.in_a_deployment_script().serve(&main, [deployed(&[HUB])]).serve(HUB, [hub("Failed")]);
    world.run(&["--deployment", &main]).exits(1);
    assert_eq!(world.outputs()["azResourcePropertyState"], "routingState is Failed");
}
