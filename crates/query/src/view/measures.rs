//! Reads measures such as `p95(LeadTime)`.

use milepost_model::names::{quote, suggest};

use super::{Field, Fit, Lens, Role};

const FUNCTIONS: [&str; 9] = ["count", "distinct", "sum", "avg", "min", "max", "median", "p95", "omitted"];

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Function {
    Count,
    Distinct,
    Sum,
    Avg,
    Min,
    Max,
    /// From 0 to 1.
    Percentile(f64),
    /// The active instances that lack a duration.
    Omitted,
}

pub(crate) struct Measure {
    pub(crate) name: String,
    pub(crate) function: Function,
    /// `None` counts instances.
    pub(crate) field: Option<Field>,
}

fn function(name: &str) -> Fit<Function> {
    let percent = name.strip_prefix('p').and_then(|digits| digits.parse::<f64>().ok());
    Ok(match name {
        "count" => Function::Count,
        "distinct" | "count_distinct" => Function::Distinct,
        "sum" => Function::Sum,
        "avg" => Function::Avg,
        "min" => Function::Min,
        "max" => Function::Max,
        "median" => Function::Percentile(0.5),
        "omitted" => Function::Omitted,
        _ => match percent {
            Some(percent @ 0.0..=100.0) => Function::Percentile(percent / 100.0),
            Some(_) => return Err(format!("{name} is no percentile; write p0 to p100, such as p99.9")),
            None => return Err(format!("there is no function {}; {}", quote(name), suggest(name, FUNCTIONS))),
        },
    })
}

impl Measure {
    pub(super) fn parse<'f>(name: &str, formula: &str, field: impl Fn(&str) -> Fit<&'f Field>) -> Fit<Self> {
        let call = formula.trim().strip_suffix(')').and_then(|call| call.split_once('('));
        let (called, argument) =
            call.ok_or_else(|| format!("{} is not a measure; write it like count() or sum(Amount)", quote(formula)))?;
        let (mut function, mut argument) = (function(&called.trim().to_lowercase())?, argument.trim());
        if let (Function::Count, Some((word, rest))) = (function, argument.split_once(' '))
            && word.eq_ignore_ascii_case("distinct")
            && field(argument).is_err()
        {
            (function, argument) = (Function::Distinct, rest.trim());
        }
        if function == Function::Count && matches!(argument, "" | "*") {
            return Ok(Self { name: name.into(), function, field: None });
        }
        if argument.contains(')') && !argument.starts_with('"') && field(argument).is_err() {
            return Err(format!("{} is more than one function of one column; use SQL for that", quote(formula)));
        }
        let unquoted = argument.strip_prefix('"').and_then(|inner| inner.strip_suffix('"'));
        let field = field(&unquoted.map_or(argument.into(), |inner| inner.replace("\"\"", "\"")))?;
        match function {
            Function::Count | Function::Distinct => field,
            Function::Min | Function::Max => {
                field.must_be(field.is_time() || field.number().is_ok(), "a number, a duration or a milestone")?
            }
            Function::Omitted => field.must_be(matches!(field.role, Role::Duration { .. }), "a duration")?,
            Function::Sum | Function::Avg | Function::Percentile(_) => field.number()?,
        };
        Ok(Self { name: name.into(), function, field: Some(field.clone()) })
    }

    pub(crate) fn unit(&self) -> Option<String> {
        let counts = matches!(self.function, Function::Count | Function::Distinct | Function::Omitted);
        self.field.as_ref().filter(|_| !counts)?.unit()
    }
}

impl Lens<'_> {
    /// The view's measures if `names` is empty, and a count if it has none.
    pub(crate) fn measures(&self, names: &[String]) -> Fit<Vec<Measure>> {
        let declared = |(name, formula): (&str, &String)| Measure::parse(name, formula, |name| self.source(name));
        let asked = |name: &str| match self.facet.measures.named("measure", name) {
            Ok(measure) => declared(measure),
            Err(unknown) if !name.contains('(') => Err(format!("{unknown} (or write one, such as count())")),
            Err(_) => Measure::parse(name, name, |name| self.field(name)),
        };
        match names {
            [] if self.facet.measures.is_empty() => Ok(vec![asked("count()")?]),
            [] => self.facet.measures.iter().map(declared).collect(),
            names => names.iter().map(|name| asked(name)).collect(),
        }
    }
}
