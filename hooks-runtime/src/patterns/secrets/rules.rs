//! The table of rules, and the readers of the secrets that have a shape of their own.

use super::site::{Found, REACH, Site};
use super::value::{self, leading};
use super::{ASSIGNMENT, assignment, name};

const TOKEN: &str = "API token";

pub struct Rule {
    pub kind: &'static str,
    /// The rule is tried only where one of these occurs, in any case. Each has three bytes or more.
    pub cues: &'static [&'static str],
    pub read: fn(&Site) -> Option<Found>,
}

/// Where two rules find the same secret, the earlier one names its kind.
pub const RULES: &[Rule] = &[
    Rule { kind: "private key", cues: &["-----BEGIN "], read: private_key },
    Rule { kind: "JWT", cues: &["eyJ"], read: jwt },
    Rule {
        kind: TOKEN,
        cues: &["ghp_", "gho_", "ghu_", "ghs_", "ghr_", "sk-", "xai-"],
        read: |site| token(site, 20, ""),
    },
    Rule {
        kind: TOKEN,
        cues: &["npm_", "hf_", "gsk_", "shpat_", "doo_v1_", "dop_v1_", "dor_v1_"],
        read: |site| token(site, 30, ""),
    },
    Rule {
        kind: TOKEN,
        cues: &["github_pat_", "GOCSPX-", "whsec_", "pypi-AgE", "hvs.", "dckr_pat_"],
        read: |site| token(site, 20, "_-"),
    },
    Rule {
        kind: TOKEN,
        cues: &["glpat-", "glrt-", "gldt-", "ya29."],
        read: |site| token(site, 20, "_-."),
    },
    Rule {
        kind: TOKEN,
        cues: &["sk-ant-", "sk-proj-", "sk-svcacct-", "sk-admin-", "sk-or-"],
        read: |site| token(site, 16, "_-"),
    },
    Rule {
        kind: TOKEN,
        cues: &["sk_live_", "sk_test_", "rk_live_", "rk_test_"],
        read: |site| token(site, 10, "_"),
    },
    Rule {
        kind: TOKEN,
        cues: &["xoxa-", "xoxb-", "xoxc-", "xoxd-", "xoxe-", "xoxp-", "xoxr-", "xoxs-", "xapp-"],
        read: |site| token(site, 10, "_-"),
    },
    Rule { kind: TOKEN, cues: &["AIza", "AGE-SECRET-KEY-1"], read: |site| token(site, 30, "_-") },
    Rule { kind: TOKEN, cues: &["SG."], read: |site| token(site, 33, "_-.") },
    Rule { kind: TOKEN, cues: &["AKIA", "ASIA"], read: aws_key_id },
    Rule {
        kind: "webhook address",
        cues: &[
            "hooks.slack.com/services/",
            "discord.com/api/webhooks/",
            "discordapp.com/api/webhooks/",
        ],
        read: webhook,
    },
    Rule { kind: "password in a URL", cues: &["://"], read: url_password },
    Rule { kind: "password in a URL", cues: &["@tcp("], read: dsn_password },
    Rule { kind: "authorization header", cues: &["bearer ", "basic ", "token "], read: header },
    Rule { kind: ASSIGNMENT, cues: name::WORDS, read: assignment::read },
    Rule { kind: ASSIGNMENT, cues: &[" -u ", " --user ", " -p"], read: login_flag },
    Rule {
        kind: ASSIGNMENT,
        cues: &["identified by '"],
        read: |site| password_at(site, site.after),
    },
];

/// The text up to the first space or quote.
fn unquoted_word(text: &str) -> &str {
    text.split(|character: char| character.is_whitespace() || "\"'`".contains(character))
        .next()
        .unwrap_or(text)
}

/// Code that parses keys holds the header too, so it convinces only if a key's body can follow.
fn private_key(site: &Site) -> Option<Found> {
    let label = leading(site.after, " ");
    let body = site.after[label.len()..].strip_prefix("-----")?;
    if !label.contains("PRIVATE KEY") {
        return None;
    }

    let footer = body.split_once("-----END ").and_then(|(_, end)| end.split_once("-----"));
    let length = site.after.len() - footer.map_or(0, |(_, rest)| rest.len());

    let body = body.replace("\\r", "").replace("\\n", "");
    let goes_on_below = body.trim().is_empty() || body.trim_matches(['"', '\'', ' ']) == "+";
    let start = leading(body.trim_start(), "+/");
    let goes_on_here = (start.len() >= 16 && value::is_random(start)) || start == "Proc";
    Some(site.found_with_cue(length, goes_on_below || goes_on_here))
}

fn jwt(site: &Site) -> Option<Found> {
    if !site.is_prefix() {
        return None;
    }
    let body = leading(site.after, "_-.");
    let mut parts = body.split('.');
    let header = parts.next()?;
    let claims = parts.next()?;
    let signature = parts.next();
    // The claims can be so long that the signature is out of reach.
    if header.len() < 6 || claims.len() < 2 || (signature.is_none() && claims.len() < REACH / 2) {
        return None;
    }
    let body = body.trim_end_matches('.');
    Some(site.found_with_cue(body.len(), signature != Some("") && !value::is_placeholder(body)))
}

/// A token whose prefix is followed by at least `least` letters, digits and `marks`.
fn token(site: &Site, least: usize, marks: &str) -> Option<Found> {
    if !site.is_prefix() {
        return None;
    }
    let start = leading(site.after, marks).trim_end_matches('.');
    if start.len() < least {
        return None;
    }
    let body = &site.after[..start.len() + leading(&site.after[start.len()..], "_-").len()];
    Some(site.found_with_cue(body.len(), value::is_random(body) && !value::is_placeholder(body)))
}

fn aws_key_id(site: &Site) -> Option<Found> {
    if !site.is_prefix() {
        return None;
    }
    let body = leading(site.after, "");
    if body.len() < 16 || body[..16].contains(|character: char| character.is_ascii_lowercase()) {
        return None;
    }
    Some(site.found_with_cue(body.len(), body.len() == 16 && !value::is_placeholder(body)))
}

fn webhook(site: &Site) -> Option<Found> {
    let path = leading(site.after, "_-/");
    if path.len() < 20 {
        return None;
    }
    Some(site.found(0..path.len(), value::is_generated(path)))
}

fn url_password(site: &Site) -> Option<Found> {
    let user_length = site
        .after
        .find(|character: char| character.is_whitespace() || "/:@".contains(character))?;
    let rest = site.after[user_length..].strip_prefix(':')?.split(char::is_whitespace).next()?;
    let authority = rest.split('/').next()?;
    // A base64 password can hold a slash, but after a port a slash starts the path.
    let is_port = authority.bytes().all(|byte| byte.is_ascii_digit()) && authority.len() > 1;
    let length = match authority.rfind('@') {
        Some(length) => length,
        None if is_port => return None,
        None => rest.find('@')?,
    };

    let password = &rest[..length];
    let is_convincing = value::is_password(password);
    if !is_convincing && (password.contains('/') || !value::is_literal(password)) {
        return None;
    }
    Some(site.found(user_length + 1..user_length + 1 + length, is_convincing))
}

/// The password in `user:password@tcp(host)`, which is how Go addresses MySQL.
fn dsn_password(site: &Site) -> Option<Found> {
    let end = site.before.len();
    let near = &site.before[site.before.floor_char_boundary(end.saturating_sub(100))..];
    let (_, password) = near.rsplit_once(':')?;
    if !value::is_password(password) {
        return None;
    }
    Some(Found { place: end - password.len()..end, is_convincing: true })
}

fn header(site: &Site) -> Option<Found> {
    if site.listed_cue != "bearer " && !site.follows("authorization", 24) {
        return None;
    }
    let start = site.after.len() - site.after.trim_start_matches(' ').len();
    let secret = leading(&site.after[start..], "_.~+/=-").trim_end_matches('.');
    let is_convincing = value::is_generated(secret);
    if secret.len() < 12 || !(is_convincing || value::looks_made_up(secret)) {
        return None;
    }
    Some(site.found(start..start + secret.len(), is_convincing))
}

/// The password in `curl -u user:password` or `mysql -ppassword`. Other programs give these flags
/// other meanings.
fn login_flag(site: &Site) -> Option<Found> {
    const TAKING_PASSWORDS: [&str; 5] = ["mysql", "mariadb", "mongo", "login", "sshpass"];
    let rest = site.after.trim_start_matches([' ', '"', '\'']);
    if site.cue != " -p" {
        let colon_at = unquoted_word(rest).find(':')?;
        return password_at(site, &rest[colon_at + 1..]);
    }
    if !TAKING_PASSWORDS.iter().any(|program| site.follows(program, 80)) {
        return None;
    }
    password_at(site, rest)
}

/// The password that `rest`, which is an end of the text after the cue, starts with.
fn password_at(site: &Site, rest: &str) -> Option<Found> {
    let password = unquoted_word(rest);
    if !value::is_password(password) {
        return None;
    }
    let start = site.after.len() - rest.len();
    Some(site.found(start..start + password.len(), true))
}
