//! The flags of `statecheck show`: those of a wait that say what to read, and how.

use clap::Args;

use super::job::Job;
use super::options::Options;
use crate::auth::Auth;
use crate::catalogue::Catalogue;
use crate::model::environment::Environment;
use crate::model::output::Format;
use crate::text::Problem;

#[derive(Args)]
pub struct ShowFlags {
    /// A resource id, any other Resource Manager path, or a portal link
    #[arg(required_unless_present_any = ["from_file", "name", "resource_group"])]
    id: Option<String>,

    /// With --name, in place of an id
    #[arg(short = 'g', long, value_name = "NAME", requires = "name", conflicts_with_all = ["id", "from_file"])]
    resource_group: Option<String>,

    /// The resource of this name in that group
    #[arg(short, long, value_name = "NAME", requires = "resource_group")]
    name: Option<String>,

    /// Chooses among resources of one name
    #[arg(long, value_name = "TYPE")]
    resource_type: Option<Vec<String>>,

    /// The group's subscription: an id or a name. Without it, AZURE_SUBSCRIPTION_ID or az says
    #[arg(long, value_name = "ID")]
    subscription: Option<String>,
    /// Show a saved answer, offline
    #[arg(long, value_name = "FILE")]
    from_file: Option<String>,
    /// The api-version, in place of the rule's or the newest stable one
    #[arg(long, value_name = "VERSION")]
    api_version: Option<String>,
    /// A file of your own rules or patches (repeatable)
    #[arg(long, value_name = "FILE")]
    rules: Option<Vec<String>>,
    /// How long to wait for the answers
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
    pub fn job(self, environment: &Environment, catalogue: &Catalogue) -> Result<Job, Vec<Problem>> {
        let options = Options {
            resource_id: self.id.map(|id| vec![id]),
            resource_group: self.resource_group,
            name: self.name,
            resource_type: self.resource_type,
            subscription: self.subscription,
            rule_files: self.rules,
            timeout: Some(self.timeout),
            once: Some(true),
            verbose: Some(self.verbose),
            from_file: self.from_file,
            api_version: self.api_version,
            auth: self.auth,
            identity: self.identity,
            cloud: self.cloud,
            endpoint: self.endpoint,
            output: self.output,
            ..Options::default()
        };
        // A spec in the environment is for a wait, and would make the group a mere default of its checks.
        let options = Options { in_group: options.resource_group.as_ref().map(|_| true), ..options };
        Job::new(options, None, environment, catalogue).map_err(|refusal| refusal.problems)
    }
}
