//! Random controllers print the same and end the same way as on the JVM, on all short inputs.

mod writer;

use std::ops::Range;
use std::process::Command;

use wherefore_program::interpret::{Fault, Halt, transcript};
use wherefore_program::{ErrorKind, Program};
use wherefore_source::Sources;

const SEEDS_PER_PROCESS: u64 = 250;

#[derive(Debug, Default)]
struct Counts {
    same: usize,
    /// Those of them that end in an exception.
    failing: usize,
    unknown: usize,
    refused: usize,
}

/// The names of the exceptions that it may stand for.
fn endings<'a>(program: &'a Program, halt: &Halt) -> Vec<&'a str> {
    match *halt {
        Halt::Finished => vec!["finished"],
        Halt::Fault(Fault::Division) => vec!["ArithmeticException"],
        Halt::Fault(Fault::Bounds) => {
            vec!["ArrayIndexOutOfBoundsException", "NegativeArraySizeException"]
        }
        Halt::Error(error) => match &program.errors[error].kind {
            ErrorKind::Exception(class) => vec![class],
            _ => vec!["AssertionError"],
        },
        _ => Vec::new(),
    }
}

fn sequences(controller: &writer::Controller, side: usize) -> Vec<[&'static str; 2]> {
    let inputs = ["0", "1", "-1"].into_iter().chain(controller.odd_input.map(|odd| odd[side]));
    inputs.clone().flat_map(|first| inputs.clone().map(move |second| [first, second])).collect()
}

fn compare(seeds: Range<u64>, counts: &mut Counts) {
    let folder = tempfile::tempdir().unwrap();
    let write = |name: &str, text: &str| std::fs::write(folder.path().join(name), text).unwrap();
    let (controllers, mut runs): (Vec<_>, _) =
        (seeds.clone().map(writer::controller).collect(), String::new());
    for (seed, controller) in seeds.clone().zip(&controllers) {
        write(&format!("C{seed}.java"), &controller.text);
        runs.extend(sequences(controller, 0).iter().map(|[a, b]| format!("C{seed}:{a},{b},\n")));
    }
    write("runs", &runs);
    write("Driver.java", include_str!("Driver.java"));
    let real = Command::new("java")
        .args(["-Xmx700m", "-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC", "Driver.java"])
        .args(seeds.clone().map(|seed| format!("C{seed}.java")))
        .current_dir(folder.path())
        .output()
        .unwrap();
    assert!(real.status.success(), "{}", String::from_utf8_lossy(&real.stderr));
    let real = String::from_utf8(real.stdout).unwrap();
    let mut real = real.lines().map(|line| line.split_once(':').unwrap());
    for controller in &controllers {
        let mut sources = Sources::default();
        let file = sources.add("C.java", controller.text.clone());
        let program = wherefore_java::lower(&sources, file, &Default::default());
        for [first, second] in sequences(controller, 1) {
            let (ending, output) = real.next().unwrap();
            let program = match &program {
                Ok(program) => program,
                Err(error) => {
                    assert!(error.message().contains("unsupported"), "{}", error.render(&sources));
                    counts.refused += 1;
                    continue;
                }
            };
            let ours = transcript(program, &[first, second, "<end>", "<end>"]);
            let printed = ours.output.replace('\n', "|");
            let is_unknown = matches!(ours.halt, Halt::Unsupported(_));
            let agrees = match is_unknown {
                true => output.starts_with(&printed),
                false => printed == output && endings(program, &ours.halt).contains(&ending),
            };
            assert!(
                agrees,
                "{}\non {first}, {second}\nJava: {output} {ending}\nours: {printed} {:?} {:?}",
                controller.text,
                ours.halt,
                endings(program, &ours.halt)
            );
            counts.unknown += usize::from(is_unknown);
            counts.same += usize::from(!is_unknown);
            counts.failing += usize::from(!is_unknown && ending != "finished");
        }
    }
}

#[test]
fn no_run_of_a_controller_differs_from_the_jvm() {
    if !wherefore_testing::has_tool("javac") {
        return;
    }
    let (seeds, mut counts) = (wherefore_testing::seeds(30), Counts::default());
    for start in seeds.clone().step_by(SEEDS_PER_PROCESS as usize) {
        compare(start..u64::min(start + SEEDS_PER_PROCESS, seeds.end), &mut counts);
    }
    eprintln!("{counts:?}");
    assert!((counts.unknown + counts.refused) * 5 <= counts.same, "{counts:?}");
    assert!(
        counts.failing * 10 >= counts.same && counts.failing * 10 <= counts.same * 9,
        "{counts:?}"
    );
}
