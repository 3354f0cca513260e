//! Questions to Z3, within a budget.

use std::fmt::Write;
use std::sync::Arc;
use std::sync::mpsc::{RecvTimeoutError, channel};
use std::time::{Duration, Instant};

use rustc_hash::FxHashSet;
use wherefore_system::{Budget, STACK_BYTES, Stop};

use crate::library::Context;
use crate::print::{MAX_WIDTH, Printer};
use crate::tuning::{
    BIT_RESOURCE_WORK, BYTE_WORK, CONTEXT_WORK, INTEGER_RESOURCE_WORK, MAX_READ_PAIRS,
    QUESTION_WORK, UNCOUNTED_FACTOR,
};
use crate::{Missing, Model, Node, Term, Terms};

const WATCH_INTERVAL: Duration = Duration::from_millis(4);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Theory {
    /// Exact but for bit operations, so a model of a formula with those may be none.
    Integers,
    /// The same, and products are functions of which little is known. That is quick, and enough to
    /// show most polynomial identities. A model gives each product a value, which may be wrong.
    Linear,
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
    context: Option<Arc<Context>>,
    declared: FxHashSet<Term>,
    /// Whether a scope of the last question is still open.
    in_scope: bool,
    switches: usize,
    /// What Z3 has counted in this context so far, in its own units.
    resources: u64,
    /// The work that one question may take before its answer is `Unknown`.
    pub patience: Option<u64>,
}

impl Solver {
    pub fn new(theory: Theory) -> Self {
        Self {
            theory,
            context: None,
            declared: FxHashSet::default(),
            in_scope: false,
            switches: 0,
            resources: 0,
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
        (self.context, self.in_scope, self.resources) = (None, false, 0);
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
            budget.count(CONTEXT_WORK);
            self.context = Some(Arc::new(Context::new().map_err(|missing| self.abandon(missing))?));
            commands += match self.theory {
                Theory::Integers | Theory::Linear => {
                    "(declare-fun BitAnd (Int Int) Int)(declare-fun BitOr (Int Int) Int)(declare-fun BitXor (Int Int) Int)(declare-fun Times (Int Int) Int)\
                     (declare-fun Pair (Int Int) Int)(declare-fun Reduce (Int Int) Int)"
                }
                Theory::BitVectors => "(set-logic QF_BV)",
            };
        }
        if std::mem::replace(&mut self.in_scope, opens_scope) {
            commands += "(pop)";
        }
        let unit = if self.theory == Theory::BitVectors {
            BIT_RESOURCE_WORK
        } else {
            INTEGER_RESOURCE_WORK
        };
        // Unlike `:rlimit`, this option is the context's own. 0 stands for no limit.
        let limit = self.patience.map_or(0, |work| (work / unit).clamp(1, i32::MAX as u64));
        let _ =
            write!(commands, "{script}(set-option :reproducible-resource-limit {limit}){question}");
        budget.count(QUESTION_WORK + BYTE_WORK * commands.len() as u64);
        let longest =
            self.patience.map(|work| Duration::from_nanos(work.saturating_mul(UNCOUNTED_FACTOR)));
        let (start, bytes) = (Instant::now(), commands.len());
        let context = self.context.as_ref().expect("a context");
        match watched(context, commands, longest, budget) {
            Ok(Some(reply)) => {
                let total = context.evaluate("(get-info :rlimit)");
                let total =
                    total.trim_matches(|it: char| !it.is_ascii_digit()).parse().unwrap_or(0);
                let used = total - std::mem::replace(&mut self.resources, total).min(total);
                tracing::debug!(theory = ?self.theory, bytes, used, micros = start.elapsed().as_micros(), "Z3: {}", reply.trim());
                budget.count(used * unit);
                match reply.trim() {
                    "sat" => Ok(Some(true)),
                    "unsat" => Ok(Some(false)),
                    _ if limit > 0 && used >= limit => self.abandon(Ok(None)),
                    "unknown" => Ok(None),
                    error => self.abandon(Err(Failure::Refused(error.chars().take(200).collect()))),
                }
            }
            Ok(None) => {
                tracing::debug!(theory = ?self.theory, bytes, "Z3 was interrupted");
                budget.count(self.patience.unwrap_or(0).saturating_mul(UNCOUNTED_FACTOR));
                self.abandon(Ok(None))
            }
            Err(stop) => {
                *self = Self::new(self.theory);
                Err(stop.into())
            }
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

/// Runs commands on another thread while this one watches the limits. Gives `None` after the
/// `longest` time. Z3 can be slow to notice an interrupt, so when the budget ends it is left to wind up alone.
fn watched(
    context: &Arc<Context>,
    commands: String,
    longest: Option<Duration>,
    budget: &Budget,
) -> Result<Option<String>, Stop> {
    let (start, (sender, reply), theirs) = (Instant::now(), channel(), context.clone());
    let thread = std::thread::Builder::new().stack_size(STACK_BYTES);
    thread.spawn(move || sender.send(theirs.evaluate(&commands))).map_err(|_| Stop::Memory)?;
    let (mut outcome, mut reserve) = (None, None);
    loop {
        match reply.recv_timeout(WATCH_INTERVAL) {
            Err(RecvTimeoutError::Timeout) => {}
            text => return outcome.unwrap_or(Ok(text.ok())),
        }
        if let Err(stop) = budget.check() {
            let context = context.clone();
            std::thread::spawn(move || {
                while reply.recv_timeout(WATCH_INTERVAL) == Err(RecvTimeoutError::Timeout) {
                    context.interrupt();
                }
            });
            return Err(stop);
        }
        // Z3 is stopped early, so that its appetite does not end the work of the other engines.
        let left = budget.memory_left().unwrap_or(u64::MAX);
        let is_short = left < *reserve.get_or_insert(left / 3);
        let is_late = longest.is_some_and(|it| start.elapsed() > it);
        outcome = outcome.or(is_short.then_some(Err(Stop::Memory))).or(is_late.then_some(Ok(None)));
        // An interrupt is lost if it comes before the search starts, so it is repeated.
        if outcome.is_some() {
            context.interrupt();
        }
    }
}

impl Drop for Solver {
    /// Freeing a large context takes long, and nobody need wait for it.
    fn drop(&mut self) {
        if let Some(context) = self.context.take() {
            let _ =
                std::thread::Builder::new().stack_size(STACK_BYTES).spawn(move || drop(context));
        }
    }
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
    facts.extend(terms.consistent_reductions(&terms.subterms([formula])));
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
