//! What one client has asked to record: its views, and the calls that each API view lets through.

use crate::abi::api_tables::{ApiInfo, LEVEL_ZERO_APIS, SYCL_APIS};
use crate::abi::pti_api_class;
use crate::demand::{self, CallDemand, ClientSet, MOST_CALLS, Views};
use crate::error::{Error, Result};
use crate::settings::SETTINGS;

/// The calls that have a filter.
#[derive(Clone, Copy, PartialEq)]
pub enum ApiGroup {
    Driver,
    Runtime,
}

impl ApiGroup {
    const fn apis(self) -> &'static [Option<ApiInfo>] {
        match self {
            Self::Driver => LEVEL_ZERO_APIS,
            Self::Runtime => SYCL_APIS,
        }
    }

    pub fn api(self, id: u32) -> Option<&'static ApiInfo> {
        self.apis().get(id as usize)?.as_ref()
    }

    const fn all_calls(self) -> CallSet {
        let (mut calls, mut id) = (CallSet::NONE, 0);
        while id < self.apis().len() {
            calls.set(id, self.apis()[id].is_some());
            id += 1;
        }
        calls
    }
}

/// A set of API ids.
#[derive(Clone, Copy)]
struct CallSet([u64; MOST_CALLS / 64]);

impl CallSet {
    const NONE: Self = Self([0; _]);

    const fn set(&mut self, id: usize, on: bool) {
        let word = &mut self.0[id / 64];
        *word = *word & !(1 << (id % 64)) | (on as u64) << (id % 64);
    }

    /// Takes the ids of `new`, and has `demand` follow.
    fn replace(&mut self, new: Self, demand: &CallDemand, client: ClientSet) {
        for (index, (old, new)) in self.0.iter_mut().zip(new.0).enumerate() {
            let mut changed = std::mem::replace(old, new) ^ new;
            while changed != 0 {
                let bit = changed.trailing_zeros() as usize;
                demand.switch(client, index * 64 + bit, new >> bit & 1 != 0);
                changed &= changed - 1;
            }
        }
    }
}

/// Lets every call through until the client names one; from then on, only those it switched on.
pub struct ApiFilter {
    group: ApiGroup,
    selected: Option<CallSet>,
}

impl ApiFilter {
    pub fn select_all(&mut self, on: bool) {
        self.selected = (!on).then_some(CallSet::NONE);
    }

    /// An unknown id still makes the filter selective, as clients expect.
    pub fn select(&mut self, id: u32, on: bool) -> Result<()> {
        let selected = self.selected.get_or_insert(CallSet::NONE);
        self.group.api(id).map(|_| selected.set(id as usize, on)).ok_or(Error::UnknownApiId(id))
    }

    pub fn select_class(&mut self, class: pti_api_class, on: bool) {
        let selected = self.selected.get_or_insert(CallSet::NONE);
        for (id, api) in self.group.apis().iter().enumerate() {
            if api.is_some_and(|api| api.class == Some(class)) {
                selected.set(id, on);
            }
        }
    }

    /// `forced` is the environment's choice of all calls or none.
    fn passing(&self, forced: Option<bool>) -> CallSet {
        match (forced, self.selected, self.group) {
            (Some(on), ..) => CallSet([if on { u64::MAX } else { 0 }; _]),
            (None, Some(selected), _) => selected,
            (None, None, ApiGroup::Driver) => const { ApiGroup::Driver.all_calls() },
            (None, None, ApiGroup::Runtime) => const { ApiGroup::Runtime.all_calls() },
        }
    }
}

pub struct Selection {
    pub views: Views,
    /// Its layout has a call's record for every launch.
    pub has_launch_calls: bool,
    filters: [ApiFilter; 2],
    /// The calls that it has put into the demand.
    demanded: [CallSet; 2],
}

impl Selection {
    pub(super) const fn new() -> Self {
        let filters = [
            ApiFilter { group: ApiGroup::Driver, selected: None },
            ApiFilter { group: ApiGroup::Runtime, selected: None },
        ];
        Self { views: Views::NONE, has_launch_calls: false, filters, demanded: [CallSet::NONE; 2] }
    }

    /// Goes back to what a new client has.
    pub(super) fn clear(&mut self) {
        *self = Self { demanded: self.demanded, ..Self::new() };
    }

    pub fn filter(&mut self, group: ApiGroup) -> &mut ApiFilter {
        &mut self.filters[group as usize]
    }

    /// Brings the client's part of the demand up to date. Intel's variables override the filters of
    /// the default client.
    pub(super) fn derive_demand(&mut self, client: ClientSet, is_default: bool) {
        let mut views = self.views;
        if self.has_launch_calls && views.meets(Views::KERNEL) && views.meets(Views::RUNTIME_API) {
            views = views.union(Views::LAUNCH_CALLS);
        }
        demand::switch_views(client, Views::ALL.without(views), false);
        for (filter, demanded) in self.filters.iter().zip(&mut self.demanded) {
            let (view, demand, forced): (_, _, fn() -> _) = match filter.group {
                ApiGroup::Driver => {
                    (Views::DRIVER_API, &demand::DRIVER_CALLS, || SETTINGS.force_driver_api)
                }
                ApiGroup::Runtime => {
                    (Views::RUNTIME_API, &demand::RUNTIME_CALLS, || SETTINGS.force_runtime_api)
                }
            };
            let calls = match views.meets(view) {
                true => filter.passing(is_default.then(forced).flatten()),
                false => CallSet::NONE,
            };
            demanded.replace(calls, demand, client);
        }
        demand::switch_views(client, views, true);
    }
}
