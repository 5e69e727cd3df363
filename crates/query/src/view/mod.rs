//! What a view shows of one activity, as expressions over its rows.
//!
//! SQL, pivots, searches and the map all take their expressions from here, so they cannot disagree. Building them is
//! also how a deployment is checked.

mod condition;
mod deadline;
mod dimensions;
mod durations;
mod field;
mod filter;
mod kernel;
mod measures;
mod overview;
mod rows;
mod steps;
mod subject;

use std::sync::Arc;

use arrow::datatypes::DataType;
use datafusion::execution::SessionState;
use datafusion::functions::core::expr_fn::coalesce;
use datafusion::logical_expr::{Expr, lit, when};
use jiff::tz::TimeZone;
use milepost_engine::rows::{Column, Part, Table};
use milepost_engine::{Caller, Engine, Error, Result, State};
use milepost_model::correlation::Status;
use milepost_model::definitions::views::{Facet, View};
use milepost_model::definitions::{Activity, Definitions};
use milepost_model::names::{quote, same_name, suggest};
use milepost_model::time::{self, Time};

pub(crate) use self::field::{Field, Role, has_status, stored};
pub(crate) use self::filter::all_of;
pub(crate) use self::kernel::{CLOCK, function, instant, kernel, unsettled_rows, with_clock_column};
pub(crate) use self::measures::{Function, Measure};
pub(crate) use self::rows::binding;
pub(crate) use self::steps::Steps;
pub use self::subject::Subject;
pub(crate) use self::subject::{need_all, readable_view};

/// An error of the form "what is wrong; what to do".
pub(crate) type Fit<T> = std::result::Result<T, String>;

/// What one query works from.
#[derive(Clone)]
pub(crate) struct Context {
    pub(crate) session: SessionState,
    pub(crate) engine: Arc<Engine>,
    pub(crate) state: Arc<State>,
    pub(crate) caller: Arc<Caller>,
    pub(crate) now: Time,
    /// The true time, by which a row filter goes for a reader who asks about another.
    pub(crate) present: Time,
    /// No expression of the request may meet a row that the view hides.
    pub(crate) guards_rows: bool,
    /// Instances and milestones that are later than `now` have not come yet.
    pub(crate) looks_back: bool,
    /// Replaces the view's.
    pub(crate) zone: Option<TimeZone>,
}

pub(crate) struct Lens<'a> {
    pub(crate) context: &'a Context,
    definitions: &'a Definitions,
    pub(crate) activity: &'a Activity,
    pub(crate) facet: &'a Facet,
    zone: TimeZone,
    pub(crate) table: Table,
    /// In order. The view's own names hide items that have the same.
    shown: Vec<Field>,
    /// Readers may name it, and it is not listed with the columns.
    elapsed: Field,
    /// Every item, which the view's definition may use and its readers may not.
    items: Vec<Field>,
    /// Which instances it shows.
    rows: Expr,
}

const OWN_COLUMNS: [Part; 6] = [Part::Id, Part::Status, Part::FirstAt, Part::LastAt, Part::Events, Part::Archived];

impl Context {
    /// At the engine's time, and in each view's own zone.
    pub(crate) fn new(session: SessionState, engine: Arc<Engine>, state: Arc<State>, caller: Arc<Caller>) -> Self {
        let (now, guards_rows) = (engine.now(), !caller.reads_all());
        Self { session, now, present: now, guards_rows, engine, state, caller, looks_back: false, zone: None }
    }

    /// Every read of rows starts here, and so this is where access is decided.
    pub(crate) fn lens(&self, subject: &Subject) -> Result<Lens<'_>> {
        let mut lens = self.lens_under(self.state.definitions(), subject, |activity| self.state.table(activity.no))?;
        if (self.looks_back || self.now != self.present) && lens.facet.rows.is_some() && !self.caller.reads_all() {
            lens.rows = Self { now: self.present, looks_back: false, ..self.clone() }.lens(subject)?.rows;
        }
        Ok(lens)
    }

    pub(crate) fn lens_under<'a>(
        &'a self,
        definitions: &'a Definitions,
        subject: &Subject,
        table: impl FnOnce(&Activity) -> Table,
    ) -> Result<Lens<'a>> {
        let (activity, view, facet) = subject.resolve(definitions, &self.caller)?;
        let (lens, misfits) = Lens::new(self, definitions, activity, view, facet, table(activity));
        misfits.into_iter().next().map_or(Ok(lens), |(part, error)| Err(Error::Invalid(format!("{part}: {error}"))))
    }

    /// A stored column as it was at `now`, as far as a row can tell.
    fn column(&self, column: &Column) -> Expr {
        let (own, now) = (stored(column.part), lit(instant(self.now)));
        let earlier = match column.part {
            _ if !self.looks_back => return own,
            Part::Item(_) if column.data_type.is_temporal() => when(own.clone().lt_eq(now), own.clone()).end(),
            Part::Status => {
                when(stored(Part::LastAt).gt(now), field::text(Status::Active.name())).otherwise(own.clone())
            }
            _ => return own,
        };
        earlier.unwrap_or(own)
    }
}

impl<'a> Lens<'a> {
    /// Also gives the parts that do not fit, each with its error.
    fn new(
        context: &'a Context,
        definitions: &'a Definitions,
        activity: &'a Activity,
        view: &View,
        facet: &'a Facet,
        table: Table,
    ) -> (Self, Vec<(String, String)>) {
        let field = |name: &str, column: &Column| Field::new(name, context.column(column), column.data_type.clone());
        let own = table.columns.iter().filter(|column| OWN_COLUMNS.contains(&column.part));
        let items = table.columns.iter().filter_map(|column| match column.part {
            Part::Item(no) if !activity.item(no).label.removed => {
                Some(Field { role: Role::Item(no), ..field(activity.item(no).name(), column) })
            }
            _ => None,
        });
        let (shown, items) = (own.map(|column| field(&column.part.stored_name(), column)).collect(), items.collect());
        let zone = context.zone.clone().unwrap_or_else(|| time::zone(&view.zone).unwrap_or(TimeZone::UTC));
        let elapsed = durations::elapsed();
        let mut lens =
            Self { context, definitions, activity, facet, zone, table, shown, elapsed, items, rows: lit(false) };

        let mut misfits = Vec::new();
        let mut note = |part: String, outcome: Fit<()>| misfits.extend(outcome.err().map(|error| (part, error)));
        note("show".into(), lens.show_items());
        for (name, item) in facet.aliases.iter() {
            note(format!("aliases.{name}"), lens.item(item).map(|item| item.called(name)).and_then(|it| lens.add(it)));
        }
        for (name, members) in facet.groups.iter() {
            note(format!("groups.{name}"), lens.group(name, members).and_then(|group| lens.add(group)));
        }
        for (name, duration) in facet.durations.iter() {
            note(format!("durations.{name}"), lens.duration(name, duration).and_then(|it| lens.add(it)));
        }
        let mut columns = Vec::new();
        for (name, dimension) in facet.dimensions.iter() {
            let levels = lens.declared_levels(name, dimension);
            let is_column = |level: &Field| matches!(level.role, Role::Listed(_)) && lens.source(name).is_err();
            note(format!("dimensions.{name}"), levels.map(|mut levels| columns.extend(levels.pop().filter(is_column))));
        }
        for (name, formula) in facet.measures.iter() {
            note(format!("measures.{name}"), Measure::parse(name, formula, |name| lens.source(name)).map(drop));
        }
        lens.shown.extend(columns);
        note("rows".into(), lens.row_filter().map(|rows| lens.rows = rows));
        (lens, misfits)
    }

    fn show_items(&mut self) -> Fit<()> {
        let Some(names) = &self.facet.show else {
            let aliased: Vec<_> =
                self.facet.aliases.iter().filter_map(|(_, item)| self.activity.item_named(item)).collect();
            let plain = self.items.iter().filter(|item| !matches!(item.role, Role::Item(no) if aliased.contains(&no)));
            self.shown.extend(plain.cloned());
            return Ok(());
        };
        for name in names {
            let no = self.activity.item_named(name).ok_or_else(|| self.activity.unknown_item(name))?;
            // A removed item is simply not there to show.
            let item = self.items.iter().find(|item| matches!(item.role, Role::Item(own) if own == no));
            self.shown.extend(item.filter(|item| self.field(&item.name).is_err()).cloned());
        }
        Ok(())
    }

    /// Adds one of the view's own columns.
    fn add(&mut self, field: Field) -> Fit<()> {
        if self.facet.own_columns().filter(|name| same_name(name, &field.name)).count() > 1 {
            return Err(format!("{} names two of the view's columns; rename one", quote(&field.name)));
        }
        self.shown.retain(|other| !same_name(&other.name, &field.name));
        self.shown.push(field);
        Ok(())
    }

    fn group(&self, name: &str, members: &[String]) -> Fit<Field> {
        // Items come first, or an earlier group could stand in for the member whose name it took.
        let member = |name| self.item(name).or_else(|_| self.source(name));
        let members = members.iter().map(|name| Ok(member(name)?.milestone()?.expr.clone()));
        Ok(Field::new(name, coalesce(members.collect::<Fit<_>>()?), milepost_engine::rows::time_type()))
    }

    pub(crate) fn columns(&self) -> &[Field] {
        &self.shown
    }

    /// By its name, or for an item under its own name by any that it has had.
    fn find<'f>(&self, fields: &'f [Field], name: &str) -> Option<&'f Field> {
        let was = |field: &&Field| {
            let Role::Item(no) = field.role else { return false };
            self.activity.item(no).name() == field.name && self.activity.item(no).label.answers_to(name)
        };
        fields.iter().find(|field| same_name(&field.name, name)).or_else(|| fields.iter().find(was))
    }

    /// A column that readers may use.
    pub(crate) fn field(&self, name: &str) -> Fit<&Field> {
        let elapsed = || self.find(std::slice::from_ref(&self.elapsed), name);
        self.find(&self.shown, name).or_else(elapsed).ok_or_else(|| {
            format!(
                "there is no column {}; {}",
                quote(name),
                suggest(name, self.shown.iter().map(|field| &*field.name))
            )
        })
    }

    fn item(&self, name: &str) -> Fit<&Field> {
        self.find(&self.items, name).ok_or_else(|| match self.activity.item_named(name) {
            Some(_) => format!("the item {} is removed; restore it, or take it out of the view", quote(name)),
            None => self.activity.unknown_item(name),
        })
    }

    /// Anything that the view's definition may use.
    fn source(&self, name: &str) -> Fit<&Field> {
        self.find(&self.shown, name).map_or_else(|| self.item(name), Ok)
    }

    /// The same, unless one of the view's own names hides an item. A new name must not change which rows are shown.
    fn sole_source(&self, name: &str) -> Fit<&Field> {
        match (self.source(name)?, self.item(name)) {
            (own, Ok(item)) if own.expr != item.expr => {
                Err(format!("{} is both an item and one of the view's own columns; rename the view's", quote(name)))
            }
            (source, _) => Ok(source),
        }
    }
}

fn is_text(field: &Field) -> bool {
    field.data_type == DataType::Utf8View
}
