"""Results as Markdown, with the conditions needed to read them."""

import os
import platform
import re
import subprocess
from importlib.metadata import version
from pathlib import Path

from model import Figures, Limit, Metric, Ratio, Result, Workspace

COLUMNS: dict[Metric, tuple[str, str]] = {
    "wall": ("Wall s", ".3f"),
    "cpu": ("CPU s", ".2f"),
    "peak": ("Peak MB", ".0f"),
    "size": ("Output MB", ".2f"),
}


def table(results: list[Result]) -> str:
    titles = [title for title, _ in COLUMNS.values()]
    rows = [
        ["Scenario", "Contender", *titles, "Library s", "Ratio", "Goal"],
        ["---", "---", *("---:" for _ in COLUMNS), "---:", "---:", "---"],
    ]
    for result in results:
        rows += scenario_rows(result)
    return "\n".join(f"| {' | '.join(row)} |" for row in rows)


def scenario_rows(result: Result) -> list[list[str]]:
    scenario = result.scenario
    product = result.figures[scenario.product]
    library_wall = cells(result.figures[result.library])[0]
    goals = "; ".join(verdict(goal, product, result) for goal in scenario.goals) if product else ""
    rows = [[scenario.name, scenario.product.name, *cells(product), library_wall, "", goals]]
    for contender, figures in result.figures.items():
        if contender not in (scenario.product, result.library):
            ratio = f"{figures['wall'] / product['wall']:.2f}x" if figures and product else ""
            rows.append(["", contender.name, *cells(figures), "", ratio, ""])
    return rows


def cells(figures: Figures | None) -> list[str]:
    return [format(figures[m], spec) if figures else "failed" for m, (_, spec) in COLUMNS.items()]


def rival(goal: Ratio, result: Result) -> Figures | None:
    if goal.against:
        return result.figures.get(goal.against)
    peers = [result.figures.get(peer) for peer in result.scenario.peers if not peer.is_floor]
    # The peer that failed might have been the fastest, so ratios are judged against all or none.
    return min(filter(None, peers), key=lambda peer: peer["wall"]) if all(peers) else None


def verdict(goal: Ratio | Limit, product: Figures, result: Result) -> str:
    if isinstance(goal, Limit):
        text = f"{goal.metric} under {goal.under:g}"
        met = product[goal.metric] < goal.under
    elif peer := rival(goal, result):
        ratio = peer[goal.metric] / product[goal.metric]
        text = f"{goal.metric} {ratio:.2f}x (goal {goal.at_least:.2f}x)"
        text += f" against {goal.against.name}" if goal.against else ""
        met = ratio >= goal.at_least
    else:
        return f"{goal.metric} {goal.at_least:.2f}x not compared"
    return f"{text} {'met' if met else '**missed**'}"


def conditions(workspace: Workspace, repeat: int) -> str:
    return (
        "A ratio is the other's figure over apportion's, so more is better; goals count against "
        "the fastest peer unless they name one. CPU and peak are the client's alone."
        f"\n\n- Scale {workspace.scale:g}, median of {repeat}, whole process, "
        f"warm cache\n- {', '.join(versions(workspace))}\n- {hardware()}"
    )


def versions(workspace: Workspace) -> list[str]:
    product = subprocess.run(
        [workspace.binary, "--version"], capture_output=True, text=True, check=False
    )
    pins = Path(__file__).with_name("requirements.txt").read_text().split()
    names = (pin.partition("==")[0] for pin in pins)
    return [
        product.stdout.partition("\n")[0] or "apportion of unknown version",
        f"Python {platform.python_version()}",
        *(f"{name} {version(name)}" for name in names),
        *dict.fromkeys(workspace.server_versions),
    ]


def hardware() -> str:
    cpuinfo = Path("/proc/cpuinfo")
    model = re.search(r"model name\s*: (.+)", cpuinfo.read_text()) if cpuinfo.exists() else None
    memory = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE")
    return (
        f"{os.cpu_count()} cores of {model[1] if model else platform.machine()}, "
        f"{memory / 2**30:.0f} GiB, {platform.system()} {platform.release()}"
    )
