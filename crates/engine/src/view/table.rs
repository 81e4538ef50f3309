//! Markdown tables.

use std::fmt::{Result, Write};

/// The cells must be escaped already.
pub fn write<const N: usize>(
    out: &mut String,
    head: [&str; N],
    rows: impl Iterator<Item = [String; N]>,
) -> Result {
    let mut rows = rows.peekable();
    if rows.peek().is_none() {
        return writeln!(out, "\nNone.");
    }
    writeln!(out, "\n| {} |\n|{}", head.join(" | "), "---|".repeat(N))?;
    rows.try_for_each(|row| writeln!(out, "| {} |", row.join(" | ")))
}
