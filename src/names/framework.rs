//! Kernels that are a framework's launcher, and the user's code within them.

use std::sync::LazyLock;

use rustc_hash::FxHashSet;
use serde::Deserialize;

use super::itanium::{Id, Node, Symbol, Tree};
use super::{template_of, without_anonymous_namespaces};

static FRAMEWORKS: LazyLock<Vec<Framework>> = LazyLock::new(|| {
    #[derive(Deserialize)]
    struct Table {
        framework: Vec<Framework>,
    }
    let table: Table =
        toml::from_str(include_str!("../../rules/frameworks.toml")).expect("the embedded table is valid");
    table.framework
});

/// Nobody's own code, whatever the framework.
const STANDARD_NAMES: [&str; 2] = ["std::", "__gnu_cxx::"];
const STANDARD_HEADERS: [&str; 4] = ["/include/c++/", "/include/hip/", "/amd_detail/", "/lib/clang/"];

/// A row of `rules/frameworks.toml`.
#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Framework {
    launchers: Vec<String>,
    own: Vec<String>,
    headers: Vec<String>,
    #[serde(default)]
    has_algorithms: bool,
    block_bound: Option<String>,
    waves_bound: Option<String>,
}

impl Framework {
    /// The framework whose launcher this kernel is.
    pub fn of(kernel: &str) -> Option<&'static Self> {
        let symbol = Symbol::parse(kernel)?;
        Self::with_launcher(&plain_name(&symbol.tree, symbol.name())?)
    }

    pub(super) fn with_launcher(name: &str) -> Option<&'static Self> {
        FRAMEWORKS.iter().find(|framework| begins_with_any(name, &framework.launchers))
    }

    /// How its users bound the block, and with `waves` also the waves that must fit. `None` if they cannot.
    pub fn launch_bound(&self, threads: u32, waves: Option<u32>) -> Option<String> {
        let spelling = match waves {
            Some(waves) => self.waves_bound.as_ref()?.replace("{waves}", &waves.to_string()),
            None => self.block_bound.clone()?,
        };
        Some(spelling.replace("{threads}", &threads.to_string()))
    }
}

/// Whether a function that was inlined into a launcher is a lambda or a functor of the user's.
///
/// `name` is its plain name or its symbol, whichever the debug information has.
pub fn is_users_call_operator(name: &str, file: &str) -> bool {
    !is_library_header(file) && template_of(&super::short_name(name)).trim_end().ends_with("operator()")
}

/// Whether a file is the standard library's, HIP's or a framework's.
pub fn is_library_header(path: &str) -> bool {
    let path = format!("/{path}");
    let mut headers = FRAMEWORKS.iter().flat_map(|framework| &framework.headers);
    STANDARD_HEADERS.iter().any(|part| path.contains(part)) || headers.any(|part| path.contains(part))
}

/// The user's function or functor, if `kernel` is only a launcher for it.
pub fn users_function(kernel: &str) -> Option<String> {
    let symbol = Symbol::parse(kernel)?;
    let tree = &symbol.tree;
    let Node::Template { name, arguments } = &tree[symbol.name()] else { return None };
    let launcher = plain_name(tree, *name)?;
    let framework = Framework::with_launcher(&launcher);
    if framework.is_none() && !may_name_lambda(kernel) {
        return None;
    }
    // Of a framework that is not in the table, all that is known is the namespace of its launcher.
    let namespace = Vec::from_iter(launcher.split_once("::").map(|(outermost, _)| format!("{outermost}::")));
    let own = framework.map_or(&namespace, |framework| &framework.own);
    let mut search = Search { tree, own, seen: FxHashSet::default(), functor: None, inner_lambda: None };
    if let Some(lambda) = search.users_lambda(arguments) {
        return Some(lambda);
    }
    match framework {
        None => search.inner_lambda,
        Some(framework) if framework.has_algorithms => {
            Some(format!("{} in {}", search.functor?, tree.identifier(*name)?))
        }
        Some(_) => search.functor,
    }
}

/// Whether a symbol is worth parsing in search of a lambda.
pub fn may_name_lambda(symbol: &str) -> bool {
    symbol.contains("Ul") || symbol.contains("$_")
}

/// A walk through a launcher's template arguments, from left to right.
struct Search<'t, 'a> {
    tree: &'t Tree<'a>,
    own: &'t [String],
    seen: FxHashSet<Id>,
    /// The first class that is not the framework's.
    functor: Option<String>,
    /// The last lambda of the framework's own, which is the one nearest to the user.
    inner_lambda: Option<String>,
}

impl Search<'_, '_> {
    fn users_lambda(&mut self, arguments: &[Id]) -> Option<String> {
        let tree = self.tree;
        let mut pending = Vec::from_iter(arguments.iter().rev().copied());
        while let Some(id) = pending.pop() {
            if !self.seen.insert(id) {
                continue;
            }
            if let Node::Local { function, entity } = tree[id] {
                let (enclosing, entity) = outermost_function(tree, function, entity);
                let label = local_label(tree, enclosing, entity)?;
                if self.is_users(enclosing) {
                    return Some(label);
                }
                self.inner_lambda = Some(label);
            } else if self.functor.is_none() && is_class(tree, id) && self.is_users(id) {
                self.functor = tree.text(id).map(|name| without_anonymous_namespaces(&name));
            }
            pending.extend(inner_types(tree, id).into_iter().rev());
        }
        None
    }

    fn is_users(&self, id: Id) -> bool {
        plain_name(self.tree, id)
            .is_some_and(|name| !begins_with_any(&name, self.own) && !begins_with_any(&name, &STANDARD_NAMES))
    }
}

/// The name of the function that is not itself a lambda, and what is declared directly in it.
fn outermost_function(tree: &Tree<'_>, mut function: Id, mut entity: Id) -> (Id, Id) {
    loop {
        if let Node::Function { name: Some(name), .. } = tree[function] {
            function = name;
        }
        let named = if let Node::Template { name, .. } = tree[function] { name } else { function };
        let Node::Local { function: outer, entity: inner } = tree[named] else { return (function, entity) };
        function = outer;
        entity = inner;
    }
}

/// `solve` for the first lambda in `solve`, `solve (lambda 2)` for the next, and `solve::Step` for a class.
fn local_label(tree: &Tree<'_>, function: Id, mut entity: Id) -> Option<String> {
    while let Node::Scoped { scope: inner, .. } | Node::Template { name: inner, .. } = tree[entity] {
        entity = inner;
    }
    let function = without_anonymous_namespaces(&tree.text(function)?);
    let ordinal = match tree[entity] {
        Node::Lambda { number, .. } => super::spelling::lambda_ordinal(number),
        // These are numbered through the whole file, so the number says nothing about this function.
        Node::Text(name) if name.starts_with("$_") => 1,
        _ => return Some(format!("{function}::{}", tree.text(entity)?)),
    };
    Some(if ordinal == 1 { function } else { format!("{function} (lambda {ordinal})") })
}

fn is_class(tree: &Tree<'_>, id: Id) -> bool {
    match tree[id] {
        Node::Scoped { .. } | Node::Template { .. } => true,
        Node::Text("true" | "false" | "nullptr") => false,
        Node::Text(name) => {
            !name.starts_with(|first: char| first.is_ascii_digit()) && !super::itanium::is_builtin_type(name)
        }
        _ => false,
    }
}

/// The types that this one is made of, without its own name and scopes.
fn inner_types(tree: &Tree<'_>, id: Id) -> Vec<Id> {
    let mut types = Vec::new();
    let mut names = Vec::new();
    match &tree[id] {
        Node::List(elements) | Node::Pack(elements) => types.extend(elements),
        Node::Qualified { inner, .. } | Node::Expansion(inner) => types.push(*inner),
        _ => names.push(id),
    }
    while let Some(name) = names.pop() {
        match &tree[name] {
            Node::Template { name, arguments } => {
                types.extend(arguments);
                names.push(*name);
            }
            Node::Scoped { scope: outer, .. }
            | Node::Local { function: outer, .. }
            | Node::Function { name: Some(outer), .. } => names.push(*outer),
            _ => {}
        }
    }
    types
}

/// `a::b` for `a<int>::b<2>`, found without spelling the arguments.
fn plain_name(tree: &Tree<'_>, mut id: Id) -> Option<String> {
    let mut parts = Vec::new();
    loop {
        match tree[id] {
            Node::Template { name, .. } => id = name,
            Node::Scoped { scope, name } => {
                parts.push(tree.text(name)?);
                id = scope;
            }
            _ => break,
        }
    }
    parts.push(tree.text(id)?);
    parts.reverse();
    Some(without_anonymous_namespaces(&parts.join("::")))
}

fn begins_with_any(name: &str, starts: &[impl AsRef<str>]) -> bool {
    starts.iter().any(|start| name.starts_with(start.as_ref()))
}
