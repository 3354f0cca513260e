//! Several hazards or designs side by side.

use wherefore_system::explanation::{Chance, Explanation};
use wherefore_system::safety::Measure;

use crate::figure::{is_exact, longest, measure_name, time_text, value_text};
use crate::safety::{Analysis, Column, found_text};
use crate::{Batch, Report};

pub(crate) struct Comparison {
    pub headings: [String; COLUMNS],
    pub rows: Vec<Row>,
    pub notes: Vec<&'static str>,
}

pub(crate) const COLUMNS: usize = 8;
/// The positions of two of them.
pub(crate) const HAZARD: usize = 1;
pub(crate) const FIGURE: usize = 3;

pub(crate) struct Row {
    /// Its position in the batch.
    pub report: usize,
    pub cells: [Cell; COLUMNS],
}

#[derive(Default)]
pub(crate) struct Cell {
    pub text: String,
    /// What a number is sorted by.
    pub value: Option<f64>,
}

impl Cell {
    fn words(text: String) -> Self {
        Self { text, value: None }
    }

    fn count(count: f64, is_all: bool) -> Self {
        Self { text: found_text(count, is_all), value: (is_all || count > 0.0).then_some(count) }
    }
}

impl Comparison {
    /// If there are several explanations.
    pub(crate) fn of(batch: &Batch) -> Option<Self> {
        let explained: Vec<(usize, &Report, &Explanation)> = (0..)
            .zip(&batch.reports)
            .filter_map(|(index, report)| Some((index, report, report.explanation.as_ref()?)))
            .collect();
        let [(_, first, _), _, ..] = explained[..] else { return None };
        let has_inputs = explained.iter().any(|it| it.1.provenance.input != first.provenance.input);
        let figures: Vec<(Measure, &Chance)> = explained
            .iter()
            .filter_map(|it| Some((it.2.measure, longest(&it.2.probability)?)))
            .collect();
        let titles: Vec<String> = figures.iter().map(|it| title(it.0, it.1)).collect();
        let common = titles.first().filter(|first| titles.iter().all(|title| title == *first));
        let rows = explained.iter().map(|&(index, report, explanation)| {
            let input = if has_inputs { report.provenance.input.clone() } else { String::new() };
            Row { report: index, cells: cells(input, explanation, common.is_none()) }
        });
        let mut notes = Vec::new();
        if figures.iter().any(|it| it.1.interval.is_some()) {
            notes.push("≈ is an estimate.");
        }
        if figures.iter().any(|it| it.1.sil.is_some() && !is_exact(it.1)) {
            notes.push("The SIL band of a figure that is not exact is that of its upper end.");
        }
        if figures.iter().any(|it| it.1.sil.is_some() && it.0 == Measure::Frequency) {
            notes.push("The SIL band of a PFH takes the model's unit of time to be the hour.");
        }
        let figure = common.map_or("figure", String::as_str);
        let headings = [
            "input",
            "hazard",
            "design",
            figure,
            "SIL",
            "single points",
            "cut sets",
            "most important fault",
        ];
        Some(Self { headings: headings.map(String::from), rows: rows.collect(), notes })
    }
}

fn title(measure: Measure, chance: &Chance) -> String {
    format!("{} {}", measure_name(measure), time_text(measure, chance.within))
}

fn cells(input: String, explanation: &Explanation, names_measure: bool) -> [Cell; COLUMNS] {
    let chance = longest(&explanation.probability);
    let figure = chance.map(|chance| {
        let mut text = value_text(chance, 4);
        text.extend(names_measure.then(|| format!(" ({})", title(explanation.measure, chance))));
        Cell { text, value: Some(chance.value) }
    });
    let level = chance.and_then(|chance| chance.sil).map(|level| Cell {
        text: if level == 0 { "none".into() } else { level.to_string() },
        value: Some(level.into()),
    });
    let is_all = explanation.all_minimal_found;
    let (single_points, cut_sets, fault) = match Analysis::of(explanation) {
        Some(analysis) if analysis.fails_with_no_fault() => {
            let single_points = Cell { text: "needs no fault".into(), value: Some(f64::INFINITY) };
            (single_points, Cell::count(1.0, true), None)
        }
        Some(analysis) => (
            Cell::count(analysis.single_point_count(), analysis.is_complete_up_to(1)),
            Cell::count(analysis.total(), is_all),
            most_important(analysis),
        ),
        None => (
            Cell::count(explanation.single_points.len() as f64, is_all),
            Cell::count(explanation.cut_sets.len() as f64, is_all),
            None,
        ),
    };
    [
        Cell::words(input),
        Cell::words(explanation.hazard.clone()),
        Cell::words(explanation.design.join(", ")),
        figure.unwrap_or_default(),
        level.unwrap_or_default(),
        single_points,
        cut_sets,
        Cell::words(fault.unwrap_or_default()),
    ]
}

fn most_important(analysis: Analysis<'_>) -> Option<String> {
    let first = analysis.ranking().into_iter().next().filter(|it| it.matters())?;
    let weight = match first.importance {
        Some(_) => first.text(Column::FussellVesely),
        None => first.effect.to_string(),
    };
    Some(format!("{} ({weight})", first.fault.name))
}
