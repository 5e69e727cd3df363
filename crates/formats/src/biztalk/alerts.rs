//! A BAM definition's alerts. One that cannot be carried over exactly is left out whole, and noted.

use anyhow::{Context, Result, anyhow, bail, ensure};
use foldhash::HashMap;
use itertools::Itertools;
use milepost_api::{AlertRule, Filter, Operator, Priority};
use milepost_model::definitions::views::{Dimension, Named, OUT_OF_RANGE, Stage};
use milepost_model::names::{quote, same_name};
use milepost_model::time::{Period, Time};
use milepost_model::value::{ItemType, Value};

use super::cubes::{Cube, progress_level};
use super::definition::Shown;
use super::element::Element;
use super::{Notes, free_name, own_name};
use crate::spelling::{Extras, SpelledTime};

/// The symbols, and the portal's words without their spaces.
const OPERATORS: [(Operator, &str); 12] = [
    (Operator::Equal, "= == at equals equal isexactly"),
    (Operator::NotEqual, "<> != notequal notequals"),
    (Operator::Less, "< before lessthan"),
    (Operator::AtMost, "<= onorbefore lessthanorequal"),
    (Operator::Greater, "> after greaterthan"),
    (Operator::AtLeast, ">= onorafter greaterthanorequal"),
    (Operator::Contains, "contains"),
    (Operator::NotContains, "doesnotcontain notcontains"),
    (Operator::InLast, "inthelast"),
    (Operator::BeforeLast, "beforethelast"),
    (Operator::Empty, "isempty isnull"),
    (Operator::NotEmpty, "isnotempty isnotnull"),
];

pub(super) fn convert(
    root: Element<'_>,
    cubes: &[Cube<'_>],
    all_shown: &[Shown<'_>],
    places: &HashMap<&str, usize>,
    deployed: &Named<AlertRule>,
    notes: &mut Notes,
) -> Named<AlertRule> {
    let mut rules = Named::default();
    for group in root.all("Alerts").flat_map(|alerts| alerts.all("ViewAlert")) {
        let cube = cubes.iter().find(|cube| cube.element.get("ID") == Some(group.text_of("CubeRef")));
        let only = || all_shown.iter().positions(|shown| shown.view_id == group.text_of("ViewRef")).exactly_one().ok();
        let place = cube.map(|cube| cube.place).or(places.get(group.text_of("ActivityViewRef")).copied()).or_else(only);
        for alert in group.all("AlertInstance") {
            let shown = place.map(|place| &all_shown[place]).context("it names no activity of a view");
            match shown.and_then(|shown| Ok((alert.name()?, rule(group, alert, cube, shown)?))) {
                Ok((name, rule)) => {
                    // BAM's names hold within a view, and ours across all.
                    let is_of_another =
                        |other: &AlertRule| !other.view.iter().zip(&rule.view).any(|(a, b)| same_name(a, b));
                    let own = free_name(name, |name| {
                        rules.get(name).is_some() || deployed.get(name).is_some_and(is_of_another)
                    });
                    notes.extend(
                        (own != name).then(|| format!("{alert} is called {}, since its name is taken", quote(&own))),
                    );
                    notes.extend(people(alert));
                    rules.insert(&own, rule);
                }
                Err(error) => notes.push(format!("{alert} is left out, since {error}")),
            }
        }
    }
    rules
}

fn people(alert: Element<'_>) -> impl Iterator<Item = String> {
    let subscriber =
        |it: Element<'_>| format!("{} {}", it.text_of("UserName"), it.text_of("Address")).trim().to_owned();
    let (owners, subscribers) =
        (alert.within("Owner").map(Element::text).join(", "), alert.within("Subscription").map(subscriber).join(", "));
    let notes = [
        (!subscribers.is_empty()).then(|| {
            format!(
                "{alert} lacks its subscribers ({subscribers}); give it a channel in `notify`, or let them subscribe"
            )
        }),
        (!owners.is_empty()).then(|| format!("{alert} belongs to its file now, and not to {owners}")),
        alert
            .says("Security", "private")
            .then(|| format!("{alert} was private, and is seen by its view's readers now")),
    ];
    notes.into_iter().flatten()
}

fn rule(group: Element<'_>, alert: Element<'_>, cube: Option<&Cube<'_>>, shown: &Shown<'_>) -> Result<AlertRule> {
    let pace = |cap: Element<'_>| {
        let gap = Period::parse(&span("1", cap, "TimeUnit")?).map_err(|error| anyhow!(error))?.micros / 1_000_000;
        anyhow::Ok(format!("{} seconds", (gap / cap.text().parse::<i64>()?.max(1)).max(1)))
    };
    let rule = AlertRule {
        view: Some(shown.view.clone()),
        activity: Some(shown.activity_name.clone()),
        message: alert.text_of("Message").into(),
        priority: match alert.get("Priority") {
            Some("1") => Priority::High,
            Some("3") => Priority::Low,
            _ => Priority::Medium,
        },
        enabled: (alert.says("Enabled", "false") || alert.says("Enabled", "0")).then_some(false),
        at_most_every: group.child("MaxAlertsPerTimeUnit").map(pace).transpose()?,
        ..AlertRule::default()
    };
    match (alert.child("InstanceQuery"), alert.child("AggregationQuery")) {
        (Some(query), _) => Ok(AlertRule { filter: Some(filter(query, shown)?), ..rule }),
        (_, Some(query)) => threshold(query, cube.context("it names no cube")?, shown, rule),
        _ => bail!("it has no query"),
    }
}

fn span(count: &str, element: Element<'_>, unit: &str) -> Result<String> {
    let span = format!("{count} {}s", element.need(unit)?.to_ascii_lowercase());
    Period::parse(&span).map(|_| span.clone()).map_err(|_| anyhow!("{} is no length of time", quote(&span)))
}

fn operator(element: Element<'_>) -> Result<Operator> {
    let given = element.need("Condition")?;
    let word = given.to_ascii_lowercase().replace([' ', '_'], "");
    let found = OPERATORS.iter().find(|(_, words)| words.split(' ').any(|own| own == word));
    found.map(|(operator, _)| *operator).with_context(|| format!("the condition {} is not known", quote(given)))
}

/// AND binds closer than OR. A clause's `Logic` joins it to the next, unless only the other reading makes sense of the last.
fn filter(query: Element<'_>, shown: &Shown<'_>) -> Result<Filter> {
    let clauses = Vec::from_iter(query.within("Filter"));
    let all = |run: &[Element<'_>]| run.iter().map(|it| clause(*it, shown)).try_collect().map(Some);
    let is_or = |clause: &Element<'_>| clause.says("Logic", "OR");
    let joins_back = clauses.last().is_some_and(is_or) && !is_or(&clauses[0]);
    let runs = clauses.chunk_by(|one, next| !is_or(if joins_back { next } else { one }));
    let mut runs: Vec<_> = runs.map(|run| anyhow::Ok(Filter { all: all(run)?, ..Filter::default() })).try_collect()?;
    Ok(match runs.len() {
        0 => Filter { all: Some(Vec::new()), ..Filter::default() },
        1 => runs.remove(0),
        _ => Filter { any: Some(runs), ..Filter::default() },
    })
}

fn clause(element: Element<'_>, shown: &Shown<'_>) -> Result<Filter> {
    let (field, op) = (element.need("Field")?, operator(element)?);
    let named = || shown.columns.values().find(|column| same_name(&column.name, &own_name(field)));
    let (field, kind) = match named().or(shown.columns.get(field)) {
        Some(column) => (column.name.clone(), column.kind),
        None if same_name(field, "ActivityID") => ("_id".into(), ItemType::Text),
        None if same_name(field, "LastModified") => ("_last_at".into(), ItemType::Milestone),
        None => match shown.facet.dimensions.named("", field) {
            Ok((name, Dimension::Progress { .. } | Dimension::Ranges { .. })) => (name.into(), ItemType::Text),
            _ => bail!("its view has no column {}", quote(field)),
        },
    };
    let given = element.get("Value").unwrap_or_default();
    let misfit = || format!("{} is no sure value for {field}", quote(given));
    let value = match (op, kind) {
        (Operator::Empty | Operator::NotEmpty, _) => None,
        (Operator::InLast | Operator::BeforeLast, ItemType::Milestone) => Some(span(given, element, "TimeUnit")?),
        (Operator::Contains | Operator::NotContains, ItemType::Text) => Some(given.into()),
        (Operator::InLast | Operator::BeforeLast | Operator::Contains | Operator::NotContains, _) => {
            bail!("{op} does not suit {field}")
        }
        // BAM does not say what a unit means beside a plain comparison.
        _ if element.get("TimeUnit").is_some() && kind != ItemType::Text && !is_own_unit(element, &field, shown) => {
            bail!("it compares {field} in another unit")
        }
        (_, ItemType::Milestone) => Some(sure_time(given).with_context(misfit)?.to_string()),
        _ => Some(Value::parse(kind, given.into(), None).ok().with_context(misfit)?.to_string()),
    };
    Ok(Filter { field: Some(field), op: Some(op), value: value.as_deref().map(Into::into), ..Filter::default() })
}

fn is_own_unit(clause: Element<'_>, field: &str, shown: &Shown<'_>) -> bool {
    shown.facet.durations.get(field).is_some_and(|it| clause.says("TimeUnit", it.unit.name().trim_end_matches('s')))
}

fn sure_time(text: &str) -> Option<Time> {
    let spelled = SpelledTime::parse(text, Extras::default())?;
    let local = spelled.readings.into_iter().flatten().all_equal_value().ok()?;
    Time::at_offset(local, spelled.offset.unwrap_or(jiff::tz::Offset::UTC)).ok()
}

fn threshold(query: Element<'_>, cube: &Cube<'_>, shown: &Shown<'_>, mut rule: AlertRule) -> Result<AlertRule> {
    let threshold = query.child("Threshold").context("it has no threshold")?;
    let (name, line) =
        (threshold.name()?, threshold.need("Value")?.parse::<f64>().context("its threshold is no number")?);
    rule.measure = Some(cube.measure(name).with_context(|| format!("its cube has no measure {}", quote(name)))?);
    (rule.above, rule.below) = match operator(threshold)? {
        Operator::Greater => (Some(line), None),
        Operator::AtLeast => (Some(line.next_down()), None),
        Operator::Less => (None, Some(line)),
        Operator::AtMost => (None, Some(line.next_up())),
        other => bail!("a measure is watched for passing a line, and not for {other}"),
    };
    let dimension =
        |name: &str| cube.dimension(name, shown).with_context(|| format!("its cube has no dimension {}", quote(name)));
    for slicer in query.within("SlicerDimension") {
        let (_, own, dimension) = dimension(slicer.name()?)?;
        rule.slice.extend(slice(slicer, own, dimension)?.into_iter().map(|(level, member)| (level, member.into())));
    }
    if let Some(window) =
        query.child("TimeWindow").filter(|it| !it.says("Enabled", "false") && !it.says("Enabled", "0"))
    {
        let (.., Dimension::Time { time, .. }) = dimension(window.need("TimeDimension")?)? else {
            bail!("its window is not on a time dimension")
        };
        let length = window.child("TimeWindowDuration").context("its window has no length")?;
        (rule.time, rule.window) = (Some(time.clone()), Some(span(length.text(), length, "Unit")?));
    }
    Ok(rule)
}

/// Levels, each with its member.
fn slice<'a>(slicer: Element<'a>, own: &str, dimension: &'a Dimension) -> Result<Vec<(String, &'a str)>> {
    let name = |level: Element<'a>| level.get("Name").unwrap_or(level.text());
    let levels = Vec::from_iter(slicer.all("Level").filter(|level| !same_name(name(*level), "(All)")));
    let unknown = |member: &str| format!("{own} has no {}", quote(member));
    let Some(last) = levels.last().map(|level| name(*level)) else { return Ok(Vec::new()) };
    match dimension {
        Dimension::Data { items } => {
            let member = |level: &Element<'a>| {
                let item = items.iter().find(|item| same_name(item, &own_name(name(*level))));
                Ok((format!("{own}.{}", item.with_context(|| unknown(name(*level)))?), level.text()))
            };
            levels.iter().map(member).collect()
        }
        // That member's name is translated, and is the only one in brackets.
        Dimension::Ranges { .. } if last.starts_with('(') => Ok(vec![(own.into(), OUT_OF_RANGE)]),
        Dimension::Ranges { ranges, .. } => {
            let range = ranges.iter().find(|range| same_name(&range.name, last)).with_context(|| unknown(last))?;
            Ok(vec![(own.into(), &range.name)])
        }
        Dimension::Progress { progress } => {
            let (depth, stage) = find_stage(progress, last).with_context(|| unknown(last))?;
            Ok(vec![(progress_level(own, progress, depth), &stage.name)])
        }
        Dimension::Time { .. } => {
            ensure!(levels.iter().all(|level| level.text().is_empty()), "it watches one period of {own}");
            Ok(Vec::new())
        }
    }
}

/// With its depth, counting the root as 1.
fn find_stage<'s>(stages: &'s [Stage], name: &str) -> Option<(usize, &'s Stage)> {
    let below = |stage: &'s Stage| find_stage(&stage.stages, name).map(|(depth, stage)| (depth + 1, stage));
    stages.iter().find_map(|stage| if same_name(&stage.name, name) { Some((1, stage)) } else { below(stage) })
}
