//! A fault tree as data, whichever format it came from.

use wherefore_source::{Diagnostic, Span, nearest_name};

use crate::law::{Expressions, Law};

/// Walks over a tree recurse this deep.
const MAX_DEPTH: usize = 2000;

#[derive(Clone, Debug)]
pub(crate) struct Element {
    /// A formula inside another has none.
    pub name: Option<String>,
    pub label: Option<String>,
    pub span: Span,
    pub kind: Kind,
    pub inputs: Vec<usize>,
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Kind {
    Event(Event),
    /// With no inputs it is true.
    And,
    /// With no inputs it is false.
    Or,
    Vote(usize),
    Not,
    Xor,
    PriorityAnd,
    PriorityOr,
    Spare,
    /// The first input is its trigger. When that fails, so do the others, with this probability.
    Dependency(f64),
    Sequence,
    Exclusion,
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Event {
    Rated(Rates),
    /// It has failed from the start with this probability.
    Initial(f64),
    /// None if the file gives it no probability.
    Law(Option<Law>),
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Rates {
    /// Of each phase.
    pub failure: f64,
    /// The factor for that while it is a spare that is not in use.
    pub dormancy: f64,
    pub phases: u32,
    pub repair: f64,
}

impl Kind {
    /// Whether it only constrains its inputs, and never fails itself.
    pub(crate) fn is_constraint(&self) -> bool {
        matches!(self, Self::Dependency(_) | Self::Sequence | Self::Exclusion)
    }

    pub(crate) fn has_memory(&self) -> bool {
        matches!(self, Self::PriorityAnd | Self::PriorityOr | Self::Spare)
    }
}

#[derive(Clone, Debug)]
pub struct FaultTree {
    pub(crate) elements: Vec<Element>,
    /// All elements, each after its inputs.
    pub(crate) order: Vec<usize>,
    /// The top event, or all that may be meant by that.
    pub(crate) tops: Vec<usize>,
    pub(crate) expressions: Expressions,
}

impl FaultTree {
    /// Refuses a cycle.
    pub(crate) fn new(
        elements: Vec<Element>,
        tops: Vec<usize>,
        expressions: Expressions,
    ) -> Result<Self, Diagnostic> {
        let mut tree = Self { elements, order: Vec::new(), tops, expressions };
        let mut heights = vec![None; tree.elements.len()];
        (0..tree.elements.len())
            .try_for_each(|it| tree.sort(it, &mut heights, &mut Vec::new()).map(drop))?;
        Ok(tree)
    }

    /// Gives its height. That is 0 while it is on the path.
    fn sort(
        &mut self,
        element: usize,
        heights: &mut [Option<usize>],
        path: &mut Vec<usize>,
    ) -> Result<usize, Diagnostic> {
        let span = self.elements[element].span;
        match heights[element] {
            Some(0) => {
                let cycle = path.iter().skip_while(|&&it| it != element).chain([&element]);
                let names =
                    Vec::from_iter(cycle.filter_map(|&it| self.elements[it].name.as_deref()));
                return Err(Diagnostic::error(
                    span,
                    format!("a cycle of gates: {}", names.join(" -> ")),
                ));
            }
            Some(height) => return Ok(height),
            None => heights[element] = Some(0),
        }
        path.push(element);
        let mut height = 1;
        for input in self.elements[element].inputs.clone() {
            if path.len().max(height) > MAX_DEPTH {
                return Err(Diagnostic::error(
                    span,
                    format!("gates are nested more than {MAX_DEPTH} deep"),
                ));
            }
            height = height.max(1 + self.sort(input, heights, path)?);
        }
        path.pop();
        self.order.push(element);
        heights[element] = Some(height);
        Ok(height)
    }

    pub(crate) fn name(&self, element: usize) -> &str {
        self.elements[element].name.as_deref().unwrap_or_default()
    }

    /// The gates and events that have names.
    pub fn names(&self) -> impl Iterator<Item = (usize, &str)> + Clone {
        let all = self.elements.iter().enumerate().filter(|it| !it.1.kind.is_constraint());
        all.filter_map(|(index, element)| Some((index, element.name.as_deref()?)))
    }

    /// A gate or an event by its name. `top` is the top event.
    pub fn find(&self, name: &str) -> Result<usize, Diagnostic> {
        let named = self.names().find(|it| it.1 == name).map(|it| it.0);
        match (named, &self.tops[..]) {
            (Some(element), [top]) if name == "top" && element != *top => {
                let error = Diagnostic::error(
                    self.elements[element].span,
                    "`top` is both this and the top event",
                );
                Err(error.with_help(format!(
                    "write `{}` for the top event, or rename this",
                    self.name(*top)
                )))
            }
            (Some(element), _) => Ok(element),
            (None, [top]) if name == "top" => Ok(*top),
            (None, tops) if name == "top" => {
                let names =
                    Vec::from_iter(tops.iter().take(10).map(|&it| self.name(it))).join(", ");
                let error = Diagnostic::general(format!("there are {} top events", tops.len()));
                Err(error.with_help(format!("name a gate with --hazard: {names}")))
            }
            (None, _) => {
                let error = Diagnostic::general(format!("there is no gate or event `{name}`"));
                Err(with_nearest(error, name, self.names().map(|it| it.1)))
            }
        }
    }

    /// Whether its basic events may be repaired.
    pub(crate) fn has_repair(&self) -> bool {
        self.elements
            .iter()
            .any(|it| matches!(&it.kind, Kind::Event(Event::Rated(rates)) if rates.repair > 0.0))
    }

    /// By element: whether it is one of these, or below one.
    pub(crate) fn below(&self, roots: impl IntoIterator<Item = usize>) -> Vec<bool> {
        let (mut found, mut pending) = (vec![false; self.elements.len()], Vec::from_iter(roots));
        while let Some(element) = pending.pop() {
            if !std::mem::replace(&mut found[element], true) {
                pending.extend(&self.elements[element].inputs);
            }
        }
        found
    }
}

pub(crate) fn with_nearest<'a>(
    error: Diagnostic,
    name: &str,
    known: impl Iterator<Item = &'a str>,
) -> Diagnostic {
    match nearest_name(name, known) {
        Some(nearest) => error.with_help(format!("the nearest name is `{nearest}`")),
        None => error,
    }
}

/// A finite number, as either format writes it.
pub(crate) fn number(text: &str, span: Span) -> Result<f64, Diagnostic> {
    let parse = |text: &str| text.trim().parse().ok().filter(|number: &f64| number.is_finite());
    parse(text).ok_or_else(|| match parse(&text.replace(',', ".")) {
        Some(number) => Diagnostic::error(span, "this number has a decimal comma")
            .with_help(format!("write {number:?}")),
        None => Diagnostic::error(span, format!("expected a number, not `{text}`")),
    })
}
