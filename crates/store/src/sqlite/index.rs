//! An [`Index`] as sorted runs that never grow.
//!
//! Terms are random, so a B-tree would rewrite nearly every page at each commit once it is large. Instead each
//! commit adds one run, and runs of like size are merged. A run has 2^`bits` blocks, and a term's top bits name
//! its block. A block is a sorted array of 16-byte pairs, little-endian. Empty blocks are not stored.

use rusqlite::{Connection, OptionalExtension, params};

use super::filter::{Filter, FilterCache};
use crate::Index;

pub(super) const SCHEMA: &str = "
    create table index_runs (
        run integer primary key, kind integer not null, pairs integer not null, bits integer not null
    ) strict;
    create table index_blocks (key integer primary key, bytes blob not null) strict;";

const PAIR_BYTES: usize = 16;
const PAIRS_PER_BLOCK: u64 = 100;
const RUNS_PER_MERGE: usize = 8;
/// Larger runs are left alone, which bounds the time that one commit can spend merging.
const MAX_MERGED_RUN_PAIRS: u64 = 2_000_000;
/// A merge holds about this many pairs in memory at once.
const PAIRS_PER_MERGE_STEP: u64 = 100_000;
const BLOCK_KEY_BITS: u32 = 24;
/// The block number under which a run keeps its filter.
const FILTER_BLOCK: u64 = (1 << BLOCK_KEY_BITS) - 1;

type Pair = (u64, u64);

#[derive(Clone, Copy)]
struct Run {
    id: u64,
    pairs: u64,
    bits: u32,
}

impl Run {
    fn key(self, block: u64) -> u64 {
        self.id << BLOCK_KEY_BITS | block
    }

    fn block_of(self, term: u64) -> u64 {
        term.unbounded_shr(64 - self.bits)
    }

    fn level(self) -> u32 {
        self.pairs.max(1).ilog(RUNS_PER_MERGE as u64)
    }
}

fn bits_for(pairs: u64, pairs_per_piece: u64) -> u32 {
    pairs.div_ceil(pairs_per_piece).next_power_of_two().ilog2().min(BLOCK_KEY_BITS - 1)
}

fn decode(bytes: &[u8; PAIR_BYTES]) -> Pair {
    let both = u128::from_le_bytes(*bytes);
    (both as u64, (both >> 64) as u64)
}

fn runs(sql: &Connection, index: Index) -> rusqlite::Result<Vec<Run>> {
    sql.prepare_cached("select run, pairs, bits from index_runs where kind = ? order by run")?
        .query_map([index as u8], |row| Ok(Run { id: row.get(0)?, pairs: row.get(1)?, bits: row.get(2)? }))?
        .collect()
}

/// Calls `visit` with each stored block that may hold some of `terms`, and with those terms.
fn visit_blocks(
    sql: &Connection,
    filters: &FilterCache,
    index: Index,
    terms: &[u64],
    mut visit: impl FnMut(Run, &[u64], &[[u8; PAIR_BYTES]]),
) -> rusqlite::Result<()> {
    let mut select = sql.prepare_cached("select bytes from index_blocks where key = ?")?;
    let (runs, mut passed) = (runs(sql, index)?, Vec::new());
    filters.forget_merged(index, runs.iter().map(|run| run.id));
    for run in runs {
        let load = || select.query_row([run.key(FILTER_BLOCK)], |row| row.get(0).map(Filter::from_bytes));
        let filter = filters.get_or_load(index, run.id, load)?;
        passed.clear();
        passed.extend(terms.iter().filter(|term| filter.may_hold(**term)));
        for wanted in passed.chunk_by(|a, b| run.block_of(*a) == run.block_of(*b)) {
            let read = |row: &rusqlite::Row<'_>| {
                visit(run, wanted, row.get_ref(0)?.as_blob()?.as_chunks().0);
                Ok(())
            };
            select.query_row([run.key(run.block_of(wanted[0]))], read).optional()?;
        }
    }
    Ok(())
}

/// Where a block has the pairs of one term.
fn positions(block: &[[u8; PAIR_BYTES]], term: u64) -> impl Iterator<Item = usize> {
    let start = block.partition_point(|pair| decode(pair).0 < term);
    (start..block.len()).take_while(move |position| decode(&block[*position]).0 == term)
}

pub(super) fn look_up(
    sql: &Connection,
    filters: &FilterCache,
    index: Index,
    terms: &[u64],
) -> rusqlite::Result<Vec<Pair>> {
    let mut found = Vec::new();
    visit_blocks(sql, filters, index, terms, |_, wanted, block| {
        found.extend(wanted.iter().flat_map(|term| positions(block, *term)).map(|position| decode(&block[position])));
    })?;
    found.sort_unstable();
    found.dedup();
    Ok(found)
}

/// A run that shrinks is merged with others of its new size in time. Its filter stays as it is until then.
pub(super) fn remove(
    sql: &Connection,
    filters: &FilterCache,
    index: Index,
    mut pairs: Vec<Pair>,
) -> rusqlite::Result<()> {
    pairs.sort_unstable();
    let mut terms: Vec<u64> = pairs.iter().map(|pair| pair.0).collect();
    terms.dedup();
    let mut thinned = Vec::new();
    visit_blocks(sql, filters, index, &terms, |run, wanted, block| {
        let candidates = wanted.iter().flat_map(|term| positions(block, *term));
        let gone: Vec<_> = candidates.filter(|at| pairs.binary_search(&decode(&block[*at])).is_ok()).collect();
        if !gone.is_empty() {
            let kept = (0..block.len()).filter(|at| gone.binary_search(at).is_err()).flat_map(|at| block[at]);
            thinned.push((run, run.key(run.block_of(wanted[0])), gone.len(), kept.collect::<Vec<u8>>()));
        }
    })?;
    for (run, key, gone, kept) in thinned {
        match kept.is_empty() {
            true => sql.prepare_cached("delete from index_blocks where key = ?")?.execute([key])?,
            false => {
                sql.prepare_cached("update index_blocks set bytes = ? where key = ?")?.execute(params![kept, key])?
            }
        };
        sql.prepare_cached("update index_runs set pairs = pairs - ? where run = ?")?.execute(params![gone, run.id])?;
    }
    Ok(())
}

pub(super) fn add(sql: &Connection, index: Index, mut pairs: Vec<Pair>) -> rusqlite::Result<()> {
    if pairs.is_empty() {
        return Ok(());
    }
    let mut writer = RunWriter::start(sql, index, pairs.len() as u64)?;
    writer.append(&mut pairs)?;
    writer.finish()?;
    loop {
        let mut small = runs(sql, index)?;
        small.retain(|run| run.pairs <= MAX_MERGED_RUN_PAIRS);
        small.sort_by_key(|run| run.level());
        match small.chunk_by(|a, b| a.level() == b.level()).find(|level| level.len() >= RUNS_PER_MERGE) {
            Some(level) => merge(sql, index, level)?,
            None => return Ok(()),
        }
    }
}

fn merge(sql: &Connection, index: Index, inputs: &[Run]) -> rusqlite::Result<()> {
    let total = inputs.iter().map(|run| run.pairs).sum();
    let mut writer = RunWriter::start(sql, index, total)?;
    let mut select = sql.prepare_cached("select bytes from index_blocks where key between ? and ?")?;
    let step_bits = bits_for(total, PAIRS_PER_MERGE_STEP);
    let mut pairs = Vec::new();
    for step in 0..1u64 << step_bits {
        let first = step.unbounded_shl(64 - step_bits);
        let terms = first..=first | u64::MAX >> step_bits;
        for run in inputs {
            let mut rows = select.query([terms.start(), terms.end()].map(|term| run.key(run.block_of(*term))))?;
            while let Some(row) = rows.next()? {
                let (block, _) = row.get_ref(0)?.as_blob()?.as_chunks();
                pairs.extend(block.iter().map(decode).filter(|pair| terms.contains(&pair.0)));
            }
        }
        writer.append(&mut pairs)?;
    }
    writer.finish()?;
    for run in inputs {
        sql.prepare_cached("delete from index_runs where run = ?")?.execute([run.id])?;
        sql.prepare_cached("delete from index_blocks where key between ? and ?")?
            .execute([run.key(0), run.key(FILTER_BLOCK)])?;
    }
    Ok(())
}

struct RunWriter<'a> {
    sql: &'a Connection,
    index: Index,
    run: Run,
    filter: Filter,
}

impl<'a> RunWriter<'a> {
    /// The new run outlives those that it replaces and has a higher ID, so IDs are never used twice.
    fn start(sql: &'a Connection, index: Index, max_pairs: u64) -> rusqlite::Result<Self> {
        let id =
            sql.prepare_cached("select coalesce(max(run), 0) + 1 from index_runs")?.query_row([], |row| row.get(0))?;
        let run = Run { id, pairs: 0, bits: bits_for(max_pairs, PAIRS_PER_BLOCK) };
        Ok(Self { sql, index, run, filter: Filter::for_terms(max_pairs) })
    }

    /// Takes all the pairs of some blocks, which come after the blocks written so far.
    fn append(&mut self, pairs: &mut Vec<Pair>) -> rusqlite::Result<()> {
        pairs.sort_unstable();
        pairs.dedup();
        let mut bytes = Vec::new();
        for block in pairs.chunk_by(|a, b| self.run.block_of(a.0) == self.run.block_of(b.0)) {
            bytes.clear();
            for (term, number) in block {
                bytes.extend((u128::from(*number) << 64 | u128::from(*term)).to_le_bytes());
            }
            self.put(self.run.block_of(block[0].0), &bytes)?;
        }
        pairs.iter().for_each(|(term, _)| self.filter.insert(*term));
        self.run.pairs += pairs.len() as u64;
        pairs.clear();
        Ok(())
    }

    fn put(&self, block: u64, bytes: &[u8]) -> rusqlite::Result<()> {
        self.sql
            .prepare_cached("insert into index_blocks values (?, ?)")?
            .execute(params![self.run.key(block), bytes])?;
        Ok(())
    }

    fn finish(self) -> rusqlite::Result<()> {
        self.put(FILTER_BLOCK, self.filter.bytes())?;
        let row = params![self.run.id, self.index as u8, self.run.pairs, self.run.bits];
        self.sql.prepare_cached("insert into index_runs values (?, ?, ?, ?)")?.execute(row).map(drop)
    }
}
