"""The interface of release 967c0cd. Nothing here may be changed or removed."""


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


def compare_all(
    cohorts,
    baseline=None,
    *,
    metric=None,
    margin=0.01,
    confidence=0.95,
    percentiles=None,
    resamples=10000,
    rng=0,
    interval="fieller",
    paired=None,
): ...


def gate(
    a,
    b,
    max_regression=0.02,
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
    endpoints=False,
): ...


def percentile_bars(cohorts, metric="request", *, percentiles=None, confidence=0.95, colors=None, ax=None): ...


FLAGS = {
    "rrbstats": "--version -h --help",
    "rrbstats compare": (
        "--by --baseline --where --skip-broken --column --window --metric --margin --confidence --paired "
        "--unpaired --endpoints --percentiles --resamples --interval --format --full --plots -h --help"
    ),
    "rrbstats gate": (
        "--by --baseline --where --skip-broken --column --window --metric --margin --confidence --paired "
        "--unpaired --endpoints --percentiles --resamples --interval --max-regression -h --help"
    ),
    "rrbstats report": (
        "--by --baseline --where --skip-broken --column --window --metric --margin --confidence --paired "
        "--unpaired --endpoints --percentiles --resamples --interval --out -h --help"
    ),
    "rrbstats ls": "--where --skip-broken --column --window -h --help",
    "rrbstats check": "--by --where --skip-broken --column --window --metric --plots -h --help",
    "rrbstats plan": (
        "--detect --power --by --where --skip-broken --column --window --metric --confidence --paired --unpaired "
        "-h --help"
    ),
    "rrbstats record": "--runs --out --until-decided --max-regression --metric --margin --gzip -h --help",
    "rrbstats gc-settings": "--where --skip-broken --column --window -h --help",
    "rrbstats process": "-i --input-glob -c --cohorts-by --skip-broken -h --help",
    "rrbstats figures": "--out --data -h --help",
    "rrbstats notebooks": "-h --help",
    "rrbstats fetch": "--source -h --help",
    "rrbstats verify": "--data -h --help",
}

NAMES = {
    "rrbstats": (
        "Caveat Check Cohort Comparison Comparisons Endpoints Gate InputError Plan Row Run Verdict check compare "
        "compare_all gate load ls plan plot speedups stopping_levels studies"
    ),
    "rrbstats.plot": (
        "by_setting change change_by_percentile forest full_run_overlay memory percentile_bars request_cdf "
        "run_order runs startup throughput warmup"
    ),
    "rrbstats.runs": "ANY_CAUSE Caveat EndpointColumn Goal Requests Round Run Value clock having pool",
    "rrbstats.speedups": (
        "more_throughput less_time compose_time_cuts compose_throughput_gains progress growth_exponent"
    ),
    "rrbstats.studies": "Study index names open recorded",
}

# These functions only hold the parameters.
SIGNATURES = {
    "rrbstats:check": lambda runs, *, metric=None: ...,
    "rrbstats:compare": compare,
    "rrbstats:compare_all": compare_all,
    "rrbstats:gate": gate,
    "rrbstats:load": lambda source, *, on_error="raise", columns=None, window=None, progress=iter: ...,
    "rrbstats:ls": lambda runs: ...,
    "rrbstats:plan": lambda runs, detect=0.01, *, metric=None, power=0.8, confidence=0.95, paired=None: ...,
    "rrbstats:stopping_levels": lambda max_rounds: ...,
    "rrbstats.plot:by_setting": lambda cohorts, key, metric, *, log=False, colors=None, ax=None: ...,
    "rrbstats.plot:change": lambda results, metric=None, *, colors=None, ax=None: ...,
    "rrbstats.plot:change_by_percentile": lambda result, *, colors=None, ax=None: ...,
    "rrbstats.plot:forest": lambda result, *, ax=None: ...,
    "rrbstats.plot:full_run_overlay": lambda cohorts, *, colors=None, ax=None: ...,
    "rrbstats.plot:memory": lambda cohorts, *, colors=None, ax=None: ...,
    "rrbstats.plot:percentile_bars": percentile_bars,
    "rrbstats.plot:request_cdf": lambda cohorts, *, tail=False, colors=None, ax=None: ...,
    "rrbstats.plot:run_order": lambda cohorts, metric=None, *, colors=None, ax=None: ...,
    "rrbstats.plot:runs": lambda cohorts, metric, *, confidence=0.95, colors=None, ax=None: ...,
    "rrbstats.plot:startup": lambda cohorts, *, confidence=0.95, colors=None, ax=None: ...,
    "rrbstats.plot:throughput": lambda cohorts, *, confidence=0.95, colors=None, ax=None: ...,
    "rrbstats.plot:warmup": lambda cohorts, *, colors=None, ax=None: ...,
    "rrbstats.runs:clock": lambda runs: ...,
    "rrbstats.runs:having": lambda runs, quantity: ...,
    "rrbstats.runs:pool": lambda runs, quantity: ...,
    "rrbstats.speedups:more_throughput": lambda less_time: ...,
    "rrbstats.speedups:less_time": lambda more_throughput: ...,
    "rrbstats.speedups:compose_time_cuts": lambda *cuts: ...,
    "rrbstats.speedups:compose_throughput_gains": lambda *gains: ...,
    "rrbstats.speedups:progress": lambda gain, goal=3.0: ...,
    "rrbstats.speedups:growth_exponent": lambda sizes, times: ...,
    "rrbstats.studies:index": lambda folder="": ...,
    "rrbstats.studies:names": lambda: ...,
    "rrbstats.studies:open": lambda name, data=None: ...,
    "rrbstats.studies:recorded": lambda experiment: ...,
    "rrbstats:Check.document": lambda self: ...,
    "rrbstats:Check.to_markdown": lambda self: ...,
    "rrbstats:Cohort.requests_frame": lambda self: ...,
    "rrbstats:Cohort.split": lambda self, key, *more: ...,
    "rrbstats:Cohort.summary": lambda self, *, percentiles=None, confidence=0.95: ...,
    "rrbstats:Cohort.to_frame": lambda self: ...,
    "rrbstats:Cohort.where": lambda self, conditions=None, /, **more: ...,
    "rrbstats:Comparison.by_percentile": lambda self, percents, quantity="request": ...,
    "rrbstats:Comparison.document": lambda self: ...,
    "rrbstats:Comparison.endpoints": lambda self, metric=None: ...,
    "rrbstats:Comparison.full": lambda self: ...,
    "rrbstats:Comparison.to_csv": lambda self: ...,
    "rrbstats:Comparison.to_frame": lambda self: ...,
    "rrbstats:Comparison.to_json": lambda self: ...,
    "rrbstats:Comparison.to_markdown": lambda self: ...,
    "rrbstats:Comparisons.document": lambda self: ...,
    "rrbstats:Comparisons.full": lambda self: ...,
    "rrbstats:Comparisons.overview": lambda self: ...,
    "rrbstats:Comparisons.to_csv": lambda self: ...,
    "rrbstats:Comparisons.to_frame": lambda self: ...,
    "rrbstats:Comparisons.to_json": lambda self: ...,
    "rrbstats:Comparisons.to_markdown": lambda self: ...,
    "rrbstats:Endpoints.document": lambda self: ...,
    "rrbstats:Endpoints.to_csv": lambda self: ...,
    "rrbstats:Endpoints.to_frame": lambda self: ...,
    "rrbstats:Endpoints.to_json": lambda self: ...,
    "rrbstats:Endpoints.to_markdown": lambda self: ...,
    "rrbstats:Gate.document": lambda self: ...,
    "rrbstats:Gate.require": lambda self: ...,
    "rrbstats:Gate.to_markdown": lambda self: ...,
    "rrbstats:Plan.document": lambda self: ...,
    "rrbstats:Plan.to_markdown": lambda self: ...,
    "rrbstats:Row.columns": lambda self: ...,
    "rrbstats:Run.counts": lambda self, quantity: ...,
    "rrbstats:Run.size": lambda self, quantity: ...,
    "rrbstats:Run.value": lambda self, metric: ...,
    "rrbstats.runs:EndpointColumn.counts": lambda self: ...,
    "rrbstats.runs:EndpointColumn.of": lambda endpoints: ...,
    "rrbstats.runs:EndpointColumn.split": lambda self, values: ...,
    "rrbstats.runs:EndpointColumn.totals": lambda self, values: ...,
    "rrbstats.studies:Study.document": lambda self: ...,
    "rrbstats.studies:Study.figure": lambda self, name, *, ax=None: ...,
    "rrbstats.studies:Study.notes": lambda self: ...,
    "rrbstats.studies:Study.table": lambda self, name: ...,
    "rrbstats.studies:Study.to_markdown": lambda self: ...,
    "rrbstats.studies:Study.verify": lambda self: ...,
    "rrbstats.studies:Study.write": lambda self, folder: ...,
}

ATTRIBUTES = {
    "rrbstats:Caveat": "code message",
    "rrbstats:Check": "caveats cohorts document metric to_markdown",
    "rrbstats:Cohort": (
        "duplicates ignored is_selection key_names label place quantities requests_frame runs skipped split "
        "summary to_frame where __iter__ __len__"
    ),
    "rrbstats:Comparison": (
        "baseline by_pass by_percentile candidate candidates caveats comparisons deciding differences document "
        "endpoints full is_suite method more_runs options paired rows sentence sides to_csv to_frame to_json "
        "to_markdown unmatched verdict __contains__ __getitem__"
    ),
    "rrbstats:Comparisons": (
        "comparisons document full get items keys overview to_csv to_frame to_json to_markdown values __getitem__ "
        "__iter__ __len__"
    ),
    "rrbstats:Endpoints": (
        "baseline_only candidate_only caveats document lost metric other_changes overall rare requests rows shares "
        "to_csv to_frame to_json to_markdown __contains__ __getitem__"
    ),
    "rrbstats:Gate": "comparison document doubt endpoints max_regression more_runs require status to_markdown __bool__",
    "rrbstats:Plan": (
        "cohorts confidence detect document metric noise paired power present_runs runs runs_high runs_low seconds "
        "smallest_change to_markdown"
    ),
    "rrbstats:Row": (
        "baseline baseline_runs broken candidate candidate_runs change change_high change_low columns df "
        "difference difference_high difference_low fails_more log_error metric name no_spread obstacle p_adjusted "
        "p_value t verdict"
    ),
    "rrbstats:Run": (
        "background benchmark causes caveats counts design environment failures fingerprint gc_stats goal "
        "is_baseline is_traffic keys memory_trace name number own_quantities part_of path pooled position "
        "redirects request_counts requests resolution round samples schedule seconds settings size started "
        "thread_sizes threads totals unrouted value waiting warmup workload"
    ),
    "rrbstats:Verdict": "EQUIVALENT IMPROVED INCONCLUSIVE REGRESSED",
    "rrbstats.runs:EndpointColumn": "counts failures indices names of redirects split totals __len__",
    "rrbstats.runs:Goal": "margin max_regression metric",
    "rrbstats.runs:Requests": "counts endpoints mix thread_sizes threads times",
    "rrbstats.runs:Round": "number recording",
    "rrbstats.studies:Study": (
        "definition document figure name notebook notes original original_runs published replication table "
        "to_markdown verify write"
    ),
    "rrbstats.options:Options": "confidence interval margin metric paired percentiles resamples rng seed",
    "rrbstats.metrics:Metric": "is_extreme is_failure_rate name noun percentile phrase quantity",
}

RUN_KEYWORDS = (
    "samples requests own_quantities pooled failures redirects totals resolution is_traffic unrouted warmup "
    "memory_trace gc_stats path fingerprint settings environment causes benchmark part_of is_baseline caveats "
    "started position number seconds round design goal schedule waiting background"
)

ROW_COLUMNS = (
    "baseline candidate change change_low change_high p_value p_adjusted verdict difference difference_low "
    "difference_high t df baseline_runs candidate_runs unit"
)
