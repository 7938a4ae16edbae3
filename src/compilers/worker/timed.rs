//! Reading and writing a worker's pipes without waiting for ever.

use std::io::{self, ErrorKind, Read, Write};
use std::os::fd::AsFd;
use std::time::Duration;

use rustix::event::{PollFd, PollFlags, Timespec, poll};
use rustix::io::Errno;

use super::Interrupt;

/// Time is counted in ticks, so that a run which is suspended and resumed has not used it up.
const TICK: Duration = Duration::from_millis(250);

/// A pipe in non-blocking mode. It fails with `TimedOut` once the time is used up or the interrupt is set.
pub struct TimedPipe<'a, P> {
    pub pipe: &'a mut P,
    pub time_left: &'a mut Duration,
    pub interrupt: &'a Interrupt,
}

impl<P: AsFd> TimedPipe<'_, P> {
    fn wait_for(&mut self, readiness: PollFlags) -> io::Result<()> {
        let tick = Timespec::try_from(TICK).map_err(io::Error::other)?;
        while !self.time_left.is_zero() && self.interrupt.check().is_ok() {
            match poll(&mut [PollFd::new(self.pipe, readiness)], Some(&tick)) {
                Ok(0) => *self.time_left = self.time_left.saturating_sub(TICK),
                Ok(_) => return Ok(()),
                Err(Errno::INTR) => {}
                Err(error) => return Err(error.into()),
            }
        }
        Err(ErrorKind::TimedOut.into())
    }
}

impl<P: AsFd + Read> Read for TimedPipe<'_, P> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.wait_for(PollFlags::IN)?;
        self.pipe.read(buffer)
    }
}

impl<P: AsFd + Write> Write for TimedPipe<'_, P> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.wait_for(PollFlags::OUT)?;
        self.pipe.write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        self.pipe.flush()
    }
}
