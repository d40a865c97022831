//! What doctor says of proofs that cannot start, and of what could be adopted.

use super::*;

fn with_proof(command: &str) -> Sandbox {
    let sandbox = installed("claude");
    let config = serde_json::json!({"proofs": [{"name": "tests", "command": command}]});
    sandbox.write("startup-config.yaml", config.to_string());
    // Doctor must not start this Python, nor any other program of the project's.
    sandbox.write(".venv/pyvenv.cfg", "").write(".venv/lib/python3.12/site-packages/mypy/a.py", "");
    for program in ["python", "ruff"] {
        write_script(&sandbox.path(&format!(".venv/bin/{program}")), "touch ~/ran");
    }
    write_script(&sandbox.path(".venv/bin/npm"), "touch ~/ran");
    sandbox.write(
        "package.json",
        r#"{"scripts": {"test": "npm run unit", "unit": "no-such-runner"}}"#,
    );
    sandbox
}

#[test]
fn a_proof_that_cannot_start_is_named_with_its_fix() {
    for (command, missing, fix) in [
        ("ruff check && no-such-program", "`no-such-program` was not found", "Install it"),
        ("python -m pytest -q", "`pytest` is not installed", "dependencies into .venv"),
        ("npm test", "no node_modules", "Run `npm install`."),
    ] {
        let sandbox = with_proof(command);
        doctor(&sandbox).has("proofs", "warn", missing).has("proofs", "warn", fix);
        assert!(!sandbox.home.join("ran").exists());
    }
}

#[test]
fn a_proof_that_may_start_is_left_in_peace() {
    for command in [
        "uv run --frozen ruff check",
        "python -m mypy && python -m unittest",
        "npm ci && npm test",
        "ruff check && build/made-by-that",
        "export PATH=tools && no-such-program",
        "no-such-program || true",
    ] {
        doctor(&with_proof(command)).lacks("proofs");
    }
}

#[test]
fn what_could_be_adopted_is_one_line_that_is_no_warning() {
    let sandbox = Sandbox::repository().installed(&[
        "--platform",
        "claude",
        "--level",
        "4",
        "--deliver-rules",
    ]);
    doctor(&sandbox).lacks("adopt");
    sandbox.write("go.mod", "module shop\n").write("shop_test.go", "");
    doctor(&sandbox).has("adopt", "ok", "`ghost-setup upgrade --adopt` offers 2 proofs");
}
