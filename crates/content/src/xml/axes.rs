//! Which nodes one step of an XPath reaches.

use super::{Node, Xml};
use crate::Result;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Axis {
    Child,
    Descendant,
    DescendantOrSelf,
    Parent,
    Ancestor,
    AncestorOrSelf,
    FollowingSibling,
    PrecedingSibling,
    Following,
    Preceding,
    Attribute,
    Itself,
}

pub(super) enum Test {
    /// `None` is any. No namespace is an empty URI.
    Name {
        uri: Option<String>,
        local: Option<String>,
    },
    Node,
    Text,
    Comment,
    Instruction,
}

impl Axis {
    pub(super) fn named(name: &str) -> Result<Self> {
        Ok(match name {
            "child" => Self::Child,
            "descendant" => Self::Descendant,
            "descendant-or-self" => Self::DescendantOrSelf,
            "parent" => Self::Parent,
            "ancestor" => Self::Ancestor,
            "ancestor-or-self" => Self::AncestorOrSelf,
            "following-sibling" => Self::FollowingSibling,
            "preceding-sibling" => Self::PrecedingSibling,
            "following" => Self::Following,
            "preceding" => Self::Preceding,
            "attribute" => Self::Attribute,
            "self" => Self::Itself,
            _ => return Err(format!("the axis {name} is not supported; use another of XPath 1.0's")),
        })
    }
}

impl Test {
    pub(super) fn of_kind(name: &str) -> Option<Self> {
        match name {
            "node" => Some(Self::Node),
            "text" => Some(Self::Text),
            "comment" => Some(Self::Comment),
            "processing-instruction" => Some(Self::Instruction),
            _ => None,
        }
    }

    fn takes_name(&self, own_uri: Option<&str>, own_local: &str) -> bool {
        match self {
            Self::Name { uri, local } => {
                local.as_ref().is_none_or(|local| local == own_local)
                    && uri.as_ref().is_none_or(|uri| uri == own_uri.unwrap_or_default())
            }
            other => matches!(other, Self::Node),
        }
    }

    fn takes(&self, node: roxmltree::Node<'_, '_>) -> bool {
        match self {
            Self::Name { local: Some(local), .. } if !node.has_tag_name(local.as_str()) => false,
            Self::Name { .. } => {
                node.is_element() && self.takes_name(node.tag_name().namespace(), node.tag_name().name())
            }
            Self::Node => true,
            Self::Text => node.is_text(),
            Self::Comment => node.is_comment(),
            Self::Instruction => node.is_pi(),
        }
    }
}

impl Xml<'_> {
    /// Adds those that pass the test, the nearest first, and stops at `most`. Gives how many it looked at.
    pub(super) fn walk(&self, from: Node, axis: Axis, test: &Test, most: usize, found: &mut Vec<Node>) -> usize {
        let (node, is_attribute) = (self.node(from), from.attribute.is_some());
        if is_attribute && matches!(axis, Axis::Itself | Axis::AncestorOrSelf | Axis::DescendantOrSelf) {
            found.extend(matches!(test, Test::Node).then_some(from));
        }
        let mut visits = 1;
        let mut visit = |nodes: &mut dyn Iterator<Item = roxmltree::Node<'_, '_>>| {
            found.extend(nodes.inspect(|_| visits += 1).filter(|node| test.takes(*node)).take(most).map(Node::from));
        };
        let all = || self.document.descendants();
        match (axis, is_attribute) {
            (Axis::Child, false) => visit(&mut node.children()),
            (Axis::Descendant, false) => visit(&mut node.descendants().skip(1)),
            (Axis::DescendantOrSelf, false) => visit(&mut node.descendants()),
            (Axis::Parent, false) => visit(&mut node.parent().into_iter()),
            (Axis::Ancestor, false) => visit(&mut node.ancestors().skip(1)),
            (Axis::Ancestor | Axis::AncestorOrSelf, _) => visit(&mut node.ancestors()),
            (Axis::FollowingSibling, false) => visit(&mut node.next_siblings().skip(1)),
            (Axis::PrecedingSibling, false) => visit(&mut node.prev_siblings().skip(1)),
            (Axis::Following, _) => {
                visit(&mut all().skip(from.id as usize + if is_attribute { 1 } else { node.descendants().len() }));
            }
            (Axis::Preceding, _) => {
                let is_around = |other: &roxmltree::Node<'_, '_>| other.range().end >= node.range().end;
                visit(&mut all().take(from.id as usize).rev().filter(|other| !is_around(other)));
            }
            (Axis::Itself, false) | (Axis::Parent, true) => visit(&mut std::iter::once(node)),
            (Axis::Attribute, false) => {
                let own = (0..).zip(node.attributes()).filter(|(_, it)| test.takes_name(it.namespace(), it.name()));
                found.extend(own.map(|(index, _)| Node { attribute: Some(index), ..from }));
            }
            (_, true) => {}
        }
        visits
    }
}
