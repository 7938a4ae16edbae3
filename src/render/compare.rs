//! A comparison as a table and as JSON.
