//! Finds the other checkouts that a tool call works in, without the agent having entered them.

use std::path::PathBuf;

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
    if !checkout::may_have_others(own) {
        return Vec::new();
    }
    let Some(ours) = Checkout::around(own) else { return Vec::new() };
    let others = ours.others();

    let mut reached = Vec::new();
    for place in places_of(context, call) {
        // One checkout can lie inside another.
        let innermost = others
            .iter()
            .chain([&ours.root])
            .filter(|root| place.starts_with(root))
            .max_by_key(|root| root.as_os_str().len());
        if let Some(root) = innermost
            && *root != ours.root
        {
            reached.push(root);
        }
    }
    reached.sort();
    reached.dedup();
    reached.into_iter().map(|root| Project { root: ours.same_folder_in(root, own) }).collect()
}

/// The files that the call writes, the folders that it runs in, and each of its words taken for a path.
fn places_of(context: &HookContext<'_>, call: &Call<'_>) -> Vec<PathBuf> {
    let mut places: Vec<_> = call.written.iter().map(|written| written.file.real.clone()).collect();
    if !matches!(call.tool.action, Action::Shell(_)) {
        return places;
    }

    let start = files::canonical(&call.site.folder);
    let named = call.script.commands.iter().flat_map(|command| {
        let folder = context.environment.resolve(&start, &command.folder);
        let paths = command.words.iter().map(|word| path_in(word)).chain(["."]);
        paths.map(move |path| context.environment.resolve(&folder, path))
    });
    places.extend(named.take(MOST_WORDS).map(|path| files::without_dots(&path)));
    places.push(start);
    places
}

/// An option can hold a path after its `=`.
fn path_in(word: &str) -> &str {
    word.split_once('=').map_or(word, |(_option, value)| value)
}
