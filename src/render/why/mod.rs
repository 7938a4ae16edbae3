//! The causes of a kernel's figures, as a tree and as JSON.
