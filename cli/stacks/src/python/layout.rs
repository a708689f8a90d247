//! Where each release of CPython keeps what a stack is made of.

/// The offsets of fields within the interpreter's structures, in bytes.
#[derive(Clone, Copy, Default)]
pub struct Layout {
    /// The `x` of Python 3.x.
    pub minor: u32,
    /// In 3.11 and 3.12, the thread's state points to a structure that holds the current frame.
    pub thread_c_frame: Option<usize>,
    pub current_frame: usize,

    pub frame_previous: usize,
    pub frame_code: usize,
    /// An index in 3.10, and later a pointer.
    pub frame_instruction: usize,
    pub frame_owner: Option<usize>,
    /// Without the interpreter's lock, each thread has a copy of the instructions. These are the
    /// frame's index among the copies, and the code object's list of them.
    pub own_instructions: Option<(usize, usize)>,

    pub code_file: usize,
    pub code_name: usize,
    pub code_line_table: usize,
    pub code_first_line: usize,
    pub code_instructions: usize,

    pub object_type: usize,
    /// The length of bytes or of a string.
    pub object_length: usize,
    pub bytes_data: usize,
    pub string_state: usize,
    /// The bit of the state at which the width of a character is.
    pub string_width_bit: u32,
    pub ascii_string_size: usize,
    pub other_string_size: usize,
}

/// The first word of `_PyRuntime` since 3.13, where a table of offsets follows.
const COOKIE: usize = usize::from_ne_bytes(*b"xdebugpy");

impl Layout {
    /// The layout of Python 3.`minor`. `runtime` gives a word of `_PyRuntime` by its index.
    pub fn of(minor: u32, runtime: impl Fn(usize) -> Option<usize>) -> Option<Self> {
        let python_3_10 = Self {
            minor,
            current_frame: 24,
            frame_previous: 24,
            frame_code: 32,
            frame_instruction: 96,
            code_file: 104,
            code_name: 112,
            code_line_table: 120,
            code_first_line: 40,
            object_type: 8,
            object_length: 16,
            bytes_data: 32,
            string_state: 32,
            string_width_bit: 2,
            ascii_string_size: 48,
            other_string_size: 72,
            ..Self::default()
        };
        let python_3_11 = Self {
            thread_c_frame: Some(56),
            current_frame: 8,
            frame_previous: 48,
            frame_instruction: 56,
            code_file: 112,
            code_name: 128,
            code_line_table: 136,
            code_first_line: 72,
            code_instructions: 184,
            ..python_3_10
        };
        let python_3_12 = Self {
            current_frame: 0,
            frame_previous: 8,
            frame_code: 0,
            frame_owner: Some(70),
            code_first_line: 68,
            code_instructions: 192,
            ascii_string_size: 40,
            other_string_size: 56,
            ..python_3_11
        };
        match minor {
            10 => Some(python_3_10),
            11 => Some(python_3_11),
            12 => Some(python_3_12),
            13 => Self::published(minor, [23, 29, 35, 45, 65, 68], runtime),
            14 => Self::published(minor, [26, 32, 40, 51, 75, 78], runtime),
            15 => Self::published(minor, [26, 40, 48, 59, 87, 90], runtime),
            _ => None,
        }
    }

    /// Reads `_Py_DebugOffsets`, given the index of the first word that is needed of each part.
    fn published(
        minor: u32,
        [thread, frame, code, object, bytes, string]: [usize; 6],
        word: impl Fn(usize) -> Option<usize>,
    ) -> Option<Self> {
        (word(0)? == COOKIE).then_some(())?;
        let has_own_instructions = word(2)? != 0 && minor >= 14;
        let own_instructions = (word(frame + 6)?, word(code + 9)?);
        Some(Self {
            minor,
            thread_c_frame: None,
            current_frame: word(thread)?,
            frame_previous: word(frame)?,
            frame_code: word(frame + 1)?,
            frame_instruction: word(frame + 2)?,
            frame_owner: Some(word(frame + 4)?),
            own_instructions: has_own_instructions.then_some(own_instructions),
            code_file: word(code)?,
            code_name: word(code + 2)?,
            code_line_table: word(code + 3)?,
            code_first_line: word(code + 4)?,
            code_instructions: word(code + 8)?,
            object_type: word(object)?,
            object_length: word(bytes)?,
            bytes_data: word(bytes + 1)?,
            string_state: word(string)?,
            string_width_bit: if has_own_instructions { 8 } else { 2 },
            ascii_string_size: word(string + 2)?,
            other_string_size: word(string + 2)? + 16,
        })
        .filter(Self::is_plausible)
    }

    /// Tells a table that a later patch release has moved about.
    fn is_plausible(&self) -> bool {
        self.code_name == self.code_file + 16
            && self.code_line_table == self.code_name + 8
            && self.object_length == self.object_type + 8
            && self.bytes_data == self.object_length + 16
            && self.ascii_string_size == self.string_state + 8
            && self.frame_previous == self.frame_code + 8
    }
}
