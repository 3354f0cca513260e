//! Rewrites the program so that each round of one loop is a step.
//!
//! The entry procedure is copied three times: for the start, for a step before its turn, and for
//! the rest of the step, which ends at the next input. A variable says at which input the next step
//! resumes. Further variables, which each step sets anew, record what formulas see of it.

mod recording;

use rustc_hash::FxHashMap;
use wherefore_flow::{Cycle, Unbuilt};
use wherefore_program::interpret::Address;
use wherefore_program::{
    Action, Block, BlockId, CompareOp, Expr, ExprId, InputSource, Procedure, Program, Statement,
    Stream, Table, Terminator, Type, VarId,
};
use wherefore_source::Span;

use super::lines::{is_printing, lines_of};
use crate::RuleSystem;
use crate::code::Slot;
use crate::prepare::gives_up;

pub(super) struct Rewritten {
    pub(super) program: Program,
    /// Its probes are the [`Record`], the conditions at three moments, and the lines.
    pub(super) cycle: Cycle,
    /// The site of each block that reads an input in a step.
    pub(super) sites: FxHashMap<BlockId, u32>,
    /// Why formulas cannot see the steps.
    pub(super) unknown_text: Option<&'static str>,
    pub(super) condition_count: usize,
    /// Whether the record is sure to tell if a step has printed or changed anything.
    pub(super) sees_effects: bool,
    /// For each block of the entry procedure that is a copy, its original.
    pub(super) origins: FxHashMap<BlockId, BlockId>,
}

/// What a step has done so far.
#[derive(Clone, Copy)]
pub(super) struct Record<T> {
    pub(super) has_turned: T,
    pub(super) has_printed: T,
    pub(super) has_printed_late: T,
    pub(super) is_rejecting: T,
    pub(super) gives_up: T,
    /// Whether it is known to have left the state as it was.
    pub(super) is_unchanged: T,
    pub(super) lines: T,
    /// The lines before the turn.
    pub(super) early_lines: T,
}

impl<T: Copy> Record<T> {
    pub(super) fn of(fields: [T; 8]) -> Self {
        let [
            has_turned,
            has_printed,
            has_printed_late,
            is_rejecting,
            gives_up,
            is_unchanged,
            lines,
            early_lines,
        ] = fields;
        Self {
            has_turned,
            has_printed,
            has_printed_late,
            is_rejecting,
            gives_up,
            is_unchanged,
            lines,
            early_lines,
        }
    }
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Phase {
    Start,
    /// At the input that starts a step.
    Resumed,
    Early,
    Late,
}

struct Writer<'a> {
    system: &'a RuleSystem,
    source: &'a Program,
    program: Program,
    record: Record<ExprId>,
    /// The number of the site at which the next step starts.
    resume: ExprId,
    /// Each condition, and its value at the turn.
    conditions: Vec<(ExprId, ExprId)>,
    /// Each place that a condition reads, and its copy as the step's inputs see it.
    shadows: Vec<(ExprId, Slot, ExprId)>,
    /// Each place of the state, and its copy from the start of the step, if a change matters.
    kept: Option<Vec<(ExprId, ExprId)>>,
    /// The array with the letters of each line, and its last index, which takes all further lines.
    lines: Option<(VarId, i64)>,
    blocks: Table<BlockId, Block>,
    copies: FxHashMap<(BlockId, Phase), BlockId>,
    pending: Vec<(BlockId, Phase)>,
    sites: FxHashMap<BlockId, u32>,
    /// The sites at which a step can start, each with its block.
    resumed: Vec<(i64, BlockId)>,
}

impl Rewritten {
    pub(super) fn new(system: &RuleSystem, has_formulas: bool) -> Result<Self, Unbuilt> {
        Self::of(system, &system.program, has_formulas, false)
    }

    /// `source` is the system's program, perhaps with further blocks.
    pub(super) fn of(
        system: &RuleSystem,
        source: &Program,
        has_formulas: bool,
        wants_effects: bool,
    ) -> Result<Self, Unbuilt> {
        let used = system.program.call_order(system.reactor.entry);
        let blocks = || used.iter().flat_map(|&id| source.procedures[id].blocks.values());
        let prints = || {
            blocks().flat_map(|block| &block.statements).filter_map(|it| match &it.action {
                Action::Print { stream: Stream::Output, pieces } => Some(pieces),
                _ => None,
            })
        };
        let line_count = match system.atoms.letters.len() {
            65.. => Err("formulas name more than 64 inputs and outputs"),
            _ => prints().try_fold(0, |count, it| Ok(count + lines_of(system, it)?.len())),
        };
        let has_assumptions = !system.assumptions.is_empty();
        if let (true, Err(_)) = (has_assumptions, line_count) {
            return Err(Unbuilt::Inexpressible(
                "assumptions on a program that prints more than whole lines with one number",
            ));
        }
        let line_count = line_count.map(|count| (has_formulas || has_assumptions).then_some(count));
        let is_watched = matches!(line_count, Ok(Some(_)));
        // An error that only turns an input down is none, if the step has had no effect.
        let excuses_errors =
            blocks().any(|it| gives_up(it) && matches!(it.terminator, Terminator::Fail(_)));
        if excuses_errors && prints().any(|it| is_printing(&system.program, it).is_none()) {
            return Err(Unbuilt::Inexpressible("whether a step has printed anything"));
        }
        let mut writer = Writer::new(system, source);
        // A broken invariant is an effect too.
        if is_watched || excuses_errors {
            writer.watch(line_count.ok().flatten().unwrap_or(0));
        }
        if excuses_errors || (is_watched && system.has_rejections()) {
            writer.keep_state()?;
        }
        let sees_effects = wants_effects
            && prints().all(|it| is_printing(source, it).is_some())
            && (writer.kept.is_some() || writer.keep_state().is_ok());
        for &id in &used[1..] {
            for block in source.procedures[id].blocks.ids() {
                writer.program.procedures[id].blocks[block] =
                    writer.recording(&source.procedures[id].blocks[block]);
            }
        }
        let cycle = writer.main_loop();
        let Writer { mut program, blocks, sites, conditions, copies, .. } = writer;
        program.procedures[system.reactor.entry].blocks = blocks;
        Ok(Self {
            program,
            cycle,
            sites,
            unknown_text: line_count.err(),
            condition_count: conditions.len(),
            sees_effects,
            origins: copies.into_iter().map(|((block, _), copy)| (copy, block)).collect(),
        })
    }
}

impl<'a> Writer<'a> {
    fn new(system: &'a RuleSystem, source: &'a Program) -> Self {
        let mut program = source.clone();
        let field =
            |at| program.add_scalar("$record", None, if at < 6 { Type::Bool } else { Type::U8 });
        let record = Record::of(std::array::from_fn(field));
        let resume =
            program.add_scalar("$resume", None, unsigned(system.code.sites.len().ilog2() + 1));
        let (conditions, shadows, kept, lines, blocks, copies, pending, sites, resumed) =
            Default::default();
        Self {
            system,
            source,
            program,
            record,
            resume,
            conditions,
            shadows,
            kept,
            lines,
            blocks,
            copies,
            pending,
            sites,
            resumed,
        }
    }

    fn copy_of(&mut self, place: ExprId) -> ExprId {
        self.program.add_scalar("$copy", None, self.program.exprs.ty(place))
    }

    fn set(&mut self, target: ExprId, value: i64) -> Action {
        Action::Assign {
            target,
            value: self.program.exprs.constant(value, self.program.exprs.ty(target)),
        }
    }

    fn compare(&mut self, op: CompareOp, left: ExprId, number: i64) -> ExprId {
        let right = self.program.exprs.constant(number, self.program.exprs.ty(left));
        self.program.exprs.add(Expr::Compare(op, left, right), Type::Bool)
    }

    fn add_block(&mut self, actions: Vec<Action>, terminator: Terminator) -> BlockId {
        let statements = actions.into_iter().map(placeless).collect();
        self.blocks.push(Block { statements, terminator, span: Span::NONE })
    }

    fn copy(&mut self, block: BlockId, phase: Phase) -> BlockId {
        if let Some(&known) = self.copies.get(&(block, phase)) {
            return known;
        }
        let copy = self.add_block(Vec::new(), Terminator::Exit);
        self.copies.insert((block, phase), copy);
        self.pending.push((block, phase));
        copy
    }

    fn main_loop(&mut self) -> Cycle {
        self.copy(Procedure::ENTRY, Phase::Start);
        let Record {
            has_turned,
            has_printed,
            has_printed_late,
            is_rejecting,
            gives_up,
            is_unchanged,
            lines,
            early_lines,
        } = self.record;
        let mut probes = vec![
            has_turned,
            has_printed,
            has_printed_late,
            is_rejecting,
            gives_up,
            is_unchanged,
            lines,
            early_lines,
        ];
        let recorded = probes.iter().copied().chain(self.conditions.iter().map(|it| it.1));
        let mut resets: Vec<_> =
            Vec::from_iter(recorded).into_iter().map(|it| self.set(it, 0)).collect();
        let shadows = self.shadows.iter().map(|&(place, _, copy)| (place, copy));
        let copies = shadows.chain(self.kept.iter().flatten().copied());
        resets.extend(copies.map(|(value, target)| Action::Assign { target, value }));
        resets.extend(self.lines.map(|(variable, _)| Action::Declare {
            variable,
            lengths: Box::default(),
            zeroed: true,
        }));
        let head = self.add_block(resets, Terminator::Exit);
        let end = self.add_block(Vec::new(), Terminator::Goto(head));
        let comparison = self.record_change();
        let last = self.add_block(comparison, Terminator::Goto(end));
        while let Some((block, phase)) = self.pending.pop() {
            let copy = self.copies[&(block, phase)];
            self.blocks[copy] = self.copied(block, phase, [head, last]);
        }
        let mut choice = Terminator::Exit;
        for (position, (site, then)) in self.resumed.clone().into_iter().enumerate() {
            choice = match position {
                0 => Terminator::Goto(then),
                _ => {
                    let condition = self.compare(CompareOp::Equal, self.resume, site);
                    Terminator::Branch {
                        condition,
                        then,
                        otherwise: self.add_block(Vec::new(), choice),
                    }
                }
            };
        }
        self.blocks[head].terminator = choice;
        for &(now, at_turn) in &self.conditions {
            let shadow = |id, _| self.shadows.iter().find(|it| it.0 == id).map(|it| it.2);
            probes.extend([self.program.exprs.replace(now, &shadow), at_turn, now]);
        }
        if let Some((array, last)) = self.lines {
            for at in 0..last - 1 {
                let index = self.program.exprs.constant(at, Type::Index);
                probes.push(self.line(array, index));
            }
        }
        Cycle { head, end, probes }
    }

    fn copied(&mut self, id: BlockId, phase: Phase, [head, last]: [BlockId; 2]) -> Block {
        let system = self.system;
        let original = &self.source.procedures[system.reactor.entry].blocks[id];
        let input = original.statements.first().and_then(|it| match &it.action {
            Action::Input { target, source } => Some((*target, source)),
            _ => None,
        });
        let leading_to = |actions: Vec<Action>, next| {
            let statements = actions.into_iter().map(placeless).collect();
            Block { statements, terminator: Terminator::Goto(next), span: Span::NONE }
        };
        let mut block = self.recording(original);
        match (phase, input) {
            (Phase::Early, _) if system.reactor.turns_at(system.reactor.entry, id) => {
                let Record { has_turned, lines, early_lines, .. } = self.record;
                let mut actions = vec![
                    self.set(has_turned, 1),
                    Action::Assign { target: early_lines, value: lines },
                ];
                actions.extend(
                    self.conditions.iter().map(|&(value, target)| Action::Assign { target, value }),
                );
                return leading_to(actions, self.copy(id, Phase::Late));
            }
            // The first step goes the other ways.
            (Phase::Start, Some((target, InputSource::Choice(_)))) => {
                block.statements[0].action = self.set(target, 1)
            }
            (Phase::Start, Some(_)) => {
                let mut actions = vec![self.resume_at(system.start.block)];
                for &flag in system.reactor.pulses.iter().flatten() {
                    let value = system
                        .start
                        .memory
                        .get(Address::from_pointer(system.start.pointer_to(flag)));
                    let place = self.program.place_of(flag);
                    actions.extend(value.map(|value| self.set(place, value)));
                }
                return leading_to(actions, head);
            }
            (Phase::Late, Some(_)) => return leading_to(vec![self.resume_at(id)], last),
            (_, Some((target, _))) => {
                let site = self.site_of(id);
                self.sites.insert(self.copies[&(id, phase)], site);
                let added = self.after_read(site, target);
                block.statements.splice(1..1, added.into_iter().map(placeless));
            }
            (_, None) => {}
        }
        let phase = if phase == Phase::Resumed { Phase::Early } else { phase };
        block.terminator.successors_mut().for_each(|next| *next = self.copy(*next, phase));
        block
    }

    fn site_of(&self, block: BlockId) -> u32 {
        let site = self.system.code.sites.iter().position(|site| site.block == block);
        site.expect("each input that a step can come to is a site") as u32
    }

    fn resume_at(&mut self, block: BlockId) -> Action {
        let entry = (i64::from(self.site_of(block)), self.copy(block, Phase::Resumed));
        if !self.resumed.contains(&entry) {
            self.resumed.push(entry);
        }
        self.set(self.resume, entry.0)
    }

    /// Keeps an input to what the environment can supply, and shows it to the conditions.
    fn after_read(&mut self, site: u32, target: ExprId) -> Vec<Action> {
        let (system, mut actions) = (self.system, Vec::new());
        let (ty, domain) = (self.program.exprs.ty(target), system.alphabet.domain(site));
        if (ty.is_integer() || ty == Type::Symbol) && domain != [crate::range::Range::of_type(ty)] {
            let mut condition = self.program.exprs.constant(0, Type::Bool);
            for range in domain {
                debug_assert!(range.is_single() || range.stride == 1);
                let above = self.compare(CompareOp::GreaterEqual, target, range.lo);
                let below = self.compare(CompareOp::LessEqual, target, range.hi);
                let inside = self.program.exprs.add(Expr::And(above, below), Type::Bool);
                condition = self.program.exprs.add_folded(Expr::Or(condition, inside), Type::Bool);
            }
            actions.push(Action::Assume { condition });
        }
        let seen = self.shadows.iter().filter(|it| it.1 == system.code.sites[site as usize].slot);
        actions.extend(seen.map(|&(value, _, target)| Action::Assign { target, value }));
        actions
    }
}

fn placeless(action: Action) -> Statement {
    Statement { action, span: Span::NONE }
}

/// The narrowest type with so many bits.
fn unsigned(bits: u32) -> Type {
    let types = [Type::Bool, Type::U8, Type::U16, Type::U32];
    types.into_iter().find(|ty| ty.bits() >= bits).unwrap_or(Type::U64)
}
