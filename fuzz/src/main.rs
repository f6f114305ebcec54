//! libFuzzer on the target that `FUZZ_TARGET` names. It first writes that target's seeds to `FUZZ_CORPUS`.

#![no_main]
#![expect(clippy::expect_used, reason = "run.sh sets both")]

use std::{env, fs, path::PathBuf, sync::LazyLock};

use ontact_fuzz::{TARGETS, Target};

static TARGET: LazyLock<&Target> = LazyLock::new(|| {
    let name = env::var("FUZZ_TARGET").expect("FUZZ_TARGET");
    TARGETS.iter().find(|target| target.name == name).expect("a target of that name")
});

fn write_seeds() {
    let corpus = PathBuf::from(env::var_os("FUZZ_CORPUS").expect("FUZZ_CORPUS"));
    for (number, seed) in (TARGET.seeds)().iter().enumerate() {
        fs::write(corpus.join(format!("seed-{number}")), seed).expect("a corpus that can be written");
    }
}

libfuzzer_sys::fuzz_target!(init: write_seeds(), |input: &[u8]| { (TARGET.read)(input); });
