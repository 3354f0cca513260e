//! The structure function: the hazard as a diagram over the classes of its parts' states.
//!
//! An atom is a largest term that reads just one block. Two states of a block are in one class if its
//! atoms have the same values in both.

use indexmap::IndexSet;
use rustc_hash::{FxHashMap, FxHashSet};
use wherefore_commands::{Application, Operator, Term};
use wherefore_graph::Rows;
use wherefore_system::{Budget, Stop};

use super::scopes::{Scope, Scopes};
use super::table::{BOTTOM, Node, Table};

/// What a larger value of a term, or a step between classes, can do to the hazard.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Trend {
    Rising,
    Falling,
    Any,
}

impl Trend {
    fn opposite(self) -> Self {
        match self {
            Self::Rising => Self::Falling,
            Self::Falling => Self::Rising,
            Self::Any => Self::Any,
        }
    }

    fn and(self, other: Self) -> Self {
        if self == other { self } else { Self::Any }
    }

    /// That of each operand, if this is the operation's.
    fn of_operands(self, application: &Application) -> [Self; 3] {
        let [_, then, otherwise] = application.operands.each_ref().map(Term::constant);
        let opposite = self.opposite();
        match application.operator {
            Operator::And | Operator::Or | Operator::Add | Operator::Min | Operator::Max => {
                [self; 3]
            }
            Operator::Not | Operator::Negate => [opposite; 3],
            Operator::Greater | Operator::GreaterEqual | Operator::Subtract => {
                [self, opposite, self]
            }
            Operator::Less | Operator::LessEqual | Operator::Implies => [opposite, self, self],
            Operator::If if let (Some(then), Some(otherwise)) = (then, otherwise) => {
                [if then >= otherwise { self } else { opposite }; 3]
            }
            Operator::If => [Self::Any, self, self],
            _ => [Self::Any; 3],
        }
    }
}

/// The atoms of one block, and the classes that have been met.
#[derive(Clone, Default)]
pub(crate) struct Atoms {
    pub terms: Vec<Term>,
    trends: Vec<Trend>,
    /// The bits of each atom's value.
    classes: IndexSet<Vec<u64>>,
}

impl Atoms {
    /// By block, for a hazard that is the OR of these terms.
    pub(crate) fn of(terms: &[Term], scopes: &Scopes, blocks: usize) -> Vec<Self> {
        let mut atoms = vec![Self::default(); blocks];
        let (mut pending, mut seen) =
            (Vec::from_iter(terms.iter().map(|term| (term, Trend::Rising))), FxHashSet::default());
        let mut places = FxHashMap::default();
        while let Some((term, trend)) = pending.pop() {
            match (scopes.of(term), term.application()) {
                (Scope::Block(block), _) => {
                    let Self { terms, trends, .. } = &mut atoms[block];
                    let place = *places.entry(identity(term)).or_insert_with(|| {
                        terms.push(term.clone());
                        trends.push(trend);
                        terms.len() - 1
                    });
                    trends[place] = trends[place].and(trend);
                }
                (Scope::Several, Some(it)) if seen.insert((it.identity(), trend)) => {
                    pending.extend(it.operands.iter().zip(trend.of_operands(it)));
                }
                _ => {}
            }
        }
        atoms
    }

    /// The class in which the atoms have these values.
    pub(crate) fn class(&mut self, values: impl Iterator<Item = f64>) -> u32 {
        self.classes.insert_full(values.map(f64::to_bits).collect()).0 as u32
    }

    pub(crate) fn class_count(&self) -> usize {
        self.classes.len()
    }

    /// Of a step between two classes that differ, as far as the form of the hazard shows it.
    pub(crate) fn trend(&self, from: u32, to: u32) -> Trend {
        let pairs = self.classes[from as usize].iter().zip(&self.classes[to as usize]);
        let changes = pairs.zip(&self.trends).filter(|((old, new), _)| old != new);
        let each = changes.map(|((&old, &new), &trend)| {
            if f64::from_bits(old) < f64::from_bits(new) { trend } else { trend.opposite() }
        });
        each.reduce(Trend::and).unwrap_or(Trend::Any)
    }
}

/// Tells the atoms apart: a variable by its index, and any other by its identity.
fn identity(term: &Term) -> (bool, usize) {
    match term {
        Term::Variable(field) => (true, field.index()),
        _ => (false, term.application().map_or(0, Application::identity)),
    }
}

/// Node 0 is false, node 1 is true, and each other has a child for each class of its block. Children
/// come first, and have later blocks.
pub(crate) struct Structure {
    pub blocks: Vec<usize>,
    pub children: Rows<u32>,
    pub roots: Vec<u32>,
    /// Whether an operation in the terms has no value for some classes. It counts as true there.
    pub is_partial: bool,
}

impl Structure {
    /// With a root for each term. Those must be the ones that gave the atoms.
    pub(crate) fn new(
        terms: &[Term],
        scopes: &Scopes,
        atoms: &[Atoms],
        budget: &Budget,
    ) -> Result<Self, Stop> {
        let mut builder = Builder::new(scopes, atoms, budget);
        let roots = terms.iter().map(|term| builder.term(term)).collect::<Result<Vec<_>, _>>()?;
        let (blocks, children) = (vec![usize::MAX; 2], Rows::default());
        let mut structure = Self { blocks, children, roots: Vec::new(), is_partial: false };
        (0..2).for_each(|_| structure.children.finish_row());
        budget.reserve(4 * builder.table.nodes.len())?;
        let mut places = vec![u32::MAX; builder.table.nodes.len()];
        structure.roots =
            roots.iter().map(|&root| structure.copy(root, &builder, &mut places)).collect();
        Ok(structure)
    }

    fn copy(&mut self, number: u32, builder: &Builder<'_>, places: &mut [u32]) -> u32 {
        if let Some(value) = builder.value(number) {
            self.is_partial |= value.is_nan();
            return u32::from(value != 0.0);
        } else if places[number as usize] == u32::MAX {
            let level = builder.node(number).level;
            let block = builder.first_levels.partition_point(|&first| first <= level) - 1;
            let (mut children, mut rest) = (Vec::new(), number);
            for level in builder.first_levels[block]..builder.first_levels[block + 1] {
                let (own, later) = builder.split(rest, level);
                children.push(self.copy(own, builder, places));
                rest = later;
            }
            children.push(self.copy(rest, builder, places));
            places[number as usize] = self.blocks.len() as u32;
            self.blocks.push(block);
            self.children.items.extend(children);
            self.children.finish_row();
        }
        places[number as usize]
    }

    /// The nodes that are no terminals, each with its block and its children.
    pub(crate) fn inner(&self) -> impl DoubleEndedIterator<Item = (usize, usize, &[u32])> {
        (2..self.blocks.len()).map(|node| (node, self.blocks[node], self.children.row(node as u32)))
    }
}

const FALSE: u32 = 0;
const TRUE: u32 = 1;

/// Works on binary nodes, with a value in each terminal. A block has a level for each class but the
/// last, whose low edge is that class.
struct Builder<'a> {
    table: Table,
    scopes: &'a Scopes,
    atoms: &'a [Atoms],
    first_levels: Vec<u32>,
    done: FxHashMap<(bool, usize), u32>,
    /// Numbers the operations for the cache.
    operations: u32,
}

impl<'a> Builder<'a> {
    fn new(scopes: &'a Scopes, atoms: &'a [Atoms], budget: &Budget) -> Self {
        let mut first_levels = vec![0];
        for block in atoms {
            first_levels
                .push(first_levels[first_levels.len() - 1] + block.class_count().max(1) as u32 - 1);
        }
        let (table, done) = (Table::new(budget), FxHashMap::default());
        let mut builder = Self { table, scopes, atoms, first_levels, done, operations: 2 };
        [0.0, 1.0].into_iter().for_each(|value| _ = builder.terminal(value));
        builder
    }

    fn terminal(&mut self, value: f64) -> u32 {
        let bits = (value + 0.0).to_bits();
        self.table.number(Node { level: BOTTOM, low: bits as u32, high: (bits >> 32) as u32 })
    }

    #[inline]
    fn node(&self, number: u32) -> Node {
        self.table.nodes[number as usize]
    }

    #[inline]
    fn value(&self, number: u32) -> Option<f64> {
        let Node { level, low, high } = self.node(number);
        (level == BOTTOM).then(|| f64::from_bits(u64::from(high) << 32 | u64::from(low)))
    }

    #[inline]
    fn make(&mut self, level: u32, low: u32, high: u32) -> u32 {
        if low == high { low } else { self.table.number(Node { level, low, high }) }
    }

    #[inline]
    fn split(&self, number: u32, level: u32) -> (u32, u32) {
        let node = self.node(number);
        if node.level == level { (node.low, node.high) } else { (number, number) }
    }

    fn term(&mut self, term: &Term) -> Result<u32, Stop> {
        if let Some(&done) = self.done.get(&identity(term)).filter(|_| term.constant().is_none()) {
            return Ok(done);
        }
        let result = match (self.scopes.of(term), term.application()) {
            (Scope::Block(block), _) => self.atom(term, block),
            (Scope::Several, Some(application)) => self.application(application)?,
            _ => self.terminal(term.value(&[]).unwrap_or(f64::NAN)),
        };
        self.done.insert(identity(term), result);
        Ok(result)
    }

    fn atom(&mut self, term: &Term, block: usize) -> u32 {
        let Atoms { terms, classes, .. } = &self.atoms[block];
        let place = terms.iter().position(|atom| identity(atom) == identity(term));
        let place = place.expect("the atoms are those of the terms");
        let mut later = None;
        for (class, values) in classes.iter().enumerate().rev() {
            let (level, own) = (
                self.first_levels[block] + class as u32,
                self.terminal(f64::from_bits(values[place])),
            );
            later = Some(later.map_or(own, |later| self.make(level, own, later)));
        }
        later.unwrap_or(FALSE)
    }

    fn application(&mut self, application: &Application) -> Result<u32, Stop> {
        let (operator, [first, second, third]) = (application.operator, &application.operands);
        if let Operator::And | Operator::Or = operator {
            let (mut operands, mut pending) = (Vec::new(), vec![second, first]);
            while let Some(term) = pending.pop() {
                match term {
                    Term::Apply(it)
                        if it.operator == operator && self.scopes.of(term) == Scope::Several =>
                    {
                        pending.extend(it.operands[..2].iter().rev());
                    }
                    _ => operands.push(self.term(term)?),
                }
            }
            // From the bottom up, each operand is visited once, and the result so far not at all.
            operands.sort_by_key(|&operand| self.node(operand).level);
            let neutral = u32::from(operator == Operator::And);
            return operands
                .into_iter()
                .try_rfold(neutral, |rest, own| self.connect(neutral, own, rest));
        }
        let (first, second) = (self.term(first)?, self.term(second)?);
        if operator != Operator::If {
            return self.combine(first, second, &|a, b| {
                application.of(a, b).filter(|_| !(a.is_nan() || b.is_nan())).unwrap_or(f64::NAN)
            });
        }
        let third = self.term(third)?;
        let then = self
            .combine(first, second, &|test, value| if test == 0.0 { 0.0 } else { test * value })?;
        let otherwise =
            self.combine(first, third, &|test, value| if test == 0.0 { value } else { 0.0 })?;
        self.combine(then, otherwise, &|a, b| a + b)
    }

    /// AND if true is neutral, and OR if false is.
    fn connect(&mut self, neutral: u32, a: u32, b: u32) -> Result<u32, Stop> {
        let (a, b) = (a.min(b), a.max(b));
        if a == b || a == neutral {
            return Ok(b);
        } else if a <= TRUE {
            return Ok(a);
        } else if let Some(known) = self.table.cached([1 + neutral, a, b]) {
            return Ok(known);
        }
        let level = self.node(a).level.min(self.node(b).level);
        if level == BOTTOM {
            return Ok(a);
        }
        let ((a0, a1), (b0, b1)) = (self.split(a, level), self.split(b, level));
        let (low, high) = (self.connect(neutral, a0, b0)?, self.connect(neutral, a1, b1)?);
        let result = self.make(level, low, high);
        self.table.remember([1 + neutral, a, b], result)
    }

    fn combine(&mut self, a: u32, b: u32, of: &dyn Fn(f64, f64) -> f64) -> Result<u32, Stop> {
        self.operations += 1;
        self.pointwise(a, b, of)
    }

    fn pointwise(&mut self, a: u32, b: u32, of: &dyn Fn(f64, f64) -> f64) -> Result<u32, Stop> {
        if let (Some(a), Some(b)) = (self.value(a), self.value(b)) {
            return Ok(self.terminal(of(a, b)));
        } else if let Some(known) = self.table.cached([self.operations, a, b]) {
            return Ok(known);
        }
        let level = self.node(a).level.min(self.node(b).level);
        let ((a0, a1), (b0, b1)) = (self.split(a, level), self.split(b, level));
        let (low, high) = (self.pointwise(a0, b0, of)?, self.pointwise(a1, b1, of)?);
        let result = self.make(level, low, high);
        self.table.remember([self.operations, a, b], result)
    }
}
