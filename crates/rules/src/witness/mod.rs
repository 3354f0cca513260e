//! Turns a path of a graph into inputs on which the compiled program follows it.

mod lasso;

use std::sync::Arc;

use crate::abstraction::Doubt;
use crate::code::{End, extend_path};
use crate::graph::Graph;
use crate::range::Range;
use crate::step::{Label, Stepper, Steppers};
use crate::tuning::{ATTEMPTS, MAX_HELD_STEPS};

#[derive(Clone, Debug, Default)]
pub(crate) struct Witness {
    /// The inputs of each step.
    pub(crate) steps: Vec<Arc<[i64]>>,
    /// Whether its trace may have one row for many steps with the same inputs.
    pub(crate) is_folded: bool,
    pub(crate) loop_start: Option<usize>,
    /// If the loop does not come back to the same state: the positions that it keeps in ranges.
    pub(crate) recurrent_set: Vec<(u32, Range)>,
}

/// How many edges of a path the program came to, the one that it left included.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Astray(pub(crate) usize);

impl Astray {
    pub(crate) fn doubt(self, goal: usize, graph: &Graph, path: &[u32]) -> Option<Doubt> {
        let origins = |edges: &[u32]| -> Vec<u32> {
            let open = edges.iter().filter(|&&id| !graph.edge(id).is_certain);
            open.map(|&id| graph.origins[id as usize]).collect()
        };
        let reached = &path[..self.0.min(path.len())];
        graph.is_abstract().then(|| Doubt {
            goal,
            edges: origins(path),
            reached: origins(reached).len(),
        })
    }
}

/// A concrete run so far.
#[derive(Clone, Default)]
pub(crate) struct Run {
    pub(crate) witness: Witness,
    pub(crate) labels: Vec<Label>,
    pub(crate) state: Vec<i64>,
}

pub(crate) struct Follower<'a, 's> {
    pub(crate) steppers: &'a Steppers<'s>,
    pub(crate) graph: &'a Graph,
}

impl Follower<'_, '_> {
    /// A run along the path that `accepts` agrees to.
    pub(crate) fn path(&self, path: &[u32], accepts: impl Fn(&Run) -> bool) -> Result<Run, Astray> {
        self.attempts(path, |stepper, inputs| {
            let mut run = self.start(stepper);
            self.extend(stepper, &mut run, path, inputs)?;
            if accepts(&run) { Ok(run) } else { Err(Astray(path.len())) }
        })
    }

    /// Takes the path, and then these inputs again and again, until a step ends as wanted.
    pub(crate) fn hold(
        &self,
        path: &[u32],
        inputs: &[i64],
        is_wanted: impl Fn(End) -> bool,
    ) -> Option<Witness> {
        let Run { mut witness, mut state, .. } = self.path(path, |_| true).ok()?;
        self.steppers.concrete(|stepper| {
            for count in 1..=MAX_HELD_STEPS {
                stepper.load(state.iter().copied());
                let label = stepper.step(inputs);
                if stepper.wants_input() || label.inputs.len() != inputs.len() {
                    return None;
                } else if is_wanted(label.end) {
                    witness.steps.extend(std::iter::repeat_n(inputs.into(), count));
                    return Some(std::mem::take(&mut witness));
                } else if label.end != End::Next || stepper.state().eq(state.iter().copied()) {
                    return None;
                }
                state = stepper.state().collect();
            }
            None
        })
    }

    fn attempts(
        &self,
        path: &[u32],
        attempt: impl Fn(&mut Stepper, &[Vec<i64>]) -> Result<Run, Astray>,
    ) -> Result<Run, Astray> {
        let system = self.steppers.system;
        let mut inputs = path.iter().flat_map(|&id| &self.graph.label(id).inputs);
        let may_matter = !system.alphabet.is_uniform
            || system.state.slots.iter().any(|&slot| system.holds_input(slot));
        let attempts =
            if may_matter && inputs.any(|input| !input.range.is_single()) { ATTEMPTS } else { 1 };
        let mut furthest = Astray(0);
        for number in 0..attempts {
            let values = (0..).zip(path).map(|(step, &id)| {
                let inputs = (0..).zip(&self.graph.label(id).inputs);
                inputs
                    .map(|(index, input)| sample(input.range, number, step << 8 | index))
                    .collect()
            });
            let values: Vec<Vec<i64>> = values.collect();
            match self.steppers.concrete(|stepper| attempt(stepper, &values)) {
                Ok(run) => return Ok(run),
                Err(astray) => furthest = furthest.max(astray),
            }
        }
        Err(furthest)
    }

    fn start(&self, stepper: &mut Stepper) -> Run {
        let state = self.steppers.system.initial_state();
        stepper.load(state.iter().copied());
        Run { state, ..Run::default() }
    }

    fn extend(
        &self,
        stepper: &mut Stepper,
        run: &mut Run,
        path: &[u32],
        inputs: &[Vec<i64>],
    ) -> Result<(), Astray> {
        for (index, (&id, values)) in path.iter().zip(inputs).enumerate() {
            let label = stepper.step(values);
            if !self.graph.label(id).describes(&label) {
                return Err(Astray(index + 1));
            }
            stepper.advance();
            run.labels.push(label);
            run.witness.steps.push(values[..].into());
        }
        run.state = stepper.state().collect();
        Ok(())
    }
}

/// The first attempts take the plainest value and each end; later ones mix values near those.
pub(crate) fn sample(range: Range, attempt: u32, place: u32) -> i64 {
    let random = extend_path(extend_path(u64::from(attempt) + 1, place), attempt) >> 32;
    let (kind, distance) =
        if attempt < 3 { (u64::from(attempt), 0) } else { (random % 4, (random >> 2) % 3) };
    let offset = (distance % range.count()).wrapping_mul(range.stride);
    match kind {
        0 => range.nearest_to_zero(),
        1 => range.hi.wrapping_sub_unsigned(offset),
        2 => range.lo.wrapping_add_unsigned(offset),
        _ => range.lo.wrapping_add_unsigned((random % range.count()).wrapping_mul(range.stride)),
    }
}
