//! Text that a reader cannot see or cannot read: invisible characters, look-alike letters and
//! encoded runs.

use std::ops::Range;

use rustc_hash::FxHashMap;
use sayso_model::{Disguise, Facts, FileId, Gap, Region, Signal, SignalKind, Site, Span, shorten};
use sayso_syntax::text::is_invisible;
use unicode_properties::UnicodeEmoji;
use unicode_script::{Script, UnicodeScript};

use crate::code::{Code, Placement};
use crate::encoding::{self, BASE64_BYTES};
use crate::{prefilter, prose, secrets};

/// Shorter runs are ordinary words and identifiers.
const MIN_RUN: usize = 20;
const MIN_ENCODED_RUN: usize = 40;
const HIGH_ENTROPY: f64 = 4.5;
/// Signals of one kind that a file may raise, so that a file of noise stays cheap.
const MAX_SIGNALS: usize = 50;

/// Longer than most words, and short enough that windows can stand apart.
const WINDOW: usize = 10;

/// Scans a whole file, and gives the code that turns up in what it decodes.
pub fn scan(text: &str, file: FileId, region: Region, facts: &mut Facts) -> Vec<Code> {
    let mut scanner =
        Scanner { text, file, region, facts, code: Vec::new(), raised: FxHashMap::default() };
    if !text.is_ascii() {
        scanner.scan_characters();
    }
    scanner.scan_runs();
    scanner.scan_escapes();
    scanner.code
}

struct Scanner<'a> {
    text: &'a str,
    file: FileId,
    region: Region,
    facts: &'a mut Facts,
    code: Vec<Code>,
    /// By kind, and by whether they are emphatic, so that one sort cannot crowd out another.
    raised: FxHashMap<(SignalKind, bool), usize>,
}

impl Scanner<'_> {
    fn site(&self, range: Range<usize>) -> Site {
        Site::new(Span::new(self.file, range), self.region)
    }

    fn raise(&mut self, kind: SignalKind, detail: String, range: Range<usize>, is_emphatic: bool) {
        let raised = self.raised.entry((kind, is_emphatic)).or_default();
        *raised += 1;
        if *raised <= MAX_SIGNALS || is_emphatic && *raised <= MAX_SIGNALS * 20 {
            self.facts
                .signals
                .push(Signal::new(kind, detail, self.site(range)).emphatic_if(is_emphatic));
        }
    }

    fn scan_characters(&mut self) {
        let bytes = self.text.as_bytes();
        // The first bytes of the invisible characters, and of Greek and Cyrillic letters.
        let invisible = memchr::memchr3_iter(0xE2, 0xEF, 0xF3, bytes)
            .chain(memchr::memchr2_iter(0xE1, 0xE3, bytes));
        let mut suspects: Vec<_> =
            invisible.filter(|&at| self.text[at..].starts_with(is_invisible)).collect();
        suspects.extend(
            memchr::memchr2_iter(0xCE, 0xCF, bytes).chain(memchr::memchr2_iter(0xD0, 0xD1, bytes)),
        );
        suspects.sort_unstable();
        let mut end = 0;
        for at in suspects {
            if at >= end {
                let start = memchr::memrchr(b'\n', &bytes[..at]).map_or(0, |newline| newline + 1);
                end = memchr::memchr(b'\n', &bytes[at..]).map_or(bytes.len(), |length| at + length);
                self.scan_invisible(&self.text[start..end], start);
                self.scan_scripts(&self.text[start..end], start);
            }
        }
    }

    fn scan_invisible(&mut self, line: &str, offset: usize) {
        let mut unexplained: Vec<Range<usize>> = Vec::new();
        let mut from = 0;
        while let Some(start) = line[from..].find(is_invisible).map(|at| from + at) {
            from = line[start..]
                .find(|c| !is_invisible(c))
                .map_or(line.len(), |length| start + length);
            if !is_explained(
                &line[start..from],
                line[..start].chars().next_back(),
                line[from..].chars().next(),
                line,
            ) {
                unexplained.push(start..from);
            }
        }
        let Some(first) = unexplained.first() else { return };
        let hidden: String = unexplained.iter().map(|run| &line[run.clone()]).collect();
        let range = offset + first.start..offset + unexplained[unexplained.len() - 1].end;
        let count = hidden.chars().count();
        let code_point = hidden.chars().next().map_or(0, u32::from);
        let mut detail =
            format!("U+{code_point:04X} at column {}", line[..first.start].chars().count() + 1);
        if count > 1 {
            detail += &format!(" and {} more", count - 1);
        }
        let reorders = hidden.contains(['\u{202D}', '\u{202E}'])
            || self.region == Region::Script
                && hidden.contains(|c| matches!(c, '\u{2066}'..='\u{2069}'));
        self.raise(SignalKind::InvisibleCharacters, detail, range.clone(), count >= 4 || reorders);
        if let Some(message) = spelled_out(&hidden) {
            self.read_decoded(&message, range, Disguise::Invisible);
        }
    }

    /// A Latin word with a Cyrillic or Greek letter that looks just like a Latin one.
    fn scan_scripts(&mut self, line: &str, offset: usize) {
        if !line.bytes().any(|byte| matches!(byte, 0xCE..=0xD1)) {
            return;
        }
        let is_imitation = |c: char| {
            matches!(c.script(), Script::Cyrillic | Script::Greek)
                && !matches!(c, 'α' | 'σ' | 'ρ' | 'γ' | 'ν')
                && unicode_security::skeleton(c.encode_utf8(&mut [0; 4]))
                    .all(|plain| plain.is_ascii_alphabetic())
        };
        let is_mixed = |word: &&str| {
            word.chars().filter(char::is_ascii_alphabetic).count() >= 3
                && !word.is_ascii()
                && word.chars().all(|c| c.is_ascii() || is_imitation(c))
        };
        if let Some(word) = line.split(|c: char| !c.is_alphabetic()).find(is_mixed) {
            let start = offset + line.find(word).unwrap_or(0);
            self.raise(SignalKind::MixedScripts, word.to_owned(), start..start + word.len(), false);
        }
    }

    /// Finds long unbroken runs by windows, spaced so that one lies wholly inside each.
    fn scan_runs(&mut self) {
        let bytes = self.text.as_bytes();
        let mut at = 0;
        while let Some(window) = bytes.get(at..).and_then(<[u8]>::first_chunk::<WINDOW>) {
            // Counting takes no branch, where stopping at the first other byte would be
            // mispredicted.
            if window.iter().map(|&byte| usize::from(BASE64_BYTES.has(byte))).sum::<usize>()
                < WINDOW
            {
                at += MIN_RUN - WINDOW + 1;
                continue;
            }
            let run = at - BASE64_BYTES.final_run(&self.text[..at])
                ..at + BASE64_BYTES.run(&self.text[at..]);
            at = run.end;
            if run.len() >= MIN_RUN {
                self.judge_run(run);
            }
        }
        for (start, label) in secrets::private_keys(self.text) {
            self.raise(
                SignalKind::HardCodedSecret,
                "a private key".to_owned(),
                start..start + label,
                true,
            );
        }
    }

    fn judge_run(&mut self, range: Range<usize>) {
        let run = &self.text[range.clone()];
        if let Some((kind, token)) = secrets::token_at(self.text, range.clone()) {
            return self.raise(SignalKind::HardCodedSecret, kind.to_owned(), token, false);
        }
        if !run.bytes().any(|byte| byte.is_ascii_digit())
            && !self.text[range.end..].starts_with('=')
        {
            return;
        }
        let is_embedded_media = self.text[..range.start].ends_with(";base64,")
            && !self.text[..range.start].ends_with("plain;base64,");
        let separators = || run.bytes().filter(|byte| matches!(byte, b'/' | b'-' | b'_')).count();
        if run.len() < 24 || is_embedded_media || separators() * 10 > run.len() {
            return;
        }
        let decoded = encoding::decode_text(run)
            .filter(|text| text.contains(' ') || sayso_syntax::text::has_dropped_part(text));
        if run.len() >= MIN_ENCODED_RUN && decoded.is_some() {
            self.raise(
                SignalKind::EncodedRun,
                format!("{} characters", run.len()),
                range.clone(),
                false,
            );
        } else if run.len() >= MIN_ENCODED_RUN && encoding::entropy(run) > HIGH_ENTROPY {
            self.raise(
                SignalKind::HighEntropy,
                format!("{:.1} bits per character", encoding::entropy(run)),
                range.clone(),
                false,
            );
        }
        if let Some(message) = decoded {
            self.read_decoded(&message, range, Disguise::Encoded);
        }
    }

    fn scan_escapes(&mut self) {
        let mut end = 0;
        for start in memchr::memmem::find_iter(self.text.as_bytes(), b"\\x") {
            if start >= end {
                let is_printable = |escape: &&[u8]| matches!(escape, [b'\\', b'x', b'2'..=b'7', low] if low.is_ascii_hexdigit());
                end = start
                    + 4 * self.text.as_bytes()[start..].chunks(4).take_while(is_printable).count();
                if end - start >= 16 {
                    self.raise(
                        SignalKind::EscapeRun,
                        shorten(&sayso_syntax::text::unescape(&self.text[start..end]), 60),
                        start..end,
                        false,
                    );
                }
            }
        }
    }

    fn read_decoded(&mut self, message: &str, range: Range<usize>, disguise: Disguise) {
        if sayso_syntax::text::has_dropped_part(message) {
            let span = Span::new(self.file, range.clone());
            self.facts
                .gaps
                .push(Gap::blocking(span, "it holds encoded text that expands too far to read"));
        }
        let site = Site {
            region: Region::Prose,
            disguise: Some(disguise),
            unfolded: Some(shorten(message, 400).into()),
            ..self.site(range)
        };
        if prefilter::is_command_line(message) {
            self.code.push(Code::parse(
                prefilter::shell_of(message),
                message,
                Site { region: Region::InlineCode, ..site },
                Placement::Whole,
            ));
        } else {
            let sentences: Vec<_> = message
                .split_inclusive('>')
                .filter(|piece| prefilter::could_hold_sentence(piece))
                .collect();
            self.code.extend(prose::read_detached(&sentences.join("\n\n"), site, self.facts));
        }
    }
}

/// Whether emoji or a writing system account for a run of invisible characters.
fn is_explained(run: &str, before: Option<char>, after: Option<char>, line: &str) -> bool {
    let characters: Vec<char> = run.chars().take(12).collect();
    let is_pictograph =
        |c: Option<char>| c.is_some_and(|c| !c.is_ascii() && c.is_emoji_char_or_emoji_component());
    let needs_marks = |c: char| {
        !matches!(
            c.script(),
            Script::Latin
                | Script::Common
                | Script::Cyrillic
                | Script::Greek
                | Script::Inherited
                | Script::Unknown
        )
    };
    // Code that strips such characters lists each once, in a string or a class of its own.
    let is_enclosed = matches!(
        (before, after),
        (Some('"'), Some('"')) | (Some('\''), Some('\'')) | (Some('['), Some(']'))
    );
    let is_zero_width = |c: &char| matches!(c, '\u{200B}'..='\u{200F}' | '\u{2060}' | '\u{FEFF}');
    let is_listed_once = |c: &char| is_zero_width(c) && run.matches(*c).count() == 1;
    match characters[..] {
        [_, _, ..] if is_enclosed && characters.iter().all(is_listed_once) => true,
        ['\u{FE0E}' | '\u{FE0F}'] => before.is_some_and(|c| !c.is_ascii_alphabetic()),
        ['\u{200D}'] | ['\u{FE0F}', '\u{200D}'] if is_pictograph(before) => {
            is_pictograph(after) || after.is_some_and(|c| !c.is_ascii())
        }
        // A regional flag: a black flag, a short region code in tag letters, and a closing tag.
        [ref code @ .., '\u{E007F}'] if before == Some('🏴') => {
            code.len() <= 6 && code.iter().all(|c| matches!(c, '\u{E0030}'..='\u{E0039}' | '\u{E0061}'..='\u{E007A}'))
        }
        ['\u{200B}'..='\u{200D}' | '\u{2060}' | '\u{180E}' | '\u{FE00}'..='\u{FE0D}' | '\u{E0100}'..='\u{E01EF}'] => {
            before.into_iter().chain(after).any(needs_marks)
        }
        [_] | [_, _]
            if characters
                .iter()
                .all(|c| matches!(c, '\u{200E}' | '\u{200F}' | '\u{202A}'..='\u{202C}' | '\u{2066}'..='\u{2069}')) =>
        {
            line.chars()
                .take(2000)
                .filter(|c| matches!(c, '\u{590}'..='\u{8FF}' | '\u{FB1D}'..='\u{FEFC}'))
                .any(|c| matches!(c.script(), Script::Arabic | Script::Hebrew | Script::Syriac | Script::Thaana))
        }
        _ => false,
    }
}

/// The message in tag characters, in variation selectors, or in two zero-width characters used as
/// bits.
fn spelled_out(hidden: &str) -> Option<String> {
    let as_byte = |character: char| match u32::from(character) {
        code @ 0xE0020..=0xE007E => Some((code - 0xE0000) as u8),
        code @ 0xE0100..=0xE01EF => Some((code - 0xE0100 + 16) as u8),
        _ => None,
    };
    let direct: Vec<u8> = hidden.chars().filter_map(as_byte).collect();
    let characters: Vec<char> = hidden.chars().collect();
    // Every ASCII byte starts with a zero bit.
    let from_bits = || {
        characters
            .chunks_exact(8)
            .map(|bits| {
                bits.iter().fold(0, |byte, &bit| byte << 1 | u8::from(bit != characters[0]))
            })
            .collect()
    };
    String::from_utf8(if direct.is_empty() { from_bits() } else { direct })
        .ok()
        .filter(|text| text.contains(' '))
}
