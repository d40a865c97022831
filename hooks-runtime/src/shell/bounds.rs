//! Keeps the cost of any script in proportion to its length.

use std::sync::mpsc;
use std::time::Duration;

use super::walk::Walk;
use super::{Script, Syntax, Variables};
use crate::base::limits;
use crate::patterns::limits::Limit;

/// A script within both of these limits cannot take long or nest deeply, so it needs no thread.
const SHORT_BYTES: usize = 300;
const FEW_BRACKETS: usize = 8;
const STACK_BYTES: usize = 32 * 1024 * 1024;
/// Ordinary scripts take under a fifth of this. It is for a slow case of the parser that we do not know.
const LEAST_TIME: Duration = Duration::from_secs(1);
const TIME_FOR_A_BYTE: Duration = Duration::from_micros(8);

pub(super) fn parse(text: &str, syntax: Syntax, variables: Variables) -> Script {
    if text.len() as u64 > limits::SCRIPT_BYTES {
        return unparsed(Limit::ScriptSize);
    }
    if is_small(text) {
        return Walk::whole(text, syntax, variables);
    }
    parse_on_a_thread(text, syntax, variables).unwrap_or_else(|| unparsed(Limit::ParseTime))
}

fn is_small(text: &str) -> bool {
    text.len() <= SHORT_BYTES
        && text.bytes().filter(|byte| b"({[`".contains(byte)).count() <= FEW_BRACKETS
}

/// It is `None` if the thread cannot start, or gives no answer in time. A thread that is too slow is left
/// behind, and ends with this process.
fn parse_on_a_thread(text: &str, syntax: Syntax, variables: Variables) -> Option<Script> {
    let time_limit = LEAST_TIME + TIME_FOR_A_BYTE * text.len() as u32;
    let text = text.to_owned();
    let (sender, receiver) = mpsc::channel();
    let thread = std::thread::Builder::new().stack_size(STACK_BYTES);
    thread.spawn(move || sender.send(Walk::whole(&text, syntax, variables))).ok()?;
    receiver.recv_timeout(time_limit).ok()
}

fn unparsed(limit: Limit) -> Script {
    Script { limits: [limit].into(), ..Script::default() }
}
