//! Lock-free rings from each thread to the drain. A thread whose ring is full starts another,
//! and the ones it leaves behind count as backlog until the drain has read them.

use crate::loss;
use crossbeam_queue::SegQueue;
use rtrb::{Consumer, Producer, RingBuffer};
use std::sync::atomic::{AtomicUsize, Ordering::*, fence};

/// Most threads write little. A busy one gets large rings, so that it seldom has to wake the drain.
const FIRST_RING_BYTES: usize = 256 << 10;
const LARGE_RING_BYTES: usize = 1 << 20;
/// Past this many bytes of backlog, events are dropped and counted.
const BUDGET: usize = 256 << 20;

/// Bytes in rings that no thread writes to any more.
pub struct Backlog {
    bytes: AtomicUsize,
}

impl Backlog {
    pub const fn new() -> Self {
        Self { bytes: AtomicUsize::new(0) }
    }

    pub fn bytes(&self) -> usize {
        self.bytes.load(Relaxed)
    }
}

/// Where threads hand the reading ends of new rings to the drain.
pub struct Channel<T> {
    arrivals: SegQueue<Consumer<T>>,
    /// The rings of threads that have exited, for new threads to go on with.
    vacant: SegQueue<Producer<T>>,
    backlog: &'static Backlog,
}

impl<T> Channel<T> {
    pub const fn new(backlog: &'static Backlog) -> Self {
        Self { arrivals: SegQueue::new(), vacant: SegQueue::new(), backlog }
    }
}

/// One thread's writing end.
pub struct Writer<T: 'static> {
    channel: &'static Channel<T>,
    ring: Option<Producer<T>>,
    /// Events to write before the drain is woken.
    until_alert: usize,
}

impl<T: Copy> Writer<T> {
    const FIRST_CAPACITY: usize = FIRST_RING_BYTES / size_of::<T>();
    const LARGE_CAPACITY: usize = LARGE_RING_BYTES / size_of::<T>();

    pub fn new(channel: &'static Channel<T>) -> Self {
        Self { channel, ring: channel.vacant.pop(), until_alert: Self::FIRST_CAPACITY / 2 }
    }

    /// Commits `count` events so that the drain sees all or none. Never waits. `event` is given
    /// the number of those that follow it, and makes each where it will lie.
    /// Returns true, once for each half ring, when the drain should be woken.
    #[inline(always)]
    pub fn write(&mut self, count: usize, mut event: impl FnMut(usize) -> T) -> bool {
        if self.ring.as_ref().is_none_or(|ring| ring.cached_slots() < count) {
            self.make_room(count);
        }
        if let Some(Ok(mut chunk)) = self.ring.as_mut().map(|ring| ring.write_chunk_uninit(count)) {
            let (first, second) = chunk.as_mut_slices();
            for index in 0..count {
                let slot = match index.checked_sub(first.len()) {
                    None => &mut first[index],
                    Some(index) => &mut second[index],
                };
                slot.write(event(count - 1 - index));
            }
            #[allow(unsafe_code)]
            // SAFETY: every slot was written just above. The safe ways copy each event twice.
            unsafe {
                chunk.commit_all()
            };
        } else {
            loss::count(loss::BACKLOG, count);
        }
        self.until_alert = self.until_alert.saturating_sub(count);
        let alert = self.until_alert == 0;
        if alert {
            self.begin_next_half();
        }
        alert
    }

    /// A thread counts as busy once it has written half a ring between two rounds of the drain.
    #[cold]
    #[inline(never)]
    fn begin_next_half(&mut self) {
        let is_half_full = |ring: &Producer<T>| ring.slots() <= Self::FIRST_CAPACITY.div_ceil(2);
        if self.capacity() == Self::FIRST_CAPACITY && self.ring.as_ref().is_some_and(is_half_full) {
            self.start_ring(Self::LARGE_CAPACITY);
        }
        self.until_alert = self.capacity() / 2;
    }

    #[cold]
    #[inline(never)]
    fn make_room(&mut self, count: usize) {
        match &self.ring {
            _ if count > Self::FIRST_CAPACITY => {}
            None => self.start_ring(Self::FIRST_CAPACITY),
            Some(ring) if ring.slots() < count => self.start_ring(Self::LARGE_CAPACITY),
            Some(_) => {}
        }
    }

    fn capacity(&self) -> usize {
        self.ring.as_ref().map_or(Self::FIRST_CAPACITY, |ring| ring.buffer().capacity())
    }

    /// Unless the budget is used up.
    fn start_ring(&mut self, capacity: usize) {
        if self.channel.backlog.bytes() >= BUDGET {
            return;
        }
        if let Some(left) = &self.ring {
            // Before the drain can see that the ring is left, and subtract it.
            self.channel.backlog.bytes.fetch_add(bytes_of(left.buffer()), Relaxed);
            self.until_alert = 0;
        }
        let (producer, consumer) = RingBuffer::new(capacity);
        self.ring = Some(producer);
        self.channel.arrivals.push(consumer);
    }
}

fn bytes_of<T>(ring: &RingBuffer<T>) -> usize {
    ring.capacity() * size_of::<T>()
}

impl<T> Drop for Writer<T> {
    fn drop(&mut self) {
        self.ring.take().into_iter().for_each(|ring| self.channel.vacant.push(ring));
    }
}

/// The drain's end of all rings of a channel, oldest first, which keeps each thread's order.
pub struct Reader<T: 'static> {
    channel: &'static Channel<T>,
    rings: Vec<Ring<T>>,
}

struct Ring<T> {
    consumer: Consumer<T>,
    marked: usize,
    left: bool,
}

impl<T> Reader<T> {
    pub const fn new(channel: &'static Channel<T>) -> Self {
        Self { channel, rings: Vec::new() }
    }

    /// Fixes what the next `read` covers, and returns the number of events.
    pub fn mark(&mut self) -> usize {
        while let Some(consumer) = self.channel.arrivals.pop() {
            self.rings.push(Ring { consumer, marked: 0, left: false });
        }
        for ring in &mut self.rings {
            ring.left = ring.consumer.is_abandoned();
            fence(Acquire);
            ring.marked = ring.consumer.slots();
        }
        self.rings.iter().map(|ring| ring.marked).sum()
    }

    /// Visits the marked events, but starts no further ring once `proceed` says no.
    pub fn read(&mut self, proceed: impl Fn() -> bool, mut visit: impl FnMut(&T)) {
        self.rings.retain_mut(|ring| {
            if !proceed() {
                return true;
            }
            if let Ok(chunk) = ring.consumer.read_chunk(std::mem::take(&mut ring.marked)) {
                let (first, second) = chunk.as_slices();
                for part in [first, second] {
                    part.iter().for_each(&mut visit);
                }
                chunk.commit_all();
            }
            if ring.left {
                self.channel.backlog.bytes.fetch_sub(bytes_of(ring.consumer.buffer()), Relaxed);
            }
            !ring.left
        });
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use std::thread;

    #[test]
    fn only_a_thread_that_outruns_the_drain_gets_a_large_ring() {
        static BACKLOG: Backlog = Backlog::new();
        static CHANNEL: Channel<u64> = Channel::new(&BACKLOG);
        let (mut writer, mut reader) = (Writer::new(&CHANNEL), Reader::new(&CHANNEL));
        let (first, large) = (Writer::<u64>::FIRST_CAPACITY, Writer::<u64>::LARGE_CAPACITY);
        let mut write_then_drain = |events| {
            let alerts = (0..events).filter(|_| writer.write(1, |_| 0)).count();
            assert_eq!(reader.mark(), events);
            reader.read(|| true, |_| {});
            (alerts, writer.capacity())
        };
        (0..8).for_each(|_| assert_eq!(write_then_drain(first / 4).1, first));
        assert_eq!(write_then_drain(first / 2), (1, large));
        assert_eq!(write_then_drain(large), (2, large));
        assert_eq!(BACKLOG.bytes(), 0);
    }

    #[test]
    fn groups_arrive_whole_and_in_each_threads_order() {
        const THREADS: usize = 4;
        const GROUPS: usize = 100_000;
        static BACKLOG: Backlog = Backlog::new();
        static CHANNEL: Channel<(usize, usize)> = Channel::new(&BACKLOG);
        let write = |thread| {
            let mut writer = Writer::new(&CHANNEL);
            for group in 0..GROUPS {
                writer.write(3, |following| (thread, group * 3 + 2 - following));
            }
        };
        let writers: Vec<_> =
            (0..THREADS).map(|thread| thread::spawn(move || write(thread))).collect();
        let (mut reader, mut next) = (Reader::new(&CHANNEL), [0; THREADS]);
        let mut sweep = || {
            reader.mark();
            reader.read(
                || true,
                |&(thread, number)| {
                    assert_eq!(number, next[thread]);
                    next[thread] += 1;
                },
            );
            assert!(next.iter().all(|count| count % 3 == 0));
        };
        for writer in writers {
            while !writer.is_finished() {
                sweep();
            }
            writer.join().unwrap();
        }
        sweep();
        assert_eq!(next, [GROUPS * 3; THREADS]);
        assert_eq!(BACKLOG.bytes(), 0);
    }
}
