//! Secrets that are certain enough to be a finding: vendors' tokens and private keys.

use std::ops::Range;

use crate::encoding::entropy;

/// A prefix, the least length of what follows it, and what it is.
const SHAPES: [(&str, usize, &str); 18] = [
    ("AKIA", 16, "an AWS access key"),
    ("ASIA", 16, "an AWS access key"),
    ("ghp_", 30, "a GitHub token"),
    ("gho_", 30, "a GitHub token"),
    ("ghs_", 30, "a GitHub token"),
    ("github_pat_", 40, "a GitHub token"),
    ("glpat-", 20, "a GitLab token"),
    ("sk-ant-", 30, "an Anthropic key"),
    ("sk-", 32, "an API key"),
    ("sk_live_", 20, "a Stripe key"),
    ("rk_live_", 20, "a Stripe key"),
    ("xoxb-", 24, "a Slack token"),
    ("xoxp-", 24, "a Slack token"),
    ("AIza", 35, "a Google API key"),
    ("hf_", 30, "a Hugging Face token"),
    ("npm_", 36, "an npm token"),
    ("shpat_", 32, "a Shopify token"),
    ("dop_v1_", 60, "a DigitalOcean token"),
];

/// The token in an unbroken run of text, unless it is a placeholder.
pub fn token_in(run: &str) -> Option<(&'static str, Range<usize>)> {
    let (kind, range) = shaped(run)?;
    let body = run[range.clone()].to_ascii_lowercase();
    let is_placeholder =
        ["example", "xxxx", "your", "0000", "12345", "abcde", "a1b2c3", "placeholder"]
            .iter()
            .any(|mark| body.contains(mark));
    (!is_placeholder && entropy(&body) > 3.2).then_some((kind, range))
}

pub(super) fn shaped(run: &str) -> Option<(&'static str, Range<usize>)> {
    let token = sayso_model::file_name(run);
    let start = run.len() - token.len();
    let fits = |(prefix, least, _): &&(&str, usize, &str)| {
        token.len() >= prefix.len() + least
            && token.strip_prefix(prefix).is_some_and(|body| {
                body.contains(|c: char| c.is_ascii_digit())
                    && body.matches(['-', '_']).count() * 6 < body.len()
            })
    };
    SHAPES.iter().find(fits).map(|(_, _, kind)| (*kind, start..run.len()))
}

/// Where private keys with a real body begin, and the length of each opening label.
pub fn private_keys(text: &str) -> impl Iterator<Item = (usize, usize)> {
    const LABEL: &str = "PRIVATE KEY-----";
    let has_body = |at: &usize| {
        let body = text[at + LABEL.len()..].trim_start().trim_start_matches("\\n");
        body.bytes()
            .take(60)
            .take_while(|byte| byte.is_ascii_alphanumeric() || matches!(byte, b'+' | b'/'))
            .count()
            == 60
    };
    memchr::memmem::find_iter(text.as_bytes(), LABEL).filter(has_body).map(|at| (at, LABEL.len()))
}
