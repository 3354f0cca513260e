//! XML as a tree of elements with their places. No entity is ever loaded or expanded.

use quick_xml::Reader;
use quick_xml::events::{BytesStart, Event};
use wherefore_source::space::{NOT_UTF_8, UNDECODABLE};
use wherefore_source::{Diagnostic, SourceFile, Span};

const MAX_DEPTH: usize = 500;

pub(super) struct Tag {
    pub name: String,
    attributes: Vec<(String, String)>,
    pub children: Vec<Tag>,
    pub text: String,
    /// Of its start tag.
    pub span: Span,
}

impl Tag {
    pub(super) fn error(&self, message: impl Into<String>) -> Diagnostic {
        Diagnostic::error(self.span, message)
    }

    pub(super) fn unsupported(&self) -> Diagnostic {
        self.error(format!("the element `{}` is not supported here", self.name))
    }

    pub(super) fn optional(&self, key: &str) -> Option<&str> {
        self.attributes.iter().find(|it| it.0 == key).map(|it| it.1.trim())
    }

    pub(super) fn attribute(&self, key: &str) -> Result<&str, Diagnostic> {
        self.optional(key).ok_or_else(|| self.error(format!("this needs the attribute `{key}`")))
    }

    /// Its children but those that only describe it.
    pub(super) fn content(&self) -> impl Iterator<Item = &Self> {
        self.children.iter().filter(|it| !["label", "attributes"].contains(&it.name.as_str()))
    }

    pub(super) fn at_most_one(&self) -> Result<Option<&Self>, Diagnostic> {
        match self.content().nth(1) {
            Some(second) => Err(second.error(format!("`{}` takes only one element", self.name))),
            None => Ok(self.content().next()),
        }
    }

    pub(super) fn only(&self) -> Result<&Self, Diagnostic> {
        self.at_most_one()?.ok_or_else(|| self.error("this needs an element inside it"))
    }

    pub(super) fn label(&self) -> Option<String> {
        let label = self.children.iter().find(|it| it.name == "label")?;
        Some(Vec::from_iter(label.text.split_whitespace()).join(" ")).filter(|it| !it.is_empty())
    }

    fn new(start: &BytesStart<'_>, span: Span) -> Result<Self, Diagnostic> {
        let error = |cause: &dyn std::fmt::Display| {
            Diagnostic::error(span, format!("this is not well-formed XML: {cause}"))
        };
        let text = |bytes: &[u8]| String::from_utf8_lossy(bytes).into_owned();
        let mut attributes = Vec::new();
        for attribute in start.attributes() {
            let attribute = attribute.map_err(|cause| error(&cause))?;
            let value = quick_xml::escape::unescape(&text(&attribute.value))
                .map_err(|cause| error(&cause))?
                .into_owned();
            if value.contains(UNDECODABLE) {
                return Err(Diagnostic::error(span, NOT_UTF_8));
            }
            attributes.push((text(attribute.key.as_ref()), value));
        }
        Ok(Self {
            name: text(start.local_name().as_ref()),
            attributes,
            children: Vec::new(),
            text: String::new(),
            span,
        })
    }
}

/// Its root.
pub(super) fn parse(file: &SourceFile) -> Result<Tag, Diagnostic> {
    let (mut reader, mut open, mut root) = (Reader::from_str(&file.text), Vec::<Tag>::new(), None);
    reader.config_mut().expand_empty_elements = true;
    let place = |from: u64, to: u64| {
        let [from, to] = [from, to].map(|it| file.text.floor_char_boundary(it as usize));
        file.span().slice(from, to)
    };
    loop {
        let start = reader.buffer_position();
        let event = reader.read_event().map_err(|cause| {
            Diagnostic::error(
                place(reader.error_position(), reader.error_position() + 1),
                format!("this is not well-formed XML: {cause}"),
            )
        })?;
        let span = place(start, reader.buffer_position());
        let written = &file.text
            [(span.start - file.span().start) as usize..(span.end - file.span().start) as usize];
        let text = match event {
            Event::Start(_) if root.is_some() => {
                return Err(Diagnostic::error(span, "XML has one root element"));
            }
            Event::Start(_) if open.len() == MAX_DEPTH => {
                return Err(Diagnostic::error(
                    span,
                    format!("elements are nested more than {MAX_DEPTH} deep"),
                ));
            }
            Event::Start(start) => {
                open.push(Tag::new(&start, span)?);
                continue;
            }
            Event::End(_) => {
                match (open.pop(), open.last_mut()) {
                    (Some(tag), Some(parent)) => parent.children.push(tag),
                    (tag, _) => root = tag,
                }
                continue;
            }
            Event::DocType(_) if written.contains('[') => {
                return Err(Diagnostic::error(
                    span,
                    "entities and other declarations are never read: write their text out",
                ));
            }
            Event::Text(_) => written.to_owned(),
            Event::CData(data) => String::from_utf8_lossy(&data).into_owned(),
            Event::GeneralRef(_) => {
                let unknown =
                    |_| Diagnostic::error(span, "entities are never read: write its text out");
                quick_xml::escape::unescape(written).map_err(unknown)?.into_owned()
            }
            Event::Eof if let Some(tag) = open.last() => {
                return Err(tag.error("this element is never closed"));
            }
            Event::Eof => {
                return root.ok_or_else(|| Diagnostic::error(span, "there is no XML element"));
            }
            _ => continue,
        };
        match open.last_mut() {
            Some(tag) if tag.name == "label" => tag.text += &text,
            _ if wherefore_source::space::trim(&text).is_empty() => {}
            _ => return Err(Diagnostic::error(span, "only a `label` has text")),
        }
    }
}
