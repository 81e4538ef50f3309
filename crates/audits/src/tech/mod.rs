//! The technology audit: what a repository uses against what it has decided to use.

sayso_model::reported! {
    /// The result of a technology audit.
    pub struct TechReport {}
}
