use std::collections::{BTreeSet, HashMap};
use std::path::Path;

use wherefore_report::tree::{dot, galileo, mef, svg};
use wherefore_system::explanation::Explanation;
use wherefore_system::safety::{Measure, Node, NodeKind};
use wherefore_testing::{has, has_tool, seeds};

use crate::plant::{HOSTILE, TIME, exact, monitored, ordinary, plant};
use crate::trees::{MONOTONE, STATIC, chain, imported, random, solved};
use crate::{folder, run, safety, script};

/// The text from each `start` to the next `end`.
fn between<'a>(text: &'a str, start: &'a str, end: &'a str) -> impl Iterator<Item = &'a str> {
    text.split(start).skip(1).map(move |rest| rest.split(end).next().unwrap())
}

fn scram(folder: &Path, tree: &str, options: &[&str]) -> String {
    std::fs::write(folder.join("tree.xml"), tree).unwrap();
    run(folder, &[&["scram", "tree.xml", "--bdd"], options].concat())
}

#[track_caller]
fn assert_scram_agrees(folder: &Path, explanation: &Explanation) {
    let options = ["--probability", "true", "--mission-time", &TIME.to_string()];
    let report = scram(folder, &mef(explanation), &options);
    let theirs: f64 = between(&report, " probability=\"", "\"").next().unwrap().parse().unwrap();
    let ours = explanation.probability[0].value;
    assert!((theirs - ours).abs() <= 1e-5 * ours, "{theirs} for {ours}\n{}", mef(explanation));
}

fn has_rates(explanation: &Explanation) -> bool {
    let (mef, galileo) = (mef(explanation), galileo(explanation));
    assert_eq!(mef.contains("<float"), !mef.contains("No rates are given"));
    assert_eq!(mef.contains("<float"), galileo.contains("lambda=0."));
    mef.contains("<float")
}

#[test]
fn scram_finds_the_cut_sets_and_the_figure_of_a_plant() {
    if !has_tool("scram") {
        return;
    }
    let (folder, plant) = (folder("plant"), plant(&HOSTILE));
    let tree = mef(&plant.explanation);
    assert_eq!(tree.matches("<atleast min=\"2\">").count(), 55);
    let labels: HashMap<&str, &str> = between(&tree, "<define-basic-event name=\"", "</label>")
        .map(|it| it.split_once("\"><label>").unwrap())
        .collect();
    let name = |identifier| {
        let entities =
            [("&lt;", "<"), ("&gt;", ">"), ("&quot;", "\""), ("&#39;", "'"), ("&amp;", "&")];
        entities.iter().fold(labels[identifier].to_owned(), |text, it| text.replace(it.0, it.1))
    };
    let report = scram(&folder, &tree, &[]);
    let theirs: BTreeSet<BTreeSet<String>> = between(&report, "<product ", "</product>")
        .map(|product| between(product, "name=\"", "\"").map(name).collect())
        .collect();
    let plain =
        |set: &Vec<String>| set.iter().map(|it| wherefore_report::text::plain(it)).collect();
    assert_eq!(theirs, plant.cut_sets.iter().map(plain).collect());
    assert_scram_agrees(&folder, &plant.explanation);
    let report = scram(&folder, &mef(&imported(12)), &[]);
    assert_eq!(report.matches("<sum-of-products").count(), 1);
}

#[test]
fn random_trees_keep_their_figure_in_scram() {
    let (folder, has_scram) = (folder("scram"), has_tool("scram"));
    for seed in seeds(300) {
        let mut explanation = solved(random(seed, &STATIC, 6, 6));
        assert!(mef(&explanation).contains("<float"), "seed {seed}");
        if has_scram && seed % 20 == 0 {
            assert_scram_agrees(&folder, &explanation);
        }
        explanation.probability[0].value += 1e-5;
        assert!(!has_rates(&explanation), "seed {seed}");
    }
}

#[test]
fn storm_reads_the_trees_and_gets_their_figures() {
    let folder = folder("storm");
    let trees: Vec<_> = seeds(10).map(|seed| solved(random(seed, &MONOTONE, 5, 6))).collect();
    for (number, tree) in trees.iter().enumerate() {
        std::fs::write(folder.join(format!("rated-{number:05}.dft")), galileo(tree)).unwrap();
    }
    let mut dynamic =
        random(1, &[NodeKind::PriorityAnd, NodeKind::PriorityOr, NodeKind::Not], 8, 8);
    let tree = &mut safety(&mut dynamic).tree;
    tree.push(Node { kind: NodeKind::Spare, inputs: vec![17, 18], ..Node::default() });
    tree.extend(["unit", "spare"].map(|it| Node { name: Some(it.into()), ..Node::default() }));
    tree[0].inputs.push(16);
    let hostile = Explanation { probability: Vec::new(), ..plant(&HOSTILE).explanation };
    for (name, tree) in [("dynamic", dynamic), ("hostile", hostile), ("flat", monitored())] {
        std::fs::write(folder.join(format!("unrated-{name}.dft")), galileo(&tree)).unwrap();
    }
    let Some(printed) = script(&folder, "stormpy", "read_galileo.py") else { return };
    let figures: Vec<f64> =
        between(&printed, "figure ", "\n").map(|it| it.parse().unwrap()).collect();
    assert_eq!(figures.len(), trees.len());
    for (theirs, tree) in figures.iter().zip(&trees) {
        assert!((theirs - tree.probability[0].value).abs() < 1e-5 * theirs, "{}", galileo(tree));
    }
    assert!(printed.contains("unrated-hostile.dft has 301 events"), "{printed}");
}

#[test]
fn rates_go_out_only_with_the_exact_unreliability() {
    assert!(has_rates(&ordinary()));
    let changes: [fn(&mut Explanation); 6] = [
        |it| it.measure = Measure::Average,
        |it| it.probability[0].at_most = Some(1.0),
        |it| it.probability[0].interval = Some([0.0, 1.0]),
        |it| {
            it.probability.push(wherefore_system::explanation::Chance {
                within: Some(1.0),
                ..it.probability[0]
            })
        },
        |it| safety(it).faults[7].rate = None,
        |it| safety(it).tree.last_mut().unwrap().kind = NodeKind::Undeveloped,
    ];
    for (number, change) in changes.iter().enumerate() {
        let mut explanation = ordinary();
        change(&mut explanation);
        assert!(!has_rates(&explanation), "change {number}");
    }
    let tangled = Explanation { probability: vec![exact(0.5)], ..random(0, &STATIC, 1500, 500) };
    assert!(mef(&tangled).contains("No rates are given"));
}

#[test]
fn every_export_has_the_notes_and_says_what_it_loses() {
    let mut explanation = Explanation { assumptions: vec!["no sabotage".into()], ..imported(40) };
    safety(&mut explanation).notes.push("Sizes were cut.".into());
    for export in [svg, dot, mef, galileo] {
        let text = export(&explanation);
        for phrase in
            ["This tree is partial", "Assumed: no sabotage.", "Sizes were cut.", "Operator error"]
        {
            assert!(text.contains(phrase), "{phrase:?} is not in\n{text}");
        }
        assert!(!export(&ordinary()).contains("partial") && !text.contains("every run"));
    }
    assert!(mef(&explanation).contains("Lost: this format has no order"));
    assert!(galileo(&explanation).contains("Lost: Galileo has no negation"));
    assert!(galileo(&ordinary()).contains(" 2of3 \"voted0_sensor0_fails\""));
}

#[test]
fn without_a_sound_tree_the_listed_cut_sets_are_exported() {
    assert!(galileo(&monitored()).contains("\"G1\" and \"b_fails\" \"a_fails\";"));
    assert!(!galileo(&monitored()).contains("partial"));
    let mut explanation = ordinary();
    safety(&mut explanation).tree[5].inputs = vec![0];
    assert!(svg(&explanation).contains("This tree is partial"));
}

#[test]
fn graphviz_reads_a_tree_with_each_gate_once() {
    let probe = std::process::Command::new("dot").arg("-V").output();
    if has("dot", probe.is_ok()) {
        let (folder, mut explanation) = (folder("dot"), plant(&HOSTILE).explanation);
        std::fs::write(folder.join("tree.dot"), dot(&explanation)).unwrap();
        let layout = run(&folder, &["dot", "-Tplain", "tree.dot"]);
        assert_eq!(layout.matches("\nnode ").count(), safety(&mut explanation).tree.len() + 2);
    }
}

#[test]
fn a_deep_tree_needs_no_deep_recursion() {
    let explanation = Explanation { probability: vec![exact(0.5)], ..chain(3000) };
    for export in [svg, dot, mef, galileo] {
        assert!(export(&explanation).contains("part.3000"));
    }
    assert!(crate::page::page([explanation]).contains("part.3000"));
}
