//! Each cell's different values with their counts, which give percentiles and distinct counts.
//!
//! A spread is a sorted list of entries, which hold a key in their high bits and its count in the low ones. So merging
//! spreads is merging sorted runs, which is several times quicker than grouping by the value.

use std::ops::RangeInclusive;
use std::sync::Arc;

use arrow::array::{
    Array, ArrayRef, AsArray, Float64Array, Int64Array, LargeListArray, LargeListViewArray, PrimitiveArray,
};
use arrow::buffer::{NullBuffer, OffsetBuffer};
use arrow::datatypes::{ArrowPrimitiveType, DataType, Decimal128Type, Field, Float64Type, Int32Type};
use arrow::row::{RowConverter, SortField};
use datafusion::error::Result;

use super::grouper::Total;
use crate::view::Lens;

/// Up to this many instances in an activity, every value is kept as it is.
pub(crate) const EXACT_INSTANCES: u64 = 250_000;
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

/// The entries of one precision. A count that is too large for one entry goes on in the next.
trait Entries: ArrowPrimitiveType<Native: Ord + Into<i128>> + Send + Sized {
    const COUNT_BITS: u32;
    /// How many of a float's low bits its key lacks.
    const DROPPED_BITS: u32;
    const FULL: i128 = (1 << Self::COUNT_BITS) - 1;

    fn narrow(entry: i128) -> Self::Native;

    fn key(entry: Self::Native) -> i128 {
        entry.into() >> Self::COUNT_BITS
    }

    fn count(entry: Self::Native) -> i128 {
        entry.into() & Self::FULL
    }

    /// Keys sort as their numbers do.
    fn key_of(number: f64) -> i128 {
        let rounded = (number.abs().to_bits() + (1 << Self::DROPPED_BITS >> 1)).min(f64::MAX.to_bits());
        i128::from(rounded >> Self::DROPPED_BITS) * if number < 0.0 { -1 } else { 1 }
    }

    fn number(key: i128) -> f64 {
        f64::from_bits((key.unsigned_abs() as u64) << Self::DROPPED_BITS).copysign(key.signum() as f64)
    }
}

type Exact = Decimal128Type;
type Rounded = Int32Type;

impl Entries for Exact {
    const COUNT_BITS: u32 = 40;
    const DROPPED_BITS: u32 = 0;

    fn narrow(entry: i128) -> i128 {
        entry
    }
}

/// The key is a float's sign, its exponent and six more bits.
impl Entries for Rounded {
    const COUNT_BITS: u32 = 14;
    const DROPPED_BITS: u32 = 46;

    fn narrow(entry: i128) -> i32 {
        entry as i32
    }
}

/// Filtering a view of lists copies no entries.
fn column<E: Entries>(entries: Vec<E::Native>, offsets: OffsetBuffer<i64>, nulls: Option<NullBuffer>) -> ArrayRef {
    let (field, entries) = (Field::new_list_field(E::DATA_TYPE, false), PrimitiveArray::<E>::new(entries.into(), None));
    Arc::new(LargeListViewArray::from(LargeListArray::new(field.into(), offsets, Arc::new(entries), nulls)))
}

fn of_keys<E: Entries>(keys: impl Iterator<Item = i128>, values: &dyn Array) -> ArrayRef {
    let entries = keys.map(|key| E::narrow(key << E::COUNT_BITS | 1)).collect();
    column::<E>(entries, OffsetBuffer::from_repeated_length(1, values.len()), values.logical_nulls())
}

fn each<E: Entries>(spreads: &ArrayRef) -> impl Iterator<Item = &[E::Native]> {
    let lists = spreads.as_list_view::<i64>();
    let entries = lists.values().as_primitive::<E>().values();
    lists.value_offsets().iter().zip(lists.value_sizes()).enumerate().map(|(row, (start, length))| {
        if lists.is_valid(row) { &entries[*start as usize..][..*length as usize] } else { &[] }
    })
}

/// A spread for each of any values, for [`distinct`]. The keys are hashes of 88 bits, so the chance that any two of 100
/// million values share one is below 1 in 10 billion.
pub(crate) fn of_values(values: &ArrayRef) -> Result<ArrayRef> {
    let converter = RowConverter::new(vec![SortField::new(values.data_type().clone())])?;
    let rows = converter.convert_columns(std::slice::from_ref(values))?;
    Ok(of_keys::<Exact>(rows.iter().map(|row| xxhash_rust::xxh3::xxh3_128(row.data()) as i128), values))
}

pub(crate) fn distinct(spreads: &ArrayRef) -> Int64Array {
    Int64Array::from_iter_values(each::<Exact>(spreads).map(|entries| entries.len() as i64))
}

/// Interpolates as SQL's `percentile_cont` does.
fn percentile<E: Entries>(entries: &[E::Native], fraction: f64, extent: RangeInclusive<f64>) -> Option<f64> {
    let rank = fraction * (entries.iter().copied().map(E::count).sum::<i128>() - 1) as f64;
    let at = |rank: f64| {
        let (mut passed, rank) = (0, rank as i128);
        let entry = entries.iter().find(|entry| {
            passed += E::count(**entry);
            passed > rank
        });
        Some(E::number(E::key(*entry?)).max(*extent.start()).min(*extent.end()))
    };
    let (below, above) = (at(rank.floor())?, at(rank.ceil())?);
    Some(below + (above - below) * rank.fract())
}

impl Precision {
    pub(crate) fn relative_error(self) -> Option<f64> {
        (self == Self::Rounded).then_some(1.0 / 128.0)
    }

    pub(crate) fn data_type(self) -> DataType {
        self.spreads(&Float64Array::new_null(0)).data_type().clone()
    }

    /// One for each of some floats.
    pub(crate) fn spreads(self, numbers: &dyn Array) -> ArrayRef {
        let each = numbers.as_primitive::<Float64Type>().values().iter().copied();
        match self {
            Self::Exact => of_keys::<Exact>(each.map(Exact::key_of), numbers),
            Self::Rounded => of_keys::<Rounded>(each.map(Rounded::key_of), numbers),
        }
    }

    /// `extent` gives that of a cell's numbers before any rounding.
    pub(crate) fn percentiles(
        self,
        spreads: &ArrayRef,
        fraction: f64,
        extent: impl Fn(usize) -> RangeInclusive<f64>,
    ) -> Float64Array {
        let extents = (0..spreads.len()).map(extent);
        match self {
            Self::Exact => {
                each::<Exact>(spreads).zip(extents).map(|it| percentile::<Exact>(it.0, fraction, it.1)).collect()
            }
            Self::Rounded => {
                each::<Rounded>(spreads).zip(extents).map(|it| percentile::<Rounded>(it.0, fraction, it.1)).collect()
            }
        }
    }
}

/// The entries of each group so far, in sorted runs.
struct Merging<E: Entries> {
    by_group: Vec<Vec<E::Native>>,
    capacity: usize,
}

pub(super) fn merging(spreads: &DataType) -> Box<dyn Total> {
    match *spreads == Precision::Rounded.data_type() {
        true => Box::new(Merging::<Rounded> { by_group: Vec::new(), capacity: 0 }),
        false => Box::new(Merging::<Exact> { by_group: Vec::new(), capacity: 0 }),
    }
}

fn settle<E: Entries>(entries: &mut Vec<E::Native>) {
    // The stable sort is the one that makes use of runs.
    entries.sort();
    entries.dedup_by(|next, kept| {
        let joins = E::key(*next) == E::key(*kept) && E::count(*next) + E::count(*kept) <= E::FULL;
        *kept = E::narrow((*kept).into() + if joins { E::count(*next) } else { 0 });
        joins
    });
}

impl<E: Entries> Total for Merging<E> {
    fn add(&mut self, values: &ArrayRef, ids: &[usize], groups: usize) -> Result<()> {
        self.by_group.resize(groups, Vec::new());
        for (more, id) in each::<E>(values).zip(ids) {
            let entries = &mut self.by_group[*id];
            let capacity = entries.capacity();
            if entries.len() + more.len() > capacity && capacity >= WORTH_SETTLING {
                settle::<E>(entries);
                entries.reserve(entries.len() / 2);
            }
            entries.extend_from_slice(more);
            self.capacity += entries.capacity() - capacity;
        }
        Ok(())
    }

    fn bytes(&self) -> usize {
        size_of_val(&*self.by_group) + self.capacity * size_of::<E::Native>()
    }

    fn finish(mut self: Box<Self>, groups: usize) -> ArrayRef {
        self.by_group.resize(groups, Vec::new());
        self.by_group.iter_mut().for_each(settle::<E>);
        column::<E>(self.by_group.concat(), OffsetBuffer::from_lengths(self.by_group.iter().map(Vec::len)), None)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn rounding_keeps_the_stated_error_and_small_whole_numbers() {
        let (error, kept) = (Precision::Rounded.relative_error().unwrap(), |it| Rounded::number(Rounded::key_of(it)));
        let values = (1..200_000).map(|step| 1.0001f64.powi(step) * 1e-4).flat_map(|value| [value, -value]);
        let worst = values.chain([f64::MAX]).map(|value| (kept(value) / value - 1.0).abs()).fold(0.0, f64::max);
        assert!(worst <= error && worst > error * 0.9, "{worst}");
        assert!((-128..=128).map(f64::from).all(|value| kept(value) == value));
    }

    #[test]
    fn long_spreads_keep_every_count() {
        let varied = (0..100_000).map(|step| f64::from(step * 7 % 100 - 50));
        let numbers = Float64Array::from_iter_values(varied.chain(std::iter::repeat_n(60.0, 100_001)));
        for precision in [Precision::Exact, Precision::Rounded] {
            let mut merging = merging(&precision.data_type());
            merging.add(&precision.spreads(&numbers), &vec![0; numbers.len()], 1).unwrap();
            let spreads = merging.finish(1);
            let at = |fraction| precision.percentiles(&spreads, fraction, |_| -49.5..=60.0).value(0);
            assert_eq!([0.0, 0.125, 99_999.5 / 200_000.0, 0.5].map(at), [-49.5, -25.0, 54.5, 60.0]);
        }
    }
}
