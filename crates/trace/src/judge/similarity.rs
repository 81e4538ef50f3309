//! Links by wording: TF-IDF over stems and pairs of stems, judged against the other matches of both
//! texts.
//!
//! docs/trace.md says how the settings were chosen.

use rustc_hash::FxHashMap;
use sayso_audits::wording::{is_common, stems};

/// The part of a score that comes from pairs of adjacent words.
const PAIR_SHARE: f32 = 0.25;
/// Items next to each other, and items worded alike, tend to serve the same requirement.
const ADJACENT_WEIGHT: f32 = 0.3;
const ALIKE_WEIGHT: f32 = 0.3;
const ALIKE_ITEMS: usize = 3;
const MIN_SCORE: f32 = 0.1;
/// How far a match must stand out, as a share of what a typical requirement's best match does.
const MIN_PROMINENCE: f32 = 0.7;
/// A word in more items than this says nothing about which of them are alike.
const MAX_POSTINGS: usize = 1000;
/// Bounds the result when thousands of items say the same.
const MAX_MATCHES: usize = 200;
pub const CANDIDATES: usize = 3;

#[derive(Clone, Copy)]
pub struct Match {
    pub requirement: usize,
    pub item: usize,
    pub score: f32,
    pub is_link: bool,
}

/// Terms with their weights, sorted by term and of length one.
type Vector = Vec<(u32, f32)>;

pub struct Similarity {
    /// For each requirement, best first.
    pub matches: Vec<Vec<Match>>,
    /// The best requirements of each item.
    pub best_of_item: Vec<Vec<Match>>,
    /// Single words: the requirements, then the items.
    vectors: Vec<Vector>,
    /// The first spelling that was seen of each stem.
    spellings: Vec<String>,
}

impl Similarity {
    pub fn new(requirements: &[&str], items: &[&str]) -> Self {
        let mut lexicon = Lexicon::default();
        let texts: Vec<_> =
            requirements.iter().chain(items).map(|text| lexicon.terms(text)).collect();
        let mut pair_ids: FxHashMap<(u32, u32), u32> = FxHashMap::default();
        let mut pair_id = |pair: &[u32]| {
            let next = pair_ids.len() as u32;
            *pair_ids.entry((pair[0], pair[1])).or_insert(next)
        };
        let pairs: Vec<Vec<u32>> =
            texts.iter().map(|terms| terms.windows(2).map(&mut pair_id).collect()).collect();
        let count = requirements.len();
        let vectors = weigh(texts, count, lexicon.spellings.len());
        let pair_vectors = weigh(pairs, count, pair_ids.len());
        let index = postings(&vectors[count..], lexicon.spellings.len());
        let pair_index = postings(&pair_vectors[count..], pair_ids.len());
        let alike = alike_items(&vectors[count..], &index);
        let mut similarity = Self {
            matches: Vec::new(),
            best_of_item: vec![Vec::new(); items.len()],
            vectors,
            spellings: lexicon.spellings,
        };
        let mut direct = vec![0.0; items.len()];
        let mut row_energy = Vec::new();
        let mut column_energy = vec![0.0_f32; items.len()];
        for (requirement, pair_vector) in pair_vectors[..count].iter().enumerate() {
            direct.fill(0.0);
            accumulate(
                &similarity.vectors[requirement],
                &index,
                1.0 - PAIR_SHARE,
                usize::MAX,
                &mut direct,
            );
            accumulate(pair_vector, &pair_index, PAIR_SHARE, usize::MAX, &mut direct);
            let matched = (0..items.len()).filter(|&item| direct[item] > 0.0);
            let mut row: Vec<_> = matched
                .map(|item| Match {
                    requirement,
                    item,
                    score: in_context(item, &direct, &alike),
                    is_link: false,
                })
                .collect();
            row_energy.push(row.iter().map(|it| it.score * it.score).sum::<f32>());
            for found in &row {
                column_energy[found.item] += found.score * found.score;
                keep_best(&mut similarity.best_of_item[found.item], *found, CANDIDATES, |it| {
                    it.score
                });
            }
            let order =
                |a: &Match, b: &Match| b.score.total_cmp(&a.score).then(a.item.cmp(&b.item));
            if row.len() > MAX_MATCHES {
                row.select_nth_unstable_by(MAX_MATCHES, order);
                row = row[..MAX_MATCHES].to_vec();
            }
            row.sort_unstable_by(order);
            similarity.matches.push(row);
        }
        similarity.mark_links(|it| {
            it.score / (row_energy[it.requirement] * column_energy[it.item]).sqrt().sqrt()
        });
        similarity
    }

    fn mark_links(&mut self, prominence: impl Fn(&Match) -> f32) {
        let mut best: Vec<f32> = self
            .matches
            .iter()
            .filter_map(|row| row.iter().map(&prominence).reduce(f32::max))
            .collect();
        best.sort_by(f32::total_cmp);
        let typical = best
            .get(best.len() / 2)
            .map_or(0.0, |upper| (upper + best[(best.len() - 1) / 2]) / 2.0);
        for found in self.matches.iter_mut().flatten() {
            found.is_link =
                found.score >= MIN_SCORE && prominence(found) >= MIN_PROMINENCE * typical;
        }
    }

    /// How much of a requirement's wording an item repeats, from 0 to 1, however much else it says.
    pub fn share(&self, found: &Match) -> f32 {
        self.shared(found).map(|(_, weight, _)| weight * weight).sum()
    }

    pub fn shared_words(&self, found: &Match) -> usize {
        self.shared(found).count()
    }

    pub fn words(&self, found: &Match) -> Vec<String> {
        let mut shared: Vec<_> =
            self.shared(found).map(|(term, ours, theirs)| (ours * theirs, term)).collect();
        shared.sort_by(|a, b| b.0.total_cmp(&a.0));
        shared.iter().take(6).map(|&(_, term)| self.spellings[term as usize].clone()).collect()
    }

    fn shared(&self, found: &Match) -> impl Iterator<Item = (u32, f32, f32)> {
        let item = &self.vectors[self.matches.len() + found.item];
        let in_item = move |&(term, weight): &(u32, f32)| {
            Some((term, weight, item[item.binary_search_by_key(&term, |it| it.0).ok()?].1))
        };
        self.vectors[found.requirement].iter().filter_map(in_item)
    }
}

#[derive(Default)]
struct Lexicon {
    by_word: FxHashMap<String, Vec<u32>>,
    by_stem: FxHashMap<String, u32>,
    spellings: Vec<String>,
}

impl Lexicon {
    fn terms(&mut self, text: &str) -> Vec<u32> {
        let mut terms = Vec::new();
        for word in sayso_model::words(&split_acronyms(text))
            .into_iter()
            .filter(|word| word.len() > 1 && !is_common(word))
        {
            let known = self.by_word.entry(word).or_insert_with_key(|word| {
                let parts = stems(word);
                let is_whole = parts.len() == 1;
                let term = |stem: String| {
                    *self.by_stem.entry(stem).or_insert_with_key(|stem| {
                        self.spellings.push(if is_whole { word } else { stem }.clone());
                        self.spellings.len() as u32 - 1
                    })
                };
                parts.into_iter().map(term).collect()
            });
            terms.extend_from_slice(known);
        }
        terms
    }
}

/// `HTTPServer` is two words; `URLs` is one.
fn split_acronyms(text: &str) -> String {
    let mut split = String::with_capacity(text.len());
    for (at, character) in text.char_indices() {
        split.push(character);
        if let [b'A'..=b'Z', b'A'..=b'Z', b'a'..=b'z', b'a'..=b'z', ..] = text.as_bytes()[at..] {
            split.push(' ');
        }
    }
    split
}

/// A term weighs little when it is common on either side, so the larger side cannot drown the
/// smaller.
fn weigh(mut texts: Vec<Vec<u32>>, requirements: usize, terms: usize) -> Vec<Vector> {
    let mut frequencies = vec![[0_u32; 2]; terms];
    for (index, text) in texts.iter_mut().enumerate() {
        text.sort_unstable();
        text.chunk_by(|a, b| a == b)
            .for_each(|run| frequencies[run[0] as usize][usize::from(index >= requirements)] += 1);
    }
    let rarity = |count: u32, of: usize| ((of + 1) as f32 / count.max(1) as f32).ln();
    let vector = |text: &Vec<u32>| {
        let weighted = text.chunk_by(|a, b| a == b).map(|run| {
            let [ours, theirs] = frequencies[run[0] as usize];
            (
                run[0],
                (1.0 + (run.len() as f32).ln())
                    * (rarity(ours, requirements) * rarity(theirs, texts.len() - requirements))
                        .sqrt(),
            )
        });
        let mut vector: Vector = weighted.collect();
        let length =
            vector.iter().map(|(_, weight)| weight * weight).sum::<f32>().sqrt().max(f32::EPSILON);
        vector.iter_mut().for_each(|(_, weight)| *weight /= length);
        vector
    };
    texts.iter().map(vector).collect()
}

/// For each term, the items that have it.
fn postings(items: &[Vector], terms: usize) -> Vec<Vector> {
    let mut postings = vec![Vec::new(); terms];
    for (item, vector) in (0..).zip(items) {
        vector.iter().for_each(|&(term, weight)| postings[term as usize].push((item, weight)));
    }
    postings
}

fn accumulate(
    vector: &Vector,
    index: &[Vector],
    share: f32,
    max_postings: usize,
    scores: &mut [f32],
) {
    for &(term, weight) in
        vector.iter().filter(|(term, _)| index[*term as usize].len() <= max_postings)
    {
        index[term as usize]
            .iter()
            .for_each(|&(item, theirs)| scores[item as usize] += share * weight * theirs);
    }
}

fn alike_items(items: &[Vector], index: &[Vector]) -> Vec<Vec<(usize, f32)>> {
    let mut scores = vec![0.0; items.len()];
    let nearest = |(item, vector): (usize, &Vector)| {
        scores.fill(0.0);
        accumulate(vector, index, 1.0, MAX_POSTINGS, &mut scores);
        scores[item] = 0.0;
        let mut best = Vec::new();
        let mut least = 0.0;
        for (other, &score) in scores.iter().enumerate() {
            if score > least {
                keep_best(&mut best, (other, score), ALIKE_ITEMS, |it| it.1);
                least = best.get(ALIKE_ITEMS - 1).map_or(0.0, |it| it.1);
            }
        }
        best
    };
    items.iter().enumerate().map(nearest).collect()
}

fn in_context(item: usize, direct: &[f32], alike: &[Vec<(usize, f32)>]) -> f32 {
    let adjacent = item.checked_sub(1).map_or(0.0, |before| direct[before])
        + direct.get(item + 1).unwrap_or(&0.0);
    let similar: f32 = alike[item].iter().map(|&(other, likeness)| likeness * direct[other]).sum();
    let total = direct[item] + ADJACENT_WEIGHT * adjacent / 2.0 + similar / ALIKE_ITEMS as f32;
    (total / (1.0 + ADJACENT_WEIGHT + ALIKE_WEIGHT)).min(1.0)
}

fn keep_best<T>(best: &mut Vec<T>, new: T, limit: usize, score: impl Fn(&T) -> f32) {
    let position = best.partition_point(|it| score(it) >= score(&new));
    if position < limit {
        best.insert(position, new);
        best.truncate(limit);
    }
}
