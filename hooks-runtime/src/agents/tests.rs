//! Seeded properties that hold for every dialect.

use proptest::prelude::*;
use proptest::sample::select;
use serde_json::{Value, json};

use super::ALL;
use crate::protocol::event::{Hook, Kind};
use crate::protocol::verdict::{Decision, Verdict};

const KEYS: &str = "tool_name toolName tool_input toolArgs tool_response toolResult tool_result file \
    file_path path command offset limit view_range startLine numLines llmContent resultType \
    textResultForLlm prompt source trigger error transcript role session_id parentAgentId";
const WORDS: &str = "Read Bash Edit Shell view bash read_file apply_patch success manual user";

/// Agents' own keys, holding anything.
fn payload() -> impl Strategy<Value = Value> {
    let word_of = |words: &'static str| select(Vec::from_iter(words.split(' ').map(String::from)));
    let object = move |values, most| {
        proptest::collection::btree_map(word_of(KEYS), values, 0..most).prop_map(|it| json!(it))
    };
    let leaf = prop_oneof![
        3 => word_of(WORDS).prop_map(Value::from),
        1 => ".{0,12}".prop_map(Value::from),
        1 => select(vec![json!(null), json!(0), json!(-1), json!(u64::MAX), json!(0.5), json!([[]])]),
    ];
    object(leaf.prop_recursive(2, 200, 20, move |inner| object(inner, 20)).boxed(), 40)
}

proptest! {
    #![proptest_config(crate::seeded())]

    #[test]
    fn no_payload_turns_one_event_into_a_tool_call_or_a_stop(payload in payload()) {
        for dialect in ALL.iter().filter_map(|agent| agent.dialect) {
            for hook in Hook::ALL {
                let expected = match dialect.decode(hook, &payload).kind {
                    Kind::BeforeTool(_) => Hook::BeforeTool,
                    Kind::AfterTool(..) => Hook::AfterTool,
                    Kind::Stop { .. } => Hook::Stop,
                    _ => continue,
                };
                prop_assert_eq!(hook, expected);
            }
        }
    }

    #[test]
    fn any_reason_reaches_the_host_as_a_refusal(reason in "(?s).{1,40}") {
        let verdict = Verdict { decision: Decision::Deny(reason.clone()), ..Verdict::default() };
        for (dialect, health) in ALL.iter().filter_map(|it| it.dialect.zip(it.health)) {
            let reply = serde_json::from_str(&dialect.encode(Hook::BeforeTool, &verdict)).unwrap();
            prop_assert_eq!(health.refusal(&reply), Some(reason.as_str()));
            prop_assert_eq!(dialect.encode(Hook::BeforeTool, &Verdict::default()), "");
        }
    }
}
