//! The probability of an event of a static tree over time, as an expression.

use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};

use rand::{Rng, SeedableRng};
use rand_distr::{Beta, Distribution, Gamma, StandardNormal};
use wherefore_commands::Reading;
use wherefore_source::{Diagnostic, Span};

mod functions;

pub(crate) use functions::Function;

/// Operators and operands when all parameters are written out.
const MAX_SIZE: usize = 10_000;

/// An expression times a factor, which for a common cause is its share.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Law {
    pub factor: Option<usize>,
    pub expression: usize,
}

#[derive(Clone, Debug)]
enum Form {
    Constant(f64),
    Time,
    Apply(Function, Vec<usize>),
}

#[derive(Clone, Debug)]
struct Expression {
    form: Form,
    span: Span,
    size: usize,
    is_timed: bool,
    is_uncertain: bool,
}

/// Operands come before their operations.
#[derive(Clone, Debug, Default)]
pub(crate) struct Expressions(Vec<Expression>);

impl Expressions {
    fn add(&mut self, form: Form, span: Span) -> usize {
        let operands = if let Form::Apply(_, operands) = &form { &operands[..] } else { &[] };
        let operands = || operands.iter().map(|&it| &self.0[it]);
        let is_deviate = matches!(&form, Form::Apply(function, _) if function.is_deviate());
        self.0.push(Expression {
            size: operands().fold(1, |size, it| size.saturating_add(it.size)),
            is_timed: matches!(form, Form::Time) || operands().any(|it| it.is_timed),
            is_uncertain: is_deviate || operands().any(|it| it.is_uncertain),
            form,
            span,
        });
        self.0.len() - 1
    }

    pub(crate) fn constant(&mut self, value: f64, span: Span) -> usize {
        self.add(Form::Constant(value), span)
    }

    pub(crate) fn time(&mut self, span: Span) -> usize {
        self.add(Form::Time, span)
    }

    pub(crate) fn apply(
        &mut self,
        function: Function,
        operands: Vec<usize>,
        span: Span,
    ) -> Result<usize, Diagnostic> {
        let index = self.add(Form::Apply(function, operands.clone()), span);
        if self.0[index].size > MAX_SIZE {
            return Err(Diagnostic::error(
                span,
                format!("with its parameters written out, this has more than {MAX_SIZE} parts"),
            ));
        }
        let values = Vec::from_iter(operands.iter().map(|&it| self.value(it, Reading::at(1.0))));
        function.check(&values).map_err(|message| Diagnostic::error(span, message))?;
        if !self.0[index].is_timed && !self.0[index].is_uncertain {
            (self.0[index].form, self.0[index].size) = (Form::Constant(function.of(&values)), 1);
        }
        Ok(index)
    }

    pub(crate) fn span(&self, law: Law) -> Span {
        self.0[law.expression].span
    }

    pub(crate) fn is_timed(&self, law: Law) -> bool {
        law.factor.into_iter().chain([law.expression]).any(|it| self.0[it].is_timed)
    }

    pub(crate) fn is_uncertain(&self, law: Law) -> bool {
        law.factor.into_iter().chain([law.expression]).any(|it| self.0[it].is_uncertain)
    }

    /// A deviate has one value in a sample, however often it is read, and else its mean.
    pub(crate) fn value(&self, index: usize, reading: Reading) -> f64 {
        match &self.0[index].form {
            Form::Constant(value) => *value,
            Form::Time => reading.time,
            Form::Apply(function, operands) => {
                let values = self.values(operands, reading);
                match reading.sample.filter(|_| function.is_deviate()) {
                    Some(sample) => draw(*function, &values, (sample, index)).unwrap_or(f64::NAN),
                    None => function.of(&values),
                }
            }
        }
    }

    fn values(&self, operands: &[usize], reading: Reading) -> Vec<f64> {
        operands.iter().map(|&it| self.value(it, reading)).collect()
    }

    /// A built-in law of the mission time itself, with the values of its operands. Its rate is scaled.
    pub(crate) fn built_in(&self, law: Law, reading: Reading) -> Option<(Function, Vec<f64>)> {
        let Form::Apply(function, operands) = &self.0[law.expression].form else { return None };
        let (&time, others) = operands.split_last()?;
        let is_plain = matches!(self.0[time].form, Form::Time)
            && !others.iter().chain(&law.factor).any(|&it| self.0[it].is_timed);
        let mut values = self.values(operands, reading);
        function
            .scale_rate(&mut values, reading.scale)
            .filter(|()| is_plain)
            .map(|()| (*function, values))
    }

    /// Its probability, and the frequency with which it fails, which is NaN if that is not known.
    pub(crate) fn read(&self, law: Law, reading: Reading) -> [f64; 2] {
        let factor = law.factor.map_or(1.0, |it| self.value(it, reading));
        let own = match self.built_in(law, reading) {
            _ if reading.scale == 0.0 => [0.0; 2],
            Some((function, values)) => {
                let probability = function.of(&values);
                [probability, function.failure_rate(&values) * (1.0 - probability)]
            }
            None => [
                reading.scale * self.value(law.expression, reading),
                if self.is_timed(law) { f64::NAN } else { 0.0 },
            ],
        };
        own.map(|figure| factor * figure)
    }

    /// The times before the end at which some law jumps or bends.
    pub(crate) fn breaks(&self, end: f64) -> Vec<f64> {
        let mut breaks = Vec::new();
        for expression in &self.0 {
            if let Form::Apply(function, operands) = &expression.form {
                breaks.extend(function.breaks(&self.values(operands, Reading::at(end)), end));
                breaks.sort_by(f64::total_cmp);
                breaks.dedup();
            }
        }
        breaks
    }
}

/// None if its parameters, which may be samples themselves, allow no distribution.
fn draw(function: Function, values: &[f64], seed: ((u64, u64), usize)) -> Option<f64> {
    let random = &mut rand_pcg::Pcg64::seed_from_u64(
        BuildHasherDefault::<DefaultHasher>::default().hash_one(seed),
    );
    let mut normal = || -> f64 { StandardNormal.sample(random) };
    Some(match (function, values) {
        (Function::Normal, &[mean, deviation]) => mean + deviation * normal(),
        (Function::Lognormal, _) => {
            let (location, scale) = functions::lognormal(values);
            (location + scale * normal()).exp()
        }
        (Function::Uniform, &[least, most]) => least + (most - least) * random.random::<f64>(),
        (Function::Gamma, &[shape, scale]) => Gamma::new(shape, scale).ok()?.sample(random),
        (Function::Beta, &[alpha, beta]) => Beta::new(alpha, beta).ok()?.sample(random),
        _ => {
            let mut rest =
                random.random::<f64>() * functions::bins(values).map(|bin| bin[2]).sum::<f64>();
            let is_drawn = |bin: &[f64; 3]| {
                rest -= bin[2];
                rest < 0.0
            };
            let [least, most, _] = functions::bins(values).find(is_drawn)?;
            least + (most - least) * random.random::<f64>()
        }
    })
}
