//! The operations of Open-PSA's expressions.

use std::ops::RangeInclusive;

/// A law is followed through at most this many tests.
const MAX_TESTS: f64 = 1e5;

#[derive(Clone, Copy, Debug)]
pub(crate) enum Function {
    Unary(fn(f64) -> f64),
    /// From left to right, over two or more operands.
    Fold(fn(f64, f64) -> f64),
    Mean,
    /// Pairs of a condition and a value, and then the value if none holds.
    Switch,
    Exponential,
    Glm,
    Weibull,
    PeriodicTest,
    Uniform,
    Normal,
    Lognormal,
    Gamma,
    Beta,
    /// The least value, and then each bin's greatest with its weight.
    Histogram,
}

impl Function {
    /// With how many operands it takes.
    pub(crate) fn named(name: &str) -> Option<(Self, RangeInclusive<usize>)> {
        let unary = |of| (Self::Unary(of), 1..=1);
        let binary = |of| (Self::Fold(of), 2..=2);
        let many = |of| (Self::Fold(of), 1..=usize::MAX);
        Some(match name {
            "neg" => unary(|a| -a),
            "abs" => unary(f64::abs),
            "acos" => unary(f64::acos),
            "asin" => unary(f64::asin),
            "atan" => unary(f64::atan),
            "cos" => unary(f64::cos),
            "sin" => unary(f64::sin),
            "tan" => unary(f64::tan),
            "cosh" => unary(f64::cosh),
            "sinh" => unary(f64::sinh),
            "tanh" => unary(f64::tanh),
            "exp" => unary(f64::exp),
            "log" => unary(f64::ln),
            "log10" => unary(f64::log10),
            "sqrt" => unary(f64::sqrt),
            "ceil" => unary(f64::ceil),
            "floor" => unary(f64::floor),
            "not" => unary(|a| f64::from(a == 0.0)),
            "mod" => binary(|a, b| a.trunc() % b.trunc()),
            "pow" => binary(f64::powf),
            "eq" => binary(|a, b| f64::from(a == b)),
            "df" => binary(|a, b| f64::from(a != b)),
            "lt" => binary(|a, b| f64::from(a < b)),
            "gt" => binary(|a, b| f64::from(a > b)),
            "leq" => binary(|a, b| f64::from(a <= b)),
            "geq" => binary(|a, b| f64::from(a >= b)),
            "add" => many(|a, b| a + b),
            "sub" => many(|a, b| a - b),
            "mul" => many(|a, b| a * b),
            "div" => many(|a, b| a / b),
            "min" => many(f64::min),
            "max" => many(f64::max),
            "and" => (Self::Fold(|a, b| f64::from(a != 0.0 && b != 0.0)), 2..=usize::MAX),
            "or" => (Self::Fold(|a, b| f64::from(a != 0.0 || b != 0.0)), 2..=usize::MAX),
            "mean" => (Self::Mean, 1..=usize::MAX),
            "ite" => (Self::Switch, 3..=3),
            "switch" => (Self::Switch, 1..=usize::MAX),
            "exponential" => (Self::Exponential, 2..=2),
            "GLM" => (Self::Glm, 4..=4),
            "Weibull" => (Self::Weibull, 4..=4),
            "periodic-test" => (Self::PeriodicTest, 4..=11),
            "uniform-deviate" => (Self::Uniform, 2..=2),
            "normal-deviate" => (Self::Normal, 2..=2),
            "lognormal-deviate" => (Self::Lognormal, 2..=3),
            "gamma-deviate" => (Self::Gamma, 2..=2),
            "beta-deviate" => (Self::Beta, 2..=2),
            "histogram" => (Self::Histogram, 3..=usize::MAX),
            _ => return None,
        })
    }

    pub(super) fn is_deviate(self) -> bool {
        matches!(
            self,
            Self::Uniform
                | Self::Normal
                | Self::Lognormal
                | Self::Gamma
                | Self::Beta
                | Self::Histogram
        )
    }

    /// Says what is wrong with these operands.
    pub(super) fn check(self, values: &[f64]) -> Result<(), &'static str> {
        let is_share = |value: f64| (0.0..=1.0).contains(&value);
        let is_signed = !values.iter().all(|&value| value >= 0.0);
        let (is_valid, message) = match (self, values) {
            (Self::Switch | Self::Histogram, _) if values.len().is_multiple_of(2) => {
                (false, "an operand is missing or too many here")
            }
            (Self::Exponential | Self::Glm | Self::Weibull | Self::PeriodicTest, _)
                if is_signed =>
            {
                (false, "no operand of a law may be negative")
            }
            (Self::Glm, _) => {
                (is_share(values[0]), "the probability of failure on demand must be from 0 to 1")
            }
            (Self::Weibull | Self::Gamma | Self::Beta, &[a, b, ..]) => {
                (a > 0.0 && b > 0.0, "the first two operands must be above 0")
            }
            (Self::PeriodicTest, _) => (
                Tested::new(values).is_some_and(|it| {
                    it.period > 0.0
                        && it.duration <= it.period
                        && [it.upset, it.detection, it.botch].into_iter().all(is_share)
                }),
                "a periodic test has 4, 5 or 11 operands, a period above 0 that its duration fits into, and probabilities from 0 to 1",
            ),
            (Self::Uniform, &[least, most]) => {
                (least <= most, "the least value is above the greatest")
            }
            (Self::Normal | Self::Lognormal, &[_, deviation]) => {
                (deviation >= 0.0, "a deviation cannot be negative")
            }
            (Self::Lognormal, &[mean, factor, level]) => (
                mean > 0.0 && factor >= 1.0 && level > 0.5 && level < 1.0,
                "this needs a mean above 0, an error factor from 1, and a level between 0.5 and 1",
            ),
            (Self::Histogram, _) => (
                bins(values).all(|[least, most, weight]| least < most && weight >= 0.0)
                    && bins(values).any(|bin| bin[2] > 0.0),
                "the bounds of the bins must rise, and their weights must not be negative or all 0",
            ),
            _ => (true, ""),
        };
        is_valid.then_some(()).ok_or(message)
    }

    /// A deviate is its mean.
    pub(super) fn of(self, values: &[f64]) -> f64 {
        match (self, values) {
            (Self::Unary(of), _) => of(values[0]),
            (Self::Fold(of), _) => values[1..].iter().copied().fold(values[0], of),
            (Self::Mean | Self::Uniform, _) => values.iter().sum::<f64>() / values.len() as f64,
            (Self::Switch, _) => values
                .chunks_exact(2)
                .find(|case| case[0] != 0.0)
                .map_or(values[values.len() - 1], |case| case[1]),
            (Self::Exponential, &[rate, time]) => within(rate, time),
            (Self::Glm, &[demand, rate, repair, time]) => {
                let settled = within(rate + repair, time);
                demand * (1.0 - settled)
                    + if rate > 0.0 { settled * rate / (rate + repair) } else { 0.0 }
            }
            (Self::Weibull, &[scale, shape, start, time]) => {
                within(((time - start).max(0.0) / scale).powf(shape), 1.0)
            }
            (Self::PeriodicTest, _) => {
                Tested::new(values).map_or(f64::NAN, |it| it.unavailability())
            }
            (Self::Normal, _) | (Self::Lognormal, [_, _, _]) => values[0],
            (Self::Lognormal, &[location, scale]) => (location + scale * scale / 2.0).exp(),
            (Self::Gamma, &[shape, scale]) => shape * scale,
            (Self::Beta, &[alpha, beta]) => alpha / (alpha + beta),
            _ => {
                let total: f64 = bins(values).map(|bin| bin[2]).sum();
                bins(values)
                    .map(|[least, most, weight]| least.midpoint(most) * weight / total)
                    .sum()
            }
        }
    }

    /// None unless it is a law.
    pub(super) fn scale_rate(self, values: &mut [f64], scale: f64) -> Option<()> {
        match self {
            Self::Exponential | Self::PeriodicTest => values[0] *= scale,
            Self::Glm => values[1] *= scale,
            Self::Weibull => values[0] /= scale.powf(values[1].recip()),
            _ => return None,
        }
        Some(())
    }

    /// Of a law, while the event has not failed. NaN where tests make it fail too.
    pub(super) fn failure_rate(self, values: &[f64]) -> f64 {
        match (self, values) {
            (Self::Glm, _) => values[1],
            (Self::Weibull, &[_, _, start, time]) if time <= start => 0.0,
            (Self::Weibull, &[scale, shape, start, time]) => {
                shape / scale * ((time - start) / scale).powf(shape - 1.0)
            }
            _ if values.len() <= 5 => values[0],
            _ => f64::NAN,
        }
    }

    /// Whether a law never undoes a failure.
    pub(crate) fn is_lasting(self, values: &[f64]) -> bool {
        matches!(
            (self, values),
            (Self::Exponential | Self::Weibull, _) | (Self::Glm, [_, _, 0.0, _])
        )
    }

    pub(super) fn breaks(self, values: &[f64], end: f64) -> Vec<f64> {
        let all = match (self, Tested::new(values)) {
            (Self::Weibull, _) => vec![values[2]],
            (Self::PeriodicTest, Some(tested)) => {
                let count = ((end - tested.first) / tested.period).clamp(0.0, MAX_TESTS) as u32;
                let starts = (0..=count).map(|it| tested.first + f64::from(it) * tested.period);
                starts.flat_map(|start| [start, start + tested.duration]).collect()
            }
            _ => Vec::new(),
        };
        all.into_iter().filter(|&time| time > 0.0 && time < end).collect()
    }
}

/// The probability that something with this rate happens within the time.
fn within(rate: f64, time: f64) -> f64 {
    if rate == 0.0 || time == 0.0 { 0.0 } else { -(-rate * time).exp_m1() }
}

/// Each with its least and greatest value, and its weight.
pub(super) fn bins(values: &[f64]) -> impl Iterator<Item = [f64; 3]> {
    (1..values.len() - 1)
        .step_by(2)
        .map(|at| [values[at.saturating_sub(2)], values[at], values[at + 1]])
}

/// The mean and the deviation of its logarithm.
pub(super) fn lognormal(values: &[f64]) -> (f64, f64) {
    let &[mean, factor, level] = values else { return (values[0], values[1]) };
    let (mut low, mut high) = (0.0f64, 10.0);
    for _ in 0..50 {
        let middle = low.midpoint(high);
        let is_below = libm::erfc(-middle / std::f64::consts::SQRT_2) / 2.0 < level;
        *(if is_below { &mut low } else { &mut high }) = middle;
    }
    let scale = factor.ln() / low;
    (mean.ln() - scale * scale / 2.0, scale)
}

/// A component that is tested at fixed times, and repaired if a test finds it failed.
struct Tested {
    rate: f64,
    rate_in_test: f64,
    repair: f64,
    period: f64,
    first: f64,
    /// The probabilities that a test makes it fail, that one finds a failure, and that a repair fails.
    upset: f64,
    detection: f64,
    botch: f64,
    duration: f64,
    is_available_in_test: bool,
    time: f64,
}

impl Tested {
    fn new(values: &[f64]) -> Option<Self> {
        let all = match *values {
            [rate, period, first, time] => {
                [rate, 0.0, f64::INFINITY, period, first, 0.0, 0.0, 1.0, 1.0, 0.0, time]
            }
            [rate, repair, period, first, time] => {
                [rate, 0.0, repair, period, first, 0.0, 0.0, 1.0, 1.0, 0.0, time]
            }
            _ => values.try_into().ok()?,
        };
        let [
            rate,
            rate_in_test,
            repair,
            period,
            first,
            upset,
            duration,
            available,
            detection,
            botch,
            time,
        ] = all;
        Some(Self {
            rate,
            rate_in_test,
            repair,
            period,
            first,
            upset,
            detection,
            botch,
            duration,
            is_available_in_test: available != 0.0,
            time,
        })
    }

    /// At the time of a test it is as just before.
    fn unavailability(&self) -> f64 {
        let tests = ((self.time - self.first) / self.period).ceil();
        let since = self.time - self.first - (tests - 1.0) * self.period;
        if tests <= 0.0 || self.repair.is_infinite() && tests.is_finite() {
            return within(self.rate, if tests <= 0.0 { self.time } else { since });
        } else if tests > MAX_TESTS {
            return f64::NAN;
        }
        let mut down = [within(self.rate, self.first), 0.0];
        for _ in 1..tests as u32 {
            down = self.after_test(down, self.period);
        }
        let up = 1.0 - down[0] - down[1];
        let [failed, in_repair] = self.after_test(down, since);
        let is_out = !self.is_available_in_test && since <= self.duration;
        failed
            + in_repair
            + if is_out {
                up * (1.0 - self.upset) * (1.0 - within(self.rate_in_test, since))
            } else {
                0.0
            }
    }

    /// The probabilities that it has failed unseen and that it is in repair, some time into a period.
    fn after_test(&self, [failed, in_repair]: [f64; 2], time: f64) -> [f64; 2] {
        let (testing, running) = (time.min(self.duration), (time - self.duration).max(0.0));
        let upset = self.upset + (1.0 - self.upset) * within(self.rate_in_test, testing);
        let exposed = failed + (1.0 - failed - in_repair) * upset;
        let [relapsed, waiting] = self.after_repair(testing).map(|share| share * in_repair);
        let [failed, in_repair] =
            [relapsed + (1.0 - self.detection) * exposed, waiting + self.detection * exposed];
        let [relapsed, waiting] = self.after_repair(running).map(|share| share * in_repair);
        [failed + (1.0 - failed - in_repair) * within(self.rate, running) + relapsed, waiting]
    }

    /// The same two probabilities for one that starts in repair.
    fn after_repair(&self, time: f64) -> [f64; 2] {
        let (repaired, difference) = (within(self.repair, time), (self.repair - self.rate).abs());
        let overlap = if difference == 0.0 { time } else { within(difference, time) / difference };
        let running = self.repair * (-self.repair.min(self.rate) * time).exp() * overlap;
        [(repaired - (1.0 - self.botch) * running).max(0.0), 1.0 - repaired]
    }
}
