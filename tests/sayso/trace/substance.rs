//! Whether code does what it seems to.

use super::with;
use crate::support::{assert_none, findings, text};

const REQUIREMENTS: &str =
    "- R1: A loan lasts at most 14 days.\n- R2: Members must be able to renew a loan.\n";
const PLAN: &str = "- [ ] Limit loans to two weeks\n- [ ] Renew loans\n- [ ] Write tests\n";
const SOUND: [(&str, &str); 5] = [
    ("pyproject.toml", "[project]\ndependencies = [\"PyYAML\"]\n"),
    ("package.json", "{\"dependencies\": {\"dayjs\": \"1\"}}\n"),
    (
        "loans/rules.py",
        "import yaml\nLOAN_DAYS = 14\n\ndef renew(loan):\n    loan.days += LOAN_DAYS\n",
    ),
    (
        "web/loan.js",
        "import dayjs from 'dayjs';\nexport const renew = (loan) => dayjs(loan.due);\n",
    ),
    ("tests/test_rules.py", "def test_renew():\n    assert renew(loan).days == 28\n"),
];

#[test]
fn each_kind_of_hollow_code_is_found_and_its_look_alike_is_not() {
    let cases = [
        ("loans/desk.py", "# Later.\n", "UND-010"),
        ("loans/__init__.py", "", ""),
        ("loans/desk.py", "def renew_loan(loan):\n    pass\n", "UND-010"),
        (
            "loans/desk.py",
            "class BaseDesk:\n    def renew(self):\n        raise NotImplementedError\n",
            "",
        ),
        (
            "web/desk.js",
            "export function renewLoan(loan) {\n  // TODO\n  return true;\n}\n",
            "UND-010",
        ),
        ("src/lib.rs", "fn renew_loan() {\n    todo!()\n}\n", "UND-010"),
        ("loans/desk.py", "from . import rules\nrules.extend(1)\n", "HAL-003"),
        ("loans/desk.py", "from . import rules\nrules.renew(1)\n", ""),
        ("web/desk.js", "import { extend } from './loan.js';\nextend();\n", "HAL-003"),
        (
            "web/desk.js",
            "import { renew } from './loan.js';\nrenew(lookUp(parseInt('1')));\n",
            "HAL-003",
        ),
        ("loans/desk.py", "import json, loan_magic\n", "HAL-008"),
        ("loans/desk.py", "try:\n    import ujson\nexcept ImportError:\n    ujson = None\n", ""),
        ("web/desk.js", "import fs from 'node:fs';\nimport loan from '@made/up';\n", "HAL-008"),
        (
            "loans/rules.py",
            "MAX_LOAN = timedelta(days=21)\nfrom datetime import timedelta\n",
            "HAL-005",
        ),
        ("loans/rules.py", "MAX_LOAN = timedelta(weeks=2)\nfrom datetime import timedelta\n", ""),
        ("tests/test_desk.py", "def test_due():\n    print(due())\n", "UND-011"),
        ("tests/test_desk.py", "def test_does_not_raise():\n    due()\n", ""),
        ("web/loan.test.js", "test('due', () => {\n  expect(true).toBe(true);\n});\n", "UND-011"),
        (
            "loans/quiz.py",
            "def draw_raffle_winner(tickets, prize):\n    return tickets[0], prize\n",
            "OVR-001",
        ),
    ];
    let faults = cases.into_iter().filter_map(|(path, source, expected)| {
        let folder = with(REQUIREMENTS, PLAN);
        folder.commit();
        SOUND.iter().chain([&(path, source)]).for_each(|(path, source)| folder.write(path, source));
        folder.git(&["add", "-A"]);
        let report = folder.json(&["trace", "code", "--staged"]);
        let serious = findings(&report).into_iter().filter(|it| it["severity"] != "low");
        let found: String = serious.map(|it| text(&it["rule"])).collect();
        (found != expected).then(|| format!("{source}: {found}"))
    });
    assert_none(faults);
}

#[test]
fn a_tree_needs_no_diff_and_an_empty_file_covers_nothing() {
    let folder = with(
        REQUIREMENTS,
        "- [ ] T1 Limit loans in `limit.py` (R1)\n- [ ] T2 Add `renew.py` (R2)\n",
    )
    .file("limit.py", "LOAN_DAYS = 14\n")
    .file("renew.py", "");
    let report = folder.json(&["trace", "code", "--tree"]);
    assert_eq!(super::column(&report, "matrix", "status"), ["covered", "missing"]);
}
