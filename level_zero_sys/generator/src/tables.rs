//! Turns bindgen's output into macros that list functions, hooks and dispatch tables.

use anyhow::{Context, Result};
use quote::ToTokens;
use std::collections::HashMap;
use syn::{FnArg, ForeignItem, GenericArgument, Item, PathArguments, ReturnType, Type};

struct Function {
    name: String,
    parameters: Vec<(String, String)>,
    result: String,
}

impl Function {
    fn signature(&self) -> String {
        let list: Vec<_> =
            self.parameters.iter().map(|(name, ty)| format!("{name}: {ty}")).collect();
        format!("{}({}) -> {}", self.name, list.join(", "), self.result)
    }

    fn last_parameter_type(&self) -> &str {
        self.parameters.last().map_or("", |(_, ty)| ty)
    }
}

/// The declarations of the headers, by name.
#[derive(Default)]
struct Declarations<'a> {
    functions: Vec<Function>,
    aliases: HashMap<String, &'a Type>,
    structs: HashMap<String, &'a syn::ItemStruct>,
}

pub fn macros(bindings: &syn::File) -> Result<String> {
    let all = Declarations::of(bindings);
    let functions = all
        .functions
        .iter()
        .filter(|f| !f.name.ends_with("ProcAddrTable") && !f.name.ends_with("RegisterCallback"))
        .map(|f| format!("{};", f.signature()))
        .collect();
    Ok([
        list_macro("for_each_function", "every function: `name(parameter: Type, ..) -> Result;`", functions),
        list_macro(
            "for_each_traced_call",
            "every call that the loader traces: `name(parameter: Type, ..) -> Result, Params, register_function;`",
            all.traced_calls()?,
        ),
        list_macro(
            "for_each_dispatch_table",
            "every table that a driver fills: `getter(Table) { slot: function, .. }`",
            all.dispatch_tables()?,
        ),
    ]
    .concat())
}

fn list_macro(name: &str, contents: &str, rows: Vec<String>) -> String {
    let rows = rows.join("\n    ");
    format!(
        "\n/// Passes the named macro {contents}\n#[macro_export]\n\
         macro_rules! {name} {{ ($visit:ident) => {{ $visit! {{\n    {rows}\n}} }}; }}\n"
    )
}

fn text(tokens: impl ToTokens) -> String {
    let spaced = tokens.to_token_stream().to_string();
    spaced
        .replace(":: ", "::")
        .replace(" ::", "::")
        .replace("* ", "*")
        .replace("::core", " ::core")
        .trim()
        .into()
}

fn pointee(pointer: &str) -> &str {
    pointer.trim_start_matches("*mut ")
}

impl<'a> Declarations<'a> {
    fn of(bindings: &'a syn::File) -> Self {
        let mut all = Self::default();
        for item in &bindings.items {
            match item {
                Item::Type(alias) => drop(all.aliases.insert(alias.ident.to_string(), &alias.ty)),
                Item::Struct(item) => drop(all.structs.insert(item.ident.to_string(), item)),
                Item::ForeignMod(block) => {
                    all.functions.extend(block.items.iter().filter_map(function))
                }
                _ => {}
            }
        }
        all
    }

    fn traced_calls(&self) -> Result<Vec<String>> {
        let mut rows = Vec::new();
        for register in &self.functions {
            let stem = register.name.strip_prefix("zelTracer");
            let Some(stem) = stem.and_then(|name| name.strip_suffix("RegisterCallback")) else {
                continue;
            };
            // The `zer` calls have hooks too, but are no part of the core API.
            let Some(call) = self.functions.iter().find(|f| f.name == format!("ze{stem}")) else {
                continue;
            };
            let params = self
                .first_parameter(register.last_parameter_type())
                .with_context(|| format!("no callback type for {}", register.name))?;
            rows.push(format!("{}, {}, {};", call.signature(), pointee(&params), register.name));
        }
        Ok(rows)
    }

    /// The first parameter's type in an alias of `Option<fn(..)>`.
    fn first_parameter(&self, alias: &str) -> Option<String> {
        let Type::Path(option) = self.aliases.get(alias)? else { return None };
        let PathArguments::AngleBracketed(generics) = &option.path.segments.last()?.arguments
        else {
            return None;
        };
        let GenericArgument::Type(Type::BareFn(callback)) = generics.args.first()? else {
            return None;
        };
        Some(text(&callback.inputs.first()?.ty))
    }

    fn dispatch_tables(&self) -> Result<Vec<String>> {
        let getters = self.functions.iter().filter(|f| f.name.ends_with("ProcAddrTable"));
        getters
            .map(|getter| {
                let table = pointee(getter.last_parameter_type());
                let layout = self
                    .structs
                    .get(&format!("_{table}"))
                    .with_context(|| format!("no struct {table}"))?;
                let slots: Vec<_> = layout
                    .fields
                    .iter()
                    .map(|slot| {
                        // A slot of type `ze_pfnEventCreate_t` holds `zeEventCreate`.
                        let function = text(&slot.ty).replace("_pfn", "");
                        format!("{}: {}", text(&slot.ident), function.trim_end_matches("_t"))
                    })
                    .collect();
                Ok(format!("{}({table}) {{ {} }}", getter.name, slots.join(", ")))
            })
            .collect()
    }
}

fn function(item: &ForeignItem) -> Option<Function> {
    let ForeignItem::Fn(item) = item else { return None };
    let parameters = item.sig.inputs.iter().filter_map(|input| match input {
        FnArg::Typed(parameter) => Some((text(&parameter.pat), text(&parameter.ty))),
        FnArg::Receiver(_) => None,
    });
    Some(Function {
        name: item.sig.ident.to_string(),
        parameters: parameters.collect(),
        result: match &item.sig.output {
            ReturnType::Default => "()".into(),
            ReturnType::Type(_, ty) => text(ty),
        },
    })
}
