//! A progress bar on standard error, if that is a terminal and the work turns out to be long.

use std::io::{self, IsTerminal};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::thread;
use std::time::Duration;

use indicatif::{ProgressBar, ProgressDrawTarget, ProgressStyle};

const PATIENCE: Duration = Duration::from_millis(500);
const TICK: Duration = Duration::from_millis(100);

pub struct Progress(Option<ProgressBar>);

impl Progress {
    /// The share of the bar that all the work takes. Each container divides its own among its pieces.
    pub const WHOLE: u64 = 1 << 40;
    pub const HIDDEN: Self = Self(None);

    pub fn advance(&self, share: u64) {
        if let Some(bar) = &self.0 {
            bar.inc(share);
        }
    }
}

/// `verb` says what the work is, as in `Reading`.
pub fn with_progress<T>(is_wanted: bool, verb: &str, work: impl FnOnce(&Progress) -> T) -> T {
    if !is_wanted || !io::stderr().is_terminal() {
        return work(&Progress::HIDDEN);
    }
    let style = ProgressStyle::with_template(&format!("{verb} {{bar:30}} {{percent:>3}}% {{elapsed}}"));
    let bar = ProgressBar::with_draw_target(Some(Progress::WHOLE), ProgressDrawTarget::hidden())
        .with_style(style.unwrap_or_else(|_| ProgressStyle::default_bar()));
    let progress = Progress(Some(bar.clone()));
    thread::scope(|scope| {
        let (_working, ended) = mpsc::channel::<()>();
        scope.spawn(move || {
            let goes_on = |wait| ended.recv_timeout(wait) == Err(RecvTimeoutError::Timeout);
            if goes_on(PATIENCE) {
                bar.set_draw_target(ProgressDrawTarget::stderr());
                while goes_on(TICK) {
                    bar.tick();
                }
                bar.finish_and_clear();
            }
        });
        work(&progress)
    })
}
