//! Measures whole `sayso check` processes on a folder of skills:
//! `cargo bench --bench throughput -- FOLDER`.

#[cfg(not(unix))]
fn main() {
    eprintln!("this benchmark reads child CPU time, which needs a Unix system");
}

#[cfg(unix)]
fn main() -> Result<(), Box<dyn std::error::Error>> {
    unix::run(
        &std::env::args()
            .skip(1)
            .find(|argument| !argument.starts_with("--"))
            .unwrap_or_else(|| "examples/skills".to_owned()),
    )
}

#[cfg(unix)]
mod unix {
    use std::error::Error;
    use std::process::Command;
    use std::time::Instant;

    use nix::sys::resource::{UsageWho, getrusage};
    use nix::sys::time::TimeValLike;
    use serde_json::Value;

    const RUNS: usize = 7;

    struct Run {
        cpu_seconds: f64,
        wall_seconds: f64,
        output: Vec<u8>,
    }

    pub fn run(folder: &str) -> Result<(), Box<dyn Error>> {
        let report: Value = serde_json::from_slice(&check(&[folder])?.output)?;
        let targets = report["targets"].as_array().ok_or("the report has no targets")?;
        let skills: Vec<&str> = targets
            .iter()
            .filter(|target| target["kind"] == "skill")
            .filter_map(|target| target["path"].as_str())
            .collect();
        println!(
            "{} skills and {} other targets; medians of {RUNS} runs",
            skills.len(),
            targets.len() - skills.len()
        );

        // The two take turns, since a shared machine's speed drifts.
        let (mut serial, mut parallel) = (Vec::new(), Vec::new());
        for _ in 0..RUNS {
            serial.push(check(&[folder, "--jobs=1"])?);
            parallel.push(check(&[folder, "--jobs=0"])?);
        }
        for (label, runs) in [("one thread", serial), ("all cores", parallel)] {
            let (cpu, wall) = (
                median(runs.iter().map(|run| run.cpu_seconds)),
                median(runs.iter().map(|run| run.wall_seconds)),
            );
            println!(
                "{label}: {cpu:.2} CPU s, {wall:.2} s wall, {:.0} skills per CPU second",
                skills.len() as f64 / cpu
            );
        }
        println!("peak memory: {} MB", getrusage(UsageWho::RUSAGE_CHILDREN)?.max_rss() / 1024);

        let alone = skills.iter().map(|skill| check(&[skill])).collect::<Result<Vec<_>, _>>()?;
        println!(
            "one skill per process: median {:.1} ms wall",
            1000.0 * median(alone.iter().map(|run| run.wall_seconds))
        );
        Ok(())
    }

    fn check(arguments: &[&str]) -> Result<Run, Box<dyn Error>> {
        let cpu = || {
            getrusage(UsageWho::RUSAGE_CHILDREN).map(|usage| {
                (usage.user_time() + usage.system_time()).num_microseconds() as f64 / 1e6
            })
        };
        let (cpu_before, start) = (cpu()?, Instant::now());
        let output = Command::new(env!("CARGO_BIN_EXE_sayso"))
            .args(["check", "--format=json", "--no-config"])
            .args(arguments)
            .output()?;
        if output.status.code() == Some(2) {
            return Err(String::from_utf8_lossy(&output.stderr).into());
        }
        Ok(Run {
            wall_seconds: start.elapsed().as_secs_f64(),
            cpu_seconds: cpu()? - cpu_before,
            output: output.stdout,
        })
    }

    fn median(values: impl Iterator<Item = f64>) -> f64 {
        let mut values: Vec<f64> = values.collect();
        values.sort_by(f64::total_cmp);
        values.get(values.len() / 2).copied().unwrap_or(f64::NAN)
    }
}
