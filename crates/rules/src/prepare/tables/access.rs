//! Where code reads a table, or takes the address of a row.

use wherefore_program::{
    BlockId, Expr, ExprId, Pointers, ProcId, Procedure, Program, Site, Type, VarId,
};

pub(super) struct Finder<'a> {
    pub(super) program: &'a Program,
    pub(super) pointers: &'a Pointers<'a>,
    pub(super) table: VarId,
}

#[derive(Clone)]
pub(super) struct Access {
    pub(super) table: VarId,
    pub(super) procedure: ProcId,
    pub(super) block: BlockId,
    /// The statement, or one more than the last for the terminator.
    pub(super) at: usize,
    /// The place that is read, or the pointer.
    pub(super) whole: ExprId,
    pub(super) is_read: bool,
    /// An offset into the table, or a pointer.
    pub(super) address: ExprId,
    /// Whether that can lead nowhere but into the table.
    pub(super) is_certain: bool,
    /// It is evaluated only if these conditions have these values.
    pub(super) way: Vec<(ExprId, bool)>,
}

impl Finder<'_> {
    /// In the order of the source.
    pub(super) fn accesses(&self, procedure: ProcId) -> Vec<Access> {
        let (own, mut found) = (&self.program.procedures[procedure], Vec::new());
        for block in own.block_order(Procedure::ENTRY) {
            let statements = &own.blocks[block].statements;
            for at in 0..=statements.len() {
                let mut roots = Vec::new();
                match statements.get(at) {
                    Some(statement) => statement.action.for_each_operand(|it| roots.push(it)),
                    None => roots.extend(own.blocks[block].terminator.operand()),
                }
                let mut note = |whole, address, way: &[_]| {
                    let is_pointer = self.program.exprs.ty(address) == Type::Pointer;
                    found.push(Access {
                        table: self.table,
                        procedure,
                        block,
                        at,
                        whole,
                        is_read: whole != address,
                        address,
                        is_certain: !is_pointer || self.pointers.targets(address).len() == 1,
                        way: way.to_vec(),
                    });
                };
                for root in roots {
                    self.visit(root, &mut Vec::new(), &mut note);
                    if self.leads_into_table(root) {
                        note(root, root, &[]);
                    }
                }
            }
        }
        found
    }

    pub(super) fn leads_into_table(&self, id: ExprId) -> bool {
        self.program.exprs.ty(id) == Type::Pointer
            && self.pointers.targets(id).contains(&Site::Variable(self.table))
    }

    /// The offset or the pointer at which an expression reads the table.
    pub(super) fn address_of_read(&self, id: ExprId) -> Option<ExprId> {
        match self.program.exprs[id] {
            Expr::Cell(variable, offset) if variable == self.table => Some(offset),
            Expr::Deref(pointer) if self.leads_into_table(pointer) => Some(pointer),
            _ => None,
        }
    }

    fn visit(
        &self,
        id: ExprId,
        way: &mut Vec<(ExprId, bool)>,
        note: &mut impl FnMut(ExprId, ExprId, &[(ExprId, bool)]),
    ) {
        let expr = self.program.exprs[id];
        for (at, operand) in expr.operands().enumerate() {
            let condition = match (expr, at) {
                (Expr::And(condition, _) | Expr::Select { condition, .. }, 1) => {
                    Some((condition, true))
                }
                (Expr::Or(condition, _), 1) | (Expr::Select { condition, .. }, 2) => {
                    Some((condition, false))
                }
                _ => None,
            };
            way.extend(condition);
            self.visit(operand, way, note);
            way.truncate(way.len() - usize::from(condition.is_some()));
        }
        if let Some(address) = self.address_of_read(id) {
            note(id, address, way);
        }
    }
}
