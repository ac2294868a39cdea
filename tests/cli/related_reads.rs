//! Related reads, long actions and causes, through the binary.

use serde_json::{Value, json};

use crate::support::*;

const APP: &str = "/subscriptions/s/resourceGroups/g/providers/Microsoft.App/containerApps/api";
const REVISION: &str = "/subscriptions/s/resourceGroups/g/providers/Microsoft.App/containerApps/api/revisions/api--7";

fn app(revision: &str) -> Reply {
    properties(
        json!({"provisioningState": "Succeeded", "latestRevisionName": revision, "latestReadyRevisionName": revision}),
    )
}

fn revision(running: &str, health: &str, details: Option<&str>) -> Reply {
    properties(
        json!({"provisioningState": "Provisioned", "runningState": running, "healthState": health, "runningStateDetails": details}),
    )
}

fn failed_operation(target: &str, error: Value) -> Value {
    json!({"properties": {"provisioningState": "Failed", "targetResource": {"id": target}, "statusMessage": {"error": error}}})
}

#[test]
fn a_revision_is_shown_under_its_app() {
    let starting = revision("Activating", "None", None);
    let dead = revision("ActivationFailed", "None", Some("The port is closed.")).header("x-ms-request-id", "r-1");
    for (name, replies, flags) in [
        ("revision_ready", vec![starting.clone(), revision("Running", "Healthy", None)], &[][..]),
        ("revision_failed", vec![starting, dead], &["--output", "json"]),
        ("revision_refused", vec![Reply::error(403, "AuthorizationFailed")], &["--access-grace", "0"]),
        ("revision_not_offered", vec![Reply::error(405, "MethodNotAllowed")], &[]),
        ("revision_not_offered_strictly", vec![Reply::error(405, "MethodNotAllowed")], &["--strict"]),
    ] {
        let world = World::new();
        world.serve(APP, [app("api--7")]).serve(REVISION, replies);
        insta::assert_snapshot!(name, transcript(&world.wait(&[&["--resource-id", APP], flags].concat())));
    }
}

#[test]
fn a_failed_deployment_names_what_failed() {
    let (world, main) = (World::new(), id("Microsoft.Resources/deployments/main"));
    let (data, pruned) = (format!("{main}-data"), format!("{main}-pruned"));
    let wrapper =
        |inner: Value| json!({"code": "DeploymentFailed", "message": "See the operations.", "details": [inner]});
    let as_text = json!({"code": "Conflict", "message": json!({"error": {"code": "NameTaken", "message": "Pick another."}}).to_string()});
    let quota = json!({"code": "QuotaExceeded", "message": "No cores are left."});
    let operations = [
        failed_operation(&data, wrapper(json!({"code": "Vague"}))),
        failed_operation(&pruned, wrapper(json!({"code": "Denied", "message": "By policy."}))),
        failed_operation(&id("Microsoft.KeyVault/vaults/keys"), as_text),
    ];
    world
        .serve(&main, [properties(json!({"provisioningState": "Failed", "error": wrapper(json!({"code": "Vague"}))}))])
        .serve(&format!("{main}/operations"), [Reply::error(503, "Busy"), list(&operations)])
        .serve(
            &format!("{data}/operations"),
            [list(&[failed_operation(&id("Microsoft.Sql/servers/db/databases/orders"), quota)])],
        );
    let run = world.wait(&["--deployment", &main, "--output", "json", "--quiet"]).hides("See the operations");
    insta::assert_snapshot!(transcript(&run));
    let shallow = world.wait(&["--deployment", &main, "--output", "json", "--depth", "shallow"]).exits(1).json();
    assert_eq!(shallow["checks"][0]["causes"], json!([{"target": main, "code": "Vague", "message": ""}]));
}

#[test]
fn a_name_from_azure_cannot_escape_its_path_segment_or_shell_argument() {
    let world = World::new();
    for name in ["../../other", "a?x=1", "a%2Fb", "..", "a\\b"] {
        world.serve(APP, [app(name)]).wait(&["--resource-id", APP]).exits(3).says("cannot go into a path");
    }
    assert!(world.azure().log.iter().all(|request| request.path == APP || request.path == METADATA));
    world.serve(APP, [app("a;b #c")]).serve(&format!("{APP}/revisions/a;b #c"), [revision("Failed", "None", None)]);
    world.wait(&["--resource-id", APP]).exits(1).says("--revision 'a;b #c'`");
}

#[test]
fn only_a_rule_follows_links() {
    for flags in [&["--depth", "shallow"][..], &["--desired", "Succeeded"], &["--exists"]] {
        let world = World::new();
        world.serve(APP, [app("api--7")]).wait(&[&["--resource-id", APP, "--strict"], flags].concat()).exits(0);
        assert!(world.requests(REVISION).is_empty());
    }
}

#[test]
fn a_saved_answer_leaves_its_parts_unchecked() {
    let world = World::new();
    let file = world.file("app.json", app("api--7").body);
    let flags = ["--from-file", &file, "--resource-id", APP];
    world.run(&flags).exits(0).says("not seen: the revision api--7").says("a saved answer cannot show it");
    world.run(&[&flags[..], &["--strict"]].concat()).exits(3);
}

#[test]
fn an_element_is_followed_to_its_own_parts() {
    let (world, apps) = (World::new(), id("Microsoft.App/containerApps"));
    let mut element: Value = serde_json::from_slice(&app("api--7").body).unwrap();
    element["id"] = APP.into();
    world
        .serve(&apps, [list(&[element])])
        .serve(APP, [app("api--7")])
        .serve(REVISION, [revision("ActivationFailed", "None", None)]);
    let result = world.wait(&["--resource-id", &apps, "--output", "json"]).exits(1).json();
    assert_eq!(result["checks"][0]["reason"], "its element api failed: its revision api--7 could not start");
    assert_eq!(result["checks"][0]["related"][1]["target"], REVISION);
}

#[test]
fn strict_refuses_what_is_skipped_unless_the_user_left_it_out() {
    let (world, main, odd) = (World::new(), id("Microsoft.Resources/deployments/main"), "graphApp");
    world.serve(&main, [deployed(&[HUB, odd])]).serve(HUB, [hub("Provisioned")]);
    let run =
        world.wait(&["--deployment", &main, "--strict", "--output", "json"]).exits(3).says("it has no resource id");
    assert_eq!(run.json()["skipped"], json!([odd]));
    let spec = json!({"deployment": main, "strict": true, "skipped": [odd]}).to_string();
    let result = world.pipe(spec.as_bytes(), &["--spec", "-", "--output", "json"]).exits(0).json();
    assert_eq!(result["skipped"], json!([odd]));
}

#[test]
fn an_actions_result_is_fetched_from_resource_manager_alone() {
    let (world, elsewhere, action) = (World::new(), World::new(), format!("{HUB}/health"));
    let flags = ["--resource-id", &action, "--api-version", "1", "--method", "POST", "--desired", "Succeeded"];
    let accepted =
        |origin: &str| text(202, "").header("Location", &format!("{origin}{HUB}")).header("Retry-After", "0");
    world.serve(&action, [accepted(&world.url)]).serve(HUB, [hub("x")]).wait(&flags).exits(0);
    assert_eq!((world.requests(&action).len(), world.requests(HUB)[0].method.as_str()), (1, "GET"));
    world.serve(&action, [accepted(&elsewhere.url)]).wait(&flags).exits(3).says("another host");
    assert_eq!(elsewhere.request_count(), 0);
}

#[test]
fn a_dry_run_keeps_the_options_for_related_reads() {
    let flags = ["--resource-id", APP, "--depth", "shallow", "--strict", "--recheck-after", "off", "--dry-run"];
    let expected = json!({"name": "api", "resourceId": APP, "depth": "shallow", "strict": true, "recheckAfter": "off"});
    assert_eq!(World::new().run(&flags).exits(0).json()["checks"][0], expected);
}

#[test]
fn also_adds_to_the_rule_where_until_replaces_it() {
    let (world, mine) = (World::new(), "latestRevisionName == api--7");
    world.serve(APP, [app("api--7")]).serve(REVISION, [revision("ActivationFailed", "None", None)]);
    world.wait(&[APP, "--until", mine]).exits(0);
    world.wait(&[APP, "--also", mine]).exits(1).says("could not start");
    let old = world.run(&[APP, "--also", "latestRevisionName == api--8", "--once"]);
    insta::assert_snapshot!("also_on_an_old_answer", transcript(&old));
    world.serve(REVISION, [revision("Running", "Healthy", None)]).serve("/health", [text(200, "up")]);
    world.wait(&[APP, "--also", mine, "--capture", "r=latestRevisionName"]).exits(0).says("r = \"api--7\"");
    world.wait(&[APP, "--url", &format!("{}/health", world.url), "--also", mine]).exits(0).says("--also is for a");
    world.run(&[APP, "--also", "latestRevisonName == api--7", "--once"]).exits(124).says("latestRevisionName");
    for bad in [&["--scope", GROUP, "--also", mine][..], &[APP, "--deleted", "--also", mine]] {
        world.run(bad).exits(2).says("--also");
    }
}

#[test]
fn depth_deep_is_not_silently_dropped_beside_custom_conditions() {
    let world = World::new();
    world.serve(HUB, [hub("Provisioned")]);
    for own in [&["--until", "routingState exists"][..], &["--desired", "Succeeded"], &["--exists"]] {
        world.run(&[&[HUB, "--depth", "deep"], own].concat()).exits(2).says("--also");
    }
    let spec = json!({"depth": "deep", "checks": [{"resourceId": HUB}, {"resourceId": HUB, "exists": true}]});
    world.pipe(spec.to_string().as_bytes(), &["--spec", "-"]).exits(0).says("--depth deep does not apply to \"hub-2\"");
}
