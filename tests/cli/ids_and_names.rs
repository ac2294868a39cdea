//! Bare and piped ids, names, and the short help.

use serde_json::json;

use crate::support::*;

const PRODUCTION: &str = "11111111-1111-1111-1111-111111111111";
const TEST: &str = "22222222-2222-2222-2222-222222222222";

fn hub_in(subscription: &str) -> String {
    HUB.replace("/s/", &format!("/{subscription}/"))
}

fn with_two_subscriptions() -> World {
    let world = World::new();
    let named = |id: &str, name: &str| json!({"subscriptionId": id, "displayName": name});
    world.serve("/subscriptions", [list(&[named(PRODUCTION, "Shop Production"), named(TEST, "Shop Test")])]);
    for subscription in [PRODUCTION, TEST] {
        let (hub_id, group) = (hub_in(subscription), format!("/subscriptions/{subscription}/resourceGroups/g"));
        world.serve(&format!("{group}/resources"), [listing(&[&hub_id])]).serve(&hub_id, [hub("Provisioned")]);
    }
    world
}

#[test]
fn ids_can_be_positional_follow_a_flag_or_be_piped() {
    let (world, second) = (World::new(), format!("{HUB}-2"));
    world.serve(&id("*"), [hub("Provisioned")]);
    let (lines, as_json) = (format!("\u{feff}{HUB}\r\n\r\n{second}\r\n"), json!([HUB, second]).to_string());
    for (input, flags) in [
        ("", &[HUB, &second][..]),
        ("", &["--ids", HUB, &second]),
        ("", &["--ids", &format!("{HUB}\n{second}")]),
        (&lines, &["--ids", "-"]),
        (&lines, &["--ids", "@-"]),
        (&as_json, &["--ids", "-"]),
    ] {
        let result = world.pipe(input.as_bytes(), &[flags, &["-o", "json"]].concat()).exits(0).json();
        assert_eq!(column(&result, "target"), json!([HUB, second]), "{flags:?}");
    }
    world.pipe(b"\n", &["--ids", "-"]).exits(2).says("holds no id");
    world.run(&["hub"]).exits(2).says("-g GROUP -n NAME");
    world.run(&["shwo"]).exits(2).says("`statecheck show`");
}

#[test]
fn a_resource_is_found_by_its_name() {
    let (world, vault) = (World::new(), id("Microsoft.KeyVault/vaults/hub"));
    let (resources, in_g) = (format!("{GROUP}/resources"), ["--subscription", "s", "-g", "g", "-n"]);
    world.serve(&resources, [listing(&[]), listing(&[HUB, &format!("{HUB}-2")])]).serve(HUB, [hub("Provisioned")]);
    let run = world.wait(&[&in_g[..], &["HUB", "--capture", "state=routingState", "-o", "json"]].concat()).exits(0);
    assert_eq!((column(&run.json(), "target"), &run.json()["values"]["state"]), (json!([HUB]), &json!("Provisioned")));
    world.run(&[&in_g[..], &["hubb", "--once"]].concat()).exits(124).says("did you mean hub?");

    world.serve(&resources, [listing(&[HUB, &vault])]);
    world.wait(&[&in_g[..], &["hub"]].concat()).exits(3).says("Microsoft.KeyVault/vaults").says("--resource-type");
    world.wait(&[&in_g[..], &["hub", "--resource-type", "*/virtualHubs"]].concat()).exits(0);
}

#[test]
fn a_subscription_is_found_by_its_name() {
    let world = with_two_subscriptions();
    let in_subscription = |name| world.wait(&["--subscription", name, "-g", "g", "-n", "hub", "-o", "json"]);
    assert_eq!(column(&in_subscription("shop test").exits(0).json(), "target"), json!([hub_in(TEST)]));
    in_subscription("Shop Tset").exits(3).says("did you mean").says("Shop Test");
    in_subscription("Shop-Test").exits(3).says("sees no subscription of that name");
}

#[cfg(unix)]
#[test]
fn the_subscription_comes_from_the_flag_then_a_variable_then_az() {
    let mut world = with_two_subscriptions();
    let found = |world: &World, flags: &[&str]| {
        column(&world.wait(&[&["-g", "g", "-n", "hub", "-o", "json"], flags].concat()).exits(0).json(), "target")
    };
    world.run(&["-g", "g"]).exits(2).says("needs --subscription");
    world.script("az", &format!(r#"test "$1 $2" = "account show" && echo '{{"id": "{TEST}"}}'"#));
    assert_eq!(found(&world, &[]), json!([hub_in(TEST)]));
    assert_eq!(found(world.set("ARM_SUBSCRIPTION_ID", PRODUCTION), &[]), json!([hub_in(PRODUCTION)]));
    assert_eq!(found(world.set("AZURE_SUBSCRIPTION_ID", TEST), &[]), json!([hub_in(TEST)]));
    assert_eq!(found(&world, &["--subscription", PRODUCTION]), json!([hub_in(PRODUCTION)]));
}

#[test]
fn the_short_help_fits_one_screen_and_names_only_real_flags() {
    let world = World::new();
    let (short, long) = (world.run(&["-h"]).exits(0).stdout, world.run(&["--help"]).exits(0).stdout);
    assert!(short.lines().count() <= 24 && short.lines().all(|line| line.len() <= 80), "{short}");
    for flag in regex_lite::Regex::new("--[a-z-]+").unwrap().find_iter(&short) {
        assert!(long.contains(flag.as_str()), "{}", flag.as_str());
    }
}

#[test]
fn the_long_help_lists_synonyms_and_rare_flags_last() {
    let help = World::new().run(&["--help"]).exits(0).stdout;
    let (usual, rest) = help.split_once("Other ways to say the same:").unwrap();
    let (synonyms, rare) = rest.split_once("Rarely needed:").unwrap();
    assert!(usual.contains("Getting results:") && usual.contains("--until <"), "{help}");
    for flag in ["--resource-id <", "--ids <", "--scope <", "--property <", "--desired <"] {
        assert!(synonyms.contains(flag) && !usual.contains(flag), "{flag}");
    }
    assert!(rare.contains("--max-iterations <"), "{rare}");
}
