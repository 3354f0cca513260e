//! Builds a procedure's control-flow graph in source order.

use rustc_hash::FxHashMap;
use wherefore_source::Span;

use crate::{Action, Block, BlockId, Effect, ExprId, Statement, Table, Terminator};

/// Statements go to the current block. After a terminator there is none, and the next statement
/// opens a block that nothing leads to.
#[derive(Debug)]
pub struct BlockBuilder {
    blocks: Table<BlockId, Block>,
    current: Option<BlockId>,
    /// If it is kept: the effects of what was added, in order. Its reader may shorten it.
    pub journal: Option<Vec<Effect>>,
}

/// A point between two statements, to come back to when what follows it is known.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Mark {
    block: BlockId,
    statements: usize,
}

impl Default for BlockBuilder {
    fn default() -> Self {
        let mut builder = Self { blocks: Table::default(), current: None, journal: None };
        builder.current();
        builder
    }
}

impl BlockBuilder {
    /// A block to jump to now and to fill later. It returns unless it gets another terminator.
    pub fn new_block(&mut self) -> BlockId {
        let terminator = Terminator::Return(None);
        self.blocks.push(Block { statements: Vec::new(), terminator, span: Span::NONE })
    }

    pub fn current(&mut self) -> BlockId {
        let block = self.current.unwrap_or_else(|| self.new_block());
        self.current = Some(block);
        block
    }

    /// Whether control can fall through to what is added next.
    pub fn is_open(&self) -> bool {
        self.current.is_some()
    }

    /// Goes on in `block`. The current block, if there is one, falls through to it.
    pub fn enter(&mut self, block: BlockId) {
        self.goto(block);
        self.current = Some(block);
    }

    /// Leaves the current block unfinished, for [`Self::enter`] to resume.
    pub fn suspend(&mut self) -> Option<BlockId> {
        self.current.take()
    }

    pub fn push(&mut self, action: Action, span: Span) {
        let block = self.current();
        if let Some(journal) = &mut self.journal {
            action.for_each_effect(|effect| journal.push(effect));
        }
        self.blocks[block].statements.push(Statement { action, span });
    }

    pub fn terminate(&mut self, terminator: Terminator, span: Span) {
        let current = self.current();
        if let Some(journal) = &mut self.journal {
            journal.extend(terminator.effect());
            if matches!(terminator, Terminator::Goto(_) | Terminator::Return(_)) && !span.is_none()
            {
                journal.push(Effect::Jump);
            }
        }
        let block = &mut self.blocks[current];
        (block.terminator, block.span) = (terminator, span);
        block.statements.shrink_to_fit();
        self.current = None;
    }

    pub fn goto(&mut self, target: BlockId) {
        if self.is_open() {
            self.terminate(Terminator::Goto(target), Span::NONE);
        }
    }

    pub fn branch(&mut self, condition: ExprId, then: BlockId, otherwise: BlockId, span: Span) {
        self.terminate(Terminator::Branch { condition, then, otherwise }, span);
    }

    #[inline]
    pub fn mark(&mut self) -> Mark {
        let block = self.current();
        Mark { block, statements: self.blocks[block].statements.len() }
    }

    /// Whether nothing was added since the mark.
    #[inline]
    pub fn is_at(&self, mark: Mark) -> bool {
        self.current == Some(mark.block)
            && self.blocks[mark.block].statements.len() == mark.statements
    }

    /// Adds a statement at a mark. Later marks are no longer valid.
    pub fn insert(&mut self, mark: Mark, action: Action, span: Span) {
        if let Some(journal) = &mut self.journal {
            action.for_each_effect(|effect| journal.push(effect));
        }
        self.blocks[mark.block].statements.insert(mark.statements, Statement { action, span });
    }

    /// Takes out all that was added since the mark, and goes on at the mark. Gives the first block
    /// of that code and its last one, which is unfinished.
    pub fn cut(&mut self, mark: Mark) -> (BlockId, BlockId) {
        let (last, first) = (self.current(), self.new_block());
        let marked = &mut self.blocks[mark.block];
        let statements = marked.statements.split_off(mark.statements);
        let terminator = std::mem::replace(&mut marked.terminator, Terminator::Return(None));
        self.blocks[first] = Block { statements, terminator, span: marked.span };
        self.current = Some(mark.block);
        (first, if last == mark.block { first } else { last })
    }

    /// The blocks of code that was cut out, and that no jump leaves.
    pub fn region(&self, (first, last): (BlockId, BlockId)) -> Vec<BlockId> {
        let (mut seen, mut open) = (std::collections::BTreeSet::from([first, last]), vec![first]);
        while let Some(block) = open.pop() {
            open.extend(self.blocks[block].terminator.successors().filter(|&it| seen.insert(it)));
        }
        seen.into_iter().collect()
    }

    /// Makes a copy of such code, and gives its first and its last block.
    pub fn copy(&mut self, (first, last): (BlockId, BlockId)) -> (BlockId, BlockId) {
        let originals = self.region((first, last));
        let copies: FxHashMap<_, _> = originals.iter().map(|&it| (it, self.new_block())).collect();
        for original in originals {
            let mut block = self.blocks[original].clone();
            block.terminator.successors_mut().for_each(|target| *target = copies[target]);
            self.blocks[copies[&original]] = block;
        }
        (copies[&first], copies[&last])
    }

    pub fn finish(self) -> Table<BlockId, Block> {
        self.blocks
    }
}
