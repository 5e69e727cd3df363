//! `milepost send` and `milepost messages send`.

use std::io::BufRead;
use std::path::PathBuf;

use anyhow::{Context, Result, bail, ensure};
use milepost_client::Client;
use milepost_client::api::Mode;
use milepost_model::json::{CUT_SHORT, Pieces, is_cut_short};
use milepost_model::limits;
use serde::de::IgnoredAny;

use crate::output::{Output, counted};
use crate::sender::{Sender, Stream, fail_on_rejections, send_all};

#[derive(clap::Args)]
pub(crate) struct Args {
    /// NDJSON or a JSON array, of any size, gzipped or not. `-` is standard input
    file: PathBuf,
    /// `direct` returns when the events are visible, `buffered` when they are on disk
    #[arg(long, default_value_t, value_parser = super::word::<Mode>(Mode::WORDS))]
    mode: Mode,
    /// For a file that is not UTF-8 and has no byte-order mark, such as windows-1252
    #[arg(long)]
    encoding: Option<String>,
}

pub(crate) fn run(args: &Args, kind: Stream, client: &Client, output: &Output) -> Result<()> {
    let mut text = super::open_text(&args.file, args.encoding.as_deref())?;
    let name = args.file.to_string_lossy().to_lowercase();
    let is_table =
        [".csv", ".tsv", ".xes", ".xlsx"].iter().any(|ending| name.trim_end_matches(".gz").ends_with(ending));
    ensure!(
        !is_table || text.fill_buf()?.starts_with(b"{"),
        "this is not JSON; logs and tables load with `milepost import`"
    );
    let (noun, max_bytes) = match kind {
        Stream::Events => ("event", limits::EVENT_BYTES),
        Stream::Messages => ("record", limits::REQUEST_BYTES),
    };
    let receipt =
        send_all(client, kind, args.mode, |sender| stream(text, super::is_stdin(&args.file), max_bytes, sender))?;
    output.print(&receipt, |page| page.line(format!("{} accepted.", counted(receipt.accepted, noun))))?;
    fail_on_rejections(&receipt)
}

/// `live` input may pause at any time, so what has come is sent before waiting for more.
fn stream(mut text: Box<dyn BufRead>, live: bool, max_bytes: usize, sender: &mut Sender) -> Result<()> {
    let (mut pending, mut lines_before, mut next_try) = (Vec::new(), 0, 0);
    let (mut first, mut last) = (None, None);
    loop {
        let more = text.fill_buf().with_context(|| format!("cannot read past line {lines_before}"))?;
        let (count, ends_piece) = (more.len(), more.contains(&b'\n') || more.ends_with(b"}"));
        (first, last) = (first.or(more.trim_ascii().first().copied()), more.trim_ascii().last().copied().or(last));
        pending.extend(more);
        text.consume(count);
        // Reading a long piece again for each part that comes would take quadratic time.
        if count > 0 && pending.len() < next_try && !(live && ends_piece) {
            continue;
        }
        let mut pieces = Pieces::<IgnoredAny>::up_to(max_bytes, &pending, count == 0);
        for piece in pieces.by_ref() {
            sender.push(lines_before + piece.line, &pending[piece.range])?;
        }
        let (offset, line) = pieces.resume_point();
        pending.drain(..offset);
        (lines_before, next_try) = (lines_before + line - 1, 2 * pending.len());
        ensure!(
            pending.len() <= 4 * max_bytes,
            "line {}: this is not JSON, or an event far over {max_bytes} bytes; logs and tables load with `milepost import`",
            lines_before + 1
        );
        match (count, live) {
            (0, _) if is_cut_short(first.as_ref(), last.as_ref()) => bail!(CUT_SHORT),
            (0, _) => return Ok(()),
            (_, true) => sender.flush()?,
            (_, false) => {}
        }
    }
}
