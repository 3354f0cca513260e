//! The graph as formulas see it: one letter on each edge.

use std::sync::OnceLock;

use indexmap::IndexSet;
use rustc_hash::{FxBuildHasher, FxHashMap};
use smallvec::{SmallVec, smallvec};
use wherefore_ltl::{Edge, FIRST_OF_STEP, Formula, LAST_OF_STEP, LetterGraph};

use super::{Graph, NOWHERE};
use crate::alphabet::lines;
use crate::code::End;
use crate::step::Label;
use crate::{RuleSystem, Runs};

/// The one name of the letter that follows the end of a run for ever. No atom has it.
pub(crate) const SILENCE: &str = "\nsilence";

/// One position of a run.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Letter {
    /// All that its inputs, or its output, may be called.
    pub(crate) names: Vec<String>,
    pub(crate) conditions: u128,
    /// Whether it is the first or the last of its step, if some formula counts steps.
    time: u64,
}

impl Letter {
    /// For each position of a step, the letters that it may have. The last is the one as it stands.
    pub(crate) fn of_step(system: &RuleSystem, label: &Label, runs: Runs) -> Vec<Vec<Self>> {
        if matches!(label.end, End::Rejected | End::Retry)
            || (runs == Runs::Infinite && system.is_start(&label.inputs))
        {
            return Vec::new();
        }
        // Every value that a formula names has a range of its own.
        let shown = label.inputs.iter().filter(|input| system.is_shown(input));
        let values = shown.filter_map(|input| Some((input.site, input.range.value()?)));
        let names = values
            .flat_map(|(site, value)| system.names.input_aliases(&system.program, site, value));
        let first = vec![Self { names: names.collect(), conditions: label.conditions[0], time: 0 }];
        let outputs = (0..).zip(lines(&label.output)).map(|(at, line)| {
            let conditions = label.conditions[if at < label.early_lines { 1 } else { 2 }];
            let output = |text: String| Self {
                names: system.names.output_aliases(&text),
                conditions,
                time: 0,
            };
            system.names.completions(&line).into_iter().chain([line]).map(output).collect()
        });
        let has_position = system.has_position(&label.inputs);
        let mut positions =
            Vec::from_iter(has_position.then_some(first).into_iter().chain(outputs));
        if system.atoms.are_timed {
            // What is printed before the loop takes no time, nor does the end of the input.
            let is_past_input = system.is_past_input(&label.inputs, label.end);
            let is_step = has_position || !(is_past_input || system.is_start(&label.inputs));
            let takes_time = is_step && !(is_past_input && label.end == End::Finished);
            let first = positions.first_mut().filter(|_| is_step);
            first.into_iter().flatten().for_each(|it| it.time |= FIRST_OF_STEP);
            let last = positions.last_mut().filter(|_| takes_time);
            last.into_iter().flatten().for_each(|it| it.time |= LAST_OF_STEP);
        }
        positions
    }

    /// What follows a step for ever, if the program itself ends the run there, or hangs.
    pub(crate) fn after_step(system: &RuleSystem, label: &Label, runs: Runs) -> Option<Self> {
        let falls_silent = matches!(label.end, End::Finished | End::Diverges(_))
            && runs == Runs::All
            && !label.is_restless
            && !system.is_past_input(&label.inputs, label.end);
        let time = if system.atoms.are_timed { FIRST_OF_STEP | LAST_OF_STEP } else { 0 };
        falls_silent.then(|| Self {
            names: vec![SILENCE.into()],
            conditions: label.conditions[2],
            time,
        })
    }

    pub(crate) fn valuation(&self, system: &RuleSystem, formula: &Formula) -> u64 {
        let holds = |text: &String| match system.atoms.bit_of(text) {
            Some(bit) => self.conditions >> bit & 1 == 1,
            None => self.names.contains(text),
        };
        let time = if self.time != 0 && formula.is_timed() { self.time } else { 0 };
        let atoms = (0..).zip(formula.atoms());
        atoms.fold(time, |bits, (bit, atom)| bits | u64::from(holds(&atom.text)) << bit)
    }
}

/// Which steps a graph of letters has.
#[derive(Clone, Copy)]
pub(crate) struct View {
    pub(crate) runs: Runs,
    /// The steps at and after the end of the input count for a bad prefix, but not for a lasso.
    pub(crate) has_end_of_input: bool,
    /// Then a path is a run, though perhaps not the shortest.
    pub(crate) only_certain: bool,
}

pub(crate) struct Letters {
    pub(crate) graph: LetterGraph,
    pub(crate) letters: IndexSet<Letter, FxBuildHasher>,
    /// For each edge that starts a step: the steps without a position before it, and the step itself.
    steps: Vec<Steps>,
    occurring: OnceLock<Vec<usize>>,
}

type Steps = SmallVec<[u32; 2]>;

/// The letters of a step, by their numbers.
struct Word {
    positions: Vec<Vec<u32>>,
    silence: Option<u32>,
}

impl Letters {
    pub(crate) fn new(system: &RuleSystem, graph: &Graph, view: View) -> Self {
        let mut letters = IndexSet::default();
        let mut number = |letter: Letter| letters.insert_full(letter).0 as u32;
        let word = |label: &Label| {
            let is_left_out = matches!(label.end, End::Rejected | End::Unknown(_))
                || (!view.has_end_of_input && system.is_past_input(&label.inputs, label.end));
            if is_left_out {
                return None;
            }
            let silence = Letter::after_step(system, label, view.runs).map(&mut number);
            let positions = Letter::of_step(system, label, view.runs).into_iter();
            let positions = positions.map(|choices| choices.into_iter().map(&mut number).collect());
            Some(Word { positions: positions.chain(silence.map(|it| vec![it])).collect(), silence })
        };
        let words: Vec<Option<Word>> = graph.labels.iter().map(word).collect();
        let nowhere = graph.node_count as u32;
        let mut builder = Builder { node_count: nowhere + 1, ..Builder::default() };
        for from in 0..graph.finished_nodes() as u32 {
            for (steps, word) in steps_from(graph, &words, from, view.only_certain) {
                let end = match (word.silence, graph.edge(steps[steps.len() - 1]).to) {
                    (Some(letter), _) => builder.silence(letter),
                    (None, NOWHERE) => nowhere,
                    (None, to) => to,
                };
                let to = builder.spell(&word.positions[1..], end);
                for &letter in &word.positions[0] {
                    builder.add(Edge { from, letter, to }, steps.clone());
                }
            }
        }
        let graph = LetterGraph::new(builder.node_count as usize, 0, builder.edges);
        Self { graph, letters, steps: builder.steps, occurring: OnceLock::new() }
    }

    pub(crate) fn valuations(&self, system: &RuleSystem, formula: &Formula) -> Vec<u64> {
        self.letters.iter().map(|letter| letter.valuation(system, formula)).collect()
    }

    /// Those on some path. The others are of steps that the view or an assumption has left out.
    pub(crate) fn occurring(&self) -> impl Iterator<Item = &Letter> {
        let numbers = self.occurring.get_or_init(|| {
            let mut occurs = vec![false; self.letters.len()];
            self.graph.reachable_letters().for_each(|letter| occurs[letter as usize] = true);
            (0..occurs.len()).filter(|&letter| occurs[letter]).collect()
        });
        numbers.iter().map(|&letter| &self.letters[letter])
    }

    /// The steps that start on a path of letters.
    pub(crate) fn steps(&self, path: &[u32]) -> Vec<u32> {
        path.iter().flat_map(|&edge| &self.steps[edge as usize]).copied().collect()
    }
}

#[derive(Default)]
struct Builder<'a> {
    node_count: u32,
    edges: Vec<Edge>,
    steps: Vec<Steps>,
    /// The node in front of an output and its target.
    inner: FxHashMap<(&'a [u32], u32), u32>,
    /// The node that repeats a letter for ever.
    silent: FxHashMap<u32, u32>,
}

impl<'a> Builder<'a> {
    fn add(&mut self, edge: Edge, steps: Steps) {
        self.edges.push(edge);
        self.steps.push(steps);
    }

    fn new_node(&mut self) -> u32 {
        self.node_count += 1;
        self.node_count - 1
    }

    /// A node from which these outputs lead to `to`.
    fn spell(&mut self, outputs: &'a [Vec<u32>], to: u32) -> u32 {
        outputs.iter().rev().fold(to, |to, choices| {
            self.inner.get(&(&choices[..], to)).copied().unwrap_or_else(|| {
                let from = self.new_node();
                choices
                    .iter()
                    .for_each(|&letter| self.add(Edge { from, letter, to }, Steps::new()));
                self.inner.insert((choices, to), from);
                from
            })
        })
    }

    fn silence(&mut self, letter: u32) -> u32 {
        self.silent.get(&letter).copied().unwrap_or_else(|| {
            let node = self.new_node();
            self.add(Edge { from: node, letter, to: node }, Steps::new());
            self.silent.insert(letter, node);
            node
        })
    }
}

/// Each step that adds to a run from this node, after those without a position that lead to it.
fn steps_from<'w>(
    graph: &Graph,
    words: &'w [Option<Word>],
    node: u32,
    only_certain: bool,
) -> Vec<(Steps, &'w Word)> {
    let mut found = Vec::new();
    let mut waiting: SmallVec<[(u32, Steps); 1]> = smallvec![(node, Steps::new())];
    let mut next = 0;
    while let Some((node, before)) = waiting.get(next).cloned() {
        next += 1;
        for id in graph.edge_ids(node).filter(|&id| !only_certain || graph.edge(id).is_certain) {
            let (edge, steps) = (graph.edge(id), before.iter().copied().chain([id]).collect());
            match &words[edge.label as usize] {
                Some(word) if !word.positions.is_empty() => found.push((steps, word)),
                Some(_) if edge.to != NOWHERE && waiting.iter().all(|entry| entry.0 != edge.to) => {
                    waiting.push((edge.to, steps));
                }
                _ => {}
            }
        }
    }
    found
}
