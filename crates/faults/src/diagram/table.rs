//! Nodes that are stored once each, and a cache of operations on them.

use std::hash::BuildHasher;

use hashbrown::HashTable;
use rustc_hash::FxBuildHasher;
use wherefore_system::{Budget, Stop};

use crate::tuning::{DIAGRAM_STEP_WORK, FIRST_CACHE, NODE_BYTES, STEPS_PER_POLL};

/// The level of a terminal, below all others.
pub(super) const BOTTOM: u32 = u32::MAX;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Node {
    pub level: u32,
    pub low: u32,
    pub high: u32,
}

/// An operation and its two operands.
pub(super) type Key = [u32; 3];

/// A node's children come before it.
pub(super) struct Table {
    pub nodes: Vec<Node>,
    numbers: HashTable<u32>,
    /// It forgets. No operation has the number 0.
    cache: Vec<(Key, u32)>,
    steps: u64,
    pub budget: Budget,
}

impl Table {
    pub(super) fn new(budget: &Budget) -> Self {
        let cache = vec![([0; 3], 0); FIRST_CACHE];
        Self {
            nodes: Vec::new(),
            numbers: HashTable::new(),
            cache,
            steps: 0,
            budget: budget.clone(),
        }
    }

    #[inline]
    pub(super) fn number(&mut self, node: Node) -> u32 {
        let (nodes, hash) = (&mut self.nodes, FxBuildHasher.hash_one(node));
        if let Some(&number) = self.numbers.find(hash, |&number| nodes[number as usize] == node) {
            return number;
        }
        let number = nodes.len() as u32;
        nodes.push(node);
        self.numbers.insert_unique(hash, number, |&it| FxBuildHasher.hash_one(nodes[it as usize]));
        number
    }

    #[inline]
    fn place(&self, [operation, a, b]: Key) -> usize {
        let operands = u64::from(a) << 32 | u64::from(b);
        FxBuildHasher.hash_one((operands, operation)) as usize & (self.cache.len() - 1)
    }

    #[inline]
    pub(super) fn cached(&self, key: Key) -> Option<u32> {
        let (known, result) = self.cache[self.place(key)];
        (known == key).then_some(result)
    }

    #[inline]
    pub(super) fn remember(&mut self, key: Key, result: u32) -> Result<u32, Stop> {
        let place = self.place(key);
        self.cache[place] = (key, result);
        self.steps += 1;
        if self.steps.is_multiple_of(STEPS_PER_POLL) {
            self.poll()?;
        }
        Ok(result)
    }

    /// The cache grows with the nodes, and also with the steps, which may make few nodes.
    #[cold]
    fn poll(&mut self) -> Result<(), Stop> {
        self.budget.spend(STEPS_PER_POLL * DIAGRAM_STEP_WORK)?;
        let wanted = self.nodes.len().max((self.steps as usize / 8).min(16 * self.nodes.len()));
        if wanted > self.cache.len() {
            self.budget.reserve(2 * self.cache.len() * NODE_BYTES)?;
            if self.nodes.len() > u32::MAX as usize / 4 {
                return Err(Stop::Memory);
            }
            let larger = vec![([0; 3], 0); 2 * self.cache.len()];
            for (key, result) in std::mem::replace(&mut self.cache, larger) {
                let place = self.place(key);
                self.cache[place] = (key, result);
            }
        }
        Ok(())
    }
}
