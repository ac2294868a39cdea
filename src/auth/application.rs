//! An application that authenticates to Microsoft Entra with a secret or an OIDC assertion.

use async_trait::async_trait;
use azure_core::credentials::Secret;
use azure_core::http::ClientMethodOptions;
use azure_identity::{
    ClientAssertion, ClientAssertionCredential, ClientAssertionCredentialOptions, ClientSecretCredential,
    ClientSecretCredentialOptions,
};

use super::assertion::Source;
use super::sdk::Sdk;
use super::{Context, Credential, Grant};
use crate::model::observation::Fault;

pub struct Application {
    pub client_id: String,
    pub tenant: String,
    pub signed_with: SignedWith,
}

pub enum SignedWith {
    Secret(String),
    Assertion(Source),
}

struct SigningIn {
    application: Application,
    sdk: Sdk,
}

impl Application {
    /// `with` names the sign-in method in messages, and `hint` says what to check when Entra refuses.
    pub(super) fn credential(
        self,
        context: &Context<'_>,
        with: &'static str,
        hint: &'static str,
    ) -> Box<dyn Credential> {
        Box::new(SigningIn { sdk: Sdk::new(context, with, hint).named(&self.client_id), application: self })
    }
}

#[async_trait(?Send)]
impl Credential for SigningIn {
    async fn fetch(&self, audience: &str, _: Option<&str>) -> Result<Grant, Fault> {
        let Application { client_id, tenant, signed_with } = &self.application;
        match signed_with {
            SignedWith::Secret(secret) => {
                let credential = |client_options| {
                    let options = ClientSecretCredentialOptions { client_options };
                    ClientSecretCredential::new(tenant, client_id.clone(), secret.clone().into(), Some(options))
                };
                self.sdk.fetch(audience, secret, credential).await
            }
            SignedWith::Assertion(source) => {
                // An assertion lives only minutes, so each token gets a new one.
                let assertion = source.fetch(&self.sdk).await?;
                let credential = |client_options| {
                    let (fetched, options) =
                        (Fetched(assertion.clone().into()), ClientAssertionCredentialOptions { client_options });
                    ClientAssertionCredential::new(tenant.clone(), client_id.clone(), fetched, Some(options))
                };
                self.sdk.fetch(audience, &assertion, credential).await
            }
        }
    }
}

/// The assertion is fetched outside the SDK, so that it can be removed from any error message that repeats it.
#[derive(Debug)]
struct Fetched(Secret);

#[async_trait]
impl ClientAssertion for Fetched {
    async fn secret(&self, _: Option<ClientMethodOptions<'_>>) -> azure_core::Result<String> {
        Ok(self.0.secret().to_owned())
    }
}
