//! Reads XPath 1.0. Variables, the namespace axis, `id()` and `lang()` are refused. `*:name` is XPath 2's.

use std::sync::atomic::{AtomicU64, Ordering};

use super::axes::{Axis, Test};
use super::functions::Function;
use crate::{Namespaces, Result};

/// These bound the recursion of parsing and of evaluating.
const MAX_NESTING: usize = 16;
const MAX_OPERATORS: usize = 64;

pub(crate) enum Expr {
    Text(String),
    Number(f64),
    Binary(Operator, Box<[Expr; 2]>),
    Call(Function, Vec<Expr>),
    Root,
    Context,
    /// Predicates over all the nodes of an expression together.
    Filtered(Box<Expr>, Vec<Expr>),
    Path(Box<Expr>, Vec<Step>),
}

pub(crate) struct Step {
    /// No other step has it.
    pub(super) serial: u64,
    pub(super) axis: Axis,
    pub(super) test: Test,
    pub(super) predicates: Vec<Expr>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Operator {
    Or,
    And,
    Equal,
    NotEqual,
    AtMost,
    AtLeast,
    Less,
    Greater,
    Plus,
    Minus,
    Times,
    Divide,
    Modulo,
    Union,
}

/// The loosest first.
const LEVELS: [&[(&str, Operator)]; 7] = [
    &[("or", Operator::Or)],
    &[("and", Operator::And)],
    &[("=", Operator::Equal), ("!=", Operator::NotEqual)],
    &[("<=", Operator::AtMost), (">=", Operator::AtLeast), ("<", Operator::Less), (">", Operator::Greater)],
    &[("+", Operator::Plus), ("-", Operator::Minus)],
    &[("*", Operator::Times), ("div", Operator::Divide), ("mod", Operator::Modulo)],
    &[("|", Operator::Union)],
];

impl Step {
    fn new(axis: Axis, test: Test, predicates: Vec<Expr>) -> Self {
        static NEXT: AtomicU64 = AtomicU64::new(0);
        Self { serial: NEXT.fetch_add(1, Ordering::Relaxed), axis, test, predicates }
    }
}

impl Expr {
    /// With no namespaces, a name matches in any.
    pub(crate) fn parse(text: &str, namespaces: Option<&Namespaces>) -> Result<Self> {
        let mut parser = Parser { rest: text.trim(), namespaces, nesting: 0, operators: 0 };
        let expr = parser.nested()?;
        if parser.rest.is_empty() { Ok(expr) } else { Err(parser.expected("the end")) }
    }

    pub(crate) fn gives_nodes(&self) -> bool {
        !matches!(self, Self::Text(_) | Self::Number(_) | Self::Call(..))
            && !matches!(self, Self::Binary(operator, _) if *operator != Operator::Union)
    }

    pub(crate) fn is_absolute(&self) -> bool {
        match self {
            Self::Text(_) | Self::Number(_) | Self::Root => true,
            Self::Context => false,
            Self::Binary(_, operands) => operands.iter().all(Self::is_absolute),
            Self::Call(_, arguments) => arguments.iter().all(Self::is_absolute),
            Self::Filtered(start, _) | Self::Path(start, _) => start.is_absolute(),
        }
    }

    pub(super) fn into_nodes(self) -> Result<Self> {
        let wrong = || "a text or number stands where nodes are needed; put a path there".into();
        if self.gives_nodes() { Ok(self) } else { Err(wrong()) }
    }
}

struct Parser<'a> {
    rest: &'a str,
    namespaces: Option<&'a Namespaces>,
    nesting: usize,
    operators: usize,
}

fn name_at(text: &str) -> &str {
    let in_name = |c: char| c.is_alphanumeric() || matches!(c, '_' | '-' | '.') || c > '\u{b6}';
    let length = text.find(|c| !in_name(c)).unwrap_or(text.len());
    if text.starts_with(|c: char| c.is_ascii_digit() || matches!(c, '-' | '.')) { "" } else { &text[..length] }
}

impl<'a> Parser<'a> {
    fn expected(&self, what: &str) -> String {
        let place = if self.rest.is_empty() { "the end".into() } else { format!("{:.20}", self.rest) };
        format!("this is not XPath 1.0: expected {what}, and found {place}; write it like /Order/Line[1]/@sku")
    }

    fn skip(&mut self, length: usize) {
        self.rest = self.rest[length..].trim_start();
    }

    fn take(&mut self, token: &str) -> bool {
        let found = self.rest.starts_with(token) && [token, ""].contains(&name_at(self.rest));
        self.skip(if found { token.len() } else { 0 });
        found
    }

    fn need(&mut self, token: &str) -> Result<()> {
        if self.take(token) { Ok(()) } else { Err(self.expected(token)) }
    }

    /// The name that comes next, if `token` follows it.
    fn name_before(&self, token: &str) -> Option<&'a str> {
        let name = name_at(self.rest);
        (!name.is_empty() && self.rest[name.len()..].trim_start().starts_with(token)).then_some(name)
    }

    fn nested(&mut self) -> Result<Expr> {
        self.nesting += 1;
        if self.nesting > MAX_NESTING {
            return Err(format!("the XPath is nested over {MAX_NESTING} deep; simplify it"));
        }
        self.binary(0).inspect(|_| self.nesting -= 1)
    }

    fn count_operator(&mut self) -> Result<()> {
        self.operators += 1;
        let too_many = || format!("the XPath has over {MAX_OPERATORS} operators; simplify it");
        if self.operators > MAX_OPERATORS { Err(too_many()) } else { Ok(()) }
    }

    fn binary(&mut self, level: usize) -> Result<Expr> {
        let Some(operators) = LEVELS.get(level) else { return self.path() };
        if level + 1 == LEVELS.len() && self.take("-") {
            self.count_operator()?;
            return Ok(Expr::Binary(Operator::Times, [Expr::Number(-1.0), self.binary(level)?].into()));
        }
        let mut left = self.binary(level + 1)?;
        while let Some((_, operator)) = operators.iter().find(|(token, _)| self.take(token)) {
            self.count_operator()?;
            let right = self.binary(level + 1)?;
            let operands =
                if *operator == Operator::Union { [left.into_nodes()?, right.into_nodes()?] } else { [left, right] };
            left = Expr::Binary(*operator, operands.into());
        }
        Ok(left)
    }

    fn path(&mut self) -> Result<Expr> {
        let (start, mut steps) = match self.primary()? {
            Some(primary) => match self.predicates()? {
                predicates if predicates.is_empty() => (primary, Vec::new()),
                predicates => (Expr::Filtered(primary.into_nodes()?.into(), predicates), Vec::new()),
            },
            None => match self.rest.strip_prefix('/').map(str::trim_start) {
                Some(next) if next.starts_with(['/', '.', '@', '*']) || !name_at(next).is_empty() => {
                    (Expr::Root, Vec::new())
                }
                Some(_) => return self.need("/").map(|()| Expr::Root),
                None => (Expr::Context, vec![self.step()?]),
            },
        };
        while self.rest.starts_with('/') {
            let descends = self.take("//") || !self.take("/");
            let mut step = self.step()?;
            if descends && step.axis == Axis::Child && step.predicates.is_empty() {
                step.axis = Axis::Descendant;
            } else if descends {
                steps.push(Step::new(Axis::DescendantOrSelf, Test::Node, Vec::new()));
            }
            steps.push(step);
        }
        Ok(if steps.is_empty() { start } else { Expr::Path(start.into_nodes()?.into(), steps) })
    }

    fn primary(&mut self) -> Result<Option<Expr>> {
        let rest = self.rest;
        let digits = &rest[..rest.find(|c: char| !c.is_ascii_digit() && c != '.').unwrap_or(rest.len())];
        if let Ok(number) = digits.parse() {
            self.skip(digits.len());
            return Ok(Some(Expr::Number(number)));
        }
        if let Some(quote) = rest.chars().next().filter(|c| matches!(c, '"' | '\'')) {
            let (text, _) = rest[1..].split_once(quote).ok_or_else(|| self.expected("a closing quote"))?;
            self.skip(text.len() + 2);
            return Ok(Some(Expr::Text(text.into())));
        }
        if self.take("(") {
            let inner = self.nested()?;
            return self.need(")").map(|()| Some(inner));
        }
        let Some(name) = self.name_before("(").filter(|name| Test::of_kind(name).is_none()) else { return Ok(None) };
        self.skip(name.len());
        self.need("(")?;
        let mut arguments = Vec::new();
        while !self.take(")") {
            if !arguments.is_empty() {
                self.need(",")?;
            }
            arguments.push(self.nested()?);
        }
        Function::call(name, arguments).map(Some)
    }

    fn step(&mut self) -> Result<Step> {
        for (token, axis) in [("..", Axis::Parent), (".", Axis::Itself)] {
            if self.take(token) {
                return Ok(Step::new(axis, Test::Node, Vec::new()));
            }
        }
        let axis = match self.name_before("::") {
            Some(name) => {
                self.skip(name.len());
                self.need("::").and_then(|()| Axis::named(name))?
            }
            None if self.take("@") => Axis::Attribute,
            None => Axis::Child,
        };
        Ok(Step::new(axis, self.test()?, self.predicates()?))
    }

    fn test(&mut self) -> Result<Test> {
        if let Some((name, test)) = self.name_before("(").and_then(|name| Some((name, Test::of_kind(name)?))) {
            self.skip(name.len());
            return self.need("(").and_then(|()| self.need(")")).map(|()| test);
        }
        let first = self.name_or_any()?;
        if !self.take(":") {
            return Ok(Test::Name {
                uri: first.and(self.namespaces).map(|_| String::new()),
                local: first.map(String::from),
            });
        }
        let uri = first.zip(self.namespaces).map(|(prefix, namespaces)| match namespaces.get(prefix) {
            Some(uri) => Ok(uri.clone()),
            None if prefix == "xml" => Ok(roxmltree::NS_XML_URI.into()),
            None => Err(format!("the prefix {prefix} is not defined; add it to [namespaces]")),
        });
        Ok(Test::Name { uri: uri.transpose()?, local: self.name_or_any()?.map(String::from) })
    }

    fn name_or_any(&mut self) -> Result<Option<&'a str>> {
        match name_at(self.rest) {
            "" if self.take("*") => Ok(None),
            "" => Err(self.expected("a name")),
            name => self.need(name).map(|()| Some(name)),
        }
    }

    fn predicates(&mut self) -> Result<Vec<Expr>> {
        let mut predicates = Vec::new();
        while self.take("[") {
            predicates.push(self.nested()?);
            self.need("]")?;
        }
        Ok(predicates)
    }
}
