//! The points at which a curve is read, and their weights.

use wherefore_system::{Budget, Stop};

/// The positive half of Gauss and Legendre's rule of eight points, on -1 to 1.
const GAUSS: [(f64, f64); 4] = [
    (0.183_434_642_495_649_8, 0.362_683_783_378_362),
    (0.525_532_409_916_329, 0.313_706_645_877_887_3),
    (0.796_666_477_413_626_7, 0.222_381_034_453_374_5),
    (0.960_289_856_497_536_3, 0.101_228_536_290_376_3),
];
/// Each panel ends this many times as far from the last break as it starts.
const GRADING: f64 = 4.0;

/// Rising places from 0 to 1 with their weights, by the rule of 0, 1, 2, 4 or 8 points on equal panels.
pub(super) fn gauss(points: usize, panels: u32) -> Vec<(f64, f64)> {
    let half: &[(f64, f64)] = match points {
        0 => return Vec::new(),
        1 => return vec![(0.5, 1.0)],
        2 => &[(0.577_350_269_189_625_7, 1.0)],
        4 => &[
            (0.339_981_043_584_856_3, 0.652_145_154_862_546_1),
            (0.861_136_311_594_052_6, 0.347_854_845_137_453_8),
        ],
        _ => &GAUSS,
    };
    let rule =
        || half.iter().rev().map(|&(place, weight)| (-place, weight)).chain(half.iter().copied());
    let of_panel = |panel: u32| {
        let width = f64::from(panels).recip();
        rule().map(move |(place, weight)| {
            (width * (f64::from(panel) + (1.0 + place) / 2.0), width * weight / 2.0)
        })
    };
    (0..panels).flat_map(of_panel).collect()
}

pub(super) struct Grid {
    /// Rising. There is none for the long run.
    pub points: Vec<f64>,
    pub weights: Vec<f64>,
}

impl Grid {
    pub(super) fn at(time: Option<f64>) -> Self {
        Self { points: Vec::from_iter(time), weights: vec![1.0] }
    }

    /// What a curve on this grid has at one point.
    pub(super) fn at_point<'c>(&self, curve: &'c [f64], point: usize) -> &'c [f64] {
        let width = curve.len() / self.weights.len();
        &curve[point * width..][..width]
    }

    /// For the mean up to the end, of a curve that jumps at the breaks and may then change as quickly
    /// as the fastest rate.
    pub(super) fn mean(
        end: f64,
        breaks: &[f64],
        fastest: f64,
        subdivisions: u32,
        budget: &Budget,
    ) -> Result<Self, Stop> {
        let mut breaks = [&[0.0, end], breaks].concat();
        breaks.sort_by(f64::total_cmp);
        breaks.dedup_by(|later, earlier| *later <= *earlier * (1.0 + 1e-9));
        let mut grid = Self { points: Vec::new(), weights: Vec::new() };
        for pair in breaks.windows(2) {
            let (length, mut done) = (pair[1] - pair[0], 0.0);
            while done < length {
                let next = f64::max(done * GRADING, fastest.recip()).min(length);
                for (place, weight) in gauss(8, subdivisions) {
                    grid.points.push(pair[0] + done + place * (next - done));
                    grid.weights.push(weight * (next - done) / end);
                }
                done = next;
            }
            if grid.points.len().is_multiple_of(1 << 12) {
                budget.reserve(grid.points.len() * 64)?;
            }
        }
        Ok(grid)
    }
}
