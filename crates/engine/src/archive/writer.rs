//! Writes groups into an archive file.

use std::borrow::Cow;
use std::path::Path;
use std::sync::Arc;

use arrow::array::RecordBatch;
use arrow::datatypes::{Field, Schema, SchemaRef};
use milepost_model::correlation::{Correlation, Group};
use milepost_model::definitions::{Activity, Definitions, ItemNo, StoredData};
use milepost_model::event::{Event, Relation};
use milepost_model::value::{ItemType, Value};
use parquet::arrow::arrow_writer::ArrowWriterOptions;
use parquet::basic::{Compression, Encoding, ZstdLevel};
use parquet::file::metadata::KeyValue;
use parquet::file::properties::{EnabledStatistics, WriterProperties};

use super::layout::{ITEMS_KEY, OWN, Own, VERSION_KEY};
use crate::files::{NewFile, StoredFile};
use crate::records::Tally;
use crate::rows::{array_of, data_type};
use crate::{Error, Result};

/// Reading one group unpacks a page and a dictionary of every column, so both are small.
const PAGE_ROWS: usize = 4096;
const DICTIONARY_BYTES: usize = 16 << 10;
const ROW_GROUP_BYTES: usize = 32 << 20;
const CELLS_PER_BATCH: usize = 1 << 16;

pub(super) struct Writer<'a> {
    file: NewFile,
    schema: SchemaRef,
    definitions: &'a Definitions,
    activity: &'a Activity,
    items: Vec<(ItemNo, ItemType)>,
    /// Rows that are not written yet, by column.
    cells: Vec<Vec<Option<Value<'static>>>>,
}

/// An event, with what its row says about its group.
struct Line<'a> {
    number: u64,
    tally: Tally,
    instance: &'a str,
    event: &'a Event<'a>,
}

fn text(text: &str) -> Option<Value<'static>> {
    (!text.is_empty()).then(|| Value::Text(Cow::Owned(text.into())))
}

fn json<T: serde::Serialize>(list: &[T]) -> Option<Value<'static>> {
    (!list.is_empty()).then(|| Value::Text(serde_json::to_string(list).expect("these hold only text").into()))
}

impl<'a> Writer<'a> {
    pub(super) fn create(
        path: &Path,
        generation: i64,
        definitions: &'a Definitions,
        activity: &'a Activity,
        stored: &StoredData,
    ) -> Result<Self> {
        let mut fields = Vec::from(OWN.map(|(_, name, kind)| Field::new(name, data_type(kind, 0), true)));
        let mut items = Vec::new();
        for (no, item) in activity.numbered_items() {
            for kind in ItemType::ALL.into_iter().filter(|kind| stored.usage(no).arrived_as(*kind)) {
                // No item's name starts with an underscore.
                let name = if kind == item.kind { item.name().into() } else { format!("_{} as {kind}", item.name()) };
                fields.push(Field::new(name, data_type(kind, stored.usage(no).places), true));
                items.push((no, kind));
            }
        }
        let schema = Arc::new(Schema::new(fields));
        // Arrow's own schema would ask readers for view types, which many do not know.
        let options = ArrowWriterOptions::new().with_skip_arrow_metadata(true);
        let file =
            NewFile::create(path, generation, schema.clone(), options.with_properties(properties(&schema, &items)?))?;
        Ok(Self { file, cells: vec![Vec::new(); schema.fields().len()], schema, definitions, activity, items })
    }

    /// The group has its whole history.
    pub(super) fn add(
        &mut self,
        number: u64,
        tally: Tally,
        group: &Group<'_>,
        correlation: &Correlation,
    ) -> Result<()> {
        for instance in &correlation.instances {
            for event in instance.history(group) {
                let line = Line { number, tally, instance: correlation.run(instance.root).id(group), event };
                for (own, ..) in OWN {
                    let value = self.own(own, &line);
                    self.cells[own as usize].push(value);
                }
                for ((item, kind), cells) in self.items.iter().zip(&mut self.cells[OWN.len()..]) {
                    cells.push(event.value(*item).filter(|value| value.kind() == *kind).map(Value::to_static));
                }
                if self.cells.len() * self.cells[0].len() >= CELLS_PER_BATCH {
                    self.flush()?;
                }
            }
        }
        Ok(())
    }

    fn own(&self, own: Own, &Line { number, tally, instance, event }: &Line<'_>) -> Option<Value<'static>> {
        let named = |to: &Relation<'_>| serde_json::json!({"activity": to.activity, "name": self.definitions.activity(to.activity).name(), "id": to.id});
        match own {
            Own::Group => Some(Value::Integer(number as i64)),
            Own::Id => text(instance),
            Own::Token => text(if event.id == instance { "" } else { &event.id }),
            Own::At => Some(Value::Time(event.at)),
            Own::Seq => event.seq.map(Value::Integer),
            Own::ReceivedAt => Some(Value::Time(event.arrival)),
            Own::Source => text(&event.source),
            Own::Begin => Some(Value::Boolean(event.begin)),
            Own::Underway => Some(Value::Boolean(event.underway)),
            Own::End => Some(Value::Boolean(event.end)),
            Own::Milestone => text(self.activity.item(event.step?).name()),
            Own::MilestoneNo => Some(Value::Integer(event.step?.0.into())),
            Own::Occurrence => Some(Value::Integer(event.occurrence?.into())),
            Own::Correction => Some(Value::Boolean(event.correction)),
            Own::Continue => json(&event.continues),
            Own::Related => json(&event.related.iter().map(named).collect::<Vec<_>>()),
            Own::References => json(&event.references),
            Own::GroupInstances => Some(Value::Integer(tally.completed)),
            Own::GroupConflicts => Some(Value::Integer(tally.conflicts)),
        }
    }

    fn flush(&mut self) -> Result<()> {
        let columns = self.schema.fields().iter().zip(&self.cells);
        let arrays = columns.map(|(field, cells)| array_of(field.data_type(), cells.iter().map(Option::as_ref)));
        let batch = RecordBatch::try_new(self.schema.clone(), arrays.collect()).map_err(Error::internal)?;
        self.cells.iter_mut().for_each(Vec::clear);
        self.file.write(&batch)
    }

    pub(super) fn finish(mut self) -> Result<StoredFile> {
        self.flush()?;
        self.file.finish()
    }
}

pub(crate) fn version_stamp() -> KeyValue {
    KeyValue::new(VERSION_KEY.into(), milepost_store::FORMAT_VERSION.to_string())
}

fn properties(schema: &Schema, items: &[(ItemNo, ItemType)]) -> Result<WriterProperties> {
    let numbers: Vec<ItemNo> = items.iter().map(|(no, _)| *no).collect();
    let metadata = vec![
        version_stamp(),
        KeyValue::new(ITEMS_KEY.into(), serde_json::to_string(&numbers).map_err(Error::internal)?),
    ];
    let mut properties = WriterProperties::builder()
        .set_key_value_metadata(Some(metadata))
        .set_compression(Compression::ZSTD(ZstdLevel::default()))
        .set_statistics_enabled(EnabledStatistics::Chunk)
        .set_data_page_row_count_limit(PAGE_ROWS)
        .set_dictionary_page_size_limit(DICTIONARY_BYTES)
        .set_max_row_group_bytes(Some(ROW_GROUP_BYTES));
    for (index, field) in schema.fields().iter().enumerate() {
        if field.data_type().is_temporal() || index == Own::Group as usize {
            properties = properties.set_column_dictionary_enabled(field.name().clone().into(), false);
            properties = properties.set_column_encoding(field.name().clone().into(), Encoding::DELTA_BINARY_PACKED);
        } else if [Own::Id, Own::Token, Own::Continue].iter().any(|own| *own as usize == index) {
            properties = properties.set_column_dictionary_enabled(field.name().clone().into(), false);
        }
    }
    Ok(properties.build())
}
