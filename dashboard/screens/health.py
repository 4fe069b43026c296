import draw
from evalcore.views import flags, health
from sidebar import Scope


def show(scope: Scope) -> None:
    empty = [
        notice._replace(links=()) for notice in flags.empty_columns(scope.results) if notice.tone == "bad"
    ]
    draw.blocks([*empty, *health.view(scope.results)])
