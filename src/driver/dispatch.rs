//! Finding the loader's dispatch tables.
//!
//! Each export of the loader jumps through a slot of one of two tables: the *plain* one, or the
//! tracing layer's while anyone has that switched on. With `ZE_ENABLE_TRACING_LAYER=1` the plain one
//! leads to the layer too, and a loader before 1.15 has no other. A table is a row of *parts*, one for
//! each kind of object. Parts grow with each release, so everything here is found by its value.

use super::calls::*;
use super::handles::*;
use super::instance::{Driver, Shortcuts};
use crate::abi::api_tables::level_zero_id;
use crate::os;
use crate::os::MemoryReader;
use level_zero_sys::*;
use std::ffi::{CString, c_void};
use std::sync::atomic::{AtomicUsize, Ordering::*};

const WORD: usize = size_of::<usize>();
/// Bounds in words, a few times what loader 1.33 needs.
const LONGEST_PART: usize = 256;
const LONGEST_TABLE: usize = 1024;
/// A like bound for what precedes the plain table in the loader's private state.
const LONGEST_HEAD: usize = 64;

macro_rules! parts {
    ($($getter:ident($table:ty) { $($slot:ident: $function:ident),* })*) => {
        /// The export that fills each part, and the functions in it.
        const PARTS: &[(&str, &[&str])] = &[$((stringify!($getter), &[$(stringify!($function)),*])),*];
    };
}
for_each_dispatch_table!(parts);

const FIRST_GETTER: &str = "zeGetGlobalProcAddrTable";

type Getter = unsafe extern "C" fn(ze_api_version_t, *mut usize) -> ze_result_t;

/// One function's place in a table. It is freed when the loader is torn down.
pub struct DispatchSlot {
    pub api: u32,
    /// What the loader put there.
    pub original: usize,
    cell: &'static AtomicUsize,
}

impl DispatchSlot {
    /// The address of the function that is in the slot now.
    ///
    /// # Safety
    /// The loader must not be torn down.
    pub unsafe fn get(&self) -> usize {
        self.cell.load(Acquire)
    }

    /// Puts `new` in place of `old`, and says whether the slot holds it now. Any other value is
    /// someone else's, and stays.
    ///
    /// # Safety
    /// `new` must be a function of this slot's type, and the loader must not be torn down.
    pub unsafe fn replace(&self, old: usize, new: usize) -> bool {
        let now = self.cell.load(Acquire);
        now == new || (now == old && self.cell.compare_exchange(old, new, AcqRel, Acquire).is_ok())
    }
}

/// The slots of the loader's tables.
#[derive(Default)]
pub struct DispatchSlots {
    /// The slots that lead past the layer: one for each function that the driver has, or none at all.
    pub direct: Vec<DispatchSlot>,
    /// The slots that lead into the layer.
    pub layered: Vec<DispatchSlot>,
}

/// A copy of the memory at an address.
struct Table {
    address: usize,
    words: Vec<usize>,
}

impl Table {
    fn read(memory: &MemoryReader, address: usize) -> Self {
        Self { address, words: memory.words(address, LONGEST_TABLE) }
    }

    fn position(&self, value: usize) -> Option<usize> {
        self.words.iter().position(|word| *word == value)
    }

    /// The slots of a part, if the table has these values at this offset.
    fn slots(
        &self,
        offset: usize,
        functions: &[&str],
        values: &[usize],
    ) -> Option<Vec<DispatchSlot>> {
        let known = functions.iter().zip(values).enumerate().filter(|(_, (_, value))| **value != 0);
        let slot = |(index, (function, &original)): (usize, (&&str, &usize))| {
            let api = api_of(function)?;
            (self.words.get(offset + index) == Some(&original)).then(|| {
                let address = self.address + (offset + index) * WORD;
                // SAFETY: it holds the loader's value for this slot, and the loader only reads it.
                DispatchSlot { api, original, cell: unsafe { AtomicUsize::from_ptr(address as _) } }
            })
        };
        known.map(slot).collect()
    }
}

/// What one part holds in each of the two tables.
struct TablePart {
    functions: &'static [&'static str],
    plain: [usize; LONGEST_PART],
    layered: [usize; LONGEST_PART],
}

/// The loader and its layer, as sources of parts.
struct TableSource {
    loader: &'static Loader,
    layer: *mut c_void,
    version: ze_api_version_t,
}

impl TableSource {
    fn of(loader: &'static Loader) -> Option<Self> {
        let layer = tracing_layer(loader)?.as_ptr();
        // SAFETY: each output has room for its count.
        let get =
            |count: &mut usize, out| check("", unsafe { loader.zelLoaderGetVersions(count, out) });
        let components = enumerate(zel_component_version_t::default(), get).ok()?;
        let is_loader = |component: &&zel_component_version_t| {
            component.component_name.map(|letter| letter as u8).starts_with(b"loader\0")
        };
        let version = components.iter().find(is_loader)?.spec_version;
        Some(Self { loader, layer, version })
    }

    /// Fills one part as the loader did when it started. That writes the same values into the layer
    /// again.
    fn part(&self, (getter, functions): (&str, &'static [&'static str])) -> Option<TablePart> {
        let (name, mut plain) = (CString::new(getter).ok()?, [0; LONGEST_PART]);
        // SAFETY: both exports have this type, and the arrays have room for any part.
        unsafe {
            let of_loader = self.loader.export::<Getter>(getter)?;
            let of_layer: Option<Getter> = std::mem::transmute(os::export_of(self.layer, &name));
            let of_layer = of_layer?;
            if of_loader(self.version, plain.as_mut_ptr()) != ZE_RESULT_SUCCESS {
                return None;
            }
            // The layer forwards to what it is given, which must not be its own functions.
            let library = os::variables_of_library;
            let mut layered = plain;
            (library(plain[0]) == library(of_layer as usize)
                || of_layer(self.version, layered.as_mut_ptr()) == ZE_RESULT_SUCCESS)
                .then_some(TablePart { functions, plain, layered })
        }
    }

    /// The address of the layer's table, which a loader before 1.15 lacks.
    fn layers_table(&self) -> Option<usize> {
        // Up to 1.17 it gives three tables.
        type Get = extern "C" fn(&mut usize, &mut usize, &mut usize) -> ze_result_t;
        // SAFETY: this is the export's type.
        let get = unsafe { self.loader.export::<Get>("zelLoaderTracingLayerInit") }?;
        optional(|table| get(table, &mut 0, &mut 0))
    }

    /// The address of the plain table, which no call gives. It lies in a structure to which one of
    /// the loader's variables points, shortly after the address of the layer's table.
    fn plain_table(&self, memory: &MemoryReader, first: &TablePart) -> Option<usize> {
        let layers = self.layers_table().map(|address| Table::read(memory, address));
        let variables = os::variables_of_library(self.loader.zeDriverGetApiVersion? as usize)?;
        let values = memory.words(variables.start.next_multiple_of(WORD), variables.len() / WORD);
        let mut pointers =
            values.into_iter().rev().filter(|value| *value != 0 && value % WORD == 0);
        pointers.find_map(|pointer| {
            let state = Table::read(memory, pointer);
            let position = state.position(first.plain[0])?;
            let Some(layers) = &layers else { return Some(pointer) };
            let head = position.checked_sub(layers.position(first.layered[0])?)?;
            (head <= LONGEST_HEAD && state.words[..head].contains(&layers.address))
                .then_some(pointer + head * WORD)
        })
    }
}

impl Driver {
    /// Has our most frequent calls go straight to what the loader put into these slots.
    pub fn take_shortcuts(&self, slots: &DispatchSlots) -> Option<()> {
        let original = |api| slots.direct.iter().find(|slot| slot.api == api).map(|it| it.original);
        let functions = [
            original(level_zero_id::zeEventQueryKernelTimestamp)?,
            original(level_zero_id::zeEventHostReset)?,
        ];
        // SAFETY: each is the function of its slot, and so has that call's type.
        let shortcuts = unsafe {
            Shortcuts {
                query_ticks: std::mem::transmute::<usize, unsafe extern "C" fn(_, _) -> _>(
                    functions[0],
                ),
                reset_event: std::mem::transmute::<usize, unsafe extern "C" fn(_) -> _>(
                    functions[1],
                ),
            }
        };
        self.shortcuts.set(shortcuts).ok()
    }

    /// Finds the slots. `None` if the loader has no layer, or is not built as we expect.
    pub fn find_slots(&self) -> Option<DispatchSlots> {
        let (source, memory) = (TableSource::of(self.loader)?, MemoryReader::new()?);
        // The first part also shows that asking again gives what the loader holds.
        let first = source.part(*PARTS.iter().find(|(getter, _)| *getter == FIRST_GETTER)?)?;
        let plain = source.plain_table(&memory, &first)?;
        let core = PARTS.iter().filter(|(getter, _)| getter.starts_with("zeGet"));
        let parts: Vec<_> = core.filter_map(|part| source.part(*part)).collect();
        let plain = Table::read(&memory, plain);
        let layers = source.layers_table().map(|address| Table::read(&memory, address));

        let slots = |table: &Table, values: fn(&TablePart) -> &[usize]| {
            let of_part = |part: &TablePart| {
                let offset = layers.as_ref().unwrap_or(&plain).position(part.layered[0])?;
                table.slots(offset, part.functions, values(part))
            };
            let all: Option<Vec<_>> = parts.iter().map(of_part).collect();
            all.into_iter().flatten().flatten()
        };
        let mut found = DispatchSlots::default();
        let leads_into_layer = first.plain[0] == first.layered[0];
        let of_plain = if leads_into_layer { &mut found.layered } else { &mut found.direct };
        of_plain.extend(slots(&plain, |part| &part.plain));
        found.layered.extend(layers.iter().flat_map(|table| slots(table, |part| &part.layered)));
        Some(found)
    }

    /// Whether the loader gives the program handles of its own for this driver's objects.
    pub fn wraps_handles(&self, driver: DriverHandle) -> bool {
        // SAFETY: the kind is the handle's.
        unsafe { self.translate(ZEL_HANDLE_DRIVER, driver.raw()) != driver.raw() }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// A call that is in no part would have no wrapper, and would pass unseen.
    #[test]
    fn the_parts_hold_exactly_the_traced_calls() {
        macro_rules! names {
            ($($name:ident $parameters:tt -> $result:ty, $params:ty, $register:ident;)*) => {
                vec![$(stringify!($name)),*]
            };
        }
        let mut traced = for_each_traced_call!(names);
        let core = PARTS.iter().filter(|(getter, _)| getter.starts_with("zeGet"));
        let mut in_parts: Vec<_> = core.flat_map(|(_, functions)| functions.to_vec()).collect();
        traced.sort_unstable();
        in_parts.sort_unstable();
        assert_eq!(in_parts, traced);
    }
}
