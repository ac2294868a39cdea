//! Validates and applies `resource "statecheck_wait"`.

use std::cell::RefCell;

use rmpv::Value;
use serde_json::Value as Json;

use super::arguments::Arguments;
use super::block::{self, Block};
use super::plan::{REPLACED_BY_TERRAFORM, REPLACED_BY_THE_PROVIDER};
use super::protocol::{ApplyResponse, ChangeRequest, Diagnostic, StateResponse, ValidateResourceRequest};
use super::schema::DESTROY_CHECKS;
use super::waiter::{Polls, Waited, Waiter};
use super::{diagnostic, results, secrets, validate};
use crate::model::outcome::Status;
use crate::text::Problem;

/// What the provider remembers across all `statecheck_wait` resources. There is one instance for each run of Terraform.
#[derive(Default)]
pub struct WaitResource {
    /// The `destroy_checks` of the waits that this apply has created.
    created: RefCell<Vec<Json>>,
}

pub fn validate(request: &ValidateResourceRequest) -> Result<(), Vec<Diagnostic>> {
    let block = Block::read(request.config.as_ref()).unwrap_or_default();
    validate::require_target(&block, &[DESTROY_CHECKS.0])?;
    validate::arguments(&Arguments::for_readiness(&block))?;
    validate::arguments(&Arguments::on_destroy(&block))?;
    let has_write_only_attributes =
        request.capabilities.as_ref().is_some_and(|client| client.has_write_only_attributes);
    secrets::validate_wait_block(&block, has_write_only_attributes)
}

pub fn refuse_import() -> StateResponse {
    diagnostic::refusal(
        Problem::new("a statecheck_wait cannot be imported, as it has nothing in Azure")
            .hint("leave out the import, and apply: a wait for a resource that is ready already ends at once"),
    )
}

pub fn refuse_move() -> StateResponse {
    diagnostic::refusal(Problem::new("a resource of another type cannot be moved to a statecheck_wait").hint(
        "delete the `moved` block, and apply: the old resource is destroyed and the wait is created, \
         which replaces nothing that uses `ready_id`",
    ))
}

impl WaitResource {
    pub async fn apply(&self, request: &ChangeRequest, waiter: &Waiter) -> ApplyResponse {
        let prior = Block::read(request.prior.as_ref());
        let config = Block::read(request.config.as_ref()).unwrap_or_default();
        let (state, diagnostics) = match Block::read(request.wanted.as_ref()) {
            Some(planned) if !block::is_unknown(planned.get("values")) => (Some(planned), Vec::new()),
            Some(planned) => self.wait(prior, planned, &config, waiter).await,
            None => self.destroy(prior.unwrap_or_default(), &request.private, waiter).await,
        };
        ApplyResponse { state: Block::write(state), diagnostics }
    }

    async fn wait(&self, prior: Option<Block>, mut planned: Block, config: &Block, waiter: &Waiter) -> Applied {
        match until_ready(&Arguments::for_readiness(&planned), config, waiter).await {
            Ok(waited) => {
                if prior.is_none() {
                    self.created.borrow_mut().extend(destroy_checks(&planned));
                }
                results::set_all(&mut planned, &waited);
                (Some(planned), waited.warnings)
            }
            Err(errors) => {
                // Terraform taints a creation that failed. If no state were saved, Terraform would bring back the wait
                // that was to be replaced, and the next apply would not wait.
                planned.set("ready_id", Value::Nil);
                let mut state = prior.unwrap_or(planned);
                results::clear(&mut state);
                (Some(state), errors)
            }
        }
    }

    async fn destroy(&self, prior: Block, private: &[u8], waiter: &Waiter) -> Applied {
        if self.is_only_waiting_again(&prior, private) {
            return (None, Vec::new());
        }
        match until_ready(&Arguments::on_destroy(&prior), &Block::default(), waiter).await {
            Ok(waited) => (None, waited.warnings),
            Err(errors) => (Some(prior), errors),
        }
    }

    /// Whether the wait is destroyed only so that it can run again. The resources that depend on it are then not
    /// destroyed, so its `destroy_checks` might never pass.
    fn is_only_waiting_again(&self, prior: &Block, private: &[u8]) -> bool {
        match private {
            REPLACED_BY_THE_PROVIDER => true,
            REPLACED_BY_TERRAFORM => results::are_missing(prior),
            // Under `create_before_destroy` no private data arrives, but the replacement has already been created.
            _ => destroy_checks(prior).is_some_and(|checks| self.created.borrow().contains(&checks)),
        }
    }
}

/// The state to save, and the diagnostics to show.
type Applied = (Option<Block>, Vec<Diagnostic>);

fn destroy_checks(block: &Block) -> Option<Json> {
    block::known(block.get(DESTROY_CHECKS.0)).filter(|checks| !checks.is_null())
}

async fn until_ready(arguments: &Arguments<'_>, config: &Block, waiter: &Waiter) -> Result<Waited, Vec<Diagnostic>> {
    let waited = waiter.run(arguments, config, Polls::UntilTheTimeout).await?;
    if waited.outcome.status() == Status::Ready {
        return Ok(waited);
    }
    Err(waited.into_errors())
}
