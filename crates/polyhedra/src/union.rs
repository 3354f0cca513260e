//! Finite unions of polyhedra.

use crate::Polyhedron;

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
}
