//! Ways into a hazard of a system that is too wide or too deep to list, from runs of its circuit.
//!
//! After each way, the search goes on among the runs that leave one of its inputs at 0 throughout.

use std::collections::BTreeSet;

use wherefore_circuit::Run;
use wherefore_flow::Unbuilt;
use wherefore_system::explanation::Example;
use wherefore_system::{Budget, Failure, Stop, Trace};

use super::runs::{Decision, decide};
use super::{Inquiry, Property, symbolic, witness_of};
use crate::RuleSystem;
use crate::circuit::{Encoding, Purpose};
use crate::evidence::Claim;
use crate::range::Range;
use crate::step::{Input, Recording};
use crate::tuning::{FURTHER_WAY_WORK, MOST_WAYS};

/// A replayed run into the hazard. An event is a step, named by the inputs that matter in it.
pub struct Way {
    pub example: Example,
    /// Whether no run into the hazard has only some of its events.
    pub is_minimal: bool,
}

#[derive(Default)]
pub struct Ways {
    pub all: Vec<Way>,
    /// Whether it is proved that each run into the hazard gives values other than 0 to all the
    /// inputs to which one of these ways does.
    pub are_necessary: bool,
}

fn events(system: &RuleSystem, steps: &[(Vec<Input>, usize)]) -> Vec<String> {
    let name = |inputs: &[Input]| match inputs {
        [] => "step".to_owned(),
        _ => Vec::from_iter(inputs.iter().map(|&it| system.input_text(it))).join(","),
    };
    steps.iter().flat_map(|(inputs, count)| std::iter::repeat_n(name(inputs), *count)).collect()
}

/// With all its inputs.
fn plain_way(trace: &Trace) -> Way {
    let steps = trace.steps.iter().filter(|step| !step.inputs.is_empty()).flat_map(|step| {
        let names = Vec::from_iter(step.inputs.iter().map(|input| input.name.as_str()));
        std::iter::repeat_n(names.join(","), step.count())
    });
    Way { example: Example { events: steps.collect(), trace: trace.clone() }, is_minimal: false }
}

impl RuleSystem {
    /// Starts from the trace of a violation, and publishes what it has whenever that has grown.
    pub fn find_ways(
        &self,
        property: &Property,
        (trace, is_shortest): (&Trace, bool),
        most: usize,
        budget: &Budget,
        publish: impl Fn(&Ways),
    ) -> Result<(), Failure> {
        publish(&Ways { all: vec![plain_way(trace)], are_necessary: false });
        let inquiry = Inquiry::new(self, Recording::default(), budget)?;
        let properties = std::slice::from_ref(property);
        let mut encoding = match Encoding::new(self, properties, Purpose::Safety, budget) {
            Err(Unbuilt::Stopped(stop)) => return Err(stop.into()),
            Err(_) => return Ok(()),
            Ok(encoding) => encoding,
        };
        let Ok(hazard) = encoding.properties[0].clone().map(|bads| bads.start) else {
            return Ok(());
        };
        let witness = witness_of(self, &inquiry.replayer, trace);
        budget.check()?;
        let run = encoding.run_of(&witness.map_err(Failure::Internal)?.0, budget)?;
        let (mut ways, mut bad, mut next) = (Ways::default(), hazard, (run, is_shortest));
        while let Some((way, sites)) = inquiry.way(property, (&encoding, [hazard, bad]), next)? {
            ways.all.push(way);
            publish(&ways);
            if sites.is_empty() || ways.all.len() >= most.min(MOST_WAYS) {
                break;
            }
            bad = encoding.exclude(bad, &sites);
            match inquiry.further(&encoding, bad)? {
                [Decision::Reached { run, is_shortest, .. }, _] => next = (run, is_shortest),
                [Decision::Unreachable(..), Decision::Unreachable(..)] => {
                    publish(&Ways { are_necessary: true, ..ways });
                    break;
                }
                _ => break,
            }
        }
        Ok(())
    }
}

impl Inquiry<'_> {
    /// Also gives the sites that read something other than 0. `None` if the run is not the program's.
    fn way(
        &self,
        property: &Property,
        (encoding, [hazard, bad]): (&Encoding, [usize; 2]),
        (run, is_shortest): (Run, bool),
    ) -> Result<Option<(Way, BTreeSet<u32>)>, Failure> {
        let (Self { system, budget, .. }, run) = (self, encoding.with_zeros(&run));
        if run.confirm(&encoding.circuit, bad, budget).is_err() {
            return Ok(budget.check().map(|()| None)?);
        }
        let (run, id) = (run.tidied(&encoding.circuit, bad, budget)?, &property.entry.id);
        let claim = property.formula().map_or(Claim::Reaches(id), Claim::Violates);
        let trace = self.confirm(id, &encoding.witness(system, (&run, bad), budget)?, claim)?.trace;
        let steps = encoding.decisive_inputs(system, (&run, hazard), budget)?;
        let set = steps.iter().flat_map(|step| &step.0).filter(|it| it.range != Range::single(0));
        // Each step is an event, and a run with only some of these would be shorter.
        let way = Way {
            example: Example { events: events(system, &steps), trace },
            is_minimal: is_shortest,
        };
        Ok(Some((way, set.map(|input| input.site).collect())))
    }

    /// What a limited search says of the bad state, and of the steps that cannot be followed.
    fn further(&self, encoding: &Encoding, bad: usize) -> Result<[Decision; 2], Failure> {
        let (part, wanted) = (self.budget.part(None), [bad, encoding.lost]);
        part.allow(FURTHER_WAY_WORK);
        let suffice = |all: &[Decision]| matches!(all[bad], Decision::Reached { .. });
        match decide((&encoding.circuit, &wanted), &symbolic::at_once(self.system), &suffice, &part)
        {
            Err(Failure::Stopped(Stop::Turn)) => Ok(Default::default()),
            outcome => outcome.map(|all| wanted.map(|bad| all[bad].clone())),
        }
    }
}
