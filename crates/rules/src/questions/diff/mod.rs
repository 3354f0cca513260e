//! Compares two rule systems, on their `graphs` and on `circuits`. The one circuit of both is the
//! `miter`, in which `twins` merges the latches that seem to correspond.

mod circuits;
mod graphs;
mod inputs;
mod miter;
mod twins;

use std::sync::OnceLock;

use wherefore_checker::{Portfolio, Symbolic};
use wherefore_system::{Answer, Assumption, Budget, Entry, Failure, Results, Stop, Warning};

use super::{Inquiry, symbolic};
use crate::RuleSystem;
use crate::alphabet::lines;
use crate::code::Part;
use crate::evidence::{Claim, Ending};
use crate::rounds::{Engine, listing_delay};
use crate::step::Recording;
use crate::tuning::{
    GRAPH_WEIGHT, HINDERED_WORK, HOPELESS_COMBINATIONS, HOPELESS_FACTOR, LAST_RESORT_WORK,
};
use crate::witness::Witness;
use circuits::Circuits;
use inputs::Matcher;

const ID: &str = "same-behaviour";
const MOST_LINES_TOLD: usize = 4;

/// With an `engine`, that runs alone.
pub fn diff(
    systems: [&RuleSystem; 2],
    engine: Option<Engine>,
    budget: &Budget,
    results: &Results,
) -> Result<(), Failure> {
    let entry = Entry {
        description: Some("both versions answer all inputs alike".into()),
        ..Entry::new(ID)
    };
    results.put(entry.clone());
    let matcher = Matcher::new(systems);
    let pair = Pair { systems, matcher, is_hindered: OnceLock::new(), budget };
    if let Some(reason) = pair.matcher.obstacle(false) {
        results.put(entry.unknown(reason));
        return Ok(());
    }
    let (listing, only) = match engine {
        None => (vec![Engine::Search, Engine::Abstraction], None),
        Some(Engine::Symbolic(engine)) => (Vec::new(), Some(engine)),
        Some(engine) => (vec![engine], None),
    };
    let circuits = Circuits::new(&pair, (&entry, results), only);
    let reason = std::thread::scope(|scope| {
        let (of_graphs, own) = (budget.part(None), budget.part(None));
        let mut turns = Turns { portfolio: Portfolio::new(&own), budget: own, results };
        if engine.is_none() || only.is_some() {
            circuits.join(scope, &mut turns.portfolio);
        }
        if listing.is_empty() {
            turns.until(|| u64::MAX)?;
            let progress = || format!("not decided ({})", turns.portfolio.progress());
            return Ok(Some(circuits.reason.get().cloned().unwrap_or_else(progress)));
        }
        let (claim, mut uncounted) = (claim_of_circuits(systems), 0);
        let mut pace = |work| {
            uncounted += work;
            turns.until(|| claim(of_graphs.work() + uncounted))
        };
        let outcome = pair.compare_graphs(&listing, (&entry, results), &of_graphs, &mut pace);
        if matches!(outcome, Ok(Some(_)) | Err(Failure::Stopped(Stop::Memory))) {
            let done = turns.budget.work();
            let is_hindered =
                || pair.is_hindered.get().is_some() || circuits.reason.get().is_some();
            turns.until(|| done + if is_hindered() { HINDERED_WORK } else { LAST_RESORT_WORK })?;
        }
        if results.is_open(ID) { outcome } else { Ok(None) }
    })?;
    if let Some(reason) = reason.filter(|_| results.is_open(ID)) {
        results.put(entry.unknown(reason));
    }
    Ok(())
}

/// The work that is due to the circuit once the graphs have had so much.
fn claim_of_circuits(systems: [&RuleSystem; 2]) -> impl Fn(u64) -> u64 + use<> {
    let [old, new] = systems.map(|system| symbolic::share(system, Symbolic::Bounded));
    let delay = old.delay * old.weight + new.delay * new.weight;
    let head_start: u64 = systems.map(listing_delay).iter().sum();
    let is_hopeless = systems.iter().any(|it| it.input_combinations() > HOPELESS_COMBINATIONS);
    let weight = new.weight * if is_hopeless { HOPELESS_FACTOR } else { 1 };
    move |listed| (listed + head_start).saturating_sub(delay).saturating_mul(weight) / GRAPH_WEIGHT
}

/// The engines on the circuit.
struct Turns<'a> {
    portfolio: Portfolio<'a>,
    budget: Budget,
    results: &'a Results,
}

impl Turns<'_> {
    /// Lets them work until they have done so much in all. False if they have the answer.
    fn until(&mut self, work: impl Fn() -> u64) -> Result<bool, Failure> {
        while self.budget.work() < work() && self.portfolio.step()? {
            if !self.results.is_open(ID) {
                return Ok(false);
            }
            self.results.note_progress(ID, &self.portfolio.progress());
        }
        Ok(true)
    }
}

struct Pair<'a> {
    systems: [&'a RuleSystem; 2],
    matcher: Matcher<'a>,
    /// Is set once the circuit has a run to a step that it cannot follow.
    is_hindered: OnceLock<()>,
    budget: &'a Budget,
}

impl<'a> Pair<'a> {
    fn inquiries<'b>(&self, budget: &'b Budget) -> Result<[Inquiry<'b>; 2], Failure>
    where
        'a: 'b,
    {
        let recording = Recording { every_input: true, ..Recording::default() };
        let inquiry = |side: usize| Inquiry::new(self.systems[side], recording, budget);
        Ok([inquiry(0)?, inquiry(1)?])
    }

    fn agreement(&self, mut entry: Entry, answer: Answer) -> Entry {
        let has_label = |system: &RuleSystem| {
            system.program.errors.values().iter().any(|it| it.label.is_some())
        };
        // The first step always has a print, which is empty if the program has none.
        let prints = |system: &RuleSystem| {
            system.code.prints.iter().flatten().any(|part| match part {
                Part::Text(text) => !text.is_empty(),
                part => !matches!(part, Part::Logged(_)),
            })
        };
        if !self.systems.iter().any(|system| prints(system) || has_label(system)) {
            return entry.unknown(
                "neither version prints or returns anything, so there is nothing to compare",
            );
        }
        let [old, new] = self.systems.map(|system| &system.program.input_bases);
        if old != new && old.iter().chain(new).any(|&base| base != 10) {
            return entry.unknown("the versions may read one text as different numbers");
        }
        if let Some(reason) = self.matcher.obstacle(true) {
            return entry.unknown(reason);
        }
        entry.assume(&Assumption::OnlyPrintsAreCompared);
        for system in self.systems {
            system.assumptions().iter().for_each(|assumption| entry.assume(assumption));
            for assumption in &system.program.assumptions {
                let Assumption::UndefinedFunction(name) = assumption else { continue };
                let is_read = system.code.sites.iter().any(|it| it.source.function() == Some(name))
                    || system.program.boundary.observed.contains(name);
                entry
                    .doubts
                    .extend((!is_read).then(|| format!("the calls of `{name}` are not compared")));
            }
        }
        entry.doubts.extend(self.matcher.narrowed_inputs());
        entry.doubts.sort();
        entry.doubts.dedup();
        entry.answered(answer)
    }

    /// Errors without a label count as one, since lines move between versions.
    fn ending(&self, side: usize, ending: &Ending) -> String {
        match ending {
            Ending::Next => String::new(),
            Ending::Rejected => "rejects the input".into(),
            Ending::Error(error) => self.systems[side].program.errors[*error]
                .label
                .as_ref()
                .map_or("fails an assertion".into(), |label| format!("reaches {label}")),
            Ending::Fault(fault) => format!("fails by {fault}"),
            Ending::Finished => "ends".into(),
            Ending::Endless | Ending::Unsupported(_) => "does not finish the step".into(),
        }
    }

    /// Byte by byte; but across languages, lines go by name.
    fn print_alike(&self, outputs: [&[u8]; 2]) -> bool {
        if self.systems[0].program.language == self.systems[1].program.language {
            return outputs[0] == outputs[1];
        }
        let [old, new] = outputs.map(lines);
        let is_alike = |(a, b): (&String, &String)| {
            let names = self.systems[1].names.output_aliases(b);
            a == b
                || self.systems[0].names.output_aliases(a).iter().any(|name| names.contains(name))
        };
        old.len() == new.len() && old.iter().zip(&new).all(is_alike)
    }

    /// `None` if the replays agree.
    fn violation(
        &self,
        inquiries: &[Inquiry; 2],
        witnesses: &[Witness; 2],
        entry: Entry,
    ) -> Result<Option<Entry>, Failure> {
        let (mut sides, mut lasts) = (Vec::new(), Vec::new());
        for (inquiry, witness) in inquiries.iter().zip(witnesses) {
            sides.push(inquiry.confirm(ID, witness, Claim::Runs)?);
            let replay = inquiry.replayer.run(witness);
            self.budget.check()?;
            let replay = replay.map_err(Failure::Internal)?;
            lasts.extend(replay.steps.last().cloned());
        }
        let endings = [0, 1].map(|side| self.ending(side, &lasts[side].ending));
        let consumed = [0, 1].map(|side| self.matcher.consumed(side, &lasts[side].label));
        let reads_alike = consumed[0] == consumed[1];
        if endings[0] == endings[1]
            && reads_alike
            && self.print_alike([0, 1].map(|side| &lasts[side].label.output[..]))
        {
            return Ok(None);
        }
        let shown = telling_lines(
            [0, 1].map(|side| sides[side].trace.steps.last().map_or(&[][..], |step| &step.outputs)),
        );
        let [old, new] = [0, 1].map(|side| {
            let outputs = match &lasts[side].label.output {
                // Only white space tells them apart.
                bytes if shown[0] == shown[1] && !bytes.is_empty() => {
                    format!("{:?}", String::from_utf8_lossy(bytes))
                }
                _ => shown[side].clone(),
            };
            let reads = (!reads_alike).then(|| format!("reads {} inputs", consumed[side]));
            let prints =
                Some(format!("prints {}", if outputs.is_empty() { "nothing" } else { &outputs }))
                    .filter(|_| !outputs.is_empty() || endings[side].is_empty());
            let ends = Some(endings[side].clone()).filter(|text| !text.is_empty());
            reads.into_iter().chain(prints).chain(ends).collect::<Vec<_>>().join(" and ")
        });
        for trace in sides.iter_mut().map(|side| &mut side.trace) {
            if trace.steps.len() > 1
                && trace.steps[0].outputs.is_empty()
                && trace.steps[0].inputs.is_empty()
            {
                trace.steps.remove(0);
            }
        }
        let (after, before) = (sides.swap_remove(1), sides.swap_remove(0));
        let trace = wherefore_system::Trace {
            end: Some(format!("the new version {new}; the old one {old}")),
            ..after.trace
        };
        let warnings = vec![Warning {
            message: "the old version runs like this".into(),
            trace: Some(before.trace),
        }];
        Ok(Some(Entry {
            warnings,
            ..entry.violated(trace, "replay of both versions on the reference interpreter")
        }))
    }
}

/// Of many lines, only those that the other version lacks, if each has some.
fn telling_lines(outputs: [&[String]; 2]) -> [String; 2] {
    let own = [0, 1].map(|side| {
        Vec::from_iter(outputs[side].iter().filter(|it| !outputs[1 - side].contains(it)).cloned())
    });
    let is_short = outputs.iter().all(|lines| lines.len() <= MOST_LINES_TOLD);
    match is_short || own.iter().any(Vec::is_empty) {
        true => outputs.map(|lines| lines.join(", ")),
        false => own.map(|lines| lines.join(", ")),
    }
}
