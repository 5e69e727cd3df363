//! A cube's measures, dimensions and real-time aggregations, which become parts of its view.

use anyhow::{Context, Result, anyhow, bail};
use foldhash::HashMap;
use itertools::Itertools;
use milepost_model::definitions::views::{Dimension, Layout, Named, Range, Stage};
use milepost_model::names::{quote, same_name};
use milepost_model::time_level::TimeLevel;
use milepost_model::value::ItemType;

use super::definition::{Column, Shown};
use super::element::Element;
use super::{Notes, free_name};

/// Bounds this large stand for "no bound".
const ENDLESS: f64 = 1e19;

pub(super) struct Cube<'a> {
    pub(super) element: Element<'a>,
    /// Which `ActivityView` it is of.
    pub(super) place: usize,
    /// Each with its name in the view. Those that were left out are missing.
    measures: Vec<(Element<'a>, String)>,
    dimensions: Vec<(Element<'a>, String)>,
}

/// Alerts and layouts name a part by its name or its ID.
fn find<'c, 'a>(parts: &'c [(Element<'a>, String)], name: &str) -> Option<&'c (Element<'a>, String)> {
    parts.iter().find(|(part, _)| part.get("ID") == Some(name) || same_name(part.get("Name").unwrap_or_default(), name))
}

impl<'a> Cube<'a> {
    pub(super) fn measure(&self, name: &str) -> Option<String> {
        // Every cube has a count of its own.
        let own_count = || ["_Count", "Count"].iter().any(|own| same_name(own, name)).then(|| "count()".into());
        find(&self.measures, name).map(|(_, own)| own.clone()).or_else(own_count)
    }

    pub(super) fn dimension<'s>(
        &self,
        name: &str,
        shown: &'s Shown<'_>,
    ) -> Option<(Element<'a>, &'s str, &'s Dimension)> {
        let (element, own) = find(&self.dimensions, name)?;
        shown.facet.dimensions.named("dimension", own).ok().map(|(own, dimension)| (*element, own, dimension))
    }

    /// What a pivot calls one level of a dimension.
    pub(super) fn level(&self, dimension: &str, level: &str, shown: &Shown<'_>) -> Option<String> {
        match self.dimension(dimension, shown)? {
            (_, own, Dimension::Data { items }) => {
                items.iter().find(|item| same_name(item, &super::own_name(level))).map(|item| format!("{own}.{item}"))
            }
            (element, own, Dimension::Time { .. }) => {
                let named = element.all("TimeLevel").find(|it| it.says("Name", level)).map_or(level, Element::text);
                TimeLevel::named(named).ok().map(|level| format!("{own}.{}", level.name()))
            }
            (_, own, Dimension::Ranges { .. }) => Some(own.into()),
            // The root is "Level 02".
            (_, own, Dimension::Progress { progress }) => {
                let depth =
                    level.rsplit(' ').next()?.parse::<usize>().ok()?.checked_sub(1).filter(|depth| *depth > 0)?;
                Some(progress_level(own, progress, depth))
            }
        }
    }
}

/// The level `depth` steps down, counting the root as 1.
pub(super) fn progress_level(dimension: &str, stages: &[Stage], depth: usize) -> String {
    fn height(stages: &[Stage]) -> usize {
        stages.iter().map(|stage| 1 + height(&stage.stages)).max().unwrap_or(0)
    }
    if depth >= height(stages) { dimension.into() } else { format!("{dimension}.{depth}") }
}

/// Two cubes of one view may use a name for different things.
fn add<T: PartialEq>(parts: &mut Named<T>, element: Element<'_>, part: T, notes: &mut Notes) -> Result<String> {
    let own = free_name(element.name()?, |name| parts.get(name).is_some_and(|other| *other != part));
    notes.extend(
        (own != element.name()?).then(|| format!("{element} is called {}, since its name is taken", quote(&own))),
    );
    parts.insert(&own, part);
    Ok(own)
}

pub(super) fn convert<'a>(
    element: Element<'a>,
    place: usize,
    shown: &mut Shown<'a>,
    notes: &mut Notes,
) -> Result<Cube<'a>> {
    let (mut cube, Shown { facet, columns, .. }) =
        (Cube { element, place, measures: Vec::new(), dimensions: Vec::new() }, &mut *shown);
    facet.bam_cubes.push(element.name()?.into());
    for part in element.children().filter(|part| part.tag() != "RealTimeAggregation") {
        if part.tag() == "Measure" {
            match formula(part, columns)? {
                Some(formula) => cube.measures.push((part, add(&mut facet.measures, part, formula, notes)?)),
                None => notes.push(format!("{part} of {element} is left out, since its alias is not a number")),
            }
        } else {
            match dimension(part, columns, notes)? {
                Some(dimension) => cube.dimensions.push((part, add(&mut facet.dimensions, part, dimension, notes)?)),
                None => notes.push(format!("{part} of {element} is not known, and is left out")),
            }
        }
    }
    for aggregation in element.all("RealTimeAggregation") {
        let named = |tag, parts: &[(Element<'a>, String)]| {
            Vec::from_iter(
                aggregation.all(tag).filter_map(|it| find(parts, it.text())).map(|(_, own)| own.clone()).unique(),
            )
        };
        let (dimensions, measures) = (named("DimensionRef", &cube.dimensions), named("MeasureRef", &cube.measures));
        if dimensions.len() + measures.len() < aggregation.children().count() {
            notes.push(format!("{aggregation} lacks a measure or a dimension that {element} does not have"));
        }
        notes.push(format!(
            "{aggregation} covers the whole online window, since the file does not hold its own; set its `window`"
        ));
        add(&mut facet.aggregations, aggregation, Layout { dimensions, measures, ..Layout::default() }, notes)?;
    }
    Ok(cube)
}

/// `None` if the function does not suit its column.
fn formula(measure: Element<'_>, columns: &HashMap<&str, Column>) -> Result<Option<String>> {
    let function = measure.need("AggregationFunction")?.to_ascii_lowercase();
    // BAM counts instances, whatever alias the measure names.
    if function == "count" {
        return Ok(Some("count()".into()));
    }
    let Column { name, kind } = measure.resolve(measure.need("AliasRef")?, columns, "Alias or Duration of its view")?;
    let suits = match &*function {
        "sum" | "avg" => matches!(kind, ItemType::Integer | ItemType::Float),
        "min" | "max" => *kind != ItemType::Text,
        other => bail!("{} has the function {}; use Count, Sum, Avg, Min or Max", measure.located(), quote(other)),
    };
    Ok(suits.then(|| format!("{function}({name})")))
}

fn dimension(element: Element<'_>, columns: &HashMap<&str, Column>, notes: &mut Notes) -> Result<Option<Dimension>> {
    let column = |id: &str| Ok(element.resolve(id, columns, "Alias or Duration of its view")?.name.clone());
    Ok(Some(match element.tag() {
        "DataDimension" => {
            Dimension::Data { items: element.all("LevelAliasRef").map(|it| column(it.text())).collect::<Result<_>>()? }
        }
        "TimeDimension" => {
            let level =
                |it: Element<'_>| TimeLevel::named(it.text()).map_err(|error| anyhow!("{}: {error}", it.located()));
            let levels = element.all("TimeLevel").map(level).try_collect()?;
            Dimension::Time { time: column(element.need("TimeStampAliasRef")?)?, levels }
        }
        "NumericRangeDimension" => {
            let ranges = element.all("Range").map(|it| range(it, notes)).flatten_ok().try_collect()?;
            Dimension::Ranges { number: column(element.need("NumericAliasRef")?)?, ranges }
        }
        "ProgressDimension" => Dimension::Progress { progress: stages(element, &column)? },
        _ => return Ok(None),
    }))
}

fn range(element: Element<'_>, notes: &mut Notes) -> Result<Option<Range>> {
    let bound = |name| {
        let number = element.get(name).map(|text| text.parse::<f64>().ok().filter(|number| !number.is_nan()));
        let number = number.map(|it| it.with_context(|| format!("the {name} of {} is no number", element.located())));
        anyhow::Ok(number.transpose()?.filter(|number| number.abs() < ENDLESS))
    };
    let (from, to) = (bound("From")?, bound("To")?);
    if from.zip(to).is_some_and(|(from, to)| from >= to) {
        notes.push(format!("{element} holds no number, and is left out"));
        return Ok(None);
    }
    let written = |number: f64| match number.fract() == 0.0 && number.abs() < 1e15 {
        true => Some((number as i64).into()),
        false => serde_json::Number::from_f64(number),
    };
    Ok(Some(Range { name: element.name()?.into(), from: from.and_then(written), to: to.and_then(written) }))
}

fn stages(parent: Element<'_>, column: &impl Fn(&str) -> Result<String>) -> Result<Vec<Stage>> {
    let stage = |it: Element<'_>| {
        Ok(Stage {
            name: it.name()?.into(),
            at: Some(column(it.need("TimeStampAliasRef")?)?),
            stages: stages(it, column)?,
        })
    };
    parent.all("ProgressStage").map(stage).collect()
}
