//! Reads the values of a TOML file, and says where one is wrong.

use std::ops::Range;

use toml_edit::{Item as Toml, TableLike, Value};

use super::Problem;
use crate::names::{check_name, quote, suggest};
use crate::time::{self, Period};

/// A key and its value, with their place in the file.
pub(super) struct Entry<'a> {
    pub(super) key: &'a str,
    pub(super) value: &'a Toml,
    pub(super) span: Range<usize>,
}

pub(super) fn entries(table: &dyn TableLike) -> Vec<Entry<'_>> {
    let entry = |(key, value): (_, _)| {
        let start = table.key(key).and_then(|key| key.span()).unwrap_or(0..0);
        let end = Toml::as_value(value).and_then(|value| value.span()).map_or(start.end, |span| span.end);
        Entry { key, value, span: start.start..end }
    };
    table.iter().map(entry).collect()
}

impl<'a> Entry<'a> {
    pub(super) fn problem(&self, message: String, remedy: &str) -> Problem {
        Problem { span: self.span.clone(), message, remedy: remedy.into() }
    }

    pub(super) fn explained(&self, error: &str) -> Problem {
        Problem::explained(self.span.clone(), error)
    }

    pub(super) fn unknown(&self, known: &[&str]) -> Problem {
        self.problem(format!("unknown key {}", quote(self.key)), &suggest(self.key, known.iter().copied()))
    }

    pub(super) fn expected(&self, form: &str) -> Problem {
        self.problem(format!("{} cannot be a TOML {}", self.key, self.value.type_name()), &format!("write {form}"))
    }

    pub(super) fn children(&self) -> Result<Vec<Entry<'a>>, Problem> {
        self.value.as_table_like().map(entries).ok_or_else(|| self.expected("a table, with its header in [ ]"))
    }

    pub(super) fn text(&self) -> Result<&'a str, Problem> {
        self.value.as_str().ok_or_else(|| self.expected("text in quotes"))
    }

    pub(super) fn texts(&self) -> Result<Vec<&'a str>, Problem> {
        let texts = match self.value.as_array() {
            Some(array) => array.iter().map(|value| value.as_str()).collect(),
            None => self.value.as_str().map(|text| vec![text]),
        };
        texts.ok_or_else(|| self.expected("a list of names, like [\"One\", \"Two\"]"))
    }

    pub(super) fn flag(&self) -> Result<bool, Problem> {
        self.value.as_bool().ok_or_else(|| self.expected("true or false"))
    }

    pub(super) fn period(&self) -> Result<Period, Problem> {
        Period::parse(self.text()?).map_err(|error| self.explained(&error))
    }

    pub(super) fn one_of(&self, words: &[&str]) -> Result<usize, Problem> {
        let text = self.text()?;
        words.iter().position(|word| word.eq_ignore_ascii_case(text.trim())).ok_or_else(|| {
            self.problem(format!("{} cannot be {}", self.key, quote(text)), &suggest(text, words.iter().copied()))
        })
    }

    /// A table that may have only the `known` keys.
    pub(super) fn settings(&self, known: &[&str]) -> Result<Settings<'a>, Problem> {
        let example = || self.expected(&format!("a table, like {{ {} = … }}", known[0]));
        Settings::of(self.value.as_table_like().ok_or_else(example)?, known, self.span.clone())
    }

    /// A list of tables that may have only the `known` keys.
    pub(super) fn list(&self, known: &[&str]) -> Result<Vec<Settings<'a>>, Problem> {
        let inline = |value: &'a Value| Some((value.as_inline_table()? as &dyn TableLike, value.span()));
        let tables: Option<Vec<_>> = match self.value.as_array_of_tables() {
            Some(tables) => Some(tables.iter().map(|table| (table as &dyn TableLike, table.span())).collect()),
            None => self.value.as_array().and_then(|array| array.iter().map(inline).collect()),
        };
        let example = || self.expected(&format!("a list of tables, like [{{ {} = … }}]", known[0]));
        let read = |(table, span): (_, Option<_>)| Settings::of(table, known, span.unwrap_or(self.span.clone()));
        self.filled(tables.ok_or_else(example)?)?.into_iter().map(read).collect()
    }

    pub(super) fn filled<T>(&self, list: Vec<T>) -> Result<Vec<T>, Problem> {
        if list.is_empty() {
            Err(self.problem(format!("{} is empty", self.key), "list at least one"))
        } else {
            Ok(list)
        }
    }

    pub(super) fn names(&self) -> Result<Vec<String>, Problem> {
        Ok(self.texts()?.into_iter().map(String::from).collect())
    }

    pub(super) fn zone(&self) -> Result<String, Problem> {
        time::zone(self.text()?).map_err(|error| self.explained(&error))?;
        Ok(self.text()?.into())
    }

    pub(super) fn check_name(&self, name: &str) -> Result<(), Problem> {
        check_name(name).map_err(|rule| self.problem(format!("{} is not a valid name", quote(name)), &rule))
    }

    /// Whether it says `removed = true`.
    pub(super) fn is_removed(&self) -> Result<bool, Problem> {
        let settings = self.children().unwrap_or_default();
        settings.iter().find(|setting| setting.key == "removed").map_or(Ok(false), Entry::flag)
    }
}

/// The entries of one table.
pub(super) struct Settings<'a> {
    entries: Vec<Entry<'a>>,
    span: Range<usize>,
}

impl<'a> Settings<'a> {
    fn of(table: &'a dyn TableLike, known: &[&str], span: Range<usize>) -> Result<Self, Problem> {
        let entries = entries(table);
        match entries.iter().find(|entry| !known.contains(&entry.key)) {
            Some(entry) => Err(entry.unknown(known)),
            None => Ok(Self { entries, span }),
        }
    }

    pub(super) fn get(&self, key: &str) -> Option<&Entry<'a>> {
        self.entries.iter().find(|entry| entry.key == key)
    }

    pub(super) fn text(&self, key: &str) -> Result<Option<String>, Problem> {
        self.get(key).map(|entry| entry.text().map(String::from)).transpose()
    }

    pub(super) fn need(&self, key: &str) -> Result<&Entry<'a>, Problem> {
        let (span, message) = (self.span.clone(), format!("{key} is missing"));
        self.get(key).ok_or_else(|| Problem { span, message, remedy: format!("add {key} = …") })
    }
}
