//! An oracle: breadth-first search on the reference interpreter, with every value of a byte.

use std::collections::{BTreeMap, BTreeSet, HashSet};

use wherefore_program::interpret::{Environment, Event, Halt, Machine, Memory, Overflow};
use wherefore_program::{InputSource, Program, Type};
use wherefore_source::Span;

/// What the world sees of one step.
#[derive(Default, PartialEq)]
struct Step {
    input: Option<i64>,
    output: String,
    /// The id of its error or fault, or `exit`.
    end: Option<String>,
}

impl Environment for Step {
    fn input(&mut self, _: &InputSource, _: Type, _: Span) -> Option<i64> {
        self.input.take()
    }

    fn observe(&mut self, _: &Memory, event: Event<'_>, _: Span) {
        if let Event::Print { text, .. } = event {
            self.output += text;
        }
    }
}

fn step(program: &Program, machine: &mut Machine, input: Option<i64>) -> Step {
    let mut step = Step { input, ..Step::default() };
    step.end = match machine.run(&mut step, u64::MAX) {
        Halt::Error(error) => program.errors[error].label.clone(),
        Halt::Fault(fault) => Some(fault.property_id().into()),
        Halt::Finished => Some("exit".into()),
        Halt::NeedsInput => None,
        halt => panic!("{halt:?}"),
    };
    step
}

/// Runs the programs side by side on all input sequences, and shows `visit` each step with its
/// depth, until it returns false.
fn search<const N: usize>(
    programs: [&Program; N],
    mut visit: impl FnMut(usize, &[Step; N]) -> bool,
) {
    let start = programs.map(|program| {
        let mut machine = Machine::new(program, program.entry.unwrap(), Overflow::Wrap).unwrap();
        assert_eq!(step(program, &mut machine, None).end, None);
        machine
    });
    let (mut level, mut seen, mut depth) = (vec![start], HashSet::new(), 0);
    while !level.is_empty() {
        depth += 1;
        for (mut machines, input) in
            std::mem::take(&mut level).iter().flat_map(|m| (0..256).map(|i| (m.clone(), i)))
        {
            let steps = std::array::from_fn(|n| step(programs[n], &mut machines[n], Some(input)));
            if !visit(depth, &steps) {
                return;
            } else if steps.iter().all(|step| step.end.is_none()) {
                let state: [_; N] = std::array::from_fn(|n| globals(programs[n], &machines[n]));
                level.extend(seen.insert(state).then_some(machines));
            }
        }
    }
}

/// The id of each error and fault that can be reached, with the fewest inputs that reach it.
pub(crate) fn reachable(program: &Program) -> BTreeMap<String, usize> {
    let mut found = BTreeMap::new();
    search([program], |depth, [step]| {
        step.end.iter().for_each(|id| _ = found.entry(id.clone()).or_insert(depth));
        true
    });
    found.remove("exit");
    found
}

/// All the lines that can be printed.
pub(crate) fn outputs(program: &Program) -> BTreeSet<String> {
    let mut found = BTreeSet::new();
    search([program], |_, [step]| {
        found.extend(step.output.lines().map(str::to_owned));
        true
    });
    found
}

/// Whether all input sequences give the same outputs and ends.
pub(crate) fn are_alike(programs: [&Program; 2]) -> bool {
    let mut is_alike = true;
    search(programs, |_, [old, new]| {
        is_alike = old == new;
        is_alike
    });
    is_alike
}

fn globals(program: &Program, machine: &Machine) -> Vec<Option<i64>> {
    let objects = machine.memory().objects().map(|(_, object)| object);
    let globals = objects
        .filter(|object| object.variable.is_some_and(|id| program.variables[id].owner.is_none()));
    globals.flat_map(|object| (0..object.length).map(|offset| object.get(offset))).collect()
}
