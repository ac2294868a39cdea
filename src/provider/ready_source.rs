//! `data "statecheck_ready"`.

use super::arguments::Arguments;
use super::block::Block;
use super::protocol::{BlockRequest, Diagnostic, StateResponse};
use super::waiter::{self, Waited, Waiter};
use super::{diagnostic, validate};
use crate::model::outcome::Status;
use crate::report::failures;

pub fn validate(request: &BlockRequest) -> Result<(), Vec<Diagnostic>> {
    let block = Block::read(request.block.as_ref()).unwrap_or_default();
    validate::has_a_target(&block, &[])?;
    validate::arguments(&Arguments::to_be_ready(&block))
}

pub async fn read(request: &BlockRequest, waiter: &Waiter) -> StateResponse {
    match look(Block::read(request.block.as_ref()).unwrap_or_default(), waiter).await {
        Ok((state, warnings)) => StateResponse { state: Block::write(Some(state)), diagnostics: warnings },
        Err(errors) => StateResponse { state: Block::write(None), diagnostics: errors },
    }
}

async fn look(mut block: Block, waiter: &Waiter) -> Result<(Block, Vec<Diagnostic>), Vec<Diagnostic>> {
    // It is read in every plan, which should not hang unasked.
    let once: &[_] = if block.has("timeout") { &[] } else { &[("once", true), ("keepGoing", true)] };
    let Waited { outcome, warnings } = waiter.run(&Arguments::to_be_ready(&block), &Block::default(), once).await?;
    // A check that failed is an answer. One that could not be made is not, even beside it.
    let has_an_error = outcome.error.is_some() || outcome.with_status(Status::Error).next().is_some();
    if has_an_error || outcome.signal.is_some() {
        return Err(Waited { outcome, warnings }.into_errors());
    }
    block.set("ready", outcome.status() == Status::Ready);
    block.set("reason", diagnostic::in_terraforms_words(&failures::in_a_sentence(&outcome)));
    block.set("values", waiter::values(&outcome));
    Ok((block, warnings))
}
