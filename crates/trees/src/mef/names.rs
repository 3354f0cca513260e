//! The definitions of all files, and what a name means where it is used.

use indexmap::IndexMap;
use wherefore_source::Diagnostic;

use super::xml::Tag;
use crate::tree::with_nearest;

pub(super) struct Definition<'a> {
    pub tag: &'a Tag,
    /// The names of the tree and the components around it, each followed by a dot.
    pub scope: String,
    /// A private one has its scope in it.
    pub name: String,
}

/// Definitions of one kind.
#[derive(Default)]
pub(super) struct Names<'a> {
    pub all: Vec<Definition<'a>>,
    /// By whole paths, and the public ones also by their names alone.
    known: IndexMap<String, usize>,
}

impl<'a> Names<'a> {
    fn define(&mut self, tag: &'a Tag, scope: &str, is_private: bool) -> Result<(), Diagnostic> {
        let own = tag.attribute("name")?;
        let path = format!("{scope}{own}");
        let name = if is_private { path.clone() } else { own.to_owned() };
        for key in [&path, &name] {
            if *self.known.entry(key.clone()).or_insert(self.all.len()) != self.all.len() {
                return Err(tag.error(format!("`{own}` is defined twice")));
            }
        }
        self.all.push(Definition { tag, scope: scope.into(), name });
        Ok(())
    }

    /// What a reference names: first in its own scope, and then among what is public.
    pub(super) fn find(&self, reference: &Tag, scope: &str) -> Result<usize, Diagnostic> {
        let name = reference.attribute("name")?;
        let found = self.known.get(&format!("{scope}{name}")).or_else(|| self.known.get(name));
        found.copied().ok_or_else(|| {
            with_nearest(
                reference.error(format!("`{name}` is not defined")),
                name,
                self.all.iter().map(|it| it.name.as_str()),
            )
        })
    }
}

#[derive(Default)]
pub(super) struct Definitions<'a> {
    /// Gates, basic events, house events and the members of groups.
    pub events: Names<'a>,
    pub parameters: Names<'a>,
    pub groups: Names<'a>,
}

impl<'a> Definitions<'a> {
    pub(super) fn collect(
        &mut self,
        container: &'a Tag,
        scope: &str,
        is_private: bool,
    ) -> Result<(), Diagnostic> {
        for tag in container.content() {
            let is_private = match tag.optional("role") {
                None => is_private,
                Some("public") => false,
                Some("private") => true,
                Some(_) => return Err(tag.error("a role is `public` or `private`")),
            };
            match tag.name.as_str() {
                "model-data" => self.collect(tag, scope, is_private)?,
                "define-fault-tree" | "define-component" => {
                    self.collect(tag, &format!("{scope}{}.", tag.attribute("name")?), is_private)?;
                }
                "define-gate" | "define-basic-event" | "define-house-event" => {
                    self.events.define(tag, scope, is_private)?
                }
                "define-parameter" => self.parameters.define(tag, scope, is_private)?,
                "define-CCF-group" => {
                    self.groups.define(tag, scope, is_private)?;
                    for member in members(tag) {
                        (member.name == "basic-event")
                            .then_some(())
                            .ok_or_else(|| member.unsupported())?;
                        self.events.define(member, scope, is_private)?;
                    }
                }
                "define-extern-library" | "define-extern-function" => {
                    return Err(tag.error("external libraries are never loaded"));
                }
                "include" => {
                    return Err(tag
                        .error("files are not included")
                        .with_help("give each further file with --link"));
                }
                _ => return Err(tag.unsupported()),
            }
        }
        Ok(())
    }
}

pub(super) fn members(group: &Tag) -> impl Iterator<Item = &Tag> {
    group.content().filter(|it| it.name == "members").flat_map(Tag::content)
}
