//! SV-COMP's property files and task definitions.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use serde::Deserialize;
use wherefore_source::{Diagnostic, space};

use crate::job::Job;
use crate::options::DataModel;

#[derive(Clone, Debug, Default)]
pub(crate) struct Specification {
    /// The function that `unreach-call` names.
    pub(crate) error_function: Option<String>,
    pub(crate) no_overflow: bool,
    pub(crate) entry: String,
    /// The lines of the property files.
    pub(crate) text: String,
}

/// It has no field for the expected verdicts, which therefore cannot affect anything.
#[derive(Deserialize)]
struct TaskFile {
    input_files: Files,
    #[serde(default)]
    properties: Vec<PropertyEntry>,
    #[serde(default)]
    options: TaskOptions,
}

#[derive(Deserialize)]
#[serde(untagged)]
enum Files {
    One(PathBuf),
    Several(Vec<PathBuf>),
}

#[derive(Deserialize)]
struct PropertyEntry {
    property_file: PathBuf,
}

#[derive(Default, Deserialize)]
struct TaskOptions {
    language: Option<String>,
    data_model: Option<DataModel>,
}

fn has_extension(path: &Path, extensions: &[&str]) -> bool {
    path.extension().is_some_and(|own| extensions.iter().any(|it| own.eq_ignore_ascii_case(it)))
}

/// Reads a `.prp` file, and replaces a task definition as the input by the program that it names.
pub(crate) fn read_specification(job: &mut Job) -> Result<(), Diagnostic> {
    let listed =
        if has_extension(&job.input, &["yml", "yaml"]) { read_task(job)? } else { Vec::new() };
    let mut specification = Specification::default();
    if let Some(path) = job.options.properties.clone().filter(|path| has_extension(path, &["prp"]))
    {
        specification.add(job, &path)?;
    } else {
        let mut refusals = Vec::new();
        for path in &listed {
            job.load(path)?;
            refusals.extend(specification.add(job, path).err());
        }
        if specification.text.is_empty() {
            return refusals.into_iter().next().map_or(Ok(()), Err);
        }
        refusals
            .iter()
            .for_each(|it| job.results.doubt(format!("the task asks for more: {}", it.message())));
    }
    job.options.programs.specification = Some(specification);
    Ok(())
}

/// Gives the task's property files.
fn read_task(job: &mut Job) -> Result<Vec<PathBuf>, Diagnostic> {
    let path = job.input.clone();
    let file = job.load(&path)?;
    let refuse = |cause: &str| Diagnostic::general(format!("{}: {cause}", path.display()));
    let file = job.sources.file(file);
    let task: TaskFile = serde_saphyr::from_str(&file.text).map_err(|cause| {
        let message =
            format!("this is not an SV-COMP task definition: {}", cause.without_snippet());
        let line = cause.location().and_then(|at| at.line().checked_sub(1));
        match line.and_then(|line| file.lines().nth(line as usize)) {
            Some((_, span)) => Diagnostic::error(span, message),
            None => refuse(&message),
        }
    })?;
    let directory = path.parent().unwrap_or(Path::new(""));
    let patterns = match task.input_files {
        Files::One(only) => vec![only],
        Files::Several(all) => all,
    };
    let mut inputs = BTreeSet::new();
    for pattern in &patterns {
        inputs.extend(matching_files(directory, pattern).map_err(|cause| refuse(&cause))?);
    }
    let (Some(input), None) = (inputs.pop_first(), inputs.first()) else {
        return Err(refuse("a task must have exactly one input file"));
    };
    if let Some(other) = task.options.language.filter(|language| language != "C") {
        return Err(refuse(&format!("only tasks in C are supported, and this one is in {other}")));
    }
    job.input = input;
    job.options.data_model = job.options.data_model.or(task.options.data_model);
    let mut properties = Vec::new();
    for entry in &task.properties {
        properties.extend(
            matching_files(directory, &entry.property_file).map_err(|cause| refuse(&cause))?,
        );
    }
    Ok(properties)
}

/// The names in a task are patterns, as in a shell.
fn matching_files(directory: &Path, pattern: &Path) -> Result<Vec<PathBuf>, String> {
    let shown = pattern.display();
    if !pattern.to_string_lossy().contains(['*', '?', '[']) {
        return Ok(vec![directory.join(pattern)]);
    }
    let whole = Path::new(&glob::Pattern::escape(&directory.to_string_lossy())).join(pattern);
    let options =
        glob::MatchOptions { require_literal_leading_dot: true, ..glob::MatchOptions::new() };
    let paths = glob::glob_with(&whole.to_string_lossy(), options)
        .map_err(|cause| format!("the pattern `{shown}` is malformed: {}", cause.msg))?;
    let paths: Vec<_> = paths.filter_map(Result::ok).collect();
    if paths.is_empty() { Err(format!("no file matches `{shown}`")) } else { Ok(paths) }
}

impl Specification {
    fn add(&mut self, job: &mut Job, path: &Path) -> Result<(), Diagnostic> {
        let file = job.load(path)?;
        let lines = job.sources.file(file).lines().filter(|line| !space::trim(line.0).is_empty());
        let mut added = self.clone();
        for (line, span) in lines {
            let packed: String = space::words(line).collect();
            let parts = packed
                .strip_prefix("CHECK(init(")
                .and_then(|rest| rest.strip_suffix("))")?.split_once("()),LTL("));
            let called = parts.and_then(|it| it.1.strip_prefix("G!call(")?.strip_suffix("())"));
            match (parts, called) {
                (_, Some(name)) if added.error_function.as_ref().is_none_or(|it| it == name) => {
                    added.error_function = Some(name.into())
                }
                (Some((_, "G!overflow")), _) => added.no_overflow = true,
                _ => {
                    let message =
                        format!("the property {} is not supported", name_of(&packed, line));
                    return Err(Diagnostic::error(span, message)
                        .with_help("Wherefore checks unreach-call and no-overflow"));
                }
            }
            added.entry = parts.map_or("", |it| it.0).into();
            added.text += &format!("{}\n", line.trim());
        }
        if added.text == self.text {
            return Err(Diagnostic::general(format!("{} has no property", path.display())));
        }
        *self = added;
        Ok(())
    }
}

fn name_of(packed: &str, line: &str) -> String {
    let names = [
        ("valid-memcleanup", "valid-memcleanup"),
        ("valid-", "valid-memsafety"),
        ("LTL(Fend)", "termination"),
        ("data-race", "no-data-race"),
        ("def-behavior", "def-behavior"),
        ("COVER(", "coverage"),
    ];
    format!("`{}`", names.iter().find(|it| packed.contains(it.0)).map_or(line.trim(), |it| it.1))
}
