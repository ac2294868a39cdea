//! Performs a run's effects, and feeds it the answers and the clock.

#[cfg(test)]
mod tests;

use std::pin::pin;

use futures_util::stream::{FuturesUnordered, StreamExt};
use jiff::Timestamp;
use tokio::time::{Instant, sleep_until};

use crate::model::event::Event;
use crate::model::outcome::{Outcome, Signal};
use crate::observe::Observer;
use crate::report::Reporters;
use crate::run::{Effect, Input, Order, Run};

/// The run's times count from `start`. `interruption` ends the run early.
pub async fn wait(
    mut run: Run,
    start: Instant,
    observer: &Observer,
    reporters: &mut Reporters,
    interruption: impl Future<Output = Signal>,
) -> Outcome {
    let perform = |order: Order| async move {
        if start + order.not_before > Instant::now() {
            sleep_until(start + order.not_before).await;
        }
        let observation = observer.observe(&order.read, order.limits, start + order.cutoff).await;
        Input::Observed(order.ticket, observation)
    };
    let (mut reads, mut interruption) = (FuturesUnordered::new(), pin!(interruption));
    let mut next_tick = start + reporters.tick_interval();
    let mut input = Input::Clock;
    loop {
        for effect in run.step(start.elapsed(), input) {
            match effect {
                Effect::Read(order) => reads.push(perform(order)),
                Effect::Tell(event) => reporters.notice(&event, run.outcome()),
            }
        }
        if run.is_over() {
            return Outcome { ended_at: Timestamp::now(), ..run.finish() };
        }
        if Instant::now() >= next_tick {
            reporters.notice(&Event::Tick, run.outcome());
            next_tick = Instant::now() + reporters.tick_interval();
        }
        // Answers that need no I/O, such as a remembered sign-in failure, must not starve signals and timers.
        tokio::task::coop::consume_budget().await;
        input = tokio::select! {
            biased;
            signal = &mut interruption => Input::Signal(signal),
            Some(observed) = reads.next() => observed,
            () = sleep_until(next_tick.min(start + run.next_wake())) => Input::Clock,
        };
    }
}
