//! The screen graph: which route and which tab shows which control. Joins the facts of all files into the
//! [`Chart`] that is searched. Knows no framework, and reads no file but through `Project::read`.

pub(super) mod affected;
mod assemble;
mod edges;
mod labels;
mod reach;
mod shown;
mod tags;
#[cfg(test)]
mod tests;

use rayon::prelude::*;

use super::model::Atlas;
use super::project::Project;
use super::search::chart::Chart;
use edges::Graph;

/// Hangs each control of `project` on the routes of `atlas` that render it.
pub(super) fn link(project: &Project, atlas: &Atlas) -> Chart {
    let started = std::time::Instant::now();
    let (graph, _) = rayon::join(|| Graph::new(project), || project.translations());
    let resolved = started.elapsed();
    let shown = shown::all(&graph);
    let walker = reach::Walker::new(&graph, atlas);
    let reached: Vec<_> = atlas.routes.par_iter().map(|route| walker.walk(route)).collect();
    let walked = started.elapsed();
    let chart = assemble::chart(&graph, atlas, &shown, &reached);
    tracing::debug!(?resolved, ?walked, assembled = ?started.elapsed(), controls = chart.entries.len(), "linked");
    chart
}
