//! A roll-up as a tree: pieces make up segments, those blocks, and those the whole. Only what changed is worked out.

use std::hash::BuildHasher;
use std::sync::Arc;

use arrow::array::RecordBatch;
use datafusion::common::runtime::SpawnedTask;
use datafusion::error::Result;
use datafusion::execution::memory_pool::MemoryPool;
use foldhash::quality::FixedState;
use futures::future::BoxFuture;
use futures::{FutureExt, StreamExt, stream};
use milepost_engine::rows::{Column, Piece, Segment};

use super::recipe::Compiled;
use super::{Cells, Grouper, Op};
use crate::runner::explain;
use crate::table::external;

const FAN_OUT: usize = 8;
/// A piece with more unsettled rows is read again each time.
const HELD_ROWS: usize = 4096;
/// Past this, a tree gives up the detail of its older branches.
pub(super) const TREE_BYTES: usize = 40 << 20;

/// The rows that a node is for.
pub(super) enum Span {
    Piece(u64, Piece),
    Segment(Arc<Segment>),
    Block(u64, Vec<Span>),
}

#[derive(Clone)]
pub(super) struct Node {
    /// That of its span, or `None` if its cells depend on the clock.
    identity: Option<u64>,
    pub(super) cells: Cells,
    /// The unsettled rows, which are not in the cells.
    pub(super) held: Vec<RecordBatch>,
    /// Each with its position in the span.
    children: Vec<(usize, Arc<Node>)>,
    /// Its descendants included.
    pub(super) bytes: usize,
}

#[derive(Clone)]
pub(crate) struct Builder {
    pub(super) recipe: Arc<Compiled>,
    pub(super) columns: Vec<Column>,
    pub(super) ops: Vec<Op>,
    pub(super) pool: Arc<dyn MemoryPool>,
    pub(super) threads: usize,
    /// No cells, in the right types.
    pub(super) blank: Cells,
}

impl Span {
    pub(super) fn of(segments: &[Arc<Segment>]) -> Self {
        let block = |spans: Vec<Span>| {
            Self::Block(FixedState::default().hash_one(spans.iter().map(Span::identity).collect::<Vec<_>>()), spans)
        };
        let small = |segments: &[Arc<Segment>]| block(segments.iter().cloned().map(Self::Segment).collect());
        block(
            segments.chunks(FAN_OUT * FAN_OUT).map(|large| block(large.chunks(FAN_OUT).map(small).collect())).collect(),
        )
    }

    fn identity(&self) -> u64 {
        match self {
            Self::Segment(segment) => segment.identity(),
            Self::Piece(identity, _) | Self::Block(identity, _) => *identity,
        }
    }
}

impl Node {
    fn new(identity: Option<u64>, cells: Cells, held: Vec<RecordBatch>, children: Vec<(usize, Arc<Node>)>) -> Self {
        let is_shared = matches!(&children[..], [(_, only)] if Arc::ptr_eq(&only.cells[0], &cells[0]));
        let own = cells.iter().filter(|_| !is_shared).map(|array| array.get_array_memory_size());
        let held_here = held.iter().filter(|_| children.is_empty()).map(RecordBatch::get_array_memory_size);
        let bytes = own.chain(held_here).chain(children.iter().map(|(_, child)| child.bytes)).sum();
        Self { identity, cells, held, children, bytes }
    }

    pub(super) fn is_for(&self, span: &Span) -> bool {
        self.identity == Some(span.identity())
    }

    /// Whether it can ever be used again.
    pub(super) fn lasts(&self) -> bool {
        self.identity.is_some()
    }

    /// With `depth` levels of descendants.
    pub(super) fn cut(&self, depth: usize) -> Arc<Self> {
        let children = self.children.iter().filter(|_| depth > 0).map(|(at, child)| (*at, child.cut(depth - 1)));
        Arc::new(Self::new(self.identity, self.cells.clone(), self.held.clone(), children.collect()))
    }
}

/// New events mostly change the last children, so the first ones lose their detail first.
fn thin(children: &mut Vec<(usize, Arc<Node>)>, room: usize) {
    let is_over = |children: &[(usize, Arc<Node>)]| children.iter().map(|(_, child)| child.bytes).sum::<usize>() > room;
    for depth in [1, 0] {
        for index in 0..children.len() - 1 {
            if !is_over(children) {
                return;
            }
            children[index].1 = children[index].1.cut(depth);
        }
    }
    while is_over(children) {
        children.remove(0);
    }
}

impl Builder {
    pub(super) fn grouper(&self) -> Result<Grouper> {
        Grouper::new(&self.blank, &self.ops, &self.pool)
    }

    /// `old` is the node that was in this place last time. Its descendants may take `room` bytes.
    pub(super) fn build(
        self: Arc<Self>,
        span: Span,
        old: Option<Arc<Node>>,
        room: usize,
    ) -> BoxFuture<'static, Result<Arc<Node>>> {
        if let Some(old) = old.as_ref().filter(|old| old.is_for(&span)) {
            return futures::future::ok(old.clone()).boxed();
        }
        let work = async move {
            let identity = span.identity();
            let spans = match span {
                Span::Piece(_, piece) => return self.leaf(identity, &piece).map(Arc::new),
                Span::Segment(segment) => segment.pieces().map(|piece| Span::Piece(piece.identity(), piece)).collect(),
                Span::Block(_, spans) => spans,
            };
            self.join(identity, spans, old.map(|old| old.children.clone()).unwrap_or_default(), room)
                .await
                .map(Arc::new)
        };
        SpawnedTask::spawn(work)
            .map(|joined| joined.map_err(|error| external(milepost_engine::Error::internal(error)))?)
            .boxed()
    }

    async fn join(
        self: Arc<Self>,
        identity: u64,
        spans: Vec<Span>,
        old: Vec<(usize, Arc<Node>)>,
        room: usize,
    ) -> Result<Node> {
        // Blocks take turns, so that few half-merged results are in memory at once.
        let at_once = if matches!(spans.first(), Some(Span::Block(..))) { 1 } else { self.threads };
        let (count, this) = (spans.len(), self.clone());
        let start = move |(position, span): (usize, Span)| {
            let earlier =
                old.iter().find(|(_, node)| node.is_for(&span)).or(old.iter().find(|(at, _)| *at == position));
            // The last branch must not take the room of all the others.
            this.clone().build(
                span,
                earlier.map(|(_, node)| node.clone()),
                if count == 1 { room } else { TREE_BYTES / 2 },
            )
        };
        let mut built = stream::iter(spans.into_iter().enumerate()).map(start).buffered(at_once).enumerate();
        let (mut grouper, mut identity, mut held, mut children) =
            (self.grouper()?, Some(identity), Vec::new(), Vec::new());
        while let Some((position, child)) = built.next().await {
            let child = child?;
            identity = child.identity.and(identity);
            held.extend(child.held.iter().cloned());
            if count == 1 {
                return Ok(Node::new(identity, child.cells.clone(), held, vec![(position, child)]));
            }
            grouper.add(&child.cells)?;
            children.push((position, child));
            thin(&mut children, room);
        }
        Ok(Node::new(identity, grouper.finish()?, held, children))
    }

    fn leaf(&self, identity: u64, piece: &Piece) -> Result<Node> {
        let (mut grouper, mut held, mut lasts) = (self.grouper()?, Vec::new(), true);
        let mut add = |rows: RecordBatch| {
            let (settled, others) = if lasts { self.recipe.part(rows)? } else { (rows, None) };
            held.extend(others);
            lasts &= held.iter().map(RecordBatch::num_rows).sum::<usize>() <= HELD_ROWS;
            let no_longer_held = held.drain(..if lasts { 0 } else { held.len() });
            no_longer_held.chain([settled]).try_for_each(|rows| grouper.add(&self.recipe.cells(&rows)?))
        };
        piece.each_batch(&self.columns, |rows| add(rows).map_err(explain)).map_err(external)?;
        Ok(Node::new(lasts.then_some(identity), grouper.finish()?, held, Vec::new()))
    }
}
