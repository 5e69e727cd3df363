//! What a script's tokens tell, and those that must go before it is parsed.

use datafusion::sql::sqlparser::keywords::Keyword;
use datafusion::sql::sqlparser::tokenizer::{Token, TokenWithSpan, Whitespace};
use itertools::Itertools;
use milepost_model::definitions::Definitions;

use super::SCHEMA;

pub(super) fn is_table(name: &str, definitions: &Definitions) -> bool {
    let has_prefix = |prefix: &str| name.get(..prefix.len()).is_some_and(|start| start.eq_ignore_ascii_case(prefix));
    (has_prefix("bam_") || has_prefix("dtav_")) && definitions.named(name).is_err()
}

/// Whether it names one of BizTalk's tables.
pub(crate) fn is_report(tokens: &[TokenWithSpan], definitions: &Definitions) -> bool {
    let words = tokens.iter().map(|token| &token.token).filter(|token| !matches!(token, Token::Whitespace(_)));
    [&Token::EOF].into_iter().chain(words).tuple_windows().any(|three| match three {
        (_, Token::Word(schema), Token::Period) => schema.value.eq_ignore_ascii_case(SCHEMA),
        (Token::Period, Token::Period, Token::Word(name)) => is_table(&name.value, definitions),
        (_, Token::Word(before), Token::Word(name)) => {
            matches!(before.keyword, Keyword::FROM | Keyword::JOIN | Keyword::DESCRIBE)
                && is_table(&name.value, definitions)
        }
        _ => false,
    })
}

/// `(NOLOCK)` with no `WITH` before it would be read as a list of columns.
fn drop_bare_hints(tokens: &mut [TokenWithSpan]) {
    let is =
        |token: &Token, wanted: &str| matches!(token, Token::Word(word) if word.value.eq_ignore_ascii_case(wanted));
    let words = Vec::from_iter(tokens.iter().positions(|token| !matches!(token.token, Token::Whitespace(_))));
    for four in words.array_windows::<4>() {
        if let [before, Token::LParen, hint, Token::RParen] = four.map(|at| &tokens[at].token)
            && is(hint, "nolock")
            && !is(before, "with")
        {
            four[1..].iter().for_each(|at| tokens[*at].token = Token::Whitespace(Whitespace::Space));
        }
    }
}

/// How many words a statement has that changes nothing here, if one comes first.
fn idle_words(words: &[&str]) -> Option<usize> {
    Some(match words {
        ["go" | ";", ..] => 1,
        ["use", _, ..] => 2,
        ["set", "nocount" | "arithabort", "on" | "off", ..] => 3,
        ["set", "ansi_nulls" | "ansi_warnings" | "ansi_padding" | "quoted_identifier", "on", ..] => 3,
        ["set", "transaction", "isolation", "level", "read" | "repeatable", _, ..] => 6,
        ["set", "transaction", "isolation", "level", _, ..] => 5,
        _ => return None,
    })
}

/// Leaves the query alone.
pub(crate) fn drop_surroundings(tokens: &mut Vec<TokenWithSpan>) {
    const LOOKED_AT: usize = 100;
    let places = Vec::from_iter(tokens.iter().positions(|token| !matches!(token.token, Token::Whitespace(_))));
    let word = |at: &usize| tokens[*at].token.to_string().to_ascii_lowercase();
    let words = Vec::from_iter(places.iter().take(LOOKED_AT).map(word));
    let (words, mut first) = (Vec::from_iter(words.iter().map(String::as_str)), 0);
    while let Some(count) = idle_words(&words[first..]) {
        first += count;
    }
    let ends_in_go = places[first..].last().filter(|at| word(at) == "go" && tokens[**at].span.start.column == 1);
    tokens.truncate(ends_in_go.copied().unwrap_or(tokens.len()));
    tokens.drain(..places.get(first).copied().unwrap_or_default().min(tokens.len()));
    drop_bare_hints(tokens);
}
