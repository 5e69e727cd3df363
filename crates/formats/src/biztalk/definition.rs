//! A BAM definition's activities and views.

use anyhow::{Context, Result, bail, ensure};
use foldhash::HashMap;
use itertools::Itertools;
use milepost_model::definitions::views::{Duration, Facet, RESERVED, Unit, View};
use milepost_model::definitions::{Activity, ActivityNo, Definitions, Item, ItemNo, Label};
use milepost_model::limits;
use milepost_model::names::{fold_case, quote, same_name};
use milepost_model::value::ItemType;

use super::element::Element;
use super::{Notes, alerts, cubes, earlier, free_name, layouts, own_name};

/// An alias, a group or a duration.
pub(super) struct Column {
    pub(super) name: String,
    pub(super) kind: ItemType,
}

/// An `ActivityView`.
pub(super) struct Shown<'a> {
    pub(super) view: String,
    pub(super) view_id: &'a str,
    pub(super) activity: ActivityNo,
    pub(super) activity_name: String,
    pub(super) facet: Facet,
    /// By ID.
    pub(super) columns: HashMap<&'a str, Column>,
}

/// An activity's number, and its items by ID.
type Numbers<'a> = (ActivityNo, HashMap<&'a str, ItemNo>);

pub(super) fn convert(root: Element<'_>, before: &Definitions, notes: &mut Notes) -> Result<String> {
    root.note_others(&["Activity", "View", "Cube", "Alerts", "Extension"], notes);
    for (tag, limit) in [("Activity", limits::ACTIVITIES), ("View", limits::NAMED_PARTS), ("Cube", limits::NAMED_PARTS)]
    {
        ensure!(root.all(tag).count() <= limit, "it has over {limit} of {tag}; split it");
    }
    let (mut definitions, mut numbers) = (Definitions::default(), HashMap::default());
    for element in distinct(root, &["Activity"])? {
        let (activity, items) = activity(element, ActivityNo(definitions.activities.len() as u16), notes)?;
        numbers.insert(element.need("ID")?, (activity.no, items));
        definitions.activities.push(activity);
    }
    ensure!(!numbers.is_empty(), "it defines no activity");
    let (mut all_shown, mut places) = (Vec::<Shown<'_>>::new(), HashMap::default());
    for view in distinct(root, &["View"])? {
        view.note_others(&["ActivityView"], notes);
        for element in view.all("ActivityView") {
            let numbers = element.resolve(element.need("ActivityRef")?, &numbers, "Activity")?;
            let shown = shown(view, element, definitions.activity(numbers.0), numbers, &all_shown, notes)?;
            places.insert(element.need("ID")?, all_shown.len());
            all_shown.push(shown);
        }
    }
    let mut all_cubes = Vec::new();
    for element in root.all("Cube") {
        let place = *element.resolve(element.need("ActivityViewRef")?, &places, "ActivityView")?;
        all_cubes.push(cubes::convert(element, place, &mut all_shown[place], notes)?);
    }
    layouts::convert(root, &all_cubes, &mut all_shown, notes);
    definitions.alerts = alerts::convert(root, &all_cubes, &all_shown, &places, &before.alerts, notes);
    for Shown { view: name, activity, facet, .. } in all_shown {
        let mut view: View = definitions.views.get(&name).cloned().unwrap_or_default();
        view.facets.insert(activity, facet);
        definitions.views.insert(&name, view);
    }
    earlier::as_toml(definitions, before, notes)
}

/// The children with these tags, whose names must differ.
fn distinct<'a>(parent: Element<'a>, tags: &[&str]) -> Result<Vec<Element<'a>>> {
    let children = Vec::from_iter(parent.children().filter(|child| tags.contains(&child.tag())));
    ensure!(children.len() <= limits::ITEMS_PER_ACTIVITY, "{} has too many parts; split it", parent.located());
    match children.iter().duplicates_by(|child| fold_case(child.get("Name").unwrap_or_default())).next() {
        Some(again) => bail!("{} has the name of an earlier one; rename it", again.located()),
        None => Ok(children),
    }
}

/// Senders and exports go on using a name that had to change.
fn label(element: Element<'_>, notes: &mut Notes) -> Result<Label> {
    let (name, mut label) = (element.name()?, Label::new(&noted_name(element, notes)?));
    label.former_names.extend((label.name != name).then(|| name.into()));
    Ok(label)
}

pub(super) fn noted_name(element: Element<'_>, notes: &mut Notes) -> Result<String> {
    let own = own_name(element.name()?);
    notes.extend((own != element.name()?).then(|| format!("{element} is called {own}, since no name starts with _")));
    Ok(own)
}

fn activity<'a>(
    element: Element<'a>,
    no: ActivityNo,
    notes: &mut Notes,
) -> Result<(Activity, HashMap<&'a str, ItemNo>)> {
    element.note_others(&["Checkpoint", "Index"], notes);
    let (label, zone) = (label(element, notes)?, Some("UTC".into()));
    let (mut activity, mut items) =
        (Activity { label, zone, ids_ignore_case: true, ..Activity::new(no, "") }, HashMap::default());
    for checkpoint in distinct(element, &["Checkpoint"])? {
        let kind = match &*checkpoint.need("DataType")?.to_ascii_uppercase() {
            "DATETIME" => ItemType::Milestone,
            "NVARCHAR" => ItemType::Text,
            "INT" => ItemType::Integer,
            "FLOAT" => ItemType::Float,
            other => bail!(
                "{} has the DataType {}; use DATETIME, NVARCHAR, INT or FLOAT",
                checkpoint.located(),
                quote(other)
            ),
        };
        items.insert(checkpoint.need("ID")?, ItemNo(activity.items.len() as u16));
        activity.items.push(Item { label: self::label(checkpoint, notes)?, ..Item::new("", kind) });
    }
    for reference in element.all("Index").flat_map(|index| index.all("CheckpointRef")) {
        let item = *reference.resolve(reference.text(), &items, "Checkpoint of its activity")?;
        // Times and measurements are searched by range, which needs no index here.
        if matches!(activity.item(item).kind, ItemType::Text | ItemType::Integer) && !activity.keys.contains(&item) {
            activity.keys.push(item);
        }
    }
    Ok((activity, items))
}

fn view_name(view: Element<'_>, activity: &Activity, earlier: &[Shown<'_>], notes: &mut Notes) -> Result<String> {
    let (name, id) = (view.name()?, view.need("ID")?);
    let is_taken = |name: &str| {
        let clashes = |it: &Shown<'_>| same_name(&it.view, name) && (it.view_id != id || it.activity == activity.no);
        RESERVED.contains(&&*fold_case(name)) || earlier.iter().any(clashes)
    };
    let own = free_name(name, is_taken);
    let why = "the name is reserved, or the view has the activity twice";
    notes.extend(
        (own != name).then(|| format!("{view} shows {} as the view {}, since {why}", activity.name(), quote(&own))),
    );
    Ok(own)
}

fn shown<'a>(
    view: Element<'a>,
    element: Element<'a>,
    activity: &Activity,
    (_, items): &Numbers<'a>,
    earlier: &[Shown<'_>],
    notes: &mut Notes,
) -> Result<Shown<'a>> {
    element.note_others(&["Alias", "Duration"], notes);
    let (own_view, mut facet, mut columns) =
        (view_name(view, activity, earlier, notes)?, Facet::default(), HashMap::default());
    let bam_name = format!("{}_{}", view.name()?, element.name()?);
    facet.bam_name = Some(bam_name).filter(|name| *name != facet.name_in_bam(&own_view, activity));
    let (aliases, durations): (Vec<_>, Vec<_>) =
        distinct(element, &["Alias", "Duration"])?.into_iter().partition(|it| it.tag() == "Alias");
    for alias in aliases {
        let member =
            |it: Element<'a>| it.resolve(it.text(), items, "Checkpoint of its activity").map(|no| activity.item(*no));
        let members: Vec<&Item> = alias.all("CheckpointRef").map(member).try_collect()?;
        let (name, first) = (noted_name(alias, notes)?, members.first());
        let kind = first.with_context(|| format!("{} has no CheckpointRef", alias.located()))?.kind;
        if members.len() > 1 && members.iter().all(|item| item.kind == ItemType::Milestone) {
            facet.groups.insert(&name, members.iter().map(|item| item.name().to_owned()).unique().collect());
        } else {
            notes.extend(
                (members.len() > 1)
                    .then(|| format!("{alias} joins items that are not milestones, and shows only the first")),
            );
            facet.aliases.insert(&name, members[0].name().into());
        }
        columns.insert(alias.need("ID")?, Column { name, kind });
    }
    // With one that is renamed, all stay aliases, which keeps the order of the columns.
    let keeps_names = facet.aliases.iter().all(|(name, item)| name == item);
    let plain = if keeps_names { std::mem::take(&mut facet.aliases) } else { Default::default() };
    facet.show = Some(plain.iter().map(|(name, _)| name.into()).collect());
    for duration in durations {
        let [from, to] =
            ["FromAliasRef", "ToAliasRef"].map(|end| duration.resolve(duration.text_of(end), &columns, "Alias"));
        let (from, to, word) = (from?.name.clone(), Some(to?.name.clone()), duration.need("TimeResolution")?);
        let unit = Unit::ALL.into_iter().find(|unit| unit.name().eq_ignore_ascii_case(&format!("{word}s")));
        let unit = unit.with_context(|| {
            format!("{} is in {}; use Day, Hour, Minute or Second", duration.located(), quote(word))
        })?;
        let name = noted_name(duration, notes)?;
        facet.durations.insert(&name, Duration { from, to, unit, so_far: false, calendar: None });
        columns.insert(duration.need("ID")?, Column { name, kind: ItemType::Float });
    }
    let (view_id, activity_name) = (view.need("ID")?, activity.name().into());
    Ok(Shown { view: own_view, view_id, activity: activity.no, activity_name, facet, columns })
}
