//! Reads the provider's own block, whose arguments override the environment variables.

use super::block::{self, Block};
use super::schema::SIGN_IN;
use super::secrets;
use crate::input::Secrets;
use crate::model::environment::Environment;
use crate::text::{Problem, as_text};

/// Pairs of variables that give the same setting, as a file and as a value. An argument for the file also clears the
/// variable for the value, which could otherwise select another identity.
const ALTERNATIVES: [(&str, &str); 3] = [
    ("ARM_CLIENT_ID_FILE_PATH", "ARM_CLIENT_ID"),
    ("ARM_CLIENT_SECRET_FILE_PATH", "ARM_CLIENT_SECRET"),
    ("ARM_OIDC_TOKEN_FILE_PATH", "ARM_OIDC_TOKEN"),
];

pub struct Settings {
    pub environment: Environment,
    /// The provider's secrets, keyed by host.
    pub secrets: Secrets,
}

impl Settings {
    /// The caller reports an error from this function only when a check is about to run, since an argument may not be
    /// known yet while Terraform plans.
    pub fn read(block: &Block, mut environment: Environment) -> Result<Self, Problem> {
        let not_known = |what: &str| {
            Problem::new(format!("the provider's {what} is not known yet"))
                .hint("add `depends_on` for the resource that supplies the value, so that this block is read during the apply")
        };
        // azurerm takes the subscription only from ARM_SUBSCRIPTION_ID, so this variable is ignored here too.
        environment.set("AZURE_SUBSCRIPTION_ID", String::new());
        for (_, other) in ALTERNATIVES.iter().filter(|(chosen, _)| is_given(block, chosen)) {
            environment.set(other, String::new());
        }
        for (argument, _, variable) in SIGN_IN.into_iter().filter(|(argument, ..)| block.has(argument)) {
            let value = block::known(block.get(argument)).ok_or_else(|| not_known(&format!("`{argument}`")))?;
            environment.set(variable, as_text(&value));
        }
        // Without this error, the token would go to the public cloud, and the answers would come from there.
        if environment.get("ARM_METADATA_HOSTNAME").is_some() && environment.get("STATECHECK_ENDPOINT").is_none() {
            return Err(Problem::new("ARM_METADATA_HOSTNAME names a cloud that statecheck cannot look up").hint(
                "set STATECHECK_ENDPOINT to its Resource Manager, and AZURE_AUTHORITY_HOST to its sign-in host",
            ));
        }
        let mut secrets = Secrets::of(&environment)?;
        secrets.keys().try_for_each(Secrets::require_a_host).map_err(|problem| problem.within("STATECHECK_SECRETS"))?;
        secrets.extend(secrets::from_block(block).ok_or_else(|| not_known("secret"))?);
        Ok(Self { environment, secrets })
    }
}

fn is_given(block: &Block, variable: &str) -> bool {
    SIGN_IN.iter().any(|(argument, _, its_variable)| *its_variable == variable && block.has(argument))
}
