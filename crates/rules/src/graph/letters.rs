//! The graph as formulas see it: one letter on each edge.

use rustc_hash::FxHashMap;
use smallvec::{SmallVec, smallvec};
use wherefore_ltl::{Edge, Formula, LetterGraph};

use super::{Graph, NOWHERE};
use crate::RuleSystem;
use crate::alphabet::lines;
use crate::code::End;
use crate::step::{Input, Label};

/// One position of a run.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Letter {
    /// All that its inputs, or its output, may be called.
    pub(crate) names: Vec<String>,
    pub(crate) conditions: u128,
}

impl Letter {
    pub(crate) fn of_inputs(system: &RuleSystem, inputs: &[Input], conditions: u128) -> Self {
        // Every value that a formula names has a range of its own.
        let values = inputs.iter().filter_map(|input| Some((input.site, input.range.value()?)));
        let names = values
            .flat_map(|(site, value)| system.names.input_aliases(&system.program, site, value));
        Self { names: names.collect(), conditions }
    }

    pub(crate) fn of_output(system: &RuleSystem, line: &str, conditions: u128) -> Self {
        Self { names: system.names.output_aliases(line), conditions }
    }

    /// For each position of a step, the letters that it may have.
    pub(crate) fn of_step(system: &RuleSystem, label: &Label) -> Vec<Vec<Self>> {
        let outputs = lines(&label.output).into_iter().map(|line| {
            let texts = system.names.completions(&line).into_iter().chain([line]);
            texts.map(|text| Self::of_output(system, &text, label.conditions[1])).collect()
        });
        let first = vec![Self::of_inputs(system, &label.inputs, label.conditions[0])];
        std::iter::once(first).chain(outputs).collect()
    }

    pub(crate) fn valuation(&self, system: &RuleSystem, formula: &Formula) -> u64 {
        let holds =
            |text: &String| match system.conditions.iter().position(|known| known.0 == *text) {
                Some(bit) => self.conditions >> bit & 1 == 1,
                None => self.names.contains(text),
            };
        (0..).zip(formula.atoms()).map(|(bit, atom)| u64::from(holds(&atom.text)) << bit).sum()
    }
}

pub(crate) struct Letters {
    pub(crate) graph: LetterGraph,
    pub(crate) letters: Vec<Letter>,
    /// For each edge that starts a step: the rejected steps before it, and the step itself.
    steps: Vec<SmallVec<[u32; 2]>>,
}

impl Letters {
    pub(crate) fn new(system: &RuleSystem, graph: &Graph, only_certain: bool) -> Self {
        let (mut letters, mut ids) = (Vec::new(), FxHashMap::default());
        let mut number = |letter: Letter| {
            *ids.entry(letter).or_insert_with_key(|letter| {
                letters.push(letter.clone());
                letters.len() as u32 - 1
            })
        };
        let mut word = |label| -> Vec<Vec<u32>> {
            let positions = Letter::of_step(system, label).into_iter();
            positions.map(|choices| choices.into_iter().map(&mut number).collect()).collect()
        };
        let words: Vec<_> = graph.labels.iter().map(&mut word).collect();
        let nowhere = graph.node_count as u32;
        let mut builder = Builder { node_count: nowhere + 1, ..Builder::default() };
        for from in 0..graph.finished_nodes() as u32 {
            for steps in steps_from(graph, from, only_certain) {
                let edge = graph.edge(steps[steps.len() - 1]);
                let word = &words[edge.label as usize];
                let to =
                    builder.spell(&word[1..], if edge.to == NOWHERE { nowhere } else { edge.to });
                builder.edges.push(Edge { from, letter: word[0][0], to });
                builder.steps.push(steps);
            }
        }
        let graph = LetterGraph::new(builder.node_count as usize, 0, builder.edges);
        Self { graph, letters, steps: builder.steps }
    }

    pub(crate) fn valuations(&self, system: &RuleSystem, formula: &Formula) -> Vec<u64> {
        self.letters.iter().map(|letter| letter.valuation(system, formula)).collect()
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
    steps: Vec<SmallVec<[u32; 2]>>,
    /// The node in front of an output and its target.
    inner: FxHashMap<(&'a [u32], u32), u32>,
}

impl<'a> Builder<'a> {
    /// A node from which these outputs lead to `to`.
    fn spell(&mut self, outputs: &'a [Vec<u32>], to: u32) -> u32 {
        outputs.iter().rev().fold(to, |to, choices| {
            *self.inner.entry((choices, to)).or_insert_with(|| {
                let from = self.node_count;
                self.node_count += 1;
                self.edges.extend(choices.iter().map(|&letter| Edge { from, letter, to }));
                self.steps.resize(self.edges.len(), SmallVec::new());
                from
            })
        })
    }
}

/// Each step that adds to a run from this node, after the rejected ones that lead to it.
fn steps_from(graph: &Graph, node: u32, only_certain: bool) -> Vec<SmallVec<[u32; 2]>> {
    let mut found = Vec::new();
    let mut waiting: SmallVec<[(u32, SmallVec<[u32; 2]>); 1]> = smallvec![(node, SmallVec::new())];
    let mut next = 0;
    while let Some((node, before)) = waiting.get(next).cloned() {
        next += 1;
        for id in graph.edge_ids(node).filter(|&id| !only_certain || graph.edge(id).is_certain) {
            let (to, steps) = (graph.edge(id).to, before.iter().copied().chain([id]).collect());
            match graph.label(id).end {
                End::Rejected | End::Unknown(_) => {}
                End::Retry if waiting.iter().any(|entry| entry.0 == to) => {}
                End::Retry => waiting.push((to, steps)),
                _ => found.push(steps),
            }
        }
    }
    found
}
