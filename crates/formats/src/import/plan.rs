//! Decides from the survey what each column and step becomes.

use anyhow::{Context, Result, bail, ensure};
use foldhash::{HashMap, HashSet};
use itertools::Itertools;
use jiff::tz::TimeZone;
use milepost_model::limits;
use milepost_model::names::{check_name, fold_case, quote, same_name, suggest};
use milepost_model::time::ClockChange;
use milepost_model::value::{ItemType, parse_decimal};

use super::convert::Reading;
use super::profile::{Conventions, Profile};
use super::survey::Survey;
use super::{ColumnReport, Ending, Options, Report};
use crate::record::{Column, Roles, Source};
use crate::spelling::bare;

pub(super) struct Plan {
    pub(super) activity: String,
    pub(super) roles: Roles,
    pub(super) grouped: bool,
    pub(super) zone: TimeZone,
    pub(super) clock_change: Option<ClockChange>,
    /// By the step as written.
    pub(super) steps: HashMap<String, Step>,
    /// By column. `None` for the case, the step and empty columns.
    pub(super) columns: Vec<Option<Target>>,
    pub(super) all_end: bool,
    /// The items to add or change.
    pub(super) definitions: Vec<(String, ItemType)>,
}

pub(super) struct Step {
    /// Spellings that differ only in case share it.
    pub(super) number: u16,
    pub(super) name: String,
    pub(super) ends: bool,
}

pub(super) struct Target {
    pub(super) item: String,
    pub(super) reading: Reading,
    /// A table's row is completed if this column has a value.
    pub(super) ends: bool,
}

struct Planner<'a> {
    options: &'a Options,
    conventions: Conventions,
    /// Folded names of the items that are spoken for.
    taken: HashSet<String>,
    definitions: Vec<(String, ItemType)>,
    notes: Vec<String>,
}

impl Plan {
    pub(super) fn make(
        source: &dyn Source,
        survey: Survey,
        options: &Options,
        zone: TimeZone,
    ) -> Result<(Self, Report)> {
        let conventions = Conventions::of(survey.profiles.iter(), options, source.likely_decimal_mark());
        let mut planner = Planner {
            options,
            conventions,
            taken: HashSet::default(),
            definitions: Vec::new(),
            notes: survey.notes.clone(),
        };
        let (steps, step_names) = planner.steps(&survey)?;
        let mut columns = Vec::new();
        for (index, column) in survey.columns.iter().enumerate() {
            columns.push(planner.column(&survey, index).with_context(|| format!("column {}", quote(&column.name)))?);
        }
        planner.check_times(&survey, &columns)?;
        let milestones = columns.iter().flatten().filter(|target| matches!(target.reading, Reading::Time(..)));
        let is_table = survey.roles.step_and_time.is_none();
        let step_names = if is_table { milestones.map(|target| target.item.clone()).collect() } else { step_names };
        ensure!(
            !step_names.is_empty(),
            "no column holds dates; name the milestone columns with --milestones, and add --dates serial if they hold a spreadsheet's serial numbers"
        );
        if let Ending::At(ends) = &options.ending {
            let known = || {
                step_names.iter().map(String::as_str).chain(options.existing.iter().map(|item| item.name())).unique()
            };
            let in_header = |end: &str| is_table && survey.columns.iter().any(|column| same_name(&column.name, end));
            for end in ends.iter().filter(|end| !in_header(end)) {
                ensure!(
                    known().any(|name| same_name(name, end)),
                    "--ends-at: there is no step {} ({})",
                    quote(end),
                    suggest(end, known())
                );
            }
        }
        let Planner { definitions, notes, .. } = planner;
        ensure!(
            definitions.len() <= limits::ITEMS_PER_ACTIVITY,
            "the file needs over {} items",
            limits::ITEMS_PER_ACTIVITY
        );
        let plan = Self {
            activity: options.activity.clone(),
            roles: survey.roles,
            grouped: survey.grouped,
            zone,
            clock_change: options.clock_change,
            steps,
            columns,
            all_end: matches!(options.ending, Ending::All),
            definitions,
        };
        let (format, cases, columns) = (source.describe(), survey.cases.len() as u64, plan.column_reports(&survey));
        Ok((plan, Report { format, is_table, cases, rows: survey.rows, steps: step_names, columns, notes }))
    }

    fn column_reports(&self, survey: &Survey) -> Vec<ColumnReport> {
        let report = |(index, (column, profile)): (usize, (&Column, &Profile))| {
            let (written, target) = (profile.first.clone()?, self.columns[index].as_ref());
            let (read_as, item) = match (self.roles.step_and_time, target) {
                _ if index == self.roles.case => ("case", None),
                (Some((_, time)), _) if index == time => ("time", None),
                (_, Some(target)) => (target.reading.kind().name(), Some(target.item.clone())),
                (Some((step, _)), None) if index == step => ("step", None),
                (_, None) => return None,
            };
            let read = target
                .and_then(|target| self.read(target.reading, &written).ok()?)
                .map_or(written.clone(), |read| read.to_string());
            // 1.000 would look like a thousand to those who wrote 1,000.
            let is_number =
                target.is_some_and(|target| matches!(target.reading, Reading::Number(..))) && read != written;
            let read = parse_decimal(&read).ok().filter(|_| is_number).map_or(read, |number| number.to_string());
            Some(ColumnReport { column: column.name.clone(), read_as, item, example: (written, read) })
        };
        survey.columns.iter().zip(&survey.profiles).enumerate().filter_map(report).collect()
    }
}

/// A name from a file, made fit for an item.
fn item_name(written: &str) -> String {
    written
        .trim_start_matches('_')
        .split(|c: char| c.is_control() || c.is_whitespace())
        .filter(|word| !word.is_empty())
        .join(" ")
}

impl Planner<'_> {
    fn existing(&self, name: &str) -> Option<ItemType> {
        self.options.existing_item(name).map(|item| item.kind)
    }

    fn ends(&self, name: &str) -> bool {
        matches!(&self.options.ending, Ending::At(ends) if ends.iter().any(|end| same_name(end, name)))
    }

    fn define(&mut self, name: &str, kind: ItemType) -> Result<()> {
        check_name(name).map_err(|rule| anyhow::anyhow!("{} cannot name an item: {rule}", quote(name)))?;
        self.taken.insert(fold_case(name).into());
        if self.existing(name) != Some(kind) {
            // Under a former name, the definition would rename the item back.
            self.definitions.push((self.options.existing_item(name).map_or(name, |item| item.name()).into(), kind));
        }
        Ok(())
    }

    /// Also gives the different steps' names, in order of appearance.
    fn steps(&mut self, survey: &Survey) -> Result<(HashMap<String, Step>, Vec<String>)> {
        let (mut steps, mut names) = (HashMap::default(), Vec::<String>::new());
        let mut bare_names = HashMap::default();
        for (written, _) in survey.steps.iter().sorted_by_key(|(_, number)| **number) {
            let mut name = item_name(written);
            let ends = self.ends(&name);
            if self.existing(&name).is_some_and(|kind| kind != ItemType::Milestone) {
                name += " step";
            }
            let number = names.iter().position(|other| same_name(other, &name)).unwrap_or(names.len());
            if number == names.len() {
                if let Some(alike) = bare_names.insert(bare(&name), quote(&name)) {
                    self.notes
                        .push(format!("the steps {alike} and {} look alike, and are two milestones", quote(&name)));
                }
                self.define(&name, ItemType::Milestone)?;
                names.push(name.clone());
            }
            steps.insert(written.clone(), Step { number: number as u16, name, ends });
        }
        Ok((steps, names))
    }

    fn column(&mut self, survey: &Survey, index: usize) -> Result<Option<Target>> {
        let (column, profile) = (&survey.columns[index], &survey.profiles[index]);
        match survey.roles.step_and_time {
            _ if index == survey.roles.case => return Ok(None),
            Some((step, _)) if index == step => return Ok(None),
            Some((_, time)) if index == time => {
                if let Some(example) = &profile.missing {
                    bail!("{example} is not a date; fill it in or delete the row");
                }
                let reading = Reading::Time(profile.date_order(&self.conventions)?, profile.extras);
                return Ok(Some(Target { item: String::new(), reading, ends: false }));
            }
            _ => {}
        }
        let base =
            Some(item_name(&column.name)).filter(|name| !name.is_empty()).unwrap_or(format!("Column {}", index + 1));
        let forced_text = self.options.text.iter().any(|name| same_name(name, &column.name));
        if profile.first.is_none() && !profile.extras.compact && !forced_text {
            self.notes.extend(
                (!column.name.is_empty()).then(|| format!("left out column {}, which is empty", quote(&column.name))),
            );
            return Ok(None);
        }
        // A step of an earlier import keeps its name even if this file does not have that step.
        let was_step = survey.roles.step_and_time.is_some()
            && !profile.times.mostly_readable()
            && self.existing(&base) == Some(ItemType::Milestone);
        let is_step = was_step
            || survey.steps.keys().any(|step| {
                same_name(&item_name(step), &base)
                    && self.existing(&base).is_none_or(|kind| kind == ItemType::Milestone)
            });
        let base = if is_step { format!("{base} value") } else { base };
        let mut names = [base.clone()].into_iter().chain((2..).map(|number| format!("{base} {number}")));
        let item = names.find(|name| !self.taken.contains(&*fold_case(name))).unwrap_or_default();

        let reading = if forced_text { Reading::Text } else { self.reading(column, profile, self.existing(&item))? };
        let is_guess = !forced_text && column.declared.is_none() && self.existing(&item).is_none();
        let cautions = profile.cautions(matches!(reading, Reading::Text), is_guess);
        self.notes.extend(cautions.into_iter().map(|caution| format!("in column {}, {caution}", quote(&column.name))));
        self.define(&item, reading.kind())?;
        Ok(Some(Target { ends: survey.roles.step_and_time.is_none() && self.ends(&item), item, reading }))
    }

    fn reading(&mut self, column: &Column, profile: &Profile, existing: Option<ItemType>) -> Result<Reading> {
        let as_text = format!("to keep the column as text, add --text {}", quote(&column.name));
        let guessed = || match () {
            () if profile.extras.compact || profile.times.mostly_readable() => ItemType::Milestone,
            () if profile.not_boolean.is_none() && profile.values > 0 && !profile.numbers.mostly_readable() => {
                ItemType::Boolean
            }
            // Version 1.10 is not version 1.1.
            () if bare(&column.name).contains("version") => ItemType::Text,
            () if profile.numbers.mostly_readable() && profile.code.is_none() => ItemType::Integer,
            () => ItemType::Text,
        };
        let kind = existing.or(column.declared).unwrap_or_else(guessed);
        let stranger = match kind {
            ItemType::Text => return Ok(Reading::Text),
            ItemType::Milestone => {
                let order = profile.date_order(&self.conventions);
                return Ok(Reading::Time(
                    order.map_err(|error| anyhow::anyhow!("{error} ({as_text})"))?,
                    profile.extras,
                ));
            }
            ItemType::Boolean => match &profile.not_boolean {
                Some(example) => example,
                None => return Ok(Reading::Boolean),
            },
            _ => match (profile.number_type(&self.conventions)?, &profile.code) {
                (Ok((mark, ItemType::Float)), None) if existing.is_none() => {
                    return Ok(Reading::Number(mark, ItemType::Float));
                }
                (Ok((_, ItemType::Float)), None) if kind != ItemType::Float => {
                    bail!("some numbers have too many digits for the item's type, {kind}; {as_text}")
                }
                (Ok((mark, narrowest)), None) => {
                    return Ok(Reading::Number(mark, if kind == ItemType::Integer { narrowest } else { kind }));
                }
                (Err(example), _) | (_, Some(example)) => example,
            },
        };
        ensure!(existing.is_none(), "{stranger} does not fit the item's type, {kind}; correct it, or {as_text}");
        self.notes.push(format!("column {} is read as text, because of {stranger}", quote(&column.name)));
        Ok(Reading::Text)
    }

    /// Times with no offset are UTC only if nothing in the file suggests otherwise.
    fn check_times(&mut self, survey: &Survey, columns: &[Option<Target>]) -> Result<()> {
        let is_time = |target: &Option<Target>| matches!(target, Some(Target { reading: Reading::Time(..), .. }));
        let dated =
            || survey.profiles.iter().zip(columns).filter(|(_, target)| is_time(target)).map(|(profile, _)| profile);
        let Some(local) = dated().find_map(|profile| profile.local_time.as_ref()) else { return Ok(()) };
        let mixed = dated().find_map(|profile| profile.local_time.as_ref().zip(profile.offset_time.as_ref()));
        match (&self.options.zone, mixed) {
            (Some(zone), _) => self.notes.push(format!("times with no offset are read as {zone}")),
            (None, Some((local, other))) => {
                bail!("{local} has no offset, though {other} has one; name its time zone with --zone")
            }
            (None, None) => self
                .notes
                .push(format!("times with no offset, like {local}, are read as UTC; --zone names another zone")),
        }
        Ok(())
    }
}
