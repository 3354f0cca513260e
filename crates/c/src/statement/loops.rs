//! `while`, `do` and `for`.

use wherefore_program::BlockId;
use wherefore_source::preprocess::Punct;

use crate::Result;
use crate::lowerer::Lowerer;
use crate::tokens::Keyword;

impl Lowerer<'_> {
    fn loop_body(&mut self, start: BlockId, next: BlockId, after: BlockId) -> Result {
        let outer =
            (self.body.break_target.replace(after), self.body.continue_target.replace(next));
        self.note_target(next);
        self.note_target(after);
        self.code.enter(start);
        self.statement()?;
        self.code.goto(next);
        (self.body.break_target, self.body.continue_target) = outer;
        Ok(())
    }

    pub(crate) fn loop_head(&mut self) -> BlockId {
        let head = self.code.new_block();
        self.code.enter(head);
        head
    }

    pub(super) fn while_loop(&mut self) -> Result {
        self.advance()?;
        let head = self.loop_head();
        let (inside, after) = self.parenthesised_condition()?;
        self.loop_body(inside, head, after)?;
        self.code.enter(after);
        Ok(())
    }

    pub(super) fn do_loop(&mut self) -> Result {
        self.advance()?;
        let [head, test, after] = [(); 3].map(|()| self.code.new_block());
        self.loop_body(head, test, after)?;
        if !self.eat_keyword(Keyword::While)? {
            return Err(self.expected("`while`"));
        }
        self.code.enter(test);
        let (again, done) = self.parenthesised_condition()?;
        self.code.enter(again);
        self.code.goto(head);
        self.code.enter(done);
        self.code.enter(after);
        self.expect(Punct::Semicolon)
    }

    pub(super) fn for_loop(&mut self) -> Result {
        self.advance()?;
        self.expect(Punct::OpenParen)?;
        self.open_block();
        if self.at_declaration() {
            self.declaration()?;
        } else {
            self.effects_until(Punct::Semicolon)?;
        }
        let head = self.loop_head();
        let condition = if self.token.is(Punct::Semicolon) {
            self.int_constant(1, self.token.span)
        } else {
            self.expression()?
        };
        let (inside, after) = self.fork(condition)?;
        self.expect(Punct::Semicolon)?;
        let step = self.loop_head();
        self.effects_until(Punct::CloseParen)?;
        self.code.goto(head);
        self.loop_body(inside, step, after)?;
        self.code.enter(after);
        self.close_block();
        Ok(())
    }

    fn effects_until(&mut self, end: Punct) -> Result {
        if !self.token.is(end) {
            let operand = self.expression()?;
            self.discard(operand)?;
        }
        self.expect(end)
    }
}
