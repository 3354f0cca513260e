//! From a property to a query about one model.

use wherefore_commands::{Commands, Measure, Operator, Path, Query, Question, Term, Type, Window};
use wherefore_source::{Diagnostic, Span};

use super::scope::{Resolver, checked, mismatch, unknown};
use crate::syntax::{
    Expression, Filter, Form, Horizon, Interval, Kind, Measured, Name, Property, PropertyFile,
    Reduction, Structure, Subject,
};
use crate::{Constants, Prism};

const ALWAYS: Query = Query::Term(Term::Constant(1.0));

struct Builder<'a> {
    model: &'a Commands,
    resolver: Resolver<'a>,
    properties: &'a [Property],
    /// Whether the last error is no mistake of the user's.
    is_unsupported: bool,
}

impl Prism {
    /// Resolves the `chosen` properties of a file. `constants` must agree with the model's own on
    /// its [`Self::used_constants`].
    pub fn queries(
        &self,
        file: &PropertyFile,
        chosen: &[usize],
        constants: &Constants,
    ) -> Result<Vec<Question>, Diagnostic> {
        let mut scope = self.scope.clone();
        (scope.given, scope.admits_undeclared) = (constants.clone(), true);
        scope.define(&file.definitions)?;
        let mut builder = Builder {
            model: self.commands(),
            resolver: Resolver::new(&scope),
            properties: &file.properties,
            is_unsupported: false,
        };
        builder.resolver.reads_labels = true;
        let queries =
            chosen.iter().map(|&index| builder.question(&file.properties[index].expression));
        let queries = queries.collect::<Result<_, _>>()?;
        let known =
            || scope.constant_names().chain(builder.resolver.used.iter().map(String::as_str));
        // A property that is not supported has not been read to its end.
        let is_read =
            file.properties.iter().all(|it| !matches!(it.expression.form, Form::Unsupported(_)));
        match constants.names().find(|name| is_read && known().all(|known| known != *name)) {
            None => Ok(queries),
            Some(stray) => {
                Err(unknown("constant", &Name { text: stray.into(), span: Span::NONE }, known()))
            }
        }
    }
}

fn not(query: Query) -> Query {
    Query::Apply(Operator::Not, vec![query])
}

impl Builder<'_> {
    fn question(&mut self, expression: &Expression) -> Result<Question, Diagnostic> {
        let (query, mut triggers) = (self.query(expression), Vec::new());
        if !std::mem::take(&mut self.is_unsupported) {
            query.as_ref().map_err(Clone::clone)?;
            let (body, states) = match &expression.form {
                Form::Filter(filter) if filter.reduction == Reduction::ForAll => {
                    (Some(&filter.operand), filter.states.as_ref())
                }
                Form::Measure(measured)
                    if let Subject::WeakUntil(kept, _, None) = &measured.subject =>
                {
                    (Some(kept), None)
                }
                _ => (None, None),
            };
            let premise = body.and_then(|body| match &body.form {
                Form::Apply(Operator::Implies, operands) => operands.first(),
                _ => None,
            });
            for trigger in states.into_iter().chain(premise) {
                triggers.push((self.typed(trigger, Type::Bool)?, trigger.span));
            }
        }
        Ok(Question { query, triggers })
    }

    fn unsupported(&mut self, span: Span, reason: &str) -> Diagnostic {
        self.is_unsupported = true;
        Diagnostic::error(span, reason)
    }

    fn query(&mut self, expression: &Expression) -> Result<(Query, Type), Diagnostic> {
        let span = expression.span;
        match &expression.form {
            Form::Quoted(name) if name == "init" => Ok((Query::Initial, Type::Bool)),
            Form::Quoted(name) if name == "deadlock" => Ok((Query::Deadlock, Type::Bool)),
            Form::Quoted(name) if let Some(earlier) = self.earlier(name, span) => {
                self.resolver.descend(span, |_| Ok(()))?;
                self.query(&self.properties[earlier].expression)
            }
            Form::Apply(operator, operands) => {
                let resolved = operands.iter().map(|operand| self.query(operand));
                let (queries, types): (Vec<_>, Vec<_>) = resolved.collect::<Result<_, _>>()?;
                let result = checked(*operator, &types, operands)?;
                if !queries.iter().all(|query| matches!(query, Query::Term(_))) {
                    return Ok((Query::Apply(*operator, queries), result));
                }
                let term = |query| if let Query::Term(term) = query { Some(term) } else { None };
                let terms = queries.into_iter().filter_map(term).collect();
                Ok((Query::Term(Term::apply(*operator, terms, result, span)), result))
            }
            Form::Measure(measured) => self.measured(measured, span),
            Form::Filter(filter) => self.filter(filter, span),
            Form::Unsupported(reason) => Err(self.unsupported(span, reason)),
            _ => self.resolver.term(expression).map(|(term, of_type)| (Query::Term(term), of_type)),
        }
    }

    /// The property with this name that stands before `span`, unless a label has the name.
    fn earlier(&self, name: &str, span: Span) -> Option<usize> {
        let is_it = |property: &Property| {
            property.expression.span.end <= span.start
                && property.name.as_ref().is_some_and(|own| own.text == name)
        };
        self.properties
            .iter()
            .position(is_it)
            .filter(|_| !self.resolver.scope.labels.contains_key(name))
    }

    fn typed(&mut self, expression: &Expression, wanted: Type) -> Result<Query, Diagnostic> {
        let (query, found) = self.query(expression)?;
        if wanted.admits(found) { Ok(query) } else { Err(mismatch(expression.span, wanted, found)) }
    }

    fn states(&mut self, expression: Option<&Expression>) -> Result<Query, Diagnostic> {
        expression.map_or(Ok(ALWAYS), |expression| self.typed(expression, Type::Bool))
    }

    fn filter(&mut self, filter: &Filter, span: Span) -> Result<(Query, Type), Diagnostic> {
        let (operand, found) = self.query(&filter.operand)?;
        let (wanted, result) = match filter.reduction {
            Reduction::ForAll | Reduction::Exists => (Type::Bool, Type::Bool),
            Reduction::Count => (Type::Bool, Type::Int),
            Reduction::First | Reduction::State => (found, found),
            _ => (Type::Double, Type::Double),
        };
        if !wanted.admits(found) {
            return Err(mismatch(filter.operand.span, wanted, found));
        }
        let states = Box::new(self.states(filter.states.as_ref())?);
        Ok((
            Query::Filter { reduction: filter.reduction, operand: Box::new(operand), states, span },
            result,
        ))
    }

    fn measured(&mut self, measured: &Measured, span: Span) -> Result<(Query, Type), Diagnostic> {
        let has_choices = self.model.kind == Kind::Mdp;
        let measure = match self.measure(&measured.subject)? {
            Measure::Path(path, window) if measured.is_over_all_paths => {
                let is_timed = self.model.kind == Kind::Ctmc && window.to.is_finite();
                if window.from > 0.0 || is_timed {
                    let reason = "this `A` or `E` supports only an upper bound, in discrete time";
                    return Err(self.unsupported(span, reason));
                }
                Measure::Inevitable(path, window.to)
            }
            measure => measure,
        };
        let is_for_chains = matches!(
            measure,
            Measure::LongRun(_)
                | Measure::LongRunReward(_)
                | Measure::CumulativeReward(_, f64::INFINITY)
        );
        if has_choices && is_for_chains {
            return Err(self.unsupported(
                span,
                "long-run averages and total rewards are not supported for an mdp",
            ));
        }
        // A threshold must hold however the choices are made.
        let is_maximum = match (measured.optimum, &measured.threshold) {
            (Some(optimum), _) => optimum == Operator::Max,
            (None, Some((relation, _))) => matches!(relation, Operator::Less | Operator::LessEqual),
            (None, None) if has_choices => {
                return Err(Diagnostic::error(span, "in an mdp this value depends on the choices")
                    .with_help("ask for the least or the greatest, as with Pmin=? or Rmax=?"));
            }
            (None, None) => true,
        };
        let value = Query::Measure(Box::new(measure), is_maximum || !has_choices);
        let Some((relation, written)) = &measured.threshold else {
            return Ok((value, Type::Double));
        };
        let bound = self.resolver.constant(written, Type::Double)?;
        if !matches!(measured.subject, Subject::Reward(..)) && !(0.0..=1.0).contains(&bound) {
            return Err(Diagnostic::error(written.span, format!("{bound} is not a probability")));
        }
        Ok((Query::Apply(*relation, vec![value, Query::Term(Term::Constant(bound))]), Type::Bool))
    }

    fn measure(&mut self, subject: &Subject) -> Result<Measure, Diagnostic> {
        let (through, goal, is_negated, interval) = match subject {
            Subject::Next(goal) => return Ok(Measure::Next(self.states(Some(goal))?)),
            Subject::LongRun(set) => return Ok(Measure::LongRun(self.states(Some(set))?)),
            Subject::Reward(structure, horizon) => return self.reward(structure, horizon),
            Subject::Until(through, interval, goal) => {
                (self.states(through.as_ref())?, self.states(Some(goal))?, false, interval)
            }
            Subject::WeakUntil(kept, interval, None) => {
                (ALWAYS, not(self.states(Some(kept))?), true, interval)
            }
            Subject::WeakUntil(kept, interval, Some(end)) => {
                let (kept, open) = (self.states(Some(kept))?, not(self.states(Some(end))?));
                let and_open = |query| Query::Apply(Operator::And, vec![query, open.clone()]);
                (and_open(kept.clone()), and_open(not(kept)), true, interval)
            }
            Subject::Release(end, interval, kept) => {
                (not(self.states(Some(end))?), not(self.states(Some(kept))?), true, interval)
            }
        };
        Ok(Measure::Path(Path { through, goal, is_negated }, self.window(interval)?))
    }

    fn window(&mut self, interval: &Interval) -> Result<Window, Diagnostic> {
        let step = f64::from(self.model.kind != Kind::Ctmc);
        let mut window = Window { from: 0.0, to: f64::INFINITY };
        if let Some((from, is_strict)) = &interval.from {
            window.from = self.time(from)? + step * f64::from(*is_strict);
        }
        if let Some((to, is_strict)) = &interval.to {
            let end = self.time(to)?;
            window.to = end - step * f64::from(*is_strict);
            if window.to < window.from || *is_strict && end == 0.0 {
                return Err(Diagnostic::error(to.span, "this interval of time is empty"));
            }
        }
        Ok(window)
    }

    fn time(&mut self, expression: &Expression) -> Result<f64, Diagnostic> {
        let of_type = if self.model.kind == Kind::Ctmc { Type::Double } else { Type::Int };
        let time = self.resolver.constant(expression, of_type)?;
        if time < 0.0 || time.is_infinite() {
            return Err(Diagnostic::error(
                expression.span,
                format!("{time} is not a point in time"),
            ));
        }
        Ok(time)
    }

    fn reward(&mut self, structure: &Structure, horizon: &Horizon) -> Result<Measure, Diagnostic> {
        let rewards = &self.model.rewards;
        let index = match structure {
            Structure::Time => None,
            Structure::First if rewards.is_empty() => {
                return Err(Diagnostic::general(
                    "a property asks for a reward, but the model has no rewards",
                ));
            }
            Structure::First => Some(0),
            Structure::Chosen(Expression { form: Form::Quoted(name), span, .. }) => {
                let names = rewards.iter().filter_map(|known| known.name.as_deref());
                let missing = || {
                    unknown("reward structure", &Name { text: name.clone(), span: *span }, names)
                };
                Some(
                    rewards
                        .iter()
                        .position(|known| known.name.as_ref() == Some(name))
                        .ok_or_else(missing)?,
                )
            }
            Structure::Chosen(number) => {
                let index = (self.resolver.constant(number, Type::Int)? as usize).checked_sub(1);
                let missing =
                    || Diagnostic::error(number.span, "no reward structure has this number");
                Some(index.filter(|&index| index < rewards.len()).ok_or_else(missing)?)
            }
        };
        Ok(match horizon {
            Horizon::Until(goal) => Measure::RewardUntil(index, self.states(Some(goal))?),
            Horizon::Cumulative(None) => Measure::CumulativeReward(index, f64::INFINITY),
            Horizon::Cumulative(Some(time)) => Measure::CumulativeReward(index, self.time(time)?),
            Horizon::Instant(time) => Measure::InstantReward(index, self.time(time)?),
            Horizon::LongRun => Measure::LongRunReward(index),
        })
    }
}
