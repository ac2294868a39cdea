//! The responses with which each service expresses each kind of answer.

use fastrand::Rng;
use serde_json::{Value, json};

use super::scenario::{Answer, CALLER, Kind, Resource, object_id, one_of};
use crate::sim::scenario::{Fault, Reply};
use crate::wait::tests::id;

/// A resource's own URL is on this port plus its number. Nothing listens there, as the transport is simulated.
pub const FIRST_PROBE_PORT: u16 = 1000;
/// The home page of every site, which `--depth deep` reads too.
pub const HOME_PAGE_PORT: u16 = 2;
const KEY_VAULT_SECRETS_USER: &str = "4633458b-17de-408a-b874-0445c86b69e6";

fn host(resource: &Resource) -> String {
    format!("127.0.0.1:{}", usize::from(FIRST_PROBE_PORT) + resource.number)
}

/// The account or the vault that a probe reads first.
pub fn first_step_id(resource: &Resource) -> Option<String> {
    match resource.kind {
        Kind::Model => Some(id(&format!("CognitiveServices/accounts/a{}", resource.number))),
        Kind::VaultRole => Some(id(&format!("KeyVault/vaults/v{}", resource.number))),
        _ => None,
    }
}

/// Allows public access, or for a closed resource blocks it in one of three ways, chosen by the resource's number.
fn set_public_access(properties: &mut Value, resource: &Resource) {
    match (resource.is_closed, resource.number) {
        (false, _) => properties["publicNetworkAccess"] = "Enabled".into(),
        (true, 0) => properties["publicNetworkAccess"] = "Disabled".into(),
        (true, 1) => properties["networkAcls"] = json!({"defaultAction": "Deny"}),
        (true, _) => properties["publicNetworkAccess"] = "SecuredByPerimeter".into(),
    }
}

pub fn own_document(resource: &Resource, is_finished: bool, written: Option<String>) -> Reply {
    let mut properties = match resource.kind {
        Kind::Entra(..) => {
            return Reply::json(200, &json!({"id": object_id(resource.number), "createdDateTime": written}));
        }
        Kind::Registry => json!({"loginServer": host(resource)}),
        Kind::Site => json!({
            "state": if is_finished { "Running" } else { "Starting" }, "lastModifiedTimeUtc": written,
            "hostNameSslStates": [{"name": host(resource), "hostType": "Repository"}],
            "defaultHostName": format!("127.0.0.1:{HOME_PAGE_PORT}"),
        }),
        Kind::Project => json!({"endpoints": {"AI Foundry API": format!("https://{}/project", host(resource))}}),
        Kind::Model => json!({"model": {"format": "OpenAI"}}),
        Kind::ApiManagement => json!({}),
        Kind::Identity => json!({"principalId": object_id(resource.number)}),
        Kind::VaultRole => json!({
            "principalId": CALLER, "scope": first_step_id(resource), "createdOn": written,
            "roleDefinitionId": format!("/providers/Microsoft.Authorization/roleDefinitions/{KEY_VAULT_SECRETS_USER}"),
        }),
        Kind::UserRule | Kind::TimedUserRule => json!({"host": host(resource)}),
    };
    properties["provisioningState"] = if is_finished { "Succeeded" } else { "Creating" }.into();
    if !matches!(resource.kind, Kind::Model | Kind::VaultRole) {
        set_public_access(&mut properties, resource);
    }
    let mut document = json!({});
    document["properties"] = properties;
    if !matches!(resource.kind, Kind::Site | Kind::VaultRole) {
        document["systemData"] = json!({"lastModifiedAt": written});
    }
    Reply::json(200, &document)
}

pub fn first_step_document(resource: &Resource) -> Reply {
    let url = format!("https://{}/", host(resource));
    let mut properties = match resource.kind {
        Kind::VaultRole => json!({"vaultUri": url, "enableRbacAuthorization": true}),
        _ => json!({"endpoint": url, "provisioningState": "Succeeded"}),
    };
    set_public_access(&mut properties, resource);
    Reply::json(200, &json!({"properties": properties}))
}

fn vault_refusal(inner_code: &str) -> Reply {
    Reply::json(403, &json!({"error": {"code": "Forbidden", "innererror": {"code": inner_code}}}))
}

pub fn probe_reply(kind: Kind, answer: Answer, random: &mut Rng) -> Reply {
    match (answer, kind) {
        (Answer::Good, Kind::Registry | Kind::Site) => Reply::error(401, "Unauthorized"),
        (Answer::Good, Kind::Model) => Reply::error(one_of(&[400, 400, 429], random), "BadRequest"),
        (Answer::Good, Kind::VaultRole) => Reply::error(404, "SecretNotFound"),
        (Answer::Good, _) => Reply::json(200, &json!({"value": []})),
        (Answer::NotYet, Kind::Model) => Reply::error(404, "DeploymentNotFound"),
        (Answer::NotYet, Kind::VaultRole) => vault_refusal("ForbiddenByRbac"),
        (Answer::NotYet, _) => Reply::error(404, "Request_ResourceNotFound"),
        (Answer::RuleFault, _) => Reply::error(422, "ManagementApiRequestFailed"),
        (Answer::Firewall, Kind::VaultRole) => vault_refusal("ForbiddenByFirewall"),
        // Only the message distinguishes this firewall from a missing role.
        (Answer::Firewall, Kind::Model | Kind::Project) => {
            let error =
                json!({"code": "AccessDenied", "message": "Access denied due to Virtual Network/Firewall rules."});
            Reply::json(403, &json!({"error": error}))
        }
        (Answer::Firewall, _) => Reply::error(403, "Forbidden"),
        (Answer::CallerRefused, Kind::UserRule | Kind::TimedUserRule) => Reply::error(401, "PermissionDenied"),
        (Answer::Unknown, Kind::Model) if random.bool() => {
            Reply::error(400, "Tenant provided in token does not match resource token")
        }
        _ => generic_reply(answer, random),
    }
}

pub fn generic_reply(answer: Answer, random: &mut Rng) -> Reply {
    match answer {
        Answer::Missing => Reply::error(404, "ResourceNotFound"),
        Answer::ServerError => Reply::error(one_of(&[500, 502, 503], random), "Down"),
        Answer::Throttled => Reply::error(429, "TooManyRequests"),
        Answer::Reset => Reply { fault: Some(Fault::Reset), ..Reply::default() },
        Answer::Silence => Reply { fault: Some(Fault::Hang), ..Reply::default() },
        Answer::CallerRefused => Reply::error(one_of(&[401, 403, 403], random), "AuthorizationFailed"),
        Answer::Unknown => Reply::error(one_of(&[409, 418], random), "SomethingElse"),
        Answer::Good | Answer::NotYet | Answer::RuleFault | Answer::Firewall => {
            unreachable!("each service has its own response for {answer:?}")
        }
    }
}
