//! Queries on decision diagrams. They tell where a probability is 0 and where it is 1, which
//! decides `A`, `E` and the thresholds 0 and 1. As in the numerics, a deadlock is its own successor.

use std::cell::OnceCell;

use wherefore_commands::{Kind, Measure, Operator, Path, Query, Reduction, Type, Window};
use wherefore_diagrams::{Choices, Error, Relation, Set};

use super::circuits::Encoded;
use super::reachability::{is_connective, threshold};

pub(super) enum Undecided {
    /// It needs numbers, or has no value in some state.
    NeedsListing,
    Failed(Error),
}

impl From<Error> for Undecided {
    fn from(error: Error) -> Self {
        Self::Failed(error)
    }
}

/// Whether the diagrams decide it, whatever the probabilities are.
pub(super) fn is_qualitative(query: &Query) -> bool {
    let have_sets = |query: &Query| query.operands().into_iter().all(is_qualitative);
    match query {
        Query::Term(_) | Query::Initial | Query::Deadlock => true,
        Query::Apply(relation, operands)
            if let Some((chance, bound)) = threshold(*relation, operands) =>
        {
            let is_from_now = matches!(chance, Query::Measure(measure, _) if matches!(**measure,
                Measure::Next(_) | Measure::Inevitable(..) | Measure::Path(_, Window { from: 0.0, .. })));
            is_from_now && (bound == 0.0 || bound == 1.0) && have_sets(chance)
        }
        Query::Apply(operator, _) => is_connective(*operator) && have_sets(query),
        Query::Filter { reduction, .. } => {
            matches!(reduction, Reduction::ForAll | Reduction::Exists) && have_sets(query)
        }
        Query::Measure(..) => false,
    }
}

/// How a set is entered in one step.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Entry {
    /// Some choice may lead there.
    SomeMay,
    AllMay,
    /// Some choice cannot lead elsewhere.
    SomeMust,
    AllMust,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Extreme {
    Zero,
    One,
}

pub(super) struct Sets<'a> {
    relation: &'a Relation<'a>,
    /// The reachable ones. All sets here are parts of them.
    states: &'a Set,
    deadlocks: Set,
    encoded: &'a Encoded,
    kind: Kind,
    choices: OnceCell<Choices>,
}

impl<'a> Sets<'a> {
    pub(super) fn new(
        relation: &'a Relation<'a>,
        states: &'a Set,
        deadlocks: Set,
        encoded: &'a Encoded,
        kind: Kind,
    ) -> Self {
        Self { relation, states, deadlocks, encoded, kind, choices: OnceCell::new() }
    }

    pub(super) fn choices(&self) -> Result<&Choices, Error> {
        if let Some(choices) = self.choices.get() {
            return Ok(choices);
        }
        let choices = self.relation.choices(&self.encoded.encoding.choices)?;
        Ok(self.choices.get_or_init(|| choices))
    }

    /// A number's value in all initial states, or whether a condition holds in all.
    pub(super) fn value(&self, query: &Query, of_type: Type) -> Result<f64, Undecided> {
        let (store, initial) = (self.relation.store, self.relation.initial());
        if of_type == Type::Bool {
            return Ok(f64::from(self.set(query, initial)? == *initial));
        }
        for (extreme, value) in [(Extreme::Zero, 0.0), (Extreme::One, 1.0)] {
            if store.is_empty(&store.minus(initial, &self.where_it_is(extreme, query)?)?) {
                return Ok(value);
            }
        }
        Err(Undecided::NeedsListing)
    }

    pub(super) fn never_holds(&self, query: &Query) -> Result<bool, Undecided> {
        Ok(self.relation.store.is_empty(&self.set(query, self.states)?))
    }

    /// The states of `wanted` in which a condition holds.
    fn set(&self, query: &Query, wanted: &Set) -> Result<Set, Undecided> {
        let (relation, store) = (self.relation, self.relation.store);
        match query {
            Query::Term(term) => {
                let condition = self.encoded.atoms.get(term).ok_or(Undecided::NeedsListing)?;
                if !store.is_empty(&relation.satisfying(wanted, condition.is_faulty)?) {
                    return Err(Undecided::NeedsListing);
                }
                Ok(relation.satisfying(wanted, condition.holds)?)
            }
            Query::Initial => Ok(store.and(wanted, relation.initial())?),
            Query::Deadlock => Ok(store.and(wanted, &self.deadlocks)?),
            Query::Apply(operator, operands)
                if let Some((chance, bound)) = threshold(*operator, operands) =>
            {
                self.compared(
                    chance,
                    |chance| operator.of(chance, bound, 0.0) != 0.0,
                    bound,
                    wanted,
                )
            }
            Query::Apply(operator, operands) if is_connective(*operator) => {
                let a = self.set(&operands[0], wanted)?;
                let b = operands.get(1).map_or(Ok(store.empty()), |it| self.set(it, wanted))?;
                Ok(match operator {
                    Operator::Not => store.minus(wanted, &a)?,
                    Operator::And => store.and(&a, &b)?,
                    Operator::Or => store.or(&a, &b)?,
                    Operator::Implies => store.minus(wanted, &store.minus(&a, &b)?)?,
                    _ => store
                        .minus(wanted, &store.minus(&store.or(&a, &b)?, &store.and(&a, &b)?)?)?,
                })
            }
            Query::Filter {
                reduction: reduction @ (Reduction::ForAll | Reduction::Exists),
                operand,
                states,
                ..
            } => {
                let chosen = self.set(states, self.states)?;
                let members = self.set(operand, &chosen)?;
                let holds = match reduction {
                    Reduction::ForAll => members == chosen,
                    _ => !store.is_empty(&members),
                };
                Ok(if holds { wanted.clone() } else { store.empty() })
            }
            _ => Err(Undecided::NeedsListing),
        }
    }

    /// The states of `wanted` whose probability passes a comparison with `bound`.
    fn compared(
        &self,
        chance: &Query,
        passes: impl Fn(f64) -> bool,
        bound: f64,
        wanted: &Set,
    ) -> Result<Set, Undecided> {
        let store = self.relation.store;
        let between = (bound <= 0.0 || bound >= 1.0).then(|| passes(0.5));
        let (mut passing, mut rest) = (store.empty(), wanted.clone());
        for (extreme, value) in [(Extreme::Zero, 0.0), (Extreme::One, 1.0)] {
            if between != Some(passes(value)) && !store.is_empty(&rest) {
                let own = store.and(&rest, &self.where_it_is(extreme, chance)?)?;
                rest = store.minus(&rest, &own)?;
                if passes(value) {
                    passing = store.or(&passing, &own)?;
                }
            }
        }
        // A reward, say, is no probability, whatever it is compared with.
        self.require_probability(chance)?;
        match between {
            Some(true) => Ok(store.or(&passing, &rest)?),
            None if !store.is_empty(&rest) => Err(Undecided::NeedsListing),
            _ => Ok(passing),
        }
    }

    fn require_probability(&self, chance: &Query) -> Result<(), Undecided> {
        let is_probability = matches!(chance, Query::Measure(measure, _)
            if matches!(**measure, Measure::Next(_) | Measure::Path(..) | Measure::Inevitable(..)));
        if is_probability { Ok(()) } else { Err(Undecided::NeedsListing) }
    }

    fn where_it_is(&self, extreme: Extreme, chance: &Query) -> Result<Set, Undecided> {
        let Query::Measure(measure, is_maximum) = chance else {
            return Err(Undecided::NeedsListing);
        };
        let is_negated = matches!(&**measure, Measure::Path(path, _) | Measure::Inevitable(path, _) if path.is_negated);
        let (is_sure, is_maximum) =
            ((extreme == Extreme::One) != is_negated, *is_maximum != is_negated);
        let entry = match (is_sure, is_maximum, self.kind == Kind::Mdp) {
            (false, false, true) => Entry::AllMay,
            (false, ..) => Entry::SomeMay,
            (true, true, true) => Entry::SomeMust,
            (true, ..) => Entry::AllMust,
        };
        let set = match &**measure {
            Measure::Next(goal) => {
                self.entering(entry, &self.set(goal, self.states)?, self.states)?
            }
            Measure::Inevitable(path, steps) => {
                self.within(*steps, Entry::AllMust, &self.ends(path)?)?
            }
            Measure::Path(path, Window { from: 0.0, to }) => {
                self.until(entry, &self.ends(path)?, *to)?
            }
            _ => return Err(Undecided::NeedsListing),
        };
        Ok(if is_sure { set } else { self.relation.store.minus(self.states, &set)? })
    }

    /// The states that a path may pass, and those that it is to reach.
    fn ends(&self, path: &Path) -> Result<[Set; 2], Undecided> {
        Ok([self.set(&path.through, self.states)?, self.set(&path.goal, self.states)?])
    }

    /// Where the probability is above 0, or, for an entry that must, where it is 1.
    fn until(
        &self,
        entry: Entry,
        ends @ [through, goal]: &[Set; 2],
        time: f64,
    ) -> Result<Set, Error> {
        let (relation, store) = (self.relation, self.relation.store);
        let is_continuous = self.kind == Kind::Ctmc;
        match entry {
            _ if time == 0.0 => Ok(goal.clone()),
            _ if time.is_finite() && !is_continuous => self.within(time, entry, ends),
            // Any state may be stayed in for the whole time.
            Entry::AllMust if time.is_finite() => Ok(goal.clone()),
            Entry::SomeMay => relation.can_reach(through, goal),
            Entry::AllMay => self.within(time, entry, ends),
            Entry::AllMust => {
                let least = if self.kind == Kind::Mdp { Entry::AllMay } else { Entry::SomeMay };
                let hopeless = store.minus(self.states, &self.until(least, ends, time)?)?;
                store.minus(
                    self.states,
                    &relation.can_reach(&store.minus(self.states, goal)?, &hopeless)?,
                )
            }
            Entry::SomeMust => self.can_ensure(through, goal),
        }
    }

    /// The states from which some way of choosing reaches the goal almost surely.
    fn can_ensure(&self, through: &Set, goal: &Set) -> Result<Set, Error> {
        let (relation, store) = (self.relation, self.relation.store);
        let mut hopeful = relation.can_reach(through, goal)?;
        loop {
            let (hopeless, mut found) = (store.minus(self.states, &hopeful)?, goal.clone());
            loop {
                let open = store.minus(&store.and(through, &hopeful)?, &found)?;
                let more = relation.can_choose(self.choices()?, [&found, &hopeless], &open)?;
                if store.is_empty(&more) {
                    break;
                }
                found = store.or(&found, &more)?;
            }
            if found == hopeful {
                return Ok(found);
            }
            hopeful = found;
        }
    }

    /// The states from which the goal is entered in this way within so many steps.
    fn within(&self, steps: f64, entry: Entry, [through, goal]: &[Set; 2]) -> Result<Set, Error> {
        let (store, mut found) = (self.relation.store, goal.clone());
        for step in (1u64..).take_while(|&step| step as f64 <= steps) {
            store.budget().set_progress(format!("step {step} backwards from the goal"));
            let more = self.entering(entry, &found, &store.minus(through, &found)?)?;
            if store.is_empty(&more) {
                break;
            }
            found = store.or(&found, &more)?;
        }
        Ok(found)
    }

    /// The states of `among` that enter a set in this way.
    fn entering(&self, entry: Entry, set: &Set, among: &Set) -> Result<Set, Error> {
        let (relation, store) = (self.relation, self.relation.store);
        let others = || store.minus(self.states, set);
        let moving = match entry {
            Entry::SomeMay => relation.predecessors(set, among)?,
            Entry::SomeMust => relation.can_choose(self.choices()?, [set, &others()?], among)?,
            Entry::AllMay => {
                return store.minus(among, &self.entering(Entry::SomeMust, &others()?, among)?);
            }
            Entry::AllMust => {
                return store.minus(among, &self.entering(Entry::SomeMay, &others()?, among)?);
            }
        };
        store.or(&moving, &store.and(&store.and(&self.deadlocks, set)?, among)?)
    }
}
