//! What may be shown or kept of a command's output: no secrets, and nothing that acts on a terminal.
//!
//! Output is always redacted before it is cut, since a secret that has lost its start is not recognised.

use std::collections::BTreeSet;
use std::io::{self, Write};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use super::tally::{Reading, TallyReader};
use crate::base::process::{Group, Listener, Stream};
use crate::base::text;
use crate::patterns::secrets;

/// No secret is this long. So much output is redacted as one piece, however little of it is shown.
const WINDOW_BYTES: usize = 64 * 1024;
const LINE_SEARCH_BYTES: usize = 512;
const TAIL_CHARS: usize = 8 * 1024;

/// Who sees a command's output while it runs.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum Echo {
    #[default]
    Off,
    /// Nobody, but whoever started us can still interrupt the command.
    Quiet,
    /// Each of the command's two streams goes to ours.
    On,
    /// Both go to our standard error, because our standard output is for JSON.
    ToStandardError,
}

impl Echo {
    pub fn is_shown(self) -> bool {
        matches!(self, Self::On | Self::ToStandardError)
    }
}

/// The lines of `output` as a terminal would leave them, without colours and without secrets.
pub fn presentable(output: &str) -> String {
    let mut plain = String::with_capacity(output.len());
    for line in output.split_inclusive('\n') {
        let drawn = line.trim_end_matches(['\r', '\n']);
        let last_drawn = drawn.rsplit_once('\r').map_or(drawn, |(_, last)| last);
        plain += &console::strip_ansi_codes(last_drawn).replace(acts_on_terminal, " ");
        if line.ends_with('\n') {
            plain.push('\n');
        }
    }
    secrets::redact(&plain, &mut BTreeSet::new())
}

fn acts_on_terminal(character: char) -> bool {
    character.is_control() && character != '\t'
}

/// Follows one run of a command.
#[derive(Debug, Clone, Default)]
pub struct Transcript {
    echo: Echo,
    heard: Arc<Mutex<Heard>>,
}

#[derive(Debug, Default)]
struct Heard {
    /// What each stream has printed that may be the start of a secret.
    unfinished_output: Vec<u8>,
    unfinished_error: Vec<u8>,
    /// The end of both streams, in the order in which their lines arrived.
    window: Vec<u8>,
    tally: Option<TallyReader>,
}

impl Heard {
    fn unfinished(&mut self, stream: Stream) -> &mut Vec<u8> {
        match stream {
            Stream::Output => &mut self.unfinished_output,
            Stream::Error => &mut self.unfinished_error,
        }
    }
}

impl Transcript {
    pub fn new(echo: Echo) -> Self {
        Self { echo, ..Self::default() }
    }

    /// From now on, a test runner's counts are read from the output.
    pub fn count_tests(&self) {
        self.heard().tally = Some(TallyReader::default());
    }

    /// What [`Self::count_tests`] has found, once the command has ended.
    pub fn take_reading(&self) -> Option<Reading> {
        self.heard().tally.take().map(TallyReader::finish)
    }

    /// Someone who watches the command may want to interrupt it.
    pub fn group(&self) -> Group {
        if self.echo == Echo::Off { Group::Own } else { Group::Ours }
    }

    pub fn listener(&self) -> Listener {
        let transcript = self.clone();
        Arc::new(move |stream, bytes| transcript.hear(stream, bytes))
    }

    /// Passes on what was held back, once the command has ended.
    pub fn finish(&self) {
        for stream in [Stream::Output, Stream::Error] {
            let mut heard = self.heard();
            let mut rest = std::mem::take(heard.unfinished(stream));
            if rest.is_empty() {
                continue;
            }
            if !rest.ends_with(b"\n") {
                rest.push(b'\n');
            }
            self.pass_on(&mut heard, stream, &rest);
        }
    }

    /// The presentable end of both streams.
    pub fn tail(&self) -> String {
        let window = presentable(&String::from_utf8_lossy(&self.heard().window));
        text::tail(&window, TAIL_CHARS).to_owned()
    }

    fn hear(&self, stream: Stream, bytes: &[u8]) {
        let mut heard = self.heard();
        if let Some(tally) = &mut heard.tally {
            tally.hear(stream, bytes);
        }
        let unfinished = heard.unfinished(stream);
        unfinished.extend_from_slice(bytes);
        // Output that nobody watches is redacted only at its end, which keeps a flood cheap.
        let length = match self.echo {
            Echo::Off | Echo::Quiet if unfinished.len() > WINDOW_BYTES => unfinished.len(),
            Echo::Off | Echo::Quiet => whole_lines(unfinished, bytes.len().min(LINE_SEARCH_BYTES)),
            Echo::On | Echo::ToStandardError => finished_length(unfinished),
        };
        if length > 0 {
            let rest = unfinished.split_off(length);
            let finished = std::mem::replace(unfinished, rest);
            self.pass_on(&mut heard, stream, &finished);
        }
    }

    fn pass_on(&self, heard: &mut Heard, stream: Stream, lines: &[u8]) {
        if self.echo.is_shown() {
            let shown = presentable(&String::from_utf8_lossy(lines));
            // A reader that has gone away is no reason to end the command.
            let _ = if self.echo == Echo::On && stream == Stream::Output {
                io::stdout().write_all(shown.as_bytes())
            } else {
                io::stderr().write_all(shown.as_bytes())
            };
        }
        heard.window.extend_from_slice(lines);
        if heard.window.len() > 2 * WINDOW_BYTES {
            heard.window.drain(..heard.window.len() - WINDOW_BYTES);
        }
    }

    fn heard(&self) -> MutexGuard<'_, Heard> {
        self.heard.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

/// How much of `output` is whole lines, if a line ends within its last `bytes`.
fn whole_lines(output: &[u8], bytes: usize) -> usize {
    let start = output.len() - bytes;
    memchr::memrchr(b'\n', &output[start..]).map_or(0, |end| start + end + 1)
}

/// How much of `output` can be redacted without what follows: whole lines, but not those of a key whose
/// end has not come.
fn finished_length(output: &[u8]) -> usize {
    let mut length = whole_lines(output, output.len());
    if let Some(header) = memchr::memmem::rfind(&output[..length], b"-----BEGIN ")
        && memchr::memmem::find(&output[header..length], b"-----END ").is_none()
    {
        length = whole_lines(&output[..header], header);
    }
    if output.len() - length <= WINDOW_BYTES {
        return length;
    }
    // Memory is bounded, so an endless line is parted between words.
    let last_gap = output[length..]
        .iter()
        .rposition(|byte| byte.is_ascii_whitespace() || b"\",".contains(byte));
    last_gap.map_or(output.len(), |gap| length + gap + 1)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn output_is_plain_text() {
        let drawn = "1%\r99%\r\n\n\u{1b}[31m  FAIL\u{1b}[0m a\u{7}b\n";
        assert_eq!(presentable(drawn), "99%\n\n  FAIL a b\n");
    }

    #[test]
    fn a_secret_is_redacted_wherever_its_pieces_end() {
        let token = ["ghp_", "Zx8Qw3Rt5Yv7Bn2Mk4Lp6Hj9Gf1Ds0Aq8Wc3"].concat();
        let body = "MIIEvQIBADANBgkqhkiG9w0BAQEFAASCBKcwggSjAgEAAoIBAQC7VJTUt9Us8cKj\n".repeat(200);
        let label = "PRIVATE KEY-----\n";
        let output = format!("\u{1b}[1m{token}\n-----BEGIN {label}{body}-----END {label}done\n");
        for size in [7, 4_096] {
            let transcript = Transcript::default();
            for piece in output.as_bytes().chunks(size) {
                transcript.hear(Stream::Output, piece);
                transcript.hear(Stream::Error, b" ");
            }
            transcript.finish();
            assert_eq!(transcript.tail().trim_end(), "[REDACTED]\n[REDACTED]\ndone");
        }
    }
}
