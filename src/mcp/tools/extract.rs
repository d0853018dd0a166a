//! `browser_extract`.

use crate::driver::Driver;
use crate::driver::extract::Extract;
use crate::error::Result;
use crate::mcp::Reply;
use crate::mcp::tool::{Args, Effect, Param, Shape, Tool};
use crate::render;

pub(super) const TOOL: Tool = Tool {
    name: "browser_extract",
    description: "Read the page's content, several `urls` at once, or an API with the browser's cookies.",
    effect: Effect::Acts,
    params: &[
        Param::new("as", Shape::Choice(&["markdown", "text", "links", "table"]), ""),
        Param::new("selector", Shape::Text, "CSS"),
        Param::new("schema", Shape::Object, r#"A record per selector match: {name: "css" or "css@attr"}"#),
        Param::new("endpoint", Shape::Text, "[METHOD] URL"),
        Param::new("fields", Shape::List(&Shape::Text), "e.g. items.id"),
        Param::new("urls", Shape::List(&Shape::Text), ""),
        Param::new("offset", Shape::Integer, ""),
        Param::new("path", Shape::Text, ""),
        Param::new("allowSubmit", Shape::Boolean, ""),
        Param::SESSION,
    ],
    run: |driver, args| Box::pin(run(driver, args)),
};

async fn run(driver: Driver, args: Args) -> Result<Reply> {
    let request: Extract = args.read()?;
    let offset = request.offset;
    let result = driver.extract(request).await?;
    let text = render::extract::extracted(&result, offset, render::budget(driver.config()));
    // Each page has its own result; the call fails only where none was read.
    let errors: Option<Vec<_>> = result.sources.into_iter().map(|source| source.reading.err()).collect();
    Ok(Reply::new(text).with_failure(errors.and_then(|errors| errors.into_iter().next())))
}
