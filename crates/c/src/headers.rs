//! The built-in standard headers and predefined macros.

use wherefore_program::DataModel;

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
    "unistd.h";
    "alloca.h" => "stdlib.h" "malloc.h" => "stdlib.h" "memory.h" => "string.h"
    "strings.h" => "string.h" "sys/time.h" => "time.h" "sys/types.h" => "unistd.h"
};

pub(crate) fn prelude(model: DataModel) -> String {
    let name = match model {
        DataModel::Ilp32 => "__ILP32__",
        DataModel::Lp64 => "__LP64__",
    };
    format!("#define {name} 1\n{}", include_str!("../include/predefined.h"))
}
