//! A set whose members live for good. It takes no lock, so it suits hot paths and forked children.

use once_cell::race::OnceBox;
use rustc_hash::FxBuildHasher;
use std::hash::{BuildHasher, Hash};

const BRANCHES: usize = 8;

/// A tree in which the digits of a key's hash give the way to its member.
pub struct Interner<T>(OnceBox<Node<T>>);

struct Node<T> {
    member: T,
    children: [Interner<T>; BRANCHES],
}

impl<T> Interner<T> {
    pub const fn new() -> Self {
        Self(OnceBox::new())
    }

    /// The member for `key`, if there is one.
    #[inline]
    pub fn find(&self, key: impl Hash, matches: impl Fn(&T) -> bool) -> Option<&T> {
        let (mut node, mut way) = (self.0.get()?, FxBuildHasher.hash_one(key) as usize);
        while !matches(&node.member) {
            (node, way) = (node.children[way % BRANCHES].0.get()?, way / BRANCHES);
        }
        Some(&node.member)
    }

    /// The member for `key`. What `make` gives must match, and is dropped if another thread wins.
    #[inline]
    pub fn get(&self, key: impl Hash, matches: impl Fn(&T) -> bool, make: impl Fn() -> T) -> &T {
        let (mut place, mut way) = (self, FxBuildHasher.hash_one(key) as usize);
        loop {
            let node = place.0.get_or_init(|| {
                Box::new(Node { member: make(), children: [const { Self::new() }; BRANCHES] })
            });
            if matches(&node.member) {
                return &node.member;
            }
            (place, way) = (&node.children[way % BRANCHES], way / BRANCHES);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn threads_agree_on_one_member_for_each_key_even_if_hashes_collide() {
        let set = Interner::new();
        let members = || -> Vec<&u32> {
            (0..500).map(|key| set.get(key % 100, |member| *member == key, || key)).collect()
        };
        let all = std::thread::scope(|scope| {
            [(); 4].map(|()| scope.spawn(members)).map(|thread| thread.join().unwrap())
        });
        assert!(all[0].iter().map(|member| **member).eq(0..500));
        for other in &all[1..] {
            assert!(other.iter().zip(&all[0]).all(|(a, b)| std::ptr::eq(*a, *b)));
        }
    }
}
