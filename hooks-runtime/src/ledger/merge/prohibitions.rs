//! Prohibitions come and go with their constraints.

use serde_json::Value;

use super::{Merge, lists, withdrawals};
use crate::ledger::FORBIDDEN_KEY;
use crate::ledger::state::{as_list, prohibition_in};

/// The delta has been verified, so each entry is a valid one.
pub fn append(merge: &mut Merge, key: &str, entries: &Value) {
    let constraints = as_list(entries).iter().map(|entry| entry["constraint"].clone());
    lists::append(merge, "constraints", &constraints.collect());
    lists::append(merge, key, entries);
}

/// Otherwise a prohibition would come back when its constraint is recorded again.
pub fn withdraw_with_constraints(merge: &mut Merge, _: &str, names: &Value) {
    withdrawals::apply(merge, "constraints", names);
    if !merge.state.list(FORBIDDEN_KEY).is_empty() {
        let standing = merge.state.prohibitions();
        merge.state.list_mut(FORBIDDEN_KEY).retain(|entry| {
            prohibition_in(entry).is_some_and(|prohibition| standing.contains(&prohibition))
        });
    }
}
