//! Builds a procedure's control-flow graph in source order.

use wherefore_source::Span;

use crate::{Action, Block, BlockId, ExprId, Statement, Table, Terminator};

/// Statements go to the current block. After a terminator there is none, and the next statement
/// opens a block that nothing leads to.
#[derive(Debug)]
pub struct BlockBuilder {
    blocks: Table<BlockId, Block>,
    current: Option<BlockId>,
}

/// A point between two statements, to come back to when what follows it is known.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Mark {
    block: BlockId,
    statements: usize,
}

impl Default for BlockBuilder {
    fn default() -> Self {
        let mut builder = Self { blocks: Table::default(), current: None };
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
        self.blocks[block].statements.push(Statement { action, span });
    }

    pub fn terminate(&mut self, terminator: Terminator, span: Span) {
        let current = self.current();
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

    pub fn finish(self) -> Table<BlockId, Block> {
        self.blocks
    }
}
