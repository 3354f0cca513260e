//! Inductive generalisation: makes a lemma stronger by dropping literals from its cube.
//!
//! A literal may seem needed only because the frame before has a state that is itself unreachable: a
//! counterexample to generalisation, or CTG. Such states are excluded on the way.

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
        // Aiming at a lemma of the frame before saves queries, and helps the frames to become equal.
        let parent = self.level(level - 1).iter().find(|known| known.covers(&cube));
        if let Some(parent) = parent.cloned() {
            if let Some(core) = self.blocks(level - 1, &parent, effort)? {
                return Ok(core);
            }
            order.sort_by_key(|&lit| parent.has(lit));
        }
        let has_samples = self.problem.sample_in(&cube).is_some();
        for lit in order {
            if cube.has(lit)
                && (has_samples || self.problem.sample_in(&cube.without(lit)).is_none())
                && let Some(larger) = self.attempt(&cube.without(lit), level, care, effort)?
            {
                cube = larger;
            }
        }
        Ok(cube)
    }

    /// A cube at least as large that the frame before `level` blocks, or can easily be made to.
    fn attempt(
        &mut self,
        cube: &Cube,
        level: usize,
        care: Care,
        effort: &Effort,
    ) -> Result<Option<Cube>, Stop> {
        if self.meets_initial(cube, effort)? {
            return Ok(None);
        }
        let mut ctgs_left = if care == Care::WithCtg && level > 1 { CTG_LIMIT } else { 0 };
        loop {
            let core = self.blocks(level - 1, cube, effort)?;
            if core.is_some() || ctgs_left == 0 {
                return Ok(core);
            }
            ctgs_left -= 1;
            let ctg = self.predecessors(level - 1, cube, effort).cube;
            if self.problem.sample_in(&ctg).is_some() || self.meets_initial(&ctg, effort)? {
                return Ok(None);
            }
            let Some(core) = self.blocks(level - 2, &ctg, effort)? else { return Ok(None) };
            self.learn(core, level - 1, Care::Plain, effort)?;
        }
    }
}
