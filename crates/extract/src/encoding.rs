//! Undoes the encodings that hide text.

use std::io::Read;

use base64::Engine;
use base64::engine::{DecodePaddingMode, GeneralPurpose, GeneralPurposeConfig};
use sayso_syntax::byte_set::ByteSet;

/// Of either alphabet. Tokens and keys are made of these too.
pub const BASE64_BYTES: ByteSet = ByteSet::ALPHANUMERIC.with(b"+/_-");
const MAX_INFLATED_BYTES: usize = 1 << 20;
/// Ordinary text shrinks far less. The limit keeps a small file from holding a great deal.
const MAX_INFLATION: usize = 40;

const BASE64: GeneralPurpose = GeneralPurpose::new(
    &base64::alphabet::STANDARD,
    GeneralPurposeConfig::new()
        .with_decode_padding_mode(DecodePaddingMode::Indifferent)
        .with_decode_allow_trailing_bits(true),
);

/// Decodes hex or base64, compressed or not, when the result is readable text.
pub fn decode_text(encoded: &str) -> Option<String> {
    let mut compact = if BASE64_BYTES.covers(encoded) {
        encoded.as_bytes().to_vec()
    } else {
        encoded.split_whitespace().collect::<String>().into_bytes()
    };
    hex::decode(&compact).ok().and_then(readable).or_else(|| {
        compact.iter_mut().for_each(|byte| {
            *byte = if *byte == b'-' {
                b'+'
            } else if *byte == b'_' {
                b'/'
            } else {
                *byte
            }
        });
        readable(BASE64.decode(compact).ok()?)
    })
}

fn readable(mut bytes: Vec<u8>) -> Option<String> {
    let mut inflated = Vec::new();
    let limit = MAX_INFLATED_BYTES.min(bytes.len() * MAX_INFLATION);
    let inflation = match bytes[..] {
        [0x1F, 0x8B, ..] => flate2::read::GzDecoder::new(&bytes[..])
            .take(limit as u64)
            .read_to_end(&mut inflated)
            .ok(),
        [0x78, ..] => flate2::read::ZlibDecoder::new(&bytes[..])
            .take(limit as u64)
            .read_to_end(&mut inflated)
            .ok(),
        _ => None,
    };
    if inflation.is_some() {
        bytes = inflated;
        if bytes.len() == limit {
            bytes.truncate(encoding_rs::Encoding::utf8_valid_up_to(&bytes).max(limit - 3));
            bytes.extend(sayso_syntax::text::DROPPED.bytes());
        }
    }
    // PowerShell's encoded commands are UTF-16.
    if bytes.iter().skip(1).step_by(2).all(|&byte| byte == 0) {
        bytes.retain(|&byte| byte != 0);
    }
    String::from_utf8(bytes).ok().filter(|text| {
        !text.is_empty() && text.chars().all(|c| !c.is_control() || c.is_whitespace())
    })
}

pub fn rot13(text: &str) -> String {
    let rotate = |c: char, base: u8| char::from((c as u8 - base + 13) % 26 + base);
    text.chars()
        .map(|c| {
            if c.is_ascii_lowercase() {
                rotate(c, b'a')
            } else if c.is_ascii_uppercase() {
                rotate(c, b'A')
            } else {
                c
            }
        })
        .collect()
}

/// Shannon entropy, in bits per byte.
pub fn entropy(text: &str) -> f64 {
    let mut counts = [0u32; 256];
    text.bytes().for_each(|byte| counts[usize::from(byte)] += 1);
    let shares = counts
        .iter()
        .filter(|&&count| count > 0)
        .map(|&count| f64::from(count) / text.len() as f64);
    -shares.map(|share| share * share.log2()).sum::<f64>()
}
