//! File names as text, with nothing lost.
//!
//! On Unix a name is any bytes. Each byte that is not UTF-8 becomes one of the last 128 characters of
//! Unicode, which no script uses, and so the name still leads back to its file.

use std::borrow::Cow;
use std::path::{Path, PathBuf};

/// The stand-in for a byte is this plus the byte.
const STAND_INS: u32 = 0x10_ff00;

pub fn from_bytes(bytes: &[u8]) -> Cow<'_, str> {
    if let Ok(text) = str::from_utf8(bytes)
        && !has_stand_ins(text)
    {
        return Cow::Borrowed(text);
    }
    let mut name = String::new();
    for chunk in bytes.utf8_chunks() {
        for character in chunk.valid().chars() {
            match byte_behind(character) {
                Some(_) => push_stand_ins(&mut name, character.to_string().as_bytes()),
                None => name.push(character),
            }
        }
        push_stand_ins(&mut name, chunk.invalid());
    }
    Cow::Owned(name)
}

pub fn from_path(path: &Path) -> Cow<'_, str> {
    from_bytes(path.as_os_str().as_encoded_bytes())
}

pub fn to_path(name: &str) -> Cow<'_, Path> {
    if !has_stand_ins(name) {
        return Cow::Borrowed(Path::new(name));
    }
    let mut bytes = Vec::new();
    for character in name.chars() {
        match byte_behind(character) {
            Some(byte) => bytes.push(byte),
            None => bytes.extend(character.to_string().bytes()),
        }
    }
    Cow::Owned(path_of_bytes(&bytes))
}

/// The path for a name as git prints it.
pub fn path_of_bytes(name: &[u8]) -> PathBuf {
    #[cfg(unix)]
    return <std::ffi::OsStr as std::os::unix::ffi::OsStrExt>::from_bytes(name).into();
    #[cfg(not(unix))]
    String::from_utf8_lossy(name).into_owned().into()
}

/// The byte for which `character` stands in, if it does.
pub fn byte_behind(character: char) -> Option<u8> {
    let byte = u8::try_from(u32::from(character).checked_sub(STAND_INS)?).ok()?;
    (!byte.is_ascii()).then_some(byte)
}

fn has_stand_ins(text: &str) -> bool {
    !text.is_ascii() && text.chars().any(|character| byte_behind(character).is_some())
}

fn push_stand_ins(name: &mut String, bytes: &[u8]) {
    name.extend(bytes.iter().filter_map(|byte| char::from_u32(STAND_INS + u32::from(*byte))));
}

#[cfg(all(test, unix))]
mod tests {
    use proptest::prelude::*;

    use super::*;

    #[test]
    fn a_name_in_utf8_stays_as_it_is() {
        assert_eq!(from_bytes("src/café.rs".as_bytes()), "src/café.rs");
    }

    proptest! {
        #[test]
        fn any_name_leads_back_to_its_bytes(start in any::<Vec<u8>>(), end in "[a\u{10ff80}\u{10ffe9}]{0,3}") {
            let bytes = [&start, end.as_bytes()].concat();
            prop_assert_eq!(to_path(&from_bytes(&bytes)).into_owned(), path_of_bytes(&bytes));
        }
    }
}

/// The last part of a name with `/`.
pub fn file(name: &str) -> &str {
    name.rsplit('/').next().unwrap_or(name)
}

/// It is empty for a file at the root.
pub fn folder(name: &str) -> &str {
    name.rsplit_once('/').map_or("", |(folder, _)| folder)
}

pub fn extension(name: &str) -> &str {
    file(name).rsplit_once('.').map_or("", |(_, extension)| extension)
}
