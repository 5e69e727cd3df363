//! `milepost notes`.

use anyhow::Result;
use milepost_client::Client;
use milepost_client::api::{NewNote, Note, Notes, NotesQuery};

use crate::output::{Output, Page, number, time};

#[derive(clap::Args)]
#[command(args_conflicts_with_subcommands = true)]
pub(crate) struct Args {
    #[command(subcommand)]
    command: Option<Command>,
    /// List the resolved ones too
    #[arg(long)]
    all: bool,
    /// Only this activity
    #[arg(long, value_name = "NAME")]
    activity: Option<String>,
    #[arg(long, value_name = "N", default_value_t = 100)]
    limit: usize,
}

#[derive(clap::Subcommand)]
enum Command {
    /// Leave a note on an instance
    Add {
        activity: String,
        /// Its ID, or any of its tokens
        id: String,
        text: String,
        /// For a reused ID, the run that was under way at this time [default: the latest]
        #[arg(long, value_name = "TIME")]
        at: Option<String>,
        /// For a token that is nobody's. A user's notes have their name
        #[arg(long, value_name = "NAME")]
        author: Option<String>,
    },
    /// Mark a note as resolved. It stays with its instance
    Resolve { number: u64 },
    /// Delete a note
    Delete { number: u64 },
}

pub(crate) fn run(args: Args, client: &Client, output: &Output) -> Result<()> {
    match args.command {
        None => {
            let (activity, limit) = (args.activity, Some(args.limit));
            let notes =
                client.notes(&NotesQuery { activity, limit, open: Some(!args.all), ..NotesQuery::default() })?;
            output.print(&notes, |page| match notes.total {
                0 => page.line(if args.all { "There are no notes." } else { "No note asks for help." }),
                _ => table(page, &notes),
            })
        }
        Some(Command::Add { activity, id, text, at, author }) => {
            let note = client.add_note(&NewNote { activity, id, at, text, author: author.unwrap_or_default() })?;
            output
                .print(&note, |page| page.line(format!("Left note {} on {} {}.", note.number, note.activity, note.id)))
        }
        Some(Command::Resolve { number }) => client.resolve_note(number).map(|()| output.done("resolved", number))?,
        Some(Command::Delete { number }) => client.delete_note(number).map(|()| output.done("deleted", number))?,
    }
}

pub(super) fn table(page: &mut Page, Notes { notes, total }: &Notes) {
    let row = |note: &Note| {
        let (on, state) =
            (format!("{} {}", note.activity, note.id), note.resolved_at.as_ref().map_or("open", |_| "resolved"));
        [note.number.to_string(), time(&note.written_at), on, note.author.clone(), state.into(), note.text.clone()]
    };
    page.table(["Note", "Written (UTC)", "On", "By", "State", "Text"], notes.iter().map(row));
    if *total > notes.len() as u64 {
        page.line(format!("… of {}; see more with `milepost notes --limit`", number(*total)));
    }
}
