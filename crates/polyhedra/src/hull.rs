//! The convex hull, and widening.

use crate::block::{Block, connected};
use crate::polyhedron::fix;
use crate::{Constraint, Dimension, Polyhedron};

impl Polyhedron {
    /// The least closed polyhedron that includes both.
    #[must_use]
    pub fn hull(&self, other: &Self) -> Self {
        let [a, b] = on_common_dimensions([self.clone(), other.clone()]);
        let blocks = a.blocks.iter().chain(&b.blocks).map(|block| block.dimensions.clone());
        let changed = a.constants.iter().filter(|(it, value)| b.value(*it) != Some(value));
        let groups = connected(blocks.chain(changed.map(|constant| vec![constant.0])));
        let is_shared =
            |dimension: &Dimension| match (a.block_of(*dimension), b.block_of(*dimension)) {
                (Some(ours), Some(theirs)) => a.blocks[ours] == b.blocks[theirs],
                _ => false,
            };
        // What is the same on both sides stays apart. All else may become related.
        let groups: Vec<_> = groups.into_iter().filter(|it| !it.iter().all(is_shared)).collect();
        let mut all = groups.concat();
        all.sort_unstable();
        let mut hull = a.clone();
        hull.retain(|dimension| all.binary_search(&dimension).is_err());
        let exact = |group: &[Dimension]| a.as_block(group)?.hull(&b.as_block(group)?);
        let parts = match exact(&all) {
            Some(block) => vec![block],
            None => {
                let part = |group: &Vec<_>| exact(group).or_else(|| weak_hull([&a, &b], group));
                groups.iter().filter_map(part).collect()
            }
        };
        parts.into_iter().for_each(|block| hull.insert(block));
        hull
    }

    /// The factor over whole blocks and constants as one block, unless it is too large.
    fn as_block(&self, dimensions: &[Dimension]) -> Option<Block> {
        let fixed: Vec<_> =
            dimensions.iter().filter_map(|&it| Some((it, self.value(it)?))).collect();
        let point = Block::whole_space(fixed.iter().map(|it| it.0).collect())
            .meet(&fixed.iter().map(|it| fix(it.0, it.1)).collect::<Vec<_>>())?;
        let mut blocks = self.blocks.iter().filter(|it| dimensions.contains(&it.dimensions[0]));
        blocks.try_fold(point, |all, block| all.product(block))
    }

    fn equalities(&self) -> usize {
        self.constants.len() + self.blocks.iter().map(|block| block.equalities()).sum::<usize>()
    }

    /// Extrapolates from this polyhedron to a `larger` one, keeping those of the `thresholds` that
    /// hold there. With thresholds from a finite set, every rising chain of results ends.
    #[must_use]
    pub fn widen(&self, larger: &Self, thresholds: &[Constraint]) -> Self {
        // The dimension can rise only so often.
        if larger.equalities() < self.equalities() {
            return larger.clone();
        }
        let mut widened = self.clone();
        let (stable, moved): (Vec<_>, Vec<_>) = std::mem::take(&mut widened.blocks)
            .into_iter()
            .partition(|block| block.constraints().all(|it| larger.satisfies(&it)));
        widened.blocks = stable;
        widened.constants.retain(|(dimension, value)| larger.value(*dimension) == Some(value));
        let own = moved.iter().flat_map(|block| block.constraints());
        let kept = own.chain(thresholds.iter().cloned()).filter(|it| larger.satisfies(it));
        let widened = kept.into_iter().try_fold(widened, |all, next| all.constrained(&next));
        widened.unwrap_or_else(|| larger.clone())
    }
}

/// What is free on one side is free in the hull.
fn on_common_dimensions(mut sides: [Polyhedron; 2]) -> [Polyhedron; 2] {
    loop {
        let [a, b] = sides.each_ref().map(|side| {
            let mut dimensions: Vec<_> = side.dimensions().collect();
            dimensions.sort_unstable();
            dimensions
        });
        if a == b {
            return sides;
        }
        sides[0].retain(|dimension| b.binary_search(&dimension).is_ok());
        sides[1].retain(|dimension| a.binary_search(&dimension).is_ok());
    }
}

/// The constraints of each side, moved until they admit the other.
fn weak_hull(sides: [&Polyhedron; 2], group: &[Dimension]) -> Option<Block> {
    let mut kept = Vec::new();
    for (side, other) in [(sides[0], sides[1]), (sides[1], sides[0])] {
        let own =
            side.constraints().filter(|it| it.expression.dimensions().all(|d| group.contains(&d)));
        for Constraint { expression, .. } in own.flat_map(|constraint| constraint.inequalities()) {
            let least = other.minimum(&expression).map(|least| least.min(0.into()));
            kept.extend(least.map(|least| Constraint::at_least(&expression, &least)));
        }
    }
    Block::whole_space(group.to_vec()).meet(&kept)
}
