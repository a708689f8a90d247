//! The products on offer, and the settings from the environment.

use emulated_gpu_control::settings;
use std::{env, sync::LazyLock};

pub struct Product {
    name: &'static str,
    pub pci_id: u16,
    /// The graphics architecture, its release and its revision.
    pub ip_version: [u16; 3],
    pub xe_cores: u32,
    /// The card's own memory. An integrated GPU has none.
    pub vram_bytes: Option<u64>,
}

pub const SYSTEM_MEMORY_BYTES: u64 = 16 << 30;

const PRODUCTS: &[Product] = &[
    Product {
        name: "b580",
        pci_id: 0xe20b,
        ip_version: [20, 1, 0],
        xe_cores: 20,
        vram_bytes: Some(12 << 30),
    },
    Product { name: "lnl", pci_id: 0x64a0, ip_version: [20, 4, 4], xe_cores: 8, vram_bytes: None },
];

pub struct Config {
    pub product: &'static Product,
    pub kernel_ns: u64,
    pub memory_limit: u64,
    pub logs_ground_truth: bool,
    pub lists_commands: bool,
    pub runs_self_test: bool,
}

pub static CONFIG: LazyLock<Config> = LazyLock::new(|| {
    let name = env::var(settings::PRODUCT).unwrap_or(PRODUCTS[0].name.into());
    let product = PRODUCTS.iter().find(|product| product.name == name);
    let product =
        product.unwrap_or_else(|| fatal!("{} is `{name}`, not b580 or lnl", settings::PRODUCT));
    let all_memory = SYSTEM_MEMORY_BYTES + product.vram_bytes.unwrap_or(0);
    Config {
        product,
        kernel_ns: number(settings::KERNEL_NS, 20_000),
        memory_limit: number(settings::MEMORY_LIMIT, all_memory),
        logs_ground_truth: number(settings::GROUND_TRUTH, 0) != 0,
        lists_commands: number(settings::LIST_COMMANDS, 0) != 0,
        runs_self_test: number(settings::SELF_TEST, 0) != 0,
    }
});

fn number(variable: &str, default: u64) -> u64 {
    let Ok(text) = env::var(variable) else { return default };
    text.parse().unwrap_or_else(|_| fatal!("{variable} is `{text}`, not a whole number"))
}
