//! `sayso trace`.

use super::arguments::Common;
use super::{Outcome, Output};

#[derive(clap::Args)]
pub struct Trace {}

pub fn run(_: Trace, _: &Common, _: &Output) -> Outcome {
    Err("not built yet".into())
}
