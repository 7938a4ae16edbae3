//! Results as tables and as the formats that other programs read.

pub mod advise;
mod columns;
pub mod compare;
pub mod context;
pub mod defused;
pub mod diagnostics;
pub mod diff;
pub mod dot;
mod excerpt;
pub mod export;
pub mod fix;
pub mod gate;
pub mod report;
pub mod table;
pub mod terminal;
pub mod why;

/// The formats. Each command supports some of them.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, clap::ValueEnum)]
pub enum Format {
    #[default]
    Table,
    Short,
    Json,
    Csv,
    Markdown,
    Html,
    Sarif,
    Github,
    Gitlab,
    Dot,
    Patch,
}
