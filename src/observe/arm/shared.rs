//! Caches a response for all checks that make the same read. For example, all assignments of one role read the same
//! definition.

use std::cell::RefCell;
use std::collections::HashMap;
use std::rc::Rc;
use std::time::Duration;

use tokio::sync::Mutex;
use tokio::time::Instant;

use crate::model::observation::{Answer, Content, Observation};

const DOCUMENT_TTL: Duration = Duration::from_secs(300);
/// A failure is cached just long enough for the checks that were waiting for it, which would otherwise each send the
/// request in turn.
const FAILURE_TTL: Duration = Duration::from_millis(100);

/// The latest observation, and the time at which it expires.
type Slot = Rc<Mutex<Option<(Observation, Instant)>>>;

#[derive(Default)]
pub struct SharedAnswers(RefCell<HashMap<String, Slot>>);

impl SharedAnswers {
    /// `read` is awaited only if there is no unexpired answer for this path.
    pub async fn get(&self, path: &str, read: impl Future<Output = Observation>) -> Observation {
        let slot = Rc::clone(self.0.borrow_mut().entry(path.to_lowercase()).or_default());
        let mut latest = slot.lock().await;
        if let Some((observation, _)) = latest.as_ref().filter(|(_, until)| Instant::now() < *until) {
            return observation.clone();
        }
        let observation = read.await;
        let is_a_document = matches!(observation, Ok(Answer { content: Content::Document(..), .. }));
        *latest = Some((observation.clone(), Instant::now() + if is_a_document { DOCUMENT_TTL } else { FAILURE_TTL }));
        observation
    }
}
