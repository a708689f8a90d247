//! The one buffer that is being filled, and its exchange with the client.

use super::catch_up;
use super::status::Status;
use crate::callbacks::{Buffer, BufferCallbacks, Record};
use crate::error::{Error, Result};
use crate::loss;

pub struct Outbox {
    callbacks: BufferCallbacks,
    buffer: Option<Buffer>,
    /// Changes whenever the buffer does.
    number: u32,
    status: &'static Status,
}

impl Outbox {
    pub fn new(callbacks: BufferCallbacks, status: &'static Status) -> Result<Self> {
        let mut outbox = Self { callbacks, buffer: None, number: 0, status };
        outbox.set_callbacks(callbacks).map(|()| outbox)
    }

    /// Takes a buffer at once: PyTorch skips its flush unless we hold one.
    pub fn set_callbacks(&mut self, callbacks: BufferCallbacks) -> Result<()> {
        let buffer = callbacks.request();
        if buffer.room() < buffer.largest_record() {
            callbacks.complete(buffer);
            return Err(Error::BadArgument(
                "the request callback must give a buffer of at least 192 bytes, which holds any record",
            ));
        }
        // The earlier buffer goes back to the callbacks that lent it.
        self.replace(Some(buffer));
        self.callbacks = callbacks;
        Ok(())
    }

    /// Hands the last buffer back.
    pub fn close(mut self) {
        self.hand_back();
        catch_up::note_buffer_size(self.status.client, None);
    }

    fn holds_buffer(&self) -> bool {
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
            self.status.losses.count(loss::NO_BUFFER, 1);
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
        Some(self.callbacks.request()).filter(|buffer| !buffer.is_null())
    }

    fn replace(&mut self, next: Option<Buffer>) {
        self.number = self.number.wrapping_add(1);
        if let Some(buffer) = &next {
            catch_up::note_buffer_size(self.status.client, Some(buffer.size()));
        }
        if let Some(buffer) = std::mem::replace(&mut self.buffer, next) {
            self.callbacks.complete(buffer);
            self.status.advance();
        }
    }
}
