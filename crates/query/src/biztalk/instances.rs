//! BAM's tables of instances, tokens and relationships.

use std::sync::Arc;

use arrow::array::{ArrayRef, AsArray, Int64Array, ListArray, StringViewArray, StructArray};
use arrow::buffer::OffsetBuffer;
use arrow::datatypes::{DataType, Field, Fields, TimestampMicrosecondType, UInt64Type};
use datafusion::common::UnnestOptions;
use datafusion::error::Result;
use datafusion::functions::core::expr_ext::FieldAccessor;
use datafusion::functions::unicode::expr_fn::{left, substr};
use datafusion::logical_expr::{Expr, cast, ident, lit, when};
use itertools::izip;
use milepost_engine::Links;
use milepost_engine::rows::Part;
use milepost_model::correlation::Status;
use milepost_model::time::Time;

use super::Shape;
use crate::table::external;
use crate::view::{Lens, Role, has_status, kernel, stored};

const REFERENCE_PARTS: [&str; 4] = ["type", "name", "value", "body"];
/// A time in 2023. Counted from there, microseconds stay within the 15 digits that a spreadsheet keeps.
const RECORD_ZERO: i64 = 1_700_000_000_000_000;
/// BAM keeps this many characters of a reference's data in one column, and the rest in another.
const DATA_CHARS: i64 = 128;

#[derive(Clone, Copy)]
pub(super) enum Rows {
    Online,
    OnlineOrHidden,
    Active,
    /// Orphans too, which are BAM's hidden rows.
    Unfinished,
    Completed,
    Archived,
    None,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Columns {
    Instances,
    Active,
    Aliases,
    View,
    Continuations,
    Relationships,
    ActiveRelationships,
    CompletedRelationships,
}

impl Rows {
    fn condition(self) -> Expr {
        let online = !stored(Part::Archived);
        match self {
            Self::Online => online.and(!has_status(Status::Orphan)),
            Self::OnlineOrHidden => online,
            Self::Active => has_status(Status::Active),
            Self::Unfinished => !has_status(Status::Completed),
            Self::Completed => online.and(has_status(Status::Completed)),
            Self::Archived => stored(Part::Archived),
            Self::None => lit(false),
        }
    }
}

pub(super) fn shape(lens: &Lens<'_>, rows: Rows, columns: Columns) -> Result<Shape> {
    let rows = lens.scan(rows.condition())?;
    // No two events arrive at one time, so this is unique, and rises as instances complete.
    let record_id =
        when(has_status(Status::Completed), cast(stored(Part::ChangedAt), DataType::Int64) - lit(RECORD_ZERO)).end()?;
    let [record, id, modified] =
        [("RecordID", record_id), ("ActivityID", stored(Part::Id)), ("LastModified", stored(Part::LastAt))];
    let own =
        lens.columns().iter().filter(|field| !field.name.starts_with('_') && !matches!(field.role, Role::Listed(_)));
    let own = own.map(|field| (&*field.name, field.expr.clone()));
    Ok(match columns {
        Columns::Instances => Shape::of(rows, [record, id].into_iter().chain(own).chain([modified])),
        Columns::Active => {
            let ended = from_store(lens, "ended", DataType::Int64, |all| {
                Ok(Arc::new(Int64Array::from_iter_values(all.iter().map(|links| links.has_ended.into()))))
            });
            let flags = [("IsVisible", when(has_status(Status::Active), lit(1i64)).end()?), ("IsComplete", ended)];
            Shape::of(rows, [id].into_iter().chain(flags).chain(own).chain([modified]))
        }
        Columns::Aliases => Shape::of(rows, [record, id, modified].into_iter().chain(own)),
        Columns::View => {
            let dimensions = lens.listed_dimensions();
            let dimensions = dimensions.iter().map(|field| (&*field.name, field.expr.clone()));
            Shape::of(rows, [record, id, modified].into_iter().chain(own).chain(dimensions))
        }
        _ => {
            let (rows, each) = match columns {
                Columns::Continuations => (rows, tokens(lens)),
                _ => (rows.filter(stored(Part::HasLinks))?, references(lens)),
            };
            let rows = rows.project([record.1.alias("record"), id.1.alias("id"), each.alias("each")])?;
            let rows = rows.unnest_column_with_options("each", UnnestOptions::new().with_preserve_nulls(false))?;
            Shape::of(rows, link_columns(columns))
        }
    })
}

fn link_columns(columns: Columns) -> Vec<(&'static str, Expr)> {
    let ([kind, name, data, body], id) =
        (REFERENCE_PARTS.map(|part| ident("each").field(part)), ("ActivityID", ident("id")));
    let [kind, name, body] = [("ReferenceType", kind), ("ReferenceName", name), ("LongReferenceData", body)];
    let rest = datafusion::functions::core::expr_fn::nullif(substr(data.clone(), lit(DATA_CHARS + 1)), lit(""));
    match columns {
        Columns::Continuations => vec![("ActivityID", ident("each")), ("ParentActivityID", ident("id"))],
        Columns::Relationships => vec![id, kind, name, ("ReferenceData", data), body],
        _ => {
            let record = (columns == Columns::CompletedRelationships).then(|| ("RecordID", ident("record")));
            let own =
                [id, name, ("ReferenceData", left(data, lit(DATA_CHARS))), kind, body, ("ReferenceDataExtend", rest)];
            record.into_iter().chain(own).collect()
        }
    }
}

/// A column that is worked out from each row's events, so only if a query wants it, and after its filters.
fn from_store(lens: &Lens<'_>, name: &str, returns: DataType, make: fn(&[Links]) -> Result<ArrayRef>) -> Expr {
    let engine = lens.context.engine.clone();
    kernel(name.into(), returns, [Part::Group, Part::Id, Part::RunAt].map(stored).into(), move |rows| {
        let (groups, times) =
            (rows[0].as_primitive::<UInt64Type>(), rows[2].as_primitive::<TimestampMicrosecondType>());
        let names = izip!(groups.values(), rows[1].as_string_view(), times.values());
        let names = Vec::from_iter(names.map(|(group, id, time)| (*group, id.unwrap_or_default(), Time(*time))));
        make(&engine.links(&names).map_err(external)?)
    })
}

fn lists(lengths: impl Iterator<Item = usize>, values: ArrayRef) -> Result<ArrayRef> {
    let field = Field::new_list_field(values.data_type().clone(), true);
    Ok(Arc::new(ListArray::try_new(field.into(), OffsetBuffer::from_lengths(lengths), values, None)?))
}

fn tokens(lens: &Lens<'_>) -> Expr {
    from_store(lens, "tokens", DataType::new_list(DataType::Utf8View, true), |all| {
        let tokens = StringViewArray::from_iter_values(all.iter().flat_map(|links| &links.open_tokens));
        lists(all.iter().map(|links| links.open_tokens.len()), Arc::new(tokens))
    })
}

fn reference_fields() -> Fields {
    REFERENCE_PARTS.map(|name| Field::new(name, DataType::Utf8View, true)).into_iter().collect()
}

fn references(lens: &Lens<'_>) -> Expr {
    from_store(lens, "references", DataType::new_list(DataType::Struct(reference_fields()), true), |all| {
        let column = |part: usize| {
            let references = all.iter().flat_map(|links| &links.references);
            let texts = references.map(|to| [Some(&to.kind), Some(&to.name), Some(&to.value), to.body.as_ref()][part]);
            Arc::new(texts.collect::<StringViewArray>()) as ArrayRef
        };
        let values = StructArray::try_new(reference_fields(), (0..REFERENCE_PARTS.len()).map(column).collect(), None)?;
        lists(all.iter().map(|links| links.references.len()), Arc::new(values))
    })
}
