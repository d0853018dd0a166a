//! `browser_open`.

use crate::driver::Driver;
use crate::error::Result;
use crate::mcp::Reply;
use crate::mcp::tool::{Args, Effect, Param, Shape, Tool};

pub(super) const TOOL: Tool = Tool {
    name: "browser_open",
    description: "Open a page, wait until it has settled, and return its view with refs.",
    effect: Effect::Navigates,
    params: &[
        Param::new("url", Shape::Text, ""),
        Param::new("route", Shape::Text, "A route of this app, e.g. /users/:id; its dev server is found"),
        Param::new("to", Shape::Text, "Words for a screen or control: goes to its route and tab, returns its ref"),
        Param::new("params", Shape::Object, ""),
        Param::new("fresh", Shape::Boolean, "In a new tab"),
        Param::new("full", Shape::Boolean, ""),
        Param::SESSION,
        Param::WORKSPACE,
    ],
    run: |driver, args| Box::pin(run(driver, args)),
};

async fn run(driver: Driver, args: Args) -> Result<Reply> {
    Ok(driver.open(args.read()?).await?.into())
}
