//! The library's front door: plan, run, resume, status, verify.

mod planned;
mod site;
mod verification;

use std::path::{Path, PathBuf};
use std::sync::Arc;

pub use planned::Planned;
pub use verification::{Checks, Verdict};

use self::site::Site;
use crate::error::{Error, ErrorKind, Result};
use crate::execute::{Execution, MISFIT_CURE};
use crate::job::{Job, Tuning};
use crate::model::words::{count, number};
use crate::model::{Event, Package, Plan, PortionId, Relation, Selection};
use crate::sink::files::folder;
use crate::source::{self, Source};
use crate::state::{History, Lock, Phase, State, Status};
use crate::stop::Stop;
use crate::{hook, split};

/// Plans and runs jobs. It prints nothing and installs no signal handler.
///
/// A run succeeds only if the job is complete. After an error of any kind but
/// [`Usage`](ErrorKind::Usage), the same call continues where that one ended.
pub struct Extraction<'a> {
    stop: Stop,
    observe: Box<dyn Fn(Event) + 'a>,
    restart: bool,
    source: Option<Arc<dyn Source>>,
}

/// What a resume may change of its stored job.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Changes {
    /// Settings in place of the stored ones.
    pub tuning: Tuning,
    /// Where the source is, if it has moved or needs its password.
    pub source: Option<String>,
    /// The same for a database that is loaded.
    pub target: Option<String>,
}

impl Default for Extraction<'_> {
    fn default() -> Self {
        Self { stop: Stop::new(), observe: Box::new(drop), restart: false, source: None }
    }
}

impl<'a> Extraction<'a> {
    /// One that can't be stopped and has no observer.
    pub fn new() -> Self {
        Self::default()
    }

    /// Stops within a second once the token is set.
    #[must_use]
    pub fn stop_with(self, stop: &Stop) -> Self {
        Self { stop: stop.clone(), ..self }
    }

    /// Gives notes and progress to a callback, on the calling thread.
    #[must_use]
    pub fn on_event(self, observe: impl Fn(Event) + 'a) -> Self {
        Self { observe: Box::new(observe), ..self }
    }

    /// Whether to discard the state and output of the job that is already there.
    #[must_use]
    pub fn restart(self, restart: bool) -> Self {
        Self { restart, ..self }
    }

    /// Reads from a [source of your own](crate::source). The job's URL and table then only name it.
    #[must_use]
    pub fn with_source(self, source: Arc<dyn Source>) -> Self {
        Self { source: Some(source), ..self }
    }

    /// Stores the job's plan, unless it is stored already, and extracts nothing.
    pub fn plan(&self, job: &Job) -> Result<Planned> {
        let mut site = self.claim(job)?;
        let (source, plan) = self.prepare(&mut site)?;
        Planned::new(site, source, plan)
    }

    /// Plans the job or continues it, until it is complete.
    pub fn run(&self, job: &Job) -> Result<Status> {
        self.finish(self.claim(job)?, false)
    }

    /// Continues the job in an output folder or a state file, and extracts lost files again.
    pub fn resume(&self, out: &Path, changes: &Changes) -> Result<Status> {
        self.finish(Site::reopen(out, changes, &self.stop)?, true)
    }

    fn open(&self, job: &Job, stop: &Stop) -> Result<Arc<dyn Source>> {
        self.source.clone().map_or_else(|| source::open(job, job.run.workers(), stop), Ok)
    }

    fn claim(&self, job: &Job) -> Result<Site> {
        Site::claim(job.settled()?, self.restart, &self.stop)
    }

    fn finish(&self, site: Site, repair: bool) -> Result<Status> {
        let mut lost = Vec::new();
        if let Some(state) = site.state.as_ref().filter(|_| !site.is_outdated) {
            state.check_whole()?;
            let sink = site.sink()?;
            lost = sink.lost(state)?;
            let was_complete = state.is_complete()?;
            if let Some(Package { path: file, .. }) = lost.first() {
                let others = if lost.len() > 1 {
                    format!(", as are files of {}", count(lost.len() as u64 - 1, "more portion"))
                } else {
                    String::new()
                };
                let problem = format!("{file} is missing or has another size{others}");
                if was_complete && !repair {
                    return Err(Error::permanent(format!("the job was complete, but {problem}"))
                        .help(format!("`{}` extracts what is lost again", site.command("verify --repair"))));
                }
                (self.observe)(Event::Note(format!("{problem}; extracting that again")));
            } else if was_complete && sink.is_sealed() {
                (self.observe)(Event::Note("the job is already complete".to_owned()));
                return state.status(false);
            }
        }
        self.execute(site, lost.into_iter().map(|package| package.portion).collect())
    }

    /// Runs what is not done, and some done portions again.
    fn execute(&self, mut site: Site, again: Vec<PortionId>) -> Result<Status> {
        let ran = self.prepare(&mut site).and_then(|(source, plan)| {
            let observe = |event: Event| {
                if let Event::Progress(progress) = &event {
                    site.announce(progress);
                }
                (self.observe)(event);
            };
            let execution = Execution {
                job: &site.job,
                plan,
                state: site.state()?,
                source,
                sink: site.sink()?,
                stop: &site.stop,
                observe: &observe,
            };
            execution.run(again)
        });
        conclude(&site, ran)
    }

    /// Opens the source, and plans the job if that is still to do.
    fn prepare(&self, site: &mut Site) -> Result<(Arc<dyn Source>, Plan)> {
        let mut retry = 0;
        loop {
            match self.try_to_prepare(site) {
                // A server that was never reached is more likely misspelt than restarting.
                Err(error)
                    if error.is_passing()
                        && retry < site.job.run.retries()
                        && (retry > 0 || error.kind() != ErrorKind::Unreachable) =>
                {
                    (self.observe)(Event::Warning(format!("will try again: {error}")));
                    site.stop.back_off(retry)?;
                    retry += 1;
                }
                outcome => return outcome,
            }
        }
    }

    fn try_to_prepare(&self, site: &mut Site) -> Result<(Arc<dyn Source>, Plan)> {
        let source = self.open(&site.job, &site.stop)?;
        if let Some(plan) = site.stored_plan()? {
            check_unchanged(&plan, source.relation())?;
            return Ok((source, plan));
        }
        // An outdated job keeps its output until the new one has proved that it can be planned.
        let is_first = !site.is_outdated;
        if is_first {
            site.begin()?;
        }
        let planned = split::plan(&site.job, &*source, &site.stop).and_then(|draft| {
            site.sink()?.check(&draft.plan).map_err(Error::into_usage)?;
            site.begin()?;
            let portions = draft.portions().map(|portion| {
                site.stop.check()?;
                let filter = source.describe(&draft.plan.selection.and(Selection::within(&portion.slices)))?;
                Ok((portion, filter))
            });
            site.state()?.store_plan(&draft.plan, portions)?;
            Ok(draft)
        });
        match planned {
            Ok(draft) => {
                hook::reach("planned")?;
                draft.remarks.into_iter().for_each(|remark| (self.observe)(Event::Note(remark)));
                Ok((source, draft.plan))
            }
            Err(error) if is_first && error.kind() != ErrorKind::Stopped => site.discard().and(Err(error)),
            Err(error) => Err(error),
        }
    }
}

/// How far the job in an output folder or a state file is. It may be running in another process.
pub fn status(out: &Path) -> Result<Status> {
    let path = state_in(out);
    let live = Lock::is_held(&path);
    match State::inspect(&path)? {
        Some(state) => Ok(Status { live: Lock::announcement(&path).filter(|_| live), ..state.status(live)? }),
        None if live => Ok(Status::blank(Phase::Planning)),
        None => Err(site::no_job(out)),
    }
}

/// Every run, portion and attempt of the job in an output folder or a state file.
pub fn history(out: &Path) -> Result<History> {
    let path = state_in(out);
    State::inspect(&path)?.ok_or_else(|| site::no_job(out))?.history(Lock::is_held(&path))
}

fn state_in(out: &Path) -> PathBuf {
    if out.is_dir() { folder::state_of(out) } else { out.to_owned() }
}

/// Turns an incomplete job into an error that says what is left, and how to go on.
fn conclude(site: &Site, ran: Result<()>) -> Result<Status> {
    let status = site.state().and_then(|state| state.status(false));
    let (error, status) = match (ran, status) {
        (Ok(()), Ok(status)) => match status.failures.first() {
            None => return Ok(status),
            Some(first) => {
                let others = if status.failed > 1 {
                    format!(" (and {} more failed)", number(status.failed - 1))
                } else {
                    String::new()
                };
                let attempts = count(first.attempts.into(), "attempt");
                (
                    Error::permanent(format!(
                        "portion {} ({}) failed after {attempts}: {}{others}",
                        first.portion, first.label, first.error
                    )),
                    status,
                )
            }
        },
        (Err(error), Ok(status)) if error.kind() == ErrorKind::Stopped && !site.is_outdated => (error, status),
        (Err(error), _) | (Ok(()), Err(error)) => return Err(error),
    };
    let resume = site.resume_command();
    let is_misfit = status.failures.first().is_some_and(|first| first.error.ends_with(MISFIT_CURE));
    let (error, proviso) = match error.kind() {
        ErrorKind::Stopped if site.stop.is_overdue() => {
            (Error::new(ErrorKind::Stopped, "stopped: the time of --stop-after is over"), "")
        }
        ErrorKind::Permanent if is_misfit => {
            (error, " once the value is corrected; `--restart --on-misfit text` takes it as it is")
        }
        _ => (error, ""),
    };
    Err(error.help(match status.portions {
        0 => format!("the plan was not finished; `{resume}` makes it and runs it"),
        all => format!(
            "{} of {} done, {} left; `{resume}` runs the rest{proviso}",
            number(status.done),
            count(all, "portion"),
            number(all - status.done)
        ),
    }))
}

/// Refuses a source whose columns are no longer those that the plan was made for.
fn check_unchanged(plan: &Plan, now: &Relation) -> Result<()> {
    let then = &plan.relation;
    let refuse = |name: &str, change: String| {
        Err(Error::usage(format!("column {name:?} of {} {change} since the job was planned", then.title))
            .help("undo the change, or run the job with --restart to begin again"))
    };
    for old in then.fields.iter().chain(&then.address) {
        match now.field(&old.name) {
            Err(_) => return refuse(&old.name, "has gone".to_owned()),
            Ok(new) if new.declared != old.declared => {
                return refuse(&old.name, format!("has changed from {} to {}", old.declared, new.declared));
            }
            Ok(_) => {}
        }
    }
    let takes_all = plan.columns.len() == then.fields.len();
    match now.fields.iter().find(|new| takes_all && !then.fields.iter().any(|old| old.name == new.name)) {
        Some(added) => refuse(&added.name, "has been added".to_owned()),
        None => Ok(()),
    }
}
