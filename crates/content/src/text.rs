//! A body's bytes as text, and which format that is.

use std::borrow::Cow;
use std::ops::Range;

use encoding_rs::{Encoding, UTF_8, UTF_16BE, UTF_16LE, WINDOWS_1252};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Format {
    Xml,
    Json,
    X12,
    Edifact,
}

impl Format {
    pub const ALL: [Self; 4] = [Self::Xml, Self::Json, Self::X12, Self::Edifact];

    pub fn name(self) -> &'static str {
        ["XML", "JSON", "X12", "EDIFACT"][self as usize]
    }

    /// What its paths are called.
    pub fn language(self) -> &'static str {
        ["xpath", "jsonpath", "x12", "edifact"][self as usize]
    }
}

pub struct Text<'a> {
    mark: &'a [u8],
    encoding: &'static Encoding,
    text: Cow<'a, str>,
    /// Past the blank lines that templates leave before a declaration.
    start: usize,
    /// Some bytes are not valid in the encoding.
    pub(crate) is_damaged: bool,
}

/// What XML's declaration or EDIFACT's syntax identifier says.
fn declared_encoding(bytes: &[u8]) -> Option<&'static Encoding> {
    let head = String::from_utf8_lossy(&bytes[..bytes.len().min(200)]);
    let label = match head.split_once("encoding") {
        Some((_, rest)) => rest.split(['"', '\'']).nth(1)?,
        None => {
            let level = head.split_once("UNO")?.1.chars().next()?;
            ["l1", "l2", "cyrillic", "greek", "l3", "l4", "arabic", "hebrew", "l5"].get("CDEFGHIJK".find(level)?)?
        }
    };
    Encoding::for_label(label.as_bytes()).map(Encoding::output_encoding)
}

impl<'a> Text<'a> {
    /// Valid UTF-8 is taken as that whatever it declares, since senders pass text on without mending its declaration.
    pub fn decode(bytes: &'a [u8]) -> Self {
        let (encoding, mark) = Encoding::for_bom(bytes).unwrap_or_else(|| match bytes {
            [b'<', 0, ..] => (UTF_16LE, 0),
            [0, b'<', ..] => (UTF_16BE, 0),
            _ if Encoding::utf8_valid_up_to(bytes) == bytes.len() => (UTF_8, 0),
            _ => (declared_encoding(bytes).unwrap_or(WINDOWS_1252), 0),
        });
        let (text, is_damaged) = encoding.decode_without_bom_handling(&bytes[mark..]);
        let start = text.len() - text.trim_start_matches(|c: char| c.is_whitespace() || c == '\u{feff}').len();
        Self { mark: &bytes[..mark], encoding, text, start, is_damaged }
    }

    pub fn as_str(&self) -> &str {
        &self.text[self.start..]
    }

    /// By how it starts. It may still be broken.
    pub fn format(&self) -> Option<Format> {
        let is_separator = |byte: &u8| !byte.is_ascii_alphanumeric() && *byte != b' ';
        match self.as_str().as_bytes() {
            [b'<', ..] => Some(Format::Xml),
            [b'{' | b'[', ..] => Some(Format::Json),
            [b'I', b'S', b'A', next, ..] | [b'S', b'T', next, b'0'..=b'9', ..] if is_separator(next) => {
                Some(Format::X12)
            }
            [b'U', b'N', b'A' | b'B' | b'H', next, ..] if is_separator(next) => Some(Format::Edifact),
            _ => None,
        }
    }

    /// The bytes with `replacement` in place of each range of the text, in the encoding that they came in.
    pub(crate) fn replaced(&self, mut ranges: Vec<Range<usize>>, replacement: &str) -> Vec<u8> {
        ranges.sort_by_key(|range| (range.start, std::cmp::Reverse(range.end)));
        let (mut text, mut copied) = (self.text[..self.start].to_owned(), 0);
        for range in ranges {
            if range.start >= copied {
                text.extend([&self.as_str()[copied..range.start], replacement]);
            }
            copied = copied.max(range.end);
        }
        text += &self.as_str()[copied..];
        let units = text.encode_utf16();
        let encoded: Vec<u8> = match self.encoding {
            encoding if encoding == UTF_16LE => units.flat_map(u16::to_le_bytes).collect(),
            encoding if encoding == UTF_16BE => units.flat_map(u16::to_be_bytes).collect(),
            encoding => encoding.encode(&text).0.into(),
        };
        [self.mark, &encoded].concat()
    }
}
