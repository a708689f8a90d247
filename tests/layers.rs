//! Imports run one way. These tests read the paths that each crate's source names.
//!
//! The modules in a folder, and its `mod.rs` as one more, must not use each other in a cycle. A
//! module counts with all that is inside it, and a re-exported name counts for the module that
//! defines it. Code under `#[cfg(test)]` is left out.

use proc_macro2::{Delimiter, TokenStream, TokenTree};
use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

/// The root files of the crates. They may have no cycle, and put their modules in layers.
const CRATES: &[&str] = &["src/lib.rs", "cli/src/main.rs", "cli/agent/src/lib.rs"];

/// The library's folders that put their modules in layers too, as does each folder inside them.
const LAYERED_FOLDERS: &[&str] = &["hooks", "gpu", "driver"];

/// The segments of a path. For a module they begin below the crate.
type Segments = Vec<String>;

/// What one module's own source says.
#[derive(Default)]
struct Module {
    file: PathBuf,
    /// Every path in it, as written.
    paths: Vec<Segments>,
    /// The paths of its `use` items, by the names that they bind.
    imports: BTreeMap<String, Segments>,
}

/// One module's mention of something in another.
struct Use<'a> {
    from: &'a [String],
    to: Segments,
    /// The file and the path, for a message.
    place: String,
}

#[derive(Default)]
struct Crate(BTreeMap<Segments, Module>);

fn is(token: Option<&TokenTree>, text: &str) -> bool {
    token.is_some_and(|token| !matches!(token, TokenTree::Group(_)) && token.to_string() == text)
}

fn inside(token: Option<&TokenTree>, delimiter: Delimiter) -> Option<Vec<TokenTree>> {
    let Some(TokenTree::Group(group)) = token else { return None };
    (group.delimiter() == delimiter).then(|| group.stream().into_iter().collect())
}

fn joined(start: &[String], rest: &[String]) -> Segments {
    [start, rest].concat()
}

/// Reads a path, or a tree of them as in `use`. It gives each with its last name or alias, and
/// the tokens that follow.
fn read_tree(
    mut path: Segments,
    mut tokens: &[TokenTree],
) -> (Vec<(String, Segments)>, &[TokenTree]) {
    while let [first, rest @ ..] = tokens {
        if let Some(branches) = inside(Some(first), Delimiter::Brace) {
            let branches = branches.split(|token| is(Some(token), ",")).filter(|it| !it.is_empty());
            return (branches.flat_map(|branch| read_tree(path.clone(), branch).0).collect(), rest);
        }
        let TokenTree::Ident(name) = first else { break };
        if name != "self" || path.is_empty() {
            path.push(name.to_string());
        }
        tokens = rest;
        if !(is(rest.first(), ":") && is(rest.get(1), ":")) {
            break;
        }
        tokens = &rest[2..];
    }
    let alias = tokens.get(1).filter(|_| is(tokens.first(), "as")).map(TokenTree::to_string);
    let name = if is(tokens.first(), "*") { None } else { alias.or(path.last().cloned()) };
    (vec![(name.unwrap_or_default(), path)], tokens)
}

impl Crate {
    fn read(root: &Path) -> Self {
        let mut all = Self::default();
        all.read_file(&[], root, root.parent().unwrap());
        all
    }

    /// Reads a module, whose children's files are in `folder`.
    fn read_file(&mut self, name: &[String], file: &Path, folder: &Path) {
        let source = fs::read_to_string(file).unwrap_or_else(|error| panic!("{file:?}: {error}"));
        let tokens = Vec::from_iter(source.parse::<TokenStream>().unwrap());
        self.0.insert(name.to_vec(), Module { file: file.into(), ..Module::default() });
        self.scan(name, folder, &tokens);
    }

    /// Notes the paths in some of a module's tokens, inside macros too, and reads its children.
    fn scan(&mut self, name: &[String], folder: &Path, mut tokens: &[TokenTree]) {
        while let [first, rest @ ..] = tokens {
            let module = self.0.get_mut(name).unwrap();
            let attribute =
                inside(rest.first(), Delimiter::Bracket).filter(|_| is(Some(first), "#"));
            tokens = match first {
                _ if attribute
                    .is_some_and(|it| TokenStream::from_iter(it).to_string() == "cfg (test)") =>
                {
                    let is_end =
                        |it| is(Some(it), ";") || inside(Some(it), Delimiter::Brace).is_some();
                    rest.iter().position(is_end).map_or(&[], |end| &rest[end + 1..])
                }
                TokenTree::Group(group) => {
                    self.scan(name, folder, &Vec::from_iter(group.stream()));
                    rest
                }
                // The path in `pub(in …)` uses nothing.
                TokenTree::Ident(word)
                    if word == "pub" && inside(rest.first(), Delimiter::Parenthesis).is_some() =>
                {
                    &rest[1..]
                }
                TokenTree::Ident(word) if word == "mod" && !is(rest.first(), "$") => {
                    self.read_child(name, folder, rest[0].to_string(), rest.get(1));
                    &rest[2..]
                }
                TokenTree::Ident(word) if word == "use" => {
                    let (found, rest) = read_tree(vec![], rest);
                    module.paths.extend(found.iter().map(|it| it.1.clone()));
                    module.imports.extend(found);
                    rest
                }
                TokenTree::Ident(_) => {
                    let (found, rest) = read_tree(vec![], tokens);
                    module.paths.extend(found.into_iter().map(|it| it.1).filter(|it| it.len() > 1));
                    rest
                }
                _ => rest,
            };
        }
    }

    fn read_child(
        &mut self,
        parent: &[String],
        folder: &Path,
        child: String,
        body: Option<&TokenTree>,
    ) {
        let (folder, name) = (folder.join(&child), joined(parent, &[child]));
        if let Some(body) = inside(body, Delimiter::Brace) {
            let file = self.0[parent].file.clone();
            self.0.insert(name.clone(), Module { file, ..Module::default() });
            return self.scan(&name, &folder, &body);
        }
        let flat = folder.with_extension("rs");
        self.read_file(&name, &if flat.exists() { flat } else { folder.join("mod.rs") }, &folder);
    }

    /// The module that defines what `path` names in module `from`, unless another crate does.
    fn resolve(&self, from: &[String], path: &[String]) -> Option<Segments> {
        let mut at = from.to_vec();
        for (index, segment) in path.iter().enumerate() {
            let child = joined(&at, &path[index..=index]);
            match segment.as_str() {
                "crate" => at.clear(),
                "super" => _ = at.pop(),
                "self" => {}
                _ if self.0.contains_key(&child) => at = child,
                _ => match self.0[&at].imports.get(segment) {
                    // As in `use log::log`, which names another crate.
                    Some(import) if import[0] == *segment => return None,
                    Some(import) => return self.resolve(&at, &joined(import, &path[index + 1..])),
                    None => return (index > 0).then_some(at),
                },
            }
        }
        Some(at)
    }

    fn uses(&self) -> Vec<Use<'_>> {
        let mut uses = Vec::new();
        for (from, module) in &self.0 {
            for path in &module.paths {
                let place = format!("{}: {}", module.file.display(), path.join("::"));
                let to = self.resolve(from, path).filter(|to| to != from);
                uses.extend(to.map(|to| Use { from, to, place }));
            }
        }
        uses
    }

    /// Describes one cycle for each pair of modules that closes one.
    fn cycles(&self) -> Vec<String> {
        // A use joins the two branches that part at its modules' nearest common ancestor.
        let mut edges = BTreeMap::new();
        for Use { from, to, place } in self.uses() {
            let depth = from.iter().zip(&to).take_while(|(from, to)| from == to).count();
            let branch = |name: &[String]| {
                let last = name.get(depth).map_or("self", String::as_str);
                joined(&name[..depth], &[last.into()]).join("::")
            };
            edges.entry((branch(from), branch(&to))).or_insert(place);
        }
        let mut cycles = Vec::new();
        for ((start, next), place) in &edges {
            // Searches breadth first for a way back, so each cycle is told from its first module only.
            let mut ways = vec![(next, format!("a cycle through {start}:\n  {place}"))];
            let mut index = 0;
            while let Some((at, way)) = ways.get(index).cloned().filter(|_| next > start) {
                if at == start {
                    cycles.push(way);
                    break;
                }
                for ((_, to), place) in
                    edges.iter().filter(|((from, to), _)| from == at && to >= start)
                {
                    if ways.iter().all(|(seen, _)| *seen != to) {
                        ways.push((to, format!("{way}\n  {place}")));
                    }
                }
                index += 1;
            }
        }
        cycles
    }

    /// Lists the uses among a module's children that do not lead down. Its file gives the layers,
    /// as groups of `mod` lines between blank ones, the highest first.
    fn upward_uses(&self, parent: &[String]) -> Vec<String> {
        let source = fs::read_to_string(&self.0[parent].file).unwrap();
        let layer = |name: &String| {
            let declares = |line: &str| line.ends_with(&format!("mod {name};"));
            source.split("\n\n").position(|group| group.lines().any(declares))
        };
        let is_inside = |it: &Use| it.from.starts_with(parent) && it.to.starts_with(parent);
        let is_upward = |it: &Use| match (it.from.get(parent.len()), it.to.get(parent.len())) {
            (Some(from), Some(to)) => from != to && layer(to) <= layer(from),
            (from, _) => from.is_some(),
        };
        self.uses().into_iter().filter(is_inside).filter(is_upward).map(|it| it.place).collect()
    }
}

#[test]
fn no_modules_import_each_other() {
    let cycles = Vec::from_iter(CRATES.iter().flat_map(|root| Crate::read(root.as_ref()).cycles()));
    assert!(cycles.is_empty(), "\n{}", cycles.join("\n"));
}

#[test]
fn modules_use_only_lower_layers() {
    for root in CRATES {
        let upward = Crate::read(root.as_ref()).upward_uses(&[]);
        assert!(upward.is_empty(), "these are in no lower group of {root}:\n{}", upward.join("\n"));
    }
}

#[test]
fn the_librarys_folders_use_only_their_lower_layers() {
    let library = Crate::read("src/lib.rs".as_ref());
    for (name, module) in &library.0 {
        if module.file.ends_with("mod.rs") && LAYERED_FOLDERS.contains(&name[0].as_str()) {
            let (upward, file) = (library.upward_uses(name), module.file.display());
            assert!(
                upward.is_empty(),
                "these are in no lower group of {file}:\n{}",
                upward.join("\n")
            );
        }
    }
}

/// Writes a crate from its files' names and sources, and reads it.
fn example(name: &str, files: &[(&str, &str)]) -> Crate {
    let folder = workbench::output_dir(&format!("layers/{name}")).unwrap();
    for (file, source) in files {
        fs::create_dir_all(folder.join(file).parent().unwrap()).unwrap();
        fs::write(folder.join(file), source).unwrap();
    }
    Crate::read(&folder.join("lib.rs"))
}

#[test]
fn a_cycle_is_found_however_it_is_written() {
    for (source, is_cycle) in [
        ("use super::a::A;", true),
        ("use crate::{outer::{self, a as first}};", true),
        ("fn f() { println!(\"{}\", crate::outer::a::A); }", true),
        ("use crate::outer; fn f() -> outer::Exported {}", true),
        ("use super::Own;", true),
        ("use super::*;", true),
        ("mod inner { use super::super::c::C; }", true),
        (
            "use super::Vec; use log::log; /// crate::outer::a\n pub(in crate::outer) struct B;",
            false,
        ),
        ("#[cfg(test)] mod tests { use crate::outer::a::A; }", false),
    ] {
        let outer = "mod a; mod b; mod c; pub use a::A as Exported; use std::vec::Vec; struct Own;";
        let files = [
            ("lib.rs", "mod outer;"),
            ("outer/mod.rs", outer),
            ("outer/a.rs", "use super::b::B;"),
            ("outer/b.rs", source),
            ("outer/c.rs", "use super::Exported;"),
        ];
        let cycles = example("cycle", &files).cycles();
        assert_eq!(cycles.iter().any(|it| it.contains("outer/b.rs: ")), is_cycle, "{source}");
    }
}

#[test]
fn a_use_of_the_same_or_a_higher_layer_is_found() {
    let files = [
        ("lib.rs", "mod top;\n\nmod left;\nmod right;\n\npub mod low;\n"),
        ("top.rs", "use crate::{left::L, low::L};"),
        ("left.rs", "use crate::{low::L, right::R};"),
        ("right.rs", ""),
        ("low.rs", "use crate::top::T;"),
    ];
    let upward = example("upward", &files).upward_uses(&[]);
    let upward = Vec::from_iter(upward.iter().filter_map(|it| it.rsplit('/').next()));
    assert_eq!(upward, ["left.rs: crate::right::R", "low.rs: crate::top::T"]);
}

/// What differs between systems belongs to `crates/os`. Only `src/itt`, which is built for Linux
/// alone, may know of it.
#[test]
fn the_library_names_no_system() {
    const MARKS: &[&str] = &[
        "target_os",
        "cfg(windows",
        "cfg(unix",
        "cfg!(windows",
        "cfg!(unix",
        "std::os::",
        "libc::",
        "windows_sys",
        "libloading::os",
        ".so\"",
        ".so.",
        ".dll",
        "\"lib",
        "LD_",
        "/dev/",
        "/proc/",
        "sysctl",
        "c_long",
        "c_ulong",
    ];
    let library = Crate::read("src/lib.rs".as_ref());
    let mut found = Vec::new();
    for module in library.0.values().filter(|it| !it.file.starts_with("src/itt")) {
        let source = fs::read_to_string(&module.file).unwrap();
        let has_mark = |line: &&str| {
            let starts_word = |(at, _)| !line[..at].ends_with(|it: char| it.is_ascii_uppercase());
            MARKS.iter().any(|mark| line.match_indices(mark).any(starts_word))
        };
        let code = source.lines().filter(|line| !line.trim_start().starts_with("//"));
        found.extend(code.filter(has_mark).map(|line| format!("{:?}: {line}", module.file)));
    }
    assert!(found.is_empty(), "these belong in crates/os:\n{}", found.join("\n"));
}
