//! The statements of a script, for running it so that none can fail unnoticed.

use std::cmp::Reverse;
use std::ops::Range;

use shuck_ast::{
    self as ast, BinaryCommand, BinaryOp, CompoundCommand, Stmt, StmtSeq, StmtTerminator,
};

use super::parser;

/// Like `&&`, this never runs what follows after a failure, even under `set +e`.
const IN_PLACE_OF_AND: &str = "; code_=$?; [ $code_ = 0 ] || exit $code_;";

/// Whether the exit code of `script` tells of all that failed in it. That holds for commands that only
/// `&&` and `||` join.
pub fn is_one_chain(script: &str) -> bool {
    match parser::tree(script) {
        Ok((tree, _)) if tree.is_ok() => {
            matches!(tree.file.body.as_slice(), [only] if is_chain(only))
        }
        _ => false,
    }
}

fn is_in_background(statement: &Stmt) -> bool {
    matches!(statement.terminator, Some(StmtTerminator::Background(_)))
}

fn is_chain(statement: &Stmt) -> bool {
    if is_in_background(statement) {
        return false;
    }
    match &statement.command {
        ast::Command::Simple(_) | ast::Command::Builtin(_) | ast::Command::Decl(_) => true,
        ast::Command::Binary(joined) => {
            matches!(joined.op, BinaryOp::And | BinaryOp::Or)
                && is_chain(&joined.left)
                && is_chain(&joined.right)
        }
        _ => false,
    }
}

/// `script`, rewritten so that it ends at its first failure. `set -e` alone passes over a failure before
/// `&&`, and after `!`. A script that cannot be parsed gets only that.
pub fn stopping_at_failure(script: &str) -> String {
    let Some((tree, mut source)) = parser::tree(script).ok().filter(|(tree, _)| tree.is_ok())
    else {
        return format!("set -e; {script}");
    };

    let mut rewriting = Rewriting { source: &source, edits: Vec::new() };
    rewriting.sequence(&tree.file.body);
    let mut edits = rewriting.edits;

    // The last edit is made first, so that the places of the others stay true.
    edits.sort_by_key(|edit| Reverse(edit.place.start));
    for edit in edits {
        source.replace_range(edit.place, edit.text);
    }
    format!("set -e; {}", parser::unmasked(&source))
}

struct Rewriting<'a> {
    source: &'a str,
    edits: Vec<Edit>,
}

struct Edit {
    place: Range<usize>,
    text: &'static str,
}

impl Rewriting<'_> {
    fn sequence(&mut self, sequence: &StmtSeq) {
        for statement in sequence.iter() {
            if !is_in_background(statement) {
                self.statement(statement);
            }
        }
    }

    /// The failure of `statement` is nothing that the script itself deals with.
    fn statement(&mut self, statement: &Stmt) {
        match &statement.command {
            ast::Command::Binary(joined) if joined.op == BinaryOp::And => {
                if !self.is_conditional(joined) {
                    let place = joined.op_span.start.offset()..joined.op_span.end.offset();
                    self.edits.push(Edit { place, text: IN_PLACE_OF_AND });
                    self.statement(&joined.left);
                }
                self.statement(&joined.right);
            }
            ast::Command::Binary(joined) if joined.op == BinaryOp::Or => {
                self.statement(&joined.right)
            }
            _ if statement.negated => {
                if let Some(end) = end_of(statement) {
                    self.edits.push(Edit { place: end..end, text: " || exit" });
                }
            }
            ast::Command::Binary(piped) => {
                self.statement(&piped.left);
                self.statement(&piped.right);
            }
            ast::Command::Compound(compound) => {
                for body in bodies_of(compound) {
                    self.sequence(body);
                }
            }
            _ => {}
        }
    }

    /// Whether it is a short `if`, such as `[ -f .env ] && . ./.env` or `grep TODO a && exit 1`. Where only a
    /// message follows a test, the test itself is what the line is for.
    fn is_conditional(&self, joined: &BinaryCommand) -> bool {
        if leaves(&joined.right) {
            return true;
        }

        let mut first = &*joined.left;
        while let ast::Command::Binary(inner) = &first.command
            && inner.op == BinaryOp::And
            && self.runs_one_of(&inner.right, &["test", "[", "echo", "printf"])
        {
            first = &inner.left;
        }
        self.runs_one_of(first, &["test", "["])
            && !self.runs_one_of(&joined.right, &["echo", "printf", "true", ":"])
    }

    fn runs_one_of(&self, statement: &Stmt, programs: &[&str]) -> bool {
        match &statement.command {
            ast::Command::Simple(simple) => programs.contains(&simple.name.span.slice(self.source)),
            _ => false,
        }
    }
}

/// Whether it ends in `exit`, `break`, `continue` or `return`.
fn leaves(statement: &Stmt) -> bool {
    match &statement.command {
        ast::Command::Builtin(_) => true,
        ast::Command::Compound(CompoundCommand::BraceGroup(body)) => {
            body.as_slice().last().is_some_and(leaves)
        }
        _ => false,
    }
}

/// Where the text of a command or a pipe ends. The parser does not say that for a block.
fn end_of(statement: &Stmt) -> Option<usize> {
    let end = match &statement.command {
        ast::Command::Simple(simple) => {
            simple.args.last().unwrap_or(&simple.name).span.end.offset()
        }
        ast::Command::Binary(piped) => end_of(&piped.right)?,
        _ => return None,
    };
    let redirected = statement.redirects.iter().map(|redirect| redirect.span.end.offset());
    redirected.chain([end]).max()
}

/// A condition may be false, and so is not among them.
fn bodies_of(compound: &CompoundCommand) -> Vec<&StmtSeq> {
    match compound {
        CompoundCommand::Subshell(body) | CompoundCommand::BraceGroup(body) => vec![body],
        CompoundCommand::For(each) => vec![&each.body],
        CompoundCommand::While(repeated) => vec![&repeated.body],
        CompoundCommand::Until(repeated) => vec![&repeated.body],
        CompoundCommand::Case(choice) => choice.cases.iter().map(|case| &case.body).collect(),
        CompoundCommand::If(choice) => {
            let mut bodies = vec![&choice.then_branch];
            bodies.extend(choice.elif_branches.iter().map(|(_, body)| body));
            bodies.extend(&choice.else_branch);
            bodies
        }
        _ => Vec::new(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_chain_reports_each_failure() {
        for script in ["npm test", "cd a && ! grep -r 'x|y;' . || exit 1\n", "A=1 make 2>&1;"] {
            assert!(is_one_chain(script), "{script}");
        }
        for script in
            ["a | b", "a; b", "a\nb", "a && (b; c)", "for x in a; do $x; done", "a &", "a '"]
        {
            assert!(!is_one_chain(script), "{script}");
        }
    }

    #[test]
    fn each_failure_that_set_e_would_pass_over_is_brought_out() {
        for (script, wanted) in [
            ("a && b &&\n c\nd é", "a ; b ;\n c\nd é"),
            ("a && b || c; d || e && f", "a && b || c; d || e ; f"),
            (
                "! a 'b c' 2>/dev/null; ! d | e # f",
                "! a 'b c' 2>/dev/null || exit; ! d | e || exit # f",
            ),
            ("! a <<END\nb && c\nEND\nd", "! a <<END || exit\nb && c\nEND\nd"),
            ("for x in y; do (a && b) | c; done", "for x in y; do (a ; b) | c; done"),
            ("if a && b; then c && d; fi", "if a && b; then c ; d; fi"),
            (
                "[ a ] && [ b ] && c; d && { e; exit 1; }; f && g &",
                "[ a ] && [ b ] && c; d && { e; exit 1; }; f && g &",
            ),
        ] {
            let rewritten = stopping_at_failure(script).replace(IN_PLACE_OF_AND, ";");
            assert_eq!(rewritten, format!("set -e; {wanted}"));
        }
    }
}
