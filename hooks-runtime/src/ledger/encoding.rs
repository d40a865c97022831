//! How the ledger writes JSON, and its digests. A JSON value keeps its keys sorted.

use serde::Serialize;
use serde_json::Value;

use crate::base::text;

pub fn digest(text: &str) -> String {
    format!("sha256:{}", text::sha256_hex(text))
}

pub fn digest_of_value(value: &Value) -> String {
    digest(&value.to_string())
}

/// A whole `.json` file. A struct keeps the order of its fields.
pub fn document(value: &impl Serialize) -> Vec<u8> {
    let mut bytes = serde_json::to_vec_pretty(value).expect("ledger data has only string keys");
    bytes.push(b'\n');
    bytes
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn a_delta_has_the_digest_that_the_format_gives() {
        assert_eq!(
            digest_of_value(&json!({"current_goal": "é", "constraints": ["b", "a"]})),
            "sha256:19ce532a50ac65d84d17c0453eb52408c9d5863ad213bb49e5ce0dadfa441995"
        );
    }
}
