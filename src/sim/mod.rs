//! A simulated Resource Manager and token service, for the demo, the tests and the benchmark.
//!
//! It uses nothing else of this crate, so that tests can include it without it being public.

pub mod scenario;
pub mod server;
