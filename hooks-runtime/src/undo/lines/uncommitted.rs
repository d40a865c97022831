//! Tells whether some uncommitted work is still in a file.

use std::collections::HashSet;

use memchr::memmem;

use super::{Lines, key_of, significant_lines, without_spaces_and};

/// What a formatter adds or takes away when it wraps a line.
const LAYOUT: &[u8] = b"'\",;()\\";
/// A shorter text is found in other lines by chance.
const SHORTEST_SOUGHT: usize = 8;
const MOST_SOUGHT: usize = 20;
/// Work that is cut down to one line in this many, with nothing in its place, was discarded.
const REMNANT: usize = 4;

/// What a content has that git's version of its file lacks.
#[derive(Debug)]
pub struct Uncommitted {
    whole: Lines,
    committed: Option<Lines>,
    /// The keys of the lines that occur more often than in git's version, in order.
    added: Vec<u64>,
}

impl Uncommitted {
    /// `None` if git has this very content, or has made it out of two versions that it has.
    pub fn of(whole: Lines, committed: Option<Lines>) -> Option<Self> {
        if let Some(committed) = &committed {
            let is_conflict = whole.has_conflict_markers && !committed.has_conflict_markers;
            if is_conflict || committed.digest == whole.digest {
                return None;
            }
        }
        let added = whole.added_since(committed.as_ref()).collect();
        Some(Self { whole, committed, added })
    }

    pub fn digest(&self) -> &str {
        &self.whole.digest
    }

    /// Whether more than a remnant is left in `later`, a content of the same file. Work that adds no line, as when it
    /// only removes some, is left unless the file is back at git's version.
    pub fn is_left_in(&self, later: &Lines) -> bool {
        if !self.added.is_empty() {
            let left = self.count_in(later);
            return REMNANT * left > self.added.len() || (left > 0 && self.is_revised_in(later));
        }
        match &self.committed {
            Some(committed) if committed.keys == self.whole.keys => {
                later.digest != committed.digest
            }
            Some(committed) => later.keys != committed.keys,
            None => true,
        }
    }

    /// Whether one of its lines is still in `later`, though joined, wrapped or lengthened. `bytes` are its own.
    pub fn is_reflowed_in(&self, bytes: &[u8], later: &[u8]) -> bool {
        if self.added.is_empty() || !self.is_revised_in(&Lines::of(later)) {
            return false;
        }
        if later.starts_with(bytes) {
            return true;
        }
        let before = without_spaces_and(LAYOUT, bytes);
        let after = without_spaces_and(LAYOUT, later);
        let mut sought = significant_lines(bytes)
            .filter(|line| self.added.binary_search(&key_of(line)).is_ok())
            .map(|line| without_spaces_and(LAYOUT, &line))
            .filter(|line| line.len() >= SHORTEST_SOUGHT)
            .take(MOST_SOUGHT);
        sought.any(|line| {
            memmem::find_iter(&after, &line).count() >= memmem::find_iter(&before, &line).count()
        })
    }

    /// Whether `later` has other uncommitted lines, and so was written anew and not just discarded.
    pub fn is_revised_in(&self, later: &Lines) -> bool {
        let mut uncommitted = later.added_since(self.committed.as_ref());
        uncommitted.any(|key| self.added.binary_search(&key).is_err())
    }

    /// Whether `later` surely has some of it: a line that it adds, or the lack of one that it removes.
    pub fn has_lines_in(&self, later: &Lines) -> bool {
        match &self.committed {
            Some(committed) if self.added.is_empty() => committed
                .added_since(Some(&self.whole))
                .any(|key| later.count(key) < committed.count(key)),
            _ => self.count_in(later) > 0,
        }
    }

    /// Whether `other` has at least half of it, which a few common lines are not enough for.
    pub fn is_mostly_in(&self, other: &Lines) -> bool {
        if self.added.is_empty() {
            self.is_left_in(other)
        } else {
            2 * self.count_in(other) >= self.added.len()
        }
    }

    /// Whether one of git's versions has it. That takes more than to differ from the commit, as any version may.
    pub fn is_saved_in(&self, version: &Lines) -> bool {
        if version.digest == self.whole.digest {
            true
        } else if self.added.is_empty() {
            self.has_lines_in(version)
        } else {
            self.is_mostly_in(version)
        }
    }

    /// Whether over half of it is among the lines that other files have gained.
    pub fn is_mostly_among(&self, gained: &HashSet<u64>) -> bool {
        let keys = if self.added.is_empty() {
            self.whole.distinct_keys().collect()
        } else {
            self.added.clone()
        };
        2 * keys.iter().filter(|key| gained.contains(key)).count() > keys.len()
    }

    fn count_in(&self, other: &Lines) -> usize {
        let kept = self.added.iter().filter(|key| other.count(**key) > self.committed_count(**key));
        kept.count()
    }

    fn committed_count(&self, key: u64) -> usize {
        self.committed.as_ref().map_or(0, |committed| committed.count(key))
    }

    /// The keys of up to `count` lines that git's version has nowhere.
    pub fn sample(&self, count: usize) -> Vec<u64> {
        let mut keys = self.added.clone();
        keys.retain(|key| self.committed_count(*key) == 0);
        keys.truncate(count);
        keys
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn lines(text: &str) -> Lines {
        Lines::of(text.replace('|', "\n").as_bytes())
    }

    #[test]
    fn work_is_left_while_more_than_a_remnant_is() {
        for (committed, work, later, is_left) in [
            ("a|b", "a|x|y|b", "a|y|b", true),
            ("a|b", "a|x|y|b", "a|b|z", false),
            ("a", "a|w|x|y|z", "a|z", false),
            ("a", "a|w|x|y|z", "a|y|z", true),
            ("a", "a|w|x|y|z", "a|new|z", true),
            ("a", "a|f( 'x' )", "a|  f(\"x\")\r", true),
            ("a|}", "a|}|x|}", "a|}|y|}", false),
            ("a|b", "a|b|b", "a|b", false),
            ("a|b", "a|b|b", "b|a|b", true),
            ("a|b", "a", "a|b", false),
            ("a|b", "a", "a|c", true),
            ("a|b", "a|  b", "a|b", false),
            ("a|b", "a|  b", "a|  b|c", true),
            ("\0a", "\0a|b", "\0c|b", false),
        ] {
            let uncommitted = Uncommitted::of(lines(work), Some(lines(committed))).unwrap();
            assert_eq!(
                uncommitted.is_left_in(&lines(later)),
                is_left,
                "{work} over {committed}, then {later}"
            );
        }
    }

    #[test]
    fn a_line_that_is_wrapped_or_lengthened_is_still_there() {
        for (work, later, is_there) in [
            ("a|let total = sum(x, y)", "a|let total = sum(|  x,|  y,|);", true),
            ("a|my notes", "a|my notes, and more", true),
            ("a|x", "a|xy", true),
            ("a|let total = x + y", "a|let total = x - y", false),
            ("a|x|", "a|max|", false),
        ] {
            let uncommitted = Uncommitted::of(lines(work), Some(lines("a"))).unwrap();
            let found = uncommitted.is_reflowed_in(
                work.replace('|', "\n").as_bytes(),
                later.replace('|', "\n").as_bytes(),
            );
            assert_eq!(found, is_there, "{work}, then {later}");
        }
    }

    #[test]
    fn what_git_has_is_no_work() {
        assert!(Uncommitted::of(lines("a|b"), Some(lines("a|b"))).is_none());
        assert!(
            Uncommitted::of(lines("<<<<<<< ours|a|=======|b|>>>>>>> theirs"), Some(lines("a")))
                .is_none()
        );
    }
}
