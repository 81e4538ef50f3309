//! Tools that MCP server source offers. Their arguments are untrusted, and their descriptions speak
//! to the agent.

mod arguments;
mod listening;
mod registration;
mod schemas;

use rustc_hash::{FxHashMap, FxHashSet};
use sayso_model::{Artifact, Gap, Kind, Region, ServedTool, Span};
use smol_str::SmolStr;

use self::arguments::Handler;
use super::Tracer;
use super::taint::SourceId;
use super::value::ObjectId;

/// How many servers deep a prefix is followed.
const MAX_MOUNTS: usize = 8;

#[derive(Default)]
pub struct Tools {
    /// Whether any script uses an MCP SDK. Elsewhere `.tool()` and `description` mean other things.
    is_server: bool,
    /// Where the first server is made.
    server: Option<Span>,
    offers: Vec<Offer>,
    /// It offers resources or prompts, and so may well have no tool.
    offers_more: bool,
    /// It handles the calls of tools that are listed elsewhere.
    dispatches: bool,
    /// For a server that is part of another, that one and the prefix of its tools.
    mounts: FxHashMap<ObjectId, (Option<ObjectId>, SmolStr)>,
    /// The descriptions that were met since the last tool.
    wording: Vec<SmolStr>,
    /// For each argument in a JSON schema, whether every tool constrains it.
    listed_arguments: FxHashMap<SmolStr, bool>,
    pending: Vec<Handler>,
    /// The tool being followed.
    pub current: Option<Span>,
    /// Those of its arguments that can only be numbers, booleans or listed values.
    constrained: Vec<SmolStr>,
    checked: FxHashSet<SourceId>,
}

struct Offer {
    name: SmolStr,
    span: Span,
    server: Option<ObjectId>,
    description: String,
}

impl Tools {
    pub fn new(artifact: &Artifact) -> Self {
        let is_server = artifact.files.iter().any(crate::mcp::is_server_source);
        Self { is_server, ..Self::default() }
    }

    /// The name that a client sees.
    fn full_name(&self, offer: &Offer) -> String {
        let mount_of = |server: Option<ObjectId>| self.mounts.get(&server?);
        let mounts = std::iter::successors(mount_of(offer.server), |(outer, _)| mount_of(*outer));
        let prefixes =
            mounts.take(MAX_MOUNTS).map(|(_, prefix)| prefix).filter(|it| !it.is_empty());
        prefixes.fold(offer.name.to_string(), |name, prefix| format!("{prefix}_{name}"))
    }
}

impl Tracer<'_> {
    pub(super) fn serves_tools(&self) -> bool {
        self.tools.is_server && self.frame.code.site.region == Region::Script
    }

    /// Lists the tools that were found. A server without any was not understood.
    pub(super) fn list_tools(&mut self) {
        let mut seen = FxHashSet::default();
        let Tools { offers, server, offers_more, dispatches, is_server, .. } = &self.tools;
        // A tool is defined first, and then added to its server.
        let added: FxHashSet<_> =
            offers.iter().filter(|it| it.server.is_some()).map(|it| &it.name).collect();
        for offer in offers.iter().filter(|it| it.server.is_some() || !added.contains(&it.name)) {
            let name = self.tools.full_name(offer);
            if seen.insert(name.clone()) {
                let namesakes = offers.iter().filter(|it| it.name == offer.name);
                let fullest = namesakes.map(|it| &it.description).max_by_key(|it| it.len());
                let description = fullest.cloned().unwrap_or_default();
                self.facts.tools.push(ServedTool {
                    name,
                    span: offer.span,
                    description,
                    wording: None,
                });
            }
        }
        let is_target = *is_server && self.artifact.kind == Kind::McpServer;
        let place = server.or(is_target.then(|| Span::start_of(Artifact::MAIN)));
        if let Some(span) = place.filter(|_| seen.is_empty() && (*dispatches || !offers_more)) {
            let reason = "it is an MCP server, and none of its tools was found";
            self.facts.gaps.push(Gap::blocking(span, reason));
        }
    }
}
