//! `affected` on real git repositories.

use serde_json::{Value, json};

use crate::support::{Project, Text};

const BADGE: &str = "export const Badge = () => <b>New</b>;\n";

/// A Next.js app of 16 pages, of which `/a` and `/b` show a badge.
fn app() -> Project {
    let project = Project::new(&[
        ("package.json", r#"{"dependencies": {"next": "15"}}"#),
        (".gitignore", ".env\n"),
        (".env", "PORT=3000\n"),
        ("app/layout.tsx", "import './all.css';\nexport default ({ children }) => <body>{children}</body>;\n"),
        ("app/all.css", "body { margin: 0 }\n"),
        ("parts/Badge.tsx", BADGE),
        ("parts/Card.tsx", "import { Badge } from './Badge';\nexport const Card = () => <Badge />;\n"),
        ("app/a/page.tsx", "import { Card } from '../../parts/Card';\nexport default () => <Card />;\n"),
        ("app/b/page.tsx", "import { Badge } from '../../parts/Badge';\nexport default () => <Badge />;\n"),
    ]);
    (0..14).for_each(|n| project.write(format!("app/p{n}/page.tsx"), "export default () => <p />;\n"));
    project.committed()
}

fn routes(list: &Value) -> Vec<&str> {
    list.as_array().unwrap().iter().map(|route| route["route"].as_str().unwrap()).collect()
}

#[test]
fn staged_unstaged_untracked_and_deleted_files_all_count() {
    let project = app();
    project.ok(&["affected"]).has("nothing has changed");
    project.write("parts/Badge.tsx", BADGE.replace("New", "Old"));
    let found = project.json(&["affected"]);
    assert_eq!(routes(&found["routes"]), ["/b", "/a"]);
    assert_eq!(found["routes"][0], json!({"route": "/b", "app": ".", "because": ["parts/Badge.tsx"]}));

    project.git(&["add", "-A"]);
    project.write("app/new/page.tsx", "export default () => <p />;");
    project.git(&["rm", "-q", "app/p0/page.tsx"]);
    let found = project.json(&["affected"]);
    assert_eq!((routes(&found["routes"]), routes(&found["removed"])), (vec!["/new", "/b", "/a"], vec!["/p0"]));
    assert_eq!(routes(&project.json(&["affected", "app/p0/page.tsx"])["removed"]), ["/p0"]);
}

#[test]
fn since_counts_this_branchs_commits_alone() {
    let main = app();
    main.git(&["branch", "-M", "trunk"]);
    let branch = main.worktree("feature");
    main.write("app/p1/page.tsx", "export default () => <h1 />;");
    main.git(&["commit", "-qam", "elsewhere"]);
    branch.write("parts/Card.tsx", "export const Card = () => <i />;");
    branch.git(&["commit", "-qam", "here"]);
    assert_eq!(branch.json(&["affected"])["routes"], json!([]));
    assert_eq!(routes(&branch.json(&["affected", "--since", "trunk"])["routes"]), ["/a"]);
    let unknown = branch.run(&["affected", "--since", "nope"]);
    assert_eq!(unknown.code, 2);
    unknown.stderr.has("\"nope\" names no commit");
}

#[test]
fn a_global_style_is_summed_up() {
    let project = app();
    project.write("app/all.css", "body { margin: 1px }");
    let found = project.json(&["affected"]);
    assert_eq!((routes(&found["routes"]).len(), found["shared"][0]["routes"].as_array().unwrap().len()), (3, 16));
    project.ok(&["affected"]).has("app/all.css is in the layout of 16 routes");
}

#[test]
fn named_files_need_no_git() {
    let project = app();
    std::fs::remove_dir_all(project.root.join(".git")).unwrap();
    project.run(&["affected"]).stderr.has("not a git worktree").has("name the files");
    assert_eq!(routes(&project.json(&["affected", "parts/Card.tsx"])["routes"]), ["/a"]);
    assert_eq!(routes(&project.json(&["affected", "parts"])["routes"]), ["/a", "/b"]);
    project.run(&["affected", "parts/Nope.tsx"]).stderr.has("there is no file");
    project.run(&["affected", "../other.tsx"]).stderr.has("outside the workspace");
}

#[test]
fn no_filter_runs_and_line_ends_are_no_change() {
    let project = app();
    project.write(".git/info/attributes", "*.tsx filter=mark\n");
    project.git(&["config", "filter.mark.clean", "touch ran; cat"]);
    project.git(&["config", "core.fsmonitor", "touch ran"]);
    project.write("parts/Badge.tsx", BADGE.replace('\n', "\r\n"));
    project.write("app/p2/page.tsx", "export default () => <h1 />;");
    assert_eq!(routes(&project.json(&["affected"])["routes"]), ["/p2"]);
    assert!(!project.root.join("ran").exists());
}
