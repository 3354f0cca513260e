//! A program, analysed and compiled as a rule system.

use wherefore_ltl::Formula;
use wherefore_program::{ErrorId, ExprId, Program, Type};
use wherefore_source::{Diagnostic, Sources, Span};
use wherefore_system::Location;

use crate::alphabet::{Alphabet, Mapping, Names};
use crate::code::{Code, Node, Op, Part, Pc, RuleId, Slot, State, Usage, compile};
use crate::prepare::{Reactor, Scan, Start, parse_condition, prepare};
use crate::range::Range;
use crate::step::{Input, Label, Mark};

/// A label has one bit for each.
const MAX_CONDITIONS: usize = 128;

#[derive(Clone, Debug, Default)]
pub struct Settings {
    pub scan: Option<Scan>,
    pub mapping: Option<Mapping>,
    /// The names that a property file declares.
    pub inputs: Vec<String>,
    pub outputs: Vec<String>,
    /// Only runs that satisfy these count.
    pub assumptions: Vec<Formula>,
}

#[derive(Debug)]
pub struct RuleSystem {
    pub(crate) program: Program,
    pub(crate) sources: Sources,
    pub(crate) reactor: Reactor,
    pub(crate) start: Start,
    pub(crate) code: Code,
    pub(crate) state: State,
    pub(crate) usage: Usage,
    pub(crate) names: Names,
    pub(crate) alphabet: Alphabet,
    /// The atoms that are about variables, in the order of their bits.
    pub(crate) conditions: Vec<(String, ExprId)>,
    pub(crate) assumptions: Vec<Formula>,
}

impl RuleSystem {
    /// `formulas` are all that will be checked, since their atoms decide what a step must show.
    pub fn new<'f>(
        mut program: Program,
        sources: &Sources,
        settings: &'f Settings,
        formulas: impl IntoIterator<Item = &'f Formula>,
    ) -> Result<Self, Diagnostic> {
        let reactor = prepare(&mut program, settings.scan.as_ref())?;
        let start = Start::new(&program, reactor)?;
        let (mut conditions, mut spans, mut atoms) =
            (Vec::<(String, ExprId)>::new(), Vec::new(), Vec::new());
        for atom in formulas.into_iter().chain(&settings.assumptions).flat_map(Formula::atoms) {
            if atoms.contains(&atom.text) || conditions.iter().any(|known| known.0 == atom.text) {
                continue;
            }
            match parse_condition(&mut program, &start, reactor.entry, (&atom.text, atom.span))? {
                Some(_) if conditions.len() == MAX_CONDITIONS => {
                    let message =
                        format!("there are more than {MAX_CONDITIONS} conditions on variables");
                    return Err(Diagnostic::error(atom.span, message)
                        .with_help("check fewer properties at a time"));
                }
                Some(condition) => {
                    conditions.push((atom.text.clone(), condition));
                    spans.push((condition, atom.span));
                }
                None => atoms.push(atom.text.clone()),
            }
        }
        let code = compile(&program, reactor, &start, &spans)?;
        let (state, usage) = {
            let state = State::of(&code);
            let usage = Usage::of(&program, &start, &code, &state);
            (state, usage)
        };
        let names = Names::new(&program, (&start, &code, &state, &usage), settings, atoms);
        let alphabet = Alphabet::new(&program, &start, &code, &usage, &names);
        let (sources, assumptions) = (sources.clone(), settings.assumptions.clone());
        Ok(Self {
            program,
            sources,
            reactor,
            start,
            code,
            state,
            usage,
            names,
            alphabet,
            conditions,
            assumptions,
        })
    }

    /// With 0 for a cell that has no value.
    pub(crate) fn initial_state(&self) -> Vec<i64> {
        let cells = self.state.slots.iter().map(|&slot| self.code.layout.cells[slot as usize]);
        cells.map(|cell| cell.initial.unwrap_or(0)).collect()
    }

    pub(crate) fn initial_box(&self) -> Vec<Range> {
        let cells = self.state.slots.iter().map(|&slot| self.code.layout.cells[slot as usize]);
        cells.map(|cell| cell.initial.map_or(Range::of_type(cell.ty), Range::single)).collect()
    }

    /// All that a position of the state could hold.
    pub(crate) fn whole_range(&self, position: usize) -> Range {
        Range::of_type(self.code.layout.cells[self.state.slots[position] as usize].ty)
    }

    pub(crate) fn cuts(&self, position: usize) -> &[i64] {
        &self.usage.role(self.state.slots[position]).cuts
    }

    /// The amounts by which a position moves, if it is only ever reset or moved a little.
    pub(crate) fn counter_steps(&self, position: usize) -> Option<&[u64]> {
        self.usage.counters.get(&self.state.slots[position]).map(Vec::as_slice)
    }

    /// Whether an input can be copied into the slot, or compared with it.
    pub(crate) fn holds_input(&self, slot: Slot) -> bool {
        self.code.sites.iter().any(|site| self.usage.are_grouped(site.slot, slot))
    }

    /// Of the branches that a step has taken, the last that tests an input, or else the last. One
    /// that only checks whether reading has worked, or that a reference is not null, does not count.
    pub(crate) fn main_rule(&self, label: &Label) -> Option<RuleId> {
        let code = &self.code;
        let is_check = |id: &RuleId| {
            let rule = code.rules[*id as usize];
            matches!(code.ops[rule.otherwise as usize], Op::Stop(_) | Op::Reject)
                || code.sites.iter().any(|site| {
                    (site.at..site.at + 3).contains(&rule.at)
                        && self.location(code.spans[site.at as usize])
                            == self.location(code.spans[rule.at as usize])
                })
        };
        let fired = label
            .marks
            .iter()
            .filter_map(|mark| if let Mark::Fired(rule) = *mark { Some(rule) } else { None });
        fired.filter(|id| !is_check(id)).max_by_key(|&rule| self.tests_input(rule))
    }

    /// False if no step can have a variable, an input or an output of this name.
    pub fn may_know(&self, name: &str) -> bool {
        let bare = name.strip_prefix('o').unwrap_or(name);
        let texts = self.code.prints.iter().flatten();
        self.conditions.iter().any(|known| known.0 == name)
            || (0..self.code.sites.len() as u32)
                .any(|site| self.names.input_called(&self.program, site, name).is_some())
            || self
                .names
                .fixed()
                .chain((1..=26).flat_map(|number| self.names.output_aliases(&number.to_string())))
                .any(|known| known == name)
            || [name, bare].iter().any(|text| {
                self.program.symbols.find(text).is_some() || text.parse::<i64>().is_ok()
            })
            || texts.into_iter().any(|part| {
                matches!(part, Part::Text(text) if text.contains(bare))
                    || matches!(part, Part::String(_) | Part::Character(..))
            })
    }

    fn tests_input(&self, rule: RuleId) -> bool {
        let mut found = false;
        self.code.walk(Node::Guard(self.code.rules[rule as usize].guard), &mut |node| {
            found |= self.code.slot_read(node).is_some_and(|slot| self.holds_input(slot));
        });
        found
    }

    pub(crate) fn variable_name(&self, position: usize) -> String {
        let address = self.code.layout.cells[self.state.slots[position] as usize].address;
        address.map(|address| self.start.name(&self.program, address)).unwrap_or_default()
    }

    /// A name that no other position has.
    pub(crate) fn unique_name(&self, position: usize) -> String {
        let name = self.variable_name(position);
        match (1..position).filter(|&earlier| self.variable_name(earlier) == name).count() {
            0 => name,
            namesakes => format!("{name}#{}", namesakes + 1),
        }
    }

    /// A name for one value, or the bounds of several.
    pub(crate) fn input_text(&self, Input { site, range }: Input) -> String {
        let name = self.names.input_name(&self.program, site, range.lo);
        let channel = name.rfind('=').map_or("", |at| &name[..=at]);
        match self.code.sites[site as usize].ty {
            _ if range.is_single() => name,
            Type::Symbol => format!("{channel}other"),
            _ => format!("{channel}{}..{}", range.lo, range.hi),
        }
    }

    pub(crate) fn location(&self, span: Span) -> Option<Location> {
        Location::of(span, &self.sources)
    }

    pub(crate) fn place(&self, span: Span) -> String {
        self.location(span).map_or_else(|| "an unknown place".into(), |at| at.to_string())
    }

    /// The id of the property that says that this error is never reached.
    pub(crate) fn error_id(&self, error: ErrorId) -> String {
        let site = &self.program.errors[error];
        let by_line = || format!("assert:{}", self.location(site.span).map_or(0, |at| at.line));
        site.label.clone().unwrap_or_else(by_line)
    }

    /// Why nothing can be shown about runs that come to this operation.
    pub(crate) fn obstacle(&self, pc: Pc) -> String {
        format!(
            "cannot follow {} at {}",
            self.code.obstacle(pc),
            self.place(self.code.spans[pc as usize])
        )
    }
}
