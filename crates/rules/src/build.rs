//! Makes a rule system of a program and the formulas about it.

use rustc_hash::FxHashMap;
use wherefore_ltl::Formula;
use wherefore_program::interpret::{Fault, Overflow};
use wherefore_program::{Action, Expr, Language, Platform, Program, Terminator, UnaryOp};
use wherefore_source::{Diagnostic, FileId, Sources, Span};
use wherefore_system::Assumption;

use crate::RuleSystem;
use crate::alphabet::{Alphabet, Atoms, Condition, Conjoiner, Mapping, Names, Vocabulary};
use crate::code::{State, Usage, compile};
use crate::prepare::{self, Invariant, Start};
use crate::range::can_overflow;
use crate::runs::{Runs, is_in_rers_spelling, pulse_name};

#[derive(Clone, Debug, Default)]
pub struct Settings {
    pub platform: Platform,
    pub mapping: Option<Mapping>,
    /// The names that a property file declares.
    pub inputs: Vec<String>,
    pub outputs: Vec<String>,
    /// Only runs that satisfy these count.
    pub assumptions: Vec<Formula>,
    /// By default, the spelling of each formula decides.
    pub runs: Option<Runs>,
    /// The file in which an assertion's id needs no file name.
    pub main_file: Option<FileId>,
    /// Whether every byte of the output matters, and not just the lines that formulas name.
    pub is_compared: bool,
    /// Whether each row of a table of rules gets a branch, as a diagnosis needs.
    pub tests_rows: bool,
}

impl Settings {
    fn runs(&self) -> Option<Runs> {
        let is_declared = self.mapping.is_some() || !self.inputs.is_empty();
        let by_scan = self.platform.scans.first().map(|_| Runs::All);
        by_scan.or(self.runs).or(is_declared.then_some(Runs::Infinite))
    }

    fn is_rers(&self, program: &Program, formulas: &[&Formula]) -> bool {
        let is_numbered = |label: &String| {
            label.strip_prefix("error_").is_some_and(|it| it.parse::<u32>().is_ok())
        };
        let by_spelling = !formulas.is_empty() && formulas.iter().all(|it| is_in_rers_spelling(it));
        let is_declared = self.mapping.is_some() || !self.inputs.is_empty();
        program.errors.values().iter().any(|error| error.label.as_ref().is_some_and(is_numbered))
            || (self.platform.scans.is_empty() && (by_spelling || is_declared))
    }
}

/// The tables of a system and of its steppers have this much for each cell, in all.
const BYTES_PER_CELL: u64 = 400;

impl RuleSystem {
    /// About how much memory its variables will take, which is allocated before any budget is polled.
    pub fn bytes_for(program: &Program) -> usize {
        let cells = program.variables.values().iter().filter_map(|it| it.shape.cells());
        let large = cells.filter(|&cells| cells > 1).fold(0, u64::saturating_add);
        // Beyond the limit on cells, the program is refused instead.
        if large > crate::code::MAX_CELLS { 0 } else { (large * BYTES_PER_CELL) as usize }
    }

    /// `formulas` are all that will be checked, since their atoms decide what a step must show. The
    /// program's front end must have compiled their atoms.
    pub fn new<'f>(
        program: Program,
        sources: &Sources,
        settings: &Settings,
        formulas: impl IntoIterator<Item = &'f Formula>,
    ) -> Result<Self, Diagnostic> {
        let formulas: Vec<&Formula> = formulas.into_iter().collect();
        let is_rers = settings.is_rers(&program, &formulas);
        let may_trap =
            program.language == Language::C && !is_rers && has_signed_arithmetic(&program);
        let copy = may_trap.then(|| program.clone());
        let mut system =
            Self::build(program, sources, settings, &formulas, (is_rers, Overflow::Wrap))?;
        system.check_atoms(formulas.iter().copied().chain(&settings.assumptions))?;
        system.check_timed(&formulas)?;
        for error in prepare::guarded_assertions(&system.program) {
            let id = system.error_id(error);
            system.guarded_assertions.entry(id).or_default().push(error);
        }
        if let Some(program) = copy {
            let trapping = Self::build(program, sources, settings, &[], (false, Overflow::Fault))?;
            system.trapping = trapping.may_raise(Fault::Overflow).then(|| trapping.into());
        }
        Ok(system)
    }

    fn build(
        mut program: Program,
        sources: &Sources,
        settings: &Settings,
        formulas: &[&Formula],
        (is_rers, overflow): (bool, Overflow),
    ) -> Result<Self, Diagnostic> {
        let (entry, scans) = prepare::entry(&mut program, &settings.platform)?;
        prepare::spell_out_clobbers(&mut program, entry, settings.is_compared);
        let observed = prepare::observed_cells(&mut program, &settings.platform.observed)?;
        if settings.is_compared && !settings.platform.observed.is_empty() {
            program.assumptions.insert(Assumption::Observed(settings.platform.observed.clone()));
        }
        let all = || formulas.iter().copied().chain(&settings.assumptions);
        let has_formulas = all().next().is_some();
        let vocabulary =
            if has_formulas { Vocabulary::of(&program) } else { Vocabulary::default() };
        let steps = all().map(Formula::steps).max().unwrap_or(0);
        let mut atoms =
            Atoms { are_timed: all().any(Formula::is_timed), steps, ..Atoms::default() };
        all()
            .flat_map(Formula::atoms)
            .try_for_each(|atom| atoms.add(&mut program, &vocabulary, atom))?;
        let watched: Vec<_> =
            atoms.conditions.iter().flat_map(|it| it.volatile_cells.clone()).collect();
        let (texts, invariants): (Vec<_>, Vec<_>) =
            watched_invariants(&mut program, &atoms, formulas).into_iter().unzip();
        let mut reactor = prepare::prepare(
            &mut program,
            entry,
            overflow,
            &watched,
            &invariants,
            &observed,
            settings.tests_rows,
        )?;
        let mut pulses = 0;
        for (text, &flag) in texts.into_iter().zip(&reactor.pulses) {
            let Some(holds) = flag.map(|flag| program.place_of(flag)) else {
                continue;
            };
            pulses |= 1
                << atoms.add_condition(Condition {
                    text,
                    holds,
                    span: Span::NONE,
                    volatile_cells: Vec::new(),
                })?;
        }
        let start = Start::new(&mut program, &mut reactor, settings.is_compared)?;
        let needs_text = settings.is_compared || !atoms.letters.is_empty();
        let code = compile(&program, &reactor, &start, &atoms.conditions, needs_text)?;
        let state = State::of(&code);
        let usage = Usage::of(&program, &start, &code, &state);
        let letters = atoms.letters.iter().map(|atom| atom.text.clone()).collect();
        let names =
            Names::new(&program, (&start, &code, &state, &usage), settings, (letters, is_rers));
        let alphabet = Alphabet::new(&program, &start, &code, &usage, &names);
        Ok(Self {
            program,
            sources: sources.clone(),
            main_file: settings.main_file,
            scans,
            reactor,
            start,
            code,
            state,
            usage,
            names,
            vocabulary,
            alphabet,
            atoms,
            assumptions: settings.assumptions.clone(),
            runs: settings.runs(),
            is_rers,
            pulses,
            has_hazard_condition: false,
            guarded_assertions: FxHashMap::default(),
            trapping: None,
        })
    }
}

/// The invariants of formulas that are made of conditions, each with the name of its watch.
fn watched_invariants(
    program: &mut Program,
    atoms: &Atoms,
    formulas: &[&Formula],
) -> Vec<(String, Invariant)> {
    let mut found: Vec<(String, Invariant)> = Vec::new();
    let has_conditions = !atoms.conditions.is_empty();
    for condition in formulas.iter().filter(|_| has_conditions).flat_map(|it| it.invariants()) {
        let bits = condition.atoms().iter().map(|atom| atoms.bit_of(&atom.text));
        let (bits, name) = (bits.collect::<Option<Vec<usize>>>(), pulse_name(&condition));
        if let Some(bits) = bits.filter(|_| found.iter().all(|known| known.0 != name)) {
            let cells =
                bits.into_iter().flat_map(|bit| atoms.conditions[bit].volatile_cells.clone());
            let holds = condition.fold(&mut Conjoiner { program, atoms });
            found.push((name, Invariant { holds, cells: cells.collect() }));
        }
    }
    found
}

/// Also counts a conversion from floating point, which may not fit.
fn has_signed_arithmetic(program: &Program) -> bool {
    let (mut found, mut converts) = (false, false);
    let mut visit = |root| {
        program.exprs.walk(root, &mut |id, expr| {
            let op = match expr {
                Expr::Binary(op, ..) => op,
                Expr::Unary(UnaryOp::Negate, _) => wherefore_program::BinaryOp::Subtract,
                _ => return,
            };
            found |= can_overflow(op, program.exprs.ty(id));
        });
    };
    for block in program.procedures.values().iter().flat_map(|it| it.blocks.values()) {
        for action in block.statements.iter().map(|it| &it.action) {
            action.for_each_operand(&mut visit);
            Action::target(action).into_iter().for_each(&mut visit);
        }
        block.terminator.operand().into_iter().for_each(&mut visit);
        converts |= matches!(block.terminator, Terminator::Fault(Fault::Overflow, _));
    }
    found || converts
}
