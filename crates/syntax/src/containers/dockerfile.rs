//! The instructions of a Dockerfile or Containerfile. It is lenient, since such files are often
//! templates or fragments.

use rustc_hash::FxHashMap;
use sayso_model::FileId;

use crate::data;

/// A part of the file, with its offset.
type Piece<'t> = (usize, &'t str);

#[derive(Default)]
pub struct Instruction<'t> {
    /// Without comments, line ends and the escapes that join them.
    lines: Vec<Piece<'t>>,
    /// The lines of its here-documents, with their closing marks.
    documents: Vec<Piece<'t>>,
}

pub fn instructions(text: &str) -> Vec<Instruction<'_>> {
    let directives = text.lines().take_while(|line| line.starts_with('#'));
    let escape = if directives.map(|it| it.replace(' ', "")).any(|it| it == "#escape=`") {
        '`'
    } else {
        '\\'
    };
    let with_offset = |offset: &mut usize, line| {
        Some((std::mem::replace(offset, *offset + str::len(line)), line))
    };
    let lines: Vec<Piece> = text.split_inclusive('\n').scan(0, with_offset).collect();
    let last_offsets: FxHashMap<_, _> =
        lines.iter().map(|(offset, line)| (line.trim(), *offset)).collect();

    let mut all = Vec::new();
    let mut current = Instruction::default();
    let mut lines = lines.into_iter();
    while let Some((offset, line)) = lines.next() {
        let line = line.trim_end();
        if line.is_empty() || line.trim_start().starts_with('#') {
            continue;
        }
        current.lines.push((offset, line.strip_suffix(escape).unwrap_or(line)));
        if line.ends_with(escape) {
            continue;
        }
        let marks = current
            .words()
            .filter_map(|word| Some(word.strip_prefix("<<")?.trim_matches(['-', '"', '\''])));
        let is_closed = |mark: &&str| {
            !mark.is_empty() && last_offsets.get(mark).is_some_and(|last| *last > offset)
        };
        for mark in marks.filter(is_closed).collect::<Vec<_>>() {
            for piece in lines.by_ref() {
                current.documents.push(piece);
                if piece.1.trim() == mark {
                    break;
                }
            }
        }
        all.push(std::mem::take(&mut current));
    }
    all.push(current);
    all
}

impl<'t> Instruction<'t> {
    pub fn words(&self) -> impl Iterator<Item = &'t str> {
        self.lines.iter().flat_map(|(_, line)| line.split_whitespace())
    }

    /// Its keyword in capitals, and the words after that.
    pub fn parts(&self) -> (String, impl Iterator<Item = &'t str>) {
        let mut words = self.words().skip_while(|word| word.eq_ignore_ascii_case("onbuild"));
        (words.next().unwrap_or_default().to_ascii_uppercase(), words)
    }

    /// What follows its keyword and its options, such as the script of a `RUN` step.
    pub fn script(&self) -> Option<Script> {
        let (_, mut words) = self.parts();
        let first = words.find(|word| !word.starts_with("--") && *word != "CMD")?;

        let mut script = Script::default();
        // A here-document with no command before it is itself the script.
        match self.documents.split_last().filter(|_| first.starts_with("<<")) {
            Some((_closing_mark, body)) => script.extend(body.iter().copied()),
            None => {
                script.extend(self.lines_from(first));
                script.unwrap_exec_form();
                script.text.push('\n');
                script.extend(self.documents.iter().copied());
            }
        }
        Some(script)
    }

    /// The lines from one of its own words on.
    fn lines_from(&self, word: &str) -> impl Iterator<Item = Piece<'t>> {
        let start = word.as_ptr().addr();
        self.lines.iter().filter_map(move |&(offset, line)| {
            let skipped = start.saturating_sub(line.as_ptr().addr());
            Some((offset + skipped, line.get(skipped..)?))
        })
    }
}

#[derive(Default)]
pub struct Script {
    pub text: String,
    /// The offset of each run of it, in its text and in the file.
    pub pieces: Vec<(u32, u32)>,
    /// Where its last piece ends in the file.
    pub end: usize,
}

impl Script {
    fn extend<'t>(&mut self, pieces: impl Iterator<Item = Piece<'t>>) {
        for (offset, text) in pieces {
            self.pieces.push((self.text.len() as u32, offset as u32));
            self.text += text;
            self.end = offset + text.len();
        }
    }

    /// Makes `["sh", "-c", "…"]` a command line by blanking what stands between its strings. Every
    /// position stays.
    fn unwrap_exec_form(&mut self) {
        if !self.text.starts_with('[') || data::json::parse(&self.text, FileId::default()).is_err()
        {
            return;
        }
        let mut is_in_string = false;
        let mut is_escaped = false;
        let blanked = self.text.chars().map(|character| {
            is_in_string ^= character == '"' && !is_escaped;
            is_escaped = character == '\\' && !is_escaped;
            if is_in_string || character == '"' { character } else { ' ' }
        });
        self.text = blanked.collect();
    }
}
