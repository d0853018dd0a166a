//! Each case is one file, and what its `result` comes to.

use super::Evaluator;
use crate::index::on_workers;
use crate::index::project::Project;

#[track_caller]
fn check(path: &str, source: &str, expected: &[&str]) {
    let found = on_workers(|| {
        let project = Project::inline(&[(path, source)]);
        let eval = Evaluator::new(&project);
        let items = eval.items(&eval.name(project.find(path).unwrap(), "result"));
        items.iter().filter_map(|item| eval.text(item)).collect::<Vec<_>>()
    });
    assert_eq!(found.unwrap(), expected, "{source}");
}

#[test]
fn a_hole_in_a_pattern_skips_an_item() {
    check("a.js", "const result = Object.entries({ users: '/people' }).map(([, path]) => path)", &["/people"]);
}

#[test]
fn text_methods_work_as_in_javascript() {
    for (code, expected) in [
        (r"'/a/b'.replace(/\//, '')", "a/b"),
        ("'/A/a'.replace(/a/gi, 'x')", "/x/x"),
        ("'/u/:id'.replace(':id', '$id')", "/u/$id"),
        ("'ab'.replace(/(a)/, '$1_$&$$$2')", "a_a$$2b"),
        ("'/ü/x'.slice(3)", "x"),
    ] {
        check("a.js", &format!("const result = {code}"), &[expected]);
    }
}

#[test]
fn continue_skips_the_rest_of_its_round() {
    check("a.js", "const result = []\nfor (const p of ['a', 'b']) { if (p === 'a') continue; result.push(p) }", &["b"]);
    let python = "result = []\nfor p in ['', 'b']:\n    if not p:\n        continue\n    result.append(p)\n";
    check("a.py", python, &["b"]);
}

#[test]
fn a_json_file_is_read_once() {
    let project = Project::inline(&[("a.json", "{}")]);
    let (eval, file) = (Evaluator::new(&project), super::Value::File(project.find("a.json").unwrap()));
    assert!(eval.force(&file).same(&eval.force(&file)));
}

#[test]
fn flattening_long_lists_of_long_lists_ends() {
    let rows = "row,\n".repeat(19_000);
    check("a.js", &format!("const row = [{}]\nconst result = [{rows}].flat()", "1,\n".repeat(19_000)), &[]);
}
