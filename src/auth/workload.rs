//! Signs in as an application with an OIDC assertion in a file.

use super::application::{Application, SignedWith};
use super::assertion::Source;
use super::{Auth, Context, Credential, Way};
use crate::text::Problem;

const WITH: &str = "a workload identity";
const VARIABLE: &str = "AZURE_FEDERATED_TOKEN_FILE";
const HINT: &str = "check the federated credential's issuer and subject, AZURE_CLIENT_ID and AZURE_TENANT_ID";

pub const WAY: Way = Way {
    auth: Auth::Workload,
    name: "workload",
    is_offered: |environment, _| environment.get(VARIABLE).is_some(),
    build,
};

fn build(context: &Context<'_>) -> Result<Box<dyn Credential>, Problem> {
    let [path, client_id, tenant] = context.variables(WITH, [VARIABLE, "AZURE_CLIENT_ID", "AZURE_TENANT_ID"])?;
    Ok(Application { client_id, tenant, signed_with: SignedWith::Assertion(Source::File(path)) }
        .credential(context, WITH, HINT))
}
