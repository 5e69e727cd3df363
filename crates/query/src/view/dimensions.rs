//! The levels of dimensions.

use std::sync::Arc;

use arrow::array::{AsArray, StringViewArray, UInt32Array};
use arrow::compute::take;
use arrow::datatypes::{DataType, TimestampMicrosecondType};
use datafusion::logical_expr::{Case, Expr, lit};
use foldhash::HashMap;
use itertools::Itertools;
use milepost_model::definitions::views::{Dimension, OUT_OF_RANGE, Range, Stage};
use milepost_model::names::{quote, same_name, suggest};
use milepost_model::time::Time;
use milepost_model::time_level::TimeLevel;

use super::field::text;
use super::{Field, Fit, Lens, Role, kernel};

/// The first member whose condition holds.
fn first_of(name: &str, cases: impl Iterator<Item = (Expr, String)>, members: Vec<String>) -> Field {
    let cases = cases.map(|(condition, member)| (condition.into(), text(&member).into()));
    Field {
        role: Role::Listed(members),
        ..Field::new(name, Expr::Case(Case::new(None, cases.collect(), None)), DataType::Utf8View)
    }
}

impl Lens<'_> {
    /// Outermost first. A range or progress dimension's last level has the dimension's own name.
    pub(super) fn declared_levels(&self, name: &str, dimension: &Dimension) -> Fit<Vec<Field>> {
        match dimension {
            Dimension::Data { items } => {
                items.iter().map(|item| self.source(item).map(|it| it.called(&format!("{name}.{}", it.name)))).collect()
            }
            Dimension::Time { time, levels } => {
                let time = self.source(time)?.milestone()?;
                Ok(levels.iter().map(|level| self.time_level(name, time, *level)).collect())
            }
            Dimension::Ranges { number, ranges } => {
                Ok(vec![self.ranges(name, self.source(number)?.number()?, ranges)?])
            }
            Dimension::Progress { progress } => {
                let mut leaves = Vec::new();
                self.collect_leaves(progress, &[], &mut leaves)?;
                let depth = leaves.iter().map(|(_, path)| path.len()).max().unwrap_or(1);
                let level = |level: usize| {
                    // A leaf above this level stands for itself.
                    let member = |path: &[&str]| path[level.min(path.len()) - 1].to_owned();
                    let cases = leaves.iter().rev().map(|(reached, path)| (reached.clone(), member(path)));
                    let name = if level == depth { name.into() } else { format!("{name}.{level}") };
                    first_of(&name, cases, leaves.iter().map(|(_, path)| member(path)).collect())
                };
                Ok((1..=depth).map(level).collect())
            }
        }
    }

    /// The range dimensions, then the leaves of the progress dimensions.
    pub(crate) fn listed_dimensions(&self) -> Vec<Field> {
        let all = self.facet.dimensions.iter().sorted_by_key(|(_, it)| matches!(it, Dimension::Progress { .. }));
        let last_levels = all.filter_map(|(name, it)| self.declared_levels(name, it).ok()?.pop());
        last_levels
            .filter(|level| matches!(level.role, Role::Listed(_)) && self.facet.dimensions.get(&level.name).is_some())
            .collect()
    }

    pub(crate) fn all_levels(&self) -> Vec<Field> {
        self.facet.dimensions.iter().flat_map(|(name, it)| self.declared_levels(name, it)).flatten().collect()
    }

    /// Each leaf's condition, and the names that lead to it.
    fn collect_leaves<'s>(
        &self,
        stages: &'s [Stage],
        above: &[&'s str],
        leaves: &mut Vec<(Expr, Vec<&'s str>)>,
    ) -> Fit<()> {
        for stage in stages {
            let path = [above, &[&*stage.name]].concat();
            let milestone = stage.at.as_ref().map(|at| self.source(at)?.milestone()).transpose()?;
            self.collect_leaves(&stage.stages, &path, leaves)?;
            leaves
                .extend(milestone.filter(|_| stage.stages.is_empty()).map(|at| (at.expr.clone().is_not_null(), path)));
        }
        Ok(())
    }

    fn ranges(&self, name: &str, number: &Field, ranges: &[Range]) -> Fit<Field> {
        let mut cases = Vec::new();
        for range in ranges {
            let [from, to] = [&range.from, &range.to]
                .map(|bound| bound.as_ref().map(|bound| number.literal(&bound.to_string(), &self.zone)).transpose());
            let from = from?.map_or(number.expr.clone().is_not_null(), |from| number.expr.clone().gt_eq(from));
            cases.push((from.and(to?.map_or(lit(true), |to| number.expr.clone().lt(to))), range.name.clone()));
        }
        cases.push((number.expr.clone().is_not_null(), OUT_OF_RANGE.into()));
        let members = cases.iter().map(|(_, member)| member.clone()).collect();
        Ok(first_of(name, cases.into_iter(), members))
    }

    fn time_level(&self, dimension: &str, time: &Field, level: TimeLevel) -> Field {
        let zone = self.zone.clone();
        let name = format!("{}_in_{:?}", level.name(), zone.iana_name().ok_or(zone.to_fixed_offset().ok()));
        let members = kernel(name, DataType::Utf8View, vec![time.expr.clone()], move |times| {
            let (mut known, mut members, mut last) = (HashMap::default(), Vec::new(), None);
            let mut position = |time: Time| {
                let tick = level.tick(time, &zone);
                // Neighbouring rows are mostly of one day.
                let (_, position) = *last.insert(last.filter(|(last, _)| *last == tick).unwrap_or_else(|| {
                    let add = || {
                        members.push(level.member(time, tick.1));
                        members.len() as u32 - 1
                    };
                    (tick, *known.entry(tick).or_insert_with(add))
                }));
                position
            };
            let times = times[0].as_primitive::<TimestampMicrosecondType>();
            let positions: UInt32Array = times.iter().map(|time| time.map(|time| position(Time(time)))).collect();
            Ok(Arc::new(take(&StringViewArray::from_iter_values(members), &positions, None)?))
        });
        Field {
            role: Role::Period(level),
            ..Field::new(&format!("{dimension}.{}", level.name()), members, DataType::Utf8View)
        }
    }

    /// What a pivot means by `name`: a dimension, one of its levels, a column, or a level of a milestone.
    pub(crate) fn levels(&self, name: &str) -> Fit<Vec<Field>> {
        if let Ok((name, dimension)) = self.facet.dimensions.named("dimension", name) {
            let levels = self.declared_levels(name, dimension)?;
            return Ok(match (dimension, levels.last()) {
                (Dimension::Progress { .. }, Some(last)) => vec![last.clone()],
                (_, Some(only)) if levels.len() == 1 => vec![only.called(name)],
                _ => levels,
            });
        }
        if let Ok(field) = self.field(name) {
            return Ok(vec![field.clone()]);
        }
        let mut known = Vec::new();
        for (own, dimension) in self.facet.dimensions.iter() {
            known.push(own.to_owned());
            for level in self.declared_levels(own, dimension)? {
                if same_name(&level.name, name) {
                    return Ok(vec![level]);
                }
                known.push(level.name);
            }
        }
        let (whole, level) = name.rsplit_once('.').unwrap_or_default();
        let time = match self.facet.dimensions.named("dimension", whole) {
            Ok((own, Dimension::Time { time, .. })) => Some(self.source(time)?.called(own)),
            _ => self.field(whole).ok().filter(|field| field.is_time()).cloned(),
        };
        let known = known.iter().chain(self.shown.iter().map(|field| &field.name)).unique();
        match time {
            Some(time) => Ok(vec![self.time_level(&time.name, &time, TimeLevel::named(level)?)]),
            None => Err(format!(
                "there is no dimension or column {}; {}",
                quote(name),
                suggest(name, known.map(|it| &**it))
            )),
        }
    }

    pub(crate) fn level(&self, name: &str) -> Fit<Field> {
        self.levels(name)?.into_iter().exactly_one().map_err(|levels| {
            format!("{} has several levels; name one of {}", quote(name), levels.map(|level| level.name).join(", "))
        })
    }

    /// What a search means by `name`: a column, or else one level.
    pub(crate) fn column_or_level(&self, name: &str) -> Fit<Field> {
        self.field(name).cloned().or_else(|_| self.level(name))
    }
}
