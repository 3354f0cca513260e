//! Defines the functions that a C program calls and does not have. Each has a name of its own in the
//! test, and the program's name only for the linker, so that its type need not be spelt alike.

use std::collections::BTreeMap;
use std::fmt::Write;

use wherefore_program::{InputSource, Language, Prototype, Store};

use super::checks::{INTEGERS, sees_calls};
use super::literal;
use crate::RuleSystem;

/// The functions by which verifiers report errors, with the test on which each does.
const REPORTERS: [(&str, &str); 6] = [
    ("reach_error", "1"),
    ("__VERIFIER_error", "1"),
    ("__VERIFIER_assert", "!argument"),
    ("__CPROVER_assert", "!argument"),
    ("__ESBMC_assert", "!argument"),
    ("assert", "!argument"),
];
const ASSUMERS: [&str; 4] =
    ["__VERIFIER_assume", "__CPROVER_assume", "__ESBMC_assume", "klee_assume"];
/// The library's functions that are inputs.
const OF_LIBRARY: [&str; 5] = ["rand", "random", "time", "clock", "getpid"];

/// A function with those of its arguments that tell its sources apart.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
struct Call<'a> {
    function: &'a str,
    arguments: Vec<Option<&'a str>>,
}

impl<'a> Call<'a> {
    fn of(text: &'a str) -> Self {
        let (function, list) = text.split_once('(').unwrap_or((text, ""));
        let (mut is_quoted, mut is_escaped) = (false, false);
        let is_separator = |it: char| {
            is_quoted ^= it == '"' && !is_escaped;
            is_escaped = it == '\\' && !is_escaped;
            it == ',' && !is_quoted
        };
        let is_plain = |it: &&str| {
            it.parse::<i64>().is_ok() || it.starts_with('"') && !it.contains(['\\', '?'])
        };
        let arguments = list
            .strip_suffix(')')
            .map(|it| Vec::from_iter(it.split(is_separator).map(|it| Some(it).filter(is_plain))));
        Self { function, arguments: arguments.unwrap_or_default() }
    }

    fn name(&self) -> String {
        let arguments = Vec::from_iter(self.arguments.iter().map(|it| it.unwrap_or("_")));
        format!("{}({})", self.function, arguments.join(","))
    }

    /// Whether a call has these arguments.
    fn test(&self, prototype: &Prototype) -> String {
        let known = self.arguments.iter().zip(&prototype.parameters).enumerate();
        let tests = Vec::from_iter(known.filter_map(|(at, (&argument, _))| {
            Some(match argument? {
                text if text.starts_with('"') => format!("wf_same(wf_{at}, {text})"),
                number => format!("wf_{at} == (__typeof__(wf_{at})){number}"),
            })
        }));
        if tests.is_empty() { "1".into() } else { tests.join(" && ") }
    }
}

/// What the test's rows call the source of a site.
pub(super) fn source_name(source: &InputSource) -> String {
    match source {
        InputSource::Function(call) => Call::of(call).name(),
        InputSource::Stored(store) => {
            Store { call: Call::of(&store.call).name(), ..(**store).clone() }.to_string()
        }
        InputSource::Volatile(name) | InputSource::Platform(name) => name.to_string(),
        _ => "<call>".into(),
    }
}

fn quoted(source: &InputSource) -> String {
    literal(&source_name(source), Language::C)
}

/// `sources` are those that the trace reads. `changes` is what any call does to `extern` variables.
pub(super) fn write(
    system: &RuleSystem,
    sources: &[&InputSource],
    changes: &str,
) -> Result<String, String> {
    let (program, mut text) = (&system.program, String::new());
    let mut prototypes = program.boundary.prototypes.clone();
    for site in &system.code.sites {
        let Some(name) = site.source.function() else { continue };
        if OF_LIBRARY.contains(&name) || name.contains("nondet_") {
            let own = Prototype { result: Some(site.ty.in_c().into()), ..Prototype::default() };
            prototypes.entry(name.into()).or_insert(own);
        } else if !prototypes.contains_key(name) {
            return Err(format!("a test cannot supply `{name}`"));
        }
    }
    let is_free = |name: &&str| {
        !prototypes.contains_key(*name)
            && program.procedures.values().iter().all(|it| it.name != *name)
    };
    let reporters =
        REPORTERS.into_iter().map(|(name, test)| (name, test, "1, \"the error is reached\""));
    let assumers =
        ASSUMERS.into_iter().map(|name| (name, "!argument", "0, \"an assumption fails\""));
    for (name, test, ending) in reporters.chain(assumers).filter(|it| is_free(&it.0)) {
        let _ = writeln!(
            text,
            "void wf_{name}_(int) __asm__(\"{name}\");\n\
             void wf_{name}_(int argument) {{ (void)argument; if ({test}) wf_end({ending}, \"\"); }}"
        );
    }
    for (name, prototype) in &prototypes {
        text += &stub(system, (name, prototype), sources, changes)?;
    }
    Ok(text)
}

fn stub(
    system: &RuleSystem,
    (name, prototype): (&str, &Prototype),
    sources: &[&InputSource],
    changes: &str,
) -> Result<String, String> {
    let (mut stores, mut results) = (BTreeMap::<Call, Vec<_>>::new(), BTreeMap::new());
    for &source in sources {
        match source {
            InputSource::Function(call) if Call::of(call).function == name => {
                results.insert(Call::of(call), source);
            }
            InputSource::Stored(store) if Call::of(&store.call).function == name => {
                stores.entry(Call::of(&store.call)).or_default().push((source, store));
            }
            _ => {}
        }
    }
    let nameless =
        || format!("a test cannot write a type that `{name}` uses, since it has no name");
    let types = prototype.parameters.iter().cloned().collect::<Option<Vec<_>>>();
    let (result, types) = match prototype.result.clone().zip(types) {
        Some(known) => known,
        None if stores.is_empty() && results.is_empty() => ("void".into(), Vec::new()),
        None => return Err(nameless()),
    };
    let mut body = String::from_iter((0..types.len()).map(|at| format!("    (void)wf_{at};\n")));
    if result != "void" {
        let _ = writeln!(body, "    {result} wf_result = {{0}};");
    }
    if system.program.boundary.observed.contains(name) && sees_calls(system, name) {
        let is_unsigned =
            |ty: &String| INTEGERS.iter().any(|it| it.in_c() == ty && !it.is_signed());
        let formats =
            Vec::from_iter(types.iter().map(|it| if is_unsigned(it) { "%llu" } else { "%lld" }));
        let arguments =
            String::from_iter((0..types.len()).map(|at| format!(", (long long)wf_{at}")));
        let _ = writeln!(
            body,
            "    wf_fprintf(wf_stdout, \"{name}({})\"{arguments});",
            formats.join(",")
        );
    }
    let (mut written, mut returned) = (String::new(), String::new());
    // Of two calls that fit, the one with more known arguments comes first.
    for (call, cells) in stores.iter().rev() {
        let [mut before, mut after] = [String::new(), String::new()];
        for (source, Store { argument, path, spelling, .. }) in
            cells.iter().map(|it| (it.0, &**it.1))
        {
            let (part, place) = match (argument, spelling) {
                (None, _) => (&mut after, format!("wf_result{path}")),
                (Some(at), Some(ty)) if *at < types.len() => {
                    (&mut before, format!("(({ty} *)wf_{at}){path}"))
                }
                _ => return Err(nameless()),
            };
            let _ = writeln!(part, "        WF_STORE({}, {place});", quoted(source));
        }
        for (all, own) in [(&mut written, before), (&mut returned, after)] {
            let start = if all.is_empty() { "if" } else { "else if" };
            if !own.is_empty() {
                let _ = writeln!(all, "    {start} ({}) {{\n{own}    }}", call.test(prototype));
            }
        }
    }
    body += &written;
    if !name.contains("nondet_") && !OF_LIBRARY.contains(&name) {
        body += changes;
    }
    body += &returned;
    for (call, source) in results.iter().rev() {
        let value = match format!("wf_read({})", quoted(source)) {
            bits if matches!(&*result, "float" | "double") => format!("WF_AS(wf_result, {bits})"),
            number => number,
        };
        let _ = writeln!(body, "    if ({}) return {value};", call.test(prototype));
    }
    if prototype.never_returns {
        body += "    wf_stop();\n";
    }
    // A source that the trace never reads still lets a changed program get to the next step.
    if result != "void" {
        let _ = writeln!(body, "    wf_access(\"\");\n    return wf_result;");
    }
    let parameters =
        Vec::from_iter(types.iter().enumerate().map(|(at, ty)| format!("{ty} wf_{at}")));
    let head = format!(
        "{result} wf_{name}_({})",
        if types.is_empty() { "void".into() } else { parameters.join(", ") }
    );
    Ok(format!("\n{head} __asm__(\"{name}\");\n{head} {{\n{body}}}\n"))
}
