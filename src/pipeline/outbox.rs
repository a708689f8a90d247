//! The one buffer that is being filled, and its exchange with the client.

use super::{catch_up, worker};
use crate::client::{Buffer, Callbacks, Record};
use crate::error::{Error, Result};
use crate::loss;

#[derive(Default)]
pub struct Outbox {
    callbacks: Option<Callbacks>,
    buffer: Option<Buffer>,
    /// Changes whenever the buffer does.
    number: u32,
}

impl Outbox {
    /// Takes a buffer at once: PyTorch skips its flush unless we hold one.
    pub fn set_callbacks(&mut self, callbacks: Callbacks) -> Result<()> {
        let buffer = callbacks.request();
        if buffer.room() < buffer.largest_record() {
            callbacks.complete(buffer);
            return Err(Error::BadArgument(
                "the request callback must give a buffer of at least 192 bytes (168 for PTI 0.x)",
            ));
        }
        // The earlier buffer goes back to the client that lent it.
        self.replace(Some(buffer));
        self.callbacks = Some(callbacks);
        Ok(())
    }

    pub fn holds_buffer(&self) -> bool {
        self.buffer.is_some()
    }

    pub fn buffer_number(&self) -> u32 {
        self.number
    }

    #[inline]
    pub fn room(&self) -> usize {
        self.buffer.as_ref().map_or(0, Buffer::room)
    }

    /// Whether some record would not fit the buffer.
    pub fn is_full(&self) -> bool {
        self.buffer.as_ref().is_some_and(|buffer| buffer.room() < buffer.largest_record())
    }

    pub fn hand_back(&mut self) {
        self.replace(None);
    }

    /// Keeps the next `bytes` in one buffer if one can hold them, since PyTorch links records only
    /// within a buffer.
    #[inline]
    pub fn keep_together(&mut self, bytes: usize) {
        if self.buffer.as_ref().is_none_or(|it| it.room() < bytes && bytes <= it.size()) {
            self.exchange();
        }
    }

    #[inline(always)]
    pub fn write<R: Record>(&mut self, kind: u32, fill: impl FnOnce(&mut R)) {
        if self.buffer.as_ref().is_none_or(|buffer| !buffer.fits::<R>(kind)) {
            self.exchange();
        }
        if !self.buffer.as_mut().is_some_and(|buffer| buffer.write(kind, fill)) {
            loss::count(loss::NO_BUFFER, 1);
        }
    }

    /// Delivers a full buffer, rather than wait for the record that does not fit.
    pub fn deliver_if_full(&mut self) {
        match &self.buffer {
            Some(buffer) if buffer.size() < buffer.largest_record() => self.hand_back(),
            Some(_) if self.is_full() => self.exchange(),
            _ => {}
        }
    }

    /// Asks for the next buffer first, so that the client never sees us without one. A client
    /// that has only one refuses that, and is asked again.
    #[cold]
    fn exchange(&mut self) {
        let had_one = self.holds_buffer();
        let next = self.request();
        self.replace(next);
        if had_one && !self.holds_buffer() {
            let next = self.request();
            self.replace(next);
        }
    }

    fn request(&self) -> Option<Buffer> {
        self.callbacks.map(Callbacks::request).filter(|buffer| !buffer.is_null())
    }

    fn replace(&mut self, next: Option<Buffer>) {
        self.number = self.number.wrapping_add(1);
        next.iter().for_each(|buffer| catch_up::note_buffer_size(buffer.size()));
        if let (Some(buffer), Some(callbacks)) =
            (std::mem::replace(&mut self.buffer, next), self.callbacks)
        {
            callbacks.complete(buffer);
            worker::advance();
        }
    }
}
