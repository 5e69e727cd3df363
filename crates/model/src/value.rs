//! The types of items and their values. No conversion here cuts or rounds.

use std::borrow::Cow;
use std::fmt;

use jiff::tz::TimeZone;
use rust_decimal::Decimal;
use serde::{Deserialize, Serialize};

use crate::limits;
use crate::time::Time;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum ItemType {
    Milestone,
    Text,
    Integer,
    Decimal,
    Float,
    Boolean,
}

impl ItemType {
    pub const ALL: [Self; 6] = [Self::Milestone, Self::Text, Self::Integer, Self::Decimal, Self::Float, Self::Boolean];

    pub fn name(self) -> &'static str {
        match self {
            Self::Milestone => "milestone",
            Self::Text => "text",
            Self::Integer => "integer",
            Self::Decimal => "decimal",
            Self::Float => "float",
            Self::Boolean => "boolean",
        }
    }

    pub fn named(name: &str) -> Option<Self> {
        Self::ALL.into_iter().find(|kind| kind.name().eq_ignore_ascii_case(name))
    }

    fn bit(self) -> u8 {
        1 << self as u8
    }
}

impl fmt::Display for ItemType {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.name())
    }
}

/// A value keeps the type that its item had when it arrived, and is converted when read.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Value<'a> {
    Time(Time),
    Text(#[serde(borrow)] Cow<'a, str>),
    Integer(i64),
    Decimal(#[serde(with = "decimal_parts")] Decimal),
    Float(f64),
    Boolean(bool),
}

impl<'a> Value<'a> {
    /// The error continues a sentence that starts with the text.
    pub fn parse(kind: ItemType, text: Cow<'a, str>, zone: Option<&TimeZone>) -> Result<Self, String> {
        let trimmed = text.trim();
        match kind {
            ItemType::Text if text.len() > limits::TEXT_BYTES => {
                Err(format!("is over {} bytes; send long text as the body of a reference", limits::TEXT_BYTES))
            }
            ItemType::Text => Ok(Self::Text(text)),
            ItemType::Milestone => Time::parse(trimmed, zone).map(Self::Time).map_err(|error| error.to_string()),
            ItemType::Integer => parse_integer(trimmed).map(Self::Integer),
            ItemType::Decimal => parse_decimal(trimmed).map(Self::Decimal),
            ItemType::Float => match trimmed.parse::<f64>() {
                Ok(number) if is_rounded(trimmed, number) => {
                    Err("cannot be kept in a float; use a decimal or text item".into())
                }
                // Adding zero turns -0 into 0, so that equal numbers are one value.
                Ok(number) if number.is_finite() => Ok(Self::Float(number + 0.0)),
                _ => Err(NOT_A_NUMBER.into()),
            },
            ItemType::Boolean if trimmed.eq_ignore_ascii_case("true") || trimmed == "1" => Ok(Self::Boolean(true)),
            ItemType::Boolean if trimmed.eq_ignore_ascii_case("false") || trimmed == "0" => Ok(Self::Boolean(false)),
            ItemType::Boolean => Err("is not a boolean; write true or false".into()),
        }
    }

    /// A decimal that was padded to `places`.
    pub fn decimal(mut mantissa: i128, mut places: u32) -> Self {
        while places > 0 && mantissa % 10 == 0 {
            (mantissa, places) = (mantissa / 10, places - 1);
        }
        Self::Decimal(Decimal::from_i128_with_scale(mantissa, places))
    }

    pub fn to_static(&self) -> Value<'static> {
        match *self {
            Self::Time(time) => Value::Time(time),
            Self::Text(ref text) => Value::Text(text.to_string().into()),
            Self::Integer(number) => Value::Integer(number),
            Self::Decimal(number) => Value::Decimal(number),
            Self::Float(number) => Value::Float(number),
            Self::Boolean(flag) => Value::Boolean(flag),
        }
    }

    pub fn kind(&self) -> ItemType {
        match self {
            Self::Time(_) => ItemType::Milestone,
            Self::Text(_) => ItemType::Text,
            Self::Integer(_) => ItemType::Integer,
            Self::Decimal(_) => ItemType::Decimal,
            Self::Float(_) => ItemType::Float,
            Self::Boolean(_) => ItemType::Boolean,
        }
    }

    pub fn text(&self) -> Cow<'_, str> {
        match self {
            Self::Text(text) => Cow::Borrowed(text),
            other => Cow::Owned(other.to_string()),
        }
    }

    /// The value as an item of type `kind` shows it. [`Usage`] keeps items from types that would fail here.
    pub fn shown_as(self, kind: ItemType) -> Self {
        if self.kind() == kind { self } else { Value::parse(kind, self.to_string().into(), None).unwrap_or(self) }
    }

    /// Equality that survives a change of the item's type, so that a resend stays a resend.
    pub fn same_as(&self, other: &Value<'_>) -> bool {
        if self.kind() == other.kind() { self == other } else { self.canonical() == other.canonical() }
    }

    /// The text that the value would have under the type that it looks like.
    pub fn canonical(&self) -> Cow<'_, str> {
        let Self::Text(text) = self else { return self.text() };
        let number = || parse_decimal(text).ok().map(|number| number.to_string());
        number().or_else(|| Some(Time::parse(text, None).ok()?.to_string())).map_or(Cow::Borrowed(text), Cow::Owned)
    }
}

impl fmt::Display for Value<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Time(time) => time.fmt(f),
            Self::Text(text) => text.fmt(f),
            Self::Integer(number) => number.fmt(f),
            Self::Decimal(number) => number.fmt(f),
            Self::Float(number) => number.fmt(f),
            Self::Boolean(flag) => flag.fmt(f),
        }
    }
}

/// What the values ever stored in an item allow.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Usage {
    /// One bit for each type that some stored value does not fit exactly.
    misfits: u8,
    /// One bit for each type in which some value arrived.
    arrived: u8,
    /// The most decimal places in any stored value.
    pub places: u8,
}

impl Usage {
    pub fn note(&mut self, value: &Value<'_>) {
        const EXACT_IN_FLOAT: u128 = 1_000_000_000_000_000;
        let when = |holds: bool, kind: ItemType| if holds { kind.bit() } else { 0 };
        let also = match value {
            Value::Integer(number) => {
                ItemType::Decimal.bit() | when(number.unsigned_abs() <= 1 << f64::MANTISSA_DIGITS, ItemType::Float)
            }
            Value::Decimal(number) => {
                self.places = self.places.max(number.scale() as u8);
                when(number.scale() == 0 && i64::try_from(number.mantissa()).is_ok(), ItemType::Integer)
                    | when(number.mantissa().unsigned_abs() < EXACT_IN_FLOAT, ItemType::Float)
            }
            Value::Float(number) if number.fract() == 0.0 && number.abs() < EXACT_IN_FLOAT as f64 => {
                ItemType::Integer.bit() | ItemType::Decimal.bit()
            }
            _ => 0,
        };
        self.arrived |= value.kind().bit();
        self.misfits |= !(value.kind().bit() | ItemType::Text.bit() | also);
    }

    pub fn any(self) -> bool {
        self.arrived != 0
    }

    pub fn arrived_as(self, kind: ItemType) -> bool {
        self.arrived & kind.bit() != 0
    }

    pub fn fits(self, kind: ItemType) -> bool {
        self.misfits & kind.bit() == 0
    }
}

const NOT_A_NUMBER: &str = "is not a number; write it like 1234.56, with no thousands separator or unit";

/// A fraction is taken to mean the nearest float. A whole number, or one that would become zero, is not.
fn is_rounded(text: &str, number: f64) -> bool {
    let digits = text.split(['e', 'E']).next().unwrap_or(text).trim_start_matches(['-', '+', '0']);
    let is_long_and_whole = text.len() > 15 && text.bytes().skip(1).all(|byte| byte.is_ascii_digit());
    (number == 0.0 && digits.contains(|c| matches!(c, '1'..='9')))
        || (is_long_and_whole && number != 0.0 && digits != number.abs().to_string())
}

/// Accepts `12.0` and `1.2e3`, which JSON writers produce for whole numbers.
pub fn parse_integer(text: &str) -> Result<i64, String> {
    text.parse().or_else(|_| {
        let number = parse_decimal(text)?;
        if number.scale() > 0 {
            return Err("is not a whole number; widen the item to decimal".into());
        }
        i64::try_from(number.mantissa()).map_err(|_| "does not fit 64 bits; widen the item to decimal or text".into())
    })
}

/// The result has no trailing zeros, so equal numbers have equal parts.
pub fn parse_decimal(text: &str) -> Result<Decimal, String> {
    if !text.parse::<f64>().is_ok_and(|number| !number.is_nan()) || text.ends_with(['f', 'F', 'y', 'Y']) {
        return Err(NOT_A_NUMBER.into());
    }
    let (digits, exponent) = text.split_once(['e', 'E']).unwrap_or((text, "0"));
    let exact = || {
        let digits = if digits.contains('.') { digits.trim_end_matches('0') } else { digits };
        let base = if digits.contains(|c: char| c.is_ascii_digit()) { digits } else { "0" };
        let base = Decimal::from_str_exact(base).ok()?;
        let scale = i64::from(base.scale()) - i64::from(exponent.parse::<i32>().ok()?);
        let mantissa = base.mantissa().checked_mul(10i128.checked_pow(u32::try_from((-scale).max(0)).ok()?)?)?;
        let number = Decimal::try_from_i128_with_scale(mantissa, u32::try_from(scale.max(0)).ok()?).ok()?.normalize();
        let bound = 10u128.checked_pow(limits::DECIMAL_WHOLE_DIGITS + number.scale())?;
        (number.scale() <= limits::DECIMAL_PLACES && number.mantissa().unsigned_abs() < bound).then_some(number)
    };
    exact().ok_or_else(|| {
        format!(
            "has too many digits to keep exactly (at most {} before the point, {} after it and 28 in all); \
             use a float or text item",
            limits::DECIMAL_WHOLE_DIGITS,
            limits::DECIMAL_PLACES
        )
    })
}

mod decimal_parts {
    use rust_decimal::Decimal;
    use serde::{Deserialize, Deserializer, Serialize, Serializer};

    pub(super) fn serialize<S: Serializer>(number: &Decimal, serializer: S) -> Result<S::Ok, S::Error> {
        (number.mantissa(), number.scale()).serialize(serializer)
    }

    pub(super) fn deserialize<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Decimal, D::Error> {
        let (mantissa, scale) = Deserialize::deserialize(deserializer)?;
        Decimal::try_from_i128_with_scale(mantissa, scale).map_err(serde::de::Error::custom)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn numbers_are_exact_or_refused() {
        use ItemType::{Decimal, Float, Integer};
        for (kind, text, expected) in [
            (Integer, "9223372036854775807", Some("9223372036854775807")),
            (Integer, "9223372036854775808", None),
            (Integer, "12.0", Some("12")),
            (Integer, "1.2e3", Some("1200")),
            (Integer, "12.5", None),
            (Decimal, "1234567890123456789.123456789", Some("1234567890123456789.123456789")),
            (Decimal, "19.90000000000000000000000000000000", Some("19.9")),
            (Decimal, "-1.5E-3", Some("-0.0015")),
            (Decimal, "-0.0", Some("0")),
            (Decimal, ".0", Some("0")),
            (Decimal, "0.1234567890123456789", None),
            (Decimal, "1e20", None),
            (Decimal, "1e999999999", None),
            (Decimal, "1_000", None),
            (Decimal, "1,5", None),
            (Decimal, "inf", None),
            (Float, "1e-3", Some("0.001")),
            (Float, "1e999", None),
            (Float, "1e-999", None),
            (Float, "-9007199254740992", Some("-9007199254740992")),
            (Float, "9007199254740993", None),
            (Float, "NaN", None),
        ] {
            let read = Value::parse(kind, text.into(), None).ok().map(|value| value.to_string());
            assert_eq!(read.as_deref(), expected, "{text} as {kind}");
        }
    }

    #[test]
    fn usage_allows_only_types_that_hold_every_value() {
        let mut usage = Usage::default();
        usage.note(&Value::Integer(7));
        assert!(usage.fits(ItemType::Float) && usage.fits(ItemType::Decimal) && !usage.fits(ItemType::Boolean));
        usage.note(&Value::Integer(i64::MAX));
        assert!(!usage.fits(ItemType::Float) && usage.fits(ItemType::Integer));
        usage.note(&Value::Decimal(parse_decimal("2.25").unwrap()));
        assert!(!usage.fits(ItemType::Integer) && usage.fits(ItemType::Text));
        assert_eq!(usage.places, 2);
    }
}
