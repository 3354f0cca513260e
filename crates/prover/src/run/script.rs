//! A solver's model as answers to the interpreter.

use std::collections::{BTreeMap, VecDeque};
use std::sync::Arc;

use rustc_hash::FxHashMap;
use wherefore_flow::{Input, Layout, Origin};
use wherefore_integer::Int;
use wherefore_program::interpret::{Address, Environment, Event, Memory};
use wherefore_program::{InputSource, Type, VarId};
use wherefore_smt::{Model, Term, Terms};
use wherefore_source::Span;

/// The cells of each column of an object, by their indices.
struct Content(Arc<Layout>, Vec<BTreeMap<Vec<Int>, Int>>);

/// Whatever it does not give is 0.
#[derive(Default)]
pub(crate) struct Script {
    values: VecDeque<i64>,
    /// For each variable, and under `None` for the heap: its contents each time that it is blank.
    coming: FxHashMap<Option<VarId>, VecDeque<Content>>,
    current: FxHashMap<u32, (Option<VarId>, Option<Content>)>,
}

impl Script {
    pub(crate) fn add(&mut self, terms: &Terms, model: &mut Model, input: &Input) {
        match &input.origin {
            Origin::Statement => {
                self.values.push_back(model.value(terms, input.variables[0]).low_bits())
            }
            Origin::Content(owner, layout) => {
                let cells = |&variable: &Term| match terms.is_array(variable) {
                    true => model
                        .cells(variable)
                        .map(|(at, value)| (at.clone(), value.clone()))
                        .collect(),
                    false => BTreeMap::from([(Vec::new(), model.value(terms, variable))]),
                };
                let content = Content(layout.clone(), input.variables.iter().map(cells).collect());
                self.coming.entry(*owner).or_default().push_back(content);
            }
            Origin::Hidden | Origin::Float(..) => {}
        }
    }

    fn renew(&mut self, number: u32, owner: Option<VarId>) {
        self.current
            .insert(number, (owner, self.coming.get_mut(&owner).and_then(VecDeque::pop_front)));
    }
}

impl Environment for Script {
    fn input(&mut self, _: &InputSource, _: Type, _: Span) -> Option<i64> {
        Some(self.values.pop_front().unwrap_or(0))
    }

    fn undefined(&mut self, memory: &Memory, address: Address, _: Span) -> Option<i64> {
        let object = memory.object(address.object)?;
        if self.current.get(&address.object).is_none_or(|known| known.0 != object.variable) {
            self.renew(address.object, object.variable);
        }
        let value =
            self.current[&address.object].1.as_ref().and_then(|Content(layout, columns)| {
                let (column, index) = layout.locate(&object.shape, address.offset as u64)?;
                columns.get(column)?.get(&index)
            });
        Some(value.map_or(0, Int::low_bits))
    }

    fn observe(&mut self, memory: &Memory, event: Event<'_>, _: Span) {
        if let Event::Blank(number) = event
            && let Some(object) = memory.object(number)
        {
            self.renew(number, object.variable);
        }
    }
}
