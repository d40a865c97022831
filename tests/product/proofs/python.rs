//! A proof runs in the project's own Python, whether or not that is activated.

use std::fs;
use std::os::unix::fs::symlink;

use ghost_runtime::base::environment::Environment;

use super::{state, with_proofs};
use crate::hooks::agent::Agent;
use crate::support::{Sandbox, assert_contains, expect_warnings, write_script};

const CHECK: &str = "import shop\nassert shop.PRICE == 1\n";

fn project(proof: &str) -> Sandbox {
    let sandbox = with_proofs(&format!("{{name: tests, {proof}}}"), "");
    sandbox.write(".gitignore", ".venv\nvenv\nenv\n__pycache__\n.tmp\n").write("api/a.txt", "");
    sandbox.write("pyproject.toml", "").commit_all();
    sandbox
}

/// Its `pytest` only prints where it is.
fn make_venv(sandbox: &Sandbox, folder: &str) {
    sandbox.script(&format!("python3 -m venv --without-pip {folder}"));
    write_script(
        &sandbox.path(&format!("{folder}/bin/pytest")),
        &format!("echo in {folder} > ~/used"),
    );
}

fn used(sandbox: &Sandbox) -> String {
    sandbox.runtime(&["prove", "--force"]).success();
    fs::read_to_string(sandbox.home.join("used")).unwrap().trim().to_owned()
}

/// As an editable install does.
fn install_shop(sandbox: &Sandbox, pointer: &str, text: &str) {
    let text = text.replace("ROOT", &sandbox.project.display().to_string());
    let library = fs::read_dir(sandbox.path(".venv/lib")).unwrap().next().unwrap().unwrap();
    fs::write(library.path().join("site-packages").join(pointer), text).unwrap();
    sandbox.write("src/shop.py", "PRICE = 1\n").write("tests/check.py", CHECK).commit_all();
}

#[test]
fn the_nearest_environment_comes_first() {
    let sandbox = project("command: pytest, cwd: api");
    for folder in ["env", "venv", ".venv", "api/venv"] {
        make_venv(&sandbox, folder);
        assert_eq!(used(&sandbox), format!("in {folder}"));
    }
}

#[test]
fn a_machine_may_lack_the_manager_and_the_name_python() {
    let sandbox = project("command: python -c pass && uv run --frozen --group tests pytest -q");
    let programs = sandbox.base.join("programs");
    fs::create_dir(&programs).unwrap();
    symlink(Environment::of_process().find_program("git").unwrap(), programs.join("git")).unwrap();
    write_script(&programs.join("python3"), "echo python3 > ~/used");
    let prove = || {
        let mut command = sandbox.command(sandbox.home.join(".local/bin/ghost-runtime"));
        let output = command.arg("prove").env("PATH", &programs).output().unwrap();
        String::from_utf8(output.stdout).unwrap()
    };
    let used = || fs::read_to_string(sandbox.home.join("used")).unwrap();

    assert_contains(&prove(), "`uv` was not found");
    assert_eq!(used(), "python3\n");
    make_venv(&sandbox, ".venv");
    assert_contains(&prove(), "tests passed");
    assert_eq!(used(), "in .venv\n");
}

#[test]
fn the_checkout_is_tested_and_not_an_installed_copy_of_it() {
    let sandbox = project("command: python tests/check.py");
    make_venv(&sandbox, ".venv");
    install_shop(&sandbox, "shop.py", "PRICE = 1\n");
    let url = format!("file://{}", sandbox.project.display()).replace(' ', "%20");
    sandbox.write("origin.json", serde_json::json!({"url": url, "dir_info": {}}).to_string());
    sandbox.script(
        "info=$(echo .venv/lib/*/site-packages)/shop-1.dist-info; mkdir $info
         mv origin.json $info/direct_url.json; echo 'Root-Is-Purelib: true' > $info/WHEEL",
    );
    sandbox.runtime(&["prove"]).success();

    let agent = Agent::working(&sandbox, "claude");
    agent.edit("src/shop.py", "PRICE = 20\n");
    agent.runs(".venv/bin/python tests/check.py");
    agent.reports(".venv/bin/python tests/check.py", 0);
    agent.stop("Done.").denies("AssertionError");
}

#[test]
fn a_worktree_borrows_the_environment_and_not_the_code() {
    let sandbox = project("command: python tests/check.py");
    make_venv(&sandbox, ".venv");
    install_shop(&sandbox, "shop.pth", "ROOT/src\n");
    let prove = "cd ../other && ~/.local/bin/ghost-runtime prove";
    sandbox.script(&format!("git worktree add -q ../other && {prove}"));
    sandbox.script(&format!("echo PRICE = 22 > ../other/src/shop.py && ! ({prove})"));
}

#[test]
fn the_copy_runs_in_its_own_environment() {
    let _warnings = expect_warnings(&["passes only with changed tests"]);
    let sandbox = project("command: python -m unittest discover -s tests");
    make_venv(&sandbox, ".venv");
    let test = |price: u8| {
        format!(
            "import shop, unittest\nclass A(unittest.TestCase):\n  def test_price(self):\n    assert shop.PRICE == {price}\n"
        )
    };
    sandbox.write("tests/test_shop.py", test(1));
    install_shop(&sandbox, "shop.pth", "ROOT/src\n");

    let agent = Agent::working(&sandbox, "claude");
    agent.edit("src/shop.py", "PRICE = 22\n");
    agent.edit("tests/test_shop.py", &test(22));
    assert_contains(&agent.stop("done").notice(), "passes only with changed tests");
}

#[test]
fn an_agents_own_run_counts_if_it_starts_the_same_program() {
    let sandbox = project("command: pytest");
    make_venv(&sandbox, ".venv");
    make_venv(&sandbox, "api/venv");
    let mut agent = Agent::working(&sandbox, "claude");
    let counts = |agent: &Agent<'_>, command: &str| {
        sandbox.write("src/a.txt", format!("{command} {:?}", agent.variables));
        agent.shell(command);
        agent.reports(command, 0);
        state(&sandbox) == "passed"
    };
    for (command, wanted) in [
        (".venv/bin/pytest -q", true),
        ("cd . && ./.venv/bin/python3 -m pytest 2>&1", true),
        ("source .venv/bin/activate && pytest", true),
        ("uv run --locked pytest", true),
        ("pytest", false),
        ("python -m pytest", false),
        ("api/venv/bin/pytest", false),
        ("poetry run pytest", false),
        ("uv run --with other pytest", false),
        (".venv/bin/pytest -k a", false),
    ] {
        assert_eq!(counts(&agent, command), wanted, "{command}");
    }

    // Only `python -m` would find this module.
    sandbox.write("helper.py", "").write("tests/test_a.py", "import helper\n");
    let path = Environment::of_process().get("PATH").unwrap().to_owned();
    agent.variables = vec![("PATH", format!("{}:{path}", sandbox.path(".venv/bin").display()))];
    assert!(counts(&agent, "pytest"));
    assert!(!counts(&agent, "python -m pytest"));
}
