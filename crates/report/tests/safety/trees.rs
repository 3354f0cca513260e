//! Random fault trees, and their probability by a table of all cases.

use wherefore_system::explanation::Explanation;
use wherefore_system::safety::{Fault, Node, NodeKind, Safety};

use crate::plant::{TIME, exact};

pub(crate) const MONOTONE: [NodeKind; 3] = [NodeKind::Or, NodeKind::And, NodeKind::Vote];
pub(crate) const STATIC: [NodeKind; 5] =
    [NodeKind::Or, NodeKind::And, NodeKind::Vote, NodeKind::Not, NodeKind::Xor];
pub(crate) const ALL: [NodeKind; 8] = [
    NodeKind::Or,
    NodeKind::And,
    NodeKind::Vote,
    NodeKind::Not,
    NodeKind::Xor,
    NodeKind::PriorityAnd,
    NodeKind::PriorityOr,
    NodeKind::Spare,
];

/// Gates come first, and each is an input of an earlier one. Inputs may repeat.
pub(crate) fn random(seed: u64, kinds: &[NodeKind], gates: usize, events: usize) -> Explanation {
    let mut random = fastrand::Rng::with_seed(seed);
    let mut tree: Vec<Node> = Vec::new();
    for index in 0..gates {
        let kind = if index == 0 { NodeKind::Or } else { kinds[random.usize(..kinds.len())] };
        let count = if kind == NodeKind::Not { 1 } else { random.usize(1..4) };
        let first = if random.u8(..4) == 0 { index + 1 } else { gates };
        let inputs = (0..count).map(|_| random.usize(first..gates + events)).collect();
        let parents: Vec<usize> = (0..index).filter(|&it| tree[it].kind != NodeKind::Not).collect();
        random.choice(parents).into_iter().for_each(|parent| tree[parent].inputs.push(index));
        let count = (kind == NodeKind::Vote).then(|| random.usize(1..=count));
        tree.push(Node { kind, inputs, count, ..Node::default() });
    }
    let fault = |number: usize| Fault {
        name: format!("part.{number}"),
        rate: Some(f64::from(random.u8(1..9)) * 1e-4),
        ..Fault::default()
    };
    let faults: Vec<Fault> = (0..events).map(fault).collect();
    tree.extend(faults.iter().map(|it| Node { name: Some(it.name.clone()), ..Node::default() }));
    let safety = Some(Safety { faults, tree, ..Safety::default() });
    Explanation { hazard: "top".into(), all_minimal_found: true, safety, ..Explanation::default() }
}

/// Sets the figure of a static tree from [`random`].
pub(crate) fn solved(mut explanation: Explanation) -> Explanation {
    let Safety { faults, tree, .. } = crate::safety(&mut explanation);
    let gates = tree.len() - faults.len();
    let mut sum = 0.0;
    for case in 0..1u32 << faults.len() {
        let mut holds = vec![false; tree.len()];
        let mut weight = 1.0;
        for (number, fault) in faults.iter().enumerate() {
            let intact = (-fault.rate.unwrap() * TIME).exp();
            holds[gates + number] = case >> number & 1 == 1;
            weight *= if holds[gates + number] { 1.0 - intact } else { intact };
        }
        for (index, gate) in tree[..gates].iter().enumerate().rev() {
            let count = gate.inputs.iter().filter(|&&input| holds[input]).count();
            holds[index] = match gate.kind {
                NodeKind::Or => count > 0,
                NodeKind::And => count == gate.inputs.len(),
                NodeKind::Vote => Some(count) >= gate.count,
                NodeKind::Not => count == 0,
                NodeKind::Xor => count % 2 == 1,
                other => panic!("{other:?} is not static"),
            };
        }
        sum += if holds[0] { weight } else { 0.0 };
    }
    explanation.probability = vec![exact(sum)];
    explanation
}

/// As a user would write it: with every kind of node, names, labels and probabilities.
pub(crate) fn imported(gates: usize) -> Explanation {
    let mut explanation = random(3, &ALL, gates, gates);
    let tree = &mut crate::safety(&mut explanation).tree;
    for (index, node) in tree.iter_mut().enumerate() {
        node.name.get_or_insert(format!("Train-{index}"));
        node.label = (index % 3 == 0).then(|| "No flow from the feed line ".repeat(1 + index % 4));
        node.probability = Some(0.3 / (index + 1) as f64);
    }
    let label = Some("Operator error".into());
    for kind in [NodeKind::Undeveloped, NodeKind::And] {
        tree.push(Node {
            kind,
            label: label.clone().filter(|_| kind != NodeKind::And),
            ..Node::default()
        });
        let last = tree.len() - 1;
        tree[0].inputs.push(last);
    }
    explanation
}

/// Each gate has an event and the next gate.
pub(crate) fn chain(gates: usize) -> Explanation {
    let mut explanation = random(0, &MONOTONE, gates, gates + 1);
    for (index, gate) in crate::safety(&mut explanation).tree[..gates].iter_mut().enumerate() {
        let next = if index + 1 < gates { index + 1 } else { 2 * gates };
        *gate = Node {
            kind: MONOTONE[index % 2],
            inputs: vec![gates + index, next],
            ..Node::default()
        };
    }
    explanation
}
