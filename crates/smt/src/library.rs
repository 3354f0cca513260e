//! Finding and loading Z3, and the few C functions that are used of it.

use std::ffi::{CStr, CString, OsString, c_char, c_void};
use std::path::Path;
use std::process::{Command, Stdio};
use std::sync::{Mutex, OnceLock};

/// The environment variable that names Z3's shared library.
const PATH_VARIABLE: &str = "WHEREFORE_Z3";

const NAMES: [&str; 4] = ["libz3.so.4", "libz3.so", "libz3.dylib", "libz3.dll"];

/// Z3 could not be loaded. The text says what to do, in one line.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{0}")]
pub struct Missing(String);

type Handle = *mut c_void;

struct Library {
    new_configuration: unsafe extern "C" fn() -> Handle,
    drop_configuration: unsafe extern "C" fn(Handle),
    new_context: unsafe extern "C" fn(Handle) -> Handle,
    drop_context: unsafe extern "C" fn(Handle),
    set_error_handler: unsafe extern "C" fn(Handle, *const c_void),
    evaluate: unsafe extern "C" fn(Handle, *const c_char) -> *const c_char,
    interrupt: unsafe extern "C" fn(Handle),
    version: String,
    _loaded: libloading::Library,
}

impl Library {
    fn open(path: &OsString) -> Result<Self, libloading::Error> {
        // SAFETY: the types are those of `z3_api.h`, and the library stays loaded beside them.
        unsafe {
            let loaded = libloading::Library::new(path)?;
            let version: unsafe extern "C" fn() -> *const c_char =
                *loaded.get(b"Z3_get_full_version")?;
            let set: unsafe extern "C" fn(*const c_char, *const c_char) =
                *loaded.get(b"Z3_global_param_set")?;
            // Z3 4.8 refuses this as an SMT-LIB option.
            set(c"unsat_core".as_ptr(), c"true".as_ptr());
            set(c"warning".as_ptr(), c"false".as_ptr());
            // Older versions do not know this, and put in their own handler of SIGINT for each call.
            set(c"ctrl_c".as_ptr(), c"false".as_ptr());
            Ok(Self {
                new_configuration: *loaded.get(b"Z3_mk_config")?,
                drop_configuration: *loaded.get(b"Z3_del_config")?,
                new_context: *loaded.get(b"Z3_mk_context")?,
                drop_context: *loaded.get(b"Z3_del_context")?,
                set_error_handler: *loaded.get(b"Z3_set_error_handler")?,
                evaluate: *loaded.get(b"Z3_eval_smtlib2_string")?,
                interrupt: *loaded.get(b"Z3_interrupt")?,
                version: CStr::from_ptr(version()).to_string_lossy().into_owned(),
                _loaded: loaded,
            })
        }
    }

    fn find() -> Result<Self, Missing> {
        if let Some(path) = std::env::var_os(PATH_VARIABLE).filter(|path| !path.is_empty()) {
            return Self::open(&path).map_err(|error| {
                let cause = cause(&error);
                Missing(format!("the library that {PATH_VARIABLE} names cannot be loaded as Z3: {cause}; unset it, or install Z3 with `pip install z3-solver`"))
            });
        }
        let (in_wheel, mut broken) = (std::iter::once_with(wheel_libraries).flatten(), None);
        for path in NAMES.into_iter().map(OsString::from).chain(in_wheel) {
            match Self::open(&path).map_err(|error| cause(&error)) {
                Ok(library) => return Ok(library),
                Err(cause) if is_absence(&cause, &path) => {}
                Err(cause) => {
                    _ = broken
                        .get_or_insert(format!("{} cannot be loaded: {cause}", path.display()))
                }
            }
        }
        Err(Missing(match broken {
            Some(cause) => {
                format!("this needs Z3, and {cause}; set {PATH_VARIABLE} to another copy")
            }
            None => format!(
                "this needs Z3: run `apt install libz3-4` or `pip install z3-solver`, or set {PATH_VARIABLE} to its shared library"
            ),
        }))
    }

    fn get() -> Result<&'static Self, Missing> {
        static LIBRARY: OnceLock<Result<Library, Missing>> = OnceLock::new();
        LIBRARY.get_or_init(Self::find).as_ref().map_err(Clone::clone)
    }
}

/// The system's own words.
fn cause(error: &libloading::Error) -> String {
    std::error::Error::source(error).map_or_else(|| error.to_string(), ToString::to_string)
}

/// Whether it is the library itself that was not found, and not something that it needs.
fn is_absence(cause: &str, path: &OsString) -> bool {
    match cfg!(target_os = "linux") {
        true => cause
            .starts_with(&format!("{}: cannot open shared object file: No such", path.display())),
        false => !Path::new(path).exists(),
    }
}

/// Where the `z3-solver` wheel has its library, if Python knows of one.
fn wheel_libraries() -> Vec<OsString> {
    // The first entry of the search path is the current directory, which is not to be trusted.
    let script =
        "import sys; del sys.path[0]; import importlib.util as u; print(u.find_spec('z3').origin)";
    let output = Command::new("python3").args(["-c", script]).stdin(Stdio::null()).output();
    let origin =
        output.map(|it| String::from_utf8_lossy(&it.stdout).trim().to_owned()).unwrap_or_default();
    let package = Path::new(&origin).parent().filter(|path| path.is_absolute());
    package.iter().flat_map(|path| NAMES.map(|name| path.join("lib").join(name).into())).collect()
}

/// Loads Z3 if that is still to do, and names its version.
pub fn version() -> Result<&'static str, Missing> {
    Library::get().map(|library| library.version.as_str())
}

/// One SMT-LIB session.
pub(crate) struct Context {
    library: &'static Library,
    handle: Handle,
    in_use: Mutex<()>,
}

// SAFETY: a context belongs to no thread.
unsafe impl Send for Context {}
// SAFETY: `evaluate` holds a lock, and Z3 allows `Z3_interrupt` from any thread.
unsafe impl Sync for Context {}

impl Context {
    pub(crate) fn new() -> Result<Self, Missing> {
        let library = Library::get()?;
        // SAFETY: the calls follow the order of Z3's manual. Without a handler, errors do not exit.
        unsafe {
            let configuration = (library.new_configuration)();
            let handle = (library.new_context)(configuration);
            (library.drop_configuration)(configuration);
            if handle.is_null() {
                return Err(Missing("Z3 could not start".into()));
            }
            (library.set_error_handler)(handle, std::ptr::null());
            Ok(Self { library, handle, in_use: Mutex::new(()) })
        }
    }

    /// Runs commands and gives what they print.
    pub(crate) fn evaluate(&self, commands: &str) -> String {
        let commands = CString::new(commands).expect("generated text has no NUL");
        let _in_use = self.in_use.lock();
        // SAFETY: the reply is copied before the next call on this context frees it.
        unsafe {
            let reply = (self.library.evaluate)(self.handle, commands.as_ptr());
            if reply.is_null() {
                "(error)".into()
            } else {
                CStr::from_ptr(reply).to_string_lossy().into_owned()
            }
        }
    }

    pub(crate) fn interrupt(&self) {
        // SAFETY: the context lives as long as `self`.
        unsafe { (self.library.interrupt)(self.handle) }
    }
}

impl Drop for Context {
    fn drop(&mut self) {
        // SAFETY: the handle is not used again.
        unsafe { (self.library.drop_context)(self.handle) }
    }
}
