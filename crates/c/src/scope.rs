//! What names mean, block by block.

use wherefore_program::{ExprId, VarId};
use wherefore_source::preprocess::Name;

use crate::functions::FunctionId;
use crate::types::CType;

#[derive(Clone, Copy)]
pub(crate) enum Entity {
    Local(VarId, CType),
    /// An index into the globals.
    Global(usize),
    Function(FunctionId, CType),
    Constant(ExprId, CType),
    Typedef(CType),
    /// A name that has no variable: a parameter in a prototype, or `argv`.
    Placeholder(CType),
}

/// One name space. Each name has its innermost meaning at hand, with the depth of its scope.
pub(crate) struct Bindings<T> {
    current: Vec<Option<(T, usize)>>,
    shadowed: Vec<(Name, Option<(T, usize)>)>,
    scope_starts: Vec<usize>,
}

impl<T> Default for Bindings<T> {
    fn default() -> Self {
        Self { current: Vec::new(), shadowed: Vec::new(), scope_starts: Vec::new() }
    }
}

impl<T: Copy> Bindings<T> {
    #[inline]
    pub(crate) fn get(&self, name: Name) -> Option<T> {
        self.current.get(name.index())?.map(|binding| binding.0)
    }

    /// The meaning that the innermost scope itself gives to the name.
    pub(crate) fn get_here(&self, name: Name) -> Option<T> {
        let (meaning, depth) = (*self.current.get(name.index())?)?;
        (depth == self.scope_starts.len()).then_some(meaning)
    }

    pub(crate) fn bind(&mut self, name: Name, meaning: T) {
        self.current.resize(self.current.len().max(name.index() + 1), None);
        let outer = self.current[name.index()].replace((meaning, self.scope_starts.len()));
        self.shadowed.push((name, outer));
    }

    pub(crate) fn names(&self) -> impl Iterator<Item = Name> {
        self.shadowed.iter().map(|entry| entry.0)
    }

    /// Forgets the names of the file level, and gives their last meanings.
    fn clear(&mut self) -> impl Iterator<Item = (Name, T)> {
        let names = self.shadowed.drain(..).map(|entry| entry.0);
        names.filter_map(|name| Some((name, self.current[name.index()].take()?.0)))
    }

    fn open(&mut self) {
        self.scope_starts.push(self.shadowed.len());
    }

    fn close(&mut self) {
        let start = self.scope_starts.pop().unwrap_or_default();
        for (name, outer) in self.shadowed.drain(start..).rev() {
            self.current[name.index()] = outer;
        }
    }
}

#[derive(Default)]
pub(crate) struct Scopes {
    pub(crate) ordinary: Bindings<Entity>,
    pub(crate) tags: Bindings<CType>,
    /// The variables of the blocks that have been closed.
    pub(crate) inner_variables: Vec<(Name, Entity)>,
    /// What the names meant at the ends of the earlier units.
    pub(crate) other_units: Vec<(Name, Entity)>,
}

impl Scopes {
    pub(crate) fn open(&mut self) {
        self.ordinary.open();
        self.tags.open();
    }

    pub(crate) fn close(&mut self) {
        let here = self.ordinary.scope_starts.last().copied().unwrap_or_default();
        for &(name, _) in &self.ordinary.shadowed[here..] {
            if let Some(entity @ (Entity::Local(..) | Entity::Global(_))) = self.ordinary.get(name)
            {
                self.inner_variables.push((name, entity));
            }
        }
        self.ordinary.close();
        self.tags.close();
    }

    pub(crate) fn close_unit(&mut self) {
        let is_value = |it: &(Name, Entity)| !matches!(it.1, Entity::Typedef(_));
        self.other_units.extend(self.ordinary.clear().filter(is_value));
        self.tags.clear().for_each(drop);
    }

    pub(crate) fn at_file_level(&self) -> bool {
        self.ordinary.scope_starts.is_empty()
    }
}
