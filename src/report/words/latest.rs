//! Words for where a check stands.

use super::finding;
use crate::model::latest::{GiveUp, Hold, Latest};
use crate::text::duration::display;
use crate::text::{Message, Problem, counted, message};

pub fn explain(latest: &Latest) -> Problem {
    let Some(newest) = latest.finding() else {
        return Problem::new("it has not been looked at yet");
    };
    let mut problem = finding::explain(newest);
    match latest.hold {
        Some(Hold::NotYet(hold)) => problem.reason += format!(", but it has not yet held for {}", display(hold)),
        Some(Hold::Held(hold)) => problem.reason += format!(" (held for {})", display(hold)),
        Some(Hold::Consecutive(count)) if count.to_go() == 0 => {
            problem.reason += format!(" ({} looks in a row)", count.wanted)
        }
        Some(Hold::Consecutive(count)) => {
            problem.reason += format!(", but so far in only {} of {} looks in a row", count.seen, count.wanted);
            problem = problem.hint(
                "Azure's replicas answer in turn: allow a longer --timeout, or take one good look with --stable-for 0",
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
    if let (Some(trouble), Some(look)) = (&latest.trouble, &latest.last_poll)
        && !trouble.is_of_the_same_status(look)
    {
        let look = finding::explain(look);
        problem.reason += message!(" (last seen: {})", look.on_one_line());
        problem.hint = problem.hint.or(look.hint);
    }
    if let Some(denial) = &latest.earlier_denial {
        let denial = finding::explain(denial);
        problem = Problem { reason: message!("{}; after that, {}", denial.reason, problem.reason), ..denial };
    }
    match latest.gave_up {
        Some(why) => problem.or_hint(what_to_try(why)),
        None => problem,
    }
}

fn what_to_try(why: GiveUp) -> Message {
    match why {
        GiveUp::Once => "it was looked at once only; try again later, or wait for it".into(),
        GiveUp::Polls(looks) => {
            message!("{} did not suffice: allow more iterations, or a longer interval", counted(looks as usize, "look"))
        }
        GiveUp::RecheckInterrupted => "run the same command again".into(),
        GiveUp::Deadline | GiveUp::RetryAfter(_) => "if it is only slow, allow a longer --timeout".into(),
    }
}
