//! XPath 1.0's functions.

use std::ops::RangeInclusive;

use super::evaluate::{Evaluator, Focus, Outcome, number_in};
use super::syntax::Expr;
use super::{Node, Xml};
use crate::Result;

/// Sorted by what their arguments are converted to.
#[derive(Clone, Copy)]
pub(crate) enum Function {
    Focus(fn(usize, usize) -> usize),
    Boolean(fn(bool) -> bool),
    Number(fn(f64) -> f64),
    Texts(fn(&[String]) -> Outcome),
    Name(for<'a> fn(Names<'a>) -> &'a str),
    Count,
    Sum,
    Substring,
}

#[derive(Default)]
pub(crate) struct Names<'a> {
    uri: &'a str,
    local: &'a str,
    written: &'a str,
}

fn round(number: f64) -> f64 {
    (number + 0.5).floor()
}

fn translate(texts: &[String]) -> Outcome {
    let replace = |c| texts[1].chars().position(|from| from == c).map_or(Some(c), |at| texts[2].chars().nth(at));
    Outcome::Text(texts[0].chars().filter_map(replace).collect())
}

impl Function {
    /// With how many arguments it takes.
    fn named(name: &str) -> Option<(Self, RangeInclusive<usize>)> {
        use Outcome::{Boolean, Number, Text};
        Some(match name {
            "position" => (Self::Focus(|position, _| position), 0..=0),
            "last" => (Self::Focus(|_, size| size), 0..=0),
            "true" => (Self::Boolean(|_| true), 0..=0),
            "false" => (Self::Boolean(|_| false), 0..=0),
            "boolean" => (Self::Boolean(|flag| flag), 1..=1),
            "not" => (Self::Boolean(|flag| !flag), 1..=1),
            "number" => (Self::Number(|number| number), 0..=1),
            "floor" => (Self::Number(f64::floor), 1..=1),
            "ceiling" => (Self::Number(f64::ceil), 1..=1),
            "round" => (Self::Number(round), 1..=1),
            "string" => (Self::Texts(|it| Text(it.concat())), 0..=1),
            "concat" => (Self::Texts(|it| Text(it.concat())), 2..=64),
            "starts-with" => (Self::Texts(|it| Boolean(it[0].starts_with(&it[1]))), 2..=2),
            "contains" => (Self::Texts(|it| Boolean(it[0].contains(&it[1]))), 2..=2),
            "substring-before" => {
                (Self::Texts(|it| Text(it[0].split_once(&it[1]).unwrap_or_default().0.into())), 2..=2)
            }
            "substring-after" => (Self::Texts(|it| Text(it[0].split_once(&it[1]).unwrap_or_default().1.into())), 2..=2),
            "string-length" => (Self::Texts(|it| Number(it[0].chars().count() as f64)), 0..=1),
            "normalize-space" => {
                (Self::Texts(|it| Text(Vec::from_iter(it[0].split_ascii_whitespace()).join(" "))), 0..=1)
            }
            "translate" => (Self::Texts(translate), 3..=3),
            "substring" => (Self::Substring, 2..=3),
            "local-name" => (Self::Name(|names| names.local), 0..=1),
            "namespace-uri" => (Self::Name(|names| names.uri), 0..=1),
            "name" => (Self::Name(|names| names.written), 0..=1),
            "count" => (Self::Count, 1..=1),
            "sum" => (Self::Sum, 1..=1),
            _ => return None,
        })
    }

    pub(super) fn call(name: &str, mut arguments: Vec<Expr>) -> Result<Expr> {
        let unknown = || format!("there is no function {name}(); use those of XPath 1.0, other than id() and lang()");
        let (function, counts) = Self::named(name).ok_or_else(unknown)?;
        if !counts.contains(&arguments.len()) {
            let (least, most) = counts.into_inner();
            let count = if least == most { least.to_string() } else { format!("{least} to {most}") };
            return Err(format!("{name}() cannot take {} arguments; give it {count}", arguments.len()));
        }
        if arguments.is_empty() {
            arguments.push(Expr::Context);
        }
        if matches!(function, Self::Name(_) | Self::Count | Self::Sum) {
            arguments = arguments.into_iter().map(Expr::into_nodes).collect::<Result<_>>()?;
        }
        Ok(Expr::Call(function, arguments))
    }
}

impl Xml<'_> {
    fn names(&self, node: Node) -> Names<'_> {
        let (text, own) = (self.document.input_text(), self.node(node));
        let (uri, local, written) = match (self.attribute(node), own.pi()) {
            (Some(attribute), _) => (attribute.namespace(), attribute.name(), &text[attribute.range()]),
            (None, Some(instruction)) => (None, instruction.target, instruction.target),
            (None, None) if own.is_element() => {
                (own.tag_name().namespace(), own.tag_name().name(), &text[own.range()][1..])
            }
            (None, None) => return Names::default(),
        };
        let written = written.split(|c: char| c.is_ascii_whitespace() || matches!(c, '=' | '/' | '>')).next();
        Names { uri: uri.unwrap_or_default(), local, written: written.unwrap_or_default() }
    }
}

impl Evaluator<'_> {
    /// There is at least one argument.
    pub(super) fn call(&self, function: Function, arguments: &[Expr], focus: Focus) -> Result<Outcome> {
        let first = || self.evaluate(&arguments[0], focus);
        let number = |argument: &Expr| self.number(self.evaluate(argument, focus)?);
        Ok(match function {
            Function::Focus(pick) => Outcome::Number(pick(focus.position, focus.size) as f64),
            Function::Boolean(apply) => Outcome::Boolean(apply(first()?.is_true())),
            Function::Number(apply) => Outcome::Number(apply(number(&arguments[0])?)),
            Function::Texts(apply) => {
                let texts = arguments.iter().map(|argument| self.text(self.evaluate(argument, focus)?));
                let texts = texts.collect::<Result<Vec<_>>>()?;
                // Translating compares each character with each of the second text.
                self.budget.spend(texts.get(2).map_or(0, |_| texts[0].len() / 64 * texts[1].len()))?;
                apply(&texts)
            }
            Function::Name(pick) => {
                Outcome::Text(first()?.into_nodes().first().map_or("", |node| pick(self.xml.names(*node))).into())
            }
            Function::Count => Outcome::Number(first()?.into_nodes().len() as f64),
            Function::Sum => {
                let numbers = first()?.into_nodes().into_iter().map(|node| Ok(number_in(&self.text_of(node)?)));
                Outcome::Number(numbers.sum::<Result<f64>>()?)
            }
            Function::Substring => {
                let start = round(number(&arguments[1])?);
                let end =
                    arguments.get(2).map(number).transpose()?.map_or(f64::INFINITY, |length| start + round(length));
                let text = self.text(first()?)?;
                let within = (1..).zip(text.chars()).filter(|(place, _)| (start..end).contains(&f64::from(*place)));
                Outcome::Text(within.map(|(_, c)| c).collect())
            }
        })
    }
}
