//! Finds the assertions that no run gets to, and the assumptions that no run gets past. Each such
//! place is made an error in a copy of the program, which the engines then try to prove.

use rustc_hash::{FxHashMap, FxHashSet};
use wherefore_program::interpret::{Halt, Machine, Overflow};
use wherefore_program::{
    Action, BlockId, ErrorId, ErrorKind, ErrorSite, ProcId, Procedure, Program, Table, Terminator,
};
use wherefore_source::Span;
use wherefore_system::Budget;

use crate::engine::{Chance, constants};
use crate::tuning::{LONG_RUN, MIN_VACUITY_WORK, TRIAL_RUNS, TRIAL_STEPS, VACUITY_DIVISOR};
use crate::{Defect, Outcome, Property, Settings, Task, prove};

const MAX_TRIAL_DEPTH: usize = 2000;

/// The place before a statement of a block, or before its terminator.
type Position = (ProcId, BlockId, usize);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Vacuity {
    /// No run gets to the test that guards this property's errors.
    Unreached(usize),
    /// Some run gets to this assumption, and none gets past it.
    Contradiction(Span),
    /// Every run breaks some assumption.
    NoRun,
}

struct Search<'a> {
    task: Task<'a>,
    settings: Settings,
    budget: Budget,
    /// Where the trial runs have been.
    seen: FxHashSet<Position>,
    /// Whether one of them has kept all assumptions.
    has_survivor: bool,
    /// All that its budget allows.
    work: u64,
}

/// Looks at the `proved` properties with a part of the work that the budget has counted so far.
/// What stays undecided is not reported.
pub fn vacuities(
    task: Task<'_>,
    proved: &[usize],
    settings: Settings,
    budget: &Budget,
) -> Result<Vec<Vacuity>, Defect> {
    let work = (budget.work() / VACUITY_DIVISOR).max(MIN_VACUITY_WORK);
    let (settings, budget) = (Settings { engine: None, ..settings }, budget.part_of_work(work));
    let mut search =
        Search { task, settings, budget, work, seen: FxHashSet::default(), has_survivor: false };
    search.make_trial_runs();
    let (used, mut found) = (task.program.call_order(task.entry), Vec::new());
    let assumptions = assumptions(task.program, &used);
    let allows_no_end = !assumptions.is_empty()
        && !search.has_survivor
        && search.is_reached(&ends(task, &used), &search.budget)? == Some(false);
    for &(before, span) in assumptions.iter().filter(|it| !it.1.is_none()) {
        if search.is_reached(&[(before.0, before.1, before.2 + 1)], &search.budget)? == Some(false)
            && search.is_reached(&[before], &search.budget)? == Some(true)
        {
            found.push(Vacuity::Contradiction(span));
        }
    }
    // A loop that is not meant to end is no sign that the assumptions are at fault.
    let is_endless = || used.iter().any(|&id| has_endless_loop(&task.program.procedures[id]));
    if allows_no_end && (!found.is_empty() || !is_endless()) {
        found.push(Vacuity::NoRun);
        return Ok(found);
    }
    found.extend(search.unreached(proved, &used)?.into_iter().map(Vacuity::Unreached));
    Ok(found)
}

impl Search<'_> {
    fn make_trial_runs(&mut self) {
        let (Task { program, entry, .. }, mut steps) = (self.task, 0);
        let constants = constants(program);
        for seed in 0..TRIAL_RUNS {
            let Ok(mut machine) = Machine::new(program, entry, Overflow::Fault) else { return };
            let (mut chance, mut halt, start) =
                (Chance::new(seed, &constants), Halt::OutOfFuel, steps);
            while halt == Halt::OutOfFuel && steps < TRIAL_STEPS {
                if self.budget.check().is_err() || machine.frames().len() > MAX_TRIAL_DEPTH {
                    return;
                }
                self.seen.extend(
                    machine.frames().last().map(|it| (it.procedure, it.block, it.statement)),
                );
                (halt, steps) = (machine.run(&mut chance, 1), steps + 1);
            }
            self.has_survivor |= match halt {
                Halt::OutOfFuel => steps - start >= LONG_RUN,
                _ => halt != Halt::AssumptionFailed,
            };
        }
    }

    /// Whether a run gets to one of the positions, if that can be told in time.
    fn is_reached(&self, positions: &[Position], budget: &Budget) -> Result<Option<bool>, Defect> {
        if positions.iter().any(|position| self.seen.contains(position)) {
            return Ok(Some(true));
        } else if budget.check().is_err() {
            return Ok(None);
        }
        let mut program = self.task.program.clone();
        let site = ErrorSite { kind: ErrorKind::Assertion, label: None, span: Span::NONE };
        let error = program.errors.push(site);
        for &(procedure, block, statement) in positions {
            let block = &mut program.procedures[procedure].blocks[block];
            block.statements.truncate(statement);
            block.terminator = Terminator::Fail(error);
        }
        let probe =
            Task { program: &program, properties: &[Property::Errors(vec![error])], ..self.task };
        Ok(match prove(probe, self.settings, budget, &|_, _| {})?[..] {
            [Outcome::Holds(_)] => Some(false),
            [Outcome::Violated(..)] => Some(true),
            _ => None,
        })
    }

    /// Tries all suspects at once, and splits those of which some may be reached.
    fn unreached(&self, proved: &[usize], used: &[ProcId]) -> Result<Vec<usize>, Defect> {
        let (guards, mut found, mut suspects) = (guards(self.task.program), Vec::new(), Vec::new());
        for &at in proved {
            let Property::Errors(errors) = &self.task.properties[at] else { continue };
            let all = errors.iter().filter_map(|error| guards.get(error)).map(Option::as_ref);
            let Some(all) = all.collect::<Option<Vec<_>>>() else { continue };
            let positions: Vec<_> = all.into_iter().flatten().copied().collect();
            if positions.is_empty() || positions.iter().any(|it| self.seen.contains(it)) {
                continue;
            }
            match positions.iter().any(|position| used.contains(&position.0)) {
                true => suspects.push((at, positions)),
                false => found.push(at),
            }
        }
        let mut groups = vec![&suspects[..]];
        while let Some(group) = groups.pop().filter(|group| !group.is_empty()) {
            let positions: Vec<_> = group.iter().flat_map(|it| &it.1).copied().collect();
            let is_last = groups.is_empty() && group.len() == 1;
            let left = self.work.saturating_sub(self.budget.work());
            let share = self.budget.part_of_work(if is_last { left } else { left / 2 });
            if self.is_reached(&positions, &share)? == Some(false) {
                found.extend(group.iter().map(|it| it.0));
            } else if group.len() > 1 && self.budget.check().is_ok() {
                let (first, second) = group.split_at(group.len() / 2);
                groups.extend([second, first]);
            }
        }
        found.sort_unstable();
        Ok(found)
    }
}

/// An `assume(0)` has no span here, since it is meant to end its run.
fn assumptions(program: &Program, used: &[ProcId]) -> Vec<(Position, Span)> {
    let mut found = Vec::new();
    for &id in used {
        for (block, body) in program.procedures[id].blocks.iter() {
            for (at, statement) in body.statements.iter().enumerate() {
                let Action::Assume { condition } = statement.action else { continue };
                let is_constant = program.exprs.as_constant(condition).is_some();
                found
                    .push(((id, block, at), if is_constant { Span::NONE } else { statement.span }));
            }
        }
    }
    found
}

/// Where runs end that have kept all assumptions.
fn ends(task: Task<'_>, used: &[ProcId]) -> Vec<Position> {
    let mut found = Vec::new();
    for &id in used {
        for (block, body) in task.program.procedures[id].blocks.iter() {
            let returns = matches!(body.terminator, Terminator::Return(_));
            if body.terminator.successors().next().is_none() && (!returns || id == task.entry) {
                found.push((id, block, body.statements.len()));
            }
        }
    }
    found
}

fn predecessors(procedure: &Procedure) -> Table<BlockId, Vec<BlockId>> {
    let mut predecessors = procedure.blocks.map(|_| Vec::new());
    for (id, block) in procedure.blocks.iter() {
        block.terminator.successors().for_each(|next| predecessors[next].push(id));
    }
    predecessors
}

/// Whether it has a loop that only a failure can end.
fn has_endless_loop(procedure: &Procedure) -> bool {
    let (predecessors, blocks) = (predecessors(procedure), &procedure.blocks);
    let is_end =
        |&id: &BlockId| matches!(blocks[id].terminator, Terminator::Return(_) | Terminator::Exit);
    let mut open: Vec<_> = blocks.ids().filter(is_end).collect();
    let mut may_end: FxHashSet<_> = open.iter().copied().collect();
    while let Some(block) = open.pop() {
        open.extend(predecessors[block].iter().filter(|&&it| may_end.insert(it)));
    }
    // What is left after the blocks that lead only to failures are peeled off has a cycle.
    let mut exits = blocks.map(|block| block.terminator.successors().count());
    open.extend(blocks.ids().filter(|&id| exits[id] == 0));
    while let Some(block) = open.pop() {
        for &earlier in &predecessors[block] {
            exits[earlier] -= 1;
            open.extend((exits[earlier] == 0).then_some(earlier));
        }
    }
    blocks.ids().any(|id| exits[id] > 0 && !may_end.contains(&id))
}

/// For each error, the branches from which nothing but jumps lead to it. `None` if it is a whole
/// procedure's purpose, so that its test is in the callers.
fn guards(program: &Program) -> FxHashMap<ErrorId, Option<Vec<Position>>> {
    let mut all = FxHashMap::default();
    for (id, procedure) in program.procedures.iter() {
        let predecessors = predecessors(procedure);
        for (failing, block) in procedure.blocks.iter() {
            let Terminator::Fail(error) = block.terminator else { continue };
            let found = all.entry(error).or_insert(Some(Vec::new()));
            let (mut open, mut seen) = (vec![failing], FxHashSet::default());
            while let Some(doomed) = open.pop() {
                let Some(positions) = found.as_mut().filter(|_| doomed != Procedure::ENTRY) else {
                    *found = None;
                    break;
                };
                for &earlier in &predecessors[doomed] {
                    match &procedure.blocks[earlier] {
                        it if matches!(it.terminator, Terminator::Goto(_)) => {
                            open.extend(seen.insert(earlier).then_some(earlier))
                        }
                        it => positions.push((id, earlier, it.statements.len())),
                    }
                }
            }
        }
    }
    all
}
