//! A polyhedron as a product of blocks, and the operations on one polyhedron.

use std::rc::Rc;

use wherefore_integer::Int;

use crate::block::Block;
use crate::{Constraint, Dimension, Linear};

/// A name that no caller's dimension has.
const SCRATCH: Dimension = Dimension::MAX;
/// Rounding one constraint can loosen another without end, so it is tried only this often.
const TIGHTENING_ROUNDS: usize = 3;

/// Never known to be empty: operations that find it so give `None`. The default is the whole space.
#[derive(Clone, Debug, Default)]
pub struct Polyhedron {
    /// Dimensions with one value, rising. They are most of a typical state, and need no block.
    pub(crate) constants: Vec<(Dimension, Int)>,
    pub(crate) blocks: Vec<Rc<Block>>,
}

impl Polyhedron {
    pub fn from_constraints(constraints: impl IntoIterator<Item = Constraint>) -> Option<Self> {
        constraints.into_iter().try_fold(Self::default(), |all, next| all.constrained(&next))
    }

    pub fn constraints(&self) -> impl Iterator<Item = Constraint> {
        let fixed = self.constants.iter().map(|(dimension, value)| fix(*dimension, value));
        fixed.chain(self.blocks.iter().flat_map(|block| block.constraints()))
    }

    /// The dimensions that are not free.
    pub fn dimensions(&self) -> impl Iterator<Item = Dimension> {
        let in_blocks = self.blocks.iter().flat_map(|block| block.dimensions.iter().copied());
        self.constants.iter().map(|constant| constant.0).chain(in_blocks)
    }

    /// The dimensions that share a block with this one, itself among them.
    pub fn related(&self, dimension: Dimension) -> &[Dimension] {
        self.block_of(dimension).map_or(&[], |at| &self.blocks[at].dimensions)
    }

    pub fn value(&self, dimension: Dimension) -> Option<&Int> {
        let at = self.constants.binary_search_by_key(&dimension, |constant| constant.0);
        at.ok().map(|at| &self.constants[at].1)
    }

    pub(crate) fn block_of(&self, dimension: Dimension) -> Option<usize> {
        self.blocks.iter().position(|block| block.column(dimension).is_some())
    }

    /// The expression with the dimensions that have one value replaced by it.
    pub fn simplify(&self, expression: &Linear) -> Linear {
        let (mut open, mut constant) = (Vec::new(), expression.constant.clone());
        for (dimension, coefficient) in expression.terms() {
            match self.value(*dimension) {
                Some(value) => constant = constant + &(coefficient * value),
                None => open.push((*dimension, coefficient.clone())),
            }
        }
        Linear::new(open, constant)
    }

    fn blocks_under(&self, expression: &Linear) -> Vec<usize> {
        let mut blocks: Vec<_> =
            expression.dimensions().filter_map(|it| self.block_of(it)).collect();
        blocks.sort_unstable();
        blocks.dedup();
        blocks
    }

    /// A lower bound on the integer points: the least value on all points, rounded up.
    pub fn minimum(&self, expression: &Linear) -> Option<Int> {
        let expression = self.simplify(expression);
        if expression.dimensions().any(|dimension| self.block_of(dimension).is_none()) {
            return None;
        }
        let (mut top, mut bottom) = (expression.constant.clone(), Int::ONE);
        for at in self.blocks_under(&expression) {
            let (part, denominator) = self.blocks[at].minimum(&expression)?;
            (top, bottom) = (top * &denominator + &(part * &bottom), bottom * &denominator);
        }
        Some(-(-top).div_euclid(&bottom))
    }

    pub fn maximum(&self, expression: &Linear) -> Option<Int> {
        self.minimum(&expression.negated()).map(|least| -least)
    }

    pub fn satisfies(&self, constraint: &Constraint) -> bool {
        let expression = &constraint.expression;
        self.minimum(expression).is_some_and(|least| !least.is_negative())
            && (!constraint.is_equality
                || self.maximum(expression).is_some_and(|it| !it.is_positive()))
    }

    /// True only if every integer point of `other` is in this one.
    pub fn includes(&self, other: &Self) -> bool {
        let has = |block: &Rc<Block>| {
            other.blocks.iter().any(|theirs| Rc::ptr_eq(block, theirs) || block == theirs)
                || block.constraints().all(|constraint| other.satisfies(&constraint))
        };
        let fixes = |(dimension, value): &(Dimension, Int)| match other.value(*dimension) {
            Some(theirs) => theirs == value,
            None => other.satisfies(&fix(*dimension, value)),
        };
        self.constants.iter().all(fixes) && self.blocks.iter().all(has)
    }

    pub fn meet(self, other: &Self) -> Option<Self> {
        other.constraints().try_fold(self, |all, next| all.constrained(&next))
    }

    pub fn constrained(self, constraint: &Constraint) -> Option<Self> {
        let expression = self.simplify(&constraint.expression);
        let constraint = Constraint { expression, ..*constraint }.tightened();
        if let Some(value) = constraint.expression.as_constant() {
            return constraint.admits(value).then_some(self);
        }
        if self.satisfies(&constraint) {
            return Some(self);
        }
        if self.maximum(&constraint.expression).is_some_and(|most| most.is_negative()) {
            return None;
        }
        self.cut(constraint)
    }

    fn cut(mut self, constraint: Constraint) -> Option<Self> {
        let expression = &constraint.expression;
        let free = expression.dimensions().filter(|&it| self.block_of(it).is_none()).collect();
        let touched = self.blocks_under(expression);
        let mut parts = touched.iter().map(|&at| &self.blocks[at]);
        let Some(merged) = parts.try_fold(Block::whole_space(free), |all, it| all.product(it))
        else {
            return Some(self);
        };
        let mut block = merged.meet(&[constraint])?;
        for _ in 0..TIGHTENING_ROUNDS {
            if block.can_be_tightened() {
                block = block
                    .meet(&block.constraints().map(Constraint::tightened).collect::<Vec<_>>())?;
            }
        }
        touched.into_iter().rev().for_each(|at| drop(self.blocks.swap_remove(at)));
        self.insert(block);
        Some(self)
    }

    /// Adds a block over dimensions that are free so far, split into its factors.
    pub(crate) fn insert(&mut self, block: Block) {
        let groups = block.groups();
        let factors = match &groups[..] {
            [all] if all.len() == block.dimensions.len() => vec![block],
            _ => groups.into_iter().map(|group| block.factor(group)).collect(),
        };
        for factor in factors {
            match factor.as_constant() {
                Some(value) => self.set_constant(factor.dimensions[0], value),
                None => self.blocks.push(Rc::new(factor)),
            }
        }
    }

    pub(crate) fn set_constant(&mut self, dimension: Dimension, value: Int) {
        let at = self.constants.partition_point(|constant| constant.0 < dimension);
        self.constants.insert(at, (dimension, value));
    }

    /// Projection: frees all dimensions but those that `keep` accepts.
    pub fn retain(&mut self, keep: impl Fn(Dimension) -> bool) {
        self.constants.retain(|constant| keep(constant.0));
        let changes = |block: &mut Rc<Block>| !block.dimensions.iter().all(|&it| keep(it));
        for block in self.blocks.extract_if(.., changes).collect::<Vec<_>>() {
            let kept: Vec<_> = block.dimensions.iter().copied().filter(|&it| keep(it)).collect();
            if kept.is_empty() {
                continue;
            }
            let unaffected = || {
                let own = block.constraints().filter(|it| it.expression.dimensions().all(&keep));
                Block::whole_space(kept.clone()).meet(&own.collect::<Vec<_>>())
            };
            if let Some(shadow) = block.project(kept.clone()).or_else(unaffected) {
                self.insert(shadow);
            }
        }
    }

    pub fn forget(&mut self, dimension: Dimension) {
        self.retain(|other| other != dimension);
    }

    /// Gives dimensions other names. No two that are not free may get the same one.
    pub fn rename(&mut self, rename: impl Fn(Dimension) -> Dimension) {
        self.constants.iter_mut().for_each(|constant| constant.0 = rename(constant.0));
        self.constants.sort_by_key(|constant| constant.0);
        for block in &mut self.blocks {
            if block.dimensions.iter().any(|&dimension| rename(dimension) != dimension) {
                *block = Rc::new(block.renamed(&rename));
            }
        }
    }

    /// The image under `dimension := value`.
    pub fn assigned(mut self, dimension: Dimension, value: &Linear) -> Option<Self> {
        let value = self.simplify(value);
        if let Some(constant) = value.as_constant() {
            self.forget(dimension);
            self.set_constant(dimension, constant.clone());
            return Some(self);
        }
        if value.coefficient(dimension).is_none() {
            self.forget(dimension);
            return self.cut(Constraint::zero(value.minus(&Linear::variable(dimension))));
        }
        let mut image = self.cut(Constraint::zero(value.minus(&Linear::variable(SCRATCH))))?;
        image.forget(dimension);
        image.rename(|other| if other == SCRATCH { dimension } else { other });
        Some(image)
    }
}

pub(crate) fn fix(dimension: Dimension, value: &Int) -> Constraint {
    Constraint::zero(Linear::variable(dimension).shifted(&-value))
}
