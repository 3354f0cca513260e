//! What states and steps earn.

use wherefore_source::Diagnostic;

use crate::{Commands, Reward};

impl Commands {
    /// What a state earns in a step, or in a unit of continuous time.
    pub fn state_reward(&self, structure: usize, state: &[u64]) -> Result<f64, Diagnostic> {
        self.earned(&self.rewards[structure].in_states, state)
    }

    /// What a step with this event earns.
    pub fn step_reward(
        &self,
        structure: usize,
        state: &[u64],
        event: u32,
    ) -> Result<f64, Diagnostic> {
        self.earned(&self.rewards[structure].by_rules[self.rule_of(event)], state)
    }

    fn earned(&self, rewards: &[Reward], state: &[u64]) -> Result<f64, Diagnostic> {
        let add = |sum: f64, reward: &Reward| {
            let value = if reward.guard.holds(state)? { reward.value.value(state)? } else { 0.0 };
            if value < 0.0 || value.is_infinite() {
                let message =
                    format!("this reward is {value}, but must be finite and not negative");
                return Err(Diagnostic::error(reward.span, message));
            }
            Ok(sum + value)
        };
        rewards.iter().try_fold(0.0, add).map_err(|error| self.in_state(error, state))
    }
}
