//! Fits C++ names into a column, so that they can still be read and told apart.

use console::{measure_text_width as width_of, truncate_str};
use itertools::Itertools;
use std::collections::HashSet;

/// Gives as many different names as it gets, none wider than `width`.
pub fn shorten(names: &[String], width: usize) -> Vec<String> {
    let plain = names.iter().map(|name| simplify(name, width)).collect_vec();
    let cut = plain.iter().map(|name| cut_template(name, &plain, width)).collect_vec();
    let marked = names.iter().zip(&cut).map(|(name, short)| {
        let twins =
            names.iter().zip(&cut).filter(|other| other.1 == short).map(|other| other.0.as_str());
        match rare_words(name, twins).first() {
            Some(word) if name != short => {
                with_suffix(short, &format!(" [{}]", cut_middle(word, width / 2)), width)
            }
            _ => short.clone(),
        }
    });
    let mut taken = HashSet::new();
    let numbered = marked.map(|name| {
        let others = (2..).map(|number| with_suffix(&name, &format!(" #{number}"), width));
        [name.clone()]
            .into_iter()
            .chain(others)
            .find(|name| taken.insert(name.clone()))
            .expect("numbers never end")
    });
    numbered.collect()
}

/// Drops what says least, until the name fits or nothing of the kind is left.
fn simplify(name: &str, width: usize) -> String {
    let mut name = name.to_owned();
    for step in [without_signatures, without_namespaces] {
        if width_of(&name) > width {
            name = step(&name);
        }
    }
    name
}

/// Drops the parameters from a name. `main::{lambda(handler&)#1}::operator()(handler&) const::Add`
/// becomes `main::lambda#1::Add`.
fn without_signatures(name: &str) -> String {
    let name = name.strip_prefix("void ").unwrap_or(name).replace("(anonymous namespace)::", "");
    let mut kept = String::new();
    let mut depth = 0;
    for c in name.chars() {
        // Parameters follow a name directly. A cast, as in `<(Mode)1>`, does not.
        let follows_name = || kept.ends_with(|last: char| is_word(last) || last == '>');
        match c {
            '(' if depth > 0 || follows_name() => depth += 1,
            ')' if depth > 0 => depth -= 1,
            '{' | '}' => {}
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

/// Of a template's arguments, keeps those that its other instances lack.
fn cut_template(name: &str, all: &[String], width: usize) -> String {
    let Some((template, _)) = name.split_once('<').filter(|_| width_of(name) > width) else {
        return cut_middle(name, width);
    };
    let instances =
        all.iter().map(String::as_str).filter(|other| other.split('<').next() == Some(template));
    let words = rare_words(name, instances);
    let Some(rarest) = words.first() else {
        return truncate_str(name, width, "…").into_owned();
    };
    let frame = width_of("<……>");
    let template =
        cut_middle(template, width.saturating_sub(frame + width_of(rarest)).max(width / 3));
    let room = width - frame - width_of(&template);
    let lists = (1..=words.len()).map(|count| words[..count].join(", "));
    let list = lists.take_while(|list| width_of(list) <= room).last();
    format!("{template}<…{}…>", list.unwrap_or_else(|| cut_middle(rarest, room)))
}

/// The words of a name that not all of its group have: the rarest first, and of those the longest.
fn rare_words<'a>(name: &'a str, group: impl Iterator<Item = &'a str>) -> Vec<&'a str> {
    let words = |name: &'a str| name.split(|c| !is_word(c)).filter(|word| !word.is_empty());
    let group = group.map(|name| words(name).collect::<HashSet<_>>()).collect_vec();
    let users = |word| group.iter().filter(|words| words.contains(word)).count();
    let rare = words(name).unique().filter(|&word| users(word) < group.len());
    rare.sorted_by_cached_key(|&word| (users(word), usize::MAX - word.len())).collect()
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
    cut_middle(name, width - width_of(suffix)) + suffix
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
