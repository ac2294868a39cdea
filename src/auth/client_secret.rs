//! Signs in as an application with a client secret.

use super::application::{Application, SignedWith};
use super::{Auth, Context, Credential, Way};
use crate::text::Problem;

const WITH: &str = "a client secret";
const VARIABLE: &str = "AZURE_CLIENT_SECRET";
const HINT: &str = "check AZURE_CLIENT_ID, AZURE_TENANT_ID and AZURE_CLIENT_SECRET";

pub const WAY: Way =
    Way { auth: Auth::Secret, name: "secret", is_offered: |environment, _| environment.get(VARIABLE).is_some(), build };

fn build(context: &Context<'_>) -> Result<Box<dyn Credential>, Problem> {
    let [secret, client_id, tenant] = context.variables(WITH, [VARIABLE, "AZURE_CLIENT_ID", "AZURE_TENANT_ID"])?;
    Ok(Application { client_id, tenant, signed_with: SignedWith::Secret(secret) }.credential(context, WITH, HINT))
}
