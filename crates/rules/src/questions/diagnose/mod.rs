//! Finds dead rules, rules that only their order keeps apart, states that accept no input, steps
//! that never end, and rules that no requirement constrains.
//!
//! Each of the first four asks which `events` a run can come to. `listing` looks for them in graphs,
//! `circuits` and `stuck` on the step as a circuit, and all tell `findings` what they learn.
//! `influence` answers the last from the text of the program.

mod circuits;
mod events;
mod findings;
mod influence;
mod listing;
mod stuck;

use wherefore_checker::{Share, Symbolic, Threaded};
use wherefore_system::{Budget, Failure, Results};

use super::{Inquiry, OBSTACLE, Property, UNDECIDED, symbolic};
use crate::RuleSystem;
use crate::rounds::{Engine, Rounds};
use crate::step::Recording;
use crate::tuning::{FIRING_FACTOR, LAST_RESORT_WORK, LATE_LEMMAS};
use circuits::Circuits;
use findings::Findings;
use listing::Listing;

/// With a formula among the properties, it also lists the rules that none constrains. `only` is an
/// engine to run alone. The system must have been built with `Settings::tests_rows`.
pub fn diagnose(
    system: &RuleSystem,
    properties: &[Property],
    only: Option<Engine>,
    budget: &Budget,
    results: &Results,
) -> Result<(), Failure> {
    // A part, so that the count of work is of these engines alone.
    let budget = &budget.part(None);
    let inquiry = Inquiry::new(system, Recording { rules: true, ..Recording::default() }, budget)?;
    let findings = Findings::new(&inquiry, results);
    influence::report(&findings, properties)?;
    let is_chosen = |engine: &Engine| match (only, engine) {
        (Some(only), _) => only == *engine,
        // Without the directed search, every witness from a graph is a shortest one.
        (None, Engine::Directed) => false,
        (None, Engine::Symbolic(engine)) => !system.is_rers || Symbolic::ALL.contains(engine),
        (None, _) => true,
    };
    let engines = Vec::from_iter(Engine::all().filter(is_chosen));
    let (circuits, mut listing) = (Circuits::new(&findings), Listing::new(&findings));
    let lack = std::thread::scope(|scope| {
        let mut rounds = Rounds::new(&inquiry.steppers, &engines);
        let on_circuit = engines.iter().filter_map(|&engine| match engine {
            Engine::Symbolic(engine) => Some((engine, share(system, engine))),
            _ => None,
        });
        rounds.portfolio.add_symbolic(scope, &circuits, on_circuit);
        if engines.contains(&Engine::Symbolic(stuck::ENGINE)) {
            let engine =
                Threaded::new(scope, "stuck states", |turn| stuck::decide(&circuits, turn));
            let share = share(system, stuck::ENGINE);
            rounds.portfolio.add(engine.needed_while(|| circuits.may_tell_stuck()), share);
        }
        while !findings.are_final() {
            if !rounds.has_more() && only.is_none() {
                circuits.limit(LAST_RESORT_WORK);
            }
            let goes_on = rounds.turn(|goal| goal == OBSTACLE || listing.is_open(goal));
            findings.publish(&rounds.portfolio.progress());
            if !goes_on? {
                return Ok::<_, Failure>(rounds.portfolio.lack());
            } else if let Some(round) = rounds.take()? {
                let doubts = listing.examine(&round)?;
                drop(round);
                rounds.note(&doubts);
                findings.publish(&rounds.portfolio.progress());
                if listing.obstacle.is_some() {
                    rounds.retire();
                }
            }
        }
        Ok(None)
    })?;
    if let Some(lack) = lack {
        return Err(lack.into());
    }
    let is_symbolic = matches!(only, Some(Engine::Symbolic(_)));
    let reason = listing.obstacle.or_else(|| circuits.reason().filter(|_| is_symbolic));
    findings.give_up(&reason.unwrap_or(UNDECIDED.into()));
    Ok(())
}

/// Most rules do fire, and a random run shows many at once, so those start early and get most.
/// Lemmas are guessed for each open question, and so wait until fewer are.
fn share(system: &RuleSystem, engine: Symbolic) -> Share {
    let (own, first) =
        (symbolic::share(system, engine), symbolic::share(system, Symbolic::Bounded));
    match engine {
        Symbolic::Random => Share { weight: first.weight * FIRING_FACTOR, ..first },
        Symbolic::Lemmas => Share { delay: own.delay + LATE_LEMMAS / first.weight, ..own },
        _ => own,
    }
}
