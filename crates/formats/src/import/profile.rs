//! What one column's cells have in common, and how to read them.

use anyhow::{Result, bail, ensure};
use itertools::Itertools;
use milepost_model::value::{ItemType, parse_decimal, parse_integer};

use crate::spelling::{Example, Extras, SpelledNumber, SpelledTime, Vote, boolean, is_clock, means_missing};
use crate::{DateOrder, DecimalMark};

const ORDERS: [DateOrder; 3] = [DateOrder::DayFirst, DateOrder::MonthFirst, DateOrder::YearFirst];
const MARKS: [DecimalMark; 2] = [DecimalMark::Point, DecimalMark::Comma];

#[derive(Default)]
pub(super) struct Profile {
    pub(super) extras: Extras,
    /// The first cell that is not a word for "missing", or else the first of those.
    pub(super) first: Option<String>,
    pub(super) missing: Option<Example>,
    pub(super) values: u64,
    pub(super) not_boolean: Option<Example>,
    pub(super) times: Vote<3>,
    all_dotted: bool,
    /// By date order, the first and the last year.
    years: [Option<(i16, i16)>; 3],
    pub(super) local_time: Option<Example>,
    pub(super) offset_time: Option<Example>,
    pub(super) numbers: Vote<2>,
    /// By decimal mark, the narrowest type that holds every number.
    number_types: [Option<ItemType>; 2],
    currency: Option<char>,
    pub(super) code: Option<Example>,
    /// A long number as spreadsheets shorten it.
    pub(super) rounded: Option<Example>,
}

/// What the options, or else the rest of the file, say about spellings.
pub(super) struct Conventions {
    pub(super) given_order: Option<DateOrder>,
    pub(super) proven_order: Option<DateOrder>,
    pub(super) given_mark: Option<DecimalMark>,
    pub(super) proven_mark: Option<DecimalMark>,
    pub(super) likely_mark: Option<DecimalMark>,
}

impl Conventions {
    pub(super) fn of<'a>(
        profiles: impl Iterator<Item = &'a Profile> + Clone,
        options: &crate::Options,
        likely_mark: Option<DecimalMark>,
    ) -> Self {
        let orders = profiles.clone().filter_map(|profile| profile.times.proof()).unique();
        let marks =
            profiles.filter(|profile| profile.code.is_none()).filter_map(|profile| profile.numbers.proof()).unique();
        Self {
            given_order: options.dates,
            proven_order: orders.exactly_one().ok().map(|order| ORDERS[order]),
            given_mark: options.decimal,
            proven_mark: marks.exactly_one().ok().map(|mark| MARKS[mark]),
            likely_mark,
        }
    }
}

impl Profile {
    pub(super) fn new(extras: Extras) -> Self {
        Self { extras, all_dotted: true, ..Self::default() }
    }

    pub(super) fn note(&mut self, line: u64, cell: &str) {
        let time = if self.times.is_hopeless() { None } else { SpelledTime::parse(cell, self.extras) };
        if means_missing(cell) || time.as_ref().is_some_and(SpelledTime::is_placeholder) {
            self.first.get_or_insert_with(|| cell.into());
            return Example::keep_first(&mut self.missing, line, cell);
        }
        self.values += 1;
        if self.values == 1 {
            self.first = Some(cell.into());
        }
        if self.not_boolean.is_none() && boolean(cell).is_none() {
            Example::keep_first(&mut self.not_boolean, line, cell);
        }
        self.times.note(time.as_ref().map(|time| &time.readings), line, cell);
        if let Some(time) = time {
            self.all_dotted &= time.dotted;
            Example::keep_first(
                if time.offset.is_some() { &mut self.offset_time } else { &mut self.local_time },
                line,
                cell,
            );
            for (year, years) in time
                .readings
                .iter()
                .zip(&mut self.years)
                .filter_map(|(time, years)| Some((time.as_ref()?.year(), years)))
            {
                *years = Some(years.map_or((year, year), |(first, last)| (first.min(year), last.max(year))));
            }
        }
        if !self.numbers.is_hopeless() {
            self.note_number(line, cell);
        }
    }

    fn note_number(&mut self, line: u64, cell: &str) {
        // Amounts in two currencies are not one column of numbers.
        let one_currency =
            |number: &SpelledNumber<'_>| number.currency.is_none_or(|sign| *self.currency.get_or_insert(sign) == sign);
        let number = SpelledNumber::parse(cell).filter(one_currency);
        self.numbers.note(number.as_ref().map(|number| &number.readings), line, cell);
        let Some(number) = number else { return };
        if number.is_code {
            Example::keep_first(&mut self.code, line, cell);
        }
        if cell.contains("E+1") {
            Example::keep_first(&mut self.rounded, line, cell);
        }
        for (reading, narrowest) in number.readings.iter().zip(&mut self.number_types) {
            *narrowest = match (reading, *narrowest) {
                (None, _) | (_, Some(ItemType::Float)) => continue,
                (Some(plain), None | Some(ItemType::Integer)) if parse_integer(plain).is_ok() => {
                    Some(ItemType::Integer)
                }
                (Some(plain), _) if parse_decimal(plain).is_ok() => Some(ItemType::Decimal),
                _ => Some(ItemType::Float),
            };
        }
    }

    /// What a person should know about how the column is read.
    pub(super) fn cautions(&self, as_text: bool, is_guess: bool) -> Vec<String> {
        if !as_text {
            let missing = self.missing.iter().map(|example| format!("values like {example} count as empty"));
            return missing
                .chain(self.rounded.iter().map(|example| format!("{example} may have been rounded by a spreadsheet")))
                .collect();
        }
        let first = self.first.as_deref().filter(|_| is_guess).unwrap_or_default();
        let is_unit = |c: char| c.is_ascii_uppercase() || c == '%';
        let bare_number = first.strip_suffix('%').or_else(|| {
            first.split(' ').filter(|word| word.len() != 3 || !word.chars().all(is_unit)).exactly_one().ok()
        });
        let words: Vec<&str> = first.split(['-', '/', '.', ' ']).filter(|word| !word.is_empty()).collect();
        let is_date = matches!(words[..], [day, _, year, ..] if day.len() <= 2 && [day, year].iter().all(|word| word.parse::<u16>().is_ok()) && year.len() % 2 == 0);
        let kind = match () {
            () if is_clock(first) => "a time of day; a log's is joined to its date with --time DATE+TIME",
            () if is_date || (first.starts_with("20") && words.len() > 3 && first.contains(':')) => {
                "a date in a spelling that is not known"
            }
            () if bare_number.is_some_and(|number| number != first && SpelledNumber::parse(number).is_some()) => {
                "a number with a unit"
            }
            () => return Vec::new(),
        };
        vec![format!("{first:?} is kept as text, though it may be {kind}")]
    }

    pub(super) fn date_order(&self, conventions: &Conventions) -> Result<DateOrder> {
        if let Some(example) = &self.times.first_unreadable {
            let is_serial = self.numbers.first_unreadable.is_none();
            bail!(
                "{example} is not a date; {}",
                if is_serial {
                    "for a spreadsheet's count of days add --dates serial, and for seconds since 1970 --dates unix"
                } else {
                    "correct it"
                }
            );
        }
        let mut fitting: Vec<DateOrder> = self.times.fitting().into_iter().map(|order| ORDERS[order]).collect();
        let misfit = |order: DateOrder| self.times.misfits[order as usize].iter().join("");
        if let Some(order) = conventions.given_order {
            ensure!(fitting.contains(&order), "{} does not fit --dates; correct the one or the other", misfit(order));
            return Ok(order);
        }
        // 14/01/26 and 25/02/26 are weeks apart one way round, and years apart the other.
        let spread = |order: DateOrder| self.years[order as usize].map_or(0, |(first, last)| last - first);
        let narrowest = fitting.iter().map(|order| spread(*order)).min().unwrap_or(0);
        fitting.retain(|order| spread(*order) <= narrowest + 5);
        let likely = if self.all_dotted { Some(DateOrder::DayFirst) } else { conventions.proven_order };
        match (&fitting[..], &self.times.ambiguous) {
            ([], _) => bail!(
                "{} and {} have day and month in different orders; correct the file",
                misfit(ORDERS[0]),
                misfit(ORDERS[1])
            ),
            ([only], _) | ([only, ..], None) => Ok(*only),
            (_, Some(example)) => likely.filter(|order| fitting.contains(order)).ok_or_else(|| {
                let words = fitting.iter().map(|order| ["day-first", "month-first", "year-first"][*order as usize]);
                anyhow::anyhow!(
                    "{example} is an ambiguous date; add {}",
                    words.map(|word| format!("--dates {word}")).join(" or ")
                )
            }),
        }
    }

    /// The decimal mark and the narrowest type, or else the cell that is no number.
    pub(super) fn number_type(
        &self,
        conventions: &Conventions,
    ) -> Result<std::result::Result<(DecimalMark, ItemType), &Example>> {
        let fitting: Vec<DecimalMark> = self.numbers.fitting().into_iter().map(|mark| MARKS[mark]).collect();
        let mark = match (conventions.given_mark, &fitting[..], &self.numbers.ambiguous) {
            _ if self.numbers.first_unreadable.is_some() => DecimalMark::Point,
            (Some(mark), ..) | (None, &[mark], _) => mark,
            (None, [_, _], Some(example)) => {
                // In a file separated by commas, 1.234 is a fraction. A quoted 1,234 could still be either.
                let has_fractions = self.number_types[DecimalMark::Comma as usize] == Some(ItemType::Integer);
                let likely = match (conventions.proven_mark, conventions.likely_mark) {
                    _ if matches!(self.currency, Some('$' | '£')) => Some(DecimalMark::Point),
                    // Among semicolons, a column like 2.1 is too likely a version to prove anything.
                    (Some(DecimalMark::Point), Some(DecimalMark::Comma)) => None,
                    (None, Some(DecimalMark::Point)) if has_fractions => Some(DecimalMark::Point),
                    (proven, _) => proven,
                };
                likely.ok_or_else(|| {
                    anyhow::anyhow!("{example} is an ambiguous number; add --decimal point or --decimal comma")
                })?
            }
            _ => conventions.proven_mark.unwrap_or(DecimalMark::Point),
        };
        let stranger = self.numbers.first_unreadable.as_ref().or(self.numbers.misfits[mark as usize].as_ref());
        Ok(stranger.map_or(Ok((mark, self.number_types[mark as usize].unwrap_or(ItemType::Integer))), Err))
    }
}
