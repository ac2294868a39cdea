#![no_main]

libfuzzer_sys::fuzz_target!(|input: &[u8]| statecheck::fuzz::what_if(input));
