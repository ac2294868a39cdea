//! Builds the job: everything that the user asked for, as typed values.

use std::time::{Duration, Instant};

use jiff::Timestamp;
use serde::Deserialize;
use serde_json::Value;

use super::files::Files;
use super::options::{Options, is_on};
use super::policy::optional_duration;
use super::refusal::{Refusal, Reports};
use super::rules::OwnRules;
use super::secrets::Secrets;
use super::spec::Spec;
use super::spec_writer::SpecWriter;
use super::subscription::Subscriptions;
use super::targets::Reader;
use super::{checks, json_file};
use crate::auth::{Auth, SignIn};
use crate::catalogue::Catalogue;
use crate::model::cloud::{CLOUDS, Cloud, KnownCloud};
use crate::model::environment::Environment;
use crate::model::event::Warning;
use crate::model::listing::Entry;
use crate::model::not_seen::{NotSeen, WhyNotSeen};
use crate::model::output::{Ci, Format, Output};
use crate::model::plan::{Plan, Settings};
use crate::model::policy::Timing;
use crate::model::read::Read;
use crate::model::resource_id::ResourceId;
use crate::text::{Problem, duration};

const DEFAULT_TIMEOUT: Duration = Duration::from_secs(3600);
const LONGEST_DEFAULT_PAUSE: Duration = Duration::from_millis(5500);

pub struct Job {
    /// The deadline counts from here, so it covers the reading of input too.
    pub started: Instant,
    pub plan: Plan,
    /// The built-in rules, and the user's own.
    pub catalogue: Catalogue,
    /// The user's rules as they were written.
    pub own_rules: Vec<Value>,
    pub cloud: Cloud,
    pub sign_in: SignIn,
    pub output: Output,
    /// Set for a dry run.
    pub spec_writer: Option<SpecWriter>,
}

impl Job {
    pub(super) fn new(
        flags: Options,
        spec_file: Option<&str>,
        environment: &Environment,
        catalogue: &Catalogue,
    ) -> Result<Self, Refusal> {
        let (started, mut spec_reports) = (Instant::now(), Reports::default());
        let files = files_for(&flags, started);
        let spec =
            Spec::read(flags, spec_file, environment, &files, &mut spec_reports).map_err(|problem| vec![problem]);
        let job = spec.and_then(|spec| Self::read(spec, started, environment, catalogue));
        job.map_err(|problems| Refusal { problems, spec_reports })
    }

    /// Builds the job for a spec that comes from no file and has no flags beside it.
    pub fn from_spec(
        spec: &Value,
        secrets: Secrets,
        environment: &Environment,
        catalogue: &Catalogue,
    ) -> Result<Self, Vec<Problem>> {
        let started = Instant::now();
        let written = Options::deserialize(spec).map_err(|error| vec![json_file::explain(&error)])?;
        let files = files_for(&written, started);
        let spec = Spec::join(Options::default(), written, secrets, &files).map_err(|problem| vec![problem])?;
        Self::read(spec, started, environment, catalogue)
    }

    fn read(
        spec: Spec,
        started: Instant,
        environment: &Environment,
        catalogue: &Catalogue,
    ) -> Result<Self, Vec<Problem>> {
        let Spec { mut shared, checks, secrets } = spec;
        let files = files_for(&shared, started);
        let (rules, rule_files) =
            (shared.rules.take().unwrap_or_default(), shared.rule_files.take().unwrap_or_default());
        let mut own = OwnRules::read(rules, &rule_files, &files).map_err(|problem| vec![problem])?;
        let warnings = own.take_warnings();
        let catalogue = catalogue.with(own.rules);
        let sign_in = SignIn::choose(shared.auth.unwrap_or(Auth::Auto), shared.identity.as_deref(), environment);
        // A person at a terminal has seldom just been granted a role, and should soon hear that access is denied.
        let grace_minutes = if sign_in.auth() == Auth::Cli { 1 } else { 15 };
        let cloud = cloud(&shared, environment);
        let settings = Settings {
            started_at: Timestamp::now().checked_sub(started.elapsed()).unwrap_or_default(),
            realm: cloud.as_ref().map(|cloud| cloud.realm).unwrap_or_default(),
            timeout: DEFAULT_TIMEOUT,
            keep_going: is_on(shared.keep_going),
            access_grace: Duration::from_secs(60 * grace_minutes),
            retries_with_once: 0,
            is_dry_run: is_on(shared.dry_run),
            is_inside_a_deployment: environment.is_inside_a_deployment(),
        };
        let left_out =
            shared.skipped.take().into_iter().flatten().map(|id| NotSeen::resource(&id, WhyNotSeen::LeftOut));
        let mut plan = Plan { skipped: left_out.collect(), warnings, settings, ..Plan::default() };
        let timeout = optional_duration("--timeout", shared.timeout.as_deref());
        let subscriptions = Subscriptions::new(environment, timeout.clone().unwrap_or_default());
        let resource_manager = cloud.as_ref().ok().map(|cloud| &cloud.endpoint);
        let reader = Reader { catalogue: &catalogue, files, subscriptions, resource_manager };
        let mut problems = checks::add(&mut plan, checks, &shared, secrets, &reader);
        match (timeout, cloud, sign_in_for_plan(sign_in, &plan), output(&shared)) {
            (Ok(timeout), Ok(cloud), Ok(sign_in), Ok(output)) if problems.is_empty() => {
                set_timeout(&mut plan, timeout, started.elapsed());
                let spec_writer = settings.is_dry_run.then(|| SpecWriter::new(shared, own.as_written.clone()));
                Ok(Self { started, plan, catalogue, own_rules: own.as_written, cloud, sign_in, output, spec_writer })
            }
            (timeout, cloud, sign_in, output) => {
                problems.extend([timeout.err(), cloud.err(), sign_in.err(), output.err()].into_iter().flatten());
                Err(problems)
            }
        }
    }

    /// Builds the job of a run that has no flags, and whose spec is in the environment.
    #[cfg(any(fuzzing, test))]
    pub fn of(environment: &Environment, catalogue: &Catalogue) -> Self {
        Self::new(Options::default(), None, environment, catalogue).unwrap()
    }
}

/// An invalid timeout falls back to the default here. It is reported later, with all the other problems.
fn files_for(options: &Options, started: Instant) -> Files {
    let timeout = options.timeout.as_deref().and_then(|text| duration::parse(text).ok());
    Files::new(started, timeout.unwrap_or(DEFAULT_TIMEOUT))
}

fn output(options: &Options) -> Result<Output, Problem> {
    if options.junit.as_deref().is_some_and(|path| matches!(path.trim(), "" | "-")) {
        return Err(Problem::new("--junit needs the name of a file").hint("write it like --junit report.xml"));
    }
    if options.trace.as_deref().is_some_and(|path| matches!(path.trim(), "" | "-")) {
        return Err(Problem::new("--trace needs the name of a file").hint("write it like --trace run.jsonl"));
    }
    if options.trace.is_some() && is_on(options.dry_run) {
        return Err(Problem::new("--trace records a wait, and --dry-run does not wait").hint("leave out one of them"));
    }
    Ok(Output {
        trace_file: options.trace.clone(),
        // A dry run prints a spec, which is JSON.
        format: if is_on(options.dry_run) { Format::Json } else { options.output.unwrap_or(Format::Text) },
        ci: options.ci.unwrap_or(Ci::Auto),
        junit_file: options.junit.clone(),
        is_quiet: is_on(options.quiet),
        is_verbose: is_on(options.verbose),
    })
}

fn cloud(options: &Options, environment: &Environment) -> Result<Cloud, Problem> {
    let follows_terraform =
        options.auth == Some(Auth::Terraform) && options.cloud.is_none() && options.endpoint.is_none();
    let terraform_cloud = if follows_terraform { KnownCloud::from_arm_environment(environment)? } else { None };
    Cloud::resolve(
        options.cloud.as_deref(),
        options.endpoint.as_deref(),
        terraform_cloud.unwrap_or(&CLOUDS[0]),
        environment,
    )
}

fn set_timeout(plan: &mut Plan, given: Option<Duration>, spent: Duration) {
    let listing_timings = || plan.listings.iter().map(|listing| listing.policy.timing);
    let timings = || plan.checks.iter().map(|check| check.requested_policy().timing).chain(listing_timings());
    let needed = timings().map(|timing| time_needed(timing, plan.settings.access_grace)).max();
    // Time spent on reading input must not reduce the number of polls that --max-iterations allows.
    let has_iterations = timings().any(|timing| timing.max_polls.is_some());
    let allowance = Duration::from_secs(if has_iterations { spent.as_secs() } else { 0 });
    let timeout = given.unwrap_or(needed.unwrap_or(DEFAULT_TIMEOUT) + allowance);
    let cannot_hold = |timing: Timing| timing.hold() >= timeout || timing.max_polls == Some(1);
    if timings().any(|timing| !timing.hold().is_zero() && cannot_hold(timing)) {
        plan.warnings.push(Warning::HoldCannotBeMet { timeout });
    }
    plan.settings.timeout = timeout;
}

/// The timeout that a check needs if the user gave none.
fn time_needed(timing: Timing, default_grace: Duration) -> Duration {
    let Some(polls) = timing.max_polls else {
        return DEFAULT_TIMEOUT;
    };
    let per_poll = timing.interval.unwrap_or(LONGEST_DEFAULT_PAUSE) + timing.request_timeout;
    per_poll.saturating_mul(polls).saturating_add(timing.access_grace.unwrap_or(default_grace)).min(duration::LONGEST)
}

/// Checks that the sign-in method suits the plan. A run that needs no token does not need valid sign-in settings.
fn sign_in_for_plan(sign_in: SignIn, plan: &Plan) -> Result<SignIn, Problem> {
    let mut entries = plan.listings.iter().flat_map(|listing| &listing.entries);
    let (mut needs_token, mut has_audience) = (entries.any(|entry| needs_request(entry, plan.settings)), false);
    for check in plan.checks.iter().filter(|check| !check.is_resource() || !plan.settings.is_dry_run) {
        match &*check.read {
            Read::Arm(_) | Read::Scope(_) => needs_token = true,
            Read::Url(probe) => has_audience |= probe.audience.is_some(),
            Read::Saved(_) | Read::Dns(_) | Read::Tcp(_) => {}
        }
    }
    if has_audience && sign_in.auth() == Auth::Token {
        return Err(Problem::new(
            "STATECHECK_ACCESS_TOKEN is for Resource Manager only, and cannot be used for --audience",
        )
        .hint("unset it, or choose another way of signing in with --auth"));
    }
    Ok(if needs_token || has_audience { sign_in } else { SignIn::unused() })
}

/// Whether the run sends a request for this entry. A dry run reads only deployments.
fn needs_request(entry: &Entry, settings: Settings) -> bool {
    match entry {
        Entry::Deployed { id, .. } if settings.is_dry_run => ResourceId::parse(id).is_ok_and(|id| id.is_deployment()),
        Entry::Deployed { .. } | Entry::Deleted { .. } => !settings.is_dry_run,
        Entry::Skipped(_) => false,
    }
}
