//! Which inputs of two versions are the same: those from one source.

use wherefore_program::{InputSource, InputStatus, Type};

use crate::RuleSystem;
use crate::alphabet::{Key, Origin, keys};
use crate::code::{End, Site};
use crate::range::Range;
use crate::step::{Input, Label};

/// The values that one side may take for an input. Both sides have one number for a shared input.
#[derive(Clone, Copy)]
pub(super) struct Choice {
    pub(super) range: Range,
    pub(super) number: u32,
}

pub(super) struct Matcher<'a> {
    systems: [&'a RuleSystem; 2],
    /// For each side and site.
    origins: [Vec<Origin>; 2],
}

impl<'a> Matcher<'a> {
    pub(super) fn new(systems: [&'a RuleSystem; 2]) -> Self {
        let is_translation = systems[0].program.language != systems[1].program.language;
        let mut origins = systems.map(|system| {
            let origin = |source: &InputSource| match source {
                // Two languages have no function in common.
                InputSource::Function(_) | InputSource::Volatile(_) if is_translation => {
                    Origin::Stream
                }
                _ => Origin::of(source),
            };
            Vec::from_iter(system.code.sites.iter().map(|site| origin(&site.source)))
        });
        // Parameters that were renamed go by their order.
        let [old, new] = [0, 1].map(|side| {
            let sites = systems[side].code.sites.iter().enumerate();
            let parameters = sites.filter(|site| matches!(site.1.source, InputSource::Platform(_)));
            let own = parameters.filter(|(at, _)| !origins[1 - side].contains(&origins[side][*at]));
            own.map(|(at, _)| at).collect::<Vec<_>>()
        });
        if old.len() == new.len() {
            old.into_iter()
                .zip(new)
                .for_each(|(old, new)| origins[1][new] = origins[0][old].clone());
        }
        Self { systems, origins }
    }

    /// Why inputs cannot be matched. Reads of a source that varies go by their order if both versions
    /// have it, which may show a difference but proves no agreement.
    pub(super) fn obstacle(&self, is_for_proof: bool) -> Option<String> {
        let is_translation = self.systems[0].program.language != self.systems[1].program.language;
        let reads = |side: usize, source: &InputSource| {
            self.systems[side].code.sites.iter().any(|site| site.source == *source)
        };
        (0..2).filter(|_| !is_translation).find_map(|side| {
            let system = self.systems[side];
            system.code.sites.iter().enumerate().find_map(|(at, site)| {
                let is_shared = reads(1 - side, &site.source);
                let is_retyped = |(other, origin): (&Site, &Origin)| {
                    *origin == self.origins[side][at] && other.ty != site.ty
                };
                let mut others =
                    self.systems[1 - side].code.sites.iter().zip(&self.origins[1 - side]);
                let what = match site.source {
                    _ if site.ty.is_float() && others.any(is_retyped) => "whose type has changed",
                    _ if site.is_vague && (is_for_proof || !is_shared) => "whose source varies",
                    InputSource::StdinByte
                        if !is_shared && reads(1 - side, &InputSource::Stdin) =>
                    {
                        "of a byte where the other version reads a number"
                    }
                    _ => return None,
                };
                let place = system.place(system.code.spans[site.at as usize]);
                Some(format!("cannot match the read at {place}, {what}"))
            })
        })
    }

    /// A doubt for each input whose type has changed.
    pub(super) fn narrowed_inputs(&self) -> Vec<String> {
        let [old, new] =
            [0, 1].map(|side| self.systems[side].code.sites.iter().zip(&self.origins[side]));
        let doubt = |(site, origin): (&Site, &Origin)| {
            let Origin::Named(name) = origin else { return None };
            let differs =
                |it: (&Site, _)| it.1 == origin && it.0.ty != site.ty && it.0.ty.is_integer();
            (site.ty.is_integer() && new.clone().any(differs)).then(|| {
                format!("the type of `{name}` has changed: only the values of both are compared")
            })
        };
        old.filter_map(doubt).collect()
    }

    pub(super) fn origin(&self, side: usize, site: u32) -> &Origin {
        &self.origins[side][site as usize]
    }

    fn keys(&self, side: usize, label: &Label) -> Vec<Key> {
        keys(label.inputs.iter().map(|input| self.origins[side][input.site as usize].clone()))
    }

    /// How much of the stream of inputs a step uses up. The world's other values stay, read or not.
    pub(super) fn consumed(&self, side: usize, label: &Label) -> usize {
        self.keys(side, label).iter().filter(|key| key.0 == Origin::Stream).count()
    }

    /// For each side, its inputs in a world in which both steps are taken. `None` if there is none.
    pub(super) fn common_inputs(&self, labels: [&Label; 2]) -> Option<[Vec<Choice>; 2]> {
        if labels.iter().any(|label| matches!(label.end, End::Unknown(_))) {
            return None;
        }
        let keys = [0, 1].map(|side| self.keys(side, labels[side]));
        let mut choices = [0, 1].map(|side: usize| {
            let inputs = (side as u32 * labels[0].inputs.len() as u32..).zip(&labels[side].inputs);
            inputs.map(|(number, input)| Choice { range: input.range, number }).collect::<Vec<_>>()
        });
        for side in 0..2 {
            for (at, input) in labels[side].inputs.iter().enumerate() {
                match keys[1 - side].iter().position(|key| *key == keys[side][at]) {
                    Some(other) if side == 0 => {
                        let [old, new] = self.common_values([*input, labels[1].inputs[other]])?;
                        choices[0][at].range = old;
                        choices[1][other] = Choice { range: new, ..choices[0][at] };
                    }
                    // What a version does when a read fails is open unless it tests for that.
                    None if self.systems[side]
                        .status(input)
                        .is_some_and(|it| it != InputStatus::Ready) =>
                    {
                        return None;
                    }
                    _ => {}
                }
            }
        }
        Some(choices)
    }

    /// Numbers go by value. Where one side reads text, inputs go by name.
    fn common_values(&self, inputs: [Input; 2]) -> Option<[Range; 2]> {
        let is_text = |side: usize| {
            self.systems[side].code.sites[inputs[side].site as usize].ty == Type::Symbol
        };
        if !is_text(0) && !is_text(1) {
            let [a, b] = inputs.map(|input| input.range);
            return a.clamp(b.lo, b.hi).filter(|_| a.may_meet(b)).map(|both| [both; 2]);
        }
        let sites = inputs.map(|input| input.site);
        let mut pairs = (0..2).flat_map(|side| {
            let values = self.systems[side]
                .alphabet
                .ranges(sites[side], true)
                .iter()
                .map(|range| range.nearest_to_zero());
            values.filter_map(move |value| {
                let twin =
                    self.twin(side, sites, value).or_else(|| self.stranger(1 - side, sites))?;
                Some(if side == 0 { [value, twin] } else { [twin, value] })
            })
        });
        pairs
            .find(|values| (0..2).all(|side| inputs[side].range.contains(values[side])))
            .map(|values| values.map(Range::single))
    }

    /// The other side's input of the same name.
    fn twin(&self, side: usize, sites: [u32; 2], value: i64) -> Option<i64> {
        let (own, other) = (self.systems[side], self.systems[1 - side]);
        let aliases = own.names.input_aliases(&own.program, sites[side], value);
        let is_alike = self.systems[0].program.language == self.systems[1].program.language;
        let exact = || other.program.symbols.find(&aliases[0]);
        if is_alike {
            exact()
        } else {
            aliases
                .iter()
                .find_map(|name| other.names.input_called(&other.program, sites[1 - side], name))
        }
    }

    /// An input of this side that it does not tell apart, and that the other side has no name for.
    fn stranger(&self, side: usize, sites: [u32; 2]) -> Option<i64> {
        let system = self.systems[side];
        let site = &system.code.sites[sites[side] as usize];
        let values = system
            .alphabet
            .ranges(sites[side], true)
            .iter()
            .flat_map(|range| [range.nearest_to_zero(), range.hi]);
        let is_plain = |value: &i64| match site.ty {
            Type::Symbol => *value == system.program.symbols.other(),
            _ => !system.usage.role(site.slot).points.contains(value),
        };
        values.filter(is_plain).find(|&value| self.twin(side, sites, value).is_none())
    }
}
