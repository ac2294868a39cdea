//! Keeps all checks inside Resource Manager's read limit, first come first served.

use std::cell::{Cell, RefCell};
use std::collections::HashMap;
use std::rc::Rc;
use std::time::Duration;

use tokio::sync::{Mutex, Semaphore, SemaphorePermit};
use tokio::time::{Instant, sleep_until};

/// Azure's bucket holds 250 and gains 25 a second. Requests bunch on the way, so the exact figures get 429s.
const RESERVE: f64 = 10.0;
const BURST: f64 = 250.0 - RESERVE;
const READS_PER_SECOND: f64 = 24.5;
/// Below the promised 64, since the pool can open a spare while it waits for one to come free.
const CONCURRENT_REQUESTS: usize = 52;

#[derive(Clone, Copy)]
struct Bucket {
    reads: f64,
    at: Instant,
}

/// One subscription's share, or the tenant's for paths outside any.
struct Lane {
    /// Only the head of the queue waits on the buckets; tokio's mutex keeps the rest in order.
    queue: Mutex<()>,
    /// What we have spent ourselves.
    own: Cell<Bucket>,
    /// What Azure last said is left, which also counts other jobs with this identity.
    reported: Cell<Bucket>,
    /// When the request that brought that report was sent.
    reported_for: Cell<Instant>,
    paused_until: Cell<Instant>,
    in_flight: Cell<u32>,
}

pub struct Pacer {
    lanes: RefCell<HashMap<String, Rc<Lane>>>,
    connections: Semaphore,
}

/// Leave to send one request.
pub struct Turn<'a> {
    lane: Rc<Lane>,
    sent: Instant,
    _connection: Option<SemaphorePermit<'a>>,
}

impl Bucket {
    fn now(self) -> f64 {
        (self.reads + self.at.elapsed().as_secs_f64() * READS_PER_SECOND).min(BURST)
    }

    fn holding(reads: f64) -> Self {
        Self { reads, at: Instant::now() }
    }

    fn next_read_at(self) -> Instant {
        self.at + Duration::from_secs_f64((1.0 - self.reads).max(0.0) / READS_PER_SECOND)
    }
}

impl Lane {
    fn new() -> Self {
        let (full, now) = (Cell::new(Bucket::holding(BURST)), Cell::new(Instant::now()));
        Self {
            queue: Mutex::new(()),
            own: full.clone(),
            reported: full,
            reported_for: now.clone(),
            paused_until: now,
            in_flight: Cell::new(0),
        }
    }

    fn opens_at(&self) -> Instant {
        self.paused_until.get().max(self.own.get().next_read_at()).max(self.reported.get().next_read_at())
    }
}

impl Pacer {
    pub fn new() -> Self {
        Self { lanes: RefCell::default(), connections: Semaphore::new(CONCURRENT_REQUESTS) }
    }

    /// Gives none in place of sitting out a pause that is longer than `longest_pause`.
    pub async fn turn(&self, subscription: Option<&str>, longest_pause: Option<Duration>) -> Option<Turn<'_>> {
        let key = subscription.unwrap_or_default().to_ascii_lowercase();
        let lane = Rc::clone(self.lanes.borrow_mut().entry(key).or_insert_with(|| Rc::new(Lane::new())));
        let _head = lane.queue.lock().await;
        loop {
            if longest_pause.is_some_and(|longest| lane.paused_until.get() > Instant::now() + longest) {
                return None;
            }
            if lane.opens_at() > Instant::now() {
                sleep_until(lane.opens_at()).await;
            }
            // Taken last, so that a paused subscription holds no connection that another could use.
            let connection = self.connections.acquire().await.ok();
            if lane.opens_at() <= Instant::now() {
                for bucket in [&lane.own, &lane.reported] {
                    bucket.set(Bucket::holding(bucket.get().now() - 1.0));
                }
                lane.in_flight.set(lane.in_flight.get() + 1);
                return Some(Turn { lane: Rc::clone(&lane), sent: Instant::now(), _connection: connection });
            }
        }
    }
}

impl Turn<'_> {
    /// Heeds the remaining-reads header. A slow answer's stale figure may lower the estimate, but not raise it.
    pub fn heed(&self, remaining: u32) {
        let lane = &self.lane;
        let estimate = f64::from(remaining) - RESERVE - f64::from(lane.in_flight.get() - 1);
        if self.sent > lane.reported_for.get() || estimate < lane.reported.get().now() {
            lane.reported.set(Bucket::holding(estimate));
            lane.reported_for.set(lane.reported_for.get().max(self.sent));
        }
    }

    pub fn is_paused(&self) -> bool {
        self.lane.paused_until.get() > Instant::now()
    }

    /// Stops the whole subscription, which then starts again without a burst.
    pub fn pause(&self, wait: Duration) {
        let until = self.lane.paused_until.get().max(Instant::now() + wait);
        self.lane.paused_until.set(until);
        self.lane.own.set(Bucket { reads: 1.0, at: until });
    }
}

impl Drop for Turn<'_> {
    fn drop(&mut self) {
        self.lane.in_flight.set(self.lane.in_flight.get() - 1);
    }
}
