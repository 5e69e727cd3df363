//! Each cell's different values with their counts, which give percentiles and distinct counts.
//!
//! A spread is a sorted list of numbers that hold a key in their high bits and its count in the low ones. So merging
//! spreads is merging sorted runs, which is several times quicker than grouping by the value.

use std::ops::RangeInclusive;
use std::sync::Arc;

use arrow::array::{Array, ArrayRef, AsArray, Decimal128Array, LargeListArray, LargeListViewArray};
use arrow::buffer::{NullBuffer, OffsetBuffer};
use arrow::datatypes::{DataType, Decimal128Type, Field, FieldRef, Float64Type};
use arrow::row::{RowConverter, SortField};
use datafusion::error::Result;

use super::grouper::Total;
use crate::view::Lens;

/// Up to this many instances in an activity, every value is kept as it is.
pub(crate) const EXACT_INSTANCES: u64 = 250_000;
/// A float's leading 1 and six bits after it.
const DROPPED_BITS: u32 = f64::MANTISSA_DIGITS - 7;
const COUNT_BITS: u32 = 40;
/// A shorter list is sorted only at the end.
const WORTH_SETTLING: usize = 1024;

/// Rounding leaves 64 values for each doubling, so that a roll-up stays small.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Precision {
    Exact,
    Rounded,
}

impl Lens<'_> {
    pub(crate) fn precision(&self, exact: bool) -> Precision {
        let is_small = self.context.state.instance_count(self.activity.no) <= EXACT_INSTANCES;
        if exact || is_small { Precision::Exact } else { Precision::Rounded }
    }
}

impl Precision {
    fn keep(self, value: f64) -> f64 {
        let rounded = f64::from_bits((value.to_bits() + (1 << (DROPPED_BITS - 1))) >> DROPPED_BITS << DROPPED_BITS);
        if self == Self::Rounded && value.is_normal() && rounded.is_finite() { rounded } else { value }
    }

    pub(crate) fn relative_error(self) -> Option<f64> {
        (self == Self::Rounded).then_some(1.0 / 128.0)
    }
}

/// Turns a float's bits into a number that sorts as the float does, and back.
fn flip(bits: i64) -> i64 {
    if bits < 0 { bits ^ i64::MAX } else { bits }
}

fn count(entry: i128) -> i128 {
    entry & ((1 << COUNT_BITS) - 1)
}

fn entry_field() -> FieldRef {
    Arc::new(Field::new_list_field(DataType::Decimal128(38, 10), false))
}

/// One cell's spread.
#[derive(Clone, Copy)]
pub(crate) struct Spread<'a>(&'a [i128]);

impl<'a> Spread<'a> {
    pub(crate) fn data_type() -> DataType {
        DataType::LargeListView(entry_field())
    }

    /// Filtering a view of lists copies no entries.
    fn column(entries: Vec<i128>, offsets: OffsetBuffer<i64>, nulls: Option<NullBuffer>) -> ArrayRef {
        let lists = LargeListArray::new(entry_field(), offsets, Arc::new(Decimal128Array::from(entries)), nulls);
        Arc::new(LargeListViewArray::from(lists))
    }

    fn of_keys(keys: impl Iterator<Item = i128>, values: &dyn Array) -> ArrayRef {
        let offsets = OffsetBuffer::from_repeated_length(1, values.len());
        Self::column(keys.map(|key| key << COUNT_BITS | 1).collect(), offsets, values.logical_nulls())
    }

    /// A spread for each of some floats, for [`Self::percentile`].
    pub(crate) fn of_numbers(numbers: &dyn Array, precision: Precision) -> ArrayRef {
        let kept = numbers.as_primitive::<Float64Type>().values().iter().map(|number| precision.keep(*number));
        Self::of_keys(kept.map(|number| flip(number.to_bits() as i64).into()), numbers)
    }

    /// A spread for each of any values, for [`Self::distinct`]. The keys are hashes of 88 bits, so the chance that any
    /// two of 100 million values share one is below 1 in 10 billion.
    pub(crate) fn of_values(values: &ArrayRef) -> Result<ArrayRef> {
        let converter = RowConverter::new(vec![SortField::new(values.data_type().clone())])?;
        let rows = converter.convert_columns(std::slice::from_ref(values))?;
        Ok(Self::of_keys(rows.iter().map(|row| xxhash_rust::xxh3::xxh3_128(row.data()) as i128), values))
    }

    pub(crate) fn each(column: &'a ArrayRef) -> impl Iterator<Item = Self> {
        let lists = column.as_list_view::<i64>();
        let entries = lists.values().as_primitive::<Decimal128Type>().values();
        lists.value_offsets().iter().zip(lists.value_sizes()).enumerate().map(|(row, (start, length))| {
            Self(if lists.is_valid(row) { &entries[*start as usize..][..*length as usize] } else { &[] })
        })
    }

    pub(crate) fn distinct(self) -> i64 {
        self.0.len() as i64
    }

    /// Interpolates as SQL's `percentile_cont` does. `extent` is that of the numbers before any rounding.
    pub(crate) fn percentile(self, fraction: f64, extent: RangeInclusive<f64>) -> Option<f64> {
        let rank = fraction * (self.0.iter().copied().map(count).sum::<i128>() - 1) as f64;
        let at = |rank: f64| {
            let (mut passed, rank) = (0, rank as i128);
            let entry = self.0.iter().find(|entry| {
                passed += count(**entry);
                passed > rank
            });
            let kept = f64::from_bits(flip((entry? >> COUNT_BITS) as i64) as u64);
            Some(kept.max(*extent.start()).min(*extent.end()))
        };
        let (below, above) = (at(rank.floor())?, at(rank.ceil())?);
        Some(below + (above - below) * rank.fract())
    }
}

/// The entries of each group so far, in sorted runs.
#[derive(Default)]
pub(super) struct Spreads {
    by_group: Vec<Vec<i128>>,
    capacity: usize,
}

fn settle(entries: &mut Vec<i128>) {
    // The stable sort is the one that makes use of runs.
    entries.sort();
    entries.dedup_by(|next, kept| {
        let is_same = *next >> COUNT_BITS == *kept >> COUNT_BITS;
        *kept += if is_same { count(*next) } else { 0 };
        is_same
    });
}

impl Total for Spreads {
    fn add(&mut self, values: &ArrayRef, ids: &[usize], groups: usize) -> Result<()> {
        self.by_group.resize(groups, Vec::new());
        for (Spread(more), id) in Spread::each(values).zip(ids) {
            let entries = &mut self.by_group[*id];
            let capacity = entries.capacity();
            if entries.len() + more.len() > capacity && capacity >= WORTH_SETTLING {
                settle(entries);
                entries.reserve(entries.len() / 2);
            }
            entries.extend_from_slice(more);
            self.capacity += entries.capacity() - capacity;
        }
        Ok(())
    }

    fn bytes(&self) -> usize {
        size_of_val(&*self.by_group) + self.capacity * size_of::<i128>()
    }

    fn finish(mut self: Box<Self>, groups: usize) -> ArrayRef {
        self.by_group.resize(groups, Vec::new());
        self.by_group.iter_mut().for_each(settle);
        Spread::column(self.by_group.concat(), OffsetBuffer::from_lengths(self.by_group.iter().map(Vec::len)), None)
    }
}

#[cfg(test)]
mod tests {
    use arrow::array::Float64Array;

    use super::*;

    #[test]
    fn rounding_keeps_the_stated_error_and_small_whole_numbers() {
        let error = Precision::Rounded.relative_error().unwrap();
        let values = (1..200_000).map(|step| 1.0001f64.powi(step) * 1e-4).flat_map(|value| [value, -value]);
        let worst = values.map(|value| (Precision::Rounded.keep(value) / value - 1.0).abs()).fold(0.0, f64::max);
        assert!(worst <= error && worst > error * 0.9, "{worst}");
        assert!((-128..=128).map(f64::from).chain([f64::MAX]).all(|value| Precision::Rounded.keep(value) == value));
    }

    #[test]
    fn long_spreads_keep_every_count() {
        let numbers = Float64Array::from_iter_values((0..30_010).map(|step| f64::from(step * 7 % 3001 - 1500)));
        let mut spreads = Box::<Spreads>::default();
        spreads.add(&Spread::of_numbers(&numbers, Precision::Exact), &[0; 30_010], 1).unwrap();
        let column = spreads.finish(1);
        let spread = Spread::each(&column).next().unwrap();
        assert_eq!(
            [0.0, 0.25, 1.0].map(|it| spread.percentile(it, -1500.0..=1499.5).unwrap()),
            [-1500.0, -750.0, 1499.5]
        );
        assert_eq!(spread.distinct(), 3001);
    }
}
