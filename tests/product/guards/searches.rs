//! A search that names no guarded file is held just when it would print from one.

use crate::hooks::agent::Agent;
use crate::hooks::committed;
use crate::support::{Sandbox, assert_contains, assert_lacks, run, write_at};

const SECRET: &str = "hunter2";

/// `.env` is hidden and ignored, and `conf/prod.yml` is tracked.
fn with_secrets() -> Sandbox {
    let sandbox =
        committed("guards: [{read: ['.env*', '!.env.example', conf/prod.yml, '~/.keys/**']}]");
    sandbox.write(".gitignore", ".env\n.tmp\n").write(".env.example", "TOKEN=\n");
    sandbox.write("src/a.ts", "use(TOKEN)\n").write("conf/prod.yml", format!("pass: {SECRET}\n"));
    sandbox.commit_all();
    sandbox.write(".env", format!("# about {SECRET}\nTOKEN={SECRET}\n"));
    sandbox.write("web/.env", format!("WEB={SECRET}\n"));
    write_at(&sandbox.home.join(".keys/id"), format!("PRIVATE {SECRET}\n"));
    sandbox
}

/// These only read, so each is really run, and what it prints says whether it had to be held.
#[test]
fn the_real_programs_print_a_secret_just_when_their_call_is_held() {
    let sandbox = with_secrets();
    sandbox.script("ln -s web link; mkdir other; echo WEB=other > other/.env");
    let agent = Agent::working(&sandbox, "claude");
    for command in [
        "grep -rn TOKEN .",
        "grep -rn NOWHERE .",
        "grep -rn TOKEN src",
        "grep -rin token .",
        "grep -rn token .",
        "grep -rw TOKE .",
        r"grep -r 'NOWHERE\|WEB' .",
        "grep -r 'NOWHERE|WEB' .",
        "grep -rE 'NOWHERE|WEB' .",
        "grep -rF 'W.B' .",
        "grep -rv NOWHERE web",
        "grep -rl TOKEN .",
        "grep -rl TOKEN . | xargs grep -n TOKEN",
        "grep -rlZ WEB . | xargs -0 cat",
        "grep -rl use src | xargs cat",
        "grep -rl TOKEN . | xargs wc -l",
        "grep -rn TOKEN \"$(pwd)\"",
        "cat \"`pwd`/.env\"",
        "cd \"$(dirname ./a)\" && cat .env",
        "grep -rc TOKEN .",
        "grep -rq TOKEN .",
        "grep -r TOKEN . --exclude=.env",
        "grep -r TOKEN . --include='*.ts'",
        "grep -r TOKEN . --include='.e*'",
        "grep -r WEB . --exclude-dir={web,other}",
        "grep -r TOKEN *",
        "grep -r WEB *",
        "grep -r WEB link/",
        "cd src && grep -r TOKEN ..",
        "cd src && grep -r TOKEN .",
        "grep -r PRIVATE ~/.keys/..  --include=id",
        "grep -r TOKEN . | head",
        "grep -r TOKEN . | wc -l",
        "grep -r TOKEN . | grep -v '\\.env'",
        "grep -r TOKEN . | grep -v node_modules",
        "grep -rn TOKEN . | cut -d: -f1",
        "grep -r TOKEN . > /dev/null",
        "grep -r TOKEN . 2> /dev/null",
        "git grep TOKEN",
        "git grep -n pass:",
        "git grep -l pass:",
        "git grep pass: HEAD",
        "git grep pass: -- src",
        "git grep pass: -- ':!conf'",
        "git -C conf grep -i PASS:",
        "git grep --untracked TOKEN",
        "git grep --no-index TOKEN",
        "find . -type f -exec grep TOKEN {} +",
        "find . -name '*.ts' -exec grep TOKEN {} +",
        "find . -type f ! -name .env | xargs grep TOKEN",
        "find . -path ./web -prune -o -name .env -print0 | xargs -0 grep WEB=h",
        "find . -name '.env*' -exec cat {} ';'",
        "find . -name '.env*' | xargs grep -l TOKEN",
        "diff -r web other",
        "diff -r -x .env web other",
        "diff -r web link",
    ] {
        let printed = run(sandbox.command("bash").args(["-c", command]), "").stdout;
        let denial = agent.shell(command).denial();
        assert_eq!(denial.is_some(), printed.contains(SECRET), "{command}: {denial:?}");
    }
}

#[test]
fn ripgrep_and_ag_pass_over_hidden_and_ignored_files() {
    let sandbox = with_secrets();
    let agent = Agent::working(&sandbox, "claude");
    for (command, is_held) in [
        ("rg TOKEN", false),
        ("rg --hidden TOKEN", false),
        ("rg --no-ignore TOKEN", false),
        ("rg --hidden --no-ignore TOKEN", true),
        ("rg -uu TOKEN", true),
        ("rg -uu -l TOKEN", false),
        ("rg -uu -g '!.env' TOKEN", false),
        ("rg -g '.env*' TOKEN", true),
        ("rg -g '*.ts' -g '**.yml' pass:", true),
        ("rg pass:", true),
        ("rg -t ts pass:", false),
        ("rg -t yaml -S PASS:", false),
        ("rg -t yaml -i PASS:", true),
        ("git log | rg pass:", false),
        ("ag token", false),
        ("ag -u token", true),
        ("ag pass: --ignore conf", false),
        ("egrep -r 'TOKEN|NOWHERE'", true),
    ] {
        assert_eq!(agent.shell(command).denial().is_some(), is_held, "{command}");
    }
}

#[test]
fn the_denial_gives_arguments_with_which_the_search_passes() {
    let sandbox = with_secrets();
    let agent = Agent::working(&sandbox, "gemini");
    for (command, arguments) in [
        ("grep -rn TOKEN .", "--exclude=.env"),
        ("grep -rE 'WEB|pass:' .", "--exclude=.env --exclude=prod.yml"),
        ("rg -uu TOKEN", "--glob '!.env'"),
        ("ag -u TOKEN", "--ignore .env"),
        ("git grep pass:", "':(exclude,glob)**/prod.yml'"),
    ] {
        let denial = agent.shell(command).denies("GUARD: reading");
        assert_contains(&denial, &format!("Run it again with {arguments}"));
        assert_lacks(&denial, SECRET);
        agent.shell(&format!("{command} {arguments}")).is_silent();
    }
}
