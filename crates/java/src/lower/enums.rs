//! Enums: each constant is the symbol of its name.

use std::sync::Arc;

use rustc_hash::FxHashMap;
use wherefore_program::{
    CompareOp, Enumeration, Expr, ExprId, Initial, Shape, Type, VarId, Variable,
};
use wherefore_source::Span;

use super::Lowering;
use super::names::Owner;
use super::types::{Base, JavaType, Value};
use crate::Result;
use crate::syntax::tree::{ClassId, EnumConstant, Name, NodeId, NodeKind};

impl<'u> Lowering<'u> {
    pub(super) fn constants(&self, class: ClassId) -> &'u [EnumConstant] {
        self.unit.class(class).constants.as_deref().unwrap_or_default()
    }

    pub(super) fn enum_constant(&mut self, class: ClassId, name: Name) -> Option<Value> {
        let is_known = self.constants(class).iter().any(|constant| constant.name == name);
        is_known.then(|| {
            self.use_constants(class);
            Value { expr: self.named_symbol(name), ty: Base::Enum(class).into() }
        })
    }

    fn use_constants(&mut self, class: ClassId) {
        self.need_class(class);
        self.accesses.constants.insert((self.body.method, class));
    }

    /// The ordinal of an enum with one constant does not look at the value.
    pub(super) fn evaluated_for_ordinal(&mut self, node: NodeId, value: Value) -> Value {
        match value.ty.base {
            Base::Enum(class) if self.constants(class).len() > 1 => value,
            _ => self.evaluated(node, value),
        }
    }

    pub(super) fn named_symbol(&mut self, name: Name) -> ExprId {
        *self.enum_constants.entry(name).or_insert_with(|| {
            let text = &self.unit.names[name];
            let symbol = self.program.symbols.intern(text);
            self.program.exprs.named_constant(text, symbol, Type::Symbol)
        })
    }

    pub(super) fn construct_constants(&mut self, class: ClassId) -> Result<()> {
        let declared = self.unit.class(class);
        let is_plain = self.unit.methods[declared.instance_initialiser].body.is_empty()
            && self.survey.methods[&(class, declared.name)]
                .iter()
                .all(|&constructor| self.unit.methods[constructor].body.is_empty());
        for constant in self.constants(class) {
            let this =
                Value { expr: self.named_symbol(constant.name), ty: Base::Enum(class).into() };
            let arguments = self.unit.list(constant.arguments);
            if !is_plain || !arguments.is_empty() {
                self.invoke(class, declared.name, Some(this), arguments, constant.span)?;
            }
        }
        self.accesses.constructing.push((class, self.needs[self.body.method].clone()));
        Ok(())
    }

    pub(super) fn ordinal(&mut self, class: ClassId, value: ExprId, ty: Type) -> ExprId {
        let Some((_, others)) = self.constants(class).split_last() else {
            return self.constant(0, ty).expr;
        };
        let mut result = self.constant(others.len() as i64, ty).expr;
        for (ordinal, constant) in others.iter().enumerate().rev() {
            let constant = self.named_symbol(constant.name);
            let is_this = self.compare(CompareOp::Equal, value, constant);
            let ordinal = self.constant(ordinal as i64, ty).expr;
            result = self.select(is_this, ordinal, result);
        }
        result
    }

    /// A constant's cell of a table, without an index that changes: a condition must have none.
    pub(super) fn chosen_cell(
        &mut self,
        class: ClassId,
        value: ExprId,
        table: VarId,
        ty: JavaType,
    ) -> ExprId {
        let mut result = self.program.exprs.constant(0, ty.stored());
        for (ordinal, constant) in (0..).zip(self.constants(class)) {
            let (constant, index) =
                (self.named_symbol(constant.name), self.constant(ordinal, Type::Index));
            let is_this = self.compare(CompareOp::Equal, value, constant);
            let cell = self.add(Expr::Cell(table, index.expr), ty.stored());
            result = self.select(is_this, cell, result);
        }
        result
    }

    /// Lets a variable that is an input take the constants of its enum, and no other symbol.
    pub(super) fn attach_enumerations(&mut self) {
        let mut known = FxHashMap::default();
        for (variable, class) in std::mem::take(&mut self.enum_variables) {
            let enumeration = known.entry(class).or_insert_with(|| {
                let names = self.constants(class).iter().map(|it| &self.unit.names[it.name]);
                let constants = names.map(|name| (name.into(), self.program.symbols.intern(name)));
                Arc::new(Enumeration { constants: constants.collect() })
            });
            self.program.variables[variable].enumeration = Some(enumeration.clone());
        }
    }

    /// The enum, if the node is a call of its `values()`.
    pub(super) fn listed_enum(&mut self, node: NodeId) -> Result<Option<ClassId>> {
        let NodeKind::Call(callee, arguments) = self.unit.node(node).kind else { return Ok(None) };
        let is_values = |name: Name| {
            &self.unit.names[name] == "values" && !self.survey.is_declared[name.index()]
        };
        let class = match self.unit.node(callee).kind {
            _ if !self.unit.list(arguments).is_empty() => return Ok(None),
            NodeKind::Name(name) if is_values(name) => self.body.class,
            NodeKind::Member(outer, name) if is_values(name) && !self.has_effects(outer) => {
                let Owner::Class(class) = self.owner(outer)? else { return Ok(None) };
                class
            }
            _ => return Ok(None),
        };
        Ok(self.unit.class(class).constants.is_some().then_some(class))
    }

    /// The value of a node that, if it is an array, is neither changed nor kept.
    pub(super) fn looked_at(&mut self, node: NodeId) -> Result<Value> {
        match self.listed_enum(node)? {
            Some(class) => Ok(self.shared_constants(class)),
            None => self.value(node),
        }
    }

    /// `values()`, where the array may be kept.
    pub(super) fn all_constants(&mut self, class: ClassId, span: Span) -> Result<Value> {
        let shared = self.shared_constants(class);
        if !self.precautions.copied.contains(&class) {
            self.accesses.kept_constants.push(class);
            return Ok(shared);
        }
        let count = self.constant(self.constants(class).len() as i64, Type::Index).expr;
        let copy = self.allocate(shared.ty, Shape::Scalar(Type::Symbol), count, span);
        for (index, constant) in (0..).zip(self.constants(class)) {
            let (index, symbol) =
                (self.constant(index, Type::Index).expr, self.named_symbol(constant.name));
            let cell = self.cell(copy, index, span)?;
            self.assign(cell.expr, symbol, span);
        }
        Ok(copy)
    }

    /// One array for all calls of `values()`, so that a loop around one does not fill the heap.
    fn shared_constants(&mut self, class: ClassId) -> Value {
        self.use_constants(class);
        let table = self.enum_tables.get(&class).copied().unwrap_or_else(|| {
            let constants = self.constants(class);
            let cells = (0..).zip(constants).map(|(at, it)| (at, self.named_symbol(it.name)));
            let initial = Initial::Cells(cells.collect());
            let shape =
                Shape::Array(Shape::Scalar(Type::Symbol).into(), Some(constants.len() as u64));
            let table = Variable::new("$values", Span::NONE, shape, None);
            self.program.variables.push(Variable { initial, address_taken: true, ..table })
        });
        self.enum_tables.insert(class, table);
        let ty = JavaType { base: Base::Enum(class), dimensions: 1 };
        Value { expr: self.add(Expr::Address(table), Type::Pointer), ty }
    }

    /// `valueOf`.
    pub(super) fn constant_by_name(&mut self, class: ClassId, name: NodeId) -> Result<Value> {
        let (text, span) = (self.value_as(name, Base::Text.into())?, self.span(name));
        let text = self.evaluated(name, text);
        self.use_constants(class);
        self.require_non_null(name, text);
        let end = self.body.blocks.new_block();
        // One branch for each constant, so that the result is a constant and not a line of input.
        let result = self.temporary(Base::Enum(class).into()).1;
        for constant in self.constants(class) {
            let constant = self.named_symbol(constant.name);
            let is_this = self.compare(CompareOp::Equal, text.expr, constant);
            let otherwise = self.when(is_this, span);
            self.assign(result.expr, constant, span);
            self.body.blocks.goto(end);
            self.body.blocks.enter(otherwise);
        }
        self.library_throws("IllegalArgumentException", span);
        self.body.blocks.enter(end);
        Ok(result)
    }
}
