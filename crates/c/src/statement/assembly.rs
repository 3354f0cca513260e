//! Inline assembly. Without operands, the instructions that only wait, order accesses or switch
//! interrupts are modelled.

use wherefore_source::preprocess::{Punct, Token, TokenKind, unquote};

use crate::Result;
use crate::lowerer::Lowerer;

/// They do nothing that a program can see.
const IDLE: &str =
    "nop wfi wfe sev yield dmb dsb isb pause hlt lfence mfence sfence fence fence.i sleep wdr";
const MASKING: [&str; 5] = ["cpsid i", "cpsid if", "cli", "dint", "csrci mstatus 8"];
const UNMASKING: [&str; 6] = ["cpsie i", "cpsie if", "sei", "sti", "eint", "csrsi mstatus 8"];

impl Lowerer<'_> {
    pub(super) fn assembly(&mut self) -> Result {
        let start = self.take()?.span;
        while self.keyword().is_some() {
            self.advance()?;
        }
        let (tokens, span) = (self.parenthesised_group()?, self.since(start));
        let is_string = |token: &&Token| token.kind == TokenKind::String;
        let parts = tokens[1..].iter().take_while(is_string).map(|it| unquote(self.text(it.name)));
        let has_operands =
            tokens.iter().any(|it| !is_string(&it) && !matches!(it.kind, TokenKind::Punct(_)));
        let Some(parts) = parts.collect::<Option<Vec<_>>>().filter(|_| !has_operands) else {
            self.unsupported("inline assembly with operands", span);
            return self.expect(Punct::Semicolon);
        };
        for line in String::from_utf8_lossy(&parts.concat()).to_lowercase().split(['\n', ';']) {
            let words =
                Vec::from_iter(line.split([' ', '\t', '\r', ',']).filter(|it| !it.is_empty()));
            let instruction = words.join(" ");
            if MASKING.contains(&&*instruction) || UNMASKING.contains(&&*instruction) {
                self.mask_interrupts(MASKING.contains(&&*instruction), span);
            } else if words.first().is_some_and(|word| IDLE.split(' ').all(|it| it != *word)) {
                self.unsupported(format!("the inline assembly `{instruction}`"), span);
            }
        }
        self.expect(Punct::Semicolon)
    }
}
