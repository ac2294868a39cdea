//! A response counts as a poll only if it is read completely, and a response that cannot fit in memory is refused.

use std::io::Write;

use flate2::Compression;
use flate2::write::{GzEncoder, ZlibEncoder};
use serde_json::json;

use crate::support::*;

fn gzipped(bytes: &[u8]) -> Reply {
    let mut encoder = GzEncoder::new(Vec::new(), Compression::fast());
    encoder.write_all(bytes).unwrap();
    text(200, encoder.finish().unwrap()).header("Content-Encoding", "gzip")
}

fn deflated(bytes: &[u8]) -> Reply {
    let mut encoder = ZlibEncoder::new(Vec::new(), Compression::fast());
    encoder.write_all(bytes).unwrap();
    text(200, encoder.finish().unwrap()).header("Content-Encoding", "deflate")
}

/// About 400,000 objects, which is 3 MB as text and too much once parsed.
fn dense() -> String {
    format!(r#"{{"value": [{}{{}}]}}"#, r#"{"a":0},"#.repeat(400_000))
}

#[test]
fn every_way_of_paging_is_followed() {
    let (world, second) = (World::new(), id("Example.Things/more"));
    for (path, elements, link) in [
        (id("Example.Things/things"), "value", "@odata.nextLink"),
        (id("Example.Things/things"), "value", "odata.nextLink"),
        (id("Example.Things/things/latest"), "value", "nextLink"),
        (id("Example.Things/things"), "items", "nextLink"),
    ] {
        let first = json!({elements: [{"state": "Up"}], link: format!("{}{second}", world.url)});
        world.serve(&path, [Reply::json(200, &first)]);
        world.serve(&second, [Reply::json(200, &json!({elements: [{"state": "Down"}]}))]);
        let until = format!("{elements}[*].state == Up");
        let run = world.run(&[&path, "--api-version", "2020-01-01", "--until", &until, "--once"]);
        run.exits(124).says("is Up, Down");
        let saved = world.file("page.json", first.to_string());
        world.run(&["--from-file", &saved, "--until", &until]).exits(3).says("one page of a longer list");
    }
}

#[test]
fn a_page_is_judged_by_its_text_in_any_compression_or_charset() {
    let world = World::new();
    let utf_16: Vec<u8> = "Wartung läuft".encode_utf16().flat_map(u16::to_le_bytes).collect();
    for reply in [
        gzipped("Wartung läuft".as_bytes()),
        deflated("Wartung läuft".as_bytes()),
        text(200, b"Wartung l\xe4uft".to_vec()).header("Content-Type", "text/html; charset=ISO-8859-1"),
        text(200, utf_16).header("Content-Type", "text/plain; charset=\"utf-16le\""),
    ] {
        world.serve("/", [reply]).run(&["--url", &world.url, "--fail-on", "body contains läuft", "--once"]).exits(1);
    }
    world.serve(HUB, [gzipped(&hub("Provisioned").body)]).run(&[HUB, "--once"]).exits(0);
}

#[test]
fn an_unreadable_body_is_an_error_only_for_conditions_that_need_it() {
    let world = World::new();
    for (reply, words) in [
        (text(200, "???").header("Content-Encoding", "br"), "compressed as br"),
        (text(200, "???").header("Content-Encoding", "gzip"), "broken gzip"),
        (text(200, dense()), "too many values"),
    ] {
        let probe = |flags: &[&str]| world.run(&[&["--url", &world.url, "--once"], flags].concat());
        world.serve("/", [reply]);
        probe(&["--fail-on", "body contains down"]).exits(3).says(words);
        probe(&["--until", "$..error absent"]).exits(3).says(words);
        probe(&["--until", "status == 200"]).exits(0).says("its body could not be read");
    }
    world.serve("/", [gzipped(&vec![b' '; 17 << 20])]);
    world.run(&["--url", &world.url, "--once"]).exits(3).says("larger than the limit");
}

#[test]
fn a_dense_answer_is_refused_and_the_outputs_are_written() {
    let mut world = World::new();
    world.in_a_deployment_script().serve(HUB, [text(200, dense())]);
    world.wait(&[HUB]).exits(3).fails_in_one_line("too many values to fit");
    assert_eq!(world.outputs()["status"], "error");
}

#[test]
fn captured_values_share_one_memory_budget() {
    let world = World::new();
    world.serve(HUB, [properties(json!({"all": vec![json!({"a": 0}); 50_000]}))]);
    let check = |name: &str| json!({"resourceId": HUB, "exists": true, "capture": {name: "all"}});
    let spec = json!({"checks": [check("one"), check("two")]}).to_string();
    world.pipe(spec.as_bytes(), &["--spec", "-"]).exits(3).says("past the limit of 64 MiB");
}
