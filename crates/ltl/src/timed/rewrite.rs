//! Writes goals as a plain formula over signals.
//!
//! A bounded operator becomes the plain one, cut off by a timer. Where one position needs the goal,
//! as under `F`, a guess starts the timer there. Where many may, as under `G`, one counter still
//! serves: the newest `G[0,b]` outlasts the others, and the oldest `F[0,b]` has the first deadline.
//! Whatever is guessed, the plain formula implies the goal.

use indexmap::IndexSet;
use rustc_hash::{FxBuildHasher, FxHashMap};
use wherefore_source::{Diagnostic, Span};

use super::goals::{Goal, Goals, Id};
use super::signals::{self, FALSE, Signal, TRUE};
use super::{Observer, Untimed};
use crate::builder::{Builder, MAX_NODES, too_large};
use crate::formula::{Binary, Bounds, Node, Unary};
use crate::tuning::MAX_FOLLOWED_WAIT;
use crate::{Atom, Form, Formula};

/// A search that lists states tries all combinations of guesses.
const MAX_GUESSES: usize = 12;
/// Each is a latch of a circuit, and a word of a listed state.
const MAX_REGISTERS: usize = 20_000;

/// A node of the plain formula.
type Plain = Result<usize, Diagnostic>;

/// At which positions a goal may be needed.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Need {
    First,
    /// At one, which all goals with this number share.
    One(usize),
    Many,
}

pub(super) fn untimed(formula: &Formula, truth: bool) -> Result<Untimed, Diagnostic> {
    let mut writer = Writer { span: formula.span(), ..Writer::default() };
    let goal = writer.goals.of_formula(formula);
    let wanted = if truth { goal } else { writer.goals.negation(goal) };
    let mut root = writer.write(wanted, Need::First)?;
    if !truth {
        root = writer.builder.add(Node::Unary(Unary::Not, root), writer.span)?;
    }
    let Writer { goals, builder, outputs, span, .. } = writer;
    if goals.signals.guesses > MAX_GUESSES {
        return Err(too_large(
            span,
            MAX_GUESSES,
            "bounded operators that start at different times",
        ));
    }
    let observer = Observer::new(goals.signals, outputs.into_iter().collect(), MAX_REGISTERS);
    let observer = observer.ok_or_else(|| {
        let message = format!("this formula must remember more than {MAX_REGISTERS} single steps");
        Diagnostic::error(span, message).with_help("lower its lower bounds, or widen its windows")
    })?;
    Ok(Untimed { formula: builder.finish(root), observer: Some(observer) })
}

#[derive(Default)]
struct Writer {
    goals: Goals,
    builder: Builder,
    /// The signal of each atom.
    outputs: IndexSet<signals::Id, FxBuildHasher>,
    written: FxHashMap<(Id, Need), usize>,
    /// By the number of a `Need::One`: its guess, once a timer needs that.
    starts: Vec<Option<signals::Id>>,
    span: Span,
}

impl Writer {
    fn write(&mut self, goal: Id, need: Need) -> Plain {
        let need = if self.goals.has_bounds(goal) { need } else { Need::Many };
        if let Some(&known) = self.written.get(&(goal, need)) {
            return Ok(known);
        } else if self.written.len() + self.starts.len() > 2 * MAX_NODES {
            return Err(too_large(self.span, MAX_NODES, "operators"));
        }
        let shape = self.goals[goal];
        let node = match shape {
            Goal::Now(signal) => self.now(signal),
            Goal::And(a, b) => self.both(Binary::And, (a, need), (b, need)),
            Goal::Or(a, b) => self.both(Binary::Or, (a, need), (b, need)),
            Goal::Next(a) => {
                let later = self.later(need);
                let operand = self.write(a, later)?;
                self.builder.add(Node::Unary(Unary::Next, operand), self.span)
            }
            _ if need == Need::First
                && let Some(node) = self.outermost(goal) =>
            {
                node
            }
            Goal::Until(None, a, b) => {
                let later = self.later(need);
                self.both(Binary::Until, (a, Need::Many), (b, later))
            }
            Goal::Release(None, a, b) => {
                let later = self.later(need);
                self.both(Binary::Release, (a, later), (b, Need::Many))
            }
            Goal::Until(Some(bounds), a, b) if need == Need::Many => self.each_until(bounds, a, b),
            Goal::Release(Some(bounds), a, b) if need == Need::Many => {
                self.each_release(bounds, a, b)
            }
            Goal::Until(Some(bounds), a, b) => {
                let [starts, is_early, closes] = self.timer(need, bounds);
                let (is_open, is_due) = (self.not(closes), self.not(is_early));
                let (a, b) = (self.with(a, is_open), self.with(b, is_due));
                self.started(starts, Goal::Until(None, a, b), need)
            }
            Goal::Release(Some(bounds), a, b) => {
                let [starts, is_early, closes] = self.timer(need, bounds);
                let (a, b) = (self.or_else(a, closes), self.or_else(b, is_early));
                self.started(starts, Goal::Release(None, a, b), need)
            }
        }?;
        self.written.insert((goal, need), node);
        Ok(node)
    }

    /// `G goal` as "it never fails", and `F goal` as "its negation fails".
    fn outermost(&mut self, goal: Id) -> Option<Plain> {
        let [never, ever] = [FALSE, TRUE].map(|it| self.goals.add(Goal::Now(it)));
        let plain = match self.goals[goal] {
            Goal::Release(None, left, inner) if left == never => {
                let fails = self.goals.failures(inner, u32::MAX)?;
                let holds = self.not(fails);
                Goal::Release(None, never, self.goals.add(Goal::Now(holds)))
            }
            Goal::Until(None, left, inner) if left == ever => {
                let fails = self.goals.failures(self.goals.negation(inner), MAX_FOLLOWED_WAIT)?;
                Goal::Until(None, ever, self.goals.add(Goal::Now(fails)))
            }
            _ => return None,
        };
        let plain = self.goals.add(plain);
        Some(self.write(plain, Need::Many))
    }

    /// When it starts, whether the window is yet to open, and where that closes.
    fn timer(&mut self, need: Need, Bounds { low, high }: Bounds) -> [signals::Id; 3] {
        let signals = &mut self.goals.signals;
        let start = match need {
            Need::One(number) => *self.starts[number].get_or_insert_with(|| signals.guess()),
            _ => signals.at_start(),
        };
        let timer = signals.add(Signal::Timer(start));
        signals.spans.entry(timer).and_modify(|it| *it = high.max(*it)).or_insert(high);
        let rests = signals.add(Signal::AtMost(timer, 0));
        let [is_early, has_time] = [low, high].map(|steps| {
            if steps == 0 { FALSE } else { signals.add(Signal::AtMost(timer, steps)) }
        });
        let is_due = signals.not(has_time);
        [signals.and(start, rests), is_early, signals.at_end_of_step(is_due)]
    }

    /// A guess, and whether the latest one is at least so many steps ago.
    fn restarting_timer(&mut self, steps: u32) -> [signals::Id; 2] {
        let signals = &mut self.goals.signals;
        let guess = signals.guess();
        let window = steps.checked_sub(1).map(|high| Bounds { low: 0, high });
        let has_time = window.map_or(FALSE, |it| signals.since(TRUE, guess, Some(it)));
        [guess, signals.not(has_time)]
    }

    fn each_until(&mut self, bounds: Bounds, a: Id, b: Id) -> Plain {
        if let Some([wait, window]) = split(bounds) {
            let rest = self.goals.add(Goal::Until(Some(window), a, b));
            let mut whole = self.after(bounds.low, rest);
            if self.goals.signal(a) != Some(TRUE) {
                let never = self.goals.add(Goal::Now(FALSE));
                let meanwhile = self.goals.add(Goal::Release(Some(wait), never, a));
                whole = self.goals.add(Goal::And(meanwhile, whole));
            }
            return self.write(whole, Need::Many);
        }
        // The timer may have been started for an earlier instance, but not again before `b`.
        let [restarts, is_due] = self.restarting_timer(bounds.high);
        let closes = self.goals.signals.at_end_of_step(is_due);
        let (is_open, runs_on) = (self.not(closes), self.not(restarts));
        let waits = self.with(a, is_open);
        let rest = Goal::Until(None, self.with(waits, runs_on), self.with(b, runs_on));
        let rest = self.goals.add(rest);
        let rest = self.goals.add(Goal::Next(rest));
        let put_off = self.goals.add(Goal::And(waits, rest));
        self.both(Binary::Or, (b, Need::Many), (put_off, Need::Many))
    }

    fn each_release(&mut self, bounds: Bounds, a: Id, mut b: Id) -> Plain {
        if let Some([wait, window]) = split(bounds)
            && self.goals.signal(a) != Some(FALSE)
        {
            let rest = self.goals.add(Goal::Release(Some(window), a, b));
            let ever = self.goals.add(Goal::Now(TRUE));
            let early = self.goals.add(Goal::Until(Some(wait), ever, a));
            let later = self.after(bounds.low, rest);
            return self.both(Binary::Or, (early, Need::Many), (later, Need::Many));
        }
        let [starts, is_due] = self.restarting_timer(bounds.high);
        let closes = self.goals.signals.at_end_of_step(is_due);
        if bounds.low > 0 {
            let is_inside = self.goals.signals.since(TRUE, starts, Some(bounds));
            let is_outside = self.not(is_inside);
            b = self.or_else(b, is_outside);
        }
        let a = self.or_else(a, closes);
        self.started(starts, Goal::Release(None, a, b), Need::Many)
    }

    /// "The goal is true at the first position of the step that is so many after this one."
    fn after(&mut self, steps: u32, goal: Id) -> Id {
        let [starts, closes] = self.restarting_timer(steps);
        let is_due = self.goals.signals.delayed(starts, steps);
        let is_not_due = self.not(is_due);
        let (closes, kept) = (self.goals.add(Goal::Now(closes)), self.or_else(goal, is_not_due));
        let demand = self.goals.add(Goal::Release(None, closes, kept));
        self.with(demand, starts)
    }

    fn started(&mut self, starts: signals::Id, goal: Goal, need: Need) -> Plain {
        let goal = self.goals.add(goal);
        // It is the timer that starts at the first position, and this is no outermost `G`.
        let need = self.later(need);
        let (starts, rest) = (self.now(starts)?, self.write(goal, need)?);
        self.builder.add(Node::Binary(Binary::And, starts, rest), self.span)
    }

    /// The need for what is to hold at some one later position.
    fn later(&mut self, need: Need) -> Need {
        if need == Need::Many {
            return need;
        }
        self.starts.push(None);
        Need::One(self.starts.len() - 1)
    }

    fn not(&mut self, signal: signals::Id) -> signals::Id {
        self.goals.signals.not(signal)
    }

    fn with(&mut self, goal: Id, signal: signals::Id) -> Id {
        let now = self.goals.add(Goal::Now(signal));
        if signal == TRUE { goal } else { self.goals.add(Goal::And(goal, now)) }
    }

    fn or_else(&mut self, goal: Id, signal: signals::Id) -> Id {
        let now = self.goals.add(Goal::Now(signal));
        if signal == FALSE { goal } else { self.goals.add(Goal::Or(goal, now)) }
    }

    fn both(&mut self, operator: Binary, a: (Id, Need), b: (Id, Need)) -> Plain {
        let is_fixpoint = matches!(operator, Binary::Until | Binary::Release);
        let left = match self.goals.signal(a.0) {
            Some(constant @ (FALSE | TRUE)) if is_fixpoint => {
                self.builder.add(Node::Constant(constant == TRUE), self.span)?
            }
            _ => self.write(a.0, a.1)?,
        };
        let right = self.write(b.0, b.1)?;
        self.builder.add(Node::Binary(operator, left, right), self.span)
    }

    /// A constant is an atom too, since it is unknown after the end of a word.
    fn now(&mut self, signal: signals::Id) -> Plain {
        if let Signal::Not(inner) = self.goals.signals.list[signal] {
            let atom = self.now(inner)?;
            return self.builder.add(Node::Unary(Unary::Not, atom), self.span);
        }
        let text = format!("signal {}", self.outputs.insert_full(signal).0);
        self.builder.atom(Atom::new(text, self.span, Form::Quoted))
    }
}

/// The steps before a window that does not open at once, and that window as seen from its start.
fn split(Bounds { low, high }: Bounds) -> Option<[Bounds; 2]> {
    Some([Bounds { low: 0, high: low.checked_sub(1)? }, Bounds { low: 0, high: high - low }])
}
