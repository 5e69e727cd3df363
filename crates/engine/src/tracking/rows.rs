//! Reads records from the rows of service instances, which hold them packed.

use arrow::array::{AsArray, RecordBatch};
use milepost_model::event::Event;
use milepost_model::tracking;

use crate::read::Fetched;
use crate::records::decode;
use crate::rows::{Column, Part, Piece};
use crate::{Core, Engine, Result, State};

impl State {
    /// Columns of the service instances' table.
    pub(super) fn tracking_columns(&self, parts: &[Part]) -> Vec<Column> {
        let all = self.table(tracking::ACTIVITY).columns;
        parts.iter().filter_map(|part| all.iter().find(|column| column.part == *part).cloned()).collect()
    }

    pub(super) fn tracking_pieces(&self) -> Vec<Piece> {
        self.table(tracking::ACTIVITY).segments.iter().flat_map(|segment| segment.pieces()).collect()
    }
}

impl Core {
    /// The batch's first two columns are [`Part::Id`] and [`Part::Records`].
    pub(super) fn each_record(&self, batch: &RecordBatch, row: usize, mut take: impl FnMut(&Event<'_>)) -> Result<()> {
        let (id, packed) = (batch.column(0).as_string_view().value(row), batch.column(1));
        if packed.is_valid(row) {
            let events: Vec<Event<'_>> = decode(packed.as_binary_view().value(row))?;
            events.into_iter().for_each(|event| take(&Event { id: id.into(), ..event }));
        } else {
            let fetched = Fetched::by_ids(&self.reader()?, std::iter::once(id), true)?;
            fetched
                .open()?
                .locate(tracking::ACTIVITY, id, None)
                .iter()
                .flat_map(|story| story.history())
                .for_each(take);
        }
        Ok(())
    }
}

impl Engine {
    /// Gives one row's records in order. The batch's first two columns are [`Part::Id`] and [`Part::Records`].
    /// For a long history, this reads the disk on the caller's thread.
    pub fn each_record(&self, batch: &RecordBatch, row: usize, take: impl FnMut(&Event<'_>)) -> Result<()> {
        self.core.each_record(batch, row, take)
    }
}
