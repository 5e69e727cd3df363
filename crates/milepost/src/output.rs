//! Prints results, for people or as JSON.

use std::io::Write;

use anyhow::{Result, bail};
use comfy_table::{CellAlignment, ContentArrangement, Table, presets};
use itertools::Itertools;
use milepost_client::api::{Column, Scalar, Standing};
use milepost_model::time::Time;
use serde::Serialize;

#[derive(Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
pub(crate) enum Format {
    Table,
    Json,
    Csv,
    RawCsv,
    Parquet,
    Xlsx,
}

#[derive(Clone, Copy)]
pub(crate) struct Output {
    json: bool,
}

/// Text for people, in paragraphs.
#[derive(Default)]
pub(crate) struct Page(String);

impl Output {
    pub(crate) fn new(format: Option<Format>) -> Result<Self> {
        match format {
            None | Some(Format::Table) => Ok(Self { json: false }),
            Some(Format::Json) => Ok(Self { json: true }),
            Some(_) => bail!("only sql, search, pivot and saved run have that format; use --format json"),
        }
    }

    pub(crate) fn is_json(&self) -> bool {
        self.json
    }

    pub(crate) fn print(&self, result: &impl Serialize, for_people: impl FnOnce(&mut Page)) -> Result<()> {
        let mut page = Page::default();
        if self.json {
            page.0 = serde_json::to_string(result)? + "\n";
        } else {
            for_people(&mut page);
        }
        Ok(std::io::stdout().write_all(page.0.as_bytes())?)
    }

    /// For a change that has no other result.
    pub(crate) fn done(&self, what: &str, which: impl Serialize + std::fmt::Display) -> Result<()> {
        self.print(&serde_json::json!({ what: which }), |page| page.line(format!("{which} is {what}.")))
    }
}

impl Page {
    pub(crate) fn line(&mut self, text: impl AsRef<str>) {
        self.0 += &printable(text.as_ref());
        self.0.push('\n');
    }

    pub(crate) fn gap(&mut self) {
        if !self.0.is_empty() {
            self.0.push('\n');
        }
    }

    /// A paragraph of those that there are.
    pub(crate) fn remarks<const N: usize>(&mut self, remarks: [Option<String>; N]) {
        if remarks.iter().any(Option::is_some) {
            self.gap();
        }
        remarks.into_iter().flatten().for_each(|remark| self.line(remark));
    }

    /// A paragraph of its own, left out if there are no rows. `header` marks right-aligned columns with `>`.
    pub(crate) fn table<const N: usize>(&mut self, header: [&str; N], rows: impl IntoIterator<Item = [String; N]>) {
        let header = header.map(|name| name.strip_prefix('>').map_or((name, false), |name| (name, true)));
        let rows: Vec<Vec<String>> = rows.into_iter().map(Vec::from).collect();
        if !rows.is_empty() {
            self.grid(&header, rows);
        }
    }

    /// A table from the API.
    pub(crate) fn result(&mut self, columns: &[Column], rows: &[Vec<Scalar>], shown: fn(&Scalar, &Column) -> String) {
        let header: Vec<_> = columns.iter().map(|column| (&*column.name, is_number(column))).collect();
        self.grid(
            &header,
            rows.iter().map(|row| row.iter().zip(columns).map(|(value, column)| shown(value, column)).collect()),
        );
    }

    /// Each column is its name and whether it is right-aligned.
    pub(crate) fn grid(&mut self, columns: &[(&str, bool)], rows: impl IntoIterator<Item = Vec<String>>) {
        let mut table = Table::new();
        table.load_style(presets::NOTHING).set_content_arrangement(ContentArrangement::Dynamic);
        table.set_header(
            columns
                .iter()
                .map(|(name, _)| comfy_table::Cell::new(printable(name)).add_attribute(comfy_table::Attribute::Bold)),
        );
        table.add_rows(rows.into_iter().map(|row| row.into_iter().map(|cell| cell.lines().map(printable).join("\n"))));
        for (column, (_, right)) in table.column_iter_mut().zip(columns) {
            column.set_padding((0, 2));
            column.set_cell_alignment(if *right { CellAlignment::Right } else { CellAlignment::Left });
        }
        // Wrapping many columns into a narrow window leaves a few letters of each.
        if table.width().is_some_and(|width| usize::from(width) < 14 * columns.len()) {
            table.set_content_arrangement(ContentArrangement::Disabled);
        }
        self.gap();
        self.0 += &table.trim_fmt();
        self.0.push('\n');
    }
}

pub(crate) fn is_number(column: &Column) -> bool {
    matches!(&*column.kind, "duration" | "integer" | "decimal" | "float")
}

pub(crate) fn cell(value: &Scalar, column: &Column) -> String {
    match column.kind == "duration" {
        true => value.json().parse().map(length).unwrap_or_default(),
        false => value.to_string(),
    }
}

/// As [`cell`], with a float of 1 or more to two places, and a smaller one to three digits.
pub(crate) fn rounded(value: &Scalar, column: &Column) -> String {
    match value.json().parse::<f64>() {
        Ok(float) if column.kind == "float" && float.is_normal() && float.abs() < 1e15 => {
            format!("{float:.*}", 2 + (-float.abs().log10().floor()).max(0.0) as usize)
        }
        Ok(0.0) if column.kind == "float" => "0.00".into(),
        _ => cell(value, column),
    }
}

/// Users' text must not drive the terminal, so control characters are spelled out.
pub(crate) fn printable(text: &str) -> String {
    let is_hidden = |c: char| c.is_control() || matches!(c, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}');
    text.chars().fold(String::with_capacity(text.len()), |mut shown, c| {
        if is_hidden(c) {
            shown.extend(c.escape_default())
        } else {
            shown.push(c)
        }
        shown
    })
}

pub(crate) fn number(count: u64) -> String {
    indicatif::HumanCount(count).to_string()
}

pub(crate) fn counted(count: u64, noun: &str) -> String {
    format!("{} {noun}{}", number(count), if count == 1 { "" } else { "s" })
}

/// A time of the API, to the second and still in UTC.
pub(crate) fn time(rfc3339: &str) -> String {
    rfc3339.get(..19).unwrap_or(rfc3339).replace('T', " ")
}

/// How long it is from one time of the API to another.
pub(crate) fn between(from: &str, to: &str) -> String {
    let micros = |time| Time::parse(time, None).map_or(0, |time| time.0);
    length(((micros(to) - micros(from)).max(0) / 1_000_000) as f64)
}

/// A length of time in its two largest units.
pub(crate) fn length(seconds: f64) -> String {
    if seconds.abs() < 60.0 {
        return format!("{seconds} s");
    }
    let mut left = seconds.abs() as u64;
    let units = [(86_400, "d"), (3600, "h"), (60, "min"), (1, "s")].map(|(seconds, unit)| {
        let amount = left / seconds;
        left %= seconds;
        (amount, unit)
    });
    let largest = units.iter().skip_while(|(amount, _)| *amount == 0).take(2).filter(|(amount, _)| *amount > 0);
    format!(
        "{}{}",
        if seconds < 0.0 { "-" } else { "" },
        largest.map(|(amount, unit)| format!("{amount} {unit}")).join(" ")
    )
}

pub(crate) fn since(time: &str) -> String {
    between(time, &jiff::Timestamp::now().to_string())
}

pub(crate) fn status_of(standing: &Standing) -> String {
    if standing.error.is_some() {
        return "failed".into();
    }
    format!("{}{}", standing.status, if standing.conflicts.is_empty() { "" } else { ", in conflict" })
}
