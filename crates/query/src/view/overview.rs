//! Checks views when they are deployed, and lists what they offer.

use milepost_api as api;
use milepost_engine::rows::{Column, Table};
use milepost_engine::{Caller, CheckViews, Error, Misfit, Result};
use milepost_model::definitions::views::{Dimension, place};
use milepost_model::definitions::{Activity, Definitions, StoredData, alerts};

use super::{Context, Fit, Lens, Subject};
use crate::export::column_of;
use crate::runner::on_large_stack;
use crate::{Queries, pivot, watch};

impl Queries {
    /// The new version is durable, and every instance follows it, when this returns.
    pub async fn deploy(&self, request: api::Deploy) -> Result<api::Deployed> {
        self.engine.deploy(&self.caller, request, self.view_check()).await
    }

    pub async fn roll_back(&self, request: api::Rollback) -> Result<api::Deployed> {
        self.engine.roll_back(request, self.view_check()).await
    }

    pub(crate) fn view_check(&self) -> impl CheckViews {
        let (engine, session) = (self.engine.clone(), self.runner.session());
        move |definitions: &Definitions| {
            let context = Context::new(session.clone(), engine.clone(), engine.state(), Caller::admin().into());
            on_large_stack(|| misfits(&context, definitions))
        }
    }

    /// Those that the caller may read.
    pub async fn views(&self) -> Result<api::Views> {
        let context = self.context(self.engine.state());
        let list = |_| async move {
            let (definitions, mut views) = (context.state.definitions(), Vec::new());
            for (name, view) in definitions.views.iter().filter(|(name, _)| context.caller.reads(name)) {
                let subjects = definitions
                    .facets(view)
                    .map(|(it, _)| Subject { view: Some(name.into()), activity: Some(it.name().into()) });
                let activities = subjects.map(|subject| context.lens(&subject)?.describe().map_err(Error::Invalid));
                let (description, zone) = (view.description.clone(), view.zone.clone());
                views.push(api::View {
                    name: name.into(),
                    description,
                    zone,
                    activities: activities.collect::<Result<_>>()?,
                });
            }
            Ok(api::Views { views })
        };
        self.runner.run(list).await
    }
}

fn misfits(context: &Context, definitions: &Definitions) -> Vec<Misfit> {
    let mut found = Vec::new();
    for (name, view) in definitions.views.iter() {
        for (activity, facet) in definitions.facets(view) {
            let (lens, mut misfits) = Lens::new(context, definitions, activity, view, facet, blank(activity));
            for (part, layouts) in [("layouts", &facet.layouts), ("aggregations", &facet.aggregations)] {
                for (name, layout) in layouts.iter() {
                    misfits.extend(pivot::check(&lens, &layout.pivot()).err().map(|it| (format!("{part}.{name}"), it)));
                }
            }
            found.extend(
                misfits.into_iter().map(|(part, error)| Misfit { place: place(name, activity.name(), &part), error }),
            );
        }
    }
    // A broken view would only make its alerts seem wrong.
    for (name, rule) in definitions.alerts.iter().take(if found.is_empty() { usize::MAX } else { 0 }) {
        let fault =
            watch::check(rule, definitions, || context.lens_under(definitions, &watch::subject_of(rule), blank));
        found.extend(fault.err().map(|(key, error)| Misfit { place: alerts::place(name, key), error }));
    }
    found
}

fn blank(activity: &Activity) -> Table {
    Table { columns: Column::all(activity, &StoredData::default()), segments: Vec::new() }
}

impl Lens<'_> {
    pub(crate) fn describe(&self) -> Fit<api::ViewActivity> {
        let dimension = |(name, dimension): (&str, &Dimension)| {
            let kind = match dimension {
                Dimension::Data { .. } => "data",
                Dimension::Time { .. } => "time",
                Dimension::Ranges { .. } => "range",
                Dimension::Progress { .. } => "progress",
            };
            let levels = self.declared_levels(name, dimension)?.into_iter().map(|level| level.name).collect();
            Ok(api::Dimension { name: name.into(), kind: kind.into(), levels })
        };
        let measures = self.facet.measures.iter().zip(self.measures(&[])?);
        Ok(api::ViewActivity {
            name: self.activity.name().into(),
            columns: self.shown.iter().map(|field| column_of(&field.name, &field.data_type)).collect(),
            units: self.shown.iter().filter_map(|field| Some((field.name.clone(), field.unit()?))).collect(),
            dimensions: self.facet.dimensions.iter().map(dimension).collect::<Fit<_>>()?,
            measures: measures
                .map(|((name, formula), measure)| api::Measure {
                    name: name.into(),
                    formula: formula.clone(),
                    unit: measure.unit(),
                })
                .collect(),
        })
    }
}
