//! Checking a folder of files.

use super::{Audit, Finding, as_written, parallel};
use crate::error::{ErrorKind, Result};
use crate::model::words::count;
use crate::model::{Package, PortionId, Tally};
use crate::sink::files::{Files, Gauge};

pub(super) fn check(audit: &Audit) -> Result<Vec<Finding>> {
    let Audit { job, plan, state, source, stop } = *audit;
    let (files, with_values) = (Files::new(&job.target), source.is_some());
    let mut findings = Vec::new();
    // By portion id; `None` where a file is damaged.
    let mut written = vec![Some(Tally::default()); plan.portions() as usize + 1];
    let packages = (1..=plan.portions() as PortionId).flat_map(|id| match state.packages_of(id) {
        Ok(packages) => packages.into_iter().map(Ok).collect(),
        Err(error) => vec![Err(error)],
    });
    let read = |(): &mut (), package: Package| Ok((files.audit(&package, &plan.columns, with_values, stop), package));
    parallel::map(
        job.run.workers(),
        packages,
        || Ok(()),
        read,
        |(outcome, package)| {
            match (outcome, &mut written[package.portion as usize]) {
                (Err(error), _) if error.kind() == ErrorKind::Stopped => return Err(error),
                (Err(problem), tally) => {
                    findings.push(Finding::new(Some(package.portion), package.path, problem));
                    *tally = None;
                }
                (Ok(checksum), Some(tally)) => *tally += Tally { rows: package.rows, checksum },
                (Ok(_), None) => {}
            }
            Ok(())
        },
    )?;
    let is_complete = state.is_complete()?;
    let strays = files.strays(state, is_complete)?;
    findings.extend(strays.into_iter().map(|path| Finding::new(None, path, "the job did not write it")));
    if is_complete {
        let broken = files.broken_seal(&state.uuid()?, &plan.columns, state, stop)?;
        findings.extend(broken.map(|name| Finding::new(None, name, "it is missing or has changed")));
    }
    let (Some(source), scan) = (source, audit.scan()) else { return Ok(findings) };
    audit.each_bundle(
        source,
        |reader, portions| {
            let mut gauge = Gauge::new(&job.target, &plan.columns)?;
            scan.tally_portions(reader, plan, portions, &mut |routed| {
                Ok(as_written(job, gauge.row_hashes(&routed.rows), routed))
            })
        },
        |portions, tallies| {
            for (portion, now) in portions.into_iter().zip(tallies) {
                let problem = match written[portion.id as usize] {
                    Some(Tally { rows, .. }) if rows != now.rows => {
                        format!("the source has {}, and the output {rows}", count(now.rows, "row"))
                    }
                    Some(then) if then != now => "its values differ from the source's".to_owned(),
                    _ => continue,
                };
                findings.push(Finding::new(Some(portion.id), portion.label, problem));
            }
            Ok(())
        },
    )?;
    Ok(findings)
}
