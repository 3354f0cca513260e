//! The ways in which a run ends early: errors, exits and failed assumptions.

use wherefore_program::{Action, ErrorKind, ErrorSite, Terminator};
use wherefore_source::Span;

use super::{AssertedAccess, Call};
use crate::Result;
use crate::expression::{Kind, Operand};
use crate::lowerer::Lowerer;

/// Whether the `assert` of some C library or firmware kit calls this function when it fails.
pub(super) fn reports_assertion(name: &str) -> bool {
    const NAMES: [&str; 19] = [
        "__assert_fail",
        "__assert_perror_fail",
        "__assert",
        "__assert_func",
        "__assert_no_args",
        "__assert2",
        "__assert13",
        "__assert_rtn",
        "__assert_c99",
        "__assert_failed",
        "_assert",
        "_wassert",
        "_Assert",
        "__aeabi_assert",
        "__iar_ReportAssert",
        "_abort_msg",
        "assert_failed",
        "vAssertCalled",
        "Q_onAssert",
    ];
    NAMES.contains(&name)
}

pub(super) fn is_assertion(name: &str) -> bool {
    matches!(
        name,
        "assert"
            | "__VERIFIER_assert"
            | "__CPROVER_assert"
            | "__CPROVER_precondition"
            | "__CPROVER_postcondition"
            | "__ESBMC_assert"
    )
}

impl Lowerer<'_> {
    /// Whether to call it is an error, whatever its body says.
    pub(crate) fn is_error_function(&self, name: &str) -> bool {
        match &self.options.error_function {
            Some(chosen) => name == chosen,
            None if self.options.sv_comp => false,
            None => matches!(name, "reach_error" | "__VERIFIER_error") || reports_assertion(name),
        }
    }

    pub(crate) fn call_error_function(&mut self, call: &Call) -> Result<Operand> {
        if self.options.error_function.is_none() && reports_assertion(call.name) {
            return self.failed_assertion(call);
        }
        let number = match call.arguments {
            [Operand { kind: Kind::Value(value), .. }] => self.as_number(*value),
            _ => None,
        };
        self.discard_arguments(call.arguments)?;
        let label = number.map(|number| format!("error_{number}"));
        self.fail_here(ErrorKind::Call(call.name.to_owned()), label, call.span);
        Ok(self.no_return(call))
    }

    pub(super) fn fail_here(&mut self, kind: ErrorKind, label: Option<String>, span: Span) {
        let quiet = kind == ErrorKind::Assertion && self.options.sv_comp;
        if quiet || self.body.bypassed {
            return self.code.terminate(Terminator::Exit, span);
        }
        let label = label.or_else(|| self.body.label.map(|name| self.text(name).to_owned()));
        let error = self.program.errors.push(ErrorSite { kind, label, span });
        self.code.terminate(Terminator::Fail(error), span);
    }

    fn no_return(&mut self, call: &Call) -> Operand {
        match self.types.scalar(call.result) {
            Some(ty) => Operand::value(self.constant(0, ty), call.result, call.span),
            None => Operand::void(call.span),
        }
    }

    pub(super) fn assertion(&mut self, call: &Call) -> Result<Operand> {
        let argument = match *call.arguments {
            [argument, message] if call.name != "assert" => {
                self.discard(message).map(|()| argument)?
            }
            _ => call.exactly::<1>()?[0],
        };
        if std::mem::take(&mut self.body.asserted_access) == AssertedAccess::Probed {
            return Ok(Operand::void(call.span));
        }
        let condition = self.truth(argument)?;
        if self.as_constant(condition) == Some(0) {
            self.fail_here(ErrorKind::Assertion, None, call.span);
        } else {
            let (holds, fails) = self.branch(condition, call.span);
            self.code.enter(fails);
            self.fail_here(ErrorKind::Assertion, None, call.span);
            self.code.enter(holds);
        }
        Ok(Operand::void(call.span))
    }

    pub(super) fn failed_assertion(&mut self, call: &Call) -> Result<Operand> {
        // TI's library passes the condition and a message.
        if let ("_assert", [condition, _]) = (call.name, call.arguments)
            && self.types.integer(condition.ty).is_some()
        {
            return self.assertion(call);
        }
        self.fail_here(ErrorKind::Assertion, None, call.span);
        Ok(self.no_return(call))
    }

    pub(super) fn assumption(&mut self, call: &Call) -> Result<Operand> {
        let [argument] = call.exactly()?;
        let condition = self.truth(argument)?;
        self.code.push(Action::Assume { condition }, call.span);
        Ok(Operand::void(call.span))
    }

    pub(crate) fn exit(&mut self, call: &Call) -> Result<Operand> {
        self.discard_arguments(call.arguments)?;
        if self.options.checks_leaks && call.name == "exit" {
            self.code.push(Action::FindLeaks { locals_count: true }, call.span);
        }
        self.code.terminate(Terminator::Exit, call.span);
        Ok(self.no_return(call))
    }
}
