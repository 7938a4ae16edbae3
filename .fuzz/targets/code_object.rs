#![no_main]

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| scratchlint::fuzzing::code_object(bytes));
