//! Whether the order of some operands matters, and which orders then have to be tried.

use std::ops::Range;

use rustc_hash::FxHashMap;
use wherefore_program::{Effect, Expr, ProcId, VarId};

use super::footprint::Footprint;
use super::{Answer, Reviewer};

/// More operands that depend on each other have too many orders.
const MAX_PERMUTED: usize = 3;
/// Among more operands, those that depend on each other are not looked for.
const MAX_COMPARED: usize = 256;

pub(crate) struct Group {
    pub(crate) procedure: ProcId,
    pub(crate) members: Vec<Member>,
    /// The variable whose initialisers they are. Those do not interleave, so they may change
    /// the same variable.
    pub(crate) initialised: Option<VarId>,
}

/// The effects of one operand.
pub(crate) struct Member {
    pub(crate) journal: Range<usize>,
    pub(crate) last: Vec<Effect>,
}

fn unsequenced(name: &str) -> String {
    format!("a change and a use of `{name}` with no sequence point between them")
}

impl Reviewer<'_> {
    pub(super) fn orders(&mut self, group: &Group) -> Option<Answer> {
        let operands: Vec<_> = group.members.iter().map(|it| self.effects(group, it)).collect();
        let wholes: Vec<_> = operands.iter().map(|effects| self.sum(effects)).collect();
        let (mut earlier, mut has_conflict) = (Footprint::default(), false);
        for whole in &wholes {
            has_conflict |= whole.conflicts_with(&earlier);
            earlier.add(whole);
        }
        // An operand that ends the run quietly must not hide a failure in another.
        let first_exit = wholes.iter().position(|it| it.exits).unwrap_or(wholes.len());
        let hides = wholes.iter().skip(first_exit + 1).any(|it| it.fails);
        if !has_conflict && !hides {
            return None;
        }
        if let Some(variable) =
            self.unsequenced_variable(&operands).filter(|_| group.initialised.is_none())
        {
            return Some(Answer::Undefined(unsequenced(
                &self.lowerer.program.variables[variable].name,
            )));
        }
        if wholes.len() > MAX_COMPARED {
            return Some(Answer::Yes);
        }
        let (mut bound, mut first, mut last) = (Vec::new(), Vec::new(), Vec::new());
        for (index, whole) in wholes.iter().enumerate() {
            let others = || wholes.iter().enumerate().filter(|it| it.0 != index).map(|it| it.1);
            let conflicts = |own: &Footprint| others().any(|other| own.conflicts_with(other));
            // Another operand may run between two steps of this one, which no order shows.
            let steps =
                operands[index].iter().filter(|&&it| conflicts(&self.footprint(it))).count();
            if steps > 1 && group.initialised.is_none() {
                return Some(Answer::Yes);
            }
            let is_rival = whole.exits && whole.fails && others().any(|it| it.exits && it.fails);
            match (steps > 0 || is_rival, whole.exits) {
                (true, _) => bound.push(index),
                (false, false) => first.push(index),
                (false, true) => last.push(index),
            }
        }
        // One that may both fail and exit must not wait behind others that may exit.
        if let Some(at) = last.iter().position(|&index| wholes[index].fails) {
            bound.push(last.remove(at));
        }
        let has_jump = operands.iter().flatten().any(|effect| *effect == Effect::Jump);
        if bound.len() > MAX_PERMUTED || (has_jump && bound.len() > 1) {
            return Some(Answer::Yes);
        }
        let orders =
            permutations(&bound).into_iter().map(|middle| [&first[..], &middle, &last].concat());
        Some(Answer::Orders(orders.collect()))
    }

    fn effects(&self, group: &Group, member: &Member) -> Vec<Effect> {
        let journal = &self.lowerer.journals[&group.procedure][member.journal.clone()];
        let initialises = |effect: &Effect| matches!(*effect, Effect::Write(place) if matches!(self.lowerer.program.exprs[place], Expr::Cell(it, _) if Some(it) == group.initialised));
        journal.iter().chain(&member.last).copied().filter(|effect| !initialises(effect)).collect()
    }

    fn sum(&mut self, effects: &[Effect]) -> Footprint {
        let mut sum = Footprint::default();
        effects.iter().for_each(|&effect| sum.add(&self.footprint(effect)));
        sum
    }

    /// A variable that one operand assigns and another names.
    fn unsequenced_variable(&self, operands: &[Vec<Effect>]) -> Option<VarId> {
        let program = &self.lowerer.program;
        let mut writers = FxHashMap::default();
        for (index, effects) in operands.iter().enumerate() {
            for effect in effects {
                match *effect {
                    Effect::Write(place) if let Expr::Var(it) = program.exprs[place] => {
                        writers.insert(it, index)
                    }
                    Effect::Result(it) => writers.insert(it, index),
                    _ => None,
                };
            }
        }
        let mut found = None;
        for (index, effects) in operands.iter().enumerate() {
            for effect in effects {
                let (Effect::Read(id) | Effect::Write(id)) = *effect else { continue };
                program.exprs.walk(id, &mut |_, expr| match expr {
                    Expr::Var(it) if writers.get(&it).is_some_and(|&writer| writer != index) => {
                        found = Some(it)
                    }
                    _ => {}
                });
            }
        }
        found
    }
}

/// The given order comes first.
fn permutations(items: &[usize]) -> Vec<Vec<usize>> {
    if items.len() <= 1 {
        return vec![items.to_vec()];
    }
    let starting_at = |at: usize| {
        let rest = permutations(&[&items[..at], &items[at + 1..]].concat());
        rest.into_iter().map(move |rest| [&items[at..=at], &rest].concat())
    };
    (0..items.len()).flat_map(starting_at).collect()
}
