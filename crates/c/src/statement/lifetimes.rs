//! Blocks, and the ends of their variables' lives.

use rustc_hash::FxHashMap;
use wherefore_program::{Action, BlockId, Site, Terminator, VarId};
use wherefore_source::Span;

use crate::lowerer::Lowerer;
use crate::review::{Key, Question, Topic};

struct OpenBlock {
    /// The position of its first token.
    start: u32,
    first_variable: VarId,
    /// Each with the position of its declaration.
    declared: Vec<(VarId, u32)>,
}

/// A variable that a pointer may outlive, with the start of its block.
type Mortal = (VarId, u32);

/// A jump that may leave the blocks of some mortals. It goes by way of a block of its own.
struct Departure {
    way: BlockId,
    target: BlockId,
    mortals: Vec<Mortal>,
    span: Span,
}

#[derive(Default)]
pub(crate) struct Lifetimes {
    blocks: Vec<OpenBlock>,
    mortals: Vec<Mortal>,
    departures: Vec<Departure>,
    /// The position of each target of jumps. That of a loop or `switch` is before its body.
    targets: FxHashMap<BlockId, u32>,
    /// Where each block that has mortals ends, by its start.
    ends: FxHashMap<u32, u32>,
}

impl Lowerer<'_> {
    #[inline]
    pub(crate) fn open_block(&mut self) {
        self.scopes.open();
        let (start, first_variable) = (self.position, self.program.variables.len().into());
        self.body.lifetimes.blocks.push(OpenBlock { start, first_variable, declared: Vec::new() });
    }

    /// Makes a variable one of the innermost block's.
    pub(crate) fn enlist(&mut self, variable: VarId) {
        let is_mortal = self.answer(Key::at(Topic::Outlives, self.position)).is_some();
        let Lifetimes { blocks, mortals, .. } = &mut self.body.lifetimes;
        let Some(block) = blocks.last_mut() else { return };
        block.declared.push((variable, self.position));
        if is_mortal {
            mortals.push((variable, block.start));
        }
    }

    pub(crate) fn has_mortals(&self) -> bool {
        !self.body.lifetimes.mortals.is_empty()
    }

    #[inline]
    pub(crate) fn close_block(&mut self) {
        self.scopes.close();
        let Some(block) = self.body.lifetimes.blocks.pop() else { return };
        // A return ends the lives in a function's own block.
        let is_inner = !self.body.lifetimes.blocks.is_empty() && !self.options.sv_comp;
        for (id, position) in block.declared {
            let mates = block.first_variable..self.program.variables.len().into();
            let variable = &mut self.program.variables[id];
            variable.scope_end = Some(self.previous.end);
            if let Some(owner) = variable.owner.filter(|_| is_inner && variable.address_taken) {
                let question = Question::Outlives { site: Site::Variable(id), owner, mates };
                self.ask(Key::at(Topic::Outlives, position), question);
            }
        }
        while let Some((variable, _)) = self.body.lifetimes.mortals.pop_if(|it| it.1 == block.start)
        {
            self.body.lifetimes.ends.insert(block.start, self.position);
            if self.code.is_open() {
                self.code.push(Action::Retire { variable }, self.previous);
            }
        }
    }

    /// The locals of inner blocks that are in scope and were declared since there were this many
    /// variables. A jump from there to here leaves them without a value.
    pub(super) fn declared_since(&self, count: VarId) -> Vec<VarId> {
        let inner = self.body.lifetimes.blocks.iter().skip(1);
        let declared = inner.flat_map(|block| {
            block.declared.iter().rev().map(|it| it.0).take_while(|&it| it >= count)
        });
        let is_plain = |id: &VarId| {
            let variable = &self.program.variables[*id];
            variable.owner.is_some() && variable.shape.cells().is_some() && !variable.is_temporary()
        };
        declared.filter(is_plain).collect()
    }

    /// Fills the way of such a jump to `target`, which is yet to be entered.
    pub(super) fn way_past(&mut self, way: BlockId, skipped: Vec<VarId>, target: BlockId) {
        self.code.goto(target);
        self.code.enter(way);
        skipped
            .into_iter()
            .for_each(|variable| self.declare_object(variable, false, self.previous));
        self.code.goto(target);
    }

    /// Notes that jumps to the block stay within the blocks that are open now.
    pub(super) fn note_target(&mut self, target: BlockId) {
        if self.facts.answers.is_some() {
            self.body.lifetimes.targets.insert(target, self.position);
        }
    }

    pub(super) fn depart(&mut self, target: BlockId, span: Span) {
        let mut way = target;
        if self.has_mortals() {
            way = self.code.new_block();
            let mortals = self.body.lifetimes.mortals.clone();
            self.body.lifetimes.departures.push(Departure { way, target, mortals, span });
        }
        self.code.terminate(Terminator::Goto(way), span);
    }

    /// Fills in the ways of the function's jumps, now that all their targets are known.
    pub(crate) fn complete_jumps(&mut self) {
        let Lifetimes { departures, targets, ends, .. } = std::mem::take(&mut self.body.lifetimes);
        for Departure { way, target, mortals, span } in departures {
            self.code.enter(way);
            for (variable, start) in mortals {
                if !(start + 1..ends[&start]).contains(&targets[&target]) {
                    self.code.push(Action::Retire { variable }, span);
                }
            }
            self.code.goto(target);
        }
    }
}
