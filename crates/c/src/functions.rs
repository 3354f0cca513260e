//! What is known, or has been guessed, about each function of the program.

use rustc_hash::FxHashMap;
use wherefore_program::{ProcId, Type};
use wherefore_source::preprocess::{Name, Names};

use crate::link::{Definer, Strength};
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
    /// The types of the pointers to it, unless they may be any.
    pub(crate) address_types: Option<Vec<crate::callees::TypeKey>>,
    pub(crate) noreturn: bool,
    /// Whether the file declares it, rather than just calls it.
    pub(crate) declared: bool,
    /// Whether a built-in header does.
    pub(crate) is_standard: bool,
    pub(crate) is_weak: bool,
    /// The unit that has last declared it weak.
    pub(crate) weak_in: Option<usize>,
    /// Whether an attribute makes it an interrupt handler.
    pub(crate) is_handler: bool,
    /// Whether it is a handler that no code calls, so that nothing interrupts it.
    pub(crate) runs_whole: bool,
    /// Its priority, if it runs before `main`.
    pub(crate) constructor: Option<u32>,
    /// Whether some declaration makes it another name of a function.
    pub(crate) is_alias: bool,
    /// Whether it has variable arguments and reads them, through one more parameter.
    pub(crate) reads_arguments: bool,
    /// The unit in which it is `static`.
    private_to: Option<usize>,
    /// The unit whose body counts.
    pub(crate) definer: Option<Definer>,
    /// Whether no run can get to it, so that its body is skipped.
    pub(crate) is_dropped: bool,
    /// An attribute of it that is not modelled.
    pub(crate) oddity: Option<Obstacle>,
    pub(crate) procedure: Option<ProcId>,
    pub(crate) body_seen: bool,
    /// What calls have assumed `definition` will turn out to be.
    guess: Option<Option<Convention>>,
}

pub(crate) struct Functions {
    pub(crate) all: Vec<Function>,
    /// By name and by [`Function::private_to`].
    ids: FxHashMap<(Name, Option<usize>), FunctionId>,
    /// Those that the current unit has declared.
    pub(crate) in_unit: FxHashMap<Name, FunctionId>,
    /// Whether an earlier pass has seen the whole file.
    pub(crate) informed: bool,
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
                weak_in: None,
                ..function
            })
            .collect();
        let key = |function: &Function| (names.intern(&function.name), function.private_to);
        let ids = all.iter().map(key).zip(0..).collect();
        Self { ids, in_unit: FxHashMap::default(), all, informed, needs_facts: false }
    }

    /// The first declaration in a unit says whether the function is private to it.
    pub(crate) fn id(
        &mut self,
        name: Name,
        private_to: Option<usize>,
        names: &Names,
    ) -> FunctionId {
        *self.in_unit.entry(name).or_insert_with(|| {
            *self.ids.entry((name, private_to)).or_insert_with(|| {
                let name = names.text(name).to_owned();
                self.all.push(Function { name, private_to, ..Function::default() });
                self.all.len() - 1
            })
        })
    }

    /// Whether a body counts. `Err` with the other definition if the two conflict.
    pub(crate) fn claim(&mut self, id: FunctionId, new: Definer) -> Result<bool, Definer> {
        let function = &mut self.all[id];
        match function.definer {
            Some(old) if old.unit == new.unit && function.body_seen => return Err(old),
            Some(old) if self.informed => return Ok(old.unit == new.unit && !function.is_dropped),
            Some(old) if old.strength.min(new.strength) == Strength::Strong => return Err(old),
            Some(old) if !new.overrides(old) => return Ok(false),
            // The body that has lost is in the program already.
            Some(_) => self.needs_facts = true,
            None => {}
        }
        function.definer = Some(new);
        Ok(true)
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

    pub(crate) fn note_reads_arguments(&mut self, id: FunctionId) {
        (self.all[id].reads_arguments, self.needs_facts) = (true, true);
    }

    /// The functions that a pointer can name.
    pub(crate) fn addressed(&mut self) -> Vec<FunctionId> {
        self.needs_facts = true;
        let is_addressed = |it: &Function| it.address_taken && !it.is_dropped;
        (0..self.all.len()).filter(|&id| self.informed && is_addressed(&self.all[id])).collect()
    }

    pub(crate) fn guessed_wrong(&self) -> bool {
        let wrong = |function: &Function| {
            function.guess.as_ref().is_some_and(|guess| *guess != function.definition)
        };
        !self.informed && (self.needs_facts || self.all.iter().any(wrong))
    }
}
