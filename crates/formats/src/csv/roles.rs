//! Finds the columns that hold the case, the step and the time.

use anyhow::{Context, Result, bail};
use itertools::Itertools;
use milepost_model::names::{fold_case, quote, same_name, suggest};

use crate::Options;
use crate::record::{Record, Roles};

// Each list is in order of preference, in lower case and without punctuation.
const CASE_NAMES: &[&str] = &[
    "caseconceptname",
    "caseid",
    "case",
    "casekey",
    "casenumber",
    "traceid",
    "trace",
    "instanceid",
    "processinstance",
    "fallid",
    "fall",
    "orderid",
    "orderno",
    "ordernumber",
    "order",
    "auftrag",
    "auftragsnummer",
    "auftragsnr",
    "belegnummer",
    "beleg",
    "ticketid",
    "ticket",
    "invoiceid",
    "invoiceno",
    "invoicenumber",
    "invoice",
    "claimid",
    "claim",
    "id",
];
const STEP_NAMES: &[&str] = &[
    "conceptname",
    "activity",
    "activityname",
    "activityen",
    "step",
    "stepname",
    "event",
    "eventname",
    "eventtype",
    "task",
    "taskname",
    "milestone",
    "action",
    "aktivität",
    "aktivitaet",
    "schritt",
    "ereignis",
    "vorgang",
];
const TIME_NAMES: &[&str] = &[
    "timetimestamp",
    "completetimestamp",
    "endtimestamp",
    "timestamp",
    "completetime",
    "endtime",
    "enddate",
    "eventtime",
    "datetime",
    "zeitstempel",
    "zeitpunkt",
    "starttimestamp",
    "starttime",
    "date",
    "datum",
    "time",
    "at",
];
const ID_ENDINGS: [&str; 5] = ["id", "no", "nr", "number", "nummer"];

fn bare(name: &str) -> String {
    fold_case(name).chars().filter(|c| c.is_alphanumeric()).collect()
}

pub(super) fn is_usual_name(name: &str, options: &Options) -> bool {
    [CASE_NAMES, STEP_NAMES, TIME_NAMES].iter().any(|names| names.contains(&&*bare(name)))
        || [&options.case, &options.step, &options.time].into_iter().flatten().any(|given| same_name(given, name))
}

pub(super) fn find(names: &[String], sample: &[Record], options: &Options) -> Result<Roles> {
    let known = || names.iter().map(String::as_str).filter(|name| !name.is_empty());
    let given = |option: &str, name: &Option<String>| {
        let position = |name: &String| {
            let found = names.iter().position(|own| same_name(own, name.trim()));
            found.with_context(|| format!("{option}: there is no column {} ({})", quote(name), suggest(name, known())))
        };
        name.as_ref().map(position).transpose()
    };
    let usual = |list: &[&str]| list.iter().find_map(|usual| names.iter().position(|name| bare(name) == *usual));
    let cells = |column: usize| sample.iter().filter_map(move |record| record.cell(column));
    let holds_times =
        |column: &usize| cells(*column).filter(|cell| super::is_time(cell)).count() * 2 > cells(*column).count();
    let dated: Vec<usize> = (0..names.len()).filter(holds_times).collect();
    let missing = |what: &str, option: &str| {
        format!("cannot tell which column holds {what}; name it with {option} (the columns are {})", known().join(", "))
    };

    let (case, time) = (given("--case", &options.case)?.or(usual(CASE_NAMES)), given("--time", &options.time)?);
    let step = given("--step", &options.step)?.or(usual(STEP_NAMES).filter(|step| !dated.contains(step)));
    let is_table = options.table || !options.milestones.is_empty();
    let time = time.or(usual(TIME_NAMES)).or(dated.iter().copied().exactly_one().ok());
    match (step.filter(|_| !is_table), time) {
        (Some(step), Some(time)) => {
            Ok(Roles { case: case.with_context(|| missing("the case", "--case"))?, step_and_time: Some((step, time)) })
        }
        (Some(_), None) => bail!("{}, or add --table if each row is one instance", missing("the time", "--time")),
        (None, _) if options.time.is_some() && !is_table => bail!(missing("the step", "--step")),
        (None, _) => {
            let identifies =
                |column: &usize| !dated.contains(column) && cells(*column).unique().count() == sample.len();
            let named_as_id = |column: &usize| ID_ENDINGS.iter().any(|ending| bare(&names[*column]).ends_with(ending));
            let first = (0..names.len()).find(|column| !names[*column].is_empty());
            let case = case.or((0..names.len()).filter(identifies).find(named_as_id)).or(first.filter(identifies));
            Ok(Roles {
                case: case.with_context(|| missing("each row's ID", "--case, and a log's step with --step"))?,
                step_and_time: None,
            })
        }
    }
}
