//! Tables of rules in the shapes that people give them, against a direct run of their rows.

use std::collections::BTreeSet;

use fastrand::Rng;
use wherefore_rules::Engine;
use wherefore_system::Verdict;
use wherefore_testing::seeds;

use crate::Case;
use crate::diagnosis::{IC3, diagnosis_by, listed};

const STATES: usize = 4;
const EVENTS: usize = 3;
/// The line of the first row.
const TOP: usize = 6;

struct Row {
    /// `STATES` stands for any.
    from: usize,
    event: usize,
    /// The value that `flag` must have.
    guard: Option<bool>,
    to: usize,
    toggles: bool,
}

const MATCHES: &str = "(ROW.from == state || ROW.from == 4) && ROW.event == event";
const ACTS: &str = "state = ROW.to; if (ROW.action) ROW.action();";
/// Each with what `ROW` stands for, and whether its table ends in a sentinel.
const SEARCHES: [(&str, &str, bool); 7] = [
    (
        "for (int i = 0; i < COUNT; i++) if (MATCHES && (!ROW.guard || ROW.guard())) { ACTS break; }",
        "rows[i]",
        false,
    ),
    (
        "for (const struct row *r = rows; r->from != 9; r++) { if (!(MATCHES)) continue; \
         if (ROW.guard && !ROW.guard()) continue; ACTS return; }",
        "(*r)",
        true,
    ),
    (
        "_Bool done = 0; for (unsigned char i = 0; i < COUNT && !done; ++i) \
         if (MATCHES) if (!ROW.guard || ROW.guard()) { ACTS done = 1; }",
        "rows[i]",
        false,
    ),
    ("const struct row *r = find(rows, COUNT, event); if (r) { ACTS }", "(*r)", false),
    (
        "int i = 0; while (i < COUNT && !fits(&rows[i], event)) i++; if (i < COUNT) { ACTS }",
        "rows[i]",
        false,
    ),
    (
        "for (int i = 0; i < COUNT; i++) { const struct row *r = &rows[i]; \
         if (MATCHES && (!ROW.guard || ROW.guard())) { ACTS break; } }",
        "(*r)",
        false,
    ),
    (
        "for (int i = 0; rows[i].from != 9; i++) { struct row r = rows[i]; \
         if (MATCHES && (!ROW.guard || ROW.guard())) { ACTS break; } }",
        "r",
        true,
    ),
];

fn text(rows: &[Row], (search, row, has_sentinel): (&str, &str, bool)) -> String {
    let line = |it: &Row| {
        let guard = it.guard.map_or("0", |it| if it { "is_set" } else { "is_clear" });
        let action = if it.toggles { "toggle" } else { "0" };
        format!("{{ {}, {}, {guard}, {}, {action} }},\n", it.from, it.event, it.to)
    };
    let spelt = |code: &str, row| {
        let code = code.replace("MATCHES", MATCHES).replace("ACTS", ACTS).replace("ROW", row);
        code.replace("COUNT", &rows.len().to_string())
    };
    format!(
        "unsigned char sense(void); int state; _Bool flag;\n\
         static _Bool is_set(void) {{ return flag; }} static _Bool is_clear(void) {{ return !flag; }}\n\
         static void toggle(void) {{ flag = !flag; }}\n\
         struct row {{ int from, event; _Bool (*guard)(void); int to; void (*action)(void); }};\n\
         static const struct row rows[] = {{\n{}{} }};\n\
         static _Bool fits(const struct row *r, int event) {{ {} }}\n\
         static const struct row *find(const struct row *all, int count, int event) {{ {} }}\n\
         static void react(int event) {{ {} }}\n\
         int main(void) {{ for (;;) react(sense()); }}\n",
        String::from_iter(rows.iter().map(line)),
        if has_sentinel { "{ 9 }" } else { "" },
        spelt("return MATCHES && (!ROW.guard || ROW.guard());", "(*r)"),
        spelt(
            "for (int i = 0; i < count; i++) if (MATCHES && (!ROW.guard || ROW.guard())) return &ROW; return 0;",
            "all[i]"
        ),
        spelt(search, row),
    )
}

fn expected(rows: &[Row]) -> BTreeSet<String> {
    let mut found = BTreeSet::from_iter((0..rows.len()).map(|at| format!("dead:{}", TOP + at)));
    let (mut seen, mut pending) = (BTreeSet::new(), vec![(0, false)]);
    while let Some((state, flag)) = pending.pop() {
        for event in (0..EVENTS).filter(|&event| seen.insert((state, flag, event))) {
            let mut matching = (TOP..).zip(rows).filter(|(_, it)| {
                [state, STATES].contains(&it.from)
                    && it.event == event
                    && it.guard.is_none_or(|it| it == flag)
            });
            let Some((line, row)) = matching.next() else { continue };
            found.remove(&format!("dead:{line}"));
            found.extend(matching.map(|(later, _)| format!("overlap:{line}:{later}")));
            pending.push((row.to, flag != row.toggles));
        }
    }
    found
}

/// Those about the lines of the rows.
fn about_rows(found: BTreeSet<String>, count: usize) -> BTreeSet<String> {
    let is_row = |id: &String| {
        id.split([':', '#'])
            .nth(1)
            .is_some_and(|it| (TOP..=TOP + count).contains(&it.parse().unwrap()))
    };
    found.into_iter().filter(is_row).collect()
}

#[test]
fn dead_and_overlapping_rows_are_found_however_the_table_is_searched() {
    let mut counts = [0; 2];
    for seed in seeds(42) {
        let rng = &mut Rng::with_seed(seed + (11 << 32));
        let row = |_| Row {
            from: rng.usize(..=STATES),
            event: rng.usize(..EVENTS),
            guard: rng.bool().then(|| rng.bool()),
            to: rng.usize(..STATES),
            toggles: rng.bool(),
        };
        let rows = Vec::from_iter((0..8).map(row));
        let (text, expected) =
            (text(&rows, SEARCHES[seed as usize % SEARCHES.len()]), expected(&rows));
        for engine in [Engine::Search, IC3] {
            let findings = diagnosis_by(Some(engine), Case::of(&text, &[]));
            let about = format!("seed {seed}, {engine:?}: {:?}\n{text}", findings[1].reason);
            assert!(findings[..2].iter().all(|it| it.verdict != Some(Verdict::Unknown)), "{about}");
            let found = about_rows(listed(&findings, &["dead", "overlap"]), rows.len());
            assert_eq!(found, expected, "{about}");
        }
        expected.iter().for_each(|id| counts[usize::from(id.starts_with("dead"))] += 1);
    }
    assert!(counts.iter().all(|&count| count > 3), "{counts:?}");
}

#[test]
fn a_row_that_no_index_selects_is_dead() {
    let frame = |table: &str, body: &str| {
        format!(
            "_Bool sense(void); enum mode {{ A, B, C }} mode;\n\
             static void to_a(void) {{ mode = A; }} static void to_b(void) {{ mode = B; }}\n\
             {table}\nint main(void) {{ for (;;) {{ _Bool event = sense(); {body} }} }}"
        )
    };
    for (table, body, expected) in [
        (
            "const enum mode next[3][2] = {\n{ A, B },\n{ B, A },\n{ A,\nC } };",
            "mode = next[mode][event];",
            "dead:6 dead:7",
        ),
        (
            "void (*const act[3][2])(void) = {\n{ 0, to_b },\n{ to_a },\n{ 0, to_a } };",
            "if (act[mode][event]) act[mode][event]();",
            "dead:6",
        ),
        (
            "struct cell { enum mode to; int beep; } cells[3][2] = {\n[A][1] = { B },\n[B][0] = { A, 1 },\n[C][1] = { B } };",
            "const struct cell *it = &cells[mode][event]; mode = it->to;",
            "dead:6",
        ),
        (
            "const int curve[3][2] = {\n{ 1, 2 },\n{ 3, 4 },\n{ 5, 6 } }; int duty;",
            "duty = curve[mode][event];",
            "",
        ),
    ] {
        for engine in [Engine::Search, IC3] {
            let found =
                listed(&diagnosis_by(Some(engine), Case::of(&frame(table, body), &[])), &["dead"]);
            assert_eq!(Vec::from_iter(found).join(" "), expected, "{engine:?}: {table}");
        }
    }
}

#[test]
fn a_rival_whose_guard_reads_an_input_leaves_the_overlap_open() {
    let text = "_Bool sense(void); int state; static _Bool ready(void) { return sense(); }
        static const struct { int from; _Bool (*guard)(void); int to; } rows[] = {
            { 0, 0, 1 },
            { 0, ready, 0 },
            { 1, ready, 0 } };
        int main(void) { for (;;) if (sense()) for (int i = 0; i < 3; i++)
            if (rows[i].from == state && (!rows[i].guard || rows[i].guard())) { state = rows[i].to; break; } }";
    let findings = diagnosis_by(None, Case::of(text, &[]));
    assert_eq!(Vec::from_iter(listed(&findings, &["dead", "overlap"])), ["dead:4", "overlap:3:4"]);
    assert!(
        findings[1].reason.as_ref().is_some_and(|it| it.contains("reads an input")),
        "{findings:?}"
    );
}

#[test]
fn one_loop_may_search_the_tables_of_several_machines() {
    let text = r#"#include <stdio.h>
#include <stddef.h>
#include <stdint.h>
typedef enum { OFF, ON, FAULT, ANY } state_t;
typedef enum { PRESS, TRIP, RESET } event_t;
typedef struct fsm fsm_t;
typedef struct { state_t from; event_t on; int (*guard)(const fsm_t *); state_t to; void (*act)(fsm_t *); } row_t;
struct fsm { state_t state; const row_t *rows; size_t count; uint8_t trips; };
static int worn(const fsm_t *m) { return m->trips >= 2; }
static void trip(fsm_t *m) { if (m->trips < 2) m->trips++; puts("TRIP"); }
#define ROWS(X) X(OFF, PRESS, ON) X(ON, PRESS, OFF) X(FAULT, PRESS, OFF)
#define ROW(a, e, b) { a, e, NULL, b, NULL },
static const row_t lamp_rows[] = { ROWS(ROW) };
static const row_t motor_rows[] = {
  { OFF, PRESS, NULL, ON, NULL },
  { ON, TRIP, worn, FAULT, NULL },
  { ON, TRIP, NULL, OFF, trip },
  { OFF, PRESS, worn, FAULT, NULL },
};
static fsm_t lamp = { OFF, lamp_rows, 3 }, motor = { OFF, motor_rows, 4 };
static void dispatch(fsm_t *m, event_t e) {
  for (size_t i = 0; i < m->count; i++) {
    const row_t *r = &m->rows[i];
    if (r->from != m->state && r->from != ANY) continue;
    if (r->on != e) continue;
    if (r->guard && !r->guard(m)) continue;
    if (r->act) r->act(m);
    m->state = r->to;
    return;
  }
}
event_t sense(void);
int main(void) { for (;;) { event_t e = sense(); dispatch(&motor, e); dispatch(&lamp, e); } }
"#;
    for engine in [Engine::Search, IC3] {
        let found = listed(&diagnosis_by(Some(engine), Case::of(text, &[])), &["dead", "overlap"]);
        let expected = ["dead:13", "dead:18", "overlap:15:18", "overlap:16:17"];
        assert_eq!(Vec::from_iter(found), expected, "{engine:?}");
    }
}

#[test]
fn a_table_that_is_written_is_a_doubt() {
    let text = "_Bool sense(void); int n; static void up(void) { n = 1; } static void down(void) { n = 0; }
        void (*act[2])(void) = { up, down };
        int main(void) { for (;;) { _Bool event = sense(); act[n](); act[0] = event ? up : down; } }";
    assert_eq!(
        diagnosis_by(None, Case::of(text, &[]))[0].doubts,
        ["the rows of `act` are not examined"]
    );
}
