//! BizTalk's definitions, workbooks and tracking profiles as TOML, and exports of its tables as events.

mod alerts;
mod cubes;
mod definition;
mod earlier;
mod element;
pub mod history;
mod layouts;
mod profile;
mod sources;
mod workbook;

use anyhow::{Context, Result, anyhow, bail, ensure};
use milepost_api::{Converted, File};
use milepost_content::{Format, Text, parse_xml};
use milepost_model::definitions::{Definitions, apply_file};
use milepost_model::limits;

use self::element::Element;

/// What was not carried over, or works differently.
type Notes = Vec<String>;

/// Takes names with their bytes. TOML passes unchanged.
///
/// `deployed` is asked for only if a BAM definition is among them, which then keeps what it cannot say itself.
pub fn convert(files: Vec<(String, Vec<u8>)>, deployed: &dyn Fn() -> Result<Definitions>) -> Result<Converted> {
    let mut converted = Converted::default();
    for (name, bytes) in files {
        let before = || {
            let mut definitions = deployed()?;
            converted.files.iter().for_each(|file| _ = apply_file(&mut definitions, &file.text, &[]));
            Ok(definitions)
        };
        // A failed export leaves an empty file, which would pass as TOML.
        let is_biztalks = [".xml", ".btt", ".xls", ".xlsx"].iter().any(|ending| name.to_lowercase().ends_with(ending));
        ensure!(!is_biztalks || bytes.trim_ascii().len() > 3, "{name} is empty; export it again");
        let mut notes = Notes::new();
        let text = to_toml(&bytes, &before, &mut notes).with_context(|| format!("cannot read {name}"))?;
        converted.notes.extend(notes.iter().map(|note| format!("{name}: {note}")));
        converted.files.push(File { name, text });
    }
    Ok(converted)
}

fn to_toml(bytes: &[u8], before: &dyn Fn() -> Result<Definitions>, notes: &mut Notes) -> Result<String> {
    ensure!(bytes.len() <= limits::BIZTALK_FILE_BYTES, "it is over {} MiB", limits::BIZTALK_FILE_BYTES >> 20);
    let in_workbook = workbook::is_workbook(bytes).then(|| workbook::definition_in(bytes)).transpose()?;
    let text = Text::decode(in_workbook.as_ref().map_or(bytes, |xml| xml.as_bytes()));
    if text.format() != Some(Format::Xml) {
        ensure!(in_workbook.is_none(), "its hidden sheet holds no XML; export the definition from Excel's BAM menu");
        return Ok(std::io::read_to_string(crate::decoded(std::io::Cursor::new(bytes.to_vec()), None)?)?);
    }
    let document = parse_xml(text.as_str()).map_err(|error| anyhow!(error.replace("the body is", "it is")))?;
    let root = Element(document.root_element());
    let toml = match root.tag() {
        "BAMDefinition" => definition::convert(root, &before()?, notes)?,
        "TrackingProfile" => profile::convert(root, notes)?,
        "InterceptorConfiguration" => {
            bail!("WCF and WF interceptors are not read; track those messages, and write a profile for each OnEvent")
        }
        other => bail!("its root is {other}; give a BAMDefinition, a TrackingProfile, a BAM workbook or TOML"),
    };
    let comments = notes.iter().map(|note| format!("# Note: {}.\n", note.replace(char::is_control, " ")));
    Ok(format!("{}{}{toml}", String::from_iter(comments), if notes.is_empty() { "" } else { "\n" }))
}

/// Names that start with `_` are kept for Milepost's own columns.
fn own_name(name: &str) -> String {
    if name.starts_with('_') { format!("X{name}") } else { name.into() }
}

/// `wanted`, or else the first of `wanted 2`, `wanted 3` and so on that is free.
fn free_name(wanted: &str, is_taken: impl Fn(&str) -> bool) -> String {
    let wanted: String =
        own_name(wanted.trim()).chars().filter(|c| !c.is_control()).take(limits::NAME_CHARS - 8).collect();
    let numbered = (2..).map(|number| format!("{} {number}", wanted.trim()));
    std::iter::once(wanted.trim().to_owned()).chain(numbered).find(|name| !is_taken(name)).unwrap_or_default()
}
