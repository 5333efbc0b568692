//! From a pixel to a direction in the world, and from a place in the world to a pixel.

use centroidd::calibration::RigCamera;
use glam::{DVec2, DVec3};

pub struct Camera {
    pub mount: RigCamera,
    pub centre: DVec3,
    /// Pixels to the radian.
    pub focal: f64,
    /// The cosine of the widest angle that is in the picture. Far beyond it, a lens's polynomial folds back into it.
    widest: f64,
}

impl Camera {
    pub fn new(mount: RigCamera) -> Self {
        const STEPS: u32 = 48;
        const MARGIN: f64 = 0.05;
        let place = |step: u32, axis: usize| f64::from(step) / f64::from(STEPS) * f64::from(mount.size[axis]);
        let pixels = (0..=STEPS).flat_map(|x| (0..=STEPS).map(move |y| [place(x, 0), place(y, 1)]));
        let rays = pixels.filter_map(|pixel| mount.intrinsics.ray(pixel));
        let widest = (rays.map(|[x, y]| x.hypot(y)).fold(0.0, f64::max).atan() + MARGIN).cos().max(0.0);
        let [across, down] = mount.intrinsics.focal;
        Self { centre: -(mount.rotation.transpose() * mount.translation), focal: (across + down) / 2.0, widest, mount }
    }

    pub fn name(&self) -> &str {
        &self.mount.name
    }

    /// Of length 1.
    pub fn ray(&self, pixel: DVec2) -> Option<DVec3> {
        let [x, y] = self.mount.intrinsics.ray(pixel.into())?;
        (self.mount.rotation.transpose() * DVec3::new(x, y, 1.0)).try_normalize()
    }

    /// None for a place that is behind the camera, or well outside its picture.
    pub fn pixel(&self, place: DVec3) -> Option<DVec2> {
        let own = self.mount.rotation * place + self.mount.translation;
        (own.z > self.widest * own.length()).then(|| self.mount.intrinsics.pixel(own.into()).into())
    }

    pub fn shows(&self, pixel: DVec2) -> bool {
        (0..2).all(|axis| (0.0..f64::from(self.mount.size[axis])).contains(&(pixel[axis] + 0.5)))
    }
}
