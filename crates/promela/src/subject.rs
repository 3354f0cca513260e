//! The system that is searched for one property: the model, reduced as far as the property allows.

use std::collections::BTreeMap;
use std::sync::{Mutex, MutexGuard, PoisonError};

use wherefore_source::{Diagnostic, Sources, Span};
use wherefore_system::{
    Budget, Coverage, Expander, Flags, Halt, Label, Observable, Observer, Reservations, Subject,
    Successors, System, Witness, significant,
};

use crate::claim::Claim;
use crate::evidence::{self, Path};
use crate::program::{Control, Expr, Probe, Program};
use crate::reduce::{Reduction, reduce};
use crate::run::{Log, Seen, initial};
use crate::stepper::Stepper;
use crate::tuning::{REDUCTION_WORK, STATEMENT_WORK};
use crate::{Demand, Promela, Property, Violation, invalid_statements};

/// The one for `assertions` also serves `end-states`, and the reverse.
pub struct Reduced<'a> {
    model: &'a Promela,
    pub(crate) property: &'a Property,
    pub(crate) program: Program,
    pub(crate) claim: Option<Claim>,
    pub(crate) is_fair: bool,
    /// Whether it takes the place of one that has met a false `xr` or `xs`.
    is_fallback: bool,
    seen: Mutex<Seen>,
}

impl<'a> Reduced<'a> {
    pub fn new(
        model: &'a Promela,
        property: &'a Property,
        reduction: Reduction,
        is_fair: bool,
    ) -> Result<Self, Halt> {
        let mut program = model.program.clone();
        // Reordering steps changes what is fair, and what a property that counts steps sees.
        let in_order = reduction.min(Reduction::DeadVariables);
        match &property.demand {
            Demand::Assertions | Demand::EndStates => reduce(&mut program, reduction, &[], None),
            Demand::Unsupported(reason) => return Err(reason.clone().into()),
            Demand::Never(claim) => reduce(&mut program, in_order, &[], Some(*claim)),
            Demand::Temporal(temporal) => {
                let reduction = if is_fair || temporal.has_next { in_order } else { reduction };
                reduce(&mut program, reduction, &temporal.atoms, None);
            }
        }
        let claim = property.demand.claim().map(|claim| Claim::new(&program, claim, &model.budget));
        let (claim, seen) = (claim.transpose()?, Mutex::default());
        Ok(Self { model, property, program, claim, is_fair, is_fallback: false, seen })
    }

    pub(crate) fn seen(&self) -> MutexGuard<'_, Seen> {
        self.seen.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Whether partial-order reduction leaves out any states.
    fn reorders(&self) -> bool {
        self.program.locations.iter().any(|location| location.independence != Default::default())
    }

    /// Whether some run ends at a statement that has no meaning, or never leaves an atomic sequence.
    pub fn has_met_cut_run(&self) -> bool {
        let seen = self.seen();
        seen.invalid || seen.divergence
    }

    /// The assertions that no run reaches, in any use of their inline.
    fn unreached_assertions(&self, seen: &Seen) -> impl Iterator<Item = Span> {
        let mut is_reached = BTreeMap::new();
        for (number, &span) in self.program.assertions.iter().enumerate() {
            *is_reached.entry(span).or_insert(false) |= seen.asserted.get(number) == Some(&true);
        }
        is_reached.into_iter().filter(|entry| !entry.1).map(|entry| entry.0)
    }

    /// The `p` of each `[] (p -> ...)` that is never true.
    fn unmet_triggers(&self, seen: &Seen) -> Vec<&str> {
        let Demand::Temporal(temporal) = &self.property.demand else { return Vec::new() };
        let triggers = temporal.triggers.iter().zip(0..u64::BITS);
        let unmet = triggers.filter(|(_, bit)| seen.triggers >> bit & 1 == 0);
        unmet.map(|(trigger, _)| trigger.1.as_str()).collect()
    }

    /// An accept label that counts for the property, and that a step can pass without stopping.
    /// Spin sees some of these and not others.
    fn hidden_accept_label(&self) -> Option<Span> {
        let (program, demand) = (&self.program, &self.property.demand);
        let reads_labels =
            matches!(demand, Demand::Temporal(it) if it.atoms == [Expr::probe(Probe::Accepting)]);
        let counts = |proctype: u32| match program.proctypes[proctype as usize].claim_frame {
            Some(_) => demand.claim() == Some(proctype),
            None => reads_labels || demand.claim().is_some(),
        };
        let inner = program.transitions.iter().filter(|each| each.then != Control::Release);
        let mut targets = inner.map(|each| &program.locations[usize::from(each.target)]);
        targets.find(|at| at.is_accepting && counts(at.proctype)).map(|at| at.span)
    }

    /// The statements behind a witness. With `ends_in_failure`, also those up to the one that fails.
    fn path(&self, witness: &Witness, ends_in_failure: bool) -> Result<Path, String> {
        // A violation that has been found is shown, also if the budget has just ended.
        let unlimited = Budget::unlimited();
        let (mut stepper, mut path) = (Stepper::new(self, &unlimited), Path::default());
        let mut expand = |state: &[u64]| {
            let mut successors = Successors::default();
            stepper.runner.log = Some(Log::default());
            stepper.expand(state, &mut successors).map_err(|halt| halt.to_string())?;
            Ok::<_, String>((successors, stepper.runner.log.take().unwrap_or_default()))
        };
        for (at, pair) in witness.states.windows(2).enumerate() {
            let (successors, mut log) = expand(&pair[0])?;
            let leads_on = |(state, _)| significant(state) == significant(&pair[1]);
            let index = witness.steps.get(at).copied();
            let index = index.or_else(|| successors.iter().position(leads_on));
            if witness.loop_start == Some(at) {
                path.loop_start = Some(path.moves.len());
            }
            path.moves.extend(log.steps.swap_remove(index.ok_or("a step is impossible")?));
        }
        if let Some(last) = witness.states.last().filter(|_| ends_in_failure) {
            path.moves.extend(expand(last)?.1.failure.into_iter().flatten());
        }
        Ok(path)
    }
}

impl System for Reduced<'_> {
    fn initial(&self, out: &mut Successors) -> Result<(), Halt> {
        out.push(&initial(&self.program, self.property.demand.claim())?.words, Label::default());
        Ok(())
    }

    fn expander(&self) -> Box<dyn Expander + '_> {
        self.observer()
    }
}

impl Observable for Reduced<'_> {
    fn observer(&self) -> Box<dyn Observer + '_> {
        Box::new(Stepper::new(self, &self.model.budget))
    }

    fn acceptance(&self) -> Option<u64> {
        self.claim.as_ref().filter(|claim| claim.may_accept).map(|_| Claim::MARK)
    }

    fn component(&self, state: &[u64]) -> Option<u32> {
        self.claim.as_ref().and_then(|claim| claim.component(state))
    }
}

impl<'a> Subject for Reduced<'a> {
    type Violation = Violation<'a>;

    const METHOD: &'static str = "a trace, replayed on the unreduced model";

    fn replay(
        &self,
        flag: Flags,
        witness: &Witness,
        sources: &Sources,
    ) -> Result<Option<Violation<'a>>, String> {
        let demand = match flag {
            Flags::FAILURE => &Demand::Assertions,
            Flags::DEADLOCK => &Demand::EndStates,
            _ => &self.property.demand,
        };
        let may_fail = matches!(demand, Demand::Assertions | Demand::Never(_));
        let mut path = self.path(witness, may_fail && witness.loop_start.is_none())?;
        path.close_loop(&self.model.program, demand.claim())?;
        evidence::judge(&self.model.program, demand, path, self.is_fair, sources)
    }

    fn reservations(&self, flag: Flags, coverage: Coverage) -> Reservations {
        const DIVERGENCE: &str = "an atomic sequence or a d_step can loop for ever";
        const HIDDEN: &str = "this accept label is inside an atomic sequence or a d_step, where \
                              cycles are not looked for";
        const TRESPASS: &str =
            "an `xr` or `xs` is false: another process uses or watches its channel";
        let (seen, mut found) = (self.seen(), Reservations::default());
        if let Some(label) = self.hidden_accept_label() {
            found.gap = Some(Diagnostic::warning(label, HIDDEN));
        } else if seen.divergence && coverage.needs_cycles {
            let reason = format!("{DIVERGENCE}; all other runs satisfy the property");
            found.gap = Some(Diagnostic::general(reason));
        } else if seen.divergence {
            let doubt = format!("{DIVERGENCE}, and then nothing else moves");
            found.doubts.push(Diagnostic::general(doubt));
        }
        if seen.invalid {
            found.assumptions.push(invalid_statements());
        }
        found.doubts.extend_from_slice(&self.property.doubts);
        if coverage.has_all_states {
            let unmet = |text| Diagnostic::general(format!("the trigger `{text}` never occurs"));
            found.doubts.extend(self.unmet_triggers(&seen).into_iter().map(unmet));
        }
        if flag == Flags::FAILURE {
            let unreached = |span| Diagnostic::warning(span, "no run reaches this assertion");
            found.doubts.extend(self.unreached_assertions(&seen).map(unreached));
            if self.is_fallback {
                found.doubts.push(Diagnostic::general(TRESPASS));
            }
        }
        if self.reorders() {
            found.qualification = " that partial-order reduction leaves";
        }
        found
    }

    fn fallback(&self) -> Option<Self> {
        if !self.seen().trespass {
            return None;
        }
        let weaker = Self::new(self.model, self.property, Reduction::PrivateSteps, self.is_fair);
        Some(Self { is_fallback: true, ..weaker.ok()? })
    }

    fn work(&self) -> u64 {
        let reduction = self.program.transitions.len() as u64 * REDUCTION_WORK;
        reduction + self.seen().statements * STATEMENT_WORK
    }
}
