//! Leaves out what no run can get to, as a linker may. Most of a library is such, and would cost
//! time, blur what pointers may reach, and add assumptions and assertions that say nothing.

use rustc_hash::FxHashSet;
use wherefore_source::preprocess::Token;

use crate::functions::{Function, FunctionId};
use crate::lowerer::Lowerer;
use crate::obstacles::is_named_as_handler;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) enum Symbol {
    Function(FunctionId),
    /// An index into the globals.
    Global(usize),
}

/// By name, and by the unit if the variable is `static`.
pub(crate) type DroppedGlobals = FxHashSet<(String, Option<usize>)>;

impl Lowerer<'_> {
    /// After the first pass over several units. Whether the next has something to leave out.
    pub(crate) fn drop_unused(&mut self) -> bool {
        if self.linker.unit == 0 || self.functions.informed {
            return false;
        }
        let (used, mut has_dropped) = (self.used_symbols(), false);
        for (id, function) in self.functions.all.iter_mut().enumerate() {
            function.is_dropped = !used.contains(&Symbol::Function(id));
            has_dropped |= function.is_dropped && function.body_seen;
        }
        for (index, global) in self.globals.iter().enumerate() {
            if let Some(definer) = global.definer.filter(|_| !used.contains(&Symbol::Global(index)))
            {
                let is_shared = self.linked_globals.get(&global.name.name) == Some(&index);
                let name = self.text(global.name.name).to_owned();
                self.facts.dropped_globals.insert((name, (!is_shared).then_some(definer.unit)));
            }
        }
        has_dropped || !self.facts.dropped_globals.is_empty()
    }

    /// For a name that the current unit has declared.
    pub(crate) fn is_dropped_global(&self, name: Token) -> bool {
        let is_shared = self.linked_globals.get(&name.name) == self.linker.globals.get(&name.name);
        let key = || (self.text(name.name).to_owned(), (!is_shared).then_some(self.linker.unit));
        !self.facts.dropped_globals.is_empty() && self.facts.dropped_globals.contains(&key())
    }

    fn used_symbols(&self) -> FxHashSet<Symbol> {
        let functions = self.functions.all.iter().enumerate().filter(|it| self.is_root(it.1));
        let mut open = Vec::from_iter(functions.map(|it| Symbol::Function(it.0)));
        open.extend(self.linker.mentions.get(&None).into_iter().flatten());
        let platform = &self.options.platform;
        for (index, global) in self.globals.iter().enumerate() {
            let is_named = |it: &String| it.starts_with(self.text(global.name.name));
            if platform.inputs.iter().chain(&platform.observed).any(is_named) {
                open.push(Symbol::Global(index));
            }
        }
        let mut used = FxHashSet::default();
        while let Some(symbol) = open.pop() {
            if used.insert(symbol) {
                open.extend(self.linker.mentions.get(&Some(symbol)).into_iter().flatten());
            }
        }
        used
    }

    /// Whether it may run without a call, or is the user's own: in the main file, not a header.
    fn is_root(&self, function: &Function) -> bool {
        let (name, options) = (&function.name, self.options);
        let file = function.definer.and_then(|it| self.preprocessor.sources().id_at(it.span));
        file == self.linker.main_file
            || name == options.entry.as_deref().unwrap_or("main")
            || options.platform.calls(name)
            || options.platform.observed.contains(name)
            || function.is_handler
            || options.interrupts.contains(name)
            || is_named_as_handler(name)
            || function.constructor.is_some()
            || function.oddity.is_some()
    }
}
