//! Lists, replays and discards rejected events.

use milepost_api::{Discard, Discarded, Mode, Receipt, Rejects, RejectsQuery, Replay};
use milepost_model::names::fold_case;
use milepost_model::time::Time;
use milepost_store::Shelf;

use crate::numbers::sorted_set;
use crate::read::page_size;
use crate::records::{Reject, decode, records_from};
use crate::{Caller, Engine, Error, Result};

const PAGE_BYTES: usize = 16 << 20;

/// Without the escapes that JSON does not need. Many senders write `Müller` as `M\u00fcller`.
fn unescaped(text: &str) -> Option<String> {
    let value = text.contains('\\').then(|| serde_json::from_str::<serde_json::Value>(text).ok());
    value.flatten().map(|value| value.to_string())
}

impl Engine {
    /// A rejected message's text holds its body, and is empty for a caller who may not read those.
    pub async fn rejects(&self, caller: &Caller, query: RejectsQuery) -> Result<Rejects> {
        let reads_bodies = caller.reads_bodies();
        let limit = page_size(query.limit, 100)?;
        self.blocking(move |core| {
            let (store, wanted) = (core.store.snapshot()?, fold_case(query.q.as_deref().unwrap_or_default()));
            let mut page = Rejects { rejects: Vec::new(), total: core.state().progress.rejected, next: None };
            let mut bytes = 0;
            for kept in records_from(&*store, Shelf::Rejects, query.after.map_or(0, |after| after.saturating_add(1))) {
                let (id, Reject { text, error, is_message }) = kept?;
                let text = if is_message && !reads_bodies { String::new() } else { text };
                let mentions = |text: &str| fold_case(text).contains(&*wanted);
                if !(mentions(&text) || mentions(&error) || unescaped(&text).is_some_and(|text| mentions(&text))) {
                    continue;
                }
                if page.rejects.len() == limit || bytes > PAGE_BYTES {
                    page.next = page.rejects.last().map(|reject| reject.id);
                    break;
                }
                bytes += text.len() + error.len();
                page.rejects.push(milepost_api::Reject {
                    id,
                    received_at: Time(id as i64).to_string(),
                    is_message,
                    error,
                    text,
                });
            }
            Ok(page)
        })
        .await
    }

    /// A reject goes in the same commit that takes its event.
    pub async fn replay(&self, request: Replay) -> Result<Receipt> {
        let _mending = self.mending.lock().await;
        let kept = self.kept(request.rejects.iter().map(|reject| reject.id).collect()).await?;
        let fill = move |draft: &mut crate::accept::Draft<'_>| {
            for ((index, new), kept) in (0..).zip(&request.rejects).zip(&kept) {
                draft.add_replay(index, new.id, new.text.as_ref().unwrap_or(&kept.text), kept);
            }
            Ok(())
        };
        self.submit(fill, false, Mode::Direct, None).await
    }

    pub async fn discard(&self, request: Discard) -> Result<Discarded> {
        let _mending = self.mending.lock().await;
        let discarded = self.kept(request.ids.clone()).await?.len() as u64;
        let fill = move |draft: &mut crate::accept::Draft<'_>| {
            request.ids.iter().for_each(|id| draft.forget_reject(*id));
            Ok(())
        };
        self.submit(fill, true, Mode::Direct, None).await?;
        Ok(Discarded { discarded })
    }

    async fn kept(&self, ids: Vec<u64>) -> Result<Vec<Reject>> {
        page_size(Some(ids.len().max(1)), 0)?;
        if sorted_set(&ids).len() < ids.len() {
            return Err(Error::Invalid("a reject is named twice; name each once".into()));
        }
        // A reject from a buffered request has its number before it is in the store.
        self.submit(|_| Ok(()), true, Mode::Direct, None).await?;
        self.blocking(move |core| {
            let found = core.store.snapshot()?.get(Shelf::Rejects, &ids)?;
            let missing =
                |id| Error::NotFound(format!("there is no reject {id}; it may have been replayed or discarded"));
            ids.iter().zip(found).map(|(id, record)| decode(&record.ok_or_else(|| missing(id))?)).collect()
        })
        .await
    }
}
