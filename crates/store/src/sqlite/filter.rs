//! A Bloom filter for each index run, so that a look-up reads the disk only for runs that hold its terms.
//!
//! A term sets five bits of one 64-bit word. Words are in the order of the terms, so a sorted batch reads the
//! filter from front to back. At two bytes a term, about one absent term in 200 passes.

use std::collections::BTreeMap;
use std::sync::Arc;

use parking_lot::Mutex;

use crate::Index;

const TERMS_PER_WORD: u64 = 4;

pub(super) struct Filter(Vec<u8>);

impl Filter {
    pub(super) fn for_terms(count: u64) -> Self {
        Self(vec![0; count.div_ceil(TERMS_PER_WORD).max(1) as usize * 8])
    }

    pub(super) fn from_bytes(bytes: Vec<u8>) -> Self {
        Self(bytes)
    }

    pub(super) fn bytes(&self) -> &[u8] {
        &self.0
    }

    fn word_and_bits(&self, term: u64) -> (usize, u64) {
        let word = (u128::from(term) * (self.0.len() / 8) as u128) >> 64;
        (word as usize, (0..5).fold(0, |bits, slice| bits | 1 << (term >> (6 * slice) & 63)))
    }

    pub(super) fn insert(&mut self, term: u64) {
        let (word, bits) = self.word_and_bits(term);
        let word = &mut self.0.as_chunks_mut().0[word];
        *word = (u64::from_le_bytes(*word) | bits).to_le_bytes();
    }

    pub(super) fn may_hold(&self, term: u64) -> bool {
        let (word, bits) = self.word_and_bits(term);
        self.0.as_chunks().0.get(word).is_none_or(|word| u64::from_le_bytes(*word) & bits == bits)
    }
}

/// The filters of committed runs, by run.
#[derive(Default)]
pub(super) struct FilterCache(Mutex<BTreeMap<u64, (Index, Arc<Filter>)>>);

impl FilterCache {
    pub(super) fn get_or_load<E>(
        &self,
        index: Index,
        run: u64,
        load: impl FnOnce() -> Result<Filter, E>,
    ) -> Result<Arc<Filter>, E> {
        if let Some((_, filter)) = self.0.lock().get(&run) {
            return Ok(filter.clone());
        }
        let filter = Arc::new(load()?);
        self.0.lock().insert(run, (index, filter.clone()));
        Ok(filter)
    }

    /// `current` is a snapshot's runs of `index`. Runs newer than those are kept, since the snapshot may be an old one.
    pub(super) fn forget_merged(&self, index: Index, current: impl Iterator<Item = u64>) {
        let current: Vec<u64> = current.collect();
        self.0
            .lock()
            .retain(|run, (own, _)| *own != index || current.last() < Some(run) || current.binary_search(run).is_ok());
    }
}
