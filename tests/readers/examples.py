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
OHA = """request-start,DNS,DNS+dialup,Response-delay,request-duration,bytes,status
0,0.0001,0.0002,0.1,0.25,2,200
0.25,0,0,0.1,1.25,2,200
1.5,0,0,0.1,0.5,2,503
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
    "oha": (OHA, {"request_mean": 0.75, "throughput": 1, "error_rate": 1 / 3}),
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

RAILS_LOG = """Puma starting in café mode...
I, [2024-01-02T03:04:05.678901 #7]  INFO -- : [a] Started GET "/?token=SECRET" for 203.0.113.9 at 2024-01-02 03:04:05 +0000
I, [2024-01-02T03:04:05.678902 #7]  INFO -- : [a] Processing by Admin::HomeController#index as HTML
I, [2024-01-02T03:04:05.678903 #7]  INFO -- : [b] Processing by UsersController#show as JSON
I, [2024-01-02T03:04:05.678904 #7]  INFO -- : [b]   Parameters: {"q"=>"[b] Completed 200 OK in 9999ms (SECRET)"}
I, [2024-01-02T03:04:05.678905 #7]  INFO -- : [a] Completed 200 OK in 30ms (Views: 6.0ms | ActiveRecord: 3.0ms (4 queries, 1 cached) | Redis: 9.0ms | GC: 1.0ms)
I, [2024-01-02T03:04:05.678906 #7]  INFO -- : [b] Completed 302 Found in 10ms (ActiveRecord: 1.0ms (1 query, 0 cached) | GC: 0.0ms)
I, [2024-01-02T03:04:05.678907 #7]  INFO -- : [c] Started GET "/cable" [WebSocket] for 203.0.113.9 at 2024-01-02 03:04:05 +0000
I, [2024-01-02T03:04:05.678908 #7]  INFO -- : [d] Processing by UsersController#show as HTML
I, [2024-01-02T03:04:05.678909 #7]  INFO -- : [d] Completed 500 Internal Server Error in 1ms
"""  # noqa: E501
LOGRAGE = """method=GET path=/ format=html controller=HomeController action=index status=200 allocations=9 duration=30.00 view=6.00 db=3.00 params={"q"=>"SECRET duration=1"}
method= path= format= controller=ChatChannel action=speak status=200 duration=900.00
method={} path={} format={} params={} controller=ChatChannel action=subscribe status=200 duration=900.00
method=GET path=/upstream status=200 duration=900.00
I, [2024-01-02T03:04:05.678901 #7]  INFO -- : [a] method=POST path=/users/SECRET format=html controller=UsersController action=update status=302 allocations=3 duration=10.00 db=1.00
method=GET path=/ format=html controller=HomeController action=index status=500 error='Oops: a message
of two lines' allocations=5 duration=1.00
"""  # noqa: E501
LOGRAGE_JSON = """{"method":"GET","path":"/","controller":"HomeController","action":"index","status":200,"duration":30,"view":6,"db":3}
{"method":null,"path":null,"controller":"ChatChannel","action":"speak","status":200,"duration":900}
[a] {"method":"POST","path":"/SECRET","controller":"UsersController","action":"update","status":302,"duration":10,"db":1}
{"method":"GET","path":"/","controller":"HomeController","action":"index","status":500,"duration":1}
"""  # noqa: E501
OF_LOGS = {"request_mean": 0.02, "view_time": 0.003, "db_time": 0.002, "error_rate": 1 / 3}
WRK = """Running 10s test @ http://127.0.0.1:3000/issues?key=SECRET
  2 threads and 8 connections
  Thread Stats   Avg      Stdev     Max   +/- Stdev
    Latency    40.00ms  671.15us   1.95s    90.99%
    Req/Sec     1.44k    95.45     1.59k    81.82%
  Latency Distribution
     50%  900.00us
     99%    1.50s
  2000 requests in 10.00s, 69.10KB read
  Socket errors: connect 0, read 400, write 0, timeout 100
  Non-2xx or 3xx responses: 500
Requests/sec:    200.00
Transfer/sec:     62.67KB
"""
AB = """This is ApacheBench, Version 2.3
Server Hostname:        127.0.0.1
Document Path:          /issues
Document Length:        100 bytes
Concurrency Level:      4
Complete requests:      200
Failed requests:        150
   (Connect: 0, Receive: 0, Length: 150, Exceptions: 0)
Non-2xx responses:      20
HTML transferred:       19500 bytes
Requests per second:    100.00 [#/sec] (mean)
Time per request:       40.000 [ms] (mean)
Time per request:       10.000 [ms] (mean, across all concurrent requests)
  50%     30
  99%    120
 100%    500 (longest request)
"""
IPS = """ruby 3.3.6 (2024-11-05 revision 75015d4c1f) [x86_64-linux]
Warming up --------------------------------------
a long label, with 2 numbers (and 1.5k brackets)
                       135.482k i/100ms
Calculating -------------------------------------
a long label, with 2 numbers (and 1.5k brackets)
                          9.000k (± 9.4%) i/s -      1.626M in   1.075915s
a long label, with 2 numbers (and 1.5k brackets)
                          1.560M (±18.2%) i/s  (641.02 ns/i) -      1.626M in   1.075915s
"""
DERAILED = "200 derailed requests  1.0   0.1   1.1 (  1.500000)\n  1.0   0.1   1.1 ( 12.500000)\n"
K6_METRICS = {
    "http_reqs": {"count": 100, "rate": 50},
    "http_req_failed": {"passes": 20, "fails": 80},
    "http_req_duration": {"avg": 1, "med": 1},
    "http_req_duration{expected_response:true}": {"avg": 8, "min": 1, "med": 7, "max": 90, "p(99.9)": 60},
}
OF_K6 = {"throughput": 40, "error_rate": 0.2, "request_mean": 0.008, "request_p50": 0.007, "request_p99.9": 0.06}
VEGETA_REPORT = {
    "latencies": {"total": 8e8, "mean": 8e6, "50th": 7e6, "99th": 6e7, "max": 9e7},
    "requests": 100,
    "rate": 51,
    "throughput": 40,
    "success": 0.8,
    "status_codes": {"0": 20, "200": 80},
}
OHA_REPORT = {
    "summary": {"successRate": 0.9, "total": 2, "slowest": 0.09, "average": 0.008},
    "latencyPercentiles": {"p50": 0.007, "p99.9": 0.06},
    "statusCodeDistribution": {"200": 80, "500": 10},
    "errorDistribution": {"connection error": 10, "aborted due to deadline": 4},
}
PYTEST_BENCHMARK = {"machine_info": {}, "benchmarks": [{"fullname": "t.py::a", "stats": {"mean": 2, "data": [1, 3]}}]}
VEGETA_CSV = """1700000000000000001,200,250000000,0,2,,b2s=,,0,GET,http://a/,
1700000000250000001,200,1250000000,0,2,,b2s=,,1,GET,http://a/,
1700000001000000001,0,1000,0,0,"Get ""http://a/"": EOF",,,2,GET,http://a/,
1700000001500000001,200,500000000,0,1,unexpected EOF,,,3,GET,http://a/,
"""
ROUTER = "".join(
    f'2024-01-01T00:00:00+00:00 heroku[router]: at={at} method=GET path="/a" connect=1ms service={end} bytes=1\n'
    for at, end in [
        ("info", "10ms status=200"),
        ("info", "30ms status=200"),
        ("error code=H10", " status=503"),
        ("error code=H18", "1ms status=200"),
    ]
)
SUMMARIES = {
    "vegeta_report": (VEGETA_REPORT, {"throughput": 40, "error_rate": 0.2, "request_mean": 0.008, "request_p99": 0.06}),
    "oha_report": (OHA_REPORT, OF_K6),
    "pytest_benchmark": (PYTEST_BENCHMARK, {"time": 2}),
    "k6_export": ({"metrics": K6_METRICS}, OF_K6),
    "k6_handle_summary": ({"metrics": {name: {"values": each} for name, each in K6_METRICS.items()}}, OF_K6),
    "ips_json": ([{"name": "sum", "ips": 1500.5, "iterations": 9, "microseconds": 1e6}], {"throughput": 1500.5}),
    "ips_saved": ([{"item": "sum", "measured_us": 1e6, "iter": 9, "samples": [10, 30]}], {"throughput": 20}),
}
DOCUMENTS |= SUMMARIES
TEXTS = {
    "vegeta_csv": (VEGETA_CSV, {"request_mean": 0.75, "throughput": 1, "error_rate": 0.5}),
    "heroku_router": (ROUTER, {"request_mean": 0.02, "error_rate": 0.5}),
    "rails_log": (RAILS_LOG, OF_LOGS | {"queries": 2.5, "gc_time": 0.0005}),
    "lograge": (LOGRAGE, OF_LOGS | {"allocations": 6}),
    "lograge_json": (LOGRAGE_JSON, OF_LOGS),
    "wrk": (
        WRK,
        {"throughput": 140, "error_rate": 10 / 24, "request_mean": 0.04, "request_p50": 9e-4, "request_p99": 1.5},
    ),
    "ab": (AB, {"throughput": 90, "error_rate": 0.1, "request_mean": 0.04, "request_p50": 0.03, "request_p99": 0.12}),
    "ips_text": (IPS, {"throughput": 1.56e6}),
    "derailed": (DERAILED, {"time": 7}),
}
EVERY_FORMAT |= TEXTS | {name: (json.dumps(each, indent=1), values) for name, (each, values) in SUMMARIES.items()}
