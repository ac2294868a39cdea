//! Runs the commands and examples of docs/terraform-in-a-team.md, as the page has them, with the real OpenTofu.

use std::fs;

use regex_lite::Regex;

use crate::support::*;
use crate::tofu::{APPLY, configure, tofu, with_the_provider};
use crate::{static_binary, tool};

const VERSION: &str = env!("CARGO_PKG_VERSION");
const LOCK_FILE: &str = ".terraform.lock.hcl";
const A_WAIT: &str = "resource \"statecheck_wait\" \"hub\" { resource_id = \"HUB\" }";

/// Returns every code block under a heading. The count is fixed, so that a new block cannot go untested.
fn blocks<const N: usize>(heading: &str) -> [String; N] {
    let page = fs::read_to_string(in_project("docs/terraform-in-a-team.md")).unwrap();
    let section = page.split("\n## ").find(|section| section.starts_with(heading)).unwrap();
    let pattern = Regex::new(r"(?s)```\w+\n(.*?)```").unwrap();
    let found: Vec<String> = pattern.captures_iter(section).map(|block| block[1].to_owned()).collect();
    found.try_into().unwrap()
}

fn shell(world: &World, commands: &str) -> Run {
    let prelude = r#"terraform() { tofu "$@"; }; statecheck() { "$BINARY" "$@"; }"#;
    let mut bash = tool(world, "bash");
    bash.env("BINARY", static_binary()).env("TF_CLI_ARGS", "-no-color");
    Run::of(bash.args(["-e", "-c", &format!("{prelude}\n{commands}")]))
}

/// Packs a release as the workflow does, and also publishes the same archives as the version `later`.
fn publish_releases(world: &World, later: &str) {
    let commands = format!(
        r#"ln -s "$BINARY" statecheck-linux-x86_64
        for other in linux-arm64 macos-arm64 windows-x86_64.exe; do echo "$other" > "statecheck-$other"; done
        "{}" releases/download/v{VERSION} statecheck-*
        mkdir releases/download/v{later} && cd releases/download/v{later}
        for file in ../v{VERSION}/*.zip; do name=${{file##*/}}; ln "$file" "${{name/{VERSION}/{later}}}"; done
        sha256sum *.zip > terraform-provider-statecheck_{later}_SHA256SUMS"#,
        in_project("scripts/provider.sh").display()
    );
    shell(world, &commands).exits(0);
}

/// A fresh clone of what was committed, on a machine that has nothing installed.
fn runner_with_a_clone_of(author: &World) -> World {
    shell(author, "git add *.tf && git -c user.name=me -c user.email=me@example.org commit -q -m provider").exits(0);
    let runner = World::new();
    shell(&runner, &format!("git clone -q '{}' .", author.path(""))).exits(0);
    runner
}

fn checksums(world: &World) -> usize {
    world.read(LOCK_FILE).matches("\"h1:").count()
}

#[test]
fn a_committed_provider_serves_a_runner_and_can_be_upgraded() {
    let [required, download, lock] = blocks("Commit it to the repository");
    let [remove, upgrade] = blocks("Upgrade it");
    let later = format!("{}.{}.99", env!("CARGO_PKG_VERSION_MAJOR"), env!("CARGO_PKG_VERSION_MINOR"));
    let mut author = World::new();
    publish_releases(&author, &later);
    let releases = format!("file://{}", author.path("releases"));
    author.set("RELEASES", &releases).set("VERSION", VERSION);
    author.file("providers.tf", &required);
    configure(&author, A_WAIT);

    shell(&author, &format!("git init -q\n{download}{lock}")).exits(0);
    assert_eq!(checksums(&author), 4);
    let runner = runner_with_a_clone_of(&author);
    tofu(&runner, &["init", "-lockfile=readonly"]).exits(0);
    tofu(&runner, &["plan"]).exits(0).says("1 to add");

    // The same lock file serves someone who has installed the release's binary, and has no archive.
    let colleague = World::new();
    colleague.file(LOCK_FILE, author.read(LOCK_FILE));
    shell(&colleague, "statecheck terraform install > providers.tf && terraform init -lockfile=readonly").exits(0);

    shell(author.set("VERSION", &later), &format!("{remove}{download}{upgrade}")).exits(0);
    assert_eq!(checksums(&author), 1);
    shell(&author, &lock).exits(0);
    assert_eq!(checksums(&author), 4);
    tofu(&runner_with_a_clone_of(&author), &["init", "-lockfile=readonly"]).exits(0).says(&format!("v{later}"));
}

#[test]
fn another_binarys_checksum_can_be_added_to_the_lock_file() {
    let [add] = blocks("Where it is installed");
    let world = with_the_provider();
    let other_checksum = format!("\"h1:{}=\"", "A".repeat(43));
    let lock_file = Regex::new("\"h1:.*\"").unwrap().replace(&world.read(LOCK_FILE), other_checksum).into_owned();
    world.file(LOCK_FILE, lock_file);
    fs::remove_dir_all(world.path(".terraform")).unwrap();
    tofu(&world, &["init"]).exits(1).says("checksums");
    shell(&world, &add).exits(0);
    assert_eq!(checksums(&world), 2);
    tofu(&world, &["init"]).exits(0);
}

#[test]
fn a_mirror_takes_the_place_of_the_usual_folders() {
    let [configuration, install] = blocks("With a mirror");
    let world = World::new();
    world.file(".terraformrc", configuration.replace("/home/me/", &world.path("")));
    shell(&world, "mkdir providers && statecheck terraform install > providers.tf").exits(0);
    tofu(&world, &["init"]).exits(1);
    shell(&world, &install).exits(0);
    tofu(&world, &["init"]).exits(0);
}

#[test]
fn a_child_module_needs_its_own_entry() {
    let [required] = blocks("In a child module");
    let world = with_the_provider();
    fs::create_dir(world.path("child")).unwrap();
    world.file("child/main.tf", A_WAIT.replace("HUB", HUB));
    configure(&world, "module \"child\" { source = \"./child\" }");
    tofu(&world, &["init"]).exits(1).says("hashicorp/statecheck");
    world.file("child/providers.tf", required);
    tofu(&world, &["init"]).exits(0);
    tofu(&world, &["plan"]).exits(0).says("1 to add");
}

#[test]
fn a_wait_can_be_removed_without_its_destroy_checks() {
    let [removed, state_rm] = blocks("Remove a wait");
    let wait = r#"resource "statecheck_wait" "subnet" {
        destroy_checks = [{ resourceId = "HUB", deleted = true }]
        timeout        = "1s"
    }"#;
    let world = with_the_provider();
    world.serve(HUB, [hub("Provisioned")]);
    let apply = |configuration: &str| {
        configure(&world, configuration);
        tofu(&world, &APPLY)
    };
    let assert_it_is_forgotten = || {
        assert_eq!(tofu(&world, &["state", "list"]).exits(0).stdout, "");
        assert!(world.requests(HUB).is_empty());
    };

    apply(wait).exits(0);
    apply(&removed).exits(0);
    assert_it_is_forgotten();

    apply(wait).exits(0);
    configure(&world, "");
    shell(&world, &state_rm).exits(0);
    apply("").exits(0);
    assert_it_is_forgotten();

    apply(wait).exits(0);
    apply("").exits(1);
    assert!(!world.requests(HUB).is_empty());
}

#[test]
fn a_mocked_provider_reads_nothing() {
    let [configuration, test, command] = blocks("Mock it in a test");
    let world = with_the_provider();
    world.file("main.tf", configuration);
    world.file("hub.tftest.hcl", &test);
    shell(&world, &command).exits(0).says("1 passed, 0 failed");
    assert_eq!(world.request_count(), 0);

    world.file("hub.tftest.hcl", test.replace("{ ready = true }", "{}"));
    shell(&world, &command).exits(1).says("The output is not the router's address.");
}
