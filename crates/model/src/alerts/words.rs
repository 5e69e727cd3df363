//! A rule in words.

use itertools::Itertools;
use milepost_api::{AlertRule, Filter, Scalar};

fn listed(values: &Scalar, between: &str) -> String {
    values.list().iter().map(|value| if value.is_null() { "empty".into() } else { value.text() }).join(between)
}

fn condition(filter: &Filter) -> String {
    let joined = |filters: &[Filter], word| match filters {
        [only] => condition(only),
        _ => format!("({})", filters.iter().map(condition).join(word)),
    };
    match filter {
        Filter { all: Some(all), .. } => joined(all, " and "),
        Filter { any: Some(any), .. } => joined(any, " or "),
        Filter { not: Some(not), .. } => format!("not ({})", condition(not)),
        Filter { sql: Some(sql), .. } => sql.clone(),
        Filter { field, op, value, .. } => {
            let between = if field.as_deref() == Some("_path") { " → " } else { " or " };
            let value = value.as_ref().map(|value| listed(value, between));
            field.iter().cloned().chain(op.map(|op| op.to_string())).chain(value).join(" ")
        }
    }
}

pub fn summary(rule: &AlertRule) -> String {
    let slices = rule.slice.iter().map(|(level, members)| format!("{level} is {}", listed(members, " or ")));
    let narrowed = rule.when.iter().cloned().chain(rule.filter.iter().map(condition)).chain(slices).join(" and ");
    let subject = rule.activity.as_ref().or(rule.view.as_ref()).cloned().unwrap_or_default();
    let subject = if narrowed.is_empty() { subject } else { format!("{subject} where {narrowed}") };
    let with =
        |word: &str, text: &Option<String>| text.as_ref().map(|text| format!("{word}{text}")).unwrap_or_default();
    match rule {
        AlertRule { overdue: Some(it), .. } => {
            let unless = with(", unless ", &(!it.unless.is_empty()).then(|| it.unless.join(" or ")));
            let working = if it.calendar.is_some() { " of working time" } else { "" };
            format!("{subject}: no {} within {}{working} after {}{unless}", it.to, it.within, it.from)
        }
        AlertRule { measure: Some(measure), above, below, window, .. } => {
            let lines = [above.map(|line| format!("above {line}")), below.map(|line| format!("below {line}"))];
            format!("{subject}: {measure}{} is {}", with(" in the last ", window), lines.iter().flatten().join(" or "))
        }
        AlertRule { expect: Some(it), .. } => {
            let (milestone, since, days) = (with(" ", &it.milestone), with(" from ", &it.since), with(", ", &it.days));
            format!("{subject}: fewer than {}{milestone}{since} by {}{days}", it.at_least, it.by)
        }
        AlertRule { silent: Some(it), .. } => {
            format!("{} falls silent{}", it.source.as_deref().unwrap_or("A source"), with(" for ", &it.period))
        }
        AlertRule { backlog_above: Some(events), .. } => format!("The backlog is above {events} events"),
        AlertRule { rejects: true, .. } => "Events are rejected".into(),
        _ => subject,
    }
}
