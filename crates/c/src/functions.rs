//! What is known, or has been guessed, about each function of the file.

use rustc_hash::FxHashMap;
use wherefore_program::{ProcId, Type};
use wherefore_source::preprocess::{Name, Names};

use crate::obstacles::Obstacle;

/// Also the function's address, less one.
pub(crate) type FunctionId = usize;

/// A function's parameters and result as its procedure has them.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Convention {
    pub(crate) parameters: Vec<Type>,
    pub(crate) result: Option<Type>,
}

#[derive(Default)]
pub(crate) struct Function {
    pub(crate) name: String,
    /// Present if the file has a body for it, as far as is known.
    pub(crate) definition: Option<Convention>,
    /// As its prototype has it.
    pub(crate) declared_convention: Option<Convention>,
    pub(crate) address_taken: bool,
    pub(crate) noreturn: bool,
    /// Whether the file declares it, rather than just calls it.
    pub(crate) declared: bool,
    /// Whether a built-in header does.
    pub(crate) is_standard: bool,
    pub(crate) is_weak: bool,
    /// An attribute of it that is not modelled.
    pub(crate) oddity: Option<Obstacle>,
    pub(crate) procedure: Option<ProcId>,
    pub(crate) body_seen: bool,
    /// What calls have assumed `definition` will turn out to be.
    guess: Option<Option<Convention>>,
}

pub(crate) struct Functions {
    pub(crate) all: Vec<Function>,
    ids: FxHashMap<Name, FunctionId>,
    /// Whether an earlier pass has seen the whole file.
    informed: bool,
    needs_facts: bool,
}

impl Functions {
    pub(crate) fn new(facts: Option<Vec<Function>>, names: &mut Names) -> Self {
        let informed = facts.is_some();
        let known = facts.into_iter().flatten();
        let all: Vec<_> = known
            .map(|function| Function {
                procedure: None,
                body_seen: false,
                declared: false,
                guess: None,
                ..function
            })
            .collect();
        let ids = all.iter().enumerate().map(|(id, function)| (names.intern(&function.name), id));
        Self { ids: ids.collect(), all, informed, needs_facts: false }
    }

    pub(crate) fn id(&mut self, name: Name, names: &Names) -> FunctionId {
        *self.ids.entry(name).or_insert_with(|| {
            self.all.push(Function { name: names.text(name).to_owned(), ..Function::default() });
            self.all.len() - 1
        })
    }

    /// The function's definition, or `guess` if the rest of the file has yet to tell.
    pub(crate) fn definition(
        &mut self,
        id: FunctionId,
        guess: Option<Convention>,
    ) -> Option<Convention> {
        let function = &mut self.all[id];
        if self.informed || function.definition.is_some() {
            return function.definition.clone();
        }
        self.needs_facts |= *function.guess.get_or_insert_with(|| guess.clone()) != guess;
        guess
    }

    /// The functions that a pointer can name.
    pub(crate) fn addressed(&mut self) -> Vec<FunctionId> {
        self.needs_facts = true;
        (0..self.all.len()).filter(|&id| self.informed && self.all[id].address_taken).collect()
    }

    pub(crate) fn guessed_wrong(&self) -> bool {
        let wrong = |function: &Function| {
            function.guess.as_ref().is_some_and(|guess| *guess != function.definition)
        };
        !self.informed && (self.needs_facts || self.all.iter().any(wrong))
    }
}
