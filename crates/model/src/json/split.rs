//! Cuts a body into its events, whether it is a JSON array or objects one after another.
//!
//! Broken JSON costs only the event that holds it: reading resumes where its brackets close, or else at the
//! next line that starts an object.

use std::marker::PhantomData;
use std::ops::Range;

use serde::Deserialize;

use crate::limits;

pub const CUT_SHORT: &str = "the array has no closing ], so events may be missing; send the rest";

/// Takes a body's first and last byte that is not a space.
pub fn is_cut_short(first: Option<&u8>, last: Option<&u8>) -> bool {
    first == Some(&b'[') && last != Some(&b']')
}

pub struct Piece<T> {
    /// From 1.
    pub line: u64,
    pub range: Range<usize>,
    pub value: Result<T, String>,
}

pub struct Pieces<'a, T> {
    body: &'a [u8],
    /// False while more of the body may follow, so that an unfinished last event is left for later.
    complete: bool,
    offset: usize,
    line: u64,
    /// The indent of that line.
    indent: usize,
    /// What failed attempts may still scan past their own line. It keeps a body of open brackets linear.
    lookahead_bytes: usize,
    max_bytes: usize,
    parsed: PhantomData<T>,
}

fn indent(line: &[u8]) -> usize {
    line.iter().take_while(|byte| matches!(byte, b' ' | b'\t')).count()
}

impl<'a, T: Deserialize<'a>> Pieces<'a, T> {
    pub fn new(body: &'a [u8], complete: bool) -> Self {
        Self::up_to(limits::EVENT_BYTES, body, complete)
    }

    /// For pieces that may be longer than an event.
    pub fn up_to(max_bytes: usize, body: &'a [u8], complete: bool) -> Self {
        Self {
            body,
            complete,
            offset: 0,
            line: 1,
            indent: indent(body),
            lookahead_bytes: 4 * limits::EVENT_BYTES,
            max_bytes,
            parsed: PhantomData,
        }
    }

    /// Where the next piece would start: its byte offset and its line.
    pub fn resume_point(&self) -> (usize, u64) {
        (self.offset, self.line)
    }

    fn advance_to(&mut self, end: usize) {
        let ends_line = |at: &usize| self.body[*at] == b'\n' || self.body.get(at + 1) != Some(&b'\n');
        let breaks = memchr::memchr2_iter(b'\n', b'\r', &self.body[self.offset..end]).map(|at| at + self.offset);
        self.line += breaks.filter(ends_line).count() as u64;
        if let Some(last_break) = memchr::memrchr2(b'\n', b'\r', &self.body[self.offset..end]) {
            self.indent = indent(&self.body[self.offset + last_break + 1..]);
        }
        self.offset = end;
    }

    fn skip_between_events(&mut self) {
        // Files that were joined end to end have a byte-order mark before each part.
        const BYTE_ORDER_MARK: &[u8] = "\u{feff}".as_bytes();
        let mut end = self.offset;
        loop {
            match self.body.get(end) {
                Some(b'\r') if !self.complete && end + 1 == self.body.len() => break,
                Some(b' ' | b'\t' | b'\r' | b'\n' | b',' | b'[' | b']') => end += 1,
                _ if self.body[end..].starts_with(BYTE_ORDER_MARK) => end += BYTE_ORDER_MARK.len(),
                _ => break,
            }
        }
        self.advance_to(end);
    }

    /// The length of the broken event at the offset. An object inside it must never be taken for an event.
    fn broken_length(&self) -> Option<usize> {
        let rest = &self.body[self.offset..];
        let (is_object, is_spread_over_lines) = (rest.starts_with(b"{"), matches!(rest, [b'{', b'\r' | b'\n', ..]));
        let (mut objects, mut lists, mut in_text, mut escaped) = (0, 0, false, false);
        for (at, byte) in rest.iter().enumerate() {
            match (byte, in_text) {
                (b'\r' | b'\n', _) => {
                    let (next_indent, in_list) = (indent(&rest[at + 1..]), is_spread_over_lines && lists > 0);
                    if next_indent <= self.indent && rest.get(at + 1 + next_indent) == Some(&b'{') && !in_list {
                        return Some(at);
                    }
                    in_text = false;
                }
                (b'"', _) if !escaped => in_text = !in_text,
                (b'{', false) => objects += 1,
                (b'}', false) if is_object && objects == 1 => return Some(at + 1),
                (b'}', false) => objects -= 1,
                (b'[', false) => lists += 1,
                (b']', false) => lists -= 1,
                _ => {}
            }
            escaped = in_text && !escaped && *byte == b'\\';
        }
        self.complete.then_some(rest.len())
    }

    /// The length of the value at the offset and what it gave, or `None` if more of the body is needed.
    fn attempt(&mut self) -> Option<(usize, Result<T, String>)> {
        let rest = &self.body[self.offset..];
        let reach = if self.lookahead_bytes > 0 { rest.len() } else { self.broken_length()? };
        let window = &rest[..reach.min(self.max_bytes)];
        let mut values = serde_json::Deserializer::from_slice(window).into_iter::<T>();
        let error = match values.next()? {
            Ok(value) => return Some((values.byte_offset(), Ok(value))),
            Err(error) => error,
        };
        let too_long = error.is_eof() && window.len() == self.max_bytes;
        if error.is_eof() && !too_long && !self.complete {
            return None;
        }
        let scanned = match error.line().checked_sub(2) {
            Some(lines) => memchr::memchr_iter(b'\n', window).nth(lines).unwrap_or(0) + error.column(),
            None => error.column(),
        };
        self.lookahead_bytes = self.lookahead_bytes.saturating_sub(scanned);
        let mut whole = serde_json::Deserializer::from_slice(&window[..if error.is_data() { window.len() } else { 0 }])
            .into_iter::<serde::de::IgnoredAny>();
        if let Some(Ok(_)) = whole.next() {
            return Some((whole.byte_offset(), Err("an event is a JSON object, in { }".into())));
        }
        let length = self.broken_length()?;
        let message = if too_long && length > self.max_bytes {
            format!("the event is over {} bytes; send large documents elsewhere and refer to them", self.max_bytes)
        } else if std::str::from_utf8(&rest[..length]).is_err() {
            "the text is not UTF-8; send it as UTF-8, or give `milepost send` its --encoding".into()
        } else if error.is_eof()
            || scanned > length
            || !rest[..length].trim_ascii_end().ends_with(b"}") && rest[0] == b'{'
        {
            "not valid JSON: the event ends before its closing }".into()
        } else {
            format!("not valid JSON: {}", error.to_string().replace(" at line 1 column", " at column"))
        };
        Some((length, Err(message)))
    }
}

impl<'a, T: Deserialize<'a>> Iterator for Pieces<'a, T> {
    type Item = Piece<T>;

    fn next(&mut self) -> Option<Piece<T>> {
        self.skip_between_events();
        let (start, line) = self.resume_point();
        let (length, value) = self.attempt()?;
        self.advance_to(start + length);
        let text = self.body[start..start + length].trim_ascii_end();
        Some(Piece { line, range: start..start + text.strip_suffix(b",").unwrap_or(text).len(), value })
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::json::Fields;

    fn outline(body: &str, complete: bool) -> Vec<(u64, &str, bool)> {
        let pieces = Pieces::<Fields<'_>>::new(body.as_bytes(), complete);
        pieces.map(|piece| (piece.line, &body[piece.range], piece.value.is_ok())).collect()
    }

    #[test]
    fn every_layout_gives_the_same_events() {
        for body in
            ["{}\n{}", "{}{}", "[{},{}]", "\u{feff}[\r\n {},\r\n {},\r\n]\r\n", "{}\r{}\r", "\n{}\n \n\u{feff}{}\n"]
        {
            let texts: Vec<_> = outline(body, true).into_iter().map(|(_, text, ok)| (text, ok)).collect();
            assert_eq!(texts, [("{}", true), ("{}", true)], "{body:?}");
        }
    }

    #[test]
    fn broken_json_costs_one_event() {
        assert_eq!(outline("{\"a\":\n{}\r\n{}", true), [(1, "{\"a\":", false), (2, "{}", true), (3, "{}", true)]);
        assert_eq!(outline("// note\n{}", true), [(1, "// note", false), (2, "{}", true)]);
        assert_eq!(outline("[{},7,{}]", true), [(1, "{}", true), (1, "7", false), (1, "{}", true)]);
        assert_eq!(
            outline("[{},{\"a\":NaN,\"b\":\"}\"},{}]", true)[1..],
            [(1, "{\"a\":NaN,\"b\":\"}\"}", false), (1, "{}", true)]
        );
        for nested in ["[{\n \"a\":x,\n \"r\":[\n  {}\n ]\n}]", "{\n\"a\":x,\n\"r\":[\n{}\n]\n}"] {
            assert_eq!(outline(nested, true), [(1, nested.trim_matches(['[', ']']), false)]);
        }
        let pretty = "[\n  {\n    \"a\": x,\n    \"r\": [\n      {}\n    ]\n  },\n  {}\n]";
        assert_eq!(
            outline(pretty, true).iter().map(|piece| (piece.0, piece.2)).collect::<Vec<_>>(),
            [(2, false), (8, true)]
        );
    }

    #[test]
    fn an_unfinished_event_waits_for_the_rest() {
        assert_eq!(outline("{}\n{\"a\":[\n{}", false), [(1, "{}", true)]);
    }

    #[test]
    fn a_body_of_open_brackets_is_cut_line_by_line() {
        assert_eq!(outline(&"{\"a\":[\n".repeat(200_000), true).len(), 200_000);
    }
}
