//! Finds the other checkouts that a tool call works in, without the agent having entered them.

use crate::base::checkout::{self, Checkout};
use crate::base::files;
use crate::project::Project;
use crate::protocol::call::Call;
use crate::protocol::event::Action;
use crate::session::context::HookContext;

const MOST_WORDS: usize = 500;

/// The project in each other checkout of its repository that the call reaches into. A command does
/// so if it runs there, or if one of its words is a path that leads there.
pub fn reached_by(context: &HookContext<'_>, call: &Call<'_>) -> Vec<Project> {
    let own = &context.project.root;
    let Some(ours) = checkout::may_have_others(own).then(|| Checkout::around(own)).flatten() else {
        return Vec::new();
    };
    let mut places = Vec::from_iter(call.written.iter().map(|written| written.file.real.clone()));
    if matches!(call.tool.action, Action::Shell(_)) {
        let start = files::canonical(&call.site.folder);
        let named = call.script.commands.iter().flat_map(|command| {
            let folder = context.environment.resolve(&start, &command.folder);
            // An option can hold a path after its `=`.
            let paths = command
                .words
                .iter()
                .map(|word| word.split_once('=').map_or(word.as_str(), |it| it.1));
            paths.chain(["."]).map(move |path| context.environment.resolve(&folder, path))
        });
        places.extend(named.take(MOST_WORDS).map(|path| files::without_dots(&path)));
        places.push(start);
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
