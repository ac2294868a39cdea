//! Keeps all checks inside Resource Manager's read limit, first come first served.

use std::cell::{Cell, RefCell};
use std::collections::HashMap;
use std::rc::Rc;
use std::sync::Arc;
use std::time::Duration;

use tokio::sync::{Mutex, OwnedSemaphorePermit, Semaphore, SemaphorePermit};
use tokio::time::{Instant, sleep, sleep_until};

/// Azure's token bucket holds 250 reads, and refills at 25 a second. Requests bunch up in transit, so using those exact
/// figures would cause 429s.
const RESERVE: f64 = 10.0;
const BURST: f64 = 250.0 - RESERVE;
const READS_PER_SECOND: f64 = 24.5;
/// A run should open at most 64 connections. This limit is lower, since the pool can open a spare connection
/// while it waits for another to become free.
const CONCURRENT_REQUESTS: usize = 52;
/// A request that takes longer than this counts only against its own subscription's limit on concurrent requests, so
/// that it does not delay other subscriptions.
const SLOW: Duration = Duration::from_millis(500);
/// How many slow requests may be open at once. Together with the other requests and the probes, this stays within the
/// usual limit of 1,024 open files.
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
    /// The reads that are left, counting only this process's requests.
    own: Cell<Bucket>,
    /// The reads that are left according to Azure's last report, which also counts other jobs that use this identity.
    reported: Cell<Bucket>,
    /// When the request was sent whose response carried that report.
    report_requested_at: Cell<Instant>,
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
    _lane_permit: Option<OwnedSemaphorePermit>,
    global_permit: Cell<Option<SemaphorePermit<'a>>>,
}

impl Bucket {
    fn now(self) -> f64 {
        (self.reads + self.at.elapsed().as_secs_f64() * READS_PER_SECOND).min(BURST)
    }

    fn with_reads(reads: f64) -> Self {
        Self { reads, at: Instant::now() }
    }

    fn next_read_at(self) -> Instant {
        self.at + Duration::from_secs_f64((1.0 - self.reads).max(0.0) / READS_PER_SECOND)
    }
}

impl Lane {
    fn new() -> Self {
        let (full, now) = (Cell::new(Bucket::with_reads(BURST)), Cell::new(Instant::now()));
        Self {
            queue: Mutex::new(()),
            own: full.clone(),
            reported: full,
            report_requested_at: now.clone(),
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
        let lane_permit = Arc::clone(&lane.connections).acquire_owned().await.ok();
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
                    bucket.set(Bucket::with_reads(bucket.get().now() - 1.0));
                }
                let (lane, global_permit) = (Rc::clone(&lane), Cell::new(connection));
                return Some(Turn {
                    lane,
                    sent: Instant::now(),
                    pacer: self,
                    _lane_permit: lane_permit,
                    global_permit,
                });
            }
        }
    }
}

impl Turn<'_> {
    /// Waits for the response. If that is slow to come, the request moves to the pool for slow requests, which frees
    /// its permit for other subscriptions.
    pub async fn send<T>(&self, request: impl Future<Output = T>) -> T {
        let move_to_slow_pool = async {
            sleep(SLOW).await;
            self.global_permit.set(self.pacer.slow_connections.acquire().await.ok());
            std::future::pending().await
        };
        tokio::select! {
            biased;
            answer = request => answer,
            never = move_to_slow_pool => never,
        }
    }

    /// Applies the header that says how many reads remain. The stale figure in a slow response may lower the estimate,
    /// but not raise it.
    pub fn record_remaining_reads(&self, remaining: u32) {
        let lane = &self.lane;
        let others_under_way = CONCURRENT_REQUESTS - lane.connections.available_permits() - 1;
        let estimate = f64::from(remaining) - RESERVE - others_under_way as f64;
        if self.sent > lane.report_requested_at.get() || estimate < lane.reported.get().now() {
            lane.reported.set(Bucket::with_reads(estimate));
            lane.report_requested_at.set(lane.report_requested_at.get().max(self.sent));
        }
    }

    pub fn is_paused(&self) -> bool {
        self.lane.paused_until.get() > Instant::now()
    }

    /// Pauses all reads of the subscription. Afterwards they resume at the steady rate, without a burst.
    pub fn pause(&self, wait: Duration) {
        let until = self.lane.paused_until.get().max(Instant::now() + wait);
        self.lane.paused_until.set(until);
        self.lane.own.set(Bucket { reads: 1.0, at: until });
    }
}
