//! The storage probes against Azurite, Microsoft's emulator, with OAuth over TLS. Resource Manager is still simulated.

use std::io::{BufRead, BufReader};
use std::process::{Child, Stdio};
use std::sync::mpsc;
use std::time::{Duration, SystemTime};

use regex_lite::Regex;
use serde_json::{Value, json};

use crate::support::tls::Authority;
use crate::support::*;
use crate::tool;

const CALLER: &str = "11111111-1111-1111-1111-111111111111";
const STORAGE: &str = "https://storage.azure.com";
/// The one account that Azurite has.
const ACCOUNT: &str = "devstoreaccount1";
/// The name of the container, the queue and the table that exist.
const ITEM: &str = "orders";

struct Service {
    name: &'static str,
    reader_role: &'static str,
    /// Where Resource Manager lists the service's items, under the account.
    items: &'static str,
}

const BLOB: Service = Service {
    name: "blob",
    reader_role: "2a2b9908-6ea1-4ae2-8e65-a410df84e7d1",
    items: "blobServices/default/containers",
};
const QUEUE: Service = Service {
    name: "queue",
    reader_role: "19e7f393-937e-4f77-808e-94535e297925",
    items: "queueServices/default/queues",
};
const TABLE: Service = Service {
    name: "table",
    reader_role: "76199698-9eea-4c19-bc75-cec21354c6b6",
    items: "tableServices/default/tables",
};

struct Azurite {
    process: Child,
    /// The endpoints, in the format of a storage account's `primaryEndpoints`.
    endpoints: Value,
}

impl Azurite {
    fn start(world: &mut World) -> Self {
        let authority = Authority::new();
        let (certificate, key) = authority.certify_as_pem("127.0.0.1");
        let mut command = tool(world.trust(&authority), "azurite");
        command.args(["--oauth", "basic", "--inMemoryPersistence", "--disableTelemetry", "--silent"]);
        command.args(["--cert", &world.file("azurite.pem", certificate), "--key", &world.file("azurite.key", key)]);
        command.args(["--blobPort", "0", "--queuePort", "0", "--tablePort", "0"]);
        let process = command.stderr(Stdio::inherit()).spawn().expect("scripts/check.sh installs Azurite");
        let mut azurite = Self { process, endpoints: json!({}) };
        azurite.learn_endpoints();
        azurite
    }

    /// Each service prints its address once it listens.
    fn learn_endpoints(&mut self) {
        let (sender, lines) = mpsc::channel();
        let output = BufReader::new(self.process.stdout.take().unwrap());
        std::thread::spawn(move || {
            for line in output.lines().map_while(Result::ok) {
                // Keep reading after the receiver has gone, so that Azurite can still print.
                let _ = sender.send(line);
            }
        });
        let listening = Regex::new(r"Azurite (\w+) service is successfully listening at (\S+)").unwrap();
        while self.endpoints.as_object().unwrap().len() < 3 {
            let line = lines.recv_timeout(Duration::from_secs(120)).expect("Azurite did not start");
            if let Some(found) = listening.captures(&line) {
                self.endpoints[found[1].to_lowercase()] = format!("{}/{ACCOUNT}/", &found[2]).into();
            }
        }
    }

    fn create_items(&self, world: &World) {
        let create = |method: &str, service: &Service, path: &str, body: &str| {
            let mut curl = tool(world, "curl");
            curl.args(["--silent", "--show-error", "--fail-with-body", "--noproxy", "*", "--cacert", "ca.pem"]);
            curl.args(["--oauth2-bearer", &token_for(STORAGE), "--header", "x-ms-version: 2023-11-03"]);
            curl.args(["--header", "Content-Type: application/json"]);
            curl.args(["--header", "Accept: application/json;odata=nometadata"]);
            let url = format!("{}{path}", self.endpoints[service.name].as_str().unwrap());
            Run::of(curl.args(["--request", method, "--data", body, &url])).exits(0);
        };
        create("PUT", &BLOB, &format!("{ITEM}?restype=container"), "");
        create("PUT", &QUEUE, ITEM, "");
        create("POST", &TABLE, "Tables", &json!({"TableName": ITEM}).to_string());
    }
}

impl Drop for Azurite {
    fn drop(&mut self) {
        self.process.kill().and_then(|()| self.process.wait()).unwrap();
    }
}

/// Azurite checks the issuer, the audience and the times. The signature is replaced by text that the simulator accepts.
fn token_for(audience: &str) -> String {
    let encode = |part: Value| azure_core::base64::encode_url_safe(part.to_string()).replace('=', "");
    let now = SystemTime::UNIX_EPOCH.elapsed().unwrap().as_secs();
    let claims = json!({
        "aud": audience, "iss": "https://sts.windows.net/tenant/", "oid": CALLER,
        "iat": now - 60, "nbf": now - 60, "exp": now + 3600,
    });
    format!("{}.{}.{TOKEN_PREFIX}", encode(json!({"alg": "RS256", "typ": "JWT"})), encode(claims))
}

/// Polls the caller's role on `scope` once, where every token that statecheck gets is for `audience`.
fn poll_once(world: &World, service: &Service, scope: &str, audience: &str) -> Run {
    let assignment = format!("{scope}/providers/Microsoft.Authorization/roleAssignments/a");
    let role = format!("/subscriptions/s/providers/Microsoft.Authorization/roleDefinitions/{}", service.reader_role);
    world.serve(&assignment, [properties(json!({"roleDefinitionId": role, "principalId": CALLER, "scope": scope}))]);
    world.serve(METADATA, [Reply::json(200, &json!({"access_token": token_for(audience), "expires_in": 3600}))]);
    world.azure().log.clear();
    let run = world.run(&[&assignment, "--depth", "deep", "--once", "--output", "json", "--verbose"]);
    let asked_for_storage = world.requests(METADATA).iter().any(|request| request.query["resource"] == STORAGE);
    assert!(asked_for_storage, "{run:?}");
    run
}

/// Reads the probe's status from the verbose log, in which only Azurite's URLs start with https.
fn status_of_the_probe(run: &Run) -> u16 {
    let probe = Regex::new(r"GET https://\S+: (\d+),").unwrap();
    probe.captures(&run.stderr).expect(&run.stderr)[1].parse().unwrap()
}

/// This is a single test, since Azurite takes seconds to start.
#[test]
fn a_storage_role_is_ready_only_when_azurite_accepts_the_token() {
    let mut world = World::new();
    let azurite = Azurite::start(&mut world);
    azurite.create_items(&world);
    let account = id(&format!("Microsoft.Storage/storageAccounts/{ACCOUNT}"));
    world.serve(&account, [properties(json!({"primaryEndpoints": azurite.endpoints}))]);
    world.serve(&format!("{account}/{}", BLOB.items), [list(&[json!({"name": ITEM})])]);

    for service in [BLOB, QUEUE, TABLE] {
        let item = |name: &str| format!("{account}/{}/{name}", service.items);
        // On an account, the probe asks for a container that is listed, or for a made-up queue or table.
        let on_the_account = if service.name == BLOB.name { 200 } else { 404 };
        for (scope, status) in [(item(ITEM), 200), (item("absent"), 404), (account.clone(), on_the_account)] {
            let accepted = poll_once(&world, &service, &scope, STORAGE).exits(0);
            assert_eq!(column(&accepted.json(), "proof"), json!(["serving"]), "{scope}");
            assert_eq!(status_of_the_probe(&accepted), status, "{scope}");
            poll_once(&world, &service, &scope, "https://vault.azure.net")
                .exits(124)
                .says("403 (AuthenticationFailed)");
        }
    }
}
