//! The layouts and file formats that requirements and plans come in.

use std::io::{Cursor, Write};

use super::{PLAN, REQUIREMENTS, audit_plan, column, links, trace, with};
use crate::support::{Folder, list, rules};

const KIRO_REQUIREMENTS: &str = "# Requirements Document\n\n## Requirements\n\n### Requirement 1: Export\n\n**User Story:** As a clerk, I want a file of orders.\n\n#### Acceptance Criteria\n\n1. WHEN asked, THE Shop SHALL write at most 500 rows.\n2. IF the disk is full, THEN THE Shop SHALL warn the operator.\n\n### Requirement 2\n\n#### Acceptance Criteria\n\n1. THE Shop SHALL purge dormant accounts.\n";
const KIRO_TASKS: &str = "# Implementation Plan\n\n- [ ] 1. Export\n  - [x] 1.1 Write up to 500 rows\n    - _Requirements: 1.1_\n  - [ ]* 1.2 Write tests\n    - **Validates: Requirements 1.1–1.2**\n- [ ] 2. Checkpoint - all tests pass\n";
const KIRO_LAST_TASK: &str = "- [ ] 3. Add the nightly job\n  - _Requirements: 2.1_\n";

#[test]
fn both_plan_layouts_give_the_same_links() {
    let long = "# Implementation Plan: Orders\n\n## 3. Tasks\n\n| ID | Task | Layer |\n|---|---|---|\n| T1 | Exporter | data |\n| T2 | Lock | domain |\n\n#### T1: Write the exporter\n\n**Requirements Addressed**: R1\n**Dependencies**: None\n\n#### T2: Add the lock\n\n**Dependencies**: T1\n\n## 5. Test Strategy\n\nUnit.\n\n## 6. Requirement Traceability\n\n| Requirement | Tasks | Status |\n|---|---|---|\n| R2: Suspend accounts | T2 | ok |\n";
    for plan in [PLAN, long] {
        let report = audit_plan(REQUIREMENTS, plan);
        assert_eq!(links(&report), ["R1 T1 cited", "R2 T2 cited"]);
        assert_eq!(column(&report, "items", "id"), ["T1", "T2"]);
        assert_eq!(report["verdict"], "pass");
    }
}

#[test]
fn a_kiro_plan_is_caught_losing_a_task_gaining_an_id_and_changing_a_number() {
    let whole = format!("{KIRO_TASKS}{KIRO_LAST_TASK}");
    let report = audit_plan(KIRO_REQUIREMENTS, &whole);
    assert_eq!(links(&report), ["1.1 1.1 cited", "1.1 1.2 cited", "1.2 1.2 cited", "2.1 3 cited"]);
    assert_eq!(report["verdict"], "pass");
    assert_eq!(rules(&audit_plan(KIRO_REQUIREMENTS, KIRO_TASKS)), ["UND-001"]);
    assert_eq!(
        rules(&audit_plan(KIRO_REQUIREMENTS, &whole.replace(": 2.1", ": 2.1, 2.4"))),
        ["HAL-001"]
    );
    assert_eq!(rules(&audit_plan(KIRO_REQUIREMENTS, &whole.replace("500", "800"))), ["HAL-005"]);
}

#[test]
fn a_lost_task_whose_criteria_others_cover_shows_in_the_dependency_graph() {
    let graph =
        "\n```json\n{\"waves\": [{\"id\": 0, \"tasks\": [\"1.1\", \"1.3\", \"3\"]}]}\n```\n";
    assert_eq!(
        rules(&audit_plan(KIRO_REQUIREMENTS, &format!("{KIRO_TASKS}{KIRO_LAST_TASK}{graph}"))),
        ["PLN-001"]
    );
}

#[test]
fn an_uncovered_criterion_is_a_fraction_of_its_requirement() {
    let report = audit_plan(
        KIRO_REQUIREMENTS,
        &format!("{}{KIRO_LAST_TASK}", KIRO_TASKS.replace("–1.2", "")),
    );
    assert_eq!(column(&report, "matrix", "status"), ["partial", "covered"]);
    assert_eq!(trace(&report)["matrix"][0]["coverage"], 50.0);
    assert_eq!(trace(&report)["scores"]["underengineering"], 25.0);
    assert_eq!(trace(&report)["scores"]["traceability"], 100.0);
}

#[test]
fn numbered_requirements_need_no_must_and_a_described_defect_may_be_cited() {
    let requirements = "## Current Behavior (Defect)\n\n1.1 WHEN saved THEN it crashes\n\n## Expected Behavior\n\n- 2.1 Drafts are saved\n- 2.2 Drafts must be listed\n";
    let report =
        audit_plan(requirements, "- [ ] 1. Write a test\n  - _Requirements: 1.1, 2.1, 2.2_\n");
    assert_eq!(column(&report, "matrix", "requirement"), ["2.1", "2.2"]);
    assert_eq!(report["verdict"], "pass");
}

#[test]
fn spec_kit_tasks_cover_the_story_they_cite_and_uncited_requirements_are_questions() {
    let spec = "# Feature\n\n### User Story 1 - Export (Priority: P1)\n\n**Acceptance Scenarios**:\n\n1. **Given** orders, **When** asked, **Then** a file appears\n2. **Given** none, **When** asked, **Then** it is empty\n\n## Requirements\n\n- **FR-001**: System MUST keep a ledger\n- **FR-002**: System MUST honour holidays\n";
    let tasks = "# Tasks\n\n## Phase 1: Setup\n\n- [ ] T001 Create the module\n\n## Phase 2\n\n- [ ] T002 [P] [US1] Write a test\n- [ ] T003 [US1] Add the route (FR1)\n";
    let folder = Folder::new()
        .file("specs/001-export/spec.md", spec)
        .file("specs/001-export/tasks.md", tasks);
    let report = folder.json(&["trace", "plan", "specs/001-export"]);
    assert_eq!(column(&report, "matrix", "status"), ["covered", "covered", "unconfirmed"]);
    assert!(
        links(&report).contains(&"US1.2 T002 cited".to_owned())
            && links(&report).contains(&"FR-001 T003 cited".to_owned())
    );
    assert_eq!(column(&report, "questions", "subject"), ["FR-002"]);
    assert_eq!(report["verdict"], "warn");
}

#[test]
fn each_feature_folder_is_a_target_and_an_unreadable_one_does_not_pass() {
    let delta = "## ADDED Requirements\n\n### Requirement: Order export\n\nThe shop SHALL export orders.\n\n#### Scenario: Empty shop\n\n- **WHEN** there are no orders\n\n## REMOVED Requirements\n\n### Requirement: Fax\n\nIt SHALL fax.\n";
    let folder = Folder::new()
        .file("openspec/changes/export/proposal.md", "## Why\n\nClerks ask.\n")
        .file("openspec/changes/export/specs/orders/spec.md", delta)
        .file("openspec/changes/export/tasks.md", "- [ ] 1.1 Export orders, with a test of an empty shop\n")
        .file("planning/prds/prd-shop-1/prd.md", "#### FR-1: Refunds\n\nClerks refund orders.\n")
        .file("planning/epics.md", "### FR Coverage Map\n\nFR1: Epic 1 - money\n\n## Epic 1: Money\n\n### Story 1.1: Give it back\n\nWith tests.\n")
        .file("specs/blank/spec.md", REQUIREMENTS)
        .file("specs/blank/tasks.md", "# Tasks\n");
    let report = folder.json(&["trace", "plan"]);
    let targets: Vec<_> = list(&report["targets"])
        .iter()
        .map(|it| {
            format!(
                "{} {} {}",
                it["name"], it["verdict"], it["audits"]["trace"]["links"][0]["requirement"]
            )
        })
        .collect();
    assert_eq!(
        targets,
        [
            r#""blank" "incomplete" null"#,
            r#""export" "pass" "Order export""#,
            r#""planning" "pass" "FR-1""#
        ]
    );
}

#[test]
fn no_entry_is_lost_to_a_heading_or_to_a_repeated_id() {
    let report = audit_plan(
        "- R1: Export\n- R1: Import\n",
        "## Request traceability\n\n- [ ] T1 Tag (R1)\n\n## Traceability\n\n- [ ] T2 Test (R1)\n",
    );
    assert_eq!(column(&report, "matrix", "requirement"), ["R1", "R1 (2)"]);
    assert_eq!(column(&report, "items", "id"), ["T1", "T2"]);
    let report = audit_plan(
        "## Background\n\nWe grew. Data must stay in Europe.\n\n## Goals\n\n- Export orders\n",
        PLAN,
    );
    assert_eq!(column(&report, "matrix", "text"), ["Data must stay in Europe.", "Export orders"]);
}

#[test]
fn prose_without_ids_is_linked_by_wording_and_cannot_fail() {
    let request = "Clerks must export orders as CSV. Invoices shall be emailed monthly. Passkeys must unlock the till.";
    let report = audit_plan(
        request,
        "1. Export the orders to a CSV file\n2. Email monthly invoices\n3. Repaint the logo\n",
    );
    assert_eq!(links(&report), ["R1 T1 wording", "R2 T2 wording"]);
    assert!(list(&trace(&report)["links"][0]["words"]).contains(&"csv".into()));
    assert_eq!(column(&report, "questions", "subject"), ["T3", "R3"]);
    assert_eq!(
        (super::gate(&report, "Traceability"), &report["verdict"]),
        ("provisional", &"warn".into())
    );
}

fn docx(paragraphs: &[&str]) -> Vec<u8> {
    let body: String = paragraphs
        .iter()
        .map(|text| format!("<w:p><w:pPr><w:numPr/></w:pPr><w:r><w:t>{text}</w:t></w:r></w:p>"))
        .collect();
    let mut archive = zip::ZipWriter::new(Cursor::new(Vec::new()));
    archive.start_file("word/document.xml", zip::write::SimpleFileOptions::default()).unwrap();
    write!(archive, "<w:document><w:body>{body}</w:body></w:document>").unwrap();
    archive.finish().unwrap().into_inner()
}

#[test]
fn requirements_read_alike_however_they_were_saved() {
    let plain = "R1: Export café orders, & more\nR2: Suspend accounts\n";
    let utf16 = [0xFF, 0xFE]
        .into_iter()
        .chain(plain.replace('\n', "\r\n").encode_utf16().flat_map(u16::to_le_bytes))
        .collect();
    let files: [(&str, Vec<u8>); 7] = [
        ("plain.txt", plain.into()),
        ("notepad.txt", utf16),
        ("marked.md", format!("\u{FEFF}{plain}").into()),
        ("table.md", "| ID | Requirement |\n|--|--|\n| R1 | Export café orders, & more |\n| R2 | Suspend accounts |\n".into()),
        ("commas.csv", "id,text\nR1,\"Export café orders, & more\"\nR2,Suspend accounts\n".into()),
        ("excel.csv", b"Backlog;;\r\n;;\r\nPriority;ID;Description\r\nMust;R1;Export caf\xC3\xA9 orders, & more\r\nMust;R2;Suspend accounts\r\n".into()),
        ("word.docx", docx(&["R1: Export café orders, &amp; more", "R2: Suspend accounts"])),
    ];
    for (name, bytes) in files {
        let report = Folder::new().file("plan.md", PLAN).file(name, bytes).json(&[
            "trace",
            "plan",
            "plan.md",
            "--requirements",
            name,
        ]);
        assert_eq!(
            column(&report, "matrix", "text"),
            ["Export café orders, & more", "Suspend accounts"],
            "{name}"
        );
        assert_eq!(links(&report), ["R1 T1 cited", "R2 T2 cited"], "{name}");
    }
}

#[test]
fn requirements_that_do_not_decode_are_traced_and_leave_a_gap() {
    let folder = Folder::new()
        .file("plan.md", PLAN)
        .file("a.csv", b"id,text\nR1,Export caf\xE9 orders\nR2,Suspend accounts\n");
    let report = folder.json(&["trace", "plan", "plan.md", "--requirements", "a.csv"]);
    assert_eq!(links(&report), ["R1 T1 cited", "R2 T2 cited"]);
    assert_eq!(report["verdict"], "incomplete");
    assert_eq!(
        report["targets"][0]["not_analysed"][0]["reason"],
        "line 2 holds bytes that are not UTF-8; save the file as UTF-8"
    );
}

#[test]
fn unusable_input_exits_2_and_says_what_was_looked_for() {
    let cases = [
        (
            with("# Title\n", PLAN),
            "requirements.md",
            "found no requirements in requirements.md: looked for",
        ),
        (with(REQUIREMENTS, "# Plan\n"), "requirements.md", "plan.md: found no items: looked for"),
        (with(REQUIREMENTS, PLAN), "absent.md", "cannot read absent.md"),
        (with(REQUIREMENTS, PLAN).file("a.docx", "text"), "a.docx", "not a readable Word file"),
    ];
    for (folder, requirements, message) in cases {
        let output = folder.run(&["trace", "plan", "plan.md", "--requirements", requirements]);
        assert!(output.code == 2 && output.stderr.contains(message), "{}", output.stderr);
    }
}

#[test]
fn an_id_that_multiplies_links_is_refused_and_one_that_is_only_cited_often_is_not() {
    let lines = |template: &str| {
        (1..=400).map(|n| template.replace('@', &n.to_string())).collect::<String>()
    };
    let trace = |requirements: String, plan: String| {
        let folder = Folder::new().file("prd.md", requirements).file("plan.md", plan);
        folder.run(&["trace", "plan", "plan.md", "--requirements", "prd.md", "--format", "json"])
    };
    let tasks = lines("- [ ] T@ Export report @ (FR-1)\n");
    let one_id = lines("- FR-1: The system shall export report @.\n");
    let many_criteria = format!("### FR-1: Export\n\n{}", lines("- AC-@: Report @ is exported.\n"));
    for requirements in [one_id, many_criteria] {
        let output = trace(requirements, tasks.clone());
        assert!(
            output.code == 2 && output.stderr.contains("FR-1 stands for so many entries"),
            "{}",
            output.stderr
        );
    }
    let report = trace("- FR-1: The system shall export reports.\n".to_owned(), tasks).json();
    assert_eq!(report["targets"][0]["audits"]["trace"]["links"].as_array().unwrap().len(), 400);
}
