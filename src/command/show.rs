//! `statecheck show`.

use std::rc::Rc;

use futures_util::stream::{FuturesUnordered, StreamExt};
use serde_json::Value;
use tokio::time::{Instant, sleep_until};

use super::{Session, block_on, check};
use crate::input::job::Job;
use crate::model::event::Event;
use crate::model::observation::{Answer, Content};
use crate::model::outcome::{CheckOutcome, Outcome, Status};
use crate::observe::Observer;
use crate::report::console::Console;
use crate::report::{show, words};
use crate::run::{Effect, Input, Order, Run};
use crate::text::{Problem, file};

pub fn run(session: &mut Session, job: Result<Job, Vec<Problem>>) -> Result<u8, Problem> {
    let Job { started, plan, catalogue, cloud, sign_in, output, .. } = match job {
        Ok(job) => job,
        Err(problems) => return Ok(session.refuse(&problems)),
    };
    session.console.configure(&output);
    let observer = match check::observer(&session.environment, &session.console, &cloud, &sign_in) {
        Ok(observer) => observer,
        Err(problem) => return Ok(session.refuse(&[problem])),
    };
    let _log = output.is_verbose.then(|| check::log_requests(session.console.clone()));
    let timeout = plan.settings.timeout;
    let mut run = Run::new(plan, catalogue, 0)?;
    let document = block_on(poll_once(&mut run, started.into(), &observer, &session.console))?;
    session.flush_timeout = (timeout + file::SHORT_READ_TIMEOUT).saturating_sub(started.elapsed());
    // `finish` removes skipped checks from the outcome, so the check is copied first.
    let unfinished = shown_check(run.outcome()).cloned();
    let outcome = run.finish();
    let state =
        shown_check(&outcome).cloned().or(unfinished).ok_or_else(|| Problem::new("there is nothing to show"))?;
    match document {
        Some(document) => Ok(session.print(show::render(state, &document, output.format))),
        None => {
            session.console.problems(&[show::read_failure(&state)]);
            Ok(Status::Error.exit_code())
        }
    }
}

/// Returns the resource's check, or the check that looks up its name if that lookup has not found the resource.
fn shown_check(outcome: &Outcome) -> Option<&CheckOutcome> {
    outcome.checks.iter().find(|state| state.check.finder().is_none()).or(outcome.checks.first())
}

/// Drives the run as `wait` does, but also returns the resource's own document, which `wait` discards.
async fn poll_once(run: &mut Run, start: Instant, observer: &Observer, console: &Console) -> Option<Rc<Value>> {
    let perform = |order: Order| async move {
        sleep_until(start + order.not_before).await;
        let observation = observer.observe(&order.check.read, order.check.limits(), start + order.cutoff).await;
        (order, observation)
    };
    let (mut reads, mut input, mut own_document) = (FuturesUnordered::new(), Input::Clock, None);
    loop {
        for effect in run.step(start.elapsed(), input) {
            match effect {
                Effect::Read(order) => reads.push(perform(order)),
                Effect::Report(Event::Warning(warning)) => console.warning(words::warning(&warning)),
                Effect::Report(_) => {}
            }
        }
        if run.is_over() {
            return own_document;
        }
        input = tokio::select! {
            biased;
            Some((order, observation)) = reads.next() => {
                let resource = shown_check(run.outcome()).filter(|state| state.check.finder().is_none());
                if let Ok(Answer { content: Content::Document(document, _), .. }) = &observation
                    && resource.is_some_and(|state| Rc::ptr_eq(&state.check.read, &order.check.read))
                {
                    own_document = Some(Rc::clone(document));
                }
                Input::Observed(order.ticket, observation)
            }
            () = sleep_until(start + run.next_wake()) => Input::Clock,
        };
    }
}
