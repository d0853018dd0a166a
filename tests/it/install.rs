//! `install browser`, against a local stand-in for Chrome for Testing.

use std::io::{Cursor, Write};
use std::process::Command;

use axum::Router;
use axum::routing::get;
use serde_json::json;

use crate::support::{Output, Project, Site, Text};

fn archive(program: &str, says: &str) -> Vec<u8> {
    let mut zip = zip::ZipWriter::new(Cursor::new(Vec::new()));
    let options = zip::write::SimpleFileOptions::default().compression_method(zip::CompressionMethod::Stored);
    zip.start_file(format!("{program}-any/{program}"), options.unix_permissions(0o755)).unwrap();
    write!(zip, "#!/bin/sh\necho {says}\n").unwrap();
    zip.finish().unwrap().into_inner()
}

fn mirror(version: &str, shell: Vec<u8>) -> Site {
    let builds = |file: &str| {
        ["linux64", "linux-arm64", "mac-x64", "mac-arm64"].map(|platform| json!({"platform": platform, "url": file}))
    };
    let downloads = json!({"chrome-headless-shell": builds("/shell.zip"), "chrome": builds("/full.zip")});
    let list = json!({"channels": {"Stable": {"version": version, "downloads": downloads}}}).to_string();
    let files = Router::new().route("/shell.zip", get(async || shell));
    Site::new(&[("/list.json", &list)], files.route("/full.zip", get(async || archive("chrome", "full"))))
}

fn install(project: &Project, site: &Site, flags: &[&str]) -> Output {
    project.run(&[&["install", "browser", "--json", "--from", &site.url("/list.json")], flags].concat())
}

fn says(installed: &Output) -> String {
    Output::of(&mut Command::new(installed.json()["path"].as_str().unwrap())).stdout
}

#[test]
fn a_browser_is_downloaded_once_and_runs() {
    let (project, site) = (Project::new(&[]), mirror("1.0", archive("chrome-headless-shell", "shell")));
    assert_eq!(says(&install(&project, &site, &[])), "shell\n");
    assert_eq!(install(&project, &site, &[]).json()["downloaded"], false);
    assert_eq!(site.requests("/shell.zip").len(), 1);
    assert_eq!(says(&install(&project, &site, &["--full"])), "full\n");
}

#[test]
fn a_broken_download_keeps_the_old_browser_and_names_a_system_package() {
    let project = Project::new(&[]);
    let old = install(&project, &mirror("1.0", archive("chrome-headless-shell", "old")), &[]);
    let failed = install(&project, &mirror("2.0", b"<html>sign in to the network</html>".into()), &[]);
    assert_eq!((failed.code, &failed.json()["error"]["code"]), (1, &"download".into()));
    failed.stderr.has("cannot be unpacked").has("instead: `");
    assert_eq!(says(&old), "old\n");
    install(&project, &mirror("3.0", archive("chrome-headless-shell", "new")), &[]);
    assert_eq!(says(&old), "new\n");
}
