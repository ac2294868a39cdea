//! Signs in with az, and falls back to a pipeline's own credentials when az gives no token.

use async_trait::async_trait;

use super::{AFTER_AZ, Auth, Context, Credential, Grant, Way, no_certificates};
use crate::model::cloud::KnownCloud;
use crate::model::observation::Fault;
use crate::model::trouble::{SignInRefusal, Trouble};
use crate::text::{Problem, message};

struct Fallback {
    tools: Box<dyn Credential>,
    /// The first fallback method whose settings are complete, with its name.
    fallback: Option<(&'static str, Box<dyn Credential>)>,
    /// Why each earlier fallback method could not be used, such as a missing variable.
    setup_problems: Vec<Problem>,
}

/// Wraps `tools`, the credential of az and azd, so that it falls back to the first usable method in `AFTER_AZ`.
pub(super) fn wrap_tools(tools: Box<dyn Credential>, context: &Context<'_>) -> Box<dyn Credential> {
    let (mut fallback, mut setup_problems) = (None, Vec::new());
    for way in AFTER_AZ.into_iter().filter(|way| (way.is_offered)(context.environment, None)) {
        match check_cloud(way, context).and_then(|()| (way.build)(context)) {
            Ok(credential) => {
                fallback = Some((way.name, credential));
                break;
            }
            Err(setup_problem) => setup_problems.push(setup_problem),
        }
    }
    if context.environment.get("AZURE_CLIENT_CERTIFICATE_PATH").is_some() {
        setup_problems.push(no_certificates("AZURE_CLIENT_CERTIFICATE_PATH"));
    }
    Box::new(Fallback { tools, fallback, setup_problems })
}

/// Refuses Terraform's variables if they are for another cloud. The run's cloud was chosen without them, and their
/// secret must not be sent to a different cloud.
fn check_cloud(way: &Way, context: &Context<'_>) -> Result<(), Problem> {
    if way.auth != Auth::Terraform {
        return Ok(());
    }
    match (KnownCloud::from_arm_environment(context.environment)?, context.cloud.known.name) {
        (Some(theirs), ours) if theirs.name != ours => {
            Err(Problem::new(format!("Terraform's variables are for {}, and this run is for {ours}", theirs.name))
                .hint("add --auth terraform, which follows ARM_ENVIRONMENT"))
        }
        _ => Ok(()),
    }
}

#[async_trait(?Send)]
impl Credential for Fallback {
    async fn fetch(&self, audience: &str, subscription: Option<&str>) -> Result<Grant, Fault> {
        let mut fault = match self.tools.fetch(audience, subscription).await {
            Err(fault) if !fault.is_transient => fault,
            // A transient failure is no reason to switch to another identity.
            other => return other,
        };
        if let Some((way, credential)) = &self.fallback {
            return credential.fetch(audience, None).await.map(|grant| Grant { way: Some(way), ..grant });
        }
        if let Trouble::SignInRefused(SignInRefusal { problem, .. }) = &mut fault.trouble {
            for setup_problem in &self.setup_problems {
                problem.details.push(setup_problem.reason.clone());
                *problem =
                    std::mem::take(problem).add_to_hint(setup_problem.hint.clone().map(|hint| message!("or {}", hint)));
            }
        }
        Err(fault)
    }

    fn falls_back(&self) -> bool {
        true
    }

    fn depends_on_subscription(&self) -> bool {
        true
    }
}
