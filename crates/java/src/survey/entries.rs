//! Where a run starts: `main`, or the methods that a platform calls.

use rustc_hash::FxHashMap;

use super::Survey;
use crate::syntax::tree::{ClassId, Method, MethodId, Role, Unit};
use crate::{Result, unsupported};

/// A method that the platform calls.
pub(crate) struct Entry {
    /// As the user has given it, with or without its class.
    pub name: String,
    /// It declares or inherits the method.
    pub class: ClassId,
    pub method: MethodId,
    pub is_scan: bool,
}

fn is_main(unit: &Unit<'_>, method: &Method) -> bool {
    let takes_arguments = matches!(&method.parameters[..], [only]
        if only.ty.dimensions == 1 && &unit.names[only.ty.name] == "String");
    &unit.names[method.name] == "main" && method.is_static && takes_arguments
}

/// That of the first file that has one.
pub(super) fn find_main(unit: &Unit<'_>) -> Result<Option<MethodId>> {
    let file_of = |method: &Method| unit.class(method.class).file;
    let mut candidates = unit.methods.iter().enumerate().filter(|it| is_main(unit, it.1));
    match (candidates.next(), candidates.next()) {
        (Some((_, first)), Some((_, second))) if file_of(first) == file_of(second) => {
            Err(unsupported(second.span, "a second `main` in one file"))
        }
        (first, _) => Ok(first.map(|(id, _)| id)),
    }
}

/// By method: false only if no run calls it, as for a simulator or a test around the controller.
pub(super) fn methods_that_run(unit: &Unit<'_>, survey: &Survey<'_>) -> Vec<bool> {
    if survey.main.is_none() && survey.platform.scans.is_empty() {
        return vec![true; unit.methods.len()];
    }
    let (mut by_name, mut called) =
        (FxHashMap::<_, Vec<_>>::default(), vec![Vec::new(); unit.methods.len()]);
    for site in
        unit.calls.iter().chain(&unit.creations).filter(|it| survey.is_declared[it.name.index()])
    {
        called[site.method as MethodId].push(site.name);
    }
    unit.classes.iter().for_each(|class| called[class.instance_initialiser].extend(class.parent));
    let (mut pending, mut names) =
        (Vec::from_iter(survey.main), Vec::from_iter(unit.names.find("toString")));
    for (id, method) in unit.methods.iter().enumerate() {
        by_name.entry(method.name).or_default().push(id);
        if method.is_static && matches!(method.role, Role::Initialiser) {
            pending.push(id);
        } else if survey.is_entry_name(&unit.names[method.name]) {
            let classes =
                (0..).zip(&unit.classes).filter(|it| survey.hierarchy.is_a(it.0, method.class));
            names.extend(classes.map(|it| it.1.name).chain([method.name]));
        }
    }
    let mut is_run = vec![false; unit.methods.len()];
    loop {
        pending.extend(names.drain(..).filter_map(|name| by_name.remove(&name)).flatten());
        let Some(method) = pending.pop() else { return is_run };
        is_run[method] = true;
        names.append(&mut called[method]);
    }
}

/// Of the classes that have a method of the name, the one that nothing extends and nothing makes is
/// meant, and else the one of the first file. If that leaves several, all are entries.
pub(super) fn find_entries(unit: &Unit<'_>, survey: &Survey<'_>) -> Vec<Entry> {
    let (platform, mut entries) = (&survey.platform, Vec::new());
    let classes = || 0..unit.classes.len() as ClassId;
    for given in platform.scans.iter().chain(&platform.inits) {
        let (owner, name) =
            given.rsplit_once('.').map_or((None, &**given), |it| (Some(it.0), it.1));
        let Some(name) = unit.names.find(name) else { continue };
        let methods = |class: ClassId| {
            let mut all = survey.methods_of(unit, class, name);
            all.retain(|&id| {
                matches!(unit.methods[id].role, Role::Method(_)) && !unit.methods[id].is_abstract
            });
            all
        };
        let is_named =
            |class: &ClassId| owner.is_none_or(|it| &unit.names[unit.class(*class).name] == it);
        let mut found =
            Vec::from_iter(classes().filter(is_named).filter(|&it| !methods(it).is_empty()));
        let preferences: [&dyn Fn(ClassId) -> bool; 4] = [
            &|class| !unit.class(class).is_abstract,
            &|class| !survey.uses.contains_key(&unit.class(class).name),
            &|class| unit.class(class).file == 0,
            &|class| !classes().any(|it| it != class && survey.hierarchy.is_a(it, class)),
        ];
        for is_preferred in preferences {
            if found.iter().any(|&class| is_preferred(class)) {
                found.retain(|&class| is_preferred(class));
            }
        }
        let is_scan = platform.scans_with(given);
        for class in found {
            let entry = |method| Entry { name: given.clone(), class, method, is_scan };
            entries.extend(methods(class).into_iter().map(entry));
        }
    }
    entries
}

impl Survey<'_> {
    pub(crate) fn entry(&self, method: MethodId) -> Option<&Entry> {
        self.entries.iter().find(|entry| entry.method == method)
    }

    pub(crate) fn is_scanned(&self, method: MethodId) -> bool {
        self.entries.iter().any(|entry| entry.method == method && entry.is_scan)
    }

    /// Whether the platform calls some method of this name.
    pub(crate) fn is_entry_name(&self, name: &str) -> bool {
        let mut given = self.platform.scans.iter().chain(&self.platform.inits);
        given.any(|it| it.rsplit('.').next() == Some(name))
    }

    /// The class that is run or scanned.
    pub(crate) fn first_class(&self, unit: &Unit<'_>) -> Option<ClassId> {
        self.main.map(|id| unit.methods[id].class).or(self.entries.first().map(|it| it.class))
    }
}
