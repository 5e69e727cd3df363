//! `milepost pivot`.

use anyhow::Result;
use indexmap::{IndexMap, IndexSet};
use itertools::Itertools;
use milepost_client::api::{Column, FeedQuery, Pivot, Pivoted, Scalar};
use milepost_client::{Client, Subject};

use super::export::Destination;
use super::scope::{self, names};
use crate::output::{Format, Output, Page, counted, is_number, rounded};

#[derive(clap::Args)]
pub(crate) struct Args {
    #[command(flatten)]
    scope: scope::Args,
    /// Dimensions, levels or columns, such as Place,When.month
    #[arg(long, value_name = "NAMES")]
    by: Vec<String>,
    /// The same, for the table's columns
    #[arg(long, value_name = "NAMES")]
    across: Vec<String>,
    /// The view's measures, or any such as "sum(Amount)" [default: all of the view's]
    #[arg(long, value_name = "NAMES", alias = "measure")]
    measures: Vec<String>,
    /// Add totals for each level
    #[arg(long)]
    subtotals: bool,
    /// Give exact medians and percentiles at any size
    #[arg(long)]
    exact: bool,
    #[command(flatten)]
    destination: Destination,
}

pub(crate) fn run(args: &Args, client: &Client, format: Option<Format>) -> Result<()> {
    let request = Pivot {
        dimensions: names(&args.by),
        across: names(&args.across),
        measures: names(&args.measures),
        scope: args.scope.scope()?,
        subtotals: args.subtotals,
        exact: args.exact,
        ..Pivot::default()
    };
    answer(client, args.scope.subject(), request, &args.destination, format)
}

pub(super) fn answer(
    client: &Client,
    subject: Subject<'_>,
    request: Pivot,
    destination: &Destination,
    format: Option<Format>,
) -> Result<()> {
    if let Some(made) =
        destination.make_feed(client, FeedQuery { pivot: Some(request.clone()), ..subject.feed_query() }, format)
    {
        return made;
    }
    if let Some(format) = destination.format(format)? {
        return destination.write(format, |format| client.export_pivot(subject, &Pivot { format, ..request }));
    }
    let pivot = client.pivot(subject, &request)?;
    Output::new(None)?.print(&pivot, |page| {
        table(page, &pivot, request.subtotals);
        notes(page, &pivot);
    })
}

fn table(page: &mut Page, pivot: &Pivoted, subtotals: bool) {
    let measures = pivot.columns.len() - usize::from(subtotals) - pivot.measures.len()
        ..pivot.columns.len() - usize::from(subtotals);
    let down = measures.start - pivot.across;
    // A total is told from a member that is called "Total" by being `None`.
    let members = |row: &[Scalar], levels: std::ops::Range<usize>| -> Vec<Option<Scalar>> {
        let totalled: u32 = row.get(measures.end).and_then(|mask| mask.json().parse().ok()).unwrap_or(0);
        levels.map(|level| (totalled >> level & 1 == 0).then(|| row[level].clone())).collect()
    };
    let labels = |members: &[Option<Scalar>]| -> Vec<String> {
        let label = |(level, member): (usize, &Option<Scalar>)| match member {
            Some(member) if member.is_null() => "(empty)".into(),
            Some(member) => member.to_string(),
            None if level > 0 && members[level - 1].is_none() => String::new(),
            None => "Total".into(),
        };
        members.iter().enumerate().map(label).collect()
    };
    let headings: IndexSet<_> =
        pivot.across_order.iter().map(|row| members(&pivot.rows[*row], down..measures.start)).collect();
    let mut lines: IndexMap<_, Vec<String>> = IndexMap::new();
    for row in &pivot.rows {
        let line =
            lines.entry(members(row, 0..down)).or_insert_with(|| vec![String::new(); headings.len() * measures.len()]);
        let first = headings.get_index_of(&members(row, down..measures.start)).unwrap_or(0) * measures.len();
        for (cell, index) in line[first..].iter_mut().zip(measures.clone()) {
            *cell = rounded(&row[index], &pivot.columns[index]);
        }
    }
    let heading = |(members, measure): (&Vec<_>, &Column)| {
        let name = (pivot.across == 0 || measures.len() > 1).then(|| measure.name.clone());
        (labels(members).into_iter().filter(|label| !label.is_empty()).chain(name).join(" / "), is_number(measure))
    };
    let header = pivot.columns[..down].iter().map(|column| (column.name.clone(), false));
    let header: Vec<_> =
        header.chain(headings.iter().cartesian_product(&pivot.columns[measures.clone()]).map(heading)).collect();
    let header: Vec<_> = header.iter().map(|(name, right)| (&**name, *right)).collect();
    match lines.is_empty() {
        true => page.line("No instance is in scope."),
        false => page.grid(&header, lines.into_iter().map(|(members, cells)| [labels(&members), cells].concat())),
    }
}

fn notes(page: &mut Page, pivot: &Pivoted) {
    let of_measures = pivot.measures.iter().filter_map(|measure| {
        let remarks = [
            measure.unit.as_ref().map(|unit| format!("is in {unit}")),
            measure
                .omitted_open
                .filter(|open| *open > 0)
                .map(|open| format!("omits {}", counted(open, "open instance"))),
            measure.relative_error.map(|error| format!("is approximate, within {:.1}% (see --exact)", error * 100.0)),
        ];
        let remarks = remarks.into_iter().flatten().join(", and ");
        (!remarks.is_empty()).then(|| format!("{} {remarks}.", measure.name))
    });
    let notes: Vec<_> = of_measures.chain(orphans_left_out(pivot.orphans)).collect();
    if !notes.is_empty() {
        page.gap();
        notes.iter().for_each(|note| page.line(note));
    }
}

pub(super) fn orphans_left_out(orphans: u64) -> Option<String> {
    (orphans > 0).then(|| format!("Left out: {}; see `milepost attention orphans`.", counted(orphans, "orphan")))
}
