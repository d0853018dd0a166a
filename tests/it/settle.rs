//! A reply comes after the action's result, and does not wait for what the page does by itself.

#[path = "../../src/bench/delays.rs"]
mod delays;

use std::process::Command;

use serde_json::json;

use crate::support::{Client, Project, Site, Text, fixture, packages};

async fn click(client: &Client, name: &str) -> String {
    client.ok("act", json!({ "steps": [{ "do": "click", "target": name }] })).await
}

/// Every case on a page full of noise: each reply has its result, and none has waited for the noise or tells of it.
async fn check_cases(site: &Site, page: &str, more: &str) {
    let project = Project::new(&[]);
    let client = project.mcp(&[]).await;
    client
        .ok("open", json!({ "url": site.url(&format!("{page}?noise")) }))
        .await
        .lacks("pending")
        .lacks("time ran out");
    let mut ticks = 0;
    for case in delays::CASES.split_whitespace().chain(more.split_whitespace()) {
        let reply = click(&client, case).await;
        reply.has(&format!("\"{case} done ")).lacks("/poll").lacks("loop").lacks("time ran out");
        ticks += usize::from(reply.contains("Ticks"));
    }
    assert!(ticks <= 2, "the counter was in {ticks} diffs");
}

/// Serves the fixture with `entry` bundled into `/app`.
fn bundled(entry: &str) -> Site {
    let folder = packages::npm(&["esbuild@0.25.10", "react@19.2.0", "react-dom@19.2.0", "vue@3.5.22"]);
    let output = Command::new(folder.join("node_modules/.bin/esbuild"))
        .arg(fixture("settle").join(entry))
        .args(["--bundle", "--format=esm", "--jsx=automatic", "--minify"])
        .env("NODE_PATH", folder.join("node_modules"))
        .output()
        .unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    Site::fixture("settle", delays::with_app(delays::handlers(), "app", output.stdout))
}

async fn open(pages: &[(&str, &str)]) -> (Project, Site, Client, String) {
    let (project, site) = (Project::new(&[]), Site::new(pages, delays::handlers()));
    let client = project.mcp(&[]).await;
    let view = client.ok("open", json!({ "url": site.url(pages[0].0) })).await;
    (project, site, client, view)
}

#[tokio::test]
async fn results_arrive_under_a_strict_content_security_policy() {
    check_cases(&Site::fixture("settle", delays::handlers()), "/plain", "").await;
}

#[tokio::test]
async fn results_arrive_in_react() {
    check_cases(&bundled("react.jsx"), "/app", "waterfall suspense").await;
}

#[tokio::test]
async fn results_arrive_in_vue() {
    check_cases(&bundled("vue.js"), "/app", "waterfall suspense").await;
}

#[tokio::test]
async fn typing_waits_for_the_debounced_search() {
    let page = r#"<input aria-label="Search" oninput="clearTimeout(window.t); t = setTimeout(async () => {
        await fetch('/slow/80'); await fetch('/slow/90'); out.textContent = 'Results for ' + this.value }, 300)"><p id="out">"#;
    let (_project, _site, client, _) = open(&[("/", page)]).await;
    client
        .ok("act", json!({ "steps": [{ "do": "type", "target": "Search", "text": "map" }] }))
        .await
        .has("Results for map");
}

#[tokio::test]
async fn a_new_page_is_shown_with_its_data() {
    let data = r#"<p id="out">Loading…</p><script>setTimeout(() => fetch('/slow/300').then(() => out.textContent = 'Three orders'), 700)</script>"#;
    let moved = "<script>setTimeout(() => location.replace('/data'), 50)</script>";
    let form = r#"<form action="/moved" method="post"><button>Send</button></form>"#;
    let (_project, _site, client, _) = open(&[("/", form), ("/moved", moved), ("/data", data)]).await;
    click(&client, "Send").await.has("/data").has("Three orders").lacks("Loading");
}

#[tokio::test]
async fn a_click_after_late_hydration_works_once() {
    let page = r#"<button id="buy">Buy</button><p id="out">0 bought</p><script>
        import('/chunk.js').then(() => fetch('/slow/700')).then(() => {
            let count = 0; buy.onclick = () => out.textContent = ++count + ' bought' })</script>"#;
    let (_project, _site, client, _) = open(&[("/", page)]).await;
    click(&client, "Buy").await.has(r#""0 bought" -> "1 bought""#);
}

#[tokio::test]
async fn work_in_a_frame_of_another_site_is_awaited() {
    let inner = r#"<button onclick="fetch('/slow/200').then(() => this.textContent = 'Paid')">Pay</button>"#;
    let outer = "<script>document.write(`<iframe src='http://localhost:${location.port}/inner'></iframe>`)</script>";
    let (_project, _site, client, _) = open(&[("/", outer), ("/inner", inner)]).await;
    click(&client, "Pay").await.has("Paid");
}

#[tokio::test]
async fn what_cannot_be_decided_is_bounded_and_named() {
    let page = r#"<p id="out"></p>
        <button onclick="out.textContent = 'a'; setInterval(() => fetch('/slow/1').then(() => {}), 100)">Poll</button>
        <button onclick="out.textContent = 'b'; setTimeout(() => {}, 9000)">Toast</button>
        <button onclick="out.textContent = 'c'; void fetch('/slow/20000', { method: 'POST' })">Forget</button>"#;
    let (_project, _site, client, _) = open(&[("/", page)]).await;
    click(&client, "Poll").await.has("pending: loop every 100 ms").has("waitFor");
    click(&client, "Toast").await.has("pending: timer 9000 ms").lacks("loop");
    click(&client, "Forget").await.has("pending: POST /slow/20000");
}

#[tokio::test]
async fn a_request_that_outlasts_the_step_is_named() {
    let site = Site::new(
        &[("/", r#"<button onclick="fetch('/slow/40000').then(() => {})">Save</button>"#)],
        delays::handlers(),
    );
    let project = Project::new(&[]);
    let client = project.mcp(&["--timeout-ms", "5000"]).await;
    client.ok("open", json!({ "url": site.url("/") })).await;
    let reply = client.call("act", json!({ "steps": [{ "do": "click", "target": "Save" }] })).await;
    reply.text.has("time ran out").has("GET /slow/40000");
}

#[tokio::test]
async fn the_probe_does_not_change_the_page() {
    let page = r#"<p id="out"></p><script>(async () => {
        class Socket extends EventSource {}
        const order = [];
        setTimeout((a, b) => order.push(a + b), 0, 1, 2);
        clearInterval(setTimeout(() => order.push('cancelled')));
        const rejected = new Promise((resolve) => addEventListener('unhandledrejection', (event) => { event.preventDefault(); resolve(true) }));
        fetch('http://[');
        const stream = new Socket('/events');
        stream.close();
        const checks = {
            native: /native code/.test(setTimeout) && fetch.name === 'fetch' && setTimeout.length === 1,
            subclass: stream instanceof Socket && new XMLHttpRequest().constructor === XMLHttpRequest && WebSocket.OPEN === 1,
            promise: fetch('/slow/1') instanceof Promise && fetch('/slow/1').constructor === Promise,
            unmarked: !Object.getOwnPropertyNames(window).some((name) => /portolan/i.test(name)) && Error.stackTraceLimit === 10,
            rejection: await rejected,
            timers: await new Promise((resolve) => setTimeout(() => resolve(order.join() === '3'), 20)),
        };
        out.textContent = 'failed: ' + Object.keys(checks).filter((name) => !checks[name]) + '.';
    })()</script>"#;
    open(&[("/", page)]).await.3.has("\"failed: .\"");
}
