//! Reads from the store, behind the screen that the caller's views make.

use std::sync::Arc;

use milepost_api as api;
use milepost_engine::{Error, Result, Screen, State, Window};
use milepost_model::definitions::Activity;
use milepost_model::names::{quote, same_name};

use crate::view::Context;
use crate::{Queries, Subject};

/// The activity named, or all that the screen shows.
pub(crate) fn shown_activities<'s>(state: &'s State, screen: &Screen, name: Option<&str>) -> Result<Vec<&'s Activity>> {
    let Screen::Windows(windows) = screen else { return state.activities(name) };
    let mut shown = state.activities(None)?;
    shown.retain(|it| {
        windows.iter().any(|window| window.activity == it.no) && name.is_none_or(|name| it.label.answers_to(name))
    });
    match name.filter(|_| shown.is_empty()) {
        Some(name) => {
            Err(Error::Forbidden(format!("no view that you may read here shows an activity {}", quote(name))))
        }
        None => Ok(shown),
    }
}

fn windows(context: &Context, only_view: Option<&str>, activity: Option<&str>) -> Result<Vec<Window>> {
    let (definitions, mut windows) = (context.state.definitions(), Vec::new());
    only_view.map(|name| crate::view::readable_view(definitions, &context.caller, name)).transpose()?;
    let is_meant = |name: &str| context.caller.reads(name) && only_view.is_none_or(|only| same_name(only, name));
    for (name, view) in definitions.views.iter().filter(|(name, _)| is_meant(name)) {
        for (shown, _) in
            definitions.facets(view).filter(|(it, _)| activity.is_none_or(|name| it.label.answers_to(name)))
        {
            windows.push(
                context.lens(&Subject { view: Some(name.into()), activity: Some(shown.name().into()) })?.window()?,
            );
        }
    }
    Ok(windows)
}

impl Queries {
    /// `view` narrows it to one view, and `activity` to one activity.
    pub(crate) async fn screen(&self, view: Option<&str>, activity: Option<&str>) -> Result<Screen> {
        if view.is_none() && self.caller.reads_all() {
            return Ok(Screen::Open);
        }
        let (context, names) = (self.context(self.engine.state()), [view, activity].map(|name| name.map(String::from)));
        // This only plans, and need not wait behind long queries.
        let planning =
            self.runner.runtime().spawn_blocking(move || windows(&context, names[0].as_deref(), names[1].as_deref()));
        Ok(Screen::Windows(Arc::from(planning.await.map_err(Error::internal)??)))
    }

    /// As [`Self::screen`], which must show something of any activity that is named.
    async fn screen_on(&self, activity: Option<&str>) -> Result<Screen> {
        let screen = self.screen(None, activity).await?;
        shown_activities(&self.engine.state(), &screen, activity).map(|_| screen)
    }

    /// `id` may be a token.
    pub async fn instance(&self, activity: String, id: String, query: api::InstanceQuery) -> Result<api::Instance> {
        let screen = self.screen(query.view.as_deref(), None).await?;
        shown_activities(&self.engine.state(), &screen, Some(&activity))?;
        self.engine.instance(screen, activity, id, query).await
    }

    pub async fn notes(&self, query: api::NotesQuery) -> Result<api::Notes> {
        self.engine.notes(self.caller.clone(), self.screen_on(query.activity.as_deref()).await?, query).await
    }

    /// The note is durable when this returns.
    pub async fn add_note(&self, request: api::NewNote) -> Result<api::Note> {
        self.engine.add_note(self.caller.clone(), self.screen_on(Some(&request.activity)).await?, request).await
    }

    /// Those that the caller reads or writes, with the items that it does.
    pub async fn activities(&self) -> Result<api::Activities> {
        let (screen, state) = (self.screen(None, None).await?, self.engine.state());
        let listed = state.listed_activities().filter_map(|activity| {
            let windows = match &screen {
                Screen::Windows(windows) if !self.caller.writes(activity) => {
                    Some(Vec::from_iter(windows.iter().filter(|window| window.activity == activity.no)))
                }
                _ => None,
            };
            (!windows.as_ref().is_some_and(Vec::is_empty)).then(|| describe(activity, windows.as_deref()))
        });
        Ok(api::Activities { activities: listed.collect() })
    }
}

fn describe(activity: &Activity, windows: Option<&[&Window]>) -> api::Activity {
    let items = activity.items_in_use().filter_map(|(no, item)| {
        let name = windows.map_or(Some(&item.label.name), |windows| windows.iter().find_map(|it| it.items.get(&no)))?;
        let former_names = if name == item.name() { item.label.former_names.clone() } else { Vec::new() };
        Some(api::Item {
            name: name.clone(),
            former_names,
            kind: item.kind.to_string(),
            key: activity.keys.contains(&no),
        })
    });
    api::Activity {
        name: activity.name().into(),
        former_names: activity.label.former_names.clone(),
        description: activity.description.clone(),
        zone: activity.zone.clone(),
        built_in: activity.is_tracking(),
        items: items.collect(),
    }
}
