//! What the bad states of a circuit say about the events.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::{Mutex, MutexGuard, OnceLock, PoisonError};

use wherefore_checker::{Found, Goals, Symbolic};
use wherefore_circuit::{Circuit, Node};
use wherefore_flow::Unbuilt;
use wherefore_system::{Budget, Evidence, Failure, Proof, Stop};

use super::events::{Event, Question};
use super::findings::{Findings, Firings};
use crate::circuit::{Encoding, Sign};
use crate::code::RuleId;
use crate::step::Label;
use crate::tuning::{MAX_RIVAL_PAIRS, MAX_TRACED_OVERLAPS};
use crate::witness::Witness;

pub(super) struct Circuits<'a> {
    pub(super) findings: &'a Findings<'a>,
    built: OnceLock<Result<Result<Built, String>, Stop>>,
    known: Mutex<Known>,
}

pub(super) struct Built {
    pub(super) encoding: Encoding,
    pub(super) has_effect: Option<Node>,
    /// By bad state, from 1.
    events: Vec<Event>,
    has_all_overlaps: bool,
}

impl Built {
    fn event(&self, bad: usize) -> Option<Event> {
        Some(self.events[bad.checked_sub(1)?])
    }
}

#[derive(Default)]
struct Known {
    /// The bad states that an engine has decided.
    decided: BTreeSet<usize>,
    /// Proofs count once it is known that every step can be followed.
    waiting: Vec<(Event, Proof)>,
    /// That no state is stuck.
    unstuck: Option<Proof>,
    is_followed: bool,
    /// Why the circuit will not tell everything.
    reason: Option<String>,
    /// The work after which the engines have no more turns.
    limit: Option<u64>,
}

impl<'a> Circuits<'a> {
    pub(super) fn new(findings: &'a Findings<'a>) -> Self {
        Self { findings, built: OnceLock::new(), known: Mutex::default() }
    }

    fn known(&self) -> MutexGuard<'_, Known> {
        self.known.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Leaves the engines at most so much more work.
    pub(super) fn limit(&self, work: u64) {
        self.known().limit.get_or_insert(self.findings.inquiry.budget.work().saturating_add(work));
    }

    fn has_patience(&self) -> bool {
        self.known().limit.is_none_or(|limit| self.findings.inquiry.budget.work() < limit)
    }

    pub(super) fn reason(&self) -> Option<String> {
        let declined = self.built.get().and_then(|it| it.as_ref().ok()?.as_ref().err());
        declined.cloned().or(self.known().reason.clone())
    }

    pub(super) fn may_tell_stuck(&self) -> bool {
        self.has_patience() && !self.findings.is_final(Question::Stuck)
    }

    pub(super) fn built(&self) -> Option<&Built> {
        self.built.get().and_then(|it| it.as_ref().ok()?.as_ref().ok())
    }

    fn build(&self, turn: &Budget) -> Result<Result<Built, String>, Stop> {
        // The others would wait for an engine whose turn ended here.
        let unbroken = &self.findings.inquiry.budget.part(None);
        let mut groups = self.overlaps(unbroken)?;
        let has_all_overlaps = groups.is_some();
        let groups = groups.get_or_insert_default();
        for (rule, place) in (0..).zip(&self.findings.rules.places) {
            place.iter().for_each(|&it| {
                groups.entry(Event::Fires(it)).or_default().push(Sign::Fires(rule))
            });
        }
        let (events, groups): (Vec<_>, Vec<_>) = std::mem::take(groups).into_iter().unzip();
        let built = Encoding::for_rules(self.findings.inquiry.system, &groups, unbroken);
        turn.count(unbroken.work());
        match built {
            Ok((encoding, has_effect)) => {
                Ok(Ok(Built { encoding, has_effect, events, has_all_overlaps }))
            }
            Err(Unbuilt::Stopped(stop)) => Err(stop),
            Err(reason) => Ok(Err(reason.to_string())),
        }
    }

    /// The pairs of rules that may overlap. `None` if there are too many.
    fn overlaps(&self, budget: &Budget) -> Result<Option<BTreeMap<Event, Vec<Sign>>>, Stop> {
        let (rules, system) = (&self.findings.rules, self.findings.inquiry.system);
        let (mut groups, mut count) = (BTreeMap::<_, Vec<_>>::new(), 0);
        let then = |rule: RuleId| system.code.rules[rule as usize].then;
        for first in
            (0..rules.places.len() as RuleId).filter(|&it| rules.places[it as usize].is_some())
        {
            budget.check()?;
            let rivals = system.code.chain_from(first)[1..].iter().copied();
            for later in
                rivals.filter(|&it| then(it) != then(first) && !system.are_disjoint(first, it))
            {
                for actor in system.actors(later) {
                    if let Some(event) = rules.overlap(first, actor)
                        && !system.are_disjoint(first, actor)
                    {
                        groups.entry(event).or_default().push(Sign::Overlap {
                            first,
                            later,
                            actor,
                        });
                        count += 1;
                    }
                }
            }
            if count > MAX_RIVAL_PAIRS {
                self.known().reason =
                    Some(format!("more than {MAX_RIVAL_PAIRS} pairs of rules may overlap"));
                return Ok(None);
            }
        }
        Ok(Some(groups))
    }

    /// Runs the compiled program, notes the rules that fire, and gives the last step.
    pub(super) fn follow(&self, witness: &Witness) -> Result<Option<Label>, Stop> {
        let (inquiry, rules) = (self.findings.inquiry, &self.findings.rules);
        inquiry.steppers.concrete(|stepper| {
            let mut last: Option<Label> = None;
            stepper.load(inquiry.system.initial_state());
            for inputs in &witness.steps {
                inquiry.budget.check()?;
                // With 0 in the cells that have no value, it may go another way.
                if last.as_ref().is_some_and(|it| !it.end.has_successor()) {
                    return Ok(None);
                }
                let label = stepper.step(inputs);
                if stepper.wants_input() && label.end.has_successor() {
                    return Ok(None);
                } else if last.is_none_or(|it| it.marks != label.marks) {
                    for event in rules.events(&label) {
                        if let Event::Fires(place) = event {
                            self.findings.fires(place);
                        }
                    }
                }
                last = Some(label.clone());
                if label.end.has_successor() {
                    stepper.advance();
                }
            }
            Ok(last)
        })
    }

    pub(super) fn is_never_stuck(&self, proof: Proof) {
        self.known().unstuck = Some(proof);
        self.conclude();
    }

    fn conclude(&self) {
        let known = &mut self.known();
        if !known.is_followed {
            return;
        }
        for (event, proof) in known.waiting.drain(..) {
            self.findings.rule_out(event, &proof);
        }
        if let Some(proof) = known.unstuck.take() {
            self.findings.confine(Question::Stuck, &BTreeSet::new(), &proof);
        }
    }
}

impl Goals for Circuits<'_> {
    fn circuit(&self, budget: &Budget) -> Result<Result<&Circuit, &str>, Failure> {
        let built = self.built.get_or_init(|| self.build(budget)).as_ref().map_err(|&stop| stop)?;
        Ok(built.as_ref().map(|it| &it.encoding.circuit).map_err(String::as_str))
    }

    fn is_needed(&self) -> bool {
        let is_open = |built: &Built| (0..=built.events.len()).any(|bad| self.is_open(bad));
        self.has_patience() && self.built().is_none_or(is_open)
    }

    fn is_open(&self, bad: usize) -> bool {
        let event = self.built().and_then(|built| built.event(bad));
        !self.known().decided.contains(&bad) && event.is_none_or(|it| self.findings.is_open(it))
    }

    fn reached(&self, bad: usize, found: &Found<'_>) -> Result<(), Failure> {
        let (inquiry, built) = (self.findings.inquiry, self.built().expect("it has found a run"));
        let (encoding, system) = (&built.encoding, inquiry.system);
        self.known().decided.insert(bad);
        let Some(event) = built.event(bad) else {
            self.known().reason = Some(encoding.obstacle_in_words(system, found));
            return Ok(());
        };
        let run = match event {
            Event::Fires(_) => found.run.clone(),
            _ => found.run.clone().tidied(&encoding.circuit, bad, inquiry.budget)?,
        };
        let witness = encoding.witness(system, (&run, bad), inquiry.budget)?;
        if self
            .follow(&witness)?
            .is_some_and(|last| self.findings.rules.events(&last).contains(&event))
        {
            self.findings.show(event, &witness)?;
            if self.findings.count(Question::Overlaps) >= MAX_TRACED_OVERLAPS {
                self.findings.drop_question(Question::Overlaps);
            }
            return Ok(());
        }
        self.known().reason = Some("a finding depends on a variable that has no value".into());
        Ok(())
    }

    fn unreachable(&self, bad: usize, _: Symbolic, evidence: &dyn Evidence) -> Result<(), Failure> {
        let (built, proof) = (self.built().expect("it has a proof"), Proof::of(evidence));
        self.known().decided.insert(bad);
        if let Some(event) = built.event(bad) {
            self.known().waiting.push((event, proof));
        } else {
            // A circuit follows each loop for so many rounds, and no step has needed more.
            self.known().is_followed = true;
            let possible = built.events.iter().copied().collect();
            self.findings.confine(Question::Termination, &possible, &proof);
            self.findings.confine(Question::Dead, &possible, &Proof::of(&Firings));
            if built.has_all_overlaps {
                self.findings.confine(Question::Overlaps, &possible, &Proof::of(&Pairs));
            }
        }
        self.conclude();
        Ok(())
    }
}

/// The proofs for the single pairs. The question is answered only once each has one.
struct Pairs;

impl Evidence for Pairs {
    fn method(&self) -> String {
        "a checked proof on the circuit for each pair whose conditions do not plainly exclude each other".into()
    }
}
