"""Why a line of a log that looks like a result gives no request. Each is a `LeftOut` that is yet to be counted."""

from rrbstats.runs import LeftOut

NEVER_COMPLETED = LeftOut("requests that never completed", 0, "missing_requests")
UNREADABLE = LeftOut("requests whose lines are cut or unreadable", 0, "missing_requests")
UNROUTED = LeftOut("requests that reached no controller", 0, "unrouted_requests")
UNDER_WAY = LeftOut("requests still under way when the log ends", 0, "left_out")
BEGUN_BEFORE = LeftOut("requests begun before the log starts", 0, "left_out")
ERROR_PAGE = LeftOut("error pages of requests that are already counted", 0, "left_out")
HEALTH_CHECK = LeftOut("health checks", 0, "left_out")
CABLE = LeftOut("lines of Action Cable", 0, "left_out")
APP_LINE = LeftOut("the app's own lines that resemble a request's", 0, "left_out")
OTHER_CLIENT = LeftOut("lines of proxies, HTTP clients and jobs", 0, "left_out")
OTHER_KIND = LeftOut("requests logged by both Rails and lograge", 0, "left_out")
