//! Network rules and the URL gate, each confirmed at the server; the logs; and traces.

use axum::Router;
use axum::http::StatusCode;
use axum::response::Redirect;
use axum::routing::{any, get};
use serde_json::{Value, json};

use crate::support::{Client, Project, Site, Text, packages};

const WORKER: &str =
    "onmessage = ({data}) => eval(data).then(postMessage, (error) => postMessage('failed ' + error.name))";
const SERVICE_WORKER: &str = "onactivate = (event) => event.waitUntil(clients.claim()); onfetch = (event) => event.respondWith(fetch(event.request))";
const PAGE: &str = r#"<title>App</title><h1>App</h1><script>
    const get = (url, init) => fetch(url, init).then(async (r) => `${r.status} ${await r.text()}`, () => "failed");
    const worker = new Worker("/worker.js");
    const inWorker = (code) => new Promise((done) => { worker.onmessage = ({data}) => done(data); worker.postMessage(code) });
    const load = (tag, src) => new Promise((done) =>
        document.body.append(Object.assign(document.createElement(tag), {src, onload: () => done("loaded"), onerror: () => done("failed")})));
    const inFrame = (url) => new Promise((done) => { onmessage = ({data}) => done(data); frames[0].postMessage(url, "*") });
</script>"#;
const FRAME: &str = "<script>onmessage = async ({data}) => parent.postMessage(await fetch(data).then((r) => r.text(), () => 'failed'), '*')</script>";

fn app(handlers: Router) -> Site {
    let pages =
        [("/", PAGE), ("/frame", FRAME), ("/worker.js", WORKER), ("/sw.js", SERVICE_WORKER), ("/api/items", "real")];
    Site::new(&pages, handlers)
}

async fn opened(site: &Site, flags: &[&str]) -> Client {
    let client = Project::new(&[]).mcp(flags).await;
    client.ok("open", json!({"url": site.url("/")})).await;
    client
}

async fn eval(client: &Client, js: &str) -> String {
    client.ok("act", json!({"steps": [{"do": "eval", "js": js}]})).await
}

fn mock(pattern: &str, body: &str) -> Value {
    json!({"action": "mock", "pattern": pattern, "body": body})
}

#[tokio::test]
async fn a_mock_answers_by_method_as_often_as_asked_and_never_for_a_document() {
    let site = app(Router::new());
    let client = opened(&site, &[]).await;
    let once = json!({"action": "mock", "pattern": "/api/*", "method": "post", "status": 503, "body": "busy", "times": 1, "delayMs": 150});
    client.ok("net", once).await;
    eval(&client, "get('/api/items')").await.has("200 real");
    let timed = "(async () => { const t = Date.now(); return await get('/api/items', {method: 'POST'}) + (Date.now() - t >= 150) })()";
    eval(&client, timed).await.has("503 busytrue");
    assert_eq!(site.requests("/api").len(), 1);
    eval(&client, "get('/api/items', {method: 'POST'})").await.has("200 real");
    client.ok("net", json!({"action": "status"})).await.has("used 1 of 1");
    client.ok("net", json!({"action": "requests"})).await.has("POST /api/items 503").has("(mocked)");

    client.ok("net", mock("*", "fake")).await;
    client.ok("open", json!({"url": site.url("/"), "fresh": true})).await.has("App");
    eval(&client, "get('/api/items')").await.has("200 fake");
    client.ok("open", json!({"url": site.url("/"), "session": "other"})).await;
    client
        .ok("act", json!({"session": "other", "steps": [{"do": "eval", "js": "get('/api/items')"}]}))
        .await
        .has("200 real");
    client.ok("net", json!({"action": "unmock", "session": "default"})).await.has("no rules");
    client
        .ok("act", json!({"session": "default", "steps": [{"do": "eval", "js": "get('/api/items')"}]}))
        .await
        .has("200 real");
}

#[tokio::test]
async fn rules_cover_running_frames_workers_and_service_workers_and_preflights() {
    let (site, other) = (app(Router::new()), app(Router::new()));
    let client = opened(&site, &[]).await;
    eval(&client, &format!("load('iframe', 'http://localhost:{}/frame')", other.port)).await;
    let controlled = "new Promise((done) => { navigator.serviceWorker.oncontrollerchange = () => done(1); navigator.serviceWorker.register('/sw.js') })";
    eval(&client, controlled).await;
    client.ok("net", mock("/api/items", "fake")).await;
    eval(&client, "get('/api/items')").await.has("200 fake");
    eval(&client, "inFrame('/api/items')").await.has("fake");
    eval(&client, "inWorker(`fetch('/api/items').then((r) => r.text())`)").await.has("fake");
    let across = format!(
        "get('{}', {{method: 'PUT', credentials: 'include', headers: {{'x-a': '1'}}}})",
        other.url("/api/items")
    );
    eval(&client, &across).await.has("200 fake");
    assert!(site.requests("/api").is_empty() && other.requests("/api").is_empty());
}

#[tokio::test]
async fn blocking_and_going_offline_keep_requests_from_the_server() {
    let site = app(Router::new());
    let client = opened(&site, &["--block=images"]).await;
    eval(&client, "load('img', '/one.png')").await.has("failed").lacks("! request");
    client.ok("net", json!({"action": "block", "pattern": "/api/"})).await.has(r#"block "images", stopped 1"#);
    eval(&client, "get('/api/items')").await.has("failed");
    client.ok("net", json!({"action": "requests"})).await.has("GET /api/items blocked");
    client.ok("net", json!({"action": "allow"})).await;
    client.ok("net", json!({"action": "offline"})).await;
    eval(&client, "get('/api/items').then((got) => got + navigator.onLine)").await.has("failedfalse");
    assert!(site.requests("/one.png").is_empty() && site.requests("/api").is_empty());
    client.ok("net", json!({"action": "online"})).await;
    eval(&client, "load('img', '/two.png').then(() => get('/api/items'))").await.has("200 real");
    assert_eq!(site.requests("/two.png").len(), 1);
}

#[tokio::test]
async fn each_preset_stops_its_own_kind() {
    let site = app(Router::new());
    let client = opened(&site, &[]).await;
    for (round, preset) in ["fonts", "media"].into_iter().enumerate() {
        client.ok("net", json!({"action": "allow"})).await;
        client.ok("net", json!({"action": "block", "pattern": preset})).await;
        let font = format!("new FontFace('f', 'url(/fonts{round})').load()");
        eval(&client, &format!("Promise.allSettled([{font}, load('video', '/media{round}')])")).await;
    }
    let reached = ["/fonts0", "/media0", "/fonts1", "/media1"].map(|path| !site.requests(path).is_empty());
    assert_eq!(reached, [false, true, true, false]);
}

#[tokio::test]
async fn injected_headers_reach_only_their_origin() {
    let other = app(Router::new());
    let away = other.url("/api/items");
    let site = app(Router::new().route("/away", get(async move || Redirect::temporary(&away))));
    let client = opened(&site, &[]).await;
    client.fails("net", json!({"action": "headers", "headers": {"x-a": "1\r\nx-b: 2"}})).await.has("newline");
    client.ok("net", json!({"action": "headers", "headers": {"X-Tenant": "acme"}})).await.has("x-tenant");
    eval(&client, &format!("Promise.all([get('/api/items'), get('/away'), get('{}')])", other.url("/api/items"))).await;
    assert_eq!(site.requests("/api")[0].header("x-tenant"), "acme");
    assert_eq!(other.requests("/api").iter().map(|request| request.header("x-tenant")).collect::<Vec<_>>(), ["", ""]);
}

#[tokio::test]
async fn origin_settings_hold_for_redirects_frames_workers_popups_and_sockets() {
    let outside = app(Router::new());
    let url = outside.url("/api/items");
    let away = url.clone();
    let site = app(Router::new().route("/away", get(async move || Redirect::temporary(&away))));
    let (own, theirs) = (format!("127.0.0.1:{}", site.port), format!("127.0.0.1:{}", outside.port));
    let settings = [
        vec![format!("--allowed-origins={own}")],
        vec![format!("--blocked-origins={theirs}")],
        vec!["--block-private".into(), format!("--allowed-origins=*,{own}")],
    ];
    for flags in settings {
        let client = opened(&site, &flags.iter().map(String::as_str).collect::<Vec<_>>()).await;
        let socket = format!("(async () => new WebSocket('ws://{theirs}/socket'))()");
        eval(&client, "get('/api/items')").await.has("200 real");
        eval(&client, &format!("Promise.all([get('{url}'), get('/away'), load('iframe', '{url}')])"))
            .await
            .has("refused");
        eval(&client, &format!("inWorker(`fetch('{url}', {{mode: 'no-cors'}})`)")).await.has("failed TypeError");
        eval(&client, &format!("inWorker(`{socket}`)")).await.has("failed SecurityError");
        eval(&client, &format!("{socket}.catch((error) => error.name)")).await.has("SecurityError");
        eval(&client, &format!("new Promise((done) => new WebSocket('ws://{own}/socket').onerror = () => done(1))"))
            .await;
        eval(&client, &format!("void open('{url}')")).await.has("refused");
        client.fails("open", json!({"url": site.url("/away")})).await.has("allowed_origins");
    }
    assert_eq!(site.requests("/socket").len(), 3);
    assert!(outside.requests("/").is_empty(), "{:?}", outside.requests("/"));
}

#[tokio::test]
async fn logs_put_failures_first_mask_credentials_and_say_what_they_dropped() {
    let broken = any(async || (StatusCode::INTERNAL_SERVER_ERROR, r#"{"error":"boom","access_token":"tok-answer"}"#));
    let site = app(Router::new().route("/api/broken", broken));
    let client = opened(&site, &[]).await;
    let init = "{method: 'POST', headers: {authorization: 'Bearer tok-header'}, body: 'user=ann&password=tok-body'}";
    eval(&client, &format!("get('/api/items').then(() => get('/api/broken?token=tok-query', {init}))")).await;
    let failures = client.ok("net", json!({"action": "requests"})).await;
    failures.has("POST /api/broken?token=*** 500").lacks("/api/items").has("not shown");
    assert_eq!(client.ok("net", json!({"all": true})).await.lines().next(), failures.lines().next());
    let id = failures[1..].split(' ').next().unwrap();
    client.ok("net", json!({"id": id})).await.has("boom").has("user=ann").has("authorization").lacks("tok-");

    eval(&client, "(() => { console.error('first'); for (let i = 0; i < 3000; i++) console.log('line', i) })()").await;
    client.ok("net", json!({"action": "console"})).await.has("\"first\"").lacks("\"line").has("dropped 2001");
    client.ok("net", json!({"action": "console", "all": true})).await.has("line 2999").has("did not fit");
    client.ok("net", json!({"action": "clear"})).await;
    client.ok("net", json!({"action": "console", "all": true})).await.has("no messages");
}

#[tokio::test]
async fn a_trace_plays_back_in_playwright_and_holds_no_credentials() {
    let page = r#"<button onclick="fetch('/api/name', {method: 'POST', body: 'q=1', headers: {authorization: 'tok' + '-header'}})
        .then(async (r) => this.textContent = await r.text())">Load</button>"#;
    let start = get(async || ([("set-cookie", "sid=tok-cookie")], Redirect::temporary("/page")));
    let site = Site::new(&[("/page", page), ("/api/name", "Recorded")], Router::new().route("/start", start));
    let (project, url) = (Project::new(&[]), site.url("/start"));
    let client = project.mcp(&[]).await;
    client.ok("net", json!({"action": "trace"})).await.has("started");
    client.ok("open", json!({"url": url})).await;
    client.ok("act", json!({"steps": [{"do": "click", "target": "Load"}]})).await;
    let stopped = client.ok("net", json!({"action": "trace", "path": "out/run"})).await;
    let files: Vec<String> =
        stopped.lines().filter_map(|line| serde_json::from_str(line.strip_prefix("saved ")?).ok()).collect();
    let [har, html, performance] = [0, 1, 2].map(|index| std::fs::read_to_string(&files[index]).unwrap());
    assert!([&har, &html, &performance].iter().all(|text| !text.contains("tok-")));
    assert_eq!(html.matches("data:image/jpeg;base64,/9j/").count(), 2);
    assert!(serde_json::from_str::<Value>(&performance).unwrap()["traceEvents"].as_array().unwrap().len() > 10);

    let served = site.requests("/").len();
    let script = r#"const page = await browser.newPage();
        await page.routeFromHAR(args[0]);
        await page.goto(args[1]);
        await page.getByText("Load").click();
        console.log(await page.getByText("Recorded").textContent());"#;
    packages::playwright(script, &[&files[0], &url]).has("Recorded");
    assert!(site.requests("/")[served..].iter().all(|request| request.path == "/favicon.ico"));
}
