//! The command line.

use std::ffi::OsString;
use std::path::PathBuf;

use clap::error::{ContextKind, ErrorKind};
use clap::{Arg, Args, CommandFactory, Parser, Subcommand, ValueEnum};

use super::job::Job;
use super::options::Options;
use super::refusal::Refusal;
use super::show::ShowFlags;
use crate::catalogue::Catalogue;
use crate::model::environment::{self, Environment};
use crate::model::output::Format;
use crate::model::resource_id::ResourceId;
use crate::text::Problem;
use crate::text::{closest, one_line};

const EXIT_CODES: &str =
    "Exit codes: 0 ready, 1 failed, 2 bad input, 3 error, 124 timed out, 129, 130 or 143 interrupted.";

/// The text that `-h` prints. It fits in 80 columns and 24 lines.
pub const SHORT_HELP: &str = "\
Waits until an Azure resource is really ready, and says why when it is not.

  statecheck ID...                       resources, by the rule for each type
  statecheck -g GROUP -n NAME            one resource, by name
  statecheck -g GROUP [--tag K=V]        all that is in a resource group
  statecheck --deployment NAME -g GROUP  a deployment, and all that it deployed
  statecheck --terraform-state -         each resource in `terraform show -json`
  statecheck --url URL                   until it answers 2xx
  statecheck show ID                     its verdict now, and its property paths
  statecheck demo                        a simulated wait; needs no Azure

Common options:
  --timeout 45m                the deadline (1h); --once polls only once
  --also 'sku.name == P1'      one more condition; --until replaces the rule
  --deleted, --idle            until it is gone, or no write is under way
  --exclude PATTERN            leave out what is found, by type, name or id
  --subscription NAME          an id or a name (default: az's)
  -o json                      print the result
  --trace FILE                 record the wait, for `statecheck replay FILE`

Exit codes: 0 ready, 1 failed, 2 bad input, 3 error, 124 timed out.
`statecheck --help` has all the rest.
";

/// Waits until an Azure resource is really ready, and says why when it is not.
#[derive(Parser)]
#[command(name = "statecheck", bin_name = "statecheck", version, max_term_width = 110)]
#[command(args_conflicts_with_subcommands = true, disable_help_subcommand = true)]
#[command(after_help = format!("`statecheck -h` has the common cases.\n\n{EXIT_CODES}\n\n{}", environment::help()))]
#[allow(clippy::duplicated_attributes, reason = "each line names another flag")]
// `mut_arg` also moves a flag to the end, which puts these two headings last.
#[command(mut_arg("resource_id", synonym("The same as a bare ID (repeatable)")))]
#[command(mut_arg("ids", synonym("The same as bare IDs, or as a bare - for standard input")))]
#[command(mut_arg("scope", synonym("The same as -g, but by id; it also takes a whole subscription (repeatable)")))]
#[command(mut_arg("property", synonym("With --desired, like --until 'PATH == VALUE' [default: provisioningState]")))]
#[command(mut_arg("desired", synonym("The value that --property must equal, as literal text")))]
#[command(mut_arg("at_least", rare))]
#[command(mut_arg("allow_incomplete", rare))]
#[command(mut_arg("access_grace", rare))]
#[command(mut_arg("max_iterations", rare))]
#[command(mut_arg("request_timeout", rare))]
#[command(mut_arg("recheck_after", rare))]
#[command(mut_arg("resolver", rare))]
#[command(mut_arg("endpoint", rare))]
pub struct Flags {
    #[command(subcommand)]
    pub command: Option<Command>,

    /// A resource, a list or an object of Entra, or its portal link. With -, ids come from standard input: one a line, the JSON of az, azd or `pulumi stack export`, or outputs
    #[arg(value_name = "ID")]
    bare_ids: Vec<String>,

    /// A JSON file of checks, or - for standard input
    #[arg(long, value_name = "FILE", help_heading = "What to wait for")]
    spec: Option<String>,

    #[command(flatten)]
    options: Options,
}

fn synonym(help: &'static str) -> impl FnOnce(Arg) -> Arg {
    move |flag| flag.help_heading("Other ways to say the same").help(help)
}

fn rare(flag: Arg) -> Arg {
    flag.help_heading("Rarely needed")
}

impl Flags {
    pub fn job(mut self, environment: &Environment, catalogue: &Catalogue) -> Result<Job, Refusal> {
        let sends_secrets = self.options.headers.is_some() || self.options.body.is_some();
        for word in self.bare_ids {
            refuse_unless_id(&word, sends_secrets)?;
            self.options.ids.get_or_insert_default().push(word);
        }
        Job::new(self.options, self.spec.as_deref(), environment, catalogue)
    }
}

#[derive(Subcommand)]
pub enum Command {
    /// Watch a wait against a simulated Azure, with no set-up
    Demo {
        #[arg(default_value = "hub")]
        scene: Scene,
        /// Record the simulated wait, for `statecheck replay`
        #[arg(long, value_name = "FILE")]
        trace: Option<String>,
    },
    /// Read a resource and its related ones once: how a wait would judge them, and which paths a condition can use
    Show(Box<ShowFlags>),
    /// Run a wait again from its --trace, with no network, sign-in or waiting
    Replay {
        /// A trace, or - for standard input
        file: String,
        /// A file of your own rules, to apply to the trace (repeatable)
        #[arg(long, value_name = "FILE")]
        rules: Vec<String>,
        /// json prints the result, and nothing else, on stdout
        #[arg(short, long, value_name = "FORMAT", ignore_case = true, default_value = "text")]
        output: Format,
        /// Also print each read and its answer
        #[arg(short, long)]
        verbose: bool,
    },
    /// List the built-in rules, or explain one
    Rules(RulesFlags),
    /// Say whether a what-if result holds more than noise
    Changes {
        /// A what-if result as JSON, or - for standard input
        file: String,
        /// A property path whose changes are noise (repeatable)
        #[arg(long, value_name = "PATH")]
        ignore: Vec<String>,
        /// Exit 1 when there are changes
        #[arg(long)]
        exit_code: bool,
    },
    /// Set up the Terraform provider
    #[command(subcommand)]
    Terraform(ForTerraform),
    /// Print the JSON Schema of a spec or of a file of rules, for editors
    Schema {
        #[arg(default_value = "spec")]
        of: FileKind,
    },
    /// Print a completion script for a shell
    Completions {
        #[arg(ignore_case = true)]
        shell: clap_complete::Shell,
    },
    /// Take the parameters of Invoke-AzResourceStateCheck.ps1
    #[command(after_help = super::legacy::HELP)]
    Legacy {
        /// The script's parameters, by name or by position
        #[arg(allow_hyphen_values = true, trailing_var_arg = true)]
        parameters: Vec<String>,
    },
}

#[derive(Args)]
pub struct RulesFlags {
    /// A resource type, part of a type, or a resource id
    #[arg(value_name = "TYPE")]
    pub wanted: Option<String>,
    /// A file of your own rules or patches, to explain too (repeatable)
    #[arg(long, value_name = "FILE")]
    pub rules: Vec<String>,
    /// json prints the rule as a file that --rules takes [default: text]
    #[arg(short, long, value_name = "FORMAT", ignore_case = true)]
    pub output: Option<Format>,
    /// Print the whole catalogue as Markdown
    #[arg(long, conflicts_with_all = ["wanted", "output"])]
    pub markdown: bool,
}

#[derive(Subcommand)]
pub enum ForTerraform {
    /// Put this binary where Terraform and OpenTofu look for local providers, and print the block that names it
    Install {
        /// Another folder of providers, for `init -plugin-dir` or a mirror
        #[arg(long, value_name = "FOLDER")]
        to: Option<PathBuf>,
    },
}

#[derive(Clone, Copy, ValueEnum)]
pub enum FileKind {
    Spec,
    Rules,
}

#[derive(Clone, Copy, ValueEnum)]
pub enum Scene {
    /// A Virtual WAN hub whose router is still starting
    Hub,
    /// A role that arrives late, and at first only on some replicas
    Role,
    /// A landing zone's deployment, and all that it deployed
    Deployment,
}

/// Refuses a positional argument that is not an id. Such a word is more likely a mistyped command, or a value without
/// its flag, than a mistyped id.
fn refuse_unless_id(word: &str, sends_secrets: bool) -> Result<(), Problem> {
    let Err(problem) = ResourceId::parse(word.lines().next().unwrap_or_default()) else {
        return Ok(());
    };
    let commands = Flags::command();
    let command = closest(word, commands.get_subcommands().map(clap::Command::get_name));
    match command {
        _ if matches!(word, "-" | "@-") => Ok(()),
        _ if sends_secrets || word.contains('?') => Err(redacted_argument_error()),
        _ if word.contains("://") => Err(problem.hint("give a URL with --url")),
        Some(command) if !word.contains('/') => {
            Err(problem.hint(format!("did you mean `statecheck {command}`? For a name, use -g GROUP -n NAME")))
        }
        _ if !word.contains('/') => Err(problem.hint("for a name, use -g GROUP -n NAME")),
        _ => Err(problem),
    }
}

fn redacted_argument_error() -> Problem {
    Problem::new("an argument has no flag before it (not shown, as it may hold a secret)")
        .hint("give a URL with --url, and quote a body and each header: --header 'Name: value'")
}

/// Converts clap's error into a `Problem`, leaving out any argument that may be a secret.
pub fn explain(error: &clap::Error, arguments: &[OsString]) -> Problem {
    let sends_secrets = arguments
        .iter()
        .map(|argument| argument.to_string_lossy())
        .any(|argument| argument.starts_with("--header") || argument.starts_with("--body"));
    let unexpected =
        error.get(ContextKind::InvalidArg).or(error.get(ContextKind::InvalidSubcommand)).map(ToString::to_string);
    let is_unexpected_argument =
        matches!(error.kind(), ErrorKind::UnknownArgument | ErrorKind::InvalidSubcommand | ErrorKind::ArgumentConflict);
    if is_unexpected_argument
        && unexpected.is_some_and(|word| !word.starts_with("--") && (sends_secrets || word.contains('?')))
    {
        return redacted_argument_error();
    }
    let rendered = error.to_string();
    let mut paragraphs = rendered.split("\n\n").map(|paragraph| one_line(paragraph, 400));
    let reason = paragraphs.next().unwrap_or_default();
    let tip = paragraphs.find_map(|paragraph| paragraph.strip_prefix("tip: ").map(str::to_owned));
    Problem::new(reason.trim_start_matches("error: ").to_owned())
        .hint(tip.unwrap_or_else(|| "see `statecheck --help`".to_owned()))
}
