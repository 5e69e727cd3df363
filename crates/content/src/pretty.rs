//! Lays a body out for reading. Only space changes: numbers, entities and escapes stay as they were written.

use quick_xml::events::Event;

use crate::edi::Interchange;
use crate::{Format, Text};

const SHOWN_BYTES: usize = 2 << 20;
const DEEPEST_INDENT: usize = 40;

#[derive(Default)]
struct Lines {
    text: String,
    depth: usize,
}

impl Lines {
    fn start_line(&mut self) {
        if !self.text.is_empty() {
            self.text.push('\n');
            self.text.extend(std::iter::repeat_n("  ", self.depth.min(DEEPEST_INDENT)));
        }
    }

    fn is_full(&self) -> bool {
        self.text.len() > SHOWN_BYTES
    }
}

/// What cannot be parsed is shown as it is.
pub fn pretty(bytes: &[u8]) -> String {
    let decoded = Text::decode(bytes);
    let text = decoded.as_str();
    let laid_out = match decoded.format() {
        Some(Format::Xml) => xml(text),
        Some(Format::Json) => json(text),
        Some(format) => Interchange::parse(text, format).ok().map(|interchange| {
            Vec::from_iter((0..interchange.segments.len()).map(|index| interchange.written(index))).join("\n")
        }),
        None => text.contains(|c: char| c < '\u{8}').then(|| hex_dump(bytes)),
    };
    let mut shown = laid_out.unwrap_or_else(|| text.into());
    if shown.len() > SHOWN_BYTES {
        shown.truncate(shown.floor_char_boundary(SHOWN_BYTES));
        shown += &format!("\n… The rest of its {} bytes is not shown.", bytes.len());
    }
    shown
}

fn xml(text: &str) -> Option<String> {
    let (mut reader, mut lines) = (quick_xml::Reader::from_str(text), Lines::default());
    // Where the text since the last tag starts, and whether that tag opened an element.
    let (mut copied, mut just_opened) = (0, false);
    while !lines.is_full() {
        let start = reader.buffer_position() as usize;
        let event = reader.read_event().ok()?;
        if matches!(event, Event::Text(_) | Event::GeneralRef(_) | Event::CData(_)) {
            continue;
        }
        let (between, closes) = (&text[copied..start], matches!(event, Event::End(_)));
        lines.depth -= usize::from(closes);
        match event {
            _ if !between.trim().is_empty() || (closes && just_opened) => lines.text += between,
            Event::Eof => break,
            _ => lines.start_line(),
        }
        (copied, just_opened) = (reader.buffer_position() as usize, matches!(event, Event::Start(_)));
        lines.text += &text[start..copied];
        lines.depth += usize::from(just_opened);
    }
    Some(lines.text)
}

fn json(text: &str) -> Option<String> {
    serde_json::from_str::<serde::de::IgnoredAny>(text).ok()?;
    let (mut lines, mut in_text, mut escaped, mut previous) = (Lines::default(), false, false, ' ');
    for c in text.chars() {
        if in_text {
            (in_text, escaped) = (escaped || c != '"', !escaped && c == '\\');
        } else if c.is_whitespace() {
            continue;
        } else {
            let closes = matches!(c, '}' | ']');
            lines.depth -= usize::from(closes);
            if matches!(previous, '{' | '[' | ',') != closes {
                lines.start_line();
            }
            lines.text.extend((previous == ':').then_some(' '));
            lines.depth += usize::from(matches!(c, '{' | '['));
            (in_text, previous) = (c == '"', c);
        }
        lines.text.push(c);
        if lines.is_full() {
            break;
        }
    }
    Some(lines.text)
}

fn hex_dump(bytes: &[u8]) -> String {
    let line = |(index, row): (usize, &[u8])| {
        let digits: String = row.iter().map(|byte| format!("{byte:02x} ")).collect();
        let shown: String = row.iter().map(|byte| if byte.is_ascii_graphic() { *byte as char } else { '.' }).collect();
        format!("{:08x}  {digits:48} {shown}\n", index * 16)
    };
    bytes.chunks(16).take(SHOWN_BYTES / 64).enumerate().map(line).collect()
}
