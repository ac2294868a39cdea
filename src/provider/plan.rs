//! Plans a change of `statecheck_wait`, from the configuration and the state alone.
//!
//! Terraform plans each change a second time during the apply, and the provider cannot tell the two calls apart. A
//! resource that Azure re-creates keeps its id, so the second call may see no change where the first saw an unknown
//! value. Terraform would then drop an update, but it never drops a replacement. An unknown argument therefore plans a
//! replacement.

use rmpv::Value;

use super::block::{self, Block};
use super::diagnostic::Place;
use super::protocol::{ChangeRequest, PlanResponse};
use super::results;
use super::schema::{RESULTS, SECRETS, TRIGGERS, readiness_arguments};

/// Private data of a plan, which Terraform passes to the destroy step of a replacement. A real destroy gets no private
/// data.
pub const REPLACED_BY_THE_PROVIDER: &[u8] = b"replaced by the provider";
/// The private data for any other replacement, such as that of a tainted wait.
pub const REPLACED_BY_TERRAFORM: &[u8] = b"replaced by Terraform";

/// Plans the change. If a wait is needed, the results are planned as unknown, which tells `apply` to wait.
pub fn plan(request: &ChangeRequest) -> PlanResponse {
    let Some(mut planned) = Block::read(request.wanted.as_ref()) else {
        return PlanResponse { planned: Block::write(None), ..PlanResponse::default() };
    };
    for (name, ..) in SECRETS {
        planned.set(name, Value::Nil);
    }
    // An unknown `ready_id` would make Terraform replace the resources that use it, although the id has not changed.
    planned.set("ready_id", planned.get("resource_id").clone());

    let mut response = PlanResponse::default();
    let must_wait = match Block::read(request.prior.as_ref()) {
        // Terraform plans a replacement again as a creation, and passes in the private data from its first call.
        None => {
            let is_ours = request.private == REPLACED_BY_THE_PROVIDER;
            response.private = if is_ours { REPLACED_BY_THE_PROVIDER } else { REPLACED_BY_TERRAFORM }.to_vec();
            true
        }
        Some(prior) => {
            let unknown = arguments_that_trigger_a_wait().filter(|name| block::known(planned.get(name)).is_none());
            response.requires_replace = unknown.map(|name| Place::of(name).to_path()).collect();
            if !response.requires_replace.is_empty() {
                response.private = REPLACED_BY_THE_PROVIDER.to_vec();
            }
            let has_changed = |name| block::known(planned.get(name)) != block::known(prior.get(name));
            arguments_that_trigger_a_wait().any(has_changed) || results::are_missing(&prior)
        }
    };
    if must_wait {
        RESULTS.iter().for_each(|(name, ..)| planned.set_unknown(name));
    }
    PlanResponse { planned: Block::write(Some(planned)), ..response }
}

/// The names of the arguments whose change calls for a new wait.
fn arguments_that_trigger_a_wait() -> impl Iterator<Item = &'static str> {
    readiness_arguments().chain([TRIGGERS]).map(|(name, ..)| name)
}
