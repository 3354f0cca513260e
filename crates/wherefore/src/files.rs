//! Writes files whole or not at all, and never over a file that was read.

use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};

use tempfile::NamedTempFile;
use wherefore_source::{Diagnostic, Sources};

/// Writes the content of a file.
pub(crate) type Content<'a> = &'a dyn Fn(&mut dyn Write) -> io::Result<()>;

pub(crate) fn write_whole(path: &Path, content: Content) -> Result<(), Diagnostic> {
    replace(path, content).map_err(|cause| unwritable(path, &cause))
}

/// Refuses early a path that could not be written after the work is done.
pub(crate) fn check_writable(path: &Path) -> Result<(), Diagnostic> {
    match std::fs::metadata(path) {
        Ok(existing) if existing.is_dir() => Err(unwritable(path, &"it is a directory")),
        Ok(existing) if !existing.is_file() => Ok(()),
        Ok(existing) if existing.permissions().readonly() => {
            Err(unwritable(path, &"it is read-only"))
        }
        Err(cause) if cause.kind() != io::ErrorKind::NotFound => Err(unwritable(path, &cause)),
        _ if path.as_os_str().as_encoded_bytes().ends_with(b"/")
            || !directory_of(path).is_dir() =>
        {
            Err(unwritable(path, &"its directory does not exist"))
        }
        _ => draft_for(&resolved(path)).map(drop).map_err(|cause| unwritable(path, &cause)),
    }
}

/// Refuses an output that would replace one of these files.
pub(crate) fn check_unread<'a>(
    output: &Path,
    read: impl IntoIterator<Item = &'a Path>,
) -> Result<(), Diagnostic> {
    let target = resolved(output);
    if target.is_file() && read.into_iter().any(|path| resolved(path) == target) {
        return Err(unwritable(output, &"it is also an input"));
    }
    Ok(())
}

pub(crate) fn paths_of(sources: &Sources) -> impl Iterator<Item = &Path> {
    sources.files().filter(|file| file.on_disk).map(|file| file.path.as_path())
}

/// The one spelling of a path, whether or not the file exists.
pub(crate) fn resolved(path: &Path) -> PathBuf {
    let in_directory = || Some(directory_of(path).canonicalize().ok()?.join(path.file_name()?));
    path.canonicalize().ok().or_else(in_directory).unwrap_or_else(|| path.to_owned())
}

pub(crate) fn directory_of(path: &Path) -> &Path {
    path.parent().filter(|parent| !parent.as_os_str().is_empty()).unwrap_or(Path::new("."))
}

fn unwritable(path: &Path, cause: &dyn std::fmt::Display) -> Diagnostic {
    Diagnostic::general(format!("cannot write {}: {cause}", path.display()))
}

fn draft_for(target: &Path) -> io::Result<NamedTempFile> {
    tempfile::Builder::new().make_in(directory_of(target), |name| std::fs::File::create_new(name))
}

pub(crate) fn buffered(out: impl Write, content: Content) -> io::Result<()> {
    let mut out = BufWriter::new(out);
    content(&mut out)?;
    out.flush()
}

fn replace(path: &Path, content: Content) -> io::Result<()> {
    let existing = std::fs::metadata(path).ok();
    if existing.as_ref().is_some_and(|metadata| !metadata.is_file()) {
        // A device or a pipe must not be renamed over.
        return buffered(std::fs::File::create(path)?, content);
    }
    let target = resolved(path);
    let mut file = draft_for(&target)?;
    buffered(&mut file, content)?;
    if let Some(metadata) = existing {
        file.as_file().set_permissions(metadata.permissions())?;
    }
    file.persist(target).map(drop).map_err(|failure| failure.error)
}
