//! `statecheck show`.

use std::time::Duration;

use super::{Session, block_on, check};
use crate::input::request::Request;
use crate::judge::{Context, History, judge};
use crate::model::observation::{Answer, Content};
use crate::model::outcome::Status;
use crate::report::show;
use crate::text::{Problem, file};

pub fn run(session: &mut Session, request: Result<Request, Vec<Problem>>) -> Result<u8, Problem> {
    let Request { started, plan, catalogue, cloud, sign_in, output, .. } = match request {
        Ok(request) => request,
        Err(problems) => return Ok(session.refuse(&problems)),
    };
    session.console.configure(&output);
    let observer = match check::observer(&session.environment, &session.console, &cloud, &sign_in) {
        Ok(observer) => observer,
        Err(problem) => return Ok(session.refuse(&[problem])),
    };
    let _log = output.is_verbose.then(|| check::log_requests(session.console.clone()));
    let check = plan.checks.first().ok_or_else(|| Problem::new("there is nothing to show"))?;
    let (limits, timeout) = (check.limits(), plan.settings.timeout);
    let observation = block_on(async { observer.observe(&check.read, limits, (started + timeout).into()).await })?;
    session.patience = (timeout + file::A_MOMENT).saturating_sub(started.elapsed());
    let context = Context { now: Duration::ZERO, settings: &plan.settings, catalogue: &catalogue };
    let verdict = judge(check, observation.clone(), &mut History::default(), &context);
    match observation {
        Ok(Answer { content: Content::Document(document, _), .. }) => {
            Ok(session.print(show::render(check, &verdict, &document, output.format)))
        }
        _ => {
            session.console.problems(&[show::unread(check, &verdict)]);
            Ok(Status::Error.exit_code())
        }
    }
}
