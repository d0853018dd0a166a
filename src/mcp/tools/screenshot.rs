//! `browser_screenshot`.

use crate::driver::Driver;
use crate::driver::screenshot::Format;
use crate::error::Result;
use crate::mcp::Reply;
use crate::mcp::tool::{Args, Effect, Param, Shape, Tool};
use crate::render;

pub(super) const TOOL: Tool = Tool {
    name: "browser_screenshot",
    description: "A picture of the viewport, an element or the page. For looks and canvases only.",
    effect: Effect::Navigates,
    params: &[
        Param::new("target", Shape::Text, "A ref or name"),
        Param::new("fullPage", Shape::Boolean, ""),
        Param::new("format", Shape::Choice(&["jpeg", "png", "pdf"]), ""),
        Param::new("quality", Shape::Integer, ""),
        Param::new("path", Shape::Text, "Save it instead"),
        Param::SESSION,
    ],
    run: |driver, args| Box::pin(run(driver, args)),
};

async fn run(driver: Driver, args: Args) -> Result<Reply> {
    let shot = driver.screenshot(args.read()?).await?;
    let reply = Reply::new(render::screenshot::shot(&shot)).with_url(shot.url);
    let mime_type = if shot.format == Format::Png { "image/png" } else { "image/jpeg" };
    Ok(match shot.picture.filter(|_| shot.saved.is_none()) {
        Some(picture) => reply.with_image(picture.bytes, mime_type),
        None => reply,
    })
}
