//! The data source `statecheck_ready`.

use super::arguments::Arguments;
use super::block::Block;
use super::diagnostic::Place;
use super::protocol::{BlockRequest, Diagnostic, StateResponse};
use super::waiter::{Polls, Waiter};
use super::{diagnostic, results, validate};
use crate::model::outcome::Status;
use crate::report::failures;
use crate::text::Problem;

pub fn validate(request: &BlockRequest) -> Result<(), Vec<Diagnostic>> {
    let block = Block::read(request.block.as_ref()).unwrap_or_default();
    validate::require_target(&block, &[])?;
    if block.has("stable_for") && !block.has("timeout") {
        let problem = Problem::new("it needs several polls, but without `timeout` a data source polls once")
            .hint("set `timeout`");
        return Err(vec![Place::of("stable_for").error(problem)]);
    }
    validate::arguments(&Arguments::for_readiness(&block))
}

pub async fn read(request: &BlockRequest, waiter: &Waiter) -> StateResponse {
    match answer(Block::read(request.block.as_ref()).unwrap_or_default(), waiter).await {
        Ok((state, warnings)) => StateResponse { state: Block::write(Some(state)), diagnostics: warnings },
        Err(errors) => StateResponse { state: Block::write(None), diagnostics: errors },
    }
}

async fn answer(mut block: Block, waiter: &Waiter) -> Result<(Block, Vec<Diagnostic>), Vec<Diagnostic>> {
    // A data source is read in every plan, so it waits only if the user set a timeout.
    let polls = if block.has("timeout") { Polls::UntilTheTimeout } else { Polls::One };
    let waited = waiter.run(&Arguments::for_readiness(&block), &Block::default(), polls).await?;
    let outcome = &waited.outcome;
    // A check that failed is a valid result. A check that could not be made is an error, even if another check failed.
    let has_an_error = outcome.error.is_some() || outcome.with_status(Status::Error).next().is_some();
    if has_an_error || outcome.signal.is_some() {
        return Err(waited.into_errors());
    }
    block.set("ready", outcome.status() == Status::Ready);
    block.set("reason", diagnostic::render(&failures::summarize(outcome)));
    results::set_values(&mut block, &waited);
    Ok((block, waited.warnings))
}
