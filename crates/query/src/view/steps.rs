//! The milestones that instances passed, as far as a view shows them.

use std::collections::BTreeMap;
use std::sync::Arc;

use arrow::array::{Array, ArrayRef, AsArray, BooleanBuilder};
use arrow::datatypes::{DataType, TimestampMicrosecondType};
use datafusion::logical_expr::Expr;
use milepost_api::{Operator, Scalar};
use milepost_engine::rows::{Part, steps_in};
use milepost_engine::{Candidate, Engine, Result};
use milepost_model::definitions::{ActivityNo, ItemNo};
use milepost_model::time::Time;

use super::{Fit, Lens, Role, kernel, stored};
use crate::table::external;

pub(crate) struct Steps {
    engine: Arc<Engine>,
    activity: ActivityNo,
    /// The milestones shown, each under its name in the view.
    pub(crate) names: BTreeMap<ItemNo, String>,
}

impl Steps {
    /// What [`Self::each_row`] wants first.
    pub(crate) fn inputs() -> Vec<Expr> {
        [Part::Steps, Part::Id, Part::RunAt].map(stored).into()
    }

    pub(crate) fn each_row(&self, inputs: &[ArrayRef], mut take: impl FnMut(usize, &[(ItemNo, Time)])) -> Result<()> {
        let (packed, ids) = (inputs[0].as_binary_view(), inputs[1].as_string_view());
        let (starts, mut steps) = (inputs[2].as_primitive::<TimestampMicrosecondType>(), Vec::new());
        for row in 0..packed.len() {
            let instance = || Candidate {
                activity: self.activity,
                id: ids.value(row).into(),
                run_at: Some(Time(starts.value(row))),
            };
            let long = packed.is_null(row).then(|| self.engine.steps(&instance())).transpose()?;
            steps.clear();
            steps.extend(
                steps_in(long.as_deref().unwrap_or(packed.value(row)))
                    .filter(|(item, _)| self.names.contains_key(item)),
            );
            take(row, &steps);
        }
        Ok(())
    }
}

impl Lens<'_> {
    pub(crate) fn steps(&self) -> Steps {
        let milestones = self.shown.iter().rev().filter(|field| field.is_time()).filter_map(|field| match field.role {
            Role::Item(item) => Some((item, field.name.clone())),
            _ => None,
        });
        Steps { engine: self.context.engine.clone(), activity: self.activity.no, names: milestones.collect() }
    }

    /// Whether an instance's path is these steps, or has them in a row.
    pub(super) fn follows_path(&self, op: Operator, names: &[Scalar]) -> Fit<Expr> {
        let item = |name: &Scalar| match self.field(&name.text())?.milestone()? {
            super::Field { role: Role::Item(item), .. } => Ok(*item),
            other => Err(format!("{} is no step; name a milestone", other.name)),
        };
        let (wanted, steps) = (names.iter().map(item).collect::<Fit<Vec<_>>>()?, self.steps());
        let fits: fn(&[ItemNo], &[ItemNo]) -> bool = match op {
            Operator::Equal => |path, wanted| path == wanted,
            Operator::StartsWith => <[_]>::starts_with,
            Operator::EndsWith => <[_]>::ends_with,
            Operator::Contains => {
                |path, wanted| wanted.is_empty() || path.windows(wanted.len()).any(|part| part == wanted)
            }
            _ => return Err(format!("_path has no operator {op}; use =, contains, starts-with or ends-with")),
        };
        let name = format!("path {op} {wanted:?} among {:?}", steps.names.keys());
        Ok(kernel(name, DataType::Boolean, Steps::inputs(), move |inputs| {
            let (mut matches, mut path) = (BooleanBuilder::new(), Vec::new());
            let judge = |_, passed: &[(ItemNo, Time)]| {
                path.clear();
                path.extend(passed.iter().map(|(item, _)| *item));
                matches.append_value(fits(&path, &wanted));
            };
            steps.each_row(inputs, judge).map_err(external)?;
            Ok(Arc::new(matches.finish()))
        }))
    }
}
