//! A body as a tree, with a path for each node, so that people can point instead of writing paths.

use foldhash::HashMap;
use serde_json::Value;

use crate::body::Parsed;
use crate::edi::{Interchange, Loop, Position};
use crate::json::Json;
use crate::{Body, Format, Namespaces, Result};

const MAX_NODES: usize = 5000;
const VALUE_CHARS: usize = 200;

#[derive(Default)]
pub struct Outline {
    /// In document order.
    pub nodes: Vec<OutlineNode>,
    pub more: bool,
    /// The prefixes that its paths use beyond those that were given.
    pub namespaces: Namespaces,
}

#[derive(Clone, Default)]
pub struct OutlineNode {
    pub depth: usize,
    pub name: String,
    pub value: Option<String>,
    pub path: String,
    /// Of the nearest repeating node: the path of all its kind, and the path from one of them to here.
    pub repeated: Option<(String, String)>,
}

impl OutlineNode {
    fn child(&self, name: &str, step: &str) -> Self {
        let repeated = self.repeated.as_ref().map(|(each, own)| {
            (each.clone(), if own == "." { step.trim_start_matches('/').into() } else { format!("{own}{step}") })
        });
        Self { depth: self.depth + 1, name: name.into(), value: None, path: format!("{}{step}", self.path), repeated }
    }

    /// The path that takes in every repetition around it.
    fn everywhere(&self) -> String {
        self.repeated.as_ref().map_or(self.path.clone(), |(each, own)| match own.strip_prefix('@') {
            Some(rest) if each.starts_with('$') => format!("{each}{rest}"),
            _ if own == "." => each.clone(),
            _ => format!("{each}/{own}"),
        })
    }

    fn with(self, value: &str) -> Self {
        Self { value: Some(value.trim().chars().take(VALUE_CHARS).collect()), ..self }
    }
}

impl Body<'_> {
    pub fn outline(&self, namespaces: &Namespaces) -> Result<Outline> {
        let (mut outline, top) = (Outline::default(), OutlineNode::default());
        match self.parsed()? {
            Parsed::Xml(xml) => outline.add_elements(xml.document.root(), &top, namespaces),
            Parsed::Json(json) => outline.add_members(json, &json.root, &OutlineNode { path: "$".into(), ..top }),
            Parsed::Edi(edi) => edi.transactions().for_each(|(kind, own)| outline.add_transaction(edi, kind, &own)),
        }
        outline.nodes.iter_mut().for_each(|node| node.depth -= 1);
        Ok(outline)
    }
}

impl Outline {
    /// False once it is full.
    fn add(&mut self, node: OutlineNode) -> bool {
        self.more |= self.nodes.len() == MAX_NODES;
        self.nodes.extend((!self.more).then_some(node));
        !self.more
    }

    fn name(&mut self, node: roxmltree::Node<'_, '_>, uri: Option<&str>, local: &str, given: &Namespaces) -> String {
        let Some(uri) = uri.filter(|uri| !uri.is_empty()) else { return local.into() };
        if let Some((prefix, _)) = given.iter().chain(&self.namespaces).find(|(_, known)| *known == uri) {
            return format!("{prefix}:{local}");
        }
        let mut wishes = node.lookup_prefix(uri).map(String::from).into_iter().chain((1..).map(|n| format!("ns{n}")));
        let prefix = wishes.find(|it| !given.contains_key(it) && !self.namespaces.contains_key(it)).unwrap_or_default();
        self.namespaces.insert(prefix.clone(), uri.into());
        format!("{prefix}:{local}")
    }

    fn add_elements(&mut self, parent: roxmltree::Node<'_, '_>, above: &OutlineNode, given: &Namespaces) {
        let elements = || parent.children().filter(roxmltree::Node::is_element);
        let mut counts: HashMap<_, (usize, usize)> = HashMap::default();
        elements().for_each(|it| counts.entry((it.tag_name().namespace(), it.tag_name().name())).or_default().1 += 1);
        for element in elements() {
            let (uri, local) = (element.tag_name().namespace(), element.tag_name().name());
            let (name, (place, count)) =
                (self.name(element, uri, local, given), counts.entry((uri, local)).or_default());
            let mut node = above.child(local, &format!("/{name}"));
            *place += 1;
            if *count > 1 {
                node.repeated = Some((node.everywhere(), ".".into()));
                node.path += &format!("[{place}]");
            }
            if element.first_element_child().is_none() {
                node = node
                    .with(&element.children().filter(|it| it.is_text()).filter_map(|it| it.text()).collect::<String>());
            }
            if !self.add(node.clone()) {
                return;
            }
            for attribute in element.attributes() {
                let name = self.name(element, attribute.namespace(), attribute.name(), given);
                self.add(node.child(&format!("@{}", attribute.name()), &format!("/@{name}")).with(attribute.value()));
            }
            self.add_elements(element, &node, given);
        }
    }

    fn add_members(&mut self, json: &Json<'_>, parent: &Value, above: &OutlineNode) {
        let elements = parent.as_array().into_iter().flatten().enumerate().map(|(index, value)| {
            let (step, repeated) = (format!("[{index}]"), Some((above.everywhere() + "[*]", "@".into())));
            (OutlineNode { repeated, ..above.child(&step, &step) }, value)
        });
        let members = parent.as_object().into_iter().flatten().map(|(name, value)| {
            let is_word =
                name.starts_with(char::is_alphabetic) && name.chars().all(|c| c.is_alphanumeric() || c == '_');
            (
                above.child(name, &if is_word { format!(".{name}") } else { format!("[{}]", Value::from(&**name)) }),
                value,
            )
        });
        for (node, value) in elements.chain(members) {
            let node = if value.is_array() || value.is_object() { node } else { node.with(&json.text(value)) };
            if !self.add(node.clone()) {
                return;
            }
            self.add_members(json, value, &node);
        }
    }

    fn add_transaction(&mut self, edi: &Interchange<'_>, kind: Option<String>, own: &Loop) {
        let top =
            OutlineNode { depth: 1, name: kind.unwrap_or_else(|| "interchange".into()), ..OutlineNode::default() };
        let mut line: Option<Loop> = None;
        self.add(OutlineNode { path: format!("/{}", edi.segments[own.segments.start].tag), ..top.clone() });
        for index in own.envelope.into_iter().flatten().chain(own.segments.clone()) {
            if self.more {
                return;
            }
            line = line.filter(|line| line.segments.contains(&index));
            line = line.or_else(|| edi.opens_line(index).then(|| edi.loop_from(index, own)));
            let (tag, step) = (&edi.segments[index].tag, sole_step(edi, index, own));
            let repeated = match &line {
                Some(line) => Some((edi.segments[line.segments.start].tag.clone(), sole_step(edi, index, line))),
                None => (step != *tag).then(|| (tag.clone(), tag.clone())),
            };
            let segment = OutlineNode { repeated, ..top.child(tag, &format!("/{step}")) };
            self.add(segment.clone());
            for (element, components) in (1..).zip(edi.elements(index)) {
                let is_composite = components.len() > 1;
                for (component, range) in (1..).zip(components).filter(|(_, range)| !range.is_empty()) {
                    let part = if is_composite { format!(".{component}") } else { String::new() };
                    let name = match edi.format {
                        Format::X12 => format!("{tag}{element:02}{part}"),
                        _ => format!("{tag}.{element}{part}"),
                    };
                    self.add(segment.child(&name, &format!(".{element}{part}")).with(&edi.plain(index, range)));
                }
            }
        }
    }
}

/// What picks out one segment: its tag, else its qualifier, else its place.
fn sole_step(edi: &Interchange<'_>, index: usize, within: &Loop) -> String {
    let tag = &edi.segments[index].tag;
    let alike: Vec<_> = within.segments.clone().filter(|other| edi.segments[*other].tag == *tag).collect();
    let qualifier = |segment: usize| edi.value(segment, Position { element: 1, component: None });
    let own = qualifier(index);
    let is_code = (1..=3).contains(&own.len()) && own.bytes().all(|byte| byte.is_ascii_alphanumeric());
    match alike.iter().position(|other| *other == index).filter(|_| alike.len() > 1) {
        None => tag.clone(),
        Some(_) if is_code && alike.len() < 100 && alike.iter().filter(|it| qualifier(**it) == own).count() == 1 => {
            format!("{tag}[1={own}]")
        }
        Some(place) => format!("{tag}[{}]", place + 1),
    }
}
