//! `milepost convert`.

use std::io::Write;
use std::path::PathBuf;

use anyhow::Result;
use milepost_client::Client;
use milepost_client::api::{Converted, ExportQuery};
use milepost_model::definitions::{Definitions, apply_file};

use crate::output::{Output, printable};

#[derive(clap::Args)]
pub(crate) struct Args {
    /// BAM definition XML, a BAM workbook or a .btt file
    file: PathBuf,
}

/// Reads files of any kind that `deploy` takes.
pub(super) fn read(paths: &[PathBuf], server: Option<&Client>) -> Result<Converted> {
    let deployed = || {
        let (mut definitions, toml) =
            (Definitions::default(), server.map(|client| client.definitions(&ExportQuery::default())));
        apply_file(&mut definitions, &toml.transpose()?.unwrap_or_default(), &[]);
        Ok(definitions)
    };
    let files = paths.iter().map(|path| Ok((path.display().to_string(), super::read_bytes(path)?)));
    milepost_formats::biztalk::convert(files.collect::<Result<_>>()?, &deployed)
}

pub(crate) fn run(args: Args, output: &Output) -> Result<()> {
    let converted = read(&[args.file], None)?;
    if output.is_json() {
        return output.print(&converted, |_| {});
    }
    converted.notes.iter().for_each(|note| eprintln!("Note: {}.", printable(note)));
    Ok(std::io::stdout().write_all(converted.files[0].text.as_bytes())?)
}
