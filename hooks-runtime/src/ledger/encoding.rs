//! The three ways in which the ledger formats JSON, and its digests. All three keep the keys of a
//! JSON value sorted.

use std::io::{self, Write};

use serde::Serialize;
use serde_json::Value;
use serde_json::ser::{Formatter, Serializer};

use crate::base::text;

pub fn digest(text: &str) -> String {
    format!("sha256:{}", text::sha256_hex(text))
}

/// The form that is hashed.
pub fn canonical(value: &Value) -> String {
    on_one_line(value, OneLine { comma: b",", colon: b":" })
}

/// One record of a `.jsonl` file.
pub fn line(value: &Value) -> String {
    on_one_line(value, OneLine { comma: b", ", colon: b": " }) + "\n"
}

/// A whole `.json` file. A struct keeps the order of its fields.
pub fn document(value: &impl Serialize) -> Vec<u8> {
    let mut bytes = serde_json::to_vec_pretty(value).expect("ledger data has only string keys");
    bytes.push(b'\n');
    bytes
}

fn on_one_line(value: &Value, formatter: OneLine) -> String {
    let mut bytes = Vec::new();
    value
        .serialize(&mut Serializer::with_formatter(&mut bytes, formatter))
        .expect("writing a JSON value to memory cannot fail");
    String::from_utf8_lossy(&bytes).into_owned()
}

struct OneLine {
    comma: &'static [u8],
    colon: &'static [u8],
}

impl Formatter for OneLine {
    fn begin_array_value<W: ?Sized + Write>(&mut self, out: &mut W, first: bool) -> io::Result<()> {
        if first { Ok(()) } else { out.write_all(self.comma) }
    }

    fn begin_object_key<W: ?Sized + Write>(&mut self, out: &mut W, first: bool) -> io::Result<()> {
        self.begin_array_value(out, first)
    }

    fn begin_object_value<W: ?Sized + Write>(&mut self, out: &mut W) -> io::Result<()> {
        out.write_all(self.colon)
    }

    /// The ledger's file format writes floats as Python does. That is Rust's `Debug` form, with a
    /// sign and at least two digits in the exponent.
    fn write_f64<W: ?Sized + Write>(&mut self, out: &mut W, value: f64) -> io::Result<()> {
        let shortest = format!("{value:?}");
        match shortest.split_once('e').map(|(digits, power)| (digits, power.parse::<i32>())) {
            Some((digits, Ok(power))) => write!(out, "{digits}e{power:+03}"),
            _ => out.write_all(shortest.as_bytes()),
        }
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn a_delta_has_the_digest_that_the_format_gives() {
        assert_eq!(
            digest(&canonical(&json!({"current_goal": "é", "constraints": ["b", "a"]}))),
            "sha256:19ce532a50ac65d84d17c0453eb52408c9d5863ad213bb49e5ce0dadfa441995"
        );
    }

    #[test]
    fn floats_and_controls_are_spelled_as_python_does() {
        assert_eq!(
            canonical(&json!([1.0, 1e-7, 1e16, 1e15, 0.0001, 0.00001, -2.5e100, "\u{1b}\u{7f}\n"])),
            "[1.0,1e-07,1e+16,1000000000000000.0,0.0001,1e-05,-2.5e+100,\"\\u001b\u{7f}\\n\"]"
        );
    }

    #[test]
    fn a_line_has_spaces_after_its_separators() {
        assert_eq!(line(&json!({"b": [1, 2], "a": {}})), "{\"a\": {}, \"b\": [1, 2]}\n");
    }
}
