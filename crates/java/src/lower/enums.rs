//! Enums: each constant is the symbol of its name.

use wherefore_program::{CompareOp, Expr, ExprId, Initial, Shape, Type, Variable};
use wherefore_source::Span;

use super::Lowering;
use super::jumps::Exit;
use super::types::{Base, JavaType, Value};
use crate::Result;
use crate::syntax::tree::{ClassId, EnumConstant, Name, NodeId};

impl<'u> Lowering<'u> {
    pub(super) fn constants(&self, class: ClassId) -> &'u [EnumConstant] {
        self.unit.class(class).constants.as_deref().unwrap_or_default()
    }

    pub(super) fn enum_constant(&mut self, class: ClassId, name: Name) -> Option<Value> {
        let is_known = self.constants(class).iter().any(|constant| constant.name == name);
        is_known.then(|| Value { expr: self.named_symbol(name), ty: Base::Enum(class).into() })
    }

    fn named_symbol(&mut self, name: Name) -> ExprId {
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

    /// `values()`. All calls share one array, so that a loop around one does not fill the heap.
    pub(super) fn all_constants(&mut self, class: ClassId) -> Value {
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
        let number = self.constant(self.survey.exceptions.unknown_constant, Type::I32);
        self.assign(self.thrown, number.expr, span);
        self.leave(Exit::Throw, span);
        self.body.blocks.enter(end);
        Ok(result)
    }
}
