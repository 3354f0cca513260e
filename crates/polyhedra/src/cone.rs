//! Chernikova's conversion between the two descriptions of a cone. By duality the same code turns
//! constraints into generators and generators into constraints.

use smallvec::{SmallVec, smallvec};
use wherefore_integer::Int;

use crate::MAX_GENERATORS;

pub(crate) type Row = Vec<Int>;

/// Lines and rays, or else equalities and inequalities.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub(crate) struct Rows {
    pub(crate) two_way: Vec<Row>,
    pub(crate) one_way: Vec<Row>,
}

impl Rows {
    /// Each row, and whether it is two-way.
    pub(crate) fn iter(&self) -> impl Iterator<Item = (&Row, bool)> {
        let two_way = self.two_way.iter().map(|row| (row, true));
        two_way.chain(self.one_way.iter().map(|row| (row, false)))
    }

    pub(crate) fn push(&mut self, row: Row, two_way: bool) {
        if two_way { self.two_way.push(row) } else { self.one_way.push(row) }
    }

    /// The rows that are needed, given the other description, in a form that equal cones share.
    pub(crate) fn minimised(mut self, dual: &Self) -> Self {
        let mut proper: Vec<(Row, Bits)> = Vec::new();
        for row in std::mem::take(&mut self.one_way) {
            let slack = Bits::slack(&row, &dual.one_way);
            if slack.count() == 0 {
                self.two_way.push(row);
            } else if !proper.iter().any(|other| other.1.is_subset(&slack)) {
                proper.retain(|other| !slack.is_subset(&other.1));
                proper.push((row, slack));
            }
        }
        self.one_way = proper.into_iter().map(|pair| pair.0).collect();
        self.eliminate();
        self.one_way.sort();
        self
    }

    /// Gauss-Jordan elimination by the two-way rows, last column first.
    fn eliminate(&mut self) {
        let mut open = std::mem::take(&mut self.two_way);
        for column in (0..open.first().map_or(0, Vec::len)).rev() {
            let Some(at) = open.iter().position(|row| !row[column].is_zero()) else { continue };
            let mut pivot = open.swap_remove(at);
            if pivot[column].is_negative() {
                negate(&mut pivot);
            }
            normalise(&mut pivot);
            for row in open.iter_mut().chain(&mut self.two_way).chain(&mut self.one_way) {
                if !row[column].is_zero() {
                    *row = combine(&pivot[column], row, &row[column], &pivot);
                }
            }
            self.two_way.push(pivot);
        }
    }
}

/// The rows of the other description that a row does not saturate.
#[derive(Clone, Debug, Default)]
struct Bits(SmallVec<[u64; 2]>);

impl Bits {
    fn slack(row: &Row, others: &[Row]) -> Self {
        let mut bits = Self(smallvec![0; others.len().div_ceil(64)]);
        let loose = others.iter().enumerate().filter(|(_, other)| !dot(row, other).is_zero());
        loose.for_each(|(index, _)| bits.set(index));
        bits
    }

    fn set(&mut self, index: usize) {
        if self.0.len() <= index / 64 {
            self.0.resize(index / 64 + 1, 0);
        }
        self.0[index / 64] |= 1 << (index % 64);
    }

    fn word(&self, index: usize) -> u64 {
        self.0.get(index).copied().unwrap_or(0)
    }

    fn union(&self, other: &Self) -> Self {
        Self(
            (0..self.0.len().max(other.0.len())).map(|at| self.word(at) | other.word(at)).collect(),
        )
    }

    fn is_subset(&self, other: &Self) -> bool {
        self.0.iter().enumerate().all(|(at, word)| word & !other.word(at) == 0)
    }

    fn count(&self) -> usize {
        self.0.iter().map(|word| word.count_ones() as usize).sum()
    }
}

/// The generators of a cone that is cut down one constraint at a time.
pub(crate) struct Cone {
    width: usize,
    lines: Vec<Row>,
    rays: Vec<(Row, Bits)>,
    cuts: usize,
}

impl Cone {
    pub(crate) fn whole_space(width: usize) -> Self {
        let lines = (0..width).map(|column| unit(width, column)).collect();
        Self { width, lines, rays: Vec::new(), cuts: 0 }
    }

    pub(crate) fn resume(width: usize, generators: &Rows, constraints: &Rows) -> Self {
        let slack = |ray: &Row| (ray.clone(), Bits::slack(ray, &constraints.one_way));
        let rays = generators.one_way.iter().map(slack).collect();
        let cuts = constraints.one_way.len() + constraints.two_way.len();
        Self { width, lines: generators.two_way.clone(), rays, cuts }
    }

    pub(crate) fn finish(self) -> Rows {
        Rows { two_way: self.lines, one_way: self.rays.into_iter().map(|ray| ray.0).collect() }
    }

    /// False, with the cone left as it was, if the result has too many rays.
    pub(crate) fn cut(&mut self, constraint: &Row, is_equality: bool) -> bool {
        if let Some(at) = self.lines.iter().position(|line| !dot(line, constraint).is_zero()) {
            self.cut_line(at, constraint, is_equality);
        } else {
            let products: Vec<_> = self.rays.iter().map(|ray| dot(&ray.0, constraint)).collect();
            let Some(crossings) = self.crossings(&products) else { return false };
            let rays = std::mem::replace(&mut self.rays, crossings);
            for (mut ray, product) in rays.into_iter().zip(products) {
                if product.is_positive() && !is_equality {
                    ray.1.set(self.cuts);
                } else if !product.is_zero() {
                    continue;
                }
                self.rays.push(ray);
            }
        }
        self.cuts += 1;
        true
    }

    /// A line that crosses the constraint's plane moves all other generators into that plane.
    fn cut_line(&mut self, at: usize, constraint: &Row, is_equality: bool) {
        let mut line = self.lines.swap_remove(at);
        if dot(&line, constraint).is_negative() {
            negate(&mut line);
        }
        let product = dot(&line, constraint);
        for row in self.lines.iter_mut().chain(self.rays.iter_mut().map(|ray| &mut ray.0)) {
            let own = dot(row, constraint);
            if !own.is_zero() {
                *row = combine(&product, row, &own, &line);
            }
        }
        if !is_equality {
            let mut slack = Bits::default();
            slack.set(self.cuts);
            self.rays.push((line, slack));
        }
    }

    /// Where the edges between adjacent rays on opposite sides meet the plane.
    fn crossings(&self, products: &[Int]) -> Option<Vec<(Row, Bits)>> {
        let side =
            |test: fn(&Int) -> bool| (0..products.len()).filter(move |&i| test(&products[i]));
        let room = MAX_GENERATORS.saturating_sub(side(Int::is_positive).count());
        let shared_at_least = (self.width - self.lines.len()).saturating_sub(2);
        let mut crossings = Vec::new();
        for inside in side(Int::is_positive) {
            for outside in side(Int::is_negative) {
                let slack = self.rays[inside].1.union(&self.rays[outside].1);
                let is_between = |(index, ray): (usize, &(Row, Bits))| {
                    index != inside && index != outside && ray.1.is_subset(&slack)
                };
                if self.cuts - slack.count() < shared_at_least
                    || self.rays.iter().enumerate().any(is_between)
                {
                    continue;
                }
                if crossings.len() >= room {
                    return None;
                }
                let (near, far) = (&self.rays[inside].0, &self.rays[outside].0);
                crossings.push((combine(&products[inside], far, &products[outside], near), slack));
            }
        }
        Some(crossings)
    }
}

pub(crate) fn unit(width: usize, column: usize) -> Row {
    (0..width).map(|at| if at == column { Int::ONE } else { Int::ZERO }).collect()
}

pub(crate) fn dot(a: &Row, b: &Row) -> Int {
    let pairs = a.iter().zip(b).filter(|(x, y)| !x.is_zero() && !y.is_zero());
    pairs.fold(Int::ZERO, |sum, (x, y)| sum + &(x * y))
}

/// `p * a - q * b`, in lowest terms.
fn combine(p: &Int, a: &Row, q: &Int, b: &Row) -> Row {
    let mut row = a.iter().zip(b).map(|(x, y)| p * x - &(q * y)).collect();
    normalise(&mut row);
    row
}

fn negate(row: &mut Row) {
    row.iter_mut().for_each(|entry| *entry = -&*entry);
}

pub(crate) fn normalise(row: &mut Row) {
    let mut divisor = Int::ZERO;
    for entry in row.iter().rev() {
        divisor = entry.gcd(&divisor);
        if divisor.is_one() {
            return;
        }
    }
    if !divisor.is_zero() {
        row.iter_mut().for_each(|entry| *entry = entry.div_euclid(&divisor));
    }
}
