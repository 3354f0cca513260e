//! How an object's cells are spread over integer and array variables.

use wherefore_integer::Int;
use wherefore_program::{Shape, Type};

use crate::tuning::MAX_COLUMNS;

/// A run of cells of one type in each element.
#[derive(Clone, Debug)]
pub struct Column {
    pub start: u64,
    pub count: u64,
    pub ty: Type,
    /// The source text that selects it from an element, such as `.head`.
    pub path: String,
}

/// Each column is one variable. Its indices are those of the element, and one more inside a run.
#[derive(Clone, Debug)]
pub struct Layout {
    /// The lengths of the outer dimensions, where they are known before the run.
    pub lengths: Vec<Option<u64>>,
    pub element_cells: u64,
    pub columns: Vec<Column>,
}

impl Layout {
    /// Pointers know no rows, so what they may point to is `flat`: one dimension of elements.
    pub fn of(shape: &Shape, flat: bool) -> Option<Self> {
        let mut lengths = outer_lengths(shape);
        if flat && lengths.len() > 1 {
            lengths =
                vec![lengths.iter().try_fold(1u64, |all, &next| Some(all.saturating_mul(next?)))];
        }
        if lengths == [Some(1)] {
            lengths.clear();
        }
        let mut columns = Vec::new();
        let prefix = if lengths.is_empty() {
            "[0]".repeat(outer_lengths(shape).len())
        } else {
            String::new()
        };
        add_columns(shape.element(), &prefix, &mut columns)?;
        Some(Self { lengths, element_cells: shape.element().cells()?, columns })
    }

    pub fn dimensions(&self, column: &Column) -> usize {
        self.lengths.len() + usize::from(column.count != 1)
    }

    /// The column and the indices of a cell, in an object that has its run-time `shape`.
    pub fn locate(&self, shape: &Shape, offset: u64) -> Option<(usize, Vec<Int>)> {
        let (mut element, within) =
            (offset.checked_div(self.element_cells)?, offset % self.element_cells);
        let at =
            self.columns.iter().position(|it| (it.start..it.start + it.count).contains(&within))?;
        let mut index =
            Vec::from_iter((self.columns[at].count != 1).then(|| within - self.columns[at].start));
        for length in outer_lengths(shape).into_iter().take(self.lengths.len()).skip(1).rev() {
            index.push(element.checked_rem(length?)?);
            element /= length?;
        }
        index.extend((!self.lengths.is_empty()).then_some(element));
        Some((at, index.into_iter().rev().map(|it| Int::from(i128::from(it))).collect()))
    }
}

pub(crate) fn outer_lengths(mut shape: &Shape) -> Vec<Option<u64>> {
    let mut lengths = Vec::new();
    while let Shape::Array(element, length) = shape {
        lengths.push(*length);
        shape = element;
    }
    lengths
}

fn add_columns(shape: &Shape, path: &str, columns: &mut Vec<Column>) -> Option<()> {
    let start = columns.last().map_or(0, |last| last.start + last.count);
    match (shape, shape.element()) {
        _ if columns.len() > MAX_COLUMNS => return None,
        _ if shape.cells()? == 0 => {}
        (_, Shape::Scalar(ty)) => {
            columns.push(Column { start, count: shape.cells()?, ty: *ty, path: path.into() })
        }
        (Shape::Array(element, length), _) => {
            (0..(*length)?)
                .try_for_each(|at| add_columns(element, &format!("{path}[{at}]"), columns))?;
        }
        (Shape::Record(fields), _) => {
            fields.iter().try_for_each(|(name, field)| {
                add_columns(field, &format!("{path}.{name}"), columns)
            })?;
        }
        (Shape::Scalar(_), _) => {}
    }
    Some(())
}
