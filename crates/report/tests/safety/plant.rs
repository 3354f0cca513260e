//! The analysis of a plant of 300 faults that are independent and never repaired.

use wherefore_system::explanation::{Absent, Cause, Chance, Example, Explanation};
use wherefore_system::safety::{
    Basis, CutSet, CutSetSum, Fault, Halved, Importance, Improvement, Node, NodeKind, Safety,
};
use wherefore_system::{Count, Location, Step, Trace};

pub(crate) const TIME: f64 = 1000.0;
const LISTED: usize = 100;

pub(crate) const HOSTILE: [&str; 8] = [
    "</script><img src=x>",
    "=HYPERLINK(\"x\");@SUM(1,2)",
    "grid_loss:(s'=2)",
    "grid loss s 2",
    "冷却ポンプ故障 \u{1b}[2J\n/* & --> \\",
    "hazard",
    "G1",
    "WWWWWWWWWWWWWWWWWWWWWWWWWWWWWWWWWWWWWWWWWWWWWWWWWWWWWWWWWWWWWWWWWWWWWWWWWWWWWWWWWWWWWWWWWWWWWWWWWWWWWWWWWWWWWW",
];

pub(crate) struct Plant {
    pub explanation: Explanation,
    /// All the minimal ones.
    pub cut_sets: Vec<Vec<String>>,
}

#[derive(Default)]
struct Builder {
    faults: Vec<Fault>,
    /// Each comes after its inputs.
    nodes: Vec<Node>,
    branches: Vec<Branch>,
}

/// An input of the top gate.
struct Branch {
    node: usize,
    cut_sets: Vec<Vec<usize>>,
}

pub(crate) fn exact(value: f64) -> Chance {
    Chance { within: Some(TIME), value, ..Chance::default() }
}

impl Builder {
    fn event(&mut self, name: &str, rate: f64) -> usize {
        let location =
            Some(Location { file: "plant.sm".into(), line: self.faults.len() as u32 + 3 });
        let (rate, outage, latent) = (Some(rate), Some(TIME), Some(name.contains("diesel")));
        self.faults.push(Fault { name: name.into(), location, rate, outage, latent, order: None });
        let probability = rate.map(|rate| -(-rate * TIME).exp_m1());
        self.nodes.push(Node { name: Some(name.into()), probability, ..Node::default() });
        self.nodes.len() - 1
    }

    fn gate(&mut self, kind: NodeKind, inputs: &[usize]) -> usize {
        let count = (kind == NodeKind::Vote).then_some(2);
        self.nodes.push(Node { kind, inputs: inputs.into(), count, ..Node::default() });
        self.nodes.len() - 1
    }

    fn chance(&self, event: usize) -> f64 {
        self.nodes[event].probability.unwrap()
    }

    fn product(&self, events: &[usize]) -> f64 {
        events.iter().map(|&it| self.chance(it)).product()
    }

    fn any(&self, events: &[usize]) -> f64 {
        1.0 - events.iter().map(|&it| 1.0 - self.chance(it)).product::<f64>()
    }

    /// An event together with any of the inputs of an OR.
    fn guarded(&mut self, event: usize, or: usize) {
        let cut_sets = self.nodes[or].inputs.iter().map(|&it| vec![event, it]).collect();
        let node = self.gate(NodeKind::And, &[event, or]);
        self.branches.push(Branch { node, cut_sets });
    }

    /// Gives the probability of each independent unit.
    fn units(&mut self, singles: &[&str]) -> Vec<f64> {
        let mut random = fastrand::Rng::with_seed(1);
        let mut rate = |scale: f64| scale * f64::from(random.u8(1..30));
        let mut units = Vec::new();
        for unit in 0..55 {
            let [a, b, c] = [0, 1, 2]
                .map(|it| self.event(&format!("voted{unit}_sensor{it}_fails"), rate(1e-7)));
            let node = self.gate(NodeKind::Vote, &[a, b, c]);
            let cut_sets = vec![vec![a, b], vec![a, c], vec![b, c]];
            let pairs: f64 = cut_sets.iter().map(|set| self.product(set)).sum();
            units.push(pairs - 2.0 * self.product(&[a, b, c]));
            self.branches.push(Branch { node, cut_sets });
        }
        for unit in 0..36 {
            let pair = ["main", "spare"]
                .map(|it| self.event(&format!("pump{unit}_{it}_fails"), rate(3e-7)));
            let node = self.gate(NodeKind::And, &pair);
            units.push(self.product(&pair));
            self.branches.push(Branch { node, cut_sets: vec![pair.into()] });
        }
        for name in singles {
            let node = self.event(name, rate(1e-8));
            units.push(self.chance(node));
            self.branches.push(Branch { node, cut_sets: vec![vec![node]] });
        }
        let valves: Vec<usize> =
            (0..50).map(|it| self.event(&format!("line_valve{it}_fails"), rate(1e-7))).collect();
        let (bypass, any_valve) =
            (self.event("bypass_fails", 4e-6), self.gate(NodeKind::Or, &valves));
        self.guarded(bypass, any_valve);
        units.push(self.chance(bypass) * self.any(&valves));
        let diesels = [0, 1, 2].map(|it| self.event(&format!("diesel_part{it}_fails"), rate(1e-6)));
        let feeders = [0, 1].map(|it| self.event(&format!("feeder{it}_fails"), rate(1e-6)));
        let any_diesel = self.gate(NodeKind::Or, &diesels);
        feeders.iter().for_each(|&feeder| self.guarded(feeder, any_diesel));
        units.push(self.any(&feeders) * self.any(&diesels));
        units
    }

    fn tree(&mut self, sum: f64) -> Vec<Node> {
        let mut inputs = Vec::new();
        for branch in &self.branches {
            let own: f64 = branch.cut_sets.iter().map(|set| self.product(set)).sum();
            self.nodes[branch.node].share = Some(own / sum);
            inputs.push(branch.node);
        }
        inputs.sort_by(|&a, &b| self.nodes[b].share.partial_cmp(&self.nodes[a].share).unwrap());
        let top = self.gate(NodeKind::Or, &inputs);
        let turned = |node: &Node| Node {
            inputs: node.inputs.iter().map(|input| top - input).collect(),
            probability: None,
            ..node.clone()
        };
        self.nodes.iter().rev().map(turned).collect()
    }
}

/// The second of two faults must come before the repair of the first.
pub(crate) fn cause(events: &[String]) -> Cause {
    let step = |name: &String| Step { text: Some(name.clone()), ..Step::default() };
    let trace = Trace { steps: events.iter().map(step).collect(), ..Trace::default() };
    let repair =
        Absent { event: events[0].replace("fails", "repair"), after: Some(0), before: Some(1) };
    Cause {
        minimal: true,
        verified: true,
        events: events.into(),
        order: (1..events.len()).map(|it| [it - 1, it]).collect(),
        absent: Vec::from_iter((events.len() > 1).then_some(repair)),
        formula: events.join(" . "),
        sentence: events.join(" and then ") + ".",
        example: Example { events: events.into(), trace },
        ..Cause::default()
    }
}

/// With these single points. Importance is from the sum of the cut sets.
pub(crate) fn plant(singles: &[&str]) -> Plant {
    let mut builder = Builder::default();
    let whole = 1.0 - builder.units(singles).iter().map(|it| 1.0 - it).product::<f64>();
    let names = |set: &[usize]| {
        Vec::from_iter(set.iter().map(|&it| builder.nodes[it].name.clone().unwrap()))
    };
    let sets = builder.branches.iter().flat_map(|branch| &branch.cut_sets);
    let mut sets: Vec<(Vec<String>, f64)> =
        sets.map(|set| (names(set), builder.product(set))).collect();
    sets.sort_by(|a, b| b.1.total_cmp(&a.1));
    let sum: f64 = sets.iter().map(|set| set.1).sum();
    let mut safety = Safety {
        cut_set_counts: [singles.len(), sets.len() - singles.len()]
            .map(|it| Count::Small(it as u64))
            .into(),
        cut_set_sum: Some(CutSetSum { minimal: sum, further: 0.0, complete: true }),
        tree: builder.tree(sum),
        faults: builder.faults,
        ..Safety::default()
    };
    for fault in &mut safety.faults {
        let own = || sets.iter().filter(|set| set.0.contains(&fault.name));
        let share = own().map(|set| set.1).sum::<f64>() / sum;
        fault.order = own().map(|set| set.0.len()).min();
        let (event, basis) = (fault.name.clone(), Basis::CutSets);
        let risk_reduction = Some(1.0 / (1.0 - share));
        let importance = Importance {
            fussell_vesely: share,
            risk_reduction,
            sensitivity: share,
            basis,
            ..Importance::default()
        };
        safety.importance.insert(event.clone(), importance);
        safety.improvements.push(Improvement {
            event,
            halved: Halved::Rate,
            saves: share / 2.0,
            basis,
        });
    }
    safety.improvements.sort_by(|a, b| b.saves.total_cmp(&a.saves));
    for (position, (faults, value)) in sets.iter().take(LISTED).cloned().enumerate() {
        let (probability, causes) = (vec![exact(value)], vec![position]);
        safety.listed.push(CutSet { faults, probability, causes, ..CutSet::default() });
    }
    let cut_sets: Vec<Vec<String>> = sets.into_iter().map(|set| set.0).collect();
    let explanation = Explanation {
        hazard: "top".into(),
        summary: format!("{} minimal cut sets lead to it.", cut_sets.len()),
        all_minimal_found: true,
        probability: vec![exact(whole)],
        probability_method: Some("independent parts, solved apart".into()),
        causes: cut_sets.iter().take(LISTED).map(|set| cause(set)).collect(),
        cut_sets: cut_sets[..LISTED].into(),
        single_points: singles.iter().map(ToString::to_string).collect(),
        safety: Some(safety),
        ..Explanation::default()
    };
    Plant { explanation, cut_sets }
}

pub(crate) fn ordinary() -> Explanation {
    plant(&["tank_leaks", "grid_loss:(s'=2)", "logic_solver_fails"]).explanation
}

/// A monitor whose latent fault is in no minimal cut set, and makes the hazard 86 times as likely.
pub(crate) fn monitored() -> Explanation {
    let names = |names: &[&str]| Vec::from_iter(names.iter().map(ToString::to_string));
    let fault = |name: &str, order, latent| Fault {
        name: name.into(),
        order,
        latent: Some(latent),
        rate: Some(1e-4),
        ..Fault::default()
    };
    let importance = |name: &str, fussell_vesely: f64| {
        let risk_reduction = (fussell_vesely < 1.0).then(|| 1.0 / (1.0 - fussell_vesely));
        (
            name.to_owned(),
            Importance {
                fussell_vesely,
                risk_reduction,
                sensitivity: 0.9,
                ..Importance::default()
            },
        )
    };
    let (minimal, further) =
        (names(&["b_fails", "a_fails"]), names(&["monitor_fails", "a_fails", "b_fails"]));
    let causes = vec![cause(&names(&["a_fails", "b_fails"])), cause(&further)];
    let set = |faults, value, extends, cause| CutSet {
        faults,
        extends,
        probability: vec![exact(value)],
        causes: vec![cause],
        absent: Vec::new(),
    };
    let safety = Safety {
        cut_set_counts: vec![Count::Small(0), Count::Small(1)],
        listed: vec![set(minimal, 1e-6, None, 0), set(further, 8.5e-5, Some(0), 1)],
        cut_set_sum: Some(CutSetSum { minimal: 1e-6, further: 8.5e-5, complete: true }),
        faults: vec![
            fault("a_fails", Some(2), false),
            fault("b_fails", Some(2), false),
            fault("monitor_fails", None, true),
            fault("trip_fails", None, false),
            fault("lamp_fails", None, false),
        ],
        importance: [
            ("a_fails", 1.0),
            ("b_fails", 1.0),
            ("monitor_fails", 0.988),
            ("trip_fails", -0.25),
        ]
        .map(|it| importance(it.0, it.1))
        .into(),
        aggravating: names(&["monitor_fails"]),
        ..Safety::default()
    };
    Explanation {
        hazard: "both".into(),
        summary: "One minimal cut set leads to it.".into(),
        all_minimal_found: true,
        probability: vec![exact(8.6e-5)],
        causes,
        safety: Some(safety),
        ..Explanation::default()
    }
}
