//! Labels, `goto`, `break`, `continue` and `return`.

use rustc_hash::FxHashMap;
use wherefore_program::{BlockId, Terminator, VarId};
use wherefore_source::Span;
use wherefore_source::preprocess::{Name, Punct, Token};

use crate::Result;
use crate::lowerer::{Lowerer, fail};
use crate::tokens::Keyword;
use crate::types::CType;

pub(crate) struct Label {
    block: BlockId,
    first_mention: Token,
    defined: bool,
    /// The way of each jump from above, with the number of variables at that jump.
    ways: Vec<(BlockId, VarId)>,
}

pub(crate) type Labels = FxHashMap<Name, Label>;

impl Lowerer<'_> {
    fn label(&mut self, name: Token) -> &mut Label {
        let new = || Label {
            block: self.code.new_block(),
            first_mention: name,
            defined: false,
            ways: Vec::new(),
        };
        self.body.labels.entry(name.name).or_insert_with(new)
    }

    fn way_to(&mut self, name: Token) -> BlockId {
        let count = self.program.variables.len().into();
        match self.label(name) {
            Label { defined: true, block, .. } => *block,
            Label { ways, .. } if let Some(&(way, _)) = ways.last().filter(|it| it.1 == count) => {
                way
            }
            _ => {
                let way = self.code.new_block();
                self.label(name).ways.push((way, count));
                way
            }
        }
    }

    pub(super) fn define_label(&mut self) -> Result {
        let name = self.take()?;
        let label = self.label(name);
        let (block, ways) = (label.block, std::mem::take(&mut label.ways));
        if std::mem::replace(&mut label.defined, true) {
            return self.redefined(name);
        }
        for (way, count) in ways {
            self.note_target(way);
            self.way_past(way, self.declared_since(count), block);
        }
        self.code.enter(block);
        self.note_target(block);
        self.expect(Punct::Colon)?;
        self.skip_attributes()
    }

    pub(crate) fn check_labels(&self) -> Result {
        let missing = self.body.labels.values().filter(|label| !label.defined);
        match missing.map(|label| label.first_mention).min_by_key(|name| name.span) {
            Some(name) => fail(name.span, format!("there is no label `{}`", self.text(name.name))),
            None => Ok(()),
        }
    }

    pub(super) fn jump(&mut self) -> Result {
        let (keyword, start) = (self.keyword(), self.take()?.span);
        let target = match keyword {
            Some(Keyword::Break) => self.body.break_target,
            Some(Keyword::Continue) => self.body.continue_target,
            _ if self.eat(Punct::Star)? => {
                self.unevaluated(Self::expression)?;
                self.unsupported("a computed `goto`", self.since(start));
                return self.expect(Punct::Semicolon);
            }
            _ => {
                let name = self.identifier()?;
                Some(self.way_to(name))
            }
        };
        let Some(target) = target else { return fail(start, "this is not inside a loop") };
        // A jump in a model leaves none of the program's expressions.
        self.depart(
            target,
            if self.body.expansion.is_some() { Span::NONE } else { self.since(start) },
        );
        self.expect(Punct::Semicolon)
    }

    pub(super) fn return_statement(&mut self) -> Result {
        let start = self.take()?.span;
        if let Some(expansion) = self.body.expansion {
            return self.return_from_model(expansion);
        }
        let (ty, mut value) = (self.body.result.unwrap_or(CType::VOID), None);
        if !self.token.is(Punct::Semicolon) {
            let operand = self.expression()?;
            if let Some(address) = self.body.result_address {
                let source = self.record_place(operand, ty)?;
                let target = self.pointee(address, ty, start);
                self.copy(target, source, ty, self.since(start));
            } else if ty.is(CType::VOID) {
                self.discard(operand)?;
            } else {
                value = Some(self.convert(operand, ty)?);
            }
        }
        self.code.terminate(Terminator::Return(value), self.since(start));
        self.expect(Punct::Semicolon)
    }
}
