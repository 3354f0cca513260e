//! The inputs that a rule system tells apart, and the names of inputs and outputs.

mod atoms;
mod letters;
mod mapping;
mod names;
mod observed;
mod sources;
mod vocabulary;
mod width;

use wherefore_program::{Enumeration, InputSource, InputStatus, Program, Type};

pub use atoms::sort_of;
pub(crate) use atoms::{Atoms, Condition, Conjoiner};
pub(crate) use letters::is_rers_letter;
pub use mapping::Mapping;
pub(crate) use names::{Names, lines};
pub(crate) use observed::{Observed, Template};
pub(crate) use sources::{Key, Origin, keys};
pub(crate) use vocabulary::Vocabulary;

use crate::code::{Code, Site, Usage};
use crate::prepare::Start;
use crate::range::Range;
use crate::tuning::MAX_SINGLE_VALUES;

#[derive(Debug)]
pub(crate) struct Alphabet {
    sites: Vec<SiteValues>,
    /// Whether all values of each range act alike, so that one of them can stand for the rest.
    pub(crate) is_uniform: bool,
}

#[derive(Debug)]
struct SiteValues {
    /// What the environment can supply, by rising value.
    domain: Vec<Range>,
    /// The domain, cut where values start to act differently.
    ranges: Vec<Range>,
    /// Without the ranges that are known to act like an earlier one.
    distinct: Vec<Range>,
    is_enumeration: bool,
}

impl SiteValues {
    fn of_status(site: &Site) -> Self {
        let last = match site.source {
            InputSource::StdinStatus { may_be_malformed: true } => InputStatus::Malformed as i64,
            InputSource::StdinStatus { .. } => InputStatus::Ended as i64,
            InputSource::Choice(_) => 1,
            _ => 0,
        };
        let ranges: Vec<Range> = (0..=last).map(Range::single).collect();
        Self { domain: ranges.clone(), distinct: ranges.clone(), ranges, is_enumeration: false }
    }
}

impl Alphabet {
    pub(crate) fn new(
        program: &Program,
        start: &Start,
        code: &Code,
        usage: &Usage,
        names: &Names,
    ) -> Self {
        let mut is_uniform = true;
        let values = |(index, site): (usize, &Site)| {
            if !site.has_value() {
                return SiteValues::of_status(site);
            }
            let role = usage.role(site.slot);
            let named: Vec<i64> = names.named_inputs(program, index as u32).collect();
            let mut cuts = role.cuts.clone();
            cuts.extend(named.iter().flat_map(|&value| [value, value.saturating_add(1)]));
            cuts.sort_unstable();
            cuts.dedup();
            let enumeration = enumerators(program, start, code, site);
            let is_enumeration = enumeration.is_some() && site.source != InputSource::Entry;
            let whole = bit_field(program, start, code, site).unwrap_or(whole_range(program, site));
            let mut domain = enumeration.unwrap_or_else(|| vec![whole]);
            domain.retain(|&range| whole.includes(range));
            let mut ranges = Vec::new();
            for range in domain.iter().flat_map(|range| range.pieces(&cuts)) {
                if role.is_computed_with && range.count() <= MAX_SINGLE_VALUES {
                    ranges.extend(range.values().map(Range::single));
                } else {
                    is_uniform &= !role.is_computed_with;
                    ranges.push(range);
                }
            }
            let is_told_apart = |range: &Range| {
                range.value().is_some_and(|v| role.points.contains(&v) || named.contains(&v))
            };
            // Searches prefer earlier inputs, and so their traces have few odd values.
            ranges.sort_by_key(|range| (!is_told_apart(range), range.hi < 0));
            let mut distinct = ranges.clone();
            if !role.is_ordered && !role.is_computed_with && !role.is_stored {
                distinct.truncate(ranges.iter().filter(|range| is_told_apart(range)).count() + 1);
            }
            SiteValues { domain, ranges, distinct, is_enumeration }
        };
        let sites = code.sites.iter().enumerate().map(values).collect();
        Self { sites, is_uniform }
    }

    #[inline]
    pub(crate) fn ranges(&self, site: u32, every_input: bool) -> &[Range] {
        let site = &self.sites[site as usize];
        if every_input { &site.ranges } else { &site.distinct }
    }

    pub(crate) fn domain(&self, site: u32) -> &[Range] {
        &self.sites[site as usize].domain
    }

    pub(crate) fn hull(&self, site: u32) -> Range {
        self.domain(site).iter().copied().reduce(Range::join).unwrap_or(Range::single(0))
    }

    /// Whether some input is taken to be one of its enumeration's constants.
    pub(crate) fn trusts_enumerations(&self) -> bool {
        self.sites.iter().any(|site| site.is_enumeration)
    }
}

fn whole_range(program: &Program, site: &Site) -> Range {
    match (site.ty, &site.source) {
        (Type::Symbol, _) => Range::between(1, program.symbols.other()),
        (ty, InputSource::StdinByte) if ty.bits() > 8 => Range::between(0, 255),
        (ty, _) => Range::of_type(ty),
    }
}

/// The values of the bit-field that is read into, if it is one.
fn bit_field(program: &Program, start: &Start, code: &Code, site: &Site) -> Option<Range> {
    let address = code.layout.cells[site.slot as usize].address?;
    let variable = &program.variables[start.variable_of(program, address.object)?];
    let bits = u32::from(variable.traits_at(address.offset as u64)?.bits);
    let count = (1..site.ty.bits().min(63)).contains(&bits).then(|| 1i64 << bits)?;
    let least = if site.ty.is_signed() { -count / 2 } else { 0 };
    Some(Range::between(least, least + count - 1))
}

/// A platform that hands over a value of an enumeration keeps to its constants. Text does not.
fn enumerators(program: &Program, start: &Start, code: &Code, site: &Site) -> Option<Vec<Range>> {
    let enumeration = match &site.source {
        InputSource::Function(_) => result_enumeration(program, site),
        InputSource::Volatile(_)
        | InputSource::Platform(_)
        | InputSource::Entry
        | InputSource::Stored(_)
        | InputSource::Calibration(_) => enumeration(program, start, code, site),
        _ => None,
    };
    let constants = enumeration?.constants.iter().map(|constant| constant.1);
    let values: std::collections::BTreeSet<i64> = constants.collect();
    (!values.is_empty()).then(|| values.into_iter().map(Range::single).collect())
}

fn enumeration<'p>(
    program: &'p Program,
    start: &Start,
    code: &Code,
    site: &Site,
) -> Option<&'p Enumeration> {
    let address = code.layout.cells[site.slot as usize].address?;
    let variable = &program.variables[start.variable_of(program, address.object)?];
    variable.enumeration_at(address.offset as u64).or_else(|| result_enumeration(program, site))
}

fn result_enumeration<'p>(program: &'p Program, site: &Site) -> Option<&'p Enumeration> {
    program.result_enumerations.get(site.source.function()?).map(|it| &**it)
}
