//! `resource "statecheck_wait"`.

use std::cell::Cell;

use rmpv::Value;

use super::arguments::Arguments;
use super::block::{self, Block};
use super::diagnostic::{self, Place};
use super::protocol::{
    ApplyResponse, BlockRequest, ChangeRequest, Diagnostic, DynamicValue, PlanResponse, StateResponse, UpgradeRequest,
    ValidateResourceRequest,
};
use super::schema::{
    Attribute, CHECKS, DESTROY_CHECKS, OF_ALL_CHECKS, OF_THE_RESOURCE, OF_WAITING, RESULTS, SECRETS, STATE_VERSION,
    TRIGGERS,
};
use super::waiter::{self, Waited, Waiter};
use super::{secrets, validate};
use crate::model::outcome::{Outcome, Status};
use crate::text::Problem;

#[derive(Default)]
pub struct WaitResource {
    /// Terraform refreshes before it plans, and never while it applies.
    has_refreshed: Cell<bool>,
}

pub fn validate(request: &ValidateResourceRequest) -> Result<(), Vec<Diagnostic>> {
    let block = Block::read(request.config.as_ref()).unwrap_or_default();
    validate::has_a_target(&block, &[DESTROY_CHECKS.0])?;
    validate::arguments(&Arguments::to_be_ready(&block))?;
    validate::arguments(&Arguments::on_destroy(&block))?;
    secrets::validate(&block, request.capabilities.as_ref().is_some_and(|client| client.has_write_only_attributes))
}

/// Terraform itself reads an attribute that a saved state lacks as null, so adding one needs no new version.
pub fn upgrade(request: UpgradeRequest) -> StateResponse {
    if request.version > STATE_VERSION {
        let problem = Problem::new("a newer statecheck wrote this state").hint("install that version of the provider");
        return StateResponse { state: None, diagnostics: vec![diagnostic::error(problem)] };
    }
    let json = request.saved.unwrap_or_default().json;
    StateResponse { state: Some(DynamicValue { msgpack: Vec::new(), json }), diagnostics: Vec::new() }
}

impl WaitResource {
    /// A wait that has ended stays ended, so Azure is not read.
    pub fn refresh(&self, request: BlockRequest) -> StateResponse {
        self.has_refreshed.set(true);
        StateResponse { state: request.block, diagnostics: Vec::new() }
    }

    /// Unknown results tell `apply` to wait.
    pub fn plan(&self, request: &ChangeRequest) -> PlanResponse {
        let prior = Block::read(request.prior.as_ref());
        let Some(mut planned) = Block::read(request.wanted.as_ref()) else {
            return PlanResponse { planned: Block::write(None), requires_replace: Vec::new() };
        };
        for (name, ..) in SECRETS {
            planned.set(name, Value::Nil);
        }
        if prior.as_ref().is_none_or(|prior| self.must_wait_again(prior, &planned)) {
            RESULTS.iter().for_each(|(name, ..)| planned.set_unknown(name));
        }
        // While the id stays, so does this one: an unknown id would replace whatever uses it.
        if !prior.as_ref().is_some_and(|prior| is_the_same(prior, &planned, "resource_id")) {
            match planned.has("resource_id") {
                true => planned.set_unknown("ready_id"),
                false => planned.set("ready_id", Value::Nil),
            }
        }
        let requires_replace =
            prior.and_then(|prior| hidden_change(&prior, &planned)).map(|name| Place::of(name).to_path());
        PlanResponse { planned: Block::write(Some(planned)), requires_replace: Vec::from_iter(requires_replace) }
    }

    fn must_wait_again(&self, prior: &Block, planned: &Block) -> bool {
        let has_changed = |(name, ..): Attribute| !is_the_same(prior, planned, name);
        let last_wait_failed = !prior.has("values");
        // As it applies, Terraform plans again whatever it had a change for. If nothing differs by then, an unknown
        // value has turned out as it was: in Azure, a resource that is made anew has the same id as before.
        let was_made_anew = !self.has_refreshed.get() && !of_how_to_wait().any(has_changed);
        of_what_is_ready().any(has_changed) || last_wait_failed || was_made_anew
    }
}

fn of_what_is_ready() -> impl Iterator<Item = Attribute> {
    OF_THE_RESOURCE.into_iter().chain(OF_ALL_CHECKS).chain([CHECKS, TRIGGERS])
}

fn of_how_to_wait() -> impl Iterator<Item = Attribute> {
    OF_WAITING.into_iter().chain([DESTROY_CHECKS])
}

fn is_the_same(prior: &Block, planned: &Block, name: &str) -> bool {
    block::known(planned.get(name)).is_some_and(|value| Some(value) == block::known(prior.get(name)))
}

/// A target that is made anew cannot be told from a mere change of `timeout` when both come at once. Only a
/// replacement is then sure to wait.
fn hidden_change(prior: &Block, planned: &Block) -> Option<&'static str> {
    let is_known = |name: &str| block::known(planned.get(name)).is_some();
    let has_changed = of_how_to_wait().any(|(name, ..)| is_known(name) && !is_the_same(prior, planned, name));
    ["resource_id", "checks"].into_iter().find(|name| has_changed && !is_known(name))
}

pub async fn apply(request: &ChangeRequest, waiter: &Waiter) -> ApplyResponse {
    let prior = Block::read(request.prior.as_ref());
    let config = Block::read(request.config.as_ref()).unwrap_or_default();
    let (state, diagnostics) = match Block::read(request.wanted.as_ref()) {
        Some(planned) if !block::is_unknown(planned.get("values")) => (Some(planned), Vec::new()),
        Some(planned) => match until_ready(&Arguments::to_be_ready(&planned), &config, waiter).await {
            Ok(Waited { outcome, warnings }) => (Some(with_results(planned, &outcome)), warnings),
            Err(errors) => (prior.map(without_results), errors),
        },
        None => match until_ready(&Arguments::on_destroy(&prior.clone().unwrap_or_default()), &config, waiter).await {
            Ok(Waited { warnings, .. }) => (None, warnings),
            Err(errors) => (prior, errors),
        },
    };
    ApplyResponse { state: Block::write(state), diagnostics }
}

async fn until_ready(arguments: &Arguments<'_>, config: &Block, waiter: &Waiter) -> Result<Waited, Vec<Diagnostic>> {
    if arguments.checks.is_empty() {
        return Ok(Waited { outcome: Outcome::default(), warnings: Vec::new() });
    }
    let waited = waiter.run(arguments, config, &[]).await?;
    if waited.outcome.status() == Status::Ready {
        return Ok(waited);
    }
    Err(waited.into_errors())
}

fn with_results(mut state: Block, outcome: &Outcome) -> Block {
    let resources = outcome.checks.iter().filter(|state| state.check.is_resource());
    let proof = resources.filter_map(|state| state.proof()).min().and_then(|proof| serde_json::to_value(proof).ok());
    state.set("ready_id", state.get("resource_id").clone());
    state.set("values", waiter::values(outcome));
    state.set("proof", proof.as_ref().and_then(|proof| proof.as_str()).map_or(Value::Nil, Value::from));
    state.set("skipped", Value::from_iter(outcome.skipped.iter().map(|skipped| skipped.id.as_str())));
    state
}

/// Marks a wait that failed, so that the next apply waits again even if no argument differs.
fn without_results(mut state: Block) -> Block {
    RESULTS.iter().for_each(|(name, ..)| state.set(name, Value::Nil));
    state
}
