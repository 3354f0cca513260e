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
    has_priorities: bool,
    has_structures: bool,
    labels: usize,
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
    let (has_priorities, has_structures) = (random.u8(..4) == 0, random.u8(..3) == 0);
    let mut writer = Writer {
        random,
        process: 0,
        sharing,
        talking,
        declares_channels,
        is_strict,
        has_priorities,
        has_structures,
        labels: 0,
    };
    let (count, is_run) = (writer.random.usize(2..=3), writer.random.u8(..3) == 0);
    let mut text = "byte g, h; bit a[2];\n".to_owned();
    if has_structures {
        text += "typedef In { bit b = 1 }; typedef T { byte n = 2; unsigned u : 1; In in }; T t;\n";
    }
    for channel in 0..2 {
        // Spin has no rendezvous beside priorities.
        let capacity = writer.random.u8(u8::from(has_priorities)..3);
        text += &format!("chan c{channel} = [{capacity}] of {{ byte }};\n");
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
            writer.pick(&["end", "progress", "accept", "M"]),
            writer.pick(&["", "; goto top", "; goto L"]),
        );
        let active = if is_run { "" } else { "active " };
        // For pan, a rendezvous send is a choice even if nobody listens.
        let kind = if writer.random.u8(..16) == 0 && !(is_strict && text.contains("= [0]")) {
            "D_proctype"
        } else {
            "proctype"
        };
        let (parameter, priority) = (if has_structures { "T s" } else { "" }, writer.priority());
        text += &format!(
            "{active}{kind} P{process}({parameter}) {priority} {{ byte x, y; {own}\ntop: {first};\nL: y = y; {label}: {second}{ending}\n}}\n"
        );
    }
    if is_run {
        let argument = if has_structures { "t" } else { "" };
        let mut runs = Vec::from_iter(has_structures.then(|| "t.n = 1; t.in.b = 0".to_owned()));
        runs.extend(
            (0..count).map(|process| format!("run P{process}({argument}) {}", writer.priority())),
        );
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
        "[] (p) U (q)",
        "<> (p) U (q) -> (q) V [] (p)",
        "! <> (p) W (q) && <> (q)",
    ];
    let claims = [
        "do :: (@) -> break :: true od; accept: do :: (#) od",
        "do :: (@) :: (#) -> break od",
        "do :: assert((@) || (#)) od",
        "S: if :: (@) -> goto accept :: else -> goto S fi; accept: if :: (#) -> goto S :: (@) -> goto accept fi",
        "do :: atomic { (@) -> (#) }; break :: true od",
        "do :: atomic { (@) && (#) -> assert(!(@)) } :: !(#) od",
    ];
    text += &format!("ltl f {{ {} }}\n", writer.pick(&shapes).replace('p', p).replace('q', q));
    text + &format!(
        "never {{ {} }}\n",
        writer.pick(&claims).replace('@', "$").replace('#', q).replace('$', p)
    )
}

impl Writer {
    fn pick<'a>(&mut self, options: &[&'a str]) -> &'a str {
        options[self.random.usize(..options.len())]
    }

    fn priority(&mut self) -> &'static str {
        if self.has_priorities { self.pick(&["", "", "priority 2", "priority 3"]) } else { "" }
    }

    fn variable(&mut self) -> &'static str {
        if self.has_structures && self.random.u8(..4) == 0 {
            return self.pick(&["s.n", "s.n", "s.in.b", "t.n", "t.u"]);
        }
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
            // Going back, pan refills the channel from the variable, so that must be wide enough.
            (false, _) => {
                format!("c{channel}?{}", self.variable().replace("in.b", "n").replace(".u", ".n"))
            }
        }
    }

    fn simple(&mut self, may_block: bool, inside: Inside) -> String {
        match self.random.u8(..20) {
            _ if may_block && inside < Inside::DStep && self.random.u8(..10) < self.talking => {
                self.exchange()
            }
            ..5 if may_block => self.condition(),
            5 => format!("assert({} != 2 || {} != 1)", self.variable(), self.variable()),
            6 if self.has_priorities && inside < Inside::DStep => {
                // Going back, pan spoils a priority if the process did not exist.
                let other = if self.is_strict { "0" } else { "2" };
                format!(
                    "set_priority({}, {})",
                    self.pick(&["_pid", "0", "_pid", other]),
                    self.random.u8(1..4)
                )
            }
            7 if inside == Inside::Atomic && self.random.u8(..3) == 0 => {
                self.labels += 1;
                format!("y = 0; accept{}: x = 0", self.labels)
            }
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
