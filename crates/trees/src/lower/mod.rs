//! A fault tree as guarded commands in continuous time.
//!
//! The `layout` says what matters and how it falls apart. Each basic event has some `steps`, in which
//! the gates see it as in `moment`, and its dependents follow in a `cascade`. A static tree gets plain
//! steps, and its events keep their `laws`.

mod cascade;
mod dialect;
mod laws;
mod layout;
mod moment;
mod steps;
mod terms;

use wherefore_commands::{Commands, Field, Office, Term, TreeFacts, Type, Variable};
use wherefore_source::Diagnostic;
use wherefore_system::{Assumption, Budget, Failure};

use crate::tree::{Event, FaultTree, Kind};
use laws::TreeLaws;
use layout::Layout;
use terms::Terms;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Purpose {
    Explain,
    /// The commands alone must be the tree, as a Markov chain.
    Check,
}

pub struct Lowered {
    pub commands: Commands,
    /// By element: whether it has failed. Parts that no longer matter to the hazards are dropped, so
    /// only the hazards have one, unless the tree is static.
    pub failed: Vec<Option<Term>>,
    pub facts: TreeFacts,
    pub assumptions: Vec<Assumption>,
}

/// What a variable of an element is for.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Slot {
    /// The element has failed just if this has its greatest value.
    Own,
    /// Of a gate: it has failed by this arc.
    Forced(usize),
    /// Of a gate that is a spare: it has been in use.
    Awake,
}

struct Lowering<'a> {
    layout: Layout<'a>,
    budget: &'a Budget,
    terms: Terms,
    variables: Vec<Variable>,
    /// By element.
    slots_of: Vec<Vec<(Slot, usize)>>,
    drops_parts: bool,
    model: Commands,
    events: u32,
    offices: Vec<Office>,
    has_open_order: bool,
    /// For a static tree: the event of each rule.
    laws: Option<Vec<usize>>,
}

impl FaultTree {
    pub fn lower(
        &self,
        hazards: &[usize],
        purpose: Purpose,
        budget: &Budget,
    ) -> Result<Lowered, Failure> {
        let layout = Layout::new(self, hazards);
        if purpose == Purpose::Explain {
            return Lowering::new(layout, purpose, budget)?.finish(hazards, purpose);
        }
        let tree = self.with_rates(&layout.is_relevant)?;
        Lowering::new(Layout::new(&tree, hazards), purpose, budget)?.finish(hazards, purpose)
    }
}

impl<'a> Lowering<'a> {
    fn new(layout: Layout<'a>, purpose: Purpose, budget: &'a Budget) -> Result<Self, Diagnostic> {
        let is_static = |element: usize| match layout.kind(element) {
            Kind::Event(Event::Rated(rates)) => {
                rates.phases == 1 && rates.repair == 0.0 && rates.failure > 0.0
            }
            Kind::Event(Event::Initial(chance)) => *chance > 0.0,
            kind => !kind.has_memory() && !kind.is_constraint(),
        };
        let is_static = purpose == Purpose::Explain
            && layout.arcs.is_empty()
            && layout.relevant().all(is_static);
        let model = Commands {
            kind: wherefore_commands::Kind::Ctmc,
            variables: Vec::new(),
            modules: vec![String::new(); layout.regions.len()],
            commands: Vec::new(),
            groups: Vec::new(),
            rules: Vec::new(),
            initial: None,
            rewards: Vec::new(),
        };
        let mut lowering = Self {
            budget,
            terms: Terms::default(),
            variables: Vec::new(),
            slots_of: vec![Vec::new(); layout.parents.len()],
            drops_parts: !is_static && !layout.has_repair && layout.is_monotone(),
            model,
            events: 0,
            offices: Vec::new(),
            has_open_order: false,
            laws: is_static.then(Vec::new),
            layout,
        };
        for (region, elements) in lowering.layout.regions.clone().into_iter().enumerate() {
            lowering.model.modules[region] =
                lowering.layout.tree.name(elements[elements.len() - 1]).into();
            elements.into_iter().try_for_each(|element| lowering.declare(element))?;
        }
        Ok(lowering)
    }

    fn declare(&mut self, element: usize) -> Result<(), Diagnostic> {
        let (layout, inputs) = (&self.layout, self.layout.inputs(element));
        let mut slots = Vec::from_iter(match layout.kind(element) {
            Kind::Event(_) if self.laws.is_some() => Some((Slot::Own, Type::Bool, 1)),
            Kind::Event(Event::Rated(rates)) if rates.phases > 1 => {
                Some((Slot::Own, Type::Int, rates.phases as usize))
            }
            // It has not been tossed, works, or has failed.
            Kind::Event(Event::Initial(_)) => Some((Slot::Own, Type::Int, 2)),
            Kind::Event(_) | Kind::PriorityOr => Some((Slot::Own, Type::Bool, 1)),
            Kind::PriorityAnd | Kind::Spare => Some((Slot::Own, Type::Int, inputs.len())),
            _ => None,
        });
        if layout.spare_gates_of(element).filter(|&gate| layout.inputs(gate)[0] == element).count()
            > 1
        {
            let message = "this is the first input of two spare gates, and only one can use it";
            return Err(Diagnostic::error(layout.tree.elements[element].span, message));
        }
        if !matches!(layout.kind(element), Kind::Event(_)) {
            let arcs = layout.arcs.iter().enumerate().filter(|it| it.1.dependent == element);
            slots.extend(arcs.map(|(index, _)| (Slot::Forced(index), Type::Bool, 1)));
            let is_spare =
                layout.spare_gates_of(element).any(|gate| layout.inputs(gate)[0] != element);
            let has_exposed = inputs.iter().any(|&it| layout.is_exposed[it]);
            slots.extend((is_spare && has_exposed && !layout.has_repair).then_some((
                Slot::Awake,
                Type::Bool,
                1,
            )));
        }
        for (slot, of_type, high) in slots {
            let name = match slot {
                Slot::Own => layout.tree.name(element).to_owned(),
                Slot::Forced(arc) => format!(
                    "{} by {}",
                    layout.tree.name(element),
                    layout.tree.name(layout.arcs[arc].dependency)
                ),
                Slot::Awake => format!("{} in use", layout.tree.name(element)),
            };
            let field = Field::after(self.variables.last().map(|it| it.field), 0, high as i32);
            self.slots_of[element].push((slot, self.variables.len()));
            self.variables.push(Variable {
                name,
                of_type,
                field,
                high: high as i32,
                initial: 0,
                module: layout.region_of[element],
            });
        }
        Ok(())
    }

    fn slot(&self, element: usize, wanted: Slot) -> Option<usize> {
        self.slots_of[element].iter().find(|it| it.0 == wanted).map(|it| it.1)
    }

    fn finish(mut self, hazards: &[usize], purpose: Purpose) -> Result<Lowered, Failure> {
        self.add_rules()?;
        let (layout, mut failed) = (&self.layout, vec![None; self.slots_of.len()]);
        for region in 0..layout.regions.len() {
            self.start_of(region)
                .failed
                .into_iter()
                .for_each(|(element, term)| failed[element] = Some(term));
        }
        for gate in layout.relevant().filter(|&it| layout.region_of[it].is_none()) {
            let inputs = layout.inputs(gate).iter().filter_map(|&it| failed[it].clone()).collect();
            failed[gate] = Some(self.terms.gate(layout.kind(gate), inputs));
        }
        if self.laws.is_none() {
            (0..failed.len()).filter(|it| !hazards.contains(it)).for_each(|it| failed[it] = None);
        }
        if purpose == Purpose::Check && self.drops_parts {
            // Once all hazards hold, they do for ever.
            let is_over = self.terms.all(hazards.iter().filter_map(|&it| failed[it].clone()));
            self.model
                .commands
                .iter_mut()
                .for_each(|command| command.guard.push(self.terms.not(&is_over)));
        }
        let assumptions = self.choices().into_iter().map(Assumption::Dialect).collect();
        let laws = self
            .laws
            .map(|events| TreeLaws::new(layout.tree, &events, layout.is_monotone()))
            .transpose()?;
        let facts = TreeFacts {
            offices: self.offices,
            has_open_order: self.has_open_order,
            laws: laws.map(|it| Box::new(it) as _),
        };
        Ok(Lowered {
            commands: Commands { variables: self.variables, ..self.model },
            failed,
            facts,
            assumptions,
        })
    }
}
