//! BAM's tables about its own definitions.

use std::sync::Arc;

use arrow::array::{ArrayRef, Int64Array, StringArray, new_empty_array, new_null_array};
use arrow::datatypes::DataType;
use datafusion::error::Result;
use datafusion::logical_expr::ident;
use milepost_engine::rows::time_type;
use milepost_model::time::Period;

use super::Shape;
use super::aggregations::in_memory;
use crate::view::{Context, instant};

pub(super) const TABLES: [super::Fixed; 3] = [
    ("bam_Metadata_Activities", activities),
    ("bam_Metadata_RealTimeAggregations", aggregations),
    ("bam_Metadata_Partitions", partitions),
];

fn table<const N: usize>(columns: [(&str, ArrayRef); N]) -> Result<Shape> {
    let shown = columns.each_ref().map(|(name, _)| (*name, ident(*name)));
    Ok(Shape::of(in_memory(columns.map(|(name, array)| (name.into(), array)).into())?, shown))
}

fn texts<T: AsRef<str>>(texts: impl Iterator<Item = T>) -> ArrayRef {
    Arc::new(StringArray::from_iter_values(texts))
}

fn numbers(numbers: impl Iterator<Item = Option<i64>>) -> ArrayRef {
    Arc::new(numbers.collect::<Int64Array>())
}

fn minutes(period: &Period) -> Option<i64> {
    (period.micros < i64::MAX).then_some(period.micros / 60_000_000)
}

/// As it was written if BAM has its unit, or else in minutes.
fn in_units(period: &Period) -> (&'static str, Option<i64>) {
    let as_written = period.text.split_once(' ').and_then(|(count, word)| {
        let unit =
            ["MONTH", "DAY", "HOUR"].into_iter().find(|unit| unit.eq_ignore_ascii_case(word.trim_end_matches('s')));
        Some((unit?, Some(count.parse().ok()?)))
    });
    as_written.unwrap_or(("MINUTE", minutes(period)))
}

fn activities(context: &Context) -> Result<Shape> {
    let all = || context.state.definitions().in_business();
    table([
        ("ActivityName", texts(all().map(|it| it.name()))),
        ("DefinitionXml", new_null_array(&DataType::Utf8, all().count())),
        ("OnlineWindowTimeUnit", texts(all().map(|it| in_units(&it.online_window).0))),
        ("OnlineWindowTimeLength", numbers(all().map(|it| in_units(&it.online_window).1))),
        ("Archive", numbers(all().map(|it| Some((it.keep.micros > it.online_window.micros).into())))),
    ])
}

fn aggregations(context: &Context) -> Result<Shape> {
    let (definitions, mut all) = (context.state.definitions(), Vec::new());
    for (view_name, view) in definitions.views.iter() {
        let own = definitions.facets(view).flat_map(|(_, facet)| {
            facet
                .aggregations
                .iter()
                .map(|(name, it)| (facet.bam_cubes.first().map_or(view_name, |cube| cube), name, it))
        });
        all.extend(
            own.map(|(cube, name, it)| {
                (cube, name, it.window.as_ref().and_then(|it| minutes(&Period::parse(it).ok()?)))
            }),
        );
    }
    table([
        ("CubeName", texts(all.iter().map(|it| it.0))),
        ("RtaName", texts(all.iter().map(|it| it.1))),
        ("RTAWindow", numbers(all.iter().map(|it| it.2))),
        ("Timeslice", new_null_array(&DataType::Int64, all.len())),
        ("LastRtaDataUpdate", instant(context.now).to_array_of_size(all.len())?),
        ("ConnectionString", new_null_array(&DataType::Utf8, all.len())),
    ])
}

/// There are none: all completed instances are in `bam_ACTIVITY_Completed`.
fn partitions(_: &Context) -> Result<Shape> {
    let [text, number, time] =
        [DataType::Utf8, DataType::Int64, time_type()].map(|kind| move || new_empty_array(&kind));
    table([
        ("ActivityName", text()),
        ("InstancesTable", text()),
        ("RelationshipsTable", text()),
        ("CreationTime", time()),
        ("MinRecordID", number()),
        ("MaxRecordID", number()),
        ("ArchivingInProgress", number()),
        ("ArchivedTime", time()),
    ])
}
