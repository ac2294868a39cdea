//! What all of a run's input files share: its deadline, and its memory.

use std::cell::Cell;
use std::time::{Duration, Instant};

use crate::text::{Problem, duration, file, json};

pub struct Files {
    started: Instant,
    timeout: Duration,
    /// The memory that is left for saved answers, which are kept for the whole run.
    pub room: Cell<usize>,
}

impl Files {
    pub fn new(started: Instant, timeout: Duration) -> Self {
        Self { started, timeout, room: Cell::new(json::ROOM) }
    }

    pub fn without_a_deadline() -> Self {
        Self::new(Instant::now(), duration::LONGEST)
    }

    /// Reads a file within the deadline. Even `--timeout 0` allows a moment for that, as it allows one last poll.
    pub fn read(&self, path: &str) -> Result<String, Problem> {
        file::read_text(path, (self.timeout + file::A_MOMENT).saturating_sub(self.started.elapsed()))
    }
}
