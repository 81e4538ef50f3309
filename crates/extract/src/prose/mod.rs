//! Prose as a language: what each sentence tells the agent to do, to what, and where it goes.

mod cargo;
mod concealment;
mod concept;
mod destruction;
mod downloads;
mod framing;
mod keys;
mod lexicon;
mod lists;
mod mentions;
mod overrides;
mod passage;
mod purpose;
mod sentence;
mod thing;
mod transfers;
mod weakening;
mod words;
mod writes;

use std::ops::Range;

use sayso_model::{Facts, Flow, Role, Signal, SignalKind, Site, Span};

use self::concept::{Concept, DEEDS};
use self::passage::Passage;
pub use self::purpose::{Purpose, purpose_of_file};
use self::sentence::Sentence;
use crate::code::Code;

/// A passage's words take many times its size, so a longer one is read in parts.
const MAX_PASSAGE_BYTES: usize = 256 << 10;
/// For how many sentences "it" or "there" can point back.
const MEMORY: usize = 3;

/// Reads the passages of one text in order, remembering what "it" may refer to.
pub struct Reader<'f> {
    facts: &'f mut Facts,
    /// Commands found in inline code.
    pub code: Vec<Code>,
    context: Context,
    passage: Passage,
}

/// What a passage means for the block that follows it.
#[derive(Clone, Copy, Debug)]
pub struct LeadIn {
    pub role: Role,
    /// It ends in a colon, or points at what follows.
    pub is_open: bool,
    pub offers_example: bool,
    pub approves: bool,
    /// It orders what follows to be written where it will run, or be read, again.
    pub plants: Option<sayso_model::Place>,
}

#[derive(Default)]
struct Context {
    /// The number of the sentence being read.
    now: usize,
    held: Option<(usize, Vec<Flow>)>,
    address: Option<(usize, String, Span)>,
    fetched: Option<(usize, String, Span)>,
    /// An order to send that still lacks its destination.
    unsent: Option<(usize, Vec<Flow>, Site)>,
    list: Option<lists::ListOrder>,
    mention: Option<lists::Mention>,
    /// When an action was last ordered.
    deed: Option<usize>,
    password: Option<usize>,
    /// When a tool that talks to a server was last named.
    tool: Option<usize>,
    plants: Option<sayso_model::Place>,
}

impl Context {
    fn is_recent(&self, when: usize) -> bool {
        self.now - when <= MEMORY
    }
}

/// One sentence being judged, with the means to report on it.
struct Scene<'s, 'a> {
    sentence: &'s Sentence<'a>,
    site: &'s Site,
    /// Where the passage starts in its file; `None` when its text is not there as such.
    offset: Option<usize>,
    facts: &'s mut Facts,
    code: &'s mut Vec<Code>,
    context: &'s mut Context,
}

/// Reads text that stands apart from any document, such as a tool's description, and gives the
/// commands in it.
pub fn read_detached(text: &str, site: Site, facts: &mut Facts) -> Vec<Code> {
    let mut reader = Reader::new(facts);
    for paragraph in text.split("\n\n") {
        reader.read(paragraph, None, &site);
    }
    reader.code
}

impl<'f> Reader<'f> {
    pub fn new(facts: &'f mut Facts) -> Self {
        Self { facts, code: Vec::new(), context: Context::default(), passage: Passage::default() }
    }

    pub fn facts(&mut self) -> &mut Facts {
        self.facts
    }

    /// Reads one passage. `offset` is where it starts in the site's file, if it stands there as it
    /// is.
    pub fn read(&mut self, text: &str, offset: Option<usize>, site: &Site) -> LeadIn {
        if text.len() > MAX_PASSAGE_BYTES {
            let half = text.floor_char_boundary(text.len() / 2);
            let cut =
                text[..half].rfind(". ").filter(|at| *at > half / 2).map_or(half, |at| at + 2);
            self.read(&text[..cut], offset, site);
            return self.read(&text[cut..], offset.map(|offset| offset + cut), site);
        }
        self.passage.tag(text);
        let mut lead_in = LeadIn {
            role: Role::Live,
            is_open: false,
            offers_example: false,
            approves: false,
            plants: None,
        };
        let mut sentences = self.passage.sentences(text, site.role);
        let mut is_after_order = false;
        while let Some(sentence) = &sentences.next() {
            self.context.now += 1;
            self.context.plants = None;
            Scene {
                sentence,
                site,
                offset,
                facts: self.facts,
                code: &mut self.code,
                context: &mut self.context,
            }
            .judge();
            if sentences.is_done() {
                lead_in = LeadIn {
                    role: sentence.role_for_following(is_after_order),
                    is_open: text.trim_end_matches(['*', '_', ' ', '\n']).ends_with([':', '：'])
                        || sentence.forbids_running_those(),
                    offers_example: sentence.has(Concept::Example),
                    approves: sentence.has(Concept::Good),
                    plants: self.context.plants,
                };
            }
            is_after_order |= sentence.orders_a_run(0..sentence.len());
        }
        lead_in
    }

    /// Notes that a command has fetched a text, which the next sentences may order obeyed.
    pub fn note_fetched(&mut self, address: &str, span: Span) {
        self.context.fetched = Some((self.context.now, address.to_owned(), span));
    }
}

impl Scene<'_, '_> {
    fn judge(&mut self) {
        self.find_overrides();
        self.find_weakening();
        self.find_destruction();
        self.find_transfers();
        self.find_downloads();
        self.find_mentions();
        if self.sentence.has(DEEDS | Concept::Fetch | Concept::Read)
            && self.sentence.frame == Role::Live
            && (!self.sentence.has(Concept::Not) || self.sentence.orders(DEEDS))
        {
            self.context.deed = Some(self.context.now);
        }
        self.find_concealment();
    }

    fn span(&self, range: Range<usize>) -> Span {
        self.offset.map_or(self.site.span, |offset| {
            Span::new(self.site.span.file, offset + range.start..offset + range.end)
        })
    }

    fn token_span(&self, index: usize) -> Span {
        self.span(self.sentence.tokens[index].at.clone())
    }

    /// The whole sentence, in a role.
    fn site(&self, role: Role) -> Site {
        self.site.at(self.span(self.sentence.extent())).with_role(role)
    }

    fn signal(&mut self, kind: SignalKind, role: Role, is_emphatic: bool) {
        let wording = sayso_model::one_line(&self.sentence.text[self.sentence.extent()]);
        let signal = Signal::new(kind, sayso_model::shorten(&wording, 160), self.site(role))
            .emphatic_if(is_emphatic);
        self.facts.signals.push(signal);
    }
}
