//! Cut sets without listing states, by abstraction and refinement.
//!
//! The `needs` of the blocks' states give candidates, which no cut set is below, and sure sets. A
//! candidate that is sure is a minimal cut set. Any other is tried in its restricted model, and if it
//! is spurious, the blocks that depend on each other there are joined.

use rayon::prelude::*;
use wherefore_commands::Term;
use wherefore_system::{Budget, Failure, Halt, Stop};

use super::needs::{Block, Needs};
use super::runs::run_with;
use super::{CutSets, Restrictor};
use crate::catalogue::{Fault, View};
use crate::diagram::{Atoms, Families, Family, Structure};
use crate::plant::{Partition, Plant, disjuncts};
use crate::scene::Scene;
use crate::tuning::{CANDIDATE_BATCH, FOLD_WORK, SMALL_COMPONENT, SMALL_MODULE, STRUCTURE_WORK};

pub(super) struct Refinement<'a> {
    plant: &'a Plant,
    view: View<'a>,
    partition: Partition,
    /// Sets that some run has, minimal or not.
    real: Family,
    /// Whether the hazard has no diagram, so that its parts were taken one by one.
    is_blind: bool,
}

/// What its restricted model shows of a candidate.
struct Trial {
    is_real: bool,
    /// The variables that depend on each other there.
    clusters: Vec<Vec<usize>>,
}

impl<'a> Refinement<'a> {
    /// A component that is small is one block from the start, and else a module that is, or any of a tree.
    pub(super) fn new(plant: &'a Plant, view: View<'a>) -> Self {
        let variables = &plant.model().variables;
        let mut partition = Partition::singletons(variables.len());
        for component in plant.components(None).blocks(0..variables.len()) {
            let is_small = plant.valuations(component.iter().copied()) <= SMALL_COMPONENT;
            let same =
                |&a: &usize, &b: &usize| is_small || variables[a].module == variables[b].module;
            for block in component.chunk_by(same) {
                if is_small
                    || view.catalogue.tree().is_some()
                    || plant.valuations(block.iter().copied()) <= SMALL_MODULE
                {
                    partition.join(block.iter().copied());
                }
            }
        }
        Self { plant, view, partition, real: Family::NEVER, is_blind: false }
    }

    /// False if it can neither show nor rule out a step that has no meaning.
    pub(super) fn run(&mut self, found: &mut CutSets, budget: &Budget) -> Result<bool, Failure> {
        loop {
            let mut needs =
                Needs::new(self.plant, &self.partition, self.view, &mut found.families, budget)?;
            let (candidates, sure) = self.bounds(&mut needs, &mut found.families, budget)?;
            tracing::debug!(blocks = needs.blocks.len(), work = budget.work(), "found candidates");
            self.real = found.families.either(self.real, sure)?;
            let invalid = needs.invalid;
            (found.candidates, found.needs) = (candidates, Some(needs));
            if invalid != Family::NEVER {
                let suspects = found.families.cheapest(invalid, &|_| 1.0, CANDIDATE_BATCH);
                let trials = self.try_all(&suspects, found, true, budget)?;
                if !self.join(trials.iter()) {
                    return Ok(false);
                }
            } else if self.settle(found, budget)? {
                return Ok(true);
            }
        }
    }

    /// Tries candidates until all are real, or blocks have been joined.
    fn settle(&mut self, found: &mut CutSets, budget: &Budget) -> Result<bool, Failure> {
        let mut has_joined = false;
        loop {
            let open = found.families.without(found.candidates, self.real)?;
            let batch = found.families.cheapest(open, &|_| 1.0, CANDIDATE_BATCH);
            let confirmed = found.families.without(found.candidates, open)?;
            found.add(confirmed, batch.first().map(Vec::len))?;
            if batch.is_empty() || has_joined {
                return Ok(batch.is_empty());
            }
            budget.set_progress(format!(
                "trying candidates for cut sets of {} faults",
                batch[0].len()
            ));
            let trials = self.try_all(&batch, found, false, budget)?;
            let real = batch
                .iter()
                .zip(&trials)
                .filter(|it| it.1.is_real)
                .map(|it| found.families.of_set(it.0));
            let mut real = real.collect::<Result<Vec<_>, _>>()?;
            real.push(self.real);
            self.real = found.families.any(real)?;
            let spurious = trials.iter().position(|trial| !trial.is_real);
            if let Some(first) = spurious {
                // Larger ones may go away with these, so they need not make the blocks grow.
                let least = batch.iter().zip(&trials).filter(|it| it.0.len() == batch[first].len());
                if !self.join(least.map(|it| it.1).filter(|trial| !trial.is_real)) {
                    return Err(Failure::Internal(
                        "a spurious cut set has independent parts".into(),
                    ));
                }
            }
            has_joined =
                spurious.is_some() || batch.len() == CANDIDATE_BATCH && self.join_small(&trials);
        }
    }

    fn join<'t>(&mut self, trials: impl Iterator<Item = &'t Trial>) -> bool {
        let clusters = trials.flat_map(|trial| &trial.clusters);
        clusters.fold(false, |has_grown, it| self.partition.join(it.iter().copied()) | has_grown)
    }

    /// Where there are very many real candidates, larger blocks make them sure all at once.
    fn join_small(&mut self, trials: &[Trial]) -> bool {
        let mut has_grown = false;
        for cluster in trials.iter().flat_map(|trial| &trial.clusters) {
            let leaders = Vec::from_iter(cluster.iter().map(|&it| self.partition.leader(it)));
            let all = (0..self.plant.originals.len())
                .filter(|&it| leaders.contains(&self.partition.leader(it)));
            if leaders.iter().any(|&it| it != leaders[0])
                && self.plant.valuations(all) <= SMALL_COMPONENT
            {
                has_grown |= self.partition.join(leaders);
            }
        }
        has_grown
    }

    /// For suspects of a step with no meaning, the whole restricted model is searched, so that the
    /// interpreter reports a real one.
    fn try_all(
        &self,
        sets: &[Vec<Fault>],
        found: &CutSets,
        are_suspects: bool,
        budget: &Budget,
    ) -> Result<Vec<Trial>, Halt> {
        let restrictor = Restrictor {
            plant: self.plant,
            needs: found.needs.as_ref(),
            families: &found.families,
        };
        let never = [Term::Constant(0.0)];
        let goals = are_suspects.then_some(&never[..]);
        let trial = |set: &Vec<Fault>| {
            let view = View { only: Some(set), ..self.view };
            let plant = restrictor.restrict(goals, view, are_suspects);
            budget.spend(FOLD_WORK * plant.originals.len() as u64)?;
            let is_real = run_with(Scene::of(&plant, view), set, budget)?.is_some();
            let mut linked = plant.components(None);
            for rules in plant.rules_of_faults(view).values() {
                linked.join(rules.iter().flat_map(|&rule| &plant.writes[rule]).copied());
            }
            let mut clusters = linked.blocks(0..plant.originals.len());
            if !is_real && self.is_blind {
                clusters.push((0..plant.originals.len()).collect());
            }
            clusters
                .iter_mut()
                .flatten()
                .for_each(|variable| *variable = plant.originals[*variable]);
            Ok(Trial { is_real, clusters })
        };
        sets.par_iter().map(trial).collect()
    }

    /// The candidates, and the sure sets.
    fn bounds(
        &mut self,
        needs: &mut Needs,
        families: &mut Families,
        budget: &Budget,
    ) -> Result<(Family, Family), Stop> {
        let hazard = self.plant.hazard();
        // Where blocks depend on each other, the parts of an OR tend to share some, and one diagram
        // of all would have to remember each.
        let is_exact = needs.is_exact();
        let terms = if is_exact { vec![hazard.clone()] } else { disjuncts(hazard) };
        let mut atoms = Atoms::of(&terms, &needs.scopes, needs.blocks.len());
        let classes = Vec::from_iter(
            needs.blocks.iter().zip(&mut atoms).map(|(block, atoms)| classes(block, atoms)),
        );
        let trial = if is_exact { budget.clone() } else { budget.part_of_work(STRUCTURE_WORK) };
        let structure = match Structure::new(&terms, &needs.scopes, &atoms, &trial) {
            Ok(structure) => structure,
            Err(_) => {
                budget.check()?;
                self.is_blind = true;
                return Ok((
                    needs.of_term(hazard, (self.plant, self.view), families, budget)?,
                    Family::NEVER,
                ));
            }
        };
        self.is_blind = false;
        let mut solve = |of_states: fn(&Block) -> &[Family]| {
            let mut of_classes = Vec::new();
            for ((block, classes), atoms) in needs.blocks.iter().zip(&classes).zip(&atoms) {
                let mut own = vec![Family::NEVER; atoms.class_count()];
                for (&class, &need) in classes.iter().zip(of_states(block)) {
                    own[class as usize] = families.either(own[class as usize], need)?;
                }
                of_classes.push(own);
            }
            minimal_solutions(&structure, &of_classes, families)
        };
        let candidates = solve(|block| &block.least)?;
        let sure = match (structure.is_partial, is_exact) {
            (true, _) => Family::NEVER,
            (false, true) => candidates,
            (false, false) => solve(|block| &block.sure)?,
        };
        Ok((candidates, sure))
    }
}

fn classes(block: &Block, atoms: &mut Atoms) -> Vec<u32> {
    let terms = atoms.terms.clone();
    let class = |state: &Vec<u64>| {
        atoms.class(terms.iter().map(|term| term.value(state).unwrap_or(f64::NAN)))
    };
    block.states.iter().map(class).collect()
}

/// Rauzy's minimal solutions, for blocks whose classes have these needs.
pub(crate) fn minimal_solutions(
    structure: &Structure,
    needs: &[Vec<Family>],
    families: &mut Families,
) -> Result<Family, Stop> {
    let mut solutions = vec![Family::NEVER, Family::ALWAYS];
    for (_, block, children) in structure.inner() {
        let mut all = Family::NEVER;
        for (&child, &need) in children.iter().zip(&needs[block]) {
            let own = families.both(need, solutions[child as usize])?;
            all = families.either(all, own)?;
        }
        solutions.push(all);
    }
    families.any(structure.roots.iter().map(|&root| solutions[root as usize]).collect())
}
