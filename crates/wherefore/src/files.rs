//! Writes files whole or not at all.

use std::io::Write;
use std::path::Path;

use wherefore_source::Diagnostic;

pub(crate) fn write_whole(path: &Path, content: &[u8]) -> Result<(), Diagnostic> {
    replace(path, content)
        .map_err(|cause| Diagnostic::general(format!("cannot write {}: {cause}", path.display())))
}

/// Refuses early a path that could not be written after the work is done.
pub(crate) fn check_writable(path: &Path) -> Result<(), Diagnostic> {
    let cause = match path {
        _ if path.is_dir() => "it is a directory",
        _ if !directory_of(path).is_dir() => "its directory does not exist",
        _ => return Ok(()),
    };
    Err(Diagnostic::general(format!("cannot write {}: {cause}", path.display())))
}

/// Whether both paths lead to one ordinary file.
pub(crate) fn is_same_file(first: &Path, second: &Path) -> bool {
    let resolved = |path: &Path| path.canonicalize().ok().filter(|path| path.is_file());
    resolved(first).is_some_and(|first| Some(first) == resolved(second))
}

fn replace(path: &Path, content: &[u8]) -> std::io::Result<()> {
    let existing = std::fs::metadata(path).ok();
    if existing.as_ref().is_some_and(|metadata| !metadata.is_file()) {
        // A device or a pipe must not be renamed over.
        return std::fs::write(path, content);
    }
    let target = std::fs::canonicalize(path).unwrap_or_else(|_| path.to_owned());
    let create = |name: &Path| std::fs::File::create_new(name);
    let mut file = tempfile::Builder::new().make_in(directory_of(&target), create)?;
    file.write_all(content)?;
    if let Some(metadata) = existing {
        file.as_file().set_permissions(metadata.permissions())?;
    }
    file.persist(target).map(drop).map_err(|failure| failure.error)
}

fn directory_of(path: &Path) -> &Path {
    path.parent().filter(|parent| !parent.as_os_str().is_empty()).unwrap_or(Path::new("."))
}
