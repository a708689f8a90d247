//! The utilisation of a device's engines.

use super::MetricsError;
use super::device::MetricDevice;
use super::devices::MetricDevices;
use crate::abi::{ptix_engine_activity, ptix_engine_properties};
use crate::driver::DriverError;
use crate::driver::metrics::EngineGroup;
use crate::error::Error::{self, BadArgument};
use crate::error::Result;
use crate::settings::SETTINGS;
use level_zero_sys::*;
use std::ffi::CStr;

fn explain(error: DriverError) -> Error {
    if error.is_unsupported() {
        MetricsError::of_feature("engine activity", error)
    } else {
        MetricsError::NoEngineAccess(error).into()
    }
}

fn name(kind: zes_engine_group_t) -> &'static CStr {
    match kind {
        ZES_ENGINE_GROUP_ALL => c"all",
        ZES_ENGINE_GROUP_COMPUTE_ALL => c"all compute",
        ZES_ENGINE_GROUP_COPY_ALL => c"all copy",
        ZES_ENGINE_GROUP_MEDIA_ALL => c"all media",
        ZES_ENGINE_GROUP_RENDER_ALL | ZES_ENGINE_GROUP_3D_ALL => c"all render",
        ZES_ENGINE_GROUP_3D_RENDER_COMPUTE_ALL => c"all render and compute",
        ZES_ENGINE_GROUP_COMPUTE_SINGLE => c"compute",
        ZES_ENGINE_GROUP_COPY_SINGLE => c"copy",
        ZES_ENGINE_GROUP_RENDER_SINGLE | ZES_ENGINE_GROUP_3D_SINGLE => c"render",
        ZES_ENGINE_GROUP_MEDIA_DECODE_SINGLE => c"media decode",
        ZES_ENGINE_GROUP_MEDIA_ENCODE_SINGLE => c"media encode",
        ZES_ENGINE_GROUP_MEDIA_CODEC_SINGLE => c"media codec",
        ZES_ENGINE_GROUP_MEDIA_ENHANCEMENT_SINGLE => c"media enhancement",
        _ => c"other",
    }
}

impl MetricDevice {
    fn find_engines(&self) -> Result<Vec<EngineGroup>> {
        // Starting it now would make the loader stop calling the hooks.
        if !SETTINGS.start_sysman {
            return Err(MetricsError::lacking("engine activity, while PTI_SYSMAN_ZESINIT is off"));
        }
        let found = self.root.engines().map_err(explain)?;
        found.ok_or_else(|| MetricsError::lacking("system management of this device"))
    }

    pub fn engine_list(&self) -> Result<Vec<ptix_engine_properties>> {
        let describe = |engine: &EngineGroup| ptix_engine_properties {
            _handle: engine.handle.raw().cast(),
            _name: name(engine.kind).as_ptr(),
            _type: engine.kind,
            _on_tile: engine.tile.is_some().into(),
            _tile: engine.tile.unwrap_or(0),
            _virtual_function_count: match engine.virtual_functions {
                0 => engine.activity().map_or(0, |all| all.len() as u32 - 1),
                stated => stated,
            },
        };
        Ok(self.engines.get_or_try_init(|| self.find_engines())?.iter().map(describe).collect())
    }
}

impl MetricDevices {
    pub fn engine_activity(&self, raw: usize) -> Result<Vec<ptix_engine_activity>> {
        let mut listed = self.list.iter().filter_map(|device| device.engines.get()).flatten();
        let engine = listed.find(|engine| usize::from(engine.handle) == raw);
        let engine = engine.ok_or(BadArgument("that is no engine from ptixEngineGetList"))?;
        engine.activity().map_err(explain)
    }
}
