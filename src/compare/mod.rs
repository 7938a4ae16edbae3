//! Predicted figures beside actual ones.
