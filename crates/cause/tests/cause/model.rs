//! Small random models, written out as tables. Events are letters.

use fastrand::Rng;
use wherefore_source::{Diagnostic, Sources, Span};
use wherefore_system::{
    Event, Expander, Flags, Halt, Label, Model, Predicate, SILENT, Successors, System, Trace,
    Weights,
};

#[derive(Debug)]
pub(crate) struct Table {
    /// State 0 is the start.
    pub(crate) steps: Vec<Vec<(Label, usize)>>,
    pub(crate) is_hazard: Vec<bool>,
    pub(crate) weights: Weights,
}

pub(crate) fn letter(event: u32) -> char {
    char::from(b'a' + event as u8)
}

impl Table {
    /// Odd seeds give two components side by side, which makes for causes with little order.
    pub(crate) fn random(seed: u64) -> Self {
        let rng = &mut Rng::with_seed(seed);
        let mut component =
            |states: usize, events: std::ops::Range<u32>| -> Vec<Vec<(u32, usize)>> {
                let step = |rng: &mut Rng, from: usize| {
                    let event = if rng.u8(..10) == 0 { SILENT } else { rng.u32(events.clone()) };
                    (event, if rng.bool() { (from + 1) % states } else { rng.usize(..states) })
                };
                (0..states)
                    .map(|from| (0..rng.usize(1..4)).map(|_| step(rng, from)).collect())
                    .collect()
            };
        let (left, right) = match seed % 2 {
            0 => (component(4 + (seed / 2 % 6) as usize, 0..4), vec![Vec::new()]),
            _ => (component(3, 0..2), component(4, 1..4)),
        };
        let (width, count) = (right.len(), left.len() * right.len());
        let weights =
            [Weights::None, Weights::Probabilities, Weights::Choices][(seed % 3) as usize];
        let row = |state: usize| {
            let (a, b) = (state / width, state % width);
            let own = left[a].iter().map(|&(event, to)| (event, to * width + b));
            let all = own.chain(right[b].iter().map(|&(event, to)| (event, a * width + to)));
            // A step that goes astray ties the components together.
            let all: Vec<_> = all
                .map(|(event, to)| (event, if rng.u8(..8) == 0 { rng.usize(..count) } else { to }))
                .collect();
            let size = if weights == Weights::Choices { 2 } else { all.len() };
            let choices = (0..).zip(all.chunks(size));
            let labelled = choices.flat_map(|(choice, steps)| {
                steps.iter().map(move |&(event, to)| {
                    (Label { event, choice, weight: 1.0 / steps.len() as f64, marks: 0 }, to)
                })
            });
            labelled.collect()
        };
        let steps = (0..count).map(row).collect();
        Self {
            steps,
            is_hazard: (0..count)
                .map(|state| state == count - 1 || (state > 3 && rng.u8(..12) == 0))
                .collect(),
            weights,
        }
    }
}

impl Expander for &Table {
    fn expand(&mut self, state: &[u64], out: &mut Successors) -> Result<Flags, Halt> {
        self.steps[state[0] as usize].iter().for_each(|&(label, to)| out.push(&[to as u64], label));
        Ok(Flags::NONE)
    }
}

impl System for Table {
    fn initial(&self, out: &mut Successors) -> Result<(), Halt> {
        out.push(&[0], Label::default());
        Ok(())
    }

    fn expander(&self) -> Box<dyn Expander + '_> {
        Box::new(self)
    }
}

impl Model for Table {
    fn weights(&self) -> Weights {
        self.weights
    }

    fn event(&self, event: u32, _: &Sources) -> Event {
        Event { name: letter(event).into(), actor: String::new(), span: Span::NONE }
    }

    fn condition(&self, text: Span, _: &Sources) -> Result<Predicate<'_>, Diagnostic> {
        Err(Diagnostic::error(text, "a table has no conditions"))
    }

    fn trace(&self, states: &[&[u64]], events: &[u32], _: &Sources) -> Result<Trace, String> {
        let is_step = |(pair, event): (&[&[u64]], &u32)| {
            self.steps[pair[0][0] as usize]
                .iter()
                .any(|step| (step.0.event, step.1 as u64) == (*event, pair[1][0]))
        };
        if states.windows(2).zip(events).all(is_step) {
            Ok(Trace::default())
        } else {
            Err("not a run".into())
        }
    }
}
