//! The trace audit: an agent's research, plan or code against the requirements.

sayso_model::reported! {
    /// The result of a trace audit.
    pub struct TraceReport {}
}
