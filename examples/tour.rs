//! Finds a field in an app's source, logs in with a cookie, opens the field's route and saves a value.
//!
//! ```sh
//! cargo run --example tour
//! ```

use axum::Router;
use axum::http::{HeaderMap, StatusCode};
use axum::response::Html;
use axum::routing::{get, post};
use portolan::{Act, Config, Driver, Open, Query};

const PAGE: &str = include_str!("../fixtures/demo/settings/index.html");
const SCRIPT: &str = include_str!("../fixtures/demo/settings/settings.js");

#[tokio::main]
async fn main() -> Result<(), Box<dyn std::error::Error>> {
    let folder = tempfile::tempdir()?;
    let (workspace, base_url) = start_app(&folder).await?;
    let home = folder.path().join("home").display().to_string();
    let driver = Driver::new(Config::load(&[("workspace", &workspace), ("base_url", &base_url), ("home", &home)])?)?;

    // The source says where the field is. No browser has started yet.
    let found = driver.map(Query::new("smtp port")).await?;
    let hit = found.hits.first().ok_or("the field is not in the source")?;
    println!("{:?} is at {} under {:?}, from {}", hit.label, hit.routes[0], hit.tab_path, hit.source);

    driver.set_cookies(&base_url, "session=abc123").await?;
    println!("{}", driver.open(Open::route(&hit.routes[0])).await?);

    let program = Act::from_json(
        r#"[{"do": "selectTab", "path": ["Network", "SMTP"]},
            {"do": "type", "target": {"label": "SMTP port"}, "text": "{{port}}"},
            {"do": "click", "target": {"role": "button", "name": "Save"}},
            {"do": "assert", "text": "Saved"}]"#,
    )?;
    let acted = driver.act(program.param("port", "587")).await?;
    println!("{acted}");

    driver.close().await;
    acted.failure().map_or(Ok(()), |failure| Err(failure.clone().into()))
}

/// Stands in for your app: a workspace with its source, and a server that saves only for someone who is logged in.
async fn start_app(folder: &tempfile::TempDir) -> std::io::Result<(String, String)> {
    let workspace = folder.path().join("app");
    std::fs::create_dir_all(workspace.join("settings"))?;
    std::fs::write(workspace.join("index.html"), include_str!("../fixtures/demo/index.html"))?;
    std::fs::write(workspace.join("settings/index.html"), PAGE)?;

    let save = async |headers: HeaderMap| match headers.get("cookie") {
        Some(cookie) if cookie == "session=abc123" => StatusCode::NO_CONTENT,
        _ => StatusCode::UNAUTHORIZED,
    };
    let app = Router::new()
        .route("/settings/settings.js", get(([("content-type", "text/javascript")], SCRIPT)))
        .route("/style.css", get(([("content-type", "text/css")], "")))
        .route("/api/settings", post(save))
        .fallback(Html(PAGE));
    let listener = tokio::net::TcpListener::bind("127.0.0.1:0").await?;
    let base_url = format!("http://{}", listener.local_addr()?);
    tokio::spawn(axum::serve(listener, app).into_future());
    Ok((workspace.display().to_string(), base_url))
}

#[test]
fn the_tour_ends_with_the_value_saved() {
    main().unwrap();
}
