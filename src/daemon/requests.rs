//! Answers the requests that the poll loop passes on.

use super::access;
use super::control::{Control, bad_config};
use super::processing::Order;
use crate::backend::cpu::ClassMasks;
use crate::config::Edit;
use crate::overlay::Overlay;
use crate::publish::{Because, Bytes, Job, Reply, Report};
use crate::ring::Slot;
use crate::source::v4l2::settable_controls;
use centroidd_client::{Changed, ErrorCode, Extras, Failure, ImageLayout, Request, Settings};
use crossbeam_channel::{after, bounded, select};
use std::sync::Arc;
use std::time::Duration;

const FRAME_TIMEOUT: Duration = Duration::from_secs(5);

impl Control {
    pub(super) fn answer(&mut self, job: &Job) -> Result<Reply, Failure> {
        if !matches!(job.request, Request::Get { .. } | Request::Controls { .. }) {
            access::check(job.peer, self.settings.config().socket.control_group.as_deref())?;
        }
        match &job.request {
            Request::Get { .. } => Ok(Reply::of(&self.get())),
            Request::Controls { .. } => {
                let states = self.camera().map(|camera| camera.list()).unwrap_or_default();
                Ok(Reply::default().with("controls", &settable_controls(&states)))
            }
            Request::Set { values, save, .. } => self.set(&Edit::list(values).map_err(bad_config)?, *save),
            Request::Save { .. } => self.set(&self.settings.unsaved_edits(), true),
            Request::Reload { .. } => self.reload().map(|warnings| self.changed(warnings)),
            Request::Image(extras) => self.image(*extras),
            Request::Background { .. } => {
                let (report, pixels) = self.sample()?;
                let path = self.backgrounds.save(report.plan.layout, &pixels, &self.settings).map_err(failed)?;
                Ok(Reply::default().with("path", &path.to_string_lossy()))
            }
            Request::Relearn { .. } => self.ask(Order::Relearn).map(|()| Reply::default()),
            // Only the permission was in question.
            Request::Subscribe(_) => Ok(Reply::default()),
            _ => Err(ErrorCode::BadRequest.because("this daemon cannot do that")),
        }
    }

    fn get(&self) -> Settings {
        let mut settings = Settings::default();
        settings.config = serde_json::to_value(self.settings.config()).unwrap_or_default();
        settings.rev = self.revision.number;
        settings.file = self.settings.file().map(|path| path.display().to_string());
        settings.unsaved = self.settings.unsaved_keys();
        settings
    }

    fn set(&mut self, edits: &[Edit], save: bool) -> Result<Reply, Failure> {
        let settings = self.settings.edited(edits, save).map_err(bad_config)?;
        if let Some(what) = self.needs_restart(&settings) {
            return Err(bad_config(format!(
                "{what} cannot change while the daemon runs; edit the file and restart it"
            )));
        }
        let draft = save.then(|| self.settings.draft(edits)).transpose().map_err(bad_config)?;
        let warnings = self.adopt(settings, || draft.map_or(Ok(()), |draft| draft.write()).map_err(failed))?;
        let edits: Vec<_> = edits.iter().map(Edit::to_string).collect();
        // A slider sends many changes a second.
        log::log!(if save { log::Level::Info } else { log::Level::Debug }, "set {}", edits.join(", "));
        Ok(self.changed(warnings))
    }

    fn changed(&self, warnings: Vec<String>) -> Reply {
        let mut changed = Changed::default();
        (changed.rev, changed.warnings) = (self.revision.number, warnings);
        Reply::of(&changed)
    }

    fn image(&mut self, extras: Extras) -> Result<Reply, Failure> {
        let (report, pixels) = self.sample()?;
        let (plan, roi) = (&report.plan, report.plan.roi);
        let slot = (extras.masks || extras.overlay).then(|| Slot::holding(&pixels)).transpose().map_err(failed)?;
        let masks = slot.map(|slot| ClassMasks::default().of(plan, &slot));
        let drawn = |masks: &Vec<u8>| Overlay::default().draw(plan, &pixels, masks, &report.objects).into_raw();
        let overlay = masks.as_ref().filter(|_| extras.overlay).map(drawn);
        let reply = Reply::default()
            .with_json("frame", &report.to_json())
            .with("image", &ImageLayout::from(&plan.layout))
            .with("roi", &[roi.x, roi.y, roi.width, roi.height])
            .with("classes", &plan.classes.iter().map(|class| &class.name).collect::<Vec<_>>())
            .with("counts", &(0..plan.classes.len()).map(|class| report.objects.found_in(class)).collect::<Vec<_>>())
            .attach(pixels);
        Ok(masks.filter(|_| extras.masks).into_iter().chain(overlay).map(Arc::new).fold(reply, Reply::attach))
    }

    fn sample(&mut self) -> Result<(Report, Bytes), Failure> {
        let (answer, answers) = bounded(1);
        drop(self.orders.send(Order::Sample(answer)));
        let timeout = after(FRAME_TIMEOUT);
        let mut report = loop {
            select! {
                recv(answers) -> report => break report.ok(),
                recv(timeout) -> _ => break None,
                recv(self.arrivals) -> arrival => {
                    let Ok(arrival) = arrival else { break None };
                    self.welcome(arrival);
                }
            }
        };
        let pixels = report.as_mut().and_then(|report| report.pixels.take());
        report.zip(pixels).ok_or_else(|| ErrorCode::NoFrame.because("no frames are flowing"))
    }
}

fn failed(error: impl std::fmt::Display) -> Failure {
    ErrorCode::Failed.because(error)
}
