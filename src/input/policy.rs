//! Converts a check's options into a policy.

use std::rc::Rc;
use std::time::Duration;

use jiff::Timestamp;

use super::options::{Options, is_on};
use super::probes;
use crate::condition::{Condition, Path};
use crate::model::cloud::Realm;
use crate::model::policy::{Goal, Policy, Since, Timing};
use crate::text::{Message, Pattern, Problem, duration, message, quoted, time};

/// `is_offline` says that the answer comes from a file, and so cannot change.
pub fn policy(options: &Options, is_offline: bool, realm: Realm) -> Result<Policy, Vec<Problem>> {
    let mut problems = Vec::new();
    let until = parse_each(&options.until, &mut problems, |text| Condition::parse(text).map(Rc::new));
    let also = parse_each(&options.also, &mut problems, |text| Condition::parse(text).map(Rc::new));
    let fail_on = parse_each(&options.fail_on, &mut problems, |text| Condition::parse(text).map(Rc::new));
    let exclude = parse_each(&options.exclude, &mut problems, |text| {
        Pattern::parse(text).map_err(|problem| problem.within("--exclude"))
    });
    let resolver = options
        .resolver
        .as_deref()
        .and_then(|text| probes::resolver(text).map_err(|problem| problems.push(problem)).ok());
    let since = options.since.as_deref().and_then(|text| since(text).map_err(|problem| problems.push(problem)).ok());
    match (goal(options, until), captures(options), retry_on(options), timing(options, is_offline)) {
        (Ok(goal), Ok(captures), Ok(retry_on), Ok(timing)) if problems.is_empty() => Ok(Policy {
            goal,
            also,
            fail_on,
            tolerate_failure: is_on(options.tolerate_failure),
            retry_on,
            captures,
            timing,
            depth: options.depth.unwrap_or_default(),
            is_strict: is_on(options.strict),
            on_stopped: options.on_stopped,
            exclude,
            since,
            resolver,
            realm,
        }),
        (goal, captures, retry_on, timing) => {
            problems.extend([goal.err(), captures.err(), retry_on.err(), timing.err()].into_iter().flatten());
            Err(problems)
        }
    }
}

/// Parses each text. Returns the valid values, and adds the errors to `problems`.
fn parse_each<T>(
    texts: &Option<Vec<String>>,
    problems: &mut Vec<Problem>,
    parse: impl Fn(&str) -> Result<T, Problem>,
) -> Vec<T> {
    let mut parsed = Vec::new();
    for text in texts.iter().flatten() {
        match parse(text) {
            Ok(value) => parsed.push(value),
            Err(problem) => problems.push(problem),
        }
    }
    parsed
}

fn goal(options: &Options, mut until: Vec<Rc<Condition>>) -> Result<Goal, Problem> {
    let teardowns = options.teardowns();
    if is_on(options.idle) {
        if is_on(options.exists) || !teardowns.is_empty() || options.has_conditions() {
            let other = Message::from(*teardowns.first().unwrap_or(&"--deleted"));
            return Err(Problem::new(message!("--idle cannot go with --exists, {}, --until or --desired", other))
                .hint("give each a check of its own, under `checks` in a spec"));
        }
        return Ok(Goal::Idle);
    }
    if let Some(flag) = teardowns.first() {
        return teardown(options, Message::from(*flag));
    }
    match (&options.property, &options.desired) {
        (Some(property), None) => {
            return Err(Problem::new(message!("--property {} needs --desired", quoted(property)))
                .hint("add the value to wait for, or use --until"));
        }
        (property, Some(desired)) => {
            let path = Path::parse(property.as_deref().unwrap_or("provisioningState"))?;
            until.insert(0, Rc::new(Condition::equality(path, desired)));
        }
        (None, None) => {}
    }
    Ok(match (until.is_empty(), is_on(options.exists)) {
        (false, _) => Goal::Until { conditions: until, desired: options.desired.clone() },
        (true, true) => Goal::Exists,
        (true, false) => Goal::BuiltIn,
    })
}

fn teardown(options: &Options, flag: Message) -> Result<Goal, Problem> {
    let has_any = |list: Option<usize>| list.is_some_and(|length| length > 0);
    let asks_for_properties =
        has_any(options.also.as_ref().map(Vec::len)) || has_any(options.capture.as_ref().map(Vec::len));
    if is_on(options.exists) || options.has_conditions() || asks_for_properties {
        return Err(Problem::new(message!(
            "{} cannot go with --exists, --also, --until, --desired or --capture: what is gone has no properties",
            flag
        )));
    }
    match (is_on(options.deleted) || is_on(options.purged), is_on(options.deletable)) {
        (true, true) => Err(Problem::new(message!("--deletable cannot go with {}", flag))
            .hint("wait with --deletable before you delete it, and with the other after")),
        (false, _) => Ok(Goal::Deletable),
        (true, false) => Ok(if is_on(options.purged) { Goal::Purged } else { Goal::Deleted }),
    }
}

fn captures(options: &Options) -> Result<Vec<(String, Rc<Path>)>, Problem> {
    let parse = |(name, path): &(String, String)| {
        if name.is_empty() {
            return Err(Problem::new(message!("--capture {} has no name", quoted(path))).hint("write NAME=PATH"));
        }
        Ok((name.clone(), Rc::new(Path::parse(path)?)))
    };
    options.capture.iter().flatten().map(parse).collect()
}

fn retry_on(options: &Options) -> Result<Vec<String>, Problem> {
    let check = |code: &str| {
        let is_status = code.parse::<u64>().ok().map(|status| (201..600).contains(&status));
        if is_status.unwrap_or(!code.is_empty() && !code.contains(char::is_whitespace)) {
            return Ok(code.to_owned());
        }
        Err(Problem::new(message!(
            "--retry-on {} is neither an HTTP status from 201 to 599 nor an error code",
            quoted(code)
        )))
    };
    options.retry_on.iter().flatten().flat_map(|codes| codes.split(',')).map(str::trim).map(check).collect()
}

pub fn optional_duration(flag: &'static str, text: Option<&str>) -> Result<Option<Duration>, Problem> {
    text.map(duration::parse).transpose().map_err(|problem| problem.within(flag))
}

fn since(text: &str) -> Result<Since, Problem> {
    let ago = || {
        let ago = duration::parse(text).ok()?;
        Some(Since::Ago(ago, Timestamp::now().checked_sub(ago).ok()?))
    };
    // The text is parsed as a duration first, since a bare number is a duration.
    ago().or_else(|| time::instant(text.trim()).map(Since::At)).ok_or_else(|| {
        Problem::new(message!("--since {} is neither a duration nor an instant", quoted(text)))
            .hint("write it like 30m, or like 2026-01-02T03:04:05Z")
    })
}

fn duration_or_off(
    flag: &'static str,
    text: Option<&str>,
    default: Option<Duration>,
) -> Result<Option<Duration>, Problem> {
    if text.is_some_and(|text| text.trim().eq_ignore_ascii_case("off")) {
        return Ok(None);
    }
    Ok(optional_duration(flag, text)?.or(default))
}

fn timing(options: &Options, is_offline: bool) -> Result<Timing, Problem> {
    let timing = Timing {
        interval: optional_duration("--interval", options.interval.as_deref())?,
        max_polls: options.max_iterations,
        once: is_on(options.once) || is_offline,
        stable_for: optional_duration("--stable-for", options.stable_for.as_deref())?,
        // With no settling time, nothing could be assumed ready by time alone.
        settle: duration_or_off("--settle", options.settle.as_deref(), Timing::DEFAULT_SETTLE)?
            .filter(|time| !time.is_zero()),
        is_settle_given: options.settle.is_some(),
        request_timeout: optional_duration("--request-timeout", options.request_timeout.as_deref())?
            .unwrap_or(Timing::DEFAULT_REQUEST_TIMEOUT),
        access_grace: optional_duration("--access-grace", options.access_grace.as_deref())?,
        recheck_after: duration_or_off(
            "--recheck-after",
            options.recheck_after.as_deref(),
            Timing::DEFAULT_RECHECK_AFTER,
        )?,
        on_missing: options.on_missing,
        fail_if_vanished: !is_on(options.outlasts_absence),
    };
    if timing.max_polls == Some(0) {
        return Err(Problem::new("--max-iterations is 0, and must be at least 1"));
    }
    if timing.request_timeout.is_zero() {
        return Err(Problem::new("--request-timeout is 0, which no request can meet"));
    }
    if timing.once && !timing.hold().is_zero() {
        return Err(Problem::new("--stable-for needs two polls, and --once or --from-file allows only one"));
    }
    Ok(timing)
}
