//! A search of the product of the versions' graphs for a step that differs.

use rustc_hash::FxHashMap;
use wherefore_system::{Answer, Budget, Entry, Evidence, Failure, Proof, Results};

use super::Pair;
use super::inputs::Choice;
use crate::abstraction::Doubt;
use crate::code::End;
use crate::evidence::Ending;
use crate::graph::{Graph, NOWHERE};
use crate::questions::{Inquiry, UNDECIDED};
use crate::rounds::{Engine, Rounds};
use crate::step::{Label, UNKNOWN_NUMBER};
use crate::tuning::MOVE_WORK;
use crate::witness::{Astray, Witness, sample};

/// Counts work that no budget has, and lets other engines catch up. False once they have the answer.
pub(super) type Pace<'a> = &'a mut dyn FnMut(u64) -> Result<bool, Failure>;

/// How many choices of values are tried on a path with wide inputs.
const ATTEMPTS: u32 = 24;

/// One edge of each graph, and the inputs of each.
#[derive(Clone)]
struct Move {
    edges: [u32; 2],
    inputs: [Vec<Choice>; 2],
}

enum Comparison {
    /// A shortest path to a step that differs.
    Differs(Vec<Move>),
    /// The number of pairs, and whether every step of both was followed.
    Same(usize, bool),
    /// The answer has come from elsewhere.
    Overtaken,
}

/// The number of pairs of nodes in a comparison that has found no difference.
struct AllPairs(usize);

impl Evidence for AllPairs {
    fn method(&self) -> String {
        format!("search of all {} pairs of nodes of two closed graphs", self.0)
    }
}

impl Pair<'_> {
    /// Gives the reason if the graphs cannot tell.
    pub(super) fn compare_graphs(
        &self,
        engines: &[Engine],
        (entry, results): (&Entry, &Results),
        budget: &Budget,
        pace: Pace,
    ) -> Result<Option<String>, Failure> {
        let (systems, inquiries) = (self.systems, self.inquiries(budget)?);
        let mut rounds = inquiries.each_ref().map(|it| Rounds::new(&it.steppers, engines));
        let mut graphs = [Graph::default(), Graph::default()];
        loop {
            let mut has_news = false;
            let sides = graphs.iter_mut().zip(&mut rounds);
            for (graph, rounds) in sides.filter(|side| !side.0.is_exact()) {
                if !pace(0)? {
                    return Ok(None);
                } else if let Some(round) = rounds.next(|_| true)? {
                    (*graph, has_news) = (round.clone(), true);
                }
            }
            let obstacle =
                (0..2).find_map(|side| Some(systems[side].obstacle(graphs[side].obstacle()?)));
            match self.compare(&graphs, pace)? {
                Comparison::Overtaken => return Ok(None),
                Comparison::Same(pairs, true) => {
                    results.set_size(pairs as u64, 0);
                    let answer = Answer::Holds(Proof::of(&AllPairs(pairs)));
                    results.put(self.agreement(entry.clone(), answer));
                    return Ok(None);
                }
                Comparison::Differs(path)
                    if let Some(witnesses) = self.witnesses(&inquiries, &path) =>
                {
                    let agree = "the two versions agree on the inputs that were to tell them apart";
                    let violation = self.violation(&inquiries, &witnesses, entry.clone())?;
                    results.put(violation.ok_or_else(|| Failure::Internal(agree.into()))?);
                    return Ok(None);
                }
                _ if !has_news => return Ok(Some(obstacle.unwrap_or_else(|| UNDECIDED.into()))),
                Comparison::Differs(path) => {
                    for side in 0..2 {
                        let edges: Vec<u32> = path.iter().map(|step| step.edges[side]).collect();
                        let astray =
                            inquiries[side].follower(&graphs[side]).path(&edges, |_| true).err();
                        let doubt: Option<Doubt> =
                            astray.unwrap_or(Astray(edges.len())).doubt(0, &graphs[side], &edges);
                        rounds[side].note(doubt.as_slice());
                    }
                }
                Comparison::Same(..) => {}
            }
        }
    }

    fn compare(&self, graphs: &[Graph; 2], pace: Pace) -> Result<Comparison, Failure> {
        let mut nodes = vec![([0, 0], None::<(usize, Move)>)];
        let (mut seen, mut matches) =
            (rustc_hash::FxHashSet::from_iter([[0, 0]]), FxHashMap::default());
        let (mut next, is_whole) =
            (0, graphs.iter().all(|graph| graph.is_closed && graph.obstacle().is_none()));
        while let Some(&(from, _)) = nodes.get(next) {
            self.budget.check()?;
            for edges in graphs[0]
                .edge_ids(from[0])
                .flat_map(|a| graphs[1].edge_ids(from[1]).map(move |b| [a, b]))
            {
                if !pace(MOVE_WORK)? {
                    return Ok(Comparison::Overtaken);
                }
                let (ids, labels) = (
                    [0, 1].map(|side| graphs[side].edge(edges[side]).label),
                    [0, 1].map(|side| graphs[side].label(edges[side])),
                );
                let known = matches.entry(ids).or_insert_with(|| {
                    self.matcher
                        .common_inputs(labels)
                        .map(|inputs| (inputs, self.are_alike(labels)))
                });
                let Some((inputs, is_alike)) = known else { continue };
                let to = [0, 1].map(|side| {
                    if labels[side].end == End::Rejected {
                        from[side]
                    } else {
                        graphs[side].edge(edges[side]).to
                    }
                });
                let step = || Move { edges, inputs: inputs.clone() };
                if !*is_alike {
                    let before = std::iter::successors(nodes[next].1.as_ref(), |entry| {
                        nodes[entry.0].1.as_ref()
                    });
                    let mut path: Vec<Move> = std::iter::once(step())
                        .chain(before.map(|entry| entry.1.clone()))
                        .collect();
                    path.reverse();
                    return Ok(Comparison::Differs(path));
                } else if !to.contains(&NOWHERE) && seen.insert(to) {
                    nodes.push((to, Some((next, step()))));
                }
            }
            next += 1;
        }
        Ok(Comparison::Same(nodes.len(), is_whole))
    }

    /// False also if an unknown number leaves it open.
    fn are_alike(&self, labels: [&Label; 2]) -> bool {
        let ending = |side: usize| self.ending(side, &Ending::of(labels[side].end));
        self.matcher.consumed(0, labels[0]) == self.matcher.consumed(1, labels[1])
            && ending(0) == ending(1)
            && labels.iter().all(|label| !label.output.contains(&UNKNOWN_NUMBER))
            && self.print_alike(labels.map(|label| &label.output[..]))
    }

    /// Inputs along the path on which the compiled programs come to differ.
    fn witnesses(&self, inquiries: &[Inquiry; 2], path: &[Move]) -> Option<[Witness; 2]> {
        (0..ATTEMPTS).find_map(|attempt| {
            let runs = [0, 1].map(|side| {
                inquiries[side].steppers.concrete(|stepper| {
                    stepper.load(self.systems[side].initial_state());
                    let steps = (0..).zip(path).map_while(|(number, step)| {
                        let inputs = step.inputs[side]
                            .iter()
                            .map(|it| sample(it.range, attempt, number << 9 | it.number));
                        let label = stepper.step(&inputs.collect::<Vec<_>>());
                        let is_known =
                            !stepper.wants_input() && !matches!(label.end, End::Unknown(_));
                        if label.end.has_successor() {
                            stepper.advance();
                        }
                        is_known.then_some(label)
                    });
                    steps.collect::<Vec<Label>>()
                })
            });
            let goes_on = |label: &Label| label.end.has_successor() || label.end == End::Rejected;
            // A run that has left the path may have taken a value for another source.
            let last = (runs[0].iter().zip(&runs[1]))
                .take_while(|(a, b)| self.matcher.common_inputs([a, b]).is_some())
                .position(|(a, b)| !self.are_alike([a, b]) || !goes_on(a))?;
            let values = |label: &Label| label.inputs.iter().map(|input| input.range.lo).collect();
            let witness = |labels: &Vec<Label>| Witness {
                steps: labels[..=last].iter().map(values).collect(),
                ..Witness::default()
            };
            (!self.are_alike([&runs[0][last], &runs[1][last]]))
                .then(|| runs.each_ref().map(witness))
        })
    }
}
