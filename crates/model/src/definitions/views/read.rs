//! Applies a file's views and calendars. What it does not mention stays, and `removed = true` takes a part away.

use itertools::Itertools;

use super::{Dimension, Duration, Facet, Layout, Named, OUT_OF_RANGE, RESERVED, Range, Stage, Unit, View, place};
use crate::calendar::{Calendar, Timetable};
use crate::definitions::entry::{Entry, Settings};
use crate::definitions::{Definitions, Problem, Reading};
use crate::limits;
use crate::names::{fold_case, quote, same_name};
use crate::time_level::TimeLevel;

type Result<T> = std::result::Result<T, Problem>;

const FACET_KEYS: [&str; 12] = [
    "show",
    "rows",
    "aliases",
    "groups",
    "durations",
    "dimensions",
    "measures",
    "layouts",
    "aggregations",
    "bam_name",
    "bam_cubes",
    "removed",
];
const STAGE_DEPTH: usize = 14;

/// Applies each entry of a table to the part of that name. `read` gets the part as it was.
pub(in crate::definitions) fn apply_named<T>(
    parts: &mut Named<T>,
    table: &Entry<'_>,
    reading: &mut Reading,
    mut read: impl FnMut(&Entry<'_>, Option<&T>, &mut Reading) -> Result<T>,
) -> Result<()> {
    let entries = table.children()?;
    if entries.len() > limits::NAMED_PARTS {
        return Err(table.problem(format!("there can be at most {}", limits::NAMED_PARTS), "split the work"));
    }
    for (index, entry) in entries.iter().enumerate() {
        let mut apply = || {
            entry.check_name(entry.key)?;
            if entries[..index].iter().any(|earlier| same_name(earlier.key, entry.key)) {
                return Err(entry.problem(format!("{} is here twice: names ignore case", entry.key), "keep one"));
            }
            match (parts.position(entry.key), entry.is_removed()?) {
                (Some(at), true) => _ = parts.0.shift_remove_index(at),
                (None, true) => {}
                (Some(at), false) => parts.0[at] = read(entry, Some(&parts.0[at]), reading)?,
                (None, false) if parts.0.len() == limits::NAMED_PARTS => {
                    return Err(entry.problem(format!("there are already {}", limits::NAMED_PARTS), "remove some"));
                }
                (None, false) => _ = parts.0.insert(entry.key.into(), read(entry, None, reading)?),
            }
            Ok(())
        };
        let outcome = apply();
        reading.problems.extend(outcome.err());
    }
    Ok(())
}

pub(crate) fn apply_calendars(definitions: &mut Definitions, section: &Entry<'_>, reading: &mut Reading) -> Result<()> {
    apply_named(&mut definitions.calendars, section, reading, |entry, old, _| {
        let settings = entry.settings(&["zone", "hours", "holidays", "removed"])?;
        let mut calendar = match old {
            Some(old) => old.clone(),
            None => settings.need("zone").and(settings.need("hours")).map(|_| Calendar::default())?,
        };
        if let Some(zone) = settings.get("zone") {
            calendar.zone = zone.zone()?;
        }
        if let Some(hours) = settings.get("hours") {
            let days = hours.children()?.into_iter().map(|day| Ok((day.key.into(), day.names()?)));
            calendar.hours = days.collect::<Result<_>>()?;
        }
        if let Some(holidays) = settings.get("holidays") {
            let date = |day: &toml_edit::Value| day.as_datetime().map(ToString::to_string);
            let days = holidays.value.as_array().and_then(|days| {
                days.iter().map(|day| date(day).or(day.as_str().map(String::from))).collect::<Option<_>>()
            });
            calendar.holidays = days.ok_or_else(|| holidays.expected("a list of dates, like [2027-12-24]"))?;
        }
        Timetable::new(&calendar).map_err(|(key, error)| settings.get(key).unwrap_or(entry).explained(&error))?;
        Ok(calendar)
    })
}

pub(crate) fn apply_views(definitions: &mut Definitions, section: &Entry<'_>, reading: &mut Reading) -> Result<()> {
    let mut views = std::mem::take(&mut definitions.views);
    let outcome = apply_named(&mut views, section, reading, |entry, old, reading| {
        read_view(entry, old.cloned().unwrap_or_default(), definitions, reading)
    });
    definitions.views = views;
    outcome
}

fn read_view(entry: &Entry<'_>, mut view: View, definitions: &Definitions, reading: &mut Reading) -> Result<View> {
    if RESERVED.contains(&&*fold_case(entry.key)) {
        return Err(entry.problem(format!("{} is the name of a SQL schema", entry.key), "choose another name"));
    }
    let settings = entry.settings(&["activities", "zone", "description", "removed"])?;
    view.description = settings.text("description")?.unwrap_or(view.description);
    view.zone = settings.get("zone").map(Entry::zone).transpose()?.unwrap_or(view.zone);
    for facet in settings.get("activities").map(Entry::children).transpose()?.unwrap_or_default() {
        let mut apply = || {
            // A view may go on naming a removed activity, and shows it again when it is restored.
            let known = definitions.activities.iter().find(|activity| activity.label.answers_to(facet.key));
            let activity = known.map_or_else(|| definitions.named(facet.key).map_err(|it| facet.explained(&it)), Ok)?;
            if facet.is_removed()? {
                view.facets.remove(&activity.no);
                return Ok(());
            }
            let at = |part: &str| place(entry.key, activity.name(), part);
            for setting in facet.children()? {
                let parts = setting.children().unwrap_or_default().into_iter();
                reading.places.extend(parts.map(|part| (at(&format!("{}.{}", setting.key, part.key)), part.span)));
                reading.places.push((at(setting.key), setting.span));
            }
            apply_facet(view.facets.entry(activity.no).or_default(), &facet, reading)
        };
        let outcome = apply();
        reading.problems.extend(outcome.err());
    }
    Ok(view)
}

fn apply_facet(facet: &mut Facet, entry: &Entry<'_>, reading: &mut Reading) -> Result<()> {
    for setting in &entry.children()? {
        let says_all = setting.value.as_str() == Some("all");
        match setting.key {
            "show" if says_all => facet.show = None,
            "show" => facet.show = Some(setting.names()?),
            "rows" if says_all => facet.rows = None,
            "rows" => facet.rows = Some(setting.text()?.into()),
            "aliases" => apply_named(&mut facet.aliases, setting, reading, |it, _, _| Ok(it.text()?.into()))?,
            "groups" => apply_named(&mut facet.groups, setting, reading, |it, _, _| members(it, it.names()?))?,
            "durations" => apply_named(&mut facet.durations, setting, reading, |it, _, _| duration(it))?,
            "dimensions" => apply_named(&mut facet.dimensions, setting, reading, |it, _, _| dimension(it))?,
            "measures" => apply_named(&mut facet.measures, setting, reading, |it, _, _| Ok(it.text()?.into()))?,
            "layouts" => apply_named(&mut facet.layouts, setting, reading, |it, old, _| layout(it, old))?,
            "aggregations" => apply_named(&mut facet.aggregations, setting, reading, |it, old, _| layout(it, old))?,
            "bam_name" => facet.bam_name = Some(setting.text()?.into()),
            "bam_cubes" => facet.bam_cubes = setting.names()?,
            "removed" => {}
            _ => reading.problems.push(setting.unknown(&FACET_KEYS)),
        }
    }
    Ok(())
}

/// Some names, not too many, and none twice.
fn members(entry: &Entry<'_>, names: Vec<String>) -> Result<Vec<String>> {
    if names.len() > limits::MEMBERS {
        return Err(entry.problem(format!("{} has over {} members", entry.key, limits::MEMBERS), "join some"));
    }
    match names.iter().duplicates_by(|name| fold_case(name).into_owned()).next() {
        Some(name) => Err(entry.problem(format!("{} is in {} twice", quote(name), entry.key), "name each once")),
        None => entry.filled(names),
    }
}

/// A window that is not mentioned stays, since BAM's files hold none.
fn layout(entry: &Entry<'_>, old: Option<&Layout>) -> Result<Layout> {
    let settings = entry.settings(&["dimensions", "across", "measures", "window", "removed"])?;
    let names = |key| settings.get(key).map_or(Ok(Vec::new()), Entry::names);
    let window = settings.text("window")?.or(old.and_then(|old| old.window.clone()));
    match old {
        Some(old) if entry.children()?.iter().all(|it| it.key == "window") => Ok(Layout { window, ..old.clone() }),
        _ => Ok(Layout {
            dimensions: names("dimensions")?,
            across: names("across")?,
            measures: names("measures")?,
            window,
        }),
    }
}

fn duration(entry: &Entry<'_>) -> Result<Duration> {
    let settings = entry.settings(&["from", "to", "unit", "so_far", "calendar", "removed"])?;
    let to = settings.text("to")?;
    let so_far = settings.get("so_far").map(Entry::flag).transpose()?.unwrap_or(false);
    if to.is_none() && !so_far {
        return Err(entry.problem(format!("{} has no end", entry.key), "add to = …, or so_far = true for an age"));
    }
    Ok(Duration {
        from: settings.need("from")?.text()?.into(),
        to,
        unit: Unit::ALL[settings.need("unit")?.one_of(&Unit::ALL.map(Unit::name))?],
        so_far,
        calendar: settings.text("calendar")?,
    })
}

fn dimension(entry: &Entry<'_>) -> Result<Dimension> {
    let any = entry.settings(&["items", "time", "levels", "number", "ranges", "progress", "removed"])?;
    if let Some(items) = any.get("items") {
        entry.settings(&["items", "removed"])?;
        Ok(Dimension::Data { items: members(items, items.names()?)? })
    } else if let Some(progress) = any.get("progress") {
        entry.settings(&["progress", "removed"])?;
        let mut leaves = Vec::new();
        let stages = stages(progress, 1, &mut leaves)?;
        members(progress, leaves).map(|_| Dimension::Progress { progress: stages })
    } else if any.get("time").or(any.get("levels")).is_some() {
        let settings = entry.settings(&["time", "levels", "removed"])?;
        let levels = settings.need("levels")?;
        let level = |name: &String| TimeLevel::named(name).map_err(|error| levels.explained(&error));
        let levels = members(levels, levels.names()?)?.iter().map(level).collect::<Result<_>>()?;
        Ok(Dimension::Time { time: settings.need("time")?.text()?.into(), levels })
    } else if any.get("number").or(any.get("ranges")).is_some() {
        let list = any.need("ranges")?;
        let ranges: Vec<_> = list.list(&["name", "from", "to"])?.iter().map(range).collect::<Result<_>>()?;
        members(list, ranges.iter().map(|range| range.name.clone()).chain([OUT_OF_RANGE.into()]).collect())?;
        Ok(Dimension::Ranges { number: any.need("number")?.text()?.into(), ranges })
    } else {
        Err(entry.problem(format!("{} is empty", entry.key), "give it items, time, number or progress"))
    }
}

fn range(settings: &Settings<'_>) -> Result<Range> {
    let number = |bound: &Entry<'_>| {
        let fraction = || serde_json::Number::from_f64(bound.value.as_float()?);
        bound.value.as_integer().map(Into::into).or_else(fraction).ok_or_else(|| bound.expected("a number"))
    };
    let [from, to] = ["from", "to"].map(|key| settings.get(key).map(number).transpose());
    let range = Range { name: settings.need("name")?.text()?.into(), from: from?, to: to? };
    match (&range.from, &range.to) {
        (Some(from), Some(to)) if from.as_f64() >= to.as_f64() => {
            Err(settings.need("to")?.problem(format!("{} holds no number", range.name), "make from less than to"))
        }
        _ => Ok(range),
    }
}

fn stages(list: &Entry<'_>, depth: usize, leaves: &mut Vec<String>) -> Result<Vec<Stage>> {
    if depth > STAGE_DEPTH {
        return Err(list.problem(format!("stages are nested over {STAGE_DEPTH} deep"), "flatten some"));
    }
    let stage = |settings: &Settings<'_>| {
        let (name, at) = (settings.need("name")?.text()?.to_owned(), settings.text("at")?);
        let stages = match settings.get("stages") {
            Some(inner) => stages(inner, depth + 1, leaves)?,
            None => {
                settings.need("at")?;
                leaves.push(name.clone());
                Vec::new()
            }
        };
        Ok(Stage { name, at, stages })
    };
    list.list(&["name", "at", "stages"])?.iter().map(stage).collect()
}
