//! A sufficient test that nothing has leaked: a variable points straight to each allocated object.

use wherefore_program::Site;
use wherefore_program::interpret::Fault;
use wherefore_smt::Term;

use super::Builder;

impl Builder<'_> {
    pub(super) fn find_leaks(&mut self, locals_count: bool) {
        let program = self.subject.program;
        let allocations = program.allocations(&self.plan.used);
        for site in allocations {
            let is_root = |holder: &Site| match *holder {
                Site::Variable(id) => program.variables[id].owner.is_none_or(|owner| {
                    let is_retired = self.retired.contains(&id);
                    locals_count && owner == self.procedure && !is_retired
                }),
                _ => false,
            };
            let roots = Vec::from_iter(self.pointers.holders_of(site).into_iter().filter(is_root));
            let roots: Vec<_> = roots.into_iter().flat_map(|it| self.objects(it)).collect();
            let bases = roots.iter().flat_map(|it| &it.columns).map(|it| it.object);
            let bases: Vec<Term> = bases.filter(|&it| !self.flow.terms.is_array(it)).collect();
            for object in self.objects(site) {
                let is_alive = self.is_alive(&object);
                let mut excuses = vec![self.flow.terms.not(is_alive)];
                for &base in &bases {
                    excuses.push(self.flow.terms.equal(self.draft.get(base), object.number));
                }
                let is_kept = self.flow.terms.or(excuses);
                self.require(is_kept, Fault::Leak);
            }
        }
    }
}
