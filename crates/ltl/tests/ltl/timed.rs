//! Bounded and past operators: the direct evaluation against their definitions, and the observers
//! against the direct evaluation.

use std::collections::HashMap;

use fastrand::Rng;
use wherefore_ltl::{
    Edge, FIRST_OF_STEP, Formula, LAST_OF_STEP, LetterGraph, Monitor, Tracker, Unsearched, Untimed,
    find_bad_prefix, find_lasso, holds_on_lasso, is_bad_prefix,
};
use wherefore_system::Budget;
use wherefore_testing::seeds;

use crate::formula;

/// `a` names lines, and the other two are conditions.
const ATOMS: [&str; 3] = ["a", "b", "c"];

enum Tree {
    Atom(usize),
    Constant(bool),
    Not(Box<Tree>),
    Next(Box<Tree>),
    Yesterday(Box<Tree>),
    Binary(char, Option<(usize, usize)>, Box<[Tree; 2]>),
}

fn random_tree(rng: &mut Rng, depth: u32, has_future: bool, most: usize) -> Tree {
    let low = if rng.bool() { 0 } else { rng.usize(..=most) };
    let bounds = (rng.u32(..4) > 0).then(|| (low, low + rng.usize(..=most)));
    let choice = if depth == 0 { 0 } else { rng.u32(..if has_future { 16 } else { 9 }) };
    let (is_unary, leaf) = (rng.u32(..3) > 0, rng.usize(..42));
    let mut inner = |has_future| random_tree(rng, depth - 1, has_future, most);
    let mut binary = |sign, bounds, has_future, is_unary| {
        let left = if is_unary { Tree::Constant(true) } else { inner(has_future) };
        Tree::Binary(sign, bounds, [left, inner(has_future)].into())
    };
    match choice {
        0 if leaf < 2 => Tree::Constant(leaf == 0),
        0 => Tree::Atom(leaf % 3),
        1 | 2 => Tree::Not(inner(has_future).into()),
        3 => binary('&', None, has_future, false),
        4 | 5 => binary('|', None, has_future, false),
        6 => Tree::Yesterday(inner(false).into()),
        7 | 8 => binary('S', bounds, false, is_unary),
        9 => Tree::Next(inner(true).into()),
        10..13 => binary('U', bounds, true, is_unary),
        _ => Tree::Not(binary('U', bounds, true, is_unary).into()),
    }
}

impl Tree {
    fn text(&self) -> String {
        match self {
            Self::Atom(atom) => ATOMS[*atom].into(),
            Self::Constant(value) => value.to_string(),
            Self::Not(inner) => match &**inner {
                // The duals, which have no definitions of their own here.
                Self::Binary(sign @ ('U' | 'S'), bounds, operands) => {
                    let ([left, right], bounds) = (&**operands, bounds_text(*bounds));
                    match (sign, left) {
                        ('U', Self::Constant(true)) => format!("G{bounds} !{}", right.text()),
                        ('S', Self::Constant(true)) => format!("H{bounds} !{}", right.text()),
                        ('U', _) => format!("(!{} R{bounds} !{})", left.text(), right.text()),
                        _ => format!("!{}", inner.text()),
                    }
                }
                _ => format!("!{}", inner.text()),
            },
            Self::Next(inner) => format!("X {}", inner.text()),
            Self::Yesterday(inner) => format!("Y {}", inner.text()),
            Self::Binary(sign, bounds, operands) => {
                let ([left, right], bounds) = (&**operands, bounds_text(*bounds));
                match (sign, left) {
                    ('U', Self::Constant(true)) => format!("F{bounds} {}", right.text()),
                    ('S', Self::Constant(true)) => format!("O{bounds} {}", right.text()),
                    _ => format!("({} {sign}{bounds} {})", left.text(), right.text()),
                }
            }
        }
    }

    fn names_line(&self) -> bool {
        match self {
            Self::Atom(atom) => *atom == 0,
            Self::Not(inner) => inner.names_line(),
            Self::Binary('&' | '|', _, operands) => operands.iter().any(Self::names_line),
            _ => false,
        }
    }
}

fn bounds_text(bounds: Option<(usize, usize)>) -> String {
    bounds.map_or(String::new(), |(low, high)| format!("[{low},{high}]"))
}

/// The definitions, on a lasso that is written out far enough.
struct Definitions {
    letters: Vec<u64>,
    steps: Vec<usize>,
    /// From here on, everything repeats with this period.
    settled: usize,
    period: usize,
    known: HashMap<(*const Tree, usize), bool>,
}

impl Definitions {
    fn of(prefix: &[u64], cycle: &[u64]) -> Self {
        let letters = [prefix, &cycle.repeat(150)].concat();
        let steps = letters.iter().scan(0, |step, letter| {
            Some(std::mem::replace(step, *step + usize::from(letter & LAST_OF_STEP != 0)))
        });
        let (steps, settled) = (steps.collect(), prefix.len() + 80 * cycle.len());
        Self { letters, steps, settled, period: cycle.len(), known: HashMap::new() }
    }

    fn holds(&mut self, tree: &Tree, at: usize) -> bool {
        if at >= self.settled + self.period {
            return self.holds(tree, at - self.period);
        } else if let Some(&known) = self.known.get(&(tree, at)) {
            return known;
        }
        let value = match tree {
            Tree::Atom(atom) => self.letters[at] >> atom & 1 == 1,
            Tree::Constant(value) => *value,
            Tree::Not(inner) => !self.holds(inner, at),
            Tree::Next(inner) => self.holds(inner, at + 1),
            Tree::Yesterday(inner) => {
                let counts = FIRST_OF_STEP | u64::from(inner.names_line());
                let before = (0..at).rfind(|&it| self.letters[it] & counts != 0);
                before.is_some_and(|it| self.holds(inner, it))
            }
            Tree::Binary('&', _, operands) => operands.iter().all(|it| self.holds(it, at)),
            Tree::Binary('|', _, operands) => operands.iter().any(|it| self.holds(it, at)),
            Tree::Binary('U', bounds, operands) => {
                self.finds(operands, *bounds, at, at..self.letters.len())
            }
            Tree::Binary(_, bounds, operands) => self.finds(operands, *bounds, at, (0..=at).rev()),
        };
        self.known.insert((tree, at), value);
        value
    }

    fn finds(
        &mut self,
        [meanwhile, wanted]: &[Tree; 2],
        bounds: Option<(usize, usize)>,
        at: usize,
        way: impl Iterator<Item = usize>,
    ) -> bool {
        let (low, high) = bounds.unwrap_or((0, usize::MAX));
        for other in way {
            let distance = self.steps[other].abs_diff(self.steps[at]);
            if (low..=high).contains(&distance) && self.holds(wanted, other) {
                return true;
            } else if distance > high || !self.holds(meanwhile, other) {
                break;
            }
        }
        false
    }
}

/// Steps of one to three positions. Atoms tend to keep their values, so that windows fill.
fn random_steps(rng: &mut Rng, count: usize) -> Vec<u64> {
    let (mut letters, mut atoms, calm) = (Vec::new(), rng.u64(..8), rng.u32(1..8));
    for _ in 0..count {
        let length = rng.usize(1..4);
        for at in 0..length {
            atoms ^= if rng.u32(..calm) == 0 { rng.u64(..8) } else { 0 };
            let first = if at == 0 { FIRST_OF_STEP } else { 0 };
            letters.push(atoms | first | if at + 1 == length { LAST_OF_STEP } else { 0 });
        }
    }
    letters
}

/// With the atoms numbered as the formula has them.
fn renamed(formula: &Formula, letters: &[u64]) -> Vec<u64> {
    let rename = |letter: &u64| {
        let bits = formula.atoms().iter().enumerate().map(|(bit, atom)| {
            (letter >> ATOMS.iter().position(|it| *it == atom.text).unwrap() & 1) << bit
        });
        bits.sum::<u64>() | letter & (FIRST_OF_STEP | LAST_OF_STEP)
    };
    letters.iter().map(rename).collect()
}

/// Every other one is under `G`, as most requirements are.
fn random_requirement(rng: &mut Rng, most: usize) -> (Tree, Formula) {
    loop {
        let mut tree = random_tree(rng, 3, true, most);
        if rng.bool() {
            tree = Tree::Not(Tree::Binary('U', None, [Tree::Constant(true), tree].into()).into());
        }
        let formula = formula(&tree.text());
        // Guesses multiply the states, and so do wide windows.
        let is_small = |it: Untimed| it.observer.is_some_and(|it| it.guesses() * most <= 7);
        let both = [Untimed::for_violations, Untimed::for_models];
        if both.iter().all(|untimed| untimed(&formula).is_ok_and(is_small)) {
            return (tree, formula);
        }
    }
}

/// One path. With `back`, its last edge leads to that node.
fn path(length: usize, back: Option<usize>) -> LetterGraph {
    let edge = |at: usize| {
        let to = back.filter(|_| at + 1 == length).unwrap_or(at + 1);
        Edge { from: at as u32, letter: at as u32, to: to as u32 }
    };
    LetterGraph::new(length + 1, 0, (0..length).map(edge).collect())
}

#[test]
fn lassos_are_evaluated_and_searched_as_the_definitions_say() {
    let mut counts = [0; 2];
    for seed in seeds(600) {
        let rng = &mut Rng::with_seed(seed);
        let (tree, formula) = random_requirement(rng, if seed % 8 == 0 { 7 } else { 2 });
        assert_eq!(crate::formula(&formula.to_string()).to_string(), formula.to_string());
        for _ in 0..4 {
            let [prefix, cycle] = [0..8, 1..5].map(|it| {
                let count = rng.usize(it);
                random_steps(rng, count)
            });
            let expected = Definitions::of(&prefix, &cycle).holds(&tree, 0);
            let about = format!("seed {seed}: {formula} on {prefix:x?} {cycle:x?}");
            let (prefix, cycle) = (renamed(&formula, &prefix), renamed(&formula, &cycle));
            assert_eq!(holds_on_lasso(&formula, &prefix, &cycle), expected, "{about}");
            let graph = path(prefix.len() + cycle.len(), Some(prefix.len()));
            match find_lasso(&formula, &graph, &[prefix, cycle].concat(), &Budget::unlimited()) {
                Err(Unsearched::TooManyCounts) => continue,
                found => assert_eq!(found.unwrap().is_none(), expected, "{about}"),
            }
            counts[usize::from(expected)] += 1;
        }
    }
    assert!(counts.iter().all(|&count| count > 10), "{counts:?}");
}

#[test]
fn monitors_see_just_the_bad_prefixes_of_the_direct_evaluation() {
    let (budget, mut counts) = (&Budget::unlimited(), [0; 2]);
    for seed in seeds(600) {
        let rng = &mut Rng::with_seed(seed + (1 << 32));
        let (tree, formula) = random_requirement(rng, 2);
        let monitor = Monitor::of(Untimed::for_violations(&formula).unwrap(), budget).unwrap();
        let tracker = Tracker::of_models(Untimed::for_models(&formula).unwrap(), budget).unwrap();
        let (steps, cycle) = (random_steps(rng, 8), random_steps(rng, 2));
        let word = renamed(&formula, &steps);
        let about = format!("seed {seed}: {formula} on {word:x?}");
        let first = (1..=word.len()).find(|&end| is_bad_prefix(&formula, &word[..end]));
        let holds = Definitions::of(&steps, &cycle).holds(&tree, 0);
        assert!(first.is_none() || !holds, "{about}");
        let (mut state, mut kept) = (monitor.start(), tracker.start());
        for (end, &letter) in (1..).zip(&word) {
            (state, kept) = (monitor.next(&state, letter), tracker.next(&kept, &[letter]));
            let (is_bad, is_alive) =
                (first.is_some_and(|it| it <= end), kept.iter().any(|&it| it != 0));
            assert_eq!(monitor.is_violated(&state), is_bad, "{end}, {about}");
            assert!(if is_alive { !is_bad } else { !holds }, "{end}, {about}");
        }
        let found = find_bad_prefix(&formula, &path(word.len(), None), &word, budget).unwrap();
        assert_eq!(found.map(|edges| edges.len()), first, "{about}");
        counts[usize::from(first.is_some())] += 1;
    }
    assert!(counts.iter().all(|&count| count > 2), "{counts:?}");
}

#[test]
fn windows_in_the_past_are_kept_whatever_their_width() {
    for seed in seeds(300) {
        let rng = &mut Rng::with_seed(seed + (2 << 32));
        let low = rng.usize(..40);
        let window = Some((low, low + rng.usize(..30)));
        let text = format!("G (c <-> (!a S{} b))", bounds_text(window));
        let (formula, sparse) = (formula(&text), rng.u32(2..40));
        let mut steps = random_steps(rng, 200);
        for letter in &mut steps {
            *letter &= !7;
            *letter |= u64::from(rng.u32(..300) == 0) | u64::from(rng.u32(..sparse) == 0) << 1;
        }
        let operands = [Tree::Not(Tree::Atom(0).into()), Tree::Atom(1)];
        let since = Tree::Binary('S', window, operands.into());
        let mut definitions = Definitions::of(&steps, &[FIRST_OF_STEP | LAST_OF_STEP]);
        for (at, letter) in steps.iter_mut().enumerate() {
            *letter |= u64::from(definitions.holds(&since, at)) << 2;
        }
        let (word, budget) = (renamed(&formula, &steps), &Budget::unlimited());
        assert!(!is_bad_prefix(&formula, &word), "seed {seed}: {text}");
        let found = find_bad_prefix(&formula, &path(word.len(), None), &word, budget);
        assert_eq!(found.unwrap(), None, "seed {seed}: {text}");
    }
}

#[test]
fn a_bound_costs_a_counter() {
    for (text, guesses) in [
        ("G (a -> F[0,10000] b)", [0, 0]),
        ("G (a -> b U[0,10000] c)", [0, 0]),
        ("G (H[0,10000] a -> O[5000,10000] b)", [0, 0]),
        ("G (a -> G[5000,10000] b)", [1, 0]),
        ("G (G[0,5000] a -> F[0,10000] b)", [1, 2]),
        ("G (a -> F[0,10000] G[0,5000] b)", [2, 2]),
    ] {
        let all = [Untimed::for_violations, Untimed::for_models].map(|it| it(&formula(text)));
        for (untimed, guesses) in all.into_iter().zip(guesses) {
            let Untimed { formula, observer } = untimed.unwrap();
            let observer = observer.unwrap();
            assert!(formula.size() < 25 && observer.registers().len() < 8, "{text}: {formula}");
            assert_eq!(observer.guesses(), guesses, "{text}");
        }
    }
    let exact = formula("G (a -> F[50000,50000] b)");
    assert_eq!(Untimed::for_violations(&exact).unwrap().observer.unwrap().registers().len(), 1);
    assert!(Untimed::for_models(&exact).unwrap_err().message().contains("single steps"));
}
