//! Opening the loader and starting its drivers.

use super::*;
use crate::error::Error;
use level_zero_sys::*;
use once_cell::sync::OnceCell;

impl Driver {
    /// Makes the first call of each of the three initialisers. If the program made one of them
    /// later, the loader would rebuild its tables and silently stop calling our hooks.
    pub fn start(with_sysman: bool, observer: Observer) -> std::result::Result<Self, Error> {
        static LOADER: OnceCell<Loader> = OnceCell::new();
        // SAFETY: this is the loader's well-known name.
        let loader = LOADER
            .get_or_try_init(|| unsafe { Loader::open(LOADER_NAME) })
            .map_err(Error::NoLoader)?;
        let mut wanted = ze_init_driver_type_desc_t {
            stype: ZE_STRUCTURE_TYPE_INIT_DRIVER_TYPE_DESC,
            flags: ZE_INIT_DRIVER_TYPE_FLAG_GPU,
            ..Default::default()
        };
        let quietly = |result| if result == ZE_RESULT_SUCCESS { Ok(()) } else { Err(DriverError) };
        // SAFETY: `enumerate` passes a count and room for that many handles.
        let (result, old_way, new_way) = unsafe {
            let result = loader.zeInit(ZE_INIT_FLAG_GPU_ONLY);
            let old_way = quietly(result)
                .and_then(|()| enumerate(|n, out| quietly(loader.zeDriverGet(n, out))));
            (
                result,
                old_way,
                enumerate(|n, out| quietly(loader.zeInitDrivers(n, out, &mut wanted))),
            )
        };
        let drivers: Vec<_> =
            old_way.or(new_way).into_iter().flatten().filter_map(RawHandle::handle).collect();
        if drivers.is_empty() {
            return Err(Error::NoDriver(result));
        }
        if with_sysman {
            // SAFETY: takes no pointers. A refusal serves as well as success.
            unsafe { loader.zesInit(0) };
        }
        Ok(Self { loader, drivers, observer })
    }

    /// Whether objects made before tracing began can be asked about themselves.
    pub fn has_introspection(&self) -> Result<bool> {
        let description =
            ze_context_desc_t { stype: ZE_STRUCTURE_TYPE_CONTEXT_DESC, ..Default::default() };
        // SAFETY: the description and the output outlive the call.
        let context = created(|out| unsafe {
            call!(self, zeContextCreate(self.drivers[0].raw(), &description, out))
        })?;
        let answer = self.create_pool(context, None, 1).map(|pool| {
            let answered = self.pool_flags(pool).is_some();
            self.destroy_pool(pool);
            answered
        });
        // SAFETY: made above, and empty again.
        let _ = unsafe { call!(self, zeContextDestroy(context.raw())) };
        answer
    }

    /// Once true, no Level Zero call may be made.
    pub fn is_torn_down(&self) -> bool {
        // SAFETY: takes no arguments.
        unsafe { self.loader.zelCheckIsLoaderInTearDown() }
    }
}
