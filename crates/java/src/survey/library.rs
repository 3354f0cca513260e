//! Classes are known by their simple names. This refuses the files in which such a name means
//! another class, or in which a class changes what the library does.

use super::Survey;
use super::exceptions::is_library_exception;
use crate::syntax::tree::{Role, Unit};
use crate::{Result, unsupported};

const MODELLED: &str = "Arrays Boolean BufferedReader Byte Character InputStream InputStreamReader \
    Integer Long Math Object Scanner Short String System Thread";
/// The methods of an exception that the library calls, or that are modelled.
const OF_EXCEPTIONS: &str =
    "fillInStackTrace getCause getLocalizedMessage getMessage printStackTrace toString";

pub(crate) fn is_library_class(name: &str) -> bool {
    MODELLED.split(' ').any(|known| known == name) || is_library_exception(name)
}

pub(super) fn check(unit: &Unit<'_>, survey: &Survey<'_>) -> Result<()> {
    for path in &unit.paths {
        let (name, is_own) = (&unit.names[path.last], survey.classes.contains_key(&path.last));
        let is_confused = match &unit.names[path.first] {
            "java" => is_own && !path.is_import,
            _ => !is_own && is_library_class(name),
        };
        if is_confused {
            return Err(unsupported(path.span, format_args!("a second class called `{name}`")));
        }
    }
    for class in &unit.classes {
        let name = &unit.names[class.name];
        if class.parent.is_some_and(|parent| &unit.names[parent] != "Object")
            && !survey.exceptions.is_a(name, "Throwable")
        {
            return Err(unsupported(class.span, "inheritance, other than from an exception"));
        } else if is_library_exception(name) {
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
