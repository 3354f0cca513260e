//! Random programs that always end, over three inputs from -1 to 3.

use fastrand::Rng;

const GLOBALS: &str = "\
static int NAME(g), NAME(table)[4];
static void NAME(reset)(void) { NAME(g) = 0; memset(NAME(table), 0, sizeof NAME(table)); }
static int NAME(bump)(int by) { return NAME(g) = NAME(g) % 3 * 2 + by; }
static int NAME(odd)(int n, int v, pointer p);
";
const LOCALS: &str = "\
INPUT(x, 0); INPUT(y, 1); INPUT(z, 2);
int i = 0, j = 0, s = 0, size = z + 3, w = 1; unsigned u = x; unsigned char c = 250; short h = y; long long l = 0;
signed char t = 126 + z; unsigned short k = x;
int a[4] = {1, x, y}, b[size], m[2][3] = {{z}, {2, y}}; struct { int f; char t[3]; } r[2] = {{x, {1, 2}}};
for (i = 0; i < size; i++) b[i] = i;
pointer p = INTO(a, 4, 0), q = HEAP(size), block = q;
if (IS_NULL(q)) return 0;
";

pub(super) fn program(seed: u64) -> String {
    let mut rng = Rng::with_seed(seed);
    let mut this = Generator {
        is_linear: rng.bool(),
        rng,
        in_main: false,
        labels: 0,
        counters: vec!["j", "i"],
    };
    let mut text = GLOBALS.to_owned();
    text += &format!(
        "static int NAME(step)(int n, int v, pointer p) {{\nint own = n;\n{}SET(AT(INTO(&own, 1, 0), 0), {});\nreturn own;\n}}\n",
        this.block(1),
        this.value(2)
    );
    for (name, other) in [("even", "odd"), ("odd", "even")] {
        let (base, before, argument) = (this.value(1), this.simple(), this.value(1));
        text += &format!(
            "static int NAME({name})(int n, int v, pointer p) {{\nif (n <= 0) return {base};\n{before}"
        );
        text += &format!(
            "v = NAME({other})(n - 1, {argument}, p);\n{}return {};\n}}\n",
            this.simple(),
            this.value(1)
        );
    }
    this.in_main = true;
    text + &format!(
        "int NAME(main)(void) {{\n{LOCALS}{}{}{}return 0;\n}}\n",
        this.block(2),
        this.block(2),
        this.check()
    )
}

struct Generator {
    rng: Rng,
    /// Half of the programs stay within what polyhedra can follow.
    is_linear: bool,
    in_main: bool,
    labels: u32,
    /// Those that no enclosing loop uses.
    counters: Vec<&'static str>,
}

impl Generator {
    fn pick(&mut self, words: &str) -> String {
        let words: Vec<_> = words.split(' ').collect();
        words[self.rng.usize(..words.len())].to_owned()
    }

    fn index(&mut self) -> String {
        match self.rng.u8(..12) {
            0 => self.value(1),
            1..=3 if self.in_main => self.pick("i j"),
            4 if !self.is_linear => format!("PURE({}, &, 1)", self.value(0)),
            _ => self.pick("0 1"),
        }
    }

    fn place(&mut self) -> String {
        match (self.rng.u8(..16), self.in_main) {
            (0, _) => format!("CELL(NAME(table), 4, {})", self.index()),
            (1, _) => format!("AT(p, {})", self.index()),
            (2, _) => "NAME(g)".into(),
            (_, false) => "v".into(),
            (3, _) => format!("CELL(a, 4, {})", self.index()),
            (4, _) => format!("CELL(b, size, {})", self.index()),
            (5, _) => format!("CELL2(m, {}, {})", self.index(), self.index()),
            (6, _) => format!("AT(q, {})", self.index()),
            (7, _) => format!("CELL(r, 2, {}).f", self.index()),
            (8, _) => format!("CELL(r[1].t, 3, {})", self.index()),
            _ => self.pick("x y s s s u c h l w t k"),
        }
    }

    fn value(&mut self, depth: u32) -> String {
        if depth == 0 || self.rng.u8(..4) == 0 {
            return match self.rng.u8(..40) {
                0 => self.pick("2147483647 (-2147483647-1) 4294967295u 255 1073741824 65536"),
                1..=12 => self.pick("0 1 1 2 3 5 (-1) 2u"),
                13..=22 => self.pick(if self.in_main { "x y z i j" } else { "n" }),
                _ => self.place(),
            };
        }
        let (a, b) = (self.value(depth - 1), self.value(depth - 1));
        match self.rng.u8(..if self.is_linear { 9 } else { 15 }) {
            0..=2 => format!("ADD({a}, {b})"),
            3 | 4 => format!("SUB({a}, {b})"),
            5 => format!("{}({a}, {})", self.pick("MUL DIV REM"), self.pick("2 3 (-2) 4u")),
            6 => format!("({} ? {a} : {b})", self.condition(depth - 1)),
            7 => format!("(({}){a})", self.pick("unsigned char short int long _Bool")),
            8 => self.condition(depth - 1),
            9 | 10 => format!("{}({a}, {b})", self.pick("MUL MUL DIV REM")),
            11 | 12 => format!("PURE({a}, {}, {b})", self.pick("& | ^")),
            13 => format!("PURE((unsigned){a}, <<, PURE({b}, &, 7))"),
            _ => format!("PURE(~{a}, >>, {})", self.pick("1 2 31")),
        }
    }

    fn condition(&mut self, depth: u32) -> String {
        if depth > 0 && self.rng.u8(..3) == 0 {
            return format!(
                "({} {} {})",
                self.condition(depth - 1),
                self.pick("&& ||"),
                self.condition(depth - 1)
            );
        }
        format!("PURE({}, {}, {})", self.value(depth), self.pick("< <= == != > >="), self.value(0))
    }

    /// Mostly one that few runs fail, so that the rest of the program is reached.
    fn check(&mut self) -> String {
        match self.rng.u8(..5) {
            0 => format!("CHECK({} || {});\n", self.condition(1), self.condition(0)),
            1 | 2 => format!("CHECK({} != {});\n", self.value(1), self.rng.i32(-4..12)),
            _ => format!("CHECK({} {});\n", self.value(1), self.pick("<3 <=6 <20 >=-1 >-5")),
        }
    }

    fn simple(&mut self) -> String {
        match self.rng.u8(..6) {
            0 => self.check(),
            1 | 2 => {
                let place = self.place();
                format!("SET({place}, {}({place}, {}));\n", self.pick("ADD ADD SUB"), self.value(0))
            }
            _ => format!("SET({}, {});\n", self.place(), self.value(2)),
        }
    }

    fn block(&mut self, depth: u32) -> String {
        (0..self.rng.usize(1..4)).map(|_| self.statement(depth)).collect()
    }

    fn statement(&mut self, depth: u32) -> String {
        match (self.rng.u8(..24), self.in_main) {
            (0..=2, _) if depth > 0 => format!(
                "if ({}) {{\n{}}} else {{\n{}}}\n",
                self.condition(1),
                self.block(depth - 1),
                self.simple()
            ),
            (3..=7, true) if depth > 0 => self.repetition(depth - 1),
            (8, true) => format!("p = {};\n", self.pointer()),
            (9, true) => {
                format!("p = {} ? {} : {};\n", self.condition(0), self.pointer(), self.pointer())
            }
            (10, true) => format!(
                "s = NAME(step)({}, {}, {});\n",
                self.pick("x i 2"),
                self.value(1),
                self.pointer()
            ),
            (11, true) => format!(
                "s = NAME(even)({}, {}, {});\n",
                self.pick("z z 2"),
                self.value(0),
                self.pointer()
            ),
            (12, true) => {
                self.pick("CLEAR(p,2); CLEAR(q,size); COPY(p,q); COPY(q,p); if(x==3)FREE(block);")
                    + "\n"
            }
            (13, true) => format!(
                "SET({}, {}({}, {}));\n",
                self.pick("s u l k"),
                self.pick("SHIFT_LEFT SHIFT_RIGHT"),
                self.pick("1 1u u c t k l x 3ull"),
                self.pick("x y z j 30 31 (z+29) (z+61) (x&1)")
            ),
            (14, true) => self.inner_block(),
            // Outside loops, so that gcc has few orders to try.
            (15 | 16, true) if self.counters.len() == 2 => format!(
                "SET(s, EITHER({}, {}, NAME(bump)(1)));\nCHECK(s != {});\n",
                self.pick("NAME(g) NAME(bump)(2) NAME(table)[1]"),
                self.pick("< == ^"),
                self.rng.u8(..4)
            ),
            _ => self.simple(),
        }
    }

    /// One whose local `p` points to, and may go on pointing to.
    fn inner_block(&mut self) -> String {
        let (value, exit, body) = (self.value(0), self.condition(0), self.simple());
        let mend = if self.rng.bool() {
            format!("if ({}) p = q;\n", self.condition(0))
        } else {
            "p = q;\n".into()
        };
        format!(
            "do {{ int inner = {value}; BIRTH(inner);\nif (y == 3) SET(s, AT(p, 0));\np = LOCAL(inner);\n\
             if ({exit}) {{ DEATH(inner); break; }}\n{body}{mend}DEATH(inner); }} while (0);\n"
        )
    }

    fn pointer(&mut self) -> String {
        self.pick("INTO(a,4,0) INTO(a,4,1) INTO(b,size,0) INTO(NAME(table),4,2) INTO(&w,1,0) q q MOVED(p,1)")
    }

    fn repetition(&mut self, depth: u32) -> String {
        let Some(i) = self.counters.pop() else { return self.simple() };
        let (limit, mut body) = (self.pick("2 2 3 z size 12"), self.block(depth));
        if self.rng.u8(..4) == 0 {
            body += &format!("if ({}) break;\n", self.condition(0));
        }
        self.counters.push(i);
        self.labels += 1;
        let label = self.labels;
        match self.rng.u8(..5) {
            // Two ways in make a loop that is not reducible.
            0 => format!(
                "{i} = 0;\ndo {{\nif ({}) goto middle{label};\ntop{label}: {}middle{label}: {body}if (++{i} < {limit}) goto top{label};\n}} while (0);\n",
                self.condition(0),
                self.simple(),
            ),
            1 => format!("for ({i} = {limit} - 1; {i} >= 0; {i}--) {{\n{body}}}\n{i} = 0;\n"),
            _ => format!("for ({i} = 0; {i} < {limit}; {i}++) {{\n{body}}}\n"),
        }
    }
}
