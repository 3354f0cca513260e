//! Terms as words that are wide enough never to overflow, or as narrow as their user needs.

use std::rc::Rc;

use rustc_hash::FxHashMap;
use wherefore_circuit::{Binary, Circuit, Graph, MAX_WIDTH, Node};
use wherefore_integer::Int;
use wherefore_program::FloatOp;
use wherefore_smt::{Comparison, Fold, Node as Form, Term};

use crate::build::WORD_INDEX_BITS;
use crate::tuning::MAX_ARRAY_CELLS;
use crate::{Flow, Input, Origin, Unbuilt};

/// One word for an integer, and one for each cell of an array, row by row.
pub(super) type Cells = Rc<[Node]>;
pub(super) type Values = FxHashMap<Term, Cells>;
type Result<T> = std::result::Result<T, Unbuilt>;

pub(super) fn cell_name(flow: &Flow, variable: Term, at: usize) -> String {
    let name = flow.terms.variable(variable).map_or("", |it| &it.name);
    if flow.terms.is_array(variable) {
        format!("{}[{at}]", name.replace("[]", ""))
    } else {
        name.into()
    }
}

/// Translates the terms of one edge.
pub(super) struct Words<'a> {
    flow: &'a Flow,
    circuit: &'a mut Circuit,
    values: &'a Values,
    /// A variable without a value may have any, and so is a new input.
    fresh: Values,
    known: FxHashMap<(Term, u32), Node>,
    /// That the offsets which are stored fit their words.
    fits: Vec<Node>,
}

impl<'a> Words<'a> {
    pub(super) fn new(flow: &'a Flow, circuit: &'a mut Circuit, values: &'a Values) -> Self {
        let (fresh, known, fits) = Default::default();
        Self { flow, circuit, values, fresh, known, fits }
    }

    pub(super) fn graph(&mut self) -> &mut Graph {
        &mut self.circuit.graph
    }

    pub(super) fn fits(self) -> Node {
        self.circuit.graph.all(self.fits)
    }

    fn size(&self, variable: Term) -> Result<usize> {
        match self.flow.size(variable) {
            _ if !self.flow.terms.is_array(variable) => Ok(1),
            Some(size @ ..=MAX_ARRAY_CELLS) => Ok(size as usize),
            Some(_) => Err(Unbuilt::Inexpressible("an array of many thousands of cells")),
            None => Err(Unbuilt::Inexpressible("an array whose length is set at run time")),
        }
    }

    pub(super) fn variable(&mut self, variable: Term) -> Result<Cells> {
        if let Some(cells) = self.values.get(&variable).or(self.fresh.get(&variable)) {
            return Ok(cells.clone());
        }
        let (size, width) = (self.size(variable)?, self.own_width(variable)?);
        let input = |at| self.circuit.input(cell_name(self.flow, variable, at), width);
        let cells: Cells = (0..size).map(input).collect();
        self.fresh.insert(variable, cells.clone());
        Ok(cells)
    }

    /// Gives an input its value, if it is the result of a floating-point operation.
    pub(super) fn compute(&mut self, input: &Input) -> Result<()> {
        let Origin::Float(op, ty, operands) = input.origin else { return Ok(()) };
        if let FloatOp::Elementary(_) = op {
            return Err(Unbuilt::Inexpressible("a function of <math.h>"));
        }
        let [left, right] = operands.map(|it| self.word(it, op.operand_type(ty).bits()));
        let result = self.graph().float(op, ty, left?, right?);
        self.fresh.insert(input.variables[0], [result].into());
        Ok(())
    }

    fn own_width(&self, term: Term) -> Result<u32> {
        narrow(self.flow.terms.stored_width(term))
    }

    /// The cells of a variable that is given this value.
    pub(super) fn stored(&mut self, value: Term, variable: Term) -> Result<Cells> {
        if !self.flow.terms.is_array(variable) {
            return Ok([self.cell(value, variable)?].into());
        }
        Ok(match *self.flow.terms.node(value) {
            Form::Filled(value) => vec![self.cell(value, variable)?; self.size(variable)?].into(),
            Form::Write(array, ref index, value) => {
                let (mut cells, value) =
                    (self.stored(array, variable)?.to_vec(), self.cell(value, variable)?);
                for (at, is_it) in self.selected(variable, index)? {
                    cells[at] = self.graph().ite(is_it, value, cells[at]);
                }
                cells.into()
            }
            Form::Choice(condition, then, otherwise) => {
                let condition = self.condition(condition)?;
                let (then, otherwise) =
                    (self.stored(then, variable)?, self.stored(otherwise, variable)?);
                then.iter()
                    .zip(&*otherwise)
                    .map(|(&a, &b)| self.graph().ite(condition, a, b))
                    .collect()
            }
            _ => self.variable(value)?,
        })
    }

    /// The flow tests that numbers fit their types, but takes offsets to have no bound.
    fn cell(&mut self, value: Term, variable: Term) -> Result<Node> {
        let (range, width) = (self.flow.terms.range(variable), self.own_width(variable)?);
        if width > WORD_INDEX_BITS && !range.includes(self.flow.terms.range(value)) {
            let wide = self.common_width(&[value, variable])?;
            let (word, graph) = (self.word(value, wide)?, self.graph());
            let low = graph.resize(word, WORD_INDEX_BITS, true);
            let again = graph.sign_extend(low, wide);
            let fits = graph.eq(word, again);
            self.fits.push(fits);
        }
        self.word(value, width)
    }

    /// The cells that an index may name, each with the condition that it does.
    fn selected(&mut self, array: Term, index: &[Term]) -> Result<Vec<(usize, Node)>> {
        self.size(array)?;
        let mut found = vec![(0, self.graph().truth(true))];
        for (&term, &extent) in index.iter().zip(&*self.flow.extents[&array]) {
            let width = self.common_width(&[term])?;
            let (word, graph) = (self.word(term, width)?, self.graph());
            let (end, mut longer) = (u128::from(extent).min(1 << (width - 1)), Vec::new());
            let values =
                graph.as_constant(word).map_or(0..end, |it| it..it.saturating_add(1).min(end));
            for value in values {
                let is_it = graph.eq_constant(word, value);
                for &(row, is_row) in &found {
                    longer.push((row * extent as usize + value as usize, graph.and(is_row, is_it)));
                }
            }
            found = longer;
        }
        Ok(found)
    }

    fn common_width(&self, terms: &[Term]) -> Result<u32> {
        narrow(self.flow.terms.common_width(terms))
    }

    pub(super) fn condition(&mut self, term: Term) -> Result<Node> {
        if let Some(&known) = self.known.get(&(term, 0)) {
            return Ok(known);
        }
        let node = match self.flow.terms.node(term) {
            Form::Bool(value) => self.graph().truth(*value),
            Form::AtMostZero(term) => self.compare(*term, false)?,
            Form::IsZero(term) => self.compare(*term, true)?,
            Form::Not(inner) => {
                let inner = self.condition(*inner)?;
                self.graph().not(inner)
            }
            form @ (Form::And(all) | Form::Or(all)) => {
                let all = all.iter().map(|&it| self.condition(it)).collect::<Result<Vec<_>>>()?;
                if matches!(form, Form::And(_)) {
                    self.graph().all(all)
                } else {
                    self.graph().any(all)
                }
            }
            _ => unreachable!("a condition"),
        };
        self.known.insert((term, 0), node);
        Ok(node)
    }

    fn compare(&mut self, term: Term, is_equality: bool) -> Result<Node> {
        let Comparison { sides, is_strict, width } = self.flow.terms.comparison(term, is_equality);
        let width = narrow(width)?;
        let [left, right] = sides.map(|(summands, constant)| self.sum(&summands, &constant, width));
        let compare = match (is_equality, is_strict) {
            (true, _) => Graph::eq,
            (_, true) => Graph::slt,
            _ => Graph::sle,
        };
        Ok(compare(self.graph(), left?, right?))
    }

    fn number(&mut self, value: &Int, width: u32) -> Node {
        let halves = [value.div_euclid(&Int::power_of_two(64)).low_bits(), value.low_bits()];
        let [high, low] = halves.map(|half| u128::from(half as u64));
        self.graph().constant(width, high << 64 | low)
    }

    fn sum(&mut self, summands: &[(Term, Int)], constant: &Int, width: u32) -> Result<Node> {
        let mut sum = self.graph().constant(width, 0);
        for (term, by) in summands {
            let (word, factor) = (self.word(*term, width)?, self.number(&by.abs(), width));
            let multiple = self.graph().mul(word, factor);
            let operator = if by.is_negative() { Binary::Sub } else { Binary::Add };
            sum = self.graph().binary(operator, sum, multiple);
        }
        let constant = self.number(constant, width);
        Ok(self.graph().add(sum, constant))
    }

    /// The lowest `width` bits of a term.
    pub(super) fn word(&mut self, term: Term, width: u32) -> Result<Node> {
        if let Some(&known) = self.known.get(&(term, width)) {
            return Ok(known);
        }
        let own = width.min(self.flow.terms.stored_width(term));
        let (word, is_signed) =
            (self.low_bits(term, narrow(own)?)?, self.flow.terms.is_signed(term));
        let word = self.graph().resize(word, own, is_signed);
        let word = self.graph().resize(word, narrow(width)?, is_signed);
        self.known.insert((term, width), word);
        Ok(word)
    }

    /// A word of at least `width` bits, of which so many are the term's.
    fn low_bits(&mut self, term: Term, width: u32) -> Result<Node> {
        Ok(match *self.flow.terms.node(term) {
            Form::Number(ref value) => self.number(value, width),
            Form::Variable(_) => self.variable(term)?[0],
            Form::Sum(ref summands, ref constant) => self.sum(summands, constant, width)?,
            Form::Product(ref all) => self.fold(all, width, Graph::mul)?,
            Form::Quotient(dividend, divisor) => self.divide([dividend, divisor], width, true)?,
            Form::Modulo(dividend, divisor) => self.divide([dividend, divisor], width, false)?,
            Form::Fold(Fold::BitAnd, ref all) => self.fold(all, width, Graph::and)?,
            Form::Fold(Fold::BitOr, ref all) => self.fold(all, width, Graph::or)?,
            Form::Fold(Fold::BitXor, ref all) => self.fold(all, width, Graph::xor)?,
            Form::Fold(extremum, ref all) => {
                self.fold(all, self.common_width(all)?, |graph, a, b| {
                    let is_less = graph.slt(a, b);
                    let (then, otherwise) = if extremum == Fold::Minimum { (a, b) } else { (b, a) };
                    graph.ite(is_less, then, otherwise)
                })?
            }
            Form::Choice(condition, then, otherwise) => {
                let condition = self.condition(condition)?;
                let (then, otherwise) = (self.word(then, width)?, self.word(otherwise, width)?);
                self.graph().ite(condition, then, otherwise)
            }
            Form::Read(array, ref index) => {
                let (cells, mut selected) = (self.variable(array)?, self.selected(array, index)?);
                // The edge has tested the index, so what is no other cell is the last.
                let last = selected.pop().map(|(at, _)| cells[at]);
                let last = last.unwrap_or_else(|| self.graph().constant(width, 0));
                let choose =
                    |rest, (at, is_it): (usize, Node)| self.graph().ite(is_it, cells[at], rest);
                selected.into_iter().fold(last, choose)
            }
            _ => unreachable!("an integer term of a program"),
        })
    }

    fn fold(
        &mut self,
        all: &[Term],
        width: u32,
        join: impl Fn(&mut Graph, Node, Node) -> Node,
    ) -> Result<Node> {
        let mut result = self.word(all[0], width)?;
        for &term in &all[1..] {
            let next = self.word(term, width)?;
            result = join(self.graph(), result, next);
        }
        Ok(result)
    }

    /// Rounds down, by a divisor that is positive.
    fn divide(
        &mut self,
        [dividend, divisor]: [Term; 2],
        width: u32,
        wants_quotient: bool,
    ) -> Result<Node> {
        if let Some(shift) = self.flow.terms.as_number(divisor).and_then(Int::exact_log2) {
            // The range of a remainder has already limited the width.
            let low = if wants_quotient { shift } else { 0 };
            let word = self.word(dividend, low + width)?;
            return Ok(self.graph().slice(word, low, width));
        }
        let wide = self.common_width(&[dividend, divisor])?.max(width);
        let (a, b, is_signed) = (
            self.word(dividend, wide)?,
            self.word(divisor, wide)?,
            self.flow.terms.is_signed(dividend),
        );
        let graph = self.graph();
        // For a negative `a`, which is `-1 - !a`, both results mirror those of `!a`.
        let is_negative = if is_signed { graph.slice(a, wide - 1, 1) } else { graph.truth(false) };
        let mirror = graph.sign_extend(is_negative, wide);
        let natural = graph.xor(a, mirror);
        let result = if wants_quotient { graph.udiv(natural, b) } else { graph.urem(natural, b) };
        let result = graph.xor(result, mirror);
        let offset = if wants_quotient { graph.constant(wide, 0) } else { graph.and(b, mirror) };
        Ok(graph.add(result, offset))
    }
}

fn narrow(width: u32) -> Result<u32> {
    if width <= MAX_WIDTH { Ok(width) } else { Err(Unbuilt::Inexpressible("a number this large")) }
}
