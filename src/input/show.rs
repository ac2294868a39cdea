//! The flags of `statecheck show`: those flags of a wait that say what to read, and how.

use clap::{ArgGroup, ArgMatches, Args, Command, FromArgMatches};

use super::declared::FrontEnd;
use super::job::Job;
use super::options::Options;
use crate::catalogue::Catalogue;
use crate::model::environment::Environment;
use crate::text::Problem;

#[derive(Args)]
#[allow(clippy::duplicated_attributes, reason = "each line names another flag")]
// These flags mean something narrower here than in a wait.
#[command(mut_arg("resource_group", |flag| {
    flag.help("With --name, in place of an id").requires("name").conflicts_with_all(["id", "from_file"])
}))]
#[command(mut_arg("name", |flag| flag.help("The resource of this name in that group").requires("resource_group")))]
#[command(mut_arg("resource_type", |flag| flag.help("Choose among resources that have the same name")))]
#[command(mut_arg("from_file", |flag| flag.help("Show a saved answer, offline")))]
#[command(mut_arg("timeout", |flag| flag.help("How long to wait for the answers").default_value("1m")))]
pub struct ShowFlags {
    /// A resource id, any other Resource Manager path, or a portal link
    #[arg(required_unless_present_any = ["from_file", "name", "resource_group"])]
    id: Option<String>,

    #[command(flatten)]
    options: ShowOptions,
}

/// The options of a wait, of which only those that `options.rs` marks for `show` have a flag.
struct ShowOptions(Options);

impl Args for ShowOptions {
    fn augment_args(mut show: Command) -> Command {
        for flag in Options::augment_args(Command::new("statecheck")).get_arguments() {
            show = if FrontEnd::Show.offers(flag.get_id().as_str()) {
                show.arg(flag.clone().help_heading(None))
            } else {
                // clap reads a field only if its name is that of a flag or a group. An empty group reads as not given.
                show.group(ArgGroup::new(flag.get_id()))
            };
        }
        show
    }

    fn augment_args_for_update(show: Command) -> Command {
        Self::augment_args(show)
    }
}

impl FromArgMatches for ShowOptions {
    fn from_arg_matches(matches: &ArgMatches) -> Result<Self, clap::Error> {
        Options::from_arg_matches(matches).map(Self)
    }

    fn update_from_arg_matches(&mut self, matches: &ArgMatches) -> Result<(), clap::Error> {
        self.0.update_from_arg_matches(matches)
    }
}

impl ShowFlags {
    pub fn job(self, environment: &Environment, catalogue: &Catalogue) -> Result<Job, Vec<Problem>> {
        let ShowOptions(given) = self.options;
        let options = Options {
            resource_id: self.id.map(|id| vec![id]),
            once: Some(true),
            // Without this, a spec in the environment would make the group only a default for that spec's checks.
            in_group: given.resource_group.as_ref().map(|_| true),
            ..given
        };
        Job::new(options, None, environment, catalogue).map_err(|refusal| refusal.problems)
    }
}
