//! The definitions, by brute force on a random model's own data.

use std::collections::{BTreeMap, BTreeSet};

use wherefore_system::safety::{Measure, Node, NodeKind};

use crate::random::{Action, RandomModel, Value};

/// Sorted, with repeats.
pub(crate) type Set = Vec<String>;

struct Step {
    target: Vec<u8>,
    rate: f64,
    faults: Set,
}

/// The factor for each fault's rate.
pub(crate) type Scale<'a> = &'a dyn Fn(&str) -> f64;

fn steps(action: &Action, state: &[u8], scale: Scale<'_>) -> Vec<Step> {
    let faults = Vec::from_iter(action.name.ends_with("_fails").then(|| action.name.clone()));
    let rate = faults.first().map_or(1.0, |name| scale(name));
    let mut steps = vec![Step { target: state.to_vec(), rate, faults }];
    for (position, group) in action.groups.iter().enumerate() {
        let branch_fault = action.branch_fault.as_ref().filter(|_| position == 0);
        for step in std::mem::take(&mut steps) {
            for command in group.iter().filter(|it| it.guard.iter().all(|test| test.holds(state))) {
                for (index, (weight, value)) in command.branches.iter().enumerate() {
                    let (mut target, mut faults) = (step.target.clone(), step.faults.clone());
                    target[command.variable] = match *value {
                        Value::Constant(value) => value,
                        Value::CopyOf(other) => state[other],
                    };
                    faults.extend(branch_fault.filter(|_| index == 1).cloned());
                    let weight = match (branch_fault, index) {
                        (Some(name), 0) => weight + (1.0 - scale(name)) * command.branches[1].0,
                        (Some(name), _) => weight * scale(name),
                        (None, _) => *weight,
                    };
                    steps.push(Step { target, rate: step.rate * weight, faults });
                }
            }
        }
    }
    steps.retain(|step| step.rate > 0.0);
    steps
}

fn is_subset(lower: &Set, upper: &Set) -> bool {
    let count = |set: &Set, name: &String| set.iter().filter(|it| *it == name).count();
    lower.iter().all(|name| count(lower, name) <= count(upper, name))
}

fn minimal(sets: BTreeSet<Set>) -> BTreeSet<Set> {
    sets.iter()
        .filter(|set| !sets.iter().any(|it| it != *set && is_subset(it, set)))
        .cloned()
        .collect()
}

pub(crate) fn cut_sets(model: &RandomModel) -> BTreeSet<Set> {
    let (mut known, mut found) = (BTreeMap::<Vec<u8>, Vec<Set>>::new(), BTreeSet::new());
    let mut pending = BTreeSet::from([(0, vec![0; model.variables], Set::new())]);
    while let Some((_, state, set)) = pending.pop_first() {
        let own = known.entry(state.clone()).or_default();
        if own.iter().any(|it| is_subset(it, &set)) {
            continue;
        }
        own.push(set.clone());
        if model.hazard.holds(&state) {
            found.insert(set);
            continue;
        }
        for step in model.actions.iter().flat_map(|action| steps(action, &state, &|_| 1.0)) {
            let mut more = [&set[..], &step.faults].concat();
            more.sort();
            pending.insert((more.len(), step.target, more));
        }
    }
    minimal(found)
}

/// The cut sets of a node, with the second occurrence of `a` as `a#2`.
fn products(tree: &[Node], node: usize) -> BTreeSet<Set> {
    let Node { kind, name, count, inputs, .. } = &tree[node];
    let needed = match kind {
        NodeKind::Event => {
            return BTreeSet::from([vec![format!(
                "{}#{}",
                name.as_ref().unwrap(),
                count.unwrap_or(1)
            )]]);
        }
        NodeKind::And => inputs.len(),
        NodeKind::Or => 1,
        _ => count.unwrap(),
    };
    let mut at_least = vec![BTreeSet::new(); needed + 1];
    at_least[0].insert(Set::new());
    for own in inputs.iter().map(|&input| products(tree, input)) {
        for count in (1..=needed).rev() {
            let pairs =
                at_least[count - 1].iter().flat_map(|a| own.iter().map(move |b| a.iter().chain(b)));
            let unions =
                Vec::from_iter(pairs.map(|all| Vec::from_iter(BTreeSet::from_iter(all.cloned()))));
            at_least[count].extend(unions);
        }
    }
    minimal(at_least.swap_remove(needed))
}

pub(crate) fn cut_sets_of_tree(tree: &[Node]) -> BTreeSet<Set> {
    let plain = |set: Set| {
        let mut names =
            Vec::from_iter(set.iter().map(|it| it.rsplit_once('#').unwrap().0.to_owned()));
        names.sort();
        names
    };
    products(tree, 0).into_iter().map(plain).collect()
}

#[derive(Clone, Copy)]
pub(crate) struct Asked<'a> {
    pub measure: Measure,
    pub end: f64,
    /// An action by its position, with its period.
    pub test: Option<(usize, f64)>,
    pub scale: Scale<'a>,
    /// The hazard counts only after these faults.
    pub least: &'a [String],
}

#[derive(Default)]
struct Chain {
    rates: Vec<(usize, usize, f64)>,
    jumps: Vec<(usize, usize, f64)>,
    is_hazard: Vec<bool>,
    counts: Vec<bool>,
}

fn chain(model: &RandomModel, asked: Asked<'_>) -> Chain {
    let mut states =
        indexmap::IndexSet::<_>::from_iter([(vec![0; model.variables], asked.least.to_vec())]);
    let mut chain = Chain::default();
    while let Some((state, missing)) = states.get_index(chain.counts.len()).cloned() {
        let (source, is_hazard) = (chain.counts.len(), model.hazard.holds(&state));
        chain.is_hazard.push(is_hazard);
        chain.counts.push(is_hazard && missing.is_empty());
        for (index, action) in model
            .actions
            .iter()
            .enumerate()
            .filter(|_| !is_hazard || asked.measure != Measure::Reach)
        {
            let own = steps(action, &state, asked.scale);
            for step in &own {
                let mut missing = missing.clone();
                for fault in &step.faults {
                    missing.iter().position(|it| it == fault).map(|at| missing.remove(at));
                }
                let target = states.insert_full((step.target.clone(), missing)).0;
                match asked.test.is_some_and(|test| test.0 == index) {
                    true => chain.jumps.push((
                        source,
                        target,
                        step.rate / own.iter().map(|it| it.rate).sum::<f64>(),
                    )),
                    false => chain.rates.push((source, target, step.rate)),
                }
            }
        }
    }
    chain
}

/// By Taylor's series in short steps. Two more entries have the time in the hazard, and the entries into it.
pub(crate) fn figure(model: &RandomModel, asked: Asked<'_>) -> f64 {
    let chain = chain(model, asked);
    let count = chain.counts.len();
    let change = |edges: &[(usize, usize, f64)], masses: &[f64]| {
        let mut change = vec![0.0; count + 2];
        for &(source, target, weight) in edges {
            change[source] -= masses[source] * weight;
            change[target] += masses[source] * weight;
            change[count + 1] += masses[source]
                * weight
                * f64::from(!chain.is_hazard[source] && chain.counts[target]);
        }
        change
    };
    let in_hazard = |masses: &[f64]| {
        (0..count).filter(|&it| chain.counts[it]).fold(0.0, |sum, it| sum + masses[it])
    };
    let (mut masses, mut time) = (Vec::from_iter((0..count + 2).map(|it| f64::from(it == 0))), 0.0);
    while time < asked.end {
        let span = asked.test.map_or(asked.end, |test| test.1).min(asked.end - time);
        let steps = (4.0 * span).ceil();
        for _ in 0..steps as u32 {
            let mut term = masses.clone();
            for order in 1..32 {
                let mut next = change(&chain.rates, &term);
                next[count] = in_hazard(&term);
                term = next.iter().map(|it| it * span / steps / f64::from(order)).collect();
                masses.iter_mut().zip(&term).for_each(|(mass, term)| *mass += term);
            }
        }
        time += span;
        if time < asked.end {
            masses =
                change(&chain.jumps, &masses).iter().zip(&masses).map(|(a, b)| a + b).collect();
        }
    }
    match asked.measure {
        Measure::Average => masses[count] / asked.end,
        Measure::Frequency => masses[count + 1] / asked.end,
        _ => in_hazard(&masses),
    }
}
