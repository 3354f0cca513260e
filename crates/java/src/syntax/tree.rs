//! The syntax tree of all files of a program. Expressions lie in one vector, each after its operands.

use wherefore_source::Span;

use super::token::Names;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct Name(pub u32);

impl Name {
    pub(crate) fn index(self) -> usize {
        self.0 as usize
    }
}

pub(crate) type NodeId = u32;
/// Indices into the vectors of a [`Unit`].
pub(crate) type ClassId = u32;
pub(crate) type MethodId = usize;
pub(crate) type FieldId = usize;
pub(crate) type GuardId = u32;

/// A run of [`Unit::lists`], after its length.
#[derive(Clone, Copy, Debug)]
pub(crate) struct List(pub u32);

#[derive(Default)]
pub(crate) struct Unit<'s> {
    pub names: Names<'s>,
    pub nodes: Vec<Node>,
    pub lists: Vec<NodeId>,
    pub switches: Vec<Switch>,
    pub classes: Vec<Class>,
    pub fields: Vec<Field>,
    pub methods: Vec<Method>,
    /// Calls by the name of the method, and each `new` by the name of the class.
    pub calls: Vec<Site>,
    pub creations: Vec<Site>,
    pub throws: Vec<Throw>,
    pub guards: Vec<Guard>,
    pub paths: Vec<Path>,
    pub files: Vec<File>,
    pub conditions: Vec<crate::Result<OutsideCondition>>,
}

#[derive(Default)]
pub(crate) struct File {
    pub package: Vec<Name>,
    pub imports: Vec<Import>,
    /// What it writes where only a class can stand, each with its parts.
    pub types: std::collections::BTreeSet<Vec<Name>>,
    pub nodes: std::ops::Range<NodeId>,
}

pub(crate) struct Import {
    /// Without a `*` at the end.
    pub parts: Vec<Name>,
    pub is_static: bool,
    pub is_wildcard: bool,
}

/// Who may use a member.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(crate) enum Access {
    Private,
    #[default]
    Package,
    Protected,
    Public,
}

/// An expression that a formula has given.
pub(crate) struct OutsideCondition {
    pub root: NodeId,
    pub nodes: std::ops::Range<NodeId>,
}

impl Unit<'_> {
    #[inline]
    pub(crate) fn node(&self, id: NodeId) -> &Node {
        &self.nodes[id as usize]
    }

    pub(crate) fn list(&self, List(start): List) -> &[NodeId] {
        &self.lists[start as usize + 1..][..self.lists[start as usize] as usize]
    }

    /// The receiver and the name, if the node is a call such as `a.b()`.
    pub(crate) fn plain_call(&self, id: NodeId) -> Option<(NodeId, &str)> {
        let NodeKind::Call(callee, arguments) = self.node(id).kind else { return None };
        let NodeKind::Member(receiver, name) = self.node(callee).kind else { return None };
        self.list(arguments).is_empty().then(|| (receiver, &self.names[name]))
    }

    /// `text` for `text.trim()`, and otherwise the node itself.
    pub(crate) fn untrimmed(&self, id: NodeId) -> NodeId {
        self.plain_call(id).filter(|call| call.1 == "trim").map_or(id, |call| call.0)
    }

    /// The argument, if the node is a call of `Integer.parseInt`.
    pub(crate) fn parsed_text(&self, id: NodeId) -> Option<NodeId> {
        let NodeKind::Call(callee, arguments) = self.node(id).kind else { return None };
        let NodeKind::Member(class, name) = self.node(callee).kind else { return None };
        let is_parse = &self.names[name] == "parseInt"
            && matches!(self.node(class).kind, NodeKind::Name(it) if &self.names[it] == "Integer");
        <[NodeId; 1]>::try_from(self.list(arguments)).ok().filter(|_| is_parse).map(|it| it[0])
    }

    /// From the inside out.
    pub(crate) fn guards_from(&self, first: Option<GuardId>) -> impl Iterator<Item = &Guard> {
        let guard = |id: Option<GuardId>| Some(&self.guards[id? as usize]);
        std::iter::successors(guard(first), move |inner| guard(inner.outer))
    }

    /// The class, and then those around it.
    pub(crate) fn enclosing(&self, id: ClassId) -> impl Iterator<Item = ClassId> {
        std::iter::successors(Some(id), |&class| self.class(class).outer)
    }

    pub(crate) fn package_of(&self, id: ClassId) -> &[Name] {
        &self.files[self.class(id).file].package
    }

    pub(crate) fn class(&self, id: ClassId) -> &Class {
        &self.classes[id as usize]
    }
}

#[derive(Clone, Copy)]
pub(crate) struct Site {
    pub name: Name,
    pub method: u32,
    pub in_loop: bool,
    pub guard: Option<GuardId>,
}

/// The `catch` clauses of a `try`, or its `finally`, as seen from the code that they cover.
#[derive(Default)]
pub(crate) struct Guard {
    pub outer: Option<GuardId>,
    pub caught: Vec<Name>,
    pub is_finally: bool,
}

/// The name of a class with its package or its outer classes.
pub(crate) struct Path {
    pub first: Name,
    pub last: Name,
    pub span: Span,
    pub is_import: bool,
    pub file: usize,
}

pub(crate) struct Throw {
    pub value: NodeId,
    pub method: MethodId,
    pub guard: Option<GuardId>,
}

pub(crate) struct Class {
    pub name: Name,
    pub span: Span,
    pub outer: Option<ClassId>,
    pub file: usize,
    pub parent: Option<Name>,
    /// Those that it implements, or that an interface extends.
    pub interfaces: Vec<Name>,
    pub is_interface: bool,
    pub is_abstract: bool,
    /// `None` unless it is an enum.
    pub constants: Option<Vec<EnumConstant>>,
    pub static_initialiser: MethodId,
    pub instance_initialiser: MethodId,
}

pub(crate) struct EnumConstant {
    pub name: Name,
    pub span: Span,
    pub arguments: List,
}

/// Without its package or outer class.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct TypeName {
    pub name: Name,
    pub dimensions: u8,
}

/// A field, a parameter or a local.
pub(crate) struct Declaration {
    pub name: Name,
    pub span: Span,
    pub ty: TypeName,
    pub is_final: bool,
    pub value: Option<NodeId>,
}

pub(crate) struct Field {
    pub class: ClassId,
    pub is_static: bool,
    pub is_volatile: bool,
    pub access: Access,
    pub declaration: Declaration,
}

#[derive(Clone, Copy)]
pub(crate) enum Role {
    /// With its result.
    Method(TypeName),
    Constructor,
    /// The initial values of fields and the initialiser blocks, in order.
    Initialiser,
}

/// Constructors and initialisers go by the name of their class.
pub(crate) struct Method {
    pub name: Name,
    pub span: Span,
    pub class: ClassId,
    pub role: Role,
    pub is_static: bool,
    pub is_abstract: bool,
    pub access: Access,
    /// The enum constant in whose body it stands.
    pub constant: Option<Name>,
    pub parameters: Vec<Declaration>,
    pub body: Vec<Statement>,
}

pub(crate) struct Statement {
    pub kind: StatementKind,
    pub span: Span,
}

pub(crate) enum StatementKind {
    Expression(NodeId),
    Locals(Vec<Declaration>),
    InitialiseField(FieldId),
    Block(Vec<Statement>),
    /// A whole chain of `else if`, which may be very long.
    If(Vec<(NodeId, Statement)>, Option<Box<Statement>>),
    Loop(Box<Loop>),
    ForEach(Box<(Declaration, Statement)>, NodeId),
    Switch(usize),
    Labelled(Name, Box<Statement>),
    Break(Option<Name>),
    Continue(Option<Name>),
    Yield(NodeId),
    Return(Option<NodeId>),
    /// An index into [`Unit::throws`].
    Throw(usize),
    Try(Box<Try>),
    /// With its message.
    Assert(NodeId, Option<NodeId>),
}

pub(crate) struct Loop {
    pub start: Vec<Statement>,
    pub condition: Option<NodeId>,
    pub tests_first: bool,
    pub body: Statement,
    pub updates: Vec<Statement>,
}

pub(crate) struct Switch {
    pub selector: NodeId,
    pub cases: Vec<Case>,
}

/// An arrow case's body ends with the `break` or `yield` that the arrow implies.
pub(crate) struct Case {
    pub labels: Vec<NodeId>,
    pub is_default: bool,
    pub body: Vec<Statement>,
}

pub(crate) struct Try {
    pub resources: Vec<Declaration>,
    pub body: Vec<Statement>,
    pub catches: Vec<Catch>,
    pub finally: Option<Vec<Statement>>,
}

pub(crate) struct Catch {
    pub classes: Vec<Name>,
    pub variable: Name,
    pub span: Span,
    pub body: Vec<Statement>,
}

#[derive(Clone, Copy)]
pub(crate) struct Node {
    pub kind: NodeKind,
    pub span: Span,
}

#[derive(Clone, Copy)]
pub(crate) enum NodeKind {
    Int(i32),
    Long(i64),
    Character(u16),
    Boolean(bool),
    Text(Name),
    Null,
    This,
    Super,
    Name(Name),
    Member(NodeId, Name),
    Index(NodeId, NodeId),
    /// The first node is a `Name`, a `Member`, `This` or `Super`.
    Call(NodeId, List),
    New(Name, List),
    /// With the lengths that are given.
    NewArray(TypeName, List),
    /// `{1, 2}`. With `new int[]` in front, it is the operand of a `Cast`.
    Elements(List),
    Cast(TypeName, NodeId),
    InstanceOf(NodeId, Name),
    /// The same, with the variable that it declares.
    Pattern(NodeId, Name, Name),
    Prefix(Prefix, NodeId),
    Binary(Operator, NodeId, NodeId),
    Conditional(NodeId, NodeId, NodeId),
    Assign(Option<Operator>, NodeId, NodeId),
    Step {
        operator: Operator,
        target: NodeId,
        is_postfix: bool,
    },
    Switch(usize),
}

impl NodeKind {
    pub(crate) fn is_literal(self) -> bool {
        use NodeKind::{Boolean, Character, Int, Long, Null, Text};
        matches!(self, Int(_) | Long(_) | Character(_) | Boolean(_) | Text(_) | Null)
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Prefix {
    Plus,
    Minus,
    Complement,
    Not,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Operator {
    Or,
    And,
    BitOr,
    BitXor,
    BitAnd,
    Equal,
    NotEqual,
    Less,
    LessEqual,
    Greater,
    GreaterEqual,
    ShiftLeft,
    ShiftRight,
    UnsignedShiftRight,
    Add,
    Subtract,
    Multiply,
    Divide,
    Remainder,
}
