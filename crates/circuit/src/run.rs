//! Runs as engines find them: how they are confirmed, and made plain.

use wherefore_system::{Budget, Failure, Stop};

use crate::tuning::{EVALUATION_WORK, TIDYING_WORK};
use crate::{Circuit, EventSimulator, Node};

/// A finite run, given by all that is free in it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Run {
    /// The first value of each latch.
    pub initial: Vec<u128>,
    /// The inputs in each state. The last state takes no step: its inputs are what the bad
    /// condition reads.
    pub inputs: Vec<Vec<u128>>,
    /// For each row of inputs, the number of states in a row that have it.
    pub repeats: Vec<usize>,
}

impl Run {
    /// With a row of inputs for each state.
    pub fn new(initial: Vec<u128>, inputs: Vec<Vec<u128>>) -> Self {
        Self { initial, repeats: vec![1; inputs.len()], inputs }
    }

    pub fn steps(&self) -> usize {
        self.repeats.iter().sum::<usize>().saturating_sub(1)
    }

    /// Shows each state under its inputs, with the number of its row, until `visit` returns false.
    /// False if the constraints forbid a step before that.
    pub fn follow(
        &self,
        simulator: &mut EventSimulator,
        budget: &Budget,
        mut visit: impl FnMut(usize, &EventSimulator) -> bool,
    ) -> Result<bool, Stop> {
        simulator.set_state(self.initial.iter().copied());
        let mut steps_left = self.steps();
        for (row, (inputs, &repeats)) in self.inputs.iter().zip(&self.repeats).enumerate() {
            simulator.set_inputs(inputs.iter().copied());
            for _ in 0..repeats {
                budget.check()?;
                if !visit(row, simulator) || steps_left == 0 {
                    return Ok(true);
                } else if !simulator.step() {
                    return Ok(false);
                }
                steps_left -= 1;
            }
        }
        Ok(true)
    }

    /// Gives the last state of each row if the run is one of the circuit, and ends in the bad
    /// condition. Otherwise the engine that found it has a defect, and the failure is internal.
    pub fn confirm(
        &self,
        circuit: &Circuit,
        bad: usize,
        budget: &Budget,
    ) -> Result<Vec<Vec<u128>>, Failure> {
        let bad = &circuit.bad[bad];
        let defect = |what: &str| Failure::Internal(format!("the run to `{}` {what}", bad.name));
        if self.initial.len() != circuit.latches.len()
            || self.inputs.is_empty()
            || self.inputs.len() != self.repeats.len()
            || self.repeats.contains(&0)
            || self.inputs.iter().any(|row| row.len() != circuit.inputs.len())
        {
            return Err(defect("does not fit the circuit"));
        }
        let mut simulator = EventSimulator::new(circuit, []);
        simulator.set_state(self.initial.iter().copied());
        if !circuit.is_initial(|node| simulator.value(node)) {
            return Err(defect("does not start in an initial state"));
        }
        let (mut states, mut seen, mut in_row) = (Vec::new(), 0, 0);
        let is_followed = self.follow(&mut simulator, budget, |row, simulator| {
            (seen, in_row) = (seen + 1, in_row + 1);
            if in_row == self.repeats[row] {
                states.push(simulator.state().collect());
                in_row = 0;
            }
            true
        })?;
        match (is_followed, simulator.holds(bad.condition)) {
            (false, _) => Err(defect(&format!("cannot take step {seen}"))),
            (true, false) => Err(defect("does not reach it")),
            (true, true) => Ok(states),
        }
    }

    /// A run to the same bad condition that is no longer, and in which the inputs that play no part
    /// are 0, as far as a fixed amount of work finds them.
    pub fn tidied(self, circuit: &Circuit, bad: usize, budget: &Budget) -> Result<Self, Stop> {
        let (simulator, condition) = (EventSimulator::new(circuit, []), circuit.bad[bad].condition);
        let mut tidier = Tidier { run: self, simulator, condition, budget };
        loop {
            let before = tidier.run.clone();
            let is_set = |&input: &usize| before.inputs.iter().any(|row| row[input] != 0);
            tidier.clear(&Vec::from_iter((0..circuit.inputs.len()).filter(is_set)))?;
            tidier.drop_rows()?;
            tidier.change_cells()?;
            if tidier.run == before || tidier.is_spent() {
                return Ok(tidier.run);
            }
        }
    }

    /// Joins neighbours that have the same inputs.
    fn fold(&mut self) {
        for row in (1..self.inputs.len()).rev() {
            if self.inputs[row] == self.inputs[row - 1] {
                self.inputs.remove(row);
                self.repeats[row - 1] += self.repeats.remove(row);
            }
        }
    }
}

struct Tidier<'a> {
    run: Run,
    simulator: EventSimulator,
    condition: Node,
    budget: &'a Budget,
}

impl Tidier<'_> {
    fn is_spent(&self) -> bool {
        self.simulator.evaluations() * EVALUATION_WORK > TIDYING_WORK
    }

    /// Whether the run still comes to the condition. If so, it is cut off there.
    fn still_reaches(&mut self) -> Result<bool, Stop> {
        let (mut repeats, mut is_reached) = (Vec::new(), false);
        if !self.is_spent() {
            self.run.follow(&mut self.simulator, self.budget, |row, simulator| {
                repeats.resize(row + 1, 0);
                repeats[row] += 1;
                is_reached = simulator.holds(self.condition);
                !is_reached
            })?;
        }
        if is_reached {
            self.run.inputs.truncate(repeats.len());
            self.run.repeats = repeats;
        }
        Ok(is_reached)
    }

    /// Keeps a change if the run still comes to the condition.
    fn attempt(&mut self, change: impl FnOnce(&mut Run)) -> Result<bool, Stop> {
        if self.is_spent() {
            return Ok(false);
        }
        let before = self.run.clone();
        change(&mut self.run);
        let is_kept = self.still_reaches()?;
        if !is_kept {
            self.run = before;
        }
        Ok(is_kept)
    }

    fn attempt_value(&mut self, row: usize, input: usize, value: u128) -> Result<bool, Stop> {
        let before = std::mem::replace(&mut self.run.inputs[row][input], value);
        let is_kept = self.still_reaches()?;
        if !is_kept {
            self.run.inputs[row][input] = before;
        }
        Ok(is_kept)
    }

    /// Sets inputs to 0 in all rows: all of these at once, or else each half.
    fn clear(&mut self, inputs: &[usize]) -> Result<(), Stop> {
        let clear = |row: &mut Vec<u128>| inputs.iter().for_each(|&input| row[input] = 0);
        if !inputs.is_empty()
            && !self.attempt(|run| run.inputs.iter_mut().for_each(clear))?
            && inputs.len() > 1
        {
            let (first, second) = inputs.split_at(inputs.len() / 2);
            self.clear(first)?;
            self.clear(second)?;
        }
        Ok(())
    }

    /// Halves of the run first, then quarters, and at last parts of single rows.
    fn drop_rows(&mut self) -> Result<(), Stop> {
        self.run.fold();
        let mut length = self.run.inputs.len() / 2;
        while length > 0 {
            let mut start = 0;
            while start + length < self.run.inputs.len() {
                let is_dropped = self.attempt(|run| {
                    run.inputs.drain(start..start + length);
                    run.repeats.drain(start..start + length);
                })?;
                start += if is_dropped { 0 } else { length };
            }
            length /= 2;
        }
        for row in 0..self.run.inputs.len() {
            let repeats = self.run.repeats.get(row).copied().unwrap_or(0);
            for fewer in [1, repeats / 256, repeats / 16, repeats / 2] {
                if (1..repeats).contains(&fewer) && self.attempt(|run| run.repeats[row] = fewer)? {
                    break;
                }
            }
        }
        Ok(())
    }

    /// An input that must be set at some time is plainest if it then keeps its value.
    fn change_cells(&mut self) -> Result<(), Stop> {
        let width = self.run.inputs[0].len();
        for (row, input) in
            (0..self.run.inputs.len()).flat_map(|it| (0..width).map(move |at| (it, at)))
        {
            let Some(&value) = self.run.inputs.get(row).map(|inputs| &inputs[input]) else { break };
            let earlier = self.run.inputs[row.saturating_sub(1)][input];
            if value != 0 && !self.attempt_value(row, input, 0)? && earlier != 0 && earlier != value
            {
                self.attempt_value(row, input, earlier)?;
            }
        }
        self.run.fold();
        Ok(())
    }
}
