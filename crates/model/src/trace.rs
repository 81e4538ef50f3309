//! Facts about requirements, and about the work that is traced to them.
