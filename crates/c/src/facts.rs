//! What one pass over the file has learnt for the next.

use std::collections::BTreeSet;

use wherefore_program::Pointers;

use crate::Result;
use crate::functions::Function;
use crate::lowerer::Lowerer;
use crate::review::Answers;

/// What costs every run something, so that only programs that need it get it.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(crate) struct Learnt {
    pub(crate) reads_words: bool,
    pub(crate) uses_command_line: bool,
    /// Whether a variable may change between two reads.
    pub(crate) is_interrupted: bool,
}

#[derive(Default)]
pub(crate) struct Facts {
    pub(crate) learnt: Learnt,
    pub(crate) functions: Option<Vec<Function>>,
    /// The names of members that are arrays into which some pointer leads.
    pub(crate) pointed_members: BTreeSet<String>,
    /// The `extern` variables that the file uses and does not define, in the order of their
    /// declarations. Empty if nothing could change them.
    pub(crate) externs: Vec<crate::declare::Extern>,
    pub(crate) storage: crate::storage::Findings,
    pub(crate) answers: Option<Answers>,
    /// The variables whose initialisers no run needs.
    pub(crate) dropped_globals: crate::link::DroppedGlobals,
}

impl Lowerer<'_> {
    /// Whether the pass has found out something that changes code which it has already made.
    pub(crate) fn has_learnt(&mut self) -> Result<bool> {
        self.complete_globals();
        if self.facts.answers.is_some() {
            return Ok(false);
        }
        let (members, externs) = (std::mem::take(&mut self.pointed_members), self.open_externs());
        let is_news = !members.is_subset(&self.facts.pointed_members)
            || externs.len() > self.facts.externs.len();
        self.facts.pointed_members.extend(members);
        if externs.len() > self.facts.externs.len() {
            self.facts.externs = externs;
        }
        let known = self.facts.learnt;
        self.facts.learnt.reads_words |= self.learnt.reads_words;
        self.facts.learnt.uses_command_line |= self.learnt.uses_command_line;
        self.facts.learnt.is_interrupted |= self.program.interrupts.matter;
        if is_news || known != self.facts.learnt || self.functions.guessed_wrong() {
            return Ok(true);
        }
        if self.questions.is_empty() && !self.has_storage_notes() {
            return Ok(false);
        }
        let pointers = Pointers::new(&self.program, &Vec::from_iter(self.program.procedures.ids()));
        let news = self.analyse_storage(&pointers);
        let answers = if news.changes_code() { Answers::default() } else { self.review(pointers)? };
        if self.learn_storage(news) {
            return Ok(true);
        }
        self.facts.answers = Some(answers).filter(|answers| !answers.is_empty());
        Ok(self.facts.answers.is_some())
    }

    pub(crate) fn into_facts(mut self) -> Facts {
        self.mark_converted_functions();
        Facts { functions: Some(self.functions.all), ..self.facts }
    }
}
