//! Both versions as one circuit. Its inputs are the values that the world has ready in a step: one
//! for the first read from a source, one for the second, and so on.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use wherefore_circuit::{Circuit, Copier, EventSimulator, Graph, Node, Run};
use wherefore_flow::{Obstacle, Unbuilt};
use wherefore_program::{InputStatus, Type};
use wherefore_system::{Budget, Stop};

use super::Pair;
use crate::RuleSystem;
use crate::alphabet::{Key, Origin};
use crate::circuit::{Behaviour, Forms};
use crate::range::Range;
use crate::witness::Witness;

/// The bad states: a step in which the versions differ,
pub(super) const DIFFERS: usize = 0;
/// one that cannot be followed in some version,
pub(super) const LOST: usize = 1;
/// and one that the assumptions allow.
pub(super) const TAKEN: usize = 2;

pub(super) struct Miter {
    pub(super) circuit: Circuit,
    /// The latches from here on are the new version's.
    pub(super) first_new_latch: usize,
    /// The inputs that stand for cells without a value.
    undefined: Vec<usize>,
    sides: [Side; 2],
}

/// A version's [`Behaviour`] in the common circuit.
struct Side {
    /// The site, when it is read, and its value.
    reads: Vec<(u32, Node, Node)>,
    /// For each source, when the step reads it so many times.
    tallies: BTreeMap<Origin, Tally>,
    /// What it reads are values of its types, and the assumptions allow them.
    is_possible: Node,
    goes_on: Node,
    counts: Node,
    is_step: Node,
    endings: BTreeMap<String, Node>,
    printed: Vec<Node>,
    obstacles: Vec<(Obstacle, Node)>,
}

type Tally = BTreeMap<usize, Node>;

struct Builder<'a> {
    pair: &'a Pair<'a>,
    circuit: Circuit,
    /// For each source: the width that holds the values of all its reads, and whether with a sign.
    words: BTreeMap<Origin, (u32, bool)>,
    world: BTreeMap<Key, Node>,
    undefined: Vec<usize>,
    budget: &'a Budget,
}

impl Miter {
    pub(super) fn new(pair: &Pair, budget: &Budget) -> Result<Self, Unbuilt> {
        let [old, new] = pair.systems.map(|system| &system.program.symbols);
        let shares_symbols = old.other() == new.other()
            && (1..old.other()).all(|number| old.text(number) == new.text(number))
            && pair.systems[0].program.language == pair.systems[1].program.language;
        let mut forms = Forms::new(shares_symbols);
        let mut behaviour = |side| {
            Behaviour::new(pair.systems[side], &mut forms, |it| pair.ending(side, it), budget)
        };
        let behaviours = [behaviour(0)?, behaviour(1)?];
        let mut builder = Builder {
            pair,
            circuit: Circuit::default(),
            words: words(pair, &behaviours, shares_symbols)?,
            world: BTreeMap::new(),
            undefined: Vec::new(),
            budget,
        };
        let sides = [builder.side(0, &behaviours[0])?, builder.side(1, &behaviours[1])?];
        builder.compare(&sides);
        let Builder { circuit, undefined, .. } = builder;
        Ok(Self { circuit, first_new_latch: behaviours[0].circuit.latches.len(), undefined, sides })
    }

    /// The same run with 0 in each cell that has no value, as a replay has it.
    pub(super) fn with_zeros(&self, run: &Run) -> Run {
        let mut run = run.clone();
        run.initial = self.circuit.latches.iter().map(|it| it.initial.unwrap_or(0)).collect();
        for row in &mut run.inputs {
            self.undefined.iter().for_each(|&input| row[input] = 0);
        }
        run
    }

    /// What each version reads on a run, up to the first step that differs.
    pub(super) fn witnesses(
        &self,
        systems: [&RuleSystem; 2],
        run: &Run,
        budget: &Budget,
    ) -> Result<[Witness; 2], Stop> {
        let reads = self.sides.iter().flat_map(|side| &side.reads);
        let mut simulator = EventSimulator::new(&self.circuit, reads.flat_map(|it| [it.1, it.2]));
        let mut witnesses = [(); 2].map(|()| Witness { is_folded: true, ..Witness::default() });
        run.follow(&mut simulator, budget, |_, simulator| {
            for (side, Witness { steps, .. }) in witnesses.iter_mut().enumerate() {
                let taken = self.sides[side].reads.iter().filter(|it| simulator.holds(it.1));
                let values = taken.map(|&(site, _, value)| {
                    systems[side].code.sites[site as usize].ty.wrap(simulator.value(value) as i64)
                });
                let same = steps.last().filter(|last| last.iter().copied().eq(values.clone()));
                steps.push(same.cloned().unwrap_or_else(|| Arc::from_iter(values)));
            }
            !simulator.holds(self.circuit.bad[DIFFERS].condition)
        })?;
        Ok(witnesses)
    }

    /// What the last step of a run to [`LOST`] meets.
    pub(super) fn obstacle(
        &self,
        systems: [&RuleSystem; 2],
        run: &Run,
        budget: &Budget,
    ) -> Result<String, Stop> {
        let mut simulator = EventSimulator::new(&self.circuit, []);
        run.follow(&mut simulator, budget, |_, _| true)?;
        let met = (0..2).find_map(|side| {
            let (met, _) = self.sides[side].obstacles.iter().find(|it| simulator.holds(it.1))?;
            let place = systems[side].location(met.span).map(|it| format!(" at {it}"));
            Some(met.construct.clone() + &place.unwrap_or_default())
        });
        Ok(format!("cannot follow {}", met.as_deref().unwrap_or("a step")))
    }
}

fn words(
    pair: &Pair,
    behaviours: &[Behaviour; 2],
    shares_symbols: bool,
) -> Result<BTreeMap<Origin, (u32, bool)>, Unbuilt> {
    let mut types = BTreeMap::<Origin, BTreeSet<(Type, u32)>>::new();
    for (side, Behaviour { circuit, reads, .. }) in behaviours.iter().enumerate() {
        for &(site, _, input) in reads {
            let ty = pair.systems[side].code.sites[site as usize].ty;
            let width = circuit.graph.width(circuit.inputs[input].node);
            types.entry(pair.matcher.origin(side, site).clone()).or_default().insert((ty, width));
        }
    }
    let word = |(origin, types): (Origin, BTreeSet<(Type, u32)>)| {
        let are_symbols = shares_symbols && types.iter().all(|it| it.0 == Type::Symbol);
        if !are_symbols && !types.iter().all(|it| it.0.is_arithmetic()) {
            return Err(Unbuilt::Inexpressible("inputs that are matched by their names"));
        }
        let is_signed = types.iter().any(|it| it.0.is_signed());
        let widths =
            types.iter().map(|(ty, width)| width + u32::from(is_signed && !ty.is_signed()));
        Ok((origin, (widths.max().unwrap_or(1).min(i64::BITS), is_signed)))
    };
    types.into_iter().map(word).collect()
}

/// The tally after so many more reads, if they take place.
fn counted(graph: &mut Graph, tally: &Tally, when: Node, reads: usize) -> Tally {
    let (mut after, otherwise) = (Tally::new(), graph.not(when));
    for (&count, &is_so) in tally {
        for (count, case) in [(count, otherwise), (count + reads, when)] {
            let is_so = graph.and(is_so, case);
            if graph.as_constant(is_so) != Some(0) {
                after.entry(count).and_modify(|it| *it = graph.or(*it, is_so)).or_insert(is_so);
            }
        }
    }
    after
}

/// Whether a number of 64 bits is in one of the ranges.
fn is_among(graph: &mut Graph, number: Node, ranges: &[Range]) -> Node {
    let inside = |range: &Range| {
        let [low, high] = [range.lo, range.hi].map(|it| graph.constant(i64::BITS, it as u128));
        let (above, below) = (graph.sle(low, number), graph.sle(number, high));
        graph.and(above, below)
    };
    let each = Vec::from_iter(ranges.iter().map(inside));
    graph.any(each)
}

impl Builder<'_> {
    fn side(&mut self, side: usize, own: &Behaviour) -> Result<Side, Stop> {
        let (from, system) = (&own.circuit, self.pair.systems[side]);
        let (mut copier, first_latch) = (Copier::new(&from.graph), self.circuit.latches.len());
        for latch in &from.latches {
            let width = from.graph.width(latch.node);
            copier.set(latch.node, self.circuit.latch(&latch.name, width, latch.initial));
        }
        let read = BTreeSet::from_iter(own.reads.iter().map(|it| it.2));
        for (_, input) in from.inputs.iter().enumerate().filter(|it| !read.contains(&it.0)) {
            // Any other is a guess of an assumption's monitor, which no replay sees.
            self.undefined.extend((input.name != "$guess").then_some(self.circuit.inputs.len()));
            copier.set(input.node, self.circuit.input(&input.name, from.graph.width(input.node)));
        }
        let always = self.circuit.graph.truth(true);
        let (mut reads, mut tallies, mut demands) = (Vec::new(), BTreeMap::new(), Vec::new());
        let origin = |read: &(u32, Node, usize)| self.pair.matcher.origin(side, read.0);
        // Reads of one source that take place together have their places at fixed distances.
        for group in own.reads.chunk_by(|a, b| a.1 == b.1 && origin(a) == origin(b)) {
            let (origin, when) =
                (origin(&group[0]), copier.copy(group[0].1, &mut self.circuit.graph));
            let tally = tallies.entry(origin.clone()).or_insert_with(|| Tally::from([(0, always)]));
            for (offset, &(site, _, input)) in group.iter().enumerate() {
                self.budget.check()?;
                let (given, leaf) = (self.given(origin, tally, offset), from.inputs[input].node);
                let (graph, ty) = (&mut self.circuit.graph, system.code.sites[site as usize].ty);
                let value = graph.slice(given, 0, from.graph.width(leaf));
                let again = graph.resize(value, graph.width(given), ty.is_signed());
                let (mut fits, domain) = (graph.eq(again, given), system.alphabet.domain(site));
                if domain != [Range::of_type(ty)] {
                    let number = graph.resize(value, i64::BITS, ty.is_signed());
                    let is_inside = is_among(graph, number, domain);
                    fits = graph.and(fits, is_inside);
                }
                demands.push(graph.implies(when, fits));
                copier.set(leaf, value);
                reads.push((site, when, value));
            }
            *tally = counted(&mut self.circuit.graph, tally, when, group.len());
        }
        let Circuit { graph, latches, .. } = &mut self.circuit;
        let mut copy = |node| copier.copy(node, graph);
        for (latch, original) in latches[first_latch..].iter_mut().zip(&from.latches) {
            latch.next = copy(original.next);
        }
        demands.push(copy(own.is_allowed));
        Ok(Side {
            reads,
            tallies,
            goes_on: copy(own.goes_on),
            counts: copy(own.counts),
            is_step: copy(own.is_step),
            endings: own.endings.iter().map(|(name, &when)| (name.clone(), copy(when))).collect(),
            printed: own.printed.iter().map(|&it| copy(it)).collect(),
            obstacles: own.obstacles.iter().map(|(it, when)| (it.clone(), copy(*when))).collect(),
            is_possible: graph.all(demands),
        })
    }

    /// The value that a source gives after those in the tally, and `offset` more.
    fn given(&mut self, origin: &Origin, tally: &Tally, offset: usize) -> Node {
        let (circuit, width, mut given) = (&mut self.circuit, self.words[origin].0, None);
        for (count, &is_so) in tally {
            let word = self.world.entry((origin.clone(), count + offset));
            let word = *word.or_insert_with(|| circuit.input("input", width));
            given = Some(given.map_or(word, |otherwise| circuit.graph.ite(is_so, word, otherwise)));
        }
        given.expect("a step has read a source some number of times")
    }

    fn compare(&mut self, sides: &[Side; 2]) {
        let (graph, [old, new]) = (&mut self.circuit.graph, sides);
        let (never, always) = (graph.truth(false), graph.truth(true));
        let reads_beyond = |graph: &mut Graph, (origin, earlier): &Key| {
            sides.each_ref().map(|side| {
                let counts =
                    side.tallies.get(origin).into_iter().flat_map(|it| it.range(earlier + 1..));
                graph.any(counts.map(|it| *it.1))
            })
        };
        let (mut demands, mut differences) = (vec![old.is_possible, new.is_possible], Vec::new());
        for (key, &word) in &self.world {
            let [by_old, by_new] = reads_beyond(graph, key);
            let is_lopsided = graph.xor(by_old, by_new);
            match key.0 {
                Origin::Stream => differences.push(is_lopsided),
                // What a version does when a read fails is open unless it tests for that.
                Origin::Status => {
                    let is_ready = graph.eq_constant(word, InputStatus::Ready as u128);
                    demands.push(graph.implies(is_lopsided, is_ready));
                }
                Origin::Start | Origin::Named(_) => {}
            }
        }
        let mut effects = Vec::new();
        for name in old.endings.keys().chain(new.endings.keys()) {
            let [a, b] = [old, new].map(|side| side.endings.get(name).copied().unwrap_or(never));
            effects.push(graph.xor(a, b));
        }
        for at in 0..old.printed.len().max(new.printed.len()) {
            let both =
                Vec::from_iter([old, new].iter().filter_map(|it| it.printed.get(at).copied()));
            let other =
                both.get(1).copied().unwrap_or_else(|| graph.constant(graph.width(both[0]), 0));
            effects.push(graph.ne(both[0], other));
        }
        let has_other_effect = graph.any(effects);
        differences
            .extend([graph.and(old.counts, has_other_effect), graph.xor(old.counts, new.counts)]);
        let (is_possible, differs) = (graph.all(demands), graph.any(differences));
        let is_lost = graph.any(old.obstacles.iter().chain(&new.obstacles).map(|it| it.1));
        let is_followed = graph.not(is_lost);
        let has_assumptions = self.pair.systems.iter().any(|it| !it.assumptions.is_empty());
        let bads = [
            ("differs", graph.all([is_possible, is_followed, differs])),
            ("not-modelled", graph.and(is_possible, is_lost)),
            ("a step", if has_assumptions { graph.and(is_possible, old.is_step) } else { always }),
        ];
        // A rejected input leaves both as they were, so no run needs one.
        let goes_on = [is_possible, is_followed, old.goes_on, new.goes_on, old.counts, new.counts];
        self.circuit.constraints.push(graph.all(goes_on));
        for (name, condition) in bads {
            self.circuit.add_bad(name, condition);
        }
    }
}
