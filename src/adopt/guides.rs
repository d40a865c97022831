//! Finds the commands that a project's rule files name, and those that they forbid. All of it stays text.

use ghost_runtime::base::text::{is_among, up_to};
use ghost_runtime::project::rule_files::scope::{FOLDER_FILES, PLACES};

use super::packages::Package;

const FOR_CONTRIBUTORS: [&str; 2] = ["CONTRIBUTING.md", ".github/CONTRIBUTING.md"];
const NEGATIONS: &str = "never not don't dont avoid forbidden prohibited banned no cannot can't mustn't \
    shouldn't instead rather wrong bad ❌ 🚫";
/// These can stand between such a word and its command, as in "do not ever run the bare `pytest`".
const FILLERS: &str = "ever just simply directly run running use using call invoke execute try to the a bare \
    plain raw full whole entire any of than these this following command commands test tests suite with via by \
    it them that yourself";
const JOINING_WORDS: &str = "and or nor";
const ONLY_WORDS: &str = "only solely exclusively";
const SERVICES: &str = "docker database db postgres postgresql mysql redis browser browsers server \
    credentials key keys network";
/// Outside backticks, a command is known only by "run" and one of these.
const PLAIN_PROGRAMS: &str = "npm pnpm yarn bun make just cargo go pytest";

/// What a text says of a command.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Stance {
    Named,
    /// It is the only one to run.
    Only,
    /// It must not be run, or needs a service.
    Forbidden,
}

/// One command, as a file has it.
#[derive(Clone)]
pub struct Mention<'a> {
    /// The folder in which it is to be run.
    pub package: Package<'a>,
    pub command: String,
    pub stance: Stance,
}

/// What the rule files of this very folder say.
pub fn in_rule_files(package: Package<'_>) -> Vec<Mention<'_>> {
    let mut files = FOLDER_FILES.to_vec();
    files.push(".claude/CLAUDE.md");
    for (place, _) in PLACES {
        files.push(place);
        files.extend(package.matching(&format!("{place}/**")));
    }
    files.into_iter().flat_map(|file| in_text(package, &package.text(file))).collect()
}

pub fn for_contributors(package: Package<'_>) -> Vec<Mention<'_>> {
    FOR_CONTRIBUTORS.iter().flat_map(|file| in_text(package, &package.text(file))).collect()
}

/// Each command of a line of shell. A `cd` moves `folder`, which is `None` once it is not known.
pub fn in_shell_line<'a>(
    folder: &mut Option<Package<'a>>,
    line: &str,
    stance: Stance,
) -> Vec<Mention<'a>> {
    let mut mentions = Vec::new();
    for command in line.trim().trim_start_matches("$ ").split("&&").map(str::trim) {
        if let Some(path) = command.strip_prefix("cd ") {
            // The lines of an example often each start from the root.
            *folder = folder.and_then(|here| here.at(path).or(here.files.root().at(path)));
        } else if let Some(package) = *folder {
            mentions.push(Mention { package, command: command.to_owned(), stance });
        }
    }
    mentions
}

fn in_text<'a>(package: Package<'a>, text: &str) -> Vec<Mention<'a>> {
    let mut mentions = Vec::new();
    // What a line such as "Never run:" says of the list or the block below it.
    let mut announced = Stance::Named;
    // Text that was pasted from a page often has no-break spaces.
    let text = text.replace('\u{a0}', " ");
    let mut lines = text.lines().map(str::trim);
    while let Some(line) = lines.next() {
        if line.starts_with("```") || line.starts_with("~~~") {
            let block = lines.by_ref().take_while(|inner| !inner.starts_with(&line[..3]));
            mentions.extend(in_block(package, block, announced));
            announced = Stance::Named;
        } else if line.contains('`') {
            let is_item = words(up_to(line, &['`'])).is_empty();
            if !is_item {
                announced = Stance::Named;
            }
            mentions.extend(in_prose(package, line, announced));
        } else if !line.is_empty() {
            mentions.extend(in_plain_words(package, line));
            let announces = line.starts_with('#') || line.trim_end_matches('*').ends_with(':');
            announced = if announces { stance_after(line) } else { Stance::Named };
        }
    }
    mentions
}

fn in_block<'a, 't>(
    package: Package<'a>,
    lines: impl Iterator<Item = &'t str>,
    announced: Stance,
) -> Vec<Mention<'a>> {
    let mut mentions = Vec::new();
    let mut folder = Some(package);
    let mut of_comment_above = None;
    for line in lines {
        if line.is_empty() || line.starts_with('#') {
            // An example for any package, as after `cd <name>`, ends here.
            folder = folder.or(Some(package));
            of_comment_above = is_warning(line).then_some(Stance::Forbidden);
            continue;
        }
        let (code, comment) = line.split_once(" #").unwrap_or((line, ""));
        let stance = if is_warning(comment) {
            Stance::Forbidden
        } else {
            of_comment_above.unwrap_or(announced)
        };
        mentions.extend(in_shell_line(&mut folder, code, stance));
    }
    mentions
}

/// The code spans of one line. Those that only commas and "or" divide share their stance.
fn in_prose<'a>(package: Package<'a>, line: &str, announced: Stance) -> Vec<Mention<'a>> {
    let parts: Vec<_> = line.split('`').collect();
    let mut mentions = Vec::new();
    let mut shared = announced;
    for place in (1..parts.len() - 1).step_by(2) {
        let before = parts[place - 1];
        let is_joined = words(before).iter().all(|word| is_among(word, JOINING_WORDS))
            && (place == 1 || !before.contains(['.', ';', '—', '→']));
        if !is_joined {
            shared = stance_after(before);
        }

        let after = up_to(parts[place + 1], &['.', ';']);
        let is_last = place + 2 == parts.len();
        let stance = match shared {
            // Before another span, a "never" is about that one.
            Stance::Named
                if needs_service(after) || (is_last && warns_of_span(parts[place + 1])) =>
            {
                Stance::Forbidden
            }
            Stance::Named if is_said_to_be_all(after) => Stance::Only,
            stance => stance,
        };
        mentions.extend(in_shell_line(&mut Some(package), parts[place], stance));
    }
    mentions
}

/// A line without backticks, which may still say "never run npm test", or be a command by itself.
fn in_plain_words<'a>(package: Package<'a>, line: &str) -> Vec<Mention<'a>> {
    let Some(verb) = ["run ", "Run "].iter().filter_map(|verb| line.find(verb)).min() else {
        return Vec::new();
    };
    let (before, rest) = line.split_at(verb + "run ".len());
    let rest: Vec<_> = up_to(rest, &['.', ',', ';', '!']).split_whitespace().collect();
    let length = match rest[..] {
        ["pytest", ..] => 1,
        [_, "run", _, ..] => 3,
        [_, _, ..] => 2,
        _ => return Vec::new(),
    };
    if !is_among(rest[0], PLAIN_PROGRAMS) {
        return Vec::new();
    }
    vec![Mention { package, command: rest[..length].join(" "), stance: stance_after(before) }]
}

fn words(text: &str) -> Vec<String> {
    let text = text.to_lowercase().replace('’', "'");
    let words = text.split(|letter: char| !letter.is_alphabetic() && !"'❌🚫".contains(letter));
    words.filter(|word| !word.is_empty()).map(str::to_owned).collect()
}

/// What `lead` says of a command that follows it. "Never commit without running" forbids nothing.
fn stance_after(lead: &str) -> Stance {
    let sentence = lead.rsplit(['.', ';', ',', '!']).next().unwrap_or(lead);
    let words = words(sentence);
    let mut telling = words.iter().rev().skip_while(|word| is_among(word, FILLERS));
    let last = telling.next();
    // "It does not run" and "there is no" forbid nothing.
    let only_describes = telling.next().is_some_and(|verb| is_among(verb, "does did will is"));
    match last {
        Some(word) if is_among(word, NEGATIONS) && !only_describes => Stance::Forbidden,
        // "Lint only:" describes a command, and "only run" orders it.
        Some(word)
            if is_among(word, ONLY_WORDS) && words.iter().any(|word| is_among(word, "run use")) =>
        {
            Stance::Only
        }
        _ if needs_service(sentence) => Stance::Forbidden,
        _ => Stance::Named,
    }
}

/// Whether the `rest` of a line warns of the command before it. A later sentence does so only by saying "it".
fn warns_of_span(rest: &str) -> bool {
    let mut sentences = rest.split(['.', ';']);
    sentences.next().is_some_and(is_warning)
        || sentences
            .next()
            .is_some_and(|next| words(next).contains(&"it".to_owned()) && is_warning(next))
}

/// Whether a remark beside a command says not to run it.
fn is_warning(remark: &str) -> bool {
    let words = words(remark);
    let has = |list| words.iter().any(|word| is_among(word, list));
    let is_order = has("never do don't dont avoid") && stance_after(remark) == Stance::Forbidden;
    is_order || needs_service(remark) || has("forbidden prohibited ❌ 🚫")
}

fn needs_service(remark: &str) -> bool {
    let words = words(remark);
    let Some(verb) = words.iter().position(|word| is_among(word, "requires require needs")) else {
        return false;
    };
    words[verb..].iter().take(5).any(|word| is_among(word, SERVICES))
        && !words.iter().any(|word| is_among(word, "no not don't doesn't without"))
}

fn is_said_to_be_all(remark: &str) -> bool {
    let remark = words(remark).join(" ");
    remark == "only" || remark.starts_with("is the only") || remark.contains("nothing else")
}
