//! Circles, polygons and lines, in the frame's pixels.

pub type Point = [f64; 2];

const MAX_CORNERS: usize = 1000;
const MAX_COORDINATE: f64 = 1e6;
/// In pixels. What is shorter or thinner than this is taken for a slip.
const LEAST_SIZE: f64 = 1e-3;

#[derive(Clone, Debug, PartialEq)]
pub enum Shape {
    Circle { centre: Point, radius: f64 },
    Polygon(Vec<Point>),
    Line([Point; 2]),
}

impl Shape {
    /// Like the other constructors, it fails with a complaint that reads on from the setting's name.
    pub fn circle([x, y, radius]: [f64; 3]) -> Result<Self, String> {
        check_numbers(&[x, y, radius])?;
        if radius < LEAST_SIZE {
            return Err(format!("is x, y and a radius, which must be above 0, not {radius}"));
        }
        Ok(Self::Circle { centre: [x, y], radius })
    }

    /// A corner that is given twice in a row, or again at the end, counts once.
    pub fn polygon(given: &[Point]) -> Result<Self, String> {
        if given.len() > MAX_CORNERS {
            return Err(format!("has {} corners, and the limit is {MAX_CORNERS}", given.len()));
        }
        check_numbers(given.as_flattened())?;
        let mut corners = given.to_vec();
        corners.dedup();
        if corners.len() > 1 && corners.first() == corners.last() {
            corners.pop();
        }
        if corners.len() < 3 {
            return Err(format!("needs at least 3 different corners, not {}", corners.len()));
        }
        if corners.iter().all(|&corner| beside([corners[0], corners[1]], corner).abs() < LEAST_SIZE) {
            return Err("has no area: its corners lie on one line".to_owned());
        }
        match first_meeting(&corners) {
            Some([[a, b], [c, d]]) => Err(format!(
                "crosses itself: the side from {a:?} to {b:?} meets that from {c:?} to {d:?}; \
                 list the corners in order around it"
            )),
            None => Ok(Self::Polygon(corners)),
        }
    }

    pub fn line(ends: [Point; 2]) -> Result<Self, String> {
        check_numbers(ends.as_flattened())?;
        if length(minus(ends[1], ends[0])) < LEAST_SIZE {
            return Err(format!("must be two different points, not {:?} twice", ends[0]));
        }
        Ok(Self::Line(ends))
    }

    /// How far `point` is inside a zone, or on the forward side of a line that went on for ever. Otherwise less than 0.
    pub fn depth(&self, point: Point) -> f64 {
        match self {
            Self::Circle { centre, radius } => radius - length(minus(point, *centre)),
            Self::Line(ends) => beside(*ends, point),
            Self::Polygon(corners) => {
                let (mut nearest, mut is_inside) = (f64::INFINITY, false);
                for [a, b] in sides(corners) {
                    let (along, offset) = (minus(b, a), minus(point, a));
                    let share = (dot(offset, along) / dot(along, along)).clamp(0.0, 1.0);
                    let rest = minus(offset, along.map(|part| part * share));
                    nearest = nearest.min(dot(rest, rest));
                    is_inside ^= (a[1] > point[1]) != (b[1] > point[1]) && (turn([a, b], point) > 0.0) == (b[1] > a[1]);
                }
                if is_inside { nearest.sqrt() } else { -nearest.sqrt() }
            }
        }
    }

    /// Whether any of it lies in the box from `low` to `high`.
    pub fn touches(&self, low: Point, high: Point) -> bool {
        let is_in_box = |point: Point| (0..2).all(|axis| (low[axis]..=high[axis]).contains(&point[axis]));
        let frame = [low, [high[0], low[1]], high, [low[0], high[1]]];
        let reaches_box = |side: [Point; 2]| is_in_box(side[0]) || sides(&frame).any(|edge| meet(side, edge));
        match self {
            Self::Circle { centre, .. } => {
                self.depth([0, 1].map(|axis| centre[axis].clamp(low[axis], high[axis]))) > 0.0
            }
            Self::Polygon(corners) => self.depth(low) > 0.0 || sides(corners).any(reaches_box),
            Self::Line(ends) => reaches_box(*ends),
        }
    }

    /// About how deep a point can get: twice the area over the perimeter.
    pub fn thickness(&self) -> f64 {
        match self {
            Self::Circle { radius, .. } => *radius,
            Self::Polygon(corners) => {
                let doubled_area: f64 = sides(corners).map(|side| turn(side, corners[0])).sum();
                doubled_area.abs() / sides(corners).map(|[a, b]| length(minus(b, a))).sum::<f64>()
            }
            Self::Line(_) => f64::INFINITY,
        }
    }
}

/// Whether a `step` from one side of a line to the other passes between its `ends`.
pub fn passes_between(ends: [Point; 2], step: [Point; 2]) -> bool {
    turn(step, ends[0]) * turn(step, ends[1]) <= 0.0
}

pub fn sides(corners: &[Point]) -> impl Iterator<Item = [Point; 2]> + Clone {
    (0..corners.len()).map(|at| [corners[at], *corners.get(at + 1).unwrap_or(&corners[0])])
}

fn check_numbers(numbers: &[f64]) -> Result<(), String> {
    match numbers.iter().find(|number| !(-MAX_COORDINATE..=MAX_COORDINATE).contains(*number)) {
        Some(number) => Err(format!("must hold pixels from -{MAX_COORDINATE} to {MAX_COORDINATE}, not {number:?}")),
        None => Ok(()),
    }
}

/// Two sides that share more than the corner between them.
fn first_meeting(corners: &[Point]) -> Option<[[Point; 2]; 2]> {
    let all: Vec<_> = sides(corners).collect();
    let folds_back =
        |[a, b]: [Point; 2], [_, c]: [Point; 2]| turn([a, b], c) == 0.0 && dot(minus(b, a), minus(c, b)) < 0.0;
    let mut pairs = (0..all.len()).flat_map(|later| (0..later).map(move |earlier| (earlier, later)));
    let (earlier, later) = pairs.find(|&(earlier, later)| match later - earlier {
        1 => folds_back(all[earlier], all[later]),
        apart if apart == all.len() - 1 => folds_back(all[later], all[earlier]),
        _ => meet(all[earlier], all[later]),
    })?;
    Some([all[earlier], all[later]])
}

fn meet(a: [Point; 2], b: [Point; 2]) -> bool {
    let reaches = |from: [Point; 2], to: [Point; 2], axis: usize| {
        from[0][axis].max(from[1][axis]) >= to[0][axis].min(to[1][axis])
    };
    (0..2).all(|axis| reaches(a, b, axis) && reaches(b, a, axis)) && passes_between(a, b) && passes_between(b, a)
}

/// The distance from the line through two points, above 0 on its forward side.
fn beside([a, b]: [Point; 2], point: Point) -> f64 {
    turn([a, b], point) / length(minus(b, a))
}

/// Above 0 on the forward side of the line through two points.
pub fn turn([a, b]: [Point; 2], point: Point) -> f64 {
    let (along, offset) = (minus(b, a), minus(point, a));
    offset[0] * along[1] - offset[1] * along[0]
}

fn minus(a: Point, b: Point) -> Point {
    [a[0] - b[0], a[1] - b[1]]
}

fn dot(a: Point, b: Point) -> f64 {
    a[0] * b[0] + a[1] * b[1]
}

fn length(step: Point) -> f64 {
    dot(step, step).sqrt()
}
