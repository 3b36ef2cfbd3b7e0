//! A job's place on disk: its lock, its state file and its output folder.

use std::path::Path;
use std::sync::Arc;

use super::Changes;
use crate::error::{Error, Result};
use crate::hook;
use crate::job::{Job, STATE_FILE, Tuning, absolute, identity};
use crate::model::{Plan, Progress};
use crate::sink::files::folder::{self, Made};
use crate::sink::{self, Sink};
use crate::split;
use crate::state::{Lock, State};
use crate::stop::Stop;

/// The fields drop in this order: the state closes, the lock goes, then any folder left empty.
pub(super) struct Site {
    pub job: Job,
    pub state: Option<State>,
    /// Whether the state is that of an earlier job, which this one replaces.
    pub is_outdated: bool,
    /// The caller's token, or the end of `--stop-after`.
    pub stop: Stop,
    lock: Lock,
    _made: Made,
}

impl Site {
    /// Takes the place that a job names, and refuses it if that holds anything else.
    pub fn claim(job: Job, restart: bool, stop: &Stop) -> Result<Self> {
        let mut site = Self::occupy(job, stop)?;
        let free = |out: &Path| folder::check_free(out, site.lock.state_path());
        match &site.state {
            Some(state) if state.is_planned()? && !restart => {
                site.job.check_same_as(&state.job()?)?;
                state.plan()?.iter().try_for_each(split::check_files)?;
                site.mark_folder()?;
            }
            Some(_) => site.is_outdated = true,
            None => site.job.target.folder().map_or(Ok(()), free)?,
        }
        Ok(site)
    }

    /// Takes the place of the job in an output folder or a state file.
    pub fn reopen(out: &Path, changes: &Changes, stop: &Stop) -> Result<Self> {
        let (_, job) = locate(out, changes)?;
        let site = Self::occupy(job, stop)?;
        site.mark_folder().map(|()| site)
    }

    fn occupy(job: Job, stop: &Stop) -> Result<Self> {
        let (state_path, mut made) = (job.state_path(), Made::default());
        job.target.folder().into_iter().chain(state_path.parent()).try_for_each(|folder| made.ensure(folder))?;
        if let Some(out) = job.target.folder().filter(|out| !folder::belongs_to(out, &state_path)) {
            folder::check_free(out, &state_path)?;
        }
        let lock = Lock::acquire(&state_path)?;
        let stop = stop.or_after(job.run.stop_after.map(|time| time.0));
        Ok(Self { job, state: State::open(&lock)?, is_outdated: false, stop, lock, _made: made })
    }

    fn mark_folder(&self) -> Result<()> {
        self.job.target.folder().map_or(Ok(()), |out| folder::take(out, self.lock.state_path()))
    }

    pub fn state(&self) -> Result<&State> {
        self.state.as_ref().ok_or_else(|| no_job(self.lock.state_path()))
    }

    pub fn sink(&self) -> Result<Arc<dyn Sink>> {
        Ok(sink::open(&self.job, &self.state()?.uuid()?, &self.stop))
    }

    pub fn announce(&self, progress: &Progress) {
        self.lock.announce(progress);
    }

    pub fn stored_plan(&self) -> Result<Option<Plan>> {
        self.state.as_ref().filter(|_| !self.is_outdated).map_or(Ok(None), State::plan)
    }

    /// Makes sure that there is a state file of this job.
    pub fn begin(&mut self) -> Result<()> {
        if self.is_outdated {
            self.discard()?;
        }
        if self.state.is_none() {
            self.mark_folder()?;
            let mut lasting = self.job.clone();
            (lasting.run.stop_after, lasting.run.max_rows_per_second) = (None, None);
            self.state = Some(State::create(&self.lock, &lasting)?);
        }
        Ok(())
    }

    /// Removes the stored job. After each step it is still whole enough to resume or discard again.
    pub fn discard(&mut self) -> Result<()> {
        let Some(state) = self.state.take() else { return Ok(()) };
        let mut old = stored_job(&state)?;
        if identity(&old.target.to)? == identity(&self.job.target.to)? {
            // Only the new job has the password.
            old.target.to.clone_from(&self.job.target.to);
        }
        if state.is_planned()? && old.target.folder().is_none_or(|out| folder::belongs_to(out, state.path())) {
            let sink = sink::open(&old, &state.uuid()?, &self.stop);
            sink.abandon(&self.job)?;
            hook::reach("restart")?;
            state.requeue(state.begun()?)?;
            sink.sweep(&state)?;
            hook::reach("restart")?;
        }
        state.remove()?;
        self.is_outdated = false;
        old.target.folder().map_or(Ok(()), |out| folder::release(out, self.lock.state_path()))?;
        hook::reach("restart")
    }

    /// It repeats the rate limit, which is not stored: without it, the source would be read at full speed.
    pub fn resume_command(&self) -> String {
        let limit = self.job.run.max_rows_per_second.map(|rows| format!(" --max-rows-per-second {}", rows.0));
        self.command(&format!("resume{}", limit.unwrap_or_default()))
    }

    /// A command on this job, as the user would type it in the working folder.
    pub fn command(&self, verb: &str) -> String {
        let out = self.job.target.folder().unwrap_or(self.lock.state_path());
        let near = std::env::current_dir()
            .ok()
            .and_then(|here| out.strip_prefix(here).ok())
            .filter(|near| !near.as_os_str().is_empty());
        let out = near.unwrap_or(out).to_string_lossy();
        let is_plain = !out.starts_with('-') && out.chars().all(|char| char.is_alphanumeric() || "/._-".contains(char));
        if is_plain {
            format!("apportion {verb} {out}")
        } else {
            format!("apportion {verb} -- '{}'", out.replace('\'', "'\\''"))
        }
    }
}

/// The state and the job in an output folder or a state file, wherever that is by now.
pub(super) fn locate(out: &Path, changes: &Changes) -> Result<(State, Job)> {
    let place = absolute(out)?;
    let state_path = if place.is_dir() { folder::state_of(&place) } else { place.clone() };
    let state = State::inspect(&state_path)?.ok_or_else(|| no_job(out))?;
    let mut job = stored_job(&state)?;
    job.run.update(&Tuning { state: None, ..changes.tuning.clone() });
    job.run.check()?;
    job.source.url = changes.source.clone().unwrap_or(job.source.url);
    match &changes.target {
        Some(target) if job.target.table.is_some() => job.target.to.clone_from(target),
        Some(_) => return Err(Error::usage("this job writes files").help("leave out --target-url")),
        None if place.is_dir() => job.target.to = place.to_string_lossy().into_owned(),
        None => {}
    }
    Ok((state, job))
}

/// The job as it was stored, but with the places that it has now.
fn stored_job(state: &State) -> Result<Job> {
    let mut job = state.job()?;
    match (&job.run.state, state.path().parent()) {
        (None, Some(folder)) if state.path().ends_with(STATE_FILE) => {
            job.target.to = folder.to_string_lossy().into_owned()
        }
        _ => job.run.state = Some(state.path().to_owned()),
    }
    Ok(job)
}

pub(super) fn no_job(out: &Path) -> Error {
    Error::usage(format!("there is no job in {}", out.display()))
        .help("give the output folder of a run, or its state file")
}
