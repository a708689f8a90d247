//! From the arguments of an append to the description that its record will carry.

use crate::demand::{Detail, Views};
use crate::driver::{
    ContextHandle, DeviceHandle, DeviceProperties, ImageHandle, KernelHandle, MemoryKind,
};
use crate::gpu::device::{Devices, ListInfo};
use crate::gpu::lookup::{Cache, HandleMap};
use crate::names;
use crate::pipeline::event::{Geometry, Kernel, Place, Work};

const UNKNOWN_KERNEL: &Kernel = &Kernel::named(c"<unknown kernel>");

/// What an append asks for.
#[derive(Clone, Copy)]
pub enum AppendRequest {
    /// A kernel launch. A count or size of `None` is not among the arguments.
    Launch {
        kernel: KernelHandle,
        group_count: Option<[u32; 3]>,
        group_size: Option<[u32; 3]>,
    },
    Copy {
        source: Memory,
        destination: Memory,
        amount: Amount,
    },
    Fill {
        destination: usize,
        pattern: usize,
        value: u64,
        bytes: u64,
    },
    Barrier {
        waits: u32,
    },
}

#[derive(Clone, Copy)]
pub enum Memory {
    Address(usize),
    InContext(usize, ContextHandle),
    Image,
}

#[derive(Clone, Copy)]
pub enum Amount {
    Bytes(u64),
    /// So many of the image's texels, or all.
    Texels(ImageHandle, Option<u64>),
}

#[derive(Clone, Copy)]
pub struct ImageSize {
    pub texels: u64,
    pub bytes_per_texel: u64,
}

impl AppendRequest {
    /// The views that its record may belong to.
    #[inline]
    pub fn views(&self) -> Views {
        match self {
            Self::Launch { .. } => Views::KERNEL,
            Self::Copy { .. } => Views::ANY_COPY,
            Self::Fill { .. } => Views::FILL,
            Self::Barrier { .. } => Views::SYNCHRONIZATION,
        }
    }
}

/// The program's kernels and images.
pub struct Resources {
    devices: &'static Devices,
    kernels: HandleMap<KernelHandle, &'static Kernel>,
    pub group_sizes: HandleMap<KernelHandle, [u32; 3]>,
    pub images: HandleMap<ImageHandle, ImageSize>,
}

impl Resources {
    pub(in crate::gpu) fn new(devices: &'static Devices) -> Self {
        let (kernels, group_sizes, images) = Default::default();
        Self { devices, kernels, group_sizes, images }
    }

    pub fn forget_kernel(&self, kernel: KernelHandle) {
        self.kernels.remove(kernel);
        self.group_sizes.remove(kernel);
    }

    pub(in crate::gpu) fn clear_kernels(&self) {
        self.kernels.clear();
        self.group_sizes.clear();
    }

    /// Has each kernel asked about itself again at its next launch.
    pub fn relearn_kernels(&self) {
        self.kernels.clear();
    }

    pub fn device(&self, device: DeviceHandle) -> Option<&'static DeviceProperties> {
        self.devices.get(device).map(|device| &device.properties)
    }

    /// Describes anew a launch that the program has given another kernel.
    pub fn change_kernel(&self, work: &mut Work, kernel: KernelHandle) {
        if let Work::Kernel { kernel: described, geometry } = work {
            *described = self.kernel(kernel).unwrap_or(UNKNOWN_KERNEL);
            if let Some(geometry) = geometry {
                geometry.local_memory =
                    self.devices.driver.kernel_local_memory(kernel).unwrap_or(0);
            }
        }
    }

    #[inline(always)]
    pub(in crate::gpu) fn describe(
        &self,
        list: &ListInfo,
        api: u32,
        request: &AppendRequest,
        kernels: &mut Cache<KernelHandle, &'static Kernel>,
    ) -> Work {
        match *request {
            AppendRequest::Launch { kernel, group_count, group_size } => {
                let described = kernels.get_with(&self.kernels, kernel, || self.kernel(kernel));
                let described = described.copied().unwrap_or(UNKNOWN_KERNEL);
                let geometry =
                    Views::GEOMETRY.is_on().then(|| self.geometry(kernel, group_count, group_size));
                Work::Kernel { kernel: described, geometry }
            }
            AppendRequest::Copy { source, destination, amount } => {
                let (source, destination) =
                    (self.locate(list, source), self.locate(list, destination));
                let between_peers =
                    source.device.zip(destination.device).is_some_and(|(from, to)| {
                        from.handle != to.handle
                            && self
                                .devices
                                .get(from.handle)
                                .is_some_and(|from| from.can_access(to.handle))
                    });
                Work::Copy { api, bytes: self.bytes(amount), source, destination, between_peers }
            }
            AppendRequest::Fill { destination, pattern, value, bytes } => {
                let pattern = self.devices.driver.memory_at(list.properties.context, pattern).0;
                Work::Fill {
                    api,
                    bytes,
                    value,
                    pattern,
                    destination: self.locate(list, Memory::Address(destination)),
                }
            }
            AppendRequest::Barrier { waits } => Work::Barrier { api, waits },
        }
    }

    fn geometry(
        &self,
        kernel: KernelHandle,
        count: Option<[u32; 3]>,
        size: Option<[u32; 3]>,
    ) -> Geometry {
        Geometry {
            group_count: count.unwrap_or_default(),
            group_size: size.or_else(|| self.group_sizes.get(kernel)).unwrap_or_default(),
            local_memory: self.devices.driver.kernel_local_memory(kernel).unwrap_or(0),
        }
    }

    fn kernel(&self, kernel: KernelHandle) -> Option<&'static Kernel> {
        self.kernels.get_or_learn(kernel, || {
            let driver = self.devices.driver;
            let name = names::of_kernel(&driver.kernel_name(kernel).ok()?);
            let is_wanted = !Detail::KernelProperties.clients().is_empty();
            let properties = is_wanted.then(|| driver.kernel_properties(kernel).ok()).flatten();
            Some(Kernel { name, properties }.interned())
        })
    }

    fn locate(&self, list: &ListInfo, memory: Memory) -> Place {
        let (kind, device) = match memory {
            Memory::Address(address) => {
                self.devices.driver.memory_at(list.properties.context, address)
            }
            Memory::InContext(address, context) => self.devices.driver.memory_at(context, address),
            Memory::Image => (MemoryKind::Device, Some(list.properties.device)),
        };
        Place { kind, device: device.and_then(|device| self.device(device)) }
    }

    /// The size of a transfer. It is zero for an image whose creation was not seen: no call gives
    /// its size or format.
    fn bytes(&self, amount: Amount) -> u64 {
        match amount {
            Amount::Bytes(bytes) => bytes,
            Amount::Texels(image, texels) => self.images.get(image).map_or(0, |size| {
                texels.unwrap_or(size.texels).saturating_mul(size.bytes_per_texel)
            }),
        }
    }
}
