//! Holds the source to the table of modules in `docs/architecture.md`, and forbids circles of imports.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::path::Path;

use petgraph::algo::tarjan_scc;
use petgraph::graphmap::DiGraphMap;
use syn::visit::Visit;

type Names = Vec<String>;

/// What one file mentions, outside its tests.
#[derive(Default)]
struct Module {
    children: Names,
    /// By the name that each gets here.
    imports: HashMap<String, Names>,
    paths: Vec<Names>,
}

fn is_for_tests(attributes: &[syn::Attribute]) -> bool {
    let lists = attributes.iter().filter_map(|attribute| attribute.meta.require_list().ok());
    lists.into_iter().any(|list| list.path.is_ident("cfg") && list.tokens.to_string() == "test")
}

impl Module {
    fn add_imports(&mut self, mut path: Names, tree: &syn::UseTree) {
        let (name, known_as) = match tree {
            syn::UseTree::Path(step) => {
                return self.add_imports([path, vec![step.ident.to_string()]].concat(), &step.tree);
            }
            syn::UseTree::Group(group) => {
                return group.items.iter().for_each(|tree| self.add_imports(path.clone(), tree));
            }
            syn::UseTree::Glob(_) => return self.paths.push(path),
            syn::UseTree::Name(name) => (&name.ident, &name.ident),
            syn::UseTree::Rename(rename) => (&rename.ident, &rename.rename),
        };
        path.push(name.to_string());
        self.paths.push(path.clone());
        self.imports.insert(known_as.to_string(), path);
    }
}

impl Visit<'_> for Module {
    fn visit_item_mod(&mut self, item: &syn::ItemMod) {
        if item.content.is_none() && !is_for_tests(&item.attrs) {
            self.children.push(item.ident.to_string());
        }
    }

    fn visit_item_use(&mut self, item: &syn::ItemUse) {
        if !is_for_tests(&item.attrs) {
            self.add_imports(Vec::new(), &item.tree);
        }
    }

    fn visit_path(&mut self, path: &syn::Path) {
        if path.segments.len() > 1 {
            self.paths.push(path.segments.iter().map(|segment| segment.ident.to_string()).collect());
        }
        syn::visit::visit_path(self, path);
    }
}

struct Source(BTreeMap<Names, Module>);

impl Source {
    fn read() -> Self {
        let (mut modules, mut to_read) = (BTreeMap::new(), vec![Names::new()]);
        while let Some(name) = to_read.pop() {
            let stem = Path::new(env!("CARGO_MANIFEST_DIR")).join("src").join(name.join("/"));
            let files = [stem.join("main.rs"), stem.join("mod.rs"), stem.with_extension("rs")];
            let text = files.iter().find_map(|file| std::fs::read_to_string(file).ok()).unwrap();
            let mut module = Module::default();
            module.visit_file(&syn::parse_file(&text).unwrap());
            to_read.extend(module.children.iter().map(|child| [&name[..], std::slice::from_ref(child)].concat()));
            modules.insert(name, module);
        }
        Self(modules)
    }

    /// The module that defines what the path names, through any re-exports.
    fn home_of(&self, mut at: Names, path: &[String]) -> Names {
        for (index, name) in path.iter().enumerate() {
            let module = &self.0[&at];
            match (name.as_str(), module.imports.get(name)) {
                ("crate", _) => at.clear(),
                ("super", _) => _ = at.pop(),
                ("self", _) => {}
                _ if module.children.contains(name) => at.push(name.clone()),
                (_, Some(import)) if import[0] != *name => {
                    return self.home_of(at, &[import, &path[index + 1..]].concat());
                }
                _ => break,
            }
        }
        at
    }

    /// Which module uses which of its siblings. A folder counts as one, with all that is in it.
    fn uses(&self) -> BTreeSet<(String, String)> {
        let mentions = self.0.iter().flat_map(|(user, module)| module.paths.iter().map(move |path| (user, path)));
        let between_siblings = |(user, path): (&Names, &Names)| {
            let home = self.home_of(user.clone(), path);
            let depth = user.iter().zip(&home).position(|(ours, theirs)| ours != theirs)?;
            Some((user[..=depth].join("/"), home[..=depth].join("/")))
        };
        mentions.filter_map(between_siblings).collect()
    }
}

#[test]
fn a_module_uses_only_those_in_rows_above_its_own_and_no_imports_run_in_a_circle() {
    let table = include_str!("../../docs/architecture.md").split_once("| `src/` | Job |").unwrap().1;
    let mut rows = BTreeMap::new();
    for (row, line) in table.lines().skip(2).take_while(|line| line.starts_with('|')).enumerate() {
        let names = line.split('|').nth(1).unwrap().split(',');
        rows.extend(names.map(|name| (name.trim_matches([' ', '`', '/']).trim_end_matches(".rs"), row)));
    }
    let source = Source::read();
    assert_eq!(
        source.0[&Names::new()].children.iter().map(String::as_str).collect::<BTreeSet<_>>(),
        rows.keys().copied().collect()
    );

    let uses = source.uses();
    assert!(uses.contains(&("actors/session".into(), "actors/registry".into())), "the source was not understood");
    let upward: Vec<_> =
        uses.iter().filter(|(user, used)| rows.get(&**user).is_some_and(|&row| row <= rows[&**used])).collect();
    let graph = DiGraphMap::<&str, ()>::from_edges(uses.iter().map(|(user, used)| (&**user, &**used)));
    let within = |circle: &Vec<&str>| {
        let edges = uses.iter().filter(|(user, used)| circle.contains(&&**user) && circle.contains(&&**used));
        edges.map(|(user, used)| format!("{user} -> {used}")).collect::<Vec<_>>()
    };
    let circles: Vec<_> = tarjan_scc(&graph).iter().filter(|circle| circle.len() > 1).map(within).collect();
    assert!(
        upward.is_empty() && circles.is_empty(),
        "uses a row that is not above it: {upward:?}\ncircles: {circles:#?}"
    );
}
