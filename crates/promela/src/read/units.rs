//! The top level of a model: proctypes, claims, formulas and inlines.

use rustc_hash::FxHashMap;
use wherefore_source::Diagnostic;

use super::declarations::{allocate, declared_twice};
use super::flow::{Body, Shape};
use super::tokens::spelled;
use super::{Class, Inline, Parsed, Reader, Token};
use crate::program::{MAX_CHANNELS, MAX_PROCESSES, PRIORITY_OFFSET, Proctype};
use crate::{Demand, Property};

/// Why a block that Spin checks cannot be checked here. The model's other properties still can.
fn unsupported(keyword: &Token, tokens: &[Token]) -> Option<Diagnostic> {
    if keyword.text.ends_with("trace") {
        let message = format!("`{}` blocks are not supported", keyword.text);
        return Some(Diagnostic::error(keyword.span, message));
    }
    let token = tokens.iter().find(|token| matches!(&*token.text, "pc_value" | "timeout"))?;
    let message = format!("`{}` is not supported in a claim or a formula", token.text);
    Some(Diagnostic::error(token.span, message))
}

impl Reader {
    /// Reads a whole model, and gives its claims and formulas.
    pub(crate) fn model(&mut self) -> Parsed<Vec<Property>> {
        self.survey()?;
        // These may refer to anything, so they are read last.
        let mut deferred = Vec::new();
        while self.peek(0).class != Class::End {
            let keyword = self.peek(0).clone();
            match &*keyword.text {
                ";" => drop(self.next()),
                "active" | "proctype" | "D_proctype" | "init" => self.proctype()?,
                "typedef" if self.accept("typedef") => self.typedef()?,
                "inline" if self.accept("inline") => self.inline()?,
                word @ ("never" | "ltl" | "trace" | "notrace") if self.accept(word) => {
                    let name = self.peek(0).is_name().then(|| self.next());
                    deferred.push((keyword, name, self.braced_tokens()?));
                }
                _ if self.is_at_mtype_constants() => self.mtype_constants()?,
                _ if self.is_at_declaration() => drop(self.declaration()?),
                _ => return Err(self.expected("a declaration or a proctype")),
            }
        }
        self.conclude()?;
        self.properties(deferred)
    }

    /// Finds what must be known in advance: the proctypes' names, and what a state must hold.
    fn survey(&mut self) -> Parsed<()> {
        let (program, mut depth) = (&mut self.program, 0);
        program.globals.size = 1;
        for pair in self.ahead.windows(2).rev() {
            let (token, next) = (&pair[1], &pair[0]);
            match &*token.text {
                "{" => depth += 1,
                "}" => depth -= 1,
                "priority" => program.has_priorities |= next.class == Class::Number,
                "_priority" | "set_priority" | "get_priority" => program.has_priorities = true,
                "timeout" => program.has_timeouts = true,
                "_last" if program.last.is_none() => {
                    program.last = Some(allocate(&mut program.globals.size, 1, token.span)?)
                }
                word @ ("proctype" | "D_proctype" | "init") if depth == 0 => {
                    let name = if word == "init" { token } else { next };
                    if program.proctypes.iter().any(|known| known.name == *name.text) {
                        return Err(declared_twice(&name.text, name.span));
                    }
                    program.proctypes.push(Proctype {
                        name: name.text.to_string(),
                        span: name.span,
                        ..Proctype::default()
                    });
                }
                _ if token.is_embedded_c() => return Err(token.refuse_embedded_c()),
                _ => {}
            }
        }
        Ok(())
    }

    fn inline(&mut self) -> Parsed<()> {
        let name = self.name()?;
        let parameter = |reader: &mut Self| Ok(reader.name()?.text.to_string());
        let parameters = self.between("(", ")", |reader| {
            if reader.is_at(")") { Ok(Vec::new()) } else { reader.list(parameter) }
        })?;
        let inline = Inline { parameters, body: self.braced_tokens()? };
        match self.inlines.insert(name.text.to_string(), inline) {
            Some(_) => Err(declared_twice(&name.text, name.span)),
            None => Ok(()),
        }
    }

    fn open_body(&mut self, proctype: u32, is_claim: bool) {
        let scopes = vec![FxHashMap::default()];
        self.body.insert(Body { proctype, is_claim, scopes, ..Body::default() }).fresh();
        self.area().size = PRIORITY_OFFSET + u32::from(self.program.has_priorities);
    }

    fn close_body(&mut self) -> Parsed<()> {
        self.between("{", "}", Self::sequence)?;
        self.append("-end-", self.last_span(), |_| Shape::End)?;
        let body = self.body.take().expect("a body is open");
        self.build_automaton(body)
    }

    fn proctype(&mut self) -> Parsed<()> {
        let is_init = self.is_at("init");
        let mut count = u32::from(is_init || self.accept("active"));
        if self.is_at("[") {
            count = self.between("[", "]", |reader| {
                reader.constant_in(0..=MAX_PROCESSES as i32, "the number of processes")
            })?;
        }
        let is_deterministic = self.accept("D_proctype");
        if !is_init && !is_deterministic {
            self.expect("proctype")?;
        }
        let name = if is_init { self.next() } else { self.name()? };
        let unbalanced = || Diagnostic::error(name.span, "the braces before this do not match");
        let index = self.proctype_named(&name.text).ok_or_else(unbalanced)?;
        self.open_body(index, false);
        let parameters =
            if is_init { Vec::new() } else { self.between("(", ")", Self::parameters)? };
        let priority = self.priority()?;
        let clause = |reader: &mut Self| {
            reader.between("(", ")", |reader| reader.with_text(Self::expression))
        };
        let provided =
            self.accept("provided").then(|| clause(self)).transpose()?.map(|clause| clause.0);
        let proctype = &mut self.program.proctypes[index as usize];
        (proctype.parameters, proctype.priority, proctype.provided) =
            (parameters, priority, provided);
        proctype.is_deterministic = is_deterministic;
        self.program.active.extend((0..count).map(|_| index));
        self.close_body()
    }

    fn properties(
        &mut self,
        blocks: Vec<(Token, Option<Token>, Vec<Token>)>,
    ) -> Parsed<Vec<Property>> {
        let has_one_claim = blocks.iter().filter(|block| &*block.0.text == "never").count() == 1;
        let (mut properties, mut unnamed) = (Vec::<Property>::new(), [0, 0]);
        for (keyword, name, tokens) in blocks {
            let (is_claim, text) =
                (&*keyword.text == "never", spelled(&tokens[1..tokens.len() - 1]));
            let id = match name {
                _ if is_claim && has_one_claim => "never".to_owned(),
                None if keyword.text.ends_with("trace") => keyword.text.to_string(),
                Some(name) => name.text.to_string(),
                None => {
                    unnamed[usize::from(is_claim)] += 1;
                    format!("{}_{}", keyword.text, unnamed[usize::from(is_claim)] - 1)
                }
            };
            let demand = if let Some(reason) = unsupported(&keyword, &tokens) {
                Demand::Unsupported(reason)
            } else if is_claim {
                self.insert(tokens);
                let index = self.program.proctypes.len();
                self.program.proctypes.push(Proctype {
                    name: id.clone(),
                    span: keyword.span,
                    ..Proctype::default()
                });
                self.open_body(index as u32, true);
                self.close_body()?;
                let size = self.program.proctypes[index].frame.size;
                self.program.proctypes[index].claim_frame =
                    Some(allocate(&mut self.program.globals.size, size.into(), keyword.span)?);
                Demand::Never(index as u32)
            } else {
                self.insert(tokens);
                self.between("{", "}", Self::formula)?
            };
            properties.push(Property {
                id,
                demand,
                span: keyword.span,
                formula: Some(text).filter(|_| &*keyword.text == "ltl"),
                description: None,
                doubts: self.dubious_remotes()?,
            });
        }
        Ok(properties)
    }

    fn conclude(&mut self) -> Parsed<()> {
        let program = &mut self.program;
        for &(proctype, given, span) in &self.runs {
            let Proctype { name, parameters, .. } = &program.proctypes[proctype as usize];
            if given > parameters.len() {
                return Err(Diagnostic::error(
                    span,
                    format!("`{name}` has {} parameters, but is given {given}", parameters.len()),
                ));
            } else if given < parameters.len() {
                self.warnings.push(Diagnostic::warning(
                    span,
                    "the parameters that are not given start at 0",
                ));
            }
        }
        for (proctype, index) in program.proctypes.iter_mut().zip(0..) {
            let started = program.active.iter().filter(|&&active| active == index).count();
            proctype.is_single = started <= 1 && proctype.runs == 0;
        }
        program.has_fixed_pids = program.proctypes.iter().all(|each| each.runs == 0);
        program.has_schedule =
            program.has_priorities || program.proctypes.iter().any(|each| each.provided.is_some());
        let dubious = self.dubious_remotes()?;
        self.warnings.extend(dubious);
        let program = &self.program;
        match program.active.len() {
            0 => Err(Diagnostic::general("this model starts no process")
                .with_help("add an `init`, or make a proctype `active`")),
            count if count > MAX_PROCESSES => Err(Diagnostic::general(format!(
                "this model starts more than {MAX_PROCESSES} processes"
            ))),
            _ if program.globals.channels.len() > MAX_CHANNELS => Err(Diagnostic::general(
                format!("this model has more than {MAX_CHANNELS} channels"),
            )),
            _ => Ok(()),
        }
    }

    /// Reads a text that consists of one thing.
    pub(crate) fn alone<T>(mut self, read: impl FnOnce(&mut Self) -> Parsed<T>) -> Parsed<T> {
        let value = read(&mut self)?;
        if let Some(doubt) = self.dubious_remotes()?.first() {
            return Err(Diagnostic::error(doubt.span, doubt.message()));
        }
        if self.peek(0).class == Class::End { Ok(value) } else { Err(self.expected("an operator")) }
    }
}
