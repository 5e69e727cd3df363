//! Takes the definition out of a BAM workbook.

use std::io::Cursor;

use anyhow::{Context, Result, anyhow, ensure};
use calamine::{Data, Reader, Sheets};
use milepost_model::limits;

const SHEET: &str = "BamXmlHiddenSheet";

pub(super) fn is_workbook(bytes: &[u8]) -> bool {
    matches!(bytes, [b'P', b'K', 3, 4, ..] | [0xd0, 0xcf, 0x11, 0xe0, ..])
}

/// It runs along the first row of a hidden sheet, 32,000 characters to a cell.
pub(super) fn definition_in(bytes: &[u8]) -> Result<String> {
    let cells = std::panic::catch_unwind(|| first_row(bytes)).map_err(|_| anyhow!("the workbook is damaged"))??;
    let xml = String::from_iter(cells.iter().map(ToString::to_string)).replace("_x000D_", "\r");
    ensure!(xml.len() <= limits::BIZTALK_FILE_BYTES, "its definition is over {} MiB", limits::BIZTALK_FILE_BYTES >> 20);
    Ok(xml)
}

fn first_row(bytes: &[u8]) -> Result<Vec<Data>> {
    let mut workbook = calamine::open_workbook_auto_from_rs(Cursor::new(bytes))
        .context("it is a damaged or encrypted workbook, or another kind of archive")?;
    ensure!(
        workbook.sheet_names().iter().any(|name| name == SHEET),
        "the workbook has no hidden sheet {SHEET}, so Excel's BAM add-in did not make it; use `bm.exe get-defxml`"
    );
    // A whole sheet is read as a rectangle, which one far cell could make larger than memory.
    if let Sheets::Xlsx(workbook) = &mut workbook {
        let (mut cells, mut row) = (workbook.worksheet_cells_reader(SHEET)?, Vec::new());
        while let Some(cell) = cells.next_cell()?.filter(|cell| cell.get_position().0 == 0) {
            row.push(cell.get_value().clone().into());
        }
        return Ok(row);
    }
    Ok(workbook.worksheet_range(SHEET)?.rows().next().unwrap_or_default().into())
}
