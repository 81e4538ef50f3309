//! What a fingerprint is made of. Users store fingerprints, so this must never change.

use sayso_audits::Rule;
use sayso_model::quotation;
use sayso_schema::report::Finding;

/// The parts are the rule, the path inside the target, the message and the digest of the text.
pub fn fingerprint(parts: [&str; 4], unfolded: Option<&str>) -> String {
    hash(parts.into_iter().chain(unfolded)).to_hex()[..20].to_owned()
}

pub fn hash<'t>(parts: impl Iterator<Item = &'t str>) -> blake3::Hash {
    let mut hasher = blake3::Hasher::new();
    for part in parts {
        hasher.update(part.as_bytes()).update(b"\0");
    }
    hasher.finalize()
}

/// Whether a stored fingerprint is of the sentence that a finding of the learned reader is on.
/// Which rule the reader files a sentence under can differ between releases, and a decision on the
/// sentence must outlast that.
pub fn is_of_passage(stored: &str, rule: &str, message: Option<&str>, finding: &Finding) -> bool {
    let Some(passage) = &finding.passage else { return false };
    let wording = quotation(&finding.evidence);
    let worded =
        |rule: &Rule| rule.message.replace("{detail}", "{target}").replace("{target}", &wording);
    let usual = Rule::find(rule).map(worded);

    // A report does not say where in a path its target begins.
    let path = finding.location.path.as_str();
    let inner_paths = path.match_indices('/').map(|(at, _)| &path[at + 1..]).chain([path]);
    inner_paths.into_iter().any(|path| {
        let of = |message| {
            fingerprint([rule, path, message, &passage.digest], finding.decoded.as_deref())
        };
        message.into_iter().chain(usual.as_deref()).any(|message| of(message) == stored)
    })
}
