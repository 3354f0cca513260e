//! The search for cycles and the layers, against brute force on random graphs.

use std::sync::Arc;

use wherefore_explore::{CycleSearch, Graph, Layers, Order, Plan};
use wherefore_ltl::{Automaton, Formula, holds_on_lasso};
use wherefore_source::{Sources, Span};
use wherefore_system::{
    Actors, Budget, Expander, Flags, Halt, Label, Observable, Observer, Successors, System, Witness,
};
use wherefore_testing::seeds;

#[derive(Clone, Copy, Debug)]
struct Edge {
    target: usize,
    marks: u64,
    actor: u32,
}

/// Node 0 is initial. The atoms `a` and `b` are the low bits of a node's letter.
#[derive(Clone, Debug)]
struct Table {
    edges: Vec<Vec<Edge>>,
    letters: Vec<u64>,
    all_marks: u64,
    actors: u32,
}

impl Table {
    fn random(random: &mut fastrand::Rng, nodes: usize, all_marks: u64, actors: u32) -> Self {
        let mut edges = |node| {
            let count = random.usize(usize::from(node < 2)..=3);
            let edge = |_| Edge {
                target: random.usize(..nodes),
                // A mark is rarer on each edge than its absence, unless there are many.
                marks: all_marks
                    & if all_marks > 3 {
                        !(1 << random.u32(..64)) & random.u64(..) | !0x0101_0000_0001
                    } else {
                        random.u64(..) & random.u64(..)
                    },
                actor: random.u32(..actors),
            };
            (0..count).map(edge).collect()
        };
        let edges = (0..nodes).map(&mut edges).collect();
        Self { edges, letters: (0..nodes).map(|_| random.u64(..4)).collect(), all_marks, actors }
    }

    fn enabled(&self, node: usize) -> u64 {
        self.edges[node].iter().fold(0, |actors, edge| actors | 1 << edge.actor)
    }

    /// The steps of a witness's loop, each with its source. It must be a lasso of this table.
    fn round(&self, witness: &Witness) -> Vec<(usize, Edge)> {
        let nodes = Vec::from_iter(witness.states.iter().map(|state| state[0] as usize));
        let start = witness.loop_start.unwrap();
        assert!(nodes[0] == 0 && start + 1 < nodes.len() && nodes[start] == nodes[nodes.len() - 1]);
        assert_eq!(witness.steps.len() + 1, nodes.len());
        let steps = nodes.windows(2).zip(&witness.steps).map(|(pair, &step)| {
            assert_eq!(self.edges[pair[0]][step].target, pair[1]);
            (pair[0], self.edges[pair[0]][step])
        });
        Vec::from_iter(steps).split_off(start)
    }

    fn accepts(&self, round: &[(usize, Edge)], is_fair: bool) -> bool {
        let marks = round.iter().fold(0, |marks, step| marks | step.1.marks);
        let moved = round.iter().fold(0, |actors, step| actors | 1 << step.1.actor);
        let waiting = round.iter().fold(u64::MAX, |actors, step| actors & self.enabled(step.0));
        !round.is_empty() && marks == self.all_marks && (!is_fair || waiting & !moved == 0)
    }

    /// Whether a run that takes all edges of some component accepts, by the transitive closure.
    fn has_accepting_cycle(
        &self,
        is_fair: bool,
        is_fair_to: impl Fn(&[(usize, Edge)]) -> bool,
    ) -> bool {
        let nodes = 0..self.edges.len();
        let reached = |start: usize| {
            let (mut found, mut pending) = (vec![false; nodes.end], vec![start]);
            while let Some(node) = pending.pop() {
                if !std::mem::replace(&mut found[node], true) {
                    pending.extend(self.edges[node].iter().map(|edge| edge.target));
                }
            }
            found
        };
        let leads = Vec::from_iter(nodes.clone().map(reached));
        nodes.clone().filter(|&node| leads[0][node]).any(|node| {
            let sources = nodes.clone().filter(|&source| leads[node][source]);
            let steps = sources.flat_map(|from| self.edges[from].iter().map(move |&it| (from, it)));
            let round = Vec::from_iter(steps.filter(|step| leads[step.1.target][node]));
            self.accepts(&round, false) && (!is_fair || is_fair_to(&round))
        })
    }

    /// Node `state * nodes + node` is a pair of the two.
    fn times(&self, automaton: &Automaton) -> Self {
        let nodes = self.edges.len();
        let edges = (0..automaton.state_count() * nodes).map(|pair| {
            let (state, node) = ((pair / nodes) as u32, pair % nodes);
            let arcs = automaton.enabled(state, self.letters[node]);
            let edges = arcs.flat_map(|arc| {
                let (base, marks) = (arc.target as usize * nodes, arc.marks);
                self.edges[node].iter().map(move |it| Edge {
                    target: base + it.target,
                    marks,
                    ..*it
                })
            });
            edges.collect()
        });
        Self { edges: edges.collect(), all_marks: automaton.all_marks(), ..self.clone() }
    }
}

struct Cursor<'a>(&'a Table, usize);

impl System for Table {
    fn initial(&self, out: &mut Successors) -> Result<(), Halt> {
        out.push(&[0], Label::default());
        Ok(())
    }

    fn expander(&self) -> Box<dyn Expander + '_> {
        self.observer()
    }
}

impl Observable for Table {
    fn observer(&self) -> Box<dyn Observer + '_> {
        Box::new(Cursor(self, 0))
    }

    fn acceptance(&self) -> Option<u64> {
        Some(self.all_marks)
    }
}

impl Expander for Cursor<'_> {
    fn expand(&mut self, state: &[u64], out: &mut Successors) -> Result<Flags, Halt> {
        self.1 = state[0] as usize;
        for &Edge { target, marks, .. } in &self.0.edges[self.1] {
            out.push(&[target as u64], Label { marks, ..Label::default() });
        }
        Ok(Flags::NONE)
    }
}

impl Observer for Cursor<'_> {
    fn valuation(&mut self, state: &[u64]) -> Result<u64, Halt> {
        Ok(self.0.letters[state[0] as usize])
    }

    fn actors(&self, step: usize) -> Actors {
        let Self(table, node) = *self;
        let moved = 1 << table.edges[node][step].actor;
        Actors { moved, enabled: table.enabled(node), count: table.actors as usize }
    }
}

/// The witness and the number of states, from a search that pauses after each `batch`.
fn search(layers: &Layers<'_>, order: Order, batch: usize) -> (Option<Witness>, usize) {
    let (mut search, budget) = (CycleSearch::new(order), Budget::unlimited());
    loop {
        let limit = search.graph().expanded.saturating_add(batch);
        let witness = search.advance(layers.top(), limit, &budget).unwrap();
        if witness.is_some() || search.exhausted().is_some() {
            assert!(witness.is_none() || search.exhausted().is_none());
            return (witness.map(|it| layers.project(it).unwrap()), search.graph().states.len());
        }
    }
}

fn layered(table: &Table, is_fair: bool) -> Layers<'static> {
    let layers = Layers::none(Arc::new(table.clone()));
    if is_fair { layers.fair(Span::NONE) } else { layers }
}

#[test]
fn a_lasso_is_found_just_when_some_component_has_all_marks_and_is_fair() {
    let (mut found, mut unfair, mut all) = (0, 0, 0);
    for seed in seeds(3000) {
        let mut random = fastrand::Rng::with_seed(seed);
        let (all_marks, actors) = [(0, 3), (1, 3), (3, 20), (u64::MAX >> 4, 4)][seed as usize % 4];
        let table = Table::random(&mut random, 3 + seed as usize % 7, all_marks, actors);
        let verdicts = [false, true].map(|is_fair| {
            let expected = table.has_accepting_cycle(is_fair, |round| table.accepts(round, true));
            for order in [Order::Breadth, Order::Depth] {
                let witness = search(&layered(&table, is_fair), order, 3).0;
                assert_eq!(witness.is_some(), expected, "seed {seed}");
                assert!(witness.is_none_or(|it| table.accepts(&table.round(&it), is_fair)));
            }
            expected
        });
        found += usize::from(verdicts[1]);
        unfair += usize::from(verdicts[0] != verdicts[1]);
        all += 1;
    }
    assert!(found * 5 > all && found * 5 < all * 4 && unfair * 100 > all, "{found}, {unfair}");
}

fn random_formula(random: &mut fastrand::Rng, depth: u32) -> String {
    let (kind, atom) = (random.usize(..9), ["a", "b"][random.usize(..2)]);
    let mut part = || random_formula(random, depth - 1);
    match kind {
        _ if depth == 0 => atom.into(),
        0..6 => format!("{} ({})", ["G", "F", "G", "F", "X", "!"][kind], part()),
        _ => format!("({}) {} ({})", part(), ["U", "&", "|"][kind - 6], part()),
    }
}

fn parsed(text: &str) -> Formula {
    let mut sources = Sources::default();
    let file = sources.add("formula", text);
    wherefore_ltl::parse(&sources, sources.file(file).span()).unwrap()
}

#[test]
fn the_product_has_a_lasso_just_when_a_run_violates_the_formula() {
    let (budget, mut found, mut all) = (Budget::unlimited(), 0, 0);
    for seed in seeds(1500) {
        let mut random = fastrand::Rng::with_seed(seed);
        let (table, is_fair) = (Table::random(&mut random, 5, 0, 2), seed % 2 == 1);
        let formula = parsed(&random_formula(&mut random, 3));
        let automaton = Automaton::of_violations(&formula, None, &budget).unwrap();
        let is_fair_to = |round: &[(usize, Edge)]| {
            let own = round.iter().map(|&(pair, edge)| (pair % 5, Edge { marks: 0, ..edge }));
            table.accepts(&Vec::from_iter(own), true)
        };
        let expected = table.times(&automaton).has_accepting_cycle(is_fair, is_fair_to);
        let layers = Layers::product(Arc::new(table.clone()), &automaton, false, &budget).unwrap();
        let layers = if is_fair { layers.fair(Span::NONE) } else { layers };
        let witness = layers.top().acceptance().and_then(|_| search(&layers, Order::Breadth, 7).0);
        assert_eq!(witness.is_some(), expected, "seed {seed}");
        (found, all) = (found + usize::from(expected), all + 1);
        let Some(witness) = witness else { continue };
        assert!(table.accepts(&table.round(&witness), is_fair), "seed {seed}");
        let word = Vec::from_iter(witness.states.iter().map(|it| table.letters[it[0] as usize]));
        let (prefix, cycle) = word[..word.len() - 1].split_at(witness.loop_start.unwrap());
        assert!(!holds_on_lasso(&formula, prefix, cycle), "seed {seed}");
    }
    assert!(found * 5 > all && found * 5 < all * 4, "{found} of {all}");
}

#[test]
fn an_invariant_needs_no_cycle_and_is_refuted_at_its_first_bad_state() {
    let edge = |target| vec![Edge { target, marks: 0, actor: 0 }];
    let edges = vec![edge(1), edge(2), edge(0)];
    let table = Table { edges, letters: vec![1, 1, 0], all_marks: 0, actors: 1 };
    let (budget, mut graph) = (Budget::unlimited(), Graph::default());
    let automaton = Automaton::of_violations(&parsed("G a"), None, &budget).unwrap();
    let layers = Layers::product(Arc::new(table), &automaton, true, &budget).unwrap();
    assert_eq!(layers.top().acceptance(), None);
    graph.explore(layers.top(), &Plan::default(), &budget).unwrap();
    let run = Witness::finite(graph.path_to(graph.first_with(Flags::REFUTED).unwrap()));
    assert_eq!(layers.project(run).unwrap().states, [[0], [1], [2]]);
}

#[test]
fn more_actors_than_marks_are_an_error() {
    let table = Table::random(&mut fastrand::Rng::with_seed(0), 3, 3, 63);
    let layers = layered(&table, true);
    let outcome = CycleSearch::new(Order::Breadth).advance(layers.top(), 9, &Budget::unlimited());
    assert!(outcome.unwrap_err().to_string().contains("at most 62"));
}

/// Each edge leads to the next of 12 wide levels, and has a mark.
fn acyclic(random: &mut fastrand::Rng) -> Table {
    const WIDTH: usize = 9000;
    let mut edges = |node: usize| {
        let next = (node / WIDTH + 1) * WIDTH;
        let count = if node == 0 { WIDTH } else { 3 * usize::from(next < 12 * WIDTH) };
        let edge = |_| Edge { target: next + random.usize(..WIDTH), marks: 1, actor: 0 };
        (0..count).map(edge).collect()
    };
    let edges = (0..12 * WIDTH).map(&mut edges).collect();
    Table { edges, letters: Vec::new(), all_marks: 3, actors: 1 }
}

#[test]
fn threads_and_pauses_change_nothing_and_a_near_cycle_is_found_early() {
    let pools =
        [1, 2, 5].map(|it| rayon::ThreadPoolBuilder::new().num_threads(it).build().unwrap());
    let plain = acyclic(&mut fastrand::Rng::with_seed(1));
    let whole = search(&layered(&plain, false), Order::Depth, usize::MAX).1;
    // An edge back from the end of a path closes one cycle, which accepts if that has the second mark.
    for (depth, marks) in [(11, 0), (11, 2), (2, 2)] {
        let mut table = plain.clone();
        let path = Vec::from_iter(std::iter::successors(Some(0), |&node| {
            table.edges[node].first().map(|edge| edge.target)
        }));
        table.edges[path[depth]].push(Edge { target: path[1], marks, actor: 0 });
        let layers = layered(&table, false);
        let mut outcomes = pools
            .iter()
            .zip([usize::MAX, 7001, 50_000])
            .map(|(pool, batch)| pool.install(|| search(&layers, Order::Breadth, batch)));
        let first = outcomes.next().unwrap();
        assert!(outcomes.all(|other| other == first));
        assert_eq!(first.0.is_some(), marks == 2);
        assert!(first.0.is_none_or(|it| table.accepts(&table.round(&it), false)));
        assert!(if depth == 2 { first.1 < whole / 4 } else { first.1 == whole });
    }
}
