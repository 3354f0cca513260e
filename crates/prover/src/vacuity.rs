//! Finds the assertions that no run gets to, and the assumptions that no run gets past. Each is
//! made an error of its own in a copy of the program, which the engines then try to prove.

use std::time::Duration;

use rustc_hash::FxHashSet;
use wherefore_program::interpret::{Halt, Machine, Overflow};
use wherefore_program::{Action, BlockId, ErrorKind, ErrorSite, ProcId, Procedure, Terminator};
use wherefore_source::Span;
use wherefore_system::Budget;

use crate::engine::{Chance, constants};
use crate::{Defect, Outcome, Property, Settings, Task, prove};

const TRIAL_RUNS: u64 = 40;
const TRIAL_STEPS: u64 = 300_000;

/// The place before a statement of a block, or before its terminator.
type Position = (ProcId, BlockId, usize);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Vacuity {
    /// No run gets to the test that guards this property's errors.
    Unreached(usize),
    Contradiction(Span),
}

/// Looks at the `proved` properties for about this long. What stays undecided is not reported.
pub fn vacuities(
    task: Task<'_>,
    proved: &[usize],
    settings: Settings,
    budget: &Budget,
    time: Duration,
) -> Result<Vec<Vacuity>, Defect> {
    let mut suspects = assumptions(task);
    suspects.extend(
        proved.iter().map(|&at| (Vacuity::Unreached(at), guards(task, &task.properties[at]))),
    );
    suspects.retain(|suspect| !suspect.1.is_empty());
    acquit_by_chance(task, &mut suspects);
    let (budget, mut found) = (budget.part(Some(time)), Vec::new());
    for (vacuity, positions) in suspects.into_iter().take_while(|_| budget.check().is_ok()) {
        let mut program = task.program.clone();
        let error = program.errors.push(ErrorSite {
            kind: ErrorKind::Assertion,
            label: None,
            span: Span::NONE,
        });
        for (procedure, block, statement) in positions {
            let block = &mut program.procedures[procedure].blocks[block];
            block.statements.truncate(statement);
            block.terminator = Terminator::Fail(error);
        }
        let probe =
            Task { program: &program, properties: &[Property::Errors(vec![error])], ..task };
        if let [Outcome::Holds(_)] =
            prove(probe, Settings { engine: None, ..settings }, &budget, &|_, _| {})?[..]
        {
            found.push(vacuity);
        }
    }
    Ok(found)
}

fn assumptions(task: Task<'_>) -> Vec<(Vacuity, Vec<Position>)> {
    let mut found = Vec::new();
    for (id, procedure) in task.program.procedures.iter() {
        for (block, body) in procedure.blocks.iter() {
            for (at, statement) in body.statements.iter().enumerate() {
                // `assume(0)` is meant to end the run.
                if matches!(statement.action, Action::Assume { condition } if task.program.exprs.as_constant(condition).is_none())
                {
                    found.push((Vacuity::Contradiction(statement.span), vec![(id, block, at + 1)]));
                }
            }
        }
    }
    found
}

/// The branches from which nothing but jumps lead to the property's errors. There are none if some
/// error is a whole procedure's purpose, so that its test is in the callers.
fn guards(task: Task<'_>, property: &Property) -> Vec<Position> {
    let (Property::Errors(errors), mut found) = (property, Vec::new()) else { return Vec::new() };
    for (id, procedure) in task.program.procedures.iter() {
        let fails = |terminator: &Terminator| matches!(terminator, Terminator::Fail(it) if errors.contains(it));
        let mut open: Vec<_> =
            procedure.blocks.iter().filter(|it| fails(&it.1.terminator)).map(|it| it.0).collect();
        let mut seen = FxHashSet::default();
        while let Some(doomed) = open.pop() {
            if doomed == Procedure::ENTRY {
                return Vec::new();
            }
            for (earlier, block) in procedure
                .blocks
                .iter()
                .filter(|it| it.1.terminator.successors().any(|to| to == doomed))
            {
                match block.terminator {
                    Terminator::Goto(_) => open.extend(seen.insert(earlier).then_some(earlier)),
                    _ => found.push((id, earlier, block.statements.len())),
                }
            }
        }
    }
    found
}

fn acquit_by_chance(task: Task<'_>, suspects: &mut Vec<(Vacuity, Vec<Position>)>) {
    let (constants, mut steps) = (constants(task.program), 0);
    for seed in 0..TRIAL_RUNS {
        let Ok(mut machine) = Machine::new(task.program, task.entry, Overflow::Fault) else {
            return;
        };
        let (mut chance, mut seen) = (Chance::new(seed, &constants), FxHashSet::default());
        while !suspects.is_empty() && steps < TRIAL_STEPS {
            seen.extend(machine.frames().last().map(|it| (it.procedure, it.block, it.statement)));
            steps += 1;
            if machine.run(&mut chance, 1) != Halt::OutOfFuel {
                break;
            }
        }
        suspects.retain(|suspect| !suspect.1.iter().any(|position| seen.contains(position)));
    }
}
