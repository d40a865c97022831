//! Finds recognisable secrets by their shape. Nothing is judged by randomness alone, so commit
//! hashes and UUIDs pass.

use std::collections::BTreeSet;
use std::ops::Range;
use std::sync::LazyLock;

use regex_lite::{Captures, Regex};

const MARK: &str = "[REDACTED]";
pub const ASSIGNMENT: &str = "password or key in an assignment";
const SECRET_NAME: &str = concat!(
    "(?:password|passwd|passphrase|[_-]pass|[_-]pwd|secret|token|credentials?",
    "|(?:api|access|secret|private|account|signing|encryption|master)[_ -]?key)",
);

struct Rule {
    kind: &'static str,
    /// The last capture group that takes part in a match is the secret.
    pattern: Regex,
    /// Tells a secret from ordinary words of the same shape.
    confirm: fn(&Captures) -> bool,
}

impl Rule {
    fn places_in(&self, text: &str) -> Vec<Range<usize>> {
        let confirmed = self.pattern.captures_iter(text).filter(self.confirm);
        confirmed.filter_map(|found| Some(found.iter().flatten().last()?.range())).collect()
    }
}

static RULES: LazyLock<Vec<Rule>> = LazyLock::new(|| {
    let rule = |kind, pattern: &str, confirm| Rule { kind, pattern: compiled(pattern), confirm };
    let always: fn(&Captures) -> bool = |_| true;
    let tokens = [
        r"gh[pousr]_[A-Za-z0-9]{20,}|github_pat_\w{20,}|gl(?:pat|rt|dt)-[\w.-]{20,}",
        r"(?:AKIA|ASIA)[A-Z0-9]{16}|AIza[\w-]{30,}|ya29\.[\w.-]{20,}|GOCSPX-[\w-]{20,}",
        r"x(?:ox[a-z]|app)-[\w-]{10,}|[sr]k_(?:live|test)_\w{10,}|whsec_\w{20,}",
        r"sk-(?:ant|proj|svcacct|admin|or)-[\w-]{16,}|SG\.[\w-]{16,}\.[\w-]{16,}",
        r"(?:npm|hf|gsk|shpat|do[opr]_v1)_[A-Za-z0-9]{30,}|pypi-AgE[\w-]{20,}|hvs\.[\w-]{20,}",
        r"(?:sk|xai)-[A-Za-z0-9]{20,}[\w-]*|dckr_pat_[\w-]{20,}|AGE-SECRET-KEY-1\w{40,}",
    ];
    let quoted_or_bare = r#"(?:"([^"\n]+)"|'([^'\n]+)'|`([^`\n]+)`|["'`]?([^\s"'`]+))"#;
    vec![
        rule(
            "private key",
            r"(?s)(-----BEGIN [A-Z0-9 ]*PRIVATE KEY[A-Z ]*-----.*?(?:-----END [A-Z0-9 ]*-----|$))",
            always,
        ),
        rule("JWT", r"\b(eyJ[\w-]{6,}\.[\w-]{2,}\.[\w-]*)", always),
        rule("API token", &format!("(?:^|[^A-Za-z0-9])({})", tokens.join("|")), always),
        rule(
            "webhook address",
            r"(?:hooks\.slack\.com/services|discord(?:app)?\.com/api/webhooks)/([\w/-]{20,})",
            always,
        ),
        rule("password in a URL", r"://[^\s/:@]*:([^\s/]+)@", |found| is_literal(secret_in(found))),
        rule(
            "authorization header",
            r"(?i)\b(?:bearer|authorization: *(?:basic|token)) +([\w.~+/=-]{12,})",
            |found| looks_made_up(secret_in(found)),
        ),
        rule(
            ASSIGNMENT,
            &format!(r#"(?i){SECRET_NAME}["']?[ \t]*(:=|=>|=|:)[ \t]*{quoted_or_bare}"#),
            is_assigned_secret,
        ),
        rule(ASSIGNMENT, &format!(r"(?i)--[a-z-]*{SECRET_NAME} +([^\s-]\S*)"), |found| {
            is_literal(secret_in(found)) && looks_made_up(secret_in(found))
        }),
        // A name that only contains a secret's name, or is `pwd`, may be an ordinary setting, such
        // as `token_limit=4096` or `PWD=/srv/app2`. So this rule asks more of the value.
        rule(
            ASSIGNMENT,
            &format!(
                r#"(?i)(?:\bpwd|{SECRET_NAME}(?:_[a-z0-9]+)+)=["']?([^\s;"'/~]\S*?)(?:[\s;"']|$)"#
            ),
            |found| {
                let value = secret_in(found);
                is_literal(value) && looks_made_up(value) && value.parse::<f64>().is_err()
            },
        ),
    ]
});

static SECRET_KEY: LazyLock<Regex> = LazyLock::new(|| compiled(&format!("(?i){SECRET_NAME}$")));

fn compiled(pattern: &str) -> Regex {
    Regex::new(pattern).expect("the patterns are fixed, and tested")
}

/// The kind and place of each secret. Places of different kinds may overlap.
pub fn find_secrets(text: &str) -> Vec<(&'static str, Range<usize>)> {
    let of = |rule: &'static Rule| rule.places_in(text).into_iter().map(|place| (rule.kind, place));
    RULES.iter().flat_map(of).collect()
}

/// `text` with each secret replaced by a mark. What was found is added to `kinds`.
pub fn redact(text: &str, kinds: &mut BTreeSet<&'static str>) -> String {
    let mut text = text.to_owned();
    for rule in RULES.iter() {
        for place in rule.places_in(&text).into_iter().rev() {
            text.replace_range(place, MARK);
            kinds.insert(rule.kind);
        }
    }
    text
}

/// Like `redact`, for the value under a JSON key. The whole value is replaced if the key's name
/// shows that it is a secret.
pub fn redact_value(key: &str, text: &str, kinds: &mut BTreeSet<&'static str>) -> String {
    if is_secret_pair(key, text) {
        kinds.insert(ASSIGNMENT);
        return MARK.to_owned();
    }
    redact(text, kinds)
}

/// Whether `name` announces a secret and `value` is one, rather than a sentence about it.
pub fn is_secret_pair(name: &str, value: &str) -> bool {
    let mut words = value.split_whitespace();
    let Some(first) = words.next() else { return false };
    SECRET_KEY.is_match(name)
        && is_literal(first)
        && (words.next().is_none() || looks_made_up(first))
}

fn secret_in<'a>(found: &Captures<'a>) -> &'a str {
    found.iter().flatten().last().map_or("", |group| group.as_str())
}

/// Whether the value in a matched assignment is a secret. A colon also occurs in prose, as in
/// "password: must be hashed", so an unquoted word after a colon must look made up.
fn is_assigned_secret(found: &Captures) -> bool {
    let is_prose_like =
        found.get(1).is_some_and(|sign| sign.as_str() == ":") && found.get(5).is_some();
    is_literal(secret_in(found)) && (!is_prose_like || looks_made_up(secret_in(found)))
}

/// Whether `value` is a literal, and not a variable, a placeholder or a setting such as `true`.
fn is_literal(value: &str) -> bool {
    const SETTINGS: [&str; 8] =
        ["true", "false", "null", "none", "yes", "no", "required", "optional"];
    let word = value.trim_end_matches(['.', ',', ';', ')']);
    let is_variable = word.strip_prefix('$').is_some_and(|name| {
        name.starts_with(['{', '(']) || name.chars().all(|c| c.is_ascii_uppercase() || c == '_')
    });
    word.contains(char::is_alphanumeric)
        && !is_variable
        && !word.starts_with(['<', '{'])
        && !word.starts_with(MARK)
        && !SETTINGS.iter().any(|setting| word.eq_ignore_ascii_case(setting))
}

/// Whether `value` is unlike an ordinary word: it is at least six bytes long, and has a digit, a
/// symbol or a capital inside.
fn looks_made_up(value: &str) -> bool {
    let word = value.trim_end_matches(['.', ',', ';', ':', ')', '!', '?']);
    let is_odd = |c: char| c.is_ascii_digit() || "!@#$%^&*+=".contains(c);
    let has_inner_capital = word.chars().skip(1).any(|c| c.is_ascii_uppercase())
        && word.contains(|c: char| c.is_ascii_lowercase());
    word.len() >= 6 && (word.contains(is_odd) || has_inner_capital)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn redacted(text: &str) -> String {
        redact(text, &mut BTreeSet::new())
    }

    /// The samples are assembled at run time, so that secret scanners do not flag this file.
    #[test]
    fn tokens_are_removed_and_their_sentence_kept() {
        let body = "a1B2c3D4e5F6g7H8i9J0k1L2m3N4o5P6q7R8";
        let prefixes = [
            "ghp_",
            "github_pat_",
            "glpat-",
            "sk-",
            "sk-ant-api03-",
            "sk-proj-",
            "sk_live_",
            "xoxb-",
            "AIza",
            "npm_",
            "hf_",
            "eyJhbGciOiJI.eyJzdWIi.",
        ];
        for prefix in prefixes {
            assert_eq!(redacted(&format!("use {prefix}{body} here")), "use [REDACTED] here");
        }
        assert_eq!(redacted(&format!("키는AKIA{}입니다", "Q7".repeat(8))), "키는[REDACTED]입니다");
        assert_eq!(redacted(&format!("Bearer {body}")), "Bearer [REDACTED]");
    }

    #[test]
    fn a_private_key_goes_whole_even_without_its_end() {
        let edge = |word: &str| format!("-----{word} RSA PRIVATE KEY-----");
        let (begin, end) = (edge("BEGIN"), edge("END"));
        assert_eq!(redacted(&format!("a {begin}\nMIIE\n{end} b")), "a [REDACTED] b");
        assert_eq!(redacted(&format!("a {begin}\nMIIE")), "a [REDACTED]");
    }

    #[test]
    fn passwords_go_from_urls_and_assignments() {
        for (text, wanted) in [
            ("postgres://app:p@ss@db/x", "postgres://app:[REDACTED]@db/x"),
            ("redis://:hunter@cache", "redis://:[REDACTED]@cache"),
            ("DB_PASSWORD=hunter and more", "DB_PASSWORD=[REDACTED] and more"),
            ("password: hunter2", "password: [REDACTED]"),
            (r#"{"apiKey": "two words"}"#, r#"{"apiKey": "[REDACTED]"}"#),
            ("DB_PASSWORD_PROD=hunter2x9 too", "DB_PASSWORD_PROD=[REDACTED] too"),
            ("SECRET_KEY_BASE='9f86d0a1'", "SECRET_KEY_BASE='[REDACTED]'"),
            ("Server=x;Pwd=hunter2x9;", "Server=x;Pwd=[REDACTED];"),
            ("client_secret = 'abc'", "client_secret = '[REDACTED]'"),
            ("run --password hunter2 once", "run --password [REDACTED] once"),
        ] {
            assert_eq!(redacted(text), wanted);
            assert_eq!(redacted(wanted), wanted);
        }
    }

    #[test]
    fn ordinary_text_is_left_alone() {
        for text in [
            "revert 9fceb02d0ae598e95dc970b74767f19372d61af8",
            "job 123e4567-e89b-12d3-a456-426614174000",
            "token_limit=100000 PWD=/srv/app2 secret_name=billing",
            "password: must be hashed; the --password flag stays",
            "max_tokens=4096, token=$API_TOKEN, secret=<yours>, use_token=true",
            "task-management-system-for-everyone uses sk-learn-compatible-estimators",
            "see https://example.com:8080/a@b and ssh://git@host/x",
            "bearer authentication only; tests pass: 1234567",
        ] {
            assert_eq!(redacted(text), text);
        }
    }

    #[test]
    fn a_key_can_announce_its_value() {
        assert!(is_secret_pair("db_password", "hunter"));
        assert!(!is_secret_pair("password", "Users can reset it"));
        assert!(!is_secret_pair("summary", "hunter2"));
    }
}
