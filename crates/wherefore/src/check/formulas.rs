//! Reads the formulas about a controller together with its program.
//!
//! The program's front end compiles the atoms, and their types decide what `&`, `|` and `->` mean,
//! and so what the atoms are. If that brings up new texts, the program is lowered again with them.

use std::cell::RefCell;
use std::collections::BTreeSet;

use wherefore_ltl::{Formula, PropertyFile, Sort, Sorts, parse_typed, read_properties};
use wherefore_program::Program;
use wherefore_source::{Diagnostic, FileId, Sources, Span};

use super::lower::lower_with;
use crate::job::Job;
use crate::language::Language;

#[derive(Clone)]
pub(crate) struct Formulas {
    pub(crate) file: Option<PropertyFile>,
    pub(crate) properties: Vec<Formula>,
    pub(crate) assumptions: Vec<Formula>,
    /// That a hazard never happens. The hazard may also be an id, which need not be a formula.
    pub(crate) safety: Option<Result<Formula, Diagnostic>>,
    /// Whether the hazard is a condition, not a formula.
    pub(crate) is_condition: bool,
}

struct Texts {
    file: Option<FileId>,
    properties: Vec<Span>,
    assumptions: Vec<Span>,
    hazard: Option<Span>,
}

pub(crate) fn lower_with_formulas(
    job: &mut Job,
    (file, language): (FileId, Language),
    hazard: Option<&str>,
) -> Result<(Program, Formulas), Diagnostic> {
    let texts = Texts::add(job, hazard)?;
    let (before, asked) = (job.sources.clone(), RefCell::new(BTreeSet::new()));
    let mut lowered: Option<(Program, usize)> = None;
    loop {
        let sorts = |text: &str| {
            asked.borrow_mut().insert(text.to_owned());
            let sort = lowered.as_ref().and_then(|it| wherefore_rules::sort_of(&it.0, text));
            sort.unwrap_or(Sort::Foreign)
        };
        let formulas = texts.parse(&before, &sorts);
        let mut asked = asked.borrow_mut();
        let atoms = formulas.iter().flat_map(Formulas::all).flat_map(Formula::atoms);
        asked.extend(atoms.map(|atom| atom.text.clone()));
        if let Some((program, _)) = lowered.take().filter(|it| it.1 == asked.len()) {
            return Ok((program, formulas?));
        }
        job.sources = before.clone();
        let conditions: Vec<String> = asked.iter().cloned().collect();
        lowered = Some((lower_with(job, file, language, &conditions)?, conditions.len()));
    }
}

impl Texts {
    fn add(job: &mut Job, hazard: Option<&str>) -> Result<Self, Diagnostic> {
        let options = job.options.clone();
        let file = options.properties.as_ref().filter(|_| options.programs.specification.is_none());
        let file = file.map(|path| job.load(path)).transpose()?;
        let mut add =
            |option, texts: &[String]| texts.iter().map(|it| job.add_text(option, it)).collect();
        let (properties, assumptions) =
            (add("--property", &options.property), add("--assume", &options.rules.assume));
        let hazard = hazard.map(|text| job.add_text("--hazard", text));
        Ok(Self { file, properties, assumptions, hazard })
    }

    fn parse(&self, sources: &Sources, sorts: Sorts) -> Result<Formulas, Diagnostic> {
        let parse = |&span: &Span| parse_typed(sources, span, sorts);
        let hazard = self.hazard.as_ref().map(parse);
        let is_condition = matches!(&hazard, Some(Ok(formula)) if !formula.is_temporal());
        Ok(Formulas {
            file: self.file.map(|file| read_properties(sources, file, sorts)).transpose()?,
            properties: self.properties.iter().map(parse).collect::<Result<_, _>>()?,
            assumptions: self.assumptions.iter().map(parse).collect::<Result<_, _>>()?,
            safety: hazard
                .map(|it| it.and_then(|it| if is_condition { it.never() } else { Ok(it) })),
            is_condition,
        })
    }
}

impl Formulas {
    fn all(&self) -> impl Iterator<Item = &Formula> {
        let listed = self.file.iter().flat_map(|file| &file.properties).map(|it| &it.formula);
        listed.chain(&self.properties).chain(&self.assumptions).chain(self.safety.iter().flatten())
    }
}
