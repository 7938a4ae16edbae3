//! The log behind `--verbose`. It goes through `tracing`, so a program that uses the library can collect it instead.

use std::sync::Once;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Instant;

use tracing_subscriber::filter::dynamic_filter_fn;
use tracing_subscriber::prelude::*;

static IS_SHOWN: AtomicBool = AtomicBool::new(false);

/// Whether the log goes to standard error from now on.
pub fn show(is_shown: bool) {
    static SUBSCRIBE: Once = Once::new();
    IS_SHOWN.store(is_shown, Ordering::Relaxed);
    if is_shown {
        SUBSCRIBE.call_once(|| {
            let lines = tracing_subscriber::fmt::layer()
                .with_writer(std::io::stderr)
                .with_timer(tracing_subscriber::fmt::time::uptime())
                .with_level(false)
                .with_target(false)
                .with_filter(dynamic_filter_fn(|_, _| IS_SHOWN.load(Ordering::Relaxed)));
            // It fails only where the program has a subscriber of its own, which then gets the log.
            _ = tracing_subscriber::registry().with(lines).try_init();
        });
    }
}

/// Does one stage of the work, and logs how long it took.
pub fn timed<T>(stage: &str, work: impl FnOnce() -> T) -> T {
    let start = Instant::now();
    let result = work();
    tracing::info!("{stage} took {:.3} s", start.elapsed().as_secs_f64());
    result
}
