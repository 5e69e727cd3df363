//! A file as UTF-8 text that can be read several times.

use std::fs::File;
use std::io::{self, BufRead, BufReader, Read};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::{Context, Result, bail};
use chardetng::{EncodingDetector, Iso2022JpDetection, Utf8Detection};
use encoding_rs::{Encoding, UTF_8, WINDOWS_1252};
use encoding_rs_io::DecodeReaderBytesBuilder;
use milepost_model::names::quote;

const BUFFER_BYTES: usize = 256 << 10;
const GUESS_FROM_BYTES: usize = 1 << 20;

/// Told how far into the file a reader is.
pub type Progress = Arc<dyn Fn(u64)>;

#[derive(Clone)]
pub struct Input {
    path: PathBuf,
    pub(crate) encoding: Option<&'static Encoding>,
    progress: Progress,
}

pub fn encoding_named(label: &str) -> Result<&'static Encoding> {
    Encoding::for_label(label.as_bytes())
        .with_context(|| format!("{label:?} is not an encoding; try windows-1252 or utf-16le"))
}

fn unpacked(bytes: impl Read + 'static) -> io::Result<Box<dyn BufRead>> {
    let mut bytes = BufReader::with_capacity(BUFFER_BYTES, bytes);
    Ok(match bytes.fill_buf()? {
        [0x1f, 0x8b, ..] => {
            Box::new(BufReader::with_capacity(BUFFER_BYTES, flate2::bufread::MultiGzDecoder::new(bytes)))
        }
        _ => Box::new(bytes),
    })
}

/// Unpacks gzip, and decodes by the byte-order mark or else by `encoding`. UTF-8 passes unchecked, so that the
/// parser can name the line that is wrong.
pub fn decoded(bytes: impl Read + 'static, encoding: Option<&'static Encoding>) -> io::Result<Box<dyn BufRead>> {
    let mut decoder = DecodeReaderBytesBuilder::new();
    decoder
        .encoding(encoding.filter(|encoding| *encoding != UTF_8))
        .bom_override(true)
        .utf8_passthru(true)
        .strip_bom(true);
    Ok(Box::new(BufReader::with_capacity(BUFFER_BYTES, decoder.build(unpacked(bytes)?))))
}

impl Input {
    pub fn new(path: &Path, encoding: Option<&'static Encoding>, progress: Progress) -> Self {
        Self { path: path.into(), encoding, progress }
    }

    pub fn text(&self) -> Result<Box<dyn BufRead>> {
        let file = File::open(&self.path).context("cannot open it")?;
        Ok(decoded(Counted { file, offset: 0, progress: self.progress.clone() }, self.encoding)?)
    }

    pub(crate) fn head(&self, bytes: u64) -> Result<Vec<u8>> {
        let mut head = Vec::new();
        self.text()?.take(bytes).read_to_end(&mut head).context("cannot read it")?;
        Ok(head)
    }

    /// Spreadsheets save CSV in the machine's code page and do not say which. Gives a note if it chose one.
    pub(crate) fn guess_encoding(&mut self) -> Result<Option<String>> {
        let (mut text, mut line) = (self.text()?, Vec::new());
        let (mut sample, mut utf8_lines, mut other_lines) = (Vec::new(), 0, 0);
        while sample.len() < GUESS_FROM_BYTES
            && text.by_ref().take(BUFFER_BYTES as u64).read_until(b'\n', &mut line)? > 0
        {
            if !line.is_ascii() {
                *(if str::from_utf8(&line).is_ok() { &mut utf8_lines } else { &mut other_lines }) += 1;
                sample.extend(&line);
            }
            line.clear();
        }
        // A damaged line must not turn a whole UTF-8 file into another encoding. The parser will name it.
        self.encoding = (other_lines > utf8_lines).then(|| code_page(&sample));
        Ok(self.encoding.map(|encoding| {
            let text = encoding.decode(&sample).0;
            let word = text.split([',', ';', '\t', '|', '\r', '\n']).find(|word| !word.is_ascii()).unwrap_or_default();
            format!("the file seems to be in {}; if {} looks wrong, name the --encoding", encoding.name(), quote(word))
        }))
    }
}

fn code_page(sample: &[u8]) -> &'static Encoding {
    // On short cells the detector takes £ for Ł and è for č, so everyday western text is not put to it.
    const EVERYDAY: &str = "£€°\u{a0}’–äöüßÄÖÜàâçéèêëîïôûÉáíóúñ";
    let western = WINDOWS_1252.decode(sample).0;
    let mut words = western.split(|c: char| c.is_ascii() && !c.is_ascii_alphabetic());
    if words.all(|word| {
        word.chars().filter(|c| !c.is_ascii()).count() < 4 && word.chars().all(|c| c.is_ascii() || EVERYDAY.contains(c))
    }) {
        return WINDOWS_1252;
    }
    let mut detector = EncodingDetector::new(Iso2022JpDetection::Deny);
    detector.feed(sample, true);
    detector.guess(None, Utf8Detection::Deny)
}

/// Names the formats that people mistake for a log.
pub(crate) fn refuse_other_formats(head: &[u8]) -> Result<()> {
    match head.trim_ascii() {
        [] => bail!("the file is empty"),
        [b'P', b'K', 3, 4, ..] | [0xd0, 0xcf, 0x11, 0xe0, ..] => {
            bail!("this is a workbook or a zip file; save it as CSV")
        }
        [b'{', ..] | [b'[', b'{' | b'\r' | b'\n', ..] => bail!("this is JSON; send events with `milepost send`"),
        [_, 0, _, 0, ..] | [0, _, 0, _, ..] => {
            bail!("this is not plain text; if it is UTF-16, add --encoding utf-16le")
        }
        _ => Ok(()),
    }
}

struct Counted {
    file: File,
    offset: u64,
    progress: Progress,
}

impl Read for Counted {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let count = self.file.read(buffer)?;
        self.offset += count as u64;
        (self.progress)(self.offset);
        Ok(count)
    }
}
