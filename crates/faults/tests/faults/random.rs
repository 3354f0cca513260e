//! Small random models, as data for the oracle and as text for the analysis.

use std::fmt::Write;

use fastrand::Rng;

pub(crate) enum Test {
    /// The variable has one of the values whose bits are set.
    In(usize, u8),
    AtLeast(usize, Vec<Test>),
    Less(usize, usize),
}

pub(crate) enum Value {
    Constant(u8),
    CopyOf(usize),
}

pub(crate) struct Command {
    pub variable: usize,
    pub guard: Vec<Test>,
    pub branches: Vec<(f64, Value)>,
}

/// Each group has commands for one variable.
pub(crate) struct Action {
    pub name: String,
    pub groups: Vec<Vec<Command>>,
    /// The name of the first command's second branch, if that is a fault.
    pub branch_fault: Option<String>,
}

pub(crate) struct RandomModel {
    pub variables: usize,
    pub actions: Vec<Action>,
    pub hazard: Test,
    /// Wide ranges keep the analysis from taking the whole model for one small block.
    high: u32,
}

impl Test {
    fn new(variables: usize, depth: u32, random: &mut Rng) -> Self {
        match random.u8(..8) {
            0 => Self::Less(random.usize(..variables), random.usize(..variables)),
            1..6 if depth > 0 => {
                let parts = Vec::from_iter(
                    (0..random.usize(2..4)).map(|_| Self::new(variables, depth - 1, random)),
                );
                Self::AtLeast(random.usize(1..=parts.len()), parts)
            }
            _ => Self::In(
                random.usize(..variables),
                [6, 6, 2, 4, 1, 3, 5][random.usize(..if depth > 0 { 7 } else { 5 })],
            ),
        }
    }

    pub(crate) fn holds(&self, state: &[u8]) -> bool {
        match self {
            Self::In(variable, bits) => bits >> state[*variable] & 1 == 1,
            Self::AtLeast(count, parts) => {
                parts.iter().filter(|it| it.holds(state)).count() >= *count
            }
            Self::Less(left, right) => state[*left] < state[*right],
        }
    }

    fn text(&self) -> String {
        let joined = |texts: Vec<String>, sign| format!("({})", texts.join(sign));
        match self {
            Self::In(variable, bits) => joined(
                (0..3)
                    .filter(|it| bits >> it & 1 == 1)
                    .map(|it| format!("v{variable}={it}"))
                    .collect(),
                "|",
            ),
            Self::AtLeast(1, parts) => joined(parts.iter().map(Self::text).collect(), "|"),
            Self::AtLeast(count, parts) if *count == parts.len() => {
                joined(parts.iter().map(Self::text).collect(), "&")
            }
            Self::AtLeast(count, parts) => {
                format!(
                    "({}>={count})",
                    joined(parts.iter().map(|it| format!("({}?1:0)", it.text())).collect(), "+")
                )
            }
            Self::Less(left, right) => format!("(v{left}<v{right})"),
        }
    }
}

impl Value {
    fn text(&self, variable: usize) -> String {
        match self {
            Self::Constant(value) => format!("(v{variable}'={value})"),
            Self::CopyOf(other) => format!("(v{variable}'=v{other})"),
        }
    }
}

impl RandomModel {
    /// The rates of faults are multiplied by `rarity`.
    pub(crate) fn new(seed: u64, rarity: f64) -> Self {
        let random = &mut Rng::with_seed(seed);
        let (variables, coupling) = (random.usize(2..=5), [0, 1, 3, 5][random.usize(..4)]);
        let mut model = Self {
            variables,
            actions: Vec::new(),
            hazard: Test::In(0, 0),
            high: [2, 300][random.usize(..2)],
        };
        for variable in 0..variables {
            for number in 0..random.usize(1..=4) {
                let is_fault = number == 0 || random.u8(..3) == 0;
                let (from, rate) = (
                    if number == 0 { 0 } else { random.u8(u8::from(!is_fault)..3) },
                    0.2 + random.f64(),
                );
                let mut own = model.command(variable, from, coupling, random);
                own.branches
                    .iter_mut()
                    .for_each(|it| it.0 *= rate * if is_fault { rarity } else { 2.0 });
                let name = format!("e{variable}_{number}{}", if is_fault { "_fails" } else { "" });
                let second = own.branches.get(1).filter(|_| random.bool());
                let branch_fault = second.map(|it| format!("{name}:{}", it.1.text(variable)));
                let mut groups = vec![vec![own]];
                let partner = random.usize(..variables);
                if partner != variable && random.u8(..16) < coupling {
                    groups.push(
                        (0..random.u8(1..=3))
                            .map(|from| model.command(partner, from, 0, random))
                            .collect(),
                    );
                }
                model.actions.push(Action { name, groups, branch_fault });
            }
        }
        model.hazard = std::iter::repeat_with(|| {
            Test::AtLeast(
                random.usize(1..=2),
                (0..3).map(|_| Test::new(variables, 1, random)).collect(),
            )
        })
        .find(|hazard| !hazard.holds(&vec![0; variables]))
        .unwrap();
        model
    }

    fn command(&self, variable: usize, from: u8, coupling: u8, random: &mut Rng) -> Command {
        let mut guard = vec![Test::In(variable, 1 << from)];
        guard.extend((random.u8(..8) < coupling).then(|| Test::new(self.variables, 1, random)));
        let to = (from + random.u8(1..3)) % 3;
        let mut branches = vec![(1.0, Value::Constant(to))];
        match random.u8(..24) {
            0..4 if coupling > 0 => {
                branches = vec![(0.75, Value::Constant(to)), (0.25, Value::Constant(3 - from - to))]
            }
            4..6 if coupling > 1 => branches[0].1 = Value::CopyOf(random.usize(..self.variables)),
            _ => {}
        }
        Command { variable, guard, branches }
    }

    pub(crate) fn patterns(&self) -> Vec<String> {
        self.actions
            .iter()
            .filter_map(|it| it.branch_fault.clone())
            .chain(["*_fails".into()])
            .collect()
    }

    pub(crate) fn text(&self) -> String {
        let mut text = String::from("ctmc\n");
        for variable in 0..self.variables {
            writeln!(text, "module m{variable} v{variable} : [0..{}];", self.high).unwrap();
            for action in &self.actions {
                for command in action.groups.iter().flatten().filter(|it| it.variable == variable) {
                    let guard = Vec::from_iter(command.guard.iter().map(Test::text)).join("&");
                    let branches = command
                        .branches
                        .iter()
                        .map(|it| format!("{:e}:{}", it.0, it.1.text(variable)));
                    writeln!(
                        text,
                        "  [{}] {guard} -> {};",
                        action.name,
                        Vec::from_iter(branches).join("+")
                    )
                    .unwrap();
                }
            }
            text += "endmodule\n";
        }
        text + &format!("label \"top\" = {};\n", self.hazard.text())
    }
}
