"""For other programs: the health check, and Prometheus."""

from starlette.responses import JSONResponse, Response

from greenhouse_edge.web.visit import Visit


def health(visit: Visit) -> Response:
    problems = visit.site.problems()
    answer = {"site": visit.config.site.name, "healthy": not problems, "problems": problems}
    return JSONResponse(answer, 503 if problems else 200)


def metrics(visit: Visit) -> Response:
    from greenhouse_edge.monitoring.metrics import metrics  # 2 MB, for those who use it

    site = visit.site
    text = metrics(visit.config.site.name, site.latest, visit.now, healthy=not site.problems())
    return Response(text, media_type="text/plain; version=0.0.4")
