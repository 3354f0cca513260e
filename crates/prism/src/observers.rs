//! Rewrites a model's text so that automata over its events run beside it, each as a module.
//!
//! Every unlabelled command gets an action of its own. The branches of a command cannot have
//! different actions without changing the probabilities, so a module notes in a variable which
//! branch it took, and the automata follow one step behind.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt::Write;

use wherefore_source::{Diagnostic, Sources, Span};
use wherefore_system::explanation::Automaton;

use crate::Prism;
use crate::syntax::{Body, Command, Form, ModelFile, Module, Name, parse_expression};

struct Rewriter<'a> {
    file: &'a ModelFile,
    sources: &'a Sources,
    /// Starts every new name. The model has it nowhere.
    prefix: String,
    /// Each with the text that replaces it.
    edits: Vec<(Span, String)>,
    actions: Vec<String>,
}

impl Prism {
    /// Whether all steps with this action are one event, which has its name.
    pub fn is_whole_action(&self, name: &str) -> bool {
        let model = self.commands();
        let rules = model.rules.iter().filter(|rule| rule.action.as_deref() == Some(name));
        let commands = rules.flat_map(|rule| &rule.groups).flat_map(|&group| model.group(group));
        commands.map(|command| command.branches.len()).max() == Some(1)
    }

    /// `hazard` is a condition. The label `wf_cause_N` says that it has been reached and that
    /// automaton N, from 1, has matched. The actions in `ruled_out` never happen.
    pub fn with_observers(
        &self,
        file: &ModelFile,
        sources: &Sources,
        hazard: Span,
        automata: &[Automaton],
        ruled_out: &[&str],
    ) -> Result<String, Diagnostic> {
        if file.system.is_some() {
            return Err(Diagnostic::general("a model with a `system` block cannot be exported"));
        }
        let text = sources.text(file.span);
        let prefix = (0..)
            .map(|count| format!("wf{}_", "x".repeat(count)))
            .find(|prefix| !text.contains(prefix))
            .unwrap_or_default();
        let mut rewriter =
            Rewriter { file, sources, prefix, edits: Vec::new(), actions: Vec::new() };
        (0..file.modules.len()).for_each(|module| rewriter.rewrite(module));
        rewriter.extend_initial(automata);
        let p = &rewriter.prefix;
        let mut out = format!(
            "// The model with one module for each cause. Runs stop at the hazard, and unlabelled commands now\n\
             // have actions. The probability of cause 1 within T is P=? [ F<=T \"{p}cause_1\" ].\n\n{}\n\n",
            rewriter.edited()
        );
        let _ = writeln!(
            out,
            "formula {p}hazard = {};\nlabel \"{p}hazard\" = {p}hazard;\n",
            rewriter.without_labels(hazard)?
        );
        let _ = writeln!(
            out,
            "module {p}recorder\n  {p}action : [0..{}]{};",
            rewriter.actions.len().max(1),
            rewriter.start(0)
        );
        (1..).zip(&rewriter.actions).for_each(|(number, action)| {
            let guard = if ruled_out.contains(&action.as_str()) {
                "false".into()
            } else {
                format!("!{p}hazard")
            };
            _ = writeln!(out, "  [{action}] {guard} -> ({p}action'={number});")
        });
        out += "endmodule\n\n// Whether the last step was this event.\n";
        for event in automata
            .iter()
            .flat_map(|automaton| automaton.letters.concat())
            .collect::<BTreeSet<u32>>()
        {
            let parts: Vec<String> = self
                .participants(event)
                .iter()
                .map(|(module, branches)| rewriter.took(*module, branches))
                .collect();
            let _ = writeln!(
                out,
                "formula {p}event_{event} = {}; // {}",
                parts.join(" & "),
                self.describe(event, sources).name.replace('\n', " ")
            );
        }
        (1..)
            .zip(automata)
            .for_each(|(number, automaton)| rewriter.observer(&mut out, number, automaton));
        Ok(out)
    }
}

impl<'a> Rewriter<'a> {
    /// The module whose text a module has, and the names that it changes.
    fn written(&self, module: usize) -> (usize, &'a [Command], &'a [(Name, Name)]) {
        match &self.file.modules[module].body {
            Body::Written { commands, .. } => (module, commands, &[]),
            Body::Renamed { base, renaming } => {
                let base = self.file.modules.iter().position(|other| {
                    other.name.text == base.text && matches!(other.body, Body::Written { .. })
                });
                base.map_or((module, &[][..], &[][..]), |base| {
                    (base, self.written(base).1, renaming)
                })
            }
        }
    }

    fn action(&self, module: usize, index: usize) -> String {
        let (_, commands, renaming) = self.written(module);
        match &commands[index].action {
            Some(action) => renaming
                .iter()
                .find(|pair| pair.0.text == action.text)
                .map_or(action, |pair| &pair.1)
                .text
                .clone(),
            None => format!("{}{}_{}", self.prefix, self.file.modules[module].name.text, index + 1),
        }
    }

    fn branch_variable(&self, module: usize) -> String {
        format!("{}branch_{}", self.prefix, self.file.modules[module].name.text)
    }

    /// The branches that their action does not tell apart, each with a number from 1.
    fn marks(commands: &[Command]) -> BTreeMap<Span, usize> {
        let shares = |command: &Command| {
            let same = |other: &&Command| {
                other
                    .action
                    .as_ref()
                    .zip(command.action.as_ref())
                    .is_some_and(|(a, b)| a.text == b.text)
            };
            command.branches.len() > 1 || commands.iter().filter(same).count() > 1
        };
        commands
            .iter()
            .filter(|command| shares(command))
            .flat_map(|command| &command.branches)
            .map(|branch| branch.span)
            .zip(1..)
            .collect()
    }

    fn rewrite(&mut self, module: usize) {
        let (Module { name, span, .. }, (base, commands, _)) =
            (&self.file.modules[module], self.written(module));
        let (marks, variable) = (Self::marks(commands), self.branch_variable(module));
        let actions: Vec<String> =
            (0..commands.len()).map(|index| self.action(module, index)).collect();
        let unlabelled = (0..commands.len()).filter(|&index| commands[index].action.is_none());
        if base != module {
            let mut pairs: Vec<String> = unlabelled
                .map(|index| format!("{}={}, ", self.action(base, index), actions[index]))
                .collect();
            pairs.extend(
                (!marks.is_empty()).then(|| format!("{}={variable}, ", self.branch_variable(base))),
            );
            self.insert_after_bracket(Span { start: name.span.end, end: span.end }, pairs.concat());
        } else {
            unlabelled.for_each(|index| {
                self.insert_after_bracket(commands[index].span, actions[index].clone())
            });
            let declaration = format!("\n  {variable} : [0..{}]{};", marks.len(), self.start(0));
            self.edits.extend(
                (!marks.is_empty())
                    .then_some((Span { start: name.span.end, ..name.span }, declaration)),
            );
            for branch in
                commands.iter().flat_map(|command| &command.branches).filter(|_| !marks.is_empty())
            {
                let note = format!("({variable}'={})", marks.get(&branch.span).unwrap_or(&0));
                let text = if branch.updates.is_empty() {
                    note
                } else {
                    format!("{} & {note}", self.sources.text(branch.span))
                };
                self.edits.push((branch.span, text));
            }
        }
        for action in actions {
            self.actions.extend((!self.actions.contains(&action)).then_some(action));
        }
    }

    /// A new variable's initial value, which may stand at its declaration only without an `init` block.
    fn start(&self, value: u32) -> String {
        if self.file.initial.is_some() { String::new() } else { format!(" init {value}") }
    }

    fn extend_initial(&mut self, automata: &[Automaton]) {
        let Some(initial) = &self.file.initial else { return };
        let p = &self.prefix;
        let mut text = format!("({}) & {p}action=0", self.sources.text(initial.span));
        for module in 0..self.file.modules.len() {
            if !Self::marks(self.written(module).1).is_empty() {
                let _ = write!(text, " & {}=0", self.branch_variable(module));
            }
        }
        for (number, automaton) in (1..).zip(automata) {
            let _ = write!(text, " & {p}state_{number}={}", automaton.start);
        }
        self.edits.push((initial.span, text));
    }

    fn insert_after_bracket(&mut self, span: Span, text: String) {
        let at =
            span.start + self.sources.text(span).find('[').map_or(0, |offset| offset as u32 + 1);
        self.edits.push((Span { start: at, end: at }, text));
    }

    fn edited(&self) -> String {
        replaced(self.sources, self.file.span, self.edits.clone()).trim_end().to_owned()
    }

    /// A guard may not name a label, so each stands there as its definition.
    fn without_labels(&self, condition: Span) -> Result<String, Diagnostic> {
        let (expression, mut edits) = (parse_expression(self.sources, condition)?, Vec::new());
        let mut pending = vec![&expression];
        while let Some(part) = pending.pop() {
            match &part.form {
                Form::Apply(_, operands) => pending.extend(operands),
                Form::Quoted(name) => {
                    let label =
                        self.file.definitions.labels.iter().find(|label| label.0.text == *name);
                    let label = label.ok_or_else(|| {
                        Diagnostic::error(part.span, "only the model's own labels can be exported")
                    })?;
                    edits.push((part.span, format!("({})", self.sources.text(label.1.span))));
                }
                _ => {}
            }
        }
        Ok(format!("({})", replaced(self.sources, condition, edits)))
    }

    /// The condition that a module took one of these branches in the last step.
    fn took(&self, module: usize, branches: &[Span]) -> String {
        let commands = self.written(module).1;
        let marks = Self::marks(commands);
        let each = commands.iter().enumerate().flat_map(|(index, command)| {
            command.branches.iter().map(move |branch| (index, branch.span))
        });
        let cases = each.filter(|(_, span)| branches.contains(span)).map(|(index, span)| {
            let number = self
                .actions
                .iter()
                .position(|action| *action == self.action(module, index))
                .map_or(0, |at| at + 1);
            let mark =
                marks.get(&span).map(|mark| format!(" & {}={mark}", self.branch_variable(module)));
            format!("{}action={number}{}", self.prefix, mark.unwrap_or_default())
        });
        format!("({})", cases.collect::<Vec<_>>().join(" | "))
    }

    fn observer(&self, out: &mut String, number: usize, automaton: &Automaton) {
        let (p, Automaton { start, matched, moves, .. }) = (&self.prefix, automaton);
        let (state, next) = (format!("{p}state_{number}"), format!("{p}next_{number}"));
        let _ =
            writeln!(out, "\nformula {next} = {};", self.table(automaton, &state, 0..moves.len()));
        let _ = writeln!(
            out,
            "module {p}cause_{number}\n  {state} : [0..{}]{};",
            moves.len() - 1,
            self.start(*start)
        );
        self.actions
            .iter()
            .for_each(|action| _ = writeln!(out, "  [{action}] true -> ({state}'={next});"));
        let _ =
            writeln!(out, "endmodule\nlabel \"{p}cause_{number}\" = {p}hazard & {next}={matched};");
    }

    /// The next state, by halving the states, since tools limit the depth of an expression.
    fn table(
        &self,
        automaton: &Automaton,
        variable: &str,
        states: std::ops::Range<usize>,
    ) -> String {
        if states.len() > 1 {
            let middle = states.start + states.len() / 2;
            let [low, high] = [states.start..middle, middle..states.end]
                .map(|half| self.table(automaton, variable, half));
            return format!("({variable}<{middle} ? {low} :\n  {high})");
        }
        let changes = automaton
            .letters
            .iter()
            .zip(&automaton.moves[states.start])
            .filter(|entry| *entry.1 as usize != states.start);
        changes.fold(states.start.to_string(), |otherwise, (events, next)| {
            let events: Vec<String> =
                events.iter().map(|event| format!("{}event_{event}", self.prefix)).collect();
            format!("(({}) ? {next} : {otherwise})", events.join(" | "))
        })
    }
}

fn replaced(sources: &Sources, whole: Span, mut edits: Vec<(Span, String)>) -> String {
    edits.sort();
    let (mut text, mut done) = (String::new(), whole.start);
    for (span, new) in edits {
        text += sources.text(Span { start: done, end: span.start });
        text += &new;
        done = span.end;
    }
    text + sources.text(Span { start: done, end: whole.end })
}
