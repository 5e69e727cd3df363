//! Values that were masked, so that they also go from the errors and properties that repeat them.

use foldhash::HashSet;
use milepost_content::MASK;

/// Shorter values would match by chance. That does more harm to a property, which may be an ID.
const SHORTEST_IN_ERROR: usize = 3;
const SHORTEST_IN_PROPERTY: usize = 7;
/// Each is looked for in the whole record.
const MOST: usize = 1000;

#[derive(Default)]
pub struct Secrets(Vec<String>);

impl Secrets {
    pub(super) fn add(&mut self, values: impl Iterator<Item = String>) {
        let room = MOST - self.0.len();
        self.0.extend(values.filter(|value| value.len() >= SHORTEST_IN_ERROR && value != MASK).take(room));
    }

    /// For a body in which no one can tell what is secret.
    pub(super) fn add_words_in_both(&mut self, error: &str, body: &str) {
        let parts = |c: char| !c.is_alphanumeric();
        let mut words: HashSet<&str> = error.split(parts).collect();
        self.add(
            body.split(parts).take_while(|_| !error.is_empty()).filter(|word| words.remove(word)).map(String::from),
        );
    }

    pub(super) fn may_be_in(&self, properties: &str) -> bool {
        !properties.is_empty() && self.0.iter().any(|secret| secret.len() >= SHORTEST_IN_PROPERTY)
    }

    /// This and the next give `None` if nothing changes.
    pub(super) fn hidden_in_error(&self, text: &str) -> Option<String> {
        self.hidden(text, SHORTEST_IN_ERROR)
    }

    pub(super) fn hidden_in_property(&self, text: &str) -> Option<String> {
        self.hidden(text, SHORTEST_IN_PROPERTY)
    }

    fn hidden(&self, text: &str, shortest: usize) -> Option<String> {
        let mut covered = Vec::new();
        for (start, found) in self.0.iter().filter(|it| it.len() >= shortest).flat_map(|it| text.match_indices(it)) {
            covered.resize(text.len(), false);
            covered[start..start + found.len()].fill(true);
        }
        let shown = text.char_indices().map(|(at, c)| match covered[at] {
            false => &text[at..at + c.len_utf8()],
            true if at > 0 && covered[at - 1] => "",
            true => MASK,
        });
        (!covered.is_empty()).then(|| shown.collect())
    }
}
