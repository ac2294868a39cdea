//! `statecheck show`.

use std::time::Duration;

use super::{Session, block_on, check};
use crate::input::job::Job;
use crate::judge::{Context, History, judge};
use crate::model::observation::{Answer, Content};
use crate::model::outcome::Status;
use crate::model::verdict::Member;
use crate::report::show;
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
    let mut check = plan.checks.first().cloned().ok_or_else(|| Problem::new("there is nothing to show"))?;
    let timeout = plan.settings.timeout;
    let context = Context { now: Duration::ZERO, settings: &plan.settings, catalogue: &catalogue };
    let (observation, verdict) = block_on(async {
        loop {
            let observation = observer.observe(&check.read, check.limits(), (started + timeout).into()).await;
            let mut verdict = judge(&check, observation.clone(), &mut History::default(), &context);
            // A name is looked up first, and leads to what is to be shown.
            match verdict.members.take().into_iter().flatten().next() {
                Some(Member::Check(found)) if check.finder().is_some() => check = found,
                _ => return (observation, verdict),
            }
        }
    })?;
    session.patience = (timeout + file::A_MOMENT).saturating_sub(started.elapsed());
    match observation {
        Ok(Answer { content: Content::Document(document, _), .. }) if check.finder().is_none() => {
            Ok(session.print(show::render(&check, &verdict, &document, output.format)))
        }
        _ => {
            session.console.problems(&[show::unread(&check, &verdict)]);
            Ok(Status::Error.exit_code())
        }
    }
}
