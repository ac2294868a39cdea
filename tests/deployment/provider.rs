//! The Terraform provider, run by OpenTofu against the simulator.

use serde_json::{Value, json};

use crate::support::*;
use crate::tofu::*;
use crate::{static_binary, tool};

#[test]
fn a_wait_outputs_its_values_and_then_plans_nothing() {
    let world = with_the_provider();
    configure(&world, &wait_with("resource_id = \"HUB\"\n capture = { state = \"routingState\", ips = \"ips\" }"));
    let ready =
        properties(json!({"provisioningState": "Succeeded", "routingState": "Provisioned", "ips": ["10.0.0.1"]}));
    world.serve(HUB, [hub("Provisioning"), hub("Provisioning"), ready]);
    tofu(&world, &["plan"]).exits(0).says("waited_id = (known after apply)").says(&format!("ready_id = \"{HUB}\""));
    assert_eq!(world.request_count(), 0);

    tofu(&world, &APPLY).exits(0).says("2 added").hides("Warning");
    let values = json!({"state": "Provisioned", "ips": r#"["10.0.0.1"]"#});
    assert_eq!(output(&world, "it"), json!({"ready_id": HUB, "values": values, "proof": "state", "skipped": []}));
    tofu(&world, &["plan", "-detailed-exitcode"]).exits(0).says("No changes");
    tofu(&world, &DESTROY).exits(0);
    assert_eq!(world.requests(HUB).len(), 3);
}

#[test]
fn a_failure_is_one_error_for_each_check_and_the_next_apply_waits_again() {
    let world = with_the_provider();
    let arguments =
        "resource_id = \"HUB\"\n checks = [{ url = \"SIMULATOR/health\", maxIterations = 2 }]\n keep_going = true";
    configure(&world, &wait_with(arguments));
    world.serve(HUB, [hub("Failed")]).serve("/health", [text(503, "")]);
    let failed = tofu(&world, &APPLY).exits(1).hides("dependant: Creating").hides("--timeout");
    let failed =
        failed.says(r#"Error: virtual hub "hub" failed after"#).says("allow a longer `timeout`").says("HTTP 503");
    assert_eq!(failed.stderr.matches("Error: ").count(), 2, "{failed:?}");

    world.serve(HUB, [hub("Provisioned")]).serve("/health", [text(200, "")]);
    tofu(&world, &APPLY).exits(0).says("2 added");
}

#[test]
fn a_change_waits_again_in_place_and_a_new_timeout_does_not() {
    let arguments = |tag: &str, timeout: &str| {
        let on_destroy = r#"destroy_checks = [{ url = "SIMULATOR/gone" }]"#;
        wait_with(&format!(
            "resource_id = \"HUB\"\n triggers = {{ tag = \"{tag}\" }}\n timeout = \"{timeout}\"\n {on_destroy}"
        ))
    };
    let world = with_the_provider();
    world.serve(HUB, [hub("Provisioned")]);
    let apply = |tag, timeout| {
        configure(&world, &arguments(tag, timeout));
        tofu(&world, &APPLY)
    };
    apply("a", "1m").exits(0);
    apply("b", "1m").exits(0).says("0 added, 1 changed, 0 destroyed");
    apply("b", "2m").exits(0).says("0 added, 1 changed, 0 destroyed");
    assert_eq!(world.requests(HUB).len(), 2);

    world.serve(HUB, [hub("Failed")]);
    apply("c", "2m").exits(1).says("routingState is Failed");
    apply("b", "2m").exits(1).says("routingState is Failed");
    world.serve(HUB, [hub("Provisioned")]);
    apply("c", "2m").exits(0).says("0 added, 1 changed, 0 destroyed");
    assert!(world.requests("/gone").is_empty());
}

#[test]
fn destroy_checks_run_between_destroying_the_dependant_and_the_target() {
    let world = with_the_provider();
    let subnet = id("Microsoft.Network/virtualNetworks/net/subnets/apps");
    let wait = r#"resource "statecheck_wait" "it" {
        interval       = "10ms"
        destroy_checks = [{ resourceId = terraform_data.subnet.output, deletable = true, maxIterations = 3 }]
    }"#;
    let around = format!(
        r#"resource "terraform_data" "subnet" {{ input = "{subnet}" }}
           resource "terraform_data" "app" {{ depends_on = [statecheck_wait.it] }}"#
    );
    configure(&world, &format!("{wait}\n{around}"));
    tofu(&world, &APPLY).exits(0);
    assert_eq!(world.request_count(), 0);

    let with_links =
        |links: Value| properties(json!({"provisioningState": "Succeeded", "serviceAssociationLinks": links}));
    world.serve(&id("Microsoft.Network/virtualNetworks/net"), [with_links(json!([]))]);
    world.serve(&format!("{subnet}/providers/Microsoft.Authorization/locks"), [list(&[])]);
    world.serve(&subnet, [with_links(json!([{"id": "a", "name": "AppServiceLink"}]))]);
    tofu(&world, &DESTROY)
        .exits(1)
        .says("app: Destruction complete")
        .says("AppServiceLink")
        .hides("subnet: Destroying");
    world.serve(&subnet, [with_links(json!([{"id": "a", "name": "AppServiceLink"}])), with_links(json!([]))]);
    tofu(&world, &DESTROY).exits(0).says("2 destroyed");
}

#[test]
fn skipped_resources_are_an_output_and_also_a_warning_if_they_leave_doubt() {
    let world = with_the_provider();
    let (main, policy) =
        (id("Microsoft.Resources/deployments/main"), id("Microsoft.KeyVault/vaults/v/accessPolicies/add"));
    configure(&world, &wait_with(&format!("resource_id = \"{main}\"")));
    world.serve(&main, [deployed(&[HUB, &policy])]).serve(HUB, [hub("Provisioned")]);
    tofu(&world, &APPLY).exits(0).hides("Warning: skipped");
    assert_eq!(output(&world, "it")["skipped"], json!([policy]));
    tofu(&world, &DESTROY).exits(0);
    world.serve(&main, [deployed(&[HUB, "nameless"])]);
    tofu(&world, &APPLY).exits(0).says("Warning: skipped").says("nameless");
}

#[test]
fn a_key_of_a_rule_that_has_no_effect_is_a_warning() {
    let world = with_the_provider();
    let rule = r#"{ type = "Microsoft.Network/virtualHubs", base = "provisioning", byAge = true }"#;
    configure(&world, &wait_with(&format!("resource_id = \"HUB\"\n rules = [{rule}]")));
    world.serve(HUB, [hub("Provisioned")]);
    tofu(&world, &APPLY).exits(0).says("Warning: the rule for").says("`byAge` has no effect");
}

#[test]
fn the_plan_names_the_place_of_each_mistake_also_beside_unknown_values() {
    let world = with_the_provider();
    let plan = |arguments: &str| {
        let arguments = arguments.replace("LATER", "terraform_data.later.id");
        configure(&world, &format!("resource \"terraform_data\" \"later\" {{}}\n{}", wait_with(&arguments)));
        tofu(&world, &["plan"])
    };
    for fine in [
        "resource_id = LATER\n also = [LATER]\n timeout = LATER\n triggers = LATER",
        r#"checks = [{ resourceId = LATER, property = "a", desired = LATER }, null, { url = LATER, method = "POST", body = "{}" }]"#,
        r#"checks = [{ resourceId = LATER, method = "POST" }, { resourceId = LATER, since = "5m" }, { resourceGroup = "g", scope = LATER == "" ? null : null, deployment = "main" }]"#,
        "checks = jsondecode(LATER)",
        "resource_id = LATER\n idle = true\n access_grace = \"1m\"",
    ] {
        plan(fine).exits(0);
    }
    for (arguments, said) in [
        ("resource_id = LATER\n also = [LATER, \"a == (\", \"$[\"]", "Error: also[2]: "),
        ("resource_id = \"hub\"", "Error: resource_id: \"hub\""),
        ("resource_id = LATER\n timeout = \"soon\"", "Error: timeout: "),
        ("resource_id = LATER\n depth = \"deeper\"", "is not one of shallow, normal, deep"),
        ("resource_id = LATER\n until = [\"a == b\"]\n depth = \"deep\"", "`also`"),
        ("checks = [{ tcp = \"a:1\" }, { resourceId = LATER, untill = LATER }]", "checks[1].untill: unknown key"),
        ("checks = [{ tcp = \"a:1\" }, { url = LATER, deleted = true }]", "Error: checks[1]: "),
        ("checks = [\"HUB\"]", "checks[0]: it is not an object"),
        ("checks = [{ ids = \"-\" }]", "checks[0].ids: a provider has no standard input"),
        ("destroy_checks = [{ resourceId = LATER, stableFor = \"x\" }]", "destroy_checks[0].stableFor: "),
        ("until = [\"a == b\"]\n checks = [{ tcp = \"a:1\" }]", "until: it applies to `resource_id`"),
        ("triggers = 1", "there is nothing to wait for"),
    ] {
        plan(arguments).exits(1).says(said).says("on main.tf line");
    }
    assert_eq!(world.request_count(), 0);
}

#[test]
fn an_empty_list_of_checks_waits_for_nothing() {
    let world = with_the_provider();
    let source = r#"data "statecheck_ready" "none" { checks = [] }
                    output "is" { value = data.statecheck_ready.none.ready }"#;
    configure(&world, &(wait_with("checks = [for id in [] : { resourceId = id }]") + "\n" + source));
    tofu(&world, &APPLY).exits(0).says("is = true");
    tofu(&world, &["plan", "-detailed-exitcode"]).exits(0);
    assert_eq!(world.request_count(), 0);
}

#[test]
fn idle_and_access_grace_are_arguments() {
    let world = with_the_provider();
    configure(&world, &wait_with("resource_id = \"HUB\"\n idle = true\n access_grace = \"0\""));
    world.serve(HUB, [Reply::error(403, "AuthorizationFailed")]);
    tofu(&world, &APPLY).exits(1).says("AuthorizationFailed");
    world.serve(HUB, [hub("Failed")]).serve(&format!("{HUB}/*"), [list(&[])]);
    tofu(&world, &APPLY).exits(0);
}

#[test]
fn azurerm_ids_are_translated_for_reading_and_output_unchanged() {
    const PRINCIPAL: &str = "33333333-3333-3333-3333-333333333333";
    let (world, vault) = (with_the_provider(), id("Microsoft.KeyVault/vaults/keys"));
    let policy = format!("{vault}/objectId/{PRINCIPAL}");
    let setting = format!("{vault}/providers/Microsoft.Insights/diagnosticSettings/logs");
    for read in [&vault, &setting] {
        world.serve(read, [properties(json!({"provisioningState": "Succeeded"}))]);
    }
    configure(
        &world,
        &wait_with(&format!("resource_id = \"{policy}\"\n checks = [{{ resourceId = \"{vault}|logs\" }}]")),
    );
    tofu(&world, &APPLY).exits(0);
    assert_eq!(output(&world, "it")["ready_id"], policy);
    assert_eq!([&vault, &setting, &policy].map(|read| world.requests(read).len()), [1, 1, 0]);

    configure(&world, &wait_with(r#"resource_id = "https://keys.vault.azure.net/secrets/a/0123""#));
    tofu(&world, &["plan"]).exits(1).says("resource_id: ").says("resource_versionless_id");
    // This id maps to the vault, which is never deleted, so the wait would hang.
    configure(&world, &wait_with(&format!("destroy_checks = [{{ resourceId = \"{policy}\", deleted = true }}]")));
    tofu(&world, &["plan"]).exits(1).says("destroy_checks[0].resourceId: ");
}

#[test]
fn progress_is_logged_at_info_in_terraforms_words_and_requests_only_at_debug() {
    let mut world = with_the_provider();
    configure(&world, &wait_with("resource_id = \"HUB\""));
    world.serve(HUB, [hub("Provisioning"), hub("Provisioned")]);
    world.set("TF_LOG", "INFO").set("TF_LOG_PATH", "tofu.log");
    tofu(&world, &APPLY).exits(0);
    let log = world.read("tofu.log");
    assert!(log.lines().any(|line| line.contains("[INFO]") && line.contains("routingState is Provisioning")), "{log}");
    assert!(!log.contains(": 200"), "{log}");
}

#[test]
fn a_diagnostic_gives_an_argument_its_value_and_leaves_azures_words_alone() {
    let world = with_the_provider();
    configure(&world, &wait_with("resource_id = \"HUB\""));
    world.serve(HUB, [Reply::error(418, "Odd")]);
    tofu(&world, &APPLY).exits(1).says("`retry_on = [\"418\"]`");
    let error = json!({"code": "Bad", "message": "helm --timeout 5m"});
    world.serve(HUB, [properties(json!({"provisioningState": "Failed", "error": error}))]);
    tofu(&world, &APPLY).exits(1).says("helm --timeout 5m").says("`tolerate_failure`");
}

#[test]
fn the_data_source_retries_a_fault_but_not_a_pending_state() {
    let world = with_the_provider();
    let source = "data \"statecheck_ready\" \"hub\" {\n resource_id = \"HUB\"\n interval = \"10ms\"\n }";
    configure(&world, &format!("{source}\noutput \"is\" {{ value = data.statecheck_ready.hub.ready }}"));
    let throttled = Reply::error(429, "TooManyRequests").header("Retry-After", "1");
    world.serve(HUB, [Reply::error(503, "ServiceUnavailable"), throttled, hub("Provisioning"), hub("Provisioned")]);
    tofu(&world, &["plan"]).exits(0).says("is = false");
    world.serve(HUB, [Reply::error(503, "ServiceUnavailable")]);
    tofu(&world, &["plan"]).exits(1).says("HTTP 503");
    assert_eq!(world.requests(HUB).len(), 3 + 6);
}

#[test]
fn the_data_source_answers_a_check_block_and_fails_only_on_an_error() {
    let world = with_the_provider();
    configure(
        &world,
        r#"check "hub" {
             data "statecheck_ready" "hub" { resource_id = "HUB" }
             assert {
               condition     = data.statecheck_ready.hub.ready
               error_message = data.statecheck_ready.hub.reason
             }
           }"#,
    );
    for state in ["Provisioning", "Failed"] {
        world.serve(HUB, [hub(state)]);
        tofu(&world, &["plan"]).exits(0).says("Check block assertion failed").says(&format!("routingState is {state}"));
    }
    assert_eq!(world.requests(HUB).len(), 2);
    world.serve(HUB, [hub("Provisioned")]);
    tofu(&world, &["plan"]).exits(0).hides("Warning");

    let source = "data \"statecheck_ready\" \"hub\" {\n resource_id = \"HUB\"\n capture = { is = \"routingState\" }\n timeout = \"1m\"\n interval = \"10ms\"\n }";
    configure(&world, &format!("{source}\noutput \"is\" {{ value = data.statecheck_ready.hub.values.is }}"));
    world.serve(HUB, [hub("Provisioning"), hub("Provisioned")]);
    tofu(&world, &["plan"]).exits(0).says(r#"is = "Provisioned""#);
    world.serve(HUB, [Reply::error(401, "InvalidAuthenticationTokenTenant")]);
    tofu(&world, &["plan"]).exits(1).says("another tenant");
}

/// Counts the processes that run a file in the world's folder, as the provider does.
fn processes_of(world: &World) -> usize {
    let programs = std::fs::read_dir("/proc").unwrap().flatten().flat_map(|entry| entry.path().join("exe").read_link());
    programs.filter(|program| program.starts_with(world.folder.path())).count()
}

#[test]
fn ctrl_c_ends_the_wait_and_not_even_a_kill_leaves_a_process() {
    let world = with_the_provider();
    configure(&world, &wait_with("resource_id = \"HUB\""));
    world.serve(HUB, [fault(Fault::Hang)]);
    // A terminal signals the whole process group. A kill reaches only OpenTofu.
    for (signal, sign) in [("-INT", "-"), ("-KILL", "")] {
        let polls = world.requests(HUB).len();
        let mut apply = start(&world, &APPLY);
        wait_until(|| world.requests(HUB).len() > polls);
        assert_eq!(processes_of(&world), 1);
        Run::of(tool(&world, "bash").args(["-c", &format!("kill {signal} -- {sign}{}", apply.id())])).exits(0);
        apply.wait().unwrap();
        wait_until(|| processes_of(&world) == 0);
        if signal == "-INT" {
            finish(apply).exits(1).says("when the run was interrupted").hides("dependant: Creating");
        }
    }
}

#[test]
fn the_provider_signs_in_as_azurerm_does_with_az_last() {
    let mut world = with_the_provider();
    let entra = world.serve_trusted_tls("127.0.0.1");
    world
        .set("AZURE_AUTHORITY_HOST", &format!("https://{entra}"))
        .unset("ARM_USE_MSI")
        .serve(HUB, [hub("Provisioned")]);
    let answer =
        json!({"accessToken": format!("{TOKEN_PREFIX}az"), "expires_on": 4_000_000_000_u64, "tokenType": "Bearer"});
    world.script("az", &format!("echo '{answer}'"));
    let path = format!("{}:{}", world.path(""), std::env::var("PATH").unwrap());
    let plan = |world: &World, arguments: &str| {
        configure(
            world,
            &format!(
                "provider \"statecheck\" {{\n{arguments}\n}}\ndata \"statecheck_ready\" \"it\" {{ resource_id = \"HUB\" }}"
            ),
        );
        Run::of(tool(world, "tofu").env("PATH", &path).args(["plan", "-no-color"]))
    };
    let last_token = |world: &World| world.requests(HUB).pop().unwrap().headers["authorization"].clone();

    plan(&world, "use_oidc = true").exits(0);
    assert!(last_token(&world).ends_with("az"));
    world.script("az", "echo 'Please run az login' >&2; exit 1");
    plan(&world, "").exits(1).says("`use_msi = true`").hides("--");
    plan(&world, "use_cli = false").exits(1).says("ARM_CLIENT_ID");

    world
        .set("ARM_TENANT_ID", "tenant")
        .set("ARM_CLIENT_ID", "of-the-variable")
        .set("ARM_CLIENT_SECRET", "correct-horse");
    plan(&world, "client_id = \"of-the-block\"").exits(0);
    let asked = world.requests("/tenant/oauth2/v2.0/token").pop().unwrap().body;
    assert!(asked.contains("of-the-block") && asked.contains("correct-horse") && !last_token(&world).ends_with("az"));
    plan(&world, "client_secret_file_path = \"absent\"").exits(1).says("ARM_CLIENT_SECRET_FILE_PATH");
}

#[test]
fn ten_waits_run_at_once_with_one_token() {
    let world = with_the_provider();
    configure(
        &world,
        "resource \"statecheck_wait\" \"it\" {\n count = 10\n resource_id = \"HUB${count.index}\"\n interval = \"50ms\"\n }",
    );
    world.serve(&format!("{HUB}*"), [hub("Provisioning")]);
    let apply = start(&world, &APPLY);
    wait_until(|| (0..10).all(|index| !world.requests(&format!("{HUB}{index}")).is_empty()));
    world.serve(&format!("{HUB}*"), [hub("Provisioned")]);
    finish(apply).exits(0).says("10 added");
    assert_eq!(world.requests(METADATA).len(), 1);
}

#[test]
fn each_example_in_the_manual_is_valid() {
    let (world, page) = (with_the_provider(), std::fs::read_to_string(in_project("docs/terraform.md")).unwrap());
    let examples = page.split("```hcl").skip(1).map(|rest| rest.split("```").next().unwrap());
    let ours: Vec<&str> = examples.filter(|example| example.contains("\"statecheck")).collect();
    let references = regex_lite::Regex::new(r"azurerm_[\w.]+|var\.\w+").unwrap();
    let configuration = references.replace_all(&ours.concat(), "terraform_data.later.id").into_owned();
    configure(&world, &(configuration + r#"resource "terraform_data" "later" {}"#));
    tofu(&world, &["plan"]).exits(0).says("6 to add");
}

#[test]
fn a_releases_archive_installs_from_a_mirror() {
    let (world, version) = (World::new(), env!("CARGO_PKG_VERSION"));
    let (mirror, release) =
        ("mirror/example.test/owner/statecheck", format!("terraform-provider-statecheck_{version}"));
    std::fs::copy(static_binary(), world.path("statecheck-linux-x86_64")).unwrap();
    world.file("statecheck-windows-x86_64.exe", "another platform's");
    let pack = |binaries: &[&str]| Run::of(tool(&world, in_project("scripts/provider.sh")).arg(mirror).args(binaries));
    pack(&["statecheck-linux-x86_64", "statecheck"]).exits(2).fails_in_one_line("is not named as a released binary");
    pack(&["statecheck-linux-x86_64", "statecheck-windows-x86_64.exe"]).exits(0);
    let sums = Run::of(
        tool(&world, "sha256sum").current_dir(world.path(mirror)).args(["--check", &format!("{release}_SHA256SUMS")]),
    );
    sums.exits(0).says("_linux_amd64.zip: OK").says("_windows_amd64.zip: OK").says("_manifest.json: OK");

    let required =
        json!({"terraform": {"required_providers": {"statecheck": {"source": "example.test/owner/statecheck"}}}});
    world.file("providers.tf.json", required.to_string());
    configure(&world, &wait_with("resource_id = \"HUB\""));
    tofu(&world, &["init", "-plugin-dir=mirror"]).exits(0);
    tofu(&world, &["validate"]).exits(0).says("The configuration is valid");
}

#[test]
fn only_the_holder_of_terraforms_key_may_call() {
    let world = World::new();
    let new_key = |name: &str| {
        let request = "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-521 -nodes -subj /CN=localhost".split(' ');
        Run::of(tool(&world, "openssl").args(request).args(["-keyout", &format!("{name}.key"), "-out", name])).exits(0);
    };
    ["terraform", "stranger"].into_iter().for_each(new_key);
    let program = world.path("terraform-provider-statecheck");
    std::os::unix::fs::symlink(static_binary(), &program).unwrap();
    let mut command = world.command(&program);
    command.env("TF_PLUGIN_MAGIC_COOKIE", "d602bf8f470bc67ca7faa0386276bbdd4330efaf76d1a219cb4d6991ca9872b2");
    Run::of(&mut command).exits(3).says("Terraform sent no certificate");

    let mut provider = command.env("PLUGIN_CLIENT_CERT", world.read("terraform")).spawn().unwrap();
    let greeting =
        std::io::BufRead::lines(std::io::BufReader::new(provider.stdout.take().unwrap())).next().unwrap().unwrap();
    let url = format!("https://{}/tfplugin6.Provider/GetProviderSchema", greeting.split('|').nth(3).unwrap());
    world.file("empty-message", [0; 5]);
    let call = |identity: &[&str]| {
        let grpc = ["--noproxy", "*", "--insecure", "--http2", "--data-binary", "@empty-message", &url];
        Run::of(tool(&world, "curl").args(grpc).args(identity))
    };
    call(&[]).hides("statecheck_wait");
    call(&["--cert", "stranger", "--key", "stranger.key"]).hides("statecheck_wait");
    call(&["--cert", "terraform", "--key", "terraform.key"]).exits(0).says("statecheck_wait");
    provider.kill().unwrap();
    provider.wait().unwrap();
}
