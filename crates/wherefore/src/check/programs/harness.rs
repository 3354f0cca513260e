//! A C file that gives a compiled program the inputs of a violation.

use std::collections::BTreeSet;
use std::fmt::Write;

use wherefore_program::{InputSource, InputStatus, Type};
use wherefore_prover::{Answer, Run};

const HEAD: &str = r#"/* Makes the program take the run that Wherefore found:
 *     gcc -fsanitize=address,undefined,float-cast-overflow -fno-sanitize-recover=all PROGRAM.c THIS_FILE.c && ./a.out
 * The program's own definitions take precedence over these. */
#define WEAK __attribute__((weak))
struct stream;
extern struct stream *stdin, *stderr;
int fputs(const char *, struct stream *);
void abort(void);
void exit(int);

static void fail(void) { fputs("the error is reached\n", stderr); abort(); }
WEAK void reach_error(void) { fail(); }
WEAK void __VERIFIER_error(void) { fail(); }
WEAK void __VERIFIER_assert(int holds) { if (!holds) fail(); }
WEAK void __CPROVER_assert(int holds) { if (!holds) fail(); }
WEAK void __ESBMC_assert(int holds) { if (!holds) fail(); }
WEAK void __CPROVER_assume(int holds) { if (!holds) exit(0); }
WEAK void __ESBMC_assume(int holds) { if (!holds) exit(0); }
WEAK void assert(int holds) { if (!holds) fail(); }
WEAK void __VERIFIER_assume(int holds) { if (!holds) exit(0); }
"#;

/// The program may call these on paths that the run does not take, and must still link.
const USUAL_INPUTS: &str = "bool char uchar short ushort int uint unsigned long ulong longlong ulonglong size_t u8 u16 u32 u64 float double";

pub(super) fn is_faithful(run: &Run) -> bool {
    run.answers.iter().all(|answer| match answer.source.map(|at| &run.sources[at as usize]) {
        // Allocations succeed by themselves.
        Some(InputSource::Choice(name)) => {
            matches!(&**name, "malloc" | "calloc" | "realloc") && answer.value == 1
        }
        Some(InputSource::Volatile(_) | InputSource::Stored(_)) => false,
        source => source.is_some(),
    })
}

pub(super) fn of(run: &Run) -> String {
    let mut text = HEAD.to_owned();
    let names: BTreeSet<&str> = run.sources.iter().filter_map(InputSource::function).collect();
    for &name in &names {
        let is_own = |answer: &&Answer| {
            answer.source.is_some_and(|at| run.sources[at as usize].function() == Some(name))
        };
        text += &function(name, &Vec::from_iter(run.answers.iter().filter(is_own)));
    }
    text.push('\n');
    for name in USUAL_INPUTS.split(' ').map(|kind| format!("__VERIFIER_nondet_{kind}")) {
        if !names.contains(name.as_str()) {
            let _ = writeln!(text, "WEAK long long {name}(void) {{ return 0; }}");
        }
    }
    text + &standard_input(run)
}

fn function(name: &str, answers: &[&Answer]) -> String {
    let ty = answers.first().map_or(Type::I32, |answer| answer.ty);
    let width = match ty.bits() {
        1 | 8 => "char",
        16 => "short",
        32 => "int",
        _ => "long long",
    };
    let (ty_name, suffix) = (
        format!("{}signed {width}", if ty.is_signed() { "" } else { "un" }),
        if ty == Type::U64 { "ULL" } else { "" },
    );
    let ty_name = if ty.is_float() { ty.in_c().to_owned() } else { ty_name };
    let number = |answer: &&Answer| match ty.number(answer.value) {
        _ if ty.is_float() => ty.float_in_c(answer.value),
        least if least == i128::from(i64::MIN) => format!("{} - 1", least + 1),
        number => format!("{number}{suffix}"),
    };
    let rows: Vec<_> = answers
        .chunks(12)
        .map(|row| row.iter().map(number).collect::<Vec<_>>().join(", "))
        .collect();
    let (values, count) = (rows.join(",\n        "), answers.len());
    format!(
        "\n{ty_name} {name}() {{\n    static const {ty_name} values[] = {{\n        {values}}};\n    \
         static unsigned long next;\n    return next < {count} ? values[next++] : 0;\n}}\n"
    )
}

fn standard_input(run: &Run) -> String {
    let (mut bytes, mut after_number) = (Vec::new(), false);
    for (position, answer) in run.answers.iter().enumerate() {
        match answer.source.map(|position| &run.sources[position as usize]) {
            Some(InputSource::StdinByte) => {
                bytes.push(answer.value as u8);
                after_number = false;
            }
            Some(InputSource::Stdin) => {
                bytes.extend(
                    format!(
                        "{}{}",
                        if after_number { " " } else { "" },
                        answer.ty.number(answer.value)
                    )
                    .bytes(),
                );
                after_number = true;
            }
            Some(source) if source.status(answer.value) == Some(InputStatus::Malformed) => {
                // A byte that is read next is the malformed text.
                let rest = run.answers[position + 1..].iter().filter_map(|it| it.source);
                let mut reads = rest.map(|at| &run.sources[at as usize]);
                bytes.extend((!reads.any(|it| *it == InputSource::StdinByte)).then_some(b'?'));
            }
            _ => {}
        }
    }
    if !run.sources.iter().any(InputSource::is_standard_input) {
        return String::new();
    }
    let escape = |&byte: &u8| {
        if byte.is_ascii_alphanumeric() || b" -".contains(&byte) {
            char::from(byte).to_string()
        } else {
            format!("\\{byte:03o}")
        }
    };
    let text: String = bytes.iter().map(escape).collect();
    format!(
        "\nstruct stream *fmemopen(void *, __SIZE_TYPE__, const char *);\nstatic char typed[] = \"{text}\";\n\
         __attribute__((constructor)) static void feed(void) {{ stdin = fmemopen(typed, sizeof typed - 1, \"r\"); }}\n"
    )
}
