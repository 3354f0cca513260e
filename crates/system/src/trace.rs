//! The one trace type of all languages. Its fields are part of the JSON report.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use wherefore_source::{Sources, Span};

/// A line of a file.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Location {
    pub file: String,
    pub line: u32,
}

impl Location {
    pub fn of(span: Span, sources: &Sources) -> Option<Self> {
        let position = sources.position(span)?;
        Some(Self { file: position.file.path.display().to_string(), line: position.line })
    }

    /// `None` for text that an option has given.
    pub fn on_disk(span: Span, sources: &Sources) -> Option<Self> {
        Self::of(span, sources).filter(|_| sources.position(span).is_some_and(|at| at.file.on_disk))
    }
}

impl std::fmt::Display for Location {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(formatter, "{}:{}", self.file, self.line)
    }
}

/// A finite run, or a lasso: a run whose last steps repeat for ever.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Trace {
    /// The values of global variables before the first step, where the front end gives them.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub initial: Vec<Change>,
    pub steps: Vec<Step>,
    /// The index of the first step that repeats.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub loop_start: Option<usize>,
    /// The index of the step after which no continuation could satisfy the formula.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub breaking_step: Option<usize>,
    /// For a loop that does not return to the very same state: ranges that it maps into
    /// themselves. Variables that are not listed keep the value they have at `loop_start`.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub recurrent_set: Vec<VariableRange>,
    /// What happens after the last step, such as the error that is reached.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub end: Option<String>,
}

impl Trace {
    /// With every repeat written out. `None` if those are too many.
    pub fn input_names(&self) -> Option<Vec<String>> {
        const MAX_REPEATED: usize = 100_000;
        let repeated = |step: &Step| step.repeats.unwrap_or(0).saturating_mul(step.inputs.len());
        let steps = self.steps.iter().flat_map(|step| std::iter::repeat_n(step, step.count()));
        let names = steps.flat_map(|step| &step.inputs).map(|choice| choice.name.clone());
        let count = self.steps.iter().map(repeated).fold(0, usize::saturating_add);
        (count <= MAX_REPEATED).then(|| names.collect())
    }
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Step {
    /// Who moves: a process, a module or a function.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub actor: Option<String>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub inputs: Vec<Choice>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub outputs: Vec<String>,
    /// The rule or statement that runs.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub location: Option<Location>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub text: Option<String>,
    /// Only the variables that change.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub changes: Vec<Change>,
    /// The scopes whose variables are gone before this step's changes.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub ended_scopes: Vec<String>,
    /// If it stands for several steps in a row, their number. Each has these inputs and outputs, and
    /// the changes are those of all together.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub repeats: Option<usize>,
}

impl Step {
    /// The number of steps that it stands for.
    pub fn count(&self) -> usize {
        self.repeats.unwrap_or(1)
    }
}

/// A value that the environment supplies.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Choice {
    /// The name that people and formulas use.
    pub name: String,
    /// The text that the program reads.
    pub value: String,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Change {
    pub variable: String,
    pub value: String,
    /// The call or the process that owns the variable. Absent for a global one.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub scope: Option<String>,
}

impl Change {
    pub fn global(variable: String, value: String) -> Self {
        Self { variable, value, scope: None }
    }
}

/// The values `min`, `min + stride`, ... `max` of a variable.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct VariableRange {
    pub variable: String,
    pub min: i64,
    pub max: i64,
    pub stride: u64,
}

/// A run that a language's reference semantics have followed to a violation. A type that
/// implements it has no constructor but that replay.
pub trait Replayed {
    fn steps(&self) -> usize;

    /// It is asked only if there is room for it.
    fn trace(&self, sources: &Sources) -> Result<Trace, String>;
}
