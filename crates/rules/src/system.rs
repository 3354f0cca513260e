//! A program, analysed and compiled as a rule system.

use rustc_hash::FxHashMap;
use wherefore_ltl::Formula;
use wherefore_program::interpret::Fault;
use wherefore_program::{ErrorId, Program, Type, VarId};
use wherefore_source::{FileId, Sources, Span};
use wherefore_system::Location;

use crate::Runs;
use crate::alphabet::{Alphabet, Atoms, Names, Vocabulary};
use crate::code::{Code, Node, Op, Pc, RuleId, Slot, State, Usage};
use crate::prepare::{Reactor, ScanLoop, Start};
use crate::range::Range;
use crate::step::{Input, Label, Mark};

#[derive(Debug)]
pub struct RuleSystem {
    pub(crate) program: Program,
    pub(crate) sources: Sources,
    pub(crate) main_file: Option<FileId>,
    /// The loop that was supplied, if the program has none.
    pub(crate) scans: Option<ScanLoop>,
    pub(crate) reactor: Reactor,
    pub(crate) start: Start,
    pub(crate) code: Code,
    pub(crate) state: State,
    pub(crate) usage: Usage,
    pub(crate) names: Names,
    pub(crate) vocabulary: Vocabulary,
    pub(crate) alphabet: Alphabet,
    pub(crate) atoms: Atoms,
    pub(crate) assumptions: Vec<Formula>,
    pub(crate) runs: Option<Runs>,
    /// Whether the program or its formulas are in RERS's dialect.
    pub(crate) is_rers: bool,
    /// The bits of the conditions that watch invariants inside steps.
    pub(crate) pulses: u128,
    /// Whether the hazard to explain is a condition on variables, which is read after each step too.
    pub(crate) has_hazard_condition: bool,
    /// By id, the assertions without a label that stand behind a test.
    pub(crate) guarded_assertions: FxHashMap<String, Vec<ErrorId>>,
    /// The same program, in which signed overflow ends a run. Here it wraps, and the run goes on.
    pub(crate) trapping: Option<Box<RuleSystem>>,
}

impl RuleSystem {
    /// The system in which a property is decided.
    pub fn for_property(&self, id: &str) -> &Self {
        self.trapping.as_deref().filter(|_| id == Fault::Overflow.property_id()).unwrap_or(self)
    }

    pub(crate) fn has_rejections(&self) -> bool {
        self.code.ops.iter().any(|op| matches!(op, Op::Reject))
    }

    /// Without a rejection in the code, only an assumption can turn an input down.
    pub(crate) fn may_allow_no_step(&self) -> bool {
        !self.assumptions.is_empty() || !self.has_rejections()
    }

    /// With 0 for a cell that has no value.
    pub(crate) fn initial_state(&self) -> Vec<i64> {
        let cells = self.state.slots.iter().map(|&slot| self.code.layout.cells[slot as usize]);
        cells.map(|cell| cell.initial.unwrap_or(0)).collect()
    }

    pub(crate) fn initial_box(&self) -> Vec<Range> {
        let cells = self.state.slots.iter().map(|&slot| self.code.layout.cells[slot as usize]);
        cells.map(|cell| cell.initial.map_or(Range::of_type(cell.ty), Range::single)).collect()
    }

    /// All that a position of the state could hold.
    pub(crate) fn whole_range(&self, position: usize) -> Range {
        Range::of_type(self.code.layout.cells[self.state.slots[position] as usize].ty)
    }

    pub(crate) fn cuts(&self, position: usize) -> &[i64] {
        &self.usage.role(self.state.slots[position]).cuts
    }

    /// The amounts by which a position moves, if it is only ever reset or moved a little.
    pub(crate) fn counter_steps(&self, position: usize) -> Option<&[u64]> {
        self.usage.counters.get(&self.state.slots[position]).map(Vec::as_slice)
    }

    /// Whether a formula sees one of a step's inputs, or one of its volatile writes.
    pub(crate) fn is_seen_by_formulas(
        &self,
        mut sites: impl Iterator<Item = u32>,
        conditions: u128,
    ) -> bool {
        conditions & self.pulses != 0
            || sites.any(|site| self.code.sites[site as usize].shadow.is_some())
    }

    /// Whether an input can be copied into the slot, or compared with it.
    pub(crate) fn holds_input(&self, slot: Slot) -> bool {
        self.code.sites.iter().any(|site| self.usage.are_grouped(site.slot, slot))
    }

    /// Of the branches that a step has taken, the last that tests an input, or else the last. One
    /// that only checks whether reading has worked, or that a reference is not null, does not count.
    pub(crate) fn main_rule(&self, label: &Label) -> Option<RuleId> {
        let code = &self.code;
        let is_check = |id: &RuleId| {
            let rule = code.rules[*id as usize];
            !rule.is_written
                || matches!(
                    code.ops[rule.otherwise as usize],
                    Op::Stop(_) | Op::Reject | Op::GiveUp
                )
                || code.sites.iter().any(|site| {
                    (site.at..site.at + 3).contains(&rule.at)
                        && self.location(code.spans[site.at as usize])
                            == self.location(code.spans[rule.at as usize])
                })
        };
        let fired = label
            .marks
            .iter()
            .filter_map(|mark| if let Mark::Fired(rule) = *mark { Some(rule) } else { None });
        fired.filter(|id| !is_check(id)).max_by_key(|&rule| self.tests_input(rule))
    }

    fn tests_input(&self, rule: RuleId) -> bool {
        let mut found = false;
        self.code.walk(Node::Guard(self.code.rules[rule as usize].guard), &mut |node| {
            found |= self.code.slot_read(node).is_some_and(|slot| self.holds_input(slot));
        });
        found
    }

    pub(crate) fn variable_name(&self, position: usize) -> String {
        let address = self.code.layout.cells[self.state.slots[position] as usize].address;
        address.map(|address| self.start.name(&self.program, address)).unwrap_or_default()
    }

    /// What sets a variable apart from others of its name, if there are any.
    pub(crate) fn scope_of(&self, id: VarId) -> Option<String> {
        let (variables, variable) = (&self.program.variables, &self.program.variables[id]);
        let is_kept = |other: VarId| {
            let home = self.code.layout.object_at(self.start.pointer_to(other));
            variables[other].owner.is_none()
                || home.is_some_and(|(slot, length, _)| length > 0 && self.state.is_kept(slot))
        };
        let mut namesakes =
            variables.iter().filter(|(other, it)| *other != id && it.name == variable.name);
        let line = self.location(variable.span)?.line;
        namesakes.any(|(other, _)| is_kept(other)).then(|| format!("declared in line {line}"))
    }

    /// A name that no other position has.
    pub(crate) fn unique_name(&self, position: usize) -> String {
        let name = self.variable_name(position);
        match (1..position).filter(|&earlier| self.variable_name(earlier) == name).count() {
            0 => name,
            namesakes => format!("{name}#{}", namesakes + 1),
        }
    }

    /// A name for one value, or the bounds of several.
    pub(crate) fn input_text(&self, Input { site, range }: Input) -> String {
        let name = self.names.input_name(&self.program, site, range.lo);
        let channel = name.rfind('=').map_or("", |at| &name[..=at]);
        match self.code.sites[site as usize].ty {
            _ if range.is_single() => name,
            Type::Symbol => format!("{channel}other"),
            _ => format!("{channel}{}..{}", range.lo, range.hi),
        }
    }

    pub(crate) fn location(&self, span: Span) -> Option<Location> {
        Location::of(span, &self.sources)
    }

    pub(crate) fn place(&self, span: Span) -> String {
        self.location(span).map_or_else(|| "an unknown place".into(), |at| at.to_string())
    }

    /// The id of the property that says that this error is never reached.
    pub(crate) fn error_id(&self, error: ErrorId) -> String {
        let site = &self.program.errors[error];
        let by_line = || match self.location(site.span) {
            Some(at)
                if self
                    .main_file
                    .is_some_and(|main| self.sources.id_at(site.span) != Some(main)) =>
            {
                format!("assert:{at}")
            }
            at => format!("assert:{}", at.map_or(0, |at| at.line)),
        };
        site.label.clone().unwrap_or_else(by_line)
    }

    /// Why nothing can be shown about runs that come to this operation.
    pub(crate) fn obstacle(&self, pc: Pc) -> String {
        format!(
            "cannot follow {} at {}",
            self.code.obstacle(pc),
            self.place(self.code.spans[pc as usize])
        )
    }
}
