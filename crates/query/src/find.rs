//! `find`: the indexes answer for whole IDs and keys, and a scan of the rows for everything else.

use std::sync::Arc;

use arrow::array::{Array, ArrayRef, AsArray, Scalar, StringArray, StringViewArray};
use arrow::compute::cast;
use arrow::compute::kernels::cmp::eq;
use arrow::datatypes::DataType;
use datafusion::error::Result as ScanResult;
use milepost_api::{Depth, FindQuery, Found};
use milepost_engine::rows::{Column, Part, SEPARATOR};
use milepost_engine::{Error, Result, Search, page_size};
use milepost_model::definitions::Activity;
use milepost_model::limits;
use milepost_model::names::fold_case;
use milepost_model::value::parse_decimal;
use regex::bytes::{Regex, RegexBuilder};

use crate::Queries;
use crate::candidates::{Picker, Place, Rows, Scan};
use crate::reading::shown_activities;

/// Beyond this, a scan is slow enough to be worth skipping when an exact key has answered.
const QUICK_SCAN_INSTANCES: u64 = 500_000;
/// The quick first look goes by the start of a longer text.
const PATTERN_CHARS: usize = 64;

impl Queries {
    pub async fn find(&self, query: FindQuery) -> Result<Found> {
        if query.q.trim().is_empty() || query.q.len() > limits::TEXT_BYTES {
            return Err(Error::Invalid(format!("give some text to find, of at most {} bytes", limits::TEXT_BYTES)));
        }
        let (text, limit) = (query.q.trim(), page_size(query.limit, 50)?);
        let (now, backlog, state) = (self.engine.now().to_string(), self.engine.backlog(), self.engine.state());
        let screen = self.screen(None, query.activity.as_deref()).await?;
        let activities = shown_activities(&state, &screen, query.activity.as_deref())?;
        let search = Search {
            screen,
            text: text.into(),
            activities: activities.iter().map(|activity| activity.no).collect(),
            limit,
        };
        let instances: u64 = activities.iter().map(|activity| state.instance_count(activity.no)).sum();

        let mut hits = self.engine.search(search.clone(), None).await?;
        let keys_suffice = match query.depth.unwrap_or_default() {
            Depth::Keys => true,
            Depth::Auto => !hits.is_empty() && instances > QUICK_SCAN_INSTANCES,
            Depth::All => false,
        };
        if !keys_suffice && hits.len() <= limit {
            let state = self.engine.sound_state().await?;
            let filled = activities.iter().filter(|activity| state.instance_count(activity.no) > 0);
            let needle = Arc::new(Needle::new(text)?);
            let scan = |activity: &&Activity| {
                let activity = state.definitions().activity(activity.no);
                let picker = Arc::new(Matches { needle: needle.clone(), activity: activity.clone() });
                Scan::behind(&search.screen, &state, activity.no, picker)
            };
            let scans = filled.flat_map(scan).collect();
            hits = self.engine.search(search, Some(self.candidates(scans, limit + 1).await?)).await?;
        }
        let more = hits.len() > limit;
        hits.truncate(limit);
        let not_searched =
            keys_suffice.then(|| "other values and partial matches; depth \"all\" searches them too".into());
        Ok(Found { hits, more, not_searched, backlog, now })
    }
}

struct Needle {
    folded: String,
    pattern: Regex,
    /// The text as a plain number, if it is one.
    number: Option<String>,
}

impl Needle {
    fn new(text: &str) -> Result<Self> {
        let start = |text: &str| regex::escape(&text.chars().take(PATTERN_CHARS).collect::<String>());
        let folded = fold_case(text).into_owned();
        let pattern = RegexBuilder::new(&format!("{}|{}", start(text), start(&folded))).case_insensitive(true).build();
        let number = parse_decimal(text).ok().map(|number| number.to_string());
        Ok(Self { folded, pattern: pattern.map_err(Error::internal)?, number })
    }

    /// The rows that contain it, each with whether it is the whole value.
    fn rows_in<'a>(&'a self, texts: &'a StringViewArray) -> impl Iterator<Item = (usize, bool)> {
        // One pass over the array's memory rules out most arrays. Short values are held in the views themselves.
        let mut memory = texts.data_buffers().iter().chain([texts.views().inner()]);
        let rows = if memory.any(|bytes| self.pattern.is_match(bytes)) { 0..texts.len() } else { 0..0 };
        rows.filter(|row| texts.is_valid(*row) && self.pattern.is_match(texts.value(*row).as_bytes())).filter_map(
            |row| {
                let value = fold_case(texts.value(row));
                value.contains(&self.folded).then(|| (row, value.split(SEPARATOR).any(|one| one == self.folded)))
            },
        )
    }

    /// The rows that equal it as a number.
    fn rows_equal(&self, numbers: &ArrayRef) -> ScanResult<Vec<usize>> {
        let wanted = cast(&StringArray::from(vec![self.number.clone()]), numbers.data_type())?;
        let places =
            self.number.iter().flat_map(|number| number.split_once('.')).map(|(_, places)| places.len()).sum::<usize>();
        if matches!(numbers.data_type(), DataType::Decimal128(_, kept) if places > *kept as usize) {
            return Ok(Vec::new());
        }
        let equal = eq(numbers, &Scalar::new(wanted))?;
        Ok(equal.values().set_indices().filter(|row| equal.is_valid(*row)).collect())
    }
}

/// Ranks rows as the engine will rank their instances, the most recent first within a rank.
struct Matches {
    needle: Arc<Needle>,
    activity: Activity,
}

const WHOLE_VALUE: u8 = 0;
const IN_KEY: u8 = 1;
const IN_VALUE: u8 = 2;
const NO_MATCH: u8 = 3;

impl Matches {
    fn is_key(&self, part: Part) -> bool {
        if let Part::Item(item) = part {
            self.activity.keys.contains(&item)
        } else {
            matches!(part, Part::Id | Part::Aliases)
        }
    }
}

impl Picker for Matches {
    fn needs(&self, column: &Column) -> bool {
        let is_shown =
            matches!(column.part, Part::Item(item) if column.ever_set && !self.activity.item(item).label.removed);
        let searchable =
            column.data_type == DataType::Utf8View || (column.data_type.is_numeric() && self.needle.number.is_some());
        column.part == Part::Aliases || (is_shown && searchable)
    }

    fn pick(&self, rows: &Rows<'_>, take: &mut dyn FnMut(usize, Place)) -> ScanResult<()> {
        let mut ranks = vec![NO_MATCH; rows.len()];
        for (part, array) in rows.columns().filter(|(part, _)| !matches!(part, Part::RunAt | Part::LastAt)) {
            if array.data_type().is_numeric() {
                self.needle.rows_equal(array)?.into_iter().for_each(|row| ranks[row] = WHOLE_VALUE);
            }
            if *array.data_type() == DataType::Utf8View || (array.data_type().is_integer() && self.is_key(part)) {
                let partial = if self.is_key(part) { IN_KEY } else { IN_VALUE };
                for (row, whole) in self.needle.rows_in(cast(array, &DataType::Utf8View)?.as_string_view()) {
                    ranks[row] = ranks[row].min(if whole { WHOLE_VALUE } else { partial });
                }
            }
        }
        let (last_at, behind) = (rows.times(Part::LastAt), if self.activity.is_tracking() { NO_MATCH } else { 0 });
        ranks
            .into_iter()
            .enumerate()
            .filter(|(_, rank)| *rank != NO_MATCH)
            .for_each(|(row, rank)| take(row, (rank + behind, -last_at[row])));
        Ok(())
    }
}
