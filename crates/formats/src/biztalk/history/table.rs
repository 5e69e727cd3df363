//! BAM's tables, and their columns.

use anyhow::{Result, bail};
use milepost_model::definitions::Item;
use milepost_model::names::{quote, suggest};

use crate::spelling::bare;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Table {
    /// `AllInstances`, the views that it joins, `Completed`, and BAMArchive's `Instances`.
    Instances,
    Active,
    Continuations,
    AllRelationships,
    ActiveRelationships,
    /// BAMArchive's `Relationships` too.
    CompletedRelationships,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Column {
    Record,
    Id,
    Visible,
    Complete,
    Modified,
    Parent,
    Type,
    Name,
    Data,
    LongData,
    MoreData,
    /// A position among the activity's items.
    Item(usize),
    /// A spreadsheet may save empty columns after the last.
    Nameless,
}

const COLUMNS: [(Column, &str); 11] = [
    (Column::Record, "RecordID"),
    (Column::Id, "ActivityID"),
    (Column::Visible, "IsVisible"),
    (Column::Complete, "IsComplete"),
    (Column::Modified, "LastModified"),
    (Column::Parent, "ParentActivityID"),
    (Column::Type, "ReferenceType"),
    (Column::Name, "ReferenceName"),
    (Column::Data, "ReferenceData"),
    (Column::LongData, "LongReferenceData"),
    (Column::MoreData, "ReferenceDataExtend"),
];

/// What follows `bam_ACTIVITY_`.
const ENDINGS: [(&str, Table); 11] = [
    ("AllInstances", Table::Instances),
    ("ActiveInstances", Table::Instances),
    ("CompletedInstances", Table::Instances),
    ("Completed", Table::Instances),
    ("Instances", Table::Instances),
    ("Active", Table::Active),
    ("Continuations", Table::Continuations),
    ("AllRelationships", Table::AllRelationships),
    ("ActiveRelationships", Table::ActiveRelationships),
    ("CompletedRelationships", Table::CompletedRelationships),
    ("Relationships", Table::CompletedRelationships),
];

impl Column {
    pub(super) fn name(self) -> &'static str {
        COLUMNS.iter().find(|(own, _)| *own == self).map_or("an item", |(_, name)| name)
    }

    pub(super) fn own_named(name: &str) -> Option<Self> {
        COLUMNS.iter().find(|(_, own)| bare(own) == bare(name)).map(|(column, _)| *column)
    }
}

impl Table {
    pub fn named(name: &str) -> Result<Self, String> {
        let found = ENDINGS.iter().find(|(own, _)| own.eq_ignore_ascii_case(name.trim_start_matches('_')));
        found.map(|(_, table)| *table).ok_or_else(|| suggest(name, ENDINGS.map(|(own, _)| own)))
    }

    /// The activity and the table in a name like `dbo.bam_Order_Instances_20240101.csv`.
    pub fn of_file(path: &str) -> Option<(&str, Self)> {
        let name = path.rsplit(['/', '\\']).next()?;
        let name = &name[name.to_ascii_lowercase().find("bam_")? + 4..];
        name.rmatch_indices('_').find_map(|(at, _)| {
            let ending = name[at + 1..].split(|c: char| !c.is_ascii_alphabetic()).next()?;
            Some((&name[..at], Self::named(ending).ok()?))
        })
    }

    pub fn name(self) -> &'static str {
        ["instances", "Active", "Continuations", "AllRelationships", "ActiveRelationships", "completed relationships"]
            [self as usize]
    }

    pub fn has_instances(self) -> bool {
        matches!(self, Self::Instances | Self::Active)
    }

    /// As `select *` gives them.
    pub(super) fn columns(self, items: usize) -> Vec<Column> {
        use Column::{Complete, Data, Id, LongData, Modified, MoreData, Name, Parent, Record, Type, Visible};
        let around_items =
            |before: &[Column]| before.iter().copied().chain((0..items).map(Column::Item)).chain([Modified]).collect();
        match self {
            Self::Instances => around_items(&[Record, Id]),
            Self::Active => around_items(&[Id, Visible, Complete]),
            Self::Continuations => vec![Id, Parent],
            Self::AllRelationships => vec![Id, Type, Name, Data, LongData],
            Self::ActiveRelationships => vec![Id, Name, Data, Type, LongData, MoreData],
            Self::CompletedRelationships => vec![Record, Id, Name, Data, Type, LongData, MoreData],
        }
    }

    /// `None` if these are no header of BAM's.
    pub(super) fn of_header(names: &[&str]) -> Option<Self> {
        let has = |column| names.iter().any(|name| Column::own_named(name) == Some(column));
        let signs = [
            (has(Column::Modified) && has(Column::Visible), Self::Active),
            (has(Column::Modified) && has(Column::Record), Self::Instances),
            (has(Column::Parent), Self::Continuations),
            (has(Column::Type) && has(Column::Record), Self::CompletedRelationships),
            (has(Column::Type) && has(Column::MoreData), Self::ActiveRelationships),
            (has(Column::Type), Self::AllRelationships),
        ];
        signs.into_iter().find(|(is_there, _)| *is_there && has(Column::Id)).map(|(_, table)| table)
    }

    pub(super) fn columns_named(self, names: &[&str], items: &[Item], activity: &str) -> Result<Vec<Column>> {
        let (own, mut columns) = (self.columns(0), Vec::new());
        for name in names {
            let item =
                || items.iter().position(|item| self.has_instances() && item.label.answers_to(name)).map(Column::Item);
            // An item may be called `Activity ID`.
            let is_exact = |column: &Column| column.name().eq_ignore_ascii_case(name) || item().is_none();
            match Column::own_named(name).filter(|column| own.contains(column) && is_exact(column)).or_else(item) {
                _ if name.is_empty() => columns.push(Column::Nameless),
                Some(column) if columns.contains(&column) => {
                    bail!("the column {} is there twice; keep one", quote(name))
                }
                Some(column) => columns.push(column),
                None => {
                    let hint = suggest(name, items.iter().map(Item::name));
                    bail!(
                        "{activity} has no item for the column {} ({hint}); deploy the item, or leave the column out",
                        quote(name)
                    )
                }
            }
        }
        Ok(columns)
    }
}
