//! Audits one generated file in a small project, and renders the report. Any panic stops the fuzzer, also one that sayso would catch.
//!
//! An input's first byte picks one of the paths in `FUZZ_FILES`, and the rest is that file. `run.py` sets all this up.

#![no_main]

use std::path::{Path, PathBuf};
use std::sync::LazyLock;
use std::{env, fs};

use sayso_engine::tech::TechScope;
use sayso_engine::trace::{Answers, TraceRequest};
use sayso_engine::{Auditor, Changeset, Error, Job, Report, Settings, ShipRequest, render};
use sayso_model::trace::Stage;

static FILES: LazyLock<Vec<PathBuf>> = LazyLock::new(|| words("FUZZ_FILES"));
static AUDITORS: LazyLock<Vec<(Job, Auditor)>> = LazyLock::new(|| {
    let auditor = |job| Auditor::new(Settings { threads: 1, ..Settings::new(job) }).unwrap();
    words("FUZZ_JOBS").into_iter().map(|job| (job, auditor(job))).collect()
});

fn words<T: std::str::FromStr>(variable: &str) -> Vec<T> {
    env::var(variable).unwrap().split(' ').map(|word| word.parse().ok().expect(variable)).collect()
}

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    let Some((choice, content)) = input.split_first() else { return };
    let path = &FILES[usize::from(*choice) % FILES.len()];
    let original = fs::read(path);
    fs::create_dir_all(path.parent().unwrap()).unwrap();
    fs::write(path, content).unwrap();
    for report in AUDITORS.iter().filter_map(|(job, auditor)| audit(*job, auditor, path, content).ok()) {
        let text = render::text(&report, render::Detail::Normal);
        std::hint::black_box((text, render::markdown(&report, ""), render::json(&report)));
    }
    original.map_or_else(|_| fs::remove_file(path), |bytes| fs::write(path, bytes)).unwrap();
});

fn audit(job: Job, auditor: &Auditor, path: &Path, content: &[u8]) -> Result<Report, Error> {
    let (skill, change) = (Path::new("example"), Changeset::Diff(content.to_vec()));
    match job {
        Job::Security => auditor.audit_change(&change, &[]),
        Job::Structure => auditor.audit_structure(skill, None),
        Job::Ship => auditor.audit_ship(skill, &ShipRequest::default()),
        Job::Tech => auditor.tech(".".as_ref(), TechScope::All, None),
        Job::Trace => auditor.audit_trace(&trace_request(path, change), &Answers::open("answers.toml".as_ref())?),
        _ => auditor.audit(&[".".into()], &|_, _| ()),
    }
}

fn trace_request(path: &Path, change: Changeset) -> TraceRequest {
    let stem = path.file_stem().unwrap().to_str().unwrap();
    let stage = match stem {
        "research" => Stage::Research,
        "change" => Stage::Code,
        _ => Stage::Plan,
    };
    TraceRequest {
        stage: Some(stage),
        requirements: vec![if stem == "requirements" { path.to_owned() } else { "requirements.md".into() }],
        research: Some("research.md".into()),
        plan: Some("plan.md".into()),
        change: (stage == Stage::Code).then_some(change),
        repository: Some(".".into()),
        ..TraceRequest::default()
    }
}
