//! Terms as C expressions over mathematical integers.

use wherefore_flow::{self as flow, Flow};
use wherefore_integer::Int;
use wherefore_program::{Program, VarId, Variable};
use wherefore_smt::{Fold, Node, Term, Terms};

/// Longer formulas help nobody.
const MAX_LENGTH: usize = 1500;
const MAX_CELLS: usize = 12;

/// How tightly an expression holds together.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
enum Binding {
    Choice,
    Or,
    And,
    Comparison,
    Sum,
    Product,
    Atom,
}

struct Printer<'a> {
    flow: &'a Flow,
    terms: &'a Terms,
    /// Shared subterms can make the text exponential, so printing stops when this is used up.
    fuel: usize,
    /// What is put before each variable.
    cast: &'static str,
}

/// The lemmas that a C compiler would read as they are meant, at this node.
pub(crate) fn plain(
    program: &Program,
    flow: &Flow,
    terms: &Terms,
    node: &flow::Node,
    lemmas: &[Term],
) -> Option<String> {
    let is_in_scope = |id: &VarId| {
        let variable = &program.variables[*id];
        let is_visible = |it: &Variable| {
            it.owner.is_none_or(|it| it == node.procedure) && it.is_in_scope_at(node.span)
        };
        let hides = |(other, inner): (VarId, &Variable)| {
            other != *id
                && inner.name == variable.name
                && is_visible(inner)
                && inner.span >= variable.span
        };
        is_visible(variable)
            && variable.span.start < node.span.start
            && !variable.is_temporary()
            && !program.variables.iter().any(hides)
    };
    let is_plain = |&term: &Term| match terms.node(term) {
        Node::Variable(_) if !flow.scalars.get(&term).is_some_and(is_in_scope) => false,
        Node::Fold(Fold::Minimum | Fold::Maximum, _) => false,
        _ => terms.range(term).signed_bits() < 63,
    };
    let lemmas =
        lemmas.iter().filter(|&&it| it != Term::TRUE && terms.subterms([it]).iter().all(is_plain));
    let mut printer = Printer { flow, terms, fuel: MAX_LENGTH, cast: "(long long)" };
    let text = printer.list(&lemmas.copied().collect::<Vec<_>>(), " && ", Binding::And);
    (flow.unique.contains(&node.procedure) && printer.fuel > 0 && !text.is_empty()).then_some(text)
}

pub(crate) fn cells(flow: &Flow, terms: &Terms, cells: &[Term]) -> String {
    let mut cells = cells.to_vec();
    cells.sort_by_key(|&cell| match terms.node(cell) {
        Node::Read(array, index) => (*array, index.iter().map(|&it| terms.as_number(it)).collect()),
        _ => (cell, Vec::new()),
    });
    let more = cells.len().saturating_sub(MAX_CELLS);
    let listed = Printer { flow, terms, fuel: MAX_LENGTH, cast: "" }.list(
        &cells[..cells.len() - more],
        ", ",
        Binding::Atom,
    );
    if more == 0 { listed } else { format!("{listed} and {more} more cells") }
}

/// The conjunction of the lemmas, unless it says nothing.
pub(crate) fn show(flow: &Flow, terms: &Terms, lemmas: &[Term]) -> Option<String> {
    let mut printer = Printer { flow, terms, fuel: MAX_LENGTH, cast: "" };
    let lemmas: Vec<_> = lemmas.iter().copied().filter(|&lemma| lemma != Term::TRUE).collect();
    let binding = if lemmas.len() > 1 { Binding::And } else { Binding::Choice };
    let mut text =
        lemmas.iter().map(|&it| printer.lemma(it, binding)).collect::<Vec<_>>().join(" && ");
    if text.len() > MAX_LENGTH || printer.fuel == 0 {
        text.truncate(text.floor_char_boundary(MAX_LENGTH));
        text.push_str(" ...");
    }
    Some(text).filter(|it| !it.is_empty())
}

impl Printer<'_> {
    fn lemma(&mut self, lemma: Term, binding: Binding) -> String {
        let mut ghosts = self.terms.variables_in([lemma]);
        ghosts.retain(|variable| self.flow.ghosts.contains(variable));
        match &self.list(&ghosts, ", ", Binding::Atom)[..] {
            "" => self.print(lemma, binding),
            names => format!("(\\forall integer {names}; {})", self.print(lemma, Binding::Choice)),
        }
    }

    fn list(&mut self, terms: &[Term], separator: &str, binding: Binding) -> String {
        terms.iter().map(|&term| self.print(term, binding)).collect::<Vec<_>>().join(separator)
    }

    fn print(&mut self, term: Term, context: Binding) -> String {
        if self.fuel == 0 {
            return "...".into();
        }
        self.fuel -= 1;
        let (text, binding) = self.bare(term);
        if binding < context { format!("({text})") } else { text }
    }

    fn bare(&mut self, term: Term) -> (String, Binding) {
        let terms = self.terms;
        match terms.node(term) {
            Node::Bool(value) => (u8::from(*value).to_string(), Binding::Atom),
            Node::Number(value) => (self.number(value), Binding::Atom),
            Node::Variable(_) => {
                (self.cast.to_owned() + &self.name(term).replace("[]", ""), Binding::Atom)
            }
            Node::Sum(summands, constant) => (self.sum(summands, constant), Binding::Sum),
            Node::Product(factors) => (self.list(factors, " * ", Binding::Atom), Binding::Product),
            Node::Quotient(a, b) | Node::Modulo(a, b) => self.division(term, *a, *b),
            Node::Fold(op, all) => (self.fold(*op, all), Binding::Atom),
            Node::Choice(condition, a, b) => {
                let [condition, a, b] = [condition, a, b].map(|&it| self.print(it, Binding::Or));
                (format!("{condition} ? {a} : {b}"), Binding::Choice)
            }
            Node::AtMostZero(inner) => self.comparison(*inner, "<="),
            Node::IsZero(inner) => self.comparison(*inner, "=="),
            Node::Not(inner) => match terms.node(*inner) {
                Node::IsZero(inner) => self.comparison(*inner, "!="),
                _ => (format!("!{}", self.print(*inner, Binding::Atom)), Binding::Atom),
            },
            Node::And(all) => (self.list(all, " && ", Binding::And), Binding::And),
            Node::Or(all) => {
                let mut all = all.to_vec();
                // A premise reads best before its conclusion.
                all.sort_by_key(|&it| !matches!(terms.node(it), Node::Not(inner) if matches!(terms.node(*inner), Node::And(_))));
                (self.list(&all, " || ", Binding::Comparison), Binding::Or)
            }
            Node::Read(array, index) => {
                let name = self.name(*array);
                let indices =
                    index.iter().map(|&it| format!("[{}]", self.print(it, Binding::Choice)));
                let parts = name.split("[]").zip(indices.chain([String::new()]));
                (parts.flat_map(|(part, index)| [part.to_owned(), index]).collect(), Binding::Atom)
            }
            Node::Reduce(reduce) => {
                let name = match terms.reduction(reduce).op {
                    None => "sum",
                    Some(Fold::Minimum) => "min",
                    Some(Fold::Maximum) => "max",
                    Some(Fold::BitAnd) => "bit_and",
                    Some(Fold::BitOr) => "bit_or",
                    Some(Fold::BitXor) => "bit_xor",
                };
                let (counter, end) = (
                    self.name(terms.reduction(reduce).counter),
                    self.print(reduce.end, Binding::Sum),
                );
                let each = self.print(reduce.each, Binding::Choice);
                (
                    format!("\\{name}(0, {end} - 1, \\lambda integer {counter}; {each})"),
                    Binding::Atom,
                )
            }
            Node::Write(..) | Node::Filled(_) => ("...".into(), Binding::Atom),
        }
    }

    /// For a compiler, a number that does not fit an `int` has the suffix of the casts' type.
    fn number(&self, value: &Int) -> String {
        let is_wide = !self.cast.is_empty() && value.abs() > Int::from(i64::from(i32::MAX));
        format!("{value}{}", if is_wide { "LL" } else { "" })
    }

    fn name(&self, variable: Term) -> String {
        self.terms.variable(variable).map_or_else(String::new, |it| it.name.to_string())
    }

    /// C rounds towards zero, so its operators serve only where nothing is negative.
    fn division(&mut self, term: Term, a: Term, b: Term) -> (String, Binding) {
        let (top, bottom) = (self.print(a, Binding::Atom), self.print(b, Binding::Atom));
        let rest = format!("({top} % {bottom} + {bottom}) % {bottom}");
        let text = match (self.terms.node(term), self.terms.range(a).min.is_negative()) {
            (Node::Modulo(..), false) => format!("{top} % {bottom}"),
            (Node::Modulo(..), true) => rest,
            (_, false) => format!("{top} / {bottom}"),
            (_, true) => format!("({top} - {rest}) / {bottom}"),
        };
        (text, Binding::Sum)
    }

    fn fold(&mut self, op: Fold, all: &[Term]) -> String {
        let (open, separator) = match op {
            Fold::Minimum => ("\\min(", ", "),
            Fold::Maximum => ("\\max(", ", "),
            Fold::BitAnd => ("(", " & "),
            Fold::BitOr => ("(", " | "),
            Fold::BitXor => ("(", " ^ "),
        };
        format!("{open}{})", self.list(all, separator, Binding::Atom))
    }

    fn sum(&mut self, summands: &[(Term, Int)], constant: &Int) -> String {
        let is_zero = constant.is_zero() && !summands.is_empty();
        let mut parts: Vec<_> = summands.iter().map(|(term, by)| (Some(*term), by)).collect();
        parts.extend((!is_zero).then_some((None, constant)));
        parts.sort_by_key(|part| part.1.is_negative());
        let is_alone = parts.len() == 1;
        let mut text = String::new();
        for (term, factor) in parts {
            text += match (text.is_empty(), factor.is_negative()) {
                (true, false) => "",
                (true, true) => "-",
                (false, false) => " + ",
                (false, true) => " - ",
            };
            text += &match term {
                None => self.number(&factor.abs()),
                Some(term) if is_alone && factor.is_one() => self.print(term, Binding::Sum),
                Some(term) if factor.abs().is_one() => self.print(term, Binding::Product),
                Some(term) => format!(
                    "{} * {}",
                    self.number(&factor.abs()),
                    self.print(term, Binding::Product)
                ),
            };
        }
        text
    }

    fn comparison(&mut self, difference: Term, operator: &str) -> (String, Binding) {
        let (summands, constant) = self.terms.summands(difference);
        if let ([(only, _)], true) = (&summands[..], constant.is_zero() && operator != "<=")
            && let Node::Modulo(a, b) = *self.terms.node(*only)
        {
            return (
                format!("{} {operator} 0", self.list(&[a, b], " % ", Binding::Atom)),
                Binding::Comparison,
            );
        }
        let (left, right): (Vec<_>, Vec<_>) =
            summands.into_iter().partition(|it| it.1.is_positive());
        let right: Vec<_> = right.into_iter().map(|(term, by)| (term, -by)).collect();
        let is_strict = operator == "<=" && constant.is_one();
        let (operator, constant) = if is_strict { ("<", Int::ZERO) } else { (operator, constant) };
        let constants =
            if left.is_empty() { [constant, Int::ZERO] } else { [Int::ZERO, -constant] };
        let (left, right) = (self.sum(&left, &constants[0]), self.sum(&right, &constants[1]));
        (format!("{left} {operator} {right}"), Binding::Comparison)
    }
}
