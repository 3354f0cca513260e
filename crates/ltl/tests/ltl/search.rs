//! The searches against trying every short path.

use fastrand::Rng;
use wherefore_ltl::{
    Edge, Lasso, LetterGraph, find_bad_prefix, find_lasso, holds_on_lasso, is_bad_prefix,
};
use wherefore_system::Budget;

use crate::{formula, random_text};

fn random_graph(rng: &mut Rng) -> LetterGraph {
    let nodes = rng.u32(1..5);
    let edges = (0..rng.u32(..2 * nodes + 1)).map(|_| Edge {
        from: rng.u32(..nodes),
        letter: rng.u32(..4),
        to: rng.u32(..nodes),
    });
    LetterGraph::new(nodes as usize, 0, edges.collect())
}

/// The node at the end of a path from node 0.
fn follow(graph: &LetterGraph, path: &[u32]) -> Option<u32> {
    let mut edges = path.iter().map(|&edge| graph.edges()[edge as usize]);
    edges.try_fold(0, |node, edge| (edge.from == node).then_some(edge.to))
}

/// Shortest first.
fn short_paths(graph: &LetterGraph) -> Vec<Vec<u32>> {
    let (mut paths, mut done) = (vec![Vec::new()], 0);
    while let Some(path) = paths.get(done).filter(|path| path.len() < 6 && done < 150).cloned() {
        let longer = (0..graph.edges().len() as u32).map(|edge| [&path[..], &[edge]].concat());
        paths.extend(longer.filter(|path| follow(graph, path).is_some()));
        done += 1;
    }
    paths
}

#[test]
fn searches_agree_with_brute_force() {
    let (mut rng, budget) = (Rng::with_seed(2), Budget::unlimited());
    let mut violated = 0;
    for _ in 0..3000 {
        let (formula, graph) = (formula(&random_text(&mut rng, 4)), random_graph(&mut rng));
        let valuations = [(); 4].map(|()| rng.u64(..8));
        let word = |path: &[u32]| -> Vec<u64> {
            path.iter().map(|&e| valuations[graph.edges()[e as usize].letter as usize]).collect()
        };
        let violates = |path: &[u32], split: usize| {
            follow(&graph, path).is_some_and(|end| follow(&graph, &path[..split]) == Some(end))
                && !holds_on_lasso(&formula, &word(&path[..split]), &word(&path[split..]))
        };
        let paths = short_paths(&graph);
        if let Some(lasso) = find_lasso(&formula, &graph, &valuations, &budget).unwrap() {
            assert_ne!(lasso.prefix.last(), lasso.cycle.last());
            let split = lasso.prefix.len();
            assert!(violates(&[lasso.prefix, lasso.cycle].concat(), split), "{formula}");
            violated += 1;
        } else {
            let missed = paths.iter().find(|path| (0..path.len()).any(|at| violates(path, at)));
            assert_eq!(missed, None, "{formula} on {graph:?}");
        }
        let shortest = paths.iter().find(|path| is_bad_prefix(&formula, &word(path)));
        let found = find_bad_prefix(&formula, &graph, &valuations, &budget).unwrap();
        if let Some(path) = &found {
            assert!(follow(&graph, path).is_some() && is_bad_prefix(&formula, &word(path)));
        }
        if let Some(shortest) = shortest {
            assert_eq!(found.map(|path| path.len()), Some(shortest.len()), "{formula}");
        }
    }
    assert!((500..2500).contains(&violated), "{violated}");
}

#[test]
fn a_long_ring_needs_no_recursion_and_is_gone_round_once() {
    let nodes = 300_000;
    let edge = |from| Edge { from, letter: u32::from(from == 7), to: (from + 1) % nodes };
    let ring = LetterGraph::new(nodes as usize, 0, (0..nodes).map(edge).collect());
    let search = |text| find_lasso(&formula(text), &ring, &[0, 1], &Budget::unlimited()).unwrap();
    assert_eq!(search("G F a"), None);
    assert!(search("G !a") == Some(Lasso { prefix: vec![], cycle: (0..nodes).collect() }));
}

#[test]
fn a_path_that_ends_is_a_bad_prefix_but_no_lasso() {
    let edges = vec![Edge { from: 0, letter: 0, to: 0 }, Edge { from: 0, letter: 1, to: 1 }];
    let (graph, never) = (LetterGraph::new(2, 0, edges), formula("G !a"));
    let budget = Budget::unlimited();
    assert_eq!(find_lasso(&never, &graph, &[0, 1], &budget).unwrap(), None);
    assert_eq!(find_bad_prefix(&never, &graph, &[0, 1], &budget).unwrap(), Some(vec![1]));
}
