//! Explains the loss of cooling in a model that is written in Rust: `cargo run --example pumps`.

use wherefore::{Clock, Step, System, Task};

/// A main pump, and a spare that a switch starts when the main one fails. Rates are per hour.
struct Cooling;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
struct Plant {
    main_failed: bool,
    switch_stuck: bool,
    spare_runs: bool,
}

impl System for Cooling {
    type State = Plant;

    fn initial(&self) -> Plant {
        Plant::default()
    }

    fn steps(&self, &plant: &Plant) -> Vec<Step<Plant>> {
        let failure = Plant { main_failed: true, spare_runs: !plant.switch_stuck, ..plant };
        let possible = [
            (!plant.main_failed, "main_fails", 1e-3, failure),
            (!plant.switch_stuck, "switch_sticks", 1e-5, Plant { switch_stuck: true, ..plant }),
            (plant.spare_runs, "spare_fails", 1e-3, Plant { spare_runs: false, ..plant }),
        ];
        let enabled = possible.into_iter().filter(|step| step.0);
        enabled.map(|(_, event, rate, next)| Step::new(event, next).weighted(rate)).collect()
    }

    fn is_hazard(&self, plant: &Plant) -> bool {
        plant.main_failed && !plant.spare_runs
    }

    fn clock(&self) -> Clock {
        Clock::Continuous
    }
}

fn main() -> Result<(), wherefore::Error> {
    let report = Task::system("cooling", Cooling).within(100.0).explain("no cooling")?;
    println!("{report}");
    Ok(())
}
