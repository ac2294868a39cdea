//! Runs the checks of every block that one provider serves.

use std::cell::{OnceCell, RefCell};
use std::collections::HashSet;
use std::path::Path;
use std::rc::Rc;

use serde_json::Value as Json;
use tokio::sync::watch;

use super::arguments::Arguments;
use super::block::{self, Block};
use super::protocol::Diagnostic;
use super::settings::Settings;
use super::{diagnostic, secrets};
use crate::auth::{Auth, SignIn};
use crate::catalogue::Catalogue;
use crate::command::observer;
use crate::input::job::Job;
use crate::input::secret_captures;
use crate::model::environment::Environment;
use crate::model::outcome::{Outcome, Signal};
use crate::observe::Observer;
use crate::report::console::Console;
use crate::report::{Reporters, failures};
use crate::run::Run;
use crate::text::{Problem, is_guid};
use crate::trace::Recorder;
use crate::wait::wait;

/// With the usual pauses between them, these retries take half a minute.
const SINGLE_POLL_RETRIES: usize = 5;

pub struct Waiter {
    /// Terraform puts what a provider writes to stderr into its own log.
    console: Console,
    catalogue: Catalogue,
    settings: OnceCell<Result<Settings, Problem>>,
    /// One observer serves all waits, so that they share its tokens and the read limit.
    observer: RefCell<Option<Rc<Observer>>>,
    is_stopped: watch::Sender<bool>,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Polls {
    /// A single poll. A request with a transient failure, such as a 429 or a 5xx, is retried.
    One,
    UntilTheTimeout,
}

/// A run that has ended.
#[derive(Default)]
pub struct Waited {
    pub outcome: Outcome,
    /// The names of the captures that are treated as secrets.
    pub secret_captures: HashSet<String>,
    /// Warnings about resources that were skipped or not checked, and about likely mistakes.
    pub warnings: Vec<Diagnostic>,
}

impl Waited {
    /// Returns the errors of a failed run, followed by its warnings.
    pub fn into_errors(self) -> Vec<Diagnostic> {
        failures::each(&self.outcome).into_iter().map(diagnostic::error).chain(self.warnings).collect()
    }
}

impl Waiter {
    pub fn new(console: Console) -> Self {
        let (settings, observer) = Default::default();
        Self { console, catalogue: Catalogue::built_in(), settings, observer, is_stopped: watch::Sender::new(false) }
    }

    pub fn configure(&self, block: &Block) {
        self.settings.get_or_init(|| Settings::read(block, Environment::from_process()));
    }

    /// Ends every wait, as Ctrl-C ends the command.
    pub fn stop(&self) {
        self.is_stopped.send_replace(true);
    }

    /// Runs the checks. `secrets_block` is the block whose secret arguments are used.
    pub async fn run(
        &self,
        arguments: &Arguments<'_>,
        secrets_block: &Block,
        polls: Polls,
    ) -> Result<Waited, Vec<Diagnostic>> {
        if arguments.checks.is_empty() {
            return Ok(Waited::default());
        }
        let to_errors = |problems: Vec<Problem>| Vec::from_iter(problems.into_iter().map(diagnostic::error));
        let spec = arguments.spec(|key| block::known(key.value)).ok_or_else(too_early).map_err(to_errors)?;
        let secret_captures = secret_captures(spec["checks"].as_array().map_or(&[], Vec::as_slice));
        let (job, observer) = self.prepare(spec, secrets_block, polls).map_err(to_errors)?;
        let seed = fastrand::u64(..);
        let mut recorder = self.recorder_for(&job, seed);
        let run = Run::new(job.plan, job.catalogue, seed).map_err(|problem| to_errors(vec![problem]))?;
        let mut is_stopped = self.is_stopped.subscribe();
        let interruption = async {
            let _ = is_stopped.wait_for(|is_stopped| *is_stopped).await;
            Signal::Interrupt
        };
        let mut reporters = Reporters::for_a_log(&self.console);
        let mut outcome =
            wait(run, job.started.into(), &observer, &mut reporters, recorder.as_mut(), interruption).await;
        let unsaved = recorder.and_then(|recorder| recorder.finish(&outcome).err());
        reporters.write_result(&mut outcome);
        let mut warnings = reporters.warnings(&outcome, self.console.option_names);
        warnings.extend(unsaved.into_iter().flat_map(|problem| problem.lines(self.console.option_names)));
        let warnings = warnings.into_iter().map(diagnostic::warning).collect();
        Ok(Waited { outcome, secret_captures, warnings })
    }

    fn prepare(
        &self,
        mut spec: Json,
        secrets_block: &Block,
        polls: Polls,
    ) -> Result<(Job, Rc<Observer>), Vec<Problem>> {
        let settings = self.settings.get().ok_or_else(too_early)?.as_ref().map_err(|problem| vec![problem.clone()])?;
        if polls == Polls::One {
            (spec["once"], spec["keepGoing"]) = (true.into(), true.into());
        }
        let secrets =
            secrets::from_block(secrets_block).ok_or_else(too_early)?.with_host_secrets(settings.secrets.clone());
        let mut job = Job::from_spec(&spec, secrets, &settings.environment, &self.catalogue)?;
        if polls == Polls::One {
            job.plan.settings.retries_with_once = SINGLE_POLL_RETRIES;
        }
        let observer = self.observer_for(&job, &settings.environment).map_err(|problem| vec![problem])?;
        Ok((job, observer))
    }

    /// Terraform does not tell a provider which block it runs, so the trace file is named after the time and the first
    /// check.
    fn recorder_for(&self, job: &Job, seed: u64) -> Option<Recorder> {
        let folder = Path::new(self.settings.get()?.as_ref().ok()?.environment.get("STATECHECK_TRACE")?);
        // If this fails, creating the file fails too, and the recorder reports that.
        let _ = std::fs::create_dir_all(folder);
        let first =
            job.plan.checks.first().map(|check| check.name.as_str()).filter(|name| !is_guid(name)).unwrap_or("wait");
        let first: String = first.chars().filter(|c| c.is_ascii_alphanumeric() || *c == '-').take(40).collect();
        let name =
            format!("{}-{first}-{:08x}.jsonl", job.plan.settings.started_at.strftime("%Y%m%dT%H%M%S"), seed >> 32);
        Some(Recorder::begin(&folder.join(name), &job.plan, &job.own_rules, seed))
    }

    fn observer_for(&self, job: &Job, environment: &Environment) -> Result<Rc<Observer>, Problem> {
        let new = |sign_in| observer(environment, &self.console, &job.cloud, sign_in).map(Rc::new);
        // Checks that need no token do not need valid sign-in settings.
        if job.sign_in.auth() != Auth::Terraform {
            return new(&job.sign_in);
        }
        let mut shared = self.observer.borrow_mut();
        let observer = match shared.take() {
            Some(observer) => observer,
            None => new(&SignIn::like_azurerm())?,
        };
        Ok(Rc::clone(shared.insert(observer)))
    }
}

fn too_early() -> Vec<Problem> {
    vec![Problem::new("Terraform asked for the checks to be run before it had sent all of them")]
}
