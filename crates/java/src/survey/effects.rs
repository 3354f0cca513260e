//! Which expressions need statements, and so cannot stay inside a larger expression.

use super::Survey;
use crate::syntax::tree::{NodeId, NodeKind, Unit};

/// By node. Those that are `marked` need statements for a test.
pub(crate) fn side_effects(unit: &Unit<'_>, survey: &Survey<'_>, marked: &[NodeId]) -> Vec<bool> {
    let pure_methods =
        "equals isEmpty trim name ordinal compareTo abs min max intValue booleanValue";
    let pure = pure_methods.split(' ').filter_map(|method| unit.names.find(method));
    let pure: Vec<_> = pure.filter(|name| !survey.is_declared[name.index()]).collect();
    let mut effects = vec![false; unit.nodes.len()];
    marked.iter().for_each(|&node| effects[node as usize] = true);
    for (id, node) in unit.nodes.iter().enumerate() {
        let has = |node: NodeId| effects[node as usize];
        effects[id] |= match node.kind {
            NodeKind::Member(a, _)
            | NodeKind::Cast(_, a)
            | NodeKind::Prefix(_, a)
            | NodeKind::InstanceOf(a, _) => has(a),
            NodeKind::Index(a, b) | NodeKind::Binary(_, a, b) => has(a) || has(b),
            NodeKind::Conditional(a, b, c) => has(a) || has(b) || has(c),
            NodeKind::Call(callee, arguments) => {
                !matches!(unit.node(callee).kind, NodeKind::Member(_, name) if pure.contains(&name))
                    || has(callee)
                    || unit.list(arguments).iter().any(|&argument| has(argument))
            }
            NodeKind::New(..)
            | NodeKind::Pattern(..)
            | NodeKind::NewArray(..)
            | NodeKind::Elements(_)
            | NodeKind::Assign(..)
            | NodeKind::Step { .. }
            | NodeKind::Switch(_) => true,
            _ => false,
        };
    }
    effects
}
