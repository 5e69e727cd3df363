//! Which part of a list a request asks for.

use milepost_model::limits;

use crate::{Error, Result};

const MAX_OFFSET: usize = 1_000_000;

pub fn page_size(asked: Option<usize>, default: usize) -> Result<usize> {
    match asked {
        None => Ok(default),
        Some(size @ 1..=limits::PAGE) => Ok(size),
        Some(size) => Err(Error::Invalid(format!("a page has 1 to {} entries, not {size}", limits::PAGE))),
    }
}

/// For a list in which each page costs as much as all before it.
pub struct Paging {
    pub usual_limit: usize,
    /// How to get what lies further on.
    pub remedy: &'static str,
}

#[derive(Clone, Copy)]
pub struct PageRange {
    offset: usize,
    limit: usize,
}

impl Paging {
    pub fn page(&self, offset: Option<usize>, limit: Option<usize>) -> Result<PageRange> {
        let Self { usual_limit, remedy } = *self;
        match offset.unwrap_or(0) {
            offset @ ..=MAX_OFFSET => Ok(PageRange { offset, limit: page_size(limit, usual_limit)? }),
            _ => Err(Error::Invalid(format!("offset is at most {MAX_OFFSET}; for more, {remedy}"))),
        }
    }
}

impl PageRange {
    pub fn end(self) -> usize {
        self.offset + self.limit
    }

    pub fn of_all<T>(self, all: impl Iterator<Item = T>) -> impl Iterator<Item = T> {
        all.skip(self.offset).take(self.limit)
    }

    pub fn next(self, count: usize) -> Option<usize> {
        (count > self.end()).then_some(self.end())
    }
}
