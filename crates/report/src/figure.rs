//! Probabilities in words: which figure each is, and how far it can be trusted.

use wherefore_system::explanation::{Cause, Chance, Explanation};
use wherefore_system::safety::Measure;

use crate::text::rounded;

/// The field's name for it.
pub(crate) fn measure_name(measure: Measure) -> &'static str {
    match measure {
        Measure::Reach => "unreliability",
        Measure::At | Measure::LongRun => "unavailability",
        Measure::Average => "PFDavg",
        Measure::Frequency => "PFH",
    }
}

pub(crate) fn measure_meaning(measure: Measure) -> &'static str {
    match measure {
        Measure::Reach => "the probability that the hazard is reached within the mission time",
        Measure::At => "the probability that the hazard holds at the mission time",
        Measure::Average => "the share of the mission time in which the hazard holds",
        Measure::LongRun => "the share of the time in which the hazard holds, in the long run",
        Measure::Frequency => "how often the hazard is entered in a unit of time, on average",
    }
}

/// What stands before a figure outside a safety analysis.
pub(crate) fn chance_name(measure: Measure) -> &'static str {
    if measure == Measure::Reach { "probability" } else { measure_name(measure) }
}

pub(crate) fn time_text(measure: Measure, within: Option<f64>) -> String {
    match (measure, within.map(|time| rounded(time, 9))) {
        (Measure::Reach, None) => "with no time bound".into(),
        (Measure::LongRun, _) | (_, None) => "in the long run".into(),
        (Measure::Reach, Some(time)) => format!("within {time}"),
        (Measure::At, Some(time)) => format!("at time {time}"),
        (Measure::Average | Measure::Frequency, Some(time)) => format!("averaged over {time}"),
    }
}

/// The figure with all that qualifies it, on one line.
pub(crate) fn chance_text(chance: &Chance, measure: Measure, digits: usize) -> String {
    let mut text = rounded(chance.value, digits);
    text.extend(upper_bound(chance).map(|bound| format!(" to {}", rounded(bound, digits))));
    text += &format!(" {}", time_text(measure, chance.within));
    text.extend(chance.interval.map(|_| format!(" ({})", certainty(chance))));
    text.extend(band(chance, measure).map(|band| format!(", {band}")));
    text
}

fn upper_bound(chance: &Chance) -> Option<f64> {
    chance.at_most.filter(|&bound| bound > chance.value)
}

pub(crate) fn is_exact(chance: &Chance) -> bool {
    chance.interval.is_none() && upper_bound(chance).is_none()
}

/// The one for the longest mission time.
pub(crate) fn longest(chances: &[Chance]) -> Option<&Chance> {
    let time = |chance: &Chance| chance.within.unwrap_or(f64::INFINITY);
    chances.iter().max_by(|a, b| time(a).total_cmp(&time(b)))
}

/// A cause's part of the hazard's figure, for the longest mission time.
pub(crate) fn share_of(cause: &Cause, whole: &Explanation) -> Option<f64> {
    let (own, all) = (longest(&cause.probability)?, longest(&whole.probability)?);
    (all.value > 0.0).then(|| own.value / all.value)
}

/// With a power of ten below 0.01, so that the figures of a column can be compared at a glance.
pub(crate) fn number(value: f64, digits: usize) -> String {
    match value.abs() {
        0.0 | 1.0.. => rounded(value, digits),
        0.1.. => format!("{value:.digits$}"),
        0.01.. => format!("{value:.*}", digits + 1),
        _ => format!("{value:.*e}", digits - 1),
    }
}

/// Rounded outwards, so that it still holds what it held.
fn range(low: f64, high: f64, digits: usize) -> String {
    let outwards = |value: f64, direction: f64| {
        let text = number(value, digits);
        let shown: f64 = text.parse().unwrap_or(value);
        if (shown - value) * direction >= 0.0 {
            return text;
        }
        let step = 10f64.powf(value.abs().log10().floor() + 1.0 - digits as f64);
        number(shown + direction * step, digits)
    };
    format!("{} to {}", outwards(low, -1.0), outwards(high, 1.0))
}

/// The value, its two bounds, or an estimate with `≈`.
pub(crate) fn value_text(chance: &Chance, digits: usize) -> String {
    match upper_bound(chance) {
        Some(bound) if chance.interval.is_none() => range(chance.value, bound, digits),
        _ => marked(number(chance.value, digits), is_exact(chance)),
    }
}

/// In small print, a tilde would pass for a minus sign.
pub(crate) fn marked(figure: String, is_exact: bool) -> String {
    if is_exact { figure } else { format!("≈{figure}") }
}

pub(crate) fn certainty(chance: &Chance) -> String {
    let Some([low, high]) = chance.interval else {
        return if is_exact(chance) { "exact" } else { "proven bounds" }.into();
    };
    let level = chance.confidence.map(|it| format!(" at {}% confidence", rounded(it * 100.0, 9)));
    format!("an estimate: {}{}", range(low, high, 4), level.unwrap_or_default())
}

/// The safety integrity level whose band has the figure.
pub(crate) fn band(chance: &Chance, measure: Measure) -> Option<String> {
    let mut text = match chance.sil? {
        0 => "too high for any SIL".to_owned(),
        level => format!("in the band of SIL {level}"),
    };
    if !is_exact(chance) {
        text += " by its upper end";
    }
    if measure == Measure::Frequency {
        text += ", if the model's unit of time is the hour";
    }
    Some(text)
}

pub(crate) fn share_text(share: f64) -> String {
    let percent = share * 100.0;
    match percent.abs() {
        0.0 => "0%".into(),
        1.0.. => format!("{percent:.1}%"),
        0.01.. => format!("{percent:.2}%"),
        _ if percent < 0.0 => ">-0.01%".into(),
        _ => "<0.01%".into(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn bounds_are_rounded_outwards() {
        assert_eq!(range(1.2349e-4, 1.2351e-4, 3), "1.23e-4 to 1.24e-4");
        assert_eq!(range(1.2399e-4, 1.2401e-4, 3), "1.23e-4 to 1.25e-4");
        assert_eq!(range(0.099_999, 0.999_1, 3), "0.0999 to 1");
        assert_eq!(range(0.0, 2e-3, 3), "0 to 2.00e-3");
    }
}
