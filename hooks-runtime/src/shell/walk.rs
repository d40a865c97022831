//! Walks a syntax tree, and lists the commands in it. Each step returns as much of its standard output
//! as the script shows, since that text may be piped into a shell or a file.

use std::collections::BTreeMap;
use std::mem::take;

use shuck_ast::{
    self as ast, BinaryOp, CompoundCommand, RedirectKind, RedirectTarget, Stmt, StmtSeq,
};

use super::folders::{self, Folders};
use super::wrappers::{self, Inner, Wrapped};
use super::{
    Command, Redirection, Script, Syntax, UNKNOWN, is_among, meaning, parser, powershell,
    program_name, rough, within,
};
use crate::patterns::limits::{LONGEST_FOLDER, Limit};

/// How many times a command may be wrapped in another, or a script in a script.
const DEEPEST: usize = 16;
/// Loops, variables and wrappers multiply text. The walk stops when it has made this many bytes for
/// each byte of the script, plus the second number.
const ROOM_FOR_A_BYTE: usize = 32;
const LEAST_ROOM: usize = 2 * 1024 * 1024;
/// These can succeed although the command that they run fails, or is never run.
const HIDING_FAILURE: &str = "find fd fdfind trap xargs parallel setsid watch script git";

#[derive(Default)]
pub(super) struct Walk {
    script: Script,
    folders: Folders,
    /// The variables that the script itself has set.
    pub variables: BTreeMap<String, String>,
    /// How often the value of one of them has been asked for.
    pub variable_uses: usize,
    chain: usize,
    chains: usize,
    depth: usize,
    room: usize,
    /// A loop's body is walked for more than its first value only while this much room is left.
    spare_room: usize,
    /// What the next command gets through a pipe.
    piped: Option<String>,
    /// The commands that are listed now come from a rough reading.
    is_guessing: bool,
}

impl Walk {
    pub fn whole(text: &str, syntax: Syntax) -> Script {
        let room = LEAST_ROOM + ROOM_FOR_A_BYTE * text.len();
        let mut walk = Self { room, spare_room: room / 2, ..Self::default() };
        walk.text(text, syntax);
        walk.script
    }

    /// Takes `bytes` from the room that is left, and returns whether there was enough.
    pub fn spend(&mut self, bytes: usize) -> bool {
        self.room = self.room.saturating_sub(bytes + 1);
        if self.room == 0 {
            self.note(Limit::Expansion);
        }
        self.room > 0
    }

    pub fn note(&mut self, limit: Limit) {
        self.script.limits.insert(limit);
    }

    pub fn has_met(&self, limit: Limit) -> bool {
        self.script.limits.contains(&limit)
    }

    /// Lists the commands that `text` seems to hold, when the parser could not read it.
    pub fn guess_at(&mut self, text: &str) {
        self.note(Limit::Syntax);
        if self.is_guessing || !self.spend(text.len()) {
            return;
        }
        self.is_guessing = true;
        let piped = self.piped.take();
        self.apart(|walk| {
            for guess in rough::commands(text) {
                walk.break_chain();
                let Command { words, assignments, redirections, .. } = guess;
                let command = walk.new_command();
                walk.run(Command { words, assignments, redirections, ..command });
            }
        });
        self.piped = piped;
        self.is_guessing = false;
    }

    pub fn folder(&self) -> &str {
        &self.folders.present
    }

    /// Walks the script `text`.
    pub fn text(&mut self, text: &str, syntax: Syntax) -> String {
        if self.depth >= DEEPEST {
            self.note(Limit::Nesting);
            return String::new();
        }
        if !self.spend(text.len()) {
            return String::new();
        }
        if let Some(words) = parser::plain_words(text) {
            let command = self.new_command();
            return self.run(Command { words, ..command });
        }
        let parsed = match syntax {
            Syntax::Posix => parser::tree_to_list(text),
            Syntax::PowerShell => parser::tree_to_list(&powershell::as_posix(text)),
        };
        let (tree, source) = match parsed {
            Ok(parsed) => parsed,
            Err(limit) => {
                self.note(limit);
                return String::new();
            }
        };
        match parser::limit_of(&tree) {
            Some(Limit::Syntax) => self.guess_at(text),
            Some(limit) => self.note(limit),
            None => {}
        }
        self.depth += 1;
        let output = self.sequence(&tree.file.body, &source);
        self.depth -= 1;
        output
    }

    /// Does `work` as a subshell would, which keeps its folder, its exports and its chain to itself.
    pub fn apart<T>(&mut self, work: impl FnOnce(&mut Self) -> T) -> T {
        self.spend(self.folder().len());
        let folder = self.folders.present.clone();
        let chain = self.chain;
        let scope = self.script.exports.open_scope();
        let result = work(self);
        self.script.exports.close_scope(scope);
        self.folders.present = folder;
        self.chain = chain;
        result
    }

    pub fn break_chain(&mut self) {
        self.chains += 1;
        self.chain = self.chains;
    }

    pub fn sequence(&mut self, sequence: &StmtSeq, source: &str) -> String {
        let mut output = String::new();
        for statement in sequence.iter() {
            self.break_chain();
            output += &self.statement(statement, source);
        }
        self.break_chain();
        output
    }

    fn statement(&mut self, statement: &Stmt, source: &str) -> String {
        if self.room == 0 {
            return String::new();
        }
        let output = match &statement.command {
            ast::Command::Simple(simple) => self.simple(simple, statement, source),
            other => {
                let output = self.other(other, statement, source);
                if statement.redirects.is_empty() {
                    return self.ended(statement, output);
                }
                let mut command = Command { input: output, ..self.new_command() };
                self.redirect(&mut command, statement, source);
                self.run(command)
            }
        };
        self.ended(statement, output)
    }

    fn ended(&mut self, statement: &Stmt, output: String) -> String {
        if statement.negated {
            self.break_chain();
        }
        output
    }

    fn new_command(&mut self) -> Command {
        Command {
            folder: self.folder().to_owned(),
            chain: self.chain,
            is_guess: self.is_guessing,
            is_piped: self.piped.is_some(),
            input: self.piped.take().unwrap_or_default(),
            ..Command::default()
        }
    }

    fn simple(&mut self, simple: &ast::SimpleCommand, statement: &Stmt, source: &str) -> String {
        let mut command = self.new_command();
        for word in std::iter::once(&simple.name).chain(&simple.args) {
            self.expand_into(&mut command.words, word, source);
        }
        for assignment in &simple.assignments {
            command.assignments.push(self.assignment(assignment, command.words.is_empty(), source));
        }
        self.redirect(&mut command, statement, source);
        self.run(command)
    }

    fn other(&mut self, command: &ast::Command, statement: &Stmt, source: &str) -> String {
        match command {
            ast::Command::Binary(binary) => return self.binary(binary, source),
            ast::Command::Compound(compound) => return self.compound(compound, statement, source),
            ast::Command::Function(function) => {
                self.apart(|walk| walk.statement(&function.body, source));
            }
            ast::Command::Decl(declaration) => {
                let mut command = self.new_command();
                command.words.push(declaration.variant.to_string());
                for operand in &declaration.operands {
                    match operand {
                        ast::DeclOperand::Assignment(it) => {
                            command.words.push(self.assignment(it, true, source));
                        }
                        ast::DeclOperand::Name(it) => command.words.push(it.name.to_string()),
                        ast::DeclOperand::Flag(word) | ast::DeclOperand::Dynamic(word) => {
                            self.expand_into(&mut command.words, word, source);
                        }
                    }
                }
                self.run(command);
            }
            _ => self.substitutions_in(statement.span, source),
        }
        String::new()
    }

    fn binary(&mut self, binary: &ast::BinaryCommand, source: &str) -> String {
        let mut output = self.statement(&binary.left, source);
        if binary.op != BinaryOp::And {
            self.break_chain();
        }
        if matches!(binary.op, BinaryOp::Pipe | BinaryOp::PipeAll) {
            self.piped = Some(take(&mut output));
        }
        output += &self.statement(&binary.right, source);
        self.piped = None;
        if binary.op == BinaryOp::Or {
            self.break_chain();
        }
        output
    }

    fn compound(&mut self, compound: &CompoundCommand, statement: &Stmt, source: &str) -> String {
        let bodies: Vec<&StmtSeq> = match compound {
            CompoundCommand::Subshell(body) => return self.apart(|it| it.sequence(body, source)),
            CompoundCommand::For(each) => return self.for_loop(each, source),
            CompoundCommand::Time(it) => {
                return it.command.iter().map(|it| self.statement(it, source)).collect();
            }
            CompoundCommand::Coproc(it) => return self.statement(&it.body, source),
            CompoundCommand::BraceGroup(body) => vec![body],
            CompoundCommand::If(it) => {
                let others = it.elif_branches.iter().flat_map(|(test, then)| [test, then]);
                let first = [&it.condition, &it.then_branch].into_iter();
                first.chain(others).chain(&it.else_branch).collect()
            }
            CompoundCommand::While(it) => vec![&it.condition, &it.body],
            CompoundCommand::Until(it) => vec![&it.condition, &it.body],
            CompoundCommand::ArithmeticFor(it) => {
                self.substitutions_in(it.left_paren_span.merge(it.right_paren_span), source);
                vec![&it.body]
            }
            CompoundCommand::Select(it) => {
                it.words.iter().for_each(|word| drop(self.expand(word, source)));
                vec![&it.body]
            }
            CompoundCommand::Case(it) => {
                self.expand(&it.word, source);
                let patterns = it.cases.iter().flat_map(|case| &case.patterns);
                patterns.for_each(|pattern| self.substitutions_in(pattern.span, source));
                it.cases.iter().map(|case| &case.body).collect()
            }
            _ => {
                self.substitutions_in(statement.span, source);
                Vec::new()
            }
        };
        bodies.into_iter().map(|body| self.sequence(body, source)).collect()
    }

    /// The body is walked with each value, so that `for f in a b; do rm "$f"; done` names both files.
    fn for_loop(&mut self, each: &ast::ForCommand, source: &str) -> String {
        let mut values = Vec::new();
        each.words.iter().flatten().for_each(|word| self.expand_into(&mut values, word, source));
        values.extend(values.is_empty().then(|| UNKNOWN.to_string()));
        let name = each.targets.first().and_then(|it| it.name.as_deref()).unwrap_or_default();
        let span = each.body.span;
        let body = source.get(span.start.offset()..span.end.offset()).unwrap_or_default();
        let mut output = String::new();
        for (number, value) in values.into_iter().enumerate() {
            if number > 0 && (self.room < self.spare_room + body.len() || !self.spend(body.len())) {
                self.note(Limit::Expansion);
                break;
            }
            self.variables.insert(name.to_owned(), value);
            let uses_before = self.variable_uses;
            output += &self.apart(|walk| walk.sequence(&each.body, source));
            // A body that uses no variable is the same for every value.
            if self.variable_uses == uses_before {
                break;
            }
        }
        self.break_chain();
        output
    }

    fn redirect(&mut self, command: &mut Command, statement: &Stmt, source: &str) {
        for redirect in &statement.redirects {
            let target = match &redirect.target {
                RedirectTarget::Word(word) => self.expand(word, source),
                RedirectTarget::Heredoc(document) => self.here_document(&document.body, source),
            };
            let is_descriptor = target.bytes().all(|byte| byte.is_ascii_digit() || byte == b'-');
            let kind = match redirect.kind {
                RedirectKind::HereDoc | RedirectKind::HereDocStrip | RedirectKind::HereString => {
                    command.input = target;
                    continue;
                }
                RedirectKind::DupInput | RedirectKind::DupOutput if is_descriptor => continue,
                RedirectKind::Input | RedirectKind::DupInput => Redirection::Reads,
                RedirectKind::Append | RedirectKind::ReadWrite => Redirection::Appends,
                _ => Redirection::Replaces,
            };
            let is_output = kind != Redirection::Reads && matches!(redirect.fd, None | Some(1));
            command.discards_output |= is_output && target == "/dev/null";
            if !is_among(&target, "/dev/null /dev/stdout /dev/stderr /dev/tty") {
                command.redirections.push((kind, target));
            }
        }
    }

    /// Lists `command`, and then the commands that it runs in its turn.
    fn run(&mut self, mut command: Command) -> String {
        command.program = command.words.first().map(|it| program_name(it)).unwrap_or_default();
        let texts = command.words.iter().chain([&command.input, &command.folder]);
        if !self.spend(texts.map(|text| text.len() + 1).sum()) {
            return String::new();
        }
        if let Err(limit) = self.folders.follow(&command) {
            self.note(limit);
        }
        if command.program == "git" && folders::working_folder(&command).is_none() {
            self.note(Limit::PathLength);
        }
        self.follow_exports(&command);
        let scope = self.script.exports.open_scope();
        for (name, value) in command.assignments.iter().filter_map(|text| text.split_once('=')) {
            self.export(name, Some(value));
        }
        command.moment = self.script.exports.now();

        let wrapped = wrappers::unwrap(&command);
        command.own_words = wrapped.as_ref().map(|wrapped| wrapped.own_words);
        let is_redirected =
            command.redirections.iter().any(|(kind, _)| *kind != Redirection::Reads);
        let mut output = if is_redirected { String::new() } else { command.output() };
        let number = self.script.commands.len();
        self.script.commands.push(command);
        if let Some(wrapped) = wrapped {
            output += &self.run_inner(number, wrapped);
        }
        self.script.exports.close_scope(scope);
        output
    }

    /// Lists what the command with this number runs.
    fn run_inner(&mut self, number: usize, wrapped: Wrapped) -> String {
        if self.depth >= DEEPEST {
            self.note(Limit::Nesting);
            return String::new();
        }
        let wrapper = &self.script.commands[number];
        let has_input = wrapped.passes_input && (wrapper.is_piped || !wrapper.input.is_empty());
        let input = has_input.then(|| wrapper.input.clone());
        let hides_failure = is_among(&wrapper.program, HIDING_FAILURE);
        let mut folder = match &wrapped.folder {
            Some(entered) => within(self.folder(), entered),
            None => self.folder().to_owned(),
        };
        if folder.len() > LONGEST_FOLDER {
            self.note(Limit::PathLength);
            folder = UNKNOWN.to_string();
        }
        let mut output = String::new();
        self.depth += 1;
        for inner in wrapped.inner {
            if !self.spend(input.as_ref().map_or(0, String::len)) {
                break;
            }
            output += &self.apart(|walk| {
                walk.folders.present = folder.clone();
                walk.piped = input.clone();
                if hides_failure {
                    walk.break_chain();
                }
                match inner {
                    Inner::Script(text, syntax) => walk.text(&text, syntax),
                    Inner::Words { assignments, words } => {
                        let command = walk.new_command();
                        walk.run(Command { assignments, words, ..command })
                    }
                    Inner::Beyond(limit) => {
                        walk.note(limit);
                        String::new()
                    }
                }
            });
            self.piped = None;
        }
        self.depth -= 1;
        output
    }

    /// Notes what `command` does to the environment of the commands after it.
    fn follow_exports(&mut self, command: &Command) {
        let has_option = |letter: char| {
            command.words.iter().any(|word| word.starts_with('-') && word.contains(letter))
        };
        let exports = match command.program.as_str() {
            "export" => !has_option('n'),
            "declare" | "typeset" | "local" if has_option('x') => true,
            // This is how `cmd` exports a variable.
            "set" if command.words.len() == 2 && command.words[1].contains('=') => true,
            "unset" => false,
            "" => return self.update_exported(&command.assignments),
            _ => return,
        };
        for word in command.words.iter().skip(1).filter(|word| !word.starts_with('-')) {
            let (name, value) = match word.split_once('=') {
                Some((name, value)) => (name, Some(value.to_owned())),
                None => (word.as_str(), self.variables.get(word).cloned()),
            };
            if !self.spend(value.as_ref().map_or(0, String::len)) {
                return;
            }
            self.export(name, value.as_deref().filter(|_| exports));
        }
    }

    /// On its own, an assignment reaches later commands only if its variable is exported already.
    fn update_exported(&mut self, assignments: &[String]) {
        for (name, value) in assignments.iter().filter_map(|text| text.split_once('=')) {
            let exports = &self.script.exports;
            if exports.value_at(name, exports.now()).is_some() {
                self.export(name, Some(value));
            }
        }
    }

    fn export(&mut self, name: &str, value: Option<&str>) {
        self.script.exports.set(name, value);
        if let Some(same) = meaning::variable_with_same_effect(name, value) {
            self.script.exports.set(same, value);
        }
    }
}
