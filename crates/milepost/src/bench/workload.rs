//! The order workload: six events for each order, with random UUIDs as ID and token.
//!
//! About 100,000 orders are under way at once, so one order's events lie far apart. In one order of 20, the
//! token's events arrive first.

use std::io::Write;
use std::ops::Range;

use anyhow::Result;
use milepost_model::time::Time;

pub(super) const EVENTS_PER_ORDER: u64 = 6;
const ORDERS_UNDER_WAY: u64 = 100_000;
pub(super) const START: i64 = 1_767_225_600_000_000;
const YEAR_MICROS: i64 = 365 * 86_400_000_000;
const CITIES: u64 = 50;

/// A number that looks random, and is always the same for one order and purpose.
pub(super) fn draw(order: u64, purpose: u64) -> u64 {
    let mixed = (order << 4 | purpose).wrapping_add(1).wrapping_mul(0x9e37_79b9_7f4a_7c15);
    let mixed = (mixed ^ mixed >> 30).wrapping_mul(0xbf58_476d_1ce4_e5b9);
    let mixed = (mixed ^ mixed >> 27).wrapping_mul(0x94d0_49bb_1331_11eb);
    mixed ^ mixed >> 31
}

pub(super) fn uuid(order: u64, purpose: u64) -> String {
    let mut text = format!("{:016x}{:016x}", draw(order, purpose), draw(order, purpose + 1));
    [20, 16, 12, 8].into_iter().for_each(|at| text.insert(at, '-'));
    text
}

pub(super) fn id(order: u64) -> String {
    uuid(order, 0)
}

pub(super) fn tracking_number(order: u64) -> String {
    format!("TRK{:016X}", draw(order, 4))
}

/// Gives every event of the orders with these numbers, in order of arrival.
pub(super) fn generate(numbers: Range<u64>, per_year: u64, mut take: impl FnMut(&[u8]) -> Result<()>) -> Result<()> {
    let orders = numbers.end - numbers.start;
    let (stride, mut json) = (ORDERS_UNDER_WAY.min(orders) / (EVENTS_PER_ORDER - 1), Vec::new());
    for tick in 0..orders + stride * EVENTS_PER_ORDER {
        for slot in 0..EVENTS_PER_ORDER {
            let Some(order) = tick.checked_sub(slot * stride).filter(|order| *order < orders) else { continue };
            let order = numbers.start + order;
            let step = if draw(order, 5).is_multiple_of(20) { (slot + 4) % EVENTS_PER_ORDER } else { slot };
            json.clear();
            write_event(&mut json, order, step, per_year)?;
            take(&json)?;
        }
    }
    Ok(())
}

fn write_event(json: &mut Vec<u8>, order: u64, step: u64, per_year: u64) -> std::io::Result<()> {
    let pace = 600 + (draw(order, 6) % 30_000) as i64;
    let at = Time(START + YEAR_MICROS / per_year as i64 * order as i64 / 1000 * 1000 + step as i64 * pace * 1_000_000)
        .to_string();
    let id = uuid(order, if step < 4 { 0 } else { 2 });
    write!(json, r#"{{"activity":"Order","id":"{id}","at":"{at}","#)?;
    let pick = |purpose, count| draw(order, purpose) % count;
    match step {
        0 => write!(
            json,
            r#""begin":true,"data":{{"Received":"{at}","OrderNo":"PO-{order:09}","Customer":"Customer {}","City":"City {}","Product":"Product {}","Quantity":{},"Amount":{}.{:02}}}}}"#,
            pick(7, 20_000),
            pick(8, CITIES),
            pick(9, 500),
            1 + pick(10, 20),
            pick(11, 5000),
            pick(12, 100),
        ),
        1 => write!(json, r#""data":{{"Approved":"{at}"}}}}"#),
        2 => write!(json, r#""continue":["{}"]}}"#, uuid(order, 2)),
        3 => write!(json, r#""end":true}}"#),
        4 => write!(
            json,
            r#""data":{{"Shipped":"{at}","Warehouse":"W{}","TrackingNo":"{}"}}}}"#,
            pick(13, 8),
            tracking_number(order)
        ),
        _ => write!(json, r#""data":{{"Delivered":"{at}"}},"end":true}}"#),
    }
}
