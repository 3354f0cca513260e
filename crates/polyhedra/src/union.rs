//! Finite unions of polyhedra.

use crate::{Constraint, Polyhedron};

/// Each member carries a label, such as how it was reached. No member includes another.
#[derive(Clone, Debug)]
pub struct Union<Label = ()> {
    members: Vec<(Polyhedron, Label)>,
}

impl<Label> Default for Union<Label> {
    fn default() -> Self {
        Self { members: Vec::new() }
    }
}

impl<Label> Union<Label> {
    pub fn members(&self) -> &[(Polyhedron, Label)] {
        &self.members
    }

    pub fn into_members(self) -> Vec<(Polyhedron, Label)> {
        self.members
    }

    /// Whether one member alone includes it.
    pub fn subsumes(&self, polyhedron: &Polyhedron) -> bool {
        self.members.iter().rev().any(|member| member.0.includes(polyhedron))
    }

    /// Adds a member and drops those that it includes. False if it was subsumed.
    pub fn insert(&mut self, polyhedron: Polyhedron, label: Label) -> bool {
        if self.subsumes(&polyhedron) {
            return false;
        }
        self.members.retain(|member| !polyhedron.includes(&member.0));
        self.members.push((polyhedron, label));
        true
    }

    /// Whether the members together include it. This can take exponential time.
    pub fn covers(&self, polyhedron: &Polyhedron) -> bool {
        let mut left = vec![polyhedron.clone()];
        for (member, _) in &self.members {
            left = left.into_iter().flat_map(|piece| difference(piece, member)).collect();
        }
        left.is_empty()
    }

    /// `None` for the empty union.
    pub fn hull(&self) -> Option<Polyhedron> {
        let (first, others) = self.members.split_first()?;
        Some(others.iter().fold(first.0.clone(), |hull, member| hull.hull(&member.0)))
    }
}

/// Disjoint pieces that hold the integer points of `whole` outside `hole`.
fn difference(whole: Polyhedron, hole: &Polyhedron) -> Vec<Polyhedron> {
    let (mut pieces, mut inside) = (Vec::new(), whole);
    for side in hole.constraints().flat_map(|constraint| constraint.inequalities()) {
        pieces.extend(inside.clone().constrained(&Constraint::negative(&side.expression)));
        match inside.constrained(&side) {
            Some(rest) => inside = rest,
            None => break,
        }
    }
    pieces
}
