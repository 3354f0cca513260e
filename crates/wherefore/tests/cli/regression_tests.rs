//! The test that `--harness` writes for a controller fails on it, and passes once it is fixed.

use std::process::Command;

use wherefore_testing::has_tool;

use crate::{Desk, Outcome};

const HEADERS: &str =
    "#include <assert.h>\n#include <stdbool.h>\n#include <stdint.h>\n#include <stdio.h>\n";

/// Runs the command in the test's head on the program as it is, and with `BUG` replaced by the fix.
fn check(file: &str, text: &str, [bug, fix]: [&str; 2], options: &str) -> String {
    let (desk, test) = (Desk::new(), if file.ends_with(".c") { "test.c" } else { "Check.java" });
    desk.write(file, text.replace("BUG", bug));
    let outcome = desk.run(&format!("check {file} {options} --harness {test} --timeout 60"));
    assert!(outcome.code == 1 && desk.path(test).exists(), "{}{}", outcome.stdout, outcome.stderr);
    let written = desk.read(test);
    let command = written.lines().nth(1).unwrap().trim_start_matches([' ', '*', '/']);
    let (build, run) = command.split_once(" && ").unwrap();
    for (version, must_pass) in [(bug, false), (fix, true)] {
        desk.write(file, text.replace("BUG", version));
        let [built, ran] = [build, run].map(|line| {
            Outcome::from(
                Command::new("sh")
                    .args(["-c", &format!("{line}; exit $?")])
                    .current_dir(desk.path(""))
                    .output()
                    .unwrap(),
            )
        });
        assert_eq!(built.code, 0, "{}\n{}", built.stderr, outcome.stdout);
        let is_right = (ran.code == 0) == must_pass && !ran.stderr.contains("cannot find");
        assert!(is_right, "{version}: {}\n{}\n{written}", ran.stderr, outcome.stdout);
    }
    written
}

fn check_c(text: &str, versions: [&str; 2], options: &str) -> String {
    if has_tool("gcc") {
        check("c.c", &format!("{HEADERS}{text}\n"), versions, options)
    } else {
        String::new()
    }
}

#[test]
fn floating_point_inputs_keep_their_bits() {
    let text = "double depth(void); void gauge(float *into); float limit; int pump;
        void scan(void) { float level; gauge(&level);
            if (level == 0.1f && depth() == -2.7 && limit == 1e-40f) pump = BUG;
            assert(pump < 2); }";
    check_c(text, ["2", "1"], "--scan scan --scan-inputs limit");
}

#[test]
fn a_main_loop_is_fed_through_standard_input() {
    let text = "static int level;
        int main(void) { int key; puts(\"ready\");
            while (scanf(\"%d\", &key) == 1) {
                if (key == 7 && level < BUG) level++;
                printf(\"level %d\\n\", level);
                assert(level <= 2);
            } }";
    check_c(text, ["3", "2"], "--only assert:10");
    check_c(text, ["2", "1"], "--property 'G level < 2' --only property_0");
    check_c(text, ["2", "1"], "--property 'G !\"level 2\"' --only property_0");
}

#[test]
fn functions_without_a_body_are_supplied() {
    let text = "typedef struct { bool door; } Panel;
        int read_pin(int pin); void adc(uint16_t *raw); Panel panel(void); void drive(int on); void unused(float);
        extern const uint8_t limit; extern int ticks; static bool alarm;
        void never(void) { unused(1); }
        int main(void) { for (;;) {
            int16_t raw; adc((uint16_t *)&raw);
            int low = read_pin(1); int high = read_pin(2);
            alarm = panel().door && raw == 900 && limit == 5 && ticks == 3 && high == 4 && low == BUG;
            drive(alarm);
        } }";
    let fix = ["8", "9"];
    check_c(text, fix, "--property 'G !alarm' --only property_0");
    check_c(text, fix, "--observe drive --property 'G !\"drive(1)\"' --only property_0");
}

#[test]
fn volatile_inputs_change_as_they_are_read() {
    let text = "extern volatile bool BUSY; volatile bool BUSY = false, REQUEST;
        volatile struct { uint8_t status, control; } PORT; static int served;
        int main(void) { PORT.control = 0; for (;;) {
            if (REQUEST) {
                PORT.control |= 1;
                int waits = 0;
                while (BUSY) waits = 1;
                if (waits && PORT.status == 3 && served < BUG) served++;
                PORT.control = 0;
            }
            assert(served < 2);
        } }";
    check_c(text, ["2", "1"], "--only assert:15");
    check_c(text, ["1", "0"], "--property 'G served == 0' --only property_0");
}

#[test]
fn scans_get_their_structs_and_a_long_wait_is_a_loop() {
    let text = "typedef struct { bool run; } In; struct ctl { unsigned held; bool on; };
        struct { bool key[2]; } panel;
        void setup(struct ctl *self) { self->on = true; }
        bool scan(struct ctl *self, const In *in) {
            self->held = in->run && panel.key[1] ? self->held + (self->held < 300) : 0;
            self->on = self->held < BUG;
            return self->on;
        }
        void reset(struct ctl *self, int code) { if (code == 3) self->held = 0; }";
    let options = "--scan scan --scan reset --init setup --scan-inputs panel --only property_0";
    let written = check_c(text, ["200", "400"], &format!("{options} --property 'G self->on'"));
    assert!(written.lines().filter(|it| it.contains("{WF_STEP")).count() < 20, "{written}");
}

#[test]
fn a_model_of_pointers_is_put_together() {
    let text = "typedef struct { bool go; } In; typedef struct { int count; } Work;
        typedef struct { In *inputs; Work *work; } Model;
        void step(Model *m) { if (m->inputs->go && m->work->count < BUG) m->work->count++; }";
    check_c(text, ["3", "2"], "--scan step --property 'G m->work->count < 3' --only property_0");
}

#[test]
fn a_response_that_never_comes_is_waited_for() {
    let text = "static int wait; static bool fan;
        void scan(bool hot) { wait = hot && wait < 50 ? wait + BUG : hot ? wait : 0; fan = wait == 50; }";
    check_c(text, ["0", "1"], "--scan scan --property 'G F (!hot || fan)' --only property_0");
}

#[test]
fn a_fault_is_caught_by_the_sanitisers() {
    let text = "static int table[4]; int scan(uint8_t at) { return at < BUG ? table[at] : 0; }";
    check_c(text, ["5", "4"], "--scan scan --only bounds");
}

#[test]
fn what_a_test_cannot_do_is_said() {
    let desk = Desk::new();
    desk.write("c.c", "void scan(_Bool on) { static int count; if (on && count < 3) count++; }");
    for (formula, reason) in
        [("G count < 2", "cannot see `count`"), ("G count < 4", "no violation")]
    {
        let outcome =
            desk.run(&format!("check c.c --scan scan --property '{formula}' --harness t.c"));
        assert!((outcome.stdout + &outcome.stderr).contains(reason) && !desk.path("t.c").exists());
    }
}

#[test]
fn a_java_program_is_fed_and_watched() {
    let text = "import java.util.Scanner;
        public class Lift {
            private enum Mode { IDLE, MOVING }
            private static class Motor { private boolean on; }
            private final Motor motor = new Motor(); private Mode mode = Mode.IDLE; private int[] trips = {0, 0};
            void step(String key) {
                if (key.equals(\"GO\")) { mode = Mode.MOVING; motor.on = true; System.out.println(\"UP\"); }
                if (key.equals(\"STOP\") && mode == Mode.MOVING) { mode = Mode.IDLE; motor.on = BUG; trips[1] = 1; }
                assert trips[1] == 0 || !motor.on || mode == Mode.MOVING;
            }
            public static void main(String[] args) {
                Scanner in = new Scanner(System.in); Lift lift = new Lift();
                while (in.hasNext()) lift.step(in.next());
            } }";
    let loose = text.replace("assert ", "boolean unused = ");
    if has_tool("javac") {
        check("Lift.java", text, ["true", "false"], "");
        check(
            "Lift.java",
            &loose,
            ["true", "false"],
            "--property 'G (mode == Mode.IDLE && trips[1] == 1 -> !motor.on)'",
        );
    }
}

#[test]
fn a_java_class_is_scanned() {
    let text = "abstract class Machine { protected boolean door; public void open() { door = true; } }
        public class Press extends Machine {
            enum Gear { LOW, HIGH } private boolean motor; boolean power;
            public boolean start(Gear gear, int rpm) { motor = power && gear == Gear.HIGH && rpm > 9 && BUG; return motor; }
        }";
    if has_tool("javac") {
        let options = "--scan open --scan start --scan-inputs power --property 'G (this.door && !motor -> X !motor)'";
        check("Press.java", text, ["true", "!door"], options);
    }
}
