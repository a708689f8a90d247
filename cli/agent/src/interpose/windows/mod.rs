//! On Windows the agent writes its wrappers into the import table of each module, as that is loaded.
//! No code is changed.

mod children;
mod leaving;
mod routes;
mod variables;

mod hook;
mod modules;

use crate::session;
use hook::Hook;
use modules::is_dll_named;
use pti_os::Image;
use pti_trace_request::system::injection;

/// Puts the wrappers in place, unless the program has only opened the agent to record itself.
pub fn prepare() {
    let Some(request) = session::request() else { return };
    let special = variables::OF_TRACERS.iter().chain([&routes::LOOK_UP]);
    common_hooks().chain(special).for_each(Hook::resolve);
    if modules::follow(wrap_imports) {
        injection::confirm_arrival(request);
    }
    variables::keep_our_library();
}

fn common_hooks() -> impl Iterator<Item = &'static Hook> {
    children::HOOKS.iter().chain(&leaving::HOOKS).chain(&variables::HOOKS)
}

/// It usually runs under the loader's lock, before the module has started.
fn wrap_imports(name: &str, image: &Image) {
    let is_named = |prefixes| is_dll_named(name.as_bytes(), prefixes);
    if is_named(&["pti_trace_agent", "ntdll."]) {
        return;
    }
    let is_tracer = is_named(&["pti_", "pti."]);
    // A tracer or driver starts Level Zero in the middle of its own start, which ours would wait for.
    let is_program = !is_tracer && !is_named(&["ze_", "kernel32.", "kernelbase."]);
    image.replace_imports(|import| {
        let mut hooks = common_hooks()
            .chain(variables::OF_TRACERS.iter().filter(|_| is_tracer))
            .chain(is_program.then_some(&routes::LOOK_UP));
        let watched = || routes::wrapper(import.library.to_bytes(), import.name?, import.function);
        hooks
            .find_map(|hook| hook.wrapper_of(import.function))
            .or_else(|| is_program.then(watched)?)
    });
}
