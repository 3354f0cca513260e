//! Integers as `printf` writes them.

use crate::Type;

/// What stands between `%` and the end of an integer conversion, apart from the size.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct NumberFormat {
    /// One of `diuoxX`.
    pub letter: char,
    pub width: usize,
    pub precision: Option<usize>,
    pub is_left_aligned: bool,
    pub pads_with_zeros: bool,
    pub has_prefix: bool,
    /// What a signed conversion puts before a number that is not negative.
    pub sign: Option<char>,
}

/// Wider fields are not rendered.
const MAX_WIDTH: usize = 4096;

impl NumberFormat {
    /// `options` are the flags, the width and the precision. `None` if they are not all constant.
    pub fn parse(options: &str, letter: char) -> Option<Self> {
        let sizes = options.trim_start_matches(['-', '+', ' ', '#', '0']);
        let flags = &options[..options.len() - sizes.len()];
        let number = |digits: &str| match digits {
            "" => Some(0),
            _ => digits.parse().ok().filter(|&number| number <= MAX_WIDTH),
        };
        let (width, precision) = match sizes.split_once('.') {
            Some((width, precision)) => (number(width)?, Some(number(precision)?)),
            None => (number(sizes)?, None),
        };
        Some(Self {
            letter,
            width,
            precision,
            is_left_aligned: flags.contains('-'),
            pads_with_zeros: flags.contains('0'),
            has_prefix: flags.contains('#'),
            sign: ['+', ' '].into_iter().find(|&sign| flags.contains(sign)),
        })
    }

    pub fn render(self, ty: Type, value: i64) -> String {
        let number = ty.number(value);
        let magnitude = number.unsigned_abs();
        let digits = match self.letter {
            _ if magnitude == 0 && self.precision == Some(0) => String::new(),
            'o' => format!("{magnitude:o}"),
            'x' => format!("{magnitude:x}"),
            'X' => format!("{magnitude:X}"),
            _ => magnitude.to_string(),
        };
        let digits = format!("{digits:0>0$}", self.precision.unwrap_or(0));
        let prefix = match self.letter {
            'd' | 'i' if number < 0 => "-".to_owned(),
            'd' | 'i' => self.sign.map(String::from).unwrap_or_default(),
            'o' if self.has_prefix && !digits.starts_with('0') => "0".to_owned(),
            'x' | 'X' if self.has_prefix && magnitude != 0 => format!("0{}", self.letter),
            _ => String::new(),
        };
        if self.pads_with_zeros && !self.is_left_aligned && self.precision.is_none() {
            return format!("{prefix}{digits:0>0$}", self.width.saturating_sub(prefix.len()));
        }
        self.pad(&(prefix + &digits))
    }

    /// Fills the field with spaces. Widths count bytes.
    pub fn pad(self, text: &str) -> String {
        let spaces = " ".repeat(self.width.saturating_sub(text.len()));
        if self.is_left_aligned { format!("{text}{spaces}") } else { spaces + text }
    }
}
