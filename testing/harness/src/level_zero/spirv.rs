//! Kernels that do nothing, under any name.

/// A valid SPIR-V module with one entry point, which has no parameters and returns at once.
pub fn empty_kernel_spirv(name: &str) -> Vec<u32> {
    spirv_with_parameters(name, 0)
}

pub(super) fn spirv_with_parameters(name: &str, count: u32) -> Vec<u32> {
    let (void, signature, function, label, word, first_parameter) = (1, 2, 3, 4, 5, 6);
    let id_bound = first_parameter + count;
    let mut text = name.as_bytes().to_vec();
    text.resize((name.len() / 4 + 1) * 4, 0);
    let mut entry_point = vec![6, function];
    entry_point.extend(text.as_chunks().0.iter().map(|word| u32::from_le_bytes(*word)));
    let types = [vec![signature, void], vec![word; count as usize]].concat();
    let head: [(u32, &[u32]); 8] = [
        (17, &[4]),                            // OpCapability Addresses
        (17, &[6]),                            // OpCapability Kernel
        (14, &[2, 2]),                         // OpMemoryModel Physical64 OpenCL
        (15, &entry_point),                    // OpEntryPoint Kernel
        (19, &[void]),                         // OpTypeVoid
        (21, &[word, 32, 0]),                  // OpTypeInt
        (33, &types),                          // OpTypeFunction
        (54, &[void, function, 0, signature]), // OpFunction
    ];
    let parameters: Vec<_> = (first_parameter..id_bound).map(|id| [word, id]).collect();
    let parameters = parameters.iter().map(|operands| (55, &operands[..])); // OpFunctionParameter
    let body: [(u32, &[u32]); 3] = [
        (248, &[label]), // OpLabel
        (253, &[]),      // OpReturn
        (56, &[]),       // OpFunctionEnd
    ];
    let mut words = vec![0x0723_0203, 0x0001_0000, 0, id_bound, 0];
    for (opcode, operands) in head.into_iter().chain(parameters).chain(body) {
        words.push((operands.len() as u32 + 1) << 16 | opcode);
        words.extend(operands);
    }
    words
}
