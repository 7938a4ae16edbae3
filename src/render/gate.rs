//! A gate's verdict as a table and as JSON.
