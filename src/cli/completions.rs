//! `portolan completions`.

use clap::Args;

use super::Report;

#[derive(Args)]
pub(super) struct Completions {
    /// The shell that will read the script
    shell: clap_complete::Shell,
}

impl Completions {
    pub fn run(self) -> Report {
        let mut script = Vec::new();
        clap_complete::generate(self.shell, &mut super::command(), "portolan", &mut script);
        Report::plain(String::from_utf8_lossy(&script))
    }
}
