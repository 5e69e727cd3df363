//! The threads: when each wakes, and how they stop.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::thread::JoinHandle;
use std::time::Duration;

use milepost_engine::Result;
use parking_lot::{Condvar, Mutex};

use crate::{Alerts, deadlines, delivery, levels};

pub(crate) const POST_JOB: &str = "making notices";
/// How often a thread looks at the clock. It never sleeps until a time, since the clock may be changed meanwhile.
const TICK: Duration = Duration::from_millis(250);

#[derive(Default)]
pub(crate) struct Bell {
    rung: Mutex<bool>,
    ringing: Condvar,
}

impl Bell {
    pub(crate) fn ring(&self) {
        *self.rung.lock() = true;
        self.ringing.notify_one();
    }

    fn wait(&self) {
        let mut rung = self.rung.lock();
        self.ringing.wait_while_for(&mut rung, |rung| !*rung, TICK);
        *rung = false;
    }
}

pub(crate) struct Workers {
    alerts: Arc<Alerts>,
    stopping: Arc<AtomicBool>,
    threads: Vec<JoinHandle<()>>,
}

impl Workers {
    pub(crate) fn start(alerts: &Arc<Alerts>) -> std::io::Result<Self> {
        let mut workers = Self { alerts: alerts.clone(), stopping: Arc::default(), threads: Vec::new() };
        let (mut timer, mut meter, mut post) =
            (deadlines::Timer::default(), levels::Meter::default(), delivery::Post::default());
        workers.repeat("watching deadlines", |_| None, move |alerts| timer.step(alerts))?;
        workers.repeat("watching totals", |alerts| Some(&alerts.bells.levels), move |alerts| meter.step(alerts))?;
        let notify = move |alerts: &Arc<Alerts>| {
            let gathered = alerts.follow_definitions(&alerts.engine.state()).and_then(|()| alerts.gather());
            post.dispatch(alerts).and(gathered)
        };
        workers.repeat(POST_JOB, |alerts| Some(&alerts.bells.post), notify).map(|()| workers)
    }

    fn repeat(
        &mut self,
        job: &'static str,
        bell: fn(&Alerts) -> Option<&Bell>,
        mut step: impl FnMut(&Arc<Alerts>) -> Result<()> + Send + 'static,
    ) -> std::io::Result<()> {
        let (alerts, stopping) = (self.alerts.clone(), self.stopping.clone());
        let thread = std::thread::Builder::new().name("alerts".into()).stack_size(milepost_query::STACK_BYTES);
        self.threads.push(thread.spawn(move || {
            while !stopping.load(Ordering::SeqCst) {
                match alerts.engine.report(job, || step(&alerts)).and(bell(&alerts)) {
                    Some(bell) => bell.wait(),
                    None => std::thread::sleep(TICK),
                }
            }
        })?);
        Ok(())
    }
}

impl Drop for Workers {
    fn drop(&mut self) {
        self.alerts.engine.set_watcher(None);
        self.stopping.store(true, Ordering::SeqCst);
        self.threads.drain(..).for_each(|thread| _ = thread.join());
    }
}
