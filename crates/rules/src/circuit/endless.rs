//! Violations that only an endless run shows, as bad states: liveness as safety.
//!
//! An input marks the start of a loop. The state is then copied, and one run of the automaton of
//! violations is followed. The loop closes when both have come back, with every mark on the way.
//! A later mark starts anew, and guesses of 0 take the first choice that is open, so that no
//! input spoils a random run for good.

use wherefore_circuit::{Circuit, Graph, Lasso, Node};
use wherefore_graph::Components;
use wherefore_ltl::{Automaton, Formula, Untimed};
use wherefore_system::{Budget, Stop};

use super::monitors::{Watcher, admits};
use super::reading::Role;
use super::view::View;
use crate::graph::SILENCE;
use crate::tuning::{MAX_LOOP_ARCS, MAX_SILENT_CONDITIONS};
use crate::{RuleSystem, Runs};

/// What the loops of all formulas share.
pub(super) struct Loops {
    starts: Node,
    /// The program's state is what it was at the start of the loop.
    is_back: Node,
    /// No step so far has come after the end of the input, this one included.
    has_input: Node,
}

/// How an endless run violates a formula.
pub(super) struct Endless {
    /// By the silence after this step.
    pub(super) falls_silent: Node,
    /// By the loop that has ended before this step.
    pub(super) closes: Node,
    /// As in [`Lasso`].
    may_start: Node,
    is_inside: Node,
    accepts: Node,
}

impl Endless {
    /// For the bad state that is [`Self::closes`].
    pub(super) fn lasso(&self, bad: usize) -> Lasso {
        let Self { may_start, is_inside, accepts, .. } = *self;
        Lasso { bad, is_inside, accepts, may_start }
    }
}

impl Loops {
    pub(super) fn new(view: &View, state: &[Node], circuit: &mut Circuit) -> Self {
        circuit.loop_input = Some(circuit.inputs.len());
        let starts = circuit.input("$loop", 1);
        let is_back = is_back(state, starts, circuit);
        let had_ended = circuit.latch("$ended", 1, Some(0));
        let has_ended = circuit.graph.or(had_ended, view.is_past_input);
        circuit.set_next(had_ended, has_ended);
        Self { starts, is_back, has_input: circuit.graph.not(has_ended) }
    }
}

/// Whether the latches are what they were when the loop started.
fn is_back(latches: &[Node], starts: Node, circuit: &mut Circuit) -> Node {
    let same = |&latch: &Node| {
        let copy = circuit.latch("$loop", circuit.graph.width(latch), Some(0));
        let next = circuit.graph.ite(starts, latch, copy);
        circuit.set_next(copy, next);
        circuit.graph.eq(copy, latch)
    };
    let same: Vec<_> = latches.iter().map(same).collect();
    circuit.graph.all(same)
}

impl View {
    /// The runs that keep the assumptions and violate the formula, or why no circuit is made for them.
    pub(super) fn endless(
        &self,
        (system, runs): (&RuleSystem, Runs),
        formula: &Formula,
        loops: &Loops,
        circuit: &mut Circuit,
        budget: &Budget,
    ) -> Result<Result<Endless, &'static str>, Stop> {
        const TOO_LARGE: &str = "its automaton is too large";
        // What the environment promises for ever does not excuse a program that has stopped.
        let excuses = system.assumptions.iter().map(|it| it.or_eventually(SILENCE));
        let excuses = excuses.collect::<Result<Vec<_>, _>>();
        let Ok(formula) = &excuses.and_then(|excuses| Formula::implies(&excuses, formula)) else {
            return Ok(Err(TOO_LARGE));
        };
        let Ok(untimed) = &Untimed::for_violations(formula) else { return Ok(Err(TOO_LARGE)) };
        let automaton = &Automaton::of_violations(&untimed.formula, None, budget)?;
        let states = 0..automaton.state_count() as u32;
        let arcs: usize = states.map(|state| automaton.transitions(state).len()).sum();
        if arcs * self.positions.len() > MAX_LOOP_ARCS {
            return Ok(Err(TOO_LARGE));
        }
        let reading = &self.read((system, runs), (formula, untimed), Role::Requirement, circuit);
        let watcher = Watcher { reading, automaton, sink: None, budget };
        let sets = watcher.follow(circuit)?;
        let falls_silent = match reading.silence.as_ref().filter(|_| runs == Runs::All) {
            Some(atoms) => {
                self.accepts_silence(&watcher, atoms, &sets.after, &mut circuit.graph)?
            }
            None => Some(circuit.graph.truth(false)),
        };
        let Some(falls_silent) = falls_silent else {
            return Ok(Err("it has too many conditions for a run that ends"));
        };
        let endless = self.follow_loop(&watcher, &sets.before, loops, circuit)?;
        Ok(Ok(Endless { falls_silent, ..endless }))
    }

    fn follow_loop(
        &self,
        &Watcher { reading, automaton, budget, .. }: &Watcher<'_>,
        may_be_in: &[Node],
        &Loops { starts, is_back: is_state_back, has_input }: &Loops,
        circuit: &mut Circuit,
    ) -> Result<Endless, Stop> {
        let components = components(automaton, None, budget)?;
        let component = |state: u32| components.of_node[state as usize];
        let states = 0..automaton.state_count() as u32;
        let looping: Vec<_> =
            states.filter(|&it| components.accepting[component(it) as usize]).collect();
        let width = looping.len().max(1).ilog2() + 1;
        let number = |graph: &mut Graph, state: u32| {
            graph.constant(width, looping.binary_search(&state).unwrap_or(0) as u128)
        };
        let [origin, current] = ["$origin", "$current"].map(|it| circuit.latch(it, width, Some(0)));
        let [was_alive, has_accepted] =
            ["$alive", "$accepted"].map(|it| circuit.latch(it, 1, Some(0)));
        // One more than the automaton has, for any position.
        let marks =
            (0..=automaton.all_marks().count_ones()).map(|_| circuit.latch("$mark", 1, Some(0)));
        let marks = Vec::from_iter(marks);

        let options = Vec::from_iter(looping.iter().map(|&state| may_be_in[state as usize]));
        let chosen = choose(circuit, &options);
        let graph = &mut circuit.graph;
        let (may_start, goes_on) = (graph.any(options), graph.not(starts));
        let mut first = graph.constant(width, 0);
        for (&state, is_chosen) in looping.iter().zip(chosen) {
            let number = number(graph, state);
            first = graph.ite(is_chosen, number, first);
        }
        let mut state = graph.ite(starts, first, current);
        let mut is_alive = graph.ite(starts, may_start, was_alive);
        let mut seen = Vec::from_iter(marks.iter().map(|&mark| graph.and(mark, goes_on)));
        for &(is_there, ref atoms) in &reading.positions {
            let graph = &mut circuit.graph;
            let (mut arcs, mut options) = (Vec::new(), Vec::new());
            for &source in &looping {
                budget.check()?;
                let own = number(graph, source);
                let is_in = graph.eq(state, own);
                let inner = automaton.transitions(source).iter();
                for arc in inner.filter(|arc| component(arc.target) == component(source)) {
                    let fits = admits(graph, arc.guard, atoms);
                    options.push(graph.all([is_there, is_in, fits]));
                    arcs.push(arc);
                }
            }
            // The first choice is then the one that gets on fastest.
            let mut order = Vec::from_iter(0..arcs.len());
            order.sort_by_key(|&at| std::cmp::Reverse(arcs[at].marks.count_ones()));
            let chosen = choose(circuit, &Vec::from_iter(order.iter().map(|&at| options[at])));
            let graph = &mut circuit.graph;
            let can_move = graph.any(options);
            let survives = graph.implies(is_there, can_move);
            is_alive = graph.and(is_alive, survives);
            for (arc, is_taken) in order.into_iter().map(|at| arcs[at]).zip(chosen) {
                let target = number(graph, arc.target);
                state = graph.ite(is_taken, target, state);
                for (bit, mark) in seen[1..].iter_mut().enumerate() {
                    if arc.marks >> bit & 1 == 1 {
                        *mark = graph.or(*mark, is_taken);
                    }
                }
            }
            seen[0] = graph.or(seen[0], is_there);
        }

        let are_counts_back = is_back(&reading.registers, starts, circuit);
        let graph = &mut circuit.graph;
        let (is_alive, accepts) = (graph.and(is_alive, has_input), graph.all(seen.clone()));
        let (is_wanting, had_accepted) = (graph.not(accepts), graph.and(has_accepted, goes_on));
        let mut updates = vec![
            (origin, graph.ite(starts, first, origin)),
            (current, state),
            (was_alive, is_alive),
            (has_accepted, graph.or(had_accepted, accepts)),
        ];
        updates.extend(
            marks.into_iter().zip(seen).map(|(it, seen)| (it, graph.and(seen, is_wanting))),
        );
        let is_at_origin = graph.eq(current, origin);
        let endless = Endless {
            falls_silent: graph.truth(false),
            closes: graph.all([
                was_alive,
                has_accepted,
                is_at_origin,
                is_state_back,
                are_counts_back,
            ]),
            may_start,
            is_inside: graph.and(is_alive, goes_on),
            accepts,
        };
        updates.into_iter().for_each(|(latch, next)| circuit.set_next(latch, next));
        Ok(endless)
    }

    /// Whether the step ends the run, and one of these states accepts the letter that then repeats.
    fn accepts_silence(
        &self,
        &Watcher { automaton, budget, .. }: &Watcher<'_>,
        atoms: &[Node],
        may_be_in: &[Node],
        graph: &mut Graph,
    ) -> Result<Option<Node>, Stop> {
        if graph.as_constant(self.silence.is_present) == Some(0) {
            return Ok(Some(self.silence.is_present));
        }
        let open =
            Vec::from_iter((0..atoms.len()).filter(|&at| graph.as_constant(atoms[at]).is_none()));
        if open.len() > MAX_SILENT_CONDITIONS {
            return Ok(None);
        }
        let is_true = |at: &usize| graph.as_constant(atoms[*at]) == Some(1);
        let fixed: u64 = (0..atoms.len()).filter(is_true).map(|at| 1 << at).sum();
        let mut ways = Vec::new();
        for values in 0..1_u64 << open.len() {
            let placed = open.iter().enumerate().map(|(bit, at)| (values >> bit & 1) << at);
            let valuation = fixed + placed.sum::<u64>();
            let components = components(automaton, Some(valuation), budget)?;
            let mut accepts = components.accepting.clone();
            for (number, members) in components.iter().enumerate() {
                let mut arcs = members.iter().flat_map(|&it| automaton.enabled(it, valuation));
                let leads_on =
                    arcs.any(|it| accepts[components.of_node[it.target as usize] as usize]);
                accepts[number] |= leads_on;
            }
            let states = may_be_in.iter().zip(&components.of_node);
            let mut way = graph.any(states.filter(|it| accepts[*it.1 as usize]).map(|it| *it.0));
            for &at in &open {
                let fits = graph.eq_constant(atoms[at], (valuation >> at & 1).into());
                way = graph.and(way, fits);
            }
            ways.push(way);
        }
        let accepts = graph.any(ways);
        Ok(Some(graph.and(self.silence.is_present, accepts)))
    }
}

/// Under one letter, or under any.
fn components(
    automaton: &Automaton,
    valuation: Option<u64>,
    budget: &Budget,
) -> Result<Components, Stop> {
    let arcs = |state: usize| {
        let all = automaton.transitions(state as u32).iter();
        let enabled = all.filter(move |arc| valuation.is_none_or(|it| arc.guard.admits(it)));
        enabled.map(|arc| (arc.target, arc.marks))
    };
    let count = automaton.state_count();
    Components::marked(count, 0..count, automaton.all_marks(), arcs, budget)
}

/// For each option, whether it is taken: the one that an input names if that is open,
/// or else the first that is.
fn choose(circuit: &mut Circuit, options: &[Node]) -> Vec<Node> {
    if options.len() <= 1 {
        return options.into();
    }
    let guess = circuit.input("$guess", (options.len() - 1).ilog2() + 1);
    let graph = &mut circuit.graph;
    let named = |(at, &is_open): (usize, &Node)| {
        let is_named = graph.eq_constant(guess, at as u128);
        graph.and(is_named, is_open)
    };
    let named: Vec<_> = options.iter().enumerate().map(named).collect();
    let mut is_settled = graph.any(named.iter().copied());
    let taken = |(is_named, &is_open)| {
        let is_unsettled = graph.not(is_settled);
        let is_first = graph.and(is_unsettled, is_open);
        is_settled = graph.or(is_settled, is_open);
        graph.or(is_named, is_first)
    };
    named.into_iter().zip(options).map(taken).collect()
}
