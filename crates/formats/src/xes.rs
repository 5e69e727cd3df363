//! XES event logs (IEEE 1849), read one trace at a time.

use std::io::BufRead;

use anyhow::{Context, Result, bail, ensure};
use foldhash::HashMap;
use milepost_model::limits;
use milepost_model::value::ItemType;
use quick_xml::events::{BytesStart, Event};
use quick_xml::{Reader, XmlVersion};

use crate::record::{Column, Pass, Record, Roles, Source, Visit};
use crate::{DecimalMark, Input, Options, encoding_named};

const CASE: usize = 0;
const STEP: usize = 1;
const TIME: usize = 2;
const MAX_DEPTH: usize = 100;

pub(crate) struct Xes {
    input: Input,
    /// The keys of the case, the step and the time.
    role_keys: [String; 3],
}

impl Xes {
    pub(crate) fn open(mut input: Input, head: &[u8], options: &Options) -> Result<Self> {
        if let Ok(Event::Decl(declaration)) = Reader::from_reader(head).read_event_into(&mut Vec::new()) {
            // A declaration that can be read as it is cannot be UTF-16, whatever it says.
            let declared = declaration.encoding().transpose()?.map(|label| encoding_named(&label)).transpose()?;
            input.encoding = input.encoding.or(declared.map(|encoding| encoding.output_encoding()));
        }
        let key = |given: &Option<String>, usual: &str| given.clone().unwrap_or_else(|| usual.into());
        let role_keys = [
            key(&options.case, "concept:name"),
            key(&options.step, "concept:name"),
            key(&options.time, "time:timestamp"),
        ];
        Ok(Self { input, role_keys })
    }
}

impl Source for Xes {
    fn describe(&self) -> String {
        "XES".into()
    }

    fn roles(&self) -> Roles {
        Roles { case: CASE, step_and_time: Some((STEP, TIME)) }
    }

    fn known_columns(&self) -> Vec<Column> {
        self.role_keys.iter().map(|key| Column { name: key.clone(), declared: None }).collect()
    }

    fn likely_decimal_mark(&self) -> Option<DecimalMark> {
        Some(DecimalMark::Point)
    }

    fn read(&self, visit: Visit<'_>) -> Result<Pass> {
        let mut reader = Reader::from_reader(Lines { text: self.input.text()?, line: 1 });
        let mut log = Log { columns: self.known_columns(), ..Log::default() };
        for (role, scope) in [(CASE, Scope::Trace), (STEP, Scope::Event), (TIME, Scope::Event)] {
            log.numbers[scope as usize].insert(self.role_keys[role].clone(), role);
        }
        let (mut buffer, mut path) = (Vec::new(), Vec::new());
        loop {
            buffer.clear();
            let event = reader.read_event_into(&mut buffer);
            let line = reader.get_ref().line;
            let (element, closes) = match event.with_context(|| format!("line {line}: not valid XML"))? {
                Event::Start(element) => (Some(element), false),
                Event::Empty(element) => (Some(element), true),
                Event::End(_) => (None, true),
                Event::Eof if path.is_empty() => return Ok(log.finish()),
                Event::Eof => bail!("line {line}: the file ends before </log>, so it is cut short"),
                _ => continue,
            };
            if let Some(element) = element {
                ensure!(path.len() < MAX_DEPTH, "line {line}: elements are nested over {MAX_DEPTH} deep");
                path.push(log.enter(path.last().copied(), &element, line).with_context(|| format!("line {line}"))?);
            }
            if closes && path.pop() == Some(Scope::Trace) {
                log.leave_trace(visit)?;
            }
        }
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Scope {
    Trace = 0,
    Event = 1,
    Log,
    Attribute,
    /// Extensions, globals and statistics, which describe the log and no case.
    Header,
}

#[derive(Default)]
struct Log {
    columns: Vec<Column>,
    /// Columns by key, for traces and for events.
    numbers: [HashMap<String, usize>; 2],
    trace: Record,
    /// The first `event_count` belong to the current trace. The others are kept for their memory.
    events: Vec<Record>,
    event_count: usize,
    empty_traces: u64,
    left_out_attributes: u64,
}

impl Log {
    fn enter(&mut self, parent: Option<Scope>, element: &BytesStart<'_>, line: u64) -> Result<Scope> {
        let name = element.local_name().into_inner();
        Ok(match (parent, name) {
            (None, "log") => Scope::Log,
            (None, _) => bail!("the root element is <{name}>, and an XES log's is <log>"),
            (Some(Scope::Log), "trace") => {
                self.trace.reset(line);
                self.event_count = 0;
                Scope::Trace
            }
            (Some(Scope::Log), "event") => bail!("this event is outside any <trace>, so it has no case"),
            (Some(Scope::Log | Scope::Header), _) => Scope::Header,
            (Some(Scope::Trace), "event") => {
                self.event_count += 1;
                self.events.resize_with(self.events.len().max(self.event_count), Record::default);
                self.events[self.event_count - 1].reset(line);
                Scope::Event
            }
            (Some(Scope::Attribute), _) => {
                self.left_out_attributes += u64::from(name != "values");
                Scope::Attribute
            }
            (Some(owner), _) => {
                self.take_attribute(owner, name, element)?;
                Scope::Attribute
            }
        })
    }

    fn take_attribute(&mut self, owner: Scope, tag: &str, element: &BytesStart<'_>) -> Result<()> {
        let (mut key, mut value) = (None, None);
        for attribute in element.attributes().with_checks(false) {
            let attribute = attribute?;
            match attribute.key.0 {
                "key" => key = Some(attribute.normalized_value(XmlVersion::Implicit1_0)?),
                "value" => value = Some(attribute.normalized_value(XmlVersion::Implicit1_0)?),
                _ => {}
            }
        }
        let (Some(key), Some(value)) = (key, value) else { return Ok(()) };
        let kind = match tag {
            "date" => ItemType::Milestone,
            "int" => ItemType::Integer,
            "float" => ItemType::Float,
            "boolean" => ItemType::Boolean,
            _ => ItemType::Text,
        };
        let numbers = &mut self.numbers[owner as usize];
        let column = numbers.get(&*key).copied().unwrap_or(self.columns.len());
        if column == self.columns.len() {
            ensure!(column < limits::ITEMS_PER_ACTIVITY, "the log has over {column} different attributes");
            numbers.insert(key.to_string(), column);
            self.columns.push(Column { name: key.into(), declared: None });
        }
        let declared = &mut self.columns[column].declared;
        *declared = match (*declared, kind) {
            // pandas writes a missing value of any type as the float nan.
            _ if value == "nan" => return Ok(()),
            (Some(ItemType::Integer), ItemType::Float) | (Some(ItemType::Float), ItemType::Integer) => {
                Some(ItemType::Float)
            }
            (Some(earlier), _) if earlier != kind => Some(ItemType::Text),
            _ => Some(kind),
        };
        let record = if owner == Scope::Trace { &mut self.trace } else { &mut self.events[self.event_count - 1] };
        match record.cell(column) {
            None => record.push(column, &value),
            Some(_) => self.left_out_attributes += 1,
        }
        Ok(())
    }

    /// The trace's own attributes go with its first event.
    fn leave_trace(&mut self, visit: Visit<'_>) -> Result<()> {
        self.empty_traces += u64::from(self.event_count == 0);
        for (index, event) in self.events[..self.event_count].iter_mut().enumerate() {
            for (column, text) in self.trace.cells().filter(|(column, _)| index == 0 || *column == CASE) {
                event.push(column, text);
            }
            visit(event)?;
        }
        Ok(())
    }

    fn finish(mut self) -> Pass {
        let [of_traces, of_events] = &self.numbers;
        for (key, column) in of_traces {
            if *column > TIME && of_events.get(key).is_some_and(|other| *other > TIME) {
                self.columns[*column].name = format!("case:{key}");
            }
        }
        let left_out =
            [(self.empty_traces, "traces with no events"), (self.left_out_attributes, "nested or repeated attributes")];
        let notes =
            left_out.iter().filter(|(count, _)| *count > 0).map(|(count, what)| format!("left out {what}: {count}"));
        Pass { columns: self.columns, notes: notes.collect() }
    }
}

/// Counts the lines that the XML reader has consumed.
struct Lines {
    text: Box<dyn BufRead>,
    line: u64,
}

impl std::io::Read for Lines {
    fn read(&mut self, buffer: &mut [u8]) -> std::io::Result<usize> {
        let count = self.fill_buf()?.read(buffer)?;
        self.consume(count);
        Ok(count)
    }
}

impl BufRead for Lines {
    fn fill_buf(&mut self) -> std::io::Result<&[u8]> {
        self.text.fill_buf()
    }

    fn consume(&mut self, count: usize) {
        let consumed = self.text.fill_buf().map_or(&[][..], |buffer| &buffer[..count]);
        self.line += consumed.iter().filter(|byte| **byte == b'\n').count() as u64;
        self.text.consume(count);
    }
}
