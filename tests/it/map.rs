//! `index`, `map` and `browser_map`, and how a call picks its worktree.

use serde_json::json;

use crate::support::{Project, Text};

/// A small Next.js app that is set to a port on which nothing listens.
pub fn next_app() -> Project {
    let page = "export default function Page() { return <main /> }";
    Project::new(&[
        ("package.json", r#"{"scripts": {"dev": "next dev -p 29876"}, "dependencies": {"next": "15"}}"#),
        ("app/page.tsx", page),
        ("app/settings/page.tsx", page),
        ("app/users/[id]/page.tsx", page),
    ])
}

#[test]
fn index_parses_only_what_changed() {
    let project = next_app();
    let first = project.json(&["index"]);
    assert_eq!((&first["apps"][0]["root"], &first["apps"][0]["dev_port"]), (&json!("."), &json!(29876)));
    assert_eq!(project.json(&["index"])["parsed"], 0);
    project.write("app/help/page.tsx", "export default function Help() { return <p /> }");
    assert_eq!(project.json(&["index"])["parsed"], 1);
    project.ok(&["index", "--force"]).has("next").lacks(" 0 parsed");
}

#[test]
fn map_gives_a_link_where_no_parameter_is_missing() {
    let project = next_app();
    let listed = project.json(&["map"]);
    let urls: Vec<_> = listed["hits"].as_array().unwrap().iter().map(|hit| hit["url"].as_str()).collect();
    assert_eq!(urls, [Some("http://localhost:29876/"), Some("http://localhost:29876/settings"), None]);
    let found = project.json(&["map", "settings", "--base-url", "shop.test/eu"]);
    assert_eq!(found["hits"][0]["url"], "http://shop.test/eu/settings");
    assert_eq!(project.json(&["map", "xyzzy"])["hits"], json!([]));
    project.ok(&["map", "--limit", "1"]).has("ROUTE").has("app/page.tsx:1").has("+2 more");
    assert_eq!(project.run(&["map", "--kind", "page"]).code, 2);
}

#[tokio::test]
async fn a_route_saved_just_before_a_call_is_found() {
    let project = next_app();
    let client = project.mcp(&[]).await;
    client.ok("map", json!({})).await.has("route /users/:id").lacks("/invoices");
    project.write("app/invoices/page.tsx", "export default function Page() { return <p /> }");
    client.ok("map", json!({"query": "invoices"})).await.has("/invoices");
}

#[tokio::test]
async fn a_call_picks_its_worktree_and_the_reply_names_it_when_it_changes() {
    let main = next_app().committed();
    let feature = main.worktree("feature");
    feature.write("app/beta/page.tsx", "export default function Page() { return <p /> }");
    let client = main.mcp(&[]).await;
    client.ok("map", json!({})).await.has("worktree app-").lacks("/beta");
    client.ok("map", json!({"workspace": feature.root})).await.has("worktree feature-").has("/beta");
    client.ok("map", json!({})).await.lacks("worktree").has("/beta");
    client.fails("map", json!({"workspace": main.root.parent()})).await.has("neither a git worktree");
}

#[tokio::test]
async fn a_long_list_fits_the_reply_and_says_what_is_left() {
    let project = next_app();
    for number in 0..60 {
        project.write(format!("app/report{number}/page.tsx"), "export default function Page() { return <p /> }");
    }
    let reply = project.mcp(&["--max-reply-bytes", "900"]).await.ok("map", json!({})).await;
    assert!(reply.len() <= 900 && reply.ends_with(" ms)"), "{reply}");
    reply.has("more; narrow it");
}
