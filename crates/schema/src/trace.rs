//! The trace audit's part of a report.

use sayso_model::Verdict;

sayso_model::words! {
    /// What a link rests on.
    #[derive(schemars::JsonSchema)]
    pub enum Basis { Cited, Wording, Model, Meaning }
}

sayso_model::words! {
    /// How much of a requirement the work addresses. `unconfirmed` awaits an answer.
    #[derive(schemars::JsonSchema)]
    pub enum Status { Covered, Partial, Unconfirmed, Missing }
}

sayso_model::words! {
    /// The reply to a question.
    #[derive(schemars::JsonSchema)]
    pub enum Answer { Confirm, Reject, Discuss }
}

sayso_model::words! {
    /// The result of a gate or a convention. `provisional` would fail only if open questions are answered against it.
    #[derive(schemars::JsonSchema)]
    pub enum Outcome { Pass, Provisional, Fail, NotAssessed }
}

sayso_model::words! {
    /// The band of a fault's score.
    #[derive(schemars::JsonSchema)]
    pub enum Band { Excellent, Acceptable, Warning, Fail }
}

sayso_model::words! {
    /// The band of balance or confidence.
    #[derive(schemars::JsonSchema)]
    pub enum Level { High, Medium, Low }
}

sayso_model::words! {
    /// What became of an item.
    #[derive(schemars::JsonSchema)]
    pub enum ItemStanding { Traced, Justified, UserConfirmed, Remark, Unconfirmed, Unnecessary, Invented }
}

sayso_model::words! {
    /// The final verdict. `halted` means that an answer asked for discussion.
    #[derive(schemars::JsonSchema)]
    pub enum Decision { Pass, ConditionalPass, Halted, Fail }
}

impl Decision {
    pub fn verdict(self) -> Verdict {
        match self {
            Self::Pass => Verdict::Pass,
            Self::ConditionalPass => Verdict::Warn,
            Self::Halted => Verdict::Incomplete,
            Self::Fail => Verdict::Fail,
        }
    }
}

impl Input {
    pub fn new(role: &str, path: String) -> Self {
        Self { role: role.to_owned(), path, requirements: None, silent_sections: Vec::new() }
    }
}

sayso_model::reported! {
    /// The result of a trace audit.
    pub struct TraceReport {
        pub feature: String,
        pub stage: Stage,
        pub decision: Decision,
        pub inputs: Vec<Input>,
        /// The models that `--deep` used.
        #[serde(default, skip_serializing_if = "Vec::is_empty")]
        pub models: Vec<String>,
        pub scores: Scores,
        pub gates: Vec<Gate>,
        pub items: Vec<ItemSummary>,
        /// Only links that the audit asserts. Weaker ones are the candidates of questions.
        pub links: Vec<Link>,
        pub matrix: Vec<MatrixRow>,
        pub patterns: Vec<Pattern>,
        /// The five most pressing of those without an answer.
        pub questions: Vec<Question>,
        pub answers: Vec<Answered>,
        /// Checks that could not be made, each with the cause.
        pub not_assessed: Vec<String>,
    }

    /// A file that was read, and as what.
    pub struct Input {
        pub role: String,
        pub path: String,
        /// How many requirements and criteria were read from it.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        pub requirements: Option<usize>,
        /// Its headings under which none was found.
        #[serde(default, skip_serializing_if = "Vec::is_empty")]
        pub silent_sections: Vec<String>,
    }

    /// From 0 to 100. Open questions count against overengineering and underengineering, and stay out of hallucination.
    #[schemars(rename = "TraceScores")]
    pub struct Scores {
        pub hallucination: f64,
        pub overengineering: f64,
        pub underengineering: f64,
        pub balance: f64,
        pub coverage: f64,
        pub traceability: f64,
        pub confidence: Option<f64>,
        pub pattern_compliance: Option<f64>,
        pub bands: Bands,
    }

    /// The band that each score falls in.
    pub struct Bands {
        pub hallucination: Band,
        pub overengineering: Band,
        pub underengineering: Band,
        pub balance: Level,
        pub confidence: Option<Level>,
    }

    /// A condition that the work has to meet.
    #[schemars(rename = "TraceGate")]
    pub struct Gate {
        pub name: String,
        pub score: Option<f64>,
        /// Such as `≤ 20`.
        pub needs: String,
        pub outcome: Outcome,
    }

    /// A task, statement, decision or changed file.
    pub struct ItemSummary {
        pub id: String,
        pub text: String,
        pub standing: ItemStanding,
        /// Why it needs no requirement.
        pub reason: Option<String>,
    }

    /// An item that addresses a requirement.
    pub struct Link {
        pub requirement: String,
        pub item: String,
        pub basis: Basis,
        /// 1 for a citation; otherwise the similarity of the wording, from 0 to 1.
        pub score: f64,
        /// The words that a link by wording rests on, weightiest first.
        pub words: Vec<String>,
    }

    /// A requirement and what addresses it.
    pub struct MatrixRow {
        pub requirement: String,
        pub text: String,
        pub status: Status,
        /// The share of its acceptance criteria that are addressed, from 0 to 100.
        pub coverage: f64,
        pub items: Vec<String>,
        /// The criteria that nothing addresses.
        pub open_criteria: Vec<String>,
        /// False for wishes, success measures and edge cases, which stay out of the scores.
        pub required: bool,
    }

    /// A convention of the project.
    pub struct Pattern {
        pub text: String,
        pub outcome: Outcome,
        /// The items that break it.
        pub violations: Vec<String>,
    }

    /// Something that only a person can settle.
    pub struct Question {
        /// The same in every run, for as long as the text that it asks about is.
        pub key: String,
        /// The rule that a rejection breaks.
        pub rule: String,
        /// The requirement or the item that it is about.
        pub subject: String,
        pub text: String,
        /// The closest matches by wording, best first.
        pub candidates: Vec<Link>,
    }

    /// A question with its answer.
    pub struct Answered {
        pub key: String,
        pub text: String,
        pub answer: Answer,
        /// The answers file, the prompt, or the document's own record of decisions.
        pub source: String,
    }
}

sayso_model::words! {
    /// The kind of work that is traced.
    #[derive(schemars::JsonSchema)]
    pub enum Stage { Research, Plan, Code }
}

/// The `[trace]` table of `sayso.toml`.
#[derive(Debug, Default, serde::Deserialize, schemars::JsonSchema)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
pub struct TraceSettings {
    /// Libraries and calls that no plan or change may use.
    pub forbid: Vec<String>,
    /// Files, folders (`gen/`) and patterns (`*.pb.go`) that no plan or change may touch.
    pub protect: Vec<String>,
    /// The folders in which tests belong.
    pub test_folders: Vec<String>,
}
