//! A job's place on disk: its lock, its state file and its output folder.

use std::path::Path;
use std::sync::Arc;

use crate::error::{Error, Result};
use crate::hook;
use crate::job::{Job, STATE_FILE, absolute};
use crate::model::Plan;
use crate::sink::Sink;
use crate::sink::files::Files;
use crate::sink::files::folder::{self, Made};
use crate::split;
use crate::state::{Lock, State};

/// The fields drop in this order: the state closes, the lock goes, then any folder left empty.
pub(super) struct Site {
    pub job: Job,
    pub state: Option<State>,
    /// Whether the state is that of an earlier job, which this one replaces.
    pub is_outdated: bool,
    lock: Lock,
    _made: Made,
}

impl Site {
    /// Takes the place that a job names, and refuses it if that holds anything else.
    pub fn claim(job: Job, restart: bool) -> Result<Self> {
        let (state_path, out) = (job.state_path(), Path::new(&job.target.to));
        let mut made = Made::default();
        made.ensure(out)?;
        state_path.parent().map_or(Ok(()), |parent| made.ensure(parent))?;
        if !folder::belongs_to(out, &state_path) {
            folder::check_free(out, &state_path)?;
        }
        let lock = Lock::acquire(&state_path)?;
        let state = State::open(&lock)?;
        let mut is_outdated = false;
        match &state {
            Some(state) if state.is_planned()? && !restart => {
                job.check_same_as(&state.job()?)?;
                state.plan()?.iter().try_for_each(split::check_files)?;
                folder::take(out, &state_path)?;
            }
            Some(_) => is_outdated = true,
            None => folder::check_free(out, &state_path)?,
        }
        Ok(Self { job, state, is_outdated, lock, _made: made })
    }

    /// Takes the place of the job in an output folder or a state file, wherever that is by now.
    pub fn reopen(out: &Path) -> Result<Self> {
        let place = absolute(out)?;
        let state_path = if place.is_dir() { folder::state_of(&place) } else { place.clone() };
        let mut job = stored_job(&State::inspect(&state_path)?.ok_or_else(|| no_job(out))?)?;
        if place.is_dir() {
            job.target.to = place.to_string_lossy().into_owned();
        }
        let lock = Lock::acquire(&state_path)?;
        let mut made = Made::default();
        let folder = Path::new(&job.target.to);
        made.ensure(folder)?;
        if !folder::belongs_to(folder, &state_path) {
            folder::check_free(folder, &state_path)?;
            folder::take(folder, &state_path)?;
        }
        Ok(Self { job, state: State::open(&lock)?, is_outdated: false, lock, _made: made })
    }

    pub fn state(&self) -> Result<&State> {
        self.state.as_ref().ok_or_else(|| no_job(self.lock.state_path()))
    }

    pub fn sink(&self) -> Arc<dyn Sink> {
        Arc::new(Files::new(&self.job.target))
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
            folder::take(Path::new(&self.job.target.to), self.lock.state_path())?;
            self.state = Some(State::create(&self.lock, &self.job)?);
        }
        Ok(())
    }

    /// Removes the stored job. After each step it is still whole enough to resume or discard again.
    pub fn discard(&mut self) -> Result<()> {
        let Some(state) = self.state.take() else { return Ok(()) };
        let target = stored_job(&state)?.target;
        let out = Path::new(&target.to);
        if state.is_planned()? && folder::belongs_to(out, state.path()) {
            let sink = Files::new(&target);
            sink.unseal()?;
            hook::reach("restart")?;
            state.requeue(state.begun()?)?;
            sink.sweep(&state)?;
            hook::reach("restart")?;
        }
        state.remove()?;
        self.is_outdated = false;
        folder::release(out, self.lock.state_path())?;
        hook::reach("restart")
    }

    /// A command on this job, as the user would type it in the working folder.
    pub fn command(&self, verb: &str) -> String {
        let out = Path::new(&self.job.target.to);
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
