//! Finds the columns that hold the case, the step and the time.

use anyhow::{Context, Result, bail};
use itertools::Itertools;
use milepost_model::names::{quote, same_name, suggest};

use crate::Options;
use crate::record::{Record, Roles};
use crate::spelling::bare;

// Each list is in order of preference, in lower case and without punctuation.
const CASE_NAMES: &str = "caseconceptname caseid case casekey casenumber traceid trace instanceid processinstance fallid fall \
    orderid orderno ordernumber order salesorder purchaseorder auftrag auftragsnummer auftragsnr vbeln belegnummer beleg \
    issuekey ticketid ticket invoiceid invoiceno invoicenumber invoice claimid claim vorgang dossier commande number id";
const STEP_NAMES: &str =
    "conceptname activity activityname activityen step stepname aktivität aktivitaet activité schritt étape";
/// A table may well have a column of these names too.
const WEAK_STEP_NAMES: &str = "event eventname eventtype task taskname milestone action ereignis vorgang";
const TIME_NAMES: &str = "timetimestamp completetimestamp endtimestamp timestamp completetime endtime enddate eventtime datetime \
    zeitstempel zeitpunkt horodatage starttimestamp starttime date datum time at";

pub(super) fn is_usual_name(name: &str, options: &Options) -> bool {
    let bare = bare(name);
    [CASE_NAMES, STEP_NAMES, WEAK_STEP_NAMES, TIME_NAMES]
        .iter()
        .flat_map(|names| names.split(' '))
        .any(|usual| usual == bare)
        || [&options.case, &options.step, &options.time].into_iter().flatten().any(|given| same_name(given, name))
}

fn known(names: &[String]) -> impl Iterator<Item = &str> {
    names.iter().map(String::as_str).filter(|name| !name.is_empty())
}

pub(super) fn column_named(names: &[String], name: &str) -> Result<usize> {
    let found = names.iter().position(|own| same_name(own, name.trim()));
    found.with_context(|| format!("there is no column {} ({})", quote(name), suggest(name, known(names))))
}

pub(super) fn find(names: &[String], sample: &[Record], options: &Options) -> Result<Roles> {
    let given = |name: &Option<String>| name.as_ref().map(|name| column_named(names, name)).transpose();
    let (case, step, time) = (given(&options.case)?, given(&options.step)?, given(&options.time)?);
    let cells = |column: usize| sample.iter().filter_map(move |record| record.cell(column));
    let holds_times =
        |column: &usize| cells(*column).filter(|cell| super::is_time(cell)).count() * 2 > cells(*column).count();
    let dated: Vec<usize> = (0..names.len()).filter(holds_times).collect();
    let bare_names: Vec<String> = names.iter().map(|name| bare(name)).collect();
    let usual =
        |list: &'static str| list.split(' ').filter_map(|usual| bare_names.iter().position(|name| name == usual));
    let missing = |what: &str, option: &str| {
        format!(
            "cannot tell which column holds {what}; name it with {option} (the columns are {})",
            known(names).join(", ")
        )
    };

    let is_free = |column: &usize| !dated.contains(column) && ![case, step].contains(&Some(*column));
    let sure_step = step.or(usual(STEP_NAMES).find(is_free));
    // Milepost's own exports call it so.
    let case = case.or(names.iter().position(|name| name == "_id"));
    let case = case.or(usual(CASE_NAMES).filter(is_free).find(|column| Some(*column) != sure_step));
    let looks_like_table = dated.len() > 1 && time.is_none() && case.is_some_and(|case| cells(case).all_unique());
    let weak_step = usual(WEAK_STEP_NAMES).filter(is_free).find(|column| !looks_like_table && Some(*column) != case);
    let is_table = options.table || !options.milestones.is_empty();
    match (
        sure_step.or(weak_step).filter(|_| !is_table),
        time.or(usual(TIME_NAMES).next()).or(dated.iter().copied().exactly_one().ok()),
    ) {
        (Some(step), Some(time)) => {
            Ok(Roles { case: case.with_context(|| missing("the case", "--case"))?, step_and_time: Some((step, time)) })
        }
        (Some(_), None) => bail!("{}, or add --table if each row is one instance", missing("the time", "--time")),
        (None, _) if time.is_some() => bail!(missing("the step", "--step")),
        (None, _) => {
            // Any other column with unique values could as well be a material's number as the order's.
            let first = (0..names.len()).find(|column| !names[*column].is_empty() && !dated.contains(column));
            Ok(Roles { case: case.or(first).with_context(|| missing("each row's ID", "--case"))?, step_and_time: None })
        }
    }
}
