//! Results that several kernels can use.

use std::hash::Hash;
use std::sync::{Mutex, MutexGuard, PoisonError};

use rustc_hash::FxHashMap;

pub struct Cache<Key, Value>(Mutex<FxHashMap<Key, Value>>);

impl<Key, Value> Default for Cache<Key, Value> {
    fn default() -> Self {
        Self(Mutex::default())
    }
}

impl<Key: Eq + Hash + Clone, Value: Clone> Cache<Key, Value> {
    pub fn get(&self, key: &Key) -> Option<Value> {
        self.entries().get(key).cloned()
    }

    /// Two threads may both make a value. If one waited, it could be for work that rayon has put below it on its own stack.
    pub fn get_or_make(&self, key: &Key, make: impl FnOnce() -> Value) -> Value {
        self.get(key).unwrap_or_else(|| {
            let value = make();
            self.entries().insert(key.clone(), value.clone());
            value
        })
    }

    fn entries(&self) -> MutexGuard<'_, FxHashMap<Key, Value>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
