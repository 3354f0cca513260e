//! Queries that need no numbers, against all paths and all schedulers of a table of states.

use fastrand::Rng;
use wherefore_checker::Symbolic;
use wherefore_checker::queries::Only;
use wherefore_system::{Answer, Entry, Value, Verdict};
use wherefore_testing::seeds;

use crate::case::Case;

const STATES: usize = 6;

/// A set of states, one bit each.
type Set = u8;
const ALL: Set = (1 << STATES) - 1;

fn members(set: Set) -> impl Iterator<Item = usize> {
    (0..STATES).filter(move |state| set >> state & 1 == 1)
}

fn condition(set: Set) -> String {
    format!("(false{})", String::from_iter(members(set).map(|state| format!(" | s={state}"))))
}

/// By state, the targets of each choice. The first state is the initial one.
struct Table(Vec<Vec<Set>>);

impl Table {
    fn random(random: &mut Rng, most_choices: usize) -> Self {
        let row = |state: usize| {
            let count =
                if state > 0 && random.u8(..6) == 0 { 0 } else { random.usize(1..=most_choices) };
            (0..count)
                .map(|_| 1 << random.usize(..STATES) | 1 << random.usize(state..STATES))
                .collect()
        };
        Self((0..STATES).map(row).collect())
    }

    fn text(&self, kind: &str) -> String {
        let mut text = format!("{kind} module m s : [0..{}];\n", STATES - 1);
        for (state, choices) in self.0.iter().enumerate() {
            for &targets in choices {
                let branch = |target| format!("1/{} : (s'={target})", targets.count_ones());
                let branches = Vec::from_iter(members(targets).map(branch));
                text += &format!("[] s={state} -> {};\n", branches.join(" + "));
            }
        }
        text + "endmodule"
    }

    /// A deadlock is its own successor.
    fn choices(&self, state: usize) -> Vec<Set> {
        if self.0[state].is_empty() { vec![1 << state] } else { self.0[state].clone() }
    }

    /// Whether some path from the state never leaves `inside`. It has come by way of `passed`.
    fn can_stay(&self, state: usize, inside: Set, passed: Set) -> bool {
        let mut targets = self.choices(state).into_iter().flat_map(members);
        let own = 1 << state;
        inside & own != 0
            && (passed & own != 0 || targets.any(|it| self.can_stay(it, inside, passed | own)))
    }

    /// For each scheduler without memory, the probability of `through U goal`, with a half for
    /// whatever lies between 0 and 1. Such schedulers attain the least and the greatest.
    fn chances(&self, through: Set, goal: Set) -> Vec<f64> {
        let mut chains = vec![Vec::new()];
        for state in 0..STATES {
            let choices =
                if (through & !goal) >> state & 1 == 1 { self.choices(state) } else { vec![0] };
            let longer = |chain: &Vec<Set>| {
                Vec::from_iter(choices.iter().map(|&it| [&chain[..], &[it]].concat()))
            };
            chains = chains.iter().flat_map(longer).collect();
        }
        let chance = |chain: &Vec<Set>| {
            let grown = |set: Set, _| members(set).fold(set, |set, state| set | chain[state]);
            let reached = |start: usize| (0..STATES).fold(1 << start, grown);
            match members(reached(0)).all(|state| reached(state) & goal != 0) {
                true => 1.0,
                false if reached(0) & goal == 0 => 0.0,
                false => 0.5,
            }
        };
        chains.iter().map(chance).collect()
    }

    /// Each with its truth, or with its value as `chances` has it.
    fn queries(&self, random: &mut Rng, kind: &str) -> Vec<(String, f64)> {
        let (through, goal) =
            (random.u8(..=ALL) | random.u8(..=ALL), random.u8(..=ALL) & random.u8(..=ALL) & !1);
        let (a, b) = (condition(through), condition(goal));
        let large = (through | goal) & !1;
        let mut queries = vec![
            (format!("A [ F {} ]", condition(large)), f64::from(!self.can_stay(0, !large, 0))),
            (format!("E [ G {a} ]"), f64::from(self.can_stay(0, through, 0))),
        ];
        let stays = self.chances(ALL, !through & ALL).into_iter().map(|it| 1.0 - it).collect();
        for (path, chances) in [
            (format!("F {b}"), self.chances(ALL, goal)),
            (format!("{a} U {b}"), self.chances(through, goal)),
            (format!("G {a}"), stays),
        ] {
            let least = chances.iter().copied().fold(1.0, f64::min);
            if kind == "mdp" {
                queries.push((format!("Pmin=? [ {path} ]"), least));
                queries
                    .push((format!("Pmax=? [ {path} ]"), chances.into_iter().fold(0.0, f64::max)));
            } else {
                queries.push((format!("P=? [ {path} ]"), least));
            }
        }
        queries
    }
}

fn outcome(entry: &Entry) -> Option<f64> {
    match (&entry.answer, entry.verdict()) {
        (&Answer::Value { value: Value::Finite(value), .. }, _) => {
            Some(if 0.0 < value && value < 1.0 { 0.5 } else { value })
        }
        (_, Some(Verdict::Holds)) => Some(1.0),
        (_, Some(Verdict::Violated)) => Some(0.0),
        _ => None,
    }
}

#[test]
fn inevitability_and_sure_probabilities_are_those_of_all_paths_and_schedulers() {
    // For the truth of `A [ F ]` and `E [ G ]`, and for values: how often it is 0, between, and 1.
    let (mut counts, mut by_solver) = ([[0; 3]; 3], 0);
    for seed in seeds(60) {
        let (random, kind) =
            (&mut Rng::with_seed(seed), ["dtmc", "ctmc", "mdp"][seed as usize % 3]);
        let table = Table::random(random, if kind == "mdp" { 3 } else { 1 });
        let (queries, expected): (Vec<_>, Vec<_>) = table.queries(random, kind).into_iter().unzip();
        let case = Case::new(&table.text(kind), &queries);
        let [listed, by_diagrams, by_ic3] =
            [Only::Listing, Only::Symbolic(Symbolic::Diagrams), Only::Symbolic(Symbolic::Ic3)]
                .map(|engine| case.check(Some(engine)).unwrap().entries);
        for (at, &expected) in expected.iter().enumerate() {
            let about = format!("seed {seed}: {}\n{}", queries[at], case.text);
            assert_eq!(outcome(&listed[at]), Some(expected), "{about}");
            assert_eq!(
                outcome(&by_diagrams[at]),
                Some(expected).filter(|&it| it != 0.5),
                "{about}"
            );
            if let Some(found) = outcome(&by_ic3[at]) {
                assert_eq!(found, expected, "{about}");
                by_solver += 1;
            }
            counts[at.min(2)][(2.0 * expected) as usize] += 1;
        }
    }
    let [inevitable, lasting, values] = counts;
    let kinds = [&values[..], &[inevitable[0], inevitable[2], lasting[0], lasting[2], by_solver]];
    assert!(kinds.concat().iter().all(|&count| count >= 5), "{counts:?}, {by_solver}");
}
