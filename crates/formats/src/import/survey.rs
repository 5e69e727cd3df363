//! The first pass: counts the rows, and profiles every column.

use std::hash::BuildHasher;

use anyhow::{Context, Result, bail, ensure};
use foldhash::{HashMap, HashSet};
use milepost_model::limits;
use milepost_model::names::{quote, same_name, suggest};
use milepost_model::value::ItemType;

use super::profile::Profile;
use crate::Options;
use crate::record::{Column, Record, Roles, Source};
use crate::spelling::Extras;

pub(super) struct Survey {
    pub(super) roles: Roles,
    pub(super) columns: Vec<Column>,
    /// By column. Those of the case and the step hold only their first value.
    pub(super) profiles: Vec<Profile>,
    pub(super) notes: Vec<String>,
    pub(super) rows: u64,
    /// The hashes of the cases' IDs.
    pub(super) cases: HashSet<u64>,
    /// Each case's rows stand together.
    pub(super) grouped: bool,
    /// The steps as written, numbered in order of appearance.
    pub(super) steps: HashMap<String, usize>,
    previous_case: u64,
}

impl Survey {
    pub(super) fn of(source: &dyn Source, options: &Options) -> Result<Self> {
        let (roles, columns) = (source.roles(), source.known_columns());
        let profile = |(index, column): (usize, &Column)| {
            let holds_times = roles.step_and_time.is_some_and(|(_, time)| time == index)
                || options.milestones.iter().any(|name| same_name(name, &column.name))
                || (roles.step_and_time.is_none()
                    && options.existing_item(&column.name).is_some_and(|item| item.kind == ItemType::Milestone));
            Profile::new(Extras { compact: holds_times, count: options.time_count.filter(|_| holds_times) })
        };
        let profiles = columns.iter().enumerate().map(profile).collect();
        let (notes, cases, steps) = Default::default();
        let mut survey =
            Self { roles, columns, profiles, notes, rows: 0, cases, grouped: true, steps, previous_case: 0 };
        let pass =
            source.read(&mut |record| survey.note(record, options).with_context(|| format!("line {}", record.line)))?;
        ensure!(survey.rows > 0, "the file has no rows of data");
        (survey.columns, survey.notes) = (pass.columns, pass.notes);
        survey.profiles.resize_with(survey.columns.len(), || Profile::new(Extras::default()));
        for name in options.milestones.iter().chain(&options.text) {
            let known = || survey.columns.iter().map(|column| &*column.name);
            ensure!(
                known().any(|known| same_name(known, name)),
                "there is no column {} ({})",
                quote(name),
                suggest(name, known())
            );
        }
        Ok(survey)
    }

    pub(super) fn has_local_times(&self) -> bool {
        self.profiles.iter().any(|profile| profile.local_time.is_some())
    }

    fn note(&mut self, record: &Record, options: &Options) -> Result<()> {
        let required = |column: usize, what: &str| {
            record.cell(column).with_context(|| {
                format!(
                    "the {what} is missing from {}; fill it in, or name another column",
                    quote(&self.columns[column].name)
                )
            })
        };
        let case = required(self.roles.case, "ID")?;
        if let Some((step, time)) = self.roles.step_and_time {
            let (step, _) = (required(step, "step")?, required(time, "time")?);
            if !self.steps.contains_key(step) {
                ensure!(
                    self.steps.len() < limits::ITEMS_PER_ACTIVITY,
                    "there are over {} different steps; is --step right?",
                    self.steps.len()
                );
                self.steps.insert(step.into(), self.steps.len());
            }
        }
        self.note_case(case, options)?;
        for (column, cell) in record.cells() {
            ensure!(
                cell.len() <= limits::TEXT_BYTES,
                "{} is over {} bytes; shorten it",
                quote(cell),
                limits::TEXT_BYTES
            );
            if column >= self.profiles.len() {
                self.profiles.resize_with(column + 1, || Profile::new(Extras::default()));
            }
            if column == self.roles.case || self.roles.step_and_time.is_some_and(|(step, _)| step == column) {
                self.profiles[column].first.get_or_insert_with(|| cell.into());
            } else {
                self.profiles[column].note(record.line, cell);
            }
        }
        self.rows += 1;
        Ok(())
    }

    fn note_case(&mut self, case: &str, options: &Options) -> Result<()> {
        let hash = self.cases.hasher().hash_one(case);
        let same_as_previous = std::mem::replace(&mut self.previous_case, hash) == hash;
        if same_as_previous || !self.cases.insert(hash) {
            self.grouped &= same_as_previous;
            if self.roles.step_and_time.is_none() && !options.table {
                bail!(
                    "the ID {} of column {} comes twice. If this is a log, name its --step and --time; if the ID is \
                     in another column, name it with --case; to let the last row of each ID count, add --table",
                    quote(case),
                    quote(&self.columns[self.roles.case].name)
                );
            }
            return Ok(());
        }
        ensure!(case.len() <= limits::ID_BYTES, "the ID {} is over {} bytes", quote(case), limits::ID_BYTES);
        let is_rounded = case.contains("E+") && case.replace(',', ".").parse::<f64>().is_ok();
        ensure!(
            !is_rounded,
            "the ID {} was rounded by a spreadsheet; format the column as text, and export again",
            quote(case)
        );
        Ok(())
    }
}
