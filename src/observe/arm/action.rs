//! Polls an asynchronous action, which answers 202, until it has a result. Sending the POST again would only bring
//! another 202.

use std::time::Duration;

use tokio::time::{Instant, sleep_until};

use super::{Arm, Attempt, Reply};
use crate::model::observation::{Content, Fault};
use crate::model::read::{ArmRead, Method};
use crate::model::trouble::Trouble;

const PAUSE_WITHOUT_RETRY_AFTER: Duration = Duration::from_secs(1);
const SHORTEST_PAUSE: Duration = Duration::from_millis(100);
/// After this many consecutive faults the action is abandoned, and the next poll starts it again.
const MAX_FAULTS: u32 = 5;

impl Arm {
    /// Polls the `Location` of a 202 until the result is there. Any other reply is returned unchanged.
    pub(super) async fn follow_action(
        &self,
        started: Reply,
        resource: &ArmRead,
        attempt: &Attempt,
    ) -> Result<Reply, Fault> {
        let (Some(202), Some(mut location)) = (status_of(&started), started.location.clone()) else {
            return Ok(started);
        };
        let (mut retry_after, mut faults) = (started.answer.retry_after, 0);
        loop {
            let url = self.same_origin_url(&location).ok_or(Fault::permanent(Trouble::ActionElsewhere))?;
            let pause = retry_after.unwrap_or(PAUSE_WITHOUT_RETRY_AFTER * (1 + faults)).max(SHORTEST_PAUSE);
            let resumes_at = Instant::now() + pause;
            attempt.action_resumes_at.set(Some(resumes_at));
            sleep_until(resumes_at).await;
            let result = self.send(Method::Get, url, resource, attempt).await;
            let is_transient;
            (retry_after, is_transient) = match &result {
                Ok(reply) => (reply.answer.retry_after, matches!(status_of(reply), Some(408 | 429 | 500..))),
                Err(fault) => (fault.retry_after, fault.is_transient),
            };
            if is_transient && faults < MAX_FAULTS {
                faults += 1;
                continue;
            }
            let reply = result?;
            match status_of(&reply) {
                Some(202) => (location, faults) = (reply.location.unwrap_or(location), 0),
                // This 404 means that the action's result has expired, and not that the resource is gone.
                Some(404) => return Err(Fault { retry_after, ..Fault::transient(Trouble::ActionGone) }),
                _ => return Ok(reply),
            }
        }
    }
}

/// Returns the reply's status, unless it is a 200.
fn status_of(reply: &Reply) -> Option<u16> {
    match &reply.answer.content {
        Content::Status(answer) => Some(answer.status),
        _ => None,
    }
}
