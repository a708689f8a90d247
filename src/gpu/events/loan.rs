//! A timestamp event of the program's that stays on its operation, whose times we then read there.

use crate::driver::Ticks;
use parking_lot::Mutex;
use std::sync::Arc;

/// What a look at an operation's times gave.
#[derive(Clone, Copy, Default)]
pub enum LoanResult {
    #[default]
    Unsignalled,
    /// The device has yet to save them.
    Saving,
    Done(Ticks),
    Overwritten,
}

/// The duty to save an event's times on the device, before a later command wipes them.
pub struct SaveRequest {
    answer: Arc<Mutex<LoanResult>>,
    stale_end: Option<u64>,
}

impl SaveRequest {
    /// An event that was not yet signalled has the end of an earlier command, or a cleared one.
    pub fn fulfil(self, ticks: Ticks) {
        let end = ticks.global.kernelEnd;
        if end > 1 && Some(end) != self.stale_end {
            *self.answer.lock() = LoanResult::Done(ticks);
        }
    }
}

impl Drop for SaveRequest {
    fn drop(&mut self) {
        let mut answer = self.answer.lock();
        if matches!(*answer, LoanResult::Saving) {
            *answer = LoanResult::Overwritten;
        }
    }
}

/// What the event is known to hold.
#[derive(Clone, Copy, Default, PartialEq)]
enum SignalState {
    /// No command that we know of is yet to signal it.
    #[default]
    Quiet,
    /// Like `Quiet`, and the event is not signalled.
    Clear,
    /// A command may be yet to signal it.
    Used,
}

/// The loans of one event. `read` gives the event's times if it is signalled.
#[derive(Default)]
pub(super) struct Loans {
    status: SignalState,
    /// Whether the program has used the event again before a command was done with it.
    pub reused_early: bool,
    count: u64,
    current: Option<u64>,
    /// The end that the event held when the current loan began.
    stale_end: Option<u64>,
    ended: Vec<(u64, Ended)>,
}

enum Ended {
    Read(Ticks),
    Saved(Arc<Mutex<LoanResult>>),
}

impl Loans {
    pub fn of_new_event() -> Self {
        Self { status: SignalState::Clear, ..Self::default() }
    }

    /// Ends the current loan, and gives the duty to save its times if they cannot be read yet. Call
    /// before a command that signals or resets the event is submitted.
    pub fn before_command(&mut self, read: impl FnOnce() -> Option<Ticks>) -> Option<SaveRequest> {
        if self.status == SignalState::Clear {
            return None;
        }
        let ticks = read();
        let finished = self.catch_up(ticks);
        self.reused_early |= !finished;
        let request = self.current.take().map(|loan| {
            let answer = Arc::new(Mutex::new(LoanResult::Saving));
            self.ended.push((loan, Ended::Saved(answer.clone())));
            SaveRequest { answer, stale_end: self.stale_end }
        });
        self.stale_end = ticks.map(|ticks| ticks.global.kernelEnd);
        request
    }

    /// Whether the next times that the event shows will be those of the next command.
    pub fn is_quiet(&self) -> bool {
        self.status != SignalState::Used
    }

    pub fn note_signal(&mut self) {
        self.status = SignalState::Used;
    }

    pub fn lend(&mut self) -> u64 {
        self.note_signal();
        self.count += 1;
        *self.current.insert(self.count)
    }

    /// An operation that is unfinished will still signal the event, so its loan goes on.
    pub fn before_host_reset(&mut self, read: impl FnOnce() -> Option<Ticks>) {
        if self.current.is_none() || self.catch_up(read()) {
            self.status = SignalState::Clear;
        }
        self.stale_end = None;
    }

    /// Reads the times of the current loan now, if they are there.
    pub fn read_early(&mut self, read: impl FnOnce() -> Option<Ticks>) {
        if self.current.is_some() {
            self.catch_up(read());
        }
    }

    /// Ends the current loan, with its times if they can be read. Call before the event is
    /// destroyed or signalled by the host.
    pub fn end(&mut self, read: impl FnOnce() -> Option<Ticks>) {
        self.read_early(read);
        (self.current, self.status) = (None, SignalState::Quiet);
    }

    /// Whether the last command to signal the event has finished.
    fn catch_up(&mut self, ticks: Option<Ticks>) -> bool {
        if self.status == SignalState::Used {
            let Some(ticks) = self.fresh(ticks) else { return false };
            self.ended.extend(self.current.take().map(|loan| (loan, Ended::Read(ticks))));
            self.status = SignalState::Quiet;
        }
        true
    }

    fn fresh(&self, ticks: Option<Ticks>) -> Option<Ticks> {
        ticks.filter(|ticks| Some(ticks.global.kernelEnd) != self.stale_end)
    }

    pub fn read(&self, loan: u64, read: impl FnOnce() -> Option<Ticks>) -> LoanResult {
        if self.current == Some(loan) {
            return self.fresh(read()).map_or(LoanResult::Unsignalled, LoanResult::Done);
        }
        match self.ended.iter().find(|(ended, _)| *ended == loan) {
            Some((_, Ended::Read(ticks))) => LoanResult::Done(*ticks),
            Some((_, Ended::Saved(answer))) => *answer.lock(),
            None => LoanResult::Overwritten,
        }
    }

    pub fn give_back(&mut self, loan: u64) {
        self.current.take_if(|current| *current == loan);
        self.ended.retain(|(ended, _)| *ended != loan);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn ending(end: u64) -> Option<Ticks> {
        let mut ticks = Ticks::default();
        ticks.global.kernelEnd = end;
        Some(ticks)
    }

    fn end_of(reading: LoanResult) -> Option<u64> {
        if let LoanResult::Done(ticks) = reading { Some(ticks.global.kernelEnd) } else { None }
    }

    #[test]
    fn the_times_of_an_earlier_command_are_not_taken() {
        let mut loans = Loans::default();
        assert!(loans.before_command(|| ending(50)).is_none() && loans.is_quiet());
        let loan = loans.lend();
        assert_eq!(end_of(loans.read(loan, || ending(50))), None);
        assert_eq!(end_of(loans.read(loan, || ending(90))), Some(90));
    }

    #[test]
    fn times_are_kept_over_a_reset() {
        let mut loans = Loans::of_new_event();
        let loan = loans.lend();
        loans.before_host_reset(|| ending(90));
        assert_eq!(end_of(loans.read(loan, || None)), Some(90));
    }

    #[test]
    fn an_early_reuse_asks_for_a_save() {
        for saved in [Some(90), None] {
            let mut loans = Loans::of_new_event();
            let loan = loans.lend();
            let request = loans.before_command(|| None).unwrap();
            assert!(matches!(loans.read(loan, || ending(70)), LoanResult::Saving));
            match saved.and_then(ending) {
                Some(ticks) => request.fulfil(ticks),
                None => drop(request),
            }
            assert!(loans.reused_early && !matches!(loans.read(loan, || None), LoanResult::Saving));
            assert_eq!(end_of(loans.read(loan, || ending(70))), saved);
        }
    }
}
