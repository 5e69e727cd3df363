//! The node's time.

use std::sync::atomic::{AtomicI64, Ordering};

use milepost_model::time::Time;

/// Hands out times that rise strictly, even when the system clock is set back.
pub(crate) struct Clock(AtomicI64);

impl Clock {
    pub(crate) fn after(last: Time) -> Self {
        Self(AtomicI64::new(last.0))
    }

    pub(crate) fn now() -> Time {
        jiff::Timestamp::now().into()
    }

    /// Catches up with the system clock. A request does so once, before it takes its stamps.
    pub(crate) fn advance(&self) {
        self.0.fetch_max(Self::now().0, Ordering::Relaxed);
    }

    /// A stamp on its own.
    pub(crate) fn tick(&self) -> Time {
        self.advance();
        self.stamp()
    }

    pub(crate) fn stamp(&self) -> Time {
        Time(self.0.fetch_add(1, Ordering::Relaxed) + 1)
    }
}
