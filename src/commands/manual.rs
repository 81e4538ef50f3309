//! `sayso man` and `sayso completions`, which are made from the command line itself.

use clap::Command;

use crate::output::{Outcome, Output};

pub fn completions(shell: clap_complete::Shell, mut whole: Command, output: &Output) -> Outcome {
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut whole, "sayso", &mut script);
    output.page(&String::from_utf8(script)?)
}

/// One manual page, with a section for each command.
pub fn page(mut whole: Command, output: &Output) -> Outcome {
    let mut page = Vec::new();
    whole.build();
    clap_mangen::Man::new(whole.clone()).render(&mut page)?;

    for command in whole.get_subcommands().filter(|command| command.get_name() != "help") {
        // The common options stand once, at the top.
        let own = command
            .clone()
            .mut_args(|option| if option.is_global_set() { option.hide(true) } else { option });
        let mut options = Vec::new();
        clap_mangen::Man::new(own).render_options_section(&mut options)?;

        let heading = format!(".SH \"SAYSO {}\"", command.get_name().to_uppercase());
        page.extend(String::from_utf8(options)?.replace(".SH OPTIONS", &heading).bytes());
    }
    output.page(&String::from_utf8(page)?)
}
