//! What a device says about itself.

use super::prelude::*;

const INTEL: u32 = 0x8086;
const MEMORY_BYTES: u64 = 8 << 30;

pub(super) fn uuid(device: &Device) -> [u8; 16] {
    let mut id = *b"soft_device\0\0\0\0\0";
    id[14..].copy_from_slice(&[device.index as u8 + 1, device.tile.map_or(0, |n| n as u8 + 1)]);
    id
}

pub fn zeDeviceGet(
    driver: Ref<Driver>,
    count: &mut u32,
    out: Array<ze_device_handle_t>,
) -> Outcome {
    list_handles(&driver.devices, count, out)
}

pub fn zeDeviceGetSubDevices(
    device: Ref<Device>,
    count: &mut u32,
    out: Array<ze_device_handle_t>,
) -> Outcome {
    list_handles(&device.tiles, count, out)
}

pub fn zeDeviceGetRootDevice(device: Ref<Device>, root: &mut ze_device_handle_t) -> Outcome {
    give(root, Ref::handle_or_null(device.tile.map(|_| device.root())))
}

pub fn zeDeviceGetProperties(
    device: Ref<Device>,
    properties: &mut ze_device_properties_t,
) -> Outcome {
    let profile = &CONFIG.profile;
    let timer_resolution = match properties.stype {
        ZE_STRUCTURE_TYPE_DEVICE_PROPERTIES_1_2 => profile.clock_hz,
        _ => 1_000_000_000 / profile.clock_hz,
    };
    let integrated = if profile.is_integrated() { ZE_DEVICE_PROPERTY_FLAG_INTEGRATED } else { 0 };
    fill!(properties,
        type_: ZE_DEVICE_TYPE_GPU,
        vendorId: INTEL,
        deviceId: profile.device_id,
        flags: integrated | device.tile.map_or(0, |_| ZE_DEVICE_PROPERTY_FLAG_SUBDEVICE),
        subdeviceId: device.tile.unwrap_or(0),
        coreClockRate: 1600,
        maxMemAllocSize: MAX_ALLOCATION,
        maxHardwareContexts: 65536,
        numThreadsPerEU: 8,
        physicalEUSimdWidth: 16,
        numEUsPerSubslice: 8,
        numSubslicesPerSlice: 4,
        numSlices: device.packets(),
        timerResolution: timer_resolution,
        timestampValidBits: profile.clock_bits,
        kernelTimestampValidBits: profile.kernel_clock_bits,
        uuid: ze_device_uuid_t { id: uuid(&device) },
        name: characters(b"Software Level Zero device"),
    );
    fill_extensions(properties);
    Ok(())
}

fn fill_extensions(properties: &ze_device_properties_t) {
    if let Some(ip) = chained!(properties, ZE_STRUCTURE_TYPE_DEVICE_IP_VERSION_EXT => &mut ze_device_ip_version_ext_t)
    {
        ip.ipVersion = CONFIG.profile.ip_version;
    }
    if !CONFIG.profile.is_recent() {
        return;
    }
    if let Some(mutable) = chained!(properties, ZE_STRUCTURE_TYPE_MUTABLE_COMMAND_LIST_EXP_PROPERTIES
        => &mut ze_mutable_command_list_exp_properties_t)
    {
        fill!(mutable, mutableCommandFlags: super::ALL_MUTATIONS);
    }
    if let Some(graphs) = chained!(properties, ZE_STRUCTURE_TYPE_RECORD_REPLAY_GRAPH_EXT_PROPERTIES
        => &mut ze_record_replay_graph_ext_properties_t)
    {
        graphs.graphFlags = ZE_RECORD_REPLAY_GRAPH_EXT_FLAG_IMMUTABLE_GRAPH;
    }
}

pub fn zeDeviceGetComputeProperties(
    _: Ref<Device>,
    properties: &mut ze_device_compute_properties_t,
) -> Outcome {
    fill!(properties,
        maxTotalGroupSize: MAX_GROUP_SIZE,
        maxGroupSizeX: MAX_GROUP_SIZE,
        maxGroupSizeY: MAX_GROUP_SIZE,
        maxGroupSizeZ: MAX_GROUP_SIZE,
        maxGroupCountX: u32::MAX,
        maxGroupCountY: u32::MAX,
        maxGroupCountZ: u32::MAX,
        maxSharedLocalMemory: 32 << 10,
        numSubGroupSizes: 3,
        subGroupSizes: [8, 16, 32, 0, 0, 0, 0, 0],
    );
    Ok(())
}

pub fn zeDeviceGetModuleProperties(
    _: Ref<Device>,
    properties: &mut ze_device_module_properties_t,
) -> Outcome {
    let ieee = ZE_DEVICE_FP_FLAG_DENORM
        | ZE_DEVICE_FP_FLAG_INF_NAN
        | ZE_DEVICE_FP_FLAG_ROUND_TO_NEAREST
        | ZE_DEVICE_FP_FLAG_ROUND_TO_ZERO
        | ZE_DEVICE_FP_FLAG_ROUND_TO_INF
        | ZE_DEVICE_FP_FLAG_FMA;
    fill!(properties,
        spirvVersionSupported: 0x1_0004,
        flags: ZE_DEVICE_MODULE_FLAG_FP16 | ZE_DEVICE_MODULE_FLAG_FP64 | ZE_DEVICE_MODULE_FLAG_INT64_ATOMICS,
        fp16flags: ieee,
        fp32flags: ieee,
        fp64flags: ieee,
        maxArgumentsSize: 2048,
        printfBufferSize: 1 << 20,
    );
    Ok(())
}

pub fn zeDeviceGetCommandQueueGroupProperties(
    _: Ref<Device>,
    count: &mut u32,
    mut groups: Array<ze_command_queue_group_properties_t>,
) -> Outcome {
    let copy = ZE_COMMAND_QUEUE_GROUP_PROPERTY_FLAG_COPY;
    let compute = ZE_COMMAND_QUEUE_GROUP_PROPERTY_FLAG_COMPUTE
        | ZE_COMMAND_QUEUE_GROUP_PROPERTY_FLAG_COOPERATIVE_KERNELS;
    let all: [_; GROUPS as usize] =
        [(compute | copy, usize::MAX), (copy, CONFIG.profile.copy_fill_bytes)];
    for (group, (flags, pattern)) in groups.enumerate(count, all.len()).iter_mut().zip(all) {
        fill!(group, flags: flags, maxMemoryFillPatternSize: pattern, numQueues: QUEUES_PER_GROUP);
    }
    Ok(())
}

pub fn zeDeviceGetMemoryProperties(
    _: Ref<Device>,
    count: &mut u32,
    mut memories: Array<ze_device_memory_properties_t>,
) -> Outcome {
    for memory in memories.enumerate(count, 1) {
        let name = characters(b"DDR");
        fill!(memory, maxClockRate: 1600, maxBusWidth: 64, totalSize: MEMORY_BYTES, name: name);
    }
    Ok(())
}

pub fn zeDeviceGetMemoryAccessProperties(
    _: Ref<Device>,
    properties: &mut ze_device_memory_access_properties_t,
) -> Outcome {
    let all = ZE_MEMORY_ACCESS_CAP_FLAG_RW
        | ZE_MEMORY_ACCESS_CAP_FLAG_ATOMIC
        | ZE_MEMORY_ACCESS_CAP_FLAG_CONCURRENT
        | ZE_MEMORY_ACCESS_CAP_FLAG_CONCURRENT_ATOMIC;
    fill!(properties,
        hostAllocCapabilities: all,
        deviceAllocCapabilities: all,
        sharedSingleDeviceAllocCapabilities: all,
        sharedCrossDeviceAllocCapabilities: all,
    );
    Ok(())
}

pub fn zeDeviceGetCacheProperties(
    _: Ref<Device>,
    count: &mut u32,
    mut caches: Array<ze_device_cache_properties_t>,
) -> Outcome {
    for cache in caches.enumerate(count, 1) {
        fill!(cache, cacheSize: 4 << 20);
    }
    Ok(())
}

/// No kernel can take an image, and runtimes learn that from the zero counts of arguments.
pub fn zeDeviceGetImageProperties(
    _: Ref<Device>,
    properties: &mut ze_device_image_properties_t,
) -> Outcome {
    fill!(properties,
        maxImageDims1D: MAX_IMAGE_SIDE,
        maxImageDims2D: MAX_IMAGE_SIDE,
        maxImageDims3D: MAX_IMAGE_SIDE,
        maxImageArraySlices: MAX_IMAGE_SIDE,
    );
    Ok(())
}

pub fn zeDeviceGetExternalMemoryProperties(
    _: Ref<Device>,
    properties: &mut ze_device_external_memory_properties_t,
) -> Outcome {
    fill!(properties,);
    Ok(())
}

pub fn zeDeviceGetP2PProperties(
    _: Ref<Device>,
    _: Ref<Device>,
    properties: &mut ze_device_p2p_properties_t,
) -> Outcome {
    fill!(properties, flags: ZE_DEVICE_P2P_PROPERTY_FLAG_ACCESS | ZE_DEVICE_P2P_PROPERTY_FLAG_ATOMICS);
    Ok(())
}

pub fn zeDeviceCanAccessPeer(_: Ref<Device>, _: Ref<Device>, can: &mut ze_bool_t) -> Outcome {
    give(can, 1)
}

pub fn zeDevicePciGetPropertiesExt(
    device: Ref<Device>,
    properties: &mut ze_pci_ext_properties_t,
) -> Outcome {
    fill!(properties,
        address: ze_pci_address_ext_t { domain: 0, bus: device.bus(), device: 0, function: 0 },
        maxSpeed: ze_pci_speed_ext_t { genVersion: -1, width: -1, maxBandwidth: -1 },
    );
    Ok(())
}

pub fn zeDeviceGetStatus(_: Ref<Device>) -> Outcome {
    engine::alive()
}

pub fn zeDeviceGetGlobalTimestamps(
    device: Ref<Device>,
    host: &mut u64,
    ticks: &mut u64,
) -> Outcome {
    engine::alive()?;
    (*host, *ticks) = device.clock.sample();
    Ok(())
}

pub fn zeDeviceSynchronize(device: Ref<Device>) -> Outcome {
    engine::alive()?;
    let is_mine = |lane| device.tiles.iter().chain([&device]).any(|part| part.address() == lane);
    let work = engine::in_flight();
    let mut work = work.iter().filter(|ticket| is_mine(ticket.lane.device));
    work.try_for_each(|ticket| engine::wait(ticket, u64::MAX))
}
