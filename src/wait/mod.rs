//! Performs a run's effects, and feeds it the answers and the clock.

#[cfg(test)]
mod tests;

use std::pin::pin;

use futures_util::stream::{FuturesUnordered, StreamExt};
use tokio::time::{Instant, sleep_until};

use crate::model::event::Event;
use crate::model::outcome::{Outcome, Signal};
use crate::observe::Observer;
use crate::report::Reporters;
use crate::run::{Effect, Input, Order, Run};
use crate::trace::{PendingRead, Recorder};

/// The run's times count from `start`. `interruption` ends the run early.
pub async fn wait(
    mut run: Run,
    start: Instant,
    observer: &Observer,
    reporters: &mut Reporters,
    mut recorder: Option<&mut Recorder>,
    interruption: impl Future<Output = Signal>,
) -> Outcome {
    let perform = |order: Order, asked: Option<PendingRead>| async move {
        if start + order.not_before > Instant::now() {
            sleep_until(start + order.not_before).await;
        }
        let observation = observer.observe(&order.check.read, order.check.limits(), start + order.cutoff).await;
        (order, asked, observation)
    };
    let (mut reads, mut interruption) = (FuturesUnordered::new(), pin!(interruption));
    let mut next_tick = start + reporters.tick_interval();
    let (mut now, mut input) = (start.elapsed(), Input::Clock);
    loop {
        for effect in run.step(now, input) {
            match effect {
                Effect::Read(order) => {
                    let asked = recorder.as_mut().map(|recorder| recorder.ask(&order, now));
                    reads.push(perform(order, asked));
                }
                Effect::Report(event) => reporters.notice(&event, run.outcome()),
            }
        }
        if run.is_over() {
            return run.finish();
        }
        if Instant::now() >= next_tick {
            reporters.notice(&Event::Tick, run.outcome());
            next_tick = Instant::now() + reporters.tick_interval();
        }
        // Answers that need no I/O, such as a remembered sign-in failure, must not starve signals and timers.
        tokio::task::coop::consume_budget().await;
        (now, input) = tokio::select! {
            biased;
            signal = &mut interruption => (start.elapsed(), Input::Signal(signal)),
            Some((order, asked, observation)) = reads.next() => {
                let now = start.elapsed();
                if let Some((recorder, asked)) = recorder.as_mut().zip(asked) {
                    recorder.record(&order, asked, now, &observation, run.catalogue());
                }
                (now, Input::Observed(order.ticket, observation))
            }
            () = sleep_until(next_tick.min(start + run.next_wake())) => (start.elapsed(), Input::Clock),
        };
    }
}
