//! Each reduction against the search that has none.

use wherefore_promela::Reduction;

use crate::{load, random, seeds};

#[test]
fn no_reduction_changes_a_verdict() {
    let (mut violated, mut all, mut smaller) = (0, 0, 0);
    for seed in seeds(800) {
        let loaded = load(&random::model(seed, false));
        if !loaded.is_small() {
            continue;
        }
        for (id, is_fair) in [
            ("assertions", false),
            ("end-states", false),
            ("f", false),
            ("f", true),
            ("non-progress", false),
            ("acceptance", false),
            ("never", false),
        ] {
            if loaded.model.properties.iter().all(|property| property.id != id) {
                continue;
            }
            let plain = loaded.check(id, Reduction::None, is_fair);
            let levels =
                [Reduction::DeadVariables, Reduction::PrivateSteps, Reduction::OwnChannels];
            let found = levels.map(|level| loaded.check(id, level, is_fair));
            for (level, reduced) in levels.iter().zip(&found) {
                let is_same = plain.violation.is_some() == reduced.violation.is_some();
                assert!(is_same, "{}\nseed {seed}: {id} with {level:?}", loaded.text);
            }
            (violated, all) = (violated + usize::from(plain.violation.is_some()), all + 1);
            smaller += usize::from(found[2].states < found[0].states);
        }
    }
    assert!(
        violated * 4 > all && violated * 4 < all * 3 && smaller * 4 > all,
        "{violated} and {smaller} of {all}"
    );
}

#[test]
fn a_send_that_breaks_its_atomic_sequence_is_not_hidden() {
    // Only if the receiver is late can the watcher see the flag.
    let loaded = load(
        "chan c = [0] of { bit }; bit flag;
         active proctype Sender() { atomic { flag = 1; c!1 } }
         active proctype Receiver() { bit own; own = 1; atomic { c?own; flag = 0 } }
         active proctype Watcher() { assert(!flag) }",
    );
    assert!(!loaded.holds("assertions"));
}

#[test]
fn a_private_loop_does_not_starve_the_others() {
    let loaded = load(
        "active proctype Busy() { bit b; do :: b = !b od }\n bit g; init { g = 1; assert(!g) }",
    );
    assert!(!loaded.holds("assertions"));
}

#[test]
fn a_channel_that_can_vanish_with_its_process_is_not_private() {
    let loaded = load(
        "chan to_owner = [0] of { bit };
         active proctype Sender() { chan c = 2; xs c; to_owner!1; c!1 }
         active proctype Owner() { chan own = [1] of { bit }; to_owner?_ }",
    );
    assert!(!loaded.holds("assertions"));
}

#[test]
fn declared_channels_shrink_a_pipeline() {
    let loaded = load(
        "chan c[5] = [2] of { byte };
         active proctype Source() { byte i; xs c[0]; for (i : 1 .. 4) { c[0]!i } }
         active [4] proctype Stage() { byte v; xr c[_pid - 1]; xs c[_pid]; end: do :: c[_pid - 1]?v; c[_pid]!v od }
         active proctype Sink() { byte v, last; xr c[4]; end: do :: c[4]?v; assert(v > last); last = v od }",
    );
    let [private, own] = [Reduction::PrivateSteps, Reduction::OwnChannels]
        .map(|level| loaded.check("assertions", level, false));
    assert!(
        own.states * 10 < private.states
            && loaded.holds("assertions")
            && loaded.holds("end-states")
    );
}
