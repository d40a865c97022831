//! Recognises the words that say how a secret is kept, or where, and are none themselves.

use super::name::Name;
use super::value::leading;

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

/// Whether `value` names a method, as `PBKDF2`, `Argon2id` and `AES-256-GCM` do.
pub fn is_method(value: &str) -> bool {
    let value = without_punctuation(value).to_ascii_lowercase();
    let is_named = |part: &str| {
        let versions = METHODS.iter().filter_map(|method| part.strip_prefix(method));
        versions.into_iter().any(|version| VERSIONS.contains(&version))
    };
    let mut parts = value.split(['-', '_', '/', '+', '.']);
    parts.next().is_some_and(is_named)
        && parts.all(|part| is_named(part) || VERSIONS.contains(&part))
}

/// Whether `value` is code that fetches a secret, as `settings.JWT_SECRET` and `os.getenv(` are.
pub fn is_lookup(value: &str) -> bool {
    let value = without_punctuation(value);
    let path = leading(value, "_.:");
    let goes_on = value[path.len()..].starts_with(['(', '[']);
    if path != value && !goes_on {
        return false;
    }
    let steps = Vec::from_iter(path.split(['.', ':']).filter(|step| !step.is_empty()));
    let [first, .., last] = steps[..] else {
        let is_holder = HOLDERS.contains(&path.to_ascii_lowercase().as_str());
        return (goes_on && is_holder) || is_constant_for_secret(path);
    };
    let is_field = !last.contains(|character: char| character.is_ascii_digit());
    (HOLDERS.contains(&first.to_ascii_lowercase().as_str()) && is_field)
        || is_constant_for_secret(last)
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
