//! Runs the kernels on this GPU, and compares their objects with the CPU back end's.

use super::finding::Finding;
use crate::backend::{Backend, ComputeSettings, Transfer, cpu, cuda};
use crate::bench::{self, Input};
use crate::config::Setup;
use crate::frame::Stamp;
use crate::objects::Objects;
use crate::pipeline::Pipeline;
use crate::ring::{Frame, Overload};
use anyhow::{Context, Result, ensure};

/// Quick, yet several tiles each way, and the last of them partial.
const SIZE: (u32, u32) = (618, 202);
const ROUTES: [(Transfer, &str); 2] = [(Transfer::Mapped, "mapped"), (Transfer::Copied, "copied")];

pub fn examine(settings: &ComputeSettings, report: &mut dyn FnMut(Finding)) {
    let outcomes =
        ROUTES.map(|(transfer, route)| (transfer, route, compare(&ComputeSettings { transfer, ..*settings })));
    let remedy = match outcomes.iter().find(|(.., outcome)| outcome.is_ok()) {
        Some((_, route, _)) => format!("set compute.transfer = \"{route}\", and report this output as a bug"),
        None => "set compute.backend = \"cpu\", and report this output as a bug".to_owned(),
    };
    for (transfer, route, outcome) in outcomes {
        let is_in_use = [transfer, Transfer::Auto].contains(&settings.transfer);
        report(match outcome {
            Ok(agreement) => Finding::ok("kernels", format!("{route} frames: {agreement}")),
            Err(error) => {
                Finding::problem("kernels", format!("{route} frames: {error:#}"), &remedy).serious_if(is_in_use)
            }
        });
    }
}

/// Says how much was found equal, or fails at the first difference.
fn compare(settings: &ComputeSettings) -> Result<String> {
    let mut setup = Setup::default();
    (setup.config.source.width, setup.config.source.height) = (Some(SIZE.0), Some(SIZE.1));
    let (mut gpu, mut cpu) = (cuda::open(settings)?, cpu::open(&setup.config.compute)?);
    let (mut on_gpu, mut on_cpu) = (Objects::default(), Objects::default());
    let (mut scenes, mut objects) = (0, 0);
    for scene in bench::built_in(&setup) {
        let scene = scene?;
        gpu = measure(gpu, &scene, &mut on_gpu)?;
        cpu = measure(cpu, &scene, &mut on_cpu)?;
        ensure_equal(&on_gpu, &on_cpu).with_context(|| format!("wrong result for the scene {}", scene.name))?;
        scenes += 1;
        objects += on_cpu.found();
    }
    Ok(format!("all {objects} objects in {scenes} scenes equal the CPU's"))
}

/// Fills `objects` from the scene, and hands the back end back.
fn measure(
    backend: Box<dyn Backend>,
    Input { image, setup, .. }: &Input,
    objects: &mut Objects,
) -> Result<Box<dyn Backend>> {
    let mut pipeline = Pipeline::new(backend, setup);
    let (mut producer, _waiting) = pipeline.ring(1, Overload::Wait);
    let mut slot = producer.slots.take_for(image.bytes.len())?;
    slot[..image.bytes.len()].copy_from_slice(&image.bytes);
    pipeline.start(Frame { slot, layout: image.layout, stamp: Stamp::default(), input: None });
    pipeline.finish(objects)?;
    Ok(pipeline.into_backend())
}

fn ensure_equal(on_gpu: &Objects, on_cpu: &Objects) -> Result<()> {
    ensure!(
        on_gpu.found() == on_cpu.found(),
        "the GPU finds {} objects and the CPU {}",
        on_gpu.found(),
        on_cpu.found()
    );
    ensure!(on_gpu.iter().eq(on_cpu.iter()), "the objects' sums or bounds differ from the CPU's");
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::backend::Blob;

    #[test]
    fn one_differing_object_among_as_many_is_a_wrong_result() {
        let objects = |area| {
            let mut objects = Objects::default();
            objects.refill(1, |detections| {
                detections.blobs.push(Blob { area, ..Blob::default() });
                detections.found[0] = 1;
            });
            objects
        };
        assert!(ensure_equal(&objects(7), &objects(7)).is_ok());
        assert!(ensure_equal(&objects(7), &objects(8)).is_err());
    }
}
