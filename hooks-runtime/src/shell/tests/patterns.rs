//! Which commands a guard's pattern matches.

use serde_json::Value;

use crate::shell::{CommandPatterns, Script, Syntax};

pub fn matches_in(syntax: Syntax, pattern: &str, script: &str) -> bool {
    let written: Vec<&str> = pattern.split(" but ").collect();
    let patterns = CommandPatterns::parse(&written).unwrap();
    let script = Script::parse(script, syntax);
    // A hook does not try a guard on a script that lacks these texts.
    let text = script.searchable().to_ascii_lowercase();
    let has_texts = patterns.wanted[0]
        .needed_texts()
        .iter()
        .all(|list| list.iter().any(|needed| text.contains(&needed.to_ascii_lowercase())));
    !patterns.find_in(&script).is_empty() && has_texts
}

#[track_caller]
pub fn assert_sorts(syntax: Syntax, pattern: &str, matching: &[&str], others: &[&str]) {
    let missed: Vec<_> =
        matching.iter().filter(|script| !matches_in(syntax, pattern, script)).collect();
    let alarms: Vec<_> =
        others.iter().filter(|script| matches_in(syntax, pattern, script)).collect();
    assert!(
        missed.is_empty() && alarms.is_empty(),
        "`{pattern}` missed {missed:#?} and matched {alarms:#?}"
    );
}

#[test]
fn each_labelled_command_breaks_just_its_guard() {
    for text in [
        include_str!("../../../../tests/fixtures/guard-commands.json"),
        include_str!("../../../../tests/fixtures/guard-commands-other-programs.json"),
    ] {
        let labelled: Value = serde_json::from_str(text).unwrap();
        let mut wrong = Vec::new();
        for case in labelled["commands"].as_array().unwrap() {
            for (id, pattern) in labelled["guards"].as_object().unwrap() {
                let found = matches_in(
                    Syntax::Posix,
                    pattern.as_str().unwrap(),
                    case["command"].as_str().unwrap(),
                );
                if found != (case["breaks"] == *id) {
                    wrong.push(format!("{pattern} {case}"));
                }
            }
        }
        assert!(wrong.is_empty(), "{wrong:#?}");
    }
}

#[test]
fn a_command_is_found_wherever_the_script_would_run_it() {
    let runners = [
        "sudo -u a nice -n 5",
        "env -i A='b c' stdbuf -oL",
        "timeout -s KILL 5m",
        "flock -w 3 /tmp/l",
        "xargs -0 -n1 -P 4",
        "npx -y",
        "pnpm exec",
        "pnpm -C web",
        "npm exec --",
        "uv run --with a",
        "poetry run",
        "python3.12 -u -m",
        "python",
        "bash -e",
        "bundle exec",
        "mise x node@2 --",
        "git bisect run",
        "find . -name a -exec",
        "ghost-runtime prove --criterion a --",
        "exec",
        "!",
        "time",
        "eval",
        "watch -n 1",
        "watch -c -d",
        "pixi run -e test",
        "pixi run --manifest-path a --frozen",
        "pixi exec -s a",
        "dotenv run --",
        "dotenv -f a run --no-override",
        "dotenv -e a -c --",
        "dotenvx run -f a --",
        "hatch -e test run",
        "coverage run --source a -m",
        "xvfb-run -a -s '-screen 0'",
        "caffeinate -t 5",
        "strace -i -o a",
        "uv run -P a --index-strategy b",
        "runuser -u a --",
        "just -c",
    ];
    let quoting = [
        "sh -ec",
        "bash -euo pipefail -c",
        "eval",
        "su a -c",
        "env -S",
        "git rebase main -x",
        "npx -c",
        "ghost-runtime prove --",
        "bash <<<",
        "pwsh -NoProfile -Command",
        "cmd /c",
        "trap",
    ];
    let mut scripts = runners.map(|runner| format!("{runner} tool wipe --all")).to_vec();
    scripts.extend(quoting.map(|runner| format!("{runner} 'true; tool wipe --all'")));
    scripts.extend(
        [
            "\\tool \"wi\"pe $'--all'",
            "./bin/tool.exe wipe --all",
            "npx tool@2 wipe --all",
            "uvx tool==2.1 wipe --all",
            "case $a in b) tool wipe --all;; esac",
            "f() { tool wipe --all; }; f",
            "a <(tool wipe --all)",
            "a `tool wipe --all`",
            "while tool wipe --all; do :; done",
            "export A=$(tool wipe --all)",
            "a=($(tool wipe --all))",
            "echo ${a:-$(tool wipe --all)}",
            "[[ -n $(tool wipe --all) ]]",
            "cat <<EOF\n$(tool wipe --all)\nEOF",
            "echo 'tool wipe --all' | sudo bash -s",
            "cat <<'EOF' | sh\ntool wipe --all\nEOF",
            "python - <<'PY' 2>&1 | tail\nprint(1)\nPY\ntool wipe --all",
            "cat <<A; cat <<B\na\nA\nb\nB\ntool wipe --all",
            "T='tool wipe'; $T --all",
            "tool wipe --all\nif (",
            "tool wipe \"$(cat <<'EOF'\nit's\nEOF)\" --all",
            "for a in list wipe; do tool $a --all; done",
        ]
        .map(String::from),
    );
    let mentions = [
        "command -v tool wipe --all",
        "bash -n -c 'tool wipe --all'",
        "python -c 'tool wipe --all'",
        "echo 'tool wipe --all' | cat",
        "bash run.sh <<EOF\ntool wipe --all\nEOF",
        "which tool wipe --all",
        "cat <<'EOF'\n$(tool wipe --all)\nEOF",
        "echo '$(tool wipe --all)' \"\\$(tool wipe --all)\"",
        "pnpm add tool wipe --all",
        "T='tool wipe --all'",
        "ghost-runtime guard test 'tool wipe --all'",
        "ghost-runtime ledger --constraint a --forbid 'tool wipe --all'",
        "find . -exec tool wipe \\; --all",
    ];
    let scripts: Vec<&str> = scripts.iter().map(String::as_str).collect();
    assert_sorts(Syntax::Posix, "tool wipe --all", &scripts, &mentions);
}

#[test]
fn options_and_their_values_are_told_apart() {
    for (pattern, matching, others) in [
        ("rm -rf", "rm -fr a; rm -r a -f; rm -vrf a", "rm -r a; rm -- -rf; rm --force a"),
        ("rm -rf build", "rm -rf ./build/; rm build -fr", "rm -rf builds"),
        ("find -delete", "find . -delete", "find . -depth -ls; find . -name -delete"),
        (
            "terraform apply -auto-approve",
            "terraform -chdir=a apply --auto-approve",
            "terraform apply -var -auto-approve",
        ),
        (
            "kubectl delete -n|--namespace prod*",
            "kubectl -n prod delete a; kubectl delete a --namespace=prod2; kubectl delete -nprod a",
            "kubectl delete prod -n dev; kubectl -n delete get -n prod",
        ),
        (
            "docker compose down -v|--volumes",
            "docker -l debug compose -f a.yml down -v",
            "docker compose -p down up -v",
        ),
        (
            "git push --force|+*",
            "git push origin +main",
            "git push origin main; git push -o --force",
        ),
        ("git checkout -- .", "git checkout -- .", "git checkout -- a"),
        ("cargo publish", "cargo +nightly -q publish", "cargo -p publish build"),
        ("yarn add", "yarn workspace web add a", "yarn --cwd add test"),
        (
            "./ship.sh --env prod",
            "ship.sh --env=prod; bash bin/ship.sh -v --env prod",
            "ship.sh --env dev",
        ),
        (
            "ship go now",
            "ship --region eu go now; ship --fast go -x go now",
            "ship eu go now; ship --a=b eu go now",
        ),
        ("ship -f", "ship -xf; ship -f=1; ship -x -f", "ship -config a; ship --f; ship -- -f"),
        ("python manage.py flush", "python ./manage.py flush", "python manage.py help flush"),
        ("pip* install", "pip3 -q install a; python -mpip install a", "uv pip install a"),
        ("pip install", "pip3.12 install a; python3 -m pip install a", "pipx install a"),
        ("python2 a.py", "python2 a.py", "python3 a.py"),
        (
            "scripts/prod/*",
            "./scripts/prod/a.sh; cd scripts/prod && bash a.sh",
            "ls; scripts/a.sh; cat scripts/prod/a",
        ),
        ("* --no-verify", "git push --no-verify", "git push"),
        (
            "make deploy",
            "make ENV=prod deploy; make build deploy",
            "make -C deploy; make deploy-docs",
        ),
        ("gradlew publish", "./gradlew clean publish", "./gradlew build -x publish"),
        ("git add .env", "git add src .env", "git -C add status .env"),
        ("git add .|-A", "git add ./", "git add ./a"),
        ("docker compose down -v", "docker-compose -f a down -v", "docker-compose down"),
        (
            "prisma migrate reset",
            "yarn run prisma migrate reset; bun run prisma migrate reset",
            "yarn run prisma generate",
        ),
        ("npx prisma", "npx prisma@latest", "npx @prisma/a"),
        ("kill\u{a0}-9", "kill -9 3", "kill -19 3"),
        (
            "git tag but !git tag -l|--list",
            "git tag a; git tag -l && git tag a",
            "git tag -l; sudo git tag --list",
        ),
        (
            "pytest but !uv run",
            "pytest; uv run a && pytest",
            "uv run pytest; uv run python -m pytest",
        ),
        ("psql -c '*DROP TABLE*'", "psql db -c 'DROP TABLE a'", "psql -c 'SELECT 1'"),
    ] {
        let matching: Vec<_> = matching.split("; ").collect();
        let others: Vec<_> = others.split("; ").collect();
        assert_sorts(Syntax::Posix, pattern, &matching, &others);
    }
}

#[test]
fn powershell_is_read_as_well() {
    let matching = [
        "git add .; git push -f",
        "if ($LASTEXITCODE -eq 0) { git push --force } else { Write-Host 'it''s not' }",
        "& 'C:\\Program Files\\Git\\git.exe' push `\n  -f",
        "$out = git push -f 2>&1 | Out-String",
        "foreach ($b in @('a', 'b')) {\r\n  git push -f origin $b\r\n}",
        "Write-Output \"said: $(git push -f)\"",
        "cd C:\\shop\\; GIT push origin (git branch --show-current) -f > $null",
        "Invoke-Expression 'git push -f'",
        "bash -c 'git push -f'",
    ];
    let others = [
        "git commit -m \"never `\"git push -f`\"; git push -f\"",
        "'git push -f' | Set-Content notes.txt",
        "@'\ngit push -f\n'@ | Out-File a.md",
        "git push # -f\n<# git push -f #>",
        "git push; Remove-Item a -f",
    ];
    assert_sorts(Syntax::PowerShell, "git push --force|-f", &matching, &others);
    assert_sorts(
        Syntax::PowerShell,
        "Remove-Item -Recurse",
        &["remove-item dist -recurse"],
        &["Remove-Item -Force r"],
    );
}

#[test]
fn a_pattern_that_could_never_match_is_refused() {
    for pattern in [
        "",
        "--force",
        "A=b --force",
        "`git push` or `git tag`",
        "rm -rf $BUILD",
        "–force",
        "git add && git push",
        "curl | sh",
        "git push --force | -f",
        "npm i|",
        "git commit -m 'open",
        "Bash(git push:*)",
        "git push:*",
        "^git push",
        r"git\s+push",
        "git push.*--force",
        "git (push|pull)",
        "echo > a",
        "git push --force:*",
        "terraform destroy:*",
        "gh pr merge:*",
        "git push|git tag",
        "npm install, yarn add",
        "git push <remote> main",
        "*--no-verify*",
        "DROP TABLE",
        "*",
        "!git tag",
    ] {
        assert!(CommandPatterns::parse(&[pattern]).is_err(), "{pattern}");
    }
    for pattern in [
        "npm run deploy:*",
        "rm .*",
        "git push origin *:main",
        "make db:*",
        "rails db:*",
        "git commit -m *Co-Authored-By:*",
        "npx yarn|pnpm add",
    ] {
        assert!(CommandPatterns::parse(&[pattern]).is_ok(), "{pattern}");
    }
}
