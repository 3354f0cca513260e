//! The functions that have a meaning without a body: the C library's and the verifier's.

mod errors;
mod files;
mod memory;
mod print;
mod scan;
mod strings;

use wherefore_program::{Action, CompareOp, ExprId, InputSource, Type, UnaryOp};
use wherefore_source::Span;

use crate::Result;
use crate::expression::{Kind, Operand, Pending};
use crate::functions::FunctionId;
use crate::lowerer::{Lowerer, fail};
use crate::types::{CType, Signature, TypeKind};

const NONDET: &str = "__VERIFIER_nondet_";

/// A call whose arguments are settled, and not yet converted.
pub(crate) struct Call<'a> {
    pub(crate) id: FunctionId,
    pub(crate) name: &'a str,
    pub(crate) arguments: &'a [Operand],
    /// As declared.
    pub(crate) result: CType,
    pub(crate) span: Span,
}

impl Call<'_> {
    fn exactly<const COUNT: usize>(&self) -> Result<[Operand; COUNT]> {
        let (name, given) = (self.name, self.arguments.len());
        let wrong = |_| fail(self.span, format!("`{name}` takes {COUNT} arguments, not {given}"));
        self.arguments.try_into().or_else(wrong)
    }

    pub(crate) fn unmodelled(&self, ty: CType) -> Operand {
        Operand { kind: Kind::Unmodelled(self.id), ty, span: self.span }
    }
}

type Model = for<'a> fn(&mut Lowerer<'a>, &Call) -> Result<Operand>;

fn model(name: &str) -> Option<Model> {
    Some(match name.strip_prefix("__builtin_").unwrap_or(name) {
        "assert" | "__VERIFIER_assert" => |this, call| this.assertion(call),
        "__assert_fail" | "__assert_perror_fail" | "__assert" => {
            |this, call| this.failed_assertion(call)
        }
        "__VERIFIER_assume" => |this, call| this.assumption(call),
        "exit" | "_exit" | "_Exit" | "abort" | "reach_error" | "__VERIFIER_error" => {
            |this, call| this.exit(call)
        }
        "printf" | "fprintf" => |this, call| this.print_formatted(call),
        "puts" | "fputs" | "perror" => |this, call| this.print_line(call),
        "putchar" | "putc" | "fputc" => |this, call| this.print_character(call),
        "scanf" | "fscanf" | "__isoc99_scanf" | "__isoc99_fscanf" => |this, call| this.scan(call),
        "getchar" | "getc" | "fgetc" => |this, call| this.scan_character(call),
        "fflush" | "srand" | "srandom" | "sleep" | "usleep" | "setbuf" | "setvbuf"
        | "setlinebuf" => |this, call| this.no_effect(call),
        "rand" | "random" => |this, call| this.random(call),
        "abs" | "labs" | "llabs" => |this, call| this.absolute(call),
        "malloc" | "calloc" | "alloca" => |this, call| this.allocation(call),
        "free" => |this, call| this.free(call),
        "memset" => |this, call| this.fill(call),
        "memcpy" | "memmove" => |this, call| this.copy_memory(call),
        "strlen" => |this, call| this.string_length(call),
        "strcmp" | "strncmp" => |this, call| this.compare_strings(call),
        "strcpy" | "strcat" => |this, call| this.copy_string(call),
        "strncpy" => |this, call| this.copy_limited_string(call),
        "fopen" => |this, call| this.open_file(call),
        "fclose" => |this, call| this.close_file(call),
        "expect" if name != "expect" => |this, call| this.first_argument(call),
        _ if name.starts_with(NONDET) => |this, call| this.nondeterministic(call),
        _ => return None,
    })
}

/// Whether the function has a fixed meaning that is not modelled. To let it return any value would
/// report errors that cannot happen, and miss what else it does.
fn is_refused(name: &str) -> bool {
    const PREFIXES: [&str; 8] = [
        "__builtin_",
        "pthread_",
        "thrd_",
        "mtx_",
        "__sync_",
        "__atomic_",
        "__ctype_",
        "__VERIFIER_atomic",
    ];
    const NAMES: &str = "realloc aligned_alloc setjmp _setjmp __sigsetjmp sigsetjmp longjmp siglongjmp \
        fork vfork signal raise atexit qsort bsearch atoi atol atoll atof strtol strtoul strtoll \
        strtoull strtod div ldiv memcmp memchr strncat strchr strrchr strstr strdup strtok \
        strspn strcspn strnlen strcasecmp sprintf snprintf sscanf vprintf vfprintf vsnprintf fgets \
        gets fread fwrite feof ungetc isalnum isalpha isdigit islower isupper isspace \
        isxdigit isprint ispunct iscntrl isgraph isblank tolower toupper sqrt pow fabs floor ceil";
    PREFIXES.iter().any(|prefix| name.starts_with(prefix)) || NAMES.split(' ').any(|it| it == name)
}

/// Whether a function of this name is likely to have no body in the file.
pub(crate) fn is_known(name: &str) -> bool {
    name == "time" || model(name).is_some() || is_refused(name)
}

impl Lowerer<'_> {
    pub(crate) fn call_library(&mut self, call: &Call, signature: &Signature) -> Result<Operand> {
        match model(call.name) {
            Some(model) => model(self, call),
            None if is_refused(call.name) => Ok(self.refuse(call, "")),
            None if self.body.in_seed => self.no_effect(call),
            None => self.call_undefined(call, signature),
        }
    }

    pub(crate) fn is_seeding(&self, id: FunctionId) -> bool {
        let function = &self.functions.all[id];
        function.definition.is_none() && matches!(function.name.as_str(), "srand" | "srandom")
    }

    fn refuse(&mut self, call: &Call, detail: &str) -> Operand {
        self.unsupported_operand(&format!("`{}`{detail}", call.name), call.result, call.span)
    }

    fn discard_arguments(&mut self, arguments: &[Operand]) -> Result {
        arguments.iter().try_for_each(|&argument| self.discard(argument))
    }

    fn no_effect(&mut self, call: &Call) -> Result<Operand> {
        self.discard_arguments(call.arguments)?;
        Ok(self.int_constant(0, call.span))
    }

    fn first_argument(&mut self, call: &Call) -> Result<Operand> {
        let [value, hint] = call.exactly()?;
        self.discard(hint).map(|()| value)
    }

    pub(crate) fn assume_at_least(&mut self, value: ExprId, least: i64, span: Span) {
        let least = self.constant(least, self.type_of(value));
        let condition = self.compare(CompareOp::GreaterEqual, value, least);
        self.code.push(Action::Assume { condition }, span);
    }

    fn input(&mut self, call: &Call, ty: CType) -> Operand {
        self.defer(Pending::Input(InputSource::Function(call.name.into())), ty, call.span)
    }

    fn random(&mut self, call: &Call) -> Result<Operand> {
        let input = self.input(call, CType::INT);
        let value = self.integer_value(input)?;
        self.assume_at_least(value, 0, call.span);
        Ok(Operand::value(value, CType::INT, call.span))
    }

    fn absolute(&mut self, call: &Call) -> Result<Operand> {
        let [argument] = call.exactly()?;
        let ty = match call.name.trim_start_matches("__builtin_") {
            "abs" => Type::I32,
            "labs" => self.types.long(true),
            _ => Type::I64,
        };
        let value = self.convert(argument, CType::integer(ty))?;
        let (value, zero) = (self.reusable(value, call.span), self.constant(0, ty));
        let negative = self.compare(CompareOp::Less, value, zero);
        let negated = self.apply_unary(UnaryOp::Negate, value);
        Ok(Operand::value(self.select(negative, negated, value), CType::integer(ty), call.span))
    }

    /// A declaration says what it returns. Without one, which reads as `int`, the name does.
    fn nondeterministic(&mut self, call: &Call) -> Result<Operand> {
        self.discard_arguments(call.arguments)?;
        let named = match call.name.trim_start_matches(NONDET) {
            "bool" | "_Bool" => CType::integer(Type::Bool),
            "char" => CType::CHAR,
            "uchar" | "u8" => CType::integer(Type::U8),
            "short" => CType::integer(Type::I16),
            "ushort" | "u16" => CType::integer(Type::U16),
            "uint" | "unsigned" | "u32" => CType::integer(Type::U32),
            "long" => CType::integer(self.types.long(true)),
            "ulong" | "size_t" => CType::integer(self.types.size_type()),
            "longlong" => CType::integer(Type::I64),
            "ulonglong" | "u64" => CType::integer(Type::U64),
            "float" | "double" => self.types.intern(TypeKind::Opaque(8)),
            "pointer" => self.types.pointer_to(CType::VOID),
            _ => CType::INT,
        };
        let ty = if self.functions.all[call.id].declared { call.result } else { named };
        Ok(match self.types.integer(ty) {
            Some(_) => self.input(call, ty),
            None if self.types.is_opaque(ty) => {
                Operand::value(self.constant(0, Type::Opaque), ty, call.span)
            }
            None => self.unsupported_operand(&format!("`{}`", call.name), ty, call.span),
        })
    }
}
