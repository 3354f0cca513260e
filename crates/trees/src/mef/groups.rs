//! Common-cause groups. Each member becomes an OR of one event for each subset that it is in.

use itertools::Itertools;
use wherefore_commands::Reading;
use wherefore_source::Diagnostic;

use super::Builder;
use super::names::{Definition, members};
use super::xml::Tag;
use crate::law::{Function, Law};
use crate::tree::{Event, Kind};

const MAX_EVENTS: f64 = 100_000.0;
const SUM_TOLERANCE: f64 = 1e-4;

fn choices(all: usize, chosen: usize) -> f64 {
    (0..chosen).fold(1.0, |count, it| count * (all - it) as f64 / (it + 1) as f64)
}

impl Builder<'_> {
    pub(super) fn group(
        &mut self,
        Definition { tag, scope, .. }: &Definition<'_>,
    ) -> Result<(), Diagnostic> {
        let members =
            members(tag).map(|it| self.names.find(it, scope)).collect::<Result<Vec<_>, _>>()?;
        let (mut distribution, mut factors) = (None, Vec::new());
        for part in tag.content() {
            match part.name.as_str() {
                "members" => {}
                "distribution" if distribution.is_none() => {
                    distribution = Some(self.reader.read(part.only()?, scope)?)
                }
                "factor" => factors.push(part),
                "factors" => factors.extend(part.content()),
                _ => return Err(part.unsupported()),
            }
        }
        let Some(expression) = distribution.filter(|_| members.len() > 1 && !factors.is_empty())
        else {
            return Err(tag.error("a group needs two members or more, a distribution and factors"));
        };
        let shares = self.shares(tag, scope, &factors, members.len())?;
        if shares.iter().map(|it| choices(members.len(), it.0)).sum::<f64>() > MAX_EVENTS {
            return Err(tag.error(format!("this group has more than {MAX_EVENTS} common causes")));
        }
        for (size, factor) in shares {
            for subset in members.iter().copied().combinations(size) {
                let event = self.add(
                    Kind::Event(Event::Law(Some(Law { factor: Some(factor), expression }))),
                    Vec::new(),
                    tag,
                );
                let names = subset.iter().map(|&it| &self.names.all[it].name).join(" ");
                self.elements[event].name = Some(format!("[{names}]"));
                subset.iter().for_each(|&member| self.elements[member].inputs.push(event));
            }
        }
        Ok(())
    }

    /// For each size of a subset that can fail together, the share of the distribution that one has.
    fn shares(
        &mut self,
        group: &Tag,
        scope: &str,
        tags: &[&Tag],
        count: usize,
    ) -> Result<Vec<(usize, usize)>, Diagnostic> {
        let model = group.attribute("model")?;
        let first = match model {
            "beta-factor" => count,
            "MGL" => 2,
            "alpha-factor" | "phi-factor" => 1,
            _ => {
                return Err(
                    group.error("the model is beta-factor, MGL, alpha-factor or phi-factor")
                );
            }
        };
        let (mut factors, mut sum) = (Vec::new(), 0.0);
        for (tag, level) in tags.iter().zip(first..) {
            (tag.name == "factor").then_some(()).ok_or_else(|| tag.unsupported())?;
            if level > count
                || tag.optional("level").is_some_and(|given| given.parse() != Ok(level))
            {
                return Err(tag.error(format!(
                    "the levels of this model go in order from {first} to at most {count}"
                )));
            }
            factors.push(self.reader.read(tag.only()?, scope)?);
            let value = self.reader.expressions.value(factors[factors.len() - 1], Reading::at(1.0));
            (0.0..=1.0)
                .contains(&value)
                .then_some(())
                .ok_or_else(|| tag.error("a factor must be from 0 to 1"))?;
            sum += value;
        }
        if model == "phi-factor" && (sum - 1.0).abs() > SUM_TOLERANCE {
            return Err(
                group.error(format!("the factors of this model must sum to 1, not to {sum}"))
            );
        }
        let expressions = &mut self.reader.expressions;
        let numbers =
            Vec::from_iter((0..=count).map(|it| expressions.constant(it as f64, group.span)));
        let subsets = Vec::from_iter(
            (0..count).map(|it| expressions.constant(choices(count - 1, it), group.span)),
        );
        let mut apply = |name, operands| {
            expressions.apply(
                Function::named(name).expect("it is built in").0,
                operands,
                group.span,
            )
        };
        let mut shares = Vec::new();
        match model {
            "beta-factor" => {
                shares = vec![(1, apply("sub", vec![numbers[1], factors[0]])?), (count, factors[0])]
            }
            "phi-factor" => shares.extend((1..).zip(factors)),
            "MGL" => {
                for size in 1..=factors.len() + 1 {
                    let rest = factors
                        .get(size - 1)
                        .map_or(Ok(numbers[1]), |&it| apply("sub", vec![numbers[1], it]))?;
                    let all = apply("mul", [&factors[..size - 1], &[rest]].concat())?;
                    shares.push((size, apply("div", vec![all, subsets[size - 1]])?));
                }
            }
            _ => {
                let weighted = factors
                    .iter()
                    .zip(&numbers[1..])
                    .map(|(&it, &size)| apply("mul", vec![it, size]));
                let weighted = weighted.collect::<Result<Vec<_>, _>>()?;
                let total = apply("add", weighted.clone())?;
                for (size, own) in (1..).zip(weighted) {
                    shares.push((size, apply("div", vec![own, total, subsets[size - 1]])?));
                }
            }
        }
        Ok(shares)
    }
}
