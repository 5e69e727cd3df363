//! `milepost deploy`.

use std::path::PathBuf;

use anyhow::{Result, bail};
use miette::{GraphicalReportHandler, LabeledSpan, MietteDiagnostic, NamedSource, Report};
use milepost_client::api::{Converted, Deploy, Deployed, File, FileError};
use milepost_client::{Client, Error};

use crate::output::{Output, counted, printable};

#[derive(clap::Args)]
pub(crate) struct Args {
    /// TOML, BAM definition XML, BAM workbooks or .btt. Applied in order, all or none. What they do not mention stays
    #[arg(required = true, value_name = "FILE")]
    files: Vec<PathBuf>,
    /// Show the changes, and make none
    #[arg(long)]
    dry_run: bool,
}

pub(crate) fn run(args: &Args, client: &Client, output: &Output) -> Result<()> {
    let Converted { files, notes } = super::convert::read(&args.files, Some(client))?;
    let request = Deploy { files, dry_run: args.dry_run };
    let deployed = show_mistakes(client.deploy(&request), &request.files, output)?;
    print(&Deployed { notes, ..deployed }, args.dry_run, output)
}

/// If the server found mistakes in the files, each is shown in its place.
pub(super) fn show_mistakes<T>(outcome: milepost_client::Result<T>, files: &[File], output: &Output) -> Result<T> {
    match outcome {
        Err(Error::Refused(problem)) if !problem.errors.is_empty() => {
            output.print(&problem, |_| {})?;
            for error in &problem.errors {
                eprintln!("{}", show_in_file(error, files)?);
            }
            bail!("nothing was deployed, because of {}", counted(problem.errors.len() as u64, "mistake"))
        }
        outcome => Ok(outcome?),
    }
}

fn show_in_file(error: &FileError, files: &[File]) -> Result<String> {
    let text = files.iter().find(|file| file.name == error.file).map_or("", |file| &file.text);
    // Control characters become spaces of the same length, so the offsets still hold.
    let text = text.replace(|c: char| c.is_ascii_control() && !c.is_ascii_whitespace(), " ");
    let diagnostic = MietteDiagnostic::new(printable(&error.message))
        .with_label(LabeledSpan::underline((error.offset, error.length)))
        .with_help(printable(&error.remedy));
    let (report, mut shown) =
        (Report::new(diagnostic).with_source_code(NamedSource::new(&error.file, text)), String::new());
    GraphicalReportHandler::new().with_wrap_lines(false).render_report(&mut shown, report.as_ref())?;
    Ok(shown)
}

pub(super) fn print(deployed: &Deployed, dry_run: bool, output: &Output) -> Result<()> {
    output.print(deployed, |page| {
        page.line(match deployed.version {
            version if deployed.changes.is_empty() => format!("Nothing changes; version {version} stays."),
            version if dry_run => format!("A dry run. Version {} would:", version + 1),
            version => format!("Deployed version {version}:"),
        });
        deployed.changes.iter().for_each(|change| page.line(format!("  {change}")));
        deployed.notes.iter().for_each(|note| page.line(format!("Note: {note}.")));
    })
}
