//! Writes to stdout or stderr. A thread does the writing, so that a stalled reader blocks nothing else.

use std::io::{self, Write};
use std::sync::mpsc::{self, Sender};
use std::sync::{Arc, Condvar, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

/// Progress is dropped once this many bytes are waiting. Otherwise a long wait would fill the memory if the reader had
/// stopped.
const LONGEST_BACKLOG: usize = 8 << 20;
/// How long a stream may take to catch up before it counts as stalled.
const CATCH_UP_LIMIT: Duration = Duration::from_millis(200);

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    /// The text may be dropped.
    Progress,
    Message,
    /// A caller relies on the text, so losing it is an error.
    Data,
}

#[derive(Clone)]
pub struct Pipe {
    texts: Sender<(Kind, String)>,
    shared: Arc<Shared>,
}

#[derive(Default)]
struct Shared {
    backlog: Mutex<Backlog>,
    has_shrunk: Condvar,
}

/// What has been sent, but not yet written.
#[derive(Default)]
struct Backlog {
    bytes: usize,
    data_bytes: usize,
    is_stalled: bool,
    /// Why data could not be written.
    lost: Option<io::Error>,
}

impl Pipe {
    pub fn open(mut stream: impl Write + Send + 'static) -> io::Result<Self> {
        let (texts, queue) = mpsc::channel::<(Kind, String)>();
        let pipe = Self { texts, shared: Arc::default() };
        let shared = Arc::clone(&pipe.shared);
        std::thread::Builder::new().stack_size(64 << 10).spawn(move || {
            for (kind, text) in queue {
                let written = stream.write_all(text.as_bytes()).and_then(|()| stream.flush());
                shared.backlog().note_written(kind, text.len(), written);
                shared.has_shrunk.notify_all();
            }
        })?;
        Ok(pipe)
    }

    pub fn send(&self, kind: Kind, text: String) {
        let mut backlog = self.shared.backlog();
        if kind == Kind::Progress && backlog.bytes > LONGEST_BACKLOG {
            return;
        }
        backlog.bytes += text.len();
        backlog.data_bytes += if kind == Kind::Data { text.len() } else { 0 };
        // The thread ends only when the last sender is gone.
        let _ = self.texts.send((kind, text));
    }

    /// Waits briefly for the backlog to be written, unless an earlier wait timed out.
    pub fn catch_up(&self) {
        let mut backlog = self.shared.wait_while(CATCH_UP_LIMIT, |backlog| backlog.bytes > 0 && !backlog.is_stalled);
        backlog.is_stalled = backlog.bytes > 0;
    }

    pub fn drain(&self, limit: Duration) {
        drop(self.shared.wait_while(limit, |backlog| backlog.bytes > 0));
    }

    pub fn has_data_left(&self) -> bool {
        self.shared.backlog().data_bytes > 0
    }

    /// Waits for all `Data` text to be written. A write error is returned only once.
    pub fn deliver(&self, limit: Duration) -> io::Result<()> {
        let mut backlog = self.shared.wait_while(limit, |backlog| backlog.data_bytes > 0);
        if std::mem::take(&mut backlog.data_bytes) > 0 {
            return Err(io::Error::new(io::ErrorKind::TimedOut, "nothing is reading it"));
        }
        backlog.lost.take().map_or(Ok(()), Err)
    }
}

impl Shared {
    fn backlog(&self) -> MutexGuard<'_, Backlog> {
        self.backlog.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn wait_while(&self, limit: Duration, must_wait: fn(&mut Backlog) -> bool) -> MutexGuard<'_, Backlog> {
        self.has_shrunk.wait_timeout_while(self.backlog(), limit, must_wait).unwrap_or_else(PoisonError::into_inner).0
    }
}

impl Backlog {
    fn note_written(&mut self, kind: Kind, bytes: usize, written: io::Result<()>) {
        self.bytes -= bytes;
        self.is_stalled &= self.bytes > 0;
        if kind == Kind::Data {
            self.data_bytes = self.data_bytes.saturating_sub(bytes);
            // A broken pipe is not an error: a reader that has exited, such as `head`, has all that it wants.
            let error = written.err().filter(|error| error.kind() != io::ErrorKind::BrokenPipe);
            self.lost = self.lost.take().or(error);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn progress_does_not_pile_up_behind_a_reader_that_has_stopped() {
        let (_reader, writer) = io::pipe().unwrap();
        let pipe = Pipe::open(writer).unwrap();
        (0..20).for_each(|_| pipe.send(Kind::Progress, "x".repeat(1 << 20)));
        assert!(pipe.shared.backlog().bytes <= LONGEST_BACKLOG + (1 << 20));
        assert!(pipe.deliver(Duration::ZERO).is_ok());
        pipe.send(Kind::Data, "result".to_owned());
        assert!(pipe.deliver(Duration::ZERO).is_err());
    }
}
