//! Classes are known by their simple names. This refuses the files in which such a name means
//! another class, or in which a class changes what the library does.

use super::Survey;
use super::exceptions::is_library_exception;
use crate::syntax::tree::{Role, Unit};
use crate::{Result, unsupported};

const MODELLED: &str = "Arrays Boolean BufferedReader Byte Character InputStream InputStreamReader \
    Integer Long Math Object Objects Scanner Short String System Thread";
/// The methods of an exception that the library calls, or that are modelled.
const OF_EXCEPTIONS: &str =
    "fillInStackTrace getCause getLocalizedMessage getMessage printStackTrace toString";

pub(crate) fn is_library_class(name: &str) -> bool {
    MODELLED.split(' ').any(|known| known == name) || is_library_exception(name)
}

pub(super) fn check(unit: &Unit<'_>, survey: &Survey<'_>) -> Result<()> {
    for path in &unit.paths {
        let (name, own) = (&unit.names[path.last], survey.classes.get(&path.last));
        let is_confused = match &unit.names[path.first] {
            // Only in its own file can a nested class hide one that is imported.
            "java" => own.is_some_and(|it| !path.is_import || unit.class(*it).file != path.file),
            _ => own.is_none() && is_library_class(name),
        };
        if is_confused {
            return Err(unsupported(path.span, format_args!("a second class called `{name}`")));
        }
    }
    for (id, class) in unit.classes.iter().enumerate() {
        let (name, is_exception) =
            (&unit.names[class.name], survey.exceptions.is_a(&unit.names[class.name], "Throwable"));
        if let Some(parent) = class.parent.map(|it| &unit.names[it]).filter(|&it| it != "Object")
            && survey.hierarchy.parents[id].is_none()
            && !is_exception
        {
            return Err(unsupported(
                class.span,
                format_args!("inheritance from `{parent}`, whose source is not given"),
            ));
        } else if is_exception && survey.hierarchy.ancestors[id].len() > 1 {
            return Err(unsupported(class.span, "an exception that implements an interface"));
        } else if is_library_exception(name) || unit.files.len() > 1 && is_library_class(name) {
            return Err(unsupported(class.span, format_args!("a second class called `{name}`")));
        }
    }
    for method in unit.methods.iter().filter(|it| matches!(it.role, Role::Method(_))) {
        if OF_EXCEPTIONS.split(' ').any(|known| known == &unit.names[method.name])
            && survey.exceptions.is_a(&unit.names[unit.class(method.class).name], "Throwable")
        {
            return Err(unsupported(method.span, "an exception that overrides this method"));
        }
    }
    Ok(())
}
