//! Tests a pipeline's sign-in during a wait of several hours, with the real credential code.

use std::collections::HashMap;
use std::sync::{Arc, Mutex};

use tokio::time::Instant;

use super::*;
use crate::model::outcome::Status;
use crate::sim::scenario::TOKEN_PREFIX;

const ASSERTION_LIFE: Duration = Duration::from_secs(300);
const HOUR: Duration = Duration::from_secs(3600);

/// Simulates a pipeline's OIDC issuer, Microsoft Entra, and a hub that is ready after three hours.
struct Services {
    start: Instant,
    /// When each assertion and token was issued. The text of each is its index in the list.
    assertions: Mutex<Vec<Instant>>,
    tokens: Mutex<Vec<Instant>>,
}

impl Services {
    fn issue(issued: &Mutex<Vec<Instant>>) -> usize {
        let mut issued = issued.lock().unwrap();
        issued.push(Instant::now());
        issued.len() - 1
    }

    fn age(issued: &Mutex<Vec<Instant>>, index: &str) -> Duration {
        issued.lock().unwrap()[index.parse::<usize>().unwrap()].elapsed()
    }

    fn answer(&self, request: &http::Request) -> Value {
        match request.url.expose().path() {
            "/issuer" => {
                let assertion = Self::issue(&self.assertions).to_string();
                json!({"body": {"value": assertion, "oidcToken": assertion}})
            }
            "/tenant/oauth2/v2.0/token" => {
                let form: HashMap<_, _> = url::form_urlencoded::parse(&request.body).collect();
                if Self::age(&self.assertions, &form["client_assertion"]) > ASSERTION_LIFE {
                    return error(401, "AADSTS700024");
                }
                let token = format!("{TOKEN_PREFIX}{}", Self::issue(&self.tokens));
                json!({"body": {"access_token": token, "expires_in": HOUR.as_secs()}})
            }
            _ => {
                let token = request.headers["authorization"].to_str().unwrap().split_once(TOKEN_PREFIX).unwrap().1;
                assert!(Self::age(&self.tokens, token) < HOUR, "an expired token was sent");
                hub(if self.start.elapsed() < 3 * HOUR { "Provisioning" } else { "Provisioned" })
            }
        }
    }
}

#[async_trait]
impl Transport for Services {
    async fn send(&self, request: http::Request) -> Result<Response, observation::Fault> {
        deliver(serde_json::from_value(self.answer(&request)).unwrap(), Duration::ZERO).await
    }
}

/// Returns the outcome, and how many assertions and tokens were issued.
async fn wait_for_hours(auth: &str, variables: &[(&'static str, &str)]) -> (Outcome, usize, usize) {
    let spec = json!({"resourceId": HUB, "timeout": "4h", "auth": auth}).to_string();
    let on_loopback = [
        ("STATECHECK_SPEC", spec.as_str()),
        ("STATECHECK_ENDPOINT", "http://127.0.0.1:1"),
        ("AZURE_AUTHORITY_HOST", "https://127.0.0.1:1"),
    ];
    let environment: Environment =
        on_loopback.iter().chain(variables).map(|(name, value)| (*name, (*value).to_owned())).collect();
    let request = crate::input::job::Job::of(&environment, &Catalogue::built_in());
    // The first assertion is the one that the job got at its start.
    let services =
        Arc::new(Services { start: Instant::now(), assertions: vec![Instant::now()].into(), tokens: Mutex::default() });
    let tokens = request.sign_in.tokens(&environment, &request.cloud, services.clone()).unwrap();
    let observer = Observer::new(&request.cloud, services.clone(), tokens);
    let run = Run::new(request.plan, request.catalogue, 1).unwrap();
    let outcome =
        wait(run, tokio::time::Instant::now(), &observer, &mut Reporters::default(), None, std::future::pending())
            .await;
    (outcome, services.assertions.lock().unwrap().len() - 1, services.tokens.lock().unwrap().len())
}

const ISSUER: &str = "https://127.0.0.1:1/issuer";
const GITHUB: [(&str, &str); 2] = [("ACTIONS_ID_TOKEN_REQUEST_URL", ISSUER), ("ACTIONS_ID_TOKEN_REQUEST_TOKEN", "job")];
const TERRAFORM: [(&str, &str); 3] =
    [("ARM_CLIENT_ID", "client"), ("ARM_TENANT_ID", "tenant"), ("ARM_USE_OIDC", "true")];

#[tokio::test(start_paused = true)]
async fn a_wait_of_three_hours_outlasts_assertions_of_five_minutes() {
    let azure_pipelines = [
        ("AZURESUBSCRIPTION_SERVICE_CONNECTION_ID", "connection"),
        ("AZURESUBSCRIPTION_CLIENT_ID", "client"),
        ("AZURESUBSCRIPTION_TENANT_ID", "tenant"),
        ("SYSTEM_OIDCREQUESTURI", ISSUER),
        ("SYSTEM_ACCESSTOKEN", "job"),
    ];
    for (auth, variables) in [
        ("oidc", [GITHUB, [("AZURE_CLIENT_ID", "client"), ("AZURE_TENANT_ID", "tenant")]].concat()),
        ("oidc", azure_pipelines.to_vec()),
        ("terraform", [&GITHUB[..], &TERRAFORM].concat()),
    ] {
        let (outcome, assertions, tokens) = wait_for_hours(auth, &variables).await;
        assert_eq!((outcome.status(), outcome.elapsed.as_secs() / 60), (Status::Ready, 180));
        assert_eq!((assertions, tokens), (4, 4));
    }
}

#[tokio::test(start_paused = true)]
async fn an_assertion_that_cannot_be_renewed_ends_the_wait_when_its_token_expires() {
    let (outcome, _, tokens) =
        wait_for_hours("terraform", &[&TERRAFORM[..], &[("ARM_OIDC_TOKEN", "0")]].concat()).await;
    assert_eq!((outcome.status(), tokens), (Status::Error, 1));
    assert!((59..=60).contains(&(outcome.elapsed.as_secs() / 60)), "{:?}", outcome.elapsed);
}
