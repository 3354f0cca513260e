//! A family as a polynomial, with a variable for each level and a term for each set. Its values at a
//! random point, modulo a prime, tell in one pass which levels are alike.

use std::collections::BTreeMap;
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};

use crate::diagram::Node;

const PRIME: u64 = (1 << 61) - 1;

pub(super) fn product(a: u64, b: u64) -> u64 {
    let whole = u128::from(a) * u128::from(b);
    sum(whole as u64 & PRIME, (whole >> 61) as u64)
}

fn sum(a: u64, b: u64) -> u64 {
    (a + b) % PRIME
}

pub(super) fn point(level: u32) -> u64 {
    BuildHasherDefault::<DefaultHasher>::default().hash_one(level) % PRIME
}

pub(super) struct Fingerprint {
    pub value: u64,
    /// By level: the value of the sets that have it, each without it.
    pub cofactors: BTreeMap<u32, u64>,
}

impl Fingerprint {
    /// Of a family that has a set, from its nodes. With `point` always 1, it counts sets.
    pub(super) fn of(nodes: &[Node], point: impl Fn(u32) -> u64) -> Self {
        let (points, mut below) =
            (Vec::from_iter(nodes.iter().map(|node| point(node.level))), vec![0, 1]);
        for (node, &point) in nodes.iter().zip(&points).skip(2) {
            below.push(sum(below[node.low as usize], product(point, below[node.high as usize])));
        }
        let (mut above, mut cofactors) = (vec![0; nodes.len()], BTreeMap::new());
        above[nodes.len() - 1] = 1;
        for (index, node) in nodes.iter().enumerate().skip(2).rev() {
            let (low, high) = (node.low as usize, node.high as usize);
            above[low] = sum(above[low], above[index]);
            above[high] = sum(above[high], product(above[index], points[index]));
            let cofactor = cofactors.entry(node.level).or_insert(0);
            *cofactor = sum(*cofactor, product(above[index], below[high]));
        }
        Self { value: below[nodes.len() - 1], cofactors }
    }
}
