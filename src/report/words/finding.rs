//! Messages for what one answer showed.

use super::sentence::{Sentence, it, plain};
use super::{by_time, evidence, part, status, trouble};
use crate::catalogue::StoppedKind;
use crate::condition::evidence::Evidence;
use crate::model::finding::{AfterDeletion, Fact, Finding, Fragment, Phrase, StateField, Tested};
use crate::model::grace::{Grace, GraceReason};
use crate::text::duration::display;
use crate::text::{
    Argument, Message, PLACEHOLDER, Problem, SafeUrl, counted, escaped, first_few, message, one_line, printable,
    shell_word, shown,
};

const LISTS_LAG: &str =
    "check the scope and its filters; Azure's list can lag by minutes, and holds no child resources";
const USE_SHALLOW_DEPTH: &str = "use --depth shallow to judge the resource alone";

pub fn explain(finding: &Finding) -> Problem {
    sentence(finding).whole()
}

pub fn sentence(finding: &Finding) -> Sentence {
    let mut sentence = fact(&finding.fact);
    let problem = &mut sentence.problem;
    if let Some(probe_detail) = &finding.probe_detail {
        problem.reason += format!(" ({})", trouble::probe_detail(probe_detail));
    }
    if finding.is_tolerated {
        problem.reason += " (a failure state, which is tolerated)";
    }
    problem.reason += finding.grace.and_then(grace_note).unwrap_or_default();
    problem.reason += finding.after_deletion.as_deref().map(after_deletion).unwrap_or_default();
    if !finding.said.is_empty() {
        problem.details.push(message!("Azure says: {}", first_few(finding.said.iter().map(ToString::to_string), "; ")));
    }
    problem.hint = problem.hint.take().or(finding.hint.as_ref().map(phrase));
    sentence
}

fn after_deletion(AfterDeletion { purge, kept }: &AfterDeletion) -> Message {
    let asked = match purge.map(|seen| (seen.is_not_soft_deleted, seen.is_name_free, seen.is_incomplete)) {
        None => "",
        Some((true, true, _)) => "; nothing soft-deleted is left, and its provider calls the name free",
        Some((true, false, false)) => "; nothing soft-deleted is left",
        Some((true, false, true)) => "; nothing soft-deleted is left, among the lists that could be read",
        Some((false, true, _)) => "; its provider calls the name free",
        Some((false, false, true)) => "; whether its name is free could not be read",
        Some((false, false, false)) => {
            "; no soft deletion or name check is known for its type, so --purged was the same as --deleted"
        }
    };
    message!("{}{}", asked, kept.as_deref().map(|words| format!("; {}", printable(words))).unwrap_or_default())
}

fn grace_note(grace: Grace) -> Option<String> {
    let time = display(grace.time);
    Some(match (grace.reason, grace.is_over) {
        _ if grace.time.is_zero() => return None,
        (GraceReason::MayHeal, false) => format!(" (it may recover; waiting up to {time})"),
        (GraceReason::Outdated, false) => format!(" (this may be from before your change; waiting up to {time})"),
        (GraceReason::StillNew, false) => " (waited for while the resource is new)".to_owned(),
        (GraceReason::Denied, false) => format!(" (a new role may not work yet; waiting up to {time})"),
        (_, false) => return None,
        (GraceReason::Denied, true) => format!(" (refused for {time})"),
        (_, true) => format!(" (unchanged for {time})"),
    })
}

pub fn explain_element(name: Option<&str>, finding: &Finding) -> Problem {
    let name = name.map_or("one".to_owned(), shown);
    sentence(finding).with_subject(&name, |problem| problem.within(name.clone()))
}

/// Like [`explain`], but gives an HTTP status as it is, without saying what it would mean for a resource.
pub fn status_alone(finding: &Finding) -> Message {
    match &finding.fact {
        Fact::Status(answer, _) => status::said(answer).into(),
        _ => explain(finding).reason,
    }
}

pub fn fact(fact: &Fact) -> Sentence {
    match fact {
        Fact::Exists => it("exists"),
        Fact::StillExists(state) => {
            let state = state.as_ref().map(|state| format!(": {}", evidence::seen(&state.evidence)));
            it(format!("still exists{}", state.unwrap_or_default()))
                .hint("check that its deletion was started; --deletable says what blocks it")
        }
        Fact::DeletionFailed(state) => plain(format!("its deletion failed: {}", evidence::seen(&state.evidence))),
        Fact::GoneByItsRule(sign) => {
            it(message!("is gone: {}", describe_conditions(std::slice::from_ref(sign), evidence::seen).whole().reason))
        }
        Fact::SoftDeleted(sign) => it(message!(
            "is soft-deleted: {}",
            describe_conditions(std::slice::from_ref(sign), evidence::seen).whole().reason
        ))
        .hint("it is purged when its retention ends; to wait only until it is deleted, use --deleted"),
        Fact::NameIsKept => plain("a soft-deleted resource keeps its name"),
        Fact::LeftByItsGroup(names) => plain(format!(
            "what was in it is still soft-deleted: {}",
            first_few(names.iter().map(|name| shown(name)), ", ")
        )),
        Fact::Protected(end, kept) => {
            let mut sentence = self::fact(&kept.fact);
            sentence.problem.reason += format!(", and purge protection keeps it until {end:.0}");
            sentence.hint("recover it or use another name; to wait only until it is gone, use --deleted")
        }
        Fact::NotYetSoftDeleted(time) => {
            it(format!("is gone, but can take {} to be shown as soft-deleted", display(*time)))
        }
        Fact::PurgeUnseen(unseen) => {
            part::why_not_seen(&unseen.why).within("it is gone, but whether it is purged cannot be seen").into()
        }
        Fact::Name { is_free: true } => it("is free"),
        Fact::Name { is_free: false } => it("is still taken"),
        Fact::ReadToConfirm => it("was read to confirm that the 404 came from Azure"),
        Fact::DeletionDenied(names) if names.is_empty() => plain("no deny assignment forbids its deletion"),
        Fact::DeletionDenied(names) => plain(format!(
            "a deny assignment forbids its deletion: {}",
            first_few(names.iter().map(|name| shown(name)), ", ")
        ))
        .hint("delete it through the deployment stack or managed application that protects it, or detach it there"),
        Fact::GoneButSoftDeleted(advice) => {
            let advice = advice.as_ref().map(|advice| message!("; {}", phrase(advice))).unwrap_or_default();
            it(message!("is gone, but a soft-deleted resource keeps its name{}", advice))
        }
        Fact::Held(holder) => describe_conditions(std::slice::from_ref(holder), evidence::seen)
            .hint("delete or detach what uses it; a deleted service can take minutes to release it"),
        Fact::Locked(names) if names.is_empty() => plain("no lock applies to it"),
        Fact::Locked(names) => it(format!("is locked by {}", first_few(names.iter().map(|name| shown(name)), ", ")))
            .hint("remove the lock; a removal can take minutes to take effect"),
        Fact::Deletable => plain("no write is under way, and nothing visible blocks its deletion"),
        Fact::Permitted(true) => it("is listed for the caller"),
        Fact::Permitted(false) => it("is not listed for the caller"),
        Fact::WaitByTime(by_time) => by_time::explain(by_time),
        Fact::UselessRole(why) => part::why_not_seen(why).into(),
        Fact::Met(readings) => describe_conditions(readings, evidence::seen),
        Fact::OnlyProvisioned(reading) => plain(format!(
            "{} (generic rule: this proves only that the last write finished, not that it can be used)",
            evidence::seen(&reading.evidence)
        )),
        Fact::Unmet(readings) => describe_conditions(readings, evidence::unmet),
        Fact::OwnUnmet(unmet) | Fact::AlsoUnmet(unmet, None) => own_unmet(unmet).into(),
        Fact::AlsoUnmet(unmet, Some(rule_finding)) => {
            let (own, rule_problem) = (own_unmet(unmet), explain(rule_finding));
            let reason = message!("{}; meanwhile {}", own.reason, rule_problem.reason);
            Problem { reason, hint: own.hint.or(rule_problem.hint), ..rule_problem }.into()
        }
        Fact::Failure(reading) => describe_conditions(std::slice::from_ref(reading), evidence::seen),
        Fact::Stopped { reading, kind } => {
            let mut sentence = describe_conditions(std::slice::from_ref(reading), evidence::seen);
            sentence.problem.reason +=
                if *kind == StoppedKind::Awaiting { " (awaiting someone else)" } else { " (counts as stopped)" };
            sentence
        }
        Fact::Removed(why) => it(format!("is gone: {}", printable(why))),
        Fact::MayNotBeSkipped(finding) => explain(finding)
            .within("--strict requires everything to be checked, and it would be skipped")
            .hint("to leave it out on purpose, add --exclude")
            .into(),
        Fact::Idle => plain("no write is under way"),
        Fact::Busy(sign) => {
            it(message!("is busy: {}", describe_conditions(std::slice::from_ref(sign), evidence::seen).whole().reason))
        }
        Fact::NoState(None) => plain("there is no built-in rule for its type, and it has no provisioningState")
            .hint("add --exists, or say what ready means with --until"),
        Fact::NoState(Some(field)) => {
            let now = field.word.as_ref().map(|word| format!(", which is {word}")).unwrap_or_default();
            let path = shown(&field.path);
            it(format!("has no provisioningState, and there is no built-in rule for its {path}{now}"))
                .hint(message!("{}, or add --exists", suggest_a_condition(field)))
        }
        Fact::OnlyState(field) => {
            let word = field.word.as_deref().unwrap_or_default();
            plain(format!("{} is {word} (generic rule: that is its only state)", shown(&field.path)))
                .hint("if that is usual for its type, write a rule for it with --rules, or leave it out with --exclude")
        }
        Fact::Expired(time) => it(format!("expired at {time:.0}")).hint("renew it, and deploy it again"),
        Fact::NoResource => plain("the answer holds no resource").hint("check the id and the endpoint"),
        Fact::TooCostly => plain("its conditions are too costly to evaluate on this answer")
            .hint("use exact paths in place of `..`, and fewer nested filters"),
        Fact::TooMuchCaptured => plain("its captured values take the run past the limit of 64 MiB for captures")
            .hint("capture single values in place of whole answers"),
        Fact::EmptyList => plain("the list is empty, waiting for at least one element"),
        Fact::NoneSelected => plain("none of them belongs to this resource"),
        Fact::List { total: 0, .. } => plain("there are none"),
        Fact::List { ready, total, worst } => {
            let tally = format!("{ready} of {} ready", counted(*total, "element"));
            match worst {
                Some((name, finding)) => {
                    let element = explain_element(name.as_deref(), finding);
                    Problem { reason: message!("{}; {}", tally, element.reason), ..element }.into()
                }
                None => plain(tally),
            }
        }
        Fact::Lists(count) => it(format!("has succeeded, and lists {}", counted(*count, "resource"))),
        Fact::TooOld { ended, since } => {
            it(format!("ended at {ended:.0}, waiting for a run that ends after {since:.0}"))
                .hint("check that this run's deployment was started, and under this name")
        }
        Fact::Undated => plain("its answer does not say when it ended").hint("leave out --since"),
        Fact::Holds { count, at_least, is_narrowed } => {
            let holds =
                format!("holds {}", counted(*count, if *is_narrowed { "matching resource" } else { "resource" }));
            match count < at_least {
                true => it(format!("{holds}, waiting for at least {at_least}")).hint(LISTS_LAG),
                false => it(holds),
            }
        }
        Fact::GroupDeleting => {
            it("is being deleted").hint("to wait until it is gone, give the group's id with --deleted")
        }
        Fact::GroupDeploying(names) => {
            let kind = if names.len() == 1 { "deployment" } else { "deployments" };
            it(format!("is waiting for its {kind} {} to end", first_few(names.iter().map(|name| shown(name)), ", ")))
                .hint("to go on without a deployment, give its name to --exclude")
        }
        Fact::Named(id) => it(format!("is {id}")),
        Fact::NoSuchName { is_subscription, closest } => {
            let problem = match is_subscription {
                true => plain("this identity sees no subscription of that name")
                    .hint("`az account list --output table` shows them; or give the id"),
                false => plain("the group lists no resource of that name").hint(LISTS_LAG),
            };
            match closest {
                Some(closest) => problem.hint(format!("did you mean {}?", shown(closest))),
                None => problem,
            }
        }
        Fact::SharedName { is_subscription, by } => {
            let hint = if *is_subscription {
                "give --subscription one of these ids"
            } else {
                "choose one with --resource-type"
            };
            plain(format!("several have that name: {}", first_few(by.iter().cloned(), ", "))).hint(hint)
        }
        Fact::NoMemberList => it("succeeded, but its answer has no list of resources, so they cannot be checked")
            .hint("give their ids, or wait on the deployment alone: give its id with --depth shallow"),
        Fact::Http { status, has_token } => plain(format!("HTTP {status}")).hint(http_hint(*status, *has_token)),
        Fact::Records(count) => it(format!("has {}", counted(*count, "record")))
            .hint("check the record, and for a private zone its link to the network that this check runs in"),
        Fact::OtherAddresses { own } => {
            it(format!("does not resolve to {}", first_few(own.iter().map(|address| shown(address)), " or ")))
                .hint("check the private DNS zone, and its link to the network that this check runs in")
        }
        Fact::Port { is_open: true } => it("accepts connections"),
        Fact::Port { is_open: false } => it("accepts no connection")
            .hint("check that the service listens, and that the firewall admits this network"),
        Fact::Status(answer, meaning) => status::explain(answer, meaning),
        Fact::Trouble(cause) => trouble::explain(cause).into(),
        Fact::Part { part, state, finding } => part::explain(part, *state, finding).into(),
        Fact::PartUnnamed(called) => it(format!("does not name its {called} yet")),
        Fact::PartMisnamed { called, value } => {
            it(format!("names its {called} as {}, which cannot go into a path", SafeUrl::quote(value)))
                .hint(USE_SHALLOW_DEPTH)
        }
        Fact::NoProbe(probe) => part::why_not_seen(&probe.why).into(),
        Fact::TooManyLinks => plain("its related reads are nested more than 32 deep").hint(USE_SHALLOW_DEPTH),
        Fact::TooManyParts => plain("its related reads take the run past the limit of 10,000 checks")
            .hint("split the checks over several runs, or use --depth shallow"),
        Fact::Unchecked(unchecked) => part::why_not_seen(&unchecked.why)
            .within(message!(
                "--strict requires everything to be checked, and its {} could not be seen",
                part::name(&unchecked.what)
            ))
            .into(),
    }
}

fn own_unmet(unmet: &[Evidence]) -> Problem {
    let hint = unmet.iter().find_map(evidence::suggestion).map(Message::from);
    Problem { hint, ..Problem::new(first_few(unmet.iter().map(evidence::unmet), "; ")) }
}

/// Joins the descriptions of tested conditions. `by_default` describes a condition for which the rule has no wording.
fn describe_conditions(readings: &[Tested], by_default: fn(&Evidence) -> String) -> Sentence {
    let words = |reading: &Tested| reading.words.as_ref().map_or_else(|| by_default(&reading.evidence).into(), phrase);
    let mut all: Vec<Message> = readings.iter().map(words).collect();
    all.dedup();
    let predicate = readings.first().and_then(|first| first.words.as_ref()?.predicate());
    let mut sentence: fn(Message) -> Sentence = plain;
    if let (Some(predicate), Some(first)) = (predicate, all.first_mut()) {
        (*first, sentence) = (phrase(&predicate), it);
    }
    sentence(Message::first_few(all, "; "))
}

/// Converts a rule's phrase into a message. The rule's own text may mention options, while the values in it are outside
/// text, which is never reworded. A value between backticks is a command's argument, and so is quoted for the shell.
pub fn phrase(phrase: &Phrase) -> Message {
    let (mut template, mut arguments, mut is_in_command) = (String::new(), Vec::new(), false);
    for fragment in &phrase.0 {
        match fragment {
            Fragment::It => template += "it ",
            Fragment::Text(text) => {
                is_in_command ^= text.matches('`').count() % 2 == 1;
                // Once it is escaped, the text cannot hold a placeholder.
                template += &escaped(text);
            }
            Fragment::Path(path) => {
                template += PLACEHOLDER;
                arguments.push(path.clone());
            }
            Fragment::Values(values) => {
                template += PLACEHOLDER;
                arguments.push(match is_in_command {
                    true => values.first().map(|value| shell_word(value)).unwrap_or_default(),
                    false => first_few(values.iter().map(|value| one_line(value, 600)), ", "),
                });
            }
        }
    }
    let arguments: Vec<&dyn Argument> = arguments.iter().map(|argument| argument as &dyn Argument).collect();
    Message::fill(&template, &arguments).printable()
}

fn http_hint(status: u64, has_token: bool) -> &'static str {
    match status {
        300..=399 => "a redirect is not followed: probe the address that it leads to, or wait for `status == 302`",
        401 | 403 if has_token => {
            "check that this identity has a data-plane role there, and that the firewall admits this network"
        }
        401 | 403 => "add --audience to send a token, or --header to send a key",
        404 => "check the URL's path, and that the application has been deployed",
        _ => "read the service's own log, or allow a longer --timeout",
    }
}

pub fn suggest_a_condition(field: &StateField) -> Message {
    message!("say what ready means with --until {}", shell_word(&format!("{} == VALUE", field.path)))
}
