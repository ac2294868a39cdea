//! `--body`: it is sent as it is, and never printed.

use serde_json::json;

use crate::support::*;

const BODY: &str = r#"{"key": "s3cr3t-é"}"#;

#[test]
fn it_is_sent_as_json_unless_a_header_says_otherwise() {
    let world = World::new();
    let (url, file) =
        (format!("{}/ask", world.url), format!("@{}", world.file("body.json", format!("\u{feff}{BODY}"))));
    world.serve("/ask", [text(200, "")]);
    world.wait(&["--url", &url, "--method", "POST", "--body", BODY]).exits(0);
    world.wait(&["--url", &url, "--method", "POST", "--body", &file, "--header", "Content-Type: text/plain"]).exits(0);
    let sent =
        world.requests("/ask").into_iter().map(|request| (request.body, request.headers["content-type"].clone()));
    assert!(sent.eq(["application/json", "text/plain"].map(|kind| (BODY.to_owned(), kind.to_owned()))));
}

#[test]
fn it_is_in_no_output_even_where_azure_repeats_it() {
    let (world, action) = (World::new(), format!("{HUB}/checkThings"));
    world.serve(&action, [Reply::json(400, &json!({"error": {"code": "BadBody", "message": format!("Not {BODY}")}}))]);
    let arguments = [&action, "--method", "POST", "--body", BODY, "--api-version", "2024-05-01", "--exists", "-v"];
    world.wait(&arguments).exits(3).says("BadBody").hides("s3cr3t");
    world.run(&[&arguments[..], &["--dry-run"]].concat()).exits(0).hides("s3cr3t");
    assert_eq!(world.requests(&action)[0].body, BODY);
}

#[test]
fn a_secret_one_comes_by_the_checks_name() {
    let mut world = World::new();
    world.serve("/ask", [text(200, "")]);
    let spec = json!({"name": "ask", "url": format!("{}/ask", world.url), "method": "POST"});
    world
        .set("STATECHECK_SPEC", &spec.to_string())
        .set("STATECHECK_SECRETS", &json!({"bodies": {"ask": BODY}}).to_string());
    world.wait(&["-v"]).exits(0).hides("s3cr3t");
    assert_eq!(world.requests("/ask")[0].body, BODY);
}

#[test]
fn a_mistake_is_refused_without_quoting_it() {
    let world = World::new();
    let url = format!("{}/ask", world.url);
    for (arguments, words) in [
        (&["--body", BODY][..], "add --method POST"),
        (&["--method", "POST", "--body", "@missing.json"], "missing.json"),
        (&["--method", "POST", "--body", " "], "--body is empty"),
        (&["--method", "POST", "--body", "{key:", "s3cr3t}"], "quote a body"),
    ] {
        world.run(&[&["--url", &url], arguments].concat()).exits(2).says(words).hides("s3cr3t");
    }
    assert_eq!(world.request_count(), 0);
}
