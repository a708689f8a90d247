//! No stacks are taken on Windows, where `run` refuses `--stacks`. These types have no values.

use pti_capture::Writer;
use std::io::{self, Write};

pub enum Walker {}
pub enum Definitions {}

pub fn stack_walker() -> Option<(Walker, Definitions)> {
    None
}

impl Walker {
    pub fn take(&self) -> u32 {
        match *self {}
    }
}

impl Definitions {
    pub fn write_to(&self, _: &mut Writer<impl Write>) -> io::Result<()> {
        match *self {}
    }
}
