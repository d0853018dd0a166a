//! The URL, file and secret guards, from a tool call to what a loopback server receives.

use axum::Router;
use axum::response::Redirect;
use axum::routing::get;
use serde_json::json;

use crate::support::{Project, Site, Text};

#[tokio::test]
async fn origin_rules_hold_for_redirects_frames_and_subrequests() {
    let other = Site::pages(&[("/{any}", "<h1>Elsewhere</h1>")]);
    let page = "<h1>Home</h1><img src='OTHER/image'><iframe src='OTHER/frame'></iframe><img src='/away'>
        <script>fetch('OTHER/fetch').catch(() => document.querySelector('h1').append(' alone'))</script>";
    let away = Router::new().route("/away", get(Redirect::temporary(&other.url("/redirected"))));
    let own = Site::new(&[("/", &page.replace("OTHER", &other.url("")))], away);
    let (own_origin, other_origin, any_but) = (own.url(""), other.url(""), format!("*,{}", own.url("")));
    for flags in [
        &["--allowed-origins", &own_origin][..],
        &["--blocked-origins", &other_origin],
        &["--block-private", "--allowed-origins", &any_but],
    ] {
        let client = Project::new(&[]).mcp(flags).await;
        client.ok("open", json!({"url": own.url("/")})).await.has("Home alone");
        client.fails("open", json!({"url": other.url("/direct")})).await.has("is refused");
        client.call("open", json!({"url": own.url("/away")})).await.text.lacks("Elsewhere");
        assert_eq!(other.requests("/").iter().map(|request| &request.path).collect::<Vec<_>>(), [""; 0], "{flags:?}");
    }
}

#[tokio::test]
async fn a_secret_reaches_the_server_and_no_reply_or_log() {
    let page =
        "<form action='/echo'><input name='key' aria-label='Key' oninput='console.error(btoa(this.value))'></form>";
    let site = Site::pages(&[
        ("/", page),
        ("/echo", "<script>document.write(new URL(location).searchParams.get('key'))</script>"),
    ]);
    let project = Project::new(&[("keys.env", "KEY='tr0ub4dor &3'")]);
    let client = project.mcp(&["--secrets", "keys.env", "--log", "trace"]).await;
    client.ok("open", json!({"url": site.url("/")})).await;
    let steps = json!([{"do": "type", "target": "Key", "text": "{{secret:KEY}}", "submit": true}]);
    let reply = client.ok("act", json!({"steps": steps})).await;
    assert_eq!(site.requests("/echo")[0].path, "/echo?key=tr0ub4dor+%263");
    reply.has("key={{secret:KEY}}").lacks("tr0ub4dor").lacks("dHIwdWI0ZG9y");
    client.log().has("TRACE").lacks("tr0ub4dor");
}

#[tokio::test]
async fn tools_keep_to_the_allowed_files() {
    let site = Site::pages(&[("/", "<input type='file' aria-label='Scan'>")]);
    let project = Project::new(&[("logo.png", "tracked"), (".env", "A=1"), ("../outside.txt", "x")]).committed();
    let client = project.mcp(&[]).await;
    client.ok("open", json!({"url": site.url("/")})).await;
    for (file, why) in [(".env", "dot files"), ("../outside.txt", "outside the workspace")] {
        client.fails("act", json!({"steps": [{"do": "upload", "target": "Scan", "files": [file]}]})).await.has(why);
    }
    client.fails("screenshot", json!({"path": "logo.png"})).await.has("git tracks it");
    assert_eq!(std::fs::read_to_string(project.root.join("logo.png")).unwrap(), "tracked");
}
