//! References to the labels and variables of other processes.

use wherefore_source::{Diagnostic, Span};

use super::names::unknown;
use super::{Parsed, Reader};
use crate::program::{Action, Control, Expr, Probe, Process, Program};

/// A reference, which can be checked only when all proctypes have been read.
pub(super) struct Remote {
    process: Process,
    subject: Subject,
    span: Span,
}

enum Subject {
    Label(u32),
    /// With how many variables of the proctype have its name.
    Variable(usize),
}

impl Reader {
    pub(super) fn label_number(&mut self, name: &str) -> u32 {
        let count = self.program.labels.len() as u32;
        *self.program.labels.entry(name.to_owned()).or_insert(count)
    }

    /// `P@label` or `P:variable`, with an optional pid after `P`.
    pub(super) fn remote(&mut self, proctype: u32) -> Parsed<Expr> {
        self.next();
        let pid = self.is_at("[").then(|| self.between("[", "]", Self::expression)).transpose()?;
        let process = Process { proctype, pid };
        if self.accept("@") {
            let name = self.name()?;
            let label = self.label_number(&name.text);
            let subject = Subject::Label(label);
            self.remotes.push(Remote { process: process.clone(), subject, span: name.span });
            return Ok(Expr::probe(Probe::AtLabel(process, label)));
        } else if !self.accept(":") {
            return Err(self.expected("`@` and a label, or `:` and a variable"));
        }
        let name = self.name()?;
        let locals = || {
            let all = self.program.variables.iter().zip(0..);
            let own = all.filter(|(known, _)| known.owner == Some(proctype));
            own.map(|(known, index)| (known.member.name.as_str(), index))
        };
        let namesakes: Vec<_> = locals().filter(|local| local.0 == &*name.text).collect();
        let missing = || unknown("local variable", &name, locals().map(|local| local.0));
        let variable = namesakes.first().ok_or_else(missing)?.1;
        let subject = Subject::Variable(namesakes.len());
        self.remotes.push(Remote { process: process.clone(), subject, span: name.span });
        Ok(Expr::probe(Probe::Remote(process, self.selection(variable, name.span)?.scalar()?)))
    }

    /// Checks the references since the last call. Gives those that Spin takes, but that are
    /// ambiguous or can never be true.
    pub(super) fn dubious_remotes(&mut self) -> Parsed<Vec<Diagnostic>> {
        let mut dubious = Vec::new();
        for remote in std::mem::take(&mut self.remotes) {
            super::poll(&self.budget, remote.span)?;
            let doubt = remote.doubt(&self.program)?.map(|it| Diagnostic::warning(remote.span, it));
            dubious.extend(doubt.filter(|doubt| !dubious.contains(doubt)));
        }
        Ok(dubious)
    }
}

impl Remote {
    fn doubt(&self, program: &Program) -> Parsed<Option<String>> {
        let (index, pid) = (self.process.proctype, self.process.pid.as_ref());
        let (proctype, active) = (&program.proctypes[index as usize], &program.active);
        let name = &proctype.name;
        let count = active.iter().filter(|&&started| started == index).count() + proctype.runs;
        Ok(Some(match self.subject {
            Subject::Label(label) if !proctype.labels.contains(&label) => {
                let own = program.labels.iter().filter(|entry| proctype.labels.contains(entry.1));
                let mut own: Vec<&str> = own.map(|entry| entry.0.as_str()).collect();
                own.sort_unstable();
                let wanted = program.labels.iter().find(|entry| *entry.1 == label);
                let error = Diagnostic::error(self.span, format!("`{name}` has no such label"));
                return Err(
                    match wanted.and_then(|it| wherefore_source::nearest_name(it.0, own)) {
                        Some(nearest) => {
                            error.with_help(format!("the nearest name is `{nearest}`"))
                        }
                        None => error,
                    },
                );
            }
            _ if count == 0 => format!("no process of `{name}` is ever started"),
            _ if count > 1 && pid.is_none() => format!(
                "`{name}` can have several processes, and only the oldest is meant without a pid, \
                 as in {name}[1]"
            ),
            _ if let Some(pid) = pid.and_then(Expr::constant)
                && proctype.runs == 0
                && active.get(pid as usize) != Some(&index) =>
            {
                format!("no process of `{name}` has the pid {pid}")
            }
            Subject::Variable(2..) => format!("`{name}` has several variables of this name"),
            Subject::Label(label) if !can_rest_at(program, index, label) => format!(
                "`{name}` never stands at this label between two steps: it starts an option, lies \
                 inside an atomic sequence, or has no way to it"
            ),
            _ => return Ok(None),
        }))
    }
}

fn can_rest_at(program: &Program, proctype: u32, label: u32) -> bool {
    let proctype = &program.proctypes[proctype as usize];
    let location = |number: u16| &program.locations[usize::from(number)];
    let own = program.locations[proctype.locations.clone()].iter();
    let mut entries = own.flat_map(|location| program.transitions_at(location));
    location(proctype.start).labels.contains(&label)
        || entries.any(|entry| {
            let target = location(entry.target);
            let may_pause = || {
                program.has_schedule
                    || matches!(entry.action, Action::Send(_))
                    || program.transitions_at(target).iter().all(|next| next.action.may_block())
            };
            target.labels.contains(&label)
                && (entry.then == Control::Release || entry.then == Control::Atomic && may_pause())
        })
}
