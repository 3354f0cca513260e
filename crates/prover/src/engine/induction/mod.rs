//! Guess and check. Runs on small sizes and the program's own conditions suggest lemmas: polynomial
//! equalities, bounds, congruences, and facts about ranges of cells. Those that are inductive together
//! then hold for every size, and strengthen k-induction.

mod cells;
mod concise;
mod equalities;
mod hints;
mod prune;
mod reductions;
mod rows;
mod sample;
mod scalars;
mod shrink;
mod templates;
mod witnesses;

use wherefore_flow::Flow;
use wherefore_smt::{Term, Terms};

use crate::oracle::Oracle;
use crate::proof::{Checked, Checker, Induction, Invariants};
use crate::worker::{GiveUp, Worker};
use hints::Hints;
use shrink::Shrunk;
use witnesses::Witnesses;

use crate::tuning::{GUESS_WORK, INDUCTION_PATIENCE, MAX_INDUCTION_DEPTH, SMALL_LEMMA};

/// How hard one attempt looks for lemmas.
#[derive(Clone, Copy)]
struct Attempt {
    /// Whether the samples come from the program with its large constants made small.
    shrinks: bool,
    /// Whether to guess implications too, which are many.
    has_cases: bool,
    runs: u64,
    /// How many ever narrower ranges are tried for the claims that come from the goals.
    layers: usize,
    /// Whether products are left uninterpreted.
    is_hasty: bool,
}

const ATTEMPTS: [Attempt; 4] = [
    Attempt { shrinks: true, has_cases: false, runs: 60, layers: 1, is_hasty: true },
    Attempt { shrinks: true, has_cases: true, runs: 150, layers: 2, is_hasty: true },
    Attempt { shrinks: false, has_cases: true, runs: 100, layers: 2, is_hasty: true },
    Attempt { shrinks: true, has_cases: true, runs: 600, layers: 5, is_hasty: false },
];
const LAST_STAGE: u8 = 2;

struct Prover<'a, 'w> {
    checker: Checker<'a, 'w>,
    /// Inductive by the word of this engine. The checker has its own say before a verdict.
    known: Invariants,
}

pub(super) fn run(worker: &Worker<'_>) -> Result<(), GiveUp> {
    let mut flow = worker.board.flow(worker)?.clone();
    let (witnesses, flow) = (Witnesses::add_to(&mut flow), &flow);
    let (mut terms, mut oracle) = (flow.terms.clone(), Oracle::new(worker, INDUCTION_PATIENCE));
    let mut prover = Prover {
        checker: Checker { flow, terms: &mut terms, oracle: &mut oracle },
        known: Invariants::new(),
    };
    prover.checker.oracle.is_hasty = true;
    prover.conclude(0)?;
    let hints = Hints::gather(&mut prover.checker, witnesses)?;
    for (position, attempt) in ATTEMPTS.into_iter().enumerate() {
        let guesses = guess(flow, prover.checker.terms, worker, &hints, attempt)?;
        worker.progress(format_args!("{} guesses", guesses.values().map(Vec::len).sum::<usize>()));
        prover.checker.oracle.is_hasty = attempt.is_hasty;
        for stage in 0..=LAST_STAGE {
            let mut some = guesses.clone();
            some.values_mut()
                .for_each(|all| all.retain(|&it| stage_of(prover.checker.terms, it) <= stage));
            prover.learn(some)?;
        }
        if position == 0 {
            prover.conclude(1)?;
        } else if position == 1 {
            let polyhedra = super::cegar::coarse_invariants(flow, prover.checker.terms, worker)?;
            prover.learn(polyhedra)?;
            prover.checker.oracle.is_hasty = false;
            prover.conclude(0)?;
            prover.conclude(2)?;
        }
        prover.checker.oracle.patience += INDUCTION_PATIENCE;
    }
    for depth in std::iter::successors(Some(1), |depth| Some(depth * 2))
        .take_while(|&it| it <= MAX_INDUCTION_DEPTH)
    {
        worker.progress(format_args!("k-induction with k = {}", depth + 1));
        prover.checker.oracle.patience = worker.budget.work();
        prover.conclude(depth)?;
    }
    Err(GiveUp::because("no inductive invariant was found"))
}

/// Cheap guesses are tried first, and may do alone: linear ones without arrays, then small ones
/// about one array.
fn stage_of(terms: &Terms, lemma: Term) -> u8 {
    let all = terms.subterms([lemma]);
    match all.iter().filter(|&&it| terms.is_array(it)).count() {
        _ if all.iter().any(|&it| terms.is_nonlinear(it)) => LAST_STAGE,
        0 => 0,
        1 if all.len() <= SMALL_LEMMA => 1,
        _ => LAST_STAGE,
    }
}

fn guess(
    flow: &Flow,
    terms: &mut Terms,
    worker: &Worker<'_>,
    hints: &Hints,
    attempt: Attempt,
) -> Result<Invariants, GiveUp> {
    let mut shrunk = Shrunk::new(flow, terms, attempt.shrinks);
    let mut samples = sample::collect(flow, terms, &shrunk, attempt.runs, worker)?;
    let mut guesses = Invariants::new();
    for node in flow.cutpoints().into_iter().skip(1) {
        let (samples, hints) =
            (samples.remove(&node).unwrap_or_default(), hints.at(flow, terms, &mut shrunk, node));
        let mut lemmas = scalars::guess(terms, &hints, &samples, attempt.has_cases);
        worker.budget.count(GUESS_WORK * samples.len() as u64);
        worker.poll_with(terms)?;
        lemmas.extend(cells::guess(flow, terms, &hints, &samples, attempt, worker)?);
        guesses
            .insert(node, lemmas.into_iter().map(|lemma| shrunk.restore(terms, lemma)).collect());
    }
    Ok(guesses)
}

impl Prover<'_, '_> {
    fn learn(&mut self, guesses: Invariants) -> Result<(), GiveUp> {
        let learnt = prune::inductive_part(&mut self.checker, &mut self.known, guesses)?;
        self.checker.oracle.worker.progress(format_args!("{learnt} more lemmas are inductive"));
        if learnt > 0 { self.conclude(0) } else { Ok(()) }
    }

    fn conclude(&mut self, depth: usize) -> Result<(), GiveUp> {
        let board = self.checker.oracle.worker.board;
        board.check_provable()?;
        let hopeful =
            self.checker.safe_if_invariant(&self.known, &board.open_properties(), depth)?;
        if hopeful.is_empty() {
            return Ok(());
        }
        let patience = self.checker.oracle.patience;
        let concise = concise::needed(&mut self.checker, &self.known, &hopeful, depth)?;
        self.checker.oracle.patience *= 3;
        for invariants in concise.into_iter().chain([self.known.clone()]) {
            if let Some(checked) = self.check(invariants)? {
                let kind = if depth == 0 {
                    "induction".into()
                } else {
                    format!("k-induction with k = {}", depth + 1)
                };
                let method = format!("{kind}, checked by SMT");
                let argument = self.checker.argument(&checked, &hopeful, depth, method)?;
                board.holds(&argument)?;
                if argument.properties() == hopeful {
                    break;
                }
            }
        }
        self.checker.oracle.patience = patience;
        Ok(board.budget.check()?)
    }

    /// Lemmas about cells are used only at some indices, so a sound set of them can still fail.
    fn check(&mut self, invariants: Invariants) -> Result<Option<Checked>, GiveUp> {
        Ok(if let Induction::Holds(checked) = self.checker.inductive(invariants)? {
            Some(checked)
        } else {
            None
        })
    }
}
