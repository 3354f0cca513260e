//! What the bad states of a circuit say about the properties.

use std::sync::{Mutex, MutexGuard, OnceLock, PoisonError};

use wherefore_checker::{Found, Goals, Share, Symbolic};
use wherefore_circuit::Circuit;
use wherefore_diagrams::{Error, Reachable, Relation};
use wherefore_flow::Unbuilt;
use wherefore_ltl::Formula;
use wherefore_system::{Answer, Budget, Entry, Evidence, Failure, Proof, Results, Stop};

use super::{Inquiry, NO_STEP, Property};
use crate::circuit::{Encoding, Purpose};
use crate::evidence::Claim;
use crate::tuning::{
    GRAPH_WEIGHT, HOPELESS_COMBINATIONS, LEMMAS_FACTOR, MINOR_DIVISOR, NARROW_SYMBOLIC_WEIGHT,
    OPERATION_DELAY, RERS_SYMBOLIC_WEIGHT, SYMBOLIC_DELAY, VACUITY_WORK, WIDE_DIAGRAMS_DELAY,
};
use crate::{RuleSystem, Runs};

pub(super) struct Verdicts<'v, 'a> {
    inquiry: &'v Inquiry<'a>,
    properties: &'v [Property],
    purpose: Purpose,
    results: &'v Results,
    /// Where the number of states goes.
    statistics: &'v Results,
    encoding: OnceLock<Result<Result<Encoding, String>, Stop>>,
    known: Mutex<Known>,
}

struct Known {
    /// By bad state.
    bads: Vec<Status>,
    /// By property: why the circuit will not tell.
    reasons: Vec<Option<String>>,
    /// By property: whether its `holds` comes from the circuit.
    is_proved: Vec<bool>,
    /// What a step that cannot be followed meets, once there is a run to one.
    obstacle: Option<String>,
    /// The work after which the engines have no more turns.
    limit: u64,
}

#[derive(Clone)]
enum Status {
    Open,
    Reached,
    Unreachable(Symbolic, Proof),
}

/// The engines on a circuit that suit a system, each with its share.
pub(super) fn portfolio(system: &RuleSystem) -> Vec<(Symbolic, Share)> {
    let suits = |engine: &Symbolic| match engine {
        Symbolic::Lemmas | Symbolic::Random => !system.is_rers,
        Symbolic::Diagrams => system.input_combinations() <= HOPELESS_COMBINATIONS,
        Symbolic::Bounded | Symbolic::Induction | Symbolic::Ic3 => true,
    };
    Symbolic::FOR_CONTROLLERS.into_iter().filter(suits).map(|it| (it, share(system, it))).collect()
}

/// The same, for a circuit that is there already.
pub(super) fn at_once(system: &RuleSystem) -> Vec<(Symbolic, Share)> {
    let share = |(engine, share)| (engine, Share { delay: 0, ..share });
    portfolio(system).into_iter().map(share).collect()
}

/// They start once listing has had about as much work as making the circuit may take.
pub(super) fn share(system: &RuleSystem, engine: Symbolic) -> Share {
    let delay = SYMBOLIC_DELAY + OPERATION_DELAY * system.code.ops.len() as u64;
    let weight = match (system.is_rers, system.state.has_several_inputs) {
        (true, _) => RERS_SYMBOLIC_WEIGHT,
        (false, false) => NARROW_SYMBOLIC_WEIGHT,
        (false, true) => GRAPH_WEIGHT,
    };
    let own = match engine {
        Symbolic::Lemmas => weight * LEMMAS_FACTOR,
        Symbolic::Induction | Symbolic::Diagrams => weight.div_ceil(MINOR_DIVISOR),
        _ => weight,
    };
    let is_late = engine == Symbolic::Diagrams && system.state.has_several_inputs;
    Share { weight: own, delay: (delay + if is_late { WIDE_DIAGRAMS_DELAY } else { 0 }) / weight }
}

impl<'v, 'a> Verdicts<'v, 'a> {
    pub(super) fn new(
        inquiry: &'v Inquiry<'a>,
        properties: &'v [Property],
        purpose: Purpose,
        (results, statistics): (&'v Results, &'v Results),
    ) -> Self {
        let (reasons, is_proved) = (vec![None; properties.len()], vec![false; properties.len()]);
        let known = Known { bads: Vec::new(), reasons, is_proved, obstacle: None, limit: u64::MAX };
        Self {
            inquiry,
            properties,
            purpose,
            results,
            statistics,
            encoding: OnceLock::new(),
            known: known.into(),
        }
    }

    /// Leaves the engines at most so much more work.
    pub(super) fn limit(&self, work: u64) {
        let known = &mut self.known();
        known.limit = known.limit.min(self.inquiry.budget.work().saturating_add(work));
    }

    /// Why the circuit does not decide a property, if that is known.
    pub(super) fn reason(&self, property: usize) -> Option<String> {
        let known = self.known();
        let declined = self.encoding.get().and_then(|it| it.as_ref().ok()?.as_ref().err());
        known.reasons[property].as_ref().or(known.obstacle.as_ref()).or(declined).cloned()
    }

    /// The properties that the circuit has proved, and that may lack doubts: for a safety formula
    /// it does not look for an endless run, and an engine that runs alone may be unable to settle the others.
    pub(super) fn unsettled(&self, is_alone: bool) -> Vec<usize> {
        let (system, known) = (self.inquiry.system, self.known());
        let is_unsettled = |&at: &usize| {
            let mut own = self.encoding().vacuities.iter().filter(|it| it.property == at);
            let needs_loop = |it: &Formula| it.is_safety() && system.needs_endless_run(it);
            self.properties[at].formula().is_some_and(needs_loop)
                || (is_alone && own.any(|it| matches!(known.bads[it.bad], Status::Open)))
        };
        (0..self.properties.len()).filter(|&at| known.is_proved[at]).filter(is_unsettled).collect()
    }

    fn known(&self) -> MutexGuard<'_, Known> {
        self.known.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn encoding(&self) -> &Encoding {
        let built = self.encoding.get().and_then(|it| it.as_ref().ok()?.as_ref().ok());
        built.expect("an engine has results only once it has a circuit")
    }

    fn encode(&self, turn: &Budget) -> Result<Result<Encoding, String>, Stop> {
        // The others would wait for an engine whose turn ended here.
        let unbroken = self.inquiry.budget.part(None);
        let built = Encoding::new(self.inquiry.system, self.properties, self.purpose, &unbroken);
        turn.count(unbroken.work());
        let encoding = match built {
            Ok(encoding) => encoding,
            Err(Unbuilt::Stopped(stop)) => return Err(stop),
            Err(reason) => return Ok(Err(reason.to_string())),
        };
        let known = &mut self.known();
        known.bads = vec![Status::Open; encoding.circuit.bad.len()];
        let reason = |bad: &Result<_, &str>| {
            Some(format!("a circuit cannot decide it: {}", bad.as_ref().err()?))
        };
        known.reasons = encoding.properties.iter().map(reason).collect();
        Ok(Ok(encoding))
    }

    /// Whether the circuit may yet answer a property.
    fn is_pending(&self, known: &Known, property: usize) -> bool {
        known.reasons[property].is_none()
            && self.results.is_open(&self.properties[property].entry.id)
    }

    fn replay(&self, at: usize, bad: usize, found: &Found<'_>) -> Result<(), Failure> {
        let Inquiry { system, budget, .. } = *self.inquiry;
        let encoding = self.encoding();
        let property = &self.properties[at];
        let leave = |reason: &str| {
            self.known().reasons[at] = Some(reason.into());
            Ok(())
        };
        let is_finite = encoding.circuit.lassos.iter().all(|lasso| lasso.bad != bad);
        if is_finite && property.formula().is_some_and(|it| system.runs_for(it) == Runs::Infinite) {
            return leave(
                "a finite run breaks it, and a circuit does not tell whether that goes on for ever",
            );
        }
        let run = encoding.with_zeros(found.run);
        if run.confirm(&encoding.circuit, bad, budget).is_err() {
            budget.check()?;
            return leave("a violation depends on a variable that has no value");
        }
        let run = run.tidied(&encoding.circuit, bad, budget)?;
        let (id, mut witness) =
            (&property.entry.id, encoding.witness(system, (&run, bad), budget)?);
        if witness.loop_start.is_some() {
            // The circuit leaves out the variables that have no effect, and those need not come back.
            let replay = self.inquiry.replayer.run(&witness);
            witness.recurrent_set = replay.map_or(Vec::new(), |replay| replay.drift(system));
        }
        let claim = property.formula().map_or(Claim::Reaches(id), Claim::Violates);
        let confirmed = self.inquiry.confirm(id, &witness, claim)?;
        let entry = Entry { engine: Some(found.engine.name().into()), ..property.entry.clone() };
        self.results.put(entry.violated(confirmed.trace, confirmed.method));
        Ok(())
    }

    /// Answers the properties whose bad states are out of reach, and adds the doubts about them.
    fn conclude(&self) {
        let (system, encoding, known) = (self.inquiry.system, self.encoding(), &mut *self.known());
        let is_unreachable =
            |known: &Known, bad: usize| matches!(known.bads[bad], Status::Unreachable(..));
        for (at, property) in self.properties.iter().enumerate() {
            let Ok(bads) = &encoding.properties[at] else { continue };
            let Status::Unreachable(engine, proof) = known.bads[bads.end - 1].clone() else {
                continue;
            };
            let is_wanted = known.is_proved[at] || self.is_pending(known, at);
            if !is_wanted || !is_unreachable(known, bads.start) {
                continue;
            } else if known.obstacle.is_some() {
                known.reasons[at].clone_from(&known.obstacle);
                continue;
            } else if !is_unreachable(known, encoding.lost) {
                continue;
            }
            let mut entry = property.entry.clone();
            match encoding.taken.map_or(&Status::Reached, |taken| &known.bads[taken]) {
                Status::Open => {}
                Status::Unreachable(..) => self.results.put(entry.unknown(NO_STEP)),
                Status::Reached => {
                    property.formula().into_iter().for_each(|it| system.qualify(&mut entry, it));
                    system.assumptions().iter().for_each(|assumption| entry.assume(assumption));
                    let own = encoding.vacuities.iter().filter(|it| it.property == at);
                    entry.doubts.extend(
                        own.filter(|it| is_unreachable(known, it.bad)).map(|it| it.doubt.clone()),
                    );
                    entry.engine = Some(engine.name().into());
                    self.results.put(entry.answered(Answer::Holds(proof)));
                    known.is_proved[at] = true;
                }
            }
        }
    }
}

impl Goals for Verdicts<'_, '_> {
    fn circuit(&self, budget: &Budget) -> Result<Result<&Circuit, &str>, Failure> {
        let built =
            self.encoding.get_or_init(|| self.encode(budget)).as_ref().map_err(|&stop| stop)?;
        Ok(built.as_ref().map(|encoding| &encoding.circuit).map_err(String::as_str))
    }

    fn is_needed(&self) -> bool {
        let (work, known) = (self.inquiry.budget.work(), &mut *self.known());
        let may_answer = |at: usize| {
            let formula = self.properties[at].formula();
            formula.is_none_or(|it| it.is_safety() || self.purpose == Purpose::All)
                && self.is_pending(known, at)
        };
        if (0..self.properties.len()).any(may_answer) {
            return work < known.limit;
        }
        // Doubts get only a little of the work that is left.
        known.limit = known.limit.min(work + VACUITY_WORK);
        let is_doubted = |it: &crate::circuit::Vacuity| {
            known.is_proved[it.property] && matches!(known.bads[it.bad], Status::Open)
        };
        work < known.limit
            && known.is_proved.contains(&true)
            && self.encoding().vacuities.iter().any(is_doubted)
    }

    fn is_open(&self, bad: usize) -> bool {
        let (encoding, known) = (self.encoding(), self.known());
        let is_wanted = if bad < encoding.lost {
            encoding.property_of(bad).is_some_and(|at| self.is_pending(&known, at))
        } else if let Some(vacuity) = encoding.vacuities.iter().find(|it| it.bad == bad) {
            known.is_proved[vacuity.property] || self.is_pending(&known, vacuity.property)
        } else {
            true
        };
        is_wanted && matches!(known.bads[bad], Status::Open)
    }

    fn reached(&self, bad: usize, found: &Found<'_>) -> Result<(), Failure> {
        let encoding = self.encoding();
        self.known().bads[bad] = Status::Reached;
        if let Some(at) = encoding.property_of(bad) {
            return self.replay(at, bad, found);
        } else if bad == encoding.lost {
            self.known().obstacle = Some(encoding.obstacle_in_words(self.inquiry.system, found));
        }
        self.conclude();
        Ok(())
    }

    fn unreachable(
        &self,
        bad: usize,
        engine: Symbolic,
        evidence: &dyn Evidence,
    ) -> Result<(), Failure> {
        self.known().bads[bad] = Status::Unreachable(engine, Proof::of(evidence));
        self.conclude();
        Ok(())
    }

    fn analyse(&self, relation: &Relation<'_>, reachable: &Reachable) -> Result<(), Error> {
        self.statistics.set_known_size(Some(reachable.count().clone()), None);
        (0..relation.circuit().bad.len())
            .try_for_each(|bad| wherefore_checker::decide(self, bad, relation, reachable))
    }
}
