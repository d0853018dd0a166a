//! `portolan sites`.

use clap::Subcommand;
use serde_json::json;

use super::{Report, Shell, output};
use crate::error::Result;
use crate::render;
use crate::text::count;

#[derive(Subcommand)]
pub(super) enum Sites {
    /// List the sites that are remembered
    List,
    /// Print a site's pages, controls, endpoints and timings
    Show {
        /// Its name in the list, or a URL of it [default: this repository's]
        site: Option<String>,
    },
    /// Delete all that is remembered of a site
    Forget {
        /// Its name in the list, or a URL of it
        #[arg(required_unless_present = "all")]
        site: Option<String>,
        /// Every site, of all repositories
        #[arg(long, conflicts_with = "site")]
        all: bool,
    },
}

impl Sites {
    pub async fn run(self, shell: &Shell) -> Result<Report> {
        match self {
            Self::List => {
                let sites = shell.driver.sites().await?;
                if sites.is_empty() && !shell.json {
                    output::say("no site is remembered yet");
                }
                let listed = sites.iter().map(|(site, (pages, controls))| {
                    let mut listed = json!(site);
                    (listed["pages"], listed["controls"]) = ((*pages).into(), (*controls).into());
                    listed
                });
                Report::new(render::memory::sites(&sites), json!({"sites": listed.collect::<Vec<_>>()}))
            }
            Self::Show { site } => {
                let (site, map) = shell.driver.site_map(site).await?;
                let mut shown = json!(map);
                shown["site"] = json!(site);
                Report::new(render::memory::site(&site, &map), shown)
            }
            Self::Forget { site, .. } => {
                let sites = shell.driver.forget_sites(site).await?;
                Report::new(format!("forgot {}", count(sites.len(), "site")), json!({"forgotten": sites}))
            }
        }
    }
}
