use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use wherefore_checker::{Engine, Portfolio, Share, Threaded};
use wherefore_system::{Budget, Failure, Stop};

const MILLISECOND: u64 = 1_000_000;

/// Counts milliseconds of work up to `goal`, and then ends as it is told.
fn count(done: &AtomicU64, goal: u64, budget: &Budget) -> Result<(), Failure> {
    while done.load(Relaxed) < goal {
        budget.set_progress(format!("{} done", done.fetch_add(1, Relaxed) + 1));
        budget.spend(MILLISECOND)?;
    }
    Ok(())
}

#[test]
fn work_follows_the_weights_and_delays() {
    let [first, second, late] = [0, 0, 0].map(AtomicU64::new);
    let is_open = || first.load(Relaxed) < 1000;
    std::thread::scope(|scope| {
        let mut portfolio = Portfolio::new(&Budget::unlimited());
        portfolio.add(Threaded::new(scope, "a", |turn| count(&first, 1000, turn)), Share::EVEN);
        let endless = |done| Threaded::new(scope, "b", move |turn| count(done, u64::MAX, turn));
        portfolio.add(endless(&second).needed_while(is_open), Share { weight: 3, delay: 0 });
        let delay = 2000 * MILLISECOND;
        portfolio.add(endless(&late).needed_while(is_open), Share { weight: 1, delay });
        portfolio.run(1).unwrap();
    });
    assert!((2600..3500).contains(&second.load(Relaxed)), "{second:?}");
    assert_eq!(late.load(Relaxed), 0);
}

#[test]
fn an_engine_that_lacks_memory_ends_alone_and_says_how_far_it_came() {
    let [first, second] = [0, 0].map(AtomicU64::new);
    std::thread::scope(|scope| {
        let mut portfolio = Portfolio::new(&Budget::unlimited());
        let short = |turn: &Budget| count(&first, 7, turn).and(Err(Stop::Memory.into()));
        portfolio.add(Threaded::new(scope, "a", short), Share::EVEN);
        portfolio.add(Threaded::new(scope, "b", |turn| count(&second, 99, turn)), Share::EVEN);
        portfolio.run(2).unwrap();
        assert_eq!(portfolio.lack(), Some(Stop::Memory));
        assert_eq!(portfolio.progress(), "a: 7 done, then out of memory; b: 99 done");
    });
}

#[test]
fn a_defect_ends_the_other_engines() {
    let [first, second] = [0, 0].map(AtomicU64::new);
    for lanes in [1, 2] {
        let outcome = std::thread::scope(|scope| {
            let mut portfolio = Portfolio::new(&Budget::unlimited());
            let endless = |turn: &Budget| count(&first, u64::MAX, turn);
            let faulty =
                |turn: &Budget| count(&second, 50, turn).and(Err(Failure::Internal("x".into())));
            portfolio.add(Threaded::new(scope, "a", endless), Share::EVEN);
            portfolio.add(Threaded::new(scope, "b", faulty), Share::EVEN);
            portfolio.run(lanes)
        });
        assert!(matches!(outcome, Err(Failure::Internal(_))), "{outcome:?}");
    }
}

struct Forgetful<'a> {
    goal: u64,
    done: &'a AtomicU64,
}

impl Engine for Forgetful<'_> {
    fn name(&self) -> &str {
        "forgetful"
    }

    fn advance(&mut self, turn: &Budget) -> Result<(), Failure> {
        self.done.store(0, Relaxed);
        count(self.done, self.goal, turn)
    }

    fn restarts(&self) -> bool {
        true
    }
}

#[test]
fn engines_that_start_again_all_finish_and_waste_a_bounded_share() {
    let (budget, done) = (Budget::unlimited(), [0, 0, 0].map(AtomicU64::new));
    let (mut portfolio, goals) = (Portfolio::new(&budget), [90_000, 30_000, 10]);
    for (goal, done) in goals.into_iter().zip(&done) {
        portfolio.add(Forgetful { goal, done }, Share::EVEN);
    }
    portfolio.run(1).unwrap();
    assert_eq!(done.each_ref().map(|it| it.load(Relaxed)), goals);
    assert!(budget.work() < 2 * 120_000 * MILLISECOND);
}
