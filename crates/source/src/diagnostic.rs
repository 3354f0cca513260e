//! Errors and warnings about input, and their rendering with a source excerpt.

use annotate_snippets::{AnnotationKind, Group, Level, Renderer, Snippet};

use crate::{Sources, Span};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Severity {
    Error,
    Warning,
    /// Not the input's fault: the reader was told to stop.
    Stop,
}

/// What is wrong with the input, and where. Two words wide, so parsers can return it cheaply.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Diagnostic {
    pub span: Span,
    content: Box<Content>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
struct Content {
    severity: Severity,
    message: String,
    help: Option<String>,
}

impl Diagnostic {
    #[cold]
    pub fn error(span: Span, message: impl Into<String>) -> Self {
        let content = Content { severity: Severity::Error, message: message.into(), help: None };
        Self { span, content: Box::new(content) }
    }

    pub fn warning(span: Span, message: impl Into<String>) -> Self {
        let mut warning = Self::error(span, message);
        warning.content.severity = Severity::Warning;
        warning
    }

    #[cold]
    pub fn stop(span: Span) -> Self {
        let mut stop = Self::error(span, "reading was stopped here");
        stop.content.severity = Severity::Stop;
        stop
    }

    pub fn is_stop(&self) -> bool {
        self.content.severity == Severity::Stop
    }

    /// An error that has no place in a file.
    pub fn general(message: impl Into<String>) -> Self {
        Self::error(Span::NONE, message)
    }

    /// Adds what the user can do about it.
    #[must_use]
    pub fn with_help(mut self, help: impl Into<String>) -> Self {
        self.content.help = Some(help.into());
        self
    }

    pub fn message(&self) -> &str {
        &self.content.message
    }

    pub fn help(&self) -> Option<&str> {
        self.content.help.as_deref()
    }

    /// The message with its file, line and an excerpt, in the style of a compiler.
    pub fn render(&self, sources: &Sources) -> String {
        let level = match self.content.severity {
            Severity::Error | Severity::Stop => Level::ERROR,
            Severity::Warning => Level::WARNING,
        };
        let mut group = Group::with_title(level.primary_title(self.message()));
        if let Some(position) = sources.position(self.span) {
            let line_start = self.span.start - (position.column - 1);
            let rest = sources.text(Span::new(line_start, position.file.span().end));
            let line = crate::space::first_line(rest);
            let within = |at: u32| line.floor_char_boundary(at.saturating_sub(line_start) as usize);
            let marked = within(self.span.start)..within(self.span.end.max(self.span.start));
            group = group.element(
                Snippet::source(if line.is_empty() { " " } else { line })
                    .path(position.file.path.display().to_string())
                    .line_start(position.line as usize)
                    .annotation(AnnotationKind::Primary.span(marked)),
            );
        }
        if let Some(help) = self.help() {
            group = group.element(Level::HELP.message(help));
        }
        Renderer::plain().render(&[group])
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn rendering_names_the_place_and_trims_a_long_line() {
        let mut sources = Sources::default();
        let padding = "x + ".repeat(50_000);
        let file = sources.add("big.c", format!("int a;\n{padding}oops{padding}\n"));
        let at = 7 + padding.len();
        let error = Diagnostic::error(sources.file(file).span().slice(at, at + 4), "unknown name");
        let text = error.with_help("declare it").render(&sources);
        assert!(text.contains("big.c:2:200001") && text.contains("oops"), "{text}");
        assert!(text.contains("help: declare it") && text.len() < 1000, "{text}");
    }
}
