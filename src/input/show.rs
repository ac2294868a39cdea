//! The flags of `statecheck show`: those of a wait that say what to read, and how.

use clap::Args;

use super::options::Options;
use super::request::Request;
use crate::auth::Auth;
use crate::catalogue::Catalogue;
use crate::model::environment::Environment;
use crate::model::output::Format;
use crate::text::Problem;

#[derive(Args)]
pub struct ShowFlags {
    /// A resource id, any other Resource Manager path, or a portal link
    #[arg(required_unless_present = "from_file")]
    id: Option<String>,
    /// Show a saved answer, offline
    #[arg(long, value_name = "FILE")]
    from_file: Option<String>,
    /// The api-version [default: the rule's, or the newest stable one]
    #[arg(long, value_name = "VERSION")]
    api_version: Option<String>,
    /// A file of your own rules (repeatable)
    #[arg(long, value_name = "FILE")]
    rules: Option<Vec<String>>,
    /// How long to wait for the answer
    #[arg(long, value_name = "DUR", default_value = "1m")]
    timeout: String,
    /// How to sign in [default: auto]
    #[arg(long, value_name = "HOW", ignore_case = true)]
    auth: Option<Auth>,
    /// A user-assigned managed identity's client id or resource id
    #[arg(long, value_name = "ID")]
    identity: Option<String>,
    /// The cloud's name [default: AzureCloud]
    #[arg(long, value_name = "NAME")]
    cloud: Option<String>,
    /// Resource Manager's address
    #[arg(long, value_name = "URL")]
    endpoint: Option<String>,
    /// text or json [default: text]
    #[arg(short, long, value_name = "FORMAT", ignore_case = true)]
    output: Option<Format>,
    /// Also log each request and sign-in
    #[arg(short, long)]
    verbose: bool,
}

impl ShowFlags {
    pub fn request(self, environment: &Environment, catalogue: &Catalogue) -> Result<Request, Vec<Problem>> {
        let Self { id, from_file, api_version, rules, timeout, auth, identity, cloud, endpoint, output, verbose } =
            self;
        let options = Options {
            resource_id: id.map(|id| vec![id]),
            rule_files: rules,
            timeout: Some(timeout),
            verbose: Some(verbose),
            from_file,
            api_version,
            auth,
            identity,
            cloud,
            endpoint,
            output,
            ..Options::default()
        };
        Request::new(options, None, environment, catalogue).map_err(|refusal| refusal.problems)
    }
}
