//! Reads doc comments and constants from the workspace's Rust source.

use std::path::Path;

use anyhow::{Context as _, Result, bail};
use serde_json::Value;
use syn::punctuated::Punctuated;
use syn::{Attribute, Expr, GenericArgument, ImplItem, Item, Lit, Meta, PathArguments, Token};

/// A file of Rust source.
pub(crate) struct Source {
    path: String,
    items: Vec<Item>,
}

/// A struct or an enum.
pub(crate) struct Type {
    pub(crate) doc: String,
    /// Its fields or variants in order, without those that serde skips.
    pub(crate) members: Vec<Member>,
}

/// A field or a variant.
pub(crate) struct Member {
    /// Its name as serde spells it.
    pub(crate) name: String,
    pub(crate) doc: String,
    /// The paths in a field's type, outermost first: `Vec<slack::App>` has `Vec` and `slack::App`.
    pub(crate) types: Vec<String>,
}

impl Source {
    /// Reads a file by its path in `crates`, such as `handraise/src/lib.rs`.
    pub(crate) fn read(path: &str) -> Result<Self> {
        let file = Path::new(env!("CARGO_MANIFEST_DIR")).join("..").join(path);
        let text = std::fs::read_to_string(file).with_context(|| format!("cannot read {path}"))?;
        let file = syn::parse_file(&text).with_context(|| format!("cannot parse {path}"))?;
        Ok(Self {
            path: path.to_owned(),
            items: file.items,
        })
    }

    /// Gives the value of a constant that is a string literal.
    pub(crate) fn constant(&self, name: &str) -> Result<String> {
        let value = self.expression(name).and_then(string);
        value.with_context(|| format!("{} has no string constant {name}", self.path))
    }

    /// Gives a constant that is made of strings in arrays and tuples, as JSON.
    pub(crate) fn lists(&self, name: &str) -> Result<Value> {
        let value = self.expression(name).and_then(lists);
        value.with_context(|| format!("{} has no constant {name} of strings", self.path))
    }

    fn expression(&self, constant: &str) -> Option<&Expr> {
        self.items.iter().find_map(|item| match item {
            Item::Const(item) if item.ident == constant => Some(&*item.expr),
            _ => None,
        })
    }

    /// Gives the doc comment of a constant or a method, without the summary that opens it.
    pub(crate) fn details(&self, name: &str) -> Result<String> {
        let attributes = self.items.iter().find_map(|item| match item {
            Item::Const(item) if item.ident == name => Some(&item.attrs),
            Item::Impl(item) => item.items.iter().find_map(|item| match item {
                ImplItem::Fn(item) if item.sig.ident == name => Some(&item.attrs),
                _ => None,
            }),
            _ => None,
        });
        let details = attributes.and_then(|it| Some(doc(it).split_once("\n\n")?.1.to_owned()));
        details.with_context(|| format!("{} has no details on {name}", self.path))
    }

    /// Gives the struct or the enum of this name.
    pub(crate) fn type_named(&self, name: &str) -> Result<Type> {
        for item in &self.items {
            let (own, members): (_, Vec<_>) = match item {
                Item::Struct(item) if item.ident == name => {
                    let fields = (item.fields.iter())
                        .filter_map(|it| Some((it.ident.as_ref()?, &it.attrs, paths(&it.ty))));
                    (&item.attrs, fields.collect())
                }
                Item::Enum(item) if item.ident == name => {
                    let variants = (item.variants.iter()).map(|it| (&it.ident, &it.attrs, vec![]));
                    (&item.attrs, variants.collect())
                }
                _ => continue,
            };
            let case = serde(own, "rename_all");
            let members = (members.into_iter())
                .filter(|(_, attributes, _)| serde(attributes, "skip").is_none())
                .map(|(ident, attributes, types)| {
                    let name = match serde(attributes, "rename") {
                        Some(name) => name,
                        None => in_case(&ident.to_string(), case.as_deref())?,
                    };
                    let doc = doc(attributes);
                    Ok(Member { name, doc, types })
                });
            return Ok(Type {
                doc: doc(own),
                members: members.collect::<Result<_>>()?,
            });
        }
        bail!("{} has no struct or enum {name}", self.path)
    }
}

fn doc(attributes: &[Attribute]) -> String {
    let lines = (attributes.iter().filter(|it| it.path().is_ident("doc")))
        .filter_map(|it| string(&it.meta.require_name_value().ok()?.value))
        .map(|line| line.strip_prefix(' ').unwrap_or(&line).to_owned());
    lines.collect::<Vec<_>>().join("\n")
}

/// Gives the value of an option in `#[serde(…)]`, which is empty for one that takes none.
fn serde(attributes: &[Attribute], option: &str) -> Option<String> {
    let list = Punctuated::<Meta, Token![,]>::parse_terminated;
    let found = (attributes.iter().filter(|it| it.path().is_ident("serde")))
        .flat_map(|it| it.parse_args_with(list).unwrap_or_default())
        .find(|it| it.path().is_ident(option))?;
    match found {
        Meta::NameValue(pair) => string(&pair.value),
        _ => Some(String::new()),
    }
}

/// Spells a name as serde's `rename_all` does.
fn in_case(name: &str, case: Option<&str>) -> Result<String> {
    let mut snake = String::new();
    for letter in name.chars() {
        if letter.is_uppercase() && !snake.is_empty() {
            snake.push('_');
        }
        snake.push(letter.to_ascii_lowercase());
    }
    Ok(match case {
        None => name.to_owned(),
        Some("lowercase") => name.to_lowercase(),
        Some("snake_case") => snake,
        Some("kebab-case") => snake.replace('_', "-"),
        Some(other) => bail!("`in_case` cannot spell a name in {other} yet"),
    })
}

fn paths(of: &syn::Type) -> Vec<String> {
    let syn::Type::Path(of) = of else {
        return Vec::new();
    };
    let segments = &of.path.segments;
    let names: Vec<_> = segments.iter().map(|it| it.ident.to_string()).collect();
    let mut all = vec![names.join("::")];
    if let Some(PathArguments::AngleBracketed(inner)) = segments.last().map(|it| &it.arguments) {
        for argument in &inner.args {
            if let GenericArgument::Type(argument) = argument {
                all.extend(paths(argument));
            }
        }
    }
    all
}

fn lists(expression: &Expr) -> Option<Value> {
    match expression {
        Expr::Reference(reference) => lists(&reference.expr),
        Expr::Array(array) => array.elems.iter().map(lists).collect(),
        Expr::Tuple(tuple) => tuple.elems.iter().map(lists).collect(),
        _ => string(expression).map(Value::from),
    }
}

fn string(expression: &Expr) -> Option<String> {
    match expression {
        Expr::Lit(syn::ExprLit {
            lit: Lit::Str(text),
            ..
        }) => Some(text.value()),
        _ => None,
    }
}
