//! Tests of how shell scripts are understood. The commands in them are data, and are never run.

mod files;
mod limits;
mod meanings;
mod patterns;
mod properties;
mod purposes;

use super::{Script, Syntax, folder_of_run};

fn parse(text: &str) -> Script {
    Script::parse(text, Syntax::Posix)
}

#[test]
fn only_the_command_itself_counts_as_a_run_of_it() {
    for (script, folder) in
        [("cargo test", "."), (" cargo  test 2>&1\n", "."), ("cd 'my api' && cargo test", "my api")]
    {
        assert_eq!(folder_of_run(script, "cargo test").as_deref(), Some(folder), "{script}");
    }
    for script in [
        "cargo test | tail",
        "cargo test || true",
        "cargo test; true",
        "cargo test &",
        "cargo test one",
        "cargo\ntest",
        "! cargo test",
        "echo cargo test",
        "SKIP=1 cargo test",
        "cd a; cargo test",
        "cd $X && cargo test",
        "cd - && cargo test",
        "cd a # && cargo test",
        "exit 0 && cargo test",
        "cd a || true && cargo test",
        "cd a && cargo test && true",
        "(cd a) && cargo test",
        "! cd a && cargo test",
    ] {
        assert_eq!(folder_of_run(script, "cargo test"), None, "{script}");
    }
    assert_eq!(folder_of_run("pytest -k 'a  b'", "pytest -k 'a b'"), None);
}
