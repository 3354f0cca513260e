//! The functions that have a meaning without a body: the C library's and the verifier's.

mod allocation;
mod atomics;
mod builtins;
mod cprover;
mod errors;
mod files;
mod format;
mod math;
mod memory;
mod models;
mod names;
mod print;
mod scan;
mod strings;
mod variadic;
mod words;

use wherefore_program::{Action, CompareOp, ExprId, InputSource, Type, UnaryOp};
use wherefore_source::Span;

use crate::Result;
use crate::expression::{Kind, Operand, Pending};
use crate::functions::FunctionId;
use crate::lowerer::{Lowerer, fail};
use crate::types::{CType, Rank, Signature};

pub(crate) use cprover::AssertedAccess;
pub(crate) use models::Models;
pub(crate) use scan::Target as ScanTarget;
pub(crate) use variadic::is_list_operation;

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

/// CBMC and ESBMC take a function for an input by this prefix.
fn is_cbmc_input(call: &Call) -> bool {
    call.name.starts_with("nondet_") && call.arguments.is_empty()
}

type Model = for<'a> fn(&mut Lowerer<'a>, &Call) -> Result<Operand>;

fn model(name: &str) -> Option<Model> {
    Some(match name.strip_prefix("__builtin_").unwrap_or(name) {
        plain if errors::is_assertion(plain) => |this, call| this.assertion(call),
        _ if errors::reports_assertion(name) => |this, call| this.failed_assertion(call),
        "__VERIFIER_assume" | "__CPROVER_assume" | "__ESBMC_assume" | "klee_assume" => {
            |this, call| this.assumption(call)
        }
        "exit" | "_exit" | "_Exit" | "quick_exit" | "abort" | "reach_error"
        | "__VERIFIER_error" => |this, call| this.exit(call),
        "disabled_assertion" if name.starts_with("__") => |this, call| {
            this.disabled_assertion.get_or_insert(call.span);
            Ok(Operand::void(call.span))
        },
        "trap" if name != "trap" => |this, call| this.exit(call),
        "printf" | "fprintf" => |this, call| this.print_formatted(call),
        "puts" | "fputs" | "perror" => |this, call| this.print_line(call),
        "putchar" | "putc" | "fputc" => |this, call| this.print_character(call),
        "scanf" | "fscanf" | "__isoc99_scanf" | "__isoc99_fscanf" => |this, call| this.scan(call),
        "getchar" | "getc" | "fgetc" => |this, call| this.scan_character(call),
        "fflush"
        | "srand"
        | "srandom"
        | "sleep"
        | "usleep"
        | "setbuf"
        | "setvbuf"
        | "setlinebuf"
        | "__CPROVER_input"
        | "__CPROVER_output"
        | "__CPROVER_printf"
        | "__iar_EmptyStepPoint" => |this, call| this.no_effect(call),
        "rand" | "random" => |this, call| this.random(call),
        "time" | "clock" | "getpid" => |this, call| this.environment_value(call),
        "abs" | "labs" | "llabs" => |this, call| this.absolute(call),
        "malloc" | "calloc" | "alloca" => |this, call| this.allocation(call),
        "realloc" => |this, call| this.reallocate(call),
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
        "__VERIFIER_nondet_memory" => |this, call| this.fill_with_inputs(call),
        _ if math::is_modelled(name) => |this, call| this.call_math(call),
        _ if name.starts_with(NONDET) => |this, call| this.nondeterministic(call),
        "fgets" => |this, call| this.read_line(call),
        plain => {
            let builtin = || builtins::model(name.strip_prefix("__builtin_")?);
            let others = [format::model(plain), atomics::model(name), cprover::model(name)];
            return others.into_iter().flatten().next().or_else(builtin);
        }
    })
}

pub(crate) fn is_builtin(name: &str) -> bool {
    const KEYWORDS: [&str; 4] = ["choose_expr", "constant_p", "offsetof", "types_compatible_p"];
    name.strip_prefix("__builtin_")
        .is_some_and(|it| KEYWORDS.contains(&it) || model(name).is_some() || models::is_public(it))
}

/// Whether the function may set `errno`, be it that it succeeds.
fn does_input_or_output(name: &str) -> bool {
    const NAMES: &str = "printf fprintf puts fputs perror putchar putc fputc scanf fscanf getchar \
        getc fgetc fflush setvbuf sleep usleep fopen fclose fgets gets vprintf vfprintf";
    NAMES.split(' ').any(|it| it == name)
}

impl Lowerer<'_> {
    /// Whether the function has a meaning of its own if the file gives it no body. To let one that
    /// is not modelled return any value would report errors that cannot happen, and miss others.
    pub(crate) fn is_library_function(&self, call: &Call, signature: &Signature) -> bool {
        let (function, name) = (&self.functions.all[call.id], call.name);
        let is_standard = function.is_standard || self.is_standard(name, signature);
        // A firmware's own `clock` or `time` is an input like any other.
        let is_own = function.declared
            && !is_standard
            && (matches!(name, "time" | "clock")
                || math::is_modelled(name) && !name.starts_with("__"));
        (model(name).is_some() && !is_own)
            || is_cbmc_input(call)
            || names::is_reserved(name)
            || is_standard
    }

    pub(crate) fn call_library(&mut self, call: &Call) -> Result<Operand> {
        self.require_stream(call)?;
        if call.name.starts_with(NONDET) || is_cbmc_input(call) {
            self.note_prototype(call.id);
        }
        if does_input_or_output(call.name) {
            self.may_set_errno(call.span);
        }
        match model(call.name) {
            Some(model) => model(self, call),
            None if is_cbmc_input(call) => self.nondeterministic(call),
            None if let Some(result) = self.call_model(call) => result,
            None => {
                self.has_guessed_type |= !self.functions.all[call.id].declared;
                Ok(self.refuse(call, ""))
            }
        }
    }

    pub(crate) fn is_seeding(&self, id: FunctionId) -> bool {
        let function = &self.functions.all[id];
        function.definition.is_none() && matches!(function.name.as_str(), "srand" | "srandom")
    }

    pub(crate) fn works_on_memory(&self, id: FunctionId) -> bool {
        let name = self.functions.all[id].name.trim_start_matches("__builtin_");
        matches!(name, "memset" | "memcpy" | "memmove")
    }

    fn refuse(&mut self, call: &Call, detail: &str) -> Operand {
        self.unsupported_operand(&format!("`{}`{detail}", call.name), call.result, call.span)
    }

    fn discard_arguments(&mut self, arguments: &[Operand]) -> Result {
        arguments.iter().try_for_each(|&argument| self.discard(argument))
    }

    fn no_effect(&mut self, call: &Call) -> Result<Operand> {
        self.discard_arguments(call.arguments)?;
        Ok(call.unmodelled(call.result))
    }

    /// `time` and its kin may give any value.
    fn environment_value(&mut self, call: &Call) -> Result<Operand> {
        let ty = if self.types.integer(call.result).is_some() { call.result } else { CType::INT };
        let value =
            if self.body.in_seed { self.int_constant(0, call.span) } else { self.input(call, ty) };
        let is_null =
            |it: &Operand| matches!(it.kind, Kind::Value(it) if self.as_constant(it) == Some(0));
        let Some(&pointer) = call.arguments.first().filter(|it| !is_null(it)) else {
            return Ok(value);
        };
        let (value, (pointer, pointer_type)) = (self.settle(value)?, self.scalar(pointer)?);
        let is_given = self.cast(pointer, Type::Bool);
        let (given, after) = self.branch(is_given, call.span);
        self.code.enter(given);
        let target =
            self.dereference(Operand::value(pointer, pointer_type, call.span), call.span)?;
        let stored = self.store(target, value, call.span)?;
        self.discard(stored)?;
        self.code.enter(after);
        Ok(value)
    }

    fn first_argument(&mut self, call: &Call) -> Result<Operand> {
        let [value, hint] = call.exactly()?;
        self.discard(hint)?;
        let long = CType::integer(self.types.long(true));
        Ok(Operand::value(self.convert(value, long)?, long, call.span))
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
        let ty = if call.name == "random" { self.types.long(true) } else { self.types.int() };
        Ok(Operand::value(self.cast(value, ty), CType::integer(ty), call.span))
    }

    fn absolute(&mut self, call: &Call) -> Result<Operand> {
        let [argument] = call.exactly()?;
        let ty = match call.name.trim_start_matches("__builtin_") {
            "abs" => self.types.int(),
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
        if call.arguments.iter().any(|it| self.types.integer(it.ty).is_none()) {
            return Ok(self.refuse(call, " with these arguments"));
        }
        self.discard_arguments(call.arguments)?;
        let named = match call.name.trim_start_matches(NONDET).trim_start_matches("nondet_") {
            "bool" | "_Bool" => CType::integer(Type::Bool),
            "char" => CType::CHAR,
            "schar" => CType::integer(Type::I8),
            "uchar" | "u8" => CType::integer(Type::U8),
            "short" => CType::integer(Type::I16),
            "ushort" | "u16" => CType::integer(Type::U16),
            "uint" | "unsigned" => CType::spelt(Rank::Int, false),
            "u32" => CType::integer(Type::U32),
            "long" => CType::integer(self.types.long(true)),
            "ulong" => CType::spelt(Rank::Long, false),
            "size_t" => CType::integer(self.types.size_type()),
            "longlong" => CType::integer(Type::I64),
            "ulonglong" | "u64" => CType::integer(Type::U64),
            "float" => self.types.floating(Type::F32),
            "double" => self.types.floating(Type::F64),
            "pointer" => self.types.pointer_to(CType::VOID),
            "int" => CType::INT,
            _ if self.functions.all[call.id].declared => call.result,
            _ => return Ok(self.refuse(call, ", which is not declared")),
        };
        let ty = if self.functions.all[call.id].declared { call.result } else { named };
        Ok(match self.types.arithmetic(ty) {
            Some(_) => self.input(call, ty),
            None if self.types.is_opaque(ty) => {
                Operand::value(self.constant(0, Type::Opaque), ty, call.span)
            }
            None if self.types.is_record(ty) => {
                Operand::place(self.fresh_record(ty, call.span)?, ty, call.span)
            }
            None => self.unsupported_operand(&format!("`{}`", call.name), ty, call.span),
        })
    }
}
