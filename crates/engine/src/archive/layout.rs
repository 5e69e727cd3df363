//! The columns of an archive file, which has a row for each event. `docs/archive.md` lists them for users.
//!
//! A group's rows stand together. The items follow these columns, one for each type in which an item's values
//! arrived. Names are for people, so the file's metadata gives the items' numbers.

use milepost_model::value::ItemType::{self, Boolean, Integer, Milestone, Text};

/// The key of the item columns' numbers, as a JSON array.
pub(super) const ITEMS_KEY: &str = "milepost.items";
pub(super) const VERSION_KEY: &str = "milepost.format_version";

/// In the order of [`OWN`].
#[derive(Clone, Copy)]
pub(super) enum Own {
    Group,
    Id,
    Token,
    At,
    Seq,
    ReceivedAt,
    Source,
    Begin,
    Underway,
    End,
    Milestone,
    MilestoneNo,
    Occurrence,
    Correction,
    Continue,
    Related,
    References,
    GroupInstances,
    GroupConflicts,
}

pub(super) const OWN: [(Own, &str, ItemType); 19] = [
    (Own::Group, "_group", Integer),
    (Own::Id, "_id", Text),
    (Own::Token, "_token", Text),
    (Own::At, "_at", Milestone),
    (Own::Seq, "_seq", Integer),
    (Own::ReceivedAt, "_received_at", Milestone),
    (Own::Source, "_source", Text),
    (Own::Begin, "_begin", Boolean),
    (Own::Underway, "_underway", Boolean),
    (Own::End, "_end", Boolean),
    (Own::Milestone, "_milestone", Text),
    (Own::MilestoneNo, "_milestone_no", Integer),
    (Own::Occurrence, "_occurrence", Integer),
    (Own::Correction, "_correction", Boolean),
    (Own::Continue, "_continue", Text),
    (Own::Related, "_related", Text),
    (Own::References, "_references", Text),
    (Own::GroupInstances, "_group_instances", Integer),
    (Own::GroupConflicts, "_group_conflicts", Integer),
];
