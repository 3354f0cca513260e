//! Questions to Z3, within a budget.

use std::fmt::Write;
use std::sync::mpsc::{RecvTimeoutError, channel};
use std::time::{Duration, Instant};

use rustc_hash::FxHashSet;
use wherefore_system::{Budget, Stop};

use crate::library::Context;
use crate::print::{MAX_WIDTH, Printer};
use crate::{Missing, Model, Node, Term, Terms};

const WATCH_INTERVAL: Duration = Duration::from_millis(4);
/// Bit-vector formulas relate each pair of reads that may meet, up to this many pairs.
const MAX_READ_PAIRS: usize = 200_000;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Theory {
    /// Exact but for bit operations, so a model of a formula with those may be none.
    Integers,
    BitVectors,
}

#[derive(Clone, Debug)]
pub enum Answer {
    Satisfiable(Model),
    Unsatisfiable,
    Unknown,
}

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Failure {
    #[error(transparent)]
    Missing(#[from] Missing),
    #[error(transparent)]
    Stopped(#[from] Stop),
    #[error("Z3 refused a formula: {0}")]
    Refused(String),
}

/// All questions to one solver are about terms of one arena.
pub struct Solver {
    theory: Theory,
    /// Made when it is first needed, and again after an interrupt, which may leave it unusable.
    context: Option<Context>,
    declared: FxHashSet<Term>,
    /// Whether a scope of the last question is still open.
    in_scope: bool,
    switches: usize,
    /// How long one question may take before its answer is `Unknown`.
    pub patience: Option<Duration>,
}

impl Solver {
    pub fn new(theory: Theory) -> Self {
        Self {
            theory,
            context: None,
            declared: FxHashSet::default(),
            in_scope: false,
            switches: 0,
            patience: None,
        }
    }

    /// Asks about one formula and forgets it.
    pub fn solve(
        &mut self,
        terms: &mut Terms,
        formula: Term,
        budget: &Budget,
    ) -> Result<Answer, Failure> {
        self.ask(
            terms,
            formula,
            budget,
            |text| format!("(push)(assert {text})"),
            "(check-sat)",
            true,
        )
    }

    /// Asks about one formula, and keeps what was learnt of its parts for those that follow.
    pub fn solve_incrementally(
        &mut self,
        terms: &mut Terms,
        formula: Term,
        budget: &Budget,
    ) -> Result<Answer, Failure> {
        self.switches += 1;
        let switch = format!("q{}", self.switches);
        let guarded =
            |text: &str| format!("(declare-const {switch} Bool)(assert (=> {switch} {text}))");
        self.ask(
            terms,
            formula,
            budget,
            guarded,
            &format!("(check-sat-assuming ({switch}))"),
            false,
        )
    }

    /// The positions of some of the `parts` that contradict the `background`, if they all do.
    pub fn contradiction(
        &mut self,
        terms: &mut Terms,
        background: Term,
        parts: &[Term],
        budget: &Budget,
    ) -> Result<Option<Vec<usize>>, Failure> {
        let (mut script, mut assertions, mut switches) =
            (String::new(), String::from("(push)"), String::new());
        let first = self.switches + 1;
        for &part in parts.iter().chain([&background]) {
            let Some((text, _)) = self.print(terms, part, &mut script) else {
                return Ok(self.abandon(None));
            };
            self.switches += 1;
            let _ = write!(
                assertions,
                "(declare-const q{0} Bool)(assert (=> q{0} {text}))",
                self.switches
            );
            let _ = write!(switches, " q{}", self.switches);
        }
        if self.check(
            &(script + &assertions),
            &format!("(check-sat-assuming ({switches}))"),
            true,
            budget,
        )? != Some(false)
        {
            return Ok(None);
        }
        let core = self.query("(get-unsat-core)")?;
        let numbers =
            core.split(|it: char| !it.is_ascii_digit()).filter_map(|it| it.parse::<usize>().ok());
        Ok(Some(
            numbers.filter_map(|it| it.checked_sub(first)).filter(|&at| at < parts.len()).collect(),
        ))
    }

    fn ask(
        &mut self,
        terms: &mut Terms,
        formula: Term,
        budget: &Budget,
        assertion: impl FnOnce(&str) -> String,
        question: &str,
        opens_scope: bool,
    ) -> Result<Answer, Failure> {
        match formula {
            Term::FALSE => return Ok(Answer::Unsatisfiable),
            Term::TRUE => return Ok(Answer::Satisfiable(Model::default())),
            _ => {}
        }
        let mut script = String::new();
        let Some((text, symbols)) = self.print(terms, formula, &mut script) else {
            return Ok(self.abandon(Answer::Unknown));
        };
        script += &assertion(&text);
        Ok(match self.check(&script, question, opens_scope, budget)? {
            Some(true) => Answer::Satisfiable(self.model(terms, symbols)?),
            Some(false) => Answer::Unsatisfiable,
            None => Answer::Unknown,
        })
    }

    /// A formula's text and its symbols, unless it is too large. New declarations go to `script`.
    fn print(
        &mut self,
        terms: &mut Terms,
        mut formula: Term,
        script: &mut String,
    ) -> Option<(String, Vec<Term>)> {
        if self.theory == Theory::BitVectors {
            formula = with_consistent_reads(terms, formula)?;
        }
        let (mut symbols, mut printer) =
            (terms.subterms([formula]), Printer::new(terms, self.theory));
        for &term in &symbols {
            script.extend(printer.declaration(term).filter(|_| self.declared.insert(term)));
        }
        symbols.retain(|&term| printer.is_symbol(term));
        let text = printer.formula(formula, &symbols);
        (printer.widest <= MAX_WIDTH).then_some((text, symbols))
    }

    fn abandon<T>(&mut self, result: T) -> T {
        (self.context, self.in_scope) = (None, false);
        self.declared.clear();
        result
    }

    /// Whether the assertions are satisfiable, if Z3 finds out.
    fn check(
        &mut self,
        script: &str,
        question: &str,
        opens_scope: bool,
        budget: &Budget,
    ) -> Result<Option<bool>, Failure> {
        let mut commands = String::new();
        if self.context.is_none() {
            self.context = Some(Context::new().map_err(|missing| self.abandon(missing))?);
            commands += match self.theory {
                Theory::Integers => {
                    "(declare-fun BitAnd (Int Int) Int)(declare-fun BitOr (Int Int) Int)(declare-fun BitXor (Int Int) Int)"
                }
                Theory::BitVectors => "(set-logic QF_BV)",
            };
        }
        if std::mem::replace(&mut self.in_scope, opens_scope) {
            commands += "(pop)";
        }
        commands = commands + script + question;
        let context = self.context.as_ref().expect("a context");
        let (reply, interruption) = watched(context, &commands, self.patience, budget);
        match (interruption, reply.trim()) {
            (Some(reason), _) => self.abandon(reason.map(|()| None).map_err(Failure::from)),
            (None, "sat") => Ok(Some(true)),
            (None, "unsat") => Ok(Some(false)),
            (None, "unknown") => Ok(None),
            (None, error) => self.abandon(Err(Failure::Refused(error.chars().take(200).collect()))),
        }
    }

    fn query(&mut self, command: &str) -> Result<String, Failure> {
        let reply = self.context.as_ref().expect("a context").evaluate(command);
        if reply.contains("(error") {
            self.abandon(Err(Failure::Refused(reply)))
        } else {
            Ok(reply)
        }
    }

    fn model(&mut self, terms: &Terms, mut symbols: Vec<Term>) -> Result<Model, Failure> {
        symbols.retain(|&symbol| !terms.is_bitwise(symbol));
        let names: String = symbols.iter().map(|symbol| format!(" s{}", symbol.index())).collect();
        let (reply, printer) =
            (self.query(&format!("(get-value ({names}))"))?, Printer::new(terms, self.theory));
        let values = symbols.iter().zip(reply.split("(s").skip(1)).map(|(&symbol, pair)| {
            Some((symbol, printer.read_value(symbol, pair.split_once(char::is_whitespace)?.1)?))
        });
        let values = values.collect::<Option<Vec<_>>>().filter(|all| all.len() == symbols.len());
        Ok(Model::new(terms, values.ok_or_else(|| Failure::Refused("an unreadable model".into()))?))
    }
}

/// Runs commands while another thread watches the limits. Says whether that thread stepped in: with
/// `Ok` if only patience ran out.
fn watched(
    context: &Context,
    commands: &str,
    patience: Option<Duration>,
    budget: &Budget,
) -> (String, Option<Result<(), Stop>>) {
    let (start, interrupter, (done, is_done)) =
        (Instant::now(), context.interrupter(), channel::<()>());
    let watch = move || {
        let (mut reason, mut reserve) = (None, None);
        while is_done.recv_timeout(WATCH_INTERVAL) == Err(RecvTimeoutError::Timeout) {
            // Z3 is stopped early, so that its appetite does not end the work of the other engines.
            let left = budget.memory_left().unwrap_or(u64::MAX);
            let is_short = left < *reserve.get_or_insert(left / 3);
            let stop = budget.check().err().or(is_short.then_some(Stop::Memory)).map(Err);
            reason =
                reason.or(stop).or(patience.filter(|&it| start.elapsed() > it).map(|_| Ok(())));
            // An interrupt is lost if it comes before the search starts, so it is repeated.
            if reason.is_some() {
                interrupter.interrupt();
            }
        }
        reason
    };
    std::thread::scope(|scope| {
        let watcher = scope.spawn(watch);
        let reply = context.evaluate(commands);
        drop(done);
        (reply, watcher.join().unwrap_or(Some(Ok(()))))
    })
}

/// Adds that reads at equal indices are equal, unless there are too many pairs of them.
fn with_consistent_reads(terms: &mut Terms, formula: Term) -> Option<Term> {
    let reads = terms.subterms([formula]).into_iter().filter_map(|term| match terms.node(term) {
        Node::Read(array, index) => Some((
            index.iter().any(|&it| terms.as_number(it).is_none()),
            *array,
            index.clone(),
            term,
        )),
        _ => None,
    });
    let (mut reads, mut facts): (Vec<_>, _) = (reads.collect(), vec![formula]);
    reads.sort();
    for (position, (_, array, index, read)) in reads.iter().enumerate().filter(|it| it.1.0) {
        for other in reads[..position].iter().filter(|other| other.1 == *array) {
            let (same, equal) = (terms.same_index(index, &other.2), terms.equal(*read, other.3));
            facts.push(terms.implies(same, equal));
        }
        if facts.len() > MAX_READ_PAIRS {
            return None;
        }
    }
    Some(terms.and(facts))
}
