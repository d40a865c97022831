//! A long script is read to its end, or else says which limit it met.

use super::parse;
use super::patterns::matches_in;
use crate::patterns::limits::Limit;
use crate::shell::Syntax;

#[test]
fn each_limit_is_named() {
    let long_list = (0..2_000).map(|number| number.to_string()).collect::<Vec<_>>().join(" ");
    for (text, limit) in [
        ("a".repeat(3_000_000), Limit::ScriptSize),
        ("env ".repeat(20) + "a", Limit::Nesting),
        ("{a,".repeat(200), Limit::Nesting),
        ("a | ".repeat(1_100) + "a", Limit::Operators),
        (format!("a=x; {}", "a=$a$a; ".repeat(60)), Limit::Expansion),
        (format!("rm {}", "{a,b}".repeat(11)), Limit::Expansion),
        (format!("for a in {long_list}; do b $a {}; done", "c".repeat(2_000)), Limit::Expansion),
        ("cd aaaa;".repeat(300), Limit::PathLength),
        (format!("git {}status", "-C aaaa ".repeat(300)), Limit::PathLength),
        ("echo 'open".to_owned(), Limit::Syntax),
    ] {
        assert_eq!(parse(&text).limits, [limit].into(), "{}", &text[..10]);
    }
}

#[test]
fn a_long_chain_of_cd_keeps_its_folder_short() {
    let visits: Vec<_> =
        (0..1_000).map(|number| format!("cd packages/p{number} && make && cd ../..")).collect();
    for separator in ["\n", " && "] {
        let script = parse(&format!("{}{separator}git push -f", visits.join(separator)));
        let last = script.commands.last().unwrap();
        assert_eq!(last.words.join(" "), "git push -f");
        assert_eq!(last.folder, "");
        assert!(!script.has_unparsed_part());
    }
    assert!(matches_in(Syntax::Posix, "git push", &("cd a; ".repeat(5_000) + "git push")));
}

#[test]
fn a_folder_is_followed_as_the_shell_follows_it() {
    for (script, folder) in [
        ("cd a/./b//; cd ..", "a"),
        ("cd ../..; cd a/..", "../.."),
        ("cd /a; cd ..", "/"),
        ("cd ~; cd ../a", "~/../a"),
        ("cd a/$b; cd ../c", "a/c"),
        ("cd $a; cd ..", "…"),
        ("pushd a; pushd b; cd c; popd; popd", ""),
    ] {
        let parsed = parse(&format!("{script}; make"));
        assert_eq!(parsed.commands.last().unwrap().folder, folder, "{script}");
    }
    let many_moves = parse(&format!("git {}-C a status", "-C . ".repeat(20)));
    assert!(many_moves.commands[0].working_folder().ends_with("/a"));
}
