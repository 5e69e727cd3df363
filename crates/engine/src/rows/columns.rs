//! The parts of a row as Arrow columns.

use std::sync::Arc;

use arrow::array::{
    ArrayRef, BinaryViewArray, BooleanArray, Decimal128Array, Float64Array, Int64Array, RecordBatch, StringViewArray,
    TimestampMicrosecondArray, UInt64Array,
};
use arrow::datatypes::{DataType, Field, Schema, SchemaRef, TimeUnit};
use milepost_model::definitions::{Activity, ItemNo, StoredData};
use milepost_model::tracking;
use milepost_model::value::{ItemType, Value};

use super::row::Decoded;
use crate::{Error, Result};

/// Averages get four places more than their column, which is too few for a column of whole numbers.
const MIN_DECIMAL_PLACES: u8 = 6;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Part {
    Group,
    Id,
    Status,
    FirstAt,
    LastAt,
    Events,
    Archived,
    /// When the run of its ID starts. With the ID, this names the instance.
    RunAt,
    InConflict,
    /// Its events may have relations or references.
    HasLinks,
    Aliases,
    /// When its latest event reached the server.
    ChangedAt,
    /// For [`steps_in`](super::steps_in). Null for a long history, which only the store has whole.
    Steps,
    /// A service instance's events, for [`Engine::each_record`](crate::Engine::each_record). Null as the steps are.
    Records,
    Item(ItemNo),
}

#[derive(Clone, Debug)]
pub struct Column {
    pub part: Part,
    pub data_type: DataType,
    /// Files leave out an item that has never had a value, so its type can change freely.
    pub ever_set: bool,
}

impl Part {
    /// The column's name in files. An item goes by its number there, so renaming it rewrites nothing.
    pub fn stored_name(self) -> String {
        let name = match self {
            Self::Group => "_group",
            Self::Id => "_id",
            Self::Status => "_status",
            Self::FirstAt => "_first_at",
            Self::LastAt => "_last_at",
            Self::Events => "_events",
            Self::Archived => "_archived",
            Self::RunAt => "_run_at",
            Self::InConflict => "_in_conflict",
            Self::HasLinks => "_has_links",
            Self::Aliases => "_aliases",
            Self::ChangedAt => "_changed_at",
            Self::Steps => "_steps",
            Self::Records => "_records",
            Self::Item(item) => return format!("item_{}", item.0),
        };
        name.into()
    }
}

pub fn time_type() -> DataType {
    DataType::Timestamp(TimeUnit::Microsecond, Some("UTC".into()))
}

pub(crate) fn data_type(kind: ItemType, decimal_places: u8) -> DataType {
    match kind {
        ItemType::Milestone => time_type(),
        ItemType::Text => DataType::Utf8View,
        ItemType::Integer => DataType::Int64,
        ItemType::Decimal => DataType::Decimal128(38, decimal_places as i8),
        ItemType::Float => DataType::Float64,
        ItemType::Boolean => DataType::Boolean,
    }
}

impl Column {
    pub fn group() -> Self {
        Self::own(Part::Group)
    }

    /// For a part that is no item.
    pub fn own(part: Part) -> Self {
        let data_type = match part {
            Part::Group => DataType::UInt64,
            Part::Id | Part::Status | Part::Aliases | Part::Item(_) => DataType::Utf8View,
            Part::FirstAt | Part::LastAt | Part::RunAt | Part::ChangedAt => time_type(),
            Part::Events => DataType::Int64,
            Part::Archived | Part::InConflict | Part::HasLinks => DataType::Boolean,
            Part::Steps | Part::Records => DataType::BinaryView,
        };
        Self { part, data_type, ever_set: true }
    }

    pub fn all(activity: &Activity, stored: &StoredData) -> Vec<Self> {
        use Part::{
            Aliases, Archived, ChangedAt, Events, FirstAt, Group, HasLinks, Id, InConflict, LastAt, RunAt, Status,
            Steps,
        };
        let own = [
            Group, Id, Status, FirstAt, LastAt, Events, Archived, RunAt, InConflict, HasLinks, Aliases, ChangedAt,
            Steps,
        ];
        let records = activity.is_tracking().then_some(Part::Records);
        let in_rows =
            activity.numbered_items().filter(|(no, _)| !(activity.is_tracking() && tracking::is_of_record(*no)));
        let items = in_rows.map(|(no, item)| {
            let (usage, is_derived) = (stored.usage(no), activity.is_tracking() && no == tracking::STATE);
            let data_type = data_type(item.kind, usage.places.max(MIN_DECIMAL_PLACES));
            Self { part: Part::Item(no), data_type, ever_set: usage.any() || is_derived }
        });
        own.into_iter().chain(records).map(Self::own).chain(items).collect()
    }

    /// With the names that files use.
    pub fn schema(columns: &[Column]) -> SchemaRef {
        let field = |column: &Column| Field::new(column.part.stored_name(), column.data_type.clone(), true);
        Arc::new(Schema::new(columns.iter().map(field).collect::<Vec<_>>()))
    }

    pub(super) fn build(&self, Decoded { rows, values }: &Decoded<'_>) -> ArrayRef {
        let each = || rows.iter().map(|(_, row)| row);
        let text = |bytes| str::from_utf8(bytes).expect("rows are made from text");
        let times = |micros: Vec<i64>| Arc::new(TimestampMicrosecondArray::from(micros).with_data_type(time_type()));
        match self.part {
            Part::Group => Arc::new(UInt64Array::from_iter_values(rows.iter().map(|(number, _)| *number))),
            Part::Id => Arc::new(StringViewArray::from_iter_values(each().map(|row| text(row.id)))),
            Part::Status => Arc::new(StringViewArray::from_iter_values(each().map(|row| row.status.name()))),
            Part::FirstAt => times(each().map(|row| row.first_at.0).collect()),
            Part::LastAt => times(each().map(|row| row.last_at.0).collect()),
            Part::Events => Arc::new(Int64Array::from_iter_values(each().map(|row| row.events as i64))),
            Part::Archived => Arc::new(each().map(|row| Some(row.archived)).collect::<BooleanArray>()),
            Part::RunAt => times(each().map(|row| row.run_at.0).collect()),
            Part::InConflict => Arc::new(each().map(|row| Some(row.in_conflict)).collect::<BooleanArray>()),
            Part::HasLinks => Arc::new(each().map(|row| Some(row.has_links)).collect::<BooleanArray>()),
            Part::Aliases => Arc::new(StringViewArray::from_iter_values(each().map(|row| text(row.aliases)))),
            Part::ChangedAt => times(each().map(|row| row.changed_at.0).collect()),
            Part::Steps => Arc::new(each().map(|row| row.has_steps.then_some(row.steps)).collect::<BinaryViewArray>()),
            Part::Records => {
                Arc::new(each().map(|row| row.has_steps.then_some(row.records)).collect::<BinaryViewArray>())
            }
            Part::Item(item) => array_of(
                &self.data_type,
                values[usize::from(item.0)].as_deref().unwrap_or_default().iter().map(Option::as_ref),
            ),
        }
    }
}

/// `data_type` is an item's.
pub(crate) fn array_of<'a>(data_type: &DataType, values: impl Iterator<Item = Option<&'a Value<'a>>>) -> ArrayRef {
    macro_rules! collect {
        ($array:ty, $kind:ident, $pattern:pat => $native:expr) => {
            values
                .map(|value| match *value? {
                    $pattern => Some($native),
                    ref other => match other.clone().shown_as(ItemType::$kind) {
                        $pattern => Some($native),
                        _ => None,
                    },
                })
                .collect::<$array>()
        };
    }
    match *data_type {
        DataType::Timestamp(..) => Arc::new(
            collect!(TimestampMicrosecondArray, Milestone, Value::Time(time) => time.0).with_data_type(time_type()),
        ),
        DataType::Decimal128(_, places) => {
            let array = collect!(Decimal128Array, Decimal, Value::Decimal(number) => {
                // A row that is read from the store can be newer than its column's type.
                let number = number.round_dp(places as u32);
                number.mantissa() * 10i128.pow(places as u32 - number.scale())
            });
            Arc::new(array.with_data_type(data_type.clone()))
        }
        DataType::Int64 => Arc::new(collect!(Int64Array, Integer, Value::Integer(number) => number)),
        DataType::Float64 => Arc::new(collect!(Float64Array, Float, Value::Float(number) => number)),
        DataType::Boolean => Arc::new(collect!(BooleanArray, Boolean, Value::Boolean(flag) => flag)),
        _ => Arc::new(values.map(|value| value.map(Value::text)).collect::<StringViewArray>()),
    }
}

pub(super) fn batch_of(columns: &[Column], arrays: Vec<ArrayRef>) -> Result<RecordBatch> {
    RecordBatch::try_new(Column::schema(columns), arrays).map_err(Error::internal)
}
