//! Which of a rig's points is the vehicle, and where that is in the autopilot's frame.

use centroidd_client::Point;

/// For each of the rig's axes: the index of north, east or down, and its sign.
#[derive(Clone, Copy, Debug)]
pub struct Axes([(usize, f64); 3]);

impl Axes {
    /// A letter for where each of x, y and z points.
    pub fn parse(text: &str) -> Result<Self, &'static str> {
        const FORM: &str = "it needs a letter for each of x, y and z, as in enu: one of n or s, e or w, and u or d";
        let axis = |letter| "nedswu".find(letter).map(|index| (index % 3, if index < 3 { 1.0 } else { -1.0 }));
        let axes: Option<Vec<_>> = text.trim().to_lowercase().chars().map(axis).collect();
        let axes @ [(x, _), (y, _), (z, _)]: [_; 3] = axes.and_then(|axes| axes.try_into().ok()).ok_or(FORM)?;
        if x == y || y == z || z == x {
            return Err(FORM);
        }
        let order = if (x + 1) % 3 == y { 1.0 } else { -1.0 };
        match order * axes.iter().map(|(_, sign)| sign).product::<f64>() > 0.0 {
            true => Ok(Self(axes)),
            false => Err("those axes are left-handed, and a rig's are right-handed"),
        }
    }

    pub fn north_east_down(self, position: [f64; 3]) -> [f64; 3] {
        let mut turned = [0.0; 3];
        self.0.into_iter().zip(position).for_each(|((index, sign), value)| turned[index] = sign * value);
        turned
    }
}

/// A wrong marker would fly the vehicle into a wall, so in doubt there is none.
#[derive(Default)]
pub struct Vehicle {
    id: Option<u64>,
    /// The markers that were beside it when it was last seen, in order.
    bystanders: Vec<u64>,
    /// Rises whenever another id is taken, as the position may then jump.
    pub resets: u8,
}

impl Vehicle {
    /// The marker that it has been following, or else the only one that could be it.
    pub fn find<'a>(&mut self, points: &'a [Point]) -> Result<Option<&'a Point>, &'static str> {
        let mut found = points.iter().find(|point| Some(point.id) == self.id);
        if found.is_none() {
            let mut candidates = points.iter().filter(|point| self.bystanders.binary_search(&point.id).is_err());
            found = candidates.next();
            if candidates.next().is_some() {
                return Err("several markers could be the vehicle, so none is sent; choose its own with --class");
            }
        }
        if let Some(vehicle) = found {
            self.resets = self.resets.wrapping_add((self.id.replace(vehicle.id) != Some(vehicle.id)).into());
            self.bystanders.clear();
            self.bystanders.extend(points.iter().map(|point| point.id).filter(|id| *id != vehicle.id));
        }
        Ok(found)
    }

    /// Ids start again with each run.
    pub fn forget(&mut self) {
        *self = Self { resets: self.resets, ..Self::default() };
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn axes_turn_but_never_mirror() {
        let turned = |text| Axes::parse(text).map(|axes| axes.north_east_down([1.0, 2.0, 3.0]));
        assert_eq!(
            ["ned", "ENU", "nwu", "edn"].map(turned),
            [[1.0, 2.0, 3.0], [2.0, 1.0, -3.0], [1.0, -2.0, -3.0], [3.0, 1.0, 2.0]].map(Ok)
        );
        for (text, cause) in [("neu", "left"), ("end", "left"), ("nsu", "letter"), ("en", "letter"), ("xyz", "letter")]
        {
            assert!(turned(text).unwrap_err().contains(cause), "{text}");
        }
    }

    #[test]
    fn the_vehicle_is_never_a_guess_or_a_bystander() {
        let mut vehicle = Vehicle::default();
        let mut find = |ids: &[u64]| {
            let mut points = vec![Point::default(); ids.len()];
            points.iter_mut().zip(ids).for_each(|(point, id)| point.id = *id);
            (vehicle.find(&points).ok().flatten().map(|point| point.id), vehicle.resets)
        };
        assert_eq!([find(&[1, 2]), find(&[2]), find(&[2, 3])], [(None, 0), (Some(2), 1), (Some(2), 1)]);
        assert_eq!([find(&[3]), find(&[]), find(&[3, 4])], [(None, 1), (None, 1), (Some(4), 2)]);
    }
}
