//! Checks views when they are deployed, and lists what they offer.

use milepost_api as api;
use milepost_engine::rows::{Column, Table};
use milepost_engine::{CheckViews, Error, Misfit, Result};
use milepost_model::definitions::views::{Dimension, place};
use milepost_model::definitions::{Definitions, StoredData};

use super::{Context, Fit, Lens, Subject};
use crate::Queries;
use crate::export::column_of;
use crate::runner::on_large_stack;

impl Queries {
    /// The new version is durable, and every instance follows it, when this returns.
    pub async fn deploy(&self, request: api::Deploy) -> Result<api::Deployed> {
        self.engine.deploy(request, self.view_check()).await
    }

    pub async fn roll_back(&self, request: api::Rollback) -> Result<api::Deployed> {
        self.engine.roll_back(request, self.view_check()).await
    }

    pub(crate) fn view_check(&self) -> impl CheckViews {
        let (engine, session) = (self.engine.clone(), self.runner.session());
        move |definitions: &Definitions| {
            let context = Context::new(session.clone(), engine.clone(), engine.state());
            on_large_stack(|| misfits(&context, definitions))
        }
    }

    pub async fn views(&self) -> Result<api::Views> {
        let (engine, state) = (self.engine.clone(), self.engine.state());
        let list = |session| async move {
            let (context, mut views) = (Context::new(session, engine, state), Vec::new());
            let definitions = context.state.definitions();
            for (name, view) in definitions.views.iter() {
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
            let table = Table { columns: Column::all(activity, &StoredData::default()), segments: Vec::new() };
            let (_, misfits) = Lens::new(context, definitions, activity, view, facet, table);
            found.extend(
                misfits.into_iter().map(|(part, error)| Misfit { place: place(name, activity.name(), &part), error }),
            );
        }
    }
    found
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
