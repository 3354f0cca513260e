//! Controllers in Java with class hierarchies, objects that steps make, and several files.

use serde_json::Value;

use crate::{Desk, ids};

/// The results by listing and on the circuit agree. Gives the first report.
fn decide(desk: &Desk, arguments: &str, violated: &str) -> Value {
    let [report, _] = ["", "--engine ic3"].map(|engine| {
        let report = desk.json(
            &format!("check {arguments} {engine} --timeout 60"),
            i32::from(!violated.is_empty()),
        );
        assert_eq!(
            (ids(&report, "violated"), ids(&report, "unknown")),
            (violated.into(), String::new()),
            "{report}"
        );
        report
    });
    report
}

#[test]
fn states_are_objects_that_steps_make() {
    let desk = Desk::new();
    desk.write(
        "Door.java",
        "public class Door {
            interface State { State next(boolean push); default boolean isOpen() { return false; } }
            static class Shut implements State { public State next(boolean push) { return push ? new Open() : this; } }
            static class Open implements State {
                int age;
                public State next(boolean push) { return ++age == 3 ? new Shut() : this; }
                public boolean isOpen() { return true; }
            }
            State state = new Shut(); boolean open;
            void scan(boolean push) { state = state.next(push); open = state.isOpen(); }
        }",
    );
    let formulas =
        "--property 'G (!open && push -> X open)' --property 'G (open && X open -> X X open)'";
    let report =
        decide(&desk, &format!("Door.java --scan scan {formulas}"), "property_1").to_string();
    assert!(
        report.contains("\"value\":\"Open\"") && report.contains("\"variable\":\"state.age\""),
        "{report}"
    );
}

#[test]
fn local_arrays_are_new_in_each_step() {
    let desk = Desk::new();
    desk.write(
        "A.java",
        "class A { int[] last = {0}; int sum;
            static int[] pair(int a) { return new int[] {a, 1}; }
            void scan(boolean up) {
                int[][] grid = new int[2][2]; grid[1][up ? 1 : 0]++;
                int[] old = last; last = pair(grid[1][1]);
                sum = old[0] + last[0] + grid[0][0];
            } }",
    );
    decide(
        &desk,
        "A.java --scan scan --property 'G sum <= 2' --property 'G sum < 2' --property 'G (!up -> X sum < 2)'",
        "property_1",
    );
}

#[test]
fn traces_have_whole_names() {
    let desk = Desk::new();
    desk.write(
        "Plant.java",
        "import java.util.Scanner;
        class Pump { int state; }
        class Valve { boolean shut; void close() { shut = true; } }
        class Control { Pump[] pumps = {new Pump(), new Pump(), new Pump()}; Valve valve = new Valve(); }
        public class Plant {
            static Control ctl = new Control();
            public static void main(String[] args) {
                Scanner in = new Scanner(System.in);
                while (true) if (in.nextInt() == 4) { ctl.pumps[2].state = 1; ctl.valve.close(); }
            } }",
    );
    let options = "Plant.java --observe close --property 'G (close -> ctl.pumps[2].state == 0)'";
    let report = decide(&desk, options, "property_0").to_string();
    for name in ["\"ctl.pumps[2].state\"", "\"ctl.valve.shut\"", "\"close()\""] {
        assert!(report.contains(name), "{name}: {report}");
    }
}

#[test]
fn other_files_are_found_as_javac_finds_them() {
    let desk = Desk::new();
    for folder in ["src/app", "src/parts", "lib"] {
        std::fs::create_dir_all(desk.path(folder)).unwrap();
    }
    desk.write(
        "src/app/Press.java",
        "package app; import parts.*; import static app.Limits.MOST;
        public class Press extends Machine { Guard guard = new Guard();
            public void scan(boolean go) { if (go && count < MOST && guard.allows()) count++; } }",
    );
    desk.write("src/app/Limits.java", "package app; class Limits { static final int MOST = 2; }");
    desk.write("src/app/Unused.java", "package app; class Unused { double never; }");
    desk.write(
        "src/parts/Machine.java",
        "package parts; public abstract class Machine { protected int count; }",
    );
    desk.write(
        "lib/Guard.java",
        "package parts; public class Guard { public boolean allows() { return true; } }",
    );
    let line = "src/app/Press.java --scan scan --property 'G count <= 2' --property 'G count < 2'";
    assert!(desk.refusal(&format!("check {line}")).contains("`Guard`"));
    let report = decide(&desk, &format!("{line} --link lib/Guard.java"), "property_1");
    let files = report.to_string();
    assert!(
        ["Limits.java", "Machine.java", "Guard.java"].iter().all(|it| files.contains(it))
            && !files.contains("Unused")
    );
    desk.write("r.json", &files);
    assert_eq!(ids(&desk.json("replay r.json", 1), "violated"), "property_1");
}

#[test]
fn a_simulator_around_the_scanned_class_makes_no_objects() {
    let desk = Desk::new();
    desk.write(
        "Lamp.java",
        "public class Lamp { boolean on; void scan(boolean key) { on = key; } }
        class Simulator { static void log(String text) { text.toUpperCase(); }
            static void run() { for (int n = 0; n < 2; n++) new Lamp().scan(true); } }",
    );
    decide(
        &desk,
        "Lamp.java --scan scan --property 'G (key -> X on)' --property 'G !on'",
        "property_1",
    );
}

#[test]
fn a_fault_that_is_caught_is_no_violation() {
    let desk = Desk::new();
    desk.write(
        "A.java",
        "class A { int[] table = {6, 0}; int result;
            void scan(byte at) {
                try { result = 12 / table[at]; }
                catch (ArithmeticException e) { result = -1; }
                catch (ArrayIndexOutOfBoundsException e) { result = -2; }
            } }",
    );
    let formulas = "--property 'G (at == 1 -> X result == -1)' --property 'G result != -2'";
    decide(&desk, &format!("A.java --scan scan {formulas}"), "property_1");
}
