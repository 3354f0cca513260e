//! The probabilities of the hazard and of its likeliest causes over the mission time.

use std::fmt::Write;

use wherefore_system::explanation::{CurvePoint, Explanation};

use crate::text::rounded;

const LEFT: f64 = 70.0;
const TOP: f64 = 12.0;
const WIDTH: f64 = 600.0;
const HEIGHT: f64 = 260.0;
/// Told apart by their dashes too, for print and for colour-blind readers.
const STROKES: [(&str, &str); 5] = [
    ("#2f7ed8", "none"),
    ("#d9730d", "8 3"),
    ("#1a9a6c", "2 3"),
    ("#b455c4", "10 3 2 3"),
    ("#9a8a00", "5 6"),
];

/// Round values from 0 to just beyond `most`.
fn ticks(most: f64) -> Vec<f64> {
    let unit = 10f64.powf((most / 5.0).log10().floor());
    let step =
        [1.0, 2.0, 5.0].into_iter().find(|factor| factor * unit * 6.0 >= most).unwrap_or(10.0)
            * unit;
    (0..=(most / step - 1e-9).ceil() as u32).map(|count| f64::from(count) * step).collect()
}

pub(super) fn plot(explanation: &Explanation) -> Option<String> {
    let last = explanation.curve.last().filter(|last| last.hazard > 1e-300)?;
    let (times, values) = (ticks(last.time), ticks(last.hazard));
    let x = |time: f64| (LEFT + WIDTH * time / times[times.len() - 1]).round();
    let y = |value: f64| {
        ((TOP + HEIGHT * (1.0 - value / values[values.len() - 1])) * 10.0).round() / 10.0
    };
    let mut body = format!(
        "<text x=\"{}\" y=\"{}\">mission time</text>",
        LEFT + WIDTH / 2.0,
        TOP + HEIGHT + 38.0
    );
    for &value in &values {
        let (y, label) = (y(value), rounded(value, 3));
        let _ = write!(
            body,
            "<path class=\"grid\" d=\"M{LEFT} {y}h{WIDTH}\"/><text class=\"faint right\" x=\"{}\" y=\"{}\">{label}</text>",
            LEFT - 8.0,
            y + 4.0
        );
    }
    for &time in &times {
        let _ = write!(
            body,
            "<text class=\"faint\" x=\"{}\" y=\"{}\">{}</text>",
            x(time),
            TOP + HEIGHT + 18.0,
            rounded(time, 4)
        );
    }
    let mut draw = |row: u32, name: &str, style: String, value: &dyn Fn(&CurvePoint) -> f64| {
        let points: Vec<String> = explanation
            .curve
            .iter()
            .map(|point| format!("{} {}", x(point.time), y(value(point))))
            .collect();
        let (left, top) = (LEFT + WIDTH + 20.0, TOP + 10.0 + 20.0 * f64::from(row));
        let _ = write!(
            body,
            "<path style=\"{style}\" d=\"M{}M{left} {top}h30\"/><text class=\"left\" x=\"{}\" y=\"{}\">{name}</text>",
            points.join("L"),
            left + 38.0,
            top + 4.0
        );
    };
    draw(0, "hazard", "stroke-width:2.6".into(), &|point| point.hazard);
    let mut likeliest: Vec<usize> = (0..last.causes.len()).collect();
    likeliest.sort_by(|&a, &b| last.causes[b].total_cmp(&last.causes[a]));
    for ((row, cause), (colour, dashes)) in (1..).zip(likeliest).zip(STROKES) {
        draw(
            row,
            &format!("cause {}", cause + 1),
            format!("stroke:{colour};stroke-width:1.8;stroke-dasharray:{dashes}"),
            &|point| point.causes[cause],
        );
    }
    let (width, height) = (LEFT + WIDTH + 140.0, TOP + HEIGHT + 48.0);
    Some(format!(
        "<svg class=\"figure\" role=\"img\" aria-label=\"Probability over mission time\" width=\"{width}\" height=\"{height}\" viewBox=\"0 0 {width} {height}\">{body}</svg>"
    ))
}
