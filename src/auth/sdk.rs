//! Gets a token through azure_identity, and explains any failure.

use std::sync::Arc;
use std::time::Duration;

use azure_core::cloud::CustomConfiguration;
use azure_core::credentials::TokenCredential;
use azure_core::http::ClientOptions;

use super::managed_identity::Host;
use super::sdk_transport::SdkTransport;
use super::{Context, Grant};
use crate::http::{Request, Response, Transport};
use crate::model::observation::Fault;
use crate::model::service_error::ServiceError;
use crate::model::trouble::{SignInRefusal, Trouble};
use crate::text::{Problem, message, one_line, quoted};

/// The state and error handling that are shared by all credentials that call a token service.
pub struct Sdk {
    /// The sign-in method as messages name it, such as "a client secret".
    with: &'static str,
    /// What to check when the token service refuses.
    hint: &'static str,
    /// The client id or the name of the identity that signs in.
    name: Option<String>,
    managed: Option<Host>,
    authority: String,
    transport: Arc<dyn Transport>,
}

impl Sdk {
    pub(super) fn new(context: &Context<'_>, with: &'static str, hint: &'static str) -> Self {
        let (authority, transport) = (context.cloud.authority.clone(), Arc::clone(context.transport));
        Self { with, hint, name: None, managed: None, authority, transport }
    }

    pub fn named(self, name: &str) -> Self {
        Self { name: Some(name.to_owned()), ..self }
    }

    pub fn with_host(self, host: Host) -> Self {
        Self { managed: Some(host), ..self }
    }

    /// Fetches a token. A new SDK credential is built each time, as that is the only way to bypass the SDK's cache.
    /// `secret` is removed from any error message.
    pub async fn fetch<C: TokenCredential>(
        &self,
        audience: &str,
        secret: &str,
        credential: impl FnOnce(ClientOptions) -> azure_core::Result<Arc<C>>,
    ) -> Result<Grant, Fault> {
        tracing::info!("signing in with {}", self.with);
        let transport = SdkTransport::new(Arc::clone(&self.transport), self.managed.clone());
        let mut cloud = CustomConfiguration::default();
        cloud.authority_host.clone_from(&self.authority);
        let options = ClientOptions {
            transport: Some(azure_core::http::Transport::new(transport.clone())),
            cloud: Some(Arc::new(cloud.into())),
            ..ClientOptions::default()
        };
        ask(credential(options), audience, self.with).await.map_err(|error| match transport.take_failure() {
            Some(Ok(response)) => self.refused_by("", &response, secret, self.hint),
            Some(Err(fault)) => self.blocked(fault),
            None => self.cannot_start(Problem::new(error_text(&error))),
        })
    }

    /// Sends a request that must precede the token request, such as the one for an OIDC assertion.
    pub async fn send(&self, request: Request) -> Result<Response, Fault> {
        self.transport.send(request).await.map_err(|fault| self.blocked(fault))
    }

    pub fn cannot_start(&self, problem: Problem) -> Fault {
        let problem = problem.or_hint("fix that, or choose another way of signing in with --auth");
        Fault::permanent(self.failed(problem.into()))
    }

    fn blocked(&self, fault: Fault) -> Fault {
        let (is_managed, cause) = (self.managed.is_some(), Box::new(fault.trouble));
        Fault { trouble: Trouble::SignInBlocked { with: self.with.to_owned(), is_managed, cause }, ..fault }
    }

    /// Converts a response without a token into a fault. `prefix` starts the message, and says who responded if it was
    /// not the token service.
    pub fn refused_by(&self, prefix: &str, response: &Response, secret: &str, hint: &'static str) -> Fault {
        let mut error = ServiceError::from_body(&response.body);
        error.hide(secret);
        let words = if error.is_empty() || response.status == 200 {
            "an answer that holds no token".to_owned()
        } else {
            error.to_string()
        };
        let problem = Problem::new(format!("{prefix}HTTP {}, {words}", response.status)).hint(hint);
        let codes =
            error.codes().filter(|code| !is_a_number(code)).map(str::to_owned).chain(codes_in(&words)).collect();
        let refusal = with_hint_for_code(SignInRefusal { problem, codes });
        // The metadata service answers 404 and 410 while it is being updated.
        let is_being_updated = self.managed.is_some() && matches!(response.status, 404 | 410);
        let is_transient = is_being_updated || matches!(response.status, 200 | 408 | 429 | 500..);
        Fault { trouble: self.failed(refusal), is_transient, retry_after: response.retry_after() }
    }

    fn failed(&self, refusal: SignInRefusal) -> Trouble {
        let who = self.name.as_deref().map(|name| format!(" as {}", quoted(name))).unwrap_or_default();
        let problem = refusal.problem.within(format!("signing in with {}{who} failed", self.with));
        Trouble::SignInRefused(SignInRefusal { problem, ..refusal })
    }
}

pub async fn ask(
    credential: azure_core::Result<Arc<impl TokenCredential>>,
    audience: &str,
    with: &'static str,
) -> azure_core::Result<Grant> {
    let token = credential?.get_token(&[&format!("{audience}/.default")], None).await?;
    let lifetime =
        Duration::try_from(token.expires_on - azure_core::time::OffsetDateTime::now_utc()).unwrap_or_default();
    Ok(Grant { secret: token.token.secret().to_owned(), lifetime, with, way: None })
}

/// The codes with which Entra refuses an application, a secret or a federated credential that has not yet reached all
/// of Entra's replicas.
const REPLICATION_LAG_CODES: [&str; 7] =
    ["AADSTS70021", "AADSTS70025", "AADSTS700016", "AADSTS700211", "AADSTS700213", "AADSTS7000215", "AADSTS7000229"];

/// Adds a hint if one of the refusal's codes has a known fix.
pub fn with_hint_for_code(refusal: SignInRefusal) -> SignInRefusal {
    let lag = REPLICATION_LAG_CODES.into_iter().find(|code| refusal.names_code(code));
    let problem = if refusal.names_code("AADSTS700024") {
        refusal.problem.hint("the pipeline's OIDC assertion has expired, as it lives only minutes: let statecheck fetch new ones with --auth oidc, which says what it needs")
    } else {
        refusal.problem.add_to_hint(
            lag.map(|code| {
                message!("if the application or its credential is new, wait for it with --retry-on {}", code)
            }),
        )
    };
    SignInRefusal { problem, ..refusal }
}

/// Extracts the error codes from a message, since Entra and az give them only inside their text. A code looks like
/// `AADSTS70021`, `invalid_grant` or `NotFound`.
pub fn codes_in(said: &str) -> Vec<String> {
    let is_a_code = |word: &&str| !is_a_number(word) && word.chars().skip(1).any(|character| !character.is_lowercase());
    let words = said.split(|character: char| !character.is_alphanumeric() && character != '_');
    words.filter(is_a_code).map(str::to_owned).collect()
}

/// `--retry-on` treats a number as the resource's HTTP status, so a number from the token service must not count as a
/// code.
fn is_a_number(word: &str) -> bool {
    word.chars().all(|character| character.is_ascii_digit())
}

/// Returns the SDK's error message without its preamble and its troubleshooting link. A JSON parser's message is
/// replaced, since it may quote a token.
pub fn error_text(error: &azure_core::Error) -> String {
    let causes = std::iter::successors(Some(error as &(dyn std::error::Error + 'static)), |cause| (*cause).source());
    if causes.clone().any(|cause| cause.is::<serde_json::Error>()) || error.to_string().contains("invalid type") {
        return "its answer is not a token".to_owned();
    }
    let text = error.to_string();
    let text = text.split_once("authentication failed.").map_or(text.as_str(), |(_, rest)| rest);
    one_line(text.split("To troubleshoot").next().unwrap_or_default(), 500)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_words_that_look_like_codes_are_taken_for_codes() {
        let said = "(invalid_grant) AADSTS700213: No match, status 400. IdentityNotFound";
        assert_eq!(codes_in(said), ["invalid_grant", "AADSTS700213", "IdentityNotFound"]);
    }
}
