//! The syntax tree to the Program form. Method `n` of the file becomes procedure `n`.

mod arrays;
mod calls;
mod conditions;
mod enums;
mod expressions;
mod faults;
mod fields;
mod formats;
mod input;
mod jumps;
mod library;
mod lines;
mod loading;
mod names;
mod nulls;
mod numbers;
mod objects;
mod observed;
mod operators;
mod printing;
mod start;
mod statements;
mod strings;
mod switches;
mod types;

use rustc_hash::{FxHashMap, FxHashSet};
use wherefore_program::{
    Action, BlockBuilder, ConditionRequest, Expr, ExprId, Language, ProcId, Procedure, Program,
    Shape, Type, VarId, Variable,
};
use wherefore_source::{Diagnostic, Span};

use crate::Result;
use crate::audit::{Notes, Precautions};
use crate::survey::{Survey, Watchers, side_effects};
use crate::syntax::Nesting;
use crate::syntax::tree::{ClassId, MethodId, Name, NodeId, NodeKind, Role, Unit};
use faults::Ending;
use fields::Storage;
use jumps::Frame;
use loading::Accesses;
use names::Local;
use types::{Base, JavaType, Value};

/// The function by which rule systems report error number N.
pub(crate) const ERROR_FUNCTION: &str = "__VERIFIER_error";

struct Lowering<'u> {
    unit: &'u Unit<'u>,
    survey: &'u Survey<'u>,
    /// By node.
    effects: Vec<bool>,
    /// By node: the same without the tests that were added, so whether it may change anything.
    writes: Vec<bool>,
    /// By node, once it is lowered: whether Java calls it a constant expression.
    is_constant: Vec<bool>,
    precautions: &'u Precautions,
    /// Those, and the ones that turn out to be missing.
    wanted: Precautions,
    may_throw: FxHashSet<Name>,
    runs_to_string: bool,
    /// Whether a reader, or a line that is parsed, may be null before any input.
    has_unset_reader: bool,
    has_null_line: bool,
    /// For each variable that holds a line as a number, the one that says what the line is.
    contents: FxHashMap<ExprId, ExprId>,
    hidden_globals: FxHashMap<&'static str, VarId>,
    /// The type of the numbers that a `Scanner` reads.
    number_read: Option<Type>,
    program: Program,
    notes: Notes,
    nesting: Nesting,
    /// By field, once it has been needed.
    fields: Vec<Option<Storage>>,
    /// By name: the string with this text.
    texts: Vec<Option<ExprId>>,
    enum_constants: FxHashMap<Name, ExprId>,
    enum_tables: FxHashMap<ClassId, VarId>,
    /// The record of each class of a hierarchy that has one object.
    sole_objects: FxHashMap<ClassId, VarId>,
    /// The parameters and fields whose type is an enum.
    enum_variables: Vec<(VarId, ClassId)>,
    /// The number of the exception that is on its way, or 0.
    thrown: ExprId,
    /// The exceptions that travel, with their numbers.
    escapes: Vec<(i64, Ending, Span)>,
    /// By method: the methods and static initialisers that it needs.
    needs: Vec<Vec<MethodId>>,
    accesses: Accesses,
    /// Every local and parameter that has a name.
    declared: Vec<(VarId, Local)>,
    body: Body,
}

/// The method that is being lowered.
#[derive(Default)]
struct Body {
    method: MethodId,
    class: ClassId,
    this: Option<Value>,
    blocks: BlockBuilder,
    locals: Vec<VarId>,
    scope: Vec<Local>,
    frames: Vec<Frame>,
    watchers: Watchers,
    /// The locals that may get a null at the end of the input. The audit must see each use.
    lines: FxHashSet<ExprId>,
    /// Whether it is a condition from outside, in which `==` compares the texts of strings.
    is_outside: bool,
    /// Whether that condition looks into an enum value that may be null.
    uses_null: bool,
}

pub(crate) fn program<'u>(
    unit: &'u Unit<'u>,
    survey: &'u Survey<'u>,
    precautions: &'u Precautions,
    conditions: ConditionRequest,
) -> Result<(Program, Notes, Precautions)> {
    let mut program = Program { language: Language::Java, ..Program::default() };
    let thrown = Variable::new("$thrown", Span::NONE, Shape::Scalar(Type::I32), None);
    let thrown = program.exprs.add(Expr::Var(program.variables.push(thrown)), Type::I32);
    let marked: Vec<NodeId> = precautions.nullable.union(&precautions.impure).copied().collect();
    let runs_to_string =
        unit.names.find("toString").is_some_and(|it| survey.is_declared[it.index()]);
    let mut lowering = Lowering {
        unit,
        survey,
        effects: side_effects(unit, survey, &marked),
        writes: if runs_to_string { side_effects(unit, survey, &[]) } else { Vec::new() },
        is_constant: vec![false; unit.nodes.len()],
        precautions,
        wanted: precautions.clone(),
        may_throw: survey.may_throw(unit, &precautions.throwers),
        runs_to_string,
        has_unset_reader: false,
        has_null_line: !survey.parsed.is_empty()
            && unit.nodes.iter().any(|node| matches!(node.kind, NodeKind::Null)),
        contents: FxHashMap::default(),
        hidden_globals: FxHashMap::default(),
        number_read: None,
        program,
        notes: Notes::default(),
        nesting: Nesting::default(),
        fields: vec![None; unit.fields.len()],
        texts: vec![None; unit.names.count()],
        enum_constants: FxHashMap::default(),
        enum_tables: FxHashMap::default(),
        sole_objects: FxHashMap::default(),
        enum_variables: Vec::new(),
        accesses: Accesses::default(),
        declared: Vec::new(),
        thrown,
        escapes: Vec::new(),
        needs: vec![Vec::new(); unit.methods.len()],
        body: Body::default(),
    };
    for field in 0..unit.fields.len() {
        lowering.storage(field)?;
    }
    for method in 0..unit.methods.len() {
        match lowering.method(method) {
            Err(error) if !survey.may_run[method] => lowering.leave_out(method, &error),
            other => other?,
        }
    }
    lowering.start()?;
    lowering.check_loading()?;
    lowering.compile_conditions(conditions);
    lowering.attach_enumerations();
    lowering.describe_boundary();
    Ok((lowering.program, lowering.notes, lowering.wanted))
}

impl Lowering<'_> {
    fn method(&mut self, id: MethodId) -> Result<()> {
        let (unit, method) = (self.unit, &self.unit.methods[id]);
        let watchers = self.survey.exceptions.watchers[id].clone();
        self.body = Body { method: id, class: method.class, watchers, ..Body::default() };
        if !method.is_static {
            self.body.this = Some(self.receiver_parameter(method.class)?);
        }
        let name = &unit.names[method.name];
        let (entry, is_scanned) = (self.survey.entry(id), self.survey.is_scanned(id));
        if entry.is_some() && !method.is_static && !self.is_sole(method.class) {
            return Err(crate::unsupported(
                method.span,
                "a scan of a class that has several objects",
            ));
        }
        for parameter in &method.parameters {
            let ty = self.declared_type(parameter)?;
            let value = self.declare(parameter.name, parameter.span, ty);
            // What the platform supplies is a number.
            if is_scanned && self.contents.remove(&value.expr).is_some() {
                self.body.locals.swap_remove(self.body.locals.len() - 2);
            }
            self.note_possible_input(self.body.locals[self.body.locals.len() - 1], ty, is_scanned);
        }
        let parameters = std::mem::take(&mut self.body.locals);
        let is_error = name == ERROR_FUNCTION;
        let name = match method.role {
            Role::Method(_) if let Some(entry) = entry => entry.name.clone(),
            Role::Method(_) if self.survey.is_entry_name(name) => {
                format!("{}::{name}", &unit.names[unit.class(method.class).name])
            }
            Role::Method(_) => name.to_owned(),
            Role::Constructor => {
                self.initialise_instance(method)?;
                name.to_owned()
            }
            Role::Initialiser if method.is_static => {
                let parent = self.survey.hierarchy.parents[method.class as usize];
                parent.into_iter().for_each(|parent| self.need_class(parent));
                self.construct_constants(method.class)?;
                format!("{name}.<static>")
            }
            Role::Initialiser => format!("{name}.<fields>"),
        };
        // A call of it is an error by its name. Its body would only add a second, nameless one.
        if entry.is_some() && self.may_throw.contains(&method.name) {
            self.outermost_body(method)?;
        } else if !is_error {
            self.block(&method.body)?;
        }
        let result = self.result_type(id)?;
        let result = (result.base != Base::Void).then(|| result.stored());
        self.finish_procedure(Procedure {
            name,
            span: method.span,
            parameters,
            result,
            ..Procedure::default()
        });
        Ok(())
    }

    /// A method that no run calls need not be modelled.
    fn leave_out(&mut self, id: MethodId, cause: &Diagnostic) {
        (self.body, self.nesting) = (Body { method: id, ..Body::default() }, Nesting::default());
        self.give_up(cause.message(), cause.span);
        let span = self.unit.methods[id].span;
        self.finish_procedure(Procedure { name: "$unused".into(), span, ..Procedure::default() });
    }

    /// A platform may set any parameter or field; `is_supplied` says that it sets this one.
    fn note_possible_input(&mut self, variable: VarId, ty: JavaType, is_supplied: bool) {
        match ty.base {
            _ if ty.dimensions > 0 => {}
            Base::Enum(class) => self.enum_variables.push((variable, class)),
            Base::Text if is_supplied => self.notes.supplied.push(variable),
            _ => {}
        }
    }

    fn finish_procedure(&mut self, header: Procedure) -> ProcId {
        let Body { blocks, locals, .. } = std::mem::take(&mut self.body);
        self.program.procedures.push(Procedure { blocks: blocks.finish(), locals, ..header })
    }

    /// The one instance of a class needs no parameter.
    fn receiver_parameter(&mut self, class: ClassId) -> Result<Value> {
        match self.is_sole(class) {
            true => self.sole_instance(class),
            false => Ok(self.new_local("this".into(), Span::NONE, self.class_type(class)).1),
        }
    }

    fn new_local(&mut self, name: String, span: Span, ty: JavaType) -> (VarId, Value) {
        let (stored, owner) = (ty.stored(), Some(ProcId::from(self.body.method)));
        let content =
            ty.is(Base::Digits).then(|| self.temporary(Base::Primitive(Type::U8).into()).1);
        let variable = Variable::new(ty.variable_name(name), span, Shape::Scalar(stored), owner);
        let id = self.program.variables.push(variable);
        self.body.locals.push(id);
        let expr = self.add(Expr::Var(id), stored);
        self.body.lines.extend((ty.is(Base::Text) && self.precautions.input_ends).then_some(expr));
        self.contents.extend(content.map(|content| (expr, content.expr)));
        (id, Value { expr, ty })
    }

    fn is_temporary(&self, expr: ExprId) -> bool {
        matches!(self.program.exprs[expr], Expr::Var(it) if self.program.variables[it].is_temporary())
    }

    fn temporary(&mut self, ty: JavaType) -> (VarId, Value) {
        self.new_local(format!("${}", self.body.locals.len()), Span::NONE, ty)
    }

    /// The value as it is now, whatever is assigned later.
    fn snapshot(&mut self, value: Value, span: Span) -> Value {
        if self.constant_of(value).is_some() {
            return value;
        }
        let copy = self.temporary(value.ty).1;
        self.assign(copy.expr, value.expr, span);
        copy
    }

    fn assign(&mut self, target: ExprId, value: ExprId, span: Span) {
        if let Some(&target) = self.contents.get(&target) {
            let value = self.content_of(value);
            self.body.blocks.push(Action::Assign { target, value }, Span::NONE);
        }
        self.body.blocks.push(Action::Assign { target, value }, span);
    }

    /// Goes on where the condition is true. Returns the block for when it is false.
    fn when(&mut self, condition: ExprId, span: Span) -> wherefore_program::BlockId {
        let blocks = &mut self.body.blocks;
        let (then, otherwise) = (blocks.new_block(), blocks.new_block());
        blocks.branch(condition, then, otherwise, span);
        blocks.enter(then);
        otherwise
    }

    #[inline]
    fn add(&mut self, expr: Expr, ty: Type) -> ExprId {
        self.program.exprs.add(expr, ty)
    }

    fn constant(&mut self, number: i64, ty: Type) -> Value {
        Value { expr: self.program.exprs.constant(number, ty), ty: Base::Primitive(ty).into() }
    }

    fn constant_of(&self, value: Value) -> Option<i64> {
        self.program.exprs.as_constant(value.expr)
    }

    fn symbol(&mut self, name: Name) -> ExprId {
        *self.texts[name.index()].get_or_insert_with(|| {
            let symbol = self.program.symbols.intern(&self.unit.names[name]);
            self.program.exprs.constant(symbol, Type::Symbol)
        })
    }

    fn span(&self, node: NodeId) -> Span {
        self.unit.node(node).span
    }

    /// A condition from outside is refused if it turns out to have any.
    fn has_effects(&self, node: NodeId) -> bool {
        self.effects[node as usize] && !self.body.is_outside
    }
}
