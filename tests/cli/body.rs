//! The value of `--body` is sent unchanged, and never printed.

use serde_json::json;

use crate::support::*;

const BODY: &str = r#"{"key": "s3cr3t-é"}"#;

#[test]
fn the_body_is_sent_as_json_unless_a_header_says_otherwise() {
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
fn the_body_is_in_no_output_even_if_azure_echoes_it() {
    let (world, action) = (World::new(), format!("{HUB}/checkThings"));
    world.serve(&action, [Reply::json(400, &json!({"error": {"code": "BadBody", "message": format!("Not {BODY}")}}))]);
    let arguments = [&action, "--method", "POST", "--body", BODY, "--api-version", "2024-05-01", "--exists", "-v"];
    world.wait(&arguments).exits(3).says("BadBody").hides("s3cr3t");
    world.run(&[&arguments[..], &["--dry-run"]].concat()).exits(0).hides("s3cr3t");
    assert_eq!(world.requests(&action)[0].body, BODY);
}

#[test]
fn no_error_echoes_the_body_whatever_its_status_or_shape() {
    let (world, action) = (World::new(), format!("{HUB}/checkThings"));
    let post = ["--method", "POST", "--body", r#"{"key": "s3cr3t"}"#, "--until", "status == Succeeded"];
    let action_arguments = [&[&action, "--api-version", "2024-05-01"], &post[..]].concat();
    let url = format!("{}/ask", world.url);
    let accepted = text(202, "").header("Location", &format!("{}/operation", world.url)).header("Retry-After", "0");
    for (error, shown) in [
        (json!({"code": "Bad", "message": "cannot use s3cr3t"}), "Bad"),
        (json!({"code": "Bad", "details": [{"code": "Worse", "message": "cannot use s3cr3t"}]}), "Bad"),
        (json!({"code": "Bad", "innerError": {"code": "s3cr3t"}}), "Bad"),
        (json!({"code": "cannot use s3cr3t"}), ""),
        (json!("cannot use s3cr3t"), ""),
    ] {
        let failed = |status| Reply::json(status, &json!({"status": "Failed", "error": error}));
        world.serve("/operation", [failed(200)]).serve("/ask", [failed(400)]);
        for (first, code) in [(accepted.clone(), 1), (failed(200), 1), (failed(400), 3)] {
            world.serve(&action, [first]).wait(&action_arguments).exits(code).says(shown).hides("s3cr3t");
        }
        world.run(&[&["--url", &url, "--once"], &post[..4]].concat()).exits(124).says(shown).hides("s3cr3t");
    }
}

#[test]
fn a_condition_still_sees_the_message_that_is_not_shown() {
    let (world, action) = (World::new(), format!("{HUB}/checkThings"));
    world.serve(&action, [Reply::json(200, &json!({"status": "Done", "error": {"message": "over quota"}}))]);
    let post = [&action, "--method", "POST", "--body", BODY, "--api-version", "2024-05-01"];
    let conditions = ["--until", "status == Done", "--fail-on", "error.message contains quota"];
    world.wait(&[&post[..], &conditions].concat()).exits(1);
}

#[test]
fn a_secret_body_is_looked_up_by_the_checks_name() {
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
fn a_bad_body_is_refused_without_being_quoted() {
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
