//! `portolan mcp`.

use clap::Args;

use super::{Report, Shell, interrupted};
use crate::error::Result;
use crate::mcp::Server;

#[derive(Args)]
pub(super) struct Mcp {}

impl Mcp {
    pub async fn run(self, shell: &Shell) -> Result<Report> {
        tokio::select! {
            served = Server::new(shell.driver.clone()).serve_on(tokio::io::stdin(), tokio::io::stdout()) => served?,
            () = interrupted() => {}
        }
        Ok(Report::plain(""))
    }
}
