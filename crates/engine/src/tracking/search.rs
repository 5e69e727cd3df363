//! Searches records, newest first.
//!
//! A first pass over the cheap columns tells how recent each piece of the table is. Pieces are then searched from the
//! most recent, until no other can hold anything for the page.

use std::cmp::Reverse;
use std::time::{Duration, Instant};

use arrow::array::{Array, AsArray, RecordBatch};
use arrow::datatypes::TimestampMicrosecondType;
use foldhash::HashSet;
use milepost_api::{MessageMatches, MessageSearch};
use milepost_content::Text;
use milepost_model::limits;
use milepost_model::names::{fold_case, same_name};
use milepost_model::time::Time;
use milepost_model::tracking::{self, Record};
use regex::bytes::{Regex, RegexBuilder};

use super::reading::read_records;
use super::wire;
use crate::bodies::{Sha256, body_of};
use crate::numbers::{Term, sorted_set};
use crate::parallel::in_shares;
use crate::read::{page_size, time_given};
use crate::rows::{Column, Part, Piece};
use crate::{Core, Engine, Error, Result, State};

/// After this, a search of bodies answers with what it has, and says where to go on.
const BODIES_FOR: Duration = Duration::from_secs(5);
const BODIES_PER_ROUND: usize = 1024;
const HINT_BYTES: usize = 64;
const MAX_HINTS: usize = 4;
const CHEAP: [Part; 4] = [Part::FirstAt, Part::LastAt, Part::Item(tracking::SERVICE), Part::Item(tracking::STATE)];

/// A record's time and its arrival, which no other record shares.
type Position = (Time, Time);

struct Hit {
    position: Position,
    /// The term of its service instance's ID.
    holder: u64,
    body: Option<Sha256>,
}

struct Searcher<'a> {
    core: &'a Core,
    request: &'a MessageSearch,
    /// In lower case.
    text: Option<String>,
    /// Each occurs in the packed records of any row that holds a match.
    hints: Vec<Regex>,
    limit: usize,
    from: Time,
    /// Only what lies before this counts.
    before: Position,
    deadline: Instant,
    /// The newest, up to one more than the limit.
    hits: Vec<Hit>,
    without_body: u64,
}

impl Engine {
    /// The work stops at `time_limit`, even if no one waits for it.
    pub async fn search_messages(&self, request: MessageSearch, time_limit: Duration) -> Result<MessageMatches> {
        let (from, to) = (time_given("from", request.from.as_deref())?, time_given("to", request.to.as_deref())?);
        let (limit, state) = (page_size(request.limit, 100)?, self.sound_state().await?);
        if request.text.as_ref().is_some_and(|text| text.len() > limits::TEXT_BYTES) {
            return Err(Error::Invalid(format!("the text to find has at most {} bytes", limits::TEXT_BYTES)));
        }
        let cursor = |text: &String| {
            let position = text
                .split_once('_')
                .and_then(|(at, arrival)| Some((Time(at.parse().ok()?), Time(arrival.parse().ok()?))));
            position.ok_or_else(|| Error::Invalid("`after` is not a page's `next`; pass that on unchanged".into()))
        };
        let after = request.after.as_ref().map(cursor).transpose()?;
        let before =
            after.into_iter().chain(to.map(|to| (to, Time(i64::MIN)))).min().unwrap_or((Time(i64::MAX), Time(0)));
        self.blocking(move |core| {
            let text = request.text.as_deref().filter(|text| !text.is_empty()).map(|text| fold_case(text).into());
            let (from, deadline) = (from.unwrap_or(Time(i64::MIN)), Instant::now() + time_limit);
            let searcher = Searcher {
                core,
                request: &request,
                text,
                hints: hints(&request),
                limit,
                from,
                before,
                deadline,
                hits: Vec::new(),
                without_body: 0,
            };
            searcher.run(&state, Instant::now() + BODIES_FOR.min(time_limit / 2))
        })
        .await
    }
}

/// Of each text that is asked for, the longest part that is written alike in JSON and in any normal form.
fn hints(request: &MessageSearch) -> Vec<Regex> {
    let hint = |text: &str| {
        let folded = fold_case(text);
        let part =
            folded.split(|c: char| !c.is_ascii_graphic() || matches!(c, '"' | '\\')).max_by_key(|part| part.len())?;
        RegexBuilder::new(&regex::escape(&part[..part.len().min(HINT_BYTES)])).case_insensitive(true).build().ok()
    };
    let values = request.properties.values().take(MAX_HINTS).filter_map(|value| hint(&value.text()));
    values.chain(request.message_type.as_deref().and_then(hint)).collect()
}

impl Searcher<'_> {
    fn run(mut self, state: &State, pause_at: Instant) -> Result<MessageMatches> {
        let (cheap, mut pieces) = (state.tracking_columns(&CHEAP), Vec::new());
        for piece in state.tracking_pieces() {
            let mut latest = None;
            piece.each_batch(&cheap, |batch| {
                latest = latest.max(self.rows(&batch, 0).map(|(_, last)| last).max());
                Ok(())
            })?;
            pieces.extend(latest.map(|latest| (latest, piece)));
        }
        pieces.sort_by_key(|(latest, _)| Reverse(*latest));
        let (columns, mut paused) = (state.tracking_columns(&[&[Part::Id, Part::Records], &CHEAP[..]].concat()), None);
        for (index, (latest, piece)) in pieces.iter().enumerate() {
            let unsearched = (Time(latest.0 + 1), Time(i64::MIN));
            if *latest < self.floor().0 {
                break;
            }
            if self.text.is_some() && index > 0 && unsearched < self.before && Instant::now() > pause_at {
                self.hits.retain(|hit| hit.position >= unsearched);
                paused = Some(unsearched);
                break;
            }
            self.search(piece, &columns)?;
        }
        self.answer(paused)
    }

    /// What lies before this cannot be on the page.
    fn floor(&self) -> Position {
        self.hits.get(self.limit).map_or((self.from, Time(i64::MIN)), |hit| hit.position)
    }

    /// The rows that may hold a match, each with its last time. [`CHEAP`] starts at the column `first`.
    fn rows<'b>(&'b self, batch: &'b RecordBatch, first: usize) -> impl Iterator<Item = (usize, Time)> {
        let [starts, ends] = [0, 1].map(|index| batch.column(first + index).as_primitive::<TimestampMicrosecondType>());
        let [services, states] = [2, 3].map(|index| batch.column(first + index).as_string_view());
        let (floor, MessageSearch { service, state, .. }) = (self.floor().0, self.request);
        (0..batch.num_rows()).map(|row| (row, Time(ends.value(row)))).filter(move |(row, last)| {
            *last >= floor
                && Time(starts.value(*row)) <= self.before.0
                && state.is_none_or(|state| state.word() == states.value(*row))
                && service.as_ref().is_none_or(|service| same_name(service, services.value(*row)))
        })
    }

    fn matches(&self, record: &Record<'_>) -> bool {
        let MessageSearch { message_type, direction, properties, .. } = self.request;
        let has_properties = || {
            let own = record.properties();
            properties.iter().all(|(name, value)| own.get(name).is_some_and(|own| same_name(&own, &value.text())))
        };
        direction.is_none_or(|direction| record.direction.map(wire::direction) == Some(direction))
            && (direction.is_some() || !record.is_span_link())
            && message_type.as_ref().is_none_or(|wanted| same_name(wanted, &record.message_type))
            && (properties.is_empty() || has_properties())
    }

    fn search(&mut self, piece: &Piece, columns: &[Column]) -> Result<()> {
        let (mut found, floor) = (Vec::new(), self.floor());
        piece.each_batch(columns, |batch| {
            self.check_time()?;
            let packed = batch.column(1).as_binary_view();
            let may_match = |row| packed.is_null(row) || self.hints.iter().all(|hint| hint.is_match(packed.value(row)));
            self.rows(&batch, 2).filter(|(row, _)| may_match(*row)).try_for_each(|(row, _)| {
                self.core.each_record(&batch, row, |event| {
                    let position = (event.at, event.arrival);
                    if (floor..self.before).contains(&position) && self.matches(&Record::of(event)) {
                        let body = self.text.as_ref().and_then(|_| body_of(event));
                        found.push(Hit { position, holder: Term::Id.of(&event.id), body });
                    }
                })
            })
        })?;
        found.sort_unstable_by_key(|hit| hit.position);
        while found.last().is_some_and(|newest| newest.position >= self.floor()) {
            let mut round = found.split_off(found.len().saturating_sub(BODIES_PER_ROUND));
            if let Some(text) = &self.text {
                let holding = self.bodies_with(text, &sorted_set(round.iter().filter_map(|hit| hit.body)))?;
                self.without_body += round.iter().filter(|hit| hit.body.is_none()).count() as u64;
                round.retain(|hit| hit.body.is_some_and(|body| holding.contains(&body)));
            }
            self.hits.extend(round);
            self.hits.sort_unstable_by_key(|hit| Reverse(hit.position));
            self.hits.truncate(self.limit + 1);
        }
        Ok(())
    }

    fn bodies_with(&self, text: &str, bodies: &[Sha256]) -> Result<HashSet<Sha256>> {
        let core = self.core;
        let shares = in_shares(bodies, BODIES_PER_ROUND / 8, |share| {
            let mut holding = Vec::new();
            core.stock()?.each_body(share, |sha256, body| {
                let decoded = Text::decode(body);
                // Folding all of a body that is not ASCII is slow, and only other letters need it.
                let folded = if text.is_ascii() {
                    decoded.as_str().to_ascii_lowercase().into()
                } else {
                    fold_case(decoded.as_str())
                };
                holding.extend(folded.contains(text).then_some(sha256));
                self.check_time()
            })?;
            Ok(holding)
        });
        Ok(shares.into_iter().collect::<Result<Vec<_>>>()?.into_iter().flatten().collect())
    }

    fn check_time(&self) -> Result<()> {
        let stopped =
            || Error::Invalid("the search was stopped at the time limit; narrow it by time or service".into());
        if Instant::now() > self.deadline { Err(stopped()) } else { Ok(()) }
    }

    fn answer(mut self, paused: Option<Position>) -> Result<MessageMatches> {
        let is_full = self.hits.len() > self.limit;
        self.hits.truncate(self.limit);
        let (holders, positions) =
            (sorted_set(self.hits.iter().map(|it| it.holder)), sorted_set(self.hits.iter().map(|it| it.position)));
        let mut records = read_records(&self.core.reader()?, &holders, |event, state| {
            let position = (event.at, event.arrival);
            positions.binary_search(&position).ok().map(|_| (position, wire::tracked(&Record::of(event), state)))
        })?;
        records.sort_by_key(|(position, _)| Reverse(*position));
        let left_out = [
            paused.filter(|_| !is_full).map(|(at, _)| format!("records before {at}, which the next page searches")),
            (self.without_body > 0).then(|| "records with no stored body".into()),
        ];
        let left_out: Vec<_> = left_out.into_iter().flatten().collect();
        Ok(MessageMatches {
            records: records.into_iter().map(|(_, record)| record).collect(),
            next: positions
                .first()
                .copied()
                .filter(|_| is_full)
                .or(paused)
                .map(|(at, arrival)| format!("{}_{}", at.0, arrival.0)),
            not_searched: (!left_out.is_empty()).then(|| left_out.join(", and ")),
        })
    }
}
