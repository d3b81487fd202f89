"""The interface of release 8504865. Nothing here may be changed or removed."""


def compare(
    a,
    b,
    *,
    metric=None,
    margin=0.01,
    confidence=0.95,
    percentiles=None,
    resamples=10000,
    rng=0,
    interval="fieller",
    paired=None,
    labels=None,
): ...


FLAGS = {
    "rrbstats": "--version -h --help",
    "rrbstats compare": (
        "--by --baseline --where --skip-broken --column --metric --margin --confidence --paired --unpaired "
        "--percentiles --resamples --interval --format --plots -h --help"
    ),
    "rrbstats gate": (
        "--by --baseline --where --skip-broken --column --metric --margin --confidence --paired --unpaired "
        "--percentiles --resamples --interval --max-regression -h --help"
    ),
    "rrbstats report": (
        "--by --baseline --where --skip-broken --column --metric --margin --confidence --paired --unpaired "
        "--percentiles --resamples --interval --out -h --help"
    ),
    "rrbstats ls": "--where --skip-broken --column -h --help",
    "rrbstats check": "--by --where --skip-broken --column --metric --plots -h --help",
    "rrbstats plan": (
        "--detect --power --by --where --skip-broken --column --metric --confidence --paired --unpaired -h --help"
    ),
    "rrbstats record": "--runs --out --until-decided --metric --margin --gzip -h --help",
    "rrbstats process": "-i --input-glob -c --cohorts-by --skip-broken -h --help",
    "rrbstats figures": "--out --data -h --help",
    "rrbstats notebooks": "-h --help",
    "rrbstats fetch": "--source -h --help",
    "rrbstats verify": "--data -h --help",
}

# These functions only hold the parameters.
SIGNATURES = {
    "rrbstats:load": lambda source, *, on_error="raise", columns=None, progress=iter: ...,
    "rrbstats:compare": compare,
    "rrbstats:compare_all": lambda cohorts, baseline=None, **options: ...,
    "rrbstats:check": lambda runs, *, metric=None: ...,
    "rrbstats:plan": lambda runs, detect=0.01, *, metric=None, power=0.8, confidence=0.95, paired=None: ...,
    "rrbstats:stopping_levels": lambda max_rounds: ...,
    "rrbstats:gate": lambda a, b, max_regression=0.02, **options: ...,
    "rrbstats:plot.by_setting": lambda cohorts, key, metric, *, log=False, ax=None: ...,
    "rrbstats:plot.change_by_percentile": lambda result, *, ax=None: ...,
    "rrbstats:plot.forest": lambda result, *, ax=None: ...,
    "rrbstats:plot.full_run_overlay": lambda cohorts, *, ax=None: ...,
    "rrbstats:plot.memory": lambda cohorts, *, ax=None: ...,
    "rrbstats:plot.percentile_bars": lambda cohorts, metric="request", *, percentiles=None, confidence=0.95, ax=None: (
        ...
    ),
    "rrbstats:plot.request_cdf": lambda cohorts, *, tail=False, ax=None: ...,
    "rrbstats:plot.run_order": lambda cohorts, metric=None, *, ax=None: ...,
    "rrbstats:plot.runs": lambda cohorts, metric, *, confidence=0.95, ax=None: ...,
    "rrbstats:plot.startup": lambda cohorts, *, confidence=0.95, ax=None: ...,
    "rrbstats:plot.throughput": lambda cohorts, *, confidence=0.95, ax=None: ...,
    "rrbstats:plot.warmup": lambda cohorts, *, ax=None: ...,
    "rrbstats:speedups.compose_throughput_gains": lambda *gains: ...,
    "rrbstats:speedups.compose_time_cuts": lambda *cuts: ...,
    "rrbstats:speedups.growth_exponent": lambda sizes, times: ...,
    "rrbstats:speedups.less_time": lambda more_throughput: ...,
    "rrbstats:speedups.more_throughput": lambda less_time: ...,
    "rrbstats:speedups.progress": lambda gain, goal=3.0: ...,
    "rrbstats:studies.index": lambda folder="": ...,
    "rrbstats:studies.names": lambda: ...,
    "rrbstats:studies.open": lambda name, data=None: ...,
    "rrbstats:studies.recorded": lambda experiment: ...,
    "rrbstats.cohort:Cohort.split": lambda self, key, *more: ...,
    "rrbstats.cohort:Cohort.summary": lambda self, *, percentiles=None, confidence=0.95: ...,
    "rrbstats.cohort:Cohort.where": lambda self, conditions=None, /, **more: ...,
    "rrbstats.runs:Run.counts": lambda self, quantity: ...,
    "rrbstats.runs:Run.size": lambda self, quantity: ...,
    "rrbstats.runs:Run.value": lambda self, metric: ...,
    "rrbstats.stats.sequential:SequentialDesign.level": lambda self, rounds, alpha: ...,
    "rrbstats.stats.sequential:SequentialDesign.spent": lambda self, rounds, alpha: ...,
    "rrbstats.results:Comparison.by_percentile": lambda self, percents, quantity="request": ...,
    "rrbstats.pairing:Sides.having": lambda self, quantity: ...,
    "rrbstats.pairing:Sides.level": lambda self, alpha: ...,
    "rrbstats.pairing:Sides.without": lambda self, runs: ...,
    "rrbstats.studies.study:Study.figure": lambda self, name, *, ax=None: ...,
    "rrbstats.studies.study:Study.table": lambda self, name: ...,
    "rrbstats.studies.study:Study.write": lambda self, folder: ...,
    "rrbstats.studies.evidence:Finding.compare": lambda self, metric: ...,
    "rrbstats.studies.evidence:Finding.plot": lambda self, *names: ...,
    "rrbstats.studies.evidence:Finding.verdicts": lambda self, metric: ...,
}

ATTRIBUTES = {
    "rrbstats.cohort:Cohort": (
        "duplicates ignored is_selection key_names label place quantities requests_frame runs skipped split "
        "summary to_frame where __iter__ __len__"
    ),
    "rrbstats.runs:Run": (
        "benchmark causes caveats counts design environment failures fingerprint is_baseline keys memory_trace "
        "name path pooled position redirects request_counts round samples seconds settings size started "
        "thread_sizes threads value warmup workload"
    ),
    "rrbstats.runs:Round": "number recording",
    "rrbstats.stats.sequential:SequentialDesign": "exponent level max_rounds spent",
    "rrbstats.results:Comparisons": (
        "comparisons document get items keys overview to_csv to_frame to_json to_markdown values __getitem__ "
        "__iter__ __len__"
    ),
    "rrbstats.results:Comparison": (
        "baseline by_percentile candidate candidates caveats comparisons deciding differences document is_suite "
        "method more_runs options paired rows sentence sides to_csv to_frame to_json to_markdown unmatched verdict "
        "__contains__ __getitem__"
    ),
    "rrbstats.results:Verdict": "EQUIVALENT IMPROVED INCONCLUSIVE REGRESSED",
    "rrbstats.options:Options": "confidence interval margin metric paired percentiles resamples rng seed",
    "rrbstats.pairing:Sides": "a b design having level paired partnerless without",
    "rrbstats.runs:Caveat": "code message",
    "rrbstats.results:Difference": "baseline candidate key",
    "rrbstats.results:Row": (
        "baseline baseline_runs broken candidate candidate_runs change change_high change_low columns df "
        "difference difference_high difference_low fails_more log_error metric name no_spread obstacle p_adjusted "
        "p_value t verdict"
    ),
    "rrbstats.metrics:Metric": "name noun percentile quantity",
    "rrbstats.metrics:Quantity": "higher_is_better name noun unit",
    "rrbstats.report.document:Document": "blocks document to_markdown",
    "rrbstats.gating:Gate": ("comparison document doubt max_regression more_runs require status to_markdown __bool__"),
    "rrbstats.planning:Plan": (
        "cohorts confidence detect document metric noise paired power present_runs runs runs_high runs_low seconds "
        "smallest_change to_markdown"
    ),
    "rrbstats.checking:Check": "caveats cohorts document metric to_markdown",
    "rrbstats.studies.study:Study": (
        "definition document figure name notebook notes original original_runs published replication table "
        "to_markdown verify write"
    ),
    "rrbstats.studies.schema:Definition": (
        "analyses author cohorts figures finding notes number question replications setup tables title upstream url"
    ),
    "rrbstats.studies.evidence:Evidence": "absence document findings plot remarks to_markdown __bool__ __getitem__",
    "rrbstats.studies.evidence:Finding": (
        "analysis cohorts compare comparisons document drawings growth kind plot to_markdown verdicts"
    ),
    "rrbstats.studies.schema:Analysis": "against cohorts experiment metric plots title",
    "rrbstats.studies.verifying:Verification": "absent checked document mismatches remarks to_markdown",
    "rrbstats.studies.verifying:Checked": "cohort erratum matches number published recomputed",
}
