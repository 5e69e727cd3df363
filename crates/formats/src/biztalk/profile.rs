//! A `.btt` file as profiles.
//!
//! A profile sees one record, while BAM's segment spans a service instance whose ID may show at only one point. So the
//! other points report under the service instance's ID, and that point continues to it.

use anyhow::{Result, ensure};
use itertools::Itertools;
use milepost_model::definitions::tracking::{On, Origin, Profile, Related, Term};
use milepost_model::definitions::{Definitions, to_toml};
use milepost_model::limits;
use milepost_model::names::quote;

use super::element::Element;
use super::sources::{self, Point, Service, Shapes, Source};
use super::{Notes, free_name, own_name};

#[derive(Clone, Copy, PartialEq, Eq)]
enum Target {
    Id,
    ContinuationId,
    Continuation,
    Relationship,
    Item,
}

struct Mapping<'a> {
    target: Target,
    /// The item, the continuation's label or the related activity.
    name: &'a str,
    source: Source<'a>,
    /// The file says that the segment ends here.
    ends: bool,
}

impl Mapping<'_> {
    fn term(&self) -> Term {
        let value = Term::Source(self.source.origin.clone().into());
        match self.target {
            Target::Continuation | Target::ContinuationId => Term::Join(vec![Term::Constant(self.name.into()), value]),
            _ => value,
        }
    }
}

fn mappings<'a>(root: Element<'a>, shapes: &Shapes<'a>, notes: &mut Notes) -> Result<Vec<Mapping<'a>>> {
    ensure!(
        root.child("Observer").is_none(),
        "it is a profile's deployed form; give the .btt file that the editor saves"
    );
    ensure!(root.within("DataLevel").count() <= limits::ITEMS_PER_ACTIVITY, "it has too many mappings; split it");
    root.note_others(&["Dimension"], notes);
    let mut mappings = Vec::new();
    for dimension in root.all("Dimension") {
        let (name, kind) = (dimension.name()?, dimension.need("DataType")?);
        let target = match &*kind.to_ascii_lowercase() {
            "traceid" => Some(Target::Id),
            "continuationid" => Some(Target::ContinuationId),
            "continuation" => Some(Target::Continuation),
            "relationship" => Some(Target::Relationship),
            "datetime" | "nvarchar" | "int" | "float" => Some(Target::Item),
            _ => None,
        };
        if dimension.child("DataLevel").is_none() && target != Some(Target::Id) {
            notes.push(format!("{} is not mapped in the file, so no profile sets it", quote(name)));
        }
        for level in dimension.all("DataLevel") {
            let unknown = || anyhow::anyhow!("a profile has no target of the type {}", quote(kind));
            match target.ok_or_else(unknown).and_then(|target| Ok((target, sources::read(level, shapes)?))) {
                Ok((target, sources)) => {
                    let ends = level.says("IsEndActivity", "true");
                    for mut source in sources {
                        match target {
                            // That is what the ID is when none is mapped.
                            Target::Id if source.origin == Origin::Field("instance".into()) => continue,
                            Target::Id | Target::ContinuationId => source.face("in"),
                            Target::Continuation if source.origin == Origin::Field("message".into()) => {
                                source.face("out")
                            }
                            _ => {}
                        }
                        mappings.push(Mapping { target, name, source, ends });
                    }
                }
                Err(error) => {
                    notes.push(format!("the mapping of {} from {level} is left out, since {error}", quote(name)))
                }
            }
            if level.get("ShapeID").is_some_and(|id| shapes[id].is_none()) {
                notes.push(format!("the file does not name the shape that gives {}, so it is read from each message that has it; if that is too many, add the `stage` to its profile", quote(name)));
            }
        }
    }
    Ok(mappings)
}

pub(super) fn convert(root: Element<'_>, notes: &mut Notes) -> Result<String> {
    let (activity, shapes) = (own_name(root.name()?), sources::shapes(root));
    let mappings = mappings(root, &shapes, notes)?;
    let mut services: Vec<&Service<'_>> = Vec::new();
    for Mapping { source, .. } in &mappings {
        services.extend(Some(&source.service).filter(|service| !services.contains(service)));
    }
    let mut definitions = Definitions::default();
    for service in &services {
        let is_two_way = services.iter().any(|other| other.name == service.name && other != service);
        let on = On {
            service: [service.name, service.short_name()].into_iter().dedup().map(String::from).collect(),
            kind: service.kind.filter(|_| is_two_way).map(String::from).into_iter().collect(),
            ..On::default()
        };
        // The other direction of a two-way port is another segment. Records that name no kind still match.
        let other = service.kind.filter(|_| !is_two_way).map(|kind| if kind == "send" { "receive" } else { "send" });
        let own = Term::Source(Origin::Field("instance".into()).into());
        let segment = Segment {
            blank: Profile {
                when: other.map(|kind| sources::unless("kind", &[kind])).into_iter().collect(),
                ..Profile::new(&activity, on, own)
            },
            shapes: &shapes,
            mappings: mappings.iter().filter(|it| it.source.service == **service).collect(),
        };
        for (point, profile) in segment.profiles(notes) {
            let name = format!("{activity}/{}/{point}", service.short_name());
            definitions.profiles.insert(&free_name(&name, |name| definitions.profiles.get(name).is_some()), profile);
        }
    }
    let earlier = toml_edit::Key::new(format!("{activity}/*"));
    Ok(format!(
        "# The file replaces its earlier versions.\n[profiles.{earlier}]\nremoved = true\n\n{}",
        to_toml(&definitions)
    ))
}

/// All that one service's instances report.
struct Segment<'m> {
    /// For all of its records, under the service instance's ID.
    blank: Profile,
    shapes: &'m Shapes<'m>,
    mappings: Vec<&'m Mapping<'m>>,
}

impl Segment<'_> {
    /// Each with a name for its point.
    fn profiles(&self, notes: &mut Notes) -> Vec<(String, Profile)> {
        let of = |target| Vec::from_iter(self.mappings.iter().copied().filter(|it| it.target == target));
        let (ids, tokens) = (of(Target::Id), of(Target::ContinuationId));
        if !ids.is_empty() && !tokens.is_empty() {
            let service = &self.blank.on.service[0];
            notes.push(format!(
                "the ActivityID of {} is left out, since it continues another's instance",
                quote(service)
            ));
        }
        let (begins, ids) = if tokens.is_empty() { (true, ids) } else { (false, tokens) };
        let mut rest = self.mappings.clone();
        rest.retain(|it| !matches!(it.target, Target::Id | Target::ContinuationId));

        let mut profiles = Vec::new();
        for id in &ids {
            let Source { point, origin, .. } = &id.source;
            let mut profile =
                Profile { id: id.term(), begin: begins, end: true, ..point.narrow(&self.blank, self.shapes) };
            match id.source.is_sure() {
                // One service instance may split out many messages, each with values of its own.
                true => self.fill(&mut profile, point, &rest, notes),
                false => profile.when.push(origin.clone().into()),
            }
            profiles.push((format!("ID at {}", point.label()), profile));
        }
        rest.retain(|it| !ids.iter().any(|id| id.source.point == it.source.point && id.source.is_sure()));
        if rest.is_empty() {
            return profiles;
        }
        profiles.iter_mut().for_each(|(_, profile)| profile.tokens.push(Term::Join(vec![self.blank.id.clone()])));

        let mut points: Vec<&Point<'_>> = Vec::new();
        rest.iter().for_each(|it| points.extend(Some(&it.source.point).filter(|point| !points.contains(point))));
        // The file does not give the order of the points. Unless it marks one, the service instance's own end counts.
        let (last, is_alone) = (Point::last(), ids.is_empty() && points.len() == 1);
        let marked = Vec::from_iter(self.mappings.iter().filter(|it| it.ends).map(|it| &it.source.point));
        let ends = if is_alone {
            points.clone()
        } else if marked.is_empty() {
            vec![&last]
        } else {
            marked
        };
        ends.iter().for_each(|end| points.extend(Some(*end).filter(|end| !points.contains(end))));
        for point in points {
            let blank = point.narrow(&self.blank, self.shapes);
            let mut profile = Profile { underway: ids.is_empty(), end: ends.contains(&point), ..blank };
            self.fill(&mut profile, point, &rest, notes);
            profiles.push((point.label(), profile));
        }
        profiles
    }

    fn fill(&self, profile: &mut Profile, point: &Point<'_>, mappings: &[&Mapping<'_>], notes: &mut Notes) {
        for mapping in mappings.iter().filter(|it| it.source.point == *point) {
            let (name, term) = (own_name(mapping.name), mapping.term());
            match mapping.target {
                Target::Continuation => profile.tokens.push(term),
                Target::Relationship => profile.related.push(Related { activity: name, id: term }),
                _ if profile.data.insert(name, term).is_some() => {
                    notes.push(format!(
                        "{} has two sources at {}, and keeps the later",
                        quote(mapping.name),
                        point.label()
                    ));
                }
                _ => {}
            }
        }
    }
}
