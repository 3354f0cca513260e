//! Each algorithm against its definition, on random graphs.

use std::collections::BTreeSet;

use wherefore_graph::{
    Components, Edges, OUTSIDE, coarsest_partition, reverse_postorder, shortest_path,
};
use wherefore_system::Budget;

const COUNT: usize = 8;
const FAR: usize = 99;

/// A graph with the events 0 to 3, and the distance between any two of its nodes.
fn graphs() -> impl Iterator<Item = (Edges, [[usize; COUNT]; COUNT])> {
    wherefore_testing::seeds(500).map(|seed| {
        let (mut random, mut graph) = (fastrand::Rng::with_seed(seed), Edges::default());
        let mut far = [[FAR; COUNT]; COUNT];
        for (node, far) in far.iter_mut().enumerate() {
            for _ in 0..random.u64(..2 + seed % 3) {
                let target = random.usize(..COUNT);
                graph.targets.push(target as u32);
                graph.events.push(random.u32(..=seed as u32 % 4));
                far[target] = 1;
            }
            far[node] = 0;
            graph.starts.push(graph.targets.len() as u32);
        }
        for via in 0..COUNT {
            pairs().for_each(|(a, b)| far[a][b] = far[a][b].min(far[a][via] + far[via][b]));
        }
        (graph, far)
    })
}

fn pairs() -> impl Iterator<Item = (usize, usize)> {
    (0..COUNT * COUNT).map(|both| (both / COUNT, both % COUNT))
}

#[test]
fn components_are_the_nodes_that_reach_each_other() {
    for (graph, far) in graphs() {
        let arcs = |node| graph.steps(node as u32).map(|(marks, target)| (target, marks));
        let found = Components::marked(COUNT, 0..1, 3, arcs, &Budget::unlimited()).unwrap();
        let of = &found.of_node;
        for (a, b) in pairs().filter(|&(a, _)| far[0][a] < FAR) {
            assert_eq!(of[a] == of[b], far[a][b].max(far[b][a]) < FAR);
            assert!(far[a][b] == FAR || of[b] <= of[a]);
        }
        let order = reverse_postorder(COUNT, 0, |node| arcs(node).map(|arc| arc.0 as usize));
        let order = Vec::from_iter(order.into_iter().rev().map(|node| node as u32));
        assert!((0..COUNT).all(|node| order.contains(&(node as u32)) == (of[node] != OUTSIDE)));
        for (number, members) in found.iter().enumerate() {
            assert!(order.iter().filter(|&&node| of[node as usize] == number as u32).eq(members));
            let all = members.iter().flat_map(|&member| arcs(member as usize));
            let inner = all.filter(|(target, _)| members.contains(target));
            assert_eq!(found.accepting[number], inner.fold(0, |all, (_, marks)| all | marks) == 3);
        }
    }
}

#[test]
fn paths_against_the_edges_are_shortest() {
    for (graph, far) in graphs() {
        let reversed = graph.reversed();
        for (from, to) in pairs() {
            let arcs = |at| Ok::<_, ()>(reversed.row(at).iter().map(move |it| (it.1, (it.0, at))));
            let path =
                shortest_path([to as u32].into_iter(), arcs, |at| at == from as u32).unwrap();
            assert_eq!(path.as_ref().map_or(FAR, |(_, steps)| steps.len()), far[from][to]);
            let mut at = from as u32;
            for (event, target) in path.into_iter().flat_map(|(_, steps)| steps).rev() {
                assert!(graph.steps(at).any(|step| step == (event, target)));
                at = target;
            }
        }
    }
}

#[test]
fn the_coarsest_partition_is_bisimilarity() {
    for (graph, _) in graphs() {
        let steps = |node: usize| graph.steps(node as u32).map(|(event, to)| (event, to as usize));
        let mut alike = [[true; COUNT]; COUNT];
        for (a, b) in (0..COUNT).flat_map(|_| pairs()) {
            if !steps(a).all(|(x, s)| steps(b).any(|(y, t)| x == y && alike[s][t])) {
                (alike[a][b], alike[b][a]) = (false, false);
            }
        }
        let behaviour = |node, classes: &[u32]| {
            Ok(BTreeSet::from_iter(steps(node).map(|(event, to)| (event, classes[to]))))
        };
        let classes = coarsest_partition(COUNT, behaviour, &Budget::unlimited()).unwrap();
        assert!(pairs().all(|(a, b)| alike[a][b] == (classes[a] == classes[b])));
    }
}
