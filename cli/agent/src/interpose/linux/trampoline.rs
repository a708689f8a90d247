//! Looks at a call, and passes it on with a jump. The function that gets it sees the original
//! caller and its variadic arguments, and an exception meets no frame of ours.

/// The registers of a call on x86-64, as the trampoline has pushed them.
#[repr(C)]
pub struct Call {
    /// Changes reach the function that gets the call.
    pub arguments: [usize; 6],
    _vector_count: usize,
    /// The return address.
    pub caller: usize,
}

/// Defines a function that jumps to the address which `route(&mut Call)` gives. It must take no
/// floating-point arguments.
macro_rules! trampoline {
    ($(#[$attribute:meta])* $visibility:vis $name:ident => $route:expr) => {
        $(#[$attribute])*
        #[unsafe(naked)]
        $visibility unsafe extern "C" fn $name() {
            extern "C" fn route(call: &mut $crate::interpose::linux::trampoline::Call) -> usize {
                let route: fn(&mut $crate::interpose::linux::trampoline::Call) -> usize = $route;
                route(call)
            }
            std::arch::naked_asm!(
                ".cfi_startproc",
                ".irp register, rax, r9, r8, rcx, rdx, rsi, rdi",
                "push \\register",
                ".cfi_adjust_cfa_offset 8",
                ".endr",
                "mov rdi, rsp",
                "call {route}",
                "mov r11, rax",
                ".irp register, rdi, rsi, rdx, rcx, r8, r9, rax",
                "pop \\register",
                ".cfi_adjust_cfa_offset -8",
                ".endr",
                "jmp r11",
                ".cfi_endproc",
                route = sym route,
            )
        }
    };
}
pub(crate) use trampoline;

impl Call {
    /// A route on which the call just returns `value`.
    pub fn answer(&mut self, value: usize) -> usize {
        extern "C" fn first_argument(value: usize) -> usize {
            value
        }
        self.arguments[0] = value;
        first_argument as *const () as usize
    }
}
