//! Guarded commands with a hazard, and the smaller plants that can be cut out of them.

mod extract;
mod links;
mod order;
mod rewrite;

use std::collections::BTreeSet;

use wherefore_commands::{Branch, Command, Commands, Interpreter, Kind, Operator, Rule, Term};
use wherefore_source::Diagnostic;
use wherefore_system::Weights;

pub(crate) use extract::Cut;
pub(crate) use links::Partition;

/// It has one initial state, and its events have the numbers that they have in the whole model.
pub(crate) struct Plant {
    pub interpreter: Interpreter,
    /// The hazard, or the terms that tell the classes of a part's states apart.
    pub goals: Vec<Term>,
    /// By variable: its index in the whole model.
    pub originals: Vec<usize>,
    /// By rule.
    pub reads: Vec<BTreeSet<usize>>,
    pub writes: Vec<BTreeSet<usize>>,
    /// By variable: the rules that write it.
    pub writers: Vec<Vec<usize>>,
}

impl Plant {
    pub(crate) fn new(model: Commands, goals: Vec<Term>, originals: Vec<usize>) -> Self {
        let of_rules = |of_command: fn(&Command) -> BTreeSet<usize>| {
            let of_rule =
                |rule| commands_of(&model, rule).flat_map(of_command).collect::<BTreeSet<_>>();
            Vec::from_iter(model.rules.iter().map(of_rule))
        };
        let (reads, writes) = (of_rules(Command::reads), of_rules(Command::writes));
        let mut writers = vec![Vec::new(); model.variables.len()];
        for (rule, written) in writes.iter().enumerate() {
            written.iter().for_each(|&variable| writers[variable].push(rule));
        }
        Self { interpreter: Interpreter::new(model), goals, originals, reads, writes, writers }
    }

    pub(crate) fn model(&self) -> &Commands {
        self.interpreter.model()
    }

    pub(crate) fn hazard(&self) -> &Term {
        &self.goals[0]
    }

    pub(crate) fn is_hazard(&self, state: &[u64]) -> Result<bool, Diagnostic> {
        self.hazard().holds(state).map_err(|error| self.model().in_state(error, state))
    }

    pub(crate) fn weights(&self) -> Weights {
        match self.model().kind {
            Kind::Dtmc => Weights::Probabilities,
            Kind::Ctmc => Weights::Rates,
            Kind::Mdp => Weights::Choices,
        }
    }

    /// The branches of a rule, each with the event in which it alone has a digit.
    pub(crate) fn branches(&self, rule: usize) -> impl Iterator<Item = (u32, &Branch)> {
        let (model, rule) = (self.model(), &self.model().rules[rule]);
        rule.groups.iter().zip(&rule.place_values).flat_map(move |(&group, place_value)| {
            let branches = model.group(group).iter().flat_map(|command| &command.branches);
            branches.map(move |branch| (rule.first_event + branch.digit * place_value, branch))
        })
    }

    /// The rate of a group that fires once, whatever else happens, and sets a variable that is its alone.
    pub(crate) fn rate_of_single_event(&self, group: usize) -> Option<f64> {
        let (model, [command]) = (self.model(), self.model().group(group)) else { return None };
        let [Branch { weight, updates, .. }] = &command.branches[..] else { return None };
        let [(variable, Term::Constant(value))] = updates[..] else { return None };
        let (start, mut failed) = (model.default_state(), model.default_state());
        model.variables[variable].field.write(&mut failed, value as i32);
        let is_enabled = |state: &[u64]| command.guard.iter().all(|it| it.holds(state) == Ok(true));
        let is_alone = command.reads().iter().eq([&variable]) && self.writers[variable].len() == 1;
        weight
            .constant()
            .filter(|&rate| rate > 0.0 && is_alone && is_enabled(&start) && !is_enabled(&failed))
    }

    /// The hazard's value, if its form shows that these values of Boolean variables decide it.
    pub(crate) fn hazard_with(&self, values: &[Option<f64>]) -> Option<f64> {
        let known = |term: &Term| {
            if let Term::Variable(field) = term { values[field.index()] } else { None }
        };
        rewrite::Rewriter::new(&known, &|field| (field, [0.0, 1.0])).term(self.hazard()).constant()
    }

    /// How many ways there are to give these variables values.
    pub(crate) fn valuations(&self, variables: impl IntoIterator<Item = usize>) -> u64 {
        let counts = variables.into_iter().map(|it| self.model().variables[it].value_count());
        counts.fold(1, u64::saturating_mul)
    }
}

fn commands_of<'a>(model: &'a Commands, rule: &'a Rule) -> impl Iterator<Item = &'a Command> {
    rule.groups.iter().flat_map(|&group| model.group(group))
}

/// The operands of a term's outermost ORs, each once.
pub(crate) fn disjuncts(term: &Term) -> Vec<Term> {
    let (mut found, mut pending) = (Vec::new(), vec![term]);
    let mut seen = rustc_hash::FxHashSet::default();
    while let Some(term) = pending.pop() {
        match term.application() {
            Some(application) if !seen.insert(application.identity()) => {}
            Some(or) if or.operator == Operator::Or => {
                pending.extend(or.operands[..2].iter().rev())
            }
            _ => found.push(term.clone()),
        }
    }
    found
}
