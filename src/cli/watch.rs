//! `sayso watch`.

use super::arguments::Common;
use super::{Outcome, Output};

#[derive(clap::Args)]
pub struct Watch {}

pub fn run(_: Watch, _: &Common, _: &Output) -> Outcome {
    Err("not built yet".into())
}
