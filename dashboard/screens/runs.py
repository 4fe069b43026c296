import address
import draw
from evalcore.views import runs
from evalcore.views.blocks import Link, Notice, url
from sidebar import Scope


def show(scope: Scope) -> None:
    if run := address.get("run"):
        back = Notice("neutral", "", links=[Link("← All runs", url("", run="", page_trials=""))])
        draw.blocks([back, *runs.view(scope.everything, run, scope.weights)])
        return
    hint = "Search by arm, suite, file, format, date or setting"
    search = address.text(
        "Search", "search", placeholder=hint, label_visibility="collapsed", icon=":material/search:"
    )
    draw.block(runs.table(scope.results, search))
