//! The test for a C program. It includes the program's file, and so can get at its statics.

use std::fmt::Write;

use wherefore_program::interpret::{Address, Fault};
use wherefore_program::{Initial, InputSource, Language, Shape, Type, VarId};

use super::script::{Cell, Row};
use super::stubs::{self, source_name};
use super::{Plan, literal, number, remark};
use crate::prepare::{Passing, PlatformCall, ScanLoop, Supply};

const ROWS: &str = r#"
enum { WF_STEP, WF_READ, WF_SET, WF_PRINTS, WF_SHOWS };
struct wf_row { int kind; const char *name; long long value; const char *text; };
/* Takes the next value of a source, if that is due. */
#define WF_STORE(source, place) \
    do { const struct wf_row *wf_it = wf_take(source, 1); if (wf_it) place = WF_AS(place, wf_it->value); } while (0)
/* A row has the bits of a floating-point number. */
#define WF_BITS(type, word, bits) ((union { word from; type to; }){(word)(bits)}).to
#define WF_AS(place, bits) __extension__ _Generic((place), default: (bits), \
    float: WF_BITS(float, unsigned, bits), double: WF_BITS(double, long long, bits))
"#;

fn quoted(text: &str) -> String {
    literal(text, Language::C)
}

pub(super) fn write(plan: &Plan) -> Result<String, String> {
    let sources = plan.sources();
    let mut text = plan.head()? + ROWS + &plan.table() + "\n" + include_str!("driver.c");
    text += &plan.objects()?;
    text += &plan.lookups();
    text += &stubs::write(plan.system, &sources, &plan.changes_of_externs())?;
    Ok(text + &plan.main())
}

impl Plan<'_> {
    fn rows(&self) -> impl Iterator<Item = &Row> {
        self.script.steps.iter().flat_map(|step| &step.rows)
    }

    /// The sites that the trace reads, each once.
    fn sites(&self) -> Vec<u32> {
        let mut found = Vec::new();
        for row in self.rows() {
            match *row {
                Row::Read(site, _) if !found.contains(&site) => found.push(site),
                _ => {}
            }
        }
        found
    }

    fn sources(&self) -> Vec<&InputSource> {
        let mut all: Vec<&InputSource> = Vec::new();
        for source in self.sites().into_iter().map(|site| self.system.source(site)) {
            if all.iter().all(|known| source_name(known) != source_name(source)) {
                all.push(source);
            }
        }
        all
    }

    fn head(&self) -> Result<String, String> {
        let (program, setting) = (&self.system.program, self.setting);
        let reads =
            |wanted: InputSource| self.system.code.sites.iter().any(|it| it.source == wanted);
        if setting.source.contains(['"', '\n', '\r']) {
            return Err("the program's path cannot stand in an `#include`".into());
        } else if program.input_bases.iter().any(|&base| base != 10) {
            return Err("a test types only decimal numbers".into());
        } else if reads(InputSource::Stdin) && reads(InputSource::StdinByte) {
            return Err("a test cannot type for a program that reads both numbers and bytes".into());
        } else if self
            .system
            .scans
            .iter()
            .flat_map(|it| &it.scans)
            .any(|call| program.procedures[call.function].result.is_some_and(Type::is_float))
        {
            return Err("a test cannot show the floating-point result of a scan".into());
        }
        let faults = [Fault::Overflow, Fault::Bounds, Fault::Division, Fault::Shift];
        let flags = match faults.iter().any(|it| it.property_id() == self.id) {
            true => "-fsanitize=address,undefined,float-cast-overflow -fno-sanitize-recover=all",
            false => "-fwrapv",
        };
        let flags = [flags].into_iter().chain(setting.flags.iter().map(String::as_str));
        let command =
            remark(&format!("gcc {} {} && ./a.out", Vec::from_iter(flags).join(" "), setting.file));
        let mut text = format!(
            "/* Fails while the program violates {} as it does in a trace that Wherefore has found:\n \
             *     {command}\n \
             * It includes the program. For another file, add -DWF_SOURCE='\"other.c\"'. */\n\
             #ifndef WF_SOURCE\n#define WF_SOURCE \"{}\"\n#endif\n",
            remark(self.id),
            setting.source
        );
        for define in &setting.defines {
            let (name, value) = define.split_once('=').unwrap_or((define, "1"));
            let _ = writeln!(text, "#define {name} {}", value.replace(['\n', '\r'], " "));
        }
        let hooked = || self.script.hooked.iter().map(|&id| (id, &program.variables[id].name));
        if hooked().next().is_some() {
            text += "\n/* After its declarations, each use of a volatile input tells the test. */\n\
                     static void wf_access(const char *variable);\n";
        }
        for (id, name) in hooked() {
            let _ = writeln!(text, "#define {name} (*(wf_access(\"{name}\"), &{name}))");
            for _ in 0..program.boundary.declarations[&id] {
                let _ = writeln!(
                    text,
                    "#pragma push_macro(\"{name}\")\n#undef {name}\n\
                     #define {name} {name} _Pragma(\"pop_macro(\\\"{name}\\\")\")"
                );
            }
        }
        text += "\n#define main wf_main\n#include WF_SOURCE\n#undef main\n";
        Ok(text + &String::from_iter(hooked().map(|(_, name)| format!("#undef {name}\n"))))
    }

    fn table(&self) -> String {
        let (program, names) = (&self.system.program, &self.system.names);
        let rounds = self.script.rounds;
        let mut text = format!(
            "\n#define WF_PROPERTY {}\n#define WF_COMPARES {}\n#define WF_ROUNDS {}\n\n\
             /* Each step says how often it is taken. The first is the start, and the last ends the test. */\n\
             static const struct wf_row wf_trace[] = {{\n",
            quoted(self.id),
            u8::from(self.checks.is_some()),
            rounds.map_or(1, |it| it.1)
        );
        for (at, step) in self.script.steps.iter().enumerate() {
            let mark = if rounds.is_some_and(|it| it.0 == at) { "\"loop\"" } else { "0" };
            let _ = writeln!(text, "    {{WF_STEP, {mark}, {}, 0}},", step.repeats);
            let mut row = |kind: &str, name: &str, value: i64, more: &str, note: &str| {
                let _ = writeln!(
                    text,
                    "        {{WF_{kind}, {}, {}, {more}}},{note}",
                    quoted(name),
                    number(value)
                );
            };
            for own in &step.rows {
                match *own {
                    Row::Read(site, value) => {
                        let name = names.input_aliases(program, site, value).swap_remove(0);
                        let note = (name != value.to_string())
                            .then(|| format!(" /* {} */", remark(&name)));
                        row(
                            "READ",
                            &source_name(self.system.source(site)),
                            value,
                            "0",
                            &note.unwrap_or_default(),
                        );
                    }
                    Row::Line(ref line) => {
                        row("READ", "<stdin>", 0, &line.as_deref().map_or("0".into(), quoted), "")
                    }
                    Row::Access(id) => row("READ", &program.variables[id].name, 0, "0", ""),
                    Row::Set((id, offset), value) => {
                        row("SET", &program.variables[id].cell_name(offset), value, "0", "")
                    }
                }
            }
            step.output.iter().for_each(|line| row("PRINTS", line, 0, "0", ""));
            for (check, &value) in self.checks.iter().flat_map(|it| &it.all).zip(&step.values) {
                row("SHOWS", &check.text, value, "0", "");
            }
        }
        text + "};\n"
    }

    fn supplies(&self) -> Vec<&Supply> {
        self.system.scans.as_ref().map(ScanLoop::supplies).unwrap_or_default()
    }

    fn variable(&self, id: VarId) -> String {
        let name = self.system.program.variables[id].name.trim_start_matches(['*', '$']);
        match self.supplies().iter().position(|it| it.variable == id) {
            Some(number) => format!("wf_{}_{number}", name.replace("->", "_").replace('.', "_")),
            None => name.to_owned(),
        }
    }

    fn place(&self, (id, offset): Cell) -> String {
        self.variable(id) + &self.system.program.variables[id].shape.cell_path(offset)
    }

    /// The same without `const`, which only a bit-field cannot lose.
    fn target(&self, (id, offset): Cell) -> String {
        let (variable, place) = (&self.system.program.variables[id], self.place((id, offset)));
        match variable.read_only && variable.traits_at(offset).is_none_or(|it| it.bits == 0) {
            true => format!("*({} *)&{place}", variable.shape.cell_type(offset).in_c()),
            false => place,
        }
    }

    fn cell_at(&self, address: Address) -> Option<Cell> {
        let id = self.system.start.variable_of(&self.system.program, address.object)?;
        Some((id, address.offset as u64))
    }

    /// Defines what the platform passes, and the variables that the program only declares.
    fn objects(&self) -> Result<String, String> {
        let (program, mut text) = (&self.system.program, "\n".to_owned());
        for Supply { variable: id, spelling, .. } in self.supplies() {
            let variable = &program.variables[*id];
            let nameless =
                || format!("the type of `{}` has no name that a test could use", variable.name);
            let ty = spelling
                .as_deref()
                .or(variable.scalar_type().map(Type::in_c))
                .ok_or_else(nameless)?;
            let shapes = std::iter::successors(Some(&variable.shape), |shape| match shape {
                Shape::Array(element, _) => Some(element),
                _ => None,
            });
            let lengths = String::from_iter(shapes.filter_map(|shape| match shape {
                Shape::Array(_, Some(length)) => Some(format!("[{length}]")),
                _ => None,
            }));
            let _ = writeln!(text, "static {ty} {}{lengths};", self.variable(*id));
        }
        for (id, variable) in program.variables.iter() {
            if matches!(variable.initial, Initial::Unknown)
                && program.boundary.declarations.contains_key(&id)
            {
                let name = &variable.name;
                let _ = writeln!(
                    text,
                    "char wf_{name}_[sizeof {name}] __asm__(\"{name}\") __attribute__((aligned));"
                );
            }
        }
        Ok(text)
    }

    /// The functions by which the rows get at cells and conditions.
    fn lookups(&self) -> String {
        let mut text = "\nstatic void wf_set(const char *wf_cell, long long wf_new) {\n    (void)wf_cell, (void)wf_new;\n".to_owned();
        let cells = self
            .rows()
            .filter_map(|row| if let Row::Set(cell, _) = *row { Some(cell) } else { None });
        for cell in std::collections::BTreeSet::from_iter(cells) {
            let name = quoted(&self.system.program.variables[cell.0].cell_name(cell.1));
            let _ = writeln!(
                text,
                "    if (wf_same(wf_cell, {name})) {}",
                self.assignment(cell, "wf_new")
            );
        }
        text +=
            "}\n\nstatic long long wf_value(const char *wf_condition) {\n    (void)wf_condition;\n";
        let value = |address| {
            self.cell_at(address).map_or("0".into(), |it| format!("(long long){}", self.place(it)))
        };
        for check in self.checks.iter().flat_map(|it| &it.all) {
            let code = check.code(self.system, &value);
            let _ = writeln!(
                text,
                "    if (wf_same(wf_condition, {})) return {code};",
                quoted(&check.text)
            );
        }
        text + "    return 0;\n}\n\n"
    }

    /// What a function without a body does to variables that it is not given.
    fn changes_of_externs(&self) -> String {
        let (code, mut lines) = (&self.system.code, Vec::new());
        for site in self.sites().into_iter().map(|site| &code.sites[site as usize]) {
            let cell =
                code.layout.cells[site.slot as usize].address.and_then(|it| self.cell_at(it));
            if let (InputSource::Volatile(name), Some(cell)) = (&site.source, cell)
                && let line = format!("    WF_STORE({}, {});\n", quoted(name), self.target(cell))
                && !lines.contains(&line)
            {
                lines.push(line);
            }
        }
        lines.concat()
    }

    fn assignment(&self, cell: Cell, value: &str) -> String {
        let target = self.target(cell);
        if self.system.program.variables[cell.0].shape.cell_type(cell.1).is_float() {
            return format!("{target} = WF_AS({target}, {value});");
        }
        format!("{target} = {value};")
    }

    fn main(&self) -> String {
        let mut text = "\nint main(int wf_count, char **wf_arguments) {\n    (void)wf_count, (void)wf_arguments;\n".to_owned();
        for &(cell, value) in &self.script.presets {
            let _ = writeln!(text, "    {}", self.assignment(cell, &number(value)));
        }
        text += "    wf_begin();\n";
        match &self.system.scans {
            Some(scans) => text += &self.scan_loop(scans),
            None => {
                text += "    int (*volatile wf_run)(int, char **) = (int (*)(int, char **))(void (*)(void))wf_main;\n    \
                         wf_run(wf_count, wf_arguments);\n";
            }
        }
        text + "    wf_stop();\n}\n"
    }

    fn scan_loop(&self, plan: &ScanLoop) -> String {
        let program = &self.system.program;
        let link = |(cell, to): &(Cell, Supply)| {
            format!("    *(void **)&{} = &{};\n", self.place(*cell), self.variable(to.variable))
        };
        let mut text = String::from_iter(plan.links.iter().map(link));
        text.extend(plan.inits.iter().map(|it| format!("    {};\n", self.call(it))));
        let reads = |cells: &[Cell], indent: &str| {
            String::from_iter(cells.iter().map(|&cell| {
                let name = quoted(&program.variables[cell.0].cell_name(cell.1));
                format!("{indent}{}\n", self.assignment(cell, &format!("wf_read({name})")))
            }))
        };
        let entry = if plan.names_entry { "wf_read(\"<call>\")" } else { "0" };
        let _ = write!(
            text,
            "    for (;;) {{\n        long long wf_entry = {entry};\n{}",
            reads(&plan.inputs, "        ")
        );
        for (number, call) in plan.scans.iter().enumerate() {
            let print = |format: &str, value: String| {
                format!("wf_fprintf(wf_stdout, \"{format}\", {value})")
            };
            let statement = match program.procedures[call.function].result {
                None | Some(Type::Opaque | Type::F32 | Type::F64) => self.call(call),
                Some(Type::Pointer) => print("%s", self.call(call)),
                Some(Type::Bool) => {
                    print("%s", format!("{} ? \"true\" : \"false\"", self.call(call)))
                }
                Some(ty) => print(
                    if ty.is_signed() { "%lld" } else { "%llu" },
                    format!("(long long){}", self.call(call)),
                ),
            };
            let inputs = reads(&call.inputs, "            ");
            let _ = writeln!(
                text,
                "        if (wf_entry == {number}) {{\n{inputs}            {statement};\n        }}"
            );
        }
        text + "    }\n"
    }

    fn call(&self, call: &PlatformCall) -> String {
        let argument = |supply: &Supply| match supply.passing {
            Passing::Pointer => format!("(void *)&{}", self.variable(supply.variable)),
            _ => self.variable(supply.variable),
        };
        let arguments = Vec::from_iter(call.arguments.iter().map(argument));
        format!("{}({})", self.system.program.procedures[call.function].name, arguments.join(", "))
    }
}
