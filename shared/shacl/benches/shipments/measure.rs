//! Times an operation as the peers' benchmarks do, and prints a JSON line like theirs.

use std::{
    env,
    error::Error,
    fs,
    hint::black_box,
    time::{Duration, Instant},
};

pub type Outcome<T> = Result<T, Box<dyn Error>>;

/// The arguments, without the flag that `cargo bench` adds.
pub fn arguments() -> Vec<String> {
    env::args().skip(1).filter(|argument| argument != "--bench").collect()
}

/// Checks one result, then repeats for `SECONDS_PER_RUN`, at least three times.
pub fn measure<T>(
    size: usize,
    operation: impl Fn() -> Outcome<T>,
    is_right: impl Fn(&T) -> bool,
) -> Outcome<()> {
    if !is_right(&operation()?) {
        return Err(format!("wrong result at size {size}").into());
    }
    let seconds = env::var("SECONDS_PER_RUN").map_or(Ok(10.0), |text| text.parse())?;
    let deadline = Instant::now() + Duration::try_from_secs_f64(seconds)?;
    let mut times = Vec::new();
    // The cap keeps the timings themselves out of the peak memory.
    while times.len() < 3 || (Instant::now() < deadline && times.len() < 100_000) {
        let start = Instant::now();
        black_box(operation()?);
        times.push(start.elapsed());
    }
    times.sort();
    let median = times.get(times.len() / 2).map(|time| time.as_secs_f64() * 1e3);
    let line = serde_json::json!({
        "peer": "ontact", "size": size, "runs": times.len(), "p50_ms": median, "peak_rss_mb": peak_megabytes(),
    });
    println!("{line}");
    Ok(())
}

/// Known on Linux only.
fn peak_megabytes() -> Option<u64> {
    let status = fs::read_to_string("/proc/self/status").ok()?;
    let kilobytes: u64 = status.split_once("VmHWM:")?.1.split_whitespace().next()?.parse().ok()?;
    Some(kilobytes / 1024)
}
