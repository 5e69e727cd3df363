//! Loads exports of BAM's tables.

use anyhow::{Context, Result, anyhow};
use indexmap::IndexMap;
use milepost_client::Client;
use milepost_client::api::{Activity, Event, TableFormat};
use milepost_formats::biztalk::history::{Export, Loader, Options, Standing, Table};
use milepost_model::correlation::Status;
use milepost_model::names::{quote, suggest};
use milepost_model::time::{self, Time};
use serde_json::json;

use super::spellings::Opened;
use super::{Files, Loaded, activity_named, items_of, send};
use crate::output::{Output, Page, counted, number};
use crate::sender::{Sender, fail_on_rejections};

/// The exports of one activity.
pub(super) struct Set<'a> {
    pub(super) options: Options,
    pub(super) exports: Vec<Export>,
    files: Vec<&'a Opened>,
}

pub(super) fn in_sql(name: &str) -> String {
    format!("\"{}\"", name.replace('"', "\"\""))
}

/// Checks every file, by activity.
pub(super) fn read<'a>(files: &Files, opened: &'a [Opened], activities: &[Activity]) -> Result<Vec<Set<'a>>> {
    let (mut sets, spellings) = (IndexMap::new(), &files.spellings);
    for file in opened {
        let name = files.activity.as_deref().or(Table::of_file(&file.name).map(|(activity, _)| activity));
        let name = name.with_context(|| format!("{} does not name its activity; add --activity", file.name))?;
        let hint = || suggest(name, activities.iter().map(|activity| &*activity.name));
        let unknown = || format!("there is no activity {} ({}); deploy its BAM definition first", quote(name), hint());
        let activity = activity_named(activities, name).with_context(unknown)?;
        let options = Options {
            items: items_of(&activity),
            zone: time::zone(spellings.zone.as_ref().or(activity.zone.as_ref()).map_or("UTC", |zone| zone))
                .map_err(|it| anyhow!(it))?,
            activity: activity.name,
            clock_change: spellings.clock_change(),
            dates: spellings.dates(),
            decimal: spellings.decimal(),
            separator: spellings.separator,
        };
        let export = Export::open(&file.name, file.input.clone(), files.bam_table, &options);
        file.bar.finish_and_clear();
        let set =
            sets.entry(options.activity.clone()).or_insert(Set { options, exports: Vec::new(), files: Vec::new() });
        set.exports.push(export.with_context(|| format!("cannot read {}", file.name))?);
        set.files.push(file);
    }
    Ok(sets.into_values().collect())
}

/// Calls `take` with each row of a query that gives only text and times.
fn each_row<const N: usize>(client: &Client, sql: &str, mut take: impl FnMut([&str; N]) -> Result<()>) -> Result<()> {
    let rows = client.export(sql, TableFormat::RawCsv)?;
    let (mut reader, mut row) = (csv::Reader::from_reader(rows), csv::StringRecord::new());
    while reader.read_record(&mut row)? {
        take(std::array::from_fn(|column| &row[column]))?;
    }
    Ok(())
}

fn standing_in([status, first_at, last_at]: [&str; 3]) -> Result<Standing> {
    let time = |text| Time::parse(text, None).map_err(|error| anyhow!("{text} {error}"));
    let status =
        [Status::Active, Status::Completed].into_iter().find(|it| it.name() == status).unwrap_or(Status::Orphan);
    Ok(Standing { status, first_at: time(first_at)?, last_at: time(last_at)? })
}

fn push(sender: &mut Sender, line: u64, event: &Event) -> Result<()> {
    sender.push(line, &serde_json::to_vec(event)?)
}

impl Set<'_> {
    /// What became of each export, and notes.
    fn load(&self, client: &Client, activities: &[String]) -> Result<(Vec<Loaded>, Vec<String>)> {
        let (mut loader, activity) = (Loader::new(&self.options, &self.exports), &self.options.activity);
        let mut loaded = Vec::from_iter(self.exports.iter().map(|_| Loaded::default()));
        let (instances, links): (Vec<_>, Vec<_>) =
            self.exports.iter().enumerate().partition(|(_, it)| it.table.has_instances());
        let mut load = |index: usize, produce: &mut dyn FnMut(&mut Sender) -> Result<()>| {
            let bar = &self.files[index].bar;
            bar.reset();
            bar.set_message("Loading");
            let outcome = send(client, produce).map(|it| loaded[index] = it);
            bar.finish_and_clear();
            outcome.with_context(|| self.exports[index].name.clone())
        };
        let look = |loader: &mut Loader<'_>| {
            let sql = format!("select _id, _status, _first_at, _last_at from {}", in_sql(activity));
            each_row(client, &sql, |[id, standing @ ..]: [&str; 4]| standing_in(standing).map(|it| loader.note(id, it)))
        };
        look(&mut loader)?;
        for (index, export) in &instances {
            load(*index, &mut |sender| loader.send_instances(export, &mut |line, event| push(sender, line, event)))?;
        }
        if !links.is_empty() && !instances.is_empty() {
            look(&mut loader)?;
        }
        for (index, export) in links {
            load(index, &mut |sender| {
                loader.send_links(export, activities, &mut |line, event| push(sender, line, event))
            })?;
        }
        let open = format!(
            "select t.ActivityID, _id, _status, _first_at, _last_at from dbo.{} t join {} on _id = ParentActivityID where _status <> 'completed'",
            in_sql(&format!("bam_{activity}_Continuations")),
            in_sql(activity)
        );
        let closed = send(client, |sender| {
            each_row(client, &open, |[token, parent, standing @ ..]: [&str; 5]| {
                loader.closing(token, parent, standing_in(standing)?).map_or(Ok(()), |event| push(sender, 0, &event))
            })
        })?;
        let noted =
            |count: u64, noun, what: &str| (count > 0).then(|| format!("{activity}: {} {what}", counted(count, noun)));
        let notes = [
            noted(closed.new, "open token", "had ended in BAM, and ended here too"),
            noted(
                loader.repeated_ids,
                "row",
                "repeated an ID. Rows of one ID are one instance, unless `reuse_after` lies between them",
            ),
            noted(loader.stray_links, "link", "named an instance that is not loaded, which is an orphan until it is"),
        ];
        Ok((loaded, notes.into_iter().flatten().collect()))
    }

    fn warnings(&self) -> impl Iterator<Item = String> {
        let has = |table| self.exports.iter().any(|export| export.table == table);
        let is_partial = self.exports.iter().any(|export| export.summary.active > 0)
            && !(has(Table::Active) && has(Table::Continuations));
        let activity = &self.options.activity;
        let partial = format!(
            "only bam_{activity}_Active and bam_{activity}_Continuations together tell what open instances wait for; load both"
        );
        let own = self
            .exports
            .iter()
            .flat_map(|export| export.summary.notes.iter().map(|note| format!("{}: {note}", export.name)));
        own.chain(is_partial.then_some(partial))
    }
}

pub(super) fn run(files: &Files, opened: &[Opened], dry_run: bool, client: &Client, output: &Output) -> Result<()> {
    let activities = client.activities()?.activities;
    let sets = read(files, opened, &activities).context("nothing was loaded")?;
    let names = Vec::from_iter(activities.into_iter().flat_map(|it| it.former_names.into_iter().chain([it.name])));
    let (mut tables, mut notes) = (Vec::new(), Vec::from_iter(sets.iter().flat_map(Set::warnings)));
    for set in &sets {
        let (loaded, more) = if dry_run { Default::default() } else { set.load(client, &names)? };
        let mut loaded = loaded.into_iter();
        tables.extend(set.exports.iter().map(|export| (&*set.options.activity, export, loaded.next())));
        notes.extend(more);
    }
    let as_json = tables.iter().map(|(activity, Export { name, table, summary, .. }, loaded)| {
        let (from, to) = summary.modified.map(|(from, to)| (from.to_string(), to.to_string())).unzip();
        json!({
            "file": name, "activity": activity, "table": table.name(), "rows": summary.rows, "completed": summary.completed,
            "active": summary.active, "hidden": summary.hidden, "modified_from": from, "modified_to": to,
            "new": loaded.as_ref().map(|it| it.new), "rejected": loaded.as_ref().map_or(&[][..], |it| &it.receipt.rejected),
        })
    });
    output.print(&json!({ "dry_run": dry_run, "tables": Vec::from_iter(as_json), "notes": notes }), |page| {
        summarise(page, &tables, &notes)
    })?;
    let receipts = tables.iter().filter_map(|(_, export, loaded)| Some((export, &loaded.as_ref()?.receipt)));
    receipts
        .map(|(export, receipt)| fail_on_rejections(receipt).with_context(|| export.name.clone()))
        .fold(Ok(()), Result::and)
}

fn summarise(page: &mut Page, tables: &[(&str, &Export, Option<Loaded>)], notes: &[String]) {
    let row = |(_, Export { name, table, summary, .. }, loaded): &(_, &Export, Option<Loaded>)| {
        let state = |count| if table.has_instances() { number(count) } else { String::new() };
        let day = |time: Time| time.to_string()[..10].to_owned();
        let range = summary.modified.map(|(from, to)| format!("{} to {}", day(from), day(to))).unwrap_or_default();
        let new = loaded.as_ref().map_or("(dry run)".into(), |loaded| number(loaded.new));
        vec![
            name.clone(),
            number(summary.rows),
            state(summary.completed),
            state(summary.active),
            state(summary.hidden),
            range,
            new,
        ]
    };
    let header = ["File", "Rows", "Completed", "Active", "Hidden", "Last modified (UTC)", "New events"];
    page.grid(&header.map(|name| (name, !name.starts_with(['F', 'L']))), tables.iter().map(row));
    let has_hidden = tables.iter().any(|(_, export, _)| export.summary.hidden > 0);
    page.remarks([has_hidden
        .then(|| "Hidden rows are orphans here, unless their ID has begun; see `milepost attention orphans`.".into())]);
    notes.iter().for_each(|note| page.line(format!("Note: {note}.")));
}
