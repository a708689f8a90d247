//! A table of the report, with figures in plain units. Text, JSON and CSV are all written from it.

pub struct Table {
    /// The name that `--table` takes.
    pub name: &'static str,
    pub columns: &'static [Column],
    /// A cell for each column. The rows that matter most come first.
    pub rows: Vec<Vec<Cell>>,
}

#[derive(Clone, Copy)]
pub struct Column {
    /// Its name for scripts, which ends in its unit and never changes.
    pub key: &'static str,
    /// Its heading in a terminal. A column without one is only for scripts.
    pub title: &'static str,
    pub unit: Unit,
    /// Its cells add up, so a row that stands for several can hold their sum.
    pub is_summed: bool,
    /// A narrow terminal goes without it. The lowest number goes first.
    pub spare: Option<u8>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Unit {
    /// Text that a terminal shows whole.
    Text,
    /// Text that a terminal may shorten.
    Name,
    Count,
    Nanoseconds,
    Bytes,
    BytesPerSecond,
    /// A part of a whole, from 0 to 1.
    Fraction,
    /// Any other number.
    Number,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Cell {
    /// The trace does not hold it.
    Empty,
    /// It may have any character, control characters included.
    Text(String),
    Integer(u64),
    /// It is finite.
    Real(f64),
}

impl Table {
    /// The cell of a row in the column with that key.
    pub fn cell(&self, row: usize, key: &str) -> &Cell {
        let column = self.columns.iter().position(|column| column.key == key);
        &self.rows[row][column.expect("the table has that column")]
    }
}

impl Column {
    pub const fn new(key: &'static str, title: &'static str, unit: Unit) -> Self {
        Self { key, title, unit, is_summed: false, spare: None }
    }

    pub const fn summed(self) -> Self {
        Self { is_summed: true, ..self }
    }

    pub const fn spare(self, order: u8) -> Self {
        Self { spare: Some(order), ..self }
    }
}

impl Cell {
    pub fn number(&self) -> Option<f64> {
        match *self {
            Self::Integer(integer) => Some(integer as f64),
            Self::Real(real) => Some(real),
            Self::Empty | Self::Text(_) => None,
        }
    }

    /// Its text, which is empty for a number.
    pub fn text(&self) -> &str {
        if let Self::Text(text) = self { text } else { "" }
    }

    /// Empty if `whole` is 0.
    pub fn ratio(part: u64, whole: u64) -> Self {
        (part as f64 / whole as f64).into()
    }
}

impl From<u64> for Cell {
    fn from(number: u64) -> Self {
        Self::Integer(number)
    }
}

impl From<u32> for Cell {
    fn from(number: u32) -> Self {
        Self::Integer(number.into())
    }
}

impl From<f64> for Cell {
    fn from(number: f64) -> Self {
        if number.is_finite() { Self::Real(number) } else { Self::Empty }
    }
}

impl From<String> for Cell {
    fn from(text: String) -> Self {
        Self::Text(text)
    }
}

impl From<&str> for Cell {
    fn from(text: &str) -> Self {
        Self::Text(text.to_owned())
    }
}

impl<T: Into<Cell>> From<Option<T>> for Cell {
    fn from(value: Option<T>) -> Self {
        value.map_or(Self::Empty, Into::into)
    }
}
