//! Recognises the words that say how a secret is kept, or where, and are none themselves.

use super::name::Name;
use super::value::{is_words, leading};

/// Algorithms, encodings and schemes, in lower case.
#[rustfmt::skip]
const METHODS: &[&str] = &[
    "aes", "argon", "base", "bcrypt", "blake", "cbc", "chacha", "crypt", "ctr", "curve", "ecdsa", "ed",
    "es", "fido", "gcm", "hkdf", "hmac", "hs", "jwe", "jwt", "md", "oauth", "oidc", "pbkdf", "pkcs", "poly",
    "ps", "rs", "rsa", "saml", "scram", "scrypt", "sha", "totp", "utf", "uuid", "uuidv", "x", "xchacha",
    "yescrypt",
];
/// The versions and sizes that follow them.
#[rustfmt::skip]
const VERSIONS: &[&str] = &[
    "", "0", "1", "2", "2b", "2d", "2i", "2id", "3", "4", "5", "7", "8", "12", "16", "20", "32", "58", "64",
    "128", "192", "224", "256", "384", "509", "512", "1305", "2048", "3072", "4096", "25519",
];
/// What programs look their settings up in, in lower case.
#[rustfmt::skip]
const HOLDERS: &[&str] = &[
    "app", "args", "cfg", "conf", "config", "configuration", "credentials", "ctx", "current_app", "data",
    "deno", "env", "environ", "getenv", "import", "options", "opts", "os", "params", "process", "rails",
    "req", "request", "secrets", "self", "settings", "std", "system", "this", "var", "vault",
];

/// The words that follow a number or a method in prose.
#[rustfmt::skip]
const QUALIFIERS: &[&str] = &[
    "based", "bit", "byte", "char", "character", "day", "digit", "encoded", "encrypted", "hashed", "hour",
    "iteration", "min", "minute", "month", "round", "second", "signed", "url", "week", "word", "year",
];
const STANDARDS: &[&str] = &["fips", "iso", "nist", "owasp", "pci", "rfc"];

/// Whether `value` names a method, a measure or a standard, as `Argon2id`, `AES-256-GCM`, `bcrypt(cost=12)`,
/// `15-minute` and `NIST-800-63B` do.
pub fn is_method(value: &str) -> bool {
    let value = without_punctuation(value).to_ascii_lowercase();
    let before_arguments = value.split('(').next().unwrap_or(&value);
    let parts: Vec<&str> = before_arguments.split(['-', '_', '/', '+', '.']).collect();
    match parts.as_slice() {
        [number, unit] if is_short_number(number) => is_qualifier(unit),
        [first, numbers @ ..] if STANDARDS.contains(first) => {
            numbers.iter().all(|part| is_short_number(part))
        }
        [first, rest @ ..] => {
            names_method(first)
                && rest
                    .iter()
                    .all(|part| names_method(part) || VERSIONS.contains(part) || is_qualifier(part))
        }
        [] => false,
    }
}

/// As `bcrypt` and `sha256` do.
fn names_method(part: &str) -> bool {
    METHODS
        .iter()
        .filter_map(|method| part.strip_prefix(method))
        .any(|version| VERSIONS.contains(&version))
}

fn is_qualifier(part: &str) -> bool {
    QUALIFIERS.contains(&part.trim_end_matches('s'))
}

fn is_short_number(part: &str) -> bool {
    (1..=4).contains(&part.len()) && part.starts_with(|first: char| first.is_ascii_digit())
}

/// Whether `value` is code that fetches a secret, as `settings.JWT_SECRET` and `os.getenv(` are.
pub fn is_lookup(value: &str) -> bool {
    let value = without_punctuation(value);
    let path = leading(value, "_.:");
    let goes_on = value[path.len()..].starts_with(['(', '[']);
    if path != value && !goes_on {
        return false;
    }

    let steps: Vec<&str> = path.split(['.', ':']).filter(|step| !step.is_empty()).collect();
    if let [first, .., last] = steps[..] {
        let is_field = !last.contains(|character: char| character.is_ascii_digit());
        (is_holder(first) && is_field) || is_constant_for_secret(last)
    } else {
        let is_function = path.contains('_') && is_words(path);
        (goes_on && (is_holder(path) || is_function)) || is_constant_for_secret(path)
    }
}

fn is_holder(word: &str) -> bool {
    HOLDERS.iter().any(|holder| holder.eq_ignore_ascii_case(word))
}

/// Such as `JWT_SECRET`.
fn is_constant_for_secret(word: &str) -> bool {
    word.contains('_')
        && word.bytes().all(|byte| byte.is_ascii_uppercase() || byte == b'_')
        && Name::readings(word).next().is_some()
}

fn without_punctuation(value: &str) -> &str {
    value.trim_end_matches(['.', ',', ';', ':', ')'])
}
