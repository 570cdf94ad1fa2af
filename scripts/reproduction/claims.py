"""What the thesis claims about each figure, and whether the runs bear it out.

A run's score is the area under its curve, which is the thesis's own criterion. One seed gives
every tester the same task and the same start, so testers are compared seed by seed.
"""
from dataclasses import dataclass
from statistics import fmean

from .plots import figures, standard_error
from .thesis import FIGURES, Result

# Two-sided 95% points of Student's t, by degrees of freedom. Between entries the larger applies.
T_POINTS = {1: 12.71, 2: 4.30, 3: 3.18, 4: 2.78, 5: 2.57, 6: 2.45, 7: 2.36, 8: 2.31, 9: 2.26,
            14: 2.14, 19: 2.09, 29: 2.05, 39: 2.02}
# "No better" holds if any gain is surely below this share of the score.
NEGLIGIBLE = 0.01


@dataclass(frozen=True)
class Claim:
    figure: str
    tester: str
    relation: str  # "better", "worse" or "no better"
    other: str = "none"


CLAIMS = [
    *(Claim(figure, tester, relation) for figure in ("3.1a", "3.1b", "3.2a", "3.2b", "4.1", "4.2")
      for tester, relation in (("magnitude", "better"), ("random", "worse"))),
    *(Claim(figure, tester, relation) for figure in ("6.2", "6.3", "6.4", "6.5")
      for tester, relation in (("weight_deviation", "better"), ("magnitude", "no better"),
                               ("random", "worse"))),
    *(Claim(figure, tester, relation) for figure in ("7.2", "7.3")
      for tester, relation in (("weight_deviation", "better"), ("magnitude", "worse"),
                               ("random", "worse"))),
    *(Claim(figure, "weight_deviation", "better", "magnitude") for figure in ("7.2", "7.3")),
]


def interval(gains: list[float]) -> tuple[float, float]:
    """The mean, and half the width of its 95% confidence interval."""
    freedom = max(known for known in T_POINTS if known < len(gains))
    return fmean(gains), T_POINTS[freedom] * standard_error(gains)


def verdict(relation: str, gains: list[float], score: float) -> str:
    mean, margin = interval(gains)
    if relation == "no better":
        lead = NEGLIGIBLE * abs(score) - mean
    else:
        lead = mean if relation == "better" else -mean
    return "held" if lead > margin else "**failed**" if lead < -margin else "**not shown**"


def judge(claim: Claim, results: dict[str, Result]) -> list[str]:
    """A row of the table of claims: over the whole run, then over its last tenth."""
    sign = 1 if FIGURES[claim.figure].control else -1
    row = [claim.figure, f"`{claim.tester}` is {claim.relation} than `{claim.other}`"]
    for measure in (Result.scores, Result.endings):
        ours, theirs = measure(results[claim.tester]), measure(results[claim.other])
        gains = [sign * (our - their) for our, their in zip(ours, theirs)]
        mean, margin = interval(gains)
        row += [f"{figures(mean, 3)} ± {figures(margin, 2)}",
                verdict(claim.relation, gains, fmean(theirs))]
    return row
