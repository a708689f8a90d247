//! A preloaded library that stands in for Linux's xe driver and for an Intel GPU behind it. Intel's
//! unmodified Level Zero driver then takes its production path, and its commands complete.
//!
//! A request passes down this list, and imports run the same way:
//!
//! | Module | Is |
//! |---|---|
//! | `preload`, `control` | The C library's functions that are replaced; the exports for tests |
//! | `xe` | The kernel driver's ioctls |
//! | `gpu` | The one GPU of the process, and the thread that runs it |
//! | `engine` | The command streamers, which execute batch buffers |
//! | `builtins` | The driver's own kernels, told by their code and imitated |
//! | `work`, `self_test` | What a kernel or a blit does to memory |
//! | `commands`, `memory` | The layouts of commands; buffer objects and the address space |

/// Ends the program, because the emulation cannot go on.
macro_rules! fatal {
    ($($message:tt)*) => {{
        eprintln!("emulated_gpu: {}", format_args!($($message)*));
        std::process::abort()
    }};
}

mod builtins;
mod clock;
mod commands;
mod config;
mod control;
mod engine;
mod gpu;
mod memory;
mod preload;
mod self_test;
mod work;
mod xe;
