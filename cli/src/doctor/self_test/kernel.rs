//! The kernel that the checks run, as SPIR-V and as arithmetic that the host can repeat:
//!
//! ```c
//! kernel void self_test(global uint *words, uint rounds) {
//!   uint word = words[get_global_id(0)], round = 0;
//!   do word = word * FACTOR + ADDEND; while (++round < rounds);
//!   words[get_global_id(0)] = word;
//! }
//! ```

use std::ffi::CStr;

/// The symbol of each copy of the kernel, and the name that its records must have. There are two
/// copies, so that records which are mixed up show.
pub const NAMES: [(&CStr, &str); 2] =
    [(c"self_test", "self_test"), (c"_ZTSN3pti8SelfTestE", "pti::SelfTest")];

/// The constants of a round. With these a word comes back to its value only after 2³² rounds.
const FACTOR: u32 = 1_664_525;
const ADDEND: u32 = 1_013_904_223;

/// What that many rounds make of a word, by repeated squaring.
pub fn result(mut word: u32, rounds: u32) -> u32 {
    let (mut factor, mut addend) = (FACTOR, ADDEND);
    for bit in 0..u32::BITS - rounds.leading_zeros() {
        if rounds >> bit & 1 == 1 {
            word = word.wrapping_mul(factor).wrapping_add(addend);
        }
        addend = addend.wrapping_mul(factor).wrapping_add(addend);
        factor = factor.wrapping_mul(factor);
    }
    word
}

#[derive(Clone, Copy)]
enum Op {
    Source = 3,
    Name = 5,
    MemoryModel = 14,
    EntryPoint = 15,
    Capability = 17,
    TypeVoid = 19,
    TypeBool = 20,
    TypeInt = 21,
    TypeVector = 23,
    TypePointer = 32,
    TypeFunction = 33,
    Constant = 43,
    Function = 54,
    FunctionParameter = 55,
    FunctionEnd = 56,
    Variable = 59,
    Load = 61,
    Store = 62,
    InBoundsPtrAccessChain = 70,
    Decorate = 71,
    CompositeExtract = 81,
    IAdd = 128,
    IMul = 132,
    ULessThan = 176,
    Phi = 245,
    Label = 248,
    Branch = 249,
    BranchConditional = 250,
    Return = 253,
}

// The operands that are enumerations, under the specification's names.
const ADDRESSES: u32 = 4;
const KERNEL: u32 = 6;
const INT64: u32 = 11;
const PHYSICAL64: u32 = 2;
const OPENCL: u32 = 2;
const OPENCL_C: u32 = 3;
const BUILT_IN: u32 = 11;
const GLOBAL_INVOCATION_ID: u32 = 28;
const CONSTANT: u32 = 22;
const INPUT: u32 = 1;
const CROSS_WORKGROUP: u32 = 5;
const ALIGNED: u32 = 2;

/// A module in the making. Its header holds the next free id.
struct Assembler(Vec<u32>);

impl Assembler {
    fn ids<const N: usize>(&mut self) -> [u32; N] {
        [(); N].map(|()| {
            self.0[3] += 1;
            self.0[3] - 1
        })
    }

    fn add(&mut self, op: Op, operands: &[u32]) {
        self.0.push((operands.len() as u32 + 1) << 16 | op as u32);
        self.0.extend(operands);
    }
}

fn string(text: &CStr) -> Vec<u32> {
    let word = |bytes: &[u8]| bytes.iter().rev().fold(0, |word, &byte| word << 8 | u32::from(byte));
    text.to_bytes_with_nul().chunks(4).map(word).collect()
}

/// SPIR-V 1.0, which every Level Zero driver takes.
pub fn spirv() -> Vec<u32> {
    use Op::*;
    let mut module = Assembler(vec![0x0723_0203, 0x0001_0000, 0, 1, 0]);
    let [void, bool, uint, ulong, ulong3, id_pointer, uint_pointer, signature] = module.ids();
    let [zero, one, factor, addend, id] = module.ids();
    let functions: [u32; NAMES.len()] = module.ids();

    for capability in [ADDRESSES, KERNEL, INT64] {
        module.add(Capability, &[capability]);
    }
    module.add(MemoryModel, &[PHYSICAL64, OPENCL]);
    for (function, (symbol, _)) in functions.into_iter().zip(NAMES) {
        module.add(EntryPoint, &[&[KERNEL, function][..], &string(symbol), &[id]].concat());
    }
    module.add(Source, &[OPENCL_C, 102_000]);
    // Some compilers know a built-in variable only by this name.
    module.add(Name, &[vec![id], string(c"__spirv_BuiltInGlobalInvocationId")].concat());
    module.add(Decorate, &[id, BUILT_IN, GLOBAL_INVOCATION_ID]);
    module.add(Decorate, &[id, CONSTANT]);
    module.add(TypeVoid, &[void]);
    module.add(TypeBool, &[bool]);
    module.add(TypeInt, &[uint, 32, 0]);
    module.add(TypeInt, &[ulong, 64, 0]);
    module.add(TypeVector, &[ulong3, ulong, 3]);
    module.add(TypePointer, &[id_pointer, INPUT, ulong3]);
    module.add(TypePointer, &[uint_pointer, CROSS_WORKGROUP, uint]);
    module.add(TypeFunction, &[signature, void, uint_pointer, uint]);
    for (constant, value) in [(zero, 0), (one, 1), (factor, FACTOR), (addend, ADDEND)] {
        module.add(Constant, &[uint, constant, value]);
    }
    module.add(Variable, &[id_pointer, id, INPUT]);

    for function in functions {
        let [words, rounds, start, ids, index, address, first] = module.ids();
        let [again, word, round, product, next, done, is_short, end] = module.ids();
        module.add(Function, &[void, function, 0, signature]);
        module.add(FunctionParameter, &[uint_pointer, words]);
        module.add(FunctionParameter, &[uint, rounds]);
        module.add(Label, &[start]);
        module.add(Load, &[ulong3, ids, id, ALIGNED, 32]);
        module.add(CompositeExtract, &[ulong, index, ids, 0]);
        module.add(InBoundsPtrAccessChain, &[uint_pointer, address, words, index]);
        module.add(Load, &[uint, first, address, ALIGNED, 4]);
        module.add(Branch, &[again]);
        module.add(Label, &[again]);
        module.add(Phi, &[uint, word, first, start, next, again]);
        module.add(Phi, &[uint, round, zero, start, done, again]);
        module.add(IMul, &[uint, product, word, factor]);
        module.add(IAdd, &[uint, next, product, addend]);
        module.add(IAdd, &[uint, done, round, one]);
        module.add(ULessThan, &[bool, is_short, done, rounds]);
        module.add(BranchConditional, &[is_short, again, end]);
        module.add(Label, &[end]);
        module.add(Store, &[address, next, ALIGNED, 4]);
        module.add(Return, &[]);
        module.add(FunctionEnd, &[]);
    }
    module.0
}

#[cfg(test)]
mod tests {
    use super::*;
    use std::{fs, process::Command};
    use workbench::{output_dir, packages, process::stdout_of};

    #[test]
    #[cfg_attr(windows, ignore = "the validator is fetched only on Linux")]
    fn the_module_is_valid_for_opencl() -> anyhow::Result<()> {
        let file = output_dir("self-test")?.join("kernel.spv");
        fs::write(&file, spirv().into_iter().flat_map(u32::to_le_bytes).collect::<Vec<_>>())?;
        let mut validate = Command::new(packages::spirv_tools()?.join("spirv-val"));
        assert_eq!(stdout_of(validate.args(["--target-env", "opencl1.2"]).arg(file))?, "");
        Ok(())
    }

    #[test]
    fn squaring_gives_what_the_loop_gives() {
        let mut word = 7_u32;
        for rounds in 0..1000 {
            assert_eq!(result(7, rounds), word);
            word = word.wrapping_mul(FACTOR).wrapping_add(ADDEND);
        }
    }
}
