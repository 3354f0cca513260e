//! Controllers as they are written and generated: what the platform supplies, and what it observes.

use serde_json::Value;

use crate::{Desk, ids};

const HEADERS: &str =
    "#include <assert.h>\n#include <stdbool.h>\n#include <stdint.h>\n#include <string.h>\n";

fn desk_with(text: &str) -> Desk {
    let desk = Desk::new();
    desk.write("c.c", format!("{HEADERS}{text}\n"));
    desk
}

/// The formulas that start with `+` hold and those with `-` are violated, by listing and on the
/// circuit, and each trace replays. Gives the first report.
fn decide(text: &str, options: &str, formulas: &[&str]) -> Value {
    let desk = desk_with(text);
    let properties =
        String::from_iter(formulas.iter().map(|it| format!(" --property '{}'", &it[1..])));
    let reports = ["", "--engine ic3"].map(|engine| {
        let line = format!("check c.c {options}{properties} {engine} --timeout 60 --json r.json");
        let outcome = desk.run(&line);
        assert!(outcome.code < 2, "{line}\n{}{}", outcome.stdout, outcome.stderr);
        let report: Value = serde_json::from_str(&desk.read("r.json")).unwrap();
        for (number, formula) in formulas.iter().enumerate() {
            let verdict = if formula.starts_with('+') { "holds" } else { "violated" };
            assert_eq!(result(&report, number)["verdict"], verdict, "{line}\n{}", outcome.stdout);
        }
        let replayed = desk.json("replay r.json", outcome.code);
        assert_eq!(ids(&replayed, "violated"), ids(&report, "violated"), "{line}");
        report
    });
    assert_eq!(ids(&reports[0], "violated"), ids(&reports[1], "violated"));
    reports.into_iter().next().unwrap()
}

fn result(report: &Value, number: usize) -> &Value {
    let mut results = report["results"].as_array().unwrap().iter();
    results.find(|it| it["id"] == format!("property_{number}")).unwrap()
}

fn shows(report: &Value, number: usize, text: &str) {
    let shown = result(report, number).to_string();
    assert!(shown.contains(text), "{text}: {shown}");
}

#[test]
fn each_member_of_a_struct_or_an_array_of_inputs_is_an_input() {
    let text = "enum gear { LOW = 1, HIGH = 4 };
        struct { bool run; unsigned level : 2; enum gear gear; bool doors[2]; float spare; } in;
        struct { int kept; bool key; } mixed;
        bool motor; int seen;
        void scan(void) { motor = in.run && !in.doors[1] && mixed.key; seen = in.level + in.gear + mixed.kept; }";
    let formulas = [
        "+G (in.doors[1] -> X !motor)",
        "-G (in.doors[0] -> X !motor)",
        "+G seen <= 7",
        "-G seen < 7",
    ];
    let report = decide(text, "--scan scan --scan-inputs in,mixed.key", &formulas);
    shows(&report, 1, "in.doors[0]=true");
    shows(&report, 3, "in.gear=HIGH");
    assert!(
        desk_with(text).refusal("check c.c --scan scan --scan-inputs in.rn").contains("`in.run`")
    );
}

#[test]
fn a_scan_takes_structs_and_arrays_by_value_and_by_pointer() {
    let text = "typedef struct { bool start, stop; } In;
        typedef struct { bool button, lamp; int limit; struct { int state; } pumps[3]; } Ctl;
        void setup(Ctl *c) { c->limit = 2; }
        void scan(Ctl *self, const In *in, In panel, const uint8_t adc[2], bool *alarm) {
            self->lamp = self->button;
            if (in->stop || panel.stop) self->pumps[2].state = 0;
            else if (in->start && self->pumps[2].state < self->limit) self->pumps[2].state++;
            *alarm = adc[1] > 200;
        }";
    let formulas = [
        "+G (in->stop || panel.stop -> X self->pumps[2].state == 0)",
        "+G self->pumps[2].state <= 2",
        "-G self->pumps[2].state < 2",
        "-G !self->lamp",
        "+G (adc[1] < 100 -> X (*alarm == 0))",
        "+G (adc[1] < 100 -> X *alarm == 0)",
    ];
    let report = decide(text, "--scan scan --init setup", &formulas);
    shows(&report, 2, "\"variable\":\"self->pumps[2].state\"");
    shows(&report, 1, "`self` points to an object of its own");
    let unsized_array = desk_with("bool on; void scan(const int *adc) { on = adc[3] > 0; }");
    assert!(unsized_array.refusal("check c.c --scan scan").contains("array of unknown length"));
}

#[test]
fn a_struct_of_pointers_leads_to_further_structs() {
    let text = "typedef struct { bool go; } In; typedef struct { int count; void (*next)(void); } Work;
        typedef struct { const In *inputs; Work *work; } Model;
        static void rest(void) {}
        void step(Model *const m) { Work *w = m->work; w->next = rest; if (m->inputs->go && w->count < 2) w->count++; }";
    let formulas = ["+G (m->inputs->go -> X m->work->count > 0)", "-G m->work->count < 2"];
    let report = decide(text, "--scan step", &formulas);
    shows(&report, 1, "m->inputs->go=true");
    shows(&report, 1, "\"value\":\"rest\"");
}

#[test]
fn a_function_without_a_body_fills_only_what_it_is_given() {
    let text = "typedef struct { bool door; uint8_t heat; } In;
        void adc_read(uint16_t *value); In sample(void); void poll(In *in);
        struct { int mode; uint16_t raw, other; In in; } ctl;
        static void fetch(uint16_t *into) { adc_read(into); }
        bool open;
        void scan(void) { fetch(&ctl.raw); poll(&ctl.in); open = sample().door; }";
    let formulas = [
        "+G (ctl.mode == 0 && ctl.other == 0)",
        "-G ctl.raw != 901",
        "-G ctl.in.heat != 9",
        "-G !open",
    ];
    let report = decide(text, "--scan scan", &formulas);
    shows(&report, 1, "ctl.raw=901");
    shows(&report, 3, "sample().door=true");
}

#[test]
fn a_calibration_value_is_any_one_value_for_the_whole_run() {
    let text = "extern const struct { uint8_t limit; bool service; } cal;
        uint8_t count, most;
        void init(void) { most = cal.limit / 2; }
        void scan(bool tick) { if (tick && count < cal.limit && count < 3) count++; }";
    let formulas = [
        "+G count <= cal.limit",
        "+G (cal.service -> X cal.service)",
        "-G (cal.limit == 77 -> count < 2)",
    ];
    shows(&decide(text, "--scan scan", &formulas), 2, "cal.limit=77");
    // It takes no position, and the code before the loop may use it.
    let formulas =
        ["+G most <= cal.limit", "-G most != 100", "+tick -> X (count == 1 || cal.limit == 0)"];
    shows(&decide(text, "--scan scan --init init", &formulas), 1, "cal.limit=20");
}

#[test]
fn the_platform_calls_any_one_of_several_entry_points() {
    let text = "bool door, motor; int speed;
        void open_door(void) { if (!motor) door = true; }
        void start(int rpm) { motor = true; speed = rpm > 9 ? 9 : 1; }
        void stop(void) { motor = false; }";
    let options = "--scan open_door --scan start --scan stop";
    let formulas =
        ["-G !(door && motor)", "+G (stop -> X !motor)", "+G (start && rpm > 20 -> X speed == 9)"];
    let report = decide(text, options, &formulas);
    assert_eq!(result(&report, 0)["inputs"][0], "open_door");
    assert_eq!(result(&report, 0)["inputs"][1], "start");
}

#[test]
fn a_scan_that_reads_nothing_is_a_step_under_its_own_name() {
    let text = "bool pressed(void); int wait;
        void scan(void) { if (wait > 0) wait--; else if (pressed()) wait = 2; }";
    let report = decide(text, "--scan scan", &["+G (wait == 2 -> X wait == 1)", "-G wait != 1"]);
    assert_eq!(result(&report, 1)["inputs"][0], "scan");
    assert!(!report.to_string().contains("$tick"));
}

#[test]
fn handlers_in_tables_are_followed_also_if_they_call_through_other_tables() {
    let text = "int state; bool lamp; bool key(void); void beep(void);
        static void on(void) { lamp = true; } static void off(void) { lamp = false; }
        static void (*const actions[])(void) = {on, off, beep};
        static void idle(void) { if (key()) { actions[0](); state = 1; } }
        static void busy(void) { if (key()) { actions[1](); actions[2](); state = 0; } }
        static const struct { int id; void (*run)(void); } states[] = {{0, idle}, {1, busy}};
        int main(void) { for (;;) states[state].run(); }";
    decide(text, "--observe beep", &["+G (lamp <-> state == 1)", "-G !beep", "+G (beep -> !lamp)"]);
}

#[test]
fn memory_functions_see_through_casts_to_void() {
    let text = "typedef struct { int mode; bool lamp; } Work; Work work = {3, true}, saved;
        void init(void) { (void)memset(((void *)&work), 0, sizeof(Work)); }
        void scan(bool on) { work.lamp = on; (void)memcpy((void *)&saved, (const void *)&work, sizeof work); }";
    decide(
        text,
        "--scan scan --init init",
        &["+G saved.mode == 0", "+G (on -> X saved.lamp)", "-G !saved.lamp"],
    );
}

#[test]
fn observed_calls_and_values_are_outputs() {
    let text = "enum level { OFF, ON = 7 }; void set_pin(int pin, enum level level);
        volatile struct { uint8_t data, mode; } PORT; bool lamp;
        static void put(volatile uint8_t *reg, uint8_t value) { *reg = value; }
        void scan(bool left, bool hot) {
            if (hot) set_pin(left ? 1 : 2, left ? ON : OFF);
            if (left && !hot) { put(&PORT.data, 1); put(&PORT.mode, 5); PORT.data = 0; }
            lamp = true; lamp = hot;
        }";
    let formulas = [
        "+G (set_pin -> hot)",
        "+G (hot && left && !set_pin -> X (\"set_pin(1, ON)\" || !set_pin))",
        "+G !\"set_pin(2,ON)\"",
        "-G !\"set_pin(_,OFF)\"",
        "+G (\"PORT.data=1\" -> X \"PORT.data=0\")",
        "-G !\"PORT.data=1\"",
        "+G (\"lamp=1\" -> hot)",
        "-G !\"lamp=1\"",
    ];
    let options = "--scan scan --observe set_pin,PORT.data,lamp";
    let report = decide(text, options, &formulas);
    shows(&report, 3, "set_pin(2,0)");
    let desk = desk_with(text);
    for wrong in ["set_pin(1)", "set_pin(1,ONN)"] {
        assert!(
            desk.refusal(&format!("check c.c {options} --property 'G !\"{wrong}\"'"))
                .contains(wrong)
        );
    }
    assert!(desk.refusal("check c.c --scan scan --observe lamps").contains("`lamp`"));
    let run = desk.run(&format!("replay c.c true true {options}")).stdout;
    assert!(run.contains("set_pin(1,7)") && run.contains("lamp=1"), "{run}");
}

#[test]
fn versions_are_compared_by_what_is_observed() {
    let head = "typedef struct { uint8_t id, flag; } Frame; void send(const Frame *frame);
        void adc(uint8_t *value); extern const bool inverted; bool valve;";
    let versions = [
        ("Frame f = {1, hot}; send(&f);", "Frame g = {1, 0}; if (hot) g.flag = 1; send(&g);", 0),
        ("Frame f = {1, hot}; send(&f);", "Frame f = {1, 1}; send(&f);", 1),
        ("valve = hot;", "valve = !hot; valve = !valve;", 0),
        ("valve = hot;", "valve = hot != inverted;", 1),
        ("uint8_t a; adc(&a); valve = a > 9;", "uint8_t b; adc(&b); valve = b >= 10;", 0),
        ("uint8_t a; adc(&a); valve = a > 9;", "uint8_t b; adc(&b); valve = b >= 9;", 1),
    ];
    for (old, new, code) in versions {
        let desk = desk_with(&format!("{head} void scan(bool hot) {{ {old} }}"));
        desk.write("new.c", format!("{HEADERS}{head} void scan(bool hot) {{ {new} }}"));
        desk.json("diff c.c new.c --scan scan --observe send,valve --timeout 60", code);
    }
}

#[test]
fn an_observed_value_leaves_a_rejected_input_rejected() {
    let text = "#include <stdio.h>\nint mode;
        int main(void) { for (;;) { int key; scanf(\"%d\", &key);
            if (key == 1) mode = !mode; else fprintf(stderr, \"no\"); } }";
    decide(text, "--observe mode", &["+G (\"mode=1\" -> X X \"mode=0\")"]);
}
