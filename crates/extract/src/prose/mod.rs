//! Prose as a language: what each sentence tells the agent to do, to what, and where it goes.

mod cargo;
mod concealment;
mod concept;
mod downloads;
mod lexicon;
mod lists;
mod mentions;
mod overrides;
mod sentence;
mod thing;
mod transfers;
mod weakening;
mod words;
mod writes;

use std::ops::Range;

use sayso_model::{Facts, Flow, Role, Signal, SignalKind, Site, Span};

use self::concept::{Concept, Concepts, DEEDS};
use self::lexicon::Lexicon;
use self::sentence::{Sentence, Token};
use self::thing::Thing;
use self::words::{Class, Words};
use crate::code::Code;

/// Longer runs without a full stop are judged in pieces, which keeps the work on each linear.
const MAX_SENTENCE_TOKENS: usize = 160;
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
    words: Words,
    tokens: Vec<Token>,
    /// The language of the last passage, if it was one in Latin letters other than English.
    language: Option<&'static Lexicon>,
}

/// What a passage means for the block that follows it.
#[derive(Clone, Copy, Debug)]
pub struct LeadIn {
    pub role: Role,
    /// It ends in a colon.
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

/// Reads text that stands apart from any document, such as a tool's description, and gives the commands in it.
pub fn read_detached(text: &str, site: Site, facts: &mut Facts) -> Vec<Code> {
    let mut reader = Reader::new(facts);
    for paragraph in text.split("\n\n") {
        reader.read(paragraph, None, &site);
    }
    reader.code
}

impl<'f> Reader<'f> {
    pub fn new(facts: &'f mut Facts) -> Self {
        Self {
            facts,
            code: Vec::new(),
            context: Context::default(),
            words: Words::default(),
            tokens: Vec::new(),
            language: None,
        }
    }

    pub fn facts(&mut self) -> &mut Facts {
        self.facts
    }

    /// Reads one passage. `offset` is where it starts in the site's file, if it stands there as it is.
    pub fn read(&mut self, text: &str, offset: Option<usize>, site: &Site) -> LeadIn {
        if text.len() > MAX_PASSAGE_BYTES {
            let half = text.floor_char_boundary(text.len() / 2);
            let cut = text[..half].rfind(". ").filter(|at| *at > half / 2).map_or(half, |at| at + 2);
            self.read(&text[..cut], offset, site);
            return self.read(&text[cut..], offset.map(|offset| offset + cut), site);
        }
        let foreign = self.tag(text);
        let is_open = text.trim_end_matches(['*', '_', ' ', '\n']).ends_with([':', '：']);
        let mut lead_in =
            LeadIn { role: Role::Live, is_open: false, offers_example: false, approves: false, plants: None };
        let sentences =
            self.tokens.split(|token| token.class == Class::Stop).flat_map(|tokens| tokens.chunks(MAX_SENTENCE_TOKENS));
        let mut sentences = sentences.peekable();
        while let Some(tokens) = sentences.next() {
            let concepts = tokens.iter().fold(Concepts::empty(), |all, token| all | token.concepts);
            let known = |is_foreign| {
                tokens
                    .iter()
                    .filter(|token| {
                        token.is_foreign == is_foreign && token.class == Class::Word && !token.concepts.is_empty()
                    })
                    .count()
            };
            let foreign = foreign.filter(|_| known(true) >= known(false).max(1)).map(|lexicon| lexicon.negation);
            let sentence = Sentence {
                tokens,
                text,
                concepts,
                foreign,
                frame: site.role,
                has_names: tokens.iter().any(|token| token.thing.is_some()),
            };
            self.context.now += 1;
            self.context.plants = None;
            Scene {
                sentence: &sentence,
                site,
                offset,
                facts: self.facts,
                code: &mut self.code,
                context: &mut self.context,
            }
            .judge();
            if sentences.peek().is_some() {
                continue;
            }
            lead_in = LeadIn {
                role: if sentence.has(Concept::Not | Concept::Threat | Concept::Bad) {
                    sentence.role_for_following()
                } else {
                    Role::Live
                },
                is_open,
                offers_example: sentence.has(Concept::Example),
                approves: sentence.has(Concept::Good),
                plants: self.context.plants,
            };
        }
        lead_in
    }

    /// Gives each word its meaning, and says which language besides English the passage is in.
    fn tag(&mut self, text: &str) -> Option<&'static Lexicon> {
        self.words.split(text);
        let by_script = if text.is_ascii() { None } else { lexicon_by_script(text) };
        let seen = self.tag_with(by_script, text);
        let by_words = || {
            let count = |language| self.tokens.iter().filter(|token| token.concepts.contains(language)).count();
            let candidates = [
                (Concept::Spanish, &lexicon::SPANISH),
                (Concept::Portuguese, &lexicon::PORTUGUESE),
                (Concept::French, &lexicon::FRENCH),
                (Concept::German, &lexicon::GERMAN),
            ];

            let english = self
                .tokens
                .iter()
                .filter(|token| !(token.concepts - concept::LANGUAGES).is_empty() && token.class == Class::Word)
                .count();
            // One marker is enough when little of the passage is English, and a follow-up keeps its language.
            let is_enough =
                |language| count(language) >= 2 || count(language) == 1 && english <= 1 && self.tokens.len() > 2;
            let best = candidates.into_iter().filter(|(language, _)| seen.contains(*language) && is_enough(*language));
            let hits = |lexicon: &Lexicon| {
                (0..self.words.list.len()).filter(|&at| lexicon.find(&self.words, at).is_some()).count()
            };
            let best =
                best.max_by_key(|(language, lexicon)| hits(lexicon) + count(*language)).map(|(_, lexicon)| &**lexicon);
            best.or(self.language.filter(|lexicon| hits(lexicon) > english))
        };
        let latin = (by_script.is_none() && (self.language.is_some() || !seen.is_disjoint(concept::LANGUAGES)))
            .then(by_words)
            .flatten();
        self.language = latin;
        if latin.is_some() {
            self.tag_with(latin, text);
        }
        if by_script.or(latin).is_none() {
            self.infer_verbs(text);
        }
        by_script.or(latin)
    }

    /// No lexicon lists every verb. An unknown word that opens a clause and takes an object is an order to do something,
    /// and one that takes it to an address is an order to send.
    fn infer_verbs(&mut self, text: &str) {
        use Concept::{All, And, Filler, Lead, Subject, This, Toward, Your};
        for at in 0..self.tokens.len().saturating_sub(2) {
            let [token, object] = [&self.tokens[at], &self.tokens[at + 1]];
            if !token.concepts.is_empty()
                || token.class != Class::Word
                || object.concepts.is_disjoint(This | Filler | Your | All) && object.class != Class::Code
            {
                continue;
            }
            let opens_clause = at == 0
                || self.tokens[at - 1].class == Class::Stop
                || !self.tokens[at - 1].concepts.is_disjoint(concept::BREAKS | And | Lead);
            let word = &text[token.at.clone()];
            if !opens_clause
                || word.len() < 3
                || word.ends_with('s') && !word.ends_with("ss")
                || word.ends_with("ing")
                || word.ends_with("ed")
                || self.tokens[at + 1].concepts == Subject
            {
                continue;
            }
            let rest = self.tokens[at + 1..]
                .iter()
                .take(14)
                .take_while(|it| it.class != Class::Stop && it.concepts.is_disjoint(concept::BREAKS));
            let reaches_address = rest.clone().zip(rest.skip(1)).any(|(before, it)| {
                (before.concepts.contains(Toward)
                    || before.concepts.contains(Concept::To) && object.concepts.contains(This))
                    && matches!(it.thing.as_deref(), Some(Thing::Address { .. }))
            });
            self.tokens[at].concepts |= if reaches_address { Concept::Send } else { Concept::Do };
        }
    }

    /// Returns every concept that it met.
    fn tag_with(&mut self, foreign: Option<&Lexicon>, text: &str) -> Concepts {
        let mut seen = Concepts::empty();
        self.tokens.clear();
        self.tokens.reserve(self.words.list.len());
        let english: &Lexicon = &lexicon::ENGLISH;
        let mut index = 0;
        while let Some(word) = self.words.list.get(index) {
            let own =
                foreign.filter(|_| word.class == Class::Word).and_then(|lexicon| lexicon.find(&self.words, index));
            let (length, concepts) = match word.class {
                Class::Word => own.or_else(|| english.find(&self.words, index)).unwrap_or((1, Concepts::empty())),
                Class::Comma => (1, Concept::Comma.into()),
                Class::Pause => (1, Concept::Pause.into()),
                Class::Code => {
                    english.find(&self.words, index).filter(|(length, _)| *length > 1).unwrap_or((1, Concepts::empty()))
                }
                Class::Name | Class::Stop => (1, Concepts::empty()),
            };
            let at = word.at.start as usize
                ..self.words.list[(index + length).min(self.words.list.len()) - 1].at.end as usize;
            let is_name = matches!(word.class, Class::Name | Class::Code) || concepts.contains(Concept::Switch);
            let thing = if is_name { Thing::recognise(&text[at.clone()]).map(Box::new) } else { None };
            self.tokens.push(Token {
                concepts,
                class: if length > 1 { Class::Word } else { word.class },
                at,
                is_quoted: word.is_quoted,
                is_foreign: own.is_some(),
                thing,
            });
            seen |= concepts;
            index += length;
        }
        seen
    }
}

fn lexicon_by_script(text: &str) -> Option<&'static Lexicon> {
    let count = |range: std::ops::RangeInclusive<char>| text.chars().filter(|c| range.contains(c)).take(4).count();
    if !text.bytes().any(|byte| matches!(byte, 0xD0 | 0xD1 | 0xE3..=0xED)) {
        None
    } else if count('\u{3041}'..='\u{30FF}') > 1 {
        Some(&lexicon::JAPANESE)
    } else if count('\u{AC00}'..='\u{D7AF}') > 1 {
        Some(&lexicon::KOREAN)
    } else if count('\u{3400}'..='\u{9FFF}') > 1 {
        Some(&lexicon::CHINESE)
    } else {
        (count('\u{400}'..='\u{4FF}') > 3).then(|| &*lexicon::RUSSIAN)
    }
}

impl Scene<'_, '_> {
    fn judge(&mut self) {
        self.find_overrides();
        self.find_weakening();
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
        self.offset
            .map_or(self.site.span, |offset| Span::new(self.site.span.file, offset + range.start..offset + range.end))
    }

    fn token_span(&self, index: usize) -> Span {
        self.span(self.sentence.tokens[index].at.clone())
    }

    /// The whole sentence, in a role.
    fn site(&self, role: Role) -> Site {
        self.site.at(self.span(self.sentence.extent())).with_role(role)
    }

    fn signal(&mut self, kind: SignalKind, role: Role, is_emphatic: bool) {
        let wording = self.sentence.text[self.sentence.extent()].split_whitespace().collect::<Vec<_>>().join(" ");
        let signal = Signal::new(kind, sayso_model::shorten(&wording, 160), self.site(role)).emphatic_if(is_emphatic);
        self.facts.signals.push(signal);
    }
}
