//! The restricted model of some faults: what is left of a plant when all others are ruled out.

use std::cell::RefCell;
use std::collections::BTreeSet;

use rustc_hash::FxHashMap;
use wherefore_commands::{Operator, Term, Type};
use wherefore_source::Span;

use super::needs::{Block, Needs};
use crate::catalogue::{Fault, View};
use crate::diagram::{Families, Family, Scope, Scopes};
use crate::plant::{Cut, Plant, disjuncts};

/// The parts of the hazard's outermost OR, by the faults that can make each true. So a restricted
/// model need not look at the rest of a large plant.
#[derive(Default)]
pub(crate) struct Disjuncts {
    terms: Vec<Term>,
    /// With `None` for those that may hold without any.
    of_faults: FxHashMap<Option<Fault>, BTreeSet<usize>>,
}

impl Disjuncts {
    pub(super) fn new(
        plant: &Plant,
        blocks: &[Block],
        scopes: &Scopes,
        families: &Families,
    ) -> Self {
        let (terms, start) = (disjuncts(plant.hazard()), plant.model().default_state());
        let movers = |block: &Block| {
            let faults = block.least[1..]
                .iter()
                .flat_map(|&need| families.orders(need).into_keys().map(Some));
            BTreeSet::from_iter(
                faults.chain(block.least[1..].contains(&Family::ALWAYS).then_some(None)),
            )
        };
        let (movers, mut of_faults) =
            (Vec::from_iter(blocks.iter().map(movers)), FxHashMap::<_, BTreeSet<_>>::default());
        for (index, term) in terms.iter().enumerate() {
            let own =
                term.reads().into_iter().flat_map(|it| movers[scopes.block_of[it]].iter().copied());
            for fault in own.chain((term.holds(&start) != Ok(false)).then_some(None)) {
                of_faults.entry(fault).or_default().insert(index);
            }
        }
        Self { terms, of_faults }
    }

    fn within(&self, faults: &[Fault]) -> Term {
        let lists =
            faults.iter().copied().map(Some).chain([None]).filter_map(|it| self.of_faults.get(&it));
        let terms =
            BTreeSet::from_iter(lists.flatten()).into_iter().map(|&it| self.terms[it].clone());
        terms
            .reduce(|all, one| Term::apply(Operator::Or, vec![all, one], Type::Bool, Span::NONE))
            .unwrap_or(Term::Constant(0.0))
    }
}

/// Knows which terms cannot change with few faults, so that a restricted model is small.
#[derive(Clone, Copy)]
pub(crate) struct Restrictor<'a> {
    pub plant: &'a Plant,
    pub needs: Option<&'a Needs>,
    pub families: &'a Families,
}

impl Restrictor<'_> {
    /// Other goals than the hazard must be constants or variables.
    pub(crate) fn restrict(&self, goals: Option<&[Term]>, view: View<'_>, is_whole: bool) -> Plant {
        let faults = view.only.unwrap_or_default();
        let near =
            self.needs.filter(|_| goals.is_none()).map(|needs| needs.disjuncts.within(faults));
        let possible = RefCell::new(FxHashMap::default());
        let known = |term: &Term| {
            let needs = self.needs?;
            let Scope::Block(block) = needs.scopes.find(term)? else { return None };
            let mut possible = possible.borrow_mut();
            let states =
                possible.entry(block).or_insert_with(|| self.states_within(needs, block, faults));
            let mut values =
                states.iter().map(|&state| term.value(&needs.blocks[block].states[state]).ok());
            let first = values.next()?;
            first.filter(|_| values.all(|value| value == first))
        };
        let goals = goals.or(near.as_ref().map(std::slice::from_ref)).unwrap_or(&self.plant.goals);
        self.plant.extract(&Cut { goals, view, known: &known, is_whole, separates: false })
    }

    /// Those of a block that a run with only these faults might reach.
    fn states_within(&self, needs: &Needs, block: usize, faults: &[Fault]) -> Vec<usize> {
        let least = &needs.blocks[block].least;
        (0..least.len())
            .filter(|&it| self.families.count_within(least[it], faults, 1) > 0)
            .collect()
    }
}
