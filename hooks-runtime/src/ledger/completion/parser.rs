//! Finds the block in a reply and splits it into its parts, as models really write it: fenced,
//! indented, in bold, or with other bullets.

const HEADER: &str = "[completion-check]";
const CRITERIA: &str = "acceptance-criteria";
const CLAIMS: &str = "claim-evidence-map";
const UNVERIFIED: &str = "unverified";
/// The top-level fields that can open a block. The last two open Ghost-ALICE's blocks, and their
/// values are ignored here.
const OPENING_FIELDS: [&str; 5] =
    [CRITERIA, CLAIMS, UNVERIFIED, "verification-before-completion", "skill-call"];
const CLAIM_FIELDS: [&str; 5] = ["claim", "criterion", "criteria", "evidence", "verdict"];
const TAB_COLUMNS: usize = 4;

#[derive(Debug, Default, PartialEq)]
pub struct Block<'a> {
    /// The block's text, from the header to the last line that belongs to it.
    pub text: &'a str,
    /// The ids under `acceptance-criteria`.
    pub listed: Vec<&'a str>,
    pub claims: Vec<Claim<'a>>,
    /// The items under `unverified`, or `None` when that section is missing.
    pub unverified: Option<Vec<&'a str>>,
}

/// One claim in a block. Each field holds the lines that were given for it.
#[derive(Debug, Default, PartialEq)]
pub struct Claim<'a> {
    pub statement: Vec<&'a str>,
    pub criteria: Vec<&'a str>,
    pub evidence: Vec<&'a str>,
    pub verdicts: Vec<&'a str>,
}

/// Parses the last block in `reply`. Only the last counts, because some agents pass us a refused
/// block together with its correction.
pub fn last_block(reply: &str) -> Option<Block<'_>> {
    let mut start = reply.len();
    let mut next_line = "";
    for line in reply.split_inclusive('\n').rev() {
        start -= line.len();
        if is_header(line, next_line) {
            return Some(read_block(&reply[start..]));
        }
        if !is_filler(line) {
            next_line = line;
        }
    }
    None
}

/// Whether `line` opens a block. A header with other words on its line may be a mere mention, so it
/// counts only if `next_line` is one of the opening fields.
fn is_header(line: &str, next_line: &str) -> bool {
    let bare = undecorated(line.trim().trim_start_matches('#').trim_end_matches(':'));
    let start = bare.get(..HEADER.len());
    let end = bare.get(bare.len().saturating_sub(HEADER.len())..);
    let touches_an_end = start.is_some_and(|start| start.eq_ignore_ascii_case(HEADER))
        || end.is_some_and(|end| end.eq_ignore_ascii_case(HEADER));
    touches_an_end && (bare.len() == HEADER.len() || Line::of(next_line).is_any(&OPENING_FIELDS))
}

fn is_filler(line: &str) -> bool {
    let line = line.trim();
    line.is_empty() || line.starts_with("```") || line.starts_with("~~~")
}

/// `text` without the spaces and Markdown emphasis around it.
pub fn undecorated(text: &str) -> &str {
    text.trim_matches(|character: char| character.is_whitespace() || "*`".contains(character))
}

struct Line<'a> {
    indent: usize,
    has_bullet: bool,
    /// What follows the bullet.
    content: &'a str,
    /// The single word before a colon, or an empty string if the line has no such word.
    name: &'a str,
    value: &'a str,
}

impl<'a> Line<'a> {
    fn of(line: &'a str) -> Self {
        let margin = line.chars().take_while(|character| character.is_whitespace());
        let indent = margin.map(|space| if space == '\t' { TAB_COLUMNS } else { 1 }).sum();
        let line = line.trim();
        let after_bullet = ["- ", "* ", "+ ", "• "].iter().find_map(|mark| line.strip_prefix(mark));
        let content = after_bullet.unwrap_or(line).trim_start();
        let (name, value) = match content.split_once(':') {
            Some((name, value)) if !undecorated(name).contains(char::is_whitespace) => {
                (undecorated(name), undecorated(value))
            }
            _ => ("", ""),
        };
        Self { indent, has_bullet: after_bullet.is_some(), content, name, value }
    }

    fn is(&self, name: &str) -> bool {
        self.name.eq_ignore_ascii_case(name)
    }

    fn is_any(&self, names: &[&str]) -> bool {
        names.iter().any(|name| self.is(name))
    }

    /// The column at which the content starts.
    fn column(&self) -> usize {
        self.indent + if self.has_bullet { 2 } else { 0 }
    }
}

#[derive(Clone, Copy, Default)]
enum Place {
    #[default]
    Elsewhere,
    /// In `acceptance-criteria`, with the indent of the first entry once that is known.
    Criteria(Option<usize>),
    Claims,
    Statement,
    /// In an `evidence` field, with the column of the field's name. Any line that is indented
    /// deeper is quoted output, even if it looks like a field.
    Evidence(usize),
    Unverified,
}

#[derive(Default)]
struct Reader<'a> {
    block: Block<'a>,
    place: Place,
    /// The indent of the block's top-level fields, which is taken from the first of them.
    margin: Option<usize>,
}

fn read_block(from_header: &str) -> Block<'_> {
    let mut reader = Reader::default();
    let mut lines = from_header.split_inclusive('\n');
    let mut offset = lines.next().map_or(0, str::len);
    let mut end = offset;
    for line in lines {
        offset += line.len();
        if is_filler(line) {
            continue;
        }
        if !reader.take(&Line::of(line)) {
            break;
        }
        end = offset;
    }
    Block { text: from_header[..end].trim(), ..reader.block }
}

impl<'a> Reader<'a> {
    /// Adds a line to the block. Returns false if the block has ended before this line.
    fn take(&mut self, line: &Line<'a>) -> bool {
        let is_nested = line.indent > *self.margin.get_or_insert(line.indent);
        let is_in_claims =
            matches!(self.place, Place::Claims | Place::Statement | Place::Evidence(_));
        if is_in_claims && (is_nested || line.is_any(&CLAIM_FIELDS)) {
            self.take_in_claims(line);
            return true;
        }
        if !is_nested && line.is_any(&OPENING_FIELDS) {
            self.open_section(line);
            return true;
        }
        match (self.place, &mut self.block.unverified) {
            (Place::Unverified, Some(items))
                if is_nested || (line.has_bullet && items.is_empty()) =>
            {
                items.push(line.content);
            }
            (Place::Criteria(indent), _) if is_nested => {
                let indent = indent.unwrap_or(line.indent);
                self.place = Place::Criteria(Some(indent));
                if line.has_bullet && line.indent <= indent && !line.name.is_empty() {
                    self.block.listed.push(if line.is("id") { line.value } else { line.name });
                }
            }
            _ if is_nested => {}
            _ if line.has_bullet && !line.name.is_empty() => self.place = Place::Elsewhere,
            _ => return false,
        }
        true
    }

    fn open_section(&mut self, line: &Line<'a>) {
        self.place = if line.is(CRITERIA) {
            Place::Criteria(None)
        } else if line.is(CLAIMS) {
            Place::Claims
        } else if line.is(UNVERIFIED) {
            let items = self.block.unverified.get_or_insert_default();
            if !line.value.is_empty() {
                items.push(line.value);
            }
            Place::Unverified
        } else {
            Place::Elsewhere
        };
    }

    fn take_in_claims(&mut self, line: &Line<'a>) {
        let is_quoted = matches!(self.place, Place::Evidence(column) if line.column() > column);
        if !is_quoted && line.is_any(&CLAIM_FIELDS) {
            self.open_claim_field(line);
            return;
        }

        // Any other line can only continue a statement or its evidence.
        let Some(claim) = self.block.claims.last_mut() else { return };
        match self.place {
            Place::Statement => claim.statement.push(line.content),
            Place::Evidence(_) if is_quoted || line.name.is_empty() => {
                claim.evidence.push(line.content)
            }
            _ => {}
        }
    }

    fn open_claim_field(&mut self, line: &Line<'a>) {
        if line.is("claim") {
            self.block.claims.push(Claim::default());
        }
        let Some(claim) = self.block.claims.last_mut() else { return };
        if line.is("claim") {
            claim.statement.push(line.value);
            self.place = Place::Statement;
        } else if line.is("evidence") {
            claim.evidence.push(line.value);
            self.place = Place::Evidence(line.column());
        } else if line.is("verdict") {
            claim.verdicts.push(line.value);
            self.place = Place::Claims;
        } else {
            claim.criteria.push(line.value);
            self.place = Place::Claims;
        }
    }
}
