//! A quick pass over XML, before the parser that recurses and compares each attribute with every other.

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

/// Anything more could declare entities, or end in another place for the parser and so hide markup from this pass.
fn only_names_a_file(doctype: &str) -> bool {
    let [double, single] = ['"', '\''].map(|quote| doctype.matches(quote).count());
    !doctype.contains(['<', '[']) && double.min(single) == 0 && (double + single) % 2 == 0
}

pub(super) fn check(text: &str) -> Result<()> {
    let mut reader = Reader::from_str(text);
    reader.config_mut().check_end_names = false;
    // For each open element, how many declarations of namespaces are in force.
    let mut open = Vec::new();
    loop {
        let before = reader.buffer_position() as usize;
        let (tag, opens) = match reader.read_event().map_err(broken)? {
            Event::Start(tag) => (tag, true),
            Event::Empty(tag) => (tag, false),
            Event::End(_) => {
                open.pop();
                continue;
            }
            Event::DocType(_) if !only_names_a_file(&text[before + 1..reader.buffer_position() as usize]) => {
                return Err(
                    "the XML's DOCTYPE has declarations of its own, such as entities, and those are never read".into(),
                );
            }
            Event::Eof => return Ok(()),
            _ => continue,
        };
        let mut namespaces = open.last().copied().unwrap_or(0);
        for (index, attribute) in tag.attributes().with_checks(false).enumerate() {
            namespaces += usize::from(attribute.map_err(broken)?.key.as_namespace_binding().is_some());
            if index == limits::XML_ATTRIBUTES {
                return Err(format!("an element of the XML has over {index} attributes"));
            }
        }
        if namespaces > limits::XML_NAMESPACES {
            return Err(format!("the XML has over {} namespaces in force at once", limits::XML_NAMESPACES));
        }
        if open.len() == limits::XML_DEPTH {
            return Err(format!("the XML is nested over {} deep", limits::XML_DEPTH));
        }
        open.extend(opens.then_some(namespaces));
    }
}
