//! A simulated Resource Manager and token service, for the demo, the tests and the benchmark.
//!
//! This module uses nothing else in the crate, so that the integration tests can include its source although it is not
//! public.

pub mod scenario;
pub mod server;
