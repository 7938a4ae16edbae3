//! What `fix` changed.
