//! The options that `pivot`, `search` and `map` share.

use anyhow::{Context, Result};
use milepost_client::Subject;
use milepost_client::api::{Filter, Members, Scalar, Scope};
use milepost_model::names::same_name;

#[derive(clap::Args)]
#[group(id = "scope")]
pub(crate) struct Args {
    activity: String,
    /// Through this view [default: the whole activity]
    #[arg(long, value_name = "NAME")]
    view: Option<String>,
    /// Only this member, such as When.year=2027. Repeat it for more. LEVEL alone is the empty member
    #[arg(long, value_name = "LEVEL=MEMBER")]
    slice: Vec<String>,
    /// Only instances that meet this SQL condition, such as "Amount > 100 and City = 'Oslo'"
    #[arg(long = "where", value_name = "CONDITION", allow_hyphen_values = true)]
    condition: Vec<String>,
    /// Only instances that match this filter, as the API takes it
    #[arg(long, value_name = "JSON")]
    filter: Option<String>,
    /// Leave out completed instances whose last event is older than this, such as "1 hour"
    #[arg(long, value_name = "SPAN")]
    window: Option<String>,
    /// The time that windows and ages count from [default: now]
    #[arg(long, value_name = "TIME")]
    now: Option<String>,
    /// The time zone of days and months [default: the view's, or UTC]
    #[arg(long, value_name = "ZONE")]
    zone: Option<String>,
}

impl Args {
    pub(super) fn subject(&self) -> Subject<'_> {
        Subject { view: self.view.as_deref(), activity: &self.activity }
    }

    pub(super) fn scope(&self) -> Result<Scope> {
        let given = self.filter.as_deref().map(serde_json::from_str).transpose().context("--filter is not a filter")?;
        let conditions = self.condition.iter().map(|sql| Filter { sql: Some(sql.clone()), ..Filter::default() });
        let filters: Vec<Filter> = conditions.chain(given).collect();
        let filter = (!filters.is_empty()).then(|| Filter { all: Some(filters), ..Filter::default() });
        Ok(Scope {
            slices: members(&self.slice),
            filter,
            window: self.window.clone(),
            now: self.now.clone(),
            zone: self.zone.clone(),
        })
    }
}

pub(super) fn members(given: &[String]) -> Members {
    let mut members: Vec<(&str, Vec<Scalar>)> = Vec::new();
    for text in given {
        let (level, member) = text.split_once('=').map_or((&**text, ().into()), |(level, it)| (level, it.into()));
        match members.iter_mut().find(|(other, _)| same_name(other, level.trim())) {
            Some((_, list)) => list.push(member),
            None => members.push((level.trim(), vec![member])),
        }
    }
    members.into_iter().map(|(level, list)| (level.into(), list.into())).collect()
}

/// Splits lists at the commas that are not inside double quotes or brackets.
pub(super) fn names(lists: &[String]) -> Vec<String> {
    let (mut quoted, mut depth) = (false, 0);
    let mut is_separator = |c: char| {
        quoted ^= c == '"';
        depth += i32::from(c == '(' && !quoted) - i32::from(c == ')' && !quoted);
        c == ',' && !quoted && depth <= 0
    };
    let mut names = Vec::new();
    for list in lists {
        names.extend(list.split(&mut is_separator).map(str::trim).filter(|name| !name.is_empty()));
    }
    let unquoted = |name: &str| name.strip_prefix('"').and_then(|name| name.strip_suffix('"')).unwrap_or(name).into();
    names.into_iter().map(unquoted).collect()
}
