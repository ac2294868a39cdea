//! The default command: it runs a job's checks and reports the result.

use std::path::Path;
use std::sync::Arc;
use std::time::{Duration, Instant};

use futures_util::FutureExt;
use tokio::time::{sleep, sleep_until};
use tracing_subscriber::filter::Targets;
use tracing_subscriber::layer::SubscriberExt;

use super::{Session, block_on, cannot, signals};
use crate::auth::SignIn;
use crate::http::{Network, read_roots};
use crate::input::job::Job;
use crate::input::refusal::Refusal;
use crate::model::cloud::Cloud;
use crate::model::environment::Environment;
use crate::model::outcome::{RunError, Signal, Status};
use crate::model::output::Output;
use crate::observe::Observer;
use crate::report::Reporters;
use crate::report::console::Console;
use crate::report::result::to_json;
use crate::run::Run;
use crate::text::Problem;
use crate::trace::Recorder;
use crate::wait::wait;

// The process ends within 5 s of its deadline or of a signal, even if nothing reads its output.
const RESULT_TIMEOUT_AFTER_DEADLINE: Duration = Duration::from_millis(4000);
const RESULT_TIMEOUT_AFTER_SIGNAL: Duration = Duration::from_millis(1500);
const EXIT_TIMEOUT_AFTER_DEADLINE: Duration = Duration::from_millis(4600);
/// Even after the deadline, the program that reads the output gets at least this long.
const MIN_FLUSH_TIMEOUT: Duration = Duration::from_millis(200);

pub fn run(session: &mut Session, job: Result<Job, Refusal>) -> Result<u8, Problem> {
    let Job { started, plan, catalogue, own_rules, cloud, sign_in, output, spec_writer } = match job {
        Ok(job) => job,
        Err(refusal) => return Ok(refuse(session, refusal.output(&session.arguments).as_ref(), refusal.problems)),
    };
    session.console.configure(&output);
    let deadline = started + plan.settings.timeout;
    let seed = fastrand::u64(..);
    let mut recorder = output.trace_file.as_ref().map(|path| Recorder::begin(Path::new(path), &plan, &own_rules, seed));
    let run = Run::new(plan, catalogue, seed);
    let (mut run, observer) = match (run, observer(&session.environment, &session.console, &cloud, &sign_in)) {
        (Ok(run), Ok(observer)) => (run, observer),
        (Err(problem), _) | (_, Err(problem)) => {
            return Ok(refuse(session, spec_writer.is_none().then_some(&output), vec![problem]));
        }
    };
    let _log = output.is_verbose.then(|| log_requests(session.console.clone()));
    let mut reporters = match spec_writer {
        Some(_) => Reporters::for_a_dry_run(&session.console),
        None => Reporters::for_a_wait(&session.console, &output, &session.environment),
    };
    if let Err(problem) = reporters.begin() {
        run.abort_with(RunError::Unsaved(problem));
    }
    let (mut outcome, prints_a_spec, printed) = block_on(async {
        let signal = signals::first().map_err(cannot("listen for signals"))?;
        let mut outcome = wait(run, started.into(), &observer, &mut reporters, recorder.as_mut(), signal.clone()).await;
        if let Some(Err(problem)) = recorder.map(|recorder| recorder.finish(&outcome)) {
            session.console.warning(problem.reason);
        }
        reporters.write_result(&mut outcome);
        // A dry run's checks are not expected to be ready.
        let spec_writer = spec_writer.filter(|_| outcome.status() <= Status::TimedOut);
        let prints_a_spec = spec_writer.is_some();
        if let Some(writer) = spec_writer {
            session.console.data(to_json(&writer.write(&outcome)));
        }
        Ok::<_, Problem>((outcome, prints_a_spec, deliver(&session.console, deadline, signal).await))
    })??;
    let exit_by = deadline + EXIT_TIMEOUT_AFTER_DEADLINE;
    session.flush_timeout = exit_by.saturating_duration_since(Instant::now()).max(MIN_FLUSH_TIMEOUT);
    if prints_a_spec {
        return Ok(printed.map_or_else(|lost| session.fail(lost), |()| 0));
    }
    reporters.finish(&mut outcome, printed);
    Ok(outcome.exit_code())
}

/// Reports bad input on the console, and also in the reports that `output` asks for.
fn refuse(session: &Session, output: Option<&Output>, problems: Vec<Problem>) -> u8 {
    let code = session.refuse(&problems);
    if let Some(output) = output {
        Reporters::for_a_wait(&session.console, output, &session.environment).refuse(problems);
    }
    code
}

/// Waits until the result has been written to stdout. A pager may read slowly, so the wait lasts until shortly after
/// the deadline or a signal.
async fn deliver(console: &Console, deadline: Instant, signal: impl Future<Output = Signal>) -> Result<(), Problem> {
    console.catch_up();
    let written = async {
        while console.has_data_left() {
            sleep(MIN_FLUSH_TIMEOUT / 4).await;
        }
    };
    tokio::select! {
        () = written => {}
        () = sleep_until((deadline + RESULT_TIMEOUT_AFTER_DEADLINE).into()) => {}
        () = signal.then(|_| sleep(RESULT_TIMEOUT_AFTER_SIGNAL)) => {}
    }
    console.deliver(MIN_FLUSH_TIMEOUT)
}

pub fn observer(
    environment: &Environment,
    console: &Console,
    cloud: &Cloud,
    sign_in: &SignIn,
) -> Result<Observer, Problem> {
    let roots_in = |variable| environment.get(variable).map_or(Ok(Vec::new()), |path| read_roots(variable, path));
    let mut roots = roots_in("SSL_CERT_FILE")?;
    match roots_in("REQUESTS_CA_BUNDLE") {
        Ok(more) => roots.extend(more),
        // This variable is meant for Python programs, so a mistake in it is only a warning.
        Err(problem) => console.warning(problem.reason),
    }
    let network = Arc::new(Network::new(roots)?);
    let tokens = sign_in.tokens(environment, cloud, network.clone())?;
    Ok(Observer::new(cloud, network, tokens))
}

/// Logs each request to the console. Only this crate's events are shown, since a dependency's events could hold a
/// header or a query string.
pub fn log_requests(console: Console) -> tracing::subscriber::DefaultGuard {
    let lines = tracing_subscriber::fmt::layer()
        .without_time()
        .with_target(false)
        .with_level(false)
        .with_writer(move || console.clone());
    let ours = Targets::new().with_target("statecheck", tracing::Level::INFO);
    tracing::subscriber::set_default(tracing_subscriber::registry().with(lines).with(ours))
}
