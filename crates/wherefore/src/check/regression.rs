//! `--harness` for rule systems.

use std::path::{Component, Path, PathBuf};

use wherefore_rules::{Property, RuleSystem, TestSetting, regression_test};
use wherefore_system::Answer;

use crate::files::{directory_of, resolved};
use crate::job::Job;
use crate::options::DataModel;

/// Writes a test of the first violation, if one is asked for.
pub(super) fn write_test(job: &Job, system: &RuleSystem, properties: &[Property]) {
    let Some(path) = &job.options.programs.harness else { return };
    let violation =
        properties.iter().find_map(|property| match job.results.get(&property.entry.id)?.answer {
            Answer::Violated(violation) => Some((property, violation.trace?)),
            _ => None,
        });
    let test = violation.ok_or_else(|| "no violation was found".to_owned()).and_then(
        |(property, trace)| regression_test(system, property, &trace, &setting(job, path)),
    );
    match test {
        Ok(test) => {
            job.write(path, test.text);
            for name in test.unseen {
                job.remark(format!(
                    "{} cannot see `{name}`, and so may fail on a program that is fixed",
                    path.display()
                ));
            }
        }
        Err(reason) => job.remark(format!("{} is not written: {reason}", path.display())),
    }
}

fn setting(job: &Job, test: &Path) -> TestSetting {
    let seen = |path: &Path| relative(path, directory_of(test)).display().to_string();
    let folders = job.options.include_dirs.iter().map(|it| format!("-I{}", seen(it)));
    let is_java =
        |path: &&Path| path.extension().is_some_and(|it| it == "java") && *path != job.input;
    let others = crate::files::paths_of(&job.sources).filter(is_java).map(seen);
    let narrow = (job.options.data_model == Some(DataModel::Ilp32)).then(|| "-m32".to_owned());
    let sign = job.options.unsigned_char.then(|| "-funsigned-char".to_owned());
    let linked =
        job.options.link.iter().filter(|path| !is_java(&path.as_path())).map(|it| seen(it));
    TestSetting {
        file: test.file_name().unwrap_or_default().to_string_lossy().into_owned(),
        source: seen(&job.input),
        defines: job.options.defines.clone(),
        flags: folders.chain(others).chain(linked).chain(narrow).chain(sign).collect(),
    }
}

/// The way from a folder to a path.
fn relative(path: &Path, folder: &Path) -> PathBuf {
    let (path, folder) = (resolved(path), resolved(folder));
    let shared = path.components().zip(folder.components()).take_while(|(a, b)| a == b).count();
    let up = folder.components().skip(shared).map(|_| Component::ParentDir);
    let way = PathBuf::from_iter(up.chain(path.components().skip(shared)));
    if way.as_os_str().is_empty() { ".".into() } else { way }
}
