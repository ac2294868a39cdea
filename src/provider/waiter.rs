//! Runs the checks of every block that one provider serves.

use std::cell::{OnceCell, RefCell};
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
use crate::model::environment::Environment;
use crate::model::outcome::{Outcome, Signal};
use crate::observe::Observer;
use crate::report::console::Console;
use crate::report::{Reporters, failures};
use crate::run::Run;
use crate::text::{Problem, as_text};
use crate::wait::wait;

pub struct Waiter {
    /// Terraform puts what a provider writes to stderr into its own log.
    console: Console,
    catalogue: Catalogue,
    settings: OnceCell<Result<Settings, Problem>>,
    /// One for all waits, so that they share its tokens and the read limit.
    observer: RefCell<Option<Rc<Observer>>>,
    is_stopped: watch::Sender<bool>,
}

/// A run that has ended.
pub struct Waited {
    pub outcome: Outcome,
    /// What was skipped or not seen, and what looks like a mistake.
    pub warnings: Vec<Diagnostic>,
}

impl Waited {
    /// For a run that failed: its errors, and then its warnings.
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
        self.settings.get_or_init(|| Settings::read(block, Environment::of_process()));
    }

    /// Ends every wait, as Ctrl-C ends the command.
    pub fn stop(&self) {
        self.is_stopped.send_replace(true);
    }

    /// `with_secrets` is the block whose secret arguments serve. `more` has further keys for the spec.
    pub async fn run(
        &self,
        arguments: &Arguments<'_>,
        with_secrets: &Block,
        more: &[(&str, bool)],
    ) -> Result<Waited, Vec<Diagnostic>> {
        let told = |problems: Vec<Problem>| Vec::from_iter(problems.into_iter().map(diagnostic::error));
        let (job, observer) = self.prepare(arguments, with_secrets, more).map_err(told)?;
        let run = Run::new(job.plan, job.catalogue, fastrand::u64(..)).map_err(|problem| told(vec![problem]))?;
        let mut is_stopped = self.is_stopped.subscribe();
        let interruption = async {
            let _ = is_stopped.wait_for(|is_stopped| *is_stopped).await;
            Signal::Interrupt
        };
        let mut reporters = Reporters::for_a_log(&self.console);
        let outcome = wait(run, job.started.into(), &observer, &mut reporters, interruption).await;
        let warnings = reporters.warnings(&outcome).iter().map(|text| diagnostic::warning(text)).collect();
        Ok(Waited { outcome, warnings })
    }

    fn prepare(
        &self,
        arguments: &Arguments<'_>,
        with_secrets: &Block,
        more: &[(&str, bool)],
    ) -> Result<(Job, Rc<Observer>), Vec<Problem>> {
        let too_early =
            || vec![Problem::new("Terraform asked for the checks to be run before it had sent all of them")];
        let settings = self.settings.get().ok_or_else(too_early)?.as_ref().map_err(|problem| vec![problem.clone()])?;
        let mut spec = arguments.spec(|key| block::known(key.value)).ok_or_else(too_early)?;
        more.iter().for_each(|(key, switch)| spec[key] = Json::Bool(*switch));
        let mut secrets = settings.secrets.for_checks(&arguments.names().unwrap_or_default());
        secrets.extend(secrets::of(with_secrets).ok_or_else(too_early)?);
        let job = Job::of_spec(&spec, secrets, &settings.environment, &self.catalogue)?;
        let observer = self.observer_for(&job, &settings.environment).map_err(|problem| vec![problem])?;
        Ok((job, observer))
    }

    fn observer_for(&self, job: &Job, environment: &Environment) -> Result<Rc<Observer>, Problem> {
        let new = |sign_in| observer(environment, &self.console, &job.cloud, sign_in).map(Rc::new);
        // Checks that need no token are not held to the settings of one.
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

/// The captured values, as a map of text.
pub fn values(outcome: &Outcome) -> rmpv::Value {
    let text_or_nil = |value: &Json| if value.is_null() { rmpv::Value::Nil } else { as_text(value).into() };
    let captured = outcome.checks.iter().flat_map(|state| &state.seen.captured);
    rmpv::Value::Map(captured.map(|(name, value)| (name.as_str().into(), text_or_nil(value))).collect())
}
