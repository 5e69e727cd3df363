//! Paths into an interchange, such as `BEG03`, `N1[1=ST]/N4.1` and `DTM[1.1=137].1.2`.

use std::ops::Range;

use super::{Interchange, Loop, OPENS_ENVELOPE};
use crate::{Budget, Result};

/// Both count from 1.
#[derive(Clone, Copy)]
pub(crate) struct Position {
    pub(crate) element: usize,
    pub(crate) component: Option<usize>,
}

enum Choice {
    Nth(usize),
    Where(Position, String),
}

pub(crate) struct Path {
    /// It starts with `/`, and so at the transaction.
    pub(crate) is_absolute: bool,
    /// Each tag is looked for in the loops that the one before starts.
    steps: Vec<(String, Vec<Choice>)>,
    position: Option<Position>,
}

fn count(text: &str) -> Option<usize> {
    text.trim().parse().ok().filter(|count| *count > 0)
}

impl Position {
    fn parse(text: &str) -> Option<Self> {
        Some(match text.split_once(['.', '-']) {
            Some((element, component)) => Self { element: count(element)?, component: Some(count(component)?) },
            None => Self { element: count(text)?, component: None },
        })
    }
}

impl Path {
    pub(crate) fn parse(text: &str) -> Result<Self> {
        Self::read(text.trim())
            .ok_or_else(|| "this is not the place of an element; write it like BEG03, N1[1=ST].2 or DTM.1.2".into())
    }

    fn read(text: &str) -> Option<Self> {
        let mut path = Self { is_absolute: text.starts_with('/'), steps: Vec::new(), position: None };
        let mut rest = text.strip_prefix('/').unwrap_or(text);
        loop {
            let word = rest.find(|c: char| !c.is_ascii_alphanumeric()).unwrap_or(rest.len());
            // In BEG03 and N102, the last two digits are the element.
            let length = Some(if word > 3 { word - 2 } else { word }).filter(|length| (2..=3).contains(length))?;
            let (tag, mut choices) = (rest[..length].to_ascii_uppercase(), Vec::new());
            rest = &rest[length..];
            while let Some(inner) = rest.strip_prefix('[') {
                let choice;
                (choice, rest) = inner.split_once(']')?;
                choices.push(match choice.split_once('=') {
                    Some((at, value)) => Choice::Where(Position::parse(at)?, value.trim().trim_matches('\'').into()),
                    None => Choice::Nth(count(choice)?),
                });
            }
            path.steps.push((tag, choices));
            match rest.strip_prefix('/') {
                Some(next) => rest = next,
                None if rest.is_empty() => return Some(path),
                None => {
                    let position = Position::parse(rest.strip_prefix(['.', '-']).unwrap_or(rest))?;
                    return Some(Self { position: Some(position), ..path });
                }
            }
        }
    }
}

impl Interchange<'_> {
    /// The loop that each chosen segment starts.
    pub(crate) fn select(&self, path: &Path, start: Option<&Loop>, budget: &Budget) -> Result<Vec<Loop>> {
        let mut loops = vec![start.cloned().unwrap_or_else(|| self.whole())];
        if path.is_absolute {
            loops[0].segments = loops[0].transaction.clone();
        }
        for (tag, choices) in &path.steps {
            for within in std::mem::take(&mut loops) {
                budget.spend(within.segments.len())?;
                let envelope = within.envelope.into_iter().flatten().filter(|_| OPENS_ENVELOPE.contains(&&**tag));
                let mut chosen: Vec<_> =
                    envelope.chain(within.segments.clone()).filter(|at| self.segments[*at].tag == *tag).collect();
                for choice in choices {
                    match choice {
                        Choice::Nth(place) => chosen = Vec::from_iter(chosen.get(place - 1).copied()),
                        Choice::Where(position, value) => chosen.retain(|at| self.value(*at, *position) == *value),
                    }
                }
                loops.extend(chosen.into_iter().map(|first| self.loop_from(first, &within)));
            }
        }
        Ok(loops)
    }

    /// With no element, each whole segment.
    pub(crate) fn values(&self, path: &Path, start: Option<&Loop>, budget: &Budget) -> Result<Vec<String>> {
        let value = |Loop { segments, .. }| match path.position {
            Some(position) => self.value(segments.start, position),
            None => self.written(segments.start).into(),
        };
        Ok(self.select(path, start, budget)?.into_iter().map(value).collect())
    }

    /// In every transaction. With no element, all of each segment's.
    pub(crate) fn ranges(&self, path: &Path, budget: &Budget) -> Result<Vec<Range<usize>>> {
        let mut ranges = Vec::new();
        // The whole comes too, for what lies between transactions.
        for within in self.transactions().map(|(_, own)| own).chain([self.whole()]) {
            for Loop { segments, .. } in self.select(path, Some(&within), budget)? {
                match path.position {
                    Some(position) => ranges.extend(self.range(segments.start, position)),
                    None => ranges.extend(self.elements(segments.start).flatten()),
                }
            }
        }
        ranges.retain(|range| !range.is_empty());
        Ok(ranges)
    }
}
