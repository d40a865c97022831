//! Finds the other checkouts that a tool call works in, without the agent having entered them.

use std::path::PathBuf;

use crate::base::checkout::{self, Checkout};
use crate::base::files;
use crate::project::Project;
use crate::protocol::event::{Action, ToolCall};
use crate::session::context::HookContext;

const MOST_WORDS: usize = 500;

/// The project in each other checkout of its repository that the call reaches into. A command does
/// so if it runs there, or if one of its words is a path that leads there.
pub fn reached_by(
    context: &HookContext<'_>,
    call: &ToolCall<'_>,
    edited: &[PathBuf],
) -> Vec<Project> {
    let own = &context.project.root;
    let Some(ours) = checkout::may_have_others(own).then(|| Checkout::around(own)).flatten() else {
        return Vec::new();
    };
    let mut places = edited.to_vec();
    if let Action::Shell(script) = call.action {
        places.push(context.locate(call.field("cwd").unwrap_or(".")));
        // A word in quotes can hold spaces, so the script is cut up in both ways.
        let bare = script.split(|it: char| it.is_whitespace() || "\"';|&<>()=".contains(it));
        let quoted = shlex::Shlex::new(script).filter(|word| word.contains(' '));
        let words = bare
            .filter(|it| !it.is_empty())
            .map(str::to_owned)
            .take(MOST_WORDS)
            .chain(quoted.take(MOST_WORDS));
        let folder = context.locate(".");
        places.extend(
            words.map(|word| files::without_dots(&context.environment.resolve(&folder, word))),
        );
    }
    let (others, mut reached) = (ours.others(), Vec::new());
    for place in &places {
        // One checkout can lie inside another.
        let around = others.iter().chain([&ours.root]).filter(|root| place.starts_with(root));
        reached.extend(
            around.max_by_key(|root| root.as_os_str().len()).filter(|it| **it != ours.root),
        );
    }
    reached.sort();
    reached.dedup();
    reached.into_iter().map(|root| Project { root: ours.same_folder_in(root, own) }).collect()
}
