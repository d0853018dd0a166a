//! What a `package.json` says: its name, dependencies, scripts and entry points.

use indexmap::IndexMap;
use serde_json::Value;

use crate::index::paths;
use crate::index::project::{FileId, Project};

#[derive(Debug)]
pub(crate) struct Package {
    pub folder: String,
    pub name: Option<String>,
    pub scripts: IndexMap<String, String>,
    /// Names and version ranges; not the peer dependencies, which mark a library.
    dependencies: IndexMap<String, String>,
    /// The fields that hold one text: `homepage`, `main`, `packageManager`.
    fields: IndexMap<String, String>,
    /// Subpaths (`.`, `./*`) and `#imports`, each with its targets under every condition.
    pub(super) subpaths: Vec<(String, Vec<String>)>,
}

impl Package {
    pub(super) fn read(project: &Project, file: FileId) -> Option<Self> {
        let json: Value = project.read_json(file)?;
        let texts = |value: &Value| -> IndexMap<String, String> {
            let entries = value.as_object().into_iter().flatten();
            entries.filter_map(|(key, value)| Some((key.clone(), value.as_str()?.to_owned()))).collect()
        };
        let mut subpaths = Vec::new();
        for map in [&json["exports"], &json["imports"]] {
            match map.as_object().filter(|map| map.keys().all(|key| key.starts_with(['.', '#']))) {
                Some(map) => subpaths.extend(map.iter().map(|(key, value)| (key.clone(), targets(value)))),
                None => subpaths.push((".".to_owned(), targets(map))),
            }
        }
        let fields = texts(&json);
        Some(Self {
            folder: paths::parent(project.path(file)).to_owned(),
            name: fields.get("name").cloned(),
            scripts: texts(&json["scripts"]),
            dependencies: texts(&json["dependencies"]).into_iter().chain(texts(&json["devDependencies"])).collect(),
            fields,
            subpaths,
        })
    }

    pub fn depends_on(&self, name: &str) -> bool {
        self.dependencies.contains_key(name)
    }

    /// The major version that the range of a dependency starts at.
    pub fn major_version(&self, name: &str) -> Option<u32> {
        let range = self.dependencies.get(name)?.trim_start_matches(['^', '~', '>', '=', 'v', ' ']);
        range.split(|c: char| !c.is_ascii_digit()).next()?.parse().ok()
    }

    pub fn field(&self, name: &str) -> Option<&str> {
        self.fields.get(name).map(String::as_str)
    }
}

fn targets(value: &Value) -> Vec<String> {
    match value {
        Value::String(target) => vec![target.clone()],
        Value::Array(choices) => choices.iter().flat_map(targets).collect(),
        Value::Object(conditions) => conditions.values().flat_map(targets).collect(),
        _ => Vec::new(),
    }
}
