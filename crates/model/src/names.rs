//! Comparing, checking and suggesting names, and quoting users' text in messages.

use std::borrow::Cow;

use unicode_normalization::UnicodeNormalization;

use crate::limits;

/// The form in which two spellings that differ only in case are equal.
pub fn fold_case(text: &str) -> Cow<'_, str> {
    if !text.is_ascii() {
        Cow::Owned(text.to_lowercase().nfc().collect())
    } else if text.bytes().any(|byte| byte.is_ascii_uppercase()) {
        Cow::Owned(text.to_ascii_lowercase())
    } else {
        Cow::Borrowed(text)
    }
}

pub fn same_name(one: &str, other: &str) -> bool {
    one.eq_ignore_ascii_case(other) || (!(one.is_ascii() && other.is_ascii()) && fold_case(one) == fold_case(other))
}

/// Says what keeps `name` from naming an activity or an item.
pub fn check_name(name: &str) -> Result<(), String> {
    if name.is_empty() || name.trim() != name {
        Err("a name cannot be empty, nor start or end with a space".into())
    } else if name.starts_with('_') {
        Err("names that start with _ are kept for Milepost's own columns".into())
    } else if name.chars().any(char::is_control) {
        Err("a name cannot hold control characters".into())
    } else if name.chars().count() > limits::NAME_CHARS {
        Err(format!("a name has at most {} characters", limits::NAME_CHARS))
    } else {
        Ok(())
    }
}

/// A remedy for the unknown name `wrong`: the nearest known name, or else the first few of them.
pub fn suggest<'a>(wrong: &str, known: impl IntoIterator<Item = &'a str>) -> String {
    const LISTED: usize = 12;
    let wrong: String = fold_case(wrong).chars().take(limits::NAME_CHARS).collect();
    let known: Vec<&str> = known.into_iter().collect();
    let likeness = |name: &&str| strsim::jaro_winkler(&wrong, &fold_case(name));
    match known.iter().map(|name| (likeness(name), name)).max_by(|a, b| a.0.total_cmp(&b.0)) {
        None => "none is defined yet".into(),
        Some((score, name)) if score > 0.82 => format!("did you mean {}?", quote(name)),
        Some(_) if known.len() > LISTED => format!("known: {}, …", known[..LISTED].join(", ")),
        Some(_) => format!("known: {}", known.join(", ")),
    }
}

/// Users' text for a message: in quotes, on one line and short.
pub fn quote(text: &str) -> String {
    match text.char_indices().nth(80) {
        Some((end, _)) => format!("{:?}…", &text[..end]),
        None => format!("{text:?}"),
    }
}
