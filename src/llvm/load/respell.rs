//! Text from releases after LLVM 22, respelled so that 22 reads it.

pub fn respell(_text: &[u8]) -> Option<(Vec<u8>, Vec<&'static str>)> {
    None
}
