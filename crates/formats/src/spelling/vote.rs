//! Which of `N` conventions a whole column fits.

use std::fmt;

use milepost_model::names::quote;

#[derive(Clone, Debug)]
pub(crate) struct Example {
    line: u64,
    text: String,
}

impl Example {
    pub(crate) fn keep_first(slot: &mut Option<Self>, line: u64, text: &str) {
        slot.get_or_insert_with(|| Self { line, text: text.into() });
    }
}

impl fmt::Display for Example {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} on line {}", quote(&self.text), self.line)
    }
}

pub(crate) struct Vote<const N: usize> {
    /// Cells that fit some convention, and those that fit none.
    readable: u64,
    unreadable: u64,
    pub(crate) first_unreadable: Option<Example>,
    /// For each convention, the first readable cell that it does not fit.
    pub(crate) misfits: [Option<Example>; N],
    /// The first cell that two conventions read differently.
    pub(crate) ambiguous: Option<Example>,
}

impl<const N: usize> Default for Vote<N> {
    fn default() -> Self {
        Self { readable: 0, unreadable: 0, first_unreadable: None, misfits: [const { None }; N], ambiguous: None }
    }
}

impl<const N: usize> Vote<N> {
    pub(crate) fn note<T: PartialEq>(&mut self, readings: Option<&[Option<T>; N]>, line: u64, text: &str) {
        let Some(readings) = readings else {
            self.unreadable += 1;
            return Example::keep_first(&mut self.first_unreadable, line, text);
        };
        self.readable += 1;
        for (_, misfit) in readings.iter().zip(&mut self.misfits).filter(|(reading, _)| reading.is_none()) {
            Example::keep_first(misfit, line, text);
        }
        if !itertools::Itertools::all_equal(&mut readings.iter().flatten()) {
            Example::keep_first(&mut self.ambiguous, line, text);
        }
    }

    /// More cells cannot change the verdict enough to be worth reading.
    pub(crate) fn is_hopeless(&self) -> bool {
        self.unreadable > 1000 && self.unreadable > self.readable
    }

    pub(crate) fn mostly_readable(&self) -> bool {
        self.readable > 0 && self.readable >= self.unreadable
    }

    pub(crate) fn fitting(&self) -> Vec<usize> {
        (0..N).filter(|convention| self.misfits[*convention].is_none()).collect()
    }

    /// The convention that this column proves, if it proves one.
    pub(crate) fn proof(&self) -> Option<usize> {
        <[usize; 1]>::try_from(self.fitting()).ok().filter(|_| self.unreadable == 0).map(|[only]| only)
    }
}
