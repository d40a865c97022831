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

/// The start of a stream.
#[derive(Default)]
struct Kept {
    bytes: Vec<u8>,
    /// More came than the limit allows.
    is_cut: bool,
}

impl Kept {
    fn add(&mut self, chunk: &[u8], limit: u64) {
        let room = (limit as usize).saturating_sub(self.bytes.len());
        self.bytes.extend_from_slice(&chunk[..chunk.len().min(room)]);
        if chunk.len() > room {
            self.is_cut = true;
        }
    }
}

pub(super) struct Captured {
    pub text: String,
    pub is_cut: bool,
}

/// Reads a pipe on its own thread, so that a talkative child never blocks.
pub(super) struct Capture {
    kept: Arc<Mutex<Kept>>,
    reader: JoinHandle<()>,
}

impl Capture {
    pub fn start(
        pipe: Option<impl Read + Send + 'static>,
        limit: u64,
        stream: Stream,
        listener: Option<Listener>,
    ) -> Self {
        let kept = Arc::new(Mutex::new(Kept::default()));
        let shared = Arc::clone(&kept);
        let reader = thread::spawn(move || {
            let Some(mut pipe) = pipe else { return };
            let mut chunk = [0; 16 * 1024];
            while let Ok(count @ 1..) = pipe.read(&mut chunk) {
                if let Some(listener) = &listener {
                    listener(stream, &chunk[..count]);
                }
                locked(&shared).add(&chunk[..count], limit);
            }
        });
        Self { kept, reader }
    }

    pub fn is_finished(&self) -> bool {
        self.reader.is_finished()
    }

    /// What has come so far. The reader may still be waiting for more.
    pub fn take(self) -> Captured {
        let kept = locked(&self.kept);
        Captured { text: String::from_utf8_lossy(&kept.bytes).into_owned(), is_cut: kept.is_cut }
    }
}

fn locked<T>(shared: &Mutex<T>) -> MutexGuard<'_, T> {
    shared.lock().unwrap_or_else(PoisonError::into_inner)
}
