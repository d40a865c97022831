//! Which files a script reads and writes, and with what text.

use super::parse;
use crate::shell::{Access, FileUse, Script, Syntax};

fn summary(script: &Script) -> String {
    script.files().map(describe).collect::<Vec<_>>().join(", ")
}

/// The file with a mark for its access, and with the text that it is given.
fn describe(used: FileUse) -> String {
    let description = match used.access {
        Access::Read => format!("<{}", used.path),
        Access::Replace(text) => format!(">{} {}", used.path, text.trim()),
        Access::Add(text) => format!("+{} {}", used.path, text.trim()),
        Access::Remove => format!("-{}", used.path),
        Access::Receive(name) => format!("={} {name}", used.path),
    };
    description.trim().to_owned()
}

#[test]
fn the_usual_writers_and_readers_name_their_files() {
    for (script, wanted) in [
        ("echo a b > f 2>&1; make >> log 2> /dev/null < in", ">f a b, +log, <in"),
        ("cat > f <<'EOF'\n$a\nEOF", ">f $a"),
        ("printf '%s\\n' a | sudo tee -a f g", "+f a, +g a"),
        ("{ echo a; echo b; } > f", ">f a\nb"),
        ("sed -i.bak -e 's/old/new(/g' -e '/gone/d' f", "+f new("),
        ("sed -i '' '3i\\\nadded' f", "+f added"),
        ("perl -pi -e 's|old|new|' f", "+f new"),
        ("cp -r a/x b/y c; mv -t d e", "=c x, =c y, -e, =d e"),
        ("mv a{,.bak}; rm '{b,c}'", "-a, =a.bak a, -{b,c}"),
        ("cd a && rm -f b ../c /d ~/e", "-a/b, -a/../c, -/d, -~/e"),
        ("(cd a; rm b); rm c; cd d; cd -; rm e", "-a/b, -c, -e"),
        (
            "git checkout HEAD -- a; git checkout -- b c; git checkout main; git restore -s HEAD d",
            "",
        ),
        ("find a -type f -delete", "-a"),
        ("git -C a rm b; git rm --cached c; git restore d", "-a/b"),
        ("D=a; for f in b c; do touch \"$D/$f\"; done", "+a/b, +a/c"),
        ("rm \"$TMPDIR/a\" b/$c; cd $d; rm e", "-b/…"),
        ("find a -name '*.c' -exec rm {} +", "-a/{}"),
        ("apply_patch <<'EOF'\n*** Update File: f\n-a\n+b\nEOF", "+f b"),
        ("grep -A 3 .env f; grep -q a g; rg -e a -g h i; head -n 3 j", "<f, <i, <j"),
        ("yq e .env a; jq --arg b c .env d; rg --context 2 .env e", "<a, <d, <e"),
        ("rm -r a/__pycache__ b; find c -name '*.pyc' -delete", "-b"),
        ("perl -0pi -e 's/a/b/' f; perl -0777 -lpi.bak -e 1 g; ruby -lpi -e 1 h", "+f b, +g, +h"),
        ("perl -ne print a; uniq -d b; cut -s -f1 c; git blame -n d", "<a, <b, <c, <d"),
        ("gawk -i inplace -f s a; yq e -i .env b", "+a, +b"),
        ("diff -r -x .env a b; diff -q c d", "<a, <b"),
        ("yq -o json .env a; yq b; cat | yq .env; jq --rawfile n c .env d", "<a, <b, <c, <d"),
        ("git diff --numstat -- a; git diff --shortstat b; git diff --stat -p c", "<c"),
        ("git log -- a; git log -p -- b; git show -s -- c; git cat-file -p HEAD:d", "<b, <d"),
        ("git diff -- . ':!a'; git show --stat HEAD:b", "<., <b"),
        ("grep --files-with-matches x a; ag -l x b; wc -l < c; grep -q x < d", ""),
        ("rsync -an a b; git rm -n c; git mv --dry-run d e; patch --dry-run f; rm --help g", ""),
        ("git show HEAD:a; ls b; test -f c; echo d; wc -l e", "<a"),
    ] {
        assert_eq!(summary(&parse(script)), wanted, "{script}");
    }
}

#[test]
fn so_do_those_of_powershell() {
    for (script, wanted) in [
        (r"Set-Content -Path a\b -Value 'c'; 'd' >> e", ">a/b c, +e d"),
        ("@'\na\n'@ | Out-File -Encoding utf8 f", ">f a"),
        (
            "Remove-Item -Recurse a, b; Move-Item c -Destination d; Get-Content e",
            "-a, -b, -c, =d c, <e",
        ),
    ] {
        assert_eq!(summary(&Script::parse(script, Syntax::PowerShell)), wanted, "{script}");
    }
}
