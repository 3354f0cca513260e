//! Writes controllers with effects and faults wherever an expression can stand.

use fastrand::Rng;

/// In a template, `#N` is a number, `#B` a truth value, `#T` a text, `#P` a place, `#O` an object,
/// `#M` an enum value, `#D` an object of a hierarchy, `#V` a value of any type and `#S` a statement. One in `RARE` is often not
/// modelled.
const NUMBERS: &str = "(#N + #N) ¦ (#N - #N) ¦ (#N * #N) ¦ (#N ^ #N) ¦ (#N / #N) ¦ (#N % (#N | 1)) ¦ \
    row[#N & 3] ¦ row[#N % 5] ¦ loud(#N) ¦ loud(#N) ¦ (#P = #N) ¦ (#P += #N) ¦ #P++ ¦ (#B ? #N : #N) ¦ \
    pick(#V) ¦ pick(#V) ¦ pair(#N, #N) ¦ Math.max(#N, #N) ¦ Math.abs(#N) ¦ #O.size ¦ #O.count ¦ \
    #O.grow(#N) ¦ #O.twice(#N) ¦ #M.ordinal() ¦ #M.level ¦ #M.compareTo(#M) ¦ ones[#N & 1].value ¦ \
    ones[#N % 3].get() ¦ sole[#N % 2].ordinal() ¦ grid[#N & 1].length ¦ new int[#N % 3][#N % 3].length ¦ \
    new int[] {#N, #N}[#N & 1] ¦ \
    #D.act(#N) ¦ #D.act(#N) ¦ #D.both(#N) ¦ ((Part) #D).load ¦ ((Valve) (Device) #D).load ¦ ((Part) #D).tag() ¦ rank(#D) ¦ \
    rank((Part) #D) ¦ rank(valve) ¦ valve.twin().load ¦ lamp.watts++ ¦ Device.scale(#N) ¦ Pump.BASE ¦ \
    (stage = stage.next(#N)).weight() ¦ Phase.values()[#N & 1].twice() ¦ Phase.REST.weight() ¦ \
    Integer.compare(#N, #N) ¦ Short.compare((short) #N, small) ¦ Long.signum(#N) ¦ Integer.bitCount(#N) ¦ \
    Integer.compareUnsigned(#N, #N) ¦ Byte.toUnsignedInt((byte) #N) ¦ Math.floorMod(#N, #N) ¦ \
    Math.floorDiv(#N, #N) ¦ Math.floorMod(wide - #N, -3) ¦ Math.addExact(Integer.MAX_VALUE - 2, #N) ¦ \
    (int) Math.subtractExact(Long.MIN_VALUE + 2, #N) ¦ Math.multiplyExact(#N, 1 << 29) ¦ \
    (+Character.toUpperCase((char) (#N & 127))) ¦ boxed.compareTo(#N) ¦ Character.SIZE ¦ \
    Late.FIXED ¦ Late.table[#N & 1] ¦ Integer.valueOf(#N).intValue() ¦ \
    (switch (#N) { case 0 -> #N; case 1 -> { #S yield #N; } default -> #N; })";
const SIMPLE_NUMBERS: &str = "key ¦ key ¦ a ¦ b ¦ 1 ¦ 2 ¦ 3 ¦ 7 ¦ LIMIT ¦ (+boxed) ¦ early";
const TRUTHS: &str = "(#N < #N) ¦ (#N == #N) ¦ (#B && #B) ¦ (#B || #B) ¦ (#B & #B) ¦ !#B ¦ \
    #T.equals(#T) ¦ #T.equals(#N) ¦ #T.isEmpty() ¦ (#M == #M) ¦ (#O == null) ¦ \
    (#D instanceof Pump) ¦ (#D instanceof Part) ¦ (#D == #D) ¦ Character.isLetter(60 + #N % 50) ¦ \
    (Integer.valueOf(#N) != null) ¦ Integer.valueOf(#N).equals(#V) ¦ (\"o\" + \"n\" == word)";
const SIMPLE_TRUTHS: &str = "(key > 0) ¦ (a < b) ¦ (key != 1) ¦ true ¦ (first == null)";
const TEXTS: &str = "words[#N & 3] ¦ #M.name() ¦ #T.trim() ¦ (#B ? #T : #T)";
const SIMPLE_TEXTS: &str = "word ¦ \"on\" ¦ \" on\" ¦ \"\\2ON\" ¦ \"\" ¦ \"ON\"";
const PLACES: &str = "a ¦ b ¦ row[#N & 3] ¦ row[#N] ¦ #O.size ¦ #M.level ¦ ones[#N % 3].value ¦ \
    ((Part) #D).load";
const OBJECTS: &str = "cells[#N & 1] ¦ cells[#N % 4] ¦ find(#N) ¦ new Cell(#N)";
const DEVICES: &str = "devices[#N & 3] ¦ devices[#N % 5] ¦ new Pump(#N) ¦ new Booster() ¦ \
    (#B ? valve : new Pump(2)) ¦ Objects.requireNonNull(devices[#N & 4])";
const MODES: &str = "Mode.values()[#N & 1] ¦ Mode.values()[#N % 3] ¦ (#B ? Mode.ON : first) ¦ \
    Mode.valueOf(#B ? \"OFF\" : #T)";
const VALUES: &str = "#N ¦ (long) #N ¦ (short) #N ¦ (byte) #N ¦ (char) (65 + (#N & 7)) ¦ boxed ¦ small ¦ \
    wide ¦ (#B ? boxed : 1) ¦ (#B ? small : boxed) ¦ (#B ? 'a' : 98) ¦ (#B ? 'a' : Math.abs(98)) ¦ \
    (#B ? 'a' : LIMIT + 60) ¦ #B ¦ Boolean.TRUE ¦ #T";
const STATEMENTS: &str = "#P = #N; ¦ #P -= #N; ¦ System.out.println(#V); ¦ \
    System.out.println(#N + #N + \" \" + #V + (#N + \"/\" + #V)); ¦ System.out.println(a + \" \" + #M); ¦ \
    System.out.println(\"\" + a + Tag.ONE + \".\"); ¦ System.err.println(\"log \" + #N + #O + #V); ¦ \
    System.out.printf(\"%d %s|%4d|%-3x|%03d%n\", #N, #V, #N, #N, #N); ¦ \
    System.out.printf(\"<%s %s %d>\", a, Tag.ONE, a, #N); ¦ \
    if (#B) System.out.printf(\"x%d%d\", #N, (long) #N, #B); ¦ if (key == 1) System.out.printf(\"y%d\", #B); ¦ \
    if (key == 0) System.out.printf(\"z%s%s\", #N); ¦ Thread.sleep(Math.min(#N, 0)); ¦ Math.abs(#N); ¦ \
    #T.equals(#T); ¦ assert #B || #B : #V; ¦ assert #B || #B : \"at \" + #N + Tag.ONE; ¦ \
    if (#B) throw new IllegalStateException(\"at \" + #N); ¦ if (#B) throw new Jam(#N); ¦ \
    if (#B) throw new IllegalArgumentException(#T); ¦ if (#B) { #S } else { #S } ¦ \
    switch (#N) { default: #S } ¦ switch (#M) { case ON: #S case OFF: #S } ¦ \
    java.util.Arrays.fill(grid[#N & 1], #N); ¦ mode = #M; ¦ word = #T; ¦ boxed = #N; ¦ \
    try { #S #S } finally { #S } ¦ do { try { #S } finally { if (#B) break; } } while (false); ¦ \
    try { #S #S } catch (IllegalArgumentException | Jam #E) { #S } ¦ \
    try { #S } catch (AssertionError #E) { #S } ¦ try { #S #S } catch (RuntimeException #E) { #S } ¦ \
    try { #S #S } catch (ArithmeticException | ClassCastException #E) { #S } ¦ \
    try { #S #S } catch (NullPointerException #E) { #S } catch (IndexOutOfBoundsException #E) { #S } ¦ \
    device = #D; ¦ System.out.println(#D); ¦ { if (device instanceof Valve it) loud(it.load); } ¦ \
    System.arraycopy(row, #N & 1, row, #N % 3, #N & 3);";
const RARE: &str = "System.out.println(Tag.ONE + \"\" + #N); ¦ \
    System.out.println(\"o\" + Mode.ON.name() == \"oON\"); ¦ System.out.println(#T.trim() == \"on\");";
const LATE_VALUES: &str = "4 ¦ LIMIT ¦ 9 / LIMIT ¦ Mode.OFF.ordinal() ¦ Math.abs(-3)";
const RARE_LATE_VALUES: &str =
    "Mode.ON.level ¦ a ¦ loud(2) ¦ 1 / (LIMIT - 5) ¦ row[1] ¦ Mode.ON.level++";

const DECLARATIONS: &str = "
    enum Mode { ON(1), OFF(LIMIT); int level; Mode(int level) { this.level = level; } }
    enum Sole { IT }
interface Stage { Stage next(int n); default int weight() { return next(1) == this ? 1 : 2; } }
enum Phase implements Stage {
    FILL { public Stage next(int n) { return n > 1 ? this : HEAT; } int cost() { return loud(4); } },
    HEAT { public Stage next(int n) { return n == 3 ? null : FILL; } }, REST { public Stage next(int n) { return this; } };
    int cost() { return ordinal(); } int twice() { return 2 * cost(); }
}
static Stage stage = Phase.FILL;
    enum Tag { ONE; public String toString() { return \"tag\" + (\"s\" + 1) == word ? name() : names(); } }
    static class Cell {
        static int count; int size = 1;
        Cell(int size) { this.size += size; }
        int grow(int by) { return size += by; }
        static int twice(int n) { return 2 * n; }
    }
    static class One { int value = 2; int get() { return value; } }
    static class Jam extends RuntimeException { int code; Jam(int code) { super(\"jam \" + code); this.code = code; } }
    interface Device {
    int BASE = 40; int act(int n);
    default int both(int n) { return act(n) + 2 * act(BASE); }
    static int scale(int n) { return 3 * n; }
}
interface Quiet extends Device { default int both(int n) { return Device.super.both(n) - 1; } }
abstract static class Part implements Device {
    int load = 1; private int secret = 5;
    Part() { this(2); } Part(int load) { this.load += load + start(); }
    int start() { return secret; } private int own() { return 1; } static int kind() { return 1; }
    int tag() { return own() + kind() + start(); } Part twin() { return this; }
    public String toString() { return \"part\"; }
}
static class Pump extends Part {
    int speed = 7;
    Pump(int speed) { super(speed & 3); this.speed += speed; }
    int start() { return speed; } int own() { return 20; } static int kind() { return 30; }
    public int act(int n) { return load += speed / n; }
}
static class Booster extends Pump implements Quiet {
    Booster() { super(1); }
    public int act(int n) { return super.act(n + 1) + BASE; } public String toString() { return \"booster\"; }
}
static class Valve extends Part {
    int load = 9;
    public int act(int n) { super.load++; return load -= n; } Valve twin() { return this; }
}
static class Lamp implements Quiet { int watts = 3; public int act(int n) { return watts ^= n; } public String toString() { return \"lamp\"; } }
static Valve valve = new Valve(); static Lamp lamp = new Lamp();
static Device[] devices = {new Pump(4), valve, lamp, new Booster(), null};
static Device device = lamp;
static int rank(Device it) { return 1; } static int rank(Part it) { return 2; }
static final int LIMIT = 5;
    static int key, a = 1, b = 2, early = before();
    static Mode first = initial(), mode = Mode.ON;
    static final Mode START = Mode.OFF;
    static final int COMPUTED = Math.max(3, 4);
    static Integer boxed = 3; static Short small = 4; static Long wide = 5L;
    static String word = \"on\";
    static String[] words = {\"on\", \"ON \", \"OFF\", null};
    static int[] row = {1, 0, 2, 3};
    static int[][] grid = {{1}, {2, 3}};
    static One one = new One();
    static One[] ones = {one, one};
    static Sole[] sole = {Sole.IT};
    static Cell[] cells = {new Cell(0), new Cell(1), null};
    static int before() { return COMPUTED + LIMIT; }
    static Mode initial() { return START; }
    static Cell find(int n) { b++; return n == 7 ? null : cells[n & 1]; }
    static int loud(int n) { System.out.println(\"loud \" + n); a += 2; return n; }
    static int pair(int x, int y) { return 3 * x + y; }
    static int pick(long x) { return 1; }
    static int pick(boolean x) { return 2; }
    static int pick(String x) { return 3; }";
const OVERLOADS: &str = "int ¦ char ¦ short ¦ Integer ¦ Long ¦ Short ¦ Character ¦ Boolean";

/// Main loops, each with what the JVM and what the interpreter get for the input `x`.
const LOOPS: [(&str, Option<[&str; 2]>); 6] = [
    ("for (int n = 0; n < 2; n++) { key = SCANNER.nextInt(); step(); }", None),
    (
        "while (SCANNER.hasNext()) { if (SCANNER.hasNextInt()) { key = SCANNER.nextInt(); step(); } \
         else { SCANNER.next(); loud(0); } }",
        Some(["x", "<malformed>"]),
    ),
    (
        "String line; while ((line = LINES.readLine()) != null) { \
         try { key = Integer.parseInt(line.trim()); } catch (NumberFormatException e) { loud(0); } step(); }",
        Some(["x", "<malformed>"]),
    ),
    (
        "while (true) { try { key = SCANNER.nextInt(); } catch (InputMismatchException e) { SCANNER.next(); } \
         catch (NoSuchElementException e) { break; } step(); }",
        Some(["x", "<malformed>"]),
    ),
    (
        "while (SCANNER.hasNextLine()) { String text = SCANNER.nextLine(); \
         key = text.equals(\"1\") ? 1 : text.trim().equals(\"1\") ? 2 : text.equals(\"0\") ? 0 : -1; step(); }",
        Some([" 1", " 1"]),
    ),
    (
        "for (int n = 0; n < 3; n++) { String line = LINES.readLine(); if (line == null) loud(0); \
         if (line.isEmpty()) continue; key = Integer.parseInt(line); step(); }",
        Some(["", "<malformed>"]),
    ),
];

pub(crate) struct Controller {
    pub text: String,
    /// An odd input that it tests for: for the JVM, and for the interpreter.
    pub odd_input: Option<[&'static str; 2]>,
}

struct Writer {
    rng: Rng,
    names: u32,
}

impl Writer {
    fn pick<'a>(&mut self, choices: &'a str) -> &'a str {
        let choices: Vec<&str> = choices.split('¦').collect();
        choices[self.rng.usize(..choices.len())].trim()
    }

    fn fill(&mut self, template: &str, depth: u32) -> String {
        let mut parts = template.split('#');
        let mut text = parts.next().unwrap().to_owned();
        for part in parts {
            let is_leaf = depth == 0 || self.rng.u8(..3) == 0;
            let choices = match (&part[..1], is_leaf) {
                ("N", false) => NUMBERS,
                ("N", true) => SIMPLE_NUMBERS,
                ("B", false) => TRUTHS,
                ("B", true) => SIMPLE_TRUTHS,
                ("T", false) => TEXTS,
                ("T", true) => SIMPLE_TEXTS,
                ("P", false) => PLACES,
                ("P", true) => "a ¦ b",
                ("O", false) => OBJECTS,
                ("O", true) => "cells[0]",
                ("D", false) => DEVICES,
                ("D", true) => "device ¦ devices[0] ¦ devices[1]",
                ("M", false) => MODES,
                ("M", true) => "mode ¦ Mode.OFF",
                ("V", _) => VALUES,
                ("S", _) if depth == 0 => "a++; ¦ loud(b);",
                ("S", _) if self.rng.u8(..100) == 0 => RARE,
                ("S", _) => STATEMENTS,
                _ => {
                    self.names += 1;
                    text += &format!("e{}{}", self.names, &part[1..]);
                    continue;
                }
            };
            let choice = self.pick(choices);
            text += &self.fill(choice, depth.saturating_sub(1));
            text += &part[1..];
        }
        text
    }
}

pub(crate) fn controller(seed: u64) -> Controller {
    let mut writer = Writer { rng: Rng::with_seed(seed), names: 0 };
    let (main_loop, odd_input) = LOOPS[writer.rng.usize(..LOOPS.len())];
    let reader = match main_loop.contains("SCANNER") {
        true => "Scanner SCANNER = new Scanner(System.in);",
        false => "BufferedReader LINES = new BufferedReader(new InputStreamReader(System.in), 64);",
    };
    let mut members = String::new();
    for (result, ty) in (4..).zip(OVERLOADS.split('¦')).filter(|_| writer.rng.bool()) {
        members += &format!("static int pick({ty} x) {{ return {result}; }}\n");
    }
    let late = if writer.rng.u8(..25) == 0 { RARE_LATE_VALUES } else { LATE_VALUES };
    members += &format!(
        "static class Late {{ static final int FIXED = 6; static int[] table = {{1, {}}}; }}\n",
        writer.pick(late)
    );
    members += &format!(
        "static String names() {{ {} return word; }}\n",
        writer.pick("a++; ¦ loud(1); ¦ ")
    );
    let initial = writer.pick("row[a] + b++ ¦ loud(a) / b ¦ pick(small) ¦ find(a).grow(b)");
    let step = writer.fill("#S\n#S\n#S", 4);
    let text = format!(
        "import java.io.*; import java.util.*;
public class C{seed} {{ {DECLARATIONS}
{members} static int initial = {initial};
static void step() throws Exception {{
{step}
System.out.println(initial + \" \" + a + \" \" + b + \" \" + row[0] + row[1] + \" \" + cells[0].size + \" \" + one.value);
}}
public static void main(String[] args) throws Exception {{ {reader} {main_loop} }} }}\n"
    );
    Controller { text, odd_input }
}
