//! The import aliases that hold in a folder: those of `tsconfig.json`, of the bundler's settings, and the ones that
//! frameworks bring with them.

use std::collections::{BTreeMap, HashSet};

use indexmap::IndexMap;
use serde::Deserialize;

use super::Package;
use crate::index::code::DEFAULT;
use crate::index::eval::{Evaluator, Value, workspace_path};
use crate::index::paths;
use crate::index::project::{FileId, Project};

/// A specifier with at most one `*`, and the workspace paths that it stands for.
pub(super) type Alias = (String, Vec<String>);

const BUNDLERS: [&str; 8] = ["vite", "webpack", "rsbuild", "svelte", "nuxt", "astro", "craco", "vue"];

/// The aliases of each folder that has some, the most specific first.
pub(super) fn read(project: &Project, packages: &[Package]) -> BTreeMap<String, Vec<Alias>> {
    let mut by_folder = BTreeMap::<String, Vec<Alias>>::new();
    let eval = Evaluator::new(project);
    for file in project.files() {
        let path = project.path(file);
        let (folder, name) = (paths::parent(path), paths::name(path));
        let aliases = if name.ends_with(".json") && (name.starts_with("tsconfig") || name == "jsconfig.json") {
            tsconfig(project, packages, file)
        } else if name.split_once(".config.").is_some_and(|(tool, _)| BUNDLERS.contains(&tool)) {
            bundler(&eval, file, folder)
        } else {
            continue;
        };
        by_folder.entry(folder.to_owned()).or_default().extend(aliases);
    }
    for package in packages {
        by_folder.entry(package.folder.clone()).or_default().extend(conventions(package));
    }
    for aliases in by_folder.values_mut() {
        aliases.sort_by_key(|(pattern, _)| std::cmp::Reverse(pattern.find('*').unwrap_or(usize::MAX)));
        let mut seen = HashSet::new();
        aliases.retain(|alias| seen.insert(alias.clone()));
    }
    by_folder
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Tsconfig {
    extends: serde_json::Value,
    compiler_options: CompilerOptions,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct CompilerOptions {
    base_url: Option<String>,
    paths: Option<IndexMap<String, Vec<String>>>,
}

fn tsconfig(project: &Project, packages: &[Package], file: FileId) -> Vec<Alias> {
    let (mut base, mut mapped) = (None, None);
    let (mut pending, mut seen) = (vec![file], HashSet::new());
    while let Some(file) = pending.pop() {
        let Some(config) = seen.insert(file).then(|| project.read_json::<Tsconfig>(file)).flatten() else { continue };
        let folder = paths::parent(project.path(file));
        base = base.or_else(|| paths::resolve(folder, config.compiler_options.base_url.as_ref()?));
        mapped = mapped.or(config.compiler_options.paths.map(|mapped| (folder, mapped)));
        let parents = config.extends.as_array().map_or(std::slice::from_ref(&config.extends), Vec::as_slice);
        pending.extend(parents.iter().filter_map(|parent| extended(project, packages, folder, parent.as_str()?)));
    }
    let mut aliases = Vec::new();
    if let Some((folder, mapped)) = mapped {
        let folder = base.as_deref().unwrap_or(folder);
        for (pattern, targets) in mapped {
            aliases.push((pattern, targets.iter().filter_map(|target| paths::resolve(folder, target)).collect()));
        }
    }
    aliases.extend(base.map(|base| ("*".to_owned(), vec![paths::join(&base, "*")])));
    aliases
}

fn extended(project: &Project, packages: &[Package], folder: &str, specifier: &str) -> Option<FileId> {
    let in_package =
        |package: &Package| paths::resolve(&package.folder, specifier.strip_prefix(package.name.as_ref()?)?);
    let path = if specifier.starts_with('.') {
        paths::resolve(folder, specifier)
    } else {
        packages.iter().find_map(in_package)
    }?;
    ["", ".json", "/tsconfig.json"].iter().find_map(|ending| project.find(&format!("{path}{ending}")))
}

fn bundler<'p>(eval: &Evaluator<'p>, file: FileId, folder: &str) -> Vec<Alias> {
    let config = eval.settings(&eval.export(file, DEFAULT));
    let places = [
        "alias",
        "resolve.alias",
        "kit.alias",
        "vite.resolve.alias",
        "webpack.alias",
        "configureWebpack.resolve.alias",
    ];
    let mut pairs: Vec<(String, Value<'p>)> = Vec::new();
    for table in places.map(|place| eval.path(&config, place)) {
        pairs.extend(eval.entries(&table).into_iter().map(|(key, value)| (key.to_string(), value)));
        for entry in eval.items(&table) {
            pairs.extend(eval.text_at(&entry, "find").map(|find| (find, eval.field(&entry, "replacement"))));
        }
    }
    let mut aliases = Vec::new();
    for (name, target) in pairs {
        let Some(target) = eval.text(&target).and_then(|target| workspace_path(folder, &target)) else { continue };
        aliases.extend(prefix(name.trim_end_matches(['/', '*', '$']), vec![target.trim_end_matches("/*").to_owned()]));
    }
    aliases
}

/// The settings that define these are generated, and so are missing from a fresh checkout.
fn conventions(package: &Package) -> Vec<Alias> {
    let inside =
        |folders: &[&str]| folders.iter().filter_map(|folder| paths::resolve(&package.folder, folder)).collect();
    let sources = ["src", "app", "", "resources/js"];
    let names: [(&str, &[&str]); 7] = [
        ("@", &sources),
        ("~", &sources),
        ("~~", &[""]),
        ("@@", &[""]),
        ("$lib", &["src/lib"]),
        ("#shared", &["shared"]),
        ("src", &["src"]),
    ];
    names.into_iter().flat_map(|(name, folders)| prefix(name, inside(folders))).collect()
}

fn prefix(name: &str, folders: Vec<String>) -> [Alias; 2] {
    let below = folders.iter().map(|folder| paths::join(folder, "*")).collect();
    [(format!("{name}/*"), below), (name.to_owned(), folders)]
}
