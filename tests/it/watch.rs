//! The live index of `portolan mcp` and `portolan index --watch`.

use std::fs;
use std::io::{BufRead, BufReader};
use std::process::Stdio;

use serde_json::{Value, json};

use crate::index::listed;
use crate::support::{Client, Project};

fn page(id: &str) -> String {
    format!("export default () => <p data-testid=\"{id}\"/>")
}

fn next_app() -> Project {
    Project::new(&[("next.config.js", ""), ("pages/first.jsx", &page("first"))])
}

async fn routes(client: &Client) -> String {
    client.ok("map", json!({"limit": 50})).await
}

#[tokio::test]
async fn what_is_saved_just_before_a_call_is_found_by_it() {
    let project = next_app();
    let client = project.mcp(&[]).await;
    assert!(routes(&client).await.contains("/first"));
    for round in 0..10 {
        project.write(format!("pages/new{round}/deep/index.jsx"), page("new"));
        assert!(routes(&client).await.contains(&format!("/new{round}/deep")));
        // As editors save: a draft, renamed over the file.
        project.write("pages/first.jsx.tmp", page(&format!("saved-{round}")));
        fs::rename(project.root.join("pages/first.jsx.tmp"), project.root.join("pages/first.jsx")).unwrap();
        let ids = client.ok("map", json!({"kind": "testid", "limit": 50})).await;
        assert!(ids.contains(&format!("saved-{round}")), "{ids}");
    }
    client.close().await;
}

#[tokio::test]
async fn a_branch_switch_of_2000_files_leaves_the_index_equal_to_a_fresh_one() {
    let project = next_app().committed();
    project.git(&["switch", "-qc", "large"]);
    for number in 0..2000 {
        project.write(format!("parts/{}/p{number}.jsx", number % 50), page(&format!("part-{number}")));
    }
    project.write("pages/second.jsx", "export { default } from '../parts/49/p1999'");
    project.git(&["rm", "-q", "pages/first.jsx"]);
    project.git(&["add", "-A"]);
    project.git(&["commit", "-qm", "Grow"]);
    project.git(&["switch", "-q", "main"]);
    let client = project.mcp(&[]).await;
    assert!(routes(&client).await.contains("/first"));
    project.git(&["switch", "-q", "large"]);
    let live = routes(&client).await;
    assert!(live.contains("/second") && !live.contains("/first"), "{live}");
    // Another process finds nothing left to do, and making it all again changes nothing.
    assert_eq!(project.json(&["index"])["parsed"], 0);
    let left = listed(&project, "testid");
    assert!(left.contains(&"/second parts/49/p1999.jsx:1".to_owned()));
    project.ok(&["index", "--force"]);
    assert_eq!(listed(&project, "testid"), left);
    client.close().await;
}

#[tokio::test]
async fn two_servers_share_an_index_and_one_goes_on_when_the_other_dies() {
    let project = next_app();
    let (first, second) = (project.mcp(&[]).await, project.mcp(&[]).await);
    tokio::join!(routes(&first), routes(&second));
    project.write("pages/both.jsx", page("both"));
    let replies = tokio::join!(routes(&first), routes(&second));
    assert!(replies.0.contains("/both") && replies.1.contains("/both"), "{replies:?}");
    project.write("pages/after.jsx", page("after"));
    first.kill().await;
    assert!(routes(&second).await.contains("/after"));
    second.close().await;
}

#[test]
fn index_watch_reports_each_change_without_being_asked() {
    let project = next_app();
    let mut watcher = project.command(&["index", "--watch", "--json"]).stdout(Stdio::piped()).spawn().unwrap();
    let lines = BufReader::new(watcher.stdout.take().unwrap()).lines();
    let mut files = lines.map(|line| serde_json::from_str::<Value>(&line.unwrap()).unwrap()["files"].as_u64().unwrap());
    assert_eq!(files.next(), Some(2));
    project.write("pages/second.jsx", page("second"));
    assert!(files.any(|files| files == 3));
    fs::remove_dir_all(project.root.join("pages")).unwrap();
    assert!(files.any(|files| files == 1));
    watcher.kill().unwrap();
    watcher.wait().unwrap();
}
