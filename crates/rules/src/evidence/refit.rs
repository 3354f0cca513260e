//! Fits a trace of release 0.1 to the inputs that the program reads now.
//!
//! There, a scan that read nothing was part of the step before it, and a function without a body
//! that was given a member of a struct stored either all members or, as far as traces went, none.

use wherefore_program::InputSource;
use wherefore_system::{Choice, Step, Trace};

use super::step::take_step;
use super::{Ending, Replayer};
use crate::RuleSystem;
use crate::range::Range;
use crate::step::Input;
use crate::tuning::MAX_IDLE_SCANS;

fn channel_of(choice: &Choice) -> Option<&str> {
    choice.name.rsplit_once('=').map(|it| it.0)
}

fn is_scan(system: &RuleSystem, choice: &Choice) -> bool {
    let mut scans = system.scans.iter().flat_map(|it| &it.scans);
    scans.any(|call| system.program.procedures[call.function].name == choice.name)
}

/// Takes the input for a site out of a stored step. `Ok(None)` for one that was not stored then.
fn take(system: &RuleSystem, site: u32, left: &mut Vec<Choice>) -> Result<Option<Choice>, String> {
    let RuleSystem { program, names, code, start, .. } = system;
    let address = code.layout.cells[code.sites[site as usize].slot as usize].address;
    let (variable, channel) = (address.map(|it| start.name(program, it)), names.channel(site));
    let is_own = |name: &str| Some(name) == channel || Some(name) == variable.as_deref();
    let named = left.iter().position(|it| channel_of(it).is_some_and(is_own));
    let plain = || left.iter().position(|it| channel_of(it).is_none());
    let place = match system.source(site) {
        InputSource::Entry => left.iter().position(|it| is_scan(system, it)),
        InputSource::Stored(_) if channel.is_none() => named.or_else(plain),
        InputSource::Stored(_) | InputSource::Calibration(_) => named,
        _ => Some(named.or_else(plain).ok_or("the stored step lacks an input")?),
    };
    Ok(place.map(|at| left.remove(at)))
}

impl Replayer<'_> {
    /// The same run with each input found by its name. `None` if that adds and drops none, or if
    /// the trace does not fit even so.
    pub(crate) fn refit(&self, stored: &Trace) -> Option<Trace> {
        let system = self.system;
        let mut machine = system.start.machine(&system.program, &system.reactor).ok()?;
        let mut rows =
            stored.steps.iter().enumerate().filter(|it| !it.1.inputs.is_empty()).peekable();
        let (mut fitted, mut idle, mut is_changed) = (Trace::default(), 0, false);
        // Folded rows came later, and `$tick` stands just where the scan's name does now.
        let fits_as_it_is =
            |it: &Step| it.repeats.is_some() || it.inputs.iter().any(|it| it.name.starts_with('$'));
        if stored.steps.iter().any(fits_as_it_is) {
            return None;
        }
        let names_scans =
            stored.steps.iter().flat_map(|it| &it.inputs).any(|it| is_scan(system, it));
        while idle < MAX_IDLE_SCANS {
            let mut left = rows.peek().map_or(Vec::new(), |row| row.1.inputs.clone());
            let (mut choices, mut is_used, mut has_added) = (Vec::new(), false, false);
            let mut supply = |site: u32| {
                let own = &system.code.sites[site as usize];
                if !own.has_value() {
                    // No read fails.
                    return Ok(matches!(own.source, InputSource::Choice(_)).into());
                }
                let found = take(system, site, &mut left)?;
                (is_used, has_added) = (is_used || found.is_some(), has_added || found.is_none());
                let text = found.map_or_else(|| system.program.show(own.ty, 0), |it| it.value);
                let value =
                    system.program.read(own.ty, &text).ok_or("the program cannot read it")?;
                let name = system.input_text(Input { site, range: Range::single(value) });
                choices.push(Choice { name, value: text });
                Ok(value)
            };
            // The run stops before the first step that needs more than was stored.
            let Ok((step, next)) = take_step(system, self.budget, &machine, &mut supply) else {
                break;
            };
            let (goes_on, row) =
                (matches!(step.ending, Ending::Next | Ending::Rejected), rows.next_if(|_| is_used));
            // Only scans that read nothing were part of the last step.
            let is_idle = |it: &Input| {
                matches!(
                    system.source(it.site),
                    InputSource::Entry | InputSource::Start | InputSource::Calibration(_)
                )
            };
            if row.is_none()
                && rows.peek().is_none()
                && (names_scans || !step.label.inputs.iter().all(is_idle))
            {
                break;
            } else if let Some((number, _)) = row {
                let is_member =
                    |it: &Choice| channel_of(it).is_some_and(|it| it.contains(['.', '[']));
                (!goes_on || left.iter().all(is_member)).then_some(())?;
                is_changed |= goes_on && !left.is_empty();
                if stored.loop_start == Some(number) {
                    fitted.loop_start = Some(fitted.steps.len());
                }
            }
            let text = system.is_start(&step.label.inputs).then(|| "before the first input".into());
            fitted.steps.push(Step { inputs: choices, text, ..Step::default() });
            (machine, idle, is_changed) =
                (next, if is_used { 0 } else { idle + 1 }, is_changed || has_added);
            if !goes_on {
                return is_changed.then_some(Trace { loop_start: None, ..fitted });
            }
        }
        fitted.recurrent_set.clone_from(&stored.recurrent_set);
        let keeps_loop = fitted.loop_start.is_some() == stored.loop_start.is_some();
        (is_changed && rows.peek().is_none() && keeps_loop).then_some(fitted)
    }
}
