//! A non-empty polyhedron over a few variables, in double description.
//!
//! Column 0 of a constraint is its constant. Of a generator it is 0 for a direction, and the
//! common denominator for a vertex.

use wherefore_integer::Int;

use crate::cone::{Cone, Row, Rows, normalise, unit};
use crate::{Constraint, Dimension, Linear, MAX_GENERATORS};

#[derive(Clone, Debug)]
pub(crate) struct Block {
    /// Rising.
    pub(crate) dimensions: Vec<Dimension>,
    constraints: Rows,
    generators: Rows,
}

impl PartialEq for Block {
    fn eq(&self, other: &Self) -> bool {
        self.dimensions == other.dimensions && self.constraints == other.constraints
    }
}

/// A numerator and a positive denominator.
pub(crate) type Fraction = (Int, Int);

impl Block {
    pub(crate) fn whole_space(dimensions: Vec<Dimension>) -> Self {
        let width = dimensions.len() + 1;
        let constraints = Rows { two_way: Vec::new(), one_way: vec![unit(width, 0)] };
        let two_way = (1..width).map(|column| unit(width, column)).collect();
        Self { dimensions, generators: Rows { two_way, ..constraints.clone() }, constraints }
    }

    pub(crate) fn column(&self, dimension: Dimension) -> Option<usize> {
        self.dimensions.binary_search(&dimension).ok().map(|at| at + 1)
    }

    fn width(&self) -> usize {
        self.dimensions.len() + 1
    }

    pub(crate) fn equalities(&self) -> usize {
        self.constraints.two_way.len()
    }

    pub(crate) fn constraints(&self) -> impl Iterator<Item = Constraint> {
        let all = self.constraints.iter().map(|(row, is_equality)| {
            let terms = self.dimensions.iter().copied().zip(row[1..].iter().cloned());
            let terms = terms.filter(|term| !term.1.is_zero());
            Constraint { expression: Linear::new(terms, row[0].clone()), is_equality }
        });
        all.filter(|constraint| constraint.expression.as_constant().is_none())
    }

    /// `None` if nothing is left. The constraints mention only this block's dimensions.
    pub(crate) fn meet(&self, added: &[Constraint]) -> Option<Self> {
        let mut cone = Cone::resume(self.width(), &self.generators, &self.constraints);
        let mut constraints = self.constraints.clone();
        let equalities = added.iter().filter(|constraint| constraint.is_equality);
        for constraint in equalities.chain(added.iter().filter(|it| !it.is_equality)) {
            let mut row = vec![Int::ZERO; self.width()];
            row[0] = constraint.expression.constant.clone();
            for (dimension, coefficient) in constraint.expression.terms() {
                row[self.column(*dimension).expect("a dimension of the block")] =
                    coefficient.clone();
            }
            normalise(&mut row);
            if cone.cut(&row, constraint.is_equality) {
                constraints.push(row, constraint.is_equality);
            }
        }
        let generators = cone.finish();
        generators.one_way.iter().any(|row| row[0].is_positive()).then(|| Self {
            dimensions: self.dimensions.clone(),
            constraints: constraints.minimised(&generators),
            generators,
        })
    }

    /// `None` if that takes too many constraints.
    fn from_generators(dimensions: Vec<Dimension>, generators: Rows) -> Option<Self> {
        let mut cone = Cone::whole_space(dimensions.len() + 1);
        if !generators.iter().all(|(row, is_line)| cone.cut(row, is_line)) {
            return None;
        }
        let constraints = cone.finish();
        let generators = generators.minimised(&constraints);
        Some(Self { dimensions, constraints: constraints.minimised(&generators), generators })
    }

    /// The hull of two blocks over the same dimensions, unless it is too large.
    pub(crate) fn hull(&self, other: &Self) -> Option<Self> {
        let mut generators = self.generators.clone();
        other.generators.iter().for_each(|(row, is_line)| generators.push(row.clone(), is_line));
        Self::from_generators(self.dimensions.clone(), generators)
    }

    /// The shadow on some of its dimensions, unless it is too large.
    pub(crate) fn project(&self, kept: Vec<Dimension>) -> Option<Self> {
        let generators = self.narrowed(&self.generators, &kept);
        Self::from_generators(kept, generators)
    }

    /// The factor over some dimensions that no constraint ties to the others.
    pub(crate) fn factor(&self, kept: Vec<Dimension>) -> Self {
        let columns: Vec<_> = kept.iter().filter_map(|&it| self.column(it)).collect();
        let mut own = Rows { two_way: Vec::new(), one_way: vec![unit(self.width(), 0)] };
        for (row, is_equality) in self.constraints.iter() {
            if columns.iter().any(|&column| !row[column].is_zero()) {
                own.push(row.clone(), is_equality);
            }
        }
        let constraints = self.narrowed(&own, &kept);
        let generators = self.narrowed(&self.generators, &kept).minimised(&constraints);
        Self { dimensions: kept, constraints: constraints.minimised(&generators), generators }
    }

    fn narrowed(&self, rows: &Rows, kept: &[Dimension]) -> Rows {
        let columns = || std::iter::once(0).chain(kept.iter().filter_map(|&it| self.column(it)));
        let mut narrowed = Rows::default();
        for (row, two_way) in rows.iter() {
            let mut row: Row = columns().map(|column| row[column].clone()).collect();
            if row.iter().any(|entry| !entry.is_zero()) {
                normalise(&mut row);
                narrowed.push(row, two_way);
            }
        }
        narrowed
    }

    /// The same polyhedron with other names for its dimensions.
    pub(crate) fn renamed(&self, rename: impl Fn(Dimension) -> Dimension) -> Self {
        let mut order = self.dimensions.clone();
        order.sort_by_key(|&dimension| rename(dimension));
        let generators = self.narrowed(&self.generators, &order);
        let constraints = self.narrowed(&self.constraints, &order).minimised(&generators);
        Self { dimensions: order.into_iter().map(rename).collect(), constraints, generators }
    }

    /// The product with a block over other dimensions, unless it has too many vertices.
    pub(crate) fn product(&self, other: &Self) -> Option<Self> {
        let vertices =
            |block: &Self| block.generators.iter().filter(|it| !it.0[0].is_zero()).count();
        if vertices(self) * vertices(other) > MAX_GENERATORS {
            return None;
        }
        let mut dimensions = [&self.dimensions[..], &other.dimensions].concat();
        dimensions.sort_unstable();
        let widen = |block: &Self, row: &Row| -> Row {
            let entry = |&it| block.column(it).map_or(Int::ZERO, |column| row[column].clone());
            std::iter::once(row[0].clone()).chain(dimensions.iter().map(entry)).collect()
        };
        let (mut constraints, mut generators) = (Rows::default(), Rows::default());
        constraints.push(unit(dimensions.len() + 1, 0), false);
        let corners = [self, other].map(|block| {
            block
                .constraints
                .iter()
                .for_each(|(row, both)| constraints.push(widen(block, row), both));
            let (directions, corners): (Vec<_>, Vec<_>) =
                block.generators.iter().partition(|it| it.0[0].is_zero());
            directions.into_iter().for_each(|(row, both)| generators.push(widen(block, row), both));
            corners.into_iter().map(|(row, _)| widen(block, row)).collect::<Vec<_>>()
        });
        for (a, b) in corners[0].iter().flat_map(|a| corners[1].iter().map(move |b| (a, b))) {
            let mut row: Row = a.iter().zip(b).map(|(x, y)| x * &b[0] + &(y * &a[0])).collect();
            row[0] = &a[0] * &b[0];
            normalise(&mut row);
            generators.push(row, false);
        }
        Some(Self { constraints: constraints.minimised(&generators), generators, dimensions })
    }

    /// The least value of the part of an expression that is over this block's dimensions.
    pub(crate) fn minimum(&self, expression: &Linear) -> Option<Fraction> {
        let terms = expression.terms().iter();
        let own: Vec<_> = terms.filter_map(|(it, by)| Some((self.column(*it)?, by))).collect();
        let mut least: Option<Fraction> = None;
        for (row, is_line) in self.generators.iter() {
            let value = own.iter().fold(Int::ZERO, |sum, (at, by)| sum + &(&row[*at] * by));
            if row[0].is_zero() {
                if value.is_negative() || (is_line && !value.is_zero()) {
                    return None;
                }
            } else if least.as_ref().is_none_or(|(top, bottom)| &value * bottom < top * &row[0]) {
                least = Some((value, row[0].clone()));
            }
        }
        least
    }

    /// The groups of dimensions that constraints tie together. Free dimensions are in none.
    pub(crate) fn groups(&self) -> Vec<Vec<Dimension>> {
        let mentioned = self.constraints.iter().map(|(row, _)| {
            let used = self.dimensions.iter().zip(&row[1..]).filter(|it| !it.1.is_zero());
            used.map(|it| *it.0).collect()
        });
        connected(mentioned)
    }

    /// The value of a block that is one integer.
    pub(crate) fn as_constant(&self) -> Option<Int> {
        match &self.constraints.two_way[..] {
            [row] if row.len() == 2 && row[1].is_one() => Some(-&row[0]),
            _ => None,
        }
    }

    /// Whether some constraint would exclude more once it is rounded to the integers.
    pub(crate) fn can_be_tightened(&self) -> bool {
        let divisor = |row: &Row| row[1..].iter().fold(Int::ZERO, |all, entry| entry.gcd(&all));
        self.constraints.iter().any(|(row, _)| divisor(row) > Int::ONE)
    }
}

/// The unions of the sets that overlap, each sorted.
pub(crate) fn connected(sets: impl Iterator<Item = Vec<Dimension>>) -> Vec<Vec<Dimension>> {
    let mut groups: Vec<Vec<Dimension>> = Vec::new();
    for mut set in sets.filter(|set| !set.is_empty()) {
        let overlaps = |group: &mut Vec<_>| set.iter().any(|it| group.binary_search(it).is_ok());
        let joined: Vec<_> = groups.extract_if(.., overlaps).flatten().collect();
        set.extend(joined);
        set.sort_unstable();
        set.dedup();
        groups.push(set);
    }
    groups
}
