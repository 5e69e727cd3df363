//! Lists the instances that match, in pages.
//!
//! A page starts after the last row of the one before, in an order with no ties. So an instance whose sort values stay
//! the same is listed exactly once, whatever arrives meanwhile.

use arrow::array::RecordBatch;
use arrow::compute::concat_batches;
use base64::Engine as _;
use base64::engine::general_purpose::URL_SAFE_NO_PAD;
use bytes::Bytes;
use datafusion::logical_expr::{Expr, LogicalPlan, lit};
use datafusion::physical_plan::collect;
use milepost_api::{Matches, Scalar, Scope, Search, Table, TableFormat};
use milepost_engine::rows::{Part, time_type};
use milepost_engine::{Error, Result, page_size};
use milepost_model::limits;
use serde::{Deserialize, Serialize};

use crate::export::{json, table_of};
use crate::rollup::Rollups;
use crate::runner::{Chunks, Output, explain};
use crate::view::{Field, Fit, Lens, stored};
use crate::{Queries, Subject, pivot, seek, sql};

const MAX_COLUMNS: usize = 5000;
const MAX_SORT_KEYS: usize = 8;

/// Where a page ended.
#[derive(Serialize, Deserialize)]
pub(crate) struct Cursor {
    /// Later pages keep the first one's clock.
    now: String,
    sort: Vec<String>,
    last: Vec<Scalar>,
}

impl Cursor {
    fn read(text: &str, request: &Search) -> Result<Self> {
        let cursor = URL_SAFE_NO_PAD.decode(text).ok().and_then(|bytes| serde_json::from_slice::<Self>(&bytes).ok());
        let fitting = cursor.filter(|cursor| cursor.sort == request.sort);
        fitting.ok_or_else(|| {
            Error::Invalid("after is not the `next` of a page with this sort; start from the first page".into())
        })
    }
}

/// How a whole result comes if the request does not say.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Order {
    Usual,
    /// With no sort, it starts at once and needs no room.
    Any,
}

struct Plan {
    columns: Vec<Field>,
    /// Each with whether it ascends.
    keys: Vec<(Field, bool)>,
    condition: Expr,
}

impl Queries {
    pub async fn search(&self, subject: Subject, request: Search) -> Result<Chunks> {
        self.search_in(Order::Usual, subject, request).await
    }

    pub(crate) async fn search_in(&self, order: Order, subject: Subject, request: Search) -> Result<Chunks> {
        let (subject, rollups) = (subject.or_named(request.activity.as_deref())?, self.rollups.clone());
        let cursor = request.after.as_deref().map(|after| Cursor::read(after, &request)).transpose()?;
        let now = cursor.as_ref().map(|cursor| cursor.now.clone()).or(request.scope.now.clone());
        let (scope, format) = (Scope { now, ..request.scope.clone() }, request.format);
        let chunks = self.analyse(&scope, |context, output| async move {
            let lens = context.lens(&subject)?;
            match request.format {
                TableFormat::Json => output.send(json(&page(&lens, &rollups, &request, cursor).await?)?.into()).await,
                _ => export(&lens, &request, cursor, order, output).await,
            }
        });
        Ok(chunks.await?.timed_by_chunk().timed_for(format))
    }
}

impl Plan {
    fn of(lens: &Lens<'_>, request: &Search, cursor: Option<&Cursor>) -> Fit<Self> {
        if request.columns.len() > MAX_COLUMNS || request.sort.len() > MAX_SORT_KEYS {
            return Err(format!("a search has at most {MAX_COLUMNS} columns, and sorts by at most {MAX_SORT_KEYS}"));
        }
        let columns = match &request.columns[..] {
            [] => lens.columns().into(),
            names => names.iter().map(|name| lens.column_or_level(name)).collect::<Fit<_>>()?,
        };
        let order_of = |name| lens.column_or_level(name).map(|field| field.ranking().unwrap_or(field));
        let key = |key| match str::strip_prefix(key, '-').filter(|_| lens.field(key).is_err()) {
            Some(name) => Ok((order_of(name)?, false)),
            None => Ok((order_of(key)?, true)),
        };
        let asked = request.sort.iter().map(String::as_str).chain(request.sort.is_empty().then_some("-_first_at"));
        let mut keys = asked.chain(["_id"]).map(key).collect::<Fit<Vec<_>>>()?;
        keys.push((Field::new("_run_at", stored(Part::RunAt), time_type()), true));

        let mut condition = lens.scope(&request.scope)?;
        if let Some(cell) = &request.cell {
            condition = condition.and(lens.cell(cell)?);
        }
        if let Some(cursor) = cursor {
            let value = |((key, _), last): (&(Field, bool), &Scalar)| {
                (!last.is_null()).then(|| key.literal(&last.text(), &jiff::tz::TimeZone::UTC)).transpose()
            };
            condition = condition.and(after(&keys, keys.iter().zip(&cursor.last).map(value).collect::<Fit<_>>()?));
        }
        Ok(Self { columns, keys, condition })
    }

    async fn skip(&mut self, lens: &Lens<'_>, rows: Option<usize>) -> Result<()> {
        if let Some(position) = rows.and_then(|rows| rows.checked_sub(1)) {
            let last = seek::row_at(lens, &self.keys, self.condition.clone(), position).await.map_err(explain)?;
            self.condition = last.map_or(lit(false), |last| self.condition.clone().and(after(&self.keys, last)));
        }
        Ok(())
    }

    fn names(&self) -> Vec<String> {
        self.columns.iter().map(|field| field.name.clone()).collect()
    }

    /// The columns and then `more`.
    fn rows(
        &self,
        lens: &Lens<'_>,
        more: &[(Field, bool)],
        limit: Option<usize>,
    ) -> datafusion::error::Result<LogicalPlan> {
        let order = self.keys.iter().map(|(key, ascending)| key.expr.clone().sort(*ascending, false));
        let shown = self.columns.iter().chain(more.iter().map(|(key, _)| key)).enumerate();
        let rows = lens.scan(self.condition.clone())?;
        let sorted = if self.keys.is_empty() { rows } else { rows.sort(order)? }.limit(0, limit)?;
        sorted.project(shown.map(|(position, field)| field.expr.clone().alias(position.to_string())))?.build()
    }
}

/// The rows that come after the one with the values `last`. Empty values come last.
fn after(keys: &[(Field, bool)], last: Vec<Option<Expr>>) -> Expr {
    keys.iter().zip(last).rfold(lit(false), |by_later_keys, ((key, ascending), last)| {
        let own = || key.expr.clone();
        let Some(last) = last else { return own().is_null().and(by_later_keys) };
        let beyond = if *ascending { own().gt(last.clone()) } else { own().lt(last.clone()) };
        beyond.or(own().is_null()).or(own().eq(last).and(by_later_keys))
    })
}

pub(crate) async fn run(lens: &Lens<'_>, plan: datafusion::error::Result<LogicalPlan>) -> Result<RecordBatch> {
    let session = &lens.context.session;
    let physical = session.create_physical_plan(&plan.map_err(explain)?).await.map_err(explain)?;
    let batches = collect(physical.clone(), session.task_ctx()).await.map_err(explain)?;
    concat_batches(&physical.schema(), &batches).map_err(Error::internal)
}

pub(crate) fn check(lens: &Lens<'_>, request: &Search) -> Fit<()> {
    Plan::of(lens, request, None).map(drop)
}

async fn export(
    lens: &Lens<'_>,
    request: &Search,
    cursor: Option<Cursor>,
    order: Order,
    output: Output<Bytes>,
) -> Result<()> {
    let mut plan = Plan::of(lens, request, cursor.as_ref()).map_err(Error::Invalid)?;
    plan.skip(lens, request.offset).await?;
    if order == Order::Any && request.sort.is_empty() {
        plan.keys.clear();
    }
    // A sort for its first rows holds them all in memory, and a whole one can go on in files.
    let rows = plan.rows(lens, &[], request.limit.filter(|limit| *limit <= limits::PAGE)).map_err(explain)?;
    sql::stream(&lens.context.session, &rows, plan.names(), request.format, request.limit, output).await
}

pub(crate) async fn page(
    lens: &Lens<'_>,
    rollups: &Rollups,
    request: &Search,
    cursor: Option<Cursor>,
) -> Result<Matches> {
    let mut plan = Plan::of(lens, request, cursor.as_ref()).map_err(Error::Invalid)?;
    let (names, limit, now) = (plan.names(), page_size(request.limit, 100)?, lens.context.now.to_string());
    plan.skip(lens, request.offset).await?;
    let found = run(lens, plan.rows(lens, &plan.keys, Some(limit + 1))).await?;
    let part = |columns: std::ops::Range<usize>| found.project(&Vec::from_iter(columns)).map_err(Error::internal);
    let mut next = None;
    if found.num_rows() > limit {
        let keys = part(names.len()..found.num_columns())?.slice(limit - 1, 1);
        let last = table_of(&keys, vec![String::new(); keys.num_columns()])?.rows.concat();
        next = Some(URL_SAFE_NO_PAD.encode(json(&Cursor { now: now.clone(), sort: request.sort.clone(), last })?));
    }
    let total = match (cursor.is_none() && request.offset.unwrap_or(0) == 0, &next) {
        (false, _) => None,
        (true, None) => Some(found.num_rows() as u64),
        (true, Some(_)) => Some(pivot::count(lens, rollups, plan.condition).await?),
    };
    let Table { columns, rows } = table_of(&part(0..names.len())?.slice(0, found.num_rows().min(limit)), names)?;
    Ok(Matches { columns, rows, total, next, now })
}
