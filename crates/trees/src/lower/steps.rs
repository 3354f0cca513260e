//! The rules of each basic event: its wear, its failure and its repair.

use itertools::Itertools;
use wherefore_commands::{Branch, Command, Office, Rule, Term, Type};
use wherefore_source::Diagnostic;
use wherefore_system::Failure;

use super::cascade::Onset;
use super::moment::Moment;
use super::terms::{TRUE, whole};
use super::{Lowering, Slot};
use crate::tree::{Event, Kind, Rates};

/// The weight of the outcome that `prob=1` leaves no room for. It gets all if the event is ruled out.
const LEAST_WEIGHT: f64 = 1e-300;

impl Lowering<'_> {
    /// Those that have failed from the start come first, since their rules fire in order.
    pub(super) fn add_rules(&mut self) -> Result<(), Failure> {
        let starts = Vec::from_iter((0..self.layout.regions.len()).map(|it| self.start_of(it)));
        let events = Vec::from_iter((0..self.slots_of.len()).filter_map(|element| {
            match self.layout.kind(element) {
                Kind::Event(event) => {
                    Some((element, self.layout.region_of[element]?, event.clone()))
                }
                _ => None,
            }
        }));
        // By region: nothing happens before these hold.
        let mut tossed = vec![Vec::new(); starts.len()];
        for (element, region, event) in &events {
            if let (Event::Initial(chance), true) = (event, self.laws.is_none()) {
                let guard = tossed[*region].clone();
                tossed[*region].push(self.toss(*element, *chance, &starts[*region], guard)?);
            }
        }
        for (element, region, event) in events {
            self.budget.check()?;
            let (start, guard) = (&starts[region], tossed[region].clone());
            match event {
                _ if let Some(laws) = &mut self.laws => {
                    laws.push(element);
                    self.rated(
                        element,
                        Rates { failure: 1.0, dormancy: 1.0, phases: 1, repair: 0.0 },
                        &starts,
                        guard,
                    )?;
                }
                Event::Rated(rates) => {
                    self.rated(element, rates, &starts, guard.clone())?;
                    self.repair(element, rates.repair, start, guard)?;
                }
                Event::Initial(_) | Event::Law(_) => {}
            }
        }
        Ok(())
    }

    fn own(&self, event: usize) -> (usize, usize, Term) {
        let variable = self.slot(event, Slot::Own).expect("an event has a variable");
        (
            self.layout.region_of[event].expect("an event has a region"),
            variable,
            Term::Variable(self.variables[variable].field),
        )
    }

    fn setting(&self, event: usize, value: usize, start: &Moment) -> Moment {
        let ((region, variable, _), mut next) = (self.own(event), start.clone());
        next.values.insert(variable, whole(value));
        self.propagate(region, start, next)
    }

    fn command(
        &self,
        event: usize,
        guard: Vec<Term>,
        weight: Term,
        updates: Vec<(usize, Term)>,
    ) -> Command {
        let (module, span) = (self.own(event).0, self.layout.tree.elements[event].span);
        Command {
            module,
            group: 0,
            guard,
            branches: vec![Branch { weight, updates, digit: 0, span }],
            span,
        }
    }

    /// Gives the condition that it has been tossed.
    fn toss(
        &mut self,
        event: usize,
        chance: f64,
        start: &Moment,
        mut guard: Vec<Term>,
    ) -> Result<Term, Failure> {
        let (region, variable, value) = self.own(event);
        let is_ordered = |&it: &usize| {
            matches!(self.layout.kind(it), Kind::Event(Event::Initial(_)))
                && self.layout.is_ordered[it]
        };
        if let Some(second) = self.layout.regions[region].iter().copied().filter(is_ordered).nth(1)
        {
            let message =
                "two events with `prob` would fail at once here, and their order may matter";
            return Err(Diagnostic::error(self.layout.tree.elements[second].span, message).into());
        }
        guard.push(self.terms.equals(&value, 0));
        let now = self.setting(event, 2, start);
        let is_allowed = self.is_allowed(region, start, &now);
        let [fails, works] =
            [[chance, 0.0], [(1.0 - chance).max(LEAST_WEIGHT), 1.0]].map(|[then, otherwise]| {
                self.terms.choose(
                    &is_allowed,
                    Term::Constant(then),
                    Term::Constant(otherwise),
                    Type::Double,
                )
            });
        let mut commands = self
            .commands_of(&Onset { region, event, before: start, now, guard, weight: fails }, 1)?;
        let works = self.command(
            event,
            Vec::new(),
            self.terms.times(&works, (commands.len() as f64).recip()),
            vec![(variable, whole(1))],
        );
        commands.iter_mut().for_each(|command| command.branches.extend(works.branches.clone()));
        self.add_rule(event, "", Office::Toss, vec![commands])?;
        Ok(self.terms.above(&value, 0))
    }

    fn rated(
        &mut self,
        event: usize,
        rates: Rates,
        starts: &[Moment],
        mut guard: Vec<Term>,
    ) -> Result<(), Failure> {
        let ((region, variable, value), terms) = (self.own(event), &self.terms);
        let (start, last) = (&starts[region], rates.phases as usize - 1);
        if rates.failure == 0.0 {
            return Ok(());
        }
        let is_active = self.is_active(event, start, &mut Default::default());
        let [active, dormant] =
            [1.0, rates.dormancy].map(|factor| Term::Constant(factor * rates.failure));
        let weight = terms.choose(&is_active, active, dormant, Type::Double);
        let now = self.setting(event, last + 1, start);
        let holds_back =
            self.layout.parents[event].iter().map(|&it| self.forbids(it, event, start));
        let wearing = [
            &guard[..],
            &[
                terms.not(&terms.above(&value, last.saturating_sub(1))),
                terms.not(&terms.any(holds_back)),
            ],
        ]
        .concat();
        let wear = (last > 0).then(|| {
            self.command(event, wearing, weight.clone(), vec![(variable, terms.next(&value))])
        });
        guard.push(if last == 0 {
            terms.not(&start.failed[&event])
        } else {
            terms.equals(&value, last)
        });
        guard.push(self.is_allowed(region, start, &now));
        let mut groups =
            vec![self.commands_of(&Onset { region, event, before: start, now, guard, weight }, 0)?];
        let dependents = self
            .layout
            .arcs
            .iter()
            .filter(|arc| arc.trigger == event)
            .filter_map(|it| self.layout.region_of[it.dependent]);
        for region in dependents.filter(|&it| it != region).unique() {
            let (before, now) = (&starts[region], starts[region].clone());
            groups.push(self.commands_of(
                &Onset { region, event, before, now, guard: Vec::new(), weight: TRUE },
                0,
            )?);
        }
        self.add_rule(event, "", Office::Failure, groups)?;
        let failure = self.model.rules.len() - 1;
        wear.map_or(Ok(()), |wear| {
            self.add_rule(event, " wears", Office::Stage(failure), vec![vec![wear]])
        })
    }

    /// It waits while the trigger of one of its `fdep`s has failed.
    fn repair(
        &mut self,
        event: usize,
        rate: f64,
        start: &Moment,
        mut guard: Vec<Term>,
    ) -> Result<(), Failure> {
        if rate == 0.0 {
            return Ok(());
        }
        let (region, layout) = (self.own(event).0, &self.layout);
        let arcs = layout.arcs.iter().filter(|it| {
            it.dependent == event && *layout.kind(it.dependency) == Kind::Dependency(1.0)
        });
        let now = self.recover(region, self.setting(event, 0, start));
        guard.push(start.failed[&event].clone());
        guard.extend(arcs.map(|arc| self.terms.not(&now.failed[&arc.trigger])));
        let command = self.command(event, guard, Term::Constant(rate), self.updates(region, &now));
        self.add_rule(event, " repaired", Office::Normal, vec![vec![command]])
    }

    fn add_rule(
        &mut self,
        event: usize,
        suffix: &str,
        office: Office,
        groups: Vec<Vec<Command>>,
    ) -> Result<(), Failure> {
        let (model, action) =
            (&mut self.model, Some(format!("{}{suffix}", self.layout.tree.name(event))));
        let (mut rule, mut events) = (
            Rule { action, groups: Vec::new(), first_event: self.events, place_values: Vec::new() },
            1u32,
        );
        for commands in groups.into_iter().rev() {
            let digits = commands[0].branches.iter().map(|it| it.digit + 1).max().unwrap_or(1);
            let (group, first) = (model.groups.len(), model.commands.len());
            self.has_open_order |= commands.len() > 1;
            for mut command in commands {
                command.guard.retain(|conjunct| *conjunct != TRUE);
                model.commands.push(Command { group, ..command });
            }
            model.groups.push(first..model.commands.len());
            rule.groups.insert(0, group);
            rule.place_values.insert(0, events);
            events = events.saturating_mul(digits);
        }
        let too_many = || {
            Diagnostic::error(
                self.layout.tree.elements[event].span,
                "this failure sets off too many `pdep`s",
            )
        };
        self.events =
            self.events.checked_add(events).filter(|&it| it < u32::MAX / 2).ok_or_else(too_many)?;
        model.rules.push(rule);
        self.offices.push(office);
        Ok(())
    }
}
