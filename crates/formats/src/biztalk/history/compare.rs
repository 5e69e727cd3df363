//! Finds where exports and the server's rows differ.

use anyhow::{Result, anyhow};
use foldhash::HashMap;
use milepost_model::correlation::Status;
use milepost_model::names::fold_case;
use milepost_model::time::Time;
use milepost_model::value::{ItemType, Value};

use super::table::{Column, Table};
use super::{Export, Options, State};

/// Stands between a row's values, and is in no XML that BizTalk could have tracked.
const BETWEEN: &str = "\u{1f}";

struct Theirs {
    id: Box<str>,
    status: Status,
    modified: Time,
    /// One for each item, and empty for null.
    values: Box<str>,
}

#[derive(serde::Serialize)]
pub struct Difference {
    pub id: String,
    /// An item, `status`, or `instance` if one side lacks it.
    pub what: String,
    pub bam: Option<String>,
    pub milepost: Option<String>,
    /// It has had an event here since the export's last change.
    pub is_newer_here: bool,
}

#[derive(Default, serde::Serialize)]
pub struct Found {
    pub equal: u64,
    pub different: u64,
    pub only_in_bam: u64,
    pub only_in_milepost: u64,
    /// The first ones.
    pub differences: Vec<Difference>,
}

pub struct Comparison<'a> {
    options: &'a Options,
    /// By folded ID.
    theirs: HashMap<Box<str>, Vec<Theirs>>,
    /// By item, whether the exports have it.
    is_exported: Vec<bool>,
    /// What the exports cover. An instance here that they do not cover is no difference.
    statuses: Vec<Status>,
    modified: Option<(Time, Time)>,
    tolerance_micros: i64,
    listed: usize,
    found: Found,
}

impl<'a> Comparison<'a> {
    pub fn new(exports: &[Export], options: &'a Options, tolerance_micros: i64, listed: usize) -> Result<Self> {
        let (theirs, statuses, modified, found) = Default::default();
        let is_exported = vec![false; options.items.len()];
        let mut comparison = Self { options, theirs, is_exported, statuses, modified, tolerance_micros, listed, found };
        exports.iter().try_for_each(|export| comparison.add(export))?;
        Ok(comparison)
    }

    fn add(&mut self, export: &Export) -> Result<()> {
        let summary = &export.summary;
        self.statuses.extend(match export.table {
            Table::Active => vec![Status::Active, Status::Orphan],
            _ if export.name.to_ascii_lowercase().contains("allinstances") => vec![Status::Active, Status::Completed],
            _ => [(summary.active, Status::Active), (summary.completed, Status::Completed)]
                .into_iter()
                .filter(|it| it.0 > 0)
                .map(|it| it.1)
                .collect(),
        });
        self.modified = self
            .modified
            .into_iter()
            .chain(summary.modified)
            .reduce(|one, other| (one.0.min(other.0), one.1.max(other.1)));
        for (item, is_exported) in self.is_exported.iter_mut().enumerate() {
            *is_exported |= export.layout.position(Column::Item(item)).is_some();
        }
        export.each_row(self.options, |row| {
            let (id, given, mut values) =
                (row.need(Column::Id)?, row.values(self.options)?, vec!["".into(); self.options.items.len()]);
            given.iter().for_each(|(item, value)| values[*item] = value.text().replace(BETWEEN, " "));
            let status = match row.state()? {
                State::Completed => Status::Completed,
                State::Active { .. } => Status::Active,
                State::Hidden { .. } => Status::Orphan,
            };
            let own = Theirs {
                id: id.into(),
                status,
                modified: row.modified(self.options)?,
                values: values.join(BETWEEN).into(),
            };
            let namesakes = self.theirs.entry(fold_case(id).into()).or_insert_with(|| Vec::with_capacity(1));
            // An active instance is in two of the tables.
            if !namesakes.iter().any(|other| (other.status, other.modified) == (own.status, own.modified)) {
                namesakes.push(own);
            }
            Ok(())
        })
    }

    fn list(&mut self, id: &str, what: &str, [bam, milepost]: [&str; 2], is_newer_here: bool) {
        if self.found.differences.len() < self.listed {
            let [bam, milepost] = [bam, milepost].map(|text| (!text.is_empty()).then(|| text.into()));
            self.found.differences.push(Difference { id: id.into(), what: what.into(), bam, milepost, is_newer_here });
        }
    }

    /// An export has no empty text, padding or line ends of its own, and SQL Server rounds times.
    fn is_same(&self, kind: ItemType, one: &str, other: &str) -> bool {
        one == other
            || match [one, other].map(|text| Value::parse(kind, text.into(), None)) {
                [Ok(Value::Time(one)), Ok(Value::Time(other))] => (one.0 - other.0).abs() <= self.tolerance_micros,
                [Ok(Value::Text(one)), Ok(Value::Text(other))] => one.trim().lines().eq(other.trim().lines()),
                [Ok(one), Ok(other)] => one.same_as(&other),
                _ => false,
            }
    }

    /// Takes the server's rows as CSV: `_id`, `_status`, `_last_at`, then the items.
    pub fn against(mut self, ours: impl std::io::Read) -> Result<Found> {
        let (mut reader, mut row) = (csv::Reader::from_reader(ours), csv::StringRecord::new());
        while reader.read_record(&mut row)? {
            self.compare(&row)?;
        }
        let mut missing = Vec::from_iter(std::mem::take(&mut self.theirs).into_values().flatten());
        missing.sort_unstable_by(|one, other| one.id.cmp(&other.id));
        self.found.only_in_bam = missing.len() as u64;
        missing.iter().for_each(|theirs| self.list(&theirs.id, "instance", [theirs.status.name(), ""], false));
        Ok(self.found)
    }

    fn compare(&mut self, ours: &csv::StringRecord) -> Result<()> {
        let (id, status, last_at) =
            (&ours[0], &ours[1], Time::parse(&ours[2], None).map_err(|error| anyhow!("{error}"))?);
        let is_newer = self.modified.is_some_and(|(_, to)| last_at.0 > to.0.saturating_add(self.tolerance_micros));
        let namesakes = self.theirs.get_mut(&*fold_case(id));
        let nearest = namesakes.and_then(|all| {
            Some(all.swap_remove((0..all.len()).min_by_key(|at| (all[*at].modified.0 - last_at.0).abs())?))
        });
        let Some(theirs) = nearest else {
            let is_older = status == Status::Completed.name() && self.modified.is_some_and(|(from, _)| last_at < from);
            if !is_older && self.statuses.iter().any(|own| own.name() == status) {
                self.found.only_in_milepost += 1;
                self.list(id, "instance", ["", status], is_newer);
            }
            return Ok(());
        };
        let mut differences =
            Vec::from_iter((theirs.status.name() != status).then_some(("status", [theirs.status.name(), status])));
        let pairs =
            itertools::izip!(&self.options.items, &self.is_exported, theirs.values.split(BETWEEN), ours.iter().skip(3));
        differences.extend(
            pairs
                .filter(|(item, is_exported, one, other)| **is_exported && !self.is_same(item.kind, one, other))
                .map(|(item, _, one, other)| (item.name(), [one, other])),
        );
        *(if differences.is_empty() { &mut self.found.equal } else { &mut self.found.different }) += 1;
        differences.into_iter().for_each(|(what, sides)| self.list(id, what, sides, is_newer));
        Ok(())
    }
}
