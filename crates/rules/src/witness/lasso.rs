//! Shows that the program can follow a cycle of a graph for ever.
//!
//! Best is a state that comes back. With arithmetic that may take very long, and a *recurrent set*
//! serves instead: a box that the cycle maps into itself, with the same letters from each state.

use rustc_hash::FxHashMap;

use super::{Astray, Follower, Run};
use crate::range::Range;
use crate::step::{Label, Stepper};
use crate::tuning::{MAX_LASSO_STEPS, SHORT_TURNS, TIGHT_GROWTHS};

impl Follower<'_, '_> {
    /// `path` ends with the cycle, which starts at `loop_start`.
    pub(crate) fn lasso(
        &self,
        path: &[u32],
        loop_start: usize,
        accepts: impl Fn(&Run) -> bool,
    ) -> Result<Run, Astray> {
        self.attempts(path, |stepper, inputs| {
            let mut run = self.start(stepper);
            self.extend(stepper, &mut run, &path[..loop_start], inputs)?;
            let closed = self.close(stepper, run, &path[loop_start..], &inputs[loop_start..]);
            closed.filter(&accepts).ok_or(Astray(path.len()))
        })
    }

    fn close(
        &self,
        stepper: &mut Stepper,
        mut run: Run,
        cycle: &[u32],
        inputs: &[Vec<i64>],
    ) -> Option<Run> {
        let mut seen = FxHashMap::default();
        let mut starts = Vec::new();
        for turn in 0..=SHORT_TURNS.max(MAX_LASSO_STEPS / cycle.len()) {
            if let Some(earlier) = seen.insert(run.state.clone(), run.labels.len()) {
                run.witness.loop_start = Some(earlier);
                return Some(run);
            }
            starts.push((run.labels.len(), run.state.clone()));
            if turn >= SHORT_TURNS && (turn - SHORT_TURNS + 1).is_power_of_two() {
                // From the earliest turn that serves, since that gives the shortest trace.
                for (start, state) in &starts[turn - SHORT_TURNS..turn] {
                    let end = start + cycle.len();
                    if let Some(set) = self.recurrent_set(state, cycle[0], &run.labels[*start..end])
                    {
                        run.labels.truncate(end);
                        run.witness.steps.truncate(end);
                        (run.witness.loop_start, run.witness.recurrent_set) = (Some(*start), set);
                        return Some(run);
                    }
                }
            }
            self.steppers.budget.check().ok()?;
            self.extend(stepper, &mut run, cycle, inputs).ok()?;
        }
        None
    }

    /// A range that keeps growing becomes that of the node at which the cycle starts.
    fn recurrent_set(
        &self,
        state: &[i64],
        first_edge: u32,
        labels: &[Label],
    ) -> Option<Vec<(u32, Range)>> {
        let bounds = self.graph.regions.get(self.graph.edge(first_edge).from as usize)?.ranges();
        let mut ranges: Vec<Range> = state.iter().copied().map(Range::single).collect();
        let mut growths = vec![0; ranges.len()];
        loop {
            let after = labels
                .iter()
                .try_fold(ranges.clone(), |before, label| self.after(&before, label))?;
            let mut has_grown = false;
            for (position, new) in after.into_iter().enumerate() {
                let (old, bound) = (ranges[position], bounds[position]);
                if !old.includes(new) {
                    (has_grown, growths[position]) = (true, growths[position] + 1);
                    let grown = old.join(new);
                    let lo = if grown.lo < old.lo { bound.lo.min(grown.lo) } else { grown.lo };
                    let hi = if grown.hi > old.hi { bound.hi.max(grown.hi) } else { grown.hi };
                    ranges[position] = match growths[position] {
                        ..=TIGHT_GROWTHS => grown,
                        late if late <= 2 * TIGHT_GROWTHS + 1 => {
                            Range::congruent(lo, hi, grown.lo, grown.stride)?
                        }
                        _ if bound.includes(grown) => bound,
                        _ => return None,
                    };
                }
            }
            if !has_grown {
                return Some((0..).zip(ranges).filter(|entry| !entry.1.is_single()).collect());
            }
        }
    }

    /// The box after a step, if the step has this label from every state.
    fn after(&self, before: &[Range], label: &Label) -> Option<Vec<Range>> {
        let outcomes = self.steppers.ranges(|stepper| {
            stepper.load(before.iter().copied());
            stepper.outcomes_on(&label.inputs)
        });
        let system = self.steppers.system;
        let is_alike = |other: &Label| {
            (other.end, other.conditions, other.inputs.len())
                == (label.end, label.conditions, label.inputs.len())
                && system.names.are_alike(&label.output, &other.output)
        };
        let boxes =
            outcomes.iter().map(|outcome| is_alike(&outcome.label).then(|| outcome.after(before)));
        let boxes = boxes.collect::<Option<Vec<_>>>()?.into_iter();
        boxes.reduce(|a, b| a.into_iter().zip(b).map(|(a, b)| a.join(b)).collect())
    }
}
