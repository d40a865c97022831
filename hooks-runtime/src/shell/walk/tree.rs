//! Goes through the statements of a syntax tree. Every branch is walked, since any of them may run.

use std::mem::take;

use shuck_ast::{
    self as ast, BinaryOp, CompoundCommand, RedirectKind, RedirectTarget, Stmt, StmtSeq,
};

use super::Walk;
use super::words::Lifetime;
use crate::base::text::is_among;
use crate::patterns::limits::Limit;
use crate::shell::{Command, Redirection, UNKNOWN};

impl Walk {
    pub(super) fn sequence(&mut self, sequence: &StmtSeq, source: &str) -> String {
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

        let output = if let ast::Command::Simple(simple) = &statement.command {
            self.simple(simple, statement, source)
        } else {
            let output = self.construct(statement, source);
            self.redirect_construct(output, statement, source)
        };
        if statement.negated {
            self.break_chain();
        }
        output
    }

    fn simple(&mut self, simple: &ast::SimpleCommand, statement: &Stmt, source: &str) -> String {
        let mut command = self.new_command();
        self.expand_into(&mut command.words, &simple.name, source);
        for word in &simple.args {
            self.expand_into(&mut command.words, word, source);
        }

        let lifetime =
            if command.words.is_empty() { Lifetime::RestOfScript } else { Lifetime::OneCommand };
        for assignment in &simple.assignments {
            command.assignments.push(self.assignment(assignment, lifetime, source));
        }

        self.redirect(&mut command, statement, source);
        self.run(command)
    }

    /// Any statement but a simple command, apart from its redirections.
    fn construct(&mut self, statement: &Stmt, source: &str) -> String {
        match &statement.command {
            ast::Command::Binary(binary) => return self.binary(binary, source),
            ast::Command::Compound(compound) => return self.compound(compound, statement, source),
            ast::Command::Function(function) => {
                self.in_subshell(|walk| walk.statement(&function.body, source));
            }
            ast::Command::Decl(declaration) => self.declaration(declaration, source),
            _ => self.substitutions_in(statement.span, source),
        }
        String::new()
    }

    /// The redirections of a construct, as in `{ a; b; } > file`, are listed as a command with no words
    /// that gets the construct's `output`.
    fn redirect_construct(&mut self, output: String, statement: &Stmt, source: &str) -> String {
        if statement.redirects.is_empty() {
            return output;
        }
        let mut command = Command { input: output, ..self.new_command() };
        self.redirect(&mut command, statement, source);
        self.run(command)
    }

    /// A command such as `export`, `local` or `declare`.
    fn declaration(&mut self, declaration: &ast::DeclClause, source: &str) {
        let mut command = self.new_command();
        command.words.push(declaration.variant.to_string());
        for operand in &declaration.operands {
            match operand {
                ast::DeclOperand::Assignment(assignment) => {
                    command.words.push(self.assignment(assignment, Lifetime::RestOfScript, source));
                }
                ast::DeclOperand::Name(variable) => command.words.push(variable.name.to_string()),
                ast::DeclOperand::Flag(word) | ast::DeclOperand::Dynamic(word) => {
                    self.expand_into(&mut command.words, word, source);
                }
            }
        }
        self.run(command);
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
        match compound {
            CompoundCommand::Subshell(body) => self.in_subshell(|walk| walk.sequence(body, source)),
            CompoundCommand::BraceGroup(body) => self.sequence(body, source),
            CompoundCommand::Time(timed) => match &timed.command {
                Some(command) => self.statement(command, source),
                None => String::new(),
            },
            CompoundCommand::Coproc(coprocess) => self.statement(&coprocess.body, source),
            CompoundCommand::If(choice) => self.if_branches(choice, source),
            CompoundCommand::Case(choice) => self.case_branches(choice, source),
            CompoundCommand::For(each) => self.for_loop(each, source),
            CompoundCommand::While(repeated) => {
                self.test_and_body(&repeated.condition, &repeated.body, source)
            }
            CompoundCommand::Until(repeated) => {
                self.test_and_body(&repeated.condition, &repeated.body, source)
            }
            CompoundCommand::ArithmeticFor(counted) => {
                let header = counted.left_paren_span.merge(counted.right_paren_span);
                self.substitutions_in(header, source);
                self.sequence(&counted.body, source)
            }
            CompoundCommand::Select(menu) => {
                for word in &menu.words {
                    self.expand(word, source);
                }
                self.sequence(&menu.body, source)
            }
            _ => {
                self.substitutions_in(statement.span, source);
                String::new()
            }
        }
    }

    fn test_and_body(&mut self, test: &StmtSeq, body: &StmtSeq, source: &str) -> String {
        let mut output = self.sequence(test, source);
        output += &self.sequence(body, source);
        output
    }

    fn if_branches(&mut self, choice: &ast::IfCommand, source: &str) -> String {
        let mut output = self.test_and_body(&choice.condition, &choice.then_branch, source);
        for (test, body) in &choice.elif_branches {
            output += &self.test_and_body(test, body, source);
        }
        if let Some(body) = &choice.else_branch {
            output += &self.sequence(body, source);
        }
        output
    }

    fn case_branches(&mut self, choice: &ast::CaseCommand, source: &str) -> String {
        self.expand(&choice.word, source);
        for pattern in choice.cases.iter().flat_map(|case| &case.patterns) {
            self.substitutions_in(pattern.span, source);
        }

        let mut output = String::new();
        for case in &choice.cases {
            output += &self.sequence(&case.body, source);
        }
        output
    }

    /// The body is walked with each value, so that `for f in a b; do rm "$f"; done` names both files.
    fn for_loop(&mut self, each: &ast::ForCommand, source: &str) -> String {
        let mut values = Vec::new();
        for word in each.words.iter().flatten() {
            self.expand_into(&mut values, word, source);
        }
        if values.is_empty() {
            values.push(UNKNOWN.to_string());
        }

        let name = each.targets.first().and_then(|target| target.name.as_deref()).unwrap_or("");
        let span = each.body.span;
        let body_bytes = source.get(span.start.offset()..span.end.offset()).map_or(0, str::len);
        let mut output = String::new();
        for (number, value) in values.into_iter().enumerate() {
            if number > 0 && !self.spend_spare_room(body_bytes) {
                self.note(Limit::Expansion);
                break;
            }
            self.variables.insert(name.to_owned(), value);
            let uses_before = self.variable_uses;
            output += &self.in_subshell(|walk| walk.sequence(&each.body, source));
            // A body that uses no variable is the same for every value.
            if self.variable_uses == uses_before {
                break;
            }
        }
        self.break_chain();
        output
    }

    /// Spends `bytes` only if that leaves room for the commands after the loop.
    fn spend_spare_room(&mut self, bytes: usize) -> bool {
        self.room >= self.spare_room + bytes && self.spend(bytes)
    }

    /// Gives `command` the redirections of `statement`.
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
            if is_output && target == "/dev/null" {
                command.discards_output = true;
            }
            if !is_among(&target, "/dev/null /dev/stdout /dev/stderr /dev/tty") {
                command.redirections.push((kind, target));
            }
        }
    }
}
