//! Dates and numbers as people write them. A cell gives one reading for each convention that it fits, and its
//! column then settles the convention.

mod dates;
mod numbers;
mod vote;

pub use self::dates::{DateOrder, TimeCount};
pub(crate) use self::dates::{Extras, SpelledTime, is_clock};
pub use self::numbers::DecimalMark;
pub(crate) use self::numbers::SpelledNumber;
pub(crate) use self::vote::{Example, Vote};

/// A name's letters and digits, in one case and width.
pub(crate) fn bare(name: &str) -> String {
    unicode_normalization::UnicodeNormalization::nfkc(name)
        .filter(|c| c.is_alphanumeric())
        .flat_map(char::to_lowercase)
        .collect()
}

/// What exports write for "no value" in a column of numbers, dates or booleans.
pub(crate) fn means_missing(cell: &str) -> bool {
    const WORDS: [&str; 11] = ["na", "n/a", "#n/a", "#nv", "nan", "nat", "null", "none", "-", "–", "\\n"];
    const ZERO_DATES: [&str; 4] = ["00.00.0000", "00000000", "0000-00-00", "0000-00-00 00:00:00"];
    WORDS.iter().any(|word| word.eq_ignore_ascii_case(cell)) || ZERO_DATES.contains(&cell)
}

pub(crate) fn boolean(cell: &str) -> Option<bool> {
    let is = |words: [&str; 4]| words.iter().any(|word| word.eq_ignore_ascii_case(cell));
    if is(["true", "wahr", "vrai", "1"]) { Some(true) } else { is(["false", "falsch", "faux", "0"]).then_some(false) }
}
