"""What the user docs and `--help` of release df7157c show. It includes what those of earlier releases showed."""

FLAGS = {
    "rrbstats": "--version",
    "rrbstats compare": (
        "--baseline --by --column --confidence --endpoints --explain --format --full --interval --margin --metric "
        "--paired --percentiles --plots --resamples --skip-broken --unpaired --where --window --within"
    ),
    "rrbstats gate": (
        "--baseline --by --column --confidence --endpoints --explain --format --full --interval --margin "
        "--max-regression --metric --paired --percentiles --resamples --skip-broken --unpaired --where --window"
    ),
    "rrbstats report": (
        "--baseline --by --column --confidence --endpoints --explain --interval --margin --metric --out --paired "
        "--percentiles --resamples --skip-broken --unpaired --where --window --within"
    ),
    "rrbstats ls": "--column --skip-broken --where --window",
    "rrbstats endpoints": "--column --format --full --skip-broken --sort --where --window",
    "rrbstats check": "--by --column --metric --plots --skip-broken --where --window",
    "rrbstats plan": (
        "--by --column --confidence --detect --metric --paired --power --skip-broken --unpaired --where --window"
    ),
    "rrbstats init": "--log",
    "rrbstats pr": "--experiment --format --full --jobs --max-regression --metric --out --runs",
    "rrbstats bisect": "--endpoint --experiment --format --jobs --metric --out --runs",
    "rrbstats record": "--endpoints --gzip --jobs --margin --max-regression --metric --out --runs --until-decided",
    "rrbstats trend": (
        "--better --by --column --confidence --format --full --margin --max-regression --metric --plots --recent "
        "--skip-broken --where --window"
    ),
    "rrbstats gc-settings": "--column --skip-broken --where --window",
    "rrbstats process": "--cohorts-by --input-glob --skip-broken -c -i",
    "rrbstats figures": "--data --out",
    "rrbstats fetch": "--source",
    "rrbstats verify": "--data",
}

# The parameters of each function.
SIGNATURES = {
    "rrbstats:check": "runs, *, metric=None",
    "rrbstats:compare": (
        "a, b, *, metric=None, margin=0.01, confidence=0.95, percentiles=None, resamples=10000, rng=0, "
        "interval='fieller', paired=None, labels=None"
    ),
    "rrbstats:compare_all": (
        "cohorts, baseline=None, *, metric=None, margin=0.01, confidence=0.95, percentiles=None, resamples=10000, "
        "rng=0, interval='fieller', paired=None, within=()"
    ),
    "rrbstats:gate": (
        "a, b=None, max_regression=0.02, *, metric=None, margin=0.01, confidence=0.95, percentiles=None, "
        "resamples=10000, rng=0, interval='fieller', paired=None, labels=None, endpoints=False, by=(), "
        "baseline=None, explain=False"
    ),
    "rrbstats:load": "source, *, on_error='raise', columns=None, window=None, progress=iter",
    "rrbstats:ls": "runs",
    "rrbstats:plan": "runs, detect=0.01, *, metric=None, power=0.8, confidence=0.95, paired=None",
    "rrbstats:record": (
        "experiment=None, runs=10, *, out, until_decided=False, max_regression=None, metric=None, margin=0.01, "
        "endpoints=False, jobs=1, gzip=False"
    ),
    "rrbstats:stopping_levels": "max_rounds",
    "rrbstats:trend": (
        "source, *, metric=None, by=None, better=None, max_regression=None, recent=10, margin=0.005, confidence=0.95"
    ),
    "rrbstats.plot:by_setting": "cohorts, key, metric, *, log=False, colors=None, ax=None",
    "rrbstats.plot:change": "results, metric=None, *, colors=None, ax=None",
    "rrbstats.plot:change_by_percentile": "result, *, colors=None, ax=None",
    "rrbstats.plot:forest": "result, *, ax=None",
    "rrbstats.plot:full_run_overlay": "cohorts, *, colors=None, ax=None",
    "rrbstats.plot:grid": "cohorts, x=None, y=None, metric=None, *, ax=None",
    "rrbstats.plot:memory": "cohorts, *, colors=None, ax=None",
    "rrbstats.plot:percentile_bars": (
        "cohorts, metric='request', *, percentiles=None, confidence=0.95, colors=None, ax=None"
    ),
    "rrbstats.plot:request_cdf": "cohorts, *, tail=False, colors=None, ax=None",
    "rrbstats.plot:run_order": "cohorts, metric=None, *, colors=None, ax=None",
    "rrbstats.plot:runs": "cohorts, metric=None, *, confidence=0.95, colors=None, ax=None",
    "rrbstats.plot:startup": "cohorts, *, confidence=0.95, colors=None, ax=None",
    "rrbstats.plot:throughput": "cohorts, *, confidence=0.95, colors=None, ax=None",
    "rrbstats.plot:tradeoff": "cohorts, x=None, y=None, *, ax=None",
    "rrbstats.plot:trend": "history, series=None, *, ax=None",
    "rrbstats.plot:warmup": "cohorts, *, colors=None, ax=None",
    "rrbstats.speedups:more_throughput": "less_time",
    "rrbstats.speedups:less_time": "more_throughput",
    "rrbstats.speedups:compose_time_cuts": "*cuts",
    "rrbstats.speedups:compose_throughput_gains": "*gains",
    "rrbstats.speedups:progress": "gain, goal=3.0",
    "rrbstats.studies:index": "folder=''",
    "rrbstats.studies:names": "",
    "rrbstats.studies:open": "name, data=None",
    "rrbstats.studies:recorded": "experiment",
    "rrbstats:Cohort.split": "self, key, *more",
    "rrbstats:Cohort.summary": "self, *, percentiles=None, confidence=0.95",
    "rrbstats:Cohort.where": "self, conditions=None, /, **more",
    "rrbstats:Comparison.endpoints": "self, metric=None",
    "rrbstats:Comparison.queries": "self, metric='queries', endpoint=None",
    "rrbstats:studies.Study.figure": "self, name, *, ax=None",
    "rrbstats:studies.Study.table": "self, name",
}

ATTRIBUTES = {
    "rrbstats:Breakdown": "caveats findings metric rows to_frame to_markdown",
    "rrbstats:Caveat": "code message",
    "rrbstats:Check": "caveats cohorts findings metric to_markdown",
    "rrbstats:Cohort": "duplicates ignored label requests_frame runs skipped split summary to_frame where",
    "rrbstats:Comparison": (
        "baseline candidate caveats comparisons deciding differences endpoints explain findings full method "
        "methods more_runs paired queries rows sentence to_csv to_frame to_json to_markdown verdict"
    ),
    "rrbstats:Comparisons": "best budgets comparisons full items overview to_csv to_frame to_json to_markdown values",
    "rrbstats:Drift": "after before change change_high change_low end start verdict",
    "rrbstats:Endpoints": "caveats findings metric requests rows to_csv to_frame to_json to_markdown",
    "rrbstats:Explanation": "causes methods page sentence to_markdown verdict",
    "rrbstats:Finding": "code effect message remedy scope summary",
    "rrbstats:Gate": (
        "comparison endpoints explanation full max_regression more_runs reasons require status to_json to_markdown"
    ),
    "rrbstats:Plan": "cohorts metric paired runs seconds to_markdown",
    "rrbstats:Row": (
        "baseline baseline_runs candidate candidate_runs change change_high change_low df difference "
        "difference_high difference_low findings metric name no_spread p_adjusted p_value t verdict"
    ),
    "rrbstats:Run": "gc_stats load warmup",
    "rrbstats:Step": "after before change change_high change_low range verdict",
    "rrbstats:Trend": "findings full margin status steps to_csv to_frame to_json to_markdown",
    "rrbstats:studies.Study": "figure notes original original_runs published replication table to_markdown verify",
}

ROW_COLUMNS = (
    "baseline candidate change change_low change_high p_value p_adjusted verdict difference difference_low "
    "difference_high t df baseline_runs candidate_runs unit"
)
