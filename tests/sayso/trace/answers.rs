//! Questions, and the answers that settle them.

use super::{PLAN, REQUIREMENTS, audit_plan, column, trace, with};
use crate::support::{Folder, rules};

const ASSUMPTIONS: &str =
    "\n## Assumptions\n\n- Archived shops are skipped\n- Timestamps use the warehouse zone\n";

fn assuming() -> Folder {
    with(REQUIREMENTS, &format!("{PLAN}{ASSUMPTIONS}"))
}

#[test]
fn an_unanswered_assumption_warns_and_stays_out_of_the_score() {
    let folder = assuming();
    let report = folder.json(&["trace", "plan"]);
    assert_eq!(column(&report, "questions", "subject"), ["A1", "A2"]);
    assert_eq!(
        (&trace(&report)["scores"]["hallucination"], &report["verdict"]),
        (&0.0.into(), &"warn".into())
    );
    assert!(!folder.path().join("sayso-answers.toml").exists());
}

#[test]
fn each_answer_has_its_verdict_and_is_reused() {
    for (typed, code, verdict) in
        [("c\nc\n", 0, "pass"), ("c\nr\n", 1, "fail"), ("what\nd\nc\n", 3, "incomplete")]
    {
        let folder = assuming();
        assert_eq!(folder.run_with_input(&["trace", "plan", "--ask"], typed).code, code);
        assert_eq!(folder.json(&["trace", "plan"])["verdict"], verdict);
    }
}

#[test]
fn an_interrupted_prompt_keeps_its_answers_and_a_discussion_is_asked_again() {
    let folder = assuming().file("sayso-answers.toml", "# ours\nversion = 1\n");
    folder.run_with_input(&["trace", "plan", "--ask"], "d\n");
    assert_eq!(column(&folder.json(&["trace", "plan"]), "answers", "answer"), ["discuss"]);
    assert_eq!(folder.run_with_input(&["trace", "plan", "--ask"], "c\nc\n").code, 0);
    let stored = folder.read("sayso-answers.toml");
    assert!(
        stored.starts_with("# ours\n")
            && stored.matches("\"confirm\"").count() == 2
            && !stored.contains("discuss"),
        "{stored}"
    );
}

#[test]
fn keys_outlast_reordering_and_reformatting() {
    let before = audit_plan(REQUIREMENTS, &format!("{PLAN}{ASSUMPTIONS}"));
    let after = audit_plan(
        REQUIREMENTS,
        &format!("{PLAN}\n## Assumptions\n\n1. **Timestamps** use the\n   warehouse zone.\n"),
    );
    assert_eq!(column(&before, "questions", "key")[1], column(&after, "questions", "key")[0]);
}

#[test]
fn a_documents_own_confirmed_decision_is_an_answer() {
    let confirmed = "\n## Confirmed Decisions\n\n| Question | Decision |\n|--|--|\n| Archived shops? | Skipped |\n";
    let report = audit_plan(REQUIREMENTS, &format!("{PLAN}{ASSUMPTIONS}{confirmed}"));
    assert_eq!(column(&report, "questions", "subject"), ["A2"]);
    assert!(column(&report, "answers", "source")[0].contains("confirmed decision"));
}

#[test]
fn an_answer_makes_a_gap_in_wording_a_fact() {
    let folder = with(REQUIREMENTS, "- Export orders as CSV, with tests\n");
    assert_eq!(folder.run(&["trace", "plan"]).code, 0);
    let output = folder.run_with_input(&["trace", "plan", "--ask", "--format=json"], "r\n");
    assert_eq!((rules(&output.json()), output.code), (vec!["UND-001"], 1));
}

#[test]
fn a_newer_or_faulty_answers_file_is_refused_and_left_alone() {
    for (content, message) in [
        ("version = 2\n", "newer"),
        ("version = 1\n[answers]\nx = \"confrim\"\n", "did you mean `confirm`"),
    ] {
        let folder = assuming().file("sayso-answers.toml", content);
        let output = folder.run(&["trace", "plan", "--ask"]);
        assert!(output.code == 2 && output.stderr.contains(message), "{}", output.stderr);
        assert_eq!(folder.read("sayso-answers.toml"), content);
    }
}
