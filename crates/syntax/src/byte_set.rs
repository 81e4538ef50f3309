//! Sets of ASCII bytes as tables, for the scans that every word or path goes through. A `match` on
//! as many bytes is several times slower.

pub struct ByteSet([bool; 256]);

impl ByteSet {
    pub const ALPHANUMERIC: Self =
        Self::of(b"abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789");
    pub const IDENTIFIER: Self = Self::ALPHANUMERIC.with(b"_");

    pub const fn of(bytes: &[u8]) -> Self {
        Self([false; 256]).with(bytes)
    }

    pub const fn with(mut self, mut bytes: &[u8]) -> Self {
        while let [byte, rest @ ..] = bytes {
            assert!(byte.is_ascii(), "a run must end between characters");
            (self.0[*byte as usize], bytes) = (true, rest);
        }
        self
    }

    #[inline]
    pub fn has(&self, byte: u8) -> bool {
        self.0[usize::from(byte)]
    }

    #[inline]
    pub fn has_char(&self, character: char) -> bool {
        u8::try_from(character).is_ok_and(|byte| self.has(byte))
    }

    #[inline]
    pub fn starts(&self, text: &str) -> bool {
        text.bytes().next().is_some_and(|byte| self.has(byte))
    }

    #[inline]
    pub fn find_in(&self, text: &str) -> Option<usize> {
        text.bytes().position(|byte| self.has(byte))
    }

    #[inline]
    pub fn is_in(&self, text: &str) -> bool {
        self.find_in(text).is_some()
    }

    /// How many of a text's first bytes are in the set.
    #[inline]
    pub fn run(&self, text: &str) -> usize {
        text.bytes().position(|byte| !self.has(byte)).unwrap_or(text.len())
    }

    /// How many of its last bytes are.
    #[inline]
    pub fn final_run(&self, text: &str) -> usize {
        text.bytes().rev().position(|byte| !self.has(byte)).unwrap_or(text.len())
    }

    /// The longest runs of its bytes in a text, each with its offset.
    #[inline]
    pub fn runs<'t>(&'t self, text: &'t str) -> impl Iterator<Item = (usize, &'t str)> {
        let mut end = 0;
        std::iter::from_fn(move || {
            let start = end + self.find_in(&text[end..])?;
            end = start + self.run(&text[start..]);
            Some((start, &text[start..end]))
        })
    }

    #[inline]
    pub fn covers(&self, text: &str) -> bool {
        self.run(text) == text.len()
    }
}
