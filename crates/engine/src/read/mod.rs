//! Reads instances from the store.

mod fetch;
mod instance;
mod links;
mod paging;
mod screen;
mod search;
mod story;

use std::sync::Arc;

use milepost_model::definitions::ActivityNo;
use milepost_model::names::quote;
use milepost_model::time::Time;

pub(crate) use self::fetch::Fetched;
pub use self::links::Links;
pub use self::paging::{PageRange, Paging, page_size};
pub use self::screen::{RowTest, Screen, Window};
pub use self::search::Search;
pub(crate) use self::story::Story;
use crate::stock::Stock;
use crate::{Core, Error, Result, State};

/// Names an instance by an ID and a time, which hold while its group's number may not.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Candidate {
    pub activity: ActivityNo,
    pub id: String,
    /// When the ID's run starts. `None` means its latest run.
    pub run_at: Option<Time>,
}

pub(crate) struct Reader<'a> {
    pub(crate) stock: Stock<'a>,
    pub(crate) state: Arc<State>,
    screen: Screen,
}

impl Core {
    pub(crate) fn reader(&self) -> Result<Reader<'_>> {
        self.reader_behind(Screen::Open)
    }

    /// The instances that the screen hides do not exist for it.
    pub(crate) fn reader_behind(&self, screen: Screen) -> Result<Reader<'_>> {
        // Definitions are published before any event can use them. Taken second, they cover the snapshot.
        let stock = self.stock()?;
        Ok(Reader { stock, state: self.state(), screen })
    }
}

/// Reads the optional time of a request's field.
pub fn time_given(field: &str, text: Option<&str>) -> Result<Option<Time>> {
    let wrong =
        |text| format!("{field}: {} is no time with an offset; write it like 2027-01-04T09:00:00Z", quote(text));
    let parse = |text| Time::parse(text, None).map_err(|_| Error::Invalid(wrong(text)));
    text.map(parse).transpose()
}
