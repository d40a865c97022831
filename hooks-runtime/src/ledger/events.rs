//! The append-only logs. Only their ends are read, so their length costs nothing.

use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom, Write};
use std::path::Path;

use serde::Serialize;
use serde_json::{Value, json};

use super::state::text_of;
use super::{EVENTS_FILE, Ledger, encoding};
use crate::base::problem::{Problem, Result};
use crate::base::{files, limits, text};

pub const INPUT_OBSERVED: &str = "user-input-observed";
const FIRST_WINDOW_BYTES: u64 = 4096;

/// All that is kept of a prompt. Older logs lack some of it.
#[derive(Debug, Clone, Serialize)]
pub struct Input {
    pub event_id: Option<String>,
    pub input_digest: Option<String>,
    pub input_char_count: Option<u64>,
}

impl Input {
    pub fn observe(ledger: &Ledger, prompt: &str, now: &str) -> Self {
        let input_digest = encoding::digest(prompt);
        let identity = json!({
            "event": INPUT_OBSERVED,
            "event_nonce": nonce(),
            "input_digest": input_digest,
            "observed_at": now,
            "platform": ledger.session.platform(),
            "session_id": ledger.session.id(),
        });
        Self {
            event_id: Some(encoding::digest_of_value(&identity)),
            input_digest: Some(input_digest),
            input_char_count: Some(prompt.chars().count() as u64),
        }
    }

    fn in_line(line: &[u8]) -> Option<Self> {
        let event: Value = serde_json::from_slice(line).ok()?;
        if event["event"] != INPUT_OBSERVED {
            return None;
        }
        Some(Self {
            event_id: text_of(&event["event_id"]),
            input_digest: text_of(&event["input_digest"]),
            input_char_count: event["input_char_count"].as_u64(),
        })
    }
}

/// The value only has to tell two sendings of one prompt apart, so it need not be secret.
fn nonce() -> String {
    text::hex(&fastrand::u128(..).to_be_bytes())
}

impl Ledger {
    pub(super) fn event(&self, name: &str, now: &str) -> Value {
        json!({
            "ts": now,
            "event": name,
            "platform": self.session.platform(),
            "session_id": self.session.id(),
        })
    }

    /// The caller holds the lock.
    pub(super) fn append(&self, file: &str, record: &Value) -> Result<()> {
        let path = self.path(file);
        append_line(&path, format!("{record}\n"))
            .map_err(|error| Problem::io(&path, "append to it", &error))
    }

    /// A log that cannot be read has no input, so that it cannot leave a security block in force for ever.
    pub(super) fn latest_input(&self) -> Option<Input> {
        let path = self.path(EVENTS_FILE);
        let length = path.metadata().ok().filter(|metadata| metadata.is_file())?.len();
        let mut file = files::open_to_read(&path).ok()?;

        let mut window = FIRST_WINDOW_BYTES;
        loop {
            let mut tail = Vec::new();
            file.seek(SeekFrom::Start(length.saturating_sub(window))).ok()?;
            (&file).take(window).read_to_end(&mut tail).ok()?;
            // A line that the window cuts does not parse, and is read whole in the next.
            let found = tail.rsplit(|&byte| byte == b'\n').find_map(Input::in_line);
            if found.is_some() || window >= length.min(limits::STATE_BYTES) {
                return found;
            }
            window *= 4;
        }
    }
}

fn append_line(path: &Path, mut line: String) -> io::Result<()> {
    let mut file = files::open_private(path, File::options().read(true).append(true))?;
    let metadata = file.metadata()?;
    if metadata.len() > 0 {
        // A write cut short by a full disk must not swallow the next record too.
        let mut last = [0];
        file.seek(SeekFrom::End(-1))?;
        file.read_exact(&mut last)?;
        if last != *b"\n" {
            line.insert(0, '\n');
        }
    }
    #[cfg(unix)]
    {
        use std::os::unix::fs::PermissionsExt;
        // Ghost-ALICE leaves its logs readable by all. Only their owner can change that.
        if metadata.permissions().mode() & 0o077 != 0 {
            let _ = file.set_permissions(PermissionsExt::from_mode(0o600));
        }
    }
    file.write_all(line.as_bytes())
}
