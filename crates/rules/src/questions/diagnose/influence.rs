//! The rules that no requirement constrains: those outside the backward slice of all formulas and
//! assertions. The slice takes no account of the order of statements, so it can only be too large.

use std::collections::BTreeMap;

use rustc_hash::{FxHashMap, FxHashSet};
use wherefore_graph::Dominators;
use wherefore_ltl::Formula;
use wherefore_program::{
    Action, BlockId, Expr, ExprId, Pointers, ProcId, Procedure, Site, Stream, Terminator,
};
use wherefore_system::{Answer, Entry, Evidence, Failure, Violation};

use super::findings::Findings;
use crate::circuit::may_print_letter;
use crate::code::RuleId;
use crate::prepare::{Values, is_failed_check};
use crate::range::Range;
use crate::{Property, RuleSystem};

const METHOD: &str = "the flow of values and of control through the program";
const WHOLE: Range = Range::between(0, i64::MAX);

type Point = (ProcId, BlockId);

/// A write, or any other deed that may matter.
struct Deed {
    block: Point,
    /// The expressions whose values it uses.
    reads: Vec<ExprId>,
    /// The procedure whose result it takes.
    takes: Option<ProcId>,
}

struct Slice<'a> {
    system: &'a RuleSystem,
    pointers: Pointers<'a>,
    values: Values<'a>,
    /// The writes that are not yet known to matter.
    writers: FxHashMap<Site, Vec<(Range, usize)>>,
    deeds: Vec<Deed>,
    pending: Vec<usize>,
    /// For each block, the branches that decide whether it runs, each with the way that leads to it.
    controllers: FxHashMap<Point, Vec<(BlockId, bool)>>,
    callers: FxHashMap<ProcId, Vec<Point>>,
    needed_cells: FxHashSet<(Site, Range)>,
    needed_blocks: FxHashSet<Point>,
    /// The ways out of branches that lead to something that matters.
    needed_ways: FxHashSet<(Point, bool)>,
}

impl Evidence for Slice<'_> {
    fn method(&self) -> String {
        METHOD.into()
    }
}

pub(super) fn report(findings: &Findings, properties: &[Property]) -> Result<(), Failure> {
    let formulas = Vec::from_iter(properties.iter().filter_map(Property::formula));
    if formulas.is_empty() {
        return Ok(());
    }
    let description = Some("every rule can affect some formula or assertion".into());
    let question = Entry { description, ..Entry::new("unconstrained-rules") };
    findings.results.put(question.clone());
    let slice = Slice::of(findings.inquiry.system, &formulas);
    let mut matters = BTreeMap::new();
    for (rule, place) in (0..).zip(&findings.rules.places) {
        findings.inquiry.budget.check()?;
        if let Some(place) = place.filter(|it| it.row.is_none()) {
            *matters.entry(place).or_default() |= slice.has(rule);
        }
    }
    matters.retain(|_, matters: &mut bool| !*matters);
    let found = |method: &str| Answer::Violated(Violation::untraced(method));
    for &place in matters.keys() {
        let text = format!("{} can affect no formula or assertion", findings.rules.name(place));
        findings
            .results
            .put(findings.entry("unconstrained", &[place], text).answered(found(METHOD)));
    }
    findings.results.put(match matters.len() {
        0 => question.holds(&slice),
        count => question.answered(found(&format!("{count} found, listed below"))),
    });
    Ok(())
}

impl<'a> Slice<'a> {
    fn of(system: &'a RuleSystem, formulas: &[&Formula]) -> Self {
        let (program, entry) = (&system.program, system.reactor.entry);
        let used = program.call_order(entry);
        let (writers, deeds, pending, controllers, callers) = Default::default();
        let (needed_cells, needed_blocks, needed_ways) = Default::default();
        let mut this = Self {
            system,
            pointers: Pointers::new(program, &used),
            values: Values::new(program, entry),
            writers,
            deeds,
            pending,
            controllers,
            callers,
            needed_cells,
            needed_blocks,
            needed_ways,
        };
        for &id in &used {
            this.find_controllers(id);
            program.procedures[id]
                .block_order(Procedure::ENTRY)
                .into_iter()
                .for_each(|it| this.gather((id, it)));
        }
        let atoms = formulas.iter().flat_map(|formula| formula.atoms());
        for bit in atoms.filter_map(|atom| system.atoms.bit_of(&atom.text)) {
            this.need_value(system.atoms.conditions[bit].holds);
        }
        while let Some(deed) = this.pending.pop() {
            let Deed { block, takes, .. } = this.deeds[deed];
            std::mem::take(&mut this.deeds[deed].reads)
                .into_iter()
                .for_each(|it| this.need_value(it));
            takes.into_iter().for_each(|callee| this.need_cells(Site::Result(callee), WHOLE));
            this.need_block(block);
        }
        this
    }

    /// A rule matters by what it does, or by keeping something that matters from being done.
    fn has(&self, rule: RuleId) -> bool {
        let system = self.system;
        let leads_on = |rule: RuleId, way| {
            system.code.origins[rule as usize]
                .is_none_or(|it| self.needed_ways.contains(&(it, way)))
        };
        let chain = system.code.chain_from(rule);
        let is_excluded = |&other: &RuleId| {
            let [a, b] = [rule, other].map(|it| system.code.rules[it as usize].is_case);
            (a && b) || system.are_disjoint(rule, other)
        };
        let hinders = || {
            leads_on(chain[chain.len() - 1], false)
                || chain[1..].iter().any(|it| leads_on(*it, true) && !is_excluded(it))
        };
        leads_on(rule, true) || (leads_on(rule, false) && hinders())
    }

    /// Control dependence, within one round of the main loop.
    fn find_controllers(&mut self, id: ProcId) {
        let blocks = &self.system.program.procedures[id].blocks;
        let end = blocks.len();
        let ways = |block: BlockId| {
            let next = blocks[block].terminator.successors();
            let kept = next.filter(|&it| !is_failed_check(blocks, block, it));
            let turns = |it| self.system.reactor.turns_at(id, it);
            Vec::from_iter(kept.map(|it| if turns(it) { end } else { it.index() }))
        };
        let mut sources = vec![Vec::new(); end + 1];
        for (block, next) in blocks.ids().map(|it| (it.index(), ways(it))) {
            sources[end].extend(next.is_empty().then_some(block));
            next.into_iter().for_each(|it| sources[it].push(block));
        }
        let later = Dominators::new(end + 1, end, |it| sources[it].iter().copied());
        for block in blocks.ids() {
            let (Ok([then, otherwise]), join) =
                (<[_; 2]>::try_from(ways(block)), later.parent(block.index()))
            else {
                continue;
            };
            for (start, way) in [(then, true), (otherwise, false)] {
                let region = std::iter::successors(Some(start), |&it| later.parent(it));
                for inner in region.take_while(|&it| Some(it) != join && it != end) {
                    self.controllers.entry((id, inner.into())).or_default().push((block, way));
                }
                // A way that never ends matters as the end of the run does.
                if start != end && later.parent(start).is_none() {
                    self.deeds.push(Deed {
                        block: (id, start.into()),
                        reads: Vec::new(),
                        takes: None,
                    });
                    self.pending.push(self.deeds.len() - 1);
                }
            }
        }
    }

    /// Lists the writes of a block, and takes in what matters of itself.
    fn gather(&mut self, point @ (procedure, id): Point) {
        let (system, program) = (self.system, &self.system.program);
        let block = &program.procedures[procedure].blocks[id];
        let variable = |it| vec![(Site::Variable(it), WHOLE)];
        for action in block.statements.iter().map(|it| &it.action) {
            let mut reads = Vec::from_iter(
                action.target().into_iter().flat_map(|it| program.exprs[it].operands()),
            );
            action.for_each_operand(|it| reads.push(it));
            let (mut cells, mut takes) =
                (action.target().map_or(Vec::new(), |it| self.cells(it)), None);
            let mut matters = false;
            match *action {
                Action::Call { callee, result, .. } => {
                    self.callers.entry(callee).or_default().push(point);
                    for (&parameter, argument) in
                        program.procedures[callee].parameters.iter().zip(reads.drain(..))
                    {
                        self.add(
                            Deed { block: point, reads: vec![argument], takes },
                            variable(parameter),
                            false,
                        );
                    }
                    (cells, takes) = (result.map_or(Vec::new(), variable), Some(callee));
                }
                Action::Declare { variable: it, .. } => cells = variable(it),
                Action::Clobber { pointer } => {
                    cells =
                        self.pointers.targets(pointer).into_iter().map(|it| (it, WHOLE)).collect();
                }
                Action::Print { stream: Stream::Output, ref pieces } => {
                    matters = may_print_letter(system, pieces);
                }
                Action::Input { .. } => {
                    matters = procedure == system.reactor.entry && self.is_named(id)
                }
                Action::Assume { .. } => matters = true,
                _ => {}
            }
            self.add(Deed { block: point, reads, takes }, cells, matters);
        }
        let reads = Vec::from_iter(block.terminator.operand());
        let (cells, matters) = match block.terminator {
            Terminator::Return(_) => {
                (vec![(Site::Result(procedure), WHOLE)], procedure == system.reactor.entry)
            }
            Terminator::Fail(_) | Terminator::Exit | Terminator::Unsupported(_) => {
                (Vec::new(), true)
            }
            _ => return,
        };
        self.add(Deed { block: point, reads, takes: None }, cells, matters);
    }

    /// Whether a formula names a value of the input that starts this block.
    fn is_named(&self, block: BlockId) -> bool {
        let RuleSystem { code, atoms, names, program, .. } = self.system;
        let mut sites = (0..).zip(&code.sites).filter(|it| it.1.block == block);
        sites.any(|(site, _)| {
            atoms.letters.iter().any(|it| names.input_called(program, site, &it.text).is_some())
        })
    }

    fn add(&mut self, deed: Deed, cells: Vec<(Site, Range)>, matters: bool) {
        for (site, offsets) in cells {
            self.writers.entry(site).or_default().push((offsets, self.deeds.len()));
        }
        self.pending.extend(matters.then_some(self.deeds.len()));
        self.deeds.push(deed);
    }

    /// What a place may be. Of the two analyses, only the coarse one knows all objects.
    fn cells(&self, place: ExprId) -> Vec<(Site, Range)> {
        let (sites, offsets) = (self.pointers.places(place), self.values.places(place));
        sites.into_iter().map(|site| (site, offsets.get(&site).copied().unwrap_or(WHOLE))).collect()
    }

    fn need_value(&mut self, root: ExprId) {
        let mut places = Vec::new();
        self.system.program.exprs.walk(root, &mut |id, expr| {
            places.extend(
                matches!(expr, Expr::Var(_) | Expr::Cell(..) | Expr::Deref(_)).then_some(id),
            );
        });
        for (site, offsets) in Vec::from_iter(places.into_iter().flat_map(|it| self.cells(it))) {
            self.need_cells(site, offsets);
        }
    }

    fn need_cells(&mut self, site: Site, offsets: Range) {
        if let Some(writers) = self.writers.get_mut(&site)
            && self.needed_cells.insert((site, offsets))
        {
            self.pending.extend(writers.extract_if(.., |it| it.0.may_meet(offsets)).map(|it| it.1));
        }
    }

    fn need_block(&mut self, first: Point) {
        let mut blocks = vec![first];
        while let Some(point @ (procedure, _)) = blocks.pop() {
            if !self.needed_blocks.insert(point) {
                continue;
            }
            blocks.extend(self.callers.remove(&procedure).unwrap_or_default());
            for (branch, way) in self.controllers.remove(&point).unwrap_or_default() {
                self.needed_ways.insert(((procedure, branch), way));
                let test = &self.system.program.procedures[procedure].blocks[branch].terminator;
                if !self.needed_ways.contains(&((procedure, branch), !way)) {
                    test.operand().into_iter().for_each(|it| self.need_value(it));
                }
                blocks.push((procedure, branch));
            }
        }
    }
}
