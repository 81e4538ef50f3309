//! Where values come from, and the steps that they took since.

use std::rc::Rc;

use rustc_hash::FxHashMap;
use sayso_model::{Flow, Hop, Origin, Span};
use smol_str::SmolStr;

/// A value keeps this many sources; the notable ones win.
const MAX_SOURCES: usize = 16;
const MAX_HOPS: u8 = 10;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct SourceId(u32);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct TrailId(u32);

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Source {
    pub origin: Origin,
    pub name: SmolStr,
    pub span: Span,
}

#[derive(Clone, Copy)]
pub enum Step {
    Stored,
    Passed,
    Returned,
    Started,
}

#[derive(Clone)]
struct Trail {
    source: SourceId,
    origin: Origin,
    /// Only a part of the source is left, such as one field of a file.
    is_part: bool,
    hops: u8,
    last_hop: Option<(TrailId, Step, SmolStr, Span)>,
}

/// The trails that lead to one value, at most one for each source.
#[derive(Clone, Debug, Default)]
pub struct Taints(Option<Rc<[TrailId]>>);

impl Taints {
    pub fn iter(&self) -> impl Iterator<Item = TrailId> + '_ {
        self.0.iter().flat_map(|trails| trails.iter().copied())
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_none()
    }
}

impl FromIterator<TrailId> for Taints {
    fn from_iter<T: IntoIterator<Item = TrailId>>(trails: T) -> Self {
        let mut trails = trails.into_iter().peekable();
        Self(trails.peek().is_some().then(|| trails.collect()))
    }
}

#[derive(Default)]
pub struct Trails {
    sources: Vec<Source>,
    starts: FxHashMap<Source, Taints>,
    trails: Vec<Trail>,
}

impl Trails {
    pub fn start(&mut self, origin: Origin, name: &str, span: Span) -> Taints {
        let source = Source { origin, name: name.into(), span };
        if let Some(known) = self.starts.get(&source) {
            return known.clone();
        }
        let trail = Trail {
            source: SourceId(self.sources.len() as u32),
            origin,
            is_part: false,
            hops: 0,
            last_hop: None,
        };
        let taints: Taints = [self.add(trail)].into_iter().collect();
        self.sources.push(source.clone());
        self.starts.insert(source, taints.clone());
        taints
    }

    fn add(&mut self, trail: Trail) -> TrailId {
        self.trails.push(trail);
        TrailId(self.trails.len() as u32 - 1)
    }

    fn trail(&self, id: TrailId) -> &Trail {
        &self.trails[id.0 as usize]
    }

    pub fn source_id(&self, id: TrailId) -> SourceId {
        self.trail(id).source
    }

    pub fn source(&self, id: TrailId) -> &Source {
        &self.sources[self.trail(id).source.0 as usize]
    }

    pub fn origin(&self, id: TrailId) -> Origin {
        self.trail(id).origin
    }

    pub fn is_part(&self, id: TrailId) -> bool {
        self.trail(id).is_part
    }

    pub fn has(&self, taints: &Taints, origin: Origin) -> bool {
        taints.iter().any(|id| self.origin(id) == origin)
    }

    pub fn keep(&self, taints: &Taints, wanted: impl Fn(Origin) -> bool) -> Taints {
        taints.iter().filter(|&id| wanted(self.origin(id))).collect()
    }

    #[inline]
    pub fn merge(&self, into: &mut Taints, other: &Taints) {
        match (&into.0, &other.0) {
            (_, None) => {}
            (None, _) => into.clone_from(other),
            (Some(known), Some(more)) if Rc::ptr_eq(known, more) => {}
            _ => self.add_sources(into, other),
        }
    }

    fn add_sources(&self, into: &mut Taints, other: &Taints) {
        let is_new =
            |id: &TrailId| !into.iter().any(|known| self.source_id(known) == self.source_id(*id));
        if !other.iter().any(|id| is_new(&id)) {
            return;
        }
        let mut merged: Vec<_> = into.iter().chain(other.iter().filter(is_new)).collect();
        if merged.len() > MAX_SOURCES {
            // Many sources of one kind must not crowd out the only one of another.
            let mut seen = [0u8; 32];
            merged.sort_by_key(|&id| self.origin(id));
            merged.retain(|&id| {
                seen[self.origin(id) as usize] += 1;
                seen[self.origin(id) as usize] <= 4
            });
        }
        *into = merged.into_iter().collect();
    }

    /// Notes a step on each trail that a report might show.
    pub fn extend(&mut self, taints: &mut Taints, step: Step, name: &SmolStr, span: Span) {
        let is_worth_a_hop = |trails: &Self, id| {
            let trail = trails.trail(id);
            trail.origin <= Origin::File
                && trail.hops < MAX_HOPS
                && !span.contains(trails.source(id).span)
        };
        if taints.iter().any(|id| is_worth_a_hop(self, id)) {
            let longer = |id| {
                if is_worth_a_hop(self, id) {
                    self.add(Trail {
                        hops: self.trail(id).hops + 1,
                        last_hop: Some((id, step, name.clone(), span)),
                        ..*self.trail(id)
                    })
                } else {
                    id
                }
            };
            *taints = taints.iter().map(longer).collect();
        }
    }

    /// The same trails, after a part was taken from any file of secrets among them.
    pub fn take_part(&mut self, taints: &Taints) -> Taints {
        let is_whole_file = |trails: &Self, id| {
            matches!(trails.origin(id), Origin::Dotenv | Origin::Credentials) && !trails.is_part(id)
        };
        if !taints.iter().any(|id| is_whole_file(self, id)) {
            return taints.clone();
        }
        taints
            .iter()
            .map(|id| {
                if is_whole_file(self, id) {
                    self.add(Trail { is_part: true, ..self.trail(id).clone() })
                } else {
                    id
                }
            })
            .collect()
    }

    pub fn flow(&self, id: TrailId) -> Flow {
        let source = self.source(id);
        let mut flow = Flow::new(source.origin, source.name.as_str(), source.span);
        let mut trail = self.trail(id);
        while let Some((previous, step, name, span)) = &trail.last_hop {
            let note = match step {
                Step::Stored => format!("stored in `{name}`"),
                Step::Passed if name.is_empty() => "passed to a callback".to_owned(),
                Step::Passed => format!("passed to `{name}`"),
                Step::Returned => format!("returned by `{name}`"),
                Step::Started => format!("handed to `{name}`"),
            };
            flow.hops.push(Hop { span: *span, note });
            trail = self.trail(*previous);
        }
        flow.hops.reverse();
        flow
    }
}
