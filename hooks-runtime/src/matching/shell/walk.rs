//! Walks a syntax tree, and lists the commands in it. Each step returns as much of its standard output
//! as the script shows, since that text may be piped into a shell or a file.

use std::collections::BTreeMap;
use std::mem::{replace, take};

use shuck_ast::{
    self as ast, BinaryOp, CompoundCommand, RedirectKind, RedirectTarget, Stmt, StmtSeq,
};

use super::wrappers::{self, Inner};
use super::{
    Command, Redirection, Script, Syntax, UNKNOWN, parser, powershell, program_name, within,
};

/// How many times a command may be wrapped in another, or a script in a script.
const DEEPEST: usize = 16;
/// Loops, variables and wrappers multiply text. The walk stops when it has made this many bytes for
/// each byte of the script, plus the second number.
const ROOM_FOR_A_BYTE: usize = 32;
const LEAST_ROOM: usize = 256 * 1024;

#[derive(Default)]
pub(super) struct Walk {
    script: Script,
    folder: String,
    /// The variables that the script itself has set.
    pub variables: BTreeMap<String, String>,
    chain: usize,
    chains: usize,
    depth: usize,
    room: usize,
    /// A loop's body is walked for more than its first value only while this much room is left.
    spare_room: usize,
    /// What the next command gets through a pipe.
    piped: Option<String>,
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
        self.script.has_unparsed_part |= self.room == 0;
        self.room > 0
    }

    pub fn note_unparsed(&mut self) {
        self.script.has_unparsed_part = true;
    }

    pub fn folder(&self) -> &str {
        &self.folder
    }

    /// Walks the script `text`.
    pub fn text(&mut self, text: &str, syntax: Syntax) -> String {
        if self.depth >= DEEPEST || !self.spend(text.len()) {
            self.note_unparsed();
            return String::new();
        }
        if let Some(words) = parser::plain_words(text) {
            let command = self.new_command();
            return self.run(Command { words, ..command });
        }
        let tree = match syntax {
            Syntax::Posix => parser::tree(text),
            Syntax::PowerShell => parser::tree(&powershell::as_posix(text)),
        };
        self.script.has_unparsed_part |= tree.as_ref().is_none_or(|(it, _)| it.is_err());
        self.depth += 1;
        let output = tree.map(|(it, source)| self.sequence(&it.file.body, &source));
        self.depth -= 1;
        output.unwrap_or_default()
    }

    /// Does `work` as a subshell would, which keeps its folder and its chain to itself.
    pub fn apart<T>(&mut self, work: impl FnOnce(&mut Self) -> T) -> T {
        self.spend(self.folder.len());
        let outer = (self.folder.clone(), self.chain);
        let result = work(self);
        (self.folder, self.chain) = outer;
        result
    }

    fn break_chain(&mut self) {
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
        let (is_piped, input) = (self.piped.is_some(), take(&mut self.piped).unwrap_or_default());
        let (folder, chain) = (self.folder.clone(), self.chain);
        Command { folder, chain, input, is_piped, ..Command::default() }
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
        let mut output = String::new();
        for value in values {
            self.variables.insert(name.to_owned(), value);
            output += &self.apart(|walk| walk.sequence(&each.body, source));
            let body_bytes =
                each.body.span.end.offset().saturating_sub(each.body.span.start.offset());
            if self.room < self.spare_room + body_bytes || !self.spend(body_bytes) {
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
            if !super::is_among(&target, "/dev/null /dev/stdout /dev/stderr /dev/tty") {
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
        self.follow_folder(&command);
        let wrapped = wrappers::unwrap(&command);
        command.own_words = wrapped.as_ref().map(|it| it.own_words);
        let mut output = command.output();
        let is_redirected = command.redirections.iter().any(|it| it.0 != Redirection::Reads);
        let inner_input =
            wrapped.as_ref().filter(|it| it.passes_input).map(|_| command.input.clone());
        let is_piped = command.is_piped;
        self.script.commands.push(command);
        let Some(wrapped) = wrapped else {
            return if is_redirected { String::new() } else { output };
        };
        if self.depth >= DEEPEST {
            self.note_unparsed();
            return output;
        }
        self.depth += 1;
        for inner in wrapped.inner {
            self.spend(inner_input.as_ref().map_or(0, String::len));
            output += &self.apart(|walk| {
                walk.folder = wrapped
                    .folder
                    .as_deref()
                    .map_or(walk.folder.clone(), |it| within(&walk.folder, it));
                walk.piped =
                    inner_input.clone().filter(|it| (is_piped || !it.is_empty()) && walk.room > 0);
                match inner {
                    Inner::Script(text, syntax) => walk.text(&text, syntax),
                    Inner::Words { assignments, words } => {
                        let command = walk.new_command();
                        walk.run(Command { assignments, words, ..command })
                    }
                }
            });
            self.piped = None;
        }
        self.depth -= 1;
        output
    }

    fn follow_folder(&mut self, command: &Command) {
        let target = match command.program.as_str() {
            "cd" | "pushd" | "set-location" | "push-location" => {
                let is_option = |word: &&String| word.starts_with('-') && word.len() > 1;
                command.words.iter().skip(1).find(|word| !is_option(word)).map_or("~", |it| it)
            }
            "popd" | "pop-location" => "-",
            _ => return,
        };
        let next = match target {
            "-" => self.variables.get(EARLIER_FOLDER).cloned().unwrap_or(UNKNOWN.to_string()),
            target => within(&self.folder, target),
        };
        self.variables.insert(EARLIER_FOLDER.to_owned(), replace(&mut self.folder, next));
    }
}

/// No script can name a variable so.
const EARLIER_FOLDER: &str = "earlier folder";
