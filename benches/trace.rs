//! Measures whole `sayso trace plan` processes on 1,000 requirements and 10,000 tasks:
//! `cargo bench --bench trace`.

use std::error::Error;
use std::fmt::Write;
use std::process::Command;
use std::time::Instant;

const REQUIREMENTS: usize = 1_000;
const TASKS: usize = 10_000;
const VOCABULARY: f64 = 6_000.0;
const RUNS: usize = 5;

/// Made-up words whose frequencies fall off as those of real text do.
struct Words(u64);

impl Words {
    fn take(&mut self, count: usize) -> Vec<String> {
        let word = |_| {
            self.0 = self
                .0
                .wrapping_mul(6_364_136_223_846_793_005)
                .wrapping_add(1_442_695_040_888_963_407);
            let rank = VOCABULARY.powf((self.0 >> 11) as f64 / (1_u64 << 53) as f64) as usize;
            [1, 20, 400]
                .iter()
                .flat_map(|place| [char::from(b"bcdfghjklmnpqrtvwxzs"[rank / place % 20]), 'o'])
                .collect()
        };
        (0..count).map(word).collect()
    }
}

fn main() -> Result<(), Box<dyn Error>> {
    let (folder, mut words) = (tempfile::tempdir()?, Words(1));
    let requirements: Vec<_> = (0..REQUIREMENTS).map(|_| words.take(18)).collect();
    let mut document = String::from("# Requirements\n\n");
    for (number, text) in (1..).zip(&requirements) {
        writeln!(document, "- R{number}: The system must {}.", text.join(" "))?;
    }
    std::fs::write(folder.path().join("requirements.md"), document)?;
    println!("{REQUIREMENTS} requirements against {TASKS} tasks; medians of {RUNS} runs");
    for (label, cites) in [("by wording", false), ("by cited ids", true)] {
        let mut plan = String::from("# Implementation Plan\n");
        for task in 0..TASKS {
            let (requirement, start) = (task % REQUIREMENTS, task / REQUIREMENTS);
            let citation =
                if cites { format!("\nRequires: R{}\n", requirement + 1) } else { String::new() };
            let (borrowed, own) =
                (requirements[requirement][start..start + 8].join(" "), words.take(20).join(" "));
            write!(plan, "\n### T{}: {borrowed}\n\n{own}.\n{citation}", task + 1)?;
        }
        std::fs::write(folder.path().join("plan.md"), plan)?;
        let (mut seconds, mut links) = (Vec::new(), 0);
        for _ in 0..RUNS {
            let started = Instant::now();
            let output = Command::new(env!("CARGO_BIN_EXE_sayso"))
                .args(["trace", "plan", "--no-config", "--format=json"])
                .current_dir(folder.path())
                .output()?;
            seconds.push(started.elapsed().as_secs_f64());
            let report: serde_json::Value = serde_json::from_slice(&output.stdout)?;
            links = report["targets"][0]["audits"]["trace"]["links"]
                .as_array()
                .ok_or("the report has no links")?
                .len();
        }
        seconds.sort_by(f64::total_cmp);
        println!("{label}: {:.2} s, {links} links", seconds[RUNS / 2]);
    }
    Ok(())
}
