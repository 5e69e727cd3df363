//! Runs a profile over the stored records.

use std::sync::Arc;

use foldhash::HashMap;
use milepost_api::{self as api, Mode};
use milepost_content::{Body, Text};
use milepost_model::time::Time;
use milepost_model::tracking::{self, Made, Record};
use milepost_store::Index;

use super::trial::{parsed, profile};
use crate::accept::{Draft, Place};
use crate::bodies::body_of;
use crate::numbers::{erased_term, sorted_set};
use crate::parallel::in_shares;
use crate::read::time_given;
use crate::records::{push_event, take_event};
use crate::rows::{Part, Piece};
use crate::{Core, Engine, Result, State};

const RECORDS_PER_STEP: usize = 1024;

impl Engine {
    /// The events are durable and visible when this returns. It can be repeated, since equal events are one.
    pub async fn backfill(&self, name: String, request: api::Backfill) -> Result<api::Backfilled> {
        let (from, to) = (time_given("from", request.from.as_deref())?, time_given("to", request.to.as_deref())?);
        self.blocking(Core::catch_up).await?;
        let state = self.sound_state().await?;
        profile(&state, &name)?;
        let (times, mut done) =
            (from.unwrap_or(Time(i64::MIN))..to.unwrap_or(Time(i64::MAX)), api::Backfilled::default());
        let pieces = state.tracking_pieces();
        let run = Arc::new(Run { state: State { rows: Default::default(), ..State::clone(&state) }, name, times });
        drop(state);
        for piece in pieces {
            let own = run.clone();
            let mut records = self.blocking(move |core| own.records_in(core, &piece)).await?.into_iter();
            while records.len() > 0 {
                let (own, records) = (run.clone(), Vec::from_iter(records.by_ref().take(RECORDS_PER_STEP)));
                let apply = move |core: &Core| {
                    in_shares(&records, RECORDS_PER_STEP / 8, |it| own.apply(core, it)).into_iter().collect()
                };
                let (shares, mut made): (Vec<_>, _) = (self.blocking(apply).await?, Vec::new());
                for (own, counts) in shares {
                    made.extend(own);
                    done += counts;
                }
                if !request.dry_run && !made.is_empty() {
                    let fill = move |draft: &mut Draft<'_>| {
                        draft.head.is_replay = true;
                        draft.add_made(made.iter().cloned(), Place::default());
                        Ok(())
                    };
                    self.submit(fill, false, Mode::Buffered, None).await?;
                }
            }
        }
        self.submit(|_| Ok(()), true, Mode::Direct, None).await.map(|_| done)
    }
}

/// One profile's run over what is stored.
struct Run {
    state: State,
    name: String,
    times: std::ops::Range<Time>,
}

impl Run {
    /// Those that the profile may apply to, encoded.
    fn records_in(&self, core: &Core, piece: &Piece) -> Result<Vec<Vec<u8>>> {
        let (profile, mut records) = (profile(&self.state, &self.name)?, Vec::new());
        piece.each_batch(&self.state.tracking_columns(&[Part::Id, Part::Records]), |batch| {
            (0..batch.num_rows()).try_for_each(|row| {
                core.each_record(&batch, row, |event| {
                    if self.times.contains(&event.at) && profile.may_apply(&Record::of(event)).is_ok() {
                        records.push(push_event(Vec::new(), tracking::ACTIVITY, event));
                    }
                })
            })
        })?;
        Ok(records)
    }

    fn apply(&self, core: &Core, records: &[Vec<u8>]) -> Result<(Vec<Made>, api::Backfilled)> {
        let (profile, mut all, mut done) = (profile(&self.state, &self.name)?, Vec::new(), api::Backfilled::default());
        let mut by_body = HashMap::<_, Vec<_>>::default();
        for record in records {
            let event = take_event(record)?.1;
            by_body.entry(body_of(&event).filter(|_| profile.reads_body())).or_default().push(event);
        }
        let bodies: Vec<_> = by_body.keys().flatten().copied().collect();
        let mut apply = |sha256, bytes: Option<&[u8]>| {
            let text = bytes.map(Text::decode);
            for event in by_body.get(&sha256).into_iter().flatten() {
                let (record, body) = (Record::of(event), text.as_ref().map(Body::new));
                // What the record came with may have led to other events than what is left of it would.
                if body.is_none() && profile.reads_body() {
                    done.without_body += 1;
                } else if profile.may_miss_property(&record) {
                    done.without_property += 1;
                } else if let Ok(made) = profile.apply(&record, body.as_ref()) {
                    done.matched += 1;
                    all.extend(made.into_iter().map(|made| (event.order(), made)));
                }
            }
            Ok(())
        };
        apply(None, None)?;
        let stock = core.stock()?;
        stock.each_body(&bodies, |sha256, body| apply(Some(sha256), Some(body)))?;
        let term = |made: &Made| erased_term(self.state.definitions().activity(profile.activity), &made.id);
        let erased = stock.store.look_up(Index::Mentions, &sorted_set(all.iter().map(|(_, made)| term(made))))?;
        all.retain(|((.., arrival), made)| {
            let own = term(made);
            !erased.iter().any(|(id, at)| *id == own && arrival.0 < *at as i64)
        });
        all.sort_by_key(|(order, _)| *order);
        let good = all.iter().filter(|(_, made)| parsed(made, &self.state.parser).is_ok()).count() as u64;
        (done.events, done.rejected) = (good, all.len() as u64 - good);
        Ok((all.into_iter().map(|(_, made)| made).collect(), done))
    }
}
