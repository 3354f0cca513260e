//! Compares two rule systems: a search of the product of their graphs for a step that differs.

mod inputs;

use rustc_hash::FxHashMap;
use wherefore_system::{Assumption, Budget, Entry, Evidence, Failure, Results, Warning};

use super::{Inquiry, UNDECIDED};
use crate::RuleSystem;
use crate::abstraction::Doubt;
use crate::alphabet::lines;
use crate::code::{End, Part};
use crate::evidence::{Claim, Ending};
use crate::graph::{Graph, NOWHERE};
use crate::rounds::{Engine, Rounds};
use crate::step::{Label, Recording, UNKNOWN_NUMBER};
use crate::witness::{Astray, Witness, sample};
use inputs::{Choice, Matcher};

const ID: &str = "same-behaviour";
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
}

/// The number of pairs of nodes in a comparison that has found no difference.
struct AllPairs(usize);

impl Evidence for AllPairs {
    fn method(&self) -> String {
        format!("search of all {} pairs of nodes of two closed graphs", self.0)
    }
}

pub fn diff(systems: [&RuleSystem; 2], budget: &Budget, results: &Results) -> Result<(), Failure> {
    let entry = Entry {
        description: Some("both versions answer all inputs alike".into()),
        ..Entry::new(ID)
    };
    results.put(entry.clone());
    let recording = Recording { every_input: true, ..Recording::default() };
    let inquiries = [
        Inquiry::new(systems[0], recording, budget)?,
        Inquiry::new(systems[1], recording, budget)?,
    ];
    let mut rounds = inquiries
        .each_ref()
        .map(|inquiry| Rounds::new(&inquiry.steppers, &[Engine::Search, Engine::Abstraction]));
    let (mut graphs, pair) = (
        [Graph::default(), Graph::default()],
        Pair { systems, matcher: Matcher::new(systems), budget },
    );
    if let Some(reason) = pair.matcher.obstacle(false) {
        results.put(entry.unknown(reason));
        return Ok(());
    }
    loop {
        let mut has_news = false;
        for (graph, rounds) in graphs.iter_mut().zip(&mut rounds).filter(|side| !side.0.is_exact())
        {
            if let Some(round) = rounds.next(|_| true)? {
                (*graph, has_news) = (round.clone(), true);
            }
        }
        let obstacle =
            (0..2).find_map(|side| Some(systems[side].obstacle(graphs[side].obstacle()?)));
        match pair.compare(&graphs)? {
            Comparison::Same(pairs, true) => {
                results.set_size(pairs as u64, 0);
                results.put(pair.agreement(entry, pairs));
                return Ok(());
            }
            Comparison::Differs(path)
                if let Some(witnesses) = pair.witnesses(&inquiries, &path) =>
            {
                results.put(pair.violation(&inquiries, &witnesses, entry)?);
                return Ok(());
            }
            _ if !has_news => {
                results.put(entry.unknown(obstacle.unwrap_or_else(|| UNDECIDED.into())));
                return Ok(());
            }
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

struct Pair<'a> {
    systems: [&'a RuleSystem; 2],
    matcher: Matcher<'a>,
    budget: &'a Budget,
}

impl Pair<'_> {
    fn compare(&self, graphs: &[Graph; 2]) -> Result<Comparison, Failure> {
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

    fn agreement(&self, mut entry: Entry, pairs: usize) -> Entry {
        let has_label = |system: &RuleSystem| {
            system.program.errors.values().iter().any(|it| it.label.is_some())
        };
        // The first step always has a print, which is empty if the program has none.
        let prints = |system: &RuleSystem| {
            system.code.prints.iter().flatten().any(|part| match part {
                Part::Text(text) => !text.is_empty(),
                part => !matches!(part, Part::Logged(_)),
            })
        };
        if !self.systems.iter().any(|system| prints(system) || has_label(system)) {
            return entry.unknown(
                "neither version prints or returns anything, so there is nothing to compare",
            );
        }
        let [old, new] = self.systems.map(|system| &system.program.input_bases);
        if old != new && old.iter().chain(new).any(|&base| base != 10) {
            return entry.unknown("the versions may read one text as different numbers");
        }
        if let Some(reason) = self.matcher.obstacle(true) {
            return entry.unknown(reason);
        }
        entry.assume(&Assumption::OnlyPrintsAreCompared);
        for system in self.systems {
            system.assumptions().iter().for_each(|assumption| entry.assume(assumption));
            for assumption in &system.program.assumptions {
                let Assumption::UndefinedFunction(name) = assumption else { continue };
                let is_read = system.code.sites.iter().any(|it| it.source.function() == Some(name))
                    || system.program.boundary.observed.contains(name);
                entry
                    .doubts
                    .extend((!is_read).then(|| format!("the calls of `{name}` are not compared")));
            }
        }
        entry.doubts.extend(self.matcher.narrowed_inputs());
        entry.doubts.sort();
        entry.doubts.dedup();
        entry.holds(&AllPairs(pairs))
    }

    /// False also if an unknown number leaves it open.
    fn are_alike(&self, labels: [&Label; 2]) -> bool {
        let ending = |side: usize| self.ending(side, &Ending::of(labels[side].end));
        self.matcher.consumed(0, labels[0]) == self.matcher.consumed(1, labels[1])
            && ending(0) == ending(1)
            && labels.iter().all(|label| !label.output.contains(&UNKNOWN_NUMBER))
            && self.print_alike(labels.map(|label| &label.output[..]))
    }

    /// Errors without a label count as one, since lines move between versions.
    fn ending(&self, side: usize, ending: &Ending) -> String {
        match ending {
            Ending::Next => String::new(),
            Ending::Rejected => "rejects the input".into(),
            Ending::Error(error) => self.systems[side].program.errors[*error]
                .label
                .as_ref()
                .map_or("fails an assertion".into(), |label| format!("reaches {label}")),
            Ending::Fault(fault) => format!("fails by {fault}"),
            Ending::Finished => "ends".into(),
            Ending::Endless | Ending::Unsupported(_) => "does not finish the step".into(),
        }
    }

    /// Byte by byte; but across languages, lines go by name.
    fn print_alike(&self, outputs: [&[u8]; 2]) -> bool {
        if self.systems[0].program.language == self.systems[1].program.language {
            return outputs[0] == outputs[1];
        }
        let [old, new] = outputs.map(lines);
        let is_alike = |(a, b): (&String, &String)| {
            let names = self.systems[1].names.output_aliases(b);
            a == b
                || self.systems[0].names.output_aliases(a).iter().any(|name| names.contains(name))
        };
        old.len() == new.len() && old.iter().zip(&new).all(is_alike)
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

    fn violation(
        &self,
        inquiries: &[Inquiry; 2],
        witnesses: &[Witness; 2],
        entry: Entry,
    ) -> Result<Entry, Failure> {
        let (mut sides, mut lasts) = (Vec::new(), Vec::new());
        for (inquiry, witness) in inquiries.iter().zip(witnesses) {
            sides.push(inquiry.confirm(ID, witness, Claim::Runs)?);
            let replay = inquiry.replayer.run(witness);
            self.budget.check()?;
            let replay = replay.map_err(Failure::Internal)?;
            lasts.extend(replay.steps.last().cloned());
        }
        let endings = [0, 1].map(|side| self.ending(side, &lasts[side].ending));
        let consumed = [0, 1].map(|side| self.matcher.consumed(side, &lasts[side].label));
        let reads_alike = consumed[0] == consumed[1];
        if endings[0] == endings[1]
            && reads_alike
            && self.print_alike([0, 1].map(|side| &lasts[side].label.output[..]))
        {
            return Err(Failure::Internal(
                "the two versions agree on the inputs that were to tell them apart".into(),
            ));
        }
        let shown = [0, 1].map(|side| {
            sides[side].trace.steps.last().map(|it| it.outputs.join(", ")).unwrap_or_default()
        });
        let [old, new] = [0, 1].map(|side| {
            let outputs = match &lasts[side].label.output {
                // Only white space tells them apart.
                bytes if shown[0] == shown[1] && !bytes.is_empty() => {
                    format!("{:?}", String::from_utf8_lossy(bytes))
                }
                _ => shown[side].clone(),
            };
            let reads = (!reads_alike).then(|| format!("reads {} inputs", consumed[side]));
            let prints =
                Some(format!("prints {}", if outputs.is_empty() { "nothing" } else { &outputs }))
                    .filter(|_| !outputs.is_empty() || endings[side].is_empty());
            let ends = Some(endings[side].clone()).filter(|text| !text.is_empty());
            reads.into_iter().chain(prints).chain(ends).collect::<Vec<_>>().join(" and ")
        });
        for trace in sides.iter_mut().map(|side| &mut side.trace) {
            if trace.steps.len() > 1
                && trace.steps[0].outputs.is_empty()
                && trace.steps[0].inputs.is_empty()
            {
                trace.steps.remove(0);
            }
        }
        let (after, before) = (sides.swap_remove(1), sides.swap_remove(0));
        let trace = wherefore_system::Trace {
            end: Some(format!("the new version {new}; the old one {old}")),
            ..after.trace
        };
        let warnings = vec![Warning {
            message: "the old version runs like this".into(),
            trace: Some(before.trace),
        }];
        Ok(Entry {
            warnings,
            ..entry.violated(trace, "replay of both versions on the reference interpreter")
        })
    }
}
