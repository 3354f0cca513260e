//! What our own recursions over diagrams need. They work on the package's bare edges, since its
//! handles cost two atomic operations and a lock each.

use oxidd::util::Ref;
use oxidd::{BooleanFunction, Function, HasLevel, Manager, Node};
use oxidd_core::function::EdgeOfFunc;
use oxidd_core::util::EdgeDropGuard;
use oxidd_core::{ApplyCache, DiagramRules, HasApplyCache};
use oxidd_rules_bdd::complement_edge::BCDDOp;

use crate::store::{Error, Set, Store};

type Nodes<'id> = <Set as Function>::Manager<'id>;
pub(crate) type Borrowed<'a, 'id> = Ref<'a, EdgeOfFunc<'id, Set>>;
pub(crate) type Owned<'a, 'id> = EdgeDropGuard<'a, Nodes<'id>>;

/// The level of the two constant sets, which lie below all variables.
const BOTTOM: u32 = u32::MAX;
/// Our results share the package's cache, which forgets them with their nodes. They cannot be taken
/// for those of this operator, whose entries have one operand fewer.
const HOST: BCDDOp = BCDDOp::Substitute;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Operation {
    Image,
    Preimage,
    Saturation,
}

/// What a recursion was asked: an operation with a number of its own, on two diagrams.
#[derive(Clone, Copy)]
pub(crate) struct Call<'a, 'id: 'a> {
    pub operation: Operation,
    pub number: usize,
    pub operands: [Borrowed<'a, 'id>; 2],
}

pub(crate) struct Pass<'a, 'id: 'a> {
    pub store: &'a Store,
    nodes: &'a Nodes<'id>,
    pub all: Borrowed<'a, 'id>,
    pub none: Borrowed<'a, 'id>,
}

impl<'a, 'id> Pass<'a, 'id> {
    pub(crate) fn new(store: &'a Store, nodes: &'a Nodes<'id>) -> Self {
        Self { store, nodes, all: store.all.as_edge(nodes), none: store.none.as_edge(nodes) }
    }

    pub(crate) fn edge<'s>(&self, set: &'s Set) -> Borrowed<'s, 'id> {
        set.as_edge(self.nodes)
    }

    pub(crate) fn set(&self, edge: Owned<'a, 'id>) -> Set {
        Set::from_edge(self.nodes, edge.into_edge())
    }

    #[inline]
    pub(crate) fn own(&self, edge: Borrowed<'_, 'id>) -> Owned<'a, 'id> {
        Owned::new(self.nodes, self.nodes.clone_edge(edge))
    }

    #[inline]
    pub(crate) fn top(&self, edge: Borrowed<'_, 'id>) -> u32 {
        match self.nodes.get_node(edge) {
            Node::Inner(node) => node.level(),
            Node::Terminal(_) => BOTTOM,
        }
    }

    /// Where the variable of this level is false, and where it is true. None lies above it.
    #[inline]
    pub(crate) fn cofactors<'e>(
        &self,
        edge: Borrowed<'e, 'id>,
        level: u32,
    ) -> [Borrowed<'e, 'id>; 2]
    where
        'a: 'e,
    {
        match (self.top(edge) == level).then(|| Set::cofactors_edge(self.nodes, edge)).flatten() {
            Some((then, otherwise)) => [otherwise, then],
            None => [edge, edge],
        }
    }

    /// The inverse of `cofactors`.
    #[inline]
    pub(crate) fn node(
        &self,
        level: u32,
        [otherwise, then]: [Owned<'a, 'id>; 2],
    ) -> Result<Owned<'a, 'id>, Error> {
        debug_assert!(level < self.top(then.borrowed()).min(self.top(otherwise.borrowed())));
        let children = [then.into_edge(), otherwise.into_edge()];
        let reduced = <Nodes<'id> as Manager>::Rules::reduce(self.nodes, level, children);
        Ok(Owned::new(self.nodes, reduced.then_insert(self.nodes, level)?))
    }

    #[inline]
    pub(crate) fn or(
        &self,
        left: Owned<'a, 'id>,
        right: Owned<'a, 'id>,
    ) -> Result<Owned<'a, 'id>, Error> {
        if right.borrowed() == self.none {
            return Ok(left);
        }
        if left.borrowed() == self.none {
            return Ok(right);
        }
        Ok(Owned::new(self.nodes, Set::or_edge(self.nodes, left.borrowed(), right.borrowed())?))
    }

    #[inline]
    pub(crate) fn recall(&self, call: Call<'_, 'id>) -> Option<Owned<'a, 'id>> {
        let key = (&call.operands[..], &[call.tag()][..]);
        let ([edge], []) = self.nodes.apply_cache().get_extended(self.nodes, HOST, key)?;
        Some(Owned::new(self.nodes, edge))
    }

    #[inline]
    pub(crate) fn remember(&self, call: Call<'_, 'id>, result: Borrowed<'_, 'id>) {
        let key = (&call.operands[..], &[call.tag()][..]);
        self.nodes.apply_cache().add_extended(self.nodes, HOST, key, (&[result], &[]));
    }
}

impl Call<'_, '_> {
    fn tag(self) -> u32 {
        u32::try_from(4 * self.number).expect("fewer than 2^30 events") + self.operation as u32
    }
}
