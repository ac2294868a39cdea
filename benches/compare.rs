//! Compares the static binary with `az resource wait`, against one HTTPS simulator. `scripts/bench.sh` runs this.

#[path = "../tests/support/mod.rs"]
mod support;

use std::time::Instant;

use serde_json::{Value, json};
use support::*;

const SUBSCRIPTION: &str = "00000000-0000-0000-0000-000000000000";

struct Figures {
    seconds: f64,
    peak_mib: f64,
}

fn setting(name: &str) -> String {
    std::env::var(name).expect("run this through scripts/bench.sh")
}

fn median(mut values: Vec<f64>) -> f64 {
    values.sort_by(f64::total_cmp);
    values[values.len() / 2]
}

/// Measures the whole process, under GNU time to get its peak memory. If there are several runs, an extra first run
/// warms the caches.
fn measure(world: &World, runs: usize, program: &str, arguments: &[&str]) -> Figures {
    let once = |_| {
        world.azure().buckets.clear();
        let start = Instant::now();
        Run::of(world.command("/usr/bin/time").args(["--format=%M", "--output=peak", program]).args(arguments))
            .exits(0);
        (
            start.elapsed().as_secs_f64(),
            std::fs::read_to_string(world.path("peak")).unwrap().trim().parse::<f64>().unwrap() / 1024.0,
        )
    };
    let warm_up = usize::from(runs > 1);
    let (seconds, peaks): (Vec<f64>, Vec<f64>) =
        (0..runs + warm_up).map(once).collect::<Vec<_>>()[warm_up..].iter().copied().unzip();
    Figures { seconds: median(seconds), peak_mib: median(peaks) }
}

fn ids(count: usize) -> Vec<String> {
    (0..count).map(|number| format!("{}-{number}", HUB.replace("/s/", &format!("/{SUBSCRIPTION}/")))).collect()
}

/// Points `az` at the simulator, with its telemetry and its update check turned off.
fn sign_az_in(world: &mut World, az: &str, endpoint: &str) {
    let header = azure_core::base64::encode_url_safe(r#"{"alg":"RS256"}"#);
    let claims = azure_core::base64::encode_url_safe(json!({"tid": SUBSCRIPTION}).to_string());
    let token = json!({"access_token": format!("{header}.{claims}.{TOKEN_PREFIX}AAAA"), "expires_on": "4000000000", "token_type": "Bearer"});
    let subscription = json!({"id": format!("/subscriptions/{SUBSCRIPTION}"), "subscriptionId": SUBSCRIPTION, "tenantId": SUBSCRIPTION, "displayName": "s", "state": "Enabled"});
    world
        .serve("/msi/token", [Reply::json(200, &token)])
        .serve("/subscriptions", [Reply::json(200, &json!({"value": [subscription]}))]);
    let (token_service, folder, roots) = (format!("{}/msi/token", world.url), world.path(""), world.path("ca.pem"));
    world
        .set("IDENTITY_ENDPOINT", &token_service)
        .set("IDENTITY_HEADER", "simulated")
        .set("AZURE_CONFIG_DIR", &folder)
        .set("REQUESTS_CA_BUNDLE", &roots);
    world
        .set("AZURE_CORE_COLLECT_TELEMETRY", "no")
        .set("AZURE_CORE_SURVEY_MESSAGE", "no")
        .set("AZURE_CORE_INSTANCE_DISCOVERY", "false");
    world.set("AZURE_EXTENSION_USE_DYNAMIC_INSTALL", "no").set("NO_PROXY", "127.0.0.1").set("PATH", "/usr/bin:/bin");
    let installed = json!({"local": setting("AZ_VERSION")});
    world.file(
        "versionCheck.json",
        json!({"versions": {"azure-cli": installed, "core": installed}, "update_time": "2999-01-01 00:00:00.000000"})
            .to_string(),
    );
    let endpoints = ["resource-manager", "management", "active-directory", "active-directory-resource-id"]
        .map(|name| format!("--endpoint-{name}={endpoint}"));
    Run::of(
        world
            .command(az)
            .args(["cloud", "register", "--name", "simulated", "--skip-endpoint-discovery"])
            .args(endpoints),
    )
    .exits(0);
    Run::of(world.command(az).args(["cloud", "set", "--name", "simulated"])).exits(0);
    Run::of(world.command(az).args(["login", "--identity"])).exits(0);
}

/// Lists the ids as Resource Manager does: a thousand to a page, with the usual fields of each resource.
fn serve_group(world: &World, endpoint: &str, ids: &[String]) {
    let path = |page: usize| match page {
        0 => format!("/subscriptions/{SUBSCRIPTION}/resourceGroups/g/resources"),
        _ => format!("/subscriptions/{SUBSCRIPTION}/resourceGroups/g/resources-{page}"),
    };
    let element = |id: &String| {
        let (name, tags) = (id.rsplit('/').next(), json!({"env": "prod", "owner": "network"}));
        json!({"id": id, "name": name, "type": "Microsoft.Network/virtualHubs", "location": "westeurope", "tags": tags})
    };
    for (page, elements) in ids.chunks(1000).enumerate() {
        let next = ((page + 1) * 1000 < ids.len()).then(|| format!("{endpoint}{}", path(page + 1)));
        let body = json!({"value": elements.iter().map(element).collect::<Vec<_>>(), "nextLink": next});
        world.serve(&path(page), [Reply::json(200, &body)]);
    }
}

/// Traces 720 quick polls of a hub, and stretches the trace to a poll every 5 s.
fn trace_of_an_hour(world: &World, binary: &str) -> String {
    let (slow, latency) = (id("Microsoft.Network/virtualHubs/slow"), std::mem::take(&mut world.azure().latency_ms));
    world.serve(&slow, (0..=720).map(|poll| hub(if poll < 720 { "Provisioning" } else { "Provisioned" })));
    Run::of(world.command(binary).args([&slow, "--interval", "1ms", "--timeout", "2h", "--trace", "hour.jsonl"]))
        .exits(0);
    world.azure().latency_ms = latency;
    let mut polls = 0;
    let stretch = |line: &str| {
        let mut line: Value = serde_json::from_str(&line.replace("1ms", "5s")).unwrap();
        if let Some(read) = line.get_mut("read") {
            (read["asked"], read["at"]) = (json!(5 * polls), json!(5 * polls));
            polls += 1;
        } else if let Some(end) = line.get_mut("end") {
            end["at"] = json!(3600);
        }
        format!("{line}\n")
    };
    world.file("hour.jsonl", world.read("hour.jsonl").lines().map(stretch).collect::<String>())
}

fn row(what: &str, unit: &str, az: f64, ours: f64) {
    println!("| {what} | {az:.3} {unit} | {ours:.3} {unit} | {:.1} |", az / ours);
}

fn main() {
    let (mut world, binary, az) = (World::new(), setting("STATIC_BINARY"), format!("{}/bin/az", setting("AZ_HOME")));
    let endpoint = format!("https://{}", world.serve_trusted_tls("127.0.0.1"));
    world.set("STATECHECK_ENDPOINT", &endpoint).serve("/subscriptions/*", [hub("Provisioned")]);
    sign_az_in(&mut world, &az, &endpoint);
    let wait_with = |count: usize, runs: usize, flags: &[&str]| {
        let checks: Vec<_> = ids(count).into_iter().map(|id| json!({"resourceId": id})).collect();
        let spec = world.file("spec.json", json!({"checks": checks}).to_string());
        measure(&world, runs, &binary, &[&["--spec", &spec], flags].concat())
    };
    let wait_for = |count: usize, runs: usize| wait_with(count, runs, &[]);
    let az_wait = |count: usize, condition: &[&str]| {
        let ids = ids(count);
        let ids: Vec<&str> = ids.iter().map(String::as_str).collect();
        measure(
            &world,
            5,
            &az,
            &[&["resource", "wait", "--api-version", "2024-05-01"], condition, &["--ids"], &ids].concat(),
        )
    };

    println!("| | az | statecheck | Ratio |\n|---|---|---|---|");
    let theirs = az_wait(1, &["--custom", "properties.routingState=='Provisioned'"]);
    let ours = measure(&world, 21, &binary, &[&ids(1)[0]]);
    row("A ready resource by its id, whole process", "s", theirs.seconds, ours.seconds);
    row("Peak memory", "MiB", theirs.peak_mib, ours.peak_mib);
    world.azure().latency_ms = 100;
    // With several ids, --custom crashes az.
    row("50 resources at 100 ms latency", "s", az_wait(50, &["--exists"]).seconds, wait_for(50, 5).seconds);
    application::serve(&world);
    // Only the benchmark has a TLS server that the registry's probe can reach, so the probe is set up here.
    let registry = json!({"provisioningState": "Succeeded", "loginServer": endpoint.trim_start_matches("https://")});
    world.serve(&id("Microsoft.ContainerRegistry/registries/images"), [properties(registry)]);
    world.serve("/v2/", [text(401, "")]);
    let gate = measure(&world, 5, &binary, &["--deployment", &id(application::DEPLOYMENT), "--strict"]);
    println!("| A ready deployment of 30 resources at 100 ms latency | | {:.3} s | |", gate.seconds);
    let gzipped = world.command("gzip").args(["-9", "--stdout", &binary]).output().unwrap().stdout.len();
    println!("| Gzipped | | {:.3} MB | |", gzipped as f64 / 1e6);
    let installed = Run::of(world.command("du").args(["--summarize", "--bytes", &setting("AZ_HOME")])).stdout;
    let megabytes = |bytes: f64| bytes / 1e6;
    row(
        "Installed",
        "MB",
        megabytes(installed.split('\t').next().unwrap().parse().unwrap()),
        megabytes(std::fs::metadata(&binary).unwrap().len() as f64),
    );

    let replay = measure(&world, 5, &binary, &["replay", &trace_of_an_hour(&world, &binary)]);
    println!("| Replaying an hour's wait | | {:.3} s | |", replay.seconds);

    println!("\n| Resources | Floor | Time | Time / floor | Peak memory | 429s |\n|---|---|---|---|---|---|");
    world.azure().read_limit = true;
    let wait_for_group = |count: usize| {
        serve_group(&world, &endpoint, &ids(count));
        measure(&world, 1, &binary, &["--resource-group", "g", "--subscription", SUBSCRIPTION])
    };
    for (count, how) in
        [(1000, "named"), (10_000, "named"), (10_000, "named, with a trace"), (10_000, "found in a group")]
    {
        world.azure().log.clear();
        let Figures { seconds, peak_mib } = match how {
            "named" => wait_for(count, 1),
            "found in a group" => wait_for_group(count),
            _ => wait_with(count, 1, &["--trace", "large.jsonl"]),
        };
        let floor = (count - 250) as f64 / 25.0;
        let throttled = world.azure().log.iter().filter(|request| request.status == 429).count();
        println!(
            "| {count} {how} | {floor} s | {seconds:.1} s | {:.3} | {peak_mib:.1} MiB | {throttled} |",
            seconds / floor
        );
    }
}
