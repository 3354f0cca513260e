//! The test for a Java program: a class with a `main` of its own.

use std::fmt::Write;

use wherefore_program::{InputSource, Language};

use super::script::Row;
use super::{Plan, literal, number, remark};
use crate::prepare::{PlatformCall, ScanLoop};

/// A method may have only so much code.
const ROWS_PER_METHOD: usize = 1000;

/// Each has a line of its own, so that a class of the program with the same name does not hide it.
const IMPORTS: [(&str, &str); 6] = [
    ("java.io", "ByteArrayInputStream ByteArrayOutputStream InputStream PrintStream"),
    ("java.lang.reflect", "Array Constructor Field Method Modifier"),
    ("java.nio.charset", "StandardCharsets"),
    ("java.util", "ArrayList Arrays Collections HashMap IdentityHashMap Iterator LinkedHashMap"),
    ("java.util", "LinkedList List Map Objects Set Timer TimerTask"),
    ("java.util", "function.Supplier stream.Stream"),
];

fn quoted(text: &str) -> String {
    literal(text, Language::Java)
}

pub(super) fn write(plan: &Plan) -> Result<String, String> {
    let (program, setting) = (&plan.system.program, plan.setting);
    let is_name = |it: &&str| {
        it.starts_with(|c: char| c.is_ascii_uppercase())
            && it.chars().all(|c| c.is_ascii_alphanumeric() || c == '_')
    };
    let class = setting.file.strip_suffix(".java").filter(is_name);
    let class = class.ok_or("a test of Java needs a name such as `LiftTest.java`")?;
    if program.boundary.classes.iter().any(|it| it == class) {
        return Err(format!("the program has a class `{class}` already"));
    }
    let mut text = format!(
        "// Fails while the program violates {} as it does in a trace that Wherefore has found:\n\
         //     javac -d classes {} && java -cp classes {class}\n",
        remark(plan.id),
        remark(
            &[&setting.flags[..], &[setting.source.clone(), setting.file.clone()]]
                .concat()
                .join(" ")
        )
    );
    for (package, names) in IMPORTS {
        text.extend(names.split(' ').map(|name| format!("import {package}.{name};\n")));
    }
    let checks = plan.checks.as_ref().map_or(&[][..], |it| &it.all);
    let list = |texts: Vec<&str>| Vec::from_iter(texts.into_iter().map(quoted)).join(", ");
    let symbols = (1..program.symbols.other()).filter(|_| !checks.is_empty());
    let (loop_start, rounds) = plan.script.rounds.unwrap_or((0, 1));
    let _ = writeln!(
        text,
        "\npublic class {class} {{\n    static final String PROPERTY = {};\n    \
         static final String[] CLASSES = {{{}}};\n    static final String[] SYMBOLS = {{{}}};\n    \
         static final boolean COMPARES = {}, NEEDS_LOCALS = {};\n    \
         static final int LOOP_START = {loop_start}, ROUNDS = {rounds};",
        quoted(plan.id),
        list(program.boundary.classes.iter().map(String::as_str).collect()),
        list(symbols.map(|it| program.symbols.text(it)).collect()),
        plan.checks.is_some(),
        !checks.is_empty() && plan.system.scans.is_none(),
    );
    text += &trace(plan)?;
    text += "\n    static long condition(String text) {\n";
    let value = |cell| format!("value({})", quoted(&plan.system.start.name(program, cell)));
    for check in checks {
        let code = check.code(plan.system, &value);
        let _ = writeln!(text, "        if (text.equals({})) return {code};", quoted(&check.text));
    }
    text +=
        "        return 0;\n    }\n\n    static void run() throws ReflectiveOperationException {\n";
    text +=
        &plan.system.scans.as_ref().map_or("        runMain();\n".into(), |it| scan_loop(plan, it));
    Ok(text + "    }\n\n" + &include_str!("driver.java").replace("SELF", class))
}

fn trace(plan: &Plan) -> Result<String, String> {
    let (system, mut rows) = (plan.system, Vec::new());
    for step in &plan.script.steps {
        rows.push(format!("step({});", step.repeats));
        for row in &step.rows {
            let (source, value) = match *row {
                Row::Line(ref line) => ("<stdin>", line.as_deref().map_or("null".into(), quoted)),
                Row::Read(site, value) => match system.source(site) {
                    InputSource::Entry => {
                        ("<call>", quoted(&system.names.input_name(&system.program, site, value)))
                    }
                    InputSource::Platform(name) => (
                        &**name,
                        quoted(&system.program.show(system.code.sites[site as usize].ty, value)),
                    ),
                    other => {
                        return Err(format!(
                            "a test cannot supply `{}`",
                            other.function().unwrap_or("this input")
                        ));
                    }
                },
                Row::Access(_) | Row::Set(..) => unreachable!("Java has no volatile inputs"),
            };
            rows.push(format!("    reads({}, {value});", quoted(source)));
        }
        rows.extend(step.output.iter().map(|line| format!("    prints({});", quoted(line))));
        for (check, &value) in plan.checks.iter().flat_map(|it| &it.all).zip(&step.values) {
            rows.push(format!("    shows({}, {});", quoted(&check.text), number(value)));
        }
    }
    let mut text = "\n    /** Each step says how often it is taken. The first is the start, and the last ends the test. */\n    \
                    static void trace() {\n"
        .to_owned();
    for (at, row) in rows.iter().enumerate() {
        if at > 0 && at % ROWS_PER_METHOD == 0 {
            let _ =
                writeln!(text, "        trace{at}();\n    }}\n\n    static void trace{at}() {{");
        }
        let _ = writeln!(text, "        {row}");
    }
    Ok(text + "    }\n")
}

fn scan_loop(plan: &Plan, scans: &ScanLoop) -> String {
    let (program, mut text) = (&plan.system.program, String::new());
    let name = |call: &PlatformCall| program.procedures[call.function].name.as_str();
    for (number, call) in scans.scans.iter().chain(&scans.inits).enumerate() {
        let method = quoted(name(call).rsplit('.').next().unwrap_or_default());
        let _ = writeln!(
            text,
            "        Entry entry{number} = Entry.of({method}, {});",
            call.arguments.len()
        );
    }
    let sources = |call: &PlatformCall| {
        let names = call.arguments.iter().map(|it| quoted(&program.variables[it.variable].name));
        Vec::from_iter(names).join(", ")
    };
    for (number, call) in (scans.scans.len()..).zip(&scans.inits) {
        for &((id, _), value) in plan
            .script
            .presets
            .iter()
            .filter(|it| call.arguments.iter().any(|own| own.variable == it.0.0))
        {
            let variable = &program.variables[id];
            let value = quoted(&program.show(variable.shape.cell_type(0), value));
            let _ = writeln!(
                text,
                "        pending.add(new Read({}, {value}));",
                quoted(&variable.name)
            );
        }
        let _ = writeln!(text, "        entry{number}.call({});", sources(call));
    }
    text += "        while (true) {\n";
    let called =
        if scans.names_entry { "read(\"<call>\")".into() } else { quoted(name(&scans.scans[0])) };
    let _ = writeln!(text, "            String called = {called};");
    for &(id, offset) in &scans.inputs {
        let _ = writeln!(
            text,
            "            supply({});",
            quoted(&program.variables[id].cell_name(offset))
        );
    }
    for (number, call) in scans.scans.iter().enumerate() {
        let _ = writeln!(
            text,
            "            if (called.equals({})) entry{number}.scan({});",
            quoted(name(call)),
            sources(call)
        );
    }
    text + "        }\n"
}
