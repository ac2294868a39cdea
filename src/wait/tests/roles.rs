//! Tests how long a role assignment is waited for, given its service's waiting times and Azure's access check.

use super::*;
use crate::catalogue::Proof;

const CALLER: &str = "11111111-1111-1111-1111-111111111111";
const OTHER: &str = "33333333-3333-3333-3333-333333333333";
const DEFINITIONS: &str = "/providers/Microsoft.Authorization/roleDefinitions";
const CHECK: &str = "providers/Microsoft.Authorization/checkAccess";
const SECRETS_OFFICER: &str = "b86a8fe4-44ce-4948-aee5-eccb2c155cd7";
const ACR_PULL: &str = "7f951dda-4ed3-4680-a7ca-43fe172d538d";
const REPOSITORY_READER: &str = "b93aa761-3e63-49ed-ac28-beffa264f7ac";
pub const GET_A_SECRET: &str = "Microsoft.KeyVault/vaults/secrets/getSecret/action";
const SET_A_SECRET: &str = "Microsoft.KeyVault/vaults/secrets/setSecret/action";

/// A role assignment. By default it is new, belongs to another identity, is on a vault and has one action.
#[derive(Clone)]
pub struct Role {
    scope: String,
    id: &'static str,
    principal: &'static str,
    action: &'static str,
    age: u64,
    /// Additional properties of the assignment.
    more: Value,
}

impl Role {
    pub fn giving(action: &'static str) -> Self {
        Self { scope: id("KeyVault/vaults/v"), id: "custom", principal: OTHER, action, age: 0, more: json!({}) }
    }

    pub fn path(&self) -> String {
        format!("{}/providers/Microsoft.Authorization/roleAssignments/{}", self.scope, self.id)
    }

    pub fn decision(&self, decision: &str) -> Value {
        json!({"body": [{"actionId": self.action, "accessDecision": decision, "denyAssignment": null}]})
    }

    fn routes(&self, checks: &[Value]) -> Value {
        let (definition, mut assignment) = (format!("{DEFINITIONS}/{}", self.id), self.more.clone());
        (assignment["principalId"], assignment["scope"]) = (self.principal.into(), self.scope.as_str().into());
        (assignment["createdOn"], assignment["roleDefinitionId"]) =
            (seconds_ago(self.age).into(), definition.as_str().into());
        let is_for_data = !self.action.starts_with("Microsoft.Network") && self.id != ACR_PULL;
        let permissions = json!([{if is_for_data { "dataActions" } else { "actions" }: [self.action]}]);
        json!({
            self.path(): [properties(assignment)],
            definition: [properties(json!({"permissions": permissions}))],
            format!("{}/{CHECK}", self.scope): checks,
        })
    }

    pub fn azure(&self, checks: &[Value]) -> Simulated {
        with_a_caller(self.routes(checks))
    }

    async fn wait(&self, checks: &[Value], options: Value) -> (Status, u64, usize) {
        let outcome = self.azure(checks).run(json!({"checks": [patched(options, "resourceId", self.path())]})).await;
        (outcome.status(), outcome.elapsed.as_secs(), warnings(&outcome))
    }
}

fn patched(mut object: Value, key: &str, value: impl Into<Value>) -> Value {
    object[key] = value.into();
    object
}

fn with_a_caller(routes: Value) -> Simulated {
    Simulated::new(json!({"routes": routes, "claims": {"oid": CALLER}}))
}

fn warnings(outcome: &Outcome) -> usize {
    outcome.checks.iter().flat_map(|state| &state.seen.unchecked).filter(|part| part.is_a_warning).count()
}

#[tokio::test(start_paused = true)]
async fn an_allowed_role_takes_its_services_usual_time_and_is_not_polled_meanwhile() {
    for (action, seconds) in [
        (GET_A_SECRET, 120),
        ("Microsoft.Network/dnsZones/write", 120),
        ("Microsoft.ServiceBus/namespaces/messages/send/action", 300),
        ("Microsoft.AppConfiguration/configurationStores/keyValues/read", 900),
    ] {
        let role = Role { scope: id("Things/things/t"), ..Role::giving(action) };
        let azure = role.azure(&[role.decision("Allowed")]);
        let outcome = azure.run(json!({"resourceId": role.path(), "strict": true})).await;
        assert_eq!(
            (ending(&outcome), outcome.checks[0].proof()),
            ((Status::Ready, seconds), Some(Proof::Aged)),
            "{action}"
        );
        assert_eq!(azure.times(&role.path()), [0.0, seconds as f64], "{action}");
    }
}

#[tokio::test(start_paused = true)]
async fn the_access_check_is_asked_about_the_principal_its_actions_and_the_scope() {
    let role = Role { age: 200, ..Role::giving(GET_A_SECRET) };
    let azure = role.azure(&[until(50.0, role.decision("NotAllowed")), role.decision("Allowed")]);
    assert_eq!(ending(&azure.run(json!({"resourceId": role.path()})).await), (Status::Ready, 60));
    let sent = azure.0.borrow().log.iter().find(|request| request.path.ends_with(CHECK)).cloned().unwrap();
    assert_eq!((sent.method.as_str(), sent.query["api-version"].as_str()), ("POST", "2018-09-01-preview"));
    let expected = json!({
        "Subject": {"Attributes": {"ObjectId": OTHER}},
        "Actions": [{"Id": GET_A_SECRET, "IsDataAction": true}],
        "Resource": {"Id": role.scope},
    });
    assert_eq!(serde_json::from_str::<Value>(&sent.body).unwrap(), expected);
}

#[tokio::test(start_paused = true)]
async fn no_access_check_answer_delays_a_role_past_its_longest_time_or_passes_it_early() {
    let role = Role::giving(GET_A_SECRET);
    let same_url = format!("{}/{CHECK}", role.scope);
    let answers = [
        role.decision("NotAllowed"),
        role.decision("Maybe"),
        Role::giving("Another/action").decision("Allowed"),
        json!({"body": []}),
        json!({"body": {"value": [role.decision("Allowed")["body"][0]]}}),
        json!({"body": {"value": [], "nextLink": same_url}}),
        json!({"body": "<html>"}),
        json!({"status": 202, "headers": {"location": same_url, "retry-after": "30"}}),
        json!({"status": 429, "headers": {"retry-after": "86400"}}),
        json!({"status": 307, "headers": {"location": "https://elsewhere.invalid/"}}),
        json!({"fault": "hang"}),
        json!({"fault": "reset"}),
        error(400, "InvalidApiVersionParameter"),
        error(401, "InvalidAuthenticationToken"),
        error(403, "AuthorizationFailed"),
        error(404, "InvalidResourceType"),
        error(500, "Down"),
    ];
    let mut runs: Vec<Vec<Value>> = answers.iter().map(|answer| vec![answer.clone()]).collect();
    for mut random in (0..50).map(fastrand::Rng::with_seed) {
        runs.push((0..40).filter_map(|_| random.choice(&answers).cloned()).collect());
    }
    for (index, checks) in runs.iter().enumerate() {
        let (status, seconds, warnings) = role.wait(checks, json!({})).await;
        assert_eq!((status, seconds), (Status::Ready, 600), "{index}: {}", checks[0]);
        assert!(index >= answers.len() || warnings == usize::from(index == 0), "{index}: {warnings}");
    }
}

#[tokio::test(start_paused = true)]
async fn the_access_check_is_not_sent_for_a_condition_an_explicit_settle_or_an_old_role() {
    let role = Role::giving(GET_A_SECRET);
    for (role, options, seconds) in [
        (Role { more: json!({"condition": "a == b"}), ..role.clone() }, json!({}), 600),
        (Role::giving("Unknown.Service/*"), json!({}), 600),
        (role.clone(), json!({"settle": "10m"}), 600),
        (role.clone(), json!({"settle": "30s"}), 30),
        (Role { age: 86_400, ..role.clone() }, json!({}), 0),
    ] {
        let azure = role.azure(&[role.decision("Allowed")]);
        assert_eq!(ending(&azure.run(patched(options, "resourceId", role.path())).await), (Status::Ready, seconds));
        assert_eq!(azure.times(&format!("{}/{CHECK}", role.scope)), [0.0; 0]);
    }
}

#[tokio::test(start_paused = true)]
async fn a_role_that_a_deny_assignment_covers_fails_if_named_and_is_a_warning_if_listed() {
    let role = Role { age: 200, ..Role::giving(GET_A_SECRET) };
    let mut denied = role.decision("NotAllowed");
    denied["body"][0]["denyAssignment"] = json!({"name": "frozen"});
    assert_eq!(role.wait(&[denied.clone()], json!({})).await, (Status::Failed, 0, 0));
    assert_eq!(role.wait(&[denied], json!({"found": true})).await, (Status::Ready, 0, 1));
}

#[tokio::test(start_paused = true)]
async fn a_data_role_on_a_management_group_is_a_warning() {
    let scope = "/providers/Microsoft.Management/managementGroups/m".to_owned();
    for (action, warnings) in [(GET_A_SECRET, 1), ("Microsoft.Network/dnsZones/write", 0)] {
        let role = Role { scope: scope.clone(), ..Role::giving(action) };
        assert_eq!(role.wait(&[role.decision("Allowed")], json!({})).await, (Status::Ready, 120, warnings));
    }
}

#[tokio::test(start_paused = true)]
async fn a_read_probe_that_always_succeeded_does_not_prove_the_callers_write_role() {
    let role = Role { id: SECRETS_OFFICER, principal: CALLER, ..Role::giving(SET_A_SECRET) };
    let (good, not_yet) = (error(404, "SecretNotFound"), super::probes::not_honoured());
    for (probes, check, seconds, warned) in [
        (vec![good.clone()], role.decision("Allowed"), 45, 0),
        (vec![good.clone()], error(403, "AuthorizationFailed"), 120, 0),
        (vec![good.clone()], role.decision("NotAllowed"), 600, 1),
        (vec![not_yet, good], role.decision("NotAllowed"), 46, 0),
    ] {
        let mut routes = role.routes(&[check]);
        routes[&role.scope] =
            json!([properties(json!({"vaultUri": "https://127.0.0.1:1/", "enableRbacAuthorization": true}))]);
        routes["/secrets/*"] = probes.into();
        let outcome = with_a_caller(routes).run(json!({"resourceId": role.path()})).await;
        assert_eq!((ending(&outcome), warnings(&outcome)), ((Status::Ready, seconds), warned));
        assert_eq!(outcome.checks[0].proof(), Some(Proof::Serving));
    }
}

#[tokio::test(start_paused = true)]
async fn an_older_role_on_a_registry_with_attribute_based_access_never_works() {
    let (scope, main) = (id("ContainerRegistry/registries/r"), id("Resources/deployments/main"));
    let pull =
        Role { scope, id: ACR_PULL, age: 86_400, ..Role::giving("Microsoft.ContainerRegistry/registries/pull/read") };
    let reader = Role { id: REPOSITORY_READER, ..pull.clone() };
    let (pull_path, reader_path) = (pull.path(), reader.path());
    for (mode, listed, status, warned) in [
        ("LegacyRegistryPermissions", vec![], Status::Ready, 0),
        ("AbacRepositoryPermissions", vec![], Status::Failed, 0),
        ("AbacRepositoryPermissions", vec![&*pull_path], Status::Ready, 1),
        ("AbacRepositoryPermissions", vec![&*pull_path, &*reader_path], Status::Ready, 0),
    ] {
        let mut routes = patched(pull.routes(&[]), &reader_path, reader.routes(&[])[&reader_path].take());
        routes[&pull.scope] = json!([properties(json!({"roleAssignmentMode": mode}))]);
        routes[&main] = json!([deployed(&listed)]);
        let outcome =
            with_a_caller(routes).run(json!({"resourceId": if listed.is_empty() { &pull_path } else { &main }})).await;
        assert_eq!((outcome.status(), warnings(&outcome)), (status, warned), "{mode}, {listed:?}");
    }
}

#[tokio::test(start_paused = true)]
async fn a_hundred_and_fifty_new_roles_cost_under_five_hundred_reads() {
    let (role, main) = (Role::giving(GET_A_SECRET), id("Resources/deployments/main"));
    let mut routes = role.routes(&[until(90.0, role.decision("NotAllowed")), role.decision("Allowed")]);
    let ids: Vec<String> = (0..150).map(|number| format!("{}{number}", role.path())).collect();
    routes[format!("{}*", role.path())] = routes[role.path()].clone();
    routes[&main] = json!([deployed(&ids.iter().map(String::as_str).collect::<Vec<_>>())]);
    let azure = with_a_caller(routes);
    let outcome = azure.run(json!({"deployment": main})).await;
    let reads = azure.0.borrow().log.iter().filter(|request| request.is_for_resource_manager()).count();
    println!("{reads} reads");
    assert!(
        outcome.status() == Status::Ready && outcome.elapsed.as_secs() < 130 && reads < 500,
        "{reads}, {:?}",
        outcome.elapsed
    );
}
