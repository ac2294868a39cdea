//! Messages for a check's current state.

use super::finding;
use crate::model::latest::{GiveUp, Hold, Latest};
use crate::text::duration::display;
use crate::text::{Message, Problem, counted, message};

pub fn explain(latest: &Latest) -> Problem {
    let Some(newest) = latest.finding() else {
        return Problem::new("it has not been polled yet");
    };
    let mut problem = finding::explain(newest);
    match latest.hold {
        Some(Hold::NotYet(hold)) => problem.reason += format!(", but it has not yet held for {}", display(hold)),
        Some(Hold::Held(hold)) => problem.reason += format!(" (held for {})", display(hold)),
        Some(Hold::Consecutive(count)) if count.polls_left() == 0 => {
            problem.reason += format!(" ({} consecutive polls)", count.wanted)
        }
        Some(Hold::Consecutive(count)) => {
            problem.reason += format!(", but so far in only {} of {} consecutive polls", count.seen, count.wanted);
            problem = problem.hint(
                "Azure's replicas can disagree for a while: allow a longer --timeout, or accept a single successful poll with --stable-for 0",
            );
        }
        None => {}
    }
    match latest.gave_up {
        Some(GiveUp::RetryAfter(wait)) => {
            problem.reason += format!(" (Retry-After is {}, past the deadline)", display(wait));
        }
        Some(GiveUp::RecheckInterrupted) => problem = problem.within("its recheck had not ended; earlier"),
        _ => {}
    }
    if let (Some(trouble), Some(poll)) = (&latest.trouble, &latest.last_poll)
        && !trouble.has_same_status(poll)
    {
        let poll = finding::explain(poll);
        problem.reason += message!(" (last seen: {})", poll.on_one_line());
        problem.hint = problem.hint.or(poll.hint);
    }
    if let Some(denial) = &latest.earlier_denial {
        let denial = finding::explain(denial);
        problem = Problem { reason: message!("{}; after that, {}", denial.reason, problem.reason), ..denial };
    }
    match latest.gave_up {
        Some(why) => problem.or_hint(hint_for(why)),
        None => problem,
    }
}

fn hint_for(why: GiveUp) -> Message {
    match why {
        GiveUp::Once => "only one poll was made; run the command again later, or let it wait".into(),
        GiveUp::Polls(polls) => {
            message!("{} did not suffice: allow more iterations, or a longer interval", counted(polls as usize, "poll"))
        }
        GiveUp::RecheckInterrupted => "run the same command again".into(),
        GiveUp::Deadline | GiveUp::RetryAfter(_) => "if it is only slow, allow a longer --timeout".into(),
    }
}
