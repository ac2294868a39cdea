//! Signs in with az, and falls back to a pipeline's own credentials when az gives no token.

use async_trait::async_trait;

use super::{AFTER_AZ, Auth, Credential, Grant, Setting, Way, no_certificates};
use crate::model::cloud::KnownCloud;
use crate::model::observation::Fault;
use crate::model::trouble::{SignInRefusal, Trouble};
use crate::text::{Problem, message};

struct Fallback {
    tools: Box<dyn Credential>,
    /// The first fallback method whose settings are complete, with its name.
    second: Option<(&'static str, Box<dyn Credential>)>,
    /// The settings that the earlier fallback methods lack.
    gaps: Vec<Problem>,
}

pub(super) fn behind(tools: Box<dyn Credential>, setting: &Setting<'_>) -> Box<dyn Credential> {
    let (mut second, mut gaps) = (None, Vec::new());
    for way in AFTER_AZ.into_iter().filter(|way| (way.is_offered)(setting.environment, None)) {
        match check_cloud(way, setting).and_then(|()| (way.build)(setting)) {
            Ok(credential) => {
                second = Some((way.name, credential));
                break;
            }
            Err(gap) => gaps.push(gap),
        }
    }
    if setting.environment.get("AZURE_CLIENT_CERTIFICATE_PATH").is_some() {
        gaps.push(no_certificates("AZURE_CLIENT_CERTIFICATE_PATH"));
    }
    Box::new(Fallback { tools, second, gaps })
}

/// The run's cloud was chosen without Terraform's variables, and their secret must not go to another cloud.
fn check_cloud(way: &Way, setting: &Setting<'_>) -> Result<(), Problem> {
    if way.auth != Auth::Terraform {
        return Ok(());
    }
    match (KnownCloud::of_terraform(setting.environment)?, setting.cloud.known.name) {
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
            Err(fault) if !fault.may_pass => fault,
            // A transient failure is no reason to switch to another identity.
            other => return other,
        };
        if let Some((way, credential)) = &self.second {
            return credential.fetch(audience, None).await.map(|grant| Grant { way: Some(way), ..grant });
        }
        if let Trouble::SignInRefused(SignInRefusal { problem, .. }) = &mut fault.trouble {
            for gap in &self.gaps {
                problem.details.push(gap.reason.clone());
                *problem = std::mem::take(problem).add_to_hint(gap.hint.clone().map(|hint| message!("or {}", hint)));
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
