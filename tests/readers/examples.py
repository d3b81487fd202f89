"""A small file of each format, and the values that it must give."""

import json

from tests.factories import rrb

JMETER = """timeStamp,elapsed,label,responseCode,threadName,success,Latency
1700000000000,100,"home, page",200,Group 1-1,true,7
1700000000100,300,café,200,Group 1-1,true,7
1700000000050,200,home,200,Group 1-2,true,7
1700000000499,1,home,Non HTTP response code,Group 1-2,false,7
"""
K6 = """metric_name,timestamp,metric_value,expected_response,status
http_reqs,1700000001,1.000000,true,200
http_req_duration,1700000001,1000.000000,true,200
vus,1700000001,1.000000,,
http_req_duration,1700000002,500.500000,true,404
http_req_duration,1700000020,0.000000,false,0
"""
HEY = """response-time,DNS+dialup,DNS,Request-write,Response-delay,Response-read,status-code,offset
0.2500,0.0001,0.0001,0.0001,0.1,0.1,200,0.0000
1.2500,0.0001,0.0001,0.0001,0.1,0.1,302,0.2500
0.5000,0.0001,0.0001,0.0001,0.1,0.1,503,1.5000
"""
PSRECORD_CSV = "elapsed_time,nproc,cpu,mem_real,mem_virtual\n0.0,1,0.0,10.5,99.0\n1.5,1,150.0,20.25,99.0\n"
PSRECORD = """# Elapsed time   CPU (%)     Real (MB)   Virtual (MB)
       0.000        0.000       10.500       99.000
       1.500      150.000       20.250       99.000
"""
K6_JSON = "".join(
    json.dumps(line) + "\n"
    for line in [
        {"type": "Metric", "data": {"type": "trend"}, "metric": "http_req_duration"},
        *(
            {
                "metric": "http_req_duration",
                "type": "Point",
                "data": {"time": time, "value": 500, "tags": {"status": "200"}},
            }
            for time in ("2024-01-01T01:00:00.500000001+01:00", "2024-01-01T00:00:02Z")
        ),
    ]
)
TABLES = {
    "jmeter": (JMETER, {"request_mean": 0.2, "throughput": 6, "error_rate": 0.25, "thread_p50": 0.3}),
    "k6": (K6, {"request_mean": 0.75025, "throughput": 0.1, "error_rate": 1 / 3}),
    "hey": (HEY, {"request_mean": 0.75, "throughput": 1, "error_rate": 1 / 3}),
    "psrecord": (PSRECORD_CSV, {"memory": 20.25 * 2**20}),
}

RSB_WRK = {
    "version": "wrk:2",
    "settings": {"benchmark_seconds": 10, "extra_env": {"RSB_RUN_INDEX": 3}},
    "environment": {"env-LD_PRELOAD": None},
    "requests": {"warmup": {}, "benchmark": {"latencies": [100, 3 * 10**9, 500, 10**9], "errors": {"status": 0}}},
}
RSB_AB = {"version": 1, "settings": {}, "requests": {"benchmark": [1, 2, 6], "min_starttime": 10, "max_starttime": 30}}
RUBY_BENCH = {
    "metadata": {"interp": "ruby 3.3"},
    "raw_data": {
        "interp": {"railsbench": {"RUBY_DESCRIPTION": "ruby 3.3", "warmup": [9.0], "bench": [1.0, 2.0], "rss": 64}}
    },
}
PYPERF = {
    "version": "1.0",
    "metadata": {"name": "timeit", "loops": 8},
    "benchmarks": [
        {"runs": [{"warmups": [[1, 9.0]]}, {"values": [1.0, 3.0], "warmups": [[8, 9.0]]}, {"values": [4.0]}]}
    ],
}
HYPERFINE = {"results": [{"command": "ls", "times": [1.0, 0.0, 3.0, 0.1], "exit_codes": [0, 1, 0, None]}]}
PROCESS_OUTPUT = {
    "cohort_indices": ["RUBY_VERSION"],
    "req_time_by_cohort": {"2.5": [1.0, 2.0, 3.0]},
    "run_by_cohort": {"2.5": [[3.0], [3.0]]},
    "throughput_by_cohort": {"2.5": [0.5, 1.5]},
    "startup_by_cohort": {"2.5": [4.0, 6.0]},
}
DOCUMENTS = {
    "rrb": (rrb(startup=[5]), {"throughput": 4 / 0.7, "request_p50": 0.25, "startup": 5}),
    "rsb_wrk": (RSB_WRK, {"throughput": 4e8, "request_mean": 2e-4, "request_p50": 1e-4, "request_p90": 5e-4}),
    "rsb_ab": (RSB_AB, {"throughput": 0.15, "request_mean": 0.003}),
    "ruby_bench": (RUBY_BENCH, {"time": 1.5, "memory": 64}),
    "ruby_bench_record": (RUBY_BENCH["raw_data"]["interp"]["railsbench"], {"time": 1.5}),
    "pyperf": (PYPERF, {"time": 3}),
    "hyperfine": (HYPERFINE, {"time": 2, "error_rate": 0.5}),
    "process_output": (PROCESS_OUTPUT, {"throughput": 1, "request_p50": 2, "startup": 5}),
}
EVERY_FORMAT = {
    **TABLES,
    **{name: (json.dumps(document, indent=1), values) for name, (document, values) in DOCUMENTS.items()},
    "psrecord_plain": (PSRECORD, TABLES["psrecord"][1]),
    "k6_json": (K6_JSON, {"request_mean": 0.5, "throughput": 1}),
}
