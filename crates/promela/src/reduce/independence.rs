//! Finds the locations whose steps commute with everything that other processes do, and that the
//! property cannot see. A process at such a location can move alone.
//!
//! Each loop of such locations loses one of them, so that no process can keep the others waiting
//! for ever. That does not depend on the order of the search, or on the number of its threads.

use rustc_hash::FxHashSet;

use super::Usage;
use crate::program::{Action, Control, Expr, Independence, Location, Probe, Program, Transition};

struct Analysis<'a> {
    program: &'a Program,
    usage: &'a Usage,
    /// By variable: whether no other process and no property can see it, and whether it is written.
    is_private: Vec<bool>,
    is_written: Vec<bool>,
    /// By location: whether something asks if a process stands there.
    is_watched: Vec<bool>,
    /// The channels of the rendezvous sends for which it matters that nobody listens.
    observed: Vec<Option<i32>>,
}

pub(super) fn mark(
    program: &mut Program,
    usage: &Usage,
    is_scratch: &[bool],
    trusts_exclusivity: bool,
) {
    let sees_scheduling =
        usage.probes.iter().any(|probe| matches!(probe, Probe::Enabled(_) | Probe::Last));
    if program.has_schedule || program.last.is_some() || sees_scheduling {
        return;
    }
    let sees_channels = usage
        .property
        .probes
        .iter()
        .any(|p| matches!(p, Probe::Length(_) | Probe::Full(_) | Probe::Poll(_)));
    program.uses_exclusivity = trusts_exclusivity
        && !sees_channels
        && program.proctypes.iter().any(|p| !p.exclusive.is_empty());
    let mut analysis = Analysis::new(program, usage, is_scratch);
    analysis.observed = analysis.observed_rendezvous(false);
    if !analysis.observed.is_empty() {
        analysis.observed = analysis.observed_rendezvous(true);
    }
    let is_inner = entered(program, |_| true);
    let region =
        |location: usize| if is_inner[location] { None } else { analysis.region(location) };
    let mut regions: Vec<_> = (0..program.locations.len()).map(region).collect();
    break_loops(program, &mut regions);
    for (index, region) in regions.into_iter().enumerate() {
        let location = &mut program.locations[index];
        location.independence = region.map_or(Independence::None, |region| region.0);
        let options = &mut program.transitions
            [location.transitions.start as usize..location.transitions.end as usize];
        let is_observant = is_inner[index] || has_precedence(options);
        for transition in options {
            transition.is_observant =
                is_observant || matches!(&transition.action, Action::Send(send) if send.is_sorted);
        }
    }
}

/// Whether one of these transitions can be taken only because another cannot.
fn has_precedence(options: &[Transition]) -> bool {
    let yields = |pair: &[Transition]| {
        pair[0].rank != pair[1].rank || pair[0].d_step.is_some() && pair[0].d_step == pair[1].d_step
    };
    options.windows(2).any(yields)
        || options.iter().any(|option| matches!(option.action, Action::Else))
}

/// The locations that a process can reach within one step, after leaving one for which
/// `counts` is true.
fn entered(program: &Program, counts: impl Fn(usize) -> bool) -> Vec<bool> {
    let mut is_entered = vec![false; program.locations.len()];
    let mut pending: Vec<&Location> = (0..is_entered.len())
        .filter(|&index| counts(index))
        .map(|index| &program.locations[index])
        .collect();
    while let Some(location) = pending.pop() {
        for transition in
            program.transitions_at(location).iter().filter(|each| each.then != Control::Release)
        {
            if !std::mem::replace(&mut is_entered[transition.target as usize], true) {
                pending.push(&program.locations[transition.target as usize]);
            }
        }
    }
    is_entered
}

/// How independent a location is, and the locations at which its steps can end.
type Region = Option<(Independence, Vec<usize>)>;

/// Takes a location out of each loop. One that only sends is preferred, since it can still move
/// alone if its receiver is younger: the youngest process that moves in a cycle has no such receiver.
fn break_loops(program: &Program, regions: &mut [Region]) {
    let (mut is_done, mut is_open) = (vec![false; regions.len()], vec![false; regions.len()]);
    let only_sends = |location: usize| {
        let options = program.transitions_at(&program.locations[location]);
        options.iter().all(|option| matches!(option.action, Action::Send(_)))
    };
    for root in 0..regions.len() {
        let mut path = Vec::from_iter((!is_done[root]).then_some((root, 0)));
        while let Some((location, followed)) = path.last_mut() {
            let (location, ends) = (*location, regions[*location].as_ref().map(|region| &region.1));
            is_open[location] = true;
            let next = ends.and_then(|ends| ends.get(*followed)).copied();
            *followed += 1;
            match next {
                None => {
                    (is_done[location], is_open[location]) = (true, false);
                    path.pop();
                }
                Some(next) if is_open[next] => {
                    let start = path.iter().rposition(|step| step.0 == next).unwrap_or(0);
                    let sender = (start..path.len()).rfind(|&at| only_sends(path[at].0));
                    let at = sender.unwrap_or(path.len() - 1);
                    regions[path[at].0] =
                        sender.map(|_| (Independence::TowardsYounger, Vec::new()));
                    path.drain(at + 1..).for_each(|(location, _)| is_open[location] = false);
                }
                Some(next) => path.extend((!is_done[next]).then_some((next, 0))),
            }
        }
    }
}

impl<'a> Analysis<'a> {
    fn new(program: &'a Program, usage: &'a Usage, is_scratch: &[bool]) -> Self {
        let count = program.variables.len();
        let (mut is_shared, mut is_written, mut users) =
            (usage.is_watched.clone(), vec![false; count], vec![None; count]);
        for location in &program.locations {
            let is_single = program.proctypes[location.proctype as usize].is_single;
            for footprint in
                location.transitions.clone().map(|index| &usage.footprints[index as usize])
            {
                footprint.writes.iter().for_each(|&variable| is_written[variable as usize] = true);
                for variable in footprint
                    .reads
                    .iter()
                    .chain(&footprint.writes)
                    .map(|&variable| variable as usize)
                {
                    let has_rival = !is_single
                        || *users[variable].get_or_insert(location.proctype) != location.proctype;
                    is_shared[variable] |= has_rival
                        && program.variables[variable].owner.is_none()
                        && !is_scratch[variable];
                }
            }
        }
        let is_about_places = |probe: &&Probe| {
            matches!(probe, Probe::AtLabel(..) | Probe::NonProgress | Probe::Accepting)
        };
        let watchers: Vec<&Probe> = usage.probes.iter().filter(is_about_places).collect();
        let is_watched = program.locations.iter().map(|location| {
            watchers.iter().any(|probe| match probe {
                Probe::AtLabel(process, label) => {
                    process.proctype == location.proctype && location.labels.contains(label)
                }
                Probe::NonProgress => location.is_progress,
                Probe::Accepting => location.is_accepting,
                _ => false,
            })
        });
        let is_private = is_shared.into_iter().map(|is_shared| !is_shared).collect();
        Self {
            program,
            usage,
            is_private,
            is_written,
            is_watched: is_watched.collect(),
            observed: Vec::new(),
        }
    }

    /// Whether it uses no data that others can see or change, apart from its channel.
    fn has_private_data(&self, transition: u32) -> bool {
        let footprint = &self.usage.footprints[transition as usize];
        let is_watched =
            self.is_watched[self.program.transitions[transition as usize].target as usize];
        footprint
            .reads
            .iter()
            .all(|&read| self.is_private[read as usize] || !self.is_written[read as usize])
            && footprint.writes.iter().all(|&written| self.is_private[written as usize])
            && footprint.probes.is_empty()
            && !is_watched
    }

    fn is_private(&self, transition: u32) -> bool {
        use Action::{Assert, Assign, Else, Evaluate, Guard};
        let action = &self.program.transitions[transition as usize].action;
        matches!(action, Evaluate(_) | Else | Guard(_) | Assign(..) | Assert(..))
            && self.has_private_data(transition)
    }

    /// The channel's number if it is constant, and nothing if it cannot be a rendezvous.
    fn rendezvous(&self, channel: &Expr) -> Option<Option<i32>> {
        let (kinds, number) = (&self.program.channel_kinds, channel.constant());
        match number
            .and_then(|number| self.program.globals.channels.get((number as usize).wrapping_sub(1)))
        {
            Some(known) => (kinds[known.kind as usize].capacity == 0).then_some(number),
            None => kinds.iter().any(|kind| kind.capacity == 0).then_some(None),
        }
    }

    /// A send notices that nobody listens if an `else` or an escape depends on it, or if it would
    /// break an atomic sequence there. That does not matter when all of the sequence before it is
    /// private, since that part could as well run later.
    fn observed_rendezvous(&self, receives_matter: bool) -> Vec<Option<i32>> {
        let program = self.program;
        let has_shown = |index: usize| {
            let location = &program.locations[index];
            let options = program.transitions_at(location);
            let counts = |&index: &u32| {
                has_precedence(options)
                    || program.transitions[index as usize].then != Control::Release
            };
            !location.transitions.clone().filter(counts).all(|index| self.is_private(index))
                || receives_matter && location.has_receives
                || self.is_watched[index]
        };
        let (is_exposed, mut observed) = (entered(program, has_shown), Vec::new());
        for (location, is_exposed) in program.locations.iter().zip(is_exposed) {
            let options = program.transitions_at(location);
            for option in options.iter().filter(|_| is_exposed || has_precedence(options)) {
                if let Action::Send(send) = &option.action {
                    observed.extend(
                        self.rendezvous(&send.channel)
                            .filter(|channel| !observed.contains(channel)),
                    );
                }
            }
        }
        observed
    }

    /// Whether a process that arrives here starts to listen to a send that notices it.
    fn is_noticed(&self, location: &Location) -> bool {
        self.program.transitions_at(location).iter().any(|option| match &option.action {
            Action::Receive(receive) => self.rendezvous(&receive.channel).is_some_and(|own| {
                self.observed.iter().any(|&other| own.is_none() || other.is_none() || own == other)
            }),
            _ => false,
        })
    }

    fn region(&self, start: usize) -> Region {
        let (program, mut independence) = (self.program, Independence::Always);
        let first = &program.locations[start];
        let is_plain = program.uses_exclusivity && !has_precedence(program.transitions_at(first));
        if self.is_watched[start]
            || program.proctypes[first.proctype as usize].claim_frame.is_some()
        {
            return None;
        }
        let (mut inner, mut ends, mut next) = (vec![start], Vec::new(), 0);
        let mut known = FxHashSet::default();
        while let Some(&location) = inner.get(next) {
            for index in program.locations[location].transitions.clone() {
                let Transition { action, target, then, .. } = &program.transitions[index as usize];
                let is_simple_exchange = match action {
                    Action::Send(send) => !send.is_sorted,
                    Action::Receive(receive) => !receive.is_random,
                    _ => false,
                };
                if is_simple_exchange && is_plain && next == 0 && self.has_private_data(index) {
                    independence = Independence::OnOwnChannels;
                } else if !self.is_private(index) {
                    return None;
                }
                let target = *target as usize;
                if self.is_noticed(&program.locations[target]) {
                    return None;
                } else if *then == Control::Release {
                    ends.push(target);
                } else if known.insert(target) {
                    inner.push(target);
                }
            }
            next += 1;
        }
        Some((independence, ends))
    }
}
