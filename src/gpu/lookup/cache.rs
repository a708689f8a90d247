//! What one thread has looked up, so that its appends and waits take no lock that threads share.

use super::handle_map::HandleMap;
use rustc_hash::FxHashMap;

/// The most entries of a cache, since only its own thread can free one. Past that, look-ups go to
/// the map.
const MOST_COPIES: usize = 1 << 14;

/// Copies of values from one [`HandleMap`], each good while the map's version for its key stays.
pub struct Cache<K, V> {
    entries: Vec<CacheEntry<K, V>>,
    places: FxHashMap<usize, usize>,
    /// The place of the last look-up, which the next one often repeats.
    last: usize,
}

struct CacheEntry<K, V> {
    key: K,
    version: u64,
    value: V,
}

impl<K, V> Default for Cache<K, V> {
    fn default() -> Self {
        Self { entries: Vec::new(), places: FxHashMap::default(), last: 0 }
    }
}

impl<K: Copy + PartialEq + Into<usize>, V: Clone> Cache<K, V> {
    #[inline(always)]
    pub fn get(&mut self, map: &HandleMap<K, V>, key: K) -> Option<&V> {
        self.get_with(map, key, || map.get(key))
    }

    /// Gives the cached value of a key. `fetch` gives the map's value, perhaps by learning it, if
    /// there is no good copy.
    #[inline(always)]
    pub fn get_with(
        &mut self,
        map: &HandleMap<K, V>,
        key: K,
        fetch: impl FnOnce() -> Option<V>,
    ) -> Option<&V> {
        let version = map.version(key);
        if self.entries.get(self.last).is_none_or(|entry| entry.key != key) {
            self.last = self.place_of(key);
        }
        if self.entries.get(self.last).is_none_or(|entry| entry.version != version) {
            self.renew(map, key, version, fetch)?;
        }
        self.last()
    }

    /// What the last look-up gave, even if the map has lost it since.
    #[inline(always)]
    pub fn last(&self) -> Option<&V> {
        self.entries.get(self.last).map(|entry| &entry.value)
    }

    /// Programs go round their kernels, events and lists, so the next entry is tried first.
    #[inline(never)]
    fn place_of(&self, key: K) -> usize {
        let next = self.last.wrapping_add(1);
        if self.entries.get(next).is_some_and(|entry| entry.key == key) {
            return next;
        }
        self.places.get(&key.into()).copied().unwrap_or(usize::MAX)
    }

    #[cold]
    #[inline(never)]
    fn renew(
        &mut self,
        map: &HandleMap<K, V>,
        key: K,
        version: u64,
        fetch: impl FnOnce() -> Option<V>,
    ) -> Option<()> {
        let entry = CacheEntry { key, version, value: fetch()? };
        if let Some(outdated) = self.entries.get_mut(self.last) {
            *outdated = entry;
            return Some(());
        }
        if self.entries.len() == self.entries.capacity() {
            self.drop_outdated(map);
        }
        self.last = self.entries.len();
        self.places.insert(key.into(), self.last);
        self.entries.push(entry);
        Some(())
    }

    /// Leaves room for as many copies again as it keeps.
    fn drop_outdated(&mut self, map: &HandleMap<K, V>) {
        self.entries.retain(|entry| entry.version == map.version(entry.key));
        if self.entries.len() > MOST_COPIES / 2 {
            self.entries.clear();
        }
        self.entries.reserve(self.entries.len());
        self.places.clear();
        self.places.extend(self.entries.iter().map(|entry| entry.key.into()).zip(0..));
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use std::cell::Cell;

    #[test]
    fn a_copy_always_equals_the_maps_value() {
        let mut random = fastrand::Rng::with_seed(5);
        let (map, mut copies) = (HandleMap::<usize, u32>::default(), Cache::default());
        for value in 0..100_000 {
            let key = random.usize(1..300) * 64;
            match random.u32(0..1_000) {
                0 => map.clear(),
                1..5 => drop(map.remove_where(|value| value % 7 == 0)),
                5..50 => drop(map.remove(key)),
                50..200 => map.insert(key, value),
                _ => assert_eq!(copies.get(&map, key).copied(), map.get(key)),
            }
        }
    }

    #[test]
    fn an_object_is_fetched_once() {
        let (map, mut copies) = (HandleMap::<usize, usize>::default(), Cache::default());
        let fetches = Cell::new(0);
        for key in (1..=1_000).cycle().take(5_000) {
            let fetch = || {
                fetches.update(|count| count + 1);
                Some(map.get_or_insert(key, || key))
            };
            assert_eq!(copies.get_with(&map, key, fetch), Some(&key));
        }
        assert_eq!(fetches.get(), 1_000);
    }

    #[test]
    fn copies_of_living_objects_are_limited() {
        let (map, mut copies) = (HandleMap::<usize, usize>::default(), Cache::default());
        for key in (1..100_000).cycle().take(200_000) {
            assert_eq!(
                copies.get_with(&map, key, || Some(map.get_or_insert(key, || key))),
                Some(&key)
            );
            assert!(copies.entries.len() <= MOST_COPIES);
        }
    }

    #[test]
    fn copies_of_destroyed_objects_do_not_pile_up() {
        let (map, mut copies) = (HandleMap::<usize, usize>::default(), Cache::default());
        for key in 1..100_000 {
            copies.get_with(&map, key, || Some(map.get_or_insert(key, || key)));
            map.remove(key);
        }
        assert!(copies.entries.len() <= 8, "{}", copies.entries.len());
    }
}
