//! Keeps all checks inside Resource Manager's read limit, first come first served.

use std::cell::{Cell, RefCell};
use std::collections::HashMap;
use std::rc::Rc;
use std::sync::Arc;
use std::time::Duration;

use tokio::sync::{Mutex, OwnedSemaphorePermit, Semaphore, SemaphorePermit};
use tokio::time::{Instant, sleep, sleep_until};

/// Azure's bucket holds 250 and gains 25 a second. Requests bunch on the way, so the exact figures get 429s.
const RESERVE: f64 = 10.0;
const BURST: f64 = 250.0 - RESERVE;
const READS_PER_SECOND: f64 = 24.5;
/// This is below the promised 64 connections, since the pool can open a spare one while it waits for one to come free.
const CONCURRENT_REQUESTS: usize = 52;
/// A request that takes longer counts only against its own subscription, so that it holds up no other.
const SLOW: Duration = Duration::from_millis(500);
/// Together with the other requests and the probes, this stays within the usual limit of 1,024 open files.
const SLOW_REQUESTS: usize = 768;

#[derive(Clone, Copy)]
struct Bucket {
    reads: f64,
    at: Instant,
}

/// One subscription's share of the read limit, or the tenant's for paths outside any subscription.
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
    connections: Arc<Semaphore>,
}

pub struct Pacer {
    lanes: RefCell<HashMap<String, Rc<Lane>>>,
    connections: Semaphore,
    slow_connections: Semaphore,
}

/// Permission to send one request.
pub struct Turn<'a> {
    lane: Rc<Lane>,
    sent: Instant,
    pacer: &'a Pacer,
    _of_the_lane: Option<OwnedSemaphorePermit>,
    of_all_lanes: Cell<Option<SemaphorePermit<'a>>>,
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
            connections: Arc::new(Semaphore::new(CONCURRENT_REQUESTS)),
        }
    }

    fn opens_at(&self) -> Instant {
        self.paused_until.get().max(self.own.get().next_read_at()).max(self.reported.get().next_read_at())
    }
}

impl Pacer {
    pub fn new() -> Self {
        Self {
            lanes: RefCell::default(),
            connections: Semaphore::new(CONCURRENT_REQUESTS),
            slow_connections: Semaphore::new(SLOW_REQUESTS),
        }
    }

    /// Waits for permission to send. Returns None instead of waiting through a pause longer than `longest_pause`.
    pub async fn turn(&self, subscription: Option<&str>, longest_pause: Option<Duration>) -> Option<Turn<'_>> {
        let key = subscription.unwrap_or_default().to_ascii_lowercase();
        let lane = Rc::clone(self.lanes.borrow_mut().entry(key).or_insert_with(|| Rc::new(Lane::new())));
        let _head = lane.queue.lock().await;
        let of_the_lane = Arc::clone(&lane.connections).acquire_owned().await.ok();
        loop {
            if longest_pause.is_some_and(|longest| lane.paused_until.get() > Instant::now() + longest) {
                return None;
            }
            if lane.opens_at() > Instant::now() {
                sleep_until(lane.opens_at()).await;
            }
            // The connection is taken last, so that a paused subscription holds no connection that another could use.
            let connection = self.connections.acquire().await.ok();
            if lane.opens_at() <= Instant::now() {
                for bucket in [&lane.own, &lane.reported] {
                    bucket.set(Bucket::holding(bucket.get().now() - 1.0));
                }
                let (lane, of_all_lanes) = (Rc::clone(&lane), Cell::new(connection));
                return Some(Turn { lane, sent: Instant::now(), pacer: self, _of_the_lane: of_the_lane, of_all_lanes });
            }
        }
    }
}

impl Turn<'_> {
    /// Waits for the request's answer, and makes way for other subscriptions if that is slow to come.
    pub async fn send<T>(&self, request: impl Future<Output = T>) -> T {
        let make_way = async {
            sleep(SLOW).await;
            self.of_all_lanes.set(self.pacer.slow_connections.acquire().await.ok());
            std::future::pending().await
        };
        tokio::select! {
            biased;
            answer = request => answer,
            never = make_way => never,
        }
    }

    /// Applies the remaining-reads header. A slow answer's stale figure may lower the estimate, but not raise it.
    pub fn heed(&self, remaining: u32) {
        let lane = &self.lane;
        let others_under_way = CONCURRENT_REQUESTS - lane.connections.available_permits() - 1;
        let estimate = f64::from(remaining) - RESERVE - others_under_way as f64;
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
