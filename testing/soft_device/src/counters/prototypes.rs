//! The programmable metrics. Each is a quantity times its parameters, which between them have
//! every type of value information.

use super::formula::Formula;
use super::totals::Quantity;
use crate::failure::{Outcome, valid};
use level_zero_sys::*;

pub struct Prototype {
    pub name: &'static str,
    pub description: &'static str,
    pub units: &'static str,
    quantity: Quantity,
    pub parameters: [Parameter; 3],
}

pub struct Parameter {
    pub name: &'static str,
    pub value_type: zet_value_info_type_exp_t,
    /// The two values allowed, or the ends of a range.
    values: [f64; 2],
}

const fn parameter(name: &'static str, value_type: u32, values: [f64; 2]) -> Parameter {
    Parameter { name, value_type, values }
}

pub static PROTOTYPES: [Prototype; 3] = [
    Prototype {
        name: "Bytes",
        description: "Simulated: bytes copied or filled, times the parameters",
        units: "bytes",
        quantity: Quantity::BytesWritten,
        parameters: [
            parameter("Factor32", ZET_VALUE_INFO_TYPE_EXP_UINT32, [1.0, 2.0]),
            parameter("Factor64", ZET_VALUE_INFO_TYPE_EXP_UINT64, [1.0, 8.0]),
            parameter("PerSecond", ZET_VALUE_INFO_TYPE_EXP_BOOL8, [0.0, 1.0]),
        ],
    },
    Prototype {
        name: "WorkGroups",
        description: "Simulated: work-groups, times the parameters",
        units: "events",
        quantity: Quantity::WorkGroups,
        parameters: [
            parameter("Factor8", ZET_VALUE_INFO_TYPE_EXP_UINT8, [1.0, 3.0]),
            parameter("Factor16", ZET_VALUE_INFO_TYPE_EXP_UINT16, [1.0, 1000.0]),
            parameter("Factor", ZET_VALUE_INFO_TYPE_EXP_UINT64_RANGE, [1.0, 1000.0]),
        ],
    },
    Prototype {
        name: "BusyTime",
        description: "Simulated: busy time, times the parameters",
        units: "ns",
        quantity: Quantity::Busy,
        parameters: [
            parameter("Scale32", ZET_VALUE_INFO_TYPE_EXP_FLOAT32, [1.0, 0.5]),
            parameter("Scale64", ZET_VALUE_INFO_TYPE_EXP_FLOAT64, [1.0, 0.25]),
            parameter("Scale", ZET_VALUE_INFO_TYPE_EXP_FLOAT64_RANGE, [0.0, 100.0]),
        ],
    },
];

impl Prototype {
    pub fn formula(
        &self,
        values: &[zet_metric_programmable_param_value_exp_t],
    ) -> Outcome<Formula> {
        valid(values.len() == self.parameters.len())?;
        let mut formula = Formula::of(self.quantity);
        for (parameter, given) in self.parameters.iter().zip(values) {
            formula = match parameter.accept(given.value)? {
                factor if !parameter.is_rate() => formula.times(factor),
                0.0 => formula,
                _ => formula.rate().times(1e9),
            };
        }
        Ok(formula.as_type(ZET_VALUE_TYPE_FLOAT64))
    }
}

impl Parameter {
    pub fn is_rate(&self) -> bool {
        self.value_type == ZET_VALUE_INFO_TYPE_EXP_BOOL8
    }

    fn is_range(&self) -> bool {
        matches!(
            self.value_type,
            ZET_VALUE_INFO_TYPE_EXP_UINT64_RANGE | ZET_VALUE_INFO_TYPE_EXP_FLOAT64_RANGE
        )
    }

    fn accept(&self, value: zet_value_t) -> Outcome<f64> {
        // SAFETY: the program sets the member of the parameter's type.
        let number = unsafe {
            match self.value_type {
                ZET_VALUE_INFO_TYPE_EXP_BOOL8 => value.b8.into(),
                ZET_VALUE_INFO_TYPE_EXP_FLOAT32 => value.fp32.into(),
                ZET_VALUE_INFO_TYPE_EXP_FLOAT64 | ZET_VALUE_INFO_TYPE_EXP_FLOAT64_RANGE => {
                    value.fp64
                }
                ZET_VALUE_INFO_TYPE_EXP_UINT64 | ZET_VALUE_INFO_TYPE_EXP_UINT64_RANGE => {
                    value.ui64 as f64
                }
                _ => value.ui32.into(),
            }
        };
        let in_range = self.is_range() && (self.values[0]..=self.values[1]).contains(&number);
        valid(in_range || self.values.contains(&number)).map(|()| number)
    }

    fn value(&self, number: f64) -> zet_value_t {
        let mut value = zet_value_t { ui64: 0 };
        match self.value_type {
            ZET_VALUE_INFO_TYPE_EXP_FLOAT32 => value.fp32 = number as f32,
            ZET_VALUE_INFO_TYPE_EXP_FLOAT64 | ZET_VALUE_INFO_TYPE_EXP_FLOAT64_RANGE => {
                value.fp64 = number
            }
            _ => value.ui64 = number as u64,
        }
        value
    }

    /// It leaves the quantity as it is.
    pub fn default_value(&self) -> zet_value_t {
        self.value(if self.is_rate() { 0.0 } else { 1.0 })
    }

    /// The values allowed, or their one range, each with a description.
    pub fn value_infos(&self) -> Vec<(zet_value_info_exp_t, String)> {
        // SAFETY: `value` initialises all eight bytes, which both unions lay out alike.
        let bits = self.values.map(|number| unsafe { self.value(number).ui64 });
        let info = |ui64Min, ui64Max| zet_value_info_exp_t {
            ui64Range: zet_value_uint64_range_exp_t { ui64Min, ui64Max },
        };
        let [first, second] = self.values;
        if self.is_range() {
            vec![(info(bits[0], bits[1]), format!("{first} to {second}"))]
        } else {
            vec![(info(bits[0], 0), first.to_string()), (info(bits[1], 0), second.to_string())]
        }
    }
}
