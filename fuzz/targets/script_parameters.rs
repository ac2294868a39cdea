#![no_main]

libfuzzer_sys::fuzz_target!(|input: &str| statecheck::fuzz::script_parameters(input));
