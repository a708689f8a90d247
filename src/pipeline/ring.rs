//! Lock-free rings from each thread to the drain. A thread whose ring is full starts another,
//! and the ones it leaves behind count as backlog until the drain has read them.

use crate::os;
use crossbeam_queue::SegQueue;
use rtrb::{Consumer, Producer, RingBuffer};
use std::sync::atomic::{AtomicUsize, Ordering::*, fence};

/// Larger rings wake the drain less often, but cost each thread more memory. The drain also shows its
/// progress, and notices an exit, only between rings: a slow client would seem to be stuck.
const RING_BYTES: usize = 256 << 10;
/// Past this many bytes of backlog, events are dropped and counted.
const BUDGET: usize = 256 << 20;

/// Bytes in rings that no thread writes to any more.
pub struct Backlog {
    bytes: AtomicUsize,
}

/// The sum of all backlogs.
static ALL_BYTES: AtomicUsize = AtomicUsize::new(0);

impl Backlog {
    pub const fn new() -> Self {
        Self { bytes: AtomicUsize::new(0) }
    }

    pub fn bytes(&self) -> usize {
        self.bytes.load(Relaxed)
    }

    #[inline]
    pub fn of_all() -> usize {
        ALL_BYTES.load(Relaxed)
    }

    fn add_ring(&self) {
        self.bytes.fetch_add(RING_BYTES, Relaxed);
        ALL_BYTES.fetch_add(RING_BYTES, Relaxed);
    }

    fn remove_ring(&self) {
        self.bytes.fetch_sub(RING_BYTES, Relaxed);
        ALL_BYTES.fetch_sub(RING_BYTES, Relaxed);
    }
}

/// Where threads hand the reading ends of new rings to the drain.
pub struct Channel<T> {
    arrivals: SegQueue<Consumer<T>>,
    /// The rings of threads that have exited, for new threads to go on with.
    vacant: SegQueue<Producer<T>>,
    /// The writers that are using the queues, counted where the process has a shutdown.
    users: AtomicUsize,
}

impl<T> Channel<T> {
    pub const fn new() -> Self {
        Self { arrivals: SegQueue::new(), vacant: SegQueue::new(), users: AtomicUsize::new(0) }
    }

    /// Whether a writer is using the queues. If it was killed meanwhile, they would wait for it for ever.
    pub fn is_in_use(&self) -> bool {
        self.users.load(SeqCst) > 0
    }

    /// Lets a writer use the queues, unless they are stuck.
    fn use_queues(&self, work: impl FnOnce()) {
        if !os::HAS_SHUTDOWN {
            work();
        } else if !(os::is_shutting_down() && self.is_in_use()) {
            self.users.fetch_add(1, SeqCst);
            work();
            self.users.fetch_sub(1, SeqCst);
        }
    }
}

/// What became of a group of events.
#[derive(Clone, Copy)]
pub enum Written {
    Quietly,
    /// It is written, and so is half a ring since the drain was last due to be woken.
    HalfARing,
    /// The backlog has reached its budget.
    Nothing,
}

/// One thread's writing end.
pub struct Writer<T: 'static> {
    channel: &'static Channel<T>,
    backlog: &'static Backlog,
    ring: Option<Producer<T>>,
    since_alert: usize,
}

impl<T: Copy> Writer<T> {
    const CAPACITY: usize = RING_BYTES / size_of::<T>();

    pub fn new(channel: &'static Channel<T>, backlog: &'static Backlog) -> Self {
        Self { channel, backlog, ring: None, since_alert: 0 }
    }

    /// Commits `count` events so that the drain sees all or none. Never waits. `event` is given
    /// the number of those that follow it, and makes each where it will lie.
    #[inline(always)]
    pub fn write(&mut self, count: usize, mut event: impl FnMut(usize) -> T) -> Written {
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
            return Written::Nothing;
        }
        self.since_alert += count;
        if self.since_alert < Self::CAPACITY / 2 {
            return Written::Quietly;
        }
        self.since_alert = 0;
        Written::HalfARing
    }

    /// Starts another ring if this one is full, and the budget allows.
    #[cold]
    #[inline(never)]
    fn make_room(&mut self, count: usize) {
        let channel = self.channel;
        if self.ring.is_none() {
            channel.use_queues(|| self.ring = channel.vacant.pop());
        }
        let has_room = self.ring.as_ref().is_some_and(|ring| ring.slots() >= count);
        if has_room || self.backlog.bytes() >= BUDGET || count > Self::CAPACITY {
            return;
        }
        if self.ring.is_some() {
            // Before the drain can see that the ring is left, and subtract it.
            self.backlog.add_ring();
            self.since_alert = Self::CAPACITY;
        }
        let (producer, consumer) = RingBuffer::new(Self::CAPACITY);
        self.ring = Some(producer);
        channel.use_queues(|| channel.arrivals.push(consumer));
    }
}

impl<T> Drop for Writer<T> {
    fn drop(&mut self) {
        if let Some(ring) = self.ring.take() {
            self.channel.use_queues(|| self.channel.vacant.push(ring));
        }
    }
}

/// The drain's end of all rings of a channel, oldest first, which keeps each thread's order.
pub struct Reader<T> {
    rings: Vec<Ring<T>>,
}

struct Ring<T> {
    consumer: Consumer<T>,
    marked: usize,
    left: bool,
}

impl<T> Reader<T> {
    pub const fn new() -> Self {
        Self { rings: Vec::new() }
    }

    /// Fixes what the next `read` covers, and returns the number of events.
    pub fn mark(&mut self, channel: &Channel<T>) -> usize {
        while let Some(consumer) = channel.arrivals.pop() {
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
    pub fn read(
        &mut self,
        backlog: &Backlog,
        proceed: impl Fn() -> bool,
        mut visit: impl FnMut(&T),
    ) {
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
                backlog.remove_ring();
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
    fn groups_arrive_whole_and_in_each_threads_order() {
        const THREADS: usize = 4;
        const GROUPS: usize = 100_000;
        static BACKLOG: Backlog = Backlog::new();
        static CHANNEL: Channel<(usize, usize)> = Channel::new();
        let write = |thread| {
            let mut writer = Writer::new(&CHANNEL, &BACKLOG);
            for group in 0..GROUPS {
                writer.write(3, |following| (thread, group * 3 + 2 - following));
            }
        };
        let writers: Vec<_> =
            (0..THREADS).map(|thread| thread::spawn(move || write(thread))).collect();
        let (mut reader, mut next) = (Reader::new(), [0; THREADS]);
        let mut sweep = || {
            reader.mark(&CHANNEL);
            reader.read(
                &BACKLOG,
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
