//! Works out an XPath, with the conversions and comparisons of version 1.0.

use super::syntax::{Expr, Operator, Step};
use super::{Node, Xml};
use crate::{Budget, Result};

/// Copying this much text counts as one visit.
const BYTES_PER_VISIT: usize = 8;
/// A step that visits fewer nodes is quicker to repeat than to remember.
const WORTH_REMEMBERING: usize = 64;

#[derive(Clone)]
pub(crate) enum Outcome {
    /// In document order.
    Nodes(Vec<Node>),
    Text(String),
    Number(f64),
    Boolean(bool),
}

#[derive(Clone, Copy)]
pub(crate) struct Focus {
    pub(super) node: Node,
    pub(super) position: usize,
    pub(super) size: usize,
}

pub(super) struct Evaluator<'a> {
    pub(super) xml: &'a Xml<'a>,
    pub(super) budget: &'a Budget,
}

impl Outcome {
    /// The parser has made sure of nodes wherever this is called.
    pub(super) fn into_nodes(self) -> Vec<Node> {
        if let Self::Nodes(nodes) = self { nodes } else { Vec::new() }
    }

    pub(super) fn is_true(&self) -> bool {
        match self {
            Self::Nodes(nodes) => !nodes.is_empty(),
            Self::Text(text) => !text.is_empty(),
            Self::Number(number) => *number != 0.0 && !number.is_nan(),
            Self::Boolean(flag) => *flag,
        }
    }
}

pub(super) fn number_in(text: &str) -> f64 {
    let text = text.trim_ascii();
    let is_plain = text.strip_prefix('-').unwrap_or(text).bytes().all(|byte| byte.is_ascii_digit() || byte == b'.');
    text.parse().ok().filter(|_| is_plain).unwrap_or(f64::NAN)
}

/// A fraction gets 15 digits, as in other processors, so that a sum of amounts shows no binary noise.
fn number_text(number: f64) -> String {
    match number {
        _ if number.is_infinite() => format!("{}Infinity", if number < 0.0 { "-" } else { "" }),
        _ if number.fract() == 0.0 => (number + 0.0).to_string(),
        _ => format!("{number:.14e}").parse().unwrap_or(number).to_string(),
    }
}

impl Evaluator<'_> {
    pub(super) fn start(&self, expr: &Expr, focus: Option<Focus>) -> Result<Outcome> {
        self.evaluate(
            expr,
            focus.unwrap_or_else(|| Focus { node: self.xml.document.root().into(), position: 1, size: 1 }),
        )
    }

    pub(super) fn evaluate(&self, expr: &Expr, focus: Focus) -> Result<Outcome> {
        self.budget.spend(1)?;
        Ok(match expr {
            Expr::Text(text) => Outcome::Text(text.clone()),
            Expr::Number(number) => Outcome::Number(*number),
            Expr::Binary(operator, operands) => self.binary(*operator, operands, focus)?,
            Expr::Call(function, arguments) => self.call(*function, arguments, focus)?,
            Expr::Root => Outcome::Nodes(vec![self.xml.document.root().into()]),
            Expr::Context => Outcome::Nodes(vec![focus.node]),
            Expr::Filtered(start, predicates) => {
                Outcome::Nodes(self.filtered(self.evaluate(start, focus)?.into_nodes(), predicates)?)
            }
            Expr::Path(start, steps) => {
                let nodes = self.evaluate(start, focus)?.into_nodes();
                Outcome::Nodes(steps.iter().try_fold(nodes, |nodes, step| self.step(&nodes, step))?)
            }
        })
    }

    fn step(&self, nodes: &[Node], step: &Step) -> Result<Vec<Node>> {
        let [node] = nodes else { return self.walk(nodes, step) };
        if let Some((_, found)) = self.xml.last_steps.borrow().get(&step.serial).filter(|(from, _)| from == node) {
            return self.budget.spend(found.len()).map(|()| found.clone());
        }
        let (left, found) = (self.budget.0.get(), self.walk(nodes, step)?);
        if left - self.budget.0.get() > WORTH_REMEMBERING {
            self.xml.last_steps.borrow_mut().insert(step.serial, (*node, found.clone()));
        }
        Ok(found)
    }

    fn walk(&self, nodes: &[Node], Step { axis, test, predicates, .. }: &Step) -> Result<Vec<Node>> {
        let most = if let Some(Expr::Number(place)) = predicates.first() { *place as usize } else { usize::MAX };
        let mut all = Vec::new();
        for node in nodes {
            let before = all.len();
            self.budget.spend(self.xml.walk(*node, *axis, test, most, &mut all))?;
            if !predicates.is_empty() {
                let own = all.split_off(before);
                all.extend(self.filtered(own, predicates)?);
            }
        }
        Ok(in_order(all))
    }

    fn filtered(&self, mut nodes: Vec<Node>, predicates: &[Expr]) -> Result<Vec<Node>> {
        for predicate in predicates {
            let size = nodes.len();
            for (position, node) in (1..).zip(std::mem::take(&mut nodes)) {
                let holds = match self.evaluate(predicate, Focus { node, position, size })? {
                    Outcome::Number(place) => place == position as f64,
                    other => other.is_true(),
                };
                nodes.extend(holds.then_some(node));
            }
        }
        Ok(nodes)
    }

    fn binary(&self, operator: Operator, [left, right]: &[Expr; 2], focus: Focus) -> Result<Outcome> {
        let (left, right) = (self.evaluate(left, focus)?, || self.evaluate(right, focus));
        let arithmetic: fn(f64, f64) -> f64 = match operator {
            Operator::Or => return Ok(Outcome::Boolean(left.is_true() || right()?.is_true())),
            Operator::And => return Ok(Outcome::Boolean(left.is_true() && right()?.is_true())),
            Operator::Union => {
                return Ok(Outcome::Nodes(in_order([left.into_nodes(), right()?.into_nodes()].concat())));
            }
            Operator::Plus => |a, b| a + b,
            Operator::Minus => |a, b| a - b,
            Operator::Times => |a, b| a * b,
            Operator::Divide => |a, b| a / b,
            Operator::Modulo => |a, b| a % b,
            _ => return self.compare(operator, left, right()?).map(Outcome::Boolean),
        };
        Ok(Outcome::Number(arithmetic(self.number(left)?, self.number(right()?)?)))
    }

    /// True if it is for any node of either side.
    fn compare(&self, operator: Operator, left: Outcome, right: Outcome) -> Result<bool> {
        let has_boolean = [&left, &right].iter().any(|side| matches!(side, Outcome::Boolean(_)));
        let members = |side: Outcome| match side {
            Outcome::Nodes(_) if has_boolean => Ok(vec![Outcome::Boolean(side.is_true())]),
            Outcome::Nodes(nodes) => nodes.into_iter().map(|node| self.text_of(node).map(Outcome::Text)).collect(),
            other => Ok(vec![other]),
        };
        let (left, right): (Vec<_>, Vec<_>) = (members(left)?, members(right)?);
        self.budget.spend(left.len().saturating_mul(right.len()))?;
        let holds = |a: &Outcome, b: &Outcome| match (operator, a, b) {
            (Operator::Equal | Operator::NotEqual, ..) if has_boolean => {
                (a.is_true() == b.is_true()) == (operator == Operator::Equal)
            }
            (Operator::Equal | Operator::NotEqual, Outcome::Text(a), Outcome::Text(b)) => {
                (a == b) == (operator == Operator::Equal)
            }
            (Operator::Equal, ..) => plain_number(a) == plain_number(b),
            (Operator::NotEqual, ..) => plain_number(a) != plain_number(b),
            (Operator::Less, ..) => plain_number(a) < plain_number(b),
            (Operator::AtMost, ..) => plain_number(a) <= plain_number(b),
            (Operator::Greater, ..) => plain_number(a) > plain_number(b),
            _ => plain_number(a) >= plain_number(b),
        };
        Ok(left.iter().any(|a| right.iter().any(|b| holds(a, b))))
    }

    pub(super) fn text_of(&self, node: Node) -> Result<String> {
        let own = self.xml.node(node);
        let text: String = match self.xml.attribute(node) {
            Some(attribute) => attribute.value().into(),
            None if own.is_element() || own.is_root() => {
                own.descendants().filter(roxmltree::Node::is_text).filter_map(|it| it.text()).collect()
            }
            None => own.text().or(own.pi().and_then(|it| it.value)).unwrap_or_default().into(),
        };
        let visits = if node.attribute.is_some() { 1 } else { own.descendants().len() };
        self.budget.spend(visits + text.len() / BYTES_PER_VISIT).map(|()| text)
    }

    pub(super) fn text(&self, outcome: Outcome) -> Result<String> {
        match outcome {
            Outcome::Nodes(nodes) => nodes.first().map_or(Ok(String::new()), |node| self.text_of(*node)),
            Outcome::Text(text) => Ok(text),
            Outcome::Number(number) => Ok(number_text(number)),
            Outcome::Boolean(flag) => Ok(flag.to_string()),
        }
    }

    pub(super) fn number(&self, outcome: Outcome) -> Result<f64> {
        if let Outcome::Nodes(_) = outcome { Ok(number_in(&self.text(outcome)?)) } else { Ok(plain_number(&outcome)) }
    }
}

fn plain_number(outcome: &Outcome) -> f64 {
    match outcome {
        Outcome::Nodes(_) => f64::NAN,
        Outcome::Text(text) => number_in(text),
        Outcome::Number(number) => *number,
        Outcome::Boolean(flag) => f64::from(*flag),
    }
}

fn in_order(mut nodes: Vec<Node>) -> Vec<Node> {
    nodes.sort_unstable();
    nodes.dedup();
    nodes
}
