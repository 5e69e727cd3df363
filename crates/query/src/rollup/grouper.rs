//! Groups rows by their keys, and keeps a total of each other column.
//!
//! The result has the same shape as the input, so results are merged by grouping them again.

use std::sync::Arc;

use arrow::array::{ArrayRef, ArrowNativeTypeOp, ArrowPrimitiveType, AsArray, PrimitiveArray};
use arrow::datatypes::{DataType, Decimal128Type, Field, Float64Type, Int64Type, Schema, TimestampMicrosecondType};
use datafusion::common::{exec_err, internal_err};
use datafusion::error::Result;
use datafusion::execution::memory_pool::{MemoryConsumer, MemoryPool, MemoryReservation};
use datafusion::logical_expr::EmitTo;
use datafusion::physical_plan::aggregates::group_values::{GroupValues, new_group_values};
use datafusion::physical_plan::aggregates::order::GroupClustering;

use super::spread;

const TOO_LARGE: &str = "a sum needs over 38 digits, with its decimal places; narrow the scope, or use a float item";

/// Columns of equal length: at least one key, and then one for each [`Op`].
pub(crate) type Cells = Vec<ArrayRef>;

/// Each skips nulls, and gives null if there is nothing else.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Op {
    Sum,
    Min,
    Max,
    /// Merges [spreads](spread), and gives an empty one instead of null.
    Spread,
}

pub(crate) struct Grouper {
    groups: Box<dyn GroupValues>,
    totals: Vec<Box<dyn Total>>,
    /// The group of each row that came last.
    ids: Vec<usize>,
    memory: MemoryReservation,
}

pub(super) trait Total: Send {
    fn add(&mut self, values: &ArrayRef, ids: &[usize], groups: usize) -> Result<()>;
    fn bytes(&self) -> usize;
    fn finish(self: Box<Self>, groups: usize) -> ArrayRef;
}

struct Running<T: ArrowPrimitiveType> {
    op: Op,
    data_type: DataType,
    by_group: Vec<Option<T::Native>>,
}

fn running(op: Op, data_type: &DataType) -> Result<Box<dyn Total>> {
    fn of<T: ArrowPrimitiveType + Send>(op: Op, data_type: &DataType) -> Result<Box<dyn Total>> {
        Ok(Box::new(Running::<T> { op, data_type: data_type.clone(), by_group: Vec::new() }))
    }
    match data_type {
        _ if op == Op::Spread => Ok(spread::merging(data_type)),
        DataType::Int64 => of::<Int64Type>(op, data_type),
        DataType::Float64 => of::<Float64Type>(op, data_type),
        DataType::Decimal128(..) => of::<Decimal128Type>(op, data_type),
        DataType::Timestamp(..) => of::<TimestampMicrosecondType>(op, data_type),
        other => internal_err!("{other} has no totals"),
    }
}

impl<T: ArrowPrimitiveType + Send> Total for Running<T> {
    fn add(&mut self, values: &ArrayRef, ids: &[usize], groups: usize) -> Result<()> {
        self.by_group.resize(groups, None);
        for (value, id) in values.as_primitive::<T>().iter().zip(ids) {
            let (Some(value), total) = (value, &mut self.by_group[*id]) else { continue };
            *total = Some(match (*total, self.op) {
                (Some(total), Op::Sum) => total.add_checked(value).or_else(|_| exec_err!("{TOO_LARGE}"))?,
                (Some(total), Op::Min) if total.is_lt(value) => total,
                (Some(total), Op::Max) if total.is_gt(value) => total,
                _ => value,
            });
        }
        Ok(())
    }

    fn bytes(&self) -> usize {
        size_of_val(&*self.by_group)
    }

    fn finish(self: Box<Self>, groups: usize) -> ArrayRef {
        let totals = (0..groups).map(|id| self.by_group.get(id).copied().flatten());
        Arc::new(totals.collect::<PrimitiveArray<T>>().with_data_type(self.data_type.clone()))
    }
}

impl Grouper {
    /// It takes cells of the same types as `like`.
    pub(crate) fn new(like: &[ArrayRef], ops: &[Op], pool: &Arc<dyn MemoryPool>) -> Result<Self> {
        let (keys, values) = like.split_at(like.len() - ops.len());
        let fields: Vec<_> = keys.iter().map(|key| Field::new("key", key.data_type().clone(), true)).collect();
        Ok(Self {
            groups: new_group_values(Arc::new(Schema::new(fields)), &GroupClustering::None)?,
            totals: ops.iter().zip(values).map(|(op, array)| running(*op, array.data_type())).collect::<Result<_>>()?,
            ids: Vec::new(),
            memory: MemoryConsumer::new("roll-up").register(pool),
        })
    }

    pub(crate) fn len(&self) -> usize {
        self.groups.len()
    }

    /// Makes sure that there are groups for these keys.
    pub(crate) fn place(&mut self, keys: &[ArrayRef]) -> Result<()> {
        self.groups.intern(keys, &mut self.ids)
    }

    pub(crate) fn add(&mut self, cells: &[ArrayRef]) -> Result<()> {
        let (keys, values) = cells.split_at(cells.len() - self.totals.len());
        self.place(keys)?;
        for (total, values) in self.totals.iter_mut().zip(values) {
            total.add(values, &self.ids, self.groups.len())?;
        }
        self.memory.try_resize(self.groups.size() + self.totals.iter().map(|total| total.bytes()).sum::<usize>())
    }

    pub(crate) fn finish(mut self) -> Result<Cells> {
        let groups = self.len();
        let keys = self.groups.emit(EmitTo::All)?;
        let mut cells: Cells =
            keys.into_iter().chain(self.totals.into_iter().map(|total| total.finish(groups))).collect();
        // These may be kept for long.
        cells.iter_mut().for_each(arrow::array::Array::shrink_to_fit);
        Ok(cells)
    }
}
