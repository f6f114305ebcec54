//! Keeps the targets working between runs of the fuzzer.

use ontact_fuzz::TARGETS;

#[test]
fn every_seed_is_valid_and_no_damaged_copy_of_one_panics() {
    let mut dice = fastrand::Rng::with_seed(1);
    for target in TARGETS {
        for seed in (target.seeds)() {
            assert_eq!((target.read)(&seed), Some(()), "{}: {}", target.name, String::from_utf8_lossy(&seed));
            for _ in 0..40 {
                let (mut damaged, from) = (seed.clone(), dice.usize(..seed.len()));
                let piece = seed.iter().copied().skip(dice.usize(..seed.len())).take(dice.usize(..8));
                damaged.splice(from..seed.len().min(from + dice.usize(..8)), piece);
                (target.read)(&damaged);
            }
        }
    }
}
