//! The statements of a script, for running it so that none can fail unnoticed.

use shuck_ast::{self as ast, BinaryOp, Stmt, StmtTerminator};

use super::parser;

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

fn is_chain(statement: &Stmt) -> bool {
    if matches!(statement.terminator, Some(StmtTerminator::Background(_))) {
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

#[derive(Debug)]
pub struct Statement {
    /// Up to where the next one begins.
    pub text: String,
    /// It is a short `if`, such as `[ -f .env ] && . ./.env`, whose test may be false without failing.
    pub is_conditional: bool,
}

/// The statements at the top of `script`. A script that cannot be parsed is one piece.
pub fn statements(script: &str) -> Vec<Statement> {
    let Some((tree, source)) =
        parser::tree(script).ok().filter(|(tree, _)| tree.is_ok() && !tree.file.body.is_empty())
    else {
        return vec![Statement { text: script.to_owned(), is_conditional: false }];
    };
    let mut pieces = Vec::new();
    let mut rest = source.as_str();
    for (number, statement) in tree.file.body.as_slice().iter().enumerate().rev() {
        let start = if number == 0 { 0 } else { statement.span.start.offset() };
        let Some(mut earlier) = rest.get(..start) else { continue };
        // The place that the parser gives for a subshell is that of its first command.
        while let Some(outside) =
            earlier.trim_end().strip_suffix('(').filter(|text| !ends_in_comment(text))
        {
            earlier = outside;
        }
        let text = parser::unmasked(&rest[earlier.len()..]);
        pieces.push(Statement { text, is_conditional: is_conditional(statement, &source) });
        rest = earlier;
    }
    pieces.reverse();
    pieces
}

/// Where only a message follows, the test itself is what the line is for.
fn is_conditional(statement: &Stmt, source: &str) -> bool {
    let runs = |part: &Stmt, programs: &[&str]| match &part.command {
        ast::Command::Simple(simple) => programs.contains(&simple.name.span.slice(source)),
        _ => false,
    };
    let ast::Command::Binary(joined) = &statement.command else { return false };
    joined.op == BinaryOp::And
        && runs(&joined.left, &["test", "["])
        && !runs(&joined.right, &["echo", "printf", "true", ":"])
}

fn ends_in_comment(text: &str) -> bool {
    text.rsplit('\n').next().is_some_and(|line| line.contains('#'))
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
    fn a_script_is_parted_where_its_statements_begin() {
        for pieces in [
            &[
                "a # :(\n",
                "b\n",
                "( (c) ) && d\n",
                "! (e)\n",
                "{ f; } | g\n",
                "[[ h ]]\n",
                "((i))\n",
                "(\n j\n)",
            ][..],
            &[
                "a\n",
                "for b in c; do d; done\n",
                "while e; do f; done\n",
                "case g in h) ;; esac\n",
                "export I=1\n",
                "exit",
            ],
            &["a && b\n", "! c | d; ", "X=é \"\\$\" # e\n", ">f g &\n", "time h"][..],
            &[
                "cat <<END\na\nb\nEND\n",
                "if a; then\n  b\nfi\n",
                "(a\nb)\n",
                "f() { a; }\n",
                "a \\\n b",
            ],
        ] {
            let found = statements(&pieces.concat());
            assert_eq!(Vec::from_iter(found.iter().map(|statement| &statement.text)), pieces);
        }
    }
}
