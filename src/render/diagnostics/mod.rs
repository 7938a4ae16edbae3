//! Findings in the style of a compiler's diagnostics, and as JSON.
