//! Random programs of two files that use memory with several types, over two inputs from 0 to 3.
//! Each gives a checksum of what it has computed.

use fastrand::Rng;

const SHARED: &str = "\
extern union word NAME(shared);
extern struct plain NAME(table)[2];
u32 NAME(sum)(const void *start, size_t size);
void NAME(put)(u8 *to, u32 at, u32 value);
struct plain NAME(turn)(struct plain given);
u32 NAME(twice)(u32 value);
";

const LIBRARY: &str = "\
static u32 NAME(own) = 5;
union word NAME(shared) = {.bits = {5, -77, 1234}};
struct plain NAME(table)[2] = {{1, {2, 3}, \"abc\", 1.5f}, [1].h[1] = 9};
u32 NAME(sum)(const void *start, size_t size) {
    const u8 *bytes = start;
    u32 sum = NAME(own);
    while (size--) sum = sum * 3 + *bytes++;
    return sum;
}
void NAME(put)(u8 *to, u32 at, u32 value) { to[at] = value; }
struct plain NAME(turn)(struct plain given) { given.a += given.h[1]; given.b[2] ^= 0x55; return given; }
u32 NAME(twice)(u32 value) { return value * 2 + ((u8 *)&value)[1]; }
";

const START: &str = "\
static u32 NAME(own)(u32 value) { return value + 11; }
static u32 NAME(run)(u32 x, u32 y) {
u32 s = x, i = 0, w = 0x01020304, words[4] = {x, 7, y};
u8 bytes[8] = {1, x, 3, 200, y};
u64 pool[4] = {0x1122334455667788};
float f = x + 0.25f; double d = 1.0 / (y + 3);
union word u = {y << 9 | x}, v = {.b = {x, 2, y, 0x3f}};
struct plain p = {x, {y, 5}, {6, 7}, 2.5f}, q = {0}, *r = &p;
struct wire m = {1, x, -2, y};
struct node n[3] = {{4, {&n[1].link}, \"ab\", NAME(own)}, {x, {0}, {y}, NAME(twice)}, {y, {&n[0].link}, {0}, NAME(own)}};
struct link *head = &n[2].link;
struct vector *heap = calloc(1, sizeof *heap + 4 * sizeof(u16));
if (!heap) exit(0);
";

/// `V` stands for a number, `R` for a real one, and `I2` to `I8` for an index below so many.
const NUMBERS: &str = "x; y; s; i; w; 3u; 200u; 0x80000001u; u.w; u.h[I2]; u.b[I4]; u.c[I4]; v.w; v.bits.low; \
    v.bits.middle; u.bits.high; NAME(shared).w; NAME(shared).bits.middle; p.a; p.h[I2]; q.b[I4]; r->b[I4]; r->a; \
    m.length; m.check; bytes[I8]; words[I4]; ((u8 *)&w)[I4]; ((u16 *)words)[I8]; ((u32 *)pool)[I8]; \
    ((struct plain *)pool)[I2].h[I2]; ((struct wire *)bytes)->length; ((int8_t *)&m)[I8]; *(u32 *)&p; heap->cells[I4]; \
    NAME(table)[I2].b[I4]; OWNER(head)->key; n[I2].op(V); whole(R); (R < R); (R == R); *(u32 *)&f; \
    NAME(sum)(&p, sizeof p); NAME(sum)(bytes + I4, I4); NAME(sum)(&d, sizeof d); NAME(turn)(*r).a; \
    ((uintptr_t)&words[I4] - (uintptr_t)words); ((uintptr_t)&pool[I4] & 7); *(u32 *)((uintptr_t)words + 4 * I4); \
    (uintptr_t)(void *)(uintptr_t)V; (r == &p); (V + V); (V - V); (V ^ V); (V * 5); (V >> 3); (V < V ? V : V)";

const REALS: &str = "f; d; u.f; v.f; p.f; 0.1; 3.5f; (float)V; (double)(int)V; (f + v.f); (R + R); (R - 1e-3f); \
    (R * 0.5f); (f / 3); fabs(R); floor(d * 7); (float)R; -f";

const STATEMENTS: &str = "s = s * 31 + V| s += V| s ^= V| w = V| u.w = V| u.h[I2] = V| u.b[I4] = V| v.bits.middle = V| \
    u.bits.low++| v.bits.high += V| NAME(shared).c[I4] = V| u = v| p.a = V| r->h[I2] = V| q.b[I4] = V| q = *r| \
    *r = NAME(turn)(q)| r = V & 1 ? &q : &NAME(table)[I2]| r = (struct plain *)pool + I2| m.length = V| \
    ((u8 *)&w)[I4] = V| ((u16 *)pool)[I8] = V| ((struct wire *)bytes)->check = V| words[I4] = V| bytes[I8] = V| \
    memcpy(&w, bytes + I4, 4)| memcpy(bytes, &p, I8)| memcpy(&m, words + I2, sizeof m)| memcpy(&f, &u, 4)| \
    memmove(bytes + I4, bytes + I4, I4)| memset(&q, V, I8)| memset(p.b, 1, 4)| memcpy(&n[2], &n[1], sizeof *n)| \
    memcpy(pool, &head, sizeof head); memcpy(&head, pool, sizeof head); memset(pool, 0, 8)| \
    NAME(put)(p.b, ROOM(V % 5, 4), V)| NAME(put)((u8 *)words, ROOM(V % 17, 16), V)| heap->cells[ROOM(V % 5, 4)] = V| \
    { void *more = realloc(heap, sizeof *heap + 4 * sizeof(u16)); if (!more) exit(0); heap = more; }| \
    for (struct link *l = head; l; l = l->next) s += OWNER(l)->key + OWNER(l)->name[0]| head = &n[I2].link| \
    n[I2].op = NAME(twice)| f = clean(R)| d = clean(R)| u.f = clean(R)| r->f = clean(R)";

pub(super) struct Files {
    pub(super) library: String,
    pub(super) main: String,
}

/// Whether the program keeps no pointer in bytes, so that every engine can follow it.
pub(super) fn is_plain(seed: u64) -> bool {
    seed.is_multiple_of(7)
}

pub(super) fn program(seed: u64) -> Files {
    let mut generator = Generator { rng: Rng::with_seed(seed), is_plain: is_plain(seed) };
    let body: String = (0..generator.rng.usize(2..9)).map(|_| generator.statement(2)).collect();
    let last: String = (0..4).map(|_| generator.filled("s = s * 31 + V;\n", 2)).collect();
    Files {
        library: format!("{SHARED}{LIBRARY}"),
        main: format!("{SHARED}{START}{body}{last}free(heap);\nreturn s;\n}}\n"),
    }
}

struct Generator {
    rng: Rng,
    is_plain: bool,
}

impl Generator {
    fn statement(&mut self, depth: u32) -> String {
        match self.rng.u8(..8) {
            0 if depth > 0 => {
                let condition = self.filled("V & 1", 1);
                format!(
                    "if ({condition}) {{\n{}}} else {{\n{}}}\n",
                    self.statement(depth - 1),
                    self.statement(0)
                )
            }
            1 if depth == 2 => format!(
                "for (i = 0; i < y; i++) {{\n{}{}}}\n",
                self.statement(1),
                self.statement(0)
            ),
            _ => self.one_of(STATEMENTS, '|', 3) + ";\n",
        }
    }

    fn filled(&mut self, pattern: &str, depth: u32) -> String {
        let is_word = |it: char| it.is_alphanumeric() || it == '_';
        let mut text = String::new();
        for piece in pattern.split_inclusive(|it| !is_word(it)) {
            let word = piece.trim_end_matches(|it| !is_word(it));
            text += &match word {
                "V" => format!("(u32){}", self.one_of(NUMBERS, ';', depth)),
                "R" => self.one_of(REALS, ';', depth),
                "I2" | "I4" | "I8" if self.rng.bool() => {
                    format!("({} % {})", self.filled("V", depth.saturating_sub(1)), &word[1..])
                }
                "I2" | "I4" | "I8" => {
                    self.rng.u8(..word[1..].parse::<u8>().expect("a digit")).to_string()
                }
                _ => word.to_owned(),
            };
            text += &piece[word.len()..];
        }
        text
    }

    fn one_of(&mut self, patterns: &str, separator: char, depth: u32) -> String {
        let mut patterns = Vec::from_iter(patterns.split(separator).map(str::trim));
        patterns.retain(|it| depth > 0 || !it.contains(['V', 'R', 'I']));
        let has_pointers =
            |it: &str| ["head", "&n[", "uintptr_t", "put)(p."].iter().any(|word| it.contains(word));
        patterns.retain(|it| !(self.is_plain && has_pointers(it)));
        let pattern = self.rng.choice(patterns).expect("a pattern");
        self.filled(pattern, depth.saturating_sub(1))
    }
}
