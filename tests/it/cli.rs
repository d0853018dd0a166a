//! The command line's conventions: exit codes, JSON errors, settings, completions.

use crate::support::{Output, Project, Text};

#[test]
fn a_wrong_call_exits_with_2_and_names_the_nearest_flag() {
    let output = Project::new(&[]).run(&["mcp", "--json", "--base-uri", "x"]);
    assert_eq!((output.code, &output.json()["error"]["code"]), (2, &"invalid_argument".into()));
    output.json()["error"]["hint"].as_str().unwrap().has("--base-url");
}

#[test]
fn a_wrong_setting_exits_with_2_and_names_its_source() {
    let project = Project::new(&[]);
    let output = Output::of(project.command(&["mcp", "--json"]).env("PORTOLAN_SUBMIT_GUARD", "never"));
    assert_eq!((output.code, &output.json()["error"]["code"]), (2, &"invalid_settings".into()));
    output.stderr.has("PORTOLAN_SUBMIT_GUARD must be one of remote, always, off");
}

#[test]
fn a_repositorys_file_cannot_pick_the_browser() {
    let output =
        Project::new(&[("portolan.toml", "browser = './evil'")]).run(&["mcp", "--no-semantic", "--headed", "off"]);
    assert_eq!((output.code, output.stdout.as_str()), (0, ""));
    output.stderr.has("`browser` in").has("is ignored");
}

#[test]
fn completions_know_commands_and_settings() {
    for shell in ["bash", "zsh", "fish"] {
        Project::new(&[]).ok(&["completions", shell]).has("mcp").has("base-url");
    }
}

#[test]
fn bench_reports_figures_with_their_goals() {
    let report = Project::new(&[]).json(&["bench", "startup", "--quick"]);
    let first = &report["topics"][0]["figures"][0];
    assert!(first["value"].as_f64().unwrap() > 0.0 && first["goal"]["at_most"] == 20.0, "{report}");
}

#[test]
fn an_empty_name_removes_no_profile() {
    Project::new(&[]).run(&["profiles", "remove", ""]).stderr.has("name is empty");
}
