//! What a view shows of one activity, as expressions over its rows.
//!
//! SQL, pivots, searches and the map all take their expressions from here, so they cannot disagree. Building them is
//! also how a deployment is checked.

mod condition;
mod dimensions;
mod durations;
mod field;
mod filter;
mod kernel;
mod measures;
mod overview;
mod steps;

use std::sync::{Arc, LazyLock};

use arrow::datatypes::DataType;
use datafusion::execution::SessionState;
use datafusion::functions::core::expr_fn::coalesce;
use datafusion::logical_expr::{Expr, LogicalPlanBuilder, lit};
use jiff::tz::TimeZone;
use milepost_engine::rows::{Column, Part, Table};
use milepost_engine::{Engine, Error, Result, State};
use milepost_model::definitions::views::{Facet, View};
use milepost_model::definitions::{Activity, Definitions};
use milepost_model::names::{quote, same_name, suggest};
use milepost_model::time::{self, Time};

pub(crate) use self::field::{Field, Role, has_status, stored};
pub(crate) use self::kernel::{kernel, unsettled_rows};
pub(crate) use self::measures::{Function, Measure};
pub(crate) use self::steps::Steps;
use crate::table::ActivityTable;

/// An error of the form "what is wrong; what to do".
pub(crate) type Fit<T> = std::result::Result<T, String>;

/// A view and one of its activities, or an activity with everything shown.
#[derive(Clone, Debug, Default, serde::Deserialize)]
pub struct Subject {
    pub view: Option<String>,
    pub activity: Option<String>,
}

/// What one query works from.
#[derive(Clone)]
pub(crate) struct Context {
    pub(crate) session: SessionState,
    pub(crate) engine: Arc<Engine>,
    pub(crate) state: Arc<State>,
    pub(crate) now: Time,
    /// Replaces the view's.
    pub(crate) zone: Option<TimeZone>,
}

pub(crate) struct Lens<'a> {
    pub(crate) context: &'a Context,
    definitions: &'a Definitions,
    pub(crate) activity: &'a Activity,
    facet: &'a Facet,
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

impl Subject {
    /// With the activity that a request's body names, which must agree with any in its path.
    pub(crate) fn or_named(self, activity: Option<&str>) -> Result<Self> {
        match (&self.activity, activity) {
            (Some(own), Some(other)) if !same_name(own, other) => {
                Err(Error::Invalid(format!("the path names {} and the body {}; name one", quote(own), quote(other))))
            }
            _ => Ok(Self { activity: self.activity.or(activity.map(String::from)), ..self }),
        }
    }
}

impl Context {
    /// At the engine's time, and in each view's own zone.
    pub(crate) fn new(session: SessionState, engine: Arc<Engine>, state: Arc<State>) -> Self {
        Self { session, now: engine.now(), engine, state, zone: None }
    }

    pub(crate) fn lens(&self, subject: &Subject) -> Result<Lens<'_>> {
        static WHOLE: LazyLock<(View, Facet)> = LazyLock::new(Default::default);
        let definitions = self.state.definitions();
        let (activity, view, facet) = match &subject.view {
            None => (self.state.activity(subject.activity.as_deref().unwrap_or_default())?, &WHOLE.0, &WHOLE.1),
            Some(name) => {
                let (name, view) = definitions.views.named("view", name).map_err(Error::NotFound)?;
                let facets: Vec<_> = definitions.facets(view).collect();
                let names = || facets.iter().map(|(activity, _)| activity.name());
                let (activity, facet) = match (&subject.activity, &facets[..]) {
                    (None, [only]) => *only,
                    (None, _) => {
                        return Err(Error::Invalid(format!("name an activity of {name}; {}", suggest("", names()))));
                    }
                    (Some(wanted), _) => *facets.iter().find(|it| it.0.label.answers_to(wanted)).ok_or_else(|| {
                        Error::NotFound(format!(
                            "{name} has no activity {}; {}",
                            quote(wanted),
                            suggest(wanted, names())
                        ))
                    })?,
                };
                (activity, view, facet)
            }
        };
        let (lens, misfits) = Lens::new(self, definitions, activity, view, facet, self.state.table(activity.no));
        misfits.into_iter().next().map_or(Ok(lens), |(part, error)| Err(Error::Invalid(format!("{part}: {error}"))))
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
        let field = |name: &str, column: &Column| Field::new(name, stored(column.part), column.data_type.clone());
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
        let rows = facet.rows.as_ref().map_or(Ok(lit(true)), |sql| lens.condition(sql, |name| lens.sole_source(name)));
        note("rows".into(), rows.map(|rows| lens.rows = rows));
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
        let members = members.iter().map(|member| Ok(self.source(member)?.milestone()?.expr.clone()));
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

    /// A plan for its rows that meet `condition`, with their stored columns. It keeps the files that it will read.
    pub(crate) fn scan(&self, condition: Expr) -> datafusion::error::Result<LogicalPlanBuilder> {
        let table = Arc::new(ActivityTable::new(self.table.clone()));
        let rows = LogicalPlanBuilder::scan("rows", datafusion::datasource::provider_as_source(table), None)?;
        rows.filter(self.among_rows(condition))
    }

    pub(crate) fn among_rows(&self, condition: Expr) -> Expr {
        self.rows.clone().and(condition)
    }
}

fn is_text(field: &Field) -> bool {
    field.data_type == DataType::Utf8View
}
