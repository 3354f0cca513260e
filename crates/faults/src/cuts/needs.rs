//! For each state of each block of variables, the fewest faults that any run to it has.
//!
//! A guard on other blocks asks only that their states have been reached, and forgets what steps
//! undo. So the needs are too small, if anything. Those of the runs that use only a block's own
//! rules are too large, if anything.

use std::collections::{BTreeSet, VecDeque};

use indexmap::{IndexMap, IndexSet};
use rustc_hash::{FxBuildHasher, FxHashMap};
use smallvec::{SmallVec, smallvec};
use wherefore_commands::{Branch, Command, Kind, Operator, SUM_TOLERANCE, Term};
use wherefore_system::{Budget, Stop};

use super::restrict::Disjuncts;
use crate::catalogue::{Fault, Roles, View};
use crate::diagram::{Families, Family, Scope, Scopes};
use crate::plant::{Partition, Plant};
use crate::tuning::{LOCAL_RULE_WORK, STATES_PER_RESERVATION, TERM_WORK};

/// Each value that a term can have, with what that needs. NaN stands for no value.
type Values = SmallVec<[(f64, Family); 2]>;

pub(crate) struct Block {
    /// Whole states, in which the other variables have their initial values.
    pub states: IndexSet<Vec<u64>, FxBuildHasher>,
    /// By state. No run to it has fewer faults.
    pub least: Vec<Family>,
    /// By state. Some run to it has just these, and leaves the other blocks alone.
    pub sure: Vec<Family>,
    /// Those that write it, each with whether it is the block's own.
    rules: Vec<(usize, bool)>,
    readers: BTreeSet<usize>,
}

pub(crate) struct Needs {
    pub blocks: Vec<Block>,
    pub scopes: Scopes,
    /// No run to a step that has no meaning has fewer faults.
    pub invalid: Family,
    pub disjuncts: Disjuncts,
}

/// A step as far as some groups of its rule have made it. Without a target it has no meaning.
#[derive(Clone, PartialEq, Eq, Hash)]
struct Partial {
    target: Option<Vec<u64>>,
    faults: SmallVec<[Fault; 2]>,
}

type Partials = IndexMap<Partial, Family, FxBuildHasher>;

impl Needs {
    pub(crate) fn new(
        plant: &Plant,
        partition: &Partition,
        view: View<'_>,
        families: &mut Families,
        budget: &Budget,
    ) -> Result<Self, Stop> {
        let mut needs = Self::initial(plant, partition, view);
        let mut fixpoint = Fixpoint::new(plant, view, &mut needs, families, budget);
        let mut pending = IndexSet::<usize>::from_iter((0..fixpoint.needs.blocks.len()).rev());
        while !pending.is_empty() {
            for block in std::mem::take(&mut pending) {
                if fixpoint.saturate(block, false)? {
                    pending.extend(&fixpoint.needs.blocks[block].readers);
                }
            }
        }
        for index in 0..fixpoint.needs.blocks.len() {
            let block = &mut fixpoint.needs.blocks[index];
            if block.rules.iter().all(|&(_, is_own)| is_own) {
                block.sure.clone_from(&block.least);
            } else {
                fixpoint.saturate(index, true)?;
            }
        }
        needs.disjuncts = Disjuncts::new(plant, &needs.blocks, &needs.scopes, families);
        Ok(needs)
    }

    fn initial(plant: &Plant, partition: &Partition, view: View<'_>) -> Self {
        let (model, variables) = (plant.model(), partition.blocks(plant.variable_order()));
        let updates = model.commands.iter().flat_map(|it| &it.branches).flat_map(|it| &it.updates);
        let controls = model.commands.iter().flat_map(Command::control);
        let scopes =
            Scopes::new(&variables, controls.chain(updates.map(|it| &it.1)).chain(&plant.goals));
        let start = model.default_state();
        let block = |_| Block {
            states: IndexSet::from_iter([start.clone()]),
            least: vec![Family::ALWAYS],
            sure: vec![Family::ALWAYS],
            rules: Vec::new(),
            readers: BTreeSet::new(),
        };
        let mut blocks = Vec::from_iter(variables.iter().map(block));
        let blocks_of = |variables: &BTreeSet<usize>| {
            BTreeSet::from_iter(variables.iter().map(|&it| scopes.block_of[it]))
        };
        // The counts of a fault that several blocks have would add up.
        let mut is_shared = vec![false; model.rules.len()];
        for rules in plant.rules_of_faults(view).values() {
            if BTreeSet::from_iter(rules.iter().flat_map(|&it| blocks_of(&plant.writes[it]))).len()
                > 1
            {
                rules.iter().for_each(|&rule| is_shared[rule] = true);
            }
        }
        for (rule, is_shared) in is_shared.into_iter().enumerate() {
            let (read, mut written) =
                (blocks_of(&plant.reads[rule]), blocks_of(&plant.writes[rule]));
            if written.is_empty() {
                // It changes nothing, but may have no meaning.
                written.extend(read.first());
            }
            let is_own = !is_shared && read.union(&written).count() == 1;
            for &block in &written {
                blocks[block].rules.push((rule, is_own));
                read.iter()
                    .filter(|&&it| it != block)
                    .for_each(|&it| _ = blocks[it].readers.insert(block));
            }
        }
        Self { blocks, scopes, invalid: Family::NEVER, disjuncts: Disjuncts::default() }
    }

    /// Whether the least needs are also sure.
    pub(crate) fn is_exact(&self) -> bool {
        self.blocks.iter().all(|block| block.least == block.sure)
    }

    /// No run to a state in which the term holds has fewer faults. It takes no diagram of the term,
    /// and forgets how the term's parts go together.
    pub(crate) fn of_term(
        &mut self,
        term: &Term,
        (plant, view): (&Plant, View<'_>),
        families: &mut Families,
        budget: &Budget,
    ) -> Result<Family, Stop> {
        Fixpoint::new(plant, view, self, families, budget).truth(term)
    }
}

struct Fixpoint<'a> {
    plant: &'a Plant,
    roles: Roles<'a>,
    needs: &'a mut Needs,
    families: &'a mut Families,
    budget: &'a Budget,
    /// The block at work, and the state of it whose steps are being taken.
    block: usize,
    state: Vec<u64>,
    /// By their identities: terms of one other block, and terms of several in this state.
    foreign: FxHashMap<usize, Values>,
    mixed: FxHashMap<usize, Values>,
}

impl<'a> Fixpoint<'a> {
    fn new(
        plant: &'a Plant,
        view: View<'a>,
        needs: &'a mut Needs,
        families: &'a mut Families,
        budget: &'a Budget,
    ) -> Self {
        let (roles, (state, foreign, mixed)) = (Roles::new(view), Default::default());
        Self { plant, roles, needs, families, budget, block: usize::MAX, state, foreign, mixed }
    }

    /// Whether anything has changed.
    fn saturate(&mut self, block: usize, is_sure: bool) -> Result<bool, Stop> {
        self.block = block;
        self.foreign.clear();
        let own = &self.needs.blocks[block];
        let rules = Vec::from_iter(own.rules.iter().filter(|it| it.1 || !is_sure).map(|it| it.0));
        let mut pending = VecDeque::from_iter(0..own.states.len());
        let (mut is_pending, mut has_changed) = (vec![true; pending.len()], false);
        while let Some(source) = pending.pop_front() {
            self.budget.spend(rules.len() as u64 * LOCAL_RULE_WORK)?;
            is_pending[source] = false;
            let own = &self.needs.blocks[block];
            let need = if is_sure { own.sure[source] } else { own.least[source] };
            self.state.clone_from(&own.states[source]);
            self.mixed.clear();
            for &rule in rules.iter().filter(|_| need != Family::NEVER) {
                for (step, need) in self.steps(rule, need)? {
                    let Some(target) = self.arrive(step, need, is_sure)? else { continue };
                    has_changed = true;
                    is_pending.resize(is_pending.len().max(target + 1), false);
                    if !std::mem::replace(&mut is_pending[target], true) {
                        pending.push_back(target);
                    }
                }
            }
        }
        Ok(has_changed)
    }

    /// Gives the step's target if that now needs less.
    fn arrive(
        &mut self,
        step: Partial,
        need: Family,
        is_sure: bool,
    ) -> Result<Option<usize>, Stop> {
        let need = step.faults.iter().try_fold(need, |need, &it| self.families.added(need, it))?;
        let Some(state) = step.target else {
            self.needs.invalid = self.families.either(self.needs.invalid, need)?;
            return Ok(None);
        };
        let block = &mut self.needs.blocks[self.block];
        let (target, is_new) = block.states.insert_full(state);
        if is_new {
            block.least.push(Family::NEVER);
            block.sure.push(Family::NEVER);
            if target.is_multiple_of(STATES_PER_RESERVATION) {
                self.budget.reserve(2 * target * (8 * self.state.len() + 64))?;
            }
        }
        let known = if is_sure { &mut block.sure[target] } else { &mut block.least[target] };
        let less = self.families.either(*known, need)?;
        Ok((std::mem::replace(known, less) != less).then_some(target))
    }

    fn steps(&mut self, rule: usize, need: Family) -> Result<Partials, Stop> {
        let model = self.plant.model();
        let rule = &model.rules[rule];
        let mut partials = Partials::default();
        for (position, (&group, place_value)) in
            rule.groups.iter().zip(&rule.place_values).enumerate()
        {
            let mut next = Partials::default();
            for command in model.group(group) {
                let (enabled, invalid) = self.enabled(command)?;
                if enabled == Family::NEVER {
                    continue;
                } else if position == 0 && partials.is_empty() {
                    partials.insert(
                        Partial { target: Some(self.state.clone()), faults: SmallVec::new() },
                        need,
                    );
                }
                let invalid = self.families.both(need, invalid)?;
                self.add(&mut next, Partial { target: None, faults: SmallVec::new() }, invalid)?;
                // The faults of another block's branches are left out, as their combinations multiply.
                let writes = command.writes();
                let is_foreign =
                    writes.iter().any(|&it| self.needs.scopes.block_of[it] != self.block)
                        && writes.iter().all(|&it| self.needs.scopes.block_of[it] != self.block);
                for branch in &command.branches {
                    let event = rule.first_event + branch.digit * place_value;
                    if !self.roles.of(event).is_ruled_out {
                        let counted = if is_foreign { rule.first_event } else { event };
                        self.take(branch, (counted, enabled), &partials, &mut next)?;
                    }
                }
            }
            partials = next;
        }
        Ok(partials)
    }

    /// What it needs for the guard not to be false, and for the guard or a weight to have no meaning.
    fn enabled(&mut self, command: &Command) -> Result<(Family, Family), Stop> {
        let (mut enabled, mut invalid) = (Family::ALWAYS, Family::NEVER);
        for conjunct in &command.guard {
            let values = self.values(conjunct)?;
            let truth = self.any(&values, |value| value != 0.0)?;
            enabled = self.families.both(enabled, truth)?;
            if enabled == Family::NEVER {
                return Ok((enabled, enabled));
            }
            let own = self.any(&values, f64::is_nan)?;
            invalid = self.families.either(invalid, own)?;
        }
        let mut sum = 0.0;
        for branch in &command.branches {
            let weights = self.values(&branch.weight)?;
            let own = self.any(&weights, |weight| !(0.0..f64::INFINITY).contains(&weight))?;
            invalid = self.families.either(invalid, own)?;
            sum += if let [only] = weights[..] { only.0 } else { f64::INFINITY };
        }
        if self.plant.model().kind != Kind::Ctmc && (sum - 1.0).abs() > SUM_TOLERANCE {
            invalid = Family::ALWAYS;
        }
        Ok((enabled, self.families.both(enabled, invalid)?))
    }

    /// Extends each partial step by a branch.
    fn take(
        &mut self,
        branch: &Branch,
        (event, enabled): (u32, Family),
        partials: &Partials,
        next: &mut Partials,
    ) -> Result<(), Stop> {
        let weights = self.values(&branch.weight)?;
        let open = self.any(&weights, |weight| weight > 0.0)?;
        let (open, faults) =
            (self.families.both(enabled, open)?, self.roles.of(event).faults.clone());
        let mut steps = Vec::new();
        for (partial, &need) in partials {
            let mut step = partial.clone();
            step.faults.extend(faults.iter().copied().filter(|it| !partial.faults.contains(it)));
            steps.push((step, self.families.both(need, open)?));
        }
        for (index, term) in &branch.updates {
            if self.needs.scopes.block_of[*index] != self.block {
                continue;
            }
            let (variable, values) = (&self.plant.model().variables[*index], self.values(term)?);
            self.budget.spend((steps.len() * values.len()) as u64 * LOCAL_RULE_WORK)?;
            for (step, need) in std::mem::take(&mut steps) {
                for &(value, more) in &values {
                    let mut step = step.clone();
                    step.target = step
                        .target
                        .filter(|_| !value.is_nan() && variable.values().contains(&(value as i32)));
                    step.target
                        .iter_mut()
                        .for_each(|target| variable.field.write(target, value as i32));
                    steps.push((step, self.families.both(need, more)?));
                }
            }
        }
        steps.into_iter().try_for_each(|(step, need)| self.add(next, step, need))
    }

    fn add(&mut self, partials: &mut Partials, step: Partial, need: Family) -> Result<(), Stop> {
        if need != Family::NEVER {
            let known = partials.entry(step).or_insert(Family::NEVER);
            *known = self.families.either(*known, need)?;
        }
        Ok(())
    }

    fn truth(&mut self, term: &Term) -> Result<Family, Stop> {
        let values = self.values(term)?;
        self.any(&values, |value| value != 0.0)
    }

    fn any(&mut self, values: &Values, fits: impl Fn(f64) -> bool) -> Result<Family, Stop> {
        let mut fitting = values.iter().filter(|it| fits(it.0));
        fitting.try_fold(Family::NEVER, |all, it| self.families.either(all, it.1))
    }

    fn include(&mut self, values: &mut Values, value: f64, need: Family) -> Result<(), Stop> {
        match values.iter_mut().find(|it| it.0.to_bits() == value.to_bits()) {
            Some(known) => known.1 = self.families.either(known.1, need)?,
            None if need == Family::NEVER => {}
            None => values.push((value, need)),
        }
        Ok(())
    }

    fn values(&mut self, term: &Term) -> Result<Values, Stop> {
        let identity = term.application().map(wherefore_commands::Application::identity);
        let block = match self.needs.scopes.of(term) {
            Scope::Block(block) if block != self.block => block,
            Scope::Several => return self.mixed_values(term),
            _ => {
                return Ok(smallvec![(
                    term.value(&self.state).unwrap_or(f64::NAN),
                    Family::ALWAYS
                )]);
            }
        };
        if let Some(known) = identity.and_then(|identity| self.foreign.get(&identity)) {
            return Ok(known.clone());
        }
        let mut values = Values::new();
        for index in 0..self.needs.blocks[block].states.len() {
            let Block { states, least, .. } = &self.needs.blocks[block];
            let (value, need) = (term.value(&states[index]).unwrap_or(f64::NAN), least[index]);
            self.include(&mut values, value, need)?;
            self.budget.spend(TERM_WORK + values.len() as u64)?;
        }
        self.foreign.extend(identity.map(|identity| (identity, values.clone())));
        Ok(values)
    }

    fn mixed_values(&mut self, term: &Term) -> Result<Values, Stop> {
        let application = term.application().expect("it reads several variables");
        if let Some(known) = self.mixed.get(&application.identity()) {
            return Ok(known.clone());
        }
        let ([first, second, third], mut values) = (&application.operands, Values::new());
        for (a, need) in self.values(first)? {
            let decided = match application.operator {
                _ if a.is_nan() => Some(a),
                Operator::And if a == 0.0 => Some(0.0),
                Operator::Or if a != 0.0 => Some(1.0),
                Operator::Implies if a == 0.0 => Some(1.0),
                _ => None,
            };
            if let Some(value) = decided {
                self.include(&mut values, value, need)?;
                continue;
            }
            let is_choice = application.operator == Operator::If;
            for (b, more) in self.values(if is_choice && a == 0.0 { third } else { second })? {
                let value = if is_choice || b.is_nan() {
                    b
                } else {
                    application.of(a, b).unwrap_or(f64::NAN)
                };
                let need = self.families.both(need, more)?;
                self.include(&mut values, value, need)?;
                self.budget.spend(TERM_WORK + values.len() as u64)?;
            }
        }
        self.mixed.insert(application.identity(), values.clone());
        Ok(values)
    }
}
