//! `sayso tech`.

use super::arguments::Common;
use super::{Outcome, Output};

#[derive(clap::Args)]
pub struct Tech {}

pub fn run(_: Tech, _: &Common, _: &Output) -> Outcome {
    Err("not built yet".into())
}
