//! A map from handles, in shards so that threads with their own objects rarely meet.

use crossbeam_utils::CachePadded;
use parking_lot::{Mutex, MutexGuard};
use rustc_hash::FxHashMap;
use std::marker::PhantomData;
use std::sync::atomic::{AtomicU64, Ordering::*};

const SHARDS: usize = u64::BITS as usize;

/// Handles are aligned addresses, so their bits are mixed first.
#[inline]
fn shard_of(handle: usize) -> usize {
    handle.wrapping_mul(0x9e37_79b9_7f4a_7c15) >> (usize::BITS - SHARDS.ilog2())
}

type Shard<V> = Mutex<FxHashMap<usize, V>>;

pub struct HandleMap<K, V> {
    shards: Box<[CachePadded<Shard<V>>; SHARDS]>,
    /// Each shard's version. They lie apart from the locks, since they are read far more often.
    versions: [AtomicU64; SHARDS],
    /// A bit for each shard that may have entries. It changes only under that shard's lock.
    used: AtomicU64,
    keys: PhantomData<K>,
}

impl<K, V> Default for HandleMap<K, V> {
    fn default() -> Self {
        Self {
            shards: Box::new(std::array::from_fn(|_| CachePadded::default())),
            versions: [const { AtomicU64::new(0) }; SHARDS],
            used: AtomicU64::new(0),
            keys: PhantomData,
        }
    }
}

impl<K: Copy + Into<usize>, V: Clone> HandleMap<K, V> {
    #[inline]
    fn shard(&self, key: K) -> &Shard<V> {
        &self.shards[shard_of(key.into())]
    }

    fn lock_to_insert(&self, key: K) -> MutexGuard<'_, FxHashMap<usize, V>> {
        let (entries, bit) = (self.shard(key).lock(), 1 << shard_of(key.into()));
        if self.used.load(Relaxed) & bit == 0 {
            self.used.fetch_or(bit, SeqCst);
        }
        entries
    }

    fn used_shards(&self) -> impl Iterator<Item = (usize, &Shard<V>)> {
        let mut used = self.used.load(SeqCst);
        std::iter::from_fn(move || {
            let index = (used != 0).then(|| used.trailing_zeros() as usize)?;
            used &= used - 1;
            Some((index, &*self.shards[index]))
        })
    }

    /// Changes whenever the key's value is replaced or removed, and at some other times.
    #[inline]
    pub fn version(&self, key: K) -> u64 {
        self.versions[shard_of(key.into())].load(Acquire)
    }

    fn outdate(&self, shard: usize) {
        self.versions[shard].fetch_add(1, Release);
    }

    #[inline]
    pub fn get(&self, key: K) -> Option<V> {
        self.shard(key).lock().get(&key.into()).cloned()
    }

    /// Gives the value of a key, and learns it if it is missing. `learn` runs with no lock held. Of
    /// two threads that learn at once, the first wins.
    #[inline]
    pub fn get_or_learn(&self, key: K, learn: impl FnOnce() -> Option<V>) -> Option<V> {
        self.get(key).or_else(|| learn().map(|value| self.get_or_insert(key, || value)))
    }

    #[inline]
    pub fn get_or_insert(&self, key: K, make: impl FnOnce() -> V) -> V {
        self.lock_to_insert(key).entry(key.into()).or_insert_with(make).clone()
    }

    pub fn insert(&self, key: K, value: V) {
        if self.lock_to_insert(key).insert(key.into(), value).is_some() {
            self.outdate(shard_of(key.into()));
        }
    }

    pub fn remove(&self, key: K) -> Option<V> {
        self.shard(key).lock().remove(&key.into()).inspect(|_| self.outdate(shard_of(key.into())))
    }

    pub fn values(&self) -> Vec<V> {
        let mut values = Vec::new();
        self.used_shards().for_each(|(_, shard)| values.extend(shard.lock().values().cloned()));
        values
    }

    pub fn remove_where(&self, chosen: impl Fn(&V) -> bool) -> Vec<V> {
        let mut removed = Vec::new();
        for (index, shard) in self.used_shards() {
            removed
                .extend(shard.lock().extract_if(|_, value| chosen(value)).map(|(_, value)| value));
            self.outdate(index);
        }
        removed
    }

    pub fn clear(&self) {
        for (index, shard) in self.used_shards() {
            let mut entries = shard.lock();
            *entries = FxHashMap::default();
            self.used.fetch_and(!(1 << index), SeqCst);
            self.outdate(index);
        }
    }
}
