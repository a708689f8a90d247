//! Fits C++ names into a column, so that they can still be read and told apart.

use console::{measure_text_width as width_of, truncate_str};
use indexmap::IndexSet;
use itertools::Itertools;
use std::collections::{HashMap, HashSet};

/// The templates in which SYCL wraps a kernel's own name.
const WRAPPERS: [&str; 3] =
    ["__pf_kernel_wrapper<", "RoundedRangeKernel<", "RoundedRangeKernelWithKH<"];

/// Gives a name for each name, none wider than `width`. Those that differ stay different.
pub fn shorten(names: &[String], width: usize) -> Vec<String> {
    let distinct: IndexSet<_> = names.iter().map(String::as_str).collect();
    let plain = distinct.iter().map(|name| simplify(name, width)).collect_vec();
    let instances = vocabularies(plain.iter().map(|name| (template_of(name), name.as_str())));
    let cut =
        plain.iter().map(|it| cut_template(it, &instances[template_of(it)], width)).collect_vec();
    let twins = vocabularies(cut.iter().map(String::as_str).zip(distinct.iter().copied()));
    let marked = distinct.iter().zip(&cut).map(|(name, short)| {
        match twins[short.as_str()].rare_words(name).first() {
            Some(word) if name != short => {
                let word = if *word == "__pf_kernel_wrapper" { "rounded" } else { word };
                with_suffix(short, &format!(" [{}]", cut_middle(word, width / 2)), width)
            }
            _ => short.clone(),
        }
    });
    let (mut taken, mut numbers) = (HashSet::new(), HashMap::new());
    let numbered = marked.map(|name| {
        let (mut free, number) = (name.clone(), numbers.entry(name.clone()).or_insert(1));
        while !taken.insert(free.clone()) {
            *number += 1;
            free = with_suffix(&name, &format!(" #{number}"), width);
        }
        free
    });
    let short: HashMap<_, _> = distinct.iter().copied().zip(numbered).collect();
    names.iter().map(|name| short[name.as_str()].clone()).collect()
}

/// Drops what says least, until the name fits or nothing of the kind is left.
fn simplify(name: &str, width: usize) -> String {
    let mut name = without_wrapper(name);
    for step in [without_signatures, without_namespaces] {
        if width_of(&name) > width {
            name = step(&name);
        }
    }
    name
}

/// Gives the kernel inside SYCL's wrapper, which is the wrapper's last template argument.
fn without_wrapper(name: &str) -> String {
    let inner = WRAPPERS.iter().find_map(|wrapper| {
        let (scope, arguments) = name.split_once(wrapper)?;
        arguments.strip_suffix('>').filter(|_| !scope.contains('<'))
    });
    let Some(arguments) = inner else { return name.to_owned() };
    let mut depth = 0;
    let comma = arguments.rfind(|c| {
        depth += i32::from(matches!(c, '>' | ')')) - i32::from(matches!(c, '<' | '('));
        c == ',' && depth == 0
    });
    arguments[comma.map_or(0, |at| at + 1)..].trim().to_owned()
}

/// Drops the parameters from a name. `main::{lambda(handler&)#1}::operator()(handler&) const::Add`
/// becomes `main::lambda#1::Add`.
fn without_signatures(name: &str) -> String {
    let name = name.strip_prefix("void ").unwrap_or(name).replace("(anonymous namespace)::", "");
    let (mut kept, has_lambda) = (String::new(), name.contains("{lambda"));
    let mut depth = 0;
    for c in name.chars() {
        // Parameters follow a name directly. A cast, as in `<(Mode)1>`, does not.
        let follows_name = || kept.ends_with(|last: char| is_word(last) || last == '>');
        match c {
            '(' if depth > 0 || follows_name() => depth += 1,
            ')' if depth > 0 => depth -= 1,
            '{' | '}' if has_lambda => {}
            _ if depth == 0 => kept.push(c),
            _ => {}
        }
    }
    let noise = [(" const::", "::"), ("::operator::", "::"), (" >", ">")];
    noise.iter().fold(kept, |name, (from, to)| name.replace(from, to))
}

/// Drops the namespaces from a name. `at::native::Mul<c10::Half>` becomes `Mul<Half>`. A lambda has
/// no name, so it keeps its function's.
fn without_namespaces(name: &str) -> String {
    let parts = name.split("::").collect_vec();
    let mut kept = String::new();
    for (part, next) in parts.iter().tuple_windows() {
        let before_scope = part.trim_end_matches(|c| is_word(c) || c == '#');
        let is_needed = before_scope.len() == part.len() || next.starts_with("lambda#");
        kept.extend(if is_needed { [part, "::"] } else { [before_scope, ""] });
    }
    kept + parts.last().unwrap_or(&"")
}

fn template_of(name: &str) -> &str {
    name.split('<').next().unwrap_or(name)
}

/// Of a template's arguments, keeps those that its other instances lack.
fn cut_template(name: &str, instances: &Vocabulary, width: usize) -> String {
    let Some((template, _)) = name.split_once('<').filter(|_| width_of(name) > width) else {
        return cut_middle(name, width);
    };
    let words = instances.rare_words(name);
    let Some(rarest) = words.first() else {
        return truncate_str(name, width, "…").into_owned();
    };
    let frame = width_of("<……>");
    let template =
        cut_middle(template, width.saturating_sub(frame + width_of(rarest)).max(width / 3));
    let room = width - frame - width_of(&template);
    let lists = (1..=words.len().min(width)).map(|count| words[..count].join(", "));
    let list = lists.take_while(|list| width_of(list) <= room).last();
    format!("{template}<…{}…>", list.unwrap_or_else(|| cut_middle(rarest, room)))
}

/// How many names a group has, and how many of them have each word.
#[derive(Default)]
struct Vocabulary<'a> {
    names: usize,
    users: HashMap<&'a str, usize>,
}

/// Takes each name with the key of its group.
fn vocabularies<'a>(
    names: impl Iterator<Item = (&'a str, &'a str)>,
) -> HashMap<&'a str, Vocabulary<'a>> {
    let mut groups = HashMap::<_, Vocabulary>::new();
    for (key, name) in names {
        let group = groups.entry(key).or_default();
        group.names += 1;
        words(name).for_each(|word| *group.users.entry(word).or_default() += 1);
    }
    groups
}

impl Vocabulary<'_> {
    /// The words of a name that not all of its group have: the rarest first, and of those the longest.
    fn rare_words<'a>(&self, name: &'a str) -> Vec<&'a str> {
        let rare = words(name).filter(|word| self.users[word] < self.names);
        rare.sorted_by_cached_key(|word| (self.users[word], usize::MAX - word.len())).collect()
    }
}

/// The words of a name, each once.
fn words(name: &str) -> impl Iterator<Item = &str> {
    name.split(|c| !is_word(c)).filter(|word| !word.is_empty()).unique()
}

/// Shortens a name by cutting out its middle. Generated names, such as Triton's, differ at their
/// end.
fn cut_middle(name: &str, width: usize) -> String {
    if width_of(name) <= width {
        return name.to_owned();
    }
    let tails = name.char_indices().rev().map(|(at, _)| &name[at..]);
    let tail =
        tails.take(width).take_while(|tail| width_of(tail) <= width / 3).last().unwrap_or("");
    truncate_str(name, width - width_of(tail), "…").into_owned() + tail
}

fn with_suffix(name: &str, suffix: &str, width: usize) -> String {
    let room = width - width_of(suffix);
    // A template's arguments say less than its name.
    let template = template_of(name);
    let name = if width_of(template) < room {
        truncate_str(name, room, "…").into()
    } else {
        cut_middle(template, room)
    };
    name + suffix
}

fn is_word(c: char) -> bool {
    c.is_alphanumeric() || c == '_'
}

#[cfg(test)]
mod tests {
    use super::*;

    fn short(names: &[&str], width: usize) -> Vec<String> {
        shorten(&names.iter().map(|&name| name.into()).collect_vec(), width)
    }

    #[test]
    fn sycl_names_keep_what_the_author_wrote() {
        let scope = "main::{lambda(sycl::_V1::handler&)#2}::operator()(sycl::_V1::handler&) const";
        let names = [
            &format!("{scope}::VecAdd"),
            &format!("{scope}::{{lambda(sycl::_V1::id<1>)#1}}"),
            "void (anonymous namespace)::scale<(Mode)1>(float*, void (*)(int))",
            "ns::Fits<float>(int)",
        ];
        let expected =
            ["main::lambda#2::VecAdd", "main::lambda#2::lambda#1", "scale<(Mode)1>", names[3]];
        assert_eq!(short(&names, 30), expected);
    }

    #[test]
    fn instances_of_a_template_show_where_they_differ() {
        let name = |functor: &str, element: &str| {
            format!(
                "at::native::xpu::VectorizedElementwiseKernel<4, at::native::xpu::BinaryFunctor<{element}, \
                 at::native::xpu::{functor}<{element}> >, at::detail::Array<char*, 3> >"
            )
        };
        let names = [
            name("MulFunctor", "float"),
            name("MulFunctor", "c10::Half"),
            name("AddFunctor", "float"),
        ];
        let expected = [
            "VectorizedElementwiseKernel<…MulFunctor, float…>",
            "VectorizedElementwiseKernel<…Half, MulFunctor…>",
            "VectorizedElementwiseKernel<…AddFunctor, float…>",
        ];
        assert_eq!(shorten(&names, 48), expected);
        assert_eq!(shorten(&names, 28)[2], "Vectorize…rnel<…AddFunctor…>");
        assert_eq!(shorten(&names[..1], 44), ["VectorizedElementwiseKernel<4, BinaryFuncto…"]);
    }

    #[test]
    fn the_operation_is_kept_and_not_its_wrapper() {
        let kernel = |name| {
            format!(
                "dpnp::tensor::kernels::{name}<float, float, dpnp::tensor::TwoOffsets_StridedIndexer>"
            )
        };
        let wrapped = |name| format!("sycl::_V1::detail::__pf_kernel_wrapper<{} >", kernel(name));
        let names = [
            wrapped("copy_and_cast::copy_cast_generic_kernel"),
            wrapped("add::add_strided_kernel"),
            kernel("add::add_strided_kernel"),
            "sycl::_V1::detail::RoundedRangeKernel<sycl::_V1::item<1, true>, 1, at::Fill<int, 2> >"
                .into(),
            wrapped("copy_and_cast::copy_cast_generic_kernel"),
        ];
        let expected = [
            "copy_cast_generic_kernel<float, flo…",
            "add_strided_kernel<float,… [rounded]",
            "add_strided_kernel<float, float, Tw…",
            "at::Fill<int, 2>",
            "copy_cast_generic_kernel<float, flo…",
        ];
        assert_eq!(shorten(&names, 36), expected);
    }

    #[test]
    fn what_was_dropped_comes_back_if_it_is_the_difference() {
        let names = ["a_long_namespace::forward::Step", "a_long_namespace::backward::Step"];
        assert_eq!(short(&names, 20), ["Step [forward]", "Step [backward]"]);
        let names = [
            "triton_poi_fused_add_mul_native_layer_norm_12",
            "triton_poi_fused_add_mul_native_layer_norm_13",
        ];
        assert_eq!(short(&names, 24), ["triton_poi_fuse…_norm_12", "triton_poi_fuse…_norm_13"]);
    }

    #[test]
    fn any_names_fit_and_stay_apart() {
        let parts = [
            "a",
            "Long_identifier",
            "::",
            "<",
            ">",
            "(",
            ")",
            ", ",
            "{lambda",
            "#2",
            " ",
            "核",
            "e\u{301}",
        ];
        let mut random = fastrand::Rng::with_seed(1);
        for _ in 0..100 {
            let width = random.usize(20..40);
            let mut name =
                || (0..random.usize(..30)).map(|_| parts[random.usize(..parts.len())]).join("");
            let stem = name();
            let names = (0..8).map(|_| format!("{stem}{}{stem}", name())).unique().collect_vec();
            let short = shorten(&names, width);
            assert!(short.iter().all_unique() && short.len() == names.len(), "{short:?}");
            assert!(short.iter().all(|name| width_of(name) <= width), "{width}: {short:?}");
        }
    }
}
