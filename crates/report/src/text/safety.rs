//! A safety analysis, for a terminal.

use std::fmt::Write;

use anstyle::{AnsiColor, Style};
use unicode_width::UnicodeWidthStr;

use super::{BOLD, DIM, Detail, counted, plain, trace};
use crate::figure::{band, certainty, measure_name, time_text, value_text};
use crate::markup::wrapped_at_spaces;
use crate::safety::{
    Analysis, Column, ListedSet, NO_FAULT, first_of, improvement_text, saving_text, subject,
};

const WIDTH: usize = 100;
/// With the two lines on the input above it, this fills a screen.
const SCREEN_LINES: usize = 40;
/// A brief rendering has as many rows in each table as fit the screen, within these limits.
const ROWS: std::ops::RangeInclusive<usize> = 3..=10;
/// In a brief rendering, names take at most this many lines in one place.
const NAME_LINES: usize = 2;
const ALARM: Style = AnsiColor::Red.on_default().bold();
const PLAIN: Style = Style::new();

pub(super) fn safety(analysis: Analysis<'_>, detail: Detail) -> String {
    if detail == Detail::Full {
        return Screen::render(analysis, None);
    }
    let mut tries = ROWS.rev().map(|rows| Screen::render(analysis, Some(rows)));
    let fitting = tries.find(|text| text.lines().count() <= SCREEN_LINES);
    fitting.unwrap_or_else(|| Screen::render(analysis, Some(*ROWS.start())))
}

struct Screen<'a> {
    analysis: Analysis<'a>,
    is_brief: bool,
    /// The most entries of a table or a list.
    rows: usize,
    out: String,
}

impl<'a> Screen<'a> {
    fn render(analysis: Analysis<'a>, rows: Option<usize>) -> String {
        let is_brief = rows.is_some();
        let rows = rows.unwrap_or(usize::MAX);
        let mut screen = Self { analysis, is_brief, rows, out: String::new() };
        screen.head();
        screen.cut_sets();
        screen.faults();
        screen.advice();
        screen.out
    }

    /// Text that is wrapped to the right of `lead`, and cut off after so many lines.
    fn hanging(&mut self, lead: &str, text: &str, style: Style, most_lines: usize) {
        let indent = anstream::adapter::strip_str(lead).to_string().width();
        let room = WIDTH.saturating_sub(indent).max(WIDTH / 4);
        let mut lines = wrapped_at_spaces(&plain(text), room);
        if self.is_brief && lines.len() > most_lines {
            lines.truncate(most_lines);
            let last = &mut lines[most_lines - 1];
            while last.width() + " ...".len() > room {
                last.truncate(last.rfind(' ').unwrap_or(last.floor_char_boundary(last.len() - 1)));
            }
            *last += " ...";
        }
        for (index, line) in lines.iter().enumerate() {
            let lead = if index == 0 { lead.to_owned() } else { " ".repeat(indent) };
            let _ = writeln!(self.out, "{lead}{style}{line}{style:#}");
        }
    }

    fn field(&mut self, name: &str, text: &str, style: Style) {
        self.hanging(&label(name), text, style, usize::MAX);
    }

    fn names(&mut self, name: &str, names: &[impl AsRef<str>]) {
        if !names.is_empty() {
            let text = first_of(names, self.rows, names.len());
            self.hanging(&label(name), &text, PLAIN, NAME_LINES);
        }
    }

    fn head(&mut self) {
        let Analysis { explanation, .. } = self.analysis;
        let title = format!("{}: {}", subject(explanation), explanation.summary);
        self.hanging(&format!("{BOLD}Hazard{BOLD:#} "), &title, PLAIN, usize::MAX);
        if self.analysis.fails_with_no_fault() {
            self.hanging("  ", NO_FAULT, ALARM, usize::MAX);
        }
        explanation.limit.iter().for_each(|limit| self.field("stopped", limit, ALARM));
        let measure = explanation.measure;
        for chance in &explanation.probability {
            let (value, time) = (value_text(chance, 6), time_text(measure, chance.within));
            let mut text = format!("{value} {time} ({})", certainty(chance));
            text.extend(band(chance, measure).map(|band| format!(", {band}")));
            self.field(measure_name(measure), &text, BOLD);
        }
        explanation.probability_method.iter().for_each(|it| self.field("method", it, PLAIN));
        self.analysis.uncertainty_text().iter().for_each(|it| self.field("uncertainty", it, PLAIN));
        if !explanation.ruled_out.is_empty() {
            self.field("ruled out", &explanation.ruled_out.join(", "), PLAIN);
        }
        if self.analysis.fails_with_no_fault() {
            return;
        }
        self.field("cut sets", &self.analysis.counts_text(), PLAIN);
        let single_points = self.analysis.single_points_text(self.rows);
        self.hanging(&label("single points"), &single_points, PLAIN, NAME_LINES);
        if let Some(sum) = self.analysis.sum_text() {
            self.field("sum", &sum.sentences, if sum.is_too_small { ALARM } else { PLAIN });
        }
    }

    fn cut_sets(&mut self) {
        let families = self.analysis.families();
        let mut shown: Vec<&ListedSet> = Vec::new();
        let mut spare = self.rows / 2;
        for family in families.iter().take(self.rows) {
            shown.push(&family.minimal);
            shown.extend(family.further.iter().take(spare));
            spare = spare.saturating_sub(family.further.len());
        }
        if shown.is_empty() {
            return;
        }
        let cells = |it: &&ListedSet| vec![it.number.clone(), it.chance_text(), it.share_text()];
        let figure = crate::figure::chance_name(self.analysis.explanation.measure);
        let leads = aligned(&["no.", figure, "share"], shown.iter().map(cells).collect());
        let (count, total) = (families.len().min(self.rows), self.analysis.total_text());
        let mut heading = format!("minimal cut sets: {count} of {total}");
        if shown.len() > count {
            heading += "; + is a further set, not minimal";
        }
        self.out.push('\n');
        self.hanging(&format!("{DIM}{}{DIM:#}", leads[0]), &heading, DIM, usize::MAX);
        let indent = " ".repeat(leads[0].width() + 2);
        for (set, lead) in shown.into_iter().zip(&leads[1..]) {
            let lead = format!("{lead}{}", if set.set.extends.is_some() { "+ " } else { "" });
            self.hanging(&lead, &set.members(), PLAIN, NAME_LINES);
            let conditions = set.conditions(self.is_brief);
            if !conditions.is_empty() {
                self.hanging(&indent, &conditions, DIM, 1);
            }
            if !self.is_brief {
                self.causes(set, &indent);
            }
        }
    }

    fn causes(&mut self, set: &ListedSet<'_>, indent: &str) {
        if set.set.probability.len() > 1 {
            for chance in &set.set.probability {
                let time = time_text(self.analysis.explanation.measure, chance.within);
                self.hanging(indent, &format!("{} {time}", value_text(chance, 3)), DIM, usize::MAX);
            }
        }
        for cause in &set.causes {
            self.hanging(indent, &cause.sentence, PLAIN, usize::MAX);
            self.out += &trace(&cause.example.trace, Detail::Full);
        }
    }

    fn faults(&mut self) {
        let ranking = self.analysis.ranking();
        let shown = ranking.iter().filter(|it| !self.is_brief || it.matters()).take(self.rows);
        let shown: Vec<_> = shown.collect();
        if shown.is_empty() {
            return;
        }
        let mut columns = self.analysis.columns();
        if self.is_brief {
            columns.truncate(3);
        }
        let cells = shown.iter().map(|it| columns.iter().map(|&column| it.text(column)).collect());
        let headings: Vec<&str> = columns.iter().map(|column| column.name()).collect();
        let leads = aligned(&headings, cells.collect());
        let order = if columns.is_empty() { "their smallest cut set" } else { "importance" };
        let heading = format!("faults by {order}: {} of {}", shown.len(), ranking.len());
        self.out.push('\n');
        self.hanging(&format!("{DIM}{}{DIM:#}", leads[0]), &heading, DIM, usize::MAX);
        for (fault, lead) in shown.into_iter().zip(&leads[1..]) {
            let mut text = format!("{} ({})", fault.fault.name, fault.role());
            if let Some(interval) = fault.interval_text().filter(|_| !self.is_brief) {
                text += &format!(", Fussell-Vesely from {interval}");
            }
            self.hanging(lead, &text, PLAIN, NAME_LINES);
        }
        if !columns.is_empty() {
            let mut legend = Column::formulas(&columns);
            legend.extend(self.analysis.approximation_text().map(|text| format!(" {text}")));
            self.hanging("  ", &legend, DIM, usize::MAX);
        }
    }

    fn advice(&mut self) {
        let Analysis { explanation, safety } = self.analysis;
        self.out.push('\n');
        self.names("aggravating", &safety.aggravating);
        self.names("protecting", &self.analysis.protecting());
        let is_brief = self.is_brief;
        let helpful = safety.improvements.iter().filter(|it| !is_brief || it.saves > 0.0);
        for (index, it) in helpful.take(self.rows.div_ceil(2)).enumerate() {
            let text = format!("{} {}: saves {}", improvement_text(it), it.event, saving_text(it));
            self.hanging(
                &label(if index == 0 { "to improve" } else { "" }),
                &text,
                PLAIN,
                NAME_LINES,
            );
        }
        safety.notes.iter().for_each(|note| self.field("note", note, PLAIN));
        explanation.assumptions.iter().for_each(|it| self.field("assuming", it, PLAIN));
        if self.is_brief && !safety.listed.is_empty() {
            let sets = counted(safety.listed.len() as u64, "listed set");
            let _ =
                writeln!(self.out, "{DIM}--verbose shows {sets} and every fault in full.{DIM:#}");
        }
        self.out.truncate(self.out.trim_end().len() + 1);
        let detail = if self.is_brief { Detail::Brief } else { Detail::Full };
        super::explanation::hypotheses(&mut self.out, explanation, detail);
    }
}

fn label(name: &str) -> String {
    format!("  {DIM}{name:14}{DIM:#} ")
}

/// The start of the headings' line and of each row's, with figures flush right. Columns without
/// content are left out.
fn aligned(headings: &[&str], rows: Vec<Vec<String>>) -> Vec<String> {
    let mut lines = vec!["  ".to_owned(); rows.len() + 1];
    for (column, heading) in headings.iter().enumerate() {
        let cells = rows.iter().map(|row| row[column].as_str());
        let Some(widest) = cells.clone().map(str::width).max().filter(|&it| it > 0) else {
            continue;
        };
        let width = widest.max(heading.width());
        for (line, cell) in lines.iter_mut().zip(std::iter::once(*heading).chain(cells)) {
            let _ = write!(line, "{cell:>width$}  ");
        }
    }
    lines
}
