//! Numbers with thousands separators, decimal commas, currency signs and accountants' minus signs.

use std::borrow::Cow;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum DecimalMark {
    Point,
    Comma,
}

const CURRENCY_SIGNS: [char; 4] = ['€', '$', '£', '¥'];
const NEUTRAL_SEPARATORS: [char; 5] = [' ', '\u{a0}', '\u{202f}', '\'', '’'];

pub(crate) struct SpelledNumber<'a> {
    /// In plain form, like `-1234.5`, by [`DecimalMark`].
    pub(crate) readings: [Option<Cow<'a, str>>; 2],
    pub(crate) currency: Option<char>,
    /// It has leading zeros or is a phone number, which a number would lose.
    pub(crate) is_code: bool,
}

impl<'a> SpelledNumber<'a> {
    pub(crate) fn parse(cell: &'a str) -> Option<Self> {
        if cell.bytes().all(|byte| byte.is_ascii_digit()) {
            let is_code = (cell.len() > 1 && cell.starts_with('0')) || cell.len() > 18;
            return Some(Self { readings: [Some(cell.into()), Some(cell.into())], currency: None, is_code });
        }
        let bare = |text: &'a str| text.trim_matches(|c: char| c.is_whitespace() || CURRENCY_SIGNS.contains(&c));
        let signed = bare(cell);
        let currency = cell.chars().find(|c| CURRENCY_SIGNS.contains(c));
        // A spreadsheet's accounting format shows zero as a dash.
        if signed == "-" {
            return Some(Self { currency, ..Self::parse("0")? });
        }
        let negative = (signed.strip_prefix(['-', '−']).or(signed.strip_suffix('-')))
            .or_else(|| signed.strip_prefix('(')?.strip_suffix(')'));
        let unsigned = bare(negative.or(signed.strip_prefix('+')).unwrap_or(signed));
        let (digits, exponent) = unsigned.split_at(unsigned.find(['e', 'E']).unwrap_or(unsigned.len()));
        // 12E3 is more likely an article number than twelve thousand.
        let exponent_is_sound = exponent.is_empty()
            || (exponent[1..].parse::<i16>().is_ok_and(|power| power.unsigned_abs() < 308)
                && unsigned.contains(['e', '.', ',', '+', '-']));
        let sign = if negative.is_some() { "-" } else { "" };
        let read = |mark, separator| Some(format!("{sign}{}{exponent}", plain_digits(digits, mark, separator)?).into());
        let readings = [read('.', ','), read(',', '.')];
        let has_leading_zero = matches!(digits.as_bytes(), [b'0', b'0'..=b'9', ..]);
        let is_code = !digits.contains(['.', ',']) && (has_leading_zero || (cell.starts_with('+') && digits.len() > 6));
        (exponent_is_sound && readings.iter().any(Option::is_some)).then_some(Self { readings, currency, is_code })
    }
}

fn plain_digits(digits: &str, mark: char, separator: char) -> Option<String> {
    let all_digits = |text: &str| text.bytes().all(|byte| byte.is_ascii_digit());
    let (whole, fraction) = digits.split_once(mark).unwrap_or((digits, ""));
    let mut groups = whole.split(|c| c == separator || NEUTRAL_SEPARATORS.contains(&c));
    let mut plain = groups.next().filter(|first| all_digits(first))?.to_owned();
    let may_group = (1..=3).contains(&plain.len()) && !plain.starts_with('0');
    for group in groups {
        plain += Some(group).filter(|group| may_group && group.len() == 3 && all_digits(group))?;
    }
    match (plain.is_empty(), fraction.is_empty()) {
        (false, true) if !digits.ends_with(mark) => Some(plain),
        (_, false) if all_digits(fraction) => Some(format!("{plain:0>1}.{fraction}")),
        _ => None,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_mark_has_its_own_reading() {
        for (cell, by_point, by_comma) in [
            ("1234", Some("1234"), Some("1234")),
            ("1.234", Some("1.234"), Some("1234")),
            ("0.234", Some("0.234"), None),
            ("1,234.5", Some("1234.5"), None),
            ("1.234,56 €", None, Some("1234.56")),
            ("1\u{a0}234,5-", None, Some("-1234.5")),
            ("($1,200.00)", Some("-1200.00"), None),
            ("−,5", None, Some("-0.5")),
            ("1.5E+03", Some("1.5E+03"), None),
            ("12E3", None, None),
            ("1,23,4", None, None),
            ("04.01.2027", None, None),
            ("3.", None, None),
            ("e", None, None),
            ("€", None, None),
        ] {
            let readings = SpelledNumber::parse(cell).map_or([None, None], |number| number.readings);
            assert_eq!(readings.each_ref().map(Option::as_deref), [by_point, by_comma], "{cell}");
        }
    }
}
