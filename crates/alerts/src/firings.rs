//! What has fired and is in no notice yet. Each is stored under its alert's number and a serial.

use std::collections::BTreeSet;
use std::ops::Range;
use std::sync::atomic::Ordering;

use arrow::array::{AsArray, RecordBatch, StringViewArray};
use arrow::datatypes::TimestampMicrosecondType;
use milepost_api::AlertKind;
use milepost_engine::rows::Part;
use milepost_engine::{Engine, Record, Result, Shelf, encode};
use milepost_model::definitions::ActivityNo;
use milepost_model::limits;
use milepost_model::time::Time;
use serde::{Deserialize, Serialize};

use crate::Alerts;
use crate::plan::Armed;

const SERIAL_BITS: u32 = 34;

/// An instance, by its ID and when that ID's run starts.
pub(crate) type Name = (String, Time);

#[derive(Default, Serialize, Deserialize)]
pub(crate) struct Firing {
    pub(crate) is_resolution: bool,
    pub(crate) activity: ActivityNo,
    /// This and the next two are the alert's when it fired. It may be changed while a firing waits.
    pub(crate) kind: AlertKind,
    pub(crate) rule: String,
    pub(crate) audience: Option<u64>,
    pub(crate) count: u64,
    pub(crate) instances: Vec<Name>,
    /// A sentence on what was seen, if the count does not say it all.
    pub(crate) remark: String,
}

impl Firing {
    pub(crate) fn of(armed: &Armed) -> Self {
        let activity = armed.probe.as_ref().map(|probe| probe.activity).unwrap_or_default();
        let (kind, rule) = (armed.rule.kind(), armed.summary.clone());
        Self { activity, kind, rule, audience: armed.audience, ..Self::default() }
    }

    pub(crate) fn add(&mut self, name: impl FnOnce() -> Name) {
        self.count += 1;
        if self.instances.len() < limits::NOTICE_INSTANCES {
            self.instances.push(name());
        }
    }
}

/// The columns of a batch that name and date its instances.
pub(crate) struct Named<'a> {
    ids: &'a StringViewArray,
    starts: &'a [i64],
    pub(crate) last_at: &'a [i64],
    pub(crate) changed_at: &'a [i64],
}

impl<'a> Named<'a> {
    pub(crate) fn of(rows: &'a RecordBatch) -> Self {
        let times = |part: Part| &rows[&*part.stored_name()].as_primitive::<TimestampMicrosecondType>().values()[..];
        let ids = rows[&*Part::Id.stored_name()].as_string_view();
        Self { ids, starts: times(Part::RunAt), last_at: times(Part::LastAt), changed_at: times(Part::ChangedAt) }
    }

    pub(crate) fn name(&self, row: usize) -> Name {
        (self.ids.value(row).into(), Time(self.starts[row]))
    }
}

pub(crate) fn keys_of(alert: u64) -> Range<u64> {
    alert << SERIAL_BITS..(alert + 1) << SERIAL_BITS
}

/// A key's alert and serial.
pub(crate) fn split(key: u64) -> (u64, u64) {
    (key >> SERIAL_BITS, key % (1 << SERIAL_BITS))
}

/// The alerts that have firings, and the highest serial among those.
pub(crate) fn survey(engine: &Engine) -> Result<(BTreeSet<u64>, u64)> {
    let keys =
        Vec::from_iter(engine.stored_in(Shelf::Firings, Shelf::KEYS, usize::MAX)?.iter().map(|(key, _)| split(*key)));
    Ok((keys.iter().map(|(alert, _)| *alert).collect(), keys.iter().map(|(_, serial)| *serial).max().unwrap_or(0)))
}

impl Alerts {
    pub(crate) fn next_key(&self, alert: u64) -> u64 {
        keys_of(alert).start + self.serial.fetch_add(1, Ordering::Relaxed) % (1 << SERIAL_BITS)
    }

    /// Once it is stored, the alert is to be [announced](Self::announce).
    pub(crate) fn record(&self, alert: u64, firing: &Firing) -> Record {
        (Shelf::Firings, self.next_key(alert), Some(encode(firing)))
    }

    pub(crate) fn announce(&self, alerts: impl IntoIterator<Item = u64>) {
        self.inbox.lock().fired.extend(alerts);
        self.bells.post.ring();
    }
}
