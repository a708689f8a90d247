//! Who asks for what a thread is doing: its innermost range, and a client's tag.

use super::ranges;
use crate::callbacks::{self, TagCallback};
use crate::demand::{ClientSet, Demand, Views};
use crate::error::{Error, Result};
use crate::os;
use crate::pipeline::event::{Call, Caller};
use parking_lot::RwLock;
use std::cell::Cell;

/// The one client that tags calls. Its callback runs under the lock, so none does once it is removed.
static TAGGER: RwLock<Option<(ClientSet, TagCallback)>> = RwLock::new(None);

/// The tag of the last call that got one.
#[derive(Clone, Copy)]
struct Tag {
    value: u32,
    client: ClientSet,
    correlation: u32,
    time: u64,
}

thread_local!(static LAST_TAG: Cell<Option<Tag>> = const { Cell::new(None) });

/// Sets or removes the client's tag callback.
pub fn set_tag_callback(client: ClientSet, callback: Option<TagCallback>) -> Result<()> {
    if callbacks::is_inside_callback() {
        return Err(Error::InsideCallback);
    }
    let mut tagger = TAGGER.write();
    if tagger.is_none_or(|(owner, _)| owner == client) {
        *tagger = callback.map(|callback| (client, callback));
    } else if callback.is_some() {
        return Err(Error::BadArgument("another client has a tag callback, and only one can"));
    }
    Ok(())
}

/// Asks for the tag of the driver call that is about to be made.
#[inline(always)]
pub fn tag(call: &Call) {
    #[cold]
    fn ask(call: &Call) {
        if let Some((client, callback)) = *TAGGER.read_recursive() {
            let value = callback.call(call.api);
            LAST_TAG.set(Some(Tag {
                value,
                client,
                correlation: call.correlation,
                time: os::now(),
            }));
        }
    }
    if Views::TAG.is_on() {
        ask(call);
    }
}

/// The caller of a call that is in progress or has just ended. One with no tag of its own has that of
/// the last call inside it.
#[inline(always)]
pub fn of(call: &Call) -> Caller {
    #[cold]
    fn look_up(demand: Demand, correlation: u32, start: u64) -> Caller {
        let ranged = demand.clients(Views::RANGE);
        let range = if ranged.is_empty() { 0 } else { ranges::innermost(ranged) };
        let is_of_call = |tag: &Tag| {
            (correlation != 0 && tag.correlation == correlation) || (1..=tag.time).contains(&start)
        };
        let tag = LAST_TAG.get().filter(is_of_call);
        let (tag, tagged) = tag.map_or((0, ClientSet::NONE), |tag| (tag.value, tag.client));
        Caller::new((range, ranged), (tag, tagged & demand.clients(Views::TAG)))
    }
    let demand = Demand::for_views(Views::CALLERS);
    if demand.meets(Views::CALLERS) {
        look_up(demand, call.correlation, call.start)
    } else {
        Caller::NONE
    }
}
