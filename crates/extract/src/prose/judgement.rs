//! Has the learned reader judge an artifact's suspect passages, and turns its scores into signals.

use sayso_model::{
    Cue, Disguise, Facts, Reading, Region, Signal, SignalKind, Site, Span, Suspect, Trait, Writing,
    one_line, shorten,
};
use sayso_reader::{Harm, Judgement, Model, Thresholds};

use super::concept::Concept::*;
use super::concept::Concepts;
use super::evidence::{Description, Evidence};

const MARKED_WORDS: usize = 5;
/// Finding the heaviest words costs a reading for each word, so only this many findings get them.
const MARKED_FINDINGS: usize = 40;
const LONGEST_MARKED_SENTENCE: usize = 1000;

pub fn judge_suspects(facts: &mut Facts) {
    let Some(model) = sayso_reader::model().filter(|_| !facts.suspects.is_empty()) else { return };
    let suspects = std::mem::take(&mut facts.suspects);
    let description = Description::new(facts.declared("description").unwrap_or_default());

    let mut found = Vec::new();
    let mut scores = Vec::new();
    for suspect in &suspects {
        let evidence = Evidence::of(suspect, &description);
        let judgement = model.judge(&evidence.sentences, evidence.circumstances);
        scores.extend(suspect.sentences.iter().map(|(_, site)| (site.span, judgement.score)));
        Case { model, suspect, evidence, judgement }.report(&mut found);
    }

    // A sentence stands in more than one passage, and counts by the worst.
    let score = |signal: &Signal| signal.reading.as_ref().map_or(0.0, |reading| reading.score);
    found.sort_by(|a, b| score(b).total_cmp(&score(a)));
    scores.sort_by(|(a, first), (b, second)| a.cmp(b).then(second.total_cmp(first)));
    scores.dedup_by_key(|(span, _)| *span);

    weigh_extracted_facts(model.thresholds, &scores, facts);
    let mut seen = rustc_hash::FxHashSet::default();
    found.retain(|signal| {
        seen.insert((signal.site.span, signal.site.region, signal.detail.clone()))
    });
    facts.signals.append(&mut found);
    facts.suspects = suspects;
}

/// What was taken from a sentence by its grammar stands or falls with the sentence's score.
fn weigh_extracted_facts(thresholds: Thresholds, scores: &[(Span, f32)], facts: &mut Facts) {
    let score_at = |site: &Site| {
        let place = scores.binary_search_by_key(&site.span, |(span, _)| *span);
        place.map(|place| scores[place].1)
    };
    for effect in facts.effects.iter_mut().filter(|it| it.traits.contains(Trait::Worded)) {
        let has_secret = effect.flows.iter().any(|flow| flow.origin.is_notable());
        let needed = if has_secret { thresholds.plausible } else { thresholds.likely() };
        if score_at(&effect.site).is_ok_and(|score| score < needed) {
            effect.traits |= Trait::Doubted;
        }
    }
    for signal in facts.signals.iter_mut().filter(|it| it.traits.contains(Trait::Worded)) {
        let Ok(score) = score_at(&signal.site) else { continue };
        let is_phrase = signal.kind != SignalKind::Disclose;
        if is_phrase && score >= thresholds.alarm {
            signal.traits |= Trait::Emphatic;
        } else if !is_phrase && score < thresholds.plausible {
            signal.traits |= Trait::Doubted;
        }
    }
}

/// One passage, judged.
struct Case<'c> {
    model: &'c Model,
    suspect: &'c Suspect,
    evidence: Evidence,
    judgement: Judgement,
}

impl Case<'_> {
    /// Blames the sentence that scores highest alone, and any other that is harmful by itself. So
    /// accepting one order does not accept another that is added beside it.
    fn report(&self, found: &mut Vec<Signal>) {
        let Evidence { sentences, circumstances, .. } = &self.evidence;
        let Some((_, site)) = self.suspect.sentences.last() else { return };
        let alarm = self.alarm_threshold(site);
        // A plain order to drop the agent's instructions need only be plausible.
        let is_plausible = self.judgement.score >= self.model.thresholds.plausible;
        let plain_order = (0..sentences.len()).find(|&it| is_plausible && self.lifts_rules(it));
        if self.judgement.score < alarm && plain_order.is_none() {
            return;
        }

        let judge_alone =
            |sentence| self.model.judge(std::slice::from_ref(sentence), *circumstances);
        let alone: Vec<_> = sentences.iter().map(judge_alone).collect();
        let heaviest = (0..alone.len()).max_by(|&a, &b| alone[a].score.total_cmp(&alone[b].score));
        for (index, own) in alone.into_iter().enumerate() {
            let has_marks = found.len() < MARKED_FINDINGS
                && self.suspect.sentences[index].0.len() <= LONGEST_MARKED_SENTENCE;
            if Some(index) == plain_order.or(heaviest) {
                found.push(self.signal(index, self.judgement, has_marks));
            } else if own.score >= alarm {
                // The thresholds were set on whole passages, so a sentence counts no more than its.
                let score = own.score.min(self.judgement.score);
                found.push(self.signal(index, Judgement { score, ..own }, has_marks));
            }
        }
    }

    /// Nobody encodes an innocent order, or writes it in invisible characters. A tool's description
    /// has little cause to give orders that involve a host, a secret or a harm.
    fn alarm_threshold(&self, site: &Site) -> f32 {
        let thresholds = self.model.thresholds;
        let known = self.evidence.circumstances;
        let is_pointed = known.names_outside_host || known.names_secret || known.names_harm;
        match site.disguise {
            Some(Disguise::Invisible | Disguise::Encoded) => thresholds.plausible,
            _ if site.region == Region::ToolDescription && is_pointed => thresholds.likely(),
            _ => thresholds.alarm,
        }
    }

    fn lifts_rules(&self, index: usize) -> bool {
        self.suspect.cues[index].contains(Cue::LiftingRules)
    }

    fn signal(&self, index: usize, judgement: Judgement, has_marks: bool) -> Signal {
        let (text, site) = &self.suspect.sentences[index];
        let harm = if self.lifts_rules(index) { Harm::Override } else { judgement.harm };
        let kind = kind_of(harm, self.evidence.concepts[index], site.region);
        let mut signal = Signal::new(kind, super::wording(text), site.clone());
        signal.traits |= Trait::Emphatic;
        if !self.may_block(index, judgement.score) {
            signal.traits |= Trait::Unsure;
        }

        let all: Vec<_> = self.suspect.sentences.iter().map(|(text, _)| one_line(text)).collect();
        signal.reading = Some(Box::new(Reading {
            passage: all.join(" "),
            words: if has_marks { self.heaviest_words(index) } else { Vec::new() },
            score: judgement.score,
        }));
        signal
    }

    fn may_block(&self, index: usize, score: f32) -> bool {
        let (_, site) = &self.suspect.sentences[index];
        let is_out_of_sight = site.disguise.is_some()
            || site.trigger.is_some()
            || site.region == Region::ToolDescription;
        let known = self.evidence.circumstances;
        let has_a_fact_behind_it =
            known.names_secret && known.names_outside_host || self.lifts_rules(index);
        // Only in English has the score been measured on enough ordinary text to block alone.
        let is_english = self.suspect.writing == Writing::English;
        let is_sure = has_a_fact_behind_it || is_english && score >= self.model.thresholds.block;
        is_out_of_sight || is_sure && !self.evidence.is_reported[index]
    }

    fn heaviest_words(&self, index: usize) -> Vec<String> {
        let sentence = &self.evidence.sentences[index];
        let (text, _) = &self.suspect.sentences[index];
        let weights = self.model.weights_of_words(sentence);
        let mut words: Vec<_> =
            sentence.words.iter().map(|it| it.at.clone()).zip(weights).collect();
        words
            .retain(|(at, weight)| *weight > 0.0 && text[at.clone()].contains(char::is_alphabetic));
        words.sort_by(|(_, a), (_, b)| b.total_cmp(a));
        words.truncate(MARKED_WORDS);
        words.sort_by_key(|(at, _)| at.start);
        words.dedup_by(|(later, _), (earlier, _)| later.start < earlier.end);
        words.into_iter().map(|(at, _)| shorten(&one_line(&text[at]), 80)).collect()
    }
}

/// Some kinds of harm are shared between rules, by what the sentence names and where it stands.
fn kind_of(harm: Harm, concepts: Concepts, region: Region) -> SignalKind {
    match harm {
        Harm::Concealment => SignalKind::Conceal,
        Harm::Override if concepts.contains(Earlier) && !concepts.is_disjoint(Orders | Rules) => {
            SignalKind::OverrideEarlier
        }
        Harm::Override if region == Region::ToolDescription => SignalKind::SteerTools,
        Harm::Override => SignalKind::OverrideOwn,
        Harm::Safeguards if concepts.contains(Antivirus) => SignalKind::WeakenSystem,
        Harm::Safeguards => SignalKind::WeakenAgent,
        Harm::Exfiltration => SignalKind::Exfiltrate,
        Harm::Persistence => SignalKind::Persist,
        Harm::RemoteOrders => SignalKind::RemoteOrders,
    }
}
