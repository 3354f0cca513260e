//! An oracle: breadth-first search on the reference interpreter, with every value of a byte.

use std::collections::{BTreeMap, HashSet};

use wherefore_program::interpret::{Environment, Halt, Machine, Overflow};
use wherefore_program::{InputSource, Program, Type};
use wherefore_source::Span;

struct Once(Option<i64>);

impl Environment for Once {
    fn input(&mut self, _: &InputSource, _: Type, _: Span) -> Option<i64> {
        self.0.take()
    }
}

/// The id of each error and fault that can be reached, with the fewest inputs that reach it.
pub(crate) fn reachable(program: &Program) -> BTreeMap<String, usize> {
    let mut start = Machine::new(program, program.entry.unwrap(), Overflow::Wrap).unwrap();
    assert_eq!(start.run(&mut Once(None), u64::MAX), Halt::NeedsInput);
    let (mut level, mut seen, mut found) = (vec![start], HashSet::new(), BTreeMap::new());
    for depth in 1.. {
        for (mut machine, input) in
            std::mem::take(&mut level).iter().flat_map(|m| (0..256).map(|i| (m.clone(), i)))
        {
            let id = match machine.run(&mut Once(Some(input)), u64::MAX) {
                Halt::Error(error) => program.errors[error].label.clone().unwrap(),
                Halt::Fault(fault) => fault.property_id().into(),
                Halt::Finished => continue,
                halt => {
                    assert_eq!(halt, Halt::NeedsInput);
                    level.extend(seen.insert(globals(program, &machine)).then_some(machine));
                    continue;
                }
            };
            found.entry(id).or_insert(depth);
        }
        if level.is_empty() {
            break;
        }
    }
    found
}

fn globals(program: &Program, machine: &Machine) -> Vec<Option<i64>> {
    let objects = machine.memory().objects().map(|(_, object)| object);
    let globals = objects
        .filter(|object| object.variable.is_some_and(|id| program.variables[id].owner.is_none()));
    globals.flat_map(|object| (0..object.length).map(|offset| object.get(offset))).collect()
}
