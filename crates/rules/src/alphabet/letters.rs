//! Refuses the atoms that name nothing, or two things.

use wherefore_ltl::{Atom, Form, Formula, Untimed};
use wherefore_program::Mistake;
use wherefore_source::{Diagnostic, nearest_name};

use super::atoms::{is_word, refusal};
use crate::RuleSystem;

/// Whether a name is like `iA` or `oZ`.
pub(crate) fn is_rers_letter(text: &str) -> bool {
    matches!(text.as_bytes(), [b'i' | b'o', b'A'..=b'Z'])
}

impl RuleSystem {
    pub(crate) fn check_atoms<'f>(
        &self,
        formulas: impl Iterator<Item = &'f Formula>,
    ) -> Result<(), Diagnostic> {
        if let Some(stranger) =
            self.atoms.letters.iter().find(|atom| !self.may_be_letter(&atom.text))
        {
            return Err(self.stranger(stranger));
        }
        for atom in formulas.flat_map(Formula::atoms).filter(|atom| atom.form == Form::BitTest) {
            let words = atom.text.split(|c: char| !c.is_alphanumeric() && c != '_');
            let mut names = words.filter(|word| word.starts_with(char::is_alphabetic));
            if let Some(name) = names.find(|name| self.names.is_constant(name)) {
                let message = format!("`{name}` may be a mask here, or an input or an output");
                let help =
                    format!("write `&&` or `||` for logic, or `({}) != 0` for bits", atom.text);
                return Err(Diagnostic::error(atom.span, message).with_help(help));
            }
        }
        Ok(())
    }

    /// Refuses what no engine could watch, before any has started.
    pub(crate) fn check_timed(&self, formulas: &[&Formula]) -> Result<(), Diagnostic> {
        let all = formulas.iter().copied().chain(&self.assumptions);
        let mut letters = all.flat_map(Formula::letters_of_yesterday);
        if let Some(atom) = letters.find(|atom| self.atoms.bit_of(&atom.text).is_some()) {
            let message = format!("after `Y`, `{}` reads as an input or an output", atom.text);
            return Err(Diagnostic::error(atom.span, message)
                .with_help("write a condition without quotes, and a constant in a comparison"));
        }
        formulas.iter().try_for_each(|it| Untimed::for_violations(it).map(drop))?;
        self.assumptions.iter().try_for_each(|it| Untimed::for_models(it).map(drop))
    }

    /// Whether the program or a declaration has an input or an output of just this name.
    pub(crate) fn has_letter(&self, name: &str) -> bool {
        let bare = name.strip_prefix('o').unwrap_or(name);
        let mut sites = 0..self.code.sites.len() as u32;
        self.names.fixed().any(|known| known == name)
            || [name, bare, &format!("o{name}")].iter().any(|text| self.vocabulary.has_line(text))
            || sites.any(|site| self.names.input_called(&self.program, site, name).is_some())
    }

    fn may_be_letter(&self, name: &str) -> bool {
        let bare = name.strip_prefix('o').filter(|rest| !rest.is_empty()).unwrap_or(name);
        let is_numbered = |number: i32| {
            self.names.output_aliases(&number.to_string()).iter().any(|it| it == name)
        };
        if let Some(is_known) = self.names.observed.knows(name) {
            return is_known;
        }
        self.has_letter(name)
            || is_rers_letter(name)
            || (1..=26).any(is_numbered)
            || [name, bare].iter().any(|text| self.vocabulary.may_print(text))
    }

    fn stranger(&self, atom: &Atom) -> Diagnostic {
        let Atom { text, span, form, .. } = atom;
        match self.program.conditions.by_text.get(text) {
            Some(Ok(_)) if text.starts_with(char::is_alphabetic) => {
                let message =
                    format!("`{text}` is a constant, but not one that is read or printed");
                return Diagnostic::error(*span, message).with_help(format!(
                    "compare it with a variable, as in `x == {text}` or `(x & {text}) != 0`"
                ));
            }
            Some(Err(Mistake::UnknownName(_))) if is_word(text) && !text.contains('.') => {}
            Some(Err(mistake)) if *form != Form::Quoted => {
                return refusal(&self.program, atom, mistake);
            }
            _ => {}
        }
        let named: Vec<String> = self.names.fixed().chain(self.names.constants()).collect();
        let variables = self.program.conditions.names.iter();
        let known =
            named.iter().chain(variables).map(String::as_str).chain(self.vocabulary.texts());
        let error = Diagnostic::error(
            *span,
            format!("`{text}` is no variable, input or output of the program"),
        );
        match nearest_name(text, known.filter(|name| !name.is_empty())) {
            Some(nearest) => error.with_help(format!("the nearest name is `{nearest}`")),
            None => error,
        }
    }
}
