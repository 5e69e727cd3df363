//! XML bodies and XPath 1.0.

mod axes;
mod evaluate;
mod functions;
mod guard;
mod syntax;

use std::cell::RefCell;
use std::ops::Range;

use foldhash::HashMap;
use roxmltree::{Document, NodeId, ParsingOptions};

pub(crate) use self::evaluate::Focus;
use self::evaluate::{Evaluator, Outcome};
pub(crate) use self::guard::root_name;
pub(crate) use self::syntax::Expr;
use crate::{Budget, Result, limits};

pub(crate) struct Xml<'t> {
    pub(crate) document: Document<'t>,
    /// By a step's serial, where it last started and what it found. Each of many lines may ask for `../ID`.
    last_steps: RefCell<HashMap<u64, (Node, Vec<Node>)>>,
}

/// These sort in document order.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Node {
    id: u32,
    /// For an attribute, its place among those of the element.
    attribute: Option<u32>,
}

impl From<roxmltree::Node<'_, '_>> for Node {
    fn from(node: roxmltree::Node<'_, '_>) -> Self {
        Self { id: node.id().get(), attribute: None }
    }
}

/// Within the [`limits`].
pub fn parse_xml(text: &str) -> Result<Document<'_>> {
    guard::check(text)?;
    // Nothing is ever fetched, and the guard has refused entities.
    let options = ParsingOptions { allow_dtd: true, nodes_limit: limits::XML_NODES, ..ParsingOptions::default() };
    Document::parse_with_options(text, options).map_err(|error| match error {
        roxmltree::Error::NodesLimitReached => format!("the XML has over {} nodes", limits::XML_NODES),
        error => guard::broken(error),
    })
}

impl<'t> Xml<'t> {
    pub(crate) fn parse(text: &'t str) -> Result<Self> {
        Ok(Self { document: parse_xml(text)?, last_steps: RefCell::default() })
    }

    /// For an attribute, its element.
    fn node(&self, node: Node) -> roxmltree::Node<'_, 't> {
        self.document.get_node(NodeId::new(node.id)).unwrap_or_else(|| self.document.root())
    }

    fn attribute(&self, node: Node) -> Option<roxmltree::Attribute<'_, 't>> {
        self.node(node).attributes().nth(node.attribute? as usize)
    }

    pub(crate) fn select(&self, expr: &Expr, start: Option<Focus>, budget: &Budget) -> Result<Vec<Focus>> {
        let nodes = Evaluator { xml: self, budget }.start(expr, start)?.into_nodes();
        Ok((1..).zip(&nodes).map(|(position, node)| Focus { node: *node, position, size: nodes.len() }).collect())
    }

    pub(crate) fn values(&self, expr: &Expr, start: Option<Focus>, budget: &Budget) -> Result<Vec<String>> {
        let evaluator = Evaluator { xml: self, budget };
        match evaluator.start(expr, start)? {
            Outcome::Nodes(nodes) => nodes.into_iter().map(|node| evaluator.text_of(node)).collect(),
            other => Ok(vec![evaluator.text(other)?]),
        }
    }

    /// Of each node's content. Text stands for the whole content of its element.
    pub(crate) fn ranges(&self, expr: &Expr, budget: &Budget) -> Result<Vec<Range<usize>>> {
        let text = self.document.input_text();
        let content = |Focus { node, .. }| {
            if let Some(attribute) = self.attribute(node) {
                let Range { start, end } = attribute.range();
                return Some(start + text[start..end].find(['"', '\''])? + 1..end - 1);
            }
            let element = self.node(node).ancestors().find(roxmltree::Node::is_element);
            let Range { start, end } = element.unwrap_or_else(|| self.document.root_element()).range();
            Some(start + guard::start_tag_length(&text[start..end])..start + text[start..end].rfind("</")?)
        };
        let nodes = self.select(expr, None, budget)?;
        Ok(nodes.into_iter().filter_map(content).filter(|range| !range.is_empty()).collect())
    }
}
