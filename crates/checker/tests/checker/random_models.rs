//! Small PRISM models with all the arithmetic that a circuit must get right, and queries about them.

use fastrand::Rng;

const VARIABLES: [&str; 4] = ["x", "y", "g", "h"];

pub(crate) struct Writer {
    random: Rng,
    kind: &'static str,
    /// Whether updates may leave their ranges, and terms may have no value.
    is_careless: bool,
}

impl Writer {
    pub(crate) fn new(seed: u64) -> Self {
        let kind = ["dtmc", "ctmc", "mdp"][seed as usize % 3];
        Self { random: Rng::with_seed(seed), kind, is_careless: seed % 4 == 3 }
    }

    fn pick(&mut self, options: &[&'static str]) -> &'static str {
        options[self.random.usize(..options.len())]
    }

    fn integer(&mut self, depth: u8) -> String {
        if depth == 0 {
            return match self.random.u8(..3) {
                0 => format!("({})", self.random.i8(-2..4)),
                _ => self.pick(&VARIABLES).into(),
            };
        }
        let (a, b) = (self.integer(depth - 1), self.integer(depth - 1));
        match self.random.u8(..if self.is_careless { 16 } else { 13 }) {
            0 => format!("({a}+{b})"),
            1 => format!("({a}-{b})"),
            2 => format!("({a}*{b})"),
            3 => format!("(-{a})"),
            4 => format!("{}({a}, {b})", self.pick(&["min", "max"])),
            5 => format!("mod({a}, max({b}, 1)+1)"),
            6 => format!("{}({a}/2+{b}*0.25)", self.pick(&["floor", "ceil", "round"])),
            7 => format!("({} ? {a} : {b})", self.condition(depth - 1)),
            8 => format!("({b}>0 ? mod({a}, {b}) : {a})"),
            9 => format!("pow({a}, 2)"),
            10..13 => a,
            13 => format!("mod({a}, {b}+2)"),
            14 => format!("floor({a}/({b}-3))"),
            _ => format!("max(-2, min({a}*800000000, 2))"),
        }
    }

    fn condition(&mut self, depth: u8) -> String {
        let relation = self.pick(&["=", "!=", "<", ">=", "<=", ">"]);
        match self.random.u8(..10) {
            ..3 if depth > 0 => {
                let operator = self.pick(&["&", "|", "|", "=>", "<=>"]);
                format!("({} {operator} {})", self.condition(depth - 1), self.condition(depth - 1))
            }
            3 if depth > 0 => format!("(!{})", self.condition(depth - 1)),
            4 => format!("({}/3{relation}{}-0.5)", self.integer(depth), self.integer(0)),
            5 => self.pick(&["b", "(!b)", "is_low"]).into(),
            _ => format!("({}{relation}{})", self.pick(&VARIABLES), self.integer(depth)),
        }
    }

    /// Each variable has the values from -1 to 3.
    fn update(&mut self, variable: &str) -> String {
        let value = match self.random.u8(..6) {
            0 if self.is_careless => self.integer(1),
            ..2 => format!("min({variable}+1, 3)"),
            2 => format!("max(-1, min(3, {}))", self.integer(2)),
            3 => format!("mod({}, 5)-1", self.integer(2)),
            _ => format!("({})", self.random.i8(-1..4)),
        };
        format!("({variable}'={value})")
    }

    fn command(&mut self, own: &str) -> String {
        let action = self.pick(&["", "", "", "go", "stop"]);
        let weights: &[&str] =
            match (self.kind, self.random.u8(..if self.is_careless { 9 } else { 8 })) {
                ("ctmc", ..3) => &["2"],
                ("ctmc", 3..6) => &["0.5*(g+1)*(x+1)", "(1+y)/4+0.1*(h+1)"],
                ("ctmc", 6..8) => &["0.25", "0", "(b ? 0.125 : 0)"],
                ("ctmc", _) => &["1.5*g"],
                (_, ..3) => &["1"],
                (_, 3..6) => &["(g+1)/4", "(1-(g+1)/4)"],
                (_, 6..8) => &["0.5", "0.499999", "0"],
                _ => &["0.5", "(x<3 ? 0.5 : 0.4)"],
            };
        let branch = |weight: &&str| match self.random.u8(..8) {
            0 => format!("{weight} : true"),
            1 | 2 if action.is_empty() => {
                format!("{weight} : {} & {}", self.update(own), self.update("g"))
            }
            3 if action.is_empty() => format!("{weight} : (b'={})", self.condition(0)),
            4 if action.is_empty() => format!("{weight} : {}", self.update("h")),
            _ => format!("{weight} : {}", self.update(own)),
        };
        let branches: Vec<String> = weights.iter().map(branch).collect();
        format!("  [{action}] {} -> {};\n", self.condition(1), branches.join(" + "))
    }

    pub(crate) fn model(&mut self) -> String {
        let mut text = format!("{}\nformula is_low = x+g<1;\n", self.kind);
        text += "global g : [-1..3];\nglobal h : [-1..3];\nglobal b : bool;\n";
        for (module, own) in [("A", "x"), ("B", "y")] {
            text += &format!("module {module}\n  {own} : [-1..3];\n");
            (0..self.random.u8(2..6)).for_each(|_| text += &self.command(own));
            text += "endmodule\n";
        }
        text += self.pick(&["", "", "module C = A [x=z, go=stop, stop=go] endmodule\n"]);
        text += self.pick(&["", "module D d : [0..2]; [] d<2 & x>0 -> (d'=d+1); endmodule\n"]);
        if self.random.u8(..4) == 0 {
            text += &format!("init h=0 & g<1 & {} endinit\n", self.condition(1));
        }
        text
    }

    fn set(&mut self, depth: u8) -> String {
        match self.random.u8(..10) {
            0 if depth > 0 => format!("({})", self.query(depth - 1)),
            1 => self.pick(&["\"init\"", "\"deadlock\"", "(!\"deadlock\" | b)"]).into(),
            ..5 => format!("({} & {})", self.condition(0), self.condition(1)),
            _ => self.condition(1),
        }
    }

    fn path(&mut self, depth: u8) -> String {
        let (a, b) = (self.set(depth), self.set(depth));
        let bound = if self.kind == "ctmc" { "" } else { self.pick(&["", "", "", "<=0", "<=2"]) };
        match self.random.u8(..8) {
            0 => format!("X {a}"),
            1 | 2 => format!("F{bound} {a}"),
            3 | 4 => format!("G{bound} {a}"),
            _ => format!("{a} {}{bound} {b}", self.pick(&["U", "U", "W", "R"])),
        }
    }

    /// One that needs no numbers.
    pub(crate) fn query(&mut self, depth: u8) -> String {
        let optimum = if self.kind == "mdp" { self.pick(&["min", "max"]) } else { "" };
        let threshold = self.pick(&[">0", "<=0", ">=1", "<1"]);
        match self.random.u8(..12) {
            ..3 => format!("A [ G {} => {} ]", self.set(0), self.set(0)),
            3 => format!("E [ F {} ]", self.set(0)),
            4 => format!(
                "filter({}, {}, {})",
                self.pick(&["forall", "exists"]),
                self.set(depth),
                self.set(0)
            ),
            5..8 => format!("{} [ {} ]", self.pick(&["A", "E", "!E"]), self.path(depth)),
            8 if self.kind == "ctmc" => {
                format!("P{threshold} [ {} U<=0.5 {} ]", self.set(0), self.set(0))
            }
            _ => format!("P{optimum}{threshold} [ {} ]", self.path(depth)),
        }
    }
}
