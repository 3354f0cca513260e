//! Which block of variables a term reads.

use rustc_hash::FxHashMap;
use wherefore_commands::Term;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Scope {
    Constant,
    Block(usize),
    Several,
}

/// The terms that it is given must outlive it.
pub(crate) struct Scopes {
    pub block_of: Vec<usize>,
    known: FxHashMap<usize, Scope>,
}

impl Scopes {
    pub(crate) fn new<'a>(
        blocks: &[Vec<usize>],
        terms: impl IntoIterator<Item = &'a Term>,
    ) -> Self {
        let mut block_of = vec![0; blocks.iter().map(Vec::len).sum()];
        for (block, variables) in blocks.iter().enumerate() {
            variables.iter().for_each(|&variable| block_of[variable] = block);
        }
        let mut scopes = Self { block_of, known: FxHashMap::default() };
        terms.into_iter().for_each(|term| _ = scopes.learn(term));
        scopes
    }

    fn learn(&mut self, term: &Term) -> Scope {
        let is_new =
            |it: &&wherefore_commands::Application| !self.known.contains_key(&it.identity());
        let Some(application) = term.application().filter(is_new) else { return self.of(term) };
        let joined = |all, own| match (all, own) {
            (Scope::Constant, scope) | (scope, Scope::Constant) => scope,
            _ if all == own => all,
            _ => Scope::Several,
        };
        let scope =
            application.operands.iter().map(|it| self.learn(it)).fold(Scope::Constant, joined);
        self.known.insert(application.identity(), scope);
        scope
    }

    pub(crate) fn of(&self, term: &Term) -> Scope {
        self.find(term).expect("it is a part of a term that was given")
    }

    pub(crate) fn find(&self, term: &Term) -> Option<Scope> {
        match (term, term.application()) {
            (_, Some(application)) => self.known.get(&application.identity()).copied(),
            (Term::Variable(field), _) => Some(Scope::Block(self.block_of[field.index()])),
            _ => Some(Scope::Constant),
        }
    }
}
