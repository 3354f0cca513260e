//! Small random models that mix all kinds of statements, with many that are private to a process.

use fastrand::Rng;

struct Writer {
    random: Rng,
    process: usize,
    /// Out of ten operands, how many are global.
    sharing: u8,
    /// Out of ten statements, how many use a channel.
    talking: u8,
    declares_channels: bool,
    /// Keeps to what Spin accepts and defines.
    is_strict: bool,
}

#[derive(Clone, Copy, PartialEq, PartialOrd)]
enum Inside {
    Nothing,
    Atomic,
    DStep,
}

pub(crate) fn model(seed: u64, is_strict: bool) -> String {
    let mut random = Rng::with_seed(seed);
    let (sharing, talking, declares_channels) = (random.u8(1..6), random.u8(..6), random.bool());
    let mut writer = Writer { random, process: 0, sharing, talking, declares_channels, is_strict };
    let (count, is_run) = (writer.random.usize(2..=3), writer.random.u8(..4) == 0);
    let mut text = "byte g, h; bit a[2];\n".to_owned();
    for channel in 0..2 {
        text += &format!("chan c{channel} = [{}] of {{ byte }};\n", writer.random.u8(..3));
    }
    for process in 0..count {
        writer.process = process;
        let own = match declares_channels && process < 2 {
            true => format!("xs c{process}; xr c{};", 1 - process),
            false => String::new(),
        };
        let (first, second) =
            (writer.sequence(2, Inside::Nothing), writer.sequence(1, Inside::Nothing));
        let (label, ending) = (
            writer.pick(&["end", "progress", "M", "M"]),
            writer.pick(&["", "; goto top", "; goto L"]),
        );
        let active = if is_run { "" } else { "active " };
        text += &format!(
            "{active}proctype P{process}() {{ byte x, y; {own}\ntop: {first};\nL: y = y; {label}: {second}{ending}\n}}\n"
        );
    }
    if is_run {
        let runs: Vec<_> = (0..count).map(|process| format!("run P{process}()")).collect();
        text += &format!("init {{ {} {{ {} }} }}\n", writer.pick(&["atomic", ""]), runs.join("; "));
    }
    let atoms =
        ["g == 0", "g == 1", "h != 2", "a[1]", "g == h", "P0@L", "len(c0) > 0", "P1:x == 1"];
    let [p, q] = [(); 2].map(|()| {
        writer.pick(&atoms[..if is_strict && is_run { 5 } else { 8 - usize::from(is_strict) }])
    });
    let shapes = [
        "[]<> (p)",
        "<>[] (p)",
        "[] ((p) -> <> (q))",
        "(p) U (q)",
        "[] (p)",
        "<> (q)",
        "(p) W (q)",
    ];
    text + &format!("ltl f {{ {} }}\n", writer.pick(&shapes).replace('p', p).replace('q', q))
}

impl Writer {
    fn pick<'a>(&mut self, options: &[&'a str]) -> &'a str {
        options[self.random.usize(..options.len())]
    }

    fn variable(&mut self) -> &'static str {
        match self.random.u8(..10) < self.sharing {
            true => self.pick(&["g", "g", "h", "a[x % 2]"]),
            false => self.pick(&["x", "x", "y"]),
        }
    }

    fn value(&mut self) -> String {
        match self.random.u8(..40) {
            0 if !self.is_strict => "a[x]".into(),
            ..16 => self.random.u8(..3).to_string(),
            16..28 => self.variable().into(),
            _ => format!("({} + 1) % 3", self.variable()),
        }
    }

    fn condition(&mut self) -> String {
        match self.random.u8(..30) {
            0 => "timeout".into(),
            1 => format!("len(c{}) > 0", self.random.u8(..2)),
            _ => format!(
                "({} {} {})",
                self.variable(),
                self.pick(&["==", "!=", "!=", "<="]),
                self.value()
            ),
        }
    }

    fn exchange(&mut self) -> String {
        let sends = self.random.bool();
        let keeps_promise = self.declares_channels && self.random.u8(..12) > 0;
        let channel = if keeps_promise {
            (self.process + usize::from(!sends)) % 2
        } else {
            self.random.usize(..2)
        };
        match (sends, self.random.u8(..12)) {
            _ if keeps_promise && self.process == 2 => "y = 0".into(),
            (true, 0) if !self.is_strict => format!("c{channel}!!{}", self.value()),
            (true, _) => format!("c{channel}!{}", self.value()),
            (false, 0) if !self.is_strict => format!("c{channel}??1"),
            (false, 1..3) => format!("c{channel}?{}", self.random.u8(..2)),
            (false, _) => format!("c{channel}?{}", self.variable()),
        }
    }

    fn simple(&mut self, may_block: bool, inside: Inside) -> String {
        match self.random.u8(..20) {
            _ if may_block && inside < Inside::DStep && self.random.u8(..10) < self.talking => {
                self.exchange()
            }
            ..5 if may_block => self.condition(),
            5 => format!("assert({} != 2 || {} != 1)", self.variable(), self.variable()),
            _ => format!("{} = {}", self.variable(), self.value()),
        }
    }

    fn sequence(&mut self, depth: u8, inside: Inside) -> String {
        let statements: Vec<_> =
            (0..self.random.u8(1..=2)).map(|_| self.statement(depth, inside)).collect();
        statements.join(";\n")
    }

    fn options(&mut self, depth: u8, inside: Inside) -> String {
        let mut text = String::new();
        for _ in 0..self.random.u8(1..=2) {
            text +=
                &format!(":: {}; {}\n", self.simple(true, inside), self.sequence(depth, inside));
        }
        text
    }

    fn statement(&mut self, depth: u8, inside: Inside) -> String {
        let may_block = inside < Inside::DStep;
        let Some(depth) = depth.checked_sub(1) else { return self.simple(may_block, inside) };
        match self.random.u8(..12) {
            ..3 => {
                let last = if !may_block || self.random.u8(..3) == 0 { ":: else\n" } else { "" };
                format!("if\n{}{last}fi", self.options(depth, inside))
            }
            3..5 if inside == Inside::Nothing => {
                let last =
                    self.pick(&["", ":: break\n", ":: else -> break\n", ":: x == 1 -> break\n"]);
                format!("do\n{}{last}od", self.options(depth, inside))
            }
            5..7 if may_block => format!(
                "atomic {{ {}; {} }}",
                self.simple(true, inside),
                self.sequence(depth, Inside::Atomic)
            ),
            7 if may_block => format!(
                "d_step {{ {}; {} }}",
                self.condition(),
                self.sequence(depth, Inside::DStep)
            ),
            8 if inside == Inside::Nothing => {
                let main = self.sequence(depth, inside);
                // Against its manual, Spin can prefer an inner escape that starts with an outer one.
                let gap = if self.is_strict && main.starts_with('{') { "skip; " } else { "" };
                format!("{{ {gap}{main} }} unless {{ {}; skip }}", self.simple(true, inside))
            }
            _ => self.simple(may_block, inside),
        }
    }
}
