//! The guards that `init` offers.

use crate::support::Sandbox;

#[test]
fn they_hold_however_the_command_is_written_and_spare_what_does_nothing() {
    let sandbox = Sandbox::repository();
    sandbox.write("package.json", "{}").write("pnpm-lock.yaml", "");
    sandbox.setup(&["init", "--yes", "--platform", "claude", "--level", "4"]).success();
    for (command, decision) in [
        ("git push origin +main", "deny"),
        ("git push --mirror", "deny"),
        ("HUSKY=0 git commit -m a", "deny"),
        ("HUSKY=0 git push", "deny"),
        ("git -c core.hooksPath=/dev/null commit", "deny"),
        ("git config --local core.hooksPath /dev/null", "deny"),
        ("yarn", "deny"),
        ("npm rm a", "deny"),
        // Undo judges these by what they would destroy.
        ("git clean -fd", "allow"),
        ("git reset --hard", "allow"),
        ("git push --force --dry-run", "allow"),
        ("git config core.hooksPath .githooks", "allow"),
        ("HUSKY=0 pnpm install", "allow"),
        ("git diff --numstat -- .env", "allow"),
    ] {
        let tested = sandbox.runtime(&["guard", "test", command, "--json"]).json();
        assert_eq!(tested["decision"], decision, "{command}");
    }
}
