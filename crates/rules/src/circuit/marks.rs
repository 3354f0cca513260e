//! Bad states for the diagnosis: a rule fires, or fires while a rival is enabled.
//!
//! The program gets an empty block on the way into each rule. Before a row of tests it also gets a
//! *probe*, which tries the later ones and enters an empty block for each that would act.

use std::collections::{BTreeMap, BTreeSet};

use rustc_hash::FxHashMap;
use wherefore_circuit::{Graph, Node};
use wherefore_flow::Unbuilt;
use wherefore_program::interpret::Halt;
use wherefore_program::{
    Action, Block, BlockId, Expr, ProcId, Program, Statement, Terminator, Type,
};
use wherefore_source::Span;
use wherefore_system::Budget;

use super::cycle::Rewritten;
use super::view::View;
use super::{Encoding, FINISHED, step_of};
use crate::RuleSystem;
use crate::code::{self, Inside, RuleId};

/// What a step may do.
#[derive(Clone, Copy)]
pub(crate) enum Sign {
    Fires(RuleId),
    /// As `Mark::Overlap`. `later` is in the chain of the first, and is the actor or has it inside.
    Overlap {
        first: RuleId,
        later: RuleId,
        actor: RuleId,
    },
}

/// The meaning of an added block.
#[derive(Clone, Copy)]
enum Marker {
    Fires(RuleId),
    /// A probe is about to run, before this rule.
    Probe(RuleId),
    Enabled(RuleId, RuleId),
    /// Around a test that may fault, which a run makes or leaves out as it likes.
    Risk(bool),
}

impl Encoding {
    /// With a bad state for each group of signs, after that for the steps that cannot be followed.
    /// Also gives the condition that a step has an effect
    /// or cannot be followed, if a circuit can tell.
    pub(crate) fn for_rules(
        system: &RuleSystem,
        groups: &[Vec<Sign>],
        budget: &Budget,
    ) -> Result<(Self, Option<Node>), Unbuilt> {
        let marking = Marking::new(system, groups.iter().flatten().copied());
        let rewritten = Rewritten::of(system, &marking.program, false, true)?;
        let property_of = &|halt: &Halt| match halt {
            Halt::Error(_) | Halt::Fault(_) => Some(0),
            _ => Some(FINISHED),
        };
        let (mut step, reads, _) = step_of(system, &rewritten, property_of, false, budget)?;
        let view = View::new(system, &rewritten, &mut step, &reads);
        let own_inputs = step.circuit.inputs.len();
        let allowed = view.assume(system, &mut step.circuit, budget)?;
        let graph = &mut step.circuit.graph;
        let mut tally = Tally::new(&marking, graph);
        for &(procedure, block, when) in &step.entered {
            budget.check()?;
            let is_copy = procedure == system.reactor.entry;
            let block = if is_copy { rewritten.origins.get(&block).copied() } else { Some(block) };
            if let Some(&marker) = block.and_then(|it| marking.markers.get(&(procedure, it))) {
                tally.enter(marker, when, graph);
            }
        }
        let is_real = graph.not(tally.is_at_risk);
        let is_whole = graph.any(step.hits.values().copied().chain([view.goes_on]));
        let is_lost = graph.any(step.obstacles.iter().map(|it| it.1));
        let (is_lost, counts) =
            (graph.and(is_lost, is_real), graph.all([is_whole, is_real, allowed]));
        let has_effect = view.has_effect.map(|has_effect| {
            let acts = graph.and(has_effect, is_real);
            graph.or(acts, is_lost)
        });
        let goes_on = graph.and(view.goes_on, allowed);
        step.circuit.constraints.push(goes_on);
        // It comes first, since no proof counts without it.
        let lost = step.circuit.add_bad("not-modelled", is_lost);
        for group in groups {
            let graph = &mut step.circuit.graph;
            let mut ways = Vec::new();
            for &sign in group {
                ways.push(match sign {
                    Sign::Fires(rule) if system.assumptions.is_empty() => tally.fired(rule),
                    Sign::Fires(rule) => graph.and(tally.fired(rule), counts),
                    Sign::Overlap { first, actor, .. } => {
                        graph.and(tally.overlaps[&actor][&first], counts)
                    }
                });
            }
            let condition = graph.any(ways);
            step.circuit.add_bad("a rule", condition);
        }
        let (circuit, obstacles) = (step.circuit, step.obstacles);
        let (properties, taken, vacuities, is_over) = Default::default();
        let encoding = Self {
            circuit,
            properties,
            lost,
            taken,
            vacuities,
            obstacles,
            reads,
            own_inputs,
            is_over,
        };
        Ok((encoding, has_effect))
    }
}

struct Marking<'a> {
    system: &'a RuleSystem,
    program: Program,
    markers: FxHashMap<(ProcId, BlockId), Marker>,
    /// For each rule with rivals: the rule before which its probe stands, and their actors.
    rivals: FxHashMap<RuleId, (RuleId, Vec<RuleId>)>,
}

impl<'a> Marking<'a> {
    fn new(system: &'a RuleSystem, signs: impl Iterator<Item = Sign>) -> Self {
        let (markers, rivals) = Default::default();
        let mut this = Self { system, program: system.program.clone(), markers, rivals };
        let (starts, mut marked) = (starts_of_rows(system), BTreeSet::new());
        let mut probes = BTreeMap::<RuleId, BTreeSet<RuleId>>::new();
        for sign in signs {
            match sign {
                Sign::Fires(rule) => _ = marked.insert(rule),
                Sign::Overlap { first, later, actor } => {
                    let start = starts[first as usize];
                    this.rivals.entry(first).or_insert((start, Vec::new())).1.push(actor);
                    probes.entry(start).or_default().insert(later);
                    marked.extend([first, actor]);
                }
            }
        }
        for rule in marked {
            let (procedure, block) = this.origin(rule);
            if let Terminator::Branch { condition, then, otherwise } = this.test(rule) {
                let then = this.marker(procedure, Marker::Fires(rule), then);
                this.program.procedures[procedure].blocks[block].terminator =
                    Terminator::Branch { condition, then, otherwise };
            }
        }
        for (start, rivals) in probes {
            let (procedure, block) = this.origin(start);
            let blocks = &mut this.program.procedures[procedure].blocks;
            let test = blocks.split(block, blocks[block].statements.len());
            let first =
                rivals.into_iter().fold(test, |next, rival| this.try_rival(start, rival, next));
            let first = this.marker(procedure, Marker::Probe(start), first);
            this.program.procedures[procedure].blocks[block].terminator = Terminator::Goto(first);
        }
        this
    }

    fn origin(&self, rule: RuleId) -> (ProcId, BlockId) {
        self.system.code.origins[rule as usize].expect("the rule is a branch")
    }

    /// As the source has it.
    fn test(&self, rule: RuleId) -> Terminator {
        let (procedure, block) = self.origin(rule);
        self.system.program.procedures[procedure].blocks[block].terminator.clone()
    }

    fn add(&mut self, procedure: ProcId, actions: Vec<Action>, terminator: Terminator) -> BlockId {
        let span = Span::NONE;
        let statements = actions.into_iter().map(|action| Statement { action, span }).collect();
        self.program.procedures[procedure].blocks.push(Block { statements, terminator, span })
    }

    fn marker(&mut self, procedure: ProcId, marker: Marker, next: BlockId) -> BlockId {
        let block = self.add(procedure, Vec::new(), Terminator::Goto(next));
        self.markers.insert((procedure, block), marker);
        block
    }

    /// Out of its place a test may fault, and a run that makes it is then none of the program's.
    fn try_rival(&mut self, start: RuleId, rival: RuleId, next: BlockId) -> BlockId {
        let procedure = self.origin(start).0;
        if !self.may_fault(rival) {
            return self.probe(start, rival, [next, next]);
        }
        let safe = self.marker(procedure, Marker::Risk(false), next);
        let probe = self.probe(start, rival, [safe, safe]);
        let then = self.marker(procedure, Marker::Risk(true), probe);
        let condition = self.program.add_scalar("$probe", Some(procedure), Type::Bool);
        let Expr::Var(variable) = self.program.exprs[condition] else { unreachable!("a scalar") };
        let choice = Action::Declare { variable, lengths: Box::default(), zeroed: false };
        self.add(procedure, vec![choice], Terminator::Branch { condition, then, otherwise: next })
    }

    fn may_fault(&self, rule: RuleId) -> bool {
        let (code, mut found) = (&self.system.code, false);
        code.walk(code::Node::Guard(code.rules[rule as usize].guard), &mut |node| {
            found |= code.fault_at(node).is_some();
        });
        let Inside::Tests { rules, .. } = self.system.inside(rule) else { return found };
        found || rules.iter().any(|&it| self.may_fault(it))
    }

    /// Goes on at `done` if the rule's test is true, and else at `otherwise`.
    fn probe(&mut self, start: RuleId, rule: RuleId, [done, otherwise]: [BlockId; 2]) -> BlockId {
        let Some(Terminator::Branch { condition, .. }) =
            self.system.code.origins[rule as usize].map(|_| self.test(rule))
        else {
            return done;
        };
        let (procedure, enabled) = (self.origin(start).0, Marker::Enabled(start, rule));
        let then = match self.system.inside(rule) {
            Inside::Acts => self.marker(procedure, enabled, done),
            Inside::Hidden => done,
            Inside::Tests { rules, acts_otherwise } => {
                let last =
                    if acts_otherwise { self.marker(procedure, enabled, done) } else { done };
                rules.iter().rev().fold(last, |next, &it| self.probe(start, it, [done, next]))
            }
        };
        self.add(procedure, Vec::new(), Terminator::Branch { condition, then, otherwise })
    }
}

/// For each rule, the first of those that control must have come through, with nothing in between.
fn starts_of_rows(system: &RuleSystem) -> Vec<RuleId> {
    let code = &system.code;
    let mut entries = vec![0_u32; code.ops.len() + 1];
    for (pc, op) in (0..).zip(&code.ops) {
        let targets = match *op {
            code::Op::Test(id) => {
                vec![code.rules[id as usize].then, code.rules[id as usize].otherwise]
            }
            // A jump counts where it is come to.
            code::Op::Jump(_) | code::Op::Return | code::Op::Stop(_) => Vec::new(),
            _ => vec![code.landing(pc + 1)],
        };
        targets.into_iter().for_each(|target| entries[target as usize] += 1);
    }
    let mut starts = Vec::from_iter(0..code.rules.len() as RuleId);
    for pair in code.chains.iter().flat_map(|chain| chain.members().windows(2)) {
        if entries[code.rules[pair[1] as usize].at as usize] == 1 {
            starts[pair[1] as usize] = starts[pair[0] as usize];
        }
    }
    starts
}

/// What a step has done, up to some marker.
struct Tally<'a> {
    marking: &'a Marking<'a>,
    never: Node,
    fired: FxHashMap<RuleId, Node>,
    /// By the place of a probe, then by actor.
    enabled: FxHashMap<RuleId, BTreeMap<RuleId, Node>>,
    /// By actor, then by the rule that has fired in its stead.
    overlaps: FxHashMap<RuleId, BTreeMap<RuleId, Node>>,
    is_at_risk: Node,
}

impl<'a> Tally<'a> {
    fn new(marking: &'a Marking<'a>, graph: &mut Graph) -> Self {
        let (never, mut overlaps) = (graph.truth(false), FxHashMap::<_, BTreeMap<_, _>>::default());
        for (&first, (_, actors)) in &marking.rivals {
            actors.iter().for_each(|&it| _ = overlaps.entry(it).or_default().insert(first, never));
        }
        let (fired, enabled) = Default::default();
        Self { marking, never, fired, enabled, overlaps, is_at_risk: never }
    }

    fn fired(&self, rule: RuleId) -> Node {
        self.fired.get(&rule).copied().unwrap_or(self.never)
    }

    fn enter(&mut self, marker: Marker, when: Node, graph: &mut Graph) {
        let elsewhere = graph.not(when);
        match marker {
            Marker::Risk(true) => self.is_at_risk = graph.or(self.is_at_risk, when),
            Marker::Risk(false) => self.is_at_risk = graph.and(self.is_at_risk, elsewhere),
            Marker::Probe(start) => {
                let earlier = self.enabled.entry(start).or_default().values_mut();
                earlier.for_each(|it| *it = graph.and(*it, elsewhere));
            }
            Marker::Enabled(start, actor) => {
                let known =
                    self.enabled.entry(start).or_default().entry(actor).or_insert(self.never);
                *known = graph.or(*known, when);
            }
            Marker::Fires(rule) => {
                self.fired.insert(rule, graph.or(self.fired(rule), when));
                let own = self.overlaps.get_mut(&rule).into_iter().flat_map(BTreeMap::values_mut);
                own.for_each(|it| *it = graph.and(*it, elsewhere));
                let Some((start, actors)) = self.marking.rivals.get(&rule) else { return };
                for actor in actors {
                    let is_enabled = self.enabled.get(start).and_then(|it| it.get(actor));
                    let overlaps = graph.and(when, is_enabled.copied().unwrap_or(self.never));
                    let known = self.overlaps.entry(*actor).or_default().entry(rule);
                    known.and_modify(|it| *it = graph.or(*it, overlaps));
                }
            }
        }
    }
}
