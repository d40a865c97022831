//! Finds the guarded files that a search would print from without naming them, be it a command such as
//! `grep -r` or a client's own tool.

mod ignores;
mod output;
mod walk;

use std::ffi::OsStr;
use std::time::Instant;

use crate::base::problem::Result;
use crate::base::{checkout, files, git};
use crate::patterns::globs::Globs;
use crate::patterns::limits::{Limit, SEARCH_TIME};
use crate::protocol::call::{Call, Lookup, NamedFile, Site};
use crate::shell::UNKNOWN;
use crate::shell::searches::{Method, Search};
use output::Output;
use walk::Walk;

pub(super) struct PrintedFile {
    pub file: NamedFile,
    /// The arguments that make its search leave it out.
    pub exclusion: String,
}

/// `guarded` gives the globs of all read guards. It is called only if the call has a search.
pub(super) fn printed_files(
    call: &Call<'_>,
    guarded: impl FnOnce() -> Vec<Globs>,
) -> Lookup<PrintedFile> {
    let mut lookup = Lookup { found: Vec::new(), limit: None };
    let mut searches = call.script.searches().chain(searches_of_tool(call)).peekable();
    if searches.peek().is_none() {
        return lookup;
    }

    let guarded = guarded();
    let deadline = Instant::now() + SEARCH_TIME;
    for search in searches.filter(|search| !search.folder.starts_with(UNKNOWN)) {
        if Instant::now() > deadline {
            lookup.limit = Some(Limit::SearchTime);
            break;
        }

        let mut files = Vec::new();
        let result = add_printed(&mut files, &call.site, &search, &guarded, deadline);
        lookup.limit = lookup.limit.or(result.err());
        lookup.found.extend(files.into_iter().map(|file| printed_file(&search, file)));
    }
    lookup
}

fn searches_of_tool(call: &Call<'_>) -> Vec<Search> {
    let Some(tool) = &call.tool.search else { return Vec::new() };
    let folder = files::canonical(&call.site.folder);
    if tool.paths.is_empty() {
        return tool.searches_of(&folder, &folder);
    }

    let mut searches = Vec::new();
    for path in &tool.paths {
        for place in call.site.meant_to_exist(path, call.respellings) {
            searches.extend(tool.searches_of(&place, &folder));
        }
    }
    searches
}

/// What was found before a limit was reached stays in `files`.
fn add_printed(
    files: &mut Vec<NamedFile>,
    call_site: &Site<'_>,
    search: &Search,
    guarded: &[Globs],
    deadline: Instant,
) -> Result<(), Limit> {
    let site = Site { folder: call_site.file(&search.folder, None).real, ..*call_site };
    let output = Output::new(&site, search);
    match &search.method {
        Method::AskGit { arguments, operands } => {
            files.extend(listed_by_git(&site, arguments, operands, guarded, &output)?);
            Ok(())
        }
        Method::Walk { roots, selection, printed } => {
            Walk::new(&site, selection, guarded, deadline).run(roots, |found| {
                if output.shows(printed, roots, found)? {
                    files.push(site.file(found.path, None));
                }
                Ok(())
            })
        }
    }
}

fn printed_file(search: &Search, file: NamedFile) -> PrintedFile {
    let name = file.given.file_name().unwrap_or(OsStr::new("")).to_string_lossy();
    let exclusion = search.program.exclusion(&name);
    PrintedFile { file: NamedFile { command: search.command, ..file }, exclusion }
}

fn listed_by_git(
    site: &Site<'_>,
    arguments: &[String],
    operands: &[String],
    guarded: &[Globs],
    output: &Output<'_>,
) -> Result<Vec<NamedFile>, Limit> {
    let needs_repository = !arguments.iter().any(|argument| argument == "--no-index");
    if !site.folder.is_dir() || (needs_repository && checkout::root(&site.folder).is_none()) {
        return Ok(Vec::new());
    }

    let mut question = vec!["-c", "grep.fullName=false", "-c", "color.grep=never"];
    question.extend(arguments.iter().map(String::as_str));
    let answer = git::run(site.environment, &site.folder, &question).map_err(|_| Limit::Git)?;
    if answer.cut || answer.exit_code.is_none() {
        return Err(Limit::Git);
    }

    // Where git refuses the question, it refuses the agent's search too, and that prints nothing.
    let mut files = Vec::new();
    for listed in answer.stdout.split_terminator('\0') {
        let in_revision =
            operands.iter().find_map(|revision| listed.strip_prefix(revision)?.strip_prefix(':'));
        let path = files::without_dots(&site.folder.join(in_revision.unwrap_or(listed)));
        let file = NamedFile { real: path.clone(), given: path, command: None };
        let names = site.names_in_project(&file);
        let is_guarded = names.iter().any(|name| guarded.iter().any(|globs| globs.cover(name)));
        if is_guarded && output.may_show_lines_of(listed) {
            files.push(file);
        }
    }
    Ok(files)
}
