//! Tests consecutive polls, probes, and waits that depend on a resource's age.

use super::*;
use crate::catalogue::Proof;

const CALLER: &str = "11111111-1111-1111-1111-111111111111";
const OTHER: &str = "33333333-3333-3333-3333-333333333333";
pub const POLICY: &str = "/subscriptions/s/providers/Microsoft.Authorization/policyDefinitions/p";
const HOST: &str = "127.0.0.1:1";
const DAY: u64 = 86_400;

/// A resource with these properties that was last written this many seconds ago.
pub fn written(age: u64, mut properties: Value) -> Value {
    properties["provisioningState"] = "Succeeded".into();
    json!({"body": {"systemData": {"lastModifiedAt": seconds_ago(age)}, "properties": properties}})
}

/// A healthy resource that has a probe.
pub struct Probed {
    pub id: String,
    /// All of Resource Manager's routes for the resource.
    routes: Value,
    /// The path that the probe requests, and its answer once all is well.
    path: String,
    pub good: Value,
}

impl Probed {
    fn new(path_below_group: &str, answer: Value, path: &str, good: Value) -> Self {
        let id = id(path_below_group);
        Self { routes: json!({&id: [answer]}), id, path: path.to_owned(), good }
    }

    fn with(mut self, path: &str, answer: Value) -> Self {
        self.routes[path] = json!([answer]);
        self
    }

    pub fn answering(&self, replies: &[Value]) -> Simulated {
        let mut routes = self.routes.clone();
        routes[&self.path] = json!(replies);
        Simulated::new(json!({"routes": routes, "claims": {"oid": CALLER}}))
    }
}

pub fn registry(age: u64) -> Probed {
    let answer = written(age, json!({"loginServer": HOST}));
    Probed::new("ContainerRegistry/registries/r", answer, "/v2/", json!({"status": 401}))
}

pub fn vault_role(age: u64) -> Probed {
    role_of(CALLER, age)
}

fn role_of(principal: &str, age: u64) -> Probed {
    let vault = id("KeyVault/vaults/v");
    let assignment = properties(json!({
        "principalId": principal, "scope": vault, "createdOn": seconds_ago(age), "updatedOn": seconds_ago(0),
        "roleDefinitionId": "/providers/Microsoft.Authorization/roleDefinitions/4633458b-17de-408a-b874-0445c86b69e6",
    }));
    Probed::new("Authorization/roleAssignments/a", assignment, "/secrets/*", error(404, "SecretNotFound"))
        .with(&vault, properties(json!({"enableRbacAuthorization": true, "vaultUri": format!("https://{HOST}/")})))
}

pub fn not_honoured() -> Value {
    json!({"status": 403, "body": {"error": {"code": "Forbidden", "innererror": {"code": "ForbiddenByRbac"}}}})
}

fn one_of_each(age: u64) -> [Probed; 7] {
    let (answer, fine) = (|properties| written(age, properties), || json!({"body": {"value": []}}));
    let endpoints = json!({"endpoints": {"AI Foundry API": format!("https://{HOST}/project")}});
    let site = json!({"state": "Running", "hostNameSslStates": [{"name": HOST, "hostType": "Repository"}]});
    let identity = answer(json!({"principalId": OTHER}));
    [
        registry(age),
        vault_role(age),
        Probed::new("CognitiveServices/accounts/a/projects/p", answer(endpoints), "/project/*", fine()),
        Probed::new(
            "CognitiveServices/accounts/a/deployments/d",
            answer(json!({})),
            "/openai/*",
            json!({"status": 400}),
        )
        .with(&id("CognitiveServices/accounts/a"), properties(json!({"endpoint": format!("https://{HOST}/")}))),
        Probed::new("Web/sites/s", answer(site), "/", json!({"status": 401})),
        Probed::new("ApiManagement/service/g", answer(json!({})), &id("ApiManagement/service/g/apis"), fine()),
        Probed::new("ManagedIdentity/userAssignedIdentities/i", identity, "/v1.0/*", json!({"body": {"id": OTHER}})),
    ]
}

fn proof(outcome: &Outcome) -> (Status, Option<Proof>, u64) {
    (outcome.status(), outcome.checks[0].proof(), outcome.elapsed.as_secs())
}

#[tokio::test(start_paused = true)]
async fn a_new_resource_needs_consecutive_polls_and_an_old_one_needs_a_single_poll() {
    for (age, options, polls) in [
        (5, json!({}), 10),
        (DAY, json!({}), 1),
        (5, json!({"settle": "off"}), 1),
        (5, json!({"stableFor": 0}), 1),
        (5, json!({"maxIterations": 3}), 3),
        (5, json!({"once": true}), 1),
        (5, json!({"exists": true}), 1),
    ] {
        let (azure, mut spec) = (routes(json!({POLICY: [written(age, json!({}))]})), options);
        spec["resourceId"] = POLICY.into();
        let every_five_seconds: Vec<f64> = (0..polls).map(|poll| f64::from(poll * 5)).collect();
        assert_eq!((azure.run(spec.clone()).await.status(), azure.times(POLICY)), (Status::Ready, every_five_seconds));
    }
}

#[tokio::test(start_paused = true)]
async fn a_replicas_404_restarts_the_consecutive_polls_and_a_fault_does_not() {
    for (between, reads) in [(error(404, "PolicyDefinitionNotFound"), 13), (error(503, "Busy"), 11)] {
        let good = written(5, json!({}));
        let azure = routes(json!({POLICY: [good, good, between, good]}));
        let outcome = azure.run(json!({"resourceId": POLICY})).await;
        assert_eq!((outcome.status(), azure.times(POLICY).len()), (Status::Ready, reads));
    }
}

#[tokio::test(start_paused = true)]
async fn a_rerun_on_old_resources_waits_for_nothing() {
    for probed in one_of_each(DAY) {
        let azure = probed.answering(std::slice::from_ref(&probed.good));
        let outcome = azure.run(json!({"resourceId": probed.id, "strict": true})).await;
        assert_eq!(proof(&outcome), (Status::Ready, Some(Proof::Serving), 0), "{}", probed.id);
        assert_eq!(azure.times(probed.path.trim_end_matches('*')).last(), Some(&0.0), "{}", probed.id);
    }
}

#[tokio::test(start_paused = true)]
async fn a_new_resource_is_probed_at_consecutive_polls() {
    for (probed, seconds) in one_of_each(0).into_iter().zip([45, 45, 20, 20, 20, 20, 20]) {
        let outcome = probed.answering(std::slice::from_ref(&probed.good)).run(json!({"resourceId": probed.id})).await;
        assert_eq!(proof(&outcome), (Status::Ready, Some(Proof::Serving), seconds), "{}", probed.id);
    }
}

#[tokio::test(start_paused = true)]
async fn no_network_fault_delays_a_healthy_resource_beyond_the_settle_time() {
    // A probe that began just before the resource stopped being new may take its own 5 s, and one more probe may
    // follow.
    const LATEST: u64 = 600 + 15;
    let troubles = [
        json!({"fault": "hang"}),
        json!({"fault": "reset"}),
        json!({"fault": "cut"}),
        json!({"status": 500}),
        json!({"status": 503, "headers": {"retry-after": "86400"}}),
        json!({"status": 429, "headers": {"retry-after": "86400"}}),
        json!({"status": 429}),
        json!({"status": 407}),
        json!({"status": 403, "body": "<html>a proxy's page</html>"}),
        json!({"status": 307, "headers": {"location": "https://elsewhere.invalid/"}}),
    ];
    for probed in one_of_each(0) {
        let mut networks: Vec<Vec<Value>> = troubles.iter().map(|trouble| vec![trouble.clone()]).collect();
        for mut random in (0..10).map(fastrand::Rng::with_seed) {
            let mut any = || random.choice(troubles.iter().chain([&probed.good; 10]).collect::<Vec<_>>()).cloned();
            networks.push((0..200).filter_map(|_| any()).collect());
        }
        for replies in networks {
            let outcome = probed.answering(&replies).run(json!({"resourceId": probed.id, "strict": true})).await;
            let (status, seconds) = ending(&outcome);
            assert!(
                status == Status::Ready && seconds <= LATEST,
                "{}: {status:?} at {seconds}, {}",
                probed.id,
                replies[0]
            );
        }
    }
}

#[tokio::test(start_paused = true)]
async fn an_old_resource_passes_after_three_probes_if_the_runner_drops_packets() {
    for probed in one_of_each(DAY) {
        let outcome = probed.answering(&[json!({"fault": "hang"})]).run(json!({"resourceId": probed.id})).await;
        assert_eq!(ending(&outcome), (Status::Ready, 18), "{}", probed.id);
        assert_ne!(outcome.checks[0].proof(), Some(Proof::Serving));
    }
}

#[tokio::test(start_paused = true)]
async fn after_a_not_yet_answer_only_a_good_probe_lets_the_role_pass() {
    let role = vault_role(DAY);
    let silence = [not_honoured(), until(1000.0, json!({"fault": "reset"})), role.good.clone()];
    let (status, seen, seconds) = proof(&role.answering(&silence).run(json!({"resourceId": role.id})).await);
    assert!((status, seen) == (Status::Ready, Some(Proof::Serving)) && seconds >= 1020, "{seconds}");
    let outcome = role.answering(&[not_honoured()]).run(json!({"resourceId": role.id})).await;
    assert_eq!(ending(&outcome), (Status::TimedOut, 3600));
}

#[tokio::test(start_paused = true)]
async fn a_role_that_cannot_be_probed_is_timed_from_its_creation() {
    for (age, options, seen, seconds) in [
        (100, json!({"strict": true}), Proof::Aged, 500),
        (100, json!({"settle": "3m"}), Proof::Aged, 80),
        (DAY, json!({}), Proof::Aged, 0),
        (100, json!({"settle": "off"}), Proof::Exists, 0),
        (100, json!({"depth": "shallow", "stableFor": 0}), Proof::Exists, 0),
    ] {
        let (role, mut spec) = (role_of(OTHER, age), options);
        spec["resourceId"] = role.id.as_str().into();
        assert_eq!(proof(&role.answering(&[]).run(spec).await), (Status::Ready, Some(seen), seconds));
    }
}

#[tokio::test(start_paused = true)]
async fn a_resource_without_a_timestamp_is_new_from_when_it_was_last_not_ready() {
    let mut registry = registry(0);
    let state = |state| properties(json!({"provisioningState": state, "loginServer": HOST}));
    registry.routes[&registry.id] = json!([until(100.0, state("Creating")), state("Succeeded")]);
    let azure = registry.answering(&[json!({"fault": "reset"})]);
    let outcome = azure.run(json!({"resourceId": registry.id, "interval": 30})).await;
    assert_eq!((ending(&outcome), outcome.checks[0].seen.unchecked.len()), ((Status::Ready, 690), 1));
}

#[tokio::test(start_paused = true)]
async fn deep_waits_for_a_silent_service_however_old_its_resource_is() {
    let registry = registry(DAY);
    let azure = registry.answering(&[json!({"fault": "reset"})]);
    let outcome = azure.run(json!({"resourceId": registry.id, "depth": "deep"})).await;
    assert_eq!(ending(&outcome), (Status::TimedOut, 3600));
}

#[tokio::test(start_paused = true)]
async fn graphs_throttling_pauses_entra_and_not_resource_manager() {
    let (application, path) = (format!("/applications/{OTHER}"), format!("/v1.0/applications/{OTHER}"));
    let throttled = json!({"status": 429, "headers": {"retry-after": "100"}});
    let azure =
        routes(json!({&path: [throttled, {"body": {"id": OTHER}}], HUB: [hub("Provisioning"), hub("Provisioned")]}));
    let outcome = azure.run(json!({"ids": [application, HUB], "interval": 5, "recheckAfter": "off"})).await;
    assert_eq!((outcome.status(), azure.times(HUB)), (Status::Ready, vec![0.0, 5.0]));
    assert_eq!(azure.times(&path), [0.0, 100.0, 105.0, 110.0, 115.0, 120.0]);
}

#[tokio::test(start_paused = true)]
async fn probes_do_not_count_toward_the_limit_on_checks() {
    let identities: Vec<String> =
        (0..5200).map(|n| id(&format!("ManagedIdentity/userAssignedIdentities/i{n}"))).collect();
    let (main, all) = (id("Resources/deployments/main"), id("ManagedIdentity/userAssignedIdentities/*"));
    let listed = deployed(&identities.iter().map(String::as_str).collect::<Vec<_>>());
    let azure = routes(
        json!({&main: [listed], all: [properties(json!({"principalId": OTHER}))], "/v1.0/*": [{"body": {"id": OTHER}}]}),
    );
    let outcome = azure.run(json!({"deployment": main})).await;
    assert_eq!((outcome.status(), azure.times("/v1.0/").len()), (Status::Ready, 5200));
}

#[tokio::test(start_paused = true)]
async fn a_registrys_role_is_not_proved_by_resource_managers_list() {
    let (registry, pull) = (
        id("ContainerRegistry/registries/r"),
        json!({"actions": ["Microsoft.ContainerRegistry/registries/pull/read"]}),
    );
    let definition = "/providers/Microsoft.Authorization/roleDefinitions/7f951dda-4ed3-4680-a7ca-43fe172d538d";
    let assignment =
        json!({"principalId": CALLER, "scope": registry, "createdOn": seconds_ago(0), "roleDefinitionId": definition});
    let role = Probed::new(
        "Authorization/roleAssignments/a",
        properties(assignment),
        &format!("{registry}/providers/*"),
        json!({"body": {"value": [pull]}}),
    )
    .with(definition, properties(json!({"permissions": [pull]})));
    let outcome =
        role.answering(std::slice::from_ref(&role.good)).run(json!({"resourceId": role.id, "settle": "3m"})).await;
    assert_eq!(proof(&outcome), (Status::Ready, Some(Proof::Aged), 180));
}

#[tokio::test(start_paused = true)]
async fn a_related_list_that_is_busy_or_lacks_its_parent_is_waited_for() {
    let scale_set = id("Compute/virtualMachineScaleSets/v");
    let failed = json!({"body": {"value": [{"name": "0", "properties": {"provisioningState": "Failed"}}]}});
    for (first, status) in [
        (error(400, "AnotherOperationInProgress"), Status::Failed),
        (error(404, "ParentResourceNotFound"), Status::Failed),
        (error(400, "OperationNotSupported"), Status::Ready),
    ] {
        let own = properties(json!({"provisioningState": "Succeeded", "orchestrationMode": "Uniform"}));
        let azure =
            routes(json!({&scale_set: [own], format!("{scale_set}/virtualMachines"): [until(300.0, first), failed]}));
        assert_eq!(azure.run(json!({"resourceId": scale_set})).await.status(), status);
    }
}

#[tokio::test(start_paused = true)]
async fn since_uses_azures_clock() {
    // The simulator's clock is years ahead of this machine's.
    for (ended, status) in [(500, Status::Ready), (700, Status::TimedOut)] {
        let (main, mut deployment) = (id("Resources/deployments/main"), deployed(&[HUB]));
        deployment["body"]["properties"]["timestamp"] = seconds_ago(ended).into();
        let azure = routes(json!({&main: [deployment], HUB: [hub("Provisioned")]}));
        assert_eq!(azure.run(json!({"deployment": main, "since": "10m", "timeout": "1m"})).await.status(), status);
    }
}

#[tokio::test(start_paused = true)]
async fn a_rules_usual_time_counts_from_the_creation_time_in_the_groups_list() {
    let (widget, main) = (id("Things/widgets/w"), id("Resources/deployments/main"));
    let link =
        json!({"called": "door", "try": true, "get": "{id}/door", "apiVersion": "1", "rule": {"proof": "serving"}});
    let rule = json!({"type": "Microsoft.Things/widgets", "apiVersion": "1", "proof": "exists", "usually": "1m", "links": [link]});
    let mut deployment = deployed(&[&widget]);
    deployment["body"]["properties"]["timestamp"] = seconds_ago(5).into();
    deployment["body"]["properties"]["duration"] = "PT30.5S".into();
    for (created, target, seconds) in [
        (Some(20), json!({"deployment": main}), 40),
        (None, json!({"deployment": main}), 55),
        (Some(DAY), json!({"deployment": main}), 0),
        (Some(20), json!({"resourceId": widget}), 40),
        (None, json!({"resourceId": widget}), 0),
    ] {
        let listed = json!({"body": {"value": [{"id": widget, "createdTime": created.map(seconds_ago)}]}});
        let azure = routes(json!({
            &main: [deployment], &widget: [properties(json!({}))], format!("{widget}/door"): [error(403, "No")],
            format!("{GROUP}/resources"): [listed],
        }));
        let outcome = azure.run(json!({"checks": [target], "rules": [rule]})).await;
        assert_eq!(ending(&outcome), (Status::Ready, seconds), "{created:?}, {target}");
        assert_eq!(azure.times(&format!("{GROUP}/resources")).len(), 1);
    }
}
