//! What pointers lead to in the end: for the test for leaks, and for functions without a body.

use std::collections::BTreeMap;

use wherefore_circuit::Node;
use wherefore_program::Type;
use wherefore_program::interpret::Fault;

use super::Executor;
use crate::memory::{IS_EXPOSED, ObjectId};
use crate::witness::Exchange;

/// Objects, each with a condition.
type Reach = BTreeMap<ObjectId, Node>;

impl Executor<'_> {
    /// The objects to which an object's cells lead, while it lives.
    fn pointees(&mut self, object: ObjectId) -> Vec<(Node, ObjectId)> {
        let written = self.state.cells.range((object, 0)..(object, IS_EXPOSED)).map(|it| it.0.1);
        let mut offsets =
            Vec::from_iter(written.chain(self.memory[object].initial.keys().copied()));
        offsets.sort_unstable();
        offsets.dedup();
        let size = if self.memory[object].is_bytes {
            Type::Pointer.bytes(self.program.data_model)
        } else {
            1
        };
        let (is_gone, mut found) = (self.is_gone(object), Vec::new());
        let is_there = self.words.not(is_gone);
        for run in offsets.windows(size as usize).filter(|it| it[it.len() - 1] - it[0] < size) {
            let parts = Vec::from_iter(run.iter().map(|&it| self.cell(object, it)));
            let word = if size > 1 { self.words.compose(&parts, true) } else { parts[0] };
            if self.words.is_address(word) {
                let objects = self.objects_of(word).into_iter();
                found.extend(objects.map(|(when, it)| (self.words.and(is_there, when), it)));
            }
        }
        found
    }

    /// What is reached from these in one step or more.
    fn reached_from(&mut self, roots: &Reach) -> Reach {
        let (mut edges, mut pending) = (BTreeMap::new(), Vec::from_iter(roots.keys().copied()));
        while let Some(object) = pending.pop() {
            if let std::collections::btree_map::Entry::Vacant(entry) = edges.entry(object) {
                pending.extend(entry.insert(self.pointees(object)).iter().map(|it| it.1));
            }
        }
        // No path needs more steps than there are objects with pointers.
        let mut reached = Reach::new();
        for _ in 0..edges.values().filter(|it| !it.is_empty()).count() {
            let mut next = Reach::new();
            for (holder, pointees) in &edges {
                let [a, b] =
                    [roots, &reached].map(|it| it.get(holder).copied().unwrap_or(self.words.no));
                let is_reached = self.words.or(a, b);
                for &(when, object) in pointees {
                    let (own, so_far) = (
                        self.words.and(is_reached, when),
                        next.entry(object).or_insert(self.words.no),
                    );
                    *so_far = self.words.or(*so_far, own);
                }
            }
            self.stop = self.stop.or(self.poll(edges.len()).err());
            if std::mem::replace(&mut reached, next) == reached || self.stop.is_some() {
                break;
            }
        }
        reached
    }

    pub(super) fn find_leaks(&mut self, locals_count: bool) {
        let mut living = Vec::new();
        for object in self.allocations.clone() {
            let is_gone = self.is_gone(object);
            let is_there = self.words.not(is_gone);
            living.push((object, self.words.and(self.memory[object].birth, is_there)));
        }
        living.retain(|it| it.1 != self.words.no);
        if living.is_empty() {
            return;
        }
        let locals = self.frames.iter().filter(|_| locals_count).flat_map(|it| it.homes.values());
        let roots = self.globals.values().chain(locals).map(|&it| (it, self.words.yes)).collect();
        let reached = self.reached_from(&roots);
        for (object, is_there) in living {
            let is_reached = reached.get(&object).copied().unwrap_or(self.words.no);
            self.only_if(is_there, |this| this.require(is_reached, Fault::Leak));
        }
    }

    pub(super) fn clobber(&mut self, pointer: Node) {
        let mut direct = Reach::new();
        for (when, object) in self.objects_of(pointer) {
            let so_far = direct.entry(object).or_insert(self.words.no);
            *so_far = self.words.or(*so_far, when);
        }
        for (object, when) in self.reached_from(&direct) {
            if when != self.words.no && !self.memory[object].is_read_only {
                let blank = self.make_blank(when, object, false);
                let variable = self.memory[object].variable;
                variable.into_iter().for_each(|it| self.exchange(Exchange::QuietBlank(it, blank)));
            }
        }
        for (object, when) in direct {
            if !self.memory[object].is_read_only {
                self.renew(when, object, false);
            }
        }
    }
}
