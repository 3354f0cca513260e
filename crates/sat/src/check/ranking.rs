//! What turns a lasso into a bad condition that IC3 can rule out: k-liveness, with a ranking function.
//!
//! A step inside the loop *ticks* if it takes the rank back, or accepts and leaves the rank as it is.
//! On an infinite run with finitely many ticks the rank, being a word, comes to rest, and then no
//! step accepts. So there is no lasso if no run has k ticks without leaving the loop.

use wherefore_circuit::{Circuit, Lasso, Measure, Node};

use super::{Argument, Certified};

/// Counts the ticks of one lasso under one rank, in unary.
pub(crate) struct Ticks {
    lasso: usize,
    is_ranked: bool,
    /// For each bound on the ticks, the bad condition of reaching it.
    pub(crate) bads: Vec<(usize, usize)>,
}

impl Ticks {
    /// The bounds rise.
    pub(crate) fn add(
        circuit: &mut Circuit,
        lasso: Lasso,
        rank: Option<&Measure>,
        bounds: &[usize],
    ) -> Self {
        let (now, next): (Vec<Node>, Vec<Node>) =
            circuit.latches.iter().map(|latch| (latch.node, latch.next)).unzip();
        let graph = &mut circuit.graph;
        let ticks = rank.map_or(lasso.accepts, |rank| {
            let (old, new) = (rank.build(graph, &now), rank.build(graph, &next));
            let goes_back = if rank.step < 0 { graph.ult(old, new) } else { graph.ult(new, old) };
            let stays = graph.eq(old, new);
            let idles = graph.and(stays, lasso.accepts);
            graph.or(goes_back, idles)
        });
        let (mut fewer, mut bads) = (graph.truth(true), Vec::new());
        for count in 1..=bounds.last().copied().unwrap_or(0) {
            let as_many = circuit.latch("$ticks", 1, Some(0));
            let reaches = circuit.graph.and(fewer, ticks);
            let has = circuit.graph.or(as_many, reaches);
            let next = circuit.graph.and(lasso.is_inside, has);
            circuit.set_next(as_many, next);
            if bounds.contains(&count) {
                bads.push((count, circuit.add_bad("ticks", as_many)));
            }
            fewer = as_many;
        }
        Self { lasso: lasso.bad, is_ranked: rank.is_some(), bads }
    }

    /// The proof about the lasso, if this one is about one of the bounds.
    pub(crate) fn conclude(&self, proof: &Certified, rank: &str) -> Option<Certified> {
        let &(bound, _) = self.bads.iter().find(|it| it.1 == proof.bad)?;
        let Argument::Invariant { lemmas } = proof.argument else { return None };
        let rank = self.is_ranked.then(|| rank.to_owned());
        Some(Certified { bad: self.lasso, argument: Argument::Liveness { lemmas, bound, rank } })
    }
}
