//! What can be asked of a model.

use wherefore_ltl::Formula;
use wherefore_source::{Diagnostic, Sources, Span};
use wherefore_system::Flags;

use crate::program::{Expr, Probe};
use crate::run::{Fault, Machine};

#[derive(Clone, Debug)]
pub struct Property {
    pub id: String,
    pub demand: Demand,
    pub span: Span,
    pub formula: Option<String>,
    pub description: Option<&'static str>,
    /// References in it that may not mean what was intended.
    pub doubts: Vec<Diagnostic>,
}

#[derive(Clone, Debug)]
pub enum Demand {
    /// No assertion fails, and every statement that is reached has a meaning.
    Assertions,
    EndStates,
    Temporal(Temporal),
    /// The claim with this number among the proctypes accepts no run.
    Never(u32),
    /// It cannot be checked, for this reason.
    Unsupported(Diagnostic),
}

#[derive(Clone, Debug)]
pub struct Temporal {
    pub formula: Formula,
    /// In the order of the formula's.
    pub(crate) atoms: Vec<Expr>,
    /// Whether a run that ends repeats its last state. If not, it counts for nothing.
    pub(crate) stutters: bool,
    pub(crate) has_next: bool,
    /// The `p` of each conjunct `[] (p -> ...)`, with its text. There are at most 64.
    pub(crate) triggers: Vec<(Expr, String)>,
}

impl Demand {
    /// The flag of the states that violate it.
    pub fn flag(&self) -> Flags {
        match self {
            Self::Assertions => Flags::FAILURE,
            Self::EndStates => Flags::DEADLOCK,
            _ => Flags::REFUTED,
        }
    }

    pub fn formula(&self) -> Option<&Formula> {
        if let Self::Temporal(temporal) = self { Some(&temporal.formula) } else { None }
    }

    pub(crate) fn claim(&self) -> Option<u32> {
        if let Self::Never(claim) = *self { Some(claim) } else { None }
    }
}

impl Temporal {
    pub(crate) fn valuation(&self, machine: &Machine<'_>) -> Result<u64, Fault> {
        self.atoms
            .iter()
            .rev()
            .try_fold(0, |bits, atom| Ok(bits << 1 | u64::from(machine.holds(atom)?)))
    }

    /// `text` has the atom `pN` for the expression `N`.
    pub(crate) fn new(text: &str, expressions: Vec<Expr>) -> Result<Self, Diagnostic> {
        let mut sources = Sources::default();
        let file = sources.add("formula", text);
        let formula = wherefore_ltl::parse(&sources, sources.file(file).span())?;
        let indices =
            formula.atoms().iter().filter_map(|atom| atom.text[1..].parse::<usize>().ok());
        let atoms = indices.map(|index| expressions[index].clone()).collect();
        Ok(Self {
            formula,
            atoms,
            stutters: true,
            has_next: text.contains('X'),
            triggers: Vec::new(),
        })
    }
}

impl Property {
    fn built_in(id: &str, description: &'static str, demand: Demand) -> Self {
        Self {
            id: id.into(),
            demand,
            span: Span::NONE,
            formula: None,
            description: Some(description),
            doubts: Vec::new(),
        }
    }

    fn of_cycles(text: &str, probe: Probe, stutters: bool) -> Demand {
        let temporal =
            Temporal::new(text, vec![Expr::probe(probe)]).expect("the formula is well formed");
        Demand::Temporal(Temporal { stutters, ..temporal })
    }

    pub(crate) fn safety() -> [Self; 2] {
        [
            Self::built_in(
                "assertions",
                "no assertion fails, and no statement is invalid",
                Demand::Assertions,
            ),
            Self::built_in(
                "end-states",
                "processes stop only at their end or an end label",
                Demand::EndStates,
            ),
        ]
    }

    pub(crate) fn acceptance() -> Self {
        let demand = Self::of_cycles("F G !p0", Probe::Accepting, true);
        Self::built_in("acceptance", "no run keeps passing an accept label, or ends at one", demand)
    }

    pub fn non_progress() -> Self {
        let demand = Self::of_cycles("G F !p0", Probe::NonProgress, false);
        Self::built_in("non-progress", "every cycle passes a progress label", demand)
    }
}
