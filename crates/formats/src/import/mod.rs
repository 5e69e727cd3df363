//! Turns a log or a table into events, in two passes. The first surveys every cell and refuses what is
//! ambiguous, so that nothing is sent from a file that cannot be read whole. The second converts.

mod convert;
mod plan;
mod profile;
mod survey;

use anyhow::Result;
use jiff::tz::TimeZone;
use milepost_model::definitions::{Activity, ActivityNo, Definitions, Item, to_toml};
use milepost_model::time::{self, ClockChange};

use self::convert::Converter;
use self::plan::Plan;
use self::survey::Survey;
use crate::csv::Csv;
use crate::input::refuse_other_formats;
use crate::record::Source;
use crate::xes::Xes;
use crate::{DateOrder, DecimalMark, Input, TimeCount};

#[derive(Clone, Debug, Default)]
pub enum Ending {
    /// Every case is completed.
    #[default]
    All,
    None,
    /// The cases that reach one of these steps.
    At(Vec<String>),
}

/// Whatever is not given is worked out from the file.
#[derive(Clone, Debug, Default)]
pub struct Options {
    pub activity: String,
    /// The items that the activity has already.
    pub existing: Vec<Item>,
    pub case: Option<String>,
    pub step: Option<String>,
    pub time: Option<String>,
    pub table: bool,
    pub milestones: Vec<String>,
    pub text: Vec<String>,
    pub ending: Ending,
    pub zone: Option<String>,
    pub clock_change: Option<ClockChange>,
    pub dates: Option<DateOrder>,
    pub time_count: Option<TimeCount>,
    pub decimal: Option<DecimalMark>,
    pub separator: Option<u8>,
    pub header_line: Option<u64>,
}

impl Options {
    fn existing_item(&self, name: &str) -> Option<&Item> {
        self.existing.iter().find(|item| item.label.answers_to(name))
    }
}

/// What was understood, for people.
#[derive(Clone, Debug)]
pub struct Report {
    pub format: String,
    pub is_table: bool,
    pub cases: u64,
    pub rows: u64,
    pub steps: Vec<String>,
    pub columns: Vec<ColumnReport>,
    pub notes: Vec<String>,
}

#[derive(Clone, Debug)]
pub struct ColumnReport {
    pub column: String,
    /// `case`, `step`, `time`, or an item's type.
    pub read_as: &'static str,
    pub item: Option<String>,
    /// The first value, as written and as read.
    pub example: (String, String),
}

pub struct Import {
    source: Box<dyn Source>,
    plan: Plan,
    /// A new activity keeps the zone, so that later exports are read alike without being told.
    new_zone: Option<String>,
    pub report: Report,
}

impl Import {
    /// Reads the whole file, and sends nothing.
    pub fn prepare(input: Input, options: &Options) -> Result<Self> {
        let zone = options.zone.as_deref().map(time::zone).transpose().map_err(anyhow::Error::msg)?;
        let head = input.head(4096)?;
        refuse_other_formats(&head)?;
        let source: Box<dyn Source> = match head.trim_ascii_start().first() {
            Some(b'<') => Box::new(Xes::open(input, &head, options)?),
            _ => Box::new(Csv::open(input, options)?),
        };
        let survey = Survey::of(&*source, options)?;
        // Whether a clock change makes some local time ambiguous shows only when every one is converted.
        let needs_trial = survey.has_local_times() && zone.as_ref().is_some_and(|zone| zone.to_fixed_offset().is_err());
        let (plan, report) = Plan::make(&*source, survey, options, zone.unwrap_or(TimeZone::UTC))?;
        let import =
            Self { source, plan, new_zone: options.zone.clone().filter(|_| options.existing.is_empty()), report };
        if needs_trial {
            import.convert(&mut |_, _| Ok(()))?;
        }
        Ok(import)
    }

    /// A TOML file that defines the activity, or adds what it lacks.
    pub fn definitions(&self) -> String {
        let items = self.plan.definitions.iter().map(|(name, kind)| Item::new(name, *kind)).collect();
        let mut definitions = Definitions::default();
        let blank = Activity::new(ActivityNo(definitions.activities.len() as u16), &self.plan.activity);
        definitions.activities.push(Activity { items, zone: self.new_zone.clone(), ..blank });
        to_toml(&definitions)
    }

    /// Gives each row's line and its event as JSON, in file order.
    pub fn convert(&self, take: &mut dyn FnMut(u64, &[u8]) -> Result<()>) -> Result<()> {
        let mut converter = Converter::new(&self.plan);
        self.source.read(&mut |record| take(record.line, converter.event(record)?)).map(drop)
    }
}
