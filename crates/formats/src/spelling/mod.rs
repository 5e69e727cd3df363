//! Dates and numbers as people write them. A cell gives one reading for each convention that it fits, and its
//! column then settles the convention.

mod dates;
mod numbers;
mod vote;

pub use self::dates::DateOrder;
pub(crate) use self::dates::{Extras, SpelledTime};
pub use self::numbers::DecimalMark;
pub(crate) use self::numbers::SpelledNumber;
pub(crate) use self::vote::{Example, Vote};

/// What exports write for "no value" in a column of numbers, dates or booleans.
pub(crate) fn means_missing(cell: &str) -> bool {
    const WORDS: [&str; 13] =
        ["na", "n/a", "#n/a", "#nv", "nan", "nat", "null", "none", "-", "–", "\\n", "00.00.0000", "0000-00-00"];
    WORDS.iter().any(|word| word.eq_ignore_ascii_case(cell)) || cell == "0000-00-00 00:00:00"
}

pub(crate) fn boolean(cell: &str) -> Option<bool> {
    let is = |words: [&str; 4]| words.iter().any(|word| word.eq_ignore_ascii_case(cell));
    if is(["true", "wahr", "vrai", "1"]) { Some(true) } else { is(["false", "falsch", "faux", "0"]).then_some(false) }
}
