//! Returns the definitions to an earlier version, as far as that loses no data.

use super::{Activity, Definitions, ItemNo, Label, StoredData};

/// The definitions that restore `earlier`, and a note for each thing that has to stay as it is.
pub fn roll_back(current: &Definitions, earlier: &Definitions, stored: &[StoredData]) -> (Definitions, Vec<String>) {
    let mut restored = Definitions { activities: current.activities.clone(), ..earlier.clone() };
    let mut notes = Vec::new();
    for (index, activity) in restored.activities.iter_mut().enumerate() {
        let stored = stored.get(index).cloned().unwrap_or_default();
        match earlier.activities.get(index) {
            Some(earlier) => restore_activity(activity, earlier, &stored, &mut notes),
            None if stored.any && !activity.label.removed => {
                notes.push(format!("activity {} stays, because it has data", activity.name()));
            }
            None => activity.label.removed = true,
        }
    }
    // Going back must not start storing what someone has since asked to mask or leave out.
    if current.services != earlier.services {
        restored.services = current.services.clone();
        notes.push("the services' settings stay, because older ones may store more; deploy them to change them".into());
    }
    // Going back must not send notices to where someone has since stopped sending them.
    if current.channels != earlier.channels {
        restored.channels = current.channels.clone();
        notes.push("the channels stay; deploy them to change them".into());
    }
    if current.connections != earlier.connections {
        restored.connections = current.connections.clone();
        notes.push("the connections stay; deploy them to change them".into());
    }
    (restored, notes)
}

fn restore_activity(activity: &mut Activity, earlier: &Activity, stored: &StoredData, notes: &mut Vec<String>) {
    let mut now = std::mem::replace(activity, earlier.clone());
    restore_label(&mut now.label, &earlier.label);
    if now.ids_ignore_case != earlier.ids_ignore_case && stored.any {
        activity.ids_ignore_case = now.ids_ignore_case;
        notes.push(format!("ids of {} stays, because it has data", activity.name()));
    }
    // Going back must not start a purge that someone has since called off.
    if earlier.keep.micros < now.keep.micros {
        notes.push(format!(
            "keep of {} stays {:?}, because {:?} would purge more",
            activity.name(),
            now.keep.text,
            earlier.keep.text
        ));
        activity.keep = now.keep;
    }
    for (index, item) in now.items.iter_mut().enumerate() {
        let Some(earlier) = earlier.items.get(index) else {
            item.label.removed = true;
            continue;
        };
        restore_label(&mut item.label, &earlier.label);
        item.take_first = earlier.take_first;
        if stored.usage(ItemNo(index as u16)).fits(earlier.kind) {
            item.kind = earlier.kind;
        } else {
            let (name, kind, old_kind) = (item.name(), item.kind, earlier.kind);
            notes.push(format!(
                "item {}.{name} stays {kind}, because {old_kind} cannot keep its values",
                activity.name()
            ));
        }
    }
    activity.label = now.label;
    activity.items = now.items;
}

/// Names given in between keep working, since senders may use them.
fn restore_label(label: &mut Label, earlier: &Label) {
    label.rename(&earlier.name);
    label.removed = earlier.removed;
}
