//! A failure on statecheck's side is never mistaken for the target's state.

use crate::support::*;

#[test]
fn a_referral_does_not_show_that_a_name_is_gone() {
    let world = World::new();
    let resolver = world.serve_dns(&[&["example.test. NS"]]);
    world
        .run(&["--dns", "a.example.test", "--resolver", &resolver, "--until", "count(records) == 0", "--once"])
        .exits(124)
        .says("only refers to others");
}

#[test]
fn a_name_without_an_address_is_neither_private_nor_public() {
    let world = World::new();
    let (missing, with_text) = (world.serve_dns(&[&[]]), world.serve_dns(&[&["a.example.test. words"]]));
    for (resolver, record) in [(&missing, "A"), (&with_text, "TXT")] {
        for condition in ["private == false", "private != true"] {
            let name = ["--dns", "a.example.test", "--record", record, "--resolver", resolver];
            world.run(&[&name[..], &["--until", condition, "--once"]].concat()).exits(124);
        }
    }
}

#[cfg(unix)]
#[test]
fn running_out_of_sockets_does_not_count_as_a_closed_port() {
    let world = World::new();
    let open_port = world.url.trim_start_matches("http://");
    let spec = serde_json::json!({"tcp": vec![open_port; 60], "until": "connected == false", "once": true});
    let limited = ["-c", r#"ulimit -n 24 && exec "$@""#, "sh", BINARY, "--output", "json"];
    let run = Run::of(world.command("/bin/sh").args(limited).env("STATECHECK_SPEC", spec.to_string()));
    let statuses = column(&run.exits(3).says("may open no more files").json(), "status");
    assert!(!statuses.as_array().unwrap().contains(&"ready".into()), "{statuses}");
}

/// Linux refuses to route a connection to a multicast address.
#[cfg(target_os = "linux")]
#[test]
fn a_missing_route_does_not_count_as_a_closed_port() {
    let run = World::new().run(&["--tcp", "224.0.0.1:9", "--until", "connected == false", "--once"]);
    run.exits(124).says("cannot connect to 224.0.0.1");
}
