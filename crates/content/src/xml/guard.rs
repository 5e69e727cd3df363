//! A quick pass over XML, before the parser that recurses and compares each attribute with every other.

use memchr::{memchr, memmem};
use quick_xml::Reader;
use quick_xml::events::Event;

use crate::{Result, limits};

pub(super) fn broken(cause: impl std::fmt::Display) -> String {
    format!("the body is not well-formed XML: {cause}")
}

/// Without its prefix.
pub(crate) fn root_name(text: &str) -> Result<String> {
    let mut reader = Reader::from_str(text);
    loop {
        match reader.read_event().map_err(broken)? {
            Event::Start(tag) | Event::Empty(tag) => return Ok(tag.local_name().as_ref().into()),
            Event::Eof => return Err(broken("it has no element")),
            _ => {}
        }
    }
}

/// A start tag, or a DOCTYPE, from after its `<`.
struct Tag {
    /// Up to its `>`, or else to the end of the text.
    length: usize,
    attributes: usize,
    namespaces: usize,
    has_subset: bool,
}

impl Tag {
    fn at(rest: &[u8]) -> Self {
        let mut tag = Self { length: 0, attributes: 0, namespaces: 0, has_subset: false };
        while let Some(byte) = rest.get(tag.length).filter(|byte| **byte != b'>') {
            tag.length += 1;
            match byte {
                b'"' | b'\'' => {
                    tag.length += memchr(*byte, &rest[tag.length..]).map_or(rest.len() - tag.length, |at| at + 1);
                    tag.attributes += 1;
                }
                b' ' | b'\t' | b'\r' | b'\n' => tag.namespaces += usize::from(rest[tag.length..].starts_with(b"xmlns")),
                b'[' => tag.has_subset = true,
                _ => {}
            }
        }
        tag
    }
}

/// From its `<` to its `>`, both included.
pub(super) fn start_tag_length(element: &str) -> usize {
    Tag::at(&element.as_bytes()[1..]).length + 2
}

/// It finds each tag where the parser will, for as long as the XML is well-formed. The parser stops where it is not.
pub(super) fn check(text: &str) -> Result<()> {
    // For each open element, how many declarations of namespaces are in force.
    let (mut open, mut rest) = (Vec::new(), text.as_bytes());
    while let Some(start) = memchr(b'<', rest) {
        rest = &rest[start + 1..];
        let until =
            |opening: usize, end: &[u8]| memmem::find(&rest[opening..], end).map_or(rest.len(), |at| opening + at);
        let length = match rest {
            [b'/', ..] => open.pop().map_or(0, |_| 1),
            [b'!', b'-', b'-', ..] => until(3, b"-->"),
            [b'!', b'[', ..] => until(2, b"]]>"),
            [b'?', ..] => until(1, b"?>"),
            [b'!', ..] if Tag::at(rest).has_subset => {
                return Err(
                    "the XML's DOCTYPE has declarations of its own, such as entities, and those are never read".into(),
                );
            }
            [b'!', ..] => Tag::at(rest).length,
            _ => {
                let Tag { length, attributes, namespaces, .. } = Tag::at(rest);
                let namespaces = namespaces + open.last().unwrap_or(&0);
                if attributes > limits::XML_ATTRIBUTES {
                    return Err(format!("an element of the XML has over {} attributes", limits::XML_ATTRIBUTES));
                }
                if namespaces > limits::XML_NAMESPACES {
                    return Err(format!("the XML has over {} namespaces in force at once", limits::XML_NAMESPACES));
                }
                if open.len() == limits::XML_DEPTH {
                    return Err(format!("the XML is nested over {} deep", limits::XML_DEPTH));
                }
                open.extend((!rest[..length].ends_with(b"/")).then_some(namespaces));
                length
            }
        };
        rest = &rest[length..];
    }
    Ok(())
}
