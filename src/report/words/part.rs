//! Messages for a check's parts.

use super::finding;
use crate::model::check::Relation;
use crate::model::finding::{Fact, Finding, StatusMeaning};
use crate::model::not_seen::WhyNotSeen;
use crate::model::related::{PartName, Related};
use crate::model::verdict::{ProbeResult, State};
use crate::text::{Message, Problem, message, printable, shown};

const WITHOUT_DEEP: &str = "check it with --depth normal, or probe it yourself with --url or --dns";

/// Such as `revision api--2`.
pub fn name(part: &PartName) -> String {
    match &part.name {
        Some(name) => format!("{} {}", part.called, shown(name)),
        None => part.called.clone(),
    }
}

/// A part's finding, worded for its parent: "it could not start" becomes "its revision api--2 could not start".
pub fn explain(part: &PartName, state: State, finding: &Finding) -> Problem {
    let sentence = match &finding.fact {
        // An intermediate part, such as a site's configuration, is left out: it would lengthen the sentence and add
        // nothing.
        Fact::Part { part: inner, state, finding } if part.called != Relation::ELEMENT => {
            return explain(inner, *state, finding);
        }
        // These findings are worded as being about the resource itself.
        Fact::NameIsKept
        | Fact::LeftByItsGroup(_)
        | Fact::Locked(_)
        | Fact::DeletionDenied(_)
        | Fact::Status(_, StatusMeaning::UnclearParent) => return finding::explain(finding),
        Fact::Protected(..) if part.is_list => return finding::explain(finding),
        // A count of a single element adds nothing.
        Fact::List { total: 1, worst: Some((name, only)), .. } => {
            finding::explain_element(name.as_deref(), only).into()
        }
        _ => finding::sentence(finding),
    };
    let after_its_headline = |problem: Problem| problem.within(headline(part, state));
    if state.is_a_poll() && !part.is_list {
        sentence.with_subject(&format!("its {}", name(part)), after_its_headline)
    } else {
        after_its_headline(sentence.whole())
    }
}

/// Returns the innermost part that the finding is about, and skips the intermediate parts that lead to it.
pub fn innermost<'a>(part: &'a PartName, finding: &'a Finding) -> &'a PartName {
    match &finding.fact {
        Fact::Part { part: inner, finding, .. } if part.called != Relation::ELEMENT => innermost(inner, finding),
        _ => part,
    }
}

/// Says how a part affects its parent, without the details.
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

/// Returns the part's line, which is shown below the check's own line.
pub fn row(related: &Related) -> Message {
    message!("{}└ {}: {}", "  ".repeat(related.level - 1), name(&related.part), reason(related))
}

pub fn why_not_seen(why: &WhyNotSeen) -> Problem {
    let cannot_be_probed = |reason: &'static str| Problem::new(reason).hint(WITHOUT_DEEP);
    match why {
        WhyNotSeen::LeftOut => Problem::new("the spec leaves it out"),
        WhyNotSeen::Excluded => Problem::new("it is excluded"),
        WhyNotSeen::DoubtfulDeletion => Problem::new("an incomplete what-if result may list a deletion wrongly"),
        WhyNotSeen::NoId => Problem::new("it has no resource id"),
        WhyNotSeen::Expression => Problem::new("its id is an unevaluated expression"),
        WhyNotSeen::NotEvaluated => Problem::new("what-if could not evaluate it"),
        WhyNotSeen::MayNotChange => Problem::new("what-if could not tell whether it changes"),
        WhyNotSeen::OnlyInState => Problem::new("Azure has no API that reads it"),
        WhyNotSeen::NotDeployed => Problem::new("the tool that lists it has not finished creating it"),
        WhyNotSeen::PartInATeardown => {
            Problem::new("it is only a part of another resource, so its own deletion cannot be seen")
        }
        WhyNotSeen::Unreadable(words) => Problem::new(printable(words)),
        WhyNotSeen::Answered(finding) => finding::explain(finding),
        WhyNotSeen::Offline => {
            Problem::new("a saved answer cannot show it").hint("check the resource itself, in Azure")
        }
        WhyNotSeen::SavedDeployment => {
            Problem::new("it is a saved answer, and so its resources were not checked").hint("use --deployment")
        }
        WhyNotSeen::ParentWithoutId => Problem::new("the list gives no id to reach it by").hint("name the resources"),
        WhyNotSeen::NoAddress | WhyNotSeen::UnsafeAddress(_) => cannot_be_probed("Azure names no address to probe"),
        WhyNotSeen::StrangeHost(origin) => {
            Problem::new(format!("{origin} is not the service's own address in this cloud, so no request may go there"))
                .hint(WITHOUT_DEEP)
        }
        WhyNotSeen::Said(Some(words)) => Problem::new(finding::phrase(words)).hint(WITHOUT_DEEP),
        WhyNotSeen::Said(None) => cannot_be_probed("the rule cannot probe it"),
        WhyNotSeen::OtherCaller => {
            Problem::new("only its own principal can probe it, and this run is not known to be that one")
                .hint("sign in as that principal, by a way other than STATECHECK_ACCESS_TOKEN")
        }
        WhyNotSeen::RoleWithCondition => cannot_be_probed("its condition may rule out any probe"),
        WhyNotSeen::CustomRole => cannot_be_probed("a custom role cannot be probed"),
        WhyNotSeen::RoleWithoutProbe => cannot_be_probed("no harmless request is known that would prove this role"),
        WhyNotSeen::RoleOnWideScope => cannot_be_probed("this role cannot be probed on more than a resource group"),
        WhyNotSeen::NothingToProbe(kind) => {
            Problem::new(format!("its scope has no {kind} to probe")).hint(WITHOUT_DEEP)
        }
        WhyNotSeen::RoleNotAllowed => {
            Problem::new("Azure's access check still did not allow it after the maximum wait")
                .hint("check its principal and scope; to wait longer, give --settle a longer time")
        }
        WhyNotSeen::RoleNotListed => Problem::new("the caller's permissions still lacked it after the maximum wait")
            .hint("sign in again; to wait longer, give --settle a longer time"),
        WhyNotSeen::RoleOnManagementGroup => Problem::new("a data role on a management group can take hours to work")
            .hint("assign it on the subscription or below, where it takes minutes"),
        WhyNotSeen::RoleDenied(name) => {
            Problem::new(message!("the deny assignment {} blocks what the role gives", shown(name))).hint(
                "exempt the principal in the deployment stack or managed application that made the deny assignment",
            )
        }
        WhyNotSeen::RoleIgnoredByRegistry => Problem::new(
            "its registry uses attribute-based access, which takes Container Registry Repository Reader, Writer or \
             Contributor in place of this role",
        )
        .hint("assign one of those, or set the registry's roleAssignmentMode to LegacyRegistryPermissions"),
        WhyNotSeen::Probe(result, finding) => {
            let how = match result {
                ProbeResult::Blocked => "this machine is blocked",
                ProbeResult::Refused => "the caller is refused",
                ProbeResult::NotYet => "it is no longer waited for",
                _ => "the probe got no usable response",
            };
            let problem = finding::explain(finding);
            Problem { reason: message!("{} ({})", how, problem.reason), ..problem }
        }
        WhyNotSeen::NotOffered(finding) => Problem::new(finding::status_alone(finding))
            .within("Azure does not offer it here")
            .hint("use --depth shallow"),
        WhyNotSeen::ForAPurge(why) => {
            let problem = why_not_seen(why);
            // The other hints are about --depth, which changes nothing here.
            let advice = problem.hint.clone().filter(|_| matches!(**why, WhyNotSeen::Probe(..) | WhyNotSeen::Offline));
            let advice = advice.map(|hint| message!("{}; or ", hint)).unwrap_or_default();
            Problem { hint: Some(message!("{}to wait only until it is gone, use --deleted", advice)), ..problem }
        }
        WhyNotSeen::LocksNotOffered(finding) => Problem::new(finding::status_alone(finding))
            .within("Azure does not offer it here")
            .hint("to wait only until no write is under way, use --idle"),
        WhyNotSeen::NoRule(field) => {
            let word = field.word.as_deref().unwrap_or_default();
            Problem::new(format!("it is {word}, and there is no rule that says what that means for this type"))
                .hint(finding::suggest_a_condition(field))
        }
        WhyNotSeen::NotRechecked(None) => {
            Problem::new("the deadline left no time to recheck it").hint("allow a longer --timeout")
        }
        WhyNotSeen::NotRechecked(Some(trouble)) => finding::explain(trouble).within("the recheck got no answer"),
    }
}
