//! Lines a chart's phrases and screens up with their vectors, and compares them with a query's.

use std::sync::Arc;

use indexmap::IndexSet;

use super::super::Kind;
use super::super::chart::{Chart, Entry, PhraseId};
use super::super::lexicon::fingerprint;
use super::super::rank::names_of;
use super::vectors::Vectors;

/// A control that belongs less than this to its likeliest page, in percent, says little about any page.
const LEAST_SHARE: u8 = 30;

fn tells(chart: &Chart, entry: &Entry) -> bool {
    entry.kind != Kind::TestId && chart.places_of(entry).first().is_some_and(|place| place.share >= LEAST_SHARE)
}

/// The phrases that get a vector: the names of pages first, since they help most.
pub(super) fn worth_encoding(chart: &Chart) -> Vec<PhraseId> {
    let pages = chart.screens.iter().filter(|screen| screen.kind == Kind::Route);
    let mut phrases: IndexSet<PhraseId> = pages.flat_map(names_of).map(|(phrase, _)| phrase).collect();
    let mut labels: Vec<_> =
        chart.entries.iter().filter(|entry| tells(chart, entry)).map(|entry| entry.label).collect();
    // Texts of one length are encoded together.
    labels.sort_by_key(|label| chart.phrase(*label).len());
    phrases.extend(labels);
    phrases.into_iter().filter(|phrase| !chart.phrase(*phrase).is_empty()).collect()
}

pub(in crate::index::search) struct Aligned {
    pub(super) vectors: Arc<Vectors>,
    /// The row of each phrase.
    rows: Vec<Option<usize>>,
    /// The mean of all that each screen shows, by the screen's position.
    gists: Vectors,
}

/// Cosines with a query. What has no vector has 0.
pub(in crate::index::search) struct Likeness {
    pub phrases: Vec<f32>,
    /// With all that each screen shows, taken together.
    pub gists: Vec<f32>,
}

impl Aligned {
    pub(super) fn new(chart: &Chart, vectors: Arc<Vectors>) -> Self {
        let mut rows = vec![None; chart.phrases.len()];
        for phrase in worth_encoding(chart) {
            rows[phrase as usize] = vectors.find(fingerprint(chart.phrase(phrase)));
        }
        let mut sums: Vec<Vec<f32>> = vec![Vec::new(); chart.screens.len()];
        let mut add = |screen: usize, phrase: PhraseId, weight: f32| {
            let Some(row) = rows[phrase as usize] else { return };
            let (sum, values) = (&mut sums[screen], vectors.at(row).values());
            sum.resize(values.len(), 0.0);
            sum.iter_mut().zip(values).for_each(|(sum, value)| *sum += weight * value);
        };
        for entry in chart.entries.iter().filter(|entry| !entry.echo && tells(chart, entry)) {
            for place in chart.places_of(entry).iter().take_while(|place| place.share >= LEAST_SHARE) {
                add(place.screen as usize, entry.label, place.weight().powi(2));
            }
        }
        for (at, screen) in chart.screens.iter().enumerate() {
            names_of(screen).for_each(|(phrase, trust)| add(at, phrase, trust));
        }
        let mut gists = Vectors::default();
        for (at, sum) in sums.iter().enumerate().filter(|(_, sum)| !sum.is_empty()) {
            gists.add(at as u64, sum);
        }
        Self { vectors, rows, gists }
    }

    pub(super) fn is_empty(&self) -> bool {
        self.rows.iter().all(Option::is_none)
    }

    pub(super) fn likeness(&self, query: &[f32], screens: usize) -> Likeness {
        let mut own = Vectors::default();
        let row = own.add(0, query);
        let query = own.at(row);
        let of = |vectors: &Vectors, row: Option<usize>| row.map_or(0.0, |row| vectors.at(row).likeness(query));
        Likeness {
            phrases: self.rows.iter().map(|row| of(&self.vectors, *row)).collect(),
            gists: (0..screens).map(|at| of(&self.gists, self.gists.find(at as u64))).collect(),
        }
    }
}
