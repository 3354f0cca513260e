//! Curves over one axis. A plot is small enough for a phone, and its legend is text that can wrap.

use maud::{Markup, html};

use crate::text::rounded;

const WIDTH: f64 = 400.0;
const HEIGHT: f64 = 240.0;
const TOP: f64 = 12.0;
const BOTTOM: f64 = HEIGHT - 24.0;
const CHARACTER: f64 = 7.3;
/// Curves whose peaks differ by more than this factor get a logarithmic scale, where that is allowed.
const SPREAD: f64 = 30.0;
/// A curve with more points than this has no dots.
const DOTTED: usize = 20;
/// Told apart by their dashes too, for print and for colour-blind readers.
const STROKES: [(&str, &str); MAX_CURVES] = [
    ("var(--ink)", "none"),
    ("#2f7ed8", "12 3"),
    ("#d9730d", "6 3"),
    ("#1a9a6c", "2 3"),
    ("#b455c4", "10 3 2 3"),
    ("#9a8a00", "5 6"),
];
pub(super) const MAX_CURVES: usize = 6;

pub(super) struct Curve {
    pub(super) name: String,
    /// From left to right. The line has a gap where a value is missing.
    pub(super) points: Vec<(f64, Option<f64>)>,
}

pub(super) struct Plot<'a> {
    pub(super) title: &'a str,
    pub(super) across: &'a str,
    pub(super) curves: &'a [Curve],
    pub(super) may_be_logarithmic: bool,
}

struct Axis {
    /// Rising. On a logarithmic axis these are the exponents.
    ticks: Vec<f64>,
    is_logarithmic: bool,
}

impl Axis {
    /// At most `parts` steps between round values, and one more where the ends need it.
    fn linear(low: f64, high: f64, parts: f64) -> Self {
        let span = if high - low > 1e-300 { high - low } else { high.abs().max(1.0) };
        let unit = 10f64.powf((span / parts).log10().floor());
        let factor = [1.0, 2.0, 2.5, 5.0].into_iter().find(|it| it * unit * parts >= span);
        let step = factor.unwrap_or(10.0) * unit;
        let first = (low / step + 1e-9).floor();
        let count = ((high / step - 1e-9).ceil() - first).clamp(1.0, parts + 2.0) as u32;
        let ticks = (0..=count).map(|it| (first + f64::from(it)) * step).collect();
        Self { ticks, is_logarithmic: false }
    }

    fn logarithmic(low: f64, high: f64) -> Self {
        let (first, last) = (low.log10().floor(), high.log10().ceil());
        let step = ((last - first) / 6.0).ceil().max(1.0);
        let count = ((last - first) / step).ceil().max(1.0) as u32;
        let ticks = (0..=count).rev().map(|it| last - f64::from(it) * step).collect();
        Self { ticks, is_logarithmic: true }
    }

    /// From 0 at the first tick to 1 at the last.
    fn part(&self, scaled: f64) -> f64 {
        (scaled - self.ticks[0]) / (self.ticks[self.ticks.len() - 1] - self.ticks[0])
    }

    fn scaled(&self, value: f64) -> Option<f64> {
        if self.is_logarithmic { (value > 0.0).then(|| value.log10()) } else { Some(value) }
    }

    fn label(&self, tick: f64) -> String {
        if self.is_logarithmic { format!("1e{}", tick as i32) } else { rounded(tick, 9) }
    }

    fn label_width(&self) -> f64 {
        self.ticks.iter().map(|&it| self.label(it).len()).max().unwrap_or(0) as f64 * CHARACTER
    }
}

fn range(values: impl Iterator<Item = f64>) -> Option<(f64, f64)> {
    values.map(|it| (it, it)).reduce(|a, b| (a.0.min(b.0), a.1.max(b.1)))
}

impl Curve {
    fn values(&self) -> impl Iterator<Item = f64> {
        self.points.iter().filter_map(|point| point.1)
    }
}

impl Plot<'_> {
    fn upright_axis(&self) -> Option<Axis> {
        let values = || self.curves.iter().flat_map(Curve::values);
        let (low, high) = range(values())?;
        let peaks = self.curves.iter().filter_map(|curve| curve.values().reduce(f64::max));
        let is_spread = range(peaks).is_some_and(|it| it.0 > 0.0 && it.1 > SPREAD * it.0);
        Some(if self.may_be_logarithmic && is_spread && low >= 0.0 {
            Axis::logarithmic(range(values().filter(|&it| it > 0.0))?.0, high)
        } else {
            Axis::linear(low.min(0.0), high.max(0.0), 5.0)
        })
    }

    /// `None` if no curve has a value.
    pub(super) fn figure(&self) -> Option<Markup> {
        let up = self.upright_axis()?;
        let (first, last) = range(self.curves.iter().flat_map(|it| &it.points).map(|it| it.0))?;
        let across = Axis::linear(first, last, 4.0);
        let overhang = across.label_width() / 2.0 + 4.0;
        let (left, right) = ((up.label_width() + 10.0).max(overhang).round(), WIDTH - overhang);
        let x = |value: f64| (left + (right - left) * across.part(value)).round();
        let y = |scaled: f64| ((BOTTOM - (BOTTOM - TOP) * up.part(scaled)) * 10.0).round() / 10.0;
        let line = |curve: &Curve| {
            let (mut path, mut is_joined) = (String::new(), false);
            for &(at, value) in &curve.points {
                let value = value.and_then(|it| up.scaled(it));
                let verb = if is_joined { 'L' } else { 'M' };
                path.extend(value.map(|value| format!("{verb}{} {}", x(at), y(value))));
                is_joined = value.is_some();
            }
            path
        };
        let dots = |curve: &Curve| {
            let points = curve.points.iter().filter(|_| curve.points.len() <= DOTTED);
            Vec::from_iter(points.filter_map(|it| Some((x(it.0), y(up.scaled(it.1?)?)))))
        };
        let style = |(colour, dashes)| {
            format!("stroke:{colour};stroke-width:1.8;stroke-dasharray:{dashes}")
        };
        // Long labels stand at every other tick only.
        let room = (right - left) / (across.ticks.len() - 1) as f64;
        let stride = ((across.label_width() + 6.0) / room).ceil().max(1.0) as usize;
        Some(html! {
            figure.plot {
                figcaption {
                    b { (self.title) } " over " (self.across)
                    @if up.is_logarithmic { span.faint { ", on a logarithmic scale without 0" } }
                }
                svg.figure role="img" aria-label={(self.title) " over " (self.across)} viewBox={"0 0 " (WIDTH) " " (HEIGHT)} {
                    @for &tick in &up.ticks {
                        path.grid d={"M" (left) " " (y(tick)) "H" (right)} {}
                        text.right x=(left - 6.0) y=(y(tick) + 4.0) { (up.label(tick)) }
                    }
                    @for &tick in across.ticks.iter().step_by(stride) {
                        text x=(x(tick)) y=(BOTTOM + 18.0) { (across.label(tick)) }
                    }
                    @for (curve, stroke) in self.curves.iter().zip(STROKES) {
                        path.curve style=(style(stroke)) d=(line(curve)) {}
                        @for (x, y) in dots(curve) { circle cx=(x) cy=(y) r="2.5" style={"fill:" (stroke.0)} {} }
                    }
                }
                div.curves {
                    @for (curve, stroke) in self.curves.iter().zip(STROKES).filter(|it| !it.0.name.is_empty()) {
                        span { svg width="30" height="8" aria-hidden="true" { path style=(style(stroke)) d="M0 4h30" {} } (curve.name) }
                    }
                }
            }
        })
    }
}
