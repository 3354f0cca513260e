//! Reads a fault tree, and makes a Markov chain of it for PRISM's queries.

use wherefore_commands::{Commands, Term};
use wherefore_source::{Diagnostic, FileId, Span};
use wherefore_system::Failure;
use wherefore_trees::{FaultTree, Purpose, read_galileo, read_mef};

use crate::job::Job;
use crate::language::Language;

pub(crate) struct Chain {
    pub(crate) commands: Commands,
    pub(crate) labels: Vec<(String, Term)>,
}

pub(crate) fn read(
    job: &mut Job,
    file: FileId,
    language: Language,
) -> Result<FaultTree, Diagnostic> {
    if language == Language::Galileo {
        return match job.options.link.is_empty() {
            true => read_galileo(job.sources.file(file)),
            false => Err(Diagnostic::general("--link does not apply to a Galileo tree")),
        };
    }
    let mut files = vec![file];
    for path in job.options.link.clone() {
        files.push(job.load(&path)?);
    }
    read_mef(&Vec::from_iter(files.iter().map(|&it| &**job.sources.file(it))))
}

/// Of all that can influence the gates and events which the texts of the queries have in quotes.
pub(crate) fn chain(job: &Job, tree: &FaultTree, texts: &[Span]) -> Result<Chain, Failure> {
    let quoted = texts.iter().flat_map(|&it| job.sources.text(it).split(['"', '“', '”']));
    let mut named = Vec::new();
    for name in std::collections::BTreeSet::from_iter(quoted) {
        if name == "top" || tree.names().any(|it| it.1 == name) {
            named.push((name, tree.find(name)?));
        }
    }
    let lowered =
        tree.lower(&Vec::from_iter(named.iter().map(|it| it.1)), Purpose::Check, &job.budget)?;
    if lowered.facts.has_open_order {
        let error = Diagnostic::general(
            "this tree may leave the order of dependents open, so it is no Markov chain",
        );
        return Err(error
            .with_help("`explain` gives the greatest probability over all orders")
            .into());
    }
    lowered.assumptions.into_iter().for_each(|it| job.results.assume(it));
    let labels = named
        .into_iter()
        .filter_map(|(name, it)| Some((name.to_owned(), lowered.failed[it].clone()?)));
    Ok(Chain { labels: labels.collect(), commands: lowered.commands })
}
