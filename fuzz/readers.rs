//! Hands libFuzzer's inputs to the library's readers.

#![no_main]

libfuzzer_sys::fuzz_target!(|input: &[u8]| portolan::fuzz(input));
