//! The server under measurement, as a process of its own.

use std::io::{BufRead, BufReader};
use std::path::Path;
use std::process::{Child, Command, Stdio};

use anyhow::{Context, Result, ensure};
use milepost_client::Client;

use super::figures::Figures;

pub(super) struct Subject {
    process: Child,
    pub(super) client: Client,
    url: String,
    token: String,
}

impl Subject {
    /// Returns when the server answers.
    pub(super) fn start(data: &Path) -> Result<Self> {
        let token = format!("{:032x}", rand::random::<u128>());
        let mut command = Command::new(std::env::current_exe()?);
        command.args(["serve", "--format", "json", "--listen", "127.0.0.1:0", "--data"]).arg(data);
        let mut process = command.env("MILEPOST_ADMIN_TOKEN", &token).stdout(Stdio::piped()).spawn()?;
        let line = process
            .stdout
            .take()
            .and_then(|stdout| BufReader::new(stdout).lines().next())
            .context("the server did not start")??;
        let url = serde_json::from_str::<serde_json::Value>(&line)?["url"].as_str().unwrap_or_default().to_owned();
        let subject = Self { process, client: Client::new(Some(&url), Some(&token)), url, token };
        subject.client.status()?;
        Ok(subject)
    }

    /// Runs one of the program's commands against it.
    pub(super) fn run(&self, args: &[&str], folder: &Path) -> Result<()> {
        let mut command = Command::new(std::env::current_exe()?);
        let ran = command
            .args(args)
            .current_dir(folder)
            .env("MILEPOST_URL", &self.url)
            .env("MILEPOST_TOKEN", &self.token)
            .output()?;
        ensure!(ran.status.success(), "{} failed: {}", args[0], String::from_utf8_lossy(&ran.stderr));
        Ok(())
    }

    pub(super) fn note_peak(&self, figures: &mut Figures, name: &str) {
        if let Some(peak) = self.peak_megabytes() {
            figures.add(name, peak, "MB");
        }
    }

    /// The most memory that the server has held so far. Only Linux tells.
    fn peak_megabytes(&self) -> Option<f64> {
        let status = std::fs::read_to_string(format!("/proc/{}/status", self.process.id())).ok()?;
        let kibibytes = status.lines().find_map(|line| line.strip_prefix("VmHWM:"))?.trim().strip_suffix(" kB")?;
        Some(kibibytes.parse::<f64>().ok()? * 1024.0 / 1e6)
    }
}

/// Kills it, so the next start is a recovery from a crash.
impl Drop for Subject {
    fn drop(&mut self) {
        self.process.kill().ok();
        self.process.wait().ok();
    }
}

pub(super) fn folder_bytes(folder: &Path) -> std::io::Result<u64> {
    let size = |entry: std::io::Result<std::fs::DirEntry>| {
        let entry = entry?;
        // The server may delete a file between the listing and the question.
        if entry.file_type()?.is_dir() {
            folder_bytes(&entry.path())
        } else {
            Ok(entry.metadata().map_or(0, |file| file.len()))
        }
    };
    std::fs::read_dir(folder)?.map(size).sum()
}
