//! Stores what linking found, and searches it. Knows neither source files nor frameworks.

pub(crate) mod chart;
mod hit;
mod lexicon;
mod present;
mod rank;
mod sealed;
pub(crate) mod words;

use std::path::Path;

pub use hit::{Hit, Hits, Kind, Query, TabSelect};

use crate::error::{Error, Result};
use crate::text::quote;
use chart::Chart;
use lexicon::Lexicon;
use rank::{Item, Ranker, Scored};

const CHART_FILE: &str = "chart";
const LEXICON_FILE: &str = "tantivy";
const DEFAULT_LIMIT: usize = 10;

/// One state of a worktree's search index. It never changes: an update makes a new one, so a query
/// cannot see half of an update. Any number of processes may read and write the same folder.
pub(crate) struct Store {
    chart: Chart,
    lengths: Vec<u16>,
    lexicon: Lexicon,
}

impl Store {
    /// What was stored in `folder` with this `stamp`, unless it is missing, damaged or of another release.
    pub fn open(folder: &Path, stamp: &[u8]) -> Option<Self> {
        let (stored, chart, lengths): (Vec<u8>, Chart, Vec<u16>) = sealed::read(&folder.join(CHART_FILE))?;
        (stored == stamp).then_some(())?;
        let lexicon = Lexicon::open(&folder.join(LEXICON_FILE), &chart.phrases, None).ok()?;
        Some(Self { chart, lengths, lexicon })
    }

    /// Stores `chart` in `folder`. `stamp` names the state of the files that it was made from.
    pub fn create(folder: &Path, stamp: &[u8], chart: Chart, previous: Option<&Self>) -> Result<Self> {
        let previous = previous.map(|store| &store.lexicon);
        let (lexicon, lengths) = rayon::join(
            || Lexicon::open(&folder.join(LEXICON_FILE), &chart.phrases, previous),
            || {
                let lengths = rank::lengths(&chart);
                sealed::write(&folder.join(CHART_FILE), &(stamp, &chart, &lengths)).map(|()| lengths)
            },
        );
        Ok(Self { lexicon: lexicon?, lengths: lengths?, chart })
    }

    /// The hits have no `url` yet: see [`Hit::set_origin`].
    pub fn search(&self, query: &Query) -> Result<Hits> {
        let app = query.app.as_deref().map(|folder| self.app_in(folder)).transpose()?;
        let listing = query.text.trim().is_empty();
        let kind = query.kind.or(listing.then_some(Kind::Route));
        let mut found = if listing { self.everything() } else { self.matching(&query.text)? };
        found.retain(|scored| {
            let (its_kind, its_app) = match scored.item {
                Item::Screen(at) => (self.chart.screens[at].kind, self.chart.screens[at].app),
                Item::Entry(at, _) if kind.is_none() && self.chart.entries[at].echo => return false,
                Item::Entry(at, _) => (self.chart.entries[at].kind, self.chart.entries[at].app),
            };
            kind.is_none_or(|kind| kind == its_kind) && app.is_none_or(|app| app == its_app as usize)
        });
        found.sort_unstable_by(|a, b| b.score.total_cmp(&a.score).then(a.item.cmp(&b.item)));
        let total = found.len();
        found.truncate(query.limit.unwrap_or(if listing { total } else { DEFAULT_LIMIT }));
        let hits: Vec<Hit> = found.into_iter().map(|scored| present::hit(&self.chart, scored)).collect();
        Ok(Hits { truncated: hits.len() < total, total, hits })
    }

    fn app_in(&self, folder: &str) -> Result<usize> {
        let wanted = Some(folder.trim_start_matches("./").trim_end_matches('/')).filter(|folder| !folder.is_empty());
        self.chart.apps.iter().position(|app| app == wanted.unwrap_or(".")).ok_or_else(|| {
            let apps: Vec<_> = self.chart.apps.iter().map(|app| quote(app)).collect();
            Error::invalid(format!("there is no app in {}", quote(folder))).with_hint(if apps.is_empty() {
                "no app was found in this workspace; `portolan index --explain` says why".to_owned()
            } else {
                format!("the apps are in {}", apps.join(", "))
            })
        })
    }

    fn everything(&self) -> Vec<Scored> {
        let screens = (0..self.chart.screens.len()).map(Item::Screen);
        let entries = (0..self.chart.entries.len()).map(|at| Item::Entry(at, 0));
        screens.chain(entries).map(|item| Scored { item, score: 1.0 }).collect()
    }

    fn matching(&self, text: &str) -> Result<Vec<Scored>> {
        let words = words::words(text);
        let matches = self.lexicon.find(&words)?;
        Ok(Ranker::new(&self.chart, &self.lengths, text, &words, matches).scores())
    }
}
