//! What can be seen of a step of the circuit. `step::control` says the same of a concrete step, and
//! `graph::letters` of its positions.

use wherefore_circuit::{Circuit, Graph, Node, mask};
use wherefore_flow::{Obstacle, Step};
use wherefore_program::{InputSource, InputStatus};
use wherefore_source::Span;

use super::cycle::{Record, Rewritten};
use super::lines::letters_among;
use super::{FINISHED, SiteRead};
use crate::RuleSystem;
use crate::range::Range;
use crate::step::Input;

/// One position of a run.
pub(super) struct Position {
    pub(super) is_present: Node,
    /// For each of the system's letters, whether it names the position.
    pub(super) letters: Vec<Node>,
    pub(super) conditions: Vec<Node>,
    pub(super) is_silence: bool,
}

pub(super) struct View {
    pub(super) goes_on: Node,
    /// The step adds to the run: it is followed to its end, and turns no input down.
    pub(super) counts: Node,
    /// It also shows that the assumptions allow some step.
    pub(super) is_step: Node,
    /// It also prints, changes the state or ends the run, if the record tells.
    pub(super) has_effect: Option<Node>,
    pub(super) is_start: Node,
    pub(super) is_past_input: Node,
    pub(super) finishes: Node,
    pub(super) at_turn: Vec<Node>,
    /// That of the inputs, and then those of the lines.
    pub(super) positions: Vec<Position>,
    /// What follows for ever when the program has ended the run.
    pub(super) silence: Position,
    /// The same, as the position of each later step, if some formula counts those.
    pub(super) lingering: Option<Position>,
    /// It is just what is printed before the loop, or after the end of the input.
    pub(super) is_outside: Node,
}

fn unless(graph: &mut Graph, condition: Node, exception: Node) -> Node {
    let absent = graph.not(exception);
    graph.and(condition, absent)
}

impl View {
    pub(super) fn new(
        system: &RuleSystem,
        rewritten: &Rewritten,
        step: &mut Step,
        reads: &[SiteRead],
    ) -> Self {
        let (record, rest) = step.probes.split_first_chunk().expect("the record is probed");
        let (record, (moments, lines)) =
            (Record::of(*record), rest.split_at(3 * rewritten.condition_count));
        let mut inputs = Inputs { system, circuit: &mut step.circuit, reads };
        let is_start = inputs.any(|site| *system.source(site) == InputSource::Start);
        let has_value = inputs.any(|site| system.code.sites[site as usize].has_position());
        let is_shown = inputs.any(|site| system.code.sites[site as usize].shadow.is_some());
        let [ended, malformed] =
            [InputStatus::Ended, InputStatus::Malformed].map(|it| inputs.with_status(it));
        let named = if rewritten.unknown_text.is_none() { inputs.letters() } else { Vec::new() };

        let graph = &mut step.circuit.graph;
        let never = graph.truth(false);
        let goes_on = step.goes_on.unwrap_or(never);
        let finishes = step.hits.get(&FINISHED).copied().unwrap_or(never);
        let ends = graph.any(step.hits.values().copied());
        let looks_again = graph.or(ends, record.has_printed_late);
        let (mut before, mut at_turn, mut at_end) = (Vec::new(), Vec::new(), Vec::new());
        for (bit, &[first, recorded, last]) in moments.as_chunks().0.iter().enumerate() {
            let turned = graph.ite(record.has_turned, recorded, last);
            let lasts = system.code.lasting_conditions >> bit & 1 == 1;
            before.push(first);
            at_turn.push(turned);
            at_end.push(if lasts { graph.ite(looks_again, last, turned) } else { turned });
        }
        let pulses = at_turn.iter().enumerate().filter(|it| system.pulses >> it.0 & 1 == 1);
        let is_seen = graph.any(pulses.map(|it| *it.1).chain([is_shown, record.has_printed]));
        let is_idle = unless(graph, record.is_unchanged, is_seen);
        let rejects = graph.and(goes_on, record.is_rejecting);
        let rejects = graph.or(rejects, record.gives_up);
        let (is_whole, is_rejected) = (graph.or(goes_on, ends), graph.and(rejects, is_idle));
        let counts = unless(graph, is_whole, is_rejected);

        let has_effect = rewritten.sees_effects.then(|| {
            let changes = graph.not(record.is_unchanged);
            let acts = graph.any([changes, record.has_printed, ends, is_start]);
            graph.and(counts, acts)
        });

        let stops_at_text = graph.and(malformed, finishes);
        let is_past_input = graph.or(ended, stops_at_text);
        let is_reaction = unless(graph, counts, is_past_input);
        let is_step = graph.ite(is_start, ends, is_reaction);
        let has_position = graph.or(has_value, malformed);
        let is_outside = graph.or(is_start, is_past_input);
        let is_outside = unless(graph, is_outside, has_position);
        let is_present = graph.and(counts, has_position);
        let mut positions =
            vec![Position { is_present, letters: named, conditions: before, is_silence: false }];
        for (at, &line) in (0..).zip(lines) {
            let at = graph.constant(u8::BITS, at);
            let (exists, is_early) =
                (graph.ult(at, record.lines), graph.ult(at, record.early_lines));
            let conditions =
                at_turn.iter().zip(&at_end).map(|(&a, &b)| graph.ite(is_early, a, b)).collect();
            let letters = (0..system.atoms.letters.len() as u32)
                .map(|bit| graph.slice(line, bit, 1))
                .collect();
            positions.push(Position {
                is_present: graph.and(counts, exists),
                letters,
                conditions,
                is_silence: false,
            });
        }
        if !lines.is_empty() {
            let most = graph.constant(u8::BITS, lines.len() as u128);
            let overflows = graph.ult(most, record.lines);
            let construct = format!("a step that prints more than {} lines", lines.len());
            step.obstacles
                .push((Obstacle { construct, span: Span::NONE }, graph.and(counts, overflows)));
        }
        let letters = vec![never; system.atoms.letters.len()];
        let silence = Position {
            is_present: graph.and(is_reaction, finishes),
            letters,
            conditions: at_end,
            is_silence: true,
        };
        Self {
            goes_on,
            counts,
            is_step,
            has_effect,
            is_start,
            is_past_input,
            finishes,
            at_turn,
            positions,
            silence,
            lingering: None,
            is_outside,
        }
    }
}

struct Inputs<'a> {
    system: &'a RuleSystem,
    circuit: &'a mut Circuit,
    reads: &'a [SiteRead],
}

impl Inputs<'_> {
    /// Whether the step reads at such a site.
    fn any(&mut self, is_wanted: impl Fn(u32) -> bool) -> Node {
        self.circuit.graph.any(self.reads.iter().filter(|it| is_wanted(it.site)).map(|it| it.when))
    }

    fn gives(&mut self, read: &SiteRead, value: i64) -> Node {
        let (word, graph) = (self.circuit.inputs[read.input].node, &mut self.circuit.graph);
        let is_it = graph.eq_constant(word, value as u128 & mask(graph.width(word)));
        graph.and(read.when, is_it)
    }

    fn with_status(&mut self, status: InputStatus) -> Node {
        let system = self.system;
        let able = self
            .reads
            .iter()
            .filter(|it| system.source(it.site).status(status as i64) == Some(status));
        let all: Vec<_> = able.map(|read| self.gives(read, status as i64)).collect();
        self.circuit.graph.any(all)
    }

    fn letters(&mut self) -> Vec<Node> {
        let RuleSystem { program, names, alphabet, atoms, .. } = self.system;
        let mut letters = vec![self.circuit.graph.truth(false); atoms.letters.len()];
        for read in self.reads.iter().filter(|_| !atoms.letters.is_empty()) {
            // Characters, RERS's letters and symbols have a name without being declared.
            let unnamed = 0..=program.symbols.other().max(i8::MAX.into());
            for value in names.named_inputs(program, read.site).chain(unnamed) {
                let is_possible = alphabet.domain(read.site).iter().any(|it| it.contains(value));
                if !is_possible
                    || !self
                        .system
                        .is_shown(&Input { site: read.site, range: Range::single(value) })
                {
                    continue;
                }
                let named =
                    letters_among(self.system, &names.input_aliases(program, read.site, value));
                for (_, letter) in
                    letters.iter_mut().enumerate().filter(|it| named >> it.0 & 1 == 1)
                {
                    let is_it = self.gives(read, value);
                    *letter = self.circuit.graph.or(*letter, is_it);
                }
            }
        }
        letters
    }
}
