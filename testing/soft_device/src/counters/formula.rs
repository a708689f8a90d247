//! How a metric's value follows from a report.

use super::raw::Report;
use super::totals::Quantity;
use level_zero_sys::*;

/// A field of a report, times a factor, and perhaps divided by the report's nanoseconds.
#[derive(Clone, Copy)]
pub struct Formula {
    /// An index into the report.
    pub field: usize,
    pub factor: f64,
    pub per_ns: bool,
    pub result: zet_value_type_t,
}

impl Formula {
    pub const WORDS: usize = 4;

    pub const fn count(field: usize) -> Self {
        Self { field, factor: 1.0, per_ns: false, result: ZET_VALUE_TYPE_UINT64 }
    }

    pub const fn of(quantity: Quantity) -> Self {
        Self::count(quantity as usize)
    }

    pub const fn times(self, factor: f64) -> Self {
        Self { factor: self.factor * factor, ..self }
    }

    pub const fn rate(self) -> Self {
        Self { per_ns: true, result: ZET_VALUE_TYPE_FLOAT32, ..self }
    }

    pub const fn as_type(self, result: zet_value_type_t) -> Self {
        Self { result, ..self }
    }

    pub fn value(&self, report: &Report) -> zet_typed_value_t {
        let count = report[self.field];
        let divisor = if self.per_ns { report[Quantity::Elapsed as usize].max(1) } else { 1 };
        let real = count as f64 * self.factor / divisor as f64;
        // A float would round a large count.
        let whole = if self.factor == 1.0 && !self.per_ns { count } else { real.round() as u64 };
        // The bytes above a narrow value are garbage, so that reading the wrong member shows.
        let mut value = zet_value_t { ui64: 0xa5a5_a5a5_a5a5_a5a5 };
        match self.result {
            ZET_VALUE_TYPE_UINT32 => value.ui32 = whole as u32,
            ZET_VALUE_TYPE_FLOAT32 => value.fp32 = real as f32,
            ZET_VALUE_TYPE_FLOAT64 => value.fp64 = real,
            ZET_VALUE_TYPE_BOOL8 => value.b8 = u8::from(count != 0),
            _ => value.ui64 = whole,
        }
        zet_typed_value_t { type_: self.result, value }
    }

    pub fn to_words(self) -> [u64; Self::WORDS] {
        [self.field as u64, self.factor.to_bits(), self.per_ns.into(), self.result.into()]
    }

    pub fn from_words([field, factor, per_ns, result]: [u64; Self::WORDS]) -> Option<Self> {
        let field = Some(field as usize).filter(|field| *field < Report::default().len())?;
        Some(Self {
            field,
            factor: f64::from_bits(factor),
            per_ns: per_ns != 0,
            result: result as u32,
        })
    }
}
