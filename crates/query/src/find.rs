//! `find`: the indexes answer for whole IDs and keys, and a scan of the rows for everything else.

use arrow::datatypes::DataType;
use datafusion::prelude::{Expr, cast, lit, when};
use datafusion::scalar::ScalarValue;
use itertools::Itertools;
use milepost_api::{Depth, FindQuery, Found};
use milepost_engine::rows::{Column, Part};
use milepost_engine::{Error, Result, Search, State, page_size};
use milepost_model::definitions::Activity;
use milepost_model::limits;
use milepost_model::value::parse_decimal;

use crate::Queries;
use crate::candidates::{Scan, column};
use crate::runner::explain;

/// Beyond this, a scan is slow enough to be worth skipping when an exact key has answered.
const QUICK_SCAN_INSTANCES: u64 = 500_000;
/// Further apart than any two times, so that rank decides before age.
const RANK_STEP: i64 = 1 << 60;

impl Queries {
    pub async fn find(&self, query: FindQuery) -> Result<Found> {
        if query.q.trim().is_empty() || query.q.len() > limits::TEXT_BYTES {
            return Err(Error::Invalid(format!("give some text to find, of at most {} bytes", limits::TEXT_BYTES)));
        }
        let (text, limit) = (query.q.trim(), page_size(query.limit, 50)?);
        let (backlog, state) = (self.engine.backlog(), self.engine.state());
        let activities = state.activities(query.activity.as_deref())?;
        let search =
            Search { text: text.into(), activities: activities.iter().map(|activity| activity.no).collect(), limit };
        let instances: u64 = activities.iter().map(|activity| state.instance_count(activity.no)).sum();

        let mut hits = self.engine.search(search.clone(), None).await?;
        let keys_suffice = match query.depth.unwrap_or_default() {
            Depth::Keys => true,
            Depth::Auto => !hits.is_empty() && instances > QUICK_SCAN_INSTANCES,
            Depth::All => false,
        };
        if !keys_suffice && hits.len() <= limit {
            let filled = activities.iter().filter(|activity| state.instance_count(activity.no) > 0);
            let scans = filled.map(|activity| scan(&state, activity, text)).collect::<Result<_>>()?;
            hits = self.engine.search(search, Some(self.candidates(scans, Some(limit + 1)).await?)).await?;
        }
        let more = hits.len() > limit;
        hits.truncate(limit);
        let not_searched =
            keys_suffice.then(|| "other values and partial matches; depth \"all\" searches them too".into());
        Ok(Found { hits, more, not_searched, backlog })
    }
}

fn scan(state: &State, activity: &Activity, text: &str) -> Result<Scan> {
    let escaped = text.replace('\\', r"\\").replace('%', r"\%").replace('_', r"\_");
    let has_case = text.to_lowercase() != text.to_uppercase();
    let like =
        |value: Expr, pattern: String| if has_case { value.ilike(lit(pattern)) } else { value.like(lit(pattern)) };
    let contains = |value| like(value, format!("%{escaped}%"));

    let table = state.table(activity.no);
    let (mut keys, mut texts, mut numbers) = (vec![column(Part::Id), column(Part::Aliases)], Vec::new(), Vec::new());
    for own @ Column { part, data_type, .. } in &table.columns {
        let Part::Item(item) = *part else { continue };
        match data_type {
            _ if activity.item(item).label.removed => {}
            DataType::Utf8View | DataType::Int64 if activity.keys.contains(&item) => {
                keys.push(cast(column(*part), DataType::Utf8View))
            }
            DataType::Utf8View => texts.push(column(*part)),
            _ => numbers.extend(equals_number(own, text)),
        }
    }
    let whole_value = any(texts.iter().map(|value| like(value.clone(), escaped.clone())).chain(numbers.clone()));
    let in_key = any(keys.into_iter().map(contains));
    let rank = when(whole_value, lit(0i64))
        .when(in_key.clone(), lit(RANK_STEP))
        .otherwise(lit(2 * RANK_STEP))
        .map_err(explain)?;
    let filter = any([in_key].into_iter().chain(texts.into_iter().map(contains)).chain(numbers));
    Ok(Scan { activity: activity.no, table, filter, order: rank - cast(column(Part::LastAt), DataType::Int64) })
}

/// `None` unless the column holds numbers, and `text` is one that it could hold.
fn equals_number(of: &Column, text: &str) -> Option<Expr> {
    let number = parse_decimal(text).ok()?;
    let value = match of.data_type {
        DataType::Int64 => ScalarValue::Int64(Some(number.to_string().parse().ok()?)),
        DataType::Float64 => ScalarValue::Float64(text.parse().ok()),
        DataType::Decimal128(digits, places) => {
            let scaled = number.mantissa() * 10i128.pow((places as u32).checked_sub(number.scale())?);
            ScalarValue::Decimal128(Some(scaled), digits, places)
        }
        _ => return None,
    };
    Some(column(of.part).eq(lit(value)))
}

/// A balanced tree, since an activity can have thousands of items.
fn any(conditions: impl Iterator<Item = Expr>) -> Expr {
    conditions.tree_reduce(Expr::or).unwrap_or(lit(false))
}
