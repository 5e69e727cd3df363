//! Spreads one piece of work over a few threads.

use std::sync::LazyLock;

static THREADS: LazyLock<usize> = LazyLock::new(|| std::thread::available_parallelism().map_or(1, usize::from).min(4));

/// Gives each share's result, in order. A share has at least `min_share` items, and the caller's thread takes the first.
pub(crate) fn in_shares<'a, T: Sync, R: Send>(
    items: &'a [T],
    min_share: usize,
    work: impl Fn(&'a [T]) -> R + Sync,
) -> Vec<R> {
    let mut shares = items.chunks(items.len().div_ceil(*THREADS).max(min_share).max(1));
    let own = shares.next().unwrap_or_default();
    std::thread::scope(|scope| {
        let helpers: Vec<_> = shares.map(|share| scope.spawn(|| work(share))).collect();
        let first = work(own);
        let others = helpers.into_iter().map(|it| it.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)));
        [first].into_iter().chain(others).collect()
    })
}
