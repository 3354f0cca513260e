//! Which class extends or implements which, and the members that each has from that. Exceptions
//! stand apart, since they are only numbers here.

use rustc_hash::FxHashMap;
use wherefore_source::Diagnostic;

use super::Survey;
use super::exceptions::is_library_exception;
use crate::syntax::tree::{Access, ClassId, FieldId, Method, MethodId, Name, Role, Unit};
use crate::{Result, unsupported};

const MAX_ANCESTORS: usize = 256;

#[derive(Default)]
pub(crate) struct Hierarchy {
    pub parents: Vec<Option<ClassId>>,
    /// By class: itself, its superclasses, and then its interfaces, each before those that it extends.
    pub ancestors: Vec<Vec<ClassId>>,
    /// By class: whether a variable of another class can hold its objects, or the other way round.
    pub is_related: Vec<bool>,
    /// By class: whether a run may make an object of just this class.
    pub is_made: Vec<bool>,
}

impl Hierarchy {
    pub(super) fn new(unit: &Unit<'_>, classes: &FxHashMap<Name, ClassId>) -> Result<Self> {
        let (count, own) = (unit.classes.len(), |name: &Name| classes.get(name).copied());
        let mut this = Self { is_related: vec![false; count], ..Self::default() };
        for class in &unit.classes {
            let names = std::iter::successors(class.parent, |it| unit.class(own(it)?).parent);
            let is_exception =
                names.take(MAX_ANCESTORS).any(|it| is_library_exception(&unit.names[it]));
            this.parents.push(class.parent.as_ref().and_then(own).filter(|_| !is_exception));
        }
        for (id, class) in (0..).zip(&unit.classes) {
            let (mut all, mut next) = (vec![id], 0);
            while let Some(&inner) = all.get(next) {
                let interfaces = unit.class(inner).interfaces.iter().filter_map(own);
                for outer in this.parents[inner as usize].into_iter().chain(interfaces) {
                    if outer == id {
                        return Err(Diagnostic::error(class.span, "this class extends itself"));
                    } else if !all.contains(&outer) {
                        all.push(outer);
                    }
                }
                if all.len() > MAX_ANCESTORS {
                    return Err(unsupported(class.span, "a class with so many ancestors"));
                }
                next += 1;
            }
            let is_plain = class.constants.is_none()
                && class.parent.is_none_or(|it| {
                    this.parents[id as usize].is_some() || &unit.names[it] == "Object"
                });
            if is_plain && (all.len() > 1 || class.is_abstract) {
                all.iter().for_each(|&it| this.is_related[it as usize] = true);
            }
            this.ancestors.push(all);
        }
        let depths = Vec::from_iter(this.ancestors.iter().map(Vec::len));
        for all in &mut this.ancestors {
            all.sort_by_key(|&it| (unit.class(it).is_interface, usize::MAX - depths[it as usize]));
        }
        Ok(this)
    }

    pub(crate) fn is_a(&self, class: ClassId, ancestor: ClassId) -> bool {
        self.ancestors[class as usize].contains(&ancestor)
    }

    /// The classes of the objects that a variable of this class can hold.
    pub(crate) fn made_as(&self, class: ClassId) -> impl Iterator<Item = ClassId> {
        let all = 0..self.ancestors.len() as ClassId;
        all.filter(move |&it| {
            self.is_related[it as usize] && self.is_made[it as usize] && self.is_a(it, class)
        })
    }

    /// The one most specific class or interface that both are.
    pub(crate) fn common(&self, first: ClassId, second: ClassId) -> Option<ClassId> {
        let all =
            || self.ancestors[first as usize].iter().copied().filter(|&it| self.is_a(second, it));
        all().find(|&candidate| all().all(|other| self.is_a(candidate, other)))
    }
}

pub(crate) fn have_one_signature(a: &Method, b: &Method) -> bool {
    a.parameters.iter().map(|it| it.ty).eq(b.parameters.iter().map(|it| it.ty))
}

fn is_inherited(unit: &Unit<'_>, (owner, access): (ClassId, Access), class: ClassId) -> bool {
    match access {
        _ if owner == class => true,
        Access::Private => false,
        Access::Package => unit.package_of(owner) == unit.package_of(class),
        Access::Protected | Access::Public => true,
    }
}

impl Survey<'_> {
    /// The field that a class declares or inherits. One that it does not inherit still hides others.
    pub(crate) fn field_of(&self, unit: &Unit<'_>, class: ClassId, name: Name) -> Option<FieldId> {
        let mut is_hidden = false;
        self.hierarchy.ancestors[class as usize].iter().find_map(|&owner| {
            let id = *self.fields.get(&(owner, name))?;
            let is_member = is_inherited(unit, (owner, unit.fields[id].access), class);
            is_hidden |= !is_member;
            (is_member && (!is_hidden || unit.class(owner).is_interface)).then_some(id)
        })
    }

    /// The overloads that a class declares or inherits, without those that others override.
    pub(crate) fn methods_of(&self, unit: &Unit<'_>, class: ClassId, name: Name) -> Vec<MethodId> {
        let mut found: Vec<MethodId> = Vec::new();
        for &owner in &self.hierarchy.ancestors[class as usize] {
            for &id in self.methods.get(&(owner, name)).into_iter().flatten() {
                let method = &unit.methods[id];
                let is_kept = owner != class && method.is_static && unit.class(owner).is_interface;
                if is_inherited(unit, (owner, method.access), class)
                    && !is_kept
                    && !found.iter().any(|&it| have_one_signature(&unit.methods[it], method))
                {
                    found.push(id);
                }
            }
        }
        found
    }

    /// Whether code in a class may call the method.
    pub(crate) fn may_call(&self, unit: &Unit<'_>, caller: ClassId, method: &Method) -> bool {
        let is_near = unit.package_of(caller) == unit.package_of(method.class);
        match method.access {
            Access::Private => unit.enclosing(caller).last() == unit.enclosing(method.class).last(),
            Access::Package => is_near,
            Access::Protected => {
                is_near || unit.enclosing(caller).any(|it| self.hierarchy.is_a(it, method.class))
            }
            Access::Public => true,
        }
    }

    /// What a call of the method runs on an object of just this class.
    pub(crate) fn implementation(
        &self,
        unit: &Unit<'_>,
        class: ClassId,
        called: &Method,
    ) -> Option<MethodId> {
        let owners = self.hierarchy.ancestors[class as usize].iter();
        let named = owners.filter_map(|&owner| self.methods.get(&(owner, called.name))).flatten();
        named.copied().find(|&id| {
            let method = &unit.methods[id];
            !method.is_static
                && !method.is_abstract
                && method.access != Access::Private
                && have_one_signature(method, called)
        })
    }

    /// The enum that an interface stands for, if nothing else implements it and the enum adds no
    /// overloads, which a call through the interface would not see.
    pub(super) fn only_enum(&self, unit: &Unit<'_>, id: ClassId) -> Option<ClassId> {
        let classes =
            (0..unit.classes.len() as ClassId).take_while(|_| unit.class(id).is_interface);
        let mut below =
            classes.filter(|&it| !unit.class(it).is_interface && self.hierarchy.is_a(it, id));
        let only = below
            .next()
            .filter(|&it| unit.class(it).constants.is_some() && below.next().is_none())?;
        let is_alike = |method: &Method| {
            let [own, all] =
                [id, only].map(|class| self.methods_of(unit, class, method.name).len());
            method.is_static || own == 0 || own == all
        };
        unit.methods
            .iter()
            .filter(|it| matches!(it.role, Role::Method(_)))
            .all(is_alike)
            .then_some(only)
    }

    /// Java does not let a method override one that only another package can see.
    pub(super) fn check_overriding(&self, unit: &Unit<'_>) -> Result<()> {
        for method in unit.methods.iter().filter(|it| matches!(it.role, Role::Method(_))) {
            let is_overridden = |&id: &MethodId| {
                have_one_signature(method, &unit.methods[id])
                    && unit.methods[id].access != Access::Private
            };
            if method.constant.is_some()
                && !self.methods_of(unit, method.class, method.name).iter().any(is_overridden)
            {
                return Err(unsupported(
                    method.span,
                    "a method of an enum constant that overrides none of the enum",
                ));
            }
            let owners = self.hierarchy.ancestors[method.class as usize].iter();
            let named = owners.filter_map(|&owner| self.methods.get(&(owner, method.name)));
            if named.flatten().map(|&id| &unit.methods[id]).any(|other| {
                other.access == Access::Package
                    && unit.package_of(other.class) != unit.package_of(method.class)
                    && have_one_signature(method, other)
            }) {
                let what = "a method like one of a superclass that only another package can see";
                return Err(unsupported(method.span, what));
            }
        }
        Ok(())
    }
}
