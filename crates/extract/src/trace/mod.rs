//! Reads requirements, research notes, plans and changed code.
