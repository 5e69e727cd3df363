//! The store's side of `find` and of the lists of instances that need attention.

use std::borrow::Cow;
use std::collections::HashSet;

use milepost_api::{Hit, Standing};
use milepost_model::definitions::ActivityNo;
use milepost_model::names::fold_case;
use milepost_model::value::Value;
use milepost_store::Index;

use super::{Candidate, Fetched, Screen, Story};
use crate::numbers::{Term, sorted_set};
use crate::{Engine, Result};

const KEY_HOLDERS_PER_READ: usize = 256;

#[derive(Clone)]
pub struct Search {
    pub screen: Screen,
    pub text: String,
    pub activities: Vec<ActivityNo>,
    /// Looking stops once more hits than this are found.
    pub limit: usize,
}

impl Engine {
    /// The best hits among the instances that the indexes give for the whole text, and `candidates` from a scan.
    pub async fn search(&self, search: Search, candidates: Option<Vec<Candidate>>) -> Result<Vec<Hit>> {
        self.blocking(move |core| {
            let reader = core.reader_behind(search.screen.clone())?;
            let folded = fold_case(&search.text);
            let (mut seen, mut hits) = (HashSet::new(), Vec::new());
            let mut consider = |story: Story<'_>, keys_only: bool| {
                let best =
                    search.activities.contains(&story.activity.no).then(|| best_match(&story, &search.text, &folded));
                if let Some((rank, hit)) = best.flatten().filter(|(rank, _)| !keys_only || rank.is_whole_key())
                    && seen.insert(story.identity())
                {
                    // An order matters more than the many messages that mention it.
                    let is_message = story.activity.is_tracking();
                    hits.push((
                        (is_message && !rank.is_whole_key(), rank, is_message),
                        std::cmp::Reverse(story.extent().1),
                        hit,
                    ));
                }
                hits.len()
            };

            let holders = reader.stock.store.look_up(Index::Mentions, &[Term::Key.of(&search.text)])?;
            let terms: Vec<u64> =
                [Term::Id.of(&search.text)].into_iter().chain(holders.into_iter().map(|pair| pair.1)).collect();
            for terms in terms.chunks(KEY_HOLDERS_PER_READ) {
                let fetched = Fetched::by_terms(&reader, terms.iter().copied(), true)?;
                if fetched.open()?.all().map(|story| consider(story, true)).last() > Some(search.limit) {
                    break;
                }
            }
            if let Some(candidates) = candidates {
                let fetched = Fetched::by_ids(&reader, candidates.iter().map(|candidate| &*candidate.id), true)?;
                let stories = fetched.open()?;
                for candidate in &candidates {
                    stories
                        .locate(candidate.activity, &candidate.id, candidate.run_at)
                        .map(|story| consider(story, false));
                }
                let sealed = reader.stock.store.search_sealed(&folded, search.limit + 1)?;
                let fetched = Fetched::by_ids(&reader, sealed.iter().map(String::as_str), true)?;
                fetched.open()?.all().for_each(|story| _ = consider(story, false));
            }
            hits.sort_by(|a, b| (a.0, a.1, &a.2.standing.id).cmp(&(b.0, b.1, &b.2.standing.id)));
            Ok(hits.into_iter().map(|(.., hit)| hit).collect())
        })
        .await
    }

    /// Where each of `candidates` stands now, in their order.
    pub async fn standings(&self, screen: Screen, candidates: Vec<Candidate>) -> Result<Vec<Standing>> {
        self.blocking(move |core| {
            let ids = sorted_set(candidates.iter().map(|candidate| &*candidate.id));
            let fetched = Fetched::by_ids(&core.reader_behind(screen)?, ids.into_iter(), false)?;
            let stories = fetched.open()?;
            let found = candidates
                .iter()
                .filter_map(|candidate| stories.locate(candidate.activity, &candidate.id, candidate.run_at));
            Ok(found.map(|story| story.standing()).collect())
        })
        .await
    }
}

/// Lower is better.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Rank {
    partial: bool,
    place: Place,
    other_case: bool,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Place {
    Id,
    Token,
    Key,
    Value,
}

impl Rank {
    fn is_whole_key(self) -> bool {
        !self.partial && self.place != Place::Value
    }
}

fn best_match(story: &Story<'_>, text: &str, folded: &str) -> Option<(Rank, Hit)> {
    let activity = story.activity;
    let ids = story.runs().enumerate().map(|(index, (id, _))| match index {
        0 => (Place::Id, "id", id.into(), true),
        _ => (Place::Token, "token", id.into(), true),
    });
    let keys = story
        .history()
        .filter(|_| story.shows_history())
        .flat_map(|event| event.key_values(activity))
        .filter(|(item, _)| !activity.item(*item).label.removed);
    let keys = keys.map(|(item, value)| (Place::Key, activity.item(item).name(), value, true));
    // 19.90 is the same amount as 19.9.
    let as_number = milepost_model::value::parse_decimal(text).ok().map(|number| number.to_string());
    let values = story.values().into_iter().filter(|(_, value)| !matches!(value, Value::Time(_) | Value::Boolean(_)));
    let values = values
        .map(|(item, value)| (Place::Value, activity.item(item).name(), value.text(), matches!(value, Value::Text(_))));

    let properties = story.history().filter(|_| story.is_whole()).flat_map(|event| event.property_texts(activity));
    let properties = properties.map(|(name, value)| (Place::Value, name, value, true));
    let own =
        ids.chain(keys).chain(values).map(|(place, name, value, is_text)| (place, Cow::from(name), value, is_text));

    let ranked = own.chain(properties).filter_map(|(place, name, value, is_text)| {
        let lowered = fold_case(&value);
        let whole = lowered == folded || (!is_text && as_number.as_deref() == Some(&value));
        let rank = Rank { partial: !whole, place, other_case: !value.contains(text) };
        (whole || (is_text && lowered.contains(folded))).then(|| (rank, name, value.to_string()))
    });
    let (rank, matched, value) = ranked.min_by_key(|(rank, ..)| *rank)?;
    Some((rank, Hit { standing: story.standing(), matched: matched.into(), value, exact: !rank.partial }))
}
