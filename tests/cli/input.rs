//! Input as people save it, and input that must be refused.

use serde_json::json;

use crate::support::*;

#[test]
fn a_spec_means_the_same_however_it_was_saved() {
    let world = World::new();
    let clean = serde_json::to_string_pretty(&json!({"checks": [{"name": "hüb // 😀", "resourceId": HUB}]})).unwrap();
    let utf16 = |text: &str, order: fn(u16) -> [u8; 2]| text.encode_utf16().flat_map(order).collect::<Vec<u8>>();
    let marked = format!("\u{feff}{}\r\n", clean.replace('\n', "\r\n"));
    let expected = world.pipe(clean.as_bytes(), &["--spec", "-", "--dry-run"]).exits(0).says("hüb // 😀").stdout;
    for saved in [
        marked.clone().into_bytes(),
        utf16(&marked, u16::to_le_bytes),
        utf16(&marked, u16::to_be_bytes),
        format!("/* a\nb */ // c\n{}", clean.replace("}\n  ]", "},\n  ],")).into_bytes(),
        format!("// an old Mac's line ends\r{}", clean.replace('\n', "\r")).into_bytes(),
    ] {
        assert_eq!(world.pipe(&saved, &["--spec", "-", "--dry-run"]).exits(0).stdout, expected);
    }
}

#[test]
fn a_bad_spec_names_the_cause_and_the_place() {
    let world = World::new();
    let check = |extra: &str| format!(r#"{{"checks": [{{"resourceId": "{HUB}"{extra}}}]}}"#).into_bytes();
    for (spec, words) in [
        (b" // nothing\n".to_vec(), "it is empty"),
        (b"/* one\ntwo */\n{\"checks\": [}".to_vec(), "line 3"),
        (b"{\"checks\": [\n\"h\xfcb\"]}".to_vec(), "line 2 is neither UTF-8"),
        (b"checks:\n- resourceId: x".to_vec(), "not JSON"),
        (b"[{}]".to_vec(), "a spec is an object"),
        (br#"{"checks": ["https://a.invalid/?sig=s3cret"]}"#.to_vec(), "expected an object"),
        (br#"{"checks": [{"until": "a == b"}]}"#.to_vec(), "no target"),
        (br#"{"version": 2}"#.to_vec(), "newer"),
        (check(r#", "Until": []"#), "did you mean `until`?"),
        (check(r#", "until": "a == b", "until": "c == d""#), "duplicate field `until`"),
        (check(r#", "timeout": 5"#), "belongs to the whole run"),
        (check(r#", "record": "TXT""#), "has no meaning here"),
        (check(r#", "onMissing": "skip""#), "not one of wait, fail"),
    ] {
        world.pipe(&spec, &["--spec", "-"]).exits(2).says(words).hides("s3cret");
    }
    assert_eq!(world.request_count(), 0);
}

#[test]
fn bad_flags_are_refused_before_any_request() {
    let world = World::new();
    for (flags, words) in [
        (&["--property", "routingState"][..], "needs --desired"),
        (&["--once", "--stable-for", "5s"], "--stable-for needs two polls"),
        (&["--deleted", "--exists"], "--deleted cannot go with"),
        (&["--interval", "-1"], "\"-1\" is not a duration"),
        (&["--api-version", "1&x=y"], "not an api-version"),
        (&["--retry-on", "200"], "--retry-on \"200\""),
        (&["--capture", "path"], "NAME=PATH"),
        (&["--resource-id", HUB, "--capture", "a=b"], "one value would be lost"),
        (&["--audience", "api://x"], "goes with --url"),
        (&["--cloud", "Mars"], "AzureChinaCloud"),
        (&["--auth", "token"], "STATECHECK_ACCESS_TOKEN"),
        (&["--deployment", "main"], "needs --subscription"),
        (&["--deployment", HUB], "is not a deployment"),
        (&["--dns", "https://a.invalid/"], "not a DNS name"),
        (&["--tcp", "a.invalid"], "HOST:PORT"),
        (&["--url", "a.invalid/?s3cret"], "not an http or https URL"),
        (&["--url", "https://a.invalid", "--header", "s3cret"], "no valid name"),
        (&["--url", "https://a.invalid", "--header", "Key:", "s3cret"], "quote a body and each header"),
        (&["--url", "https://a.invalid", "--header", "Key: s3cret\r\nEvil: 1"], "control character"),
        (&["--untill", "x"], "'--until'"),
    ] {
        world.run(&[&["--resource-id", HUB], flags].concat()).exits(2).says(words).hides("s3cret");
    }
    assert_eq!(world.request_count(), 0);
}

#[test]
fn an_id_that_git_bash_mangled_still_works() {
    World::new()
        .serve(HUB, [hub("Provisioned")])
        .run(&["--resource-id", &format!("C:/Program Files/Git{HUB}"), "--once"])
        .exits(0);
}

/// Runs with limits on memory and processor time, so that the test fails if the input is refused too late.
#[cfg(target_os = "linux")] // macOS has no cap on memory.
#[test]
fn input_over_each_limit_is_refused_within_bounded_memory_and_time() {
    let world = World::new();
    let many = |item: &str, count: usize| format!(r#"{{"checks": [{}{item}]}}"#, format!("{item},").repeat(count));
    for (flag, file, words) in [
        ("--spec", "/dev/zero".to_owned(), "64 MiB"),
        ("--spec", world.file("checks", many("{}", 1_500_000)), "10,000"),
        ("--spec", world.file("ids", many(&format!(r#"{{"resourceId": ["{HUB}", "{HUB}"]}}"#), 5000)), "10,000"),
        ("--spec", world.file("condition", json!({"resourceId": HUB, "until": "a".repeat(4097)}).to_string()), "4 KiB"),
        ("--what-if", world.file("deep", format!(r#"{{"changes": [], "unread": {}"#, "[".repeat(128))), "limit of 128"),
        ("--from-file", world.file("wide", format!("[{}0]", "0,".repeat(5_000_000))), "4 million"),
    ] {
        let capped = ["-c", r#"ulimit -v 600000 && ulimit -t 30 && exec "$@""#, "sh", BINARY, flag, &file];
        Run::of(world.command("/bin/sh").args(capped)).exits(2).says(words);
    }
    let at_the_limit = world.file("at", format!("{}1{}", r#"{"a":"#.repeat(128), "}".repeat(128)));
    world.run(&["--from-file", &at_the_limit, "--until", "$..a exists"]).exits(0);
}

#[test]
fn a_spec_may_come_in_base64() {
    let mut world = World::new();
    world.serve(HUB, [hub("it's é")]);
    let spec = json!({"resourceId": HUB, "property": "routingState", "desired": "it's é", "once": true});
    let mut encoded = azure_core::base64::encode(spec.to_string());
    encoded.insert(76, '\n');
    world.set("STATECHECK_SPEC_BASE64", &encoded).run(&[]).exits(0);
    world.set("STATECHECK_SPEC_BASE64", "{}").run(&[]).exits(2).says("STATECHECK_SPEC_BASE64: it is not base64");
    world.set("STATECHECK_SPEC", "{}").run(&[]).exits(2).says("is set too");
}
