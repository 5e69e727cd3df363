//! The status in Prometheus's text format.

use milepost_api::Status;
use milepost_model::time::Time;

#[derive(Default)]
struct Exposition(String);

type Sample<'a> = (Vec<(&'a str, &'a str)>, f64);

impl Exposition {
    fn family<'a>(&mut self, name: &str, help: &str, samples: impl IntoIterator<Item = Sample<'a>>) {
        let kind = if name.ends_with("_total") { "counter" } else { "gauge" };
        self.0 += &format!("# HELP milepost_{name} {help}\n# TYPE milepost_{name} {kind}\n");
        for (labels, value) in samples {
            let escaped = |text: &str| text.replace('\\', r"\\").replace('"', "\\\"").replace('\n', r"\n");
            let labels: Vec<_> = labels.iter().map(|(key, text)| format!("{key}=\"{}\"", escaped(text))).collect();
            let labels = if labels.is_empty() { String::new() } else { format!("{{{}}}", labels.join(",")) };
            self.0 += &format!("milepost_{name}{labels} {value}\n");
        }
    }
}

pub(crate) fn render(status: &Status) -> String {
    let mut text = Exposition::default();
    for (name, help, value) in [
        ("backlog_events", "Events accepted and not yet visible.", status.backlog),
        ("rejected_events", "Rejected events that are kept.", status.rejected),
        ("faults", "Background jobs that are failing.", status.faults.len() as u64),
        ("definitions_version", "The version of the definitions in force.", status.definitions_version),
    ] {
        text.family(name, help, [(Vec::new(), value as f64)]);
    }

    let activities = || status.activities.iter().map(|activity| (("activity", &*activity.name), activity.counts));
    let by_status = activities().flat_map(|(activity, counts)| {
        [("active", counts.active), ("completed", counts.completed), ("orphan", counts.orphans)]
            .map(|(word, count)| (vec![activity, ("status", word)], count as f64))
    });
    text.family("instances", "Instances by activity and status.", by_status);
    let mut by_activity = |name, help, value: &dyn Fn(&milepost_api::ActivityStatus) -> u64| {
        text.family(name, help, status.activities.iter().map(|it| (vec![("activity", &*it.name)], value(it) as f64)));
    };
    by_activity("conflicts", "Instances with a conflict.", &|activity| activity.counts.conflicts);
    by_activity("events", "Events kept, the archive included.", &|activity| activity.counts.events);
    by_activity("archived_instances", "Completed instances that are in the archive.", &|activity| {
        activity.counts.archived
    });
    by_activity("archive_bytes", "The size of the archive's files.", &|activity| activity.archive_bytes);

    let parts = status.storage.parts().map(|(part, bytes)| (vec![("part", part)], bytes as f64));
    text.family("storage_bytes", "The size of the data on disk.", parts);

    let seconds = |time: &str| Time::parse(time, None).map_or(f64::NAN, |time| time.0 as f64 / 1e6);
    let last_upkeep = status.upkeep.last_at.iter().map(|at| (Vec::new(), seconds(at)));
    text.family("upkeep_last_timestamp_seconds", "When archiving and purging last ended.", last_upkeep);
    let mut by_source = |name, help, value: &dyn Fn(&milepost_api::Source) -> f64| {
        text.family(name, help, status.sources.iter().map(|source| (vec![("source", &*source.name)], value(source))));
    };
    by_source("source_events_total", "Events from the source, without resends.", &|source| source.events as f64);
    by_source("source_resends_total", "Events that the source sent again.", &|source| source.resends as f64);
    by_source("source_silent", "1 if it has been quiet for unusually long.", &|source| source.silent.into());
    by_source("source_last_event_timestamp_seconds", "The source's latest event time.", &|source| {
        seconds(&source.last_event_at)
    });
    by_source("source_last_received_timestamp_seconds", "When the source last sent.", &|source| {
        seconds(&source.last_received_at)
    });
    text.0
}
