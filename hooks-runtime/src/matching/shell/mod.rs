//! The product's one understanding of shell. A script is parsed once, into the commands that it would
//! run. Guards, tier 2 rules and the rule gate all ask their questions of that list.

mod arguments;
mod bounds;
mod files;
mod looking;
mod notations;
mod option_tables;
mod parser;
mod pattern;
mod powershell;
mod purpose;
mod reads;
mod sed;
mod statements;
mod subjects;
mod walk;
mod words;
mod wrappers;

pub use arguments::Arguments;
pub use files::{Access, FileUse};
pub use option_tables::{known_programs, without_version};
pub use pattern::CommandPatterns;
pub use purpose::Purpose;
pub use reads::FileRead;
pub use statements::{is_one_chain, statements};

/// This stands in a word for text that only running the script could give, such as a variable's.
pub const UNKNOWN: char = '…';
/// This stands at the start of a path for the project's root, which a script can ask git or its client for.
pub const ROOT: char = '⌂';

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Syntax {
    Posix,
    PowerShell,
}

#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Script {
    /// Every command that may run, in order. One that runs another, as `sudo` does, is followed by it.
    pub commands: Vec<Command>,
    /// Some of the text was not understood, so more may run than `commands` holds.
    pub has_unparsed_part: bool,
}

#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Command {
    /// The program and its arguments, without their quotes. A bare assignment or redirection has none.
    pub words: Vec<String>,
    /// The program's name in lower case, without its folder or an ending such as `.exe`.
    pub program: String,
    /// Where it runs, as an absolute path or relative to the folder in which the script begins.
    pub folder: String,
    /// Commands with the same number are joined by `&&`, so each runs only if those before it passed.
    pub chain: usize,
    /// Each has the form `NAME=value`.
    assignments: Vec<String>,
    redirections: Vec<(Redirection, String)>,
    /// As much of its standard input as the script itself shows.
    input: String,
    is_piped: bool,
    /// If it runs another command, this is how many of the words are its own.
    own_words: Option<usize>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
enum Redirection {
    Reads,
    Replaces,
    Appends,
}

impl Script {
    pub fn parse(text: &str, syntax: Syntax) -> Self {
        bounds::parse(text, syntax)
    }
}

impl Command {
    pub fn arguments(&self) -> Arguments<'_> {
        Arguments::of(&self.program, self.words.get(1..).unwrap_or_default())
    }

    /// The folder that its paths start from, which `git -C` changes.
    pub fn working_folder(&self) -> String {
        if self.program != "git" {
            return self.folder.clone();
        }
        let arguments = self.arguments();
        let verb_at = arguments.operands.first().map_or(usize::MAX, |it| it.position);
        let moves = arguments.options.iter().filter(|it| it.name == "-C" && it.position < verb_at);
        // Each one makes the path longer, so a script must not be able to give thousands.
        let folders = moves.filter_map(|it| it.value).take(8);
        folders.fold(self.folder.clone(), |folder, next| within(&folder, next))
    }

    /// As much of its standard output as the script itself shows.
    fn output(&self) -> String {
        let texts = self.words.get(1..).unwrap_or_default();
        let is_option = |word: &&String| is_among(word, "-n -e -E -ne -en --");
        let texts = Vec::from_iter(texts.iter().skip_while(is_option).map(String::as_str));
        let with_breaks = |text: String| text.replace("\\n", "\n") + "\n";
        match self.program.as_str() {
            "echo" | "write-output" => with_breaks(texts.join(" ")),
            "printf" => with_breaks(
                texts
                    .iter()
                    .skip_while(|it| it.starts_with("%s"))
                    .fold(String::new(), |text, next| text + next + "\n"),
            ),
            "git" if texts == ["rev-parse", "--show-toplevel"] => ROOT.to_string(),
            "" | "tee" => self.input.clone(),
            "cat" if texts.iter().all(|it| *it == "-") => self.input.clone(),
            _ => String::new(),
        }
    }
}

fn program_name(word: &str) -> String {
    let name = word.rsplit(['/', '\\']).next().unwrap_or(word).to_ascii_lowercase();
    let bare = [".exe", ".cmd", ".bat"].iter().find_map(|ending| name.strip_suffix(ending));
    bare.map(str::to_owned).unwrap_or(name)
}

/// `path` as it is seen from where the script begins, for a command that runs in `folder`.
fn within(folder: &str, path: &str) -> String {
    let is_rooted =
        path.starts_with(['/', '\\', '~', UNKNOWN, ROOT]) || path.get(1..2) == Some(":");
    if is_rooted || folder.is_empty() { path.to_owned() } else { format!("{folder}/{path}") }
}

/// `list` has a space between its items. Such lists keep the tables of this module short.
fn is_among(word: &str, list: &str) -> bool {
    let (word, list) = (word.as_bytes(), list.as_bytes());
    let is_gap = |at: usize| list.get(at).is_none_or(|byte| *byte == b' ');
    // Every shell call asks this of dozens of lists, so only the places of the last byte are tried.
    let Some(last) = word.last().filter(|_| !word.contains(&b' ')) else { return false };
    memchr::memchr_iter(*last, list).any(|at| {
        is_gap(at + 1) && list[..=at].ends_with(word) && is_gap(at.wrapping_sub(word.len()))
    })
}

/// If `script` runs exactly `command` and ends with its exit code, this gives the folder in which it
/// runs, relative to where the script begins. Only a leading `cd` and a final `2>&1` may be added.
pub fn folder_of_run(script: &str, command: &str) -> Option<String> {
    let command = command.trim();
    let is_command = |text: &str| {
        let text = text.trim();
        // Outside quotes, the amount of space between words makes no difference.
        let is_plain = |it: &str| !it.contains(['\'', '"', '\\', '\n']);
        [text, text.strip_suffix(" 2>&1").unwrap_or(text)].into_iter().any(|it| {
            it == command
                || (is_plain(it)
                    && is_plain(command)
                    && it.split_ascii_whitespace().eq(command.split_ascii_whitespace()))
        })
    };
    if is_command(script) {
        return Some(".".to_owned());
    }
    let (first, _) = script.split_once("&&").filter(|(_, rest)| is_command(rest))?;
    let parsed = Script::parse(&format!("{first}&& true"), Syntax::Posix);
    let [entering, next] = parsed.commands.as_slice() else { return None };
    let is_certain = !parsed.has_unparsed_part
        && entering.chain == next.chain
        && entering.program == "cd"
        && entering.words.len() == 2
        && !next.folder.contains(['*', '?', '[', '{', UNKNOWN, ROOT]);
    is_certain.then(|| next.folder.clone())
}

#[cfg(test)]
mod tests;
