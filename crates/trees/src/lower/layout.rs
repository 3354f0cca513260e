//! Which elements can influence the hazards, and the regions that they fall into.
//!
//! A region has all that dynamic gates, dependencies and restrictions tie together, and the static
//! gates over just that. No step of one reads another, so each can be solved apart.

use petgraph::unionfind::UnionFind;

use crate::tree::{Event, FaultTree, Kind};

/// One dependent of a dependency.
#[derive(Clone, Copy)]
pub(super) struct Arc {
    pub dependency: usize,
    pub trigger: usize,
    pub dependent: usize,
    /// Whether the order in which it and another fire may matter.
    pub is_sensitive: bool,
}

pub(super) struct Layout<'a> {
    pub tree: &'a FaultTree,
    pub has_repair: bool,
    /// By element: the gates and constraints that have it as an input.
    pub parents: Vec<Vec<usize>>,
    pub is_relevant: Vec<bool>,
    pub arcs: Vec<Arc>,
    /// By element. A gate over several regions has none.
    pub region_of: Vec<Option<usize>>,
    /// The elements of each, with inputs first.
    pub regions: Vec<Vec<usize>>,
    /// By element: whether it matters even where all gates above it in its region have failed.
    pub is_pinned: Vec<bool>,
    /// By element: whether it is in use from the start, whatever the spare gates do.
    pub is_always_active: Vec<bool>,
    /// By gate: whether it is part of the top or of a spare. One that is only a trigger is neither.
    pub passes_activity: Vec<bool>,
    /// By element: whether it may be dormant, and it or a part of it matters beyond its one gate.
    pub is_exposed: Vec<bool>,
    /// By element: whether it may matter if it fails before or after another.
    pub is_ordered: Vec<bool>,
    /// By element: whether its failure is the hazard for ever, so that nothing matters after it.
    pub is_fatal: Vec<bool>,
}

impl<'a> Layout<'a> {
    pub(super) fn new(tree: &'a FaultTree, hazards: &[usize]) -> Self {
        let count = tree.elements.len();
        let mut parents = vec![Vec::new(); count];
        for (index, element) in tree.elements.iter().enumerate() {
            element.inputs.iter().for_each(|&input| parents[input].push(index));
        }
        let mut layout = Self {
            tree,
            has_repair: tree.has_repair(),
            parents,
            is_relevant: vec![false; count],
            arcs: Vec::new(),
            region_of: vec![None; count],
            regions: Vec::new(),
            is_pinned: vec![false; count],
            is_always_active: Vec::new(),
            passes_activity: Vec::new(),
            is_exposed: Vec::new(),
            is_ordered: vec![false; count],
            is_fatal: vec![false; count],
        };
        layout.find_active();
        layout.find_fatal(hazards);
        layout.find_relevant(hazards);
        layout.find_sensitive();
        layout.find_regions();
        layout.pin(hazards);
        layout
    }

    pub(super) fn kind(&self, element: usize) -> &'a Kind {
        &self.tree.elements[element].kind
    }

    pub(super) fn inputs(&self, element: usize) -> &'a [usize] {
        &self.tree.elements[element].inputs
    }

    pub(super) fn spare_gates_of(&self, element: usize) -> impl Iterator<Item = usize> {
        self.parents[element].iter().copied().filter(|&it| *self.kind(it) == Kind::Spare)
    }

    /// By element: whether static and priority gates lead down to it from one of these.
    fn modules_of(&self, roots: impl IntoIterator<Item = usize>) -> Vec<bool> {
        let (mut found, mut pending) = (vec![false; self.parents.len()], Vec::from_iter(roots));
        while let Some(element) = pending.pop() {
            if !std::mem::replace(&mut found[element], true) && *self.kind(element) != Kind::Spare {
                pending.extend(self.inputs(element));
            }
        }
        found
    }

    fn find_active(&mut self) {
        let spares = self.modules_of(
            (0..self.parents.len()).filter(|&it| self.spare_gates_of(it).next().is_some()),
        );
        let top = self.modules_of(self.tree.tops.iter().copied());
        self.passes_activity =
            top.iter().zip(&spares).map(|(&is_top, &is_spare)| is_top || is_spare).collect();
        self.is_always_active =
            top.iter().zip(spares).map(|(&is_top, is_spare)| is_top || !is_spare).collect();
    }

    fn find_fatal(&mut self, hazards: &[usize]) {
        let mut pending = Vec::<usize>::new();
        pending.extend(hazards.iter().filter(|_| hazards.len() == 1 && !self.has_repair));
        while let Some(element) = pending.pop() {
            if !std::mem::replace(&mut self.is_fatal[element], true)
                && *self.kind(element) == Kind::Or
            {
                pending.extend(self.inputs(element));
            }
        }
    }

    fn find_relevant(&mut self, hazards: &[usize]) {
        // Each with whether all of it matters, and not just whether it is in use.
        let mut pending = Vec::from_iter(hazards.iter().map(|&it| (it, true)));
        let mut is_climbed = vec![false; self.parents.len()];
        while let Some((element, is_whole)) = pending.pop() {
            if is_whole && !std::mem::replace(&mut self.is_relevant[element], true) {
                pending.extend(self.inputs(element).iter().map(|&it| (it, true)));
                for &parent in &self.parents[element] {
                    let trigger = self.inputs(parent)[0];
                    match self.kind(parent) {
                        Kind::Sequence | Kind::Exclusion | Kind::Spare => {
                            pending.push((parent, true))
                        }
                        Kind::Dependency(chance)
                            if trigger != element && *chance > 0.0 && !self.is_fatal[trigger] =>
                        {
                            self.arcs.push(Arc {
                                dependency: parent,
                                trigger,
                                dependent: element,
                                is_sensitive: false,
                            });
                            pending.push((trigger, true));
                        }
                        _ => {}
                    }
                }
            }
            if !self.is_always_active[element] && !std::mem::replace(&mut is_climbed[element], true)
            {
                let gates =
                    self.parents[element].iter().filter(|&&it| !self.kind(it).is_constraint());
                pending.extend(gates.map(|&it| (it, *self.kind(it) == Kind::Spare)));
            }
        }
        let tree = self.tree;
        self.arcs.sort_by_key(|it| {
            (
                it.dependency,
                tree.elements[it.dependency].inputs.iter().position(|&own| own == it.dependent),
            )
        });
    }

    pub(super) fn relevant(&self) -> impl Iterator<Item = usize> {
        self.tree.order.iter().copied().filter(|&it| self.is_relevant[it])
    }

    pub(super) fn is_monotone(&self) -> bool {
        !self.relevant().any(|it| matches!(self.kind(it), Kind::Not | Kind::Xor))
    }

    pub(super) fn shares_a_spare(&self, element: usize) -> bool {
        *self.kind(element) == Kind::Spare
            && self.inputs(element).iter().any(|&it| self.spare_gates_of(it).count() > 1)
    }

    fn find_sensitive(&mut self) {
        let is_ordered = |&it: &usize| {
            matches!(
                self.kind(it),
                Kind::PriorityAnd | Kind::PriorityOr | Kind::Sequence | Kind::Exclusion
            ) || self.shares_a_spare(it)
        };
        let mut roots = Vec::from_iter(self.relevant().filter(is_ordered));
        while !roots.is_empty() {
            let is_below = self.tree.below(roots.drain(..));
            self.is_ordered
                .iter_mut()
                .zip(&is_below)
                .for_each(|(is_ordered, &is_below)| *is_ordered |= is_below);
            for arc in self.arcs.iter_mut().filter(|it| !it.is_sensitive && is_below[it.dependent])
            {
                arc.is_sensitive = true;
                roots.push(arc.trigger);
            }
        }
    }

    /// A plain event that triggers `fdep`s ties nothing together: its step has a part in each region.
    fn find_regions(&mut self) {
        let is_event = |element: usize| matches!(self.kind(element), Kind::Event(_));
        let dynamic = self
            .relevant()
            .filter(|&it| self.kind(it).has_memory() || self.kind(it).is_constraint());
        let ends = self
            .arcs
            .iter()
            .flat_map(|it| [Some(it.dependent), Some(it.trigger).filter(|&it| !is_event(it))]);
        let is_tied = self.tree.below(dynamic.chain(ends.flatten()));
        let has_tosses =
            self.relevant().any(|it| matches!(self.kind(it), Kind::Event(Event::Initial(_))));
        let mut is_plain = Vec::from_iter((0..self.parents.len()).map(|it| {
            matches!(self.kind(it), Kind::Event(Event::Rated(rates)) if rates.phases == 1)
                && !is_tied[it]
                && !self.has_repair
                && !has_tosses
        }));
        self.arcs.iter().for_each(|arc| {
            is_plain[arc.trigger] &= *self.kind(arc.dependency) == Kind::Dependency(1.0)
        });
        let mut tied = UnionFind::<usize>::new(self.parents.len());
        self.arcs
            .iter()
            .filter(|arc| !is_plain[arc.trigger])
            .for_each(|arc| _ = tied.union(arc.trigger, arc.dependent));
        for element in self.relevant().filter(|&it| is_tied[it]) {
            self.inputs(element).iter().for_each(|&input| _ = tied.union(element, input));
        }
        let mut leaders = indexmap::IndexSet::<usize>::new();
        for element in Vec::from_iter(self.relevant()) {
            let mut regions = self.inputs(element).iter().map(|&it| self.region_of[it]);
            self.region_of[element] = match regions.next() {
                _ if is_tied[element] || matches!(self.kind(element), Kind::Event(_)) => {
                    Some(leaders.insert_full(tied.find(element)).0)
                }
                first => first.flatten().filter(|&first| regions.all(|it| it == Some(first))),
            };
            self.regions.resize(leaders.len(), Vec::new());
            self.region_of[element].iter().for_each(|&region| self.regions[region].push(element));
        }
    }

    fn pin(&mut self, hazards: &[usize]) {
        let spanning = self
            .relevant()
            .filter(|&it| self.region_of[it].is_none() || self.kind(it).is_constraint());
        let mut pinned =
            Vec::from_iter(spanning.flat_map(|it| self.inputs(it)).chain(hazards).copied());
        pinned.extend(
            self.arcs
                .iter()
                .map(|arc| arc.trigger)
                .chain(self.relevant().filter(|&it| self.shares_a_spare(it))),
        );
        pinned.into_iter().for_each(|element| self.is_pinned[element] = true);
        // A spare gate decides whether what is below it is in use, so it matters if any of that does
        // for another reason.
        let mut is_exposed = vec![false; self.parents.len()];
        for element in Vec::from_iter(self.relevant()) {
            let is_below = self.inputs(element).iter().any(|&it| is_exposed[it]);
            self.is_pinned[element] |= is_below && *self.kind(element) == Kind::Spare;
            let gates = self.parents[element]
                .iter()
                .filter(|&&it| self.is_relevant[it] && !self.kind(it).is_constraint());
            is_exposed[element] = is_below
                || !self.is_always_active[element]
                    && (self.is_pinned[element] || gates.count() > 1);
        }
        self.is_exposed = is_exposed;
    }
}
