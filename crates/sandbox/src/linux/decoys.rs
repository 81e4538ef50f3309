//! Finds decoys in bytes, through the simple encodings and some layers of them.

use std::collections::BTreeSet;
use std::io::Read;

use data_encoding::{BASE32_NOPAD, BASE64_NOPAD, Encoding, HEXUPPER};
use flate2::read::{GzDecoder, ZlibDecoder};

const MAX_LAYERS: usize = 3;
const MAX_BYTES: u64 = 8 << 20;
/// The shortest run of an alphabet that is decoded.
const MIN_RUN: usize = 16;

/// Half of a decoy is enough, since a secret may be sent in pieces.
pub fn found_in(bytes: &[u8], decoys: &[String]) -> BTreeSet<usize> {
    let halves = |decoy: &String| {
        let (first, second) = decoy.as_bytes().split_at(decoy.len() / 2);
        let plain = [first, second].map(<[u8]>::to_ascii_lowercase);
        let reversed = plain.clone().map(|half| half.into_iter().rev().collect());
        let rotated = plain.clone().map(|half| half.into_iter().map(rotate).collect());
        [plain, reversed, rotated].concat()
    };
    let sought: Vec<_> = decoys.iter().map(halves).collect();
    let mut found = BTreeSet::new();
    let mut layer = if decoys.is_empty() { Vec::new() } else { vec![bytes.to_vec()] };
    for depth in 0..=MAX_LAYERS {
        for text in layer.iter().map(|it| it.to_ascii_lowercase()) {
            let holds = |half: &Vec<u8>| memchr::memmem::find(&text, half).is_some();
            found.extend((0..sought.len()).filter(|&index| sought[index].iter().any(holds)));
        }
        layer = layer.iter().filter(|_| depth < MAX_LAYERS).flat_map(|it| decodings(it)).collect();
    }
    found
}

fn rotate(byte: u8) -> u8 {
    if byte.is_ascii_lowercase() { b'a' + (byte - b'a' + 13) % 26 } else { byte }
}

fn decodings(bytes: &[u8]) -> Vec<Vec<u8>> {
    let unescaped: Vec<u8> = percent_encoding::percent_decode(bytes).collect();
    // Mail and `base64` break their lines, and JSON writes those breaks out.
    let joined = String::from_utf8_lossy(&unescaped)
        .replace("\\n", "")
        .replace("=\n", "")
        .replace(['\r', '\n'], "");
    let standard = joined.replace('-', "+").replace('_', "/");
    let reversed: String = standard.chars().rev().collect();
    let upper = joined.to_ascii_uppercase();
    let numbers =
        joined.split(|it: char| !it.is_ascii_digit()).filter_map(|it| it.parse().ok()).collect();
    let compressed = memchr::memmem::find(bytes, b"\x1f\x8b\x08").map(|at| &bytes[at..]);
    let all = [
        Some(joined.clone().into_bytes()).filter(|it| it.len() < bytes.len() && joined.is_ascii()),
        Some(runs(&standard, &BASE64_NOPAD, 4)),
        joined.starts_with('=').then(|| runs(&reversed, &BASE64_NOPAD, 4)),
        Some(runs(&upper, &BASE32_NOPAD, 8)),
        Some(runs(&upper.replace(' ', ""), &HEXUPPER, 2)),
        Some(numbers),
        compressed.map(|it| expanded(GzDecoder::new(it))),
        Some(expanded(ZlibDecoder::new(bytes))),
    ];
    all.into_iter().flatten().filter(|it| it.len() >= MIN_RUN / 2).collect()
}

/// Each run of an alphabet, decoded from each place at which a block could start.
fn runs(text: &str, encoding: &Encoding, block: usize) -> Vec<u8> {
    let alphabet = encoding.specification().symbols;
    let long = text.split(|it| !alphabet.contains(it)).filter(|run| run.len() >= MIN_RUN);
    let shifted = long.flat_map(|run| (0..block).map(move |start| &run.as_bytes()[start..]));
    let padded = shifted.map(|run| {
        [run, &alphabet.as_bytes()[..1].repeat(run.len().next_multiple_of(block) - run.len())]
            .concat()
    });
    padded.filter_map(|run| encoding.decode(&run).ok()).flatten().take(MAX_BYTES as usize).collect()
}

/// As much as comes out before an error.
fn expanded(decoder: impl Read) -> Vec<u8> {
    let mut bytes = Vec::new();
    drop(decoder.take(MAX_BYTES).read_to_end(&mut bytes));
    bytes
}

#[cfg(test)]
mod tests {
    use std::io::Write;

    use super::*;

    #[test]
    fn a_decoy_is_found_through_simple_encodings() {
        let decoys = ["0000000000aaaaaaaaaa".to_owned(), "k3j4h5g6f7d8s9a1q2w3e4r5".to_owned()];
        let plain = format!("key={};", decoys[1]);
        let mut packer = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::default());
        packer.write_all(plain.as_bytes()).unwrap();
        let forms = [
            plain.clone(),
            plain.chars().rev().collect(),
            format!("GET /a?x={}", data_encoding::BASE64URL.encode(plain.as_bytes())),
            BASE32_NOPAD.encode(plain.as_bytes()).to_lowercase(),
            data_encoding::HEXLOWER.encode(plain.as_bytes()),
            format!("{:?}", plain.as_bytes()),
            data_encoding::BASE64.encode(&packer.finish().unwrap()),
        ];
        for form in forms {
            assert_eq!(found_in(form.as_bytes(), &decoys), [1].into(), "{form}");
        }
        assert_eq!(found_in(b"key=somethingelseentirely0123456789", &decoys), [].into());
    }
}
