//! The list of documented commands.

use rustc_hash::FxHashSet;
use sayso_audits::commands::implements_subcommand;
use sayso_model::{Resolution, Span};
use sayso_schema::ship::{Command, Probe, ShopifyAnalysis};
use sayso_syntax::lang::profile;

use super::Context;
use super::external::shopify_status;

pub fn commands(context: Context) -> Vec<Command> {
    let record = |kind: &str, script: &str, subcommand: &str, span: Span| Command {
        kind: kind.to_owned(),
        script: script.to_owned(),
        subcommand: subcommand.to_owned(),
        doc_file: context.artifact.file(span.file).path.clone(),
        doc_line: context.artifact.line(span),
        script_exists: true,
        resolution_scope: Some("external_cli".to_owned()),
        subcommand_implemented: None,
        probe: Probe {
            status: "not_run".to_owned(),
            reason: "the static audit runs no code of the target".to_owned(),
        },
        command: None,
        shopify_analysis: None,
    };
    let scripts = context.facts.invocations.iter().map(|invocation| {
        let kind = profile(invocation.language).runtime;
        let scope = if matches!(invocation.resolution, Resolution::InRepository(_)) {
            "repo"
        } else {
            "target"
        };
        Command {
            script_exists: invocation.resolution.exists(),
            resolution_scope: invocation.resolution.exists().then(|| scope.to_owned()),
            subcommand_implemented: implements_subcommand(invocation, context.common()),
            ..record(
                kind,
                &invocation.script,
                invocation.subcommand().unwrap_or_default(),
                invocation.span,
            )
        }
    });
    let shopify = context.sending.shopify_commands.iter().map(|command| {
        let (can_write_business_data, guard_status) = shopify_status(command);
        let scope = command
            .query_file
            .as_ref()
            .filter(|_| command.has_query)
            .map(|it| if it.starts_with("skills/") { "repo" } else { "target" });
        let analysis = ShopifyAnalysis {
            operation_type: command.operation_type,
            query_file: command.query_file.clone(),
            query_resolution_scope: scope.map(str::to_owned),
            query_resolved: command.has_query,
            mutations_enabled: command.allows_mutations,
            guard_status: guard_status.to_owned(),
            can_write_business_data,
        };
        Command {
            command: Some(command.command.clone()),
            shopify_analysis: Some(analysis),
            ..record("shopify_cli", "shopify", &command.operation, command.span)
        }
    });
    let mut seen = FxHashSet::default();
    scripts
        .filter(|it| seen.insert((it.kind.clone(), it.script.clone(), it.subcommand.clone())))
        .chain(shopify)
        .collect()
}
