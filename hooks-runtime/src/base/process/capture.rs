//! Collects what a child prints.

use std::io::{self, Read, Write};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::thread::{self, JoinHandle};

const TAIL_BYTES: usize = 8 * 1024;

/// Who sees a child's output while it runs.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum Echo {
    #[default]
    Off,
    /// Each of the child's two streams goes to ours.
    On,
    /// Both go to our standard error, because our standard output is for JSON.
    ToStandardError,
}

/// Follows one run of a child. It has the end of the output even if the child floods or hangs.
#[derive(Debug, Clone, Default)]
pub struct Watch {
    pub echo: Echo,
    tail: Arc<Mutex<Vec<u8>>>,
}

impl Watch {
    pub fn new(echo: Echo) -> Self {
        Self { echo, ..Self::default() }
    }

    /// The end of both streams, in the order in which they arrived.
    pub fn tail(&self) -> String {
        String::from_utf8_lossy(&locked(&self.tail)).into_owned()
    }

    /// Keeps what we print next off the child's unfinished line.
    pub(super) fn end_line(&self) {
        if locked(&self.tail).last().is_some_and(|byte| *byte != b'\n') {
            self.note(b"\n", false);
        }
    }

    fn note(&self, bytes: &[u8], is_standard_error: bool) {
        // A reader that has gone away is no reason to end the child.
        let _ = match (self.echo, is_standard_error) {
            (Echo::Off, _) => Ok(()),
            (Echo::On, false) => io::stdout().write_all(bytes).and_then(|()| io::stdout().flush()),
            _ => io::stderr().write_all(bytes),
        };
        let mut tail = locked(&self.tail);
        tail.extend_from_slice(bytes);
        let excess = tail.len().saturating_sub(TAIL_BYTES);
        tail.drain(..excess);
    }
}

/// Reads a pipe on its own thread, so that a talkative child never blocks.
pub(super) struct Capture {
    kept: Arc<Mutex<(Vec<u8>, bool)>>,
    reader: JoinHandle<()>,
}

impl Capture {
    pub fn start(
        pipe: Option<impl Read + Send + 'static>,
        limit: u64,
        watch: &Watch,
        is_standard_error: bool,
    ) -> Self {
        let kept = Arc::new(Mutex::new((Vec::new(), false)));
        let (shared, watch) = (Arc::clone(&kept), watch.clone());
        let reader = thread::spawn(move || {
            let Some(mut pipe) = pipe else { return };
            let mut chunk = [0; 16 * 1024];
            while let Ok(count @ 1..) = pipe.read(&mut chunk) {
                watch.note(&chunk[..count], is_standard_error);
                let (bytes, cut) = &mut *locked(&shared);
                let room = (limit as usize).saturating_sub(bytes.len());
                bytes.extend_from_slice(&chunk[..count.min(room)]);
                *cut |= count > room;
            }
        });
        Self { kept, reader }
    }

    pub fn is_finished(&self) -> bool {
        self.reader.is_finished()
    }

    /// The start of the stream, and whether more came than the limit allows.
    pub fn take(self) -> (String, bool) {
        let (bytes, cut) = &*locked(&self.kept);
        (String::from_utf8_lossy(bytes).into_owned(), *cut)
    }
}

fn locked<T>(shared: &Mutex<T>) -> MutexGuard<'_, T> {
    shared.lock().unwrap_or_else(PoisonError::into_inner)
}
