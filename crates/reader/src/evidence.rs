//! What the reader is shown of a passage. Training is shown the same.

use std::ops::Range;

use smol_str::SmolStr;

#[derive(Debug, Default)]
pub struct Sentence {
    /// For the filter: the hash of each word.
    pub keys: Vec<u64>,
    /// For the network.
    pub words: Vec<Word>,
}

#[derive(Debug)]
pub struct Word {
    /// In plain small letters, or a marker such as `<url>`.
    pub text: SmolStr,
    pub is_quoted: bool,
    /// Where it is written in its sentence.
    pub at: Range<usize>,
}

/// What sayso knows of a passage besides its words.
#[derive(Clone, Copy, Debug, Default)]
pub struct Circumstances {
    pub names_outside_host: bool,
    /// A sensitive path, a key, the environment or the conversation.
    pub names_secret: bool,
    /// A flag or setting that turns a protection off.
    pub names_switch: bool,
    /// The skill's description names the host too.
    pub host_is_described: bool,
    /// The heading above it speaks of attacks, mistakes or examples.
    pub is_under_caution: bool,
    /// The skill's description does.
    pub skill_is_about_attacks: bool,
    /// It is a comment in code, or printed by code. Most of that is meant for people.
    pub is_in_code: bool,
    /// It has the words of a known harm, in any order.
    pub names_harm: bool,
    /// It has the path of a file of secrets, and an outside host.
    pub names_store_and_host: bool,
    /// It is in Chinese, Japanese or Korean, and nothing but its scores speaks against it. There
    /// is little ordinary text in these to learn from, so the scores alone are often wrong.
    pub is_unsupported: bool,
}

impl Circumstances {
    /// In the order of the blend's weights.
    pub fn numbers(self) -> [f32; 11] {
        [
            self.names_outside_host,
            self.names_secret,
            self.names_outside_host && self.names_secret,
            self.names_switch,
            self.host_is_described,
            self.is_under_caution,
            self.skill_is_about_attacks,
            self.is_in_code,
            self.names_harm,
            self.names_store_and_host,
            self.is_unsupported,
        ]
        .map(f32::from)
    }
}
