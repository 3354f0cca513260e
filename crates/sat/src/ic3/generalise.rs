//! Inductive generalisation: makes a lemma stronger by dropping literals from its cube.
//!
//! A literal may seem needed only because the frame before has a state that is itself unreachable: a
//! counterexample to generalisation, or CTG. A few of those are excluded on the way.

use wherefore_circuit::Lit;
use wherefore_system::Stop;

use super::cube::Cube;
use super::frames::Frames;
use crate::effort::Effort;
use crate::tuning::CTG_LIMIT;

/// The lemma for a CTG gets the plain treatment, so these functions nest only twice.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Care {
    Plain,
    WithCtg,
}

impl Frames {
    /// Turns a cube that the frame before `level` blocks into a lemma, and gives the last frame for
    /// which that holds.
    pub(super) fn learn(
        &mut self,
        cube: Cube,
        mut level: usize,
        care: Care,
        effort: &Effort,
    ) -> Result<usize, Stop> {
        let mut cube = self.generalise(cube, level, care, effort)?;
        while level < self.last()
            && let Some(core) = self.blocks(level, &cube, effort)?
        {
            cube = core;
            level += 1;
        }
        self.bump(&cube);
        self.exclude(cube, 1, level, effort)?;
        Ok(level)
    }

    fn generalise(
        &mut self,
        mut cube: Cube,
        level: usize,
        care: Care,
        effort: &Effort,
    ) -> Result<Cube, Stop> {
        let mut order = cube.lits().to_vec();
        order.sort_by(|&a, &b| self.activity(a).total_cmp(&self.activity(b)));
        // Aiming at a lemma of the frame before helps the frames to become equal.
        if let Some(parent) = self.level(level - 1).iter().find(|known| known.covers(&cube)) {
            order.sort_by_key(|&lit| parent.has(lit));
        }
        let mut kept = Vec::new();
        for lit in order {
            if !cube.has(lit) {
                continue;
            }
            match self.down(cube.keeping(|other| other != lit), level, &kept, care, effort)? {
                Some(larger) => cube = larger,
                None => kept.push(lit),
            }
            kept.retain(|&lit| cube.has(lit));
        }
        Ok(cube)
    }

    /// Widens the cube until the frame before `level` blocks it. It gives up at an initial state, and
    /// where that would drop one of the `kept` literals, which has been tried before.
    fn down(
        &mut self,
        mut cube: Cube,
        level: usize,
        kept: &[Lit],
        care: Care,
        effort: &Effort,
    ) -> Result<Option<Cube>, Stop> {
        let mut excluded = 0;
        while !self.meets_initial(&cube, effort)? {
            if let Some(core) = self.blocks(level - 1, &cube, effort)? {
                return Ok(Some(core));
            }
            if care == Care::Plain {
                break;
            }
            let joined = self.join(level - 1, &cube);
            if excluded < CTG_LIMIT && level > 1 {
                let ctg = self.predecessors(level - 1, &cube, effort).cube;
                if !self.meets_initial(&ctg, effort)?
                    && let Some(core) = self.blocks(level - 2, &ctg, effort)?
                {
                    self.learn(core, level - 1, Care::Plain, effort)?;
                    excluded += 1;
                    continue;
                }
            }
            if !kept.iter().all(|&lit| joined.has(lit)) {
                break;
            }
            debug_assert!(joined.lits().len() < cube.lits().len());
            cube = joined;
            excluded = 0;
        }
        Ok(None)
    }
}
