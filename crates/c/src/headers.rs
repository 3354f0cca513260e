//! The built-in standard headers and predefined macros.

use wherefore_program::DataModel;

use crate::Options;

macro_rules! headers {
    ($($name:literal)*; $($alias:literal => $target:literal)*) => {
        &[
            $(($name, include_str!(concat!("../include/", $name))),)*
            $(($alias, concat!("#include <", $target, ">\n")),)*
        ]
    };
}

pub(crate) const BUILTIN: &[(&str, &str)] = headers! {
    "assert.h" "ctype.h" "errno.h" "float.h" "inttypes.h" "limits.h" "math.h" "pthread.h" "setjmp.h"
    "signal.h" "stdarg.h" "stdbool.h" "stddef.h" "stdint.h" "stdio.h" "stdlib.h" "string.h" "time.h"
    "unistd.h" "iso646.h" "stdalign.h" "stdatomic.h" "stdnoreturn.h";
    "alloca.h" => "stdlib.h" "malloc.h" => "stdlib.h" "memory.h" => "string.h"
    "strings.h" => "string.h" "sys/time.h" => "time.h" "sys/types.h" => "unistd.h"
};

pub(crate) fn prelude(options: &Options) -> String {
    let model = match options.data_model {
        DataModel::Ip16 => "__IP16__",
        DataModel::Ilp32 => "__ILP32__",
        DataModel::Lp64 => "__LP64__",
    };
    let sign = if options.char_is_unsigned { "#define __CHAR_UNSIGNED__ 1\n" } else { "" };
    format!("#define {model} 1\n{sign}{}", include_str!("../include/predefined.h"))
}

/// Code for a compiler that lacks a builtin does the same in another way, so only those that are
/// modelled are admitted. Code that leaves out an attribute may not.
pub(crate) fn has_feature(query: &str, name: &str) -> bool {
    match query {
        "__has_builtin" => crate::library::is_builtin(name),
        "__has_attribute" => crate::declare::is_gcc_attribute(name.trim_matches('_')),
        _ => false,
    }
}
