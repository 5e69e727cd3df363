//! An element of BizTalk's XML. Namespaces are ignored, since files that follow its documentation have the wrong one.

use std::fmt;

use anyhow::{Context, Result};
use milepost_model::names::quote;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) struct Element<'a>(pub(super) roxmltree::Node<'a, 'a>);

impl<'a> Element<'a> {
    pub(super) fn tag(self) -> &'a str {
        self.0.tag_name().name()
    }

    pub(super) fn children(self) -> impl Iterator<Item = Self> {
        self.0.children().filter(roxmltree::Node::is_element).map(Self)
    }

    pub(super) fn all(self, tag: &'static str) -> impl Iterator<Item = Self> {
        self.children().filter(move |child| child.tag() == tag)
    }

    /// At any depth.
    pub(super) fn within(self, tag: &'static str) -> impl Iterator<Item = Self> {
        self.0.descendants().map(Self).filter(move |inner| inner.tag() == tag)
    }

    pub(super) fn child(self, tag: &'static str) -> Option<Self> {
        self.all(tag).next()
    }

    pub(super) fn text(self) -> &'a str {
        self.0.text().unwrap_or_default().trim()
    }

    /// Empty if there is no such child.
    pub(super) fn text_of(self, tag: &'static str) -> &'a str {
        self.child(tag).map_or("", Self::text)
    }

    /// An empty attribute is none.
    pub(super) fn get(self, name: &str) -> Option<&'a str> {
        let found = self.0.attributes().find(|attribute| attribute.name().eq_ignore_ascii_case(name));
        found.map(|attribute| attribute.value().trim()).filter(|value| !value.is_empty())
    }

    pub(super) fn need(self, name: &str) -> Result<&'a str> {
        self.get(name).with_context(|| format!("{} has no {name}", self.located()))
    }

    pub(super) fn name(self) -> Result<&'a str> {
        self.need("Name")
    }

    pub(super) fn says(self, name: &str, word: &str) -> bool {
        self.get(name).is_some_and(|own| own.eq_ignore_ascii_case(word))
    }

    /// For errors. Finding the line reads the file up to it.
    pub(super) fn located(self) -> String {
        format!("{self} on line {}", self.0.document().text_pos_at(self.0.range().start).row)
    }

    /// What `id` stands for among the `known`, which are of the kind `what`.
    pub(super) fn resolve<'k, T>(
        self,
        id: &str,
        known: &'k foldhash::HashMap<&'a str, T>,
        what: &str,
    ) -> Result<&'k T> {
        known.get(id).with_context(|| format!("{} refers to {}, which is no {what}", self.located(), quote(id)))
    }

    /// Notes each child that is none of the `known`.
    pub(super) fn note_others(self, known: &[&str], notes: &mut super::Notes) {
        let others = self.children().filter(|child| !known.contains(&child.tag()));
        notes.extend(others.map(|other| format!("{other} in {self} is not known, and is left out")));
    }
}

impl fmt::Display for Element<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.tag())?;
        self.get("Name").map_or(Ok(()), |name| write!(f, " {}", quote(name)))
    }
}
