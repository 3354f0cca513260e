//! Fits a trace of release 0.1 to the inputs that the program reads now.
//!
//! There, a scan that read nothing was part of the step before it, and what a function without a
//! body stored through a pointer was no input, but 0.

use wherefore_program::InputSource;
use wherefore_system::{Choice, Step, Trace};

use super::step::take_step;
use super::{Ending, Replayer};
use crate::range::Range;
use crate::step::Input;
use crate::tuning::MAX_IDLE_SCANS;

impl Replayer<'_> {
    /// The same run with the inputs that it lacks. `None` if it lacks none, or does not fit even so.
    pub(crate) fn refit(&self, stored: &Trace) -> Option<Trace> {
        let system = self.system;
        let mut machine = system.start.machine(&system.program, &system.reactor).ok()?;
        let inputs = stored.steps.iter().flat_map(|step| &step.inputs);
        let before_loop = stored.loop_start.map(|start| {
            stored.steps.iter().take(start).map(|step| step.inputs.len()).sum::<usize>()
        });
        let (count, mut left) = (inputs.clone().count(), inputs.peekable());
        let (mut fitted, mut taken, mut idle, mut has_added) = (Trace::default(), 0, 0, false);
        while idle < MAX_IDLE_SCANS && stored.steps.iter().all(|step| step.repeats.is_none()) {
            let (mut choices, before) = (Vec::new(), taken);
            let mut supply = |site: u32| {
                let channel = system.names.channel(site);
                let is_named = |it: &&Choice| it.name.rsplit_once('=').map(|it| it.0) == channel;
                let stored = match system.source(site) {
                    InputSource::Start => return Ok(0),
                    InputSource::Entry => None,
                    InputSource::Stored(_) | InputSource::Calibration(_) => {
                        left.next_if(|it| channel.is_some() && is_named(it))
                    }
                    _ if system.code.sites[site as usize].has_value() => {
                        Some(left.next().ok_or("no input is left")?)
                    }
                    // Reads did not fail.
                    _ => return Ok(matches!(system.source(site), InputSource::Choice(_)).into()),
                };
                let ty = system.code.sites[site as usize].ty;
                let value = stored.map_or(Some(0), |it| system.program.read(ty, &it.value));
                let value = value.ok_or("the program cannot read it")?;
                let name = system.input_text(Input { site, range: Range::single(value) });
                let text = stored.map_or_else(|| system.program.show(ty, 0), |it| it.value.clone());
                choices.push(Choice { name, value: text });
                taken += usize::from(stored.is_some());
                has_added |= stored.is_none();
                Ok(value)
            };
            // The run stops before the first step that needs more than was stored.
            let Ok((step, next)) = take_step(system, self.budget, &machine, &mut supply) else {
                taken = before;
                break;
            };
            if taken > before && before_loop == Some(before) {
                fitted.loop_start = Some(fitted.steps.len());
            }
            let text = system.is_start(&step.label.inputs).then(|| "before the first input".into());
            fitted.steps.push(Step { inputs: choices, text, ..Step::default() });
            (machine, idle) = (next, if taken > before { 0 } else { idle + 1 });
            if !matches!(step.ending, Ending::Next | Ending::Rejected) {
                taken = count;
                break;
            }
        }
        fitted.recurrent_set.clone_from(&stored.recurrent_set);
        let keeps_loop = fitted.loop_start.is_some() == stored.loop_start.is_some();
        (has_added && taken == count && keeps_loop).then_some(fitted)
    }
}
