//! The events of a Chrome trace that the picture shows. Times are in microseconds.

use anyhow::Result;
use serde::Deserialize;
use serde_json::{Map, Value};

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Event {
    ph: char,
    pub cat: String,
    pub name: String,
    pub tid: u32,
    pub ts: f64,
    pub dur: f64,
    /// Shared by a launch and its operations.
    pub bind_id: Option<u64>,
    pub flow_in: bool,
    args: Map<String, Value>,
}

impl Event {
    pub fn end(&self) -> f64 {
        self.ts + self.dur
    }
}

#[derive(Deserialize)]
pub struct Trace {
    #[serde(rename = "traceEvents")]
    events: Vec<Event>,
}

pub fn parse(json: &[u8]) -> Result<Trace> {
    let mut trace: Trace = serde_json::from_slice(json)?;
    trace.events.sort_by(|a, b| a.ts.total_cmp(&b.ts));
    Ok(trace)
}

impl Trace {
    /// In the order of their start.
    pub fn slices(&self) -> impl DoubleEndedIterator<Item = &Event> {
        self.events.iter().filter(|event| event.ph == 'X')
    }

    /// The id and name of each thread and queue.
    pub fn tracks(&self) -> impl Iterator<Item = (u32, &str)> {
        let named = self.events.iter().filter(|it| it.ph == 'M' && it.name == "thread_name");
        named.filter_map(|event| Some((event.tid, event.args.get("name")?.as_str()?)))
    }

    /// Each time and value of a counter.
    pub fn samples(&self, counter: &str) -> impl Iterator<Item = (f64, f64)> {
        let own = self.events.iter().filter(move |it| it.ph == 'C' && it.name == counter);
        own.filter_map(|event| Some((event.ts, event.args.values().next()?.as_f64()?)))
    }

    pub fn launch_of(&self, operation: &Event) -> Option<&Event> {
        let id = operation.bind_id.filter(|_| operation.flow_in)?;
        self.slices().find(|slice| slice.bind_id == Some(id) && !slice.flow_in)
    }
}
