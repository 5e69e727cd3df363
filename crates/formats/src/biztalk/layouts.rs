//! Excel's pivot layouts, which become tiles of their views' dashboards.

use itertools::Itertools;
use milepost_model::definitions::views::Layout;
use milepost_model::names::quote;

use super::cubes::Cube;
use super::definition::Shown;
use super::element::Element;
use super::{Notes, free_name};

/// The two names of `[Dimension].[Level]`.
fn parts(source: &str) -> Option<(&str, &str)> {
    source.strip_prefix('[')?.strip_suffix(']')?.split_once("].[")
}

/// What the fields on one axis show, in order.
fn axis<'a>(table: Element<'a>, orientation: &str) -> Vec<&'a str> {
    let placed = table
        .within("PivotField")
        .filter(|it| it.text_of("Orientation") == orientation && it.child("DataField").is_none());
    let source =
        |field: Element<'a>| field.child("ParentField").or(field.child("SourceName")).map_or("", Element::text);
    placed.sorted_by_key(|field| field.text_of("Position").parse::<i64>().ok()).map(source).collect()
}

/// The error names a field that the cube lacks.
fn layout<'a>(table: Element<'a>, cube: &Cube<'_>, shown: &Shown<'_>) -> Result<Layout, &'a str> {
    let level = |source| parts(source).and_then(|(dimension, level)| cube.level(dimension, level, shown)).ok_or(source);
    let measure = |source| parts(source).and_then(|(_, measure)| cube.measure(measure)).ok_or(source);
    let levels =
        |orientation| axis(table, orientation).into_iter().map(level).process_results(|it| it.unique().collect());
    let measures = axis(table, "Data").into_iter().map(measure).try_collect()?;
    Ok(Layout { dimensions: levels("Row")?, across: levels("Column")?, measures, window: None })
}

pub(super) fn convert(root: Element<'_>, cubes: &[Cube<'_>], all_shown: &mut [Shown<'_>], notes: &mut Notes) {
    for table in root.all("Extension").flat_map(|extension| extension.within("PivotTableView")) {
        let caption = table.within("Caption").last().map(Element::text).filter(|it| !it.is_empty()).unwrap_or("Pivot");
        // Excel leaves the reference empty once a view has been edited. Then the fields tell which cube is meant.
        let candidates =
            cubes.iter().filter(|cube| table.get("CubeRef").is_none_or(|id| cube.element.get("ID") == Some(id)));
        let (fitting, misfits): (Vec<_>, Vec<_>) = candidates
            .map(|cube| layout(table, cube, &all_shown[cube.place]).map(|it| (cube.place, it)))
            .partition_result();
        let mut note = |what: &str| notes.push(format!("the pivot layout {} {what}", quote(caption)));
        match (&fitting[..], &misfits[..]) {
            ([(place, layout)], _) => {
                let layouts = &mut all_shown[*place].facet.layouts;
                layouts.insert(&free_name(caption, |name| layouts.get(name).is_some()), layout.clone());
                if !axis(table, "Page").is_empty() {
                    note("lacks its page fields; slice it in the portal");
                }
            }
            ([], [field]) => note(&format!("is left out, since its cube has no field {}", quote(field))),
            _ => note("is left out, since it does not tell which cube it is of"),
        }
    }
}
