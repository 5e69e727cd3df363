//! What a request is about, and whether its caller may read that.

use milepost_engine::{Caller, Error, Result};
use milepost_model::definitions::views::{Facet, View};
use milepost_model::definitions::{Activity, Definitions};
use milepost_model::names::{quote, same_name, suggest};

/// A view and one of its activities, or an activity with everything shown.
#[derive(Clone, Debug, Default, serde::Deserialize)]
pub struct Subject {
    pub view: Option<String>,
    pub activity: Option<String>,
}

/// It says nothing about what there is beyond the caller's views.
fn refusal(caller: &Caller) -> Error {
    Error::Forbidden(match &caller.rights.views[..] {
        [] => "you may read no view; ask an admin for one".into(),
        views => format!(
            "you may read only through these views: {}; name one, in SQL like \"View\".\"Activity\"",
            views.join(", ")
        ),
    })
}

pub(crate) fn need_all(caller: &Caller) -> Result<()> {
    if caller.reads_all() { Ok(()) } else { Err(refusal(caller)) }
}

/// With its name as defined.
pub(crate) fn readable_view<'d>(
    definitions: &'d Definitions,
    caller: &Caller,
    name: &str,
) -> Result<(&'d str, &'d View)> {
    match definitions.views.named("view", name) {
        found if caller.reads_all() => found.map_err(Error::NotFound),
        Ok(found) if caller.reads(name) => Ok(found),
        _ => Err(refusal(caller)),
    }
}

impl Subject {
    /// With the activity that a request's body names, which must agree with any in its path.
    pub(crate) fn or_named(self, activity: Option<&str>) -> Result<Self> {
        match (&self.activity, activity) {
            (Some(own), Some(other)) if !same_name(own, other) => {
                Err(Error::Invalid(format!("the path names {} and the body {}; name one", quote(own), quote(other))))
            }
            _ => Ok(Self { activity: self.activity.or(activity.map(String::from)), ..self }),
        }
    }

    pub(crate) fn resolve<'d>(
        &self,
        definitions: &'d Definitions,
        caller: &Caller,
    ) -> Result<(&'d Activity, &'d View, &'d Facet)> {
        static WHOLE: std::sync::LazyLock<(View, Facet)> = std::sync::LazyLock::new(Default::default);
        let Some(name) = &self.view else {
            need_all(caller)?;
            let activity = definitions.named(self.activity.as_deref().unwrap_or_default()).map_err(Error::NotFound)?;
            return Ok((activity, &WHOLE.0, &WHOLE.1));
        };
        let (name, view) = readable_view(definitions, caller, name)?;
        let facets: Vec<_> = definitions.facets(view).collect();
        let hint = |wanted| suggest(wanted, facets.iter().map(|(activity, _)| activity.name()));
        let (activity, facet) = match (&self.activity, &facets[..]) {
            (None, [only]) => *only,
            (None, _) => return Err(Error::Invalid(format!("name an activity of {name}; {}", hint("")))),
            (Some(wanted), _) => {
                *(facets.iter().find(|(activity, _)| activity.label.answers_to(wanted))).ok_or_else(|| {
                    Error::NotFound(format!("{name} has no activity {}; {}", quote(wanted), hint(wanted)))
                })?
            }
        };
        Ok((activity, view, facet))
    }
}
