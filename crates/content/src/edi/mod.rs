//! X12 and EDIFACT interchanges, as segments. No standard's tables are needed, so loops are told by their first segment.

mod path;

use std::ops::Range;

pub(crate) use self::path::{Path, Position};
use crate::{Format, Result};

const OPENS_ENVELOPE: [&str; 4] = ["ISA", "GS", "UNB", "UNG"];
/// These start the lines of the common business documents.
const OPENS_LINE: [&str; 7] = ["PO1", "POC", "IT1", "LIN", "HL", "LX", "RMR"];
const ENDS_LINES: [&str; 5] = ["CTT", "TDS", "UNS", "SE", "UNT"];

#[derive(Clone, Copy)]
struct Separators {
    element: char,
    component: Option<char>,
    release: Option<char>,
    segment: char,
}

const EDIFACT: Separators = Separators { element: '+', component: Some(':'), release: Some('?'), segment: '\'' };

pub(crate) struct Segment {
    pub(crate) tag: String,
    /// Without its terminator.
    range: Range<usize>,
    separators: Separators,
}

/// Some segments of one transaction.
#[derive(Clone)]
pub(crate) struct Loop {
    pub(crate) segments: Range<usize>,
    transaction: Range<usize>,
    /// The headers of its interchange and its group.
    pub(crate) envelope: [Option<usize>; 2],
}

pub(crate) struct Interchange<'t> {
    text: &'t str,
    pub(crate) format: Format,
    pub(crate) segments: Vec<Segment>,
}

impl Separators {
    /// Those that the header at the start of `text` sets, if it is one.
    fn declared(text: &str, before: Option<Self>) -> Result<Option<Self>> {
        let cut_short = || "the interchange's header is cut short".to_owned();
        if let Some(advice) = text.strip_prefix("UNA") {
            let advice: Vec<char> = advice.chars().take(6).collect();
            let [component, element, _, release, _, segment] = advice.try_into().map_err(|_| cut_short())?;
            let release = Some(release).filter(|release| *release != ' ');
            return Ok(Some(Self { element, component: Some(component), release, segment }));
        }
        if let Some(rest) = text.strip_prefix("ISA") {
            let element = rest.chars().next().ok_or_else(cut_short)?;
            let mut last = rest.splitn(17, element).nth(16).ok_or_else(cut_short)?.chars();
            let (component, segment) = (last.next(), last.next().ok_or_else(cut_short)?);
            return Ok(Some(Self { element, component, release: None, segment }));
        }
        // A transaction that was split from its interchange.
        if let Some(rest) = text.strip_prefix("ST").filter(|_| before.is_none()) {
            let element = rest.chars().next().ok_or_else(cut_short)?;
            let segment = rest.chars().find(|c| !c.is_alphanumeric() && *c != element).ok_or_else(cut_short)?;
            return Ok(Some(Self { element, component: None, release: None, segment }));
        }
        Ok(None)
    }

    /// The parts of `text[range]` between separators that are not released.
    fn split(self, text: &str, range: Range<usize>, separator: Option<char>) -> impl Iterator<Item = Range<usize>> {
        let mut start = Some(range.start);
        std::iter::from_fn(move || {
            let (from, mut released) = (start?, false);
            let separates = |c: char| {
                let is_plain = !std::mem::take(&mut released);
                released = is_plain && Some(c) == self.release;
                is_plain && Some(c) == separator
            };
            let end = text[from..range.end].find(separates).map(|length| from + length);
            start = end.zip(separator).map(|(end, separator)| end + separator.len_utf8());
            Some(from..end.unwrap_or(range.end))
        })
    }

    /// Without release characters, and without the line breaks of a file that was wrapped.
    fn plain(self, text: &str) -> String {
        let mut released = false;
        let is_kept = |c: &char| {
            released = !released && Some(*c) == self.release;
            !released
        };
        text.chars().filter(|c| !matches!(c, '\r' | '\n')).filter(is_kept).collect()
    }
}

impl<'t> Interchange<'t> {
    pub(crate) fn parse(text: &'t str, format: Format) -> Result<Self> {
        let (mut segments, mut start, mut separators) = (Vec::new(), 0, None);
        loop {
            let rest =
                text[start..].trim_start_matches(|c: char| c.is_whitespace() || matches!(c, '\u{feff}' | '\u{1a}'));
            start = text.len() - rest.len();
            if rest.is_empty() {
                return Ok(Self { text, format, segments });
            }
            let own = *separators.insert(Separators::declared(rest, separators)?.or(separators).unwrap_or(EDIFACT));
            if rest.starts_with("UNA") {
                start += rest.chars().take(9).map(char::len_utf8).sum::<usize>();
                continue;
            }
            let range = own.split(text, start..text.len(), Some(own.segment)).next().unwrap_or_default();
            let tag = text[range.clone()].split(|c| c == own.element || Some(c) == own.component).next();
            let tag = own.plain(tag.unwrap_or_default());
            if !(2..=3).contains(&tag.len()) || !tag.bytes().all(|byte| byte.is_ascii_alphanumeric()) {
                let (name, number) = (format.name(), segments.len() + 1);
                return Err(format!("the body is not valid {name}: segment {number} does not start with a tag"));
            }
            start = text.len().min(range.end + own.segment.len_utf8());
            segments.push(Segment { tag, range, separators: own });
        }
    }

    /// Each with its type. An interchange that has none counts as one.
    pub(crate) fn transactions(&self) -> impl Iterator<Item = (Option<String>, Loop)> {
        let (mut found, mut envelope) = (Vec::<(Option<String>, Loop)>::new(), [None; 2]);
        for (index, segment) in self.segments.iter().enumerate() {
            let is_header = matches!(&*segment.tag, "ST" | "UNH");
            if let Some((_, open)) = found.last_mut().filter(|(_, open)| open.segments.end == self.segments.len())
                && (is_header
                    || OPENS_ENVELOPE.contains(&&*segment.tag)
                    || ["GE", "UNE", "UNZ"].contains(&&*segment.tag))
            {
                (open.segments.end, open.transaction.end) = (index, index);
            }
            match &*segment.tag {
                "ISA" | "UNB" => envelope = [Some(index), None],
                "GS" | "UNG" => envelope[1] = Some(index),
                _ if is_header => {
                    let element = if self.format == Format::X12 { 1 } else { 2 };
                    let segments = index..self.segments.len();
                    let own = Loop { transaction: segments.clone(), segments, envelope };
                    found.push((Some(self.value(index, Position { element, component: None })), own));
                }
                _ => {}
            }
        }
        found.extend(found.is_empty().then(|| (None, self.whole())));
        found.into_iter()
    }

    fn whole(&self) -> Loop {
        Loop { segments: 0..self.segments.len(), transaction: 0..self.segments.len(), envelope: [None; 2] }
    }

    pub(crate) fn opens_line(&self, segment: usize) -> bool {
        OPENS_LINE.contains(&&*self.segments[segment].tag)
    }

    /// From the segment up to the next of its kind, or to where lines start or end.
    pub(crate) fn loop_from(&self, first: usize, within: &Loop) -> Loop {
        let ends = |other: &usize| {
            let tag = &*self.segments[*other].tag;
            tag == self.segments[first].tag
                || ENDS_LINES.contains(&tag)
                || (self.opens_line(*other) && !self.opens_line(first))
        };
        let end = (first + 1..within.segments.end).find(ends).unwrap_or(within.segments.end);
        Loop { segments: first..end.max(first + 1), ..within.clone() }
    }

    /// Without the tag, each as its components.
    pub(crate) fn elements(&self, segment: usize) -> impl Iterator<Item = Vec<Range<usize>>> {
        let Segment { tag, range, separators } = &self.segments[segment];
        let component = separators.component.filter(|_| tag != "ISA");
        let elements = separators.split(self.text, range.clone(), Some(separators.element)).skip(1);
        elements.map(move |element| separators.split(self.text, element, component).collect())
    }

    fn range(&self, segment: usize, Position { element, component }: Position) -> Option<Range<usize>> {
        let components = self.elements(segment).nth(element - 1)?;
        match component {
            Some(component) => components.get(component - 1).cloned(),
            None => Some(components.first()?.start..components.last()?.end),
        }
    }

    /// An element of EDIFACT stands for its first component. X12 cannot release a separator, so its stay whole.
    pub(crate) fn value(&self, segment: usize, position: Position) -> String {
        let component = position.component.or((self.format == Format::Edifact).then_some(1));
        self.plain(segment, self.range(segment, Position { component, ..position }).unwrap_or_default())
    }

    pub(crate) fn plain(&self, segment: usize, range: Range<usize>) -> String {
        self.segments[segment].separators.plain(self.text[range].trim())
    }

    /// As it is written, with its terminator.
    pub(crate) fn written(&self, segment: usize) -> &str {
        let Segment { range, separators, .. } = &self.segments[segment];
        self.text[range.start..self.text.len().min(range.end + separators.segment.len_utf8())].trim_end()
    }
}
