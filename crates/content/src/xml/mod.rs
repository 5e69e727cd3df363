//! XML bodies and XPath 1.0.

mod axes;
mod evaluate;
mod functions;
mod guard;
mod syntax;

use std::ops::Range;

use roxmltree::{Document, NodeId, ParsingOptions};

use self::evaluate::{Evaluator, Outcome};
pub(crate) use self::guard::root_name;
pub(crate) use self::syntax::Expr;
use crate::{Budget, Result, limits};

pub(crate) struct Xml<'t>(pub(crate) Document<'t>);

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

impl<'t> Xml<'t> {
    pub(crate) fn parse(text: &'t str) -> Result<Self> {
        guard::check(text)?;
        // Nothing is ever fetched, and the guard has refused entities.
        let options = ParsingOptions { allow_dtd: true, nodes_limit: limits::XML_NODES, ..ParsingOptions::default() };
        Document::parse_with_options(text, options).map(Self).map_err(|error| match error {
            roxmltree::Error::NodesLimitReached => format!("the XML has over {} nodes", limits::XML_NODES),
            error => guard::broken(error),
        })
    }

    /// For an attribute, its element.
    fn node(&self, node: Node) -> roxmltree::Node<'_, 't> {
        self.0.get_node(NodeId::new(node.id)).unwrap_or_else(|| self.0.root())
    }

    fn attribute(&self, node: Node) -> Option<roxmltree::Attribute<'_, 't>> {
        self.node(node).attributes().nth(node.attribute? as usize)
    }

    pub(crate) fn select(&self, expr: &Expr, start: Option<Node>, budget: &Budget) -> Result<Vec<Node>> {
        Evaluator { xml: self, budget }.start(expr, start).map(Outcome::into_nodes)
    }

    pub(crate) fn values(&self, expr: &Expr, start: Option<Node>, budget: &Budget) -> Result<Vec<String>> {
        let evaluator = Evaluator { xml: self, budget };
        match evaluator.start(expr, start)? {
            Outcome::Nodes(nodes) => nodes.into_iter().map(|node| evaluator.text_of(node)).collect(),
            other => Ok(vec![evaluator.text(other)?]),
        }
    }

    /// Of each node's content. Text stands for the whole content of its element.
    pub(crate) fn ranges(&self, expr: &Expr, budget: &Budget) -> Result<Vec<Range<usize>>> {
        let text = self.0.input_text();
        let content = |node: Node| {
            if let Some(attribute) = self.attribute(node) {
                let Range { start, end } = attribute.range();
                return Some(start + text[start..end].find(['"', '\''])? + 1..end - 1);
            }
            let element = self.node(node).ancestors().find(roxmltree::Node::is_element);
            let Range { start, end } = element.unwrap_or_else(|| self.0.root_element()).range();
            let mut quote = None;
            let tag_ends = |c: char| {
                quote = if quote == Some(c) { None } else { quote.or(Some(c).filter(|c| matches!(c, '"' | '\''))) };
                c == '>' && quote.is_none()
            };
            Some(start + text[start..end].find(tag_ends)? + 1..start + text[start..end].rfind("</")?)
        };
        let nodes = self.select(expr, None, budget)?;
        Ok(nodes.into_iter().filter_map(content).filter(|range| !range.is_empty()).collect())
    }
}
