//! What the benchmark has measured.

use std::time::Instant;

use anyhow::Result;

pub(super) const QUERY_RUNS: u64 = 9;

#[derive(serde::Serialize)]
pub(super) struct Figure {
    pub(super) name: String,
    pub(super) value: f64,
    pub(super) unit: &'static str,
}

#[derive(Default)]
pub(super) struct Figures(pub(super) Vec<Figure>);

impl Figures {
    pub(super) fn add(&mut self, name: impl Into<String>, value: f64, unit: &'static str) {
        let name = name.into();
        eprintln!("measured: {name}");
        self.0.push(Figure { name, value, unit });
    }

    /// The time that this fraction of the runs, given in seconds, stayed within.
    pub(super) fn add_quantile(&mut self, name: impl Into<String>, times: &mut [f64], fraction: f64) {
        times.sort_by(f64::total_cmp);
        self.add(name, times[((times.len() - 1) as f64 * fraction).ceil() as usize] * 1000.0, "ms");
    }

    /// The median of several runs. Each gets its number.
    pub(super) fn time(&mut self, name: &str, run: impl Fn(u64) -> Result<()>) -> Result<()> {
        let mut times = (0..QUERY_RUNS).map(|index| seconds(|| run(index))).collect::<Result<Vec<_>>>()?;
        self.add_quantile(name, &mut times, 0.5);
        Ok(())
    }

    /// For work that leaves something for the next time.
    pub(super) fn time_first_and_later(&mut self, name: &str, run: impl Fn() -> Result<()>) -> Result<()> {
        self.add(format!("{name}, the first time"), seconds(&run)? * 1000.0, "ms");
        self.time(name, |_| run())
    }
}

pub(super) fn seconds(work: impl FnOnce() -> Result<()>) -> Result<f64> {
    let started = Instant::now();
    work().map(|()| started.elapsed().as_secs_f64())
}
