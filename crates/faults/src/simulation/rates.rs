//! The rates of all rules, from which one is drawn in logarithmic time.

/// A binary tree of sums in one array. A sum is computed anew from its halves, so none drifts.
#[derive(Clone)]
pub(super) struct RateTree(Vec<f64>);

impl RateTree {
    pub(super) fn new(rules: usize) -> Self {
        Self(vec![0.0; 2 * rules.max(1)])
    }

    pub(super) fn copy(&mut self, other: &Self) {
        self.0.copy_from_slice(&other.0);
    }

    pub(super) fn total(&self) -> f64 {
        self.0[1]
    }

    #[inline]
    pub(super) fn get(&self, rule: usize) -> f64 {
        self.0[self.0.len() / 2 + rule]
    }

    pub(super) fn set(&mut self, rule: usize, rate: f64) {
        let mut at = self.0.len() / 2 + rule;
        let has_changed = std::mem::replace(&mut self.0[at], rate) != rate;
        while has_changed && at > 1 {
            at /= 2;
            self.0[at] = self.0[2 * at] + self.0[2 * at + 1];
        }
    }

    /// The rule at this share of the total, which must be positive.
    pub(super) fn pick(&self, share: f64) -> usize {
        let (mut at, mut rest) = (1, share * self.total());
        while at < self.0.len() / 2 {
            at *= 2;
            if rest >= self.0[at] && self.0[at + 1] > 0.0 {
                rest -= self.0[at];
                at += 1;
            }
        }
        at - self.0.len() / 2
    }
}
