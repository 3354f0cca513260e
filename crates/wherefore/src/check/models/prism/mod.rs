//! Answers the properties of a PRISM model, for each choice of its constants.

mod answers;
mod conclusion;
mod estimate;
mod measures;
mod queries;
mod space;
mod study;
mod table;

use std::collections::{HashMap, HashSet};

use wherefore_prism::{Constants, Prism};
use wherefore_report::Finding;
use wherefore_source::FileId;
use wherefore_system::{Entry, Failure, Stop};

use super::room::Room;
use super::turns::take_turns;
use super::unread;
use crate::job::Job;
use crate::replay::GONE;
use space::Space;
pub(crate) use space::scaling;
use study::Asked;
pub(crate) use study::Study;
use table::write_table;

pub(super) fn check(job: &mut Job, file: FileId) -> Result<(), Failure> {
    let study = Study::read(job, file)?;
    let asked = job.select(study.asked()?, |asked| &asked.0)?;
    let (room, all) = (Room::new(&job.budget), &study.experiment.points);
    let (points, rest) = all.split_at(all.len().min((room.results() / asked.len()).max(1)));
    for property in &asked {
        points.iter().for_each(|point| job.results.put(study.declared(job, property, point)));
        if let Some(first) = rest.first() {
            let reason = format!(
                "{}: there is no room for the results of the {} points from this one on",
                Stop::Memory,
                rest.len()
            );
            job.results.put(study.declared(job, property, first).unknown(reason));
        }
    }
    let outcome = Checker { job, study: &study, room }.check(&asked, points.iter(), |_| true);
    if let (Some(path), Ok(()) | Err(Failure::Stopped(_))) = (&job.options.models.csv, &outcome) {
        write_table(job, &study, &asked, path)?;
    }
    outcome
}

/// Follows the stored traces. A violation that has none is checked anew.
pub(super) fn replay(job: &mut Job, file: FileId, findings: &[Finding]) -> Result<(), Failure> {
    let study = Study::read(job, file)?;
    let mut stored: HashMap<&str, &Finding> =
        findings.iter().map(|it| (it.id.as_str(), it)).collect();
    let (room, mut asked, mut anew) = (Room::new(&job.budget), study.asked()?, HashSet::new());
    let mut is_violated = vec![false; asked.len()];
    for point in &study.experiment.points {
        for (property, is_violated) in asked.iter().zip(&mut is_violated) {
            job.budget.check()?;
            let Some(old) = stored.remove(study.id_at(&property.0, point).as_str()) else {
                continue;
            };
            let entry = study.declared(job, property, point);
            job.results.put(match &old.trace {
                Some(trace) => {
                    space::replayed(job, &model_at(job, &study, point)?, entry, trace, &room)
                }
                None => {
                    *is_violated = true;
                    anew.insert(old.id.as_str());
                    entry
                }
            });
        }
    }
    stored.into_keys().for_each(|id| job.results.put(Entry::new(id).unknown(GONE)));
    asked = asked.into_iter().zip(is_violated).filter(|it| it.1).map(|it| it.0).collect();
    let checker = Checker { job, study: &study, room };
    checker.check(&asked, study.experiment.points.iter(), |id| anew.contains(id))
}

pub(crate) fn model_at(job: &Job, study: &Study, point: &Constants) -> Result<Prism, Failure> {
    Prism::new(&study.file, point, &job.budget).map_err(|error| unread(job, error))
}

struct Checker<'a> {
    job: &'a Job,
    study: &'a Study,
    room: Room,
}

impl<'a> Checker<'a> {
    /// A task is one property at all points that differ only in constants of the properties. Those
    /// share one graph.
    fn check(
        &self,
        asked: &[Asked],
        points: impl Iterator<Item = &'a Constants>,
        is_wanted: impl Fn(&str) -> bool,
    ) -> Result<(), Failure> {
        let (job, study) = (self.job, self.study);
        let groups = self.groups(points)?;
        let chosen: Vec<usize> = asked.iter().filter_map(|asked| asked.1).collect();
        let tasks: Vec<_> =
            (0..groups.len()).flat_map(|group| asked.iter().map(move |it| (group, it))).collect();
        let is_alone = tasks.len() == 1 && groups[0].len() == 1;
        let mut current: Option<(usize, Option<Space>)> = None;
        // After a graph that does not fit, the later ones of a range are not tried.
        let mut is_too_large = false;
        take_turns(&job.budget, tasks, |&(group, property), turn| {
            let results =
                groups[group].iter().map(|&point| (study.id_at(&property.0, point), point));
            let results: Vec<_> = results.filter(|result| is_wanted(&result.0)).collect();
            if results.is_empty() {
                return Ok(());
            }
            if !is_too_large && current.as_ref().is_none_or(|current| current.0 != group) {
                current = Some((group, None));
                let model = model_at(job, study, groups[group][0])?;
                let ids = groups[group]
                    .iter()
                    .flat_map(|point| asked.iter().map(|it| study.id_at(&it.0, point)));
                let ids: Vec<String> = ids.filter(|id| is_wanted(id)).collect();
                // Mistakes in the properties are refused before the model is explored.
                let mut needs_events = false;
                for point in &groups[group] {
                    let questions = model.queries(&study.properties, &chosen, point);
                    for question in questions.map_err(|error| unread(job, error))? {
                        needs_events |= question.query.is_ok_and(|(query, _)| {
                            query.reads_rewards(&|index| model.has_step_rewards(index))
                        });
                    }
                }
                let space = match property.1 {
                    Some(_) => Space::for_queries(job, model, &ids, needs_events),
                    None => Space::for_deadlocks(job, model, &ids, &self.room),
                };
                is_too_large = matches!(space, Err(Failure::Stopped(Stop::Memory)));
                current = Some((group, Some(space?)));
            }
            match (&current, property.1) {
                (Some((_, Some(space))), Some(index)) => {
                    answers::answer(job, study, space, index, &results, is_alone, turn.budget())
                }
                (Some((_, Some(_))), None) => Ok(()),
                _ => Err(Stop::Memory.into()),
            }
        })
    }

    fn groups(
        &self,
        points: impl Iterator<Item = &'a Constants>,
    ) -> Result<Vec<Vec<&'a Constants>>, Failure> {
        let first = model_at(self.job, self.study, &self.study.experiment.points[0])?;
        let (mut groups, mut places) = (Vec::<Vec<&Constants>>::new(), HashMap::new());
        for point in points {
            let key: Vec<_> = first.used_constants().iter().map(|name| point.show(name)).collect();
            let place = *places.entry(key).or_insert(groups.len());
            groups.resize_with(groups.len().max(place + 1), Vec::new);
            groups[place].push(point);
        }
        Ok(groups)
    }
}
