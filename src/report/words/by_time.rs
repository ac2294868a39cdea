//! Messages for a resource that is waited for by time alone.

use std::time::Duration;

use super::part::why_not_seen;
use super::sentence::{Sentence, it};
use crate::model::finding::{Fact, WaitByTime};
use crate::model::outcome::{CheckOutcome, Status};
use crate::model::role::Access;
use crate::report::alike::MAX_REPORTED_SEPARATELY;
use crate::text::duration::display;
use crate::text::{Message, message};

pub fn explain(by_time: &WaitByTime) -> Sentence {
    let age = display(by_time.age);
    let why = match &by_time.probe {
        Some(why) => why_not_seen(why).reason,
        None => Message::from("the role grants more than its probe can show"),
    };
    if by_time.is_over {
        return match by_time.access {
            Some((Access::Allowed, _)) => it(message!("is allowed by Azure's access check, and is over {} old", age)),
            _ => it(message!("is assumed ready after {}, and was not seen to work, as {}", age, why)),
        };
    }
    let predicate = match &by_time.access {
        Some((Access::NotAsked, longest)) if *longest > by_time.age => message!(
            "is waited for by time alone until it is {} old. It passes then if Azure's access check allows it, and at {} in any case",
            age,
            display(*longest)
        ),
        Some((Access::NotAllowed, _)) => {
            message!("is not allowed by Azure's access check yet, and is waited for until it is {} old", age)
        }
        Some((Access::NoAnswer | Access::Unavailable, _)) => {
            message!(
                "is waited for by time alone until it is {} old, as Azure's access check cannot tell, and {}",
                age,
                why
            )
        }
        _ => message!("is waited for by time alone until it is {} old, as {}", age, why),
    };
    it(predicate).hint("allow a longer --timeout; or to wait less, give --settle a shorter time, or off")
}

/// When the check should pass, if it is waiting for nothing but time.
pub fn assumed_ready_at(state: &CheckOutcome) -> Option<Duration> {
    let is_waited_for_by_time =
        state.latest.finding().is_some_and(|finding| matches!(finding.fact, Fact::WaitByTime(_)));
    state.seen.assumed_ready_at.filter(|_| is_waited_for_by_time && state.status == Status::Pending)
}

/// Returns the checks that are waited for by time alone, each with the time at which its wait ends and the number of
/// other checks that it represents. Role assignments form one group, and other resources another. A group of more than
/// a few checks is represented by the check that ends last.
pub fn waits_by_time_in_groups<'a>(
    states: impl Iterator<Item = &'a CheckOutcome>,
) -> Vec<(&'a CheckOutcome, Duration, usize)> {
    let by_time = states.filter_map(|state| Some((state, assumed_ready_at(state)?, 0)));
    let (roles, others): (Vec<_>, Vec<_>) = by_time.partition(|(state, ..)| state.seen.role.is_some());
    let collapse =
        |group: Vec<(&'a CheckOutcome, Duration, usize)>| match group.iter().max_by_key(|(_, until, _)| *until) {
            Some((last, until, _)) if group.len() > MAX_REPORTED_SEPARATELY => vec![(*last, *until, group.len() - 1)],
            _ => group,
        };
    [roles, others].into_iter().flat_map(collapse).collect()
}
