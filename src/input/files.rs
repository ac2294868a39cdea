//! The limits that all of a run's input files share: one deadline and one memory budget.

use std::cell::Cell;
use std::time::{Duration, Instant};

use crate::text::{Problem, duration, file, json};

pub struct Files {
    started: Instant,
    timeout: Duration,
    /// The bytes that are left for saved answers and request bodies, which are kept for the whole run.
    pub room: Cell<usize>,
}

impl Files {
    pub fn new(started: Instant, timeout: Duration) -> Self {
        Self { started, timeout, room: Cell::new(json::ROOM) }
    }

    pub fn without_a_deadline() -> Self {
        Self::new(Instant::now(), duration::LONGEST)
    }

    /// Reads a file within the deadline. Even `--timeout 0` leaves a short time for reading, just as it allows one last
    /// poll.
    pub fn read(&self, path: &str) -> Result<String, Problem> {
        file::read_text(path, (self.timeout + file::SHORT_READ_TIMEOUT).saturating_sub(self.started.elapsed()))
    }
}
