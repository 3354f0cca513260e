//! The table of failure modes and effects, as CSV: each fault against each hazard.

use std::collections::{HashMap, HashSet};
use std::io::{self, Write};

use wherefore_system::safety::{Basis, Fault};

use crate::Batch;
use crate::safety::{Analysis, Ranked, subject};
use crate::text::plain;

/// What one analysis says of the faults.
struct Case<'a> {
    title: String,
    faults: HashMap<&'a str, Ranked<'a>>,
}

struct Column {
    heading: String,
    /// One for each fault. It is empty where nothing is known.
    cells: Vec<String>,
}

type Property = fn(&Fault) -> Option<String>;

const PROPERTIES: [(&str, Property); 4] = [
    ("place", |fault| fault.location.as_ref().map(|place| inert(&place.to_string()))),
    ("rate", |fault| fault.rate.map(number)),
    ("outage", |fault| fault.outage.map(number)),
    ("latent", |fault| fault.latent.map(|latent| if latent { "yes" } else { "no" }.into())),
];

/// One row for each fault. A property of the faults has one column, or one for each hazard and
/// design if these differ in it.
pub fn fmea(batch: &Batch, out: &mut dyn Write) -> io::Result<()> {
    let inputs: HashSet<&str> = batch.reports.iter().map(|it| &*it.provenance.input).collect();
    let (mut names, mut seen, mut cases) = (Vec::new(), HashSet::new(), Vec::new());
    for report in &batch.reports {
        let Some(analysis) = report.explanation.as_ref().and_then(Analysis::of) else { continue };
        let own = analysis.safety.faults.iter().map(|fault| fault.name.as_str());
        names.extend(own.filter(|name| seen.insert(*name)));
        let mut title = subject(analysis.explanation);
        title.extend((inputs.len() > 1).then(|| format!(" in {}", report.provenance.input)));
        title.extend(analysis.fails_with_no_fault().then_some(", which needs no fault"));
        let faults = analysis.faults().into_iter().map(|it| (it.fault.name.as_str(), it));
        cases.push(Case { title: plain(&title), faults: faults.collect() });
    }
    let cells = names.iter().map(|name| inert(name)).collect();
    let mut columns = vec![Column { heading: "fault".into(), cells }];
    for (heading, property) in PROPERTIES {
        let each = cases.iter().map(|case| case.column(heading, &names, |it| property(it.fault)));
        let each: Vec<Column> = each.collect();
        match merged(&each, names.len()) {
            Some(cells) => columns.push(Column { heading: heading.into(), cells }),
            None => columns.extend(each),
        }
    }
    for case in &cases {
        columns.push(case.column("effect", &names, |it| Some(it.effect.to_string())));
        columns.push(case.column("Fussell-Vesely", &names, |it| {
            it.importance.map(|importance| number(importance.fussell_vesely))
        }));
        let basis = case.column("approximated from", &names, |it| source(it.importance?.basis));
        if basis.cells.iter().any(|cell| !cell.is_empty()) {
            columns.push(basis);
        }
    }
    let mut writer = csv::Writer::from_writer(out);
    writer.write_record(columns.iter().map(|column| &column.heading))?;
    for row in 0..names.len() {
        writer.write_record(columns.iter().map(|column| &column.cells[row]))?;
    }
    writer.flush()
}

impl Case<'_> {
    fn column(
        &self,
        heading: &str,
        names: &[&str],
        cell: impl Fn(&Ranked<'_>) -> Option<String>,
    ) -> Column {
        let cells = names.iter().map(|name| self.faults.get(name).and_then(&cell));
        Column {
            heading: format!("{heading}: {}", inert(&self.title)),
            cells: cells.map(Option::unwrap_or_default).collect(),
        }
    }
}

/// The cells of all the columns in one, unless two contradict each other.
fn merged(columns: &[Column], rows: usize) -> Option<Vec<String>> {
    let cell = |row: usize| {
        let mut known = columns.iter().map(|it| &it.cells[row]).filter(|cell| !cell.is_empty());
        let first = known.next().cloned().unwrap_or_default();
        known.all(|other| *other == first).then_some(first)
    };
    (0..rows).map(cell).collect()
}

fn source(basis: Basis) -> Option<String> {
    match basis {
        Basis::Exact => None,
        Basis::LikeliestStates => Some("likeliest states".into()),
        Basis::Simulation => Some("simulation".into()),
        Basis::CutSets => Some("cut sets".into()),
    }
}

fn number(value: f64) -> String {
    crate::text::rounded(value, 15)
}

/// Users' text, with an apostrophe wherever a spreadsheet could start a formula. That is also after
/// a semicolon, at which spreadsheets split a line in many countries.
fn inert(text: &str) -> String {
    let guarded = |part: &str| {
        let start = part.trim_start_matches(|it: char| it.is_whitespace() || it == '"');
        let is_formula = start.starts_with(['=', '+', '-', '@']);
        format!("{}{part}", if is_formula { "'" } else { "" })
    };
    plain(text).split_inclusive(';').map(guarded).collect()
}
