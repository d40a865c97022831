//! Reads one JSON object from a pipe that the agent may never close.

use std::io::{self, Read};
use std::time::{Duration, Instant};

use serde_json::Value;

use crate::base::limits;
use crate::base::problem::{Problem, Result};

const DEADLINE: Duration = Duration::from_secs(5);
/// Bounds the memory of a payload made of tiny values, which grow many times over when parsed.
const MAX_VALUES: usize = 500_000;

/// `None` when the agent sent nothing.
pub fn read_payload() -> Result<Option<Value>> {
    read_from(TimedStdin::until(Instant::now() + DEADLINE))
}

pub fn read_from(mut source: impl Read) -> Result<Option<Value>> {
    let mut bytes = Vec::new();
    let mut chunk = vec![0; 2 * 1024];
    let mut extent = Extent::default();
    loop {
        let count = match source.read(&mut chunk) {
            Ok(0) => break,
            Ok(count) => count,
            Err(error) if error.kind() == io::ErrorKind::Interrupted => continue,
            Err(error) if error.kind() == io::ErrorKind::TimedOut => break,
            Err(error) => return Err(unusable(format!("cannot be read: {error}"))),
        };
        let end = extent.end_within(&chunk[..count]);
        if (bytes.len() + count) as u64 > limits::PAYLOAD_BYTES {
            return Err(unusable(format!(
                "is over the {} limit",
                limits::describe(limits::PAYLOAD_BYTES)
            )));
        }
        if extent.values > MAX_VALUES {
            return Err(unusable(format!("is over the limit of {MAX_VALUES} values")));
        }
        bytes.extend_from_slice(&chunk[..end.unwrap_or(count)]);
        if end.is_some() {
            break;
        }
        if count == chunk.len() {
            chunk.resize(64 * 1024, 0);
        }
    }
    parse(&String::from_utf8_lossy(&bytes))
}

fn parse(text: &str) -> Result<Option<Value>> {
    let text = text.trim_start_matches('\u{feff}').trim();
    if text.is_empty() {
        return Ok(None);
    }
    match serde_json::from_str(text)
        .or_else(|_| serde_json::from_str(&without_lone_surrogates(text)))
    {
        Ok(object @ Value::Object(_)) => Ok(Some(with_parsed_arguments(object))),
        Ok(_) => Err(unusable("is not a JSON object".to_owned())),
        Err(error) => Err(unusable(format!("is not valid JSON: {error}"))),
    }
}

/// Some clients send a tool's arguments as a string that holds JSON.
fn with_parsed_arguments(mut payload: Value) -> Value {
    for key in ["toolArgs", "tool_input"] {
        let Some(text) = payload[key].as_str() else { continue };
        // Any other string is the tool's own business, and stays as it is.
        if text.trim_start().starts_with('{')
            && has_few_enough_values(text)
            && let Ok(Some(arguments)) = parse(text)
        {
            payload[key] = arguments;
        }
    }
    payload
}

fn has_few_enough_values(json: &str) -> bool {
    let mut extent = Extent::default();
    extent.end_within(json.as_bytes());
    extent.values <= MAX_VALUES
}

pub fn unusable(cause: String) -> Problem {
    Problem::new(
        format!("the hook's payload on standard input {cause}, so this event was not checked"),
        "If it happens again, run `ghost-setup doctor`.",
    )
}

/// JavaScript agents write half a surrogate pair when they cut text inside an emoji.
fn without_lone_surrogates(json: &str) -> String {
    let mut repaired = String::with_capacity(json.len());
    let mut rest = json;
    while let Some(start) = rest.find('\\') {
        repaired.push_str(&rest[..start]);
        rest = &rest[start..];

        let (length, replacement) = match (escaped_unit(rest), rest.get(6..).and_then(escaped_unit))
        {
            (Some(0xD800..=0xDBFF), Some(0xDC00..=0xDFFF)) => (12, None),
            (Some(0xD800..=0xDFFF), _) => (6, Some("\u{fffd}")),
            _ if rest.starts_with("\\\\") => (2, None),
            _ => (1, None),
        };
        repaired.push_str(replacement.unwrap_or(&rest[..length]));
        rest = &rest[length..];
    }
    repaired + rest
}

/// The UTF-16 unit of the `\uXXXX` with which `text` begins.
fn escaped_unit(text: &str) -> Option<u16> {
    let digits = text.strip_prefix("\\u")?.get(..4)?;
    u16::from_str_radix(digits, 16).ok()
}

/// Follows brackets and strings across chunks, to notice where the first value ends.
#[derive(Default)]
struct Extent {
    depth: usize,
    values: usize,
    in_string: bool,
    escaped: bool,
}

impl Extent {
    fn end_within(&mut self, chunk: &[u8]) -> Option<usize> {
        for (index, byte) in chunk.iter().enumerate() {
            match byte {
                _ if self.escaped => self.escaped = false,
                b'"' => self.in_string = !self.in_string,
                _ if self.in_string => self.escaped = *byte == b'\\',
                b',' => self.values += 1,
                b'{' | b'[' => {
                    self.depth += 1;
                    self.values += 1;
                }
                b'}' | b']' if self.depth <= 1 => return Some(index + 1),
                b'}' | b']' => self.depth -= 1,
                _ => {}
            }
        }
        None
    }
}

#[cfg(unix)]
struct TimedStdin {
    deadline: Instant,
}

#[cfg(unix)]
impl TimedStdin {
    fn until(deadline: Instant) -> Self {
        Self { deadline }
    }
}

#[cfg(unix)]
impl Read for TimedStdin {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        use rustix::event::{PollFd, PollFlags, Timespec, poll};

        // The standard library's handle would allocate a buffer that is never used.
        let stdin = rustix::stdio::stdin();
        let wait = Timespec::try_from(self.deadline.saturating_duration_since(Instant::now())).ok();
        if poll(&mut [PollFd::new(&stdin, PollFlags::IN)], wait.as_ref())? == 0 {
            return Err(io::ErrorKind::TimedOut.into());
        }
        Ok(rustix::io::read(stdin, buffer)?)
    }
}

/// Windows cannot wait on a pipe with a timeout, so a thread does the reading.
#[cfg(not(unix))]
struct TimedStdin {
    deadline: Instant,
    chunks: std::sync::mpsc::Receiver<Vec<u8>>,
    current: io::Cursor<Vec<u8>>,
}

#[cfg(not(unix))]
impl TimedStdin {
    fn until(deadline: Instant) -> Self {
        let (sender, chunks) = std::sync::mpsc::sync_channel(1);
        std::thread::spawn(move || {
            let mut chunk = vec![0; 64 * 1024];
            while let Ok(count @ 1..) = io::stdin().read(&mut chunk)
                && sender.send(chunk[..count].to_vec()).is_ok()
            {}
        });
        Self { deadline, chunks, current: io::Cursor::default() }
    }
}

#[cfg(not(unix))]
impl Read for TimedStdin {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        if self.current.position() == self.current.get_ref().len() as u64 {
            let wait = self.deadline.saturating_duration_since(Instant::now());
            // A pipe that is closed or silent has ended the payload.
            self.current = io::Cursor::new(self.chunks.recv_timeout(wait).unwrap_or_default());
        }
        self.current.read(buffer)
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn reading_stops_at_the_end_of_the_value() {
        let endless = br#"{"a": "}\\\"{", "b": [{}]}"#.chain(io::repeat(b'x'));
        assert_eq!(read_from(endless).unwrap(), Some(json!({"a": "}\\\"{", "b": [{}]})));
    }

    #[test]
    fn broken_text_is_repaired() {
        let payload = b"\xEF\xBB\xBF{\"a\": \"\\ud83d \\ud83d\\ude00 \\\\ud83d \\udc00 \xFF\"}";
        assert_eq!(
            read_from(&payload[..]).unwrap(),
            Some(json!({"a": "\u{fffd} 😀 \\ud83d \u{fffd} \u{fffd}"}))
        );
    }

    #[test]
    fn a_flood_of_values_is_refused_by_name() {
        let problem = read_from(io::repeat(b'[')).unwrap_err();
        assert!(problem.cause.contains("limit of 500000 values"), "{problem}");
    }
}
