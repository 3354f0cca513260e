//! Guarded commands as a circuit.
//!
//! Each variable is a latch that holds its distance from its least value. The selector picks an
//! event: a command that steps alone, or a rule with several groups. Each module has two more
//! inputs, which pick its command in such a rule, and the branch.

mod number;
mod terms;
mod weights;

use std::collections::BTreeMap;

use wherefore_circuit::{Circuit, Graph, Node, Selector};
use wherefore_source::{Diagnostic, Span};
use wherefore_system::{Budget, Halt};

use crate::tuning::NODE_BYTES;
use crate::{Command, Commands, Term, Variable};
use number::{Integer, bits_for};
pub use terms::Condition;
use terms::Terms;
use weights::Weights;

pub struct Encoding {
    /// It has no bad conditions yet. A run that passes no `invalid` state is one of the commands.
    pub circuit: Circuit,
    /// The states in which no step can be taken.
    pub deadlock: Node,
    /// The states whose expansion is an error. Those in which the initial condition has no value
    /// count as initial, and as invalid.
    pub invalid: Node,
    /// The initial states, as a condition.
    pub initial: Node,
    /// For each event, the inputs that a scheduler chooses. The others are chosen by chance.
    pub choices: Vec<Vec<usize>>,
    /// A command whose probabilities may sum to nearly 1, and are then taken to sum to 1.
    pub scaled_command: Option<Span>,
    terms: Terms,
}

/// What is known of a group in each state.
struct Group {
    /// Some guard holds.
    is_enabled: Node,
    /// And a weight under it is above 0.
    can_fire: Node,
    has_invalid_weight: Node,
    has_invalid_update: Node,
    /// Enclose its weights that are above 0.
    least_weight: f64,
    greatest_weight: f64,
}

/// An input that picks one of several things. There is none where there is only one.
#[derive(Clone, Copy)]
struct Pick(Option<usize>);

struct Module {
    command: Pick,
    branch: Pick,
    /// The event has a group of this module.
    takes_part: Node,
    /// And the picks name a branch that can be taken.
    can_step: Node,
}

struct Encoder<'a> {
    model: &'a Commands,
    budget: &'a Budget,
    circuit: Circuit,
    terms: Terms,
    modules: Vec<Module>,
    invalid_guard: Node,
    scaled_command: Option<Span>,
}

impl Encoding {
    /// An error that is no stop names what a circuit cannot express.
    pub fn new(model: &Commands, budget: &Budget) -> Result<Self, Halt> {
        let mut encoder = Encoder::new(model, budget);
        let (selector, choices) = encoder.selector();
        let mut groups = BTreeMap::new();
        for (group, events) in events_of_groups(model) {
            groups.insert(group, encoder.group(group, &events, selector)?);
        }
        let (deadlock, invalid) = encoder.rules(&groups)?;
        let start = encoder.start()?;
        let Encoder { mut circuit, terms, modules, scaled_command, .. } = encoder;
        for module in &modules {
            let constraint = circuit.graph.implies(module.takes_part, module.can_step);
            circuit.constraints.push(constraint);
        }
        let invalid = circuit.graph.or(invalid, start.is_faulty);
        Ok(Self {
            circuit,
            deadlock,
            invalid,
            initial: start.holds,
            choices,
            scaled_command,
            terms,
        })
    }

    pub fn condition(&mut self, term: &Term, budget: &Budget) -> Result<Condition, Halt> {
        self.terms.condition(&mut self.circuit.graph, term, budget)
    }
}

impl Commands {
    /// The state that the latches of an [`Encoding`] stand for.
    pub fn decode(&self, latches: &[u128]) -> Vec<u64> {
        let value = |(variable, &latch): (&Variable, &u128)| {
            variable.field.low.wrapping_add_unsigned(latch as u32)
        };
        self.state_of(self.variables.iter().zip(latches).map(value))
    }
}

/// The values of the selector at which a group takes part.
#[derive(Default)]
struct Events {
    /// Those of its first command, where each of its commands steps alone as an event of its own.
    alone: Vec<usize>,
    together: Vec<usize>,
}

/// Groups that are in no rule are left out.
fn events_of_groups(model: &Commands) -> BTreeMap<usize, Events> {
    let (mut events, mut next) = (BTreeMap::<usize, Events>::new(), 0);
    for rule in &model.rules {
        if let [group] = rule.groups[..] {
            events.entry(group).or_default().alone.push(next);
            next += model.groups[group].len();
        } else {
            rule.groups.iter().for_each(|&it| events.entry(it).or_default().together.push(next));
            next += 1;
        }
    }
    events
}

impl Pick {
    fn new(circuit: &mut Circuit, name: String, count: usize) -> Self {
        Self((count > 1).then(|| {
            circuit.input(name, bits_for(count as i128 - 1));
            circuit.inputs.len() - 1
        }))
    }

    /// That it picks number `index` of `count`. Of a single thing, it says nothing.
    fn is(self, circuit: &mut Circuit, index: usize, count: usize) -> Node {
        match self.0.filter(|_| count > 1) {
            Some(input) => circuit.graph.eq_constant(circuit.inputs[input].node, index as u128),
            None => circuit.graph.truth(true),
        }
    }
}

impl<'a> Encoder<'a> {
    fn new(model: &'a Commands, budget: &'a Budget) -> Self {
        let mut circuit = Circuit::default();
        let mut variables = Vec::new();
        for Variable { name, field, high, initial, .. } in &model.variables {
            let first = u128::from(initial.abs_diff(field.low));
            let first = model.initial.is_none().then_some(first);
            let offset = circuit.latch(name, field.mask.count_ones(), first);
            variables.push(Integer { offset, low: field.low.into(), high: (*high).into() });
        }
        let mut most = vec![[0, 0]; model.modules.len()];
        for command in &model.commands {
            let [commands, branches] = &mut most[command.module];
            *commands = model.groups[command.group].len().max(*commands);
            *branches = command.branches.len().max(*branches);
        }
        let never = circuit.graph.truth(false);
        let module = |(name, [commands, branches]): (&String, [usize; 2])| Module {
            command: Pick::new(&mut circuit, format!("{name}.command"), commands),
            branch: Pick::new(&mut circuit, format!("{name}.branch"), branches),
            takes_part: never,
            can_step: never,
        };
        let modules = model.modules.iter().zip(most).map(module).collect();
        Self {
            model,
            budget,
            circuit,
            terms: Terms::new(variables),
            modules,
            invalid_guard: never,
            scaled_command: None,
        }
    }

    /// Also gives, for each event, the inputs that pick its commands.
    fn selector(&mut self) -> (Node, Vec<Vec<usize>>) {
        let (model, mut choices) = (self.model, Vec::new());
        for rule in &model.rules {
            if let [group] = rule.groups[..] {
                choices.resize(choices.len() + model.groups[group].len(), Vec::new());
                continue;
            }
            let several = rule.groups.iter().map(|&it| model.group(it)).filter(|it| it.len() > 1);
            choices.push(several.filter_map(|it| self.modules[it[0].module].command.0).collect());
        }
        let (circuit, count) = (&mut self.circuit, choices.len());
        circuit.selector = Some(Selector { input: circuit.inputs.len(), count });
        let selector = circuit.input("event", bits_for(count as i128));
        let end = circuit.graph.constant(circuit.graph.width(selector), count as u128);
        let is_event = circuit.graph.ult(selector, end);
        circuit.constraints.push(is_event);
        (selector, choices)
    }

    fn group(&mut self, group: usize, events: &Events, selector: Node) -> Result<Group, Halt> {
        let commands = self.model.group(group);
        let never = self.circuit.graph.truth(false);
        let mut summary = Group {
            is_enabled: never,
            can_fire: never,
            has_invalid_weight: never,
            has_invalid_update: never,
            least_weight: f64::INFINITY,
            greatest_weight: 0.0,
        };
        let is_among = |graph: &mut Graph, events: &[usize], offset: usize| {
            let each = events.iter().map(|it| graph.eq_constant(selector, (it + offset) as u128));
            let each: Vec<Node> = each.collect();
            graph.any(each)
        };
        let is_together = is_among(&mut self.circuit.graph, &events.together, 0);
        for (index, command) in commands.iter().enumerate() {
            self.budget.reserve(self.circuit.graph.len() * NODE_BYTES)?;
            let module = &mut self.modules[command.module];
            let is_picked = module.command.is(&mut self.circuit, index, commands.len());
            let graph = &mut self.circuit.graph;
            let is_alone = is_among(graph, &events.alone, index);
            module.takes_part = graph.any([module.takes_part, is_alone, is_together]);
            let is_partner = graph.and(is_together, is_picked);
            let is_chosen = graph.or(is_alone, is_partner);
            self.command(command, is_chosen, &mut summary)?;
        }
        Ok(summary)
    }

    fn command(
        &mut self,
        command: &Command,
        is_chosen: Node,
        group: &mut Group,
    ) -> Result<(), Halt> {
        let graph = &mut self.circuit.graph;
        let guard = self.terms.conjunction(graph, &command.guard, self.budget)?;
        self.invalid_guard = graph.or(self.invalid_guard, guard.is_faulty);
        group.is_enabled = graph.or(group.is_enabled, guard.holds);
        let weights = Weights::of(self.model, command, &mut self.terms, graph, self.budget)?;
        group.has_invalid_weight =
            or_both(graph, group.has_invalid_weight, guard.holds, weights.are_invalid);
        if weights.may_be_scaled {
            self.scaled_command.get_or_insert(command.span);
        }
        group.least_weight = group.least_weight.min(weights.least);
        group.greatest_weight = group.greatest_weight.max(weights.greatest);
        for (index, branch) in command.branches.iter().enumerate() {
            let module = &mut self.modules[command.module];
            let is_picked = module.branch.is(&mut self.circuit, index, command.branches.len());
            let graph = &mut self.circuit.graph;
            let is_taken = graph.and(is_chosen, is_picked);
            let is_open = graph.and(guard.holds, weights.are_positive[index]);
            let mut is_invalid = graph.truth(false);
            for (variable, term) in &branch.updates {
                let (offset, fails) = self.terms.assignment(graph, *variable, term, self.budget)?;
                is_invalid = graph.or(is_invalid, fails);
                let latch = &mut self.circuit.latches[*variable];
                latch.next = graph.ite(is_taken, offset, latch.next);
            }
            group.can_fire = graph.or(group.can_fire, is_open);
            group.has_invalid_update =
                or_both(graph, group.has_invalid_update, is_open, is_invalid);
            let is_valid = graph.not(is_invalid);
            let is_possible = graph.and(is_open, is_valid);
            module.can_step = or_both(graph, module.can_step, is_taken, is_possible);
        }
        Ok(())
    }

    /// The deadlocks, and the invalid states.
    fn rules(&mut self, groups: &BTreeMap<usize, Group>) -> Result<(Node, Node), Halt> {
        let graph = &mut self.circuit.graph;
        // A guard is evaluated even if no rule has its command.
        for command in self.model.commands.iter().filter(|it| !groups.contains_key(&it.group)) {
            let guard = self.terms.conjunction(graph, &command.guard, self.budget)?;
            self.invalid_guard = graph.or(self.invalid_guard, guard.is_faulty);
        }
        let (mut can_step, mut invalid) = (graph.truth(false), self.invalid_guard);
        for rule in &self.model.rules {
            self.budget.check()?;
            let members = || rule.groups.iter().map(|group| &groups[group]);
            let least: f64 = members().map(|group| group.least_weight.min(1.0)).product();
            let greatest: f64 = members().map(|group| group.greatest_weight.max(1.0)).product();
            // The margin is for rounding, and for probabilities that are scaled.
            if !(least / 4.0).is_normal() || !(greatest * 4.0).is_normal() {
                let span = self.model.group(rule.groups[0])[0].span;
                let message = "the weight of this step may be beyond the range of a double";
                return Err(Diagnostic::error(span, message).into());
            }
            let is_enabled = graph.all(members().map(|group| group.is_enabled));
            let can_fire = graph.all(members().map(|group| group.can_fire));
            let has_invalid_weight = graph.any(members().map(|group| group.has_invalid_weight));
            let has_invalid_update = graph.any(members().map(|group| group.has_invalid_update));
            can_step = graph.or(can_step, can_fire);
            invalid = or_both(graph, invalid, is_enabled, has_invalid_weight);
            invalid = or_both(graph, invalid, can_fire, has_invalid_update);
        }
        Ok((graph.not(can_step), invalid))
    }

    fn start(&mut self) -> Result<Condition, Halt> {
        let Circuit { graph, latches, initial, .. } = &mut self.circuit;
        let Some(condition) = &self.model.initial else {
            let each = latches.iter().map(|it| graph.eq_constant(it.node, it.initial.unwrap_or(0)));
            let each: Vec<Node> = each.collect();
            return Ok(Condition { holds: graph.all(each), is_faulty: graph.truth(false) });
        };
        for (latch, variable) in latches.iter().zip(&self.model.variables) {
            let span = variable.high.abs_diff(variable.field.low);
            let span = graph.constant(graph.width(latch.node), span.into());
            initial.push(graph.ule(latch.node, span));
        }
        let start = self.terms.conjunction(graph, &condition.conjuncts, self.budget)?;
        initial.push(graph.or(start.holds, start.is_faulty));
        Ok(start)
    }
}

/// `so_far`, or else both `a` and `b`.
fn or_both(graph: &mut Graph, so_far: Node, a: Node, b: Node) -> Node {
    let both = graph.and(a, b);
    graph.or(so_far, both)
}
