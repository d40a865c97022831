//! Collects what a child prints.

use std::io::Read;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::thread::{self, JoinHandle};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Stream {
    Output,
    Error,
}

/// Hears all that a child prints, as it comes, even if the child floods or hangs.
pub type Listener = Arc<dyn Fn(Stream, &[u8]) + Send + Sync>;

/// Reads a pipe on its own thread, so that a talkative child never blocks.
pub(super) struct Capture {
    kept: Arc<Mutex<(Vec<u8>, bool)>>,
    reader: JoinHandle<()>,
}

impl Capture {
    pub fn start(
        pipe: Option<impl Read + Send + 'static>,
        limit: u64,
        stream: Stream,
        listener: Option<Listener>,
    ) -> Self {
        let kept = Arc::new(Mutex::new((Vec::new(), false)));
        let shared = Arc::clone(&kept);
        let reader = thread::spawn(move || {
            let Some(mut pipe) = pipe else { return };
            let mut chunk = [0; 16 * 1024];
            while let Ok(count @ 1..) = pipe.read(&mut chunk) {
                if let Some(listener) = &listener {
                    listener(stream, &chunk[..count]);
                }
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
