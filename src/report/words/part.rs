//! Words for a check's parts.

use super::finding;
use crate::model::check::Relation;
use crate::model::finding::{Fact, Finding};
use crate::model::related::{Miss, PartName, Related, Unchecked, UntriedRole, WhyUnchecked};
use crate::model::verdict::State;
use crate::text::{Message, Problem, message, shown};

const WITHOUT_DEEP: &str = "check it with --depth normal, or probe it yourself with --url or --dns";

/// Such as `revision api--2`.
pub fn name(part: &PartName) -> String {
    match &part.name {
        Some(name) => format!("{} {}", part.called, shown(name)),
        None => part.called.clone(),
    }
}

/// A part's finding, told of its parent: "it could not start" becomes "its revision api--2 could not start".
pub fn explain(part: &PartName, state: State, finding: &Finding) -> Problem {
    let sentence = match &finding.fact {
        // What is only a step on the way, such as a site's configuration, would lengthen the sentence and add nothing.
        Fact::Part { part: inner, state, finding } if part.called != Relation::ELEMENT => {
            return explain(inner, *state, finding);
        }
        Fact::Twin => {
            return Problem { reason: "a soft-deleted twin keeps its name".into(), ..finding::explain(finding) };
        }
        Fact::Locked(_) => return finding::explain(finding),
        // A tally of one tells nothing.
        Fact::List { total: 1, worst: Some((name, only)), .. } => finding::of_an_element(name.as_deref(), only).into(),
        _ => finding::sentence(finding),
    };
    let after_its_headline = |problem: Problem| problem.within(headline(part, state));
    if state.is_a_look() && !part.is_list {
        sentence.said_of(&format!("its {}", name(part)), after_its_headline)
    } else {
        after_its_headline(sentence.whole())
    }
}

/// The part that the finding is about in the end, past those that only lead to it.
pub fn last_step<'a>(part: &'a PartName, finding: &'a Finding) -> &'a PartName {
    match &finding.fact {
        Fact::Part { part: inner, finding, .. } if part.called != Relation::ELEMENT => last_step(inner, finding),
        _ => part,
    }
}

/// How a part holds up its parent, without the details.
pub fn headline(part: &PartName, state: State) -> String {
    let how = match state {
        State::Fault | State::Denied | State::Error => "could not be checked",
        State::Ready => "is ready",
        State::Failed => "failed",
        State::Skipped => "cannot be used",
        _ if part.is_list => "are not ready yet",
        _ => "is not ready yet",
    };
    format!("its {} {how}", name(part))
}

pub fn reason(related: &Related) -> Message {
    finding::explain(&related.finding).on_one_line()
}

/// A line to go under the check's own.
pub fn row(related: &Related) -> Message {
    message!("{}└ {}: {}", "  ".repeat(related.level - 1), name(&related.part), reason(related))
}

pub fn why_unchecked(unchecked: &Unchecked) -> Problem {
    match &unchecked.why {
        WhyUnchecked::Offline => {
            Problem::new("a saved answer cannot show it").hint("check the resource itself, in Azure")
        }
        WhyUnchecked::SavedDeployment => {
            Problem::new("it is a saved answer, and so its resources were not checked").hint("use --deployment")
        }
        WhyUnchecked::NoId => Problem::new("the list gives no id to reach it by").hint("name the resources"),
        WhyUnchecked::Said(words) => {
            Problem::new(words.as_ref().map_or("the rule cannot try it".into(), finding::phrase)).hint(WITHOUT_DEEP)
        }
        WhyUnchecked::OtherCaller => {
            Problem::new("only its own principal can try it, and this run is not known to be that one")
                .hint("sign in as that principal, by a way other than STATECHECK_ACCESS_TOKEN")
        }
        WhyUnchecked::StrangeHost(origin) => {
            Problem::new(format!("{origin} is not the service's own address in this cloud, so no request may go there"))
                .hint(WITHOUT_DEEP)
        }
        WhyUnchecked::NoAddress => Problem::new("Azure names no address to try").hint(WITHOUT_DEEP),
        WhyUnchecked::NoRule(field) => {
            let word = field.word.as_deref().unwrap_or_default();
            Problem::new(format!("it is {word}, and there is no rule that says what that means for this type"))
                .hint(finding::suggest_a_condition(field))
        }
        WhyUnchecked::Role(why) => Problem::new(untried_role(why)).hint(WITHOUT_DEEP),
        WhyUnchecked::Missed(miss, finding) => {
            let how = match miss {
                Miss::NoAnswer => "the try got no answer that tells",
                Miss::ShutOut => "a firewall turns this machine away",
                Miss::Refused => "this caller may not try it",
            };
            let problem = finding::explain(finding);
            Problem { reason: message!("{} ({})", how, problem.reason), ..problem }
        }
        WhyUnchecked::NotRechecked(None) => {
            Problem::new("the deadline left no time to recheck it").hint("allow a longer --timeout")
        }
        WhyUnchecked::NotRechecked(Some(trouble)) => finding::explain(trouble).within("the recheck got no answer"),
        WhyUnchecked::NotOffered(finding) => Problem::new(finding::status_alone(finding))
            .within("Azure does not offer it here")
            .hint("use --depth shallow"),
    }
}

fn untried_role(why: &UntriedRole) -> String {
    match why {
        UntriedRole::HasCondition => "its condition may rule out any request that could be tried".to_owned(),
        UntriedRole::Custom => "a custom role cannot be tried".to_owned(),
        UntriedRole::NoRequest => "no harmless request is known that would prove this role".to_owned(),
        UntriedRole::WideScope => "this role cannot be tried on more than a resource group".to_owned(),
        UntriedRole::NothingToTryOn(kind) => format!("its scope has no {kind} to try it on"),
    }
}
