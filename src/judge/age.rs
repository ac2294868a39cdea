//! Computes whether a resource counts as new, and until when.

use std::time::Duration;

use jiff::SignedDuration;

use crate::model::check::DeploymentTimes;
use crate::model::verdict::PointInTime;

/// A resource's age. All times are offsets from the run's start.
#[derive(Clone, Copy, Default)]
pub struct Age {
    /// When the resource was last written, by its own timestamp.
    written: Option<SignedDuration>,
    /// The latest of three times: `written`, when this run last saw the resource unfinished, and the end of any
    /// deployment that wrote the resource.
    last_change: Option<SignedDuration>,
    /// How long the resource counts as new. None if it never does.
    settle: Option<Duration>,
    now: Duration,
}

impl Age {
    pub fn new(
        written: Option<PointInTime>,
        last_unfinished: Option<Duration>,
        deployments: &[DeploymentTimes],
        settle: Option<Duration>,
        now: Duration,
    ) -> Self {
        // A deployment also lists the resources that it did not change.
        let may_have_written = |times: &&DeploymentTimes| written.is_none_or(|written| written.at >= times.started);
        let deployed = deployments.iter().filter(may_have_written).map(|times| times.ended.run_offset).max();
        let written = written.map(|written| written.run_offset);
        Self { written, last_change: written.max(deployed).max(last_unfinished.map(signed)), settle, now }
    }

    pub fn has_a_timestamp(&self) -> bool {
        self.written.is_some()
    }

    pub fn now(&self) -> Duration {
        self.now
    }

    pub fn is_new(&self) -> bool {
        self.new_until().is_some()
    }

    /// Returns when the resource stops being new, or None if it is old already.
    pub fn new_until(&self) -> Option<Duration> {
        self.end_if_in_future(self.last_change?, self.settle?)
    }

    /// Like `new_until`, but assumes that a resource with no timestamp was written just before the run began.
    pub fn may_be_new_until(&self) -> Option<Duration> {
        match self.written {
            Some(_) => self.new_until(),
            None => self.end_if_in_future(self.last_change.unwrap_or_default().max(SignedDuration::ZERO), self.settle?),
        }
    }

    /// Returns when the resource will reach `age`, counted from its timestamp if it has one. Returns None if the
    /// resource is that old already, or is not new.
    pub fn reaches(&self, age: Duration) -> Option<Duration> {
        self.end_if_in_future(self.written.or(self.last_change)?, age.min(self.settle?))
    }

    fn end_if_in_future(&self, start: SignedDuration, time: Duration) -> Option<Duration> {
        Duration::try_from(start.saturating_add(signed(time))).ok().filter(|end| *end > self.now)
    }
}

pub fn signed(time: Duration) -> SignedDuration {
    time.try_into().unwrap_or(SignedDuration::MAX)
}
