//! The `timeout` of a check.

use std::borrow::Cow;
use std::time::Duration;

use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde::{Deserialize, Serialize};

use super::document::Document;
use crate::base::problem::Result;
use crate::base::text;

const LONGEST: Duration = Duration::from_secs(24 * 60 * 60);

/// It is kept as it was written, so that a mistake in it costs a warning and not the whole config.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(transparent)]
pub struct Timeout(pub String);

impl Timeout {
    pub const FORMS: &str =
        "Give a number of seconds, or a time such as `90s` or `10m`, up to `24h`.";

    /// The error says what is wrong.
    pub fn duration(&self) -> Result<Duration, String> {
        let written = self.0.trim();
        match parse_duration(written) {
            Some(duration) if !duration.is_zero() && duration <= LONGEST => Ok(duration),
            _ => Err(format!("`{}` is not a timeout", text::printable(text::head(written, 40)))),
        }
    }

    /// Warns of a timeout that cannot be used, in the entry `index` of the list at `steps`.
    pub fn verify(timeout: Option<&Self>, document: &Document, steps: &[&str], index: usize) {
        if let Some(Err(fault)) = timeout.map(Self::duration) {
            let cause = format!("{fault}, so the default applies");
            let index = index.to_string();
            let steps = [steps, &[&index, "timeout"]].concat();
            document.warn(|| document.problem(&steps, &cause, Self::FORMS));
        }
    }
}

fn parse_duration(written: &str) -> Option<Duration> {
    if let Ok(seconds) = written.parse() {
        return Duration::try_from_secs_f64(seconds).ok();
    }
    let with_unit: jiff::SignedDuration = written.parse().ok()?;
    with_unit.try_into().ok()
}

impl JsonSchema for Timeout {
    fn schema_name() -> Cow<'static, str> {
        "Timeout".into()
    }

    fn json_schema(_: &mut SchemaGenerator) -> Schema {
        json_schema!({ "type": ["number", "string"] })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn seconds(text: &str) -> Option<f64> {
        Timeout(text.into()).duration().ok().map(|duration| duration.as_secs_f64())
    }

    #[test]
    fn a_timeout_is_seconds_or_has_a_unit() {
        for (text, wanted) in [
            ("90", 90.0),
            ("0.5", 0.5),
            ("10m", 600.0),
            ("1h 30m", 5400.0),
            ("2 minutes", 120.0),
            ("250ms", 0.25),
        ] {
            assert_eq!(seconds(text), Some(wanted), "{text}");
        }
        for text in ["", "0", "-5", "-5s", "soon", "10x", "NaN", "inf", "1e99", "25h"] {
            assert_eq!(seconds(text), None, "{text}");
        }
    }
}
